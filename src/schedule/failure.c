/* Failing a tick from any thread, so that the same failure is reported however the work was split. */
#include "schedule/call.h"

#include <tickwork/binding.h>

#include <stdio.h>
#include <stdlib.h>

static int64_t place_of(const Job *job) {
    return (int64_t)job->system->plan.position * (TW_MAX_TABLES + 1) + job->index;
}

static bool comes_before(const Failure *failure, const Job *job, int64_t row) {
    return failure->raised && (failure->job != place_of(job) ? failure->job < place_of(job) : failure->row <= row);
}

bool tw_is_overtaken(tw_world *w, const Job *job, int64_t row) {
    lock_take(&w->error_lock);
    bool overtaken = comes_before(&w->schedule->failure, job, row);
    lock_release(&w->error_lock);
    return overtaken;
}

void tw_raise_in(tw_world *w, const Job *job, int64_t row, tw_status status, const char *message) {
    Failure *failure = &w->schedule->failure;
    const System *system = job->system;
    lock_take(&w->error_lock);
    if (!comes_before(failure, job, row)) {
        failure->job = place_of(job);
        failure->row = row;
        if (system->desc.name)
            tw_error_set(&failure->error, status, "%s \"%s\"%s", system->noun, system->desc.name, message);
        else tw_error_set(&failure->error, status, "%s%s", system->noun, message);
        atomic_store_explicit(&failure->raised, true, memory_order_release);
    }
    lock_release(&w->error_lock);
}

void tw_raise(tw_batch *b, tw_status status, const char *format, ...) {
    Call *call = call_of(b);
    Error error;
    va_list arguments;
    va_start(arguments, format);
    tw_error_set_list(&error, status, format, arguments);
    va_end(arguments);
    b->count = call->batch.count = 0;
    tw_raise_in(call->runner->world, call->job, call->view.first, status, error.message);
}

void tw_raise_no_memory(tw_batch *b) { tw_raise(b, TW_ERR_MEMORY, ": out of memory"); }

tw_status tw_raise_error(tw_batch *b, const Error *error) {
    tw_raise(b, error->status, ": %s", error->message);
    return error->status;
}

void tw_raise_bad_list(tw_batch *b, int64_t count) {
    if (count < 0) tw_raise(b, TW_ERR_INVALID, " gave the negative count %lld", (long long)count);
    else if (count > TW_MAX_ROWS) tw_raise(b, TW_ERR_LIMIT, " gave a count over the limit of %d rows", TW_MAX_ROWS);
    else tw_raise(b, TW_ERR_INVALID, " gave NULL for an array of %lld", (long long)count);
}

TW_PRINTF(3, 0) static void fail(tw_batch *b, tw_status status, const char *format, va_list arguments) {
    Error error;
    tw_error_set_list(&error, status, format, arguments);
    tw_raise(b, status == TW_OK ? TW_ERR_FAILED : status, " failed: %s", error.message);
}

void tw_fail(tw_batch *b, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(b, TW_ERR_FAILED, format, arguments);
    va_end(arguments);
}

void tw_fail_with(tw_batch *b, tw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(b, status, format, arguments);
    va_end(arguments);
}

const char *tw_batch_failure(tw_batch *b) {
    Schedule *schedule = call_of(b)->runner->world->schedule;
    return has_failure(schedule) ? schedule->failure.error.message : NULL;
}

tw_status tw_batch_status(tw_batch *b) {
    Schedule *schedule = call_of(b)->runner->world->schedule;
    return has_failure(schedule) ? schedule->failure.error.status : TW_OK;
}

void tw_batch_locate_failure(tw_batch *b, const char *where) {
    const Call *call = call_of(b);
    tw_world *w = call->runner->world;
    Failure *failure = &w->schedule->failure;
    lock_take(&w->error_lock);
    if (where && failure->raised && failure->job == place_of(call->job) && failure->row == call->view.first)
        tw_error_prefix(&failure->error, "%s", where);
    lock_release(&w->error_lock);
}

tw_status tw_take_failure(tw_world *w) {
    Failure *failure = &w->schedule->failure;
    if (!has_failure(w->schedule)) return TW_OK;
    failure->raised = false;
    w->last = failure->error;
    return w->last.status;
}

typedef struct Decoy {
    struct Decoy *next;
    size_t size;
    bool written;
} Decoy;

/* Enough for any index that the callback had reason to think valid. */
static size_t decoy_size(const Runner *runner, const Call *call) {
    int64_t rows = MAX(TW_MAX_BATCH, MIN(call->asked, TW_MAX_ROWS));
    size_t width = sizeof(uint64_t);
    EACH (Table *, table, &runner->world->tables) {
        rows = MAX(rows, MAX(whole_of(*table).count, (*table)->rows_apart));
        EACH (const Column, column, &(*table)->columns) width = MAX(width, column->width);
    }
    return (size_t)rows * width;
}

/* It comes from the system, because the failure may be that the host's allocator refuses; and pages that the callback
 * does not touch then cost nothing. */
void *tw_decoy(tw_batch *b, bool written) {
    Runner *runner = call_of(b)->runner;
    size_t size = decoy_size(runner, (Call *)b);
    Decoy *decoy = runner->decoys;
    while (decoy && (decoy->written != written || decoy->size < size)) decoy = decoy->next;
    if (!decoy && (decoy = calloc(size + 2 * TW_ALIGNMENT, 1))) {
        *decoy = (Decoy){runner->decoys, size, written};
        runner->decoys = decoy;
        runner->dirty = true;
    }
    return decoy ? (char *)(decoy + 1) + (-(uintptr_t)(decoy + 1) & (TW_ALIGNMENT - 1)) : NULL;
}

void tw_decoys_free(Runner *runner) {
    for (Decoy *decoy; (decoy = runner->decoys);) {
        runner->decoys = decoy->next;
        free(decoy);
    }
}
