/* Saving, loading and hashing a module's state, and keeping its way back to earlier ticks.
 *
 * That way is a list of steps, which are taken from the last to the first. Each is some bytes and then their count.
 * They are for `undo`; or if the count is complemented, for `load`. */
#include "base/bytes.h"
#include "schedule/module.h"

typedef struct Sink {
    Writer writer;
    const Module *module;
    tw_world *world;
} Sink;

static void sink_bytes(void *sink, const void *bytes, size_t size) {
    tw_put_bytes(&((Sink *)sink)->writer, bytes, size);
}

void tw_refuse_save(void *to, const char *format, ...) {
    Sink *sink = to;
    if (sink->writer.failed) return;
    sink->writer.failed = true;
    Error *refusal = &sink->world->schedule->refusal;
    va_list arguments;
    va_start(arguments, format);
    tw_error_set_list(refusal, TW_ERR_UNSUPPORTED, format, arguments);
    va_end(arguments);
    tw_error_prefix(refusal, "module \"%s\": ", sink->module->desc.name);
}

/* No tick is running: the world is busy only so that a `save` cannot change it. */
bool tw_saving_has(void *sink, tw_entity entity, tw_layout layout) {
    tw_world *w = ((Sink *)sink)->world;
    w->busy = false;
    bool has = tw_has(w, entity, layout);
    set_busy(w);
    return has;
}

tw_status tw_not_saved(tw_world *w, const char *doing, const char *name) {
    Error *refusal = &w->schedule->refusal;
    if (refusal->status == TW_OK) return tw_out_of_memory(w, doing, name);
    w->last = *refusal;
    refusal->status = TW_OK;
    return w->last.status;
}

bool tw_save_module(tw_world *w, const Module *module, Bytes *out) {
    Sink sink = {{.memory = &w->memory, .bytes = *out}, module, w};
    set_busy(w);
    if (module->desc.save) module->desc.save(module->desc.state, sink_bytes, &sink);
    w->busy = false;
    *out = sink.writer.bytes;
    return !sink.writer.failed;
}

uint64_t tw_module_stamp(tw_world *w, const Module *module) {
    ModuleChanges *changes = changes_of(module);
    if (!module->desc.version) return ++changes->stamp;
    set_busy(w);
    uint64_t version = module->desc.version(module->desc.state);
    w->busy = false;
    changes->stamp += version != changes->version;
    changes->version = version;
    return changes->stamp;
}

bool tw_check_module(tw_world *w, const Module *module) {
    if (!module->desc.check) return true;
    Sink sink = {{.memory = &w->memory}, module, w};
    set_busy(w);
    module->desc.check(module->desc.state, &sink);
    w->busy = false;
    return !sink.writer.failed;
}

bool tw_hash_module(tw_world *w, const Module *module, uint64_t *hash) {
    ModuleChanges *changes = changes_of(module);
    uint64_t stamp = tw_module_stamp(w, module);
    if (stamp != changes->hashed_stamp && module->desc.hash) {
        if (!tw_check_module(w, module)) return false;
        set_busy(w);
        changes->hash = module->desc.hash(module->desc.state);
        w->busy = false;
    } else if (stamp != changes->hashed_stamp) {
        w->workspace.count = 0;
        if (!tw_save_module(w, module, &w->workspace)) return false;
        changes->hash = tw_hash_bytes(w->workspace.items, (size_t)w->workspace.count);
    }
    changes->hashed_stamp = stamp;
    *hash = changes->hash;
    return true;
}

static void discard_bytes(void *sink, const void *bytes, size_t size) { (void)sink, (void)bytes, (void)size; }

/* Makes the module forget what it has collected, and go on or stop. */
static void restart_collecting(tw_world *w, const Module *module, bool goes_on) {
    Sink sink = {{.failed = true}, module, w};
    set_busy(w);
    module->desc.save_undo(module->desc.state, NULL, NULL);
    if (goes_on) module->desc.save_undo(module->desc.state, discard_bytes, &sink);
    w->busy = false;
}

void tw_begin_module_undo(tw_world *w, const Module *module, Bytes *kept) {
    ModuleChanges *changes = changes_of(module);
    if (!changes->kept != !kept) restart_collecting(w, module, kept != NULL);
    if (kept) kept->count = 0;
    changes->kept = kept;
    changes->undo_lost = false;
}

static bool add_step(tw_world *w, const Module *module, bool whole) {
    ModuleChanges *changes = changes_of(module);
    if (changes->undo_lost) return false;
    Sink sink = {{.memory = &w->memory, .bytes = *changes->kept}, module, w};
    set_busy(w);
    if (whole) module->desc.save(module->desc.state, sink_bytes, &sink);
    else module->desc.save_undo(module->desc.state, sink_bytes, &sink);
    w->busy = false;
    int64_t size = sink.writer.bytes.count - changes->kept->count;
    if (whole || size) put_number(&sink.writer, whole ? ~size : size);
    *changes->kept = sink.writer.bytes;
    changes->undo_lost = sink.writer.failed;
    return !changes->undo_lost;
}

bool tw_collect_module_undo(tw_world *w, const Module *module) { return add_step(w, module, false); }

static tw_status take_bytes(tw_world *w, const Module *module, bool whole, const char *bytes, int64_t size) {
    uint64_t mode = float_mode_enter();
    set_busy(w);
    bool taken = (whole ? module->desc.load : module->desc.undo)(module->desc.state, size ? bytes : "", (size_t)size);
    w->busy = false;
    float_mode_leave(mode);
    changes_of(module)->stamp++;
    return taken ? TW_OK : FAIL(w, TW_ERR_FAILED, "module \"%s\" refused its saved state", module->desc.name);
}

tw_status tw_apply_module_undo(tw_world *w, const Module *module, const Bytes *kept) {
    for (int64_t end = kept->count, count; end > 0;) {
        end -= (int64_t)sizeof count;
        memcpy(&count, kept->items + end, sizeof count);
        int64_t size = count < 0 ? ~count : count;
        end -= size;
        TRY(take_bytes(w, module, count < 0, kept->items + end, size));
    }
    return TW_OK;
}

/* A replay loads modules between kept ticks, and so does a restore that then fails. */
tw_status tw_load_module(tw_world *w, const Module *module, const char *bytes, int64_t size) {
    bool collects = module->desc.undo && changes_of(module)->kept;
    if (collects && !(add_step(w, module, false) && add_step(w, module, true))) w->schedule->refusal.status = TW_OK;
    tw_status status = take_bytes(w, module, true, bytes, size);
    if (collects) restart_collecting(w, module, true);
    return status;
}
