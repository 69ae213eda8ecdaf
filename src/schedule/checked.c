/* Checked mode. Each column is lent as a copy between two guards. When the call ends the guards must be whole, and a
 * copy that was only to be read must be as it was. The copy is then filled with poison and kept, so that a write
 * through a pointer that outlived its call lands there and is found. */
#include "schedule/call.h"

#include <stdio.h>

/* As a float this is tiny, so that adding to it changes it; a NaN would swallow the write. */
#define POISON 0xA5
#define GUARD_BYTES 512
#define KEPT_TICKS 64
#define KEPT_BYTES ((size_t)64 << 20)

/* The block holds this header, the list of rows if there is one, a guard, the values and a guard. */
typedef struct Guarded {
    struct Guarded *next;
    size_t size;
    Job job;
    System caller; /* the job's system as far as messages need it: a query's is gone when the query returns */
    const Column *column;
    int64_t tick, first, count;
    bool new_rows;
    const tw_row *rows;
    char *values;
    size_t bytes, guard;
    char *original;
} Guarded;

bool tw_guard(Call *call, Loan *loan) {
    tw_world *w = call->runner->world;
    const tw_row *rows = tw_list_rows(call->runner, &loan->view);
    size_t listed = rows ? (size_t)loan->view.count * sizeof *rows : 0,
           bytes = (size_t)loan->view.count * loan->column->width;
    size_t guard = (size_t)round_up((int64_t)MAX(GUARD_BYTES, loan->column->width), TW_ALIGNMENT);
    size_t start = (size_t)round_up((int64_t)(sizeof(Guarded) + listed), TW_ALIGNMENT),
           size = start + bytes + 2 * guard;
    Guarded *block = memory_alloc(&w->memory, size);
    if (!block) return false;
    const System *system = call->job->system;
    *block = (Guarded){
        .size = size,
        .job = {.system = &block->caller, .index = call->job->index},
        .caller = {.desc.name = system->desc.name, .noun = system->noun, .plan.position = system->plan.position},
        .column = loan->column,
        .tick = w->tick,
        .first = loan->drafted ? 0 : loan->view.first,
        .count = loan->view.count,
        .new_rows = loan->drafted != NULL,
        .rows = rows ? memcpy(block + 1, rows, listed) : NULL,
        .values = (char *)block + start + guard,
        .bytes = bytes,
        .guard = guard,
        .original = loan->values};
    memset(block->values - guard, POISON, guard);
    memset(block->values + bytes, POISON, guard);
    loan->values = memcpy(block->values, loan->values, bytes);
    loan->guarded = block;
    return true;
}

/* `offset` is of the first wrong byte, from the start of the values. */
static void report(tw_world *w, const Guarded *block, int64_t offset, const char *how) {
    int64_t width = (int64_t)block->column->width;
    int64_t index = offset >= 0 ? offset / width : -((width - 1 - offset) / width), row = block->first + index;
    if (block->rows && index >= 0) {
        int64_t nearest = MIN(index, block->count - 1);
        row = block->rows[nearest] + index - nearest;
    }
    char message[512];
    (void)snprintf(message, sizeof message, " wrote %s: table \"%s\", column %s, %s %lld", how,
                   block->column->table->info.name, block->column->info.name, block->new_rows ? "new row" : "row",
                   (long long)row);
    tw_raise_in(w, &block->job, block->first, TW_ERR_ACCESS, message);
}

/* The offset of the first byte that is not poison, or `size`. */
static size_t find_written(const char *bytes, size_t size) {
    if (!size || ((unsigned char)bytes[0] == POISON && memcmp(bytes, bytes + 1, size - 1) == 0)) return size;
    size_t at = 0;
    while ((unsigned char)bytes[at] == POISON) at++;
    return at;
}

void tw_expect_guarded(const Loan *loan, const char *cell) {
    memcpy(loan->guarded->original + (cell - loan->values), cell, loan->column->width);
}

void tw_inspect_guarded(tw_world *w, const Loan *loan) {
    const Guarded *block = loan->guarded;
    size_t at;
    if ((at = find_written(block->values + block->bytes, block->guard)) < block->guard) {
        report(w, block, (int64_t)(block->bytes + at), "past the end of its batch");
    } else if ((at = find_written(block->values - block->guard, block->guard)) < block->guard) {
        report(w, block, (int64_t)at - (int64_t)block->guard, "before the start of its batch");
    } else if (!loan->written && memcmp(block->values, block->original, block->bytes) != 0) {
        for (at = 0; block->values[at] == block->original[at];) at++;
        report(w, block, (int64_t)at, "to what it was lent read-only");
    }
}

static void inspect_kept(tw_world *w, Guarded *block) {
    size_t size = block->bytes + 2 * block->guard, at = find_written(block->values - block->guard, size);
    if (at == size) return;
    char how[128];
    (void)snprintf(how, sizeof how, "through a pointer kept from a call in tick %lld, or passed it to one that did",
                   (long long)block->tick);
    report(w, block, (int64_t)at - (int64_t)block->guard, how);
    memset(block->values - block->guard, POISON, size);
}

static void release_oldest(tw_world *w) {
    Quarantine *quarantine = &w->schedule->quarantine;
    Guarded *block = quarantine->oldest;
    if (!(quarantine->oldest = block->next)) quarantine->newest = NULL;
    quarantine->bytes -= block->size;
    memory_free(&w->memory, block, block->size);
}

void tw_quarantine(tw_world *w, const Loan *loan) {
    Quarantine *quarantine = &w->schedule->quarantine;
    Guarded *block = loan->guarded;
    while (quarantine->bytes > KEPT_BYTES) {
        inspect_kept(w, quarantine->oldest);
        release_oldest(w);
    }
    memset(block->values - block->guard, POISON, block->bytes + 2 * block->guard);
    *(quarantine->newest ? &quarantine->newest->next : &quarantine->oldest) = block;
    quarantine->newest = block;
    quarantine->bytes += block->size;
}

void tw_inspect_quarantine(tw_world *w) {
    Quarantine *quarantine = &w->schedule->quarantine;
    for (Guarded *block = quarantine->oldest; block; block = block->next) inspect_kept(w, block);
    while (quarantine->oldest && quarantine->oldest->tick <= w->tick - KEPT_TICKS) release_oldest(w);
}

void tw_quarantine_free(tw_world *w) {
    while (w->schedule->quarantine.oldest) release_oldest(w);
}
