/* Cutting a chain's rows into batches. Where the cuts fall depends on the table and on the systems that are defined, so
 * that threads, fusion, checked mode and the instruction set cannot change the order of what the batches buffer. */
#include "schedule/call.h"

/* A batch is a whole page, which costs the fewest calls, unless several systems could share a table that is too large
 * for the cache. Then it is short, and a later tile is fetched while this one is computed. A system that
 * buffers has more to do in each call, and always gets pages. */
#define CACHED_ROWS 65536
#define SHORT_BATCH 256
#define FETCH_ROWS 512  /* ahead */
#define SLICE_ROWS 16   /* a cache line of four-byte cells */
#define MOST_STREAMS 16 /* so that the tiles on their way fit in the first-level cache */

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

/* One cache line in each slice of rows; a wide column is several of these. */
typedef struct Stream {
    const char *start;
    size_t width;
} Stream;

static int32_t list_streams(const Chain *chain, Stream *streams) {
    int32_t count = 0;
    EACH (Column *const, each, &chain->fetched)
        for (size_t at = 0; at < SLICE_ROWS * (*each)->width && count < MOST_STREAMS; at += TW_ALIGNMENT)
            streams[count++] = (Stream){(*each)->data + at, (*each)->width};
    return count;
}

/* Before each call, an equal share of a later tile is asked for, across all of the columns. Asked for in one burst, or
 * a column at a time, it holds up the calls. Returns where it stopped: at the last tiles, which have none after them.
 */
static int64_t run_fetching(Runner *runner, const Chain *chain, int64_t first, int64_t end) {
    Stream streams[MOST_STREAMS];
    const Stream *last = streams + list_streams(chain, streams);
    const int64_t steps = chain->steps.count;
    for (int64_t stop; first + FETCH_ROWS + SHORT_BATCH <= end; first = stop) {
        stop = cut_at(first, end, SHORT_BATCH);
        int64_t row = first + FETCH_ROWS, owed = 0;
        EACH (const Step, step, &chain->steps) {
            for (owed += SHORT_BATCH / SLICE_ROWS; owed >= steps; owed -= steps, row += SLICE_ROWS)
                for (const Stream *stream = streams; stream != last; stream++)
                    TW_REF_PREFETCH(stream->start + (size_t)row * stream->width);
            run_batch(runner, step, first, stop - first);
        }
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
    else if (chain->tile_rows == SHORT_BATCH) first = run_fetching(runner, chain, first, end);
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
    View view = job->table ? own_rows_of(job->table) : (View){0};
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
