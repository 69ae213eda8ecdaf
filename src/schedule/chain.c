/* Cutting a chain's rows into batches. Where the cuts fall depends on the table and on the systems that are defined, so
 * that threads, fusion, checked mode and the instruction set cannot change the order of what the batches buffer. */
#include "schedule/call.h"

/* A batch is a whole page, which costs the fewest calls, unless several systems could share a table that is too large
 * for the cache. Then it is short, so that the processor fetches all of their columns side by side. A system that
 * buffers has more to do in each call, and always gets pages. */
#define CACHED_ROWS 65536
#define SHORT_BATCH 256

/* Under a filter, sparse matches go together, but never across a multiple of this. */
#define LONG_STRETCH (16 * PAGE_ROWS)

static int64_t unit_of(const Chain *chain) {
    return chain->adds_pages ? MAX(chain->tile_rows, PAGE_ROWS) : chain->tile_rows;
}

int64_t tw_chain_prepare(Chain *chain) {
    if (chain->kind == WHOLE) return 1;
    const Job *job = chain->steps.items->job;
    chain->first = job->cursor ? job->cursor->next : chain->table->log.first;
    chain->end = chain->table->count;
    bool cached = chain->end - chain->first <= CACHED_ROWS;
    if (chain->kind == TILED) chain->batch_rows = cached || !chain->shares_table ? PAGE_ROWS : SHORT_BATCH;
    else chain->batch_rows = cached ? PAGE_ROWS : LONG_STRETCH;
    chain->tile_rows = chain->kind == TILED && chain->buffers && !cached ? PAGE_ROWS : chain->batch_rows;
    EACH (Column *const, presence, &job->with) {
        tw_presence_bound(*presence);
        chain->first = MAX(chain->first, (*presence)->first_word * 64 & -PAGE_ROWS);
        chain->end = MIN(chain->end, (*presence)->end_word * 64);
    }
    if (chain->first >= chain->end) return 0;
    if (chain->kind == FILTERED) tw_update_matches(chain);
    int shift = lowest_bit((uint64_t)unit_of(chain));
    return ((chain->end - 1) >> shift) - (chain->first >> shift) + 1;
}

static int64_t start_of(const Chain *chain, int32_t part, int32_t parts) {
    if (part == 0 || part == parts) return part ? chain->end : chain->first;
    int64_t unit = unit_of(chain), first = chain->first / unit, end = (chain->end - 1) / unit + 1;
    return (first + (end - first) * part / parts) * unit;
}

TW_INLINE void run_batch(Runner *runner, const Step *step, int64_t first, int64_t count) {
    const tw_world *w = runner->world;
    Call *call = &runner->call;
    if (UNLIKELY(w->info.profiling || has_failure(w->schedule))) {
        tw_call(runner, step, (View){.first = first, .count = count});
        return;
    }
    aim_call(call, step);
    call->batch.first = call->view.first = first;
    call->batch.count = call->view.count = count;
    step->system->desc.run(&call->batch);
    if (UNLIKELY(runner->dirty)) tw_end_call(runner);
}

/* Where the rows from `first` end, if they stop at `end` or the next multiple of `rows`. */
TW_INLINE int64_t cut_at(int64_t first, int64_t end, int64_t rows) { return MIN(end, round_up(first + 1, rows)); }

/* A page of a few columns pushes the plan out of the first-level cache, so a lone system's call is set up only once. It
 * returns where it stopped, which is early if something has failed. */
static int64_t run_lone_system(Runner *runner, const Step *step, int64_t first, int64_t end, int64_t batch_rows) {
    Call *call = &runner->call;
    const Schedule *schedule = runner->world->schedule;
    tw_system_fn *run = step->system->desc.run;
    void *context = step->system->desc.context;
    aim_call(call, step);
    for (int64_t stop; first < end && !has_failure(schedule); first = stop) {
        stop = cut_at(first, end, batch_rows);
        call->batch.context = context;
        call->batch.first = call->view.first = first;
        call->batch.count = call->view.count = stop - first;
        run(&call->batch);
        if (UNLIKELY(runner->dirty)) tw_end_call(runner);
    }
    return first;
}

static void run_tiles(Runner *runner, const Chain *chain, int64_t first, int64_t end) {
    const Step *steps = chain->steps.items, *last = steps + chain->steps.count;
    const int64_t batch_rows = chain->batch_rows;
    runner->call.batch.table = chain->table->info.table;
    runner->call.view = (View){0};
    if (chain->steps.count == 1 && !runner->world->info.profiling)
        first = run_lone_system(runner, steps, first, end, chain->tile_rows);
    for (int64_t stop; first < end; first = stop) {
        stop = cut_at(first, end, chain->tile_rows);
        for (const Step *step = steps; step != last; step++) {
            if (LIKELY(chain->tile_rows == batch_rows) || step->system->plan.channels.count)
                run_batch(runner, step, first, stop - first);
            else
                for (int64_t row = first; row < stop; row = cut_at(row, stop, batch_rows))
                    run_batch(runner, step, row, cut_at(row, stop, batch_rows) - row);
        }
    }
}

static void run_whole(Runner *runner, const Step *step) {
    const Job *job = step->job;
    View view = job->table ? whole_of(job->table) : (View){0};
    if (job->cursor) view = (View){.first = job->cursor->next, .count = job->cursor->log->count - job->cursor->next};
    tw_call(runner, step, view);
}

void tw_chain_run(Runner *runner, const Chain *chain, int32_t part, int32_t parts) {
    runner->call.part = part;
    if (chain->kind == WHOLE)
        EACH (const Step, step, &chain->steps) run_whole(runner, step);
    else
        (chain->kind == TILED ? run_tiles : tw_run_filtered)(runner, chain, start_of(chain, part, parts),
                                                             start_of(chain, part + 1, parts));
    if (UNLIKELY(runner->lookups.count)) tw_end_part(runner);
}
