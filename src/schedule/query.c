/* Queries: a row system that runs once, between ticks, and may only read. */
#include "schedule/call.h"

static tw_status run_query(tw_world *w, System *query, Arena *arena) {
    Runner *runner = w->schedule->own_runner;
    if (tw_match_tables(w, query, arena) != TW_OK) return tw_error_prefix(&w->last, "the query: ");
    uint64_t mode = float_mode_enter();
    set_busy(w);
    tw_runner_set_rate(runner, 1);
    EACH (Job, job, &query->plan.jobs) {
        Step step = {.system = query, .job = job};
        Chain chain = {.kind = !job->table        ? WHOLE
                               : is_filtered(job) ? FILTERED
                                                  : TILED,
                       .table = job->table,
                       .steps = {&step, 1, 1}};
        if (tw_chain_prepare(&chain)) tw_chain_run(runner, &chain, 0, 1);
    }
    w->busy = false;
    float_mode_leave(mode);
    return tw_take_failure(w);
}

tw_status tw_query(tw_world *w, const tw_query_desc *given) {
    tw_query_desc desc;
    TRY(tw_world_enter(w));
    TRY(tw_read_desc(w, "query", given, &desc, sizeof desc));
    if (!desc.run) return FAIL(w, TW_ERR_INVALID, "the query has no run function");
    const bool stays_apart = w->regions && w->stepping && !w->in_probe && !desc.tables && !desc.with && !desc.without;
    if (!stays_apart) TRY(need_rows(w));
    if (!w->apart) TRY(tw_catch_up(w));
    System query = {.desc = {.run = desc.run,
                             .context = desc.context,
                             .tables = desc.tables,
                             .with = desc.with,
                             .without = desc.without},
                    .random = tw_random_stream(w->info.seed, w->tick, "(query)"),
                    .plan.slots = tw_no_slots,
                    .noun = "the query",
                    .reads_anything = true,
                    .may_refresh = true};
    arena_reset(&w->schedule->query_arena);
    w->schedule->query_in_step = stays_apart ? &query : NULL;
    const tw_status status = run_query(w, &query, &w->schedule->query_arena);
    w->schedule->query_in_step = NULL;
    return status;
}
