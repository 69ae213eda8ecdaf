/* tickwork sweep. Runs go into a journal as they end, and the CSV is made from that once all are there. A sweep
 * replaces only an empty file, or an unchanged CSV that was made from its journal and so can be made again. */
#include "inputs.h"
#include "interrupt.h"
#include "output.h"
#include "results.h"
#include "share.h"
#include "text.h"
#include "workers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Steps of a prime above MAX_SWEEP_RUNS visit each combination once, and soon try every key's values. */
enum { MAX_REHEARSALS = 100, REHEARSAL_STEP = 15485863 };

typedef struct sweep {
    grid grid;
    output csv;
    journal journal;
    record rehearsal;
    char *refusal; /* why no combination could be set up; or NULL */
} sweep;

/* A fault of the scenario's own would be that of every rehearsal. */
static outcome check_scenario(const options *given) {
    request wanted = tw_cli_request_of(given);
    simulation sim;
    outcome result = tw_cli_scenario_outcome(&sim, tw_scenario_read(&wanted, &sim));
    tw_scenario_free(&sim);
    return result;
}

static outcome set_up_in_worker(const grid *g, int64_t run, record *out) {
    workers pool = {.grid = g, .relay = -1, .memory_limit = g->given->memory_limit};
    if (tw_cli_start_worker(&pool, (task){run, g->first_seed, .set_up_only = true}) != DONE) return FAILED;
    news heard = NO_NEWS;
    while (heard == NO_NEWS) heard = tw_cli_await_news(&pool, &run, out);
    return heard == RUN_ENDED ? DONE : FAILED;
}

/* Only a model knows its keys, so combinations are set up until one works. If none does, as with a misspelt key, the
 * sweep is refused, unless it has nothing to run. Otherwise those that fail are rows. */
static outcome rehearse(sweep *s) {
    const grid *g = &s->grid;
    int64_t combinations = g->runs / g->seeds;
    outcome result = BAD_INPUT;
    for (int64_t i = 0; i < combinations && i < MAX_REHEARSALS && result == BAD_INPUT; i++) {
        free(s->rehearsal.bytes);
        s->rehearsal = (record){0};
        result = set_up_in_worker(g, i * REHEARSAL_STEP % combinations * g->seeds, &s->rehearsal);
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

static bool may_replace(const sweep *s) {
    struct stat about;
    if (!s->csv.target || stat(s->csv.target, &about) != 0 || about.st_size == 0) return true;
    return s->journal.own_csv && s->journal.own_csv == tw_cli_digest_file(s->csv.target);
}

static outcome in_the_way(const sweep *s, outcome result) {
    return tw_cli_fail(result, "--out: %s %s; move it, or name another file", s->csv.path,
                       s->journal.made_csv ? "has changed since this sweep wrote it" : "is not this sweep's result");
}

static outcome prepare(sweep *s, const options *given) {
    if (!given->out) return tw_cli_fail(BAD_INPUT, "sweep needs --out FILE.csv");
    outcome result = tw_cli_make_grid(given, &s->grid);
    if (result == DONE) result = tw_cli_check_inputs(given);
    if (result == DONE) result = tw_cli_check_regular_output(&s->csv, "--out", given->out);
    if (result == DONE && !given->finished) result = check_scenario(given);
    if (result == DONE) result = rehearse(s);
    if (result == DONE) result = choose_seeds(s);
    if (result == DONE) result = tw_cli_open_journal(&s->grid, s->csv.target, s->rehearsal, &s->journal);
    if (result != DONE || s->journal.closed) return result;
    if (s->refusal) return tw_cli_fail(BAD_INPUT, "%s", s->refusal);
    return s->journal.finished < s->grid.runs && !may_replace(s) ? in_the_way(s, BAD_INPUT) : DONE;
}

static outcome replace_csv(sweep *s, char *text, size_t size, bool ran) {
    FILE *stream = tw_cli_must(fmemopen(text, size, "r"));
    uint64_t digest = tw_cli_digest_stream(stream);
    fclose(stream);
    if (digest && digest == tw_cli_digest_file(s->csv.target))
        return tw_cli_fail(DONE, "%s is up to date", s->csv.path);
    if (!may_replace(s)) return in_the_way(s, ran ? FAILED : BAD_INPUT);
    return tw_cli_note_csv(&s->journal, digest) == DONE ? tw_cli_write_output(&s->csv, text, size, false) : FAILED;
}

static outcome publish(sweep *s, bool ran) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = tw_cli_must(open_memstream(&text, &size));
    outcome result = tw_cli_write_results(stream, &s->journal);
    bool whole = !ferror(stream);
    if (fclose(stream) != 0 || !whole) result = tw_cli_fail(FAILED, "out of memory while writing %s", s->csv.path);
    if (result == DONE) result = replace_csv(s, text, size, ran);
    free(text);
    return result;
}

static outcome perform(sweep *s, ranks *r) {
    const journal *j = &s->journal;
    const figure runs = tw_cli_count(s->grid.runs);
    bool unfinished = !j->closed && j->finished < s->grid.runs;
    if (j->closed)
        tw_cli_fail(DONE, "running nothing; %s holds %s of %s runs, made with numerics %d", j->path,
                    tw_cli_count(j->finished).text, runs.text, j->numerics);
    if (unfinished && j->finished)
        tw_cli_fail(DONE, "going on after %s of %s runs", tw_cli_count(j->finished).text, runs.text);
    if (j->others)
        tw_cli_fail(DONE, "leaving out %s earlier runs with other values or seeds; %s keeps them",
                    tw_cli_count(j->others).text, j->path);
    tw_cli_catch_interrupts();
    outcome result = unfinished ? tw_cli_lead(&s->journal, r) : DONE;
    if (result == DONE) result = publish(s, unfinished);
    if (result != DONE || !j->failed) return result;
    return tw_cli_fail(FAILED, "%s of %s runs failed; see the column \"error\" of %s", tw_cli_count(j->failed).text,
                       tw_cli_count(j->finished).text, s->csv.path);
}

static outcome run_as_rank_0(const options *given, ranks *r) {
    sweep s = {0};
    outcome result = prepare(&s, given);
    if (result == DONE) result = perform(&s, r);
    tw_cli_close_journal(&s.journal);
    tw_cli_close_output(&s.csv);
    tw_cli_free_grid(&s.grid);
    free(s.rehearsal.bytes);
    free(s.refusal);
    return result;
}

outcome tw_cli_sweep(const options *given) {
    ranks r;
    outcome result = tw_cli_join_ranks(given->host->mpi_relay, &r);
    if (result == DONE) result = r.own ? tw_cli_follow(given, &r) : run_as_rank_0(given, &r);
    tw_cli_leave_ranks(&r);
    return result;
}
