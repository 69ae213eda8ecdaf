/* tickwork sweep. Runs go into a journal as they end, and the results are made from that once all are there. */
#include "inputs.h"
#include "interrupt.h"
#include "publish.h"
#include "share.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Steps of a prime above MAX_SWEEP_RUNS visit each combination once, and soon try every key's values. */
enum { MAX_REHEARSALS = 100, REHEARSAL_STEP = 15485863 };

typedef struct sweep {
    grid grid;
    output files[RESULT_COUNT];
    workers pool;
    journal journal;
    record rehearsal;
    char *refusal; /* why no combination could be set up; or NULL */
    bool written;  /* the results are in their files */
} sweep;

/* A fault of the scenario's own would be that of every rehearsal. */
static outcome check_scenario(const options *given) {
    request wanted = tw_cli_request_of(given);
    simulation sim;
    outcome result = tw_cli_scenario_outcome(&sim, tw_scenario_read(&wanted, &sim));
    tw_scenario_free(&sim);
    return result;
}

static outcome set_up_in_worker(sweep *s, int64_t run) {
    task t = {run, s->grid.first_seed, .set_up_only = true, .settings = tw_cli_settings_of(&s->grid, run)};
    if (tw_cli_start_run(&s->pool, t) != DONE) return FAILED;
    news heard = NO_NEWS;
    while (heard == NO_NEWS) heard = tw_cli_await_news(&s->pool, &run, &s->rehearsal);
    return heard == RUN_ENDED ? DONE : FAILED;
}

/* Only a model knows its keys, so combinations are set up until one works. If none does, as with a misspelt key, the
 * sweep is refused, unless it has nothing to run. Otherwise those that fail are rows. This also compiles a
 * model's rules, so that the workers find them in the cache. */
static outcome rehearse(sweep *s) {
    const grid *g = &s->grid;
    int64_t combinations = g->runs / g->seeds;
    outcome result = BAD_INPUT;
    for (int64_t i = 0; i < combinations && i < MAX_REHEARSALS && result == BAD_INPUT; i++) {
        free(s->rehearsal.bytes);
        s->rehearsal = (record){0};
        result = set_up_in_worker(s, i * REHEARSAL_STEP % combinations * g->seeds);
        const char *error = tw_cli_find_fact(s->rehearsal, FACT_ERROR);
        if (error) result = BAD_INPUT;
        if (error && !s->refusal) s->refusal = tw_cli_format("%s", error);
    }
    if (result == BAD_INPUT) return DONE;
    free(s->refusal);
    s->refusal = NULL;
    return result;
}

static outcome choose_seeds(sweep *s) {
    const char *seed = tw_cli_find_fact(s->rehearsal, FACT_SEED); /* only a set-up that crashed has none */
    if (s->grid.first_seed < 0) s->grid.first_seed = seed ? strtoll(seed, NULL, 10) : 0;
    if (s->grid.seeds - 1 <= INT64_MAX - s->grid.first_seed) return DONE;
    return tw_cli_fail(BAD_INPUT, "--seeds would go past the greatest seed; start from a lower --seed");
}

static outcome prepare(sweep *s, const options *given) {
    if (!given->out) return tw_cli_fail(BAD_INPUT, "sweep needs --out FILE.csv");
    outcome result = tw_cli_make_grid(given, &s->grid);
    if (result == DONE) result = tw_cli_check_inputs(given);
    if (result == DONE) result = tw_cli_check_results(given, s->files);
    if (result == DONE && !given->finished) result = check_scenario(given);
    if (result == DONE) result = rehearse(s);
    if (result == DONE) result = choose_seeds(s);
    if (result == DONE) result = tw_cli_open_journal(&s->grid, s->files[RUNS].target, s->rehearsal, &s->journal);
    if (result != DONE || s->journal.closed) return result;
    if (s->refusal) return tw_cli_fail(BAD_INPUT, "%s", s->refusal);
    return s->journal.finished < s->grid.runs ? tw_cli_check_room(&s->journal, s->files) : DONE;
}

static void print_json_path(const char *name, const char *path) {
    printf(", \"%s\": %s", name, path ? "\"" : "null");
    if (!path) return;
    tw_cli_write_text(stdout, path, AS_JSON);
    putchar('"');
}

static void print_json(const sweep *s, int64_t before) {
    const journal *j = &s->journal;
    printf("{\"runs\": %" PRId64 ", \"finished\": %" PRId64 ", \"failed\": %" PRId64 ", \"ran\": %" PRId64,
           s->grid.runs, j->finished, j->failed, j->finished - before);
    printf(", \"complete\": %s", j->finished == s->grid.runs ? "true" : "false");
    print_json_path("out", s->written ? s->files[RUNS].path : NULL);
    print_json_path("series", s->written ? s->files[SERIES].path : NULL);
    print_json_path("journal", j->path);
    puts("}");
}

static void mention_journal(const journal *j, int64_t wanted) {
    const figure finished = tw_cli_count(j->finished), runs = tw_cli_count(wanted);
    if (j->closed)
        tw_cli_fail(DONE, "running nothing; %s holds %s of %s runs, made with numerics %d", j->path, finished.text,
                    runs.text, j->numerics);
    else if (j->finished && j->finished < wanted)
        tw_cli_fail(DONE, "going on after %s of %s runs", finished.text, runs.text);
    if (j->lacking_series)
        tw_cli_fail(DONE, "note: %s of them were made without --series, and have none",
                    tw_cli_count(j->lacking_series).text);
    if (j->others)
        tw_cli_fail(DONE, "leaving out %s earlier runs with other values or seeds; %s keeps them",
                    tw_cli_count(j->others).text, j->path);
}

static outcome perform(sweep *s, ranks *r) {
    journal *j = &s->journal;
    int64_t before = j->finished;
    bool unfinished = !j->closed && before < s->grid.runs;
    const char *remark = tw_cli_find_fact(s->rehearsal, FACT_REMARK);
    if (remark) tw_cli_fail(DONE, "%s", remark);
    mention_journal(j, s->grid.runs);
    tw_cli_catch_interrupts();
    s->pool.deaf = false;
    outcome result = unfinished ? tw_cli_lead(j, r, &s->pool) : DONE;
    if (result == DONE) result = tw_cli_publish(j, s->files, unfinished);
    s->written = result == DONE;
    if (s->grid.given->json && result != BAD_INPUT) print_json(s, before);
    if (result != DONE || !j->failed) return result;
    return tw_cli_fail(FAILED, "%s of %s runs failed; see the column \"error\" of %s", tw_cli_count(j->failed).text,
                       tw_cli_count(j->finished).text, s->files[RUNS].path);
}

static outcome run_as_rank_0(const options *given, ranks *r) {
    sweep s = {.pool = tw_cli_pool_for(given, r)};
    s.pool.deaf = r->relay != 0; /* the other ranks must wait for the roll call; a host's channel can only close */
    outcome result = prepare(&s, given);
    if (result == DONE) result = perform(&s, r);
    tw_cli_stop_workers(&s.pool);
    tw_cli_close_journal(&s.journal);
    for (int i = 0; i < RESULT_COUNT; i++) tw_cli_close_output(&s.files[i]);
    tw_cli_free_grid(&s.grid);
    free(s.rehearsal.bytes);
    free(s.refusal);
    return result;
}

outcome tw_cli_sweep(const options *given) {
    ranks r;
    outcome result = tw_cli_join_ranks(given->host, &r);
    if (result == DONE) result = r.own ? tw_cli_follow(given, &r) : run_as_rank_0(given, &r);
    tw_cli_leave_ranks(&r);
    return result;
}
