/* A world's errors and memory, and what every entry point does first. */
#include "store/store.h"

tw_status tw_world_enter(tw_world *w) {
    if (!w) return TW_ERR_MEMORY;
    if (!w->busy) return TW_OK;
    lock_take(&w->error_lock);
    tw_error_set(&w->last, TW_ERR_STATE,
                 "the world is in a tick or a query; inside a callback, use the functions that take its batch");
    lock_release(&w->error_lock);
    return TW_ERR_STATE;
}

tw_status tw_check_whole(tw_world *w, const char *doing) {
    TRY(tw_world_enter(w));
    if (LIKELY(!(w->failed || w->in_probe))) return TW_OK;
    if (w->in_probe)
        return FAIL(w, TW_ERR_STATE, "cannot %.80s part of the way through a tick; let it finish first", doing);
    if (w->whole) return FAIL(w, TW_ERR_STATE, "cannot %.80s: a region's world can only be read", doing);
    if (w->misconfigured) return w->sticky.status;
    (void)FAIL(w, TW_ERR_STATE,
               "cannot %.80s: the world holds half of a failed tick; restore an earlier state first (%s)", doing,
               w->sticky.message);
    w->refused_since_failing = true;
    return TW_ERR_STATE;
}

tw_status tw_read_desc(tw_world *w, const char *what, const void *desc, void *out, size_t size) {
    tw_status status = tw_copy_desc(desc, out, size);
    if (!desc || status == TW_ERR_INVALID)
        return FAIL(w, TW_ERR_INVALID, "the %s descriptor is missing, or its size is not set to its sizeof", what);
    if (status != TW_OK) return FAIL(w, status, "the %s descriptor uses members newer than Tickwork " TW_VERSION, what);
    return TW_OK;
}

tw_status tw_begin_definition(tw_world *w) {
    TRY(tw_world_enter(w));
    w->refused_since_failing = false;
    return w->sticky.status;
}

tw_status tw_refuse_if_recording(tw_world *w) {
    if (!w->recording) return TW_OK;
    return FAIL(w, TW_ERR_STATE, "the world is recording, and a replay could not repeat this; stop recording first");
}

bool tw_end_definition(tw_world *w, tw_status status) {
    if (status != TW_OK) tw_error_set(&w->sticky, status, "%s", w->last.message);
    return status == TW_OK;
}

void tw_fail_world(tw_world *w) {
    close_refs(w);
    w->failed = true;
    w->sticky = w->last;
}

tw_status tw_out_of_memory(tw_world *w, const char *doing, const char *name) {
    if (!name) return FAIL(w, TW_ERR_MEMORY, "out of memory while %s", doing);
    return FAIL(w, TW_ERR_MEMORY, "out of memory while %s \"%.80s\"", doing, name);
}

tw_status tw_world_status(const tw_world *w) { return w ? w->sticky.status : TW_ERR_MEMORY; }

static Error *reported_error(tw_world *w) {
    return w->sticky.status == TW_OK || (w->failed && w->refused_since_failing) ? &w->last : &w->sticky;
}

const char *tw_error(const tw_world *w) {
    if (!w) return "out of memory while making the world";
    /* Running out of memory is reported in many places, and explained here. */
    tw_world *own = (tw_world *)w;
    Error *error = reported_error(own);
    if (error->status == TW_ERR_MEMORY) tw_memory_explain(&own->memory, error->message, sizeof error->message);
    return error->message;
}

tw_status tw_error_status(const tw_world *w) { return w ? reported_error((tw_world *)w)->status : TW_ERR_MEMORY; }

void tw_clear_error(tw_world *w) {
    if (!w || w->busy || w->failed) return;
    w->sticky.status = w->last.status = TW_OK;
    w->last.message[0] = '\0';
}

tw_status tw_setup_error(tw_world *w, tw_status status, const char *format, ...) {
    TRY(tw_begin_definition(w));
    va_list arguments;
    va_start(arguments, format);
    tw_error_set_list(&w->sticky, status == TW_OK ? TW_ERR_INVALID : status, format, arguments);
    va_end(arguments);
    return w->sticky.status;
}

tw_status tw_call_error(tw_world *w, tw_status status, const char *format, ...) {
    if (!w || w->busy) return status;
    va_list arguments;
    va_start(arguments, format);
    tw_error_set_list(&w->last, status, format, arguments);
    va_end(arguments);
    return status;
}

int64_t tw_tick(const tw_world *w) { return w ? w->tick : 0; }

void *tw_world_alloc(tw_world *w, size_t bytes) {
    if (tw_world_enter(w) != TW_OK) return NULL;
    void *block = tw_arena_take(&w->memory, &w->arena, bytes, TW_ALIGNMENT);
    if (block) return memset(block, 0, bytes);
    tw_setup_error(w, TW_ERR_MEMORY, "out of memory while allocating %zu bytes for the model", bytes);
    return NULL;
}

void *tw_world_resize(tw_world *w, void *block, size_t old_size, size_t new_size) {
    return w ? tw_memory_resize(&w->memory, block, old_size, new_size) : NULL;
}
