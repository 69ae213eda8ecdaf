#include "share.h"

#include "interrupt.h"
#include "launcher.h"
#include "progress.h"
#include "text.h"

#include <tickwork/reflect.h>
#include <tickwork/world.h>

#include <stdlib.h>

enum { MOST_RUNS_NAMED = 5 };

/* With the host's executor, --jobs is how many runs that is given at once. */
static bool hands_all_out(const options *given) {
    return given->host->sweeps && given->host->sweeps->role == TW_SWEEP_HANDS_OUT;
}

static int32_t jobs_of(const options *given, const ranks *r) {
    int64_t jobs = given->jobs            ? given->jobs
                   : hands_all_out(given) ? MAX_SWEEP_JOBS
                   : r->count > 1         ? 1
                                          : tw_processor_count();
    return jobs < MAX_SWEEP_JOBS ? (int32_t)jobs : MAX_SWEEP_JOBS;
}

workers tw_cli_pool_for(const options *given, const ranks *r) {
    tw_cli_unbind(jobs_of(given, r));
    return (workers){.given = given, .relay = r->socket, .memory_limit = given->memory_limit};
}

/* The jobs share the memory that one world may take by default. No more than `runs` can be under way at once. */
static void share_memory(workers *pool, const ranks *r, int64_t runs) {
    int64_t at_once = (int64_t)jobs_of(pool->given, r) * r->here;
    if (!pool->memory_limit)
        pool->memory_limit = tw_default_memory_limit() / (runs > 0 && runs < at_once ? runs : at_once);
}

typedef struct leader {
    journal *journal;
    ranks *ranks;
    workers *pool;
    int64_t next; /* every run before it is finished or under way */
    progress bar;
    int failures_named;
} leader;

static outcome hand_out(leader *l, int32_t rank) {
    const grid *g = l->journal->grid;
    while (l->next < g->runs && l->journal->offsets[l->next]) l->next++;
    if (l->next == g->runs || tw_cli_interrupted()) return DONE;
    int64_t run = l->next++, seed = seed_of(g, run);
    record settings = tw_cli_settings_of(g, run);
    if (!rank) return tw_cli_start_run(l->pool, (task){.run = run, .seed = seed, .settings = settings});
    tw_cli_send(l->ranks, rank, (message){.kind = DO_RUN, .run = run, .seed = seed}, settings);
    free(settings.bytes);
    return DONE;
}

/* Waits for every rank to say how many jobs it has. */
static outcome call_roll(leader *l, int32_t *jobs) {
    outcome result = DONE;
    for (int32_t heard = 1; heard < l->ranks->count && result == DONE; heard++) {
        int32_t rank = 0;
        message m = {0};
        record body;
        result = tw_cli_receive(l->ranks, &rank, &m, &body);
        if (result == DONE && m.digest != tw_cli_digest_flags(l->pool->given))
            result = tw_cli_fail(BAD_INPUT, "rank %d has other flags or another version than rank 0; start all alike",
                                 (int)rank);
        jobs[rank] = m.jobs;
        free(body.bytes);
    }
    return result;
}

/* A round at a time, so that a few runs go to as many ranks. */
static outcome start_every_job(leader *l) {
    int32_t *jobs = tw_cli_must(calloc((size_t)l->ranks->count, sizeof *jobs));
    bool to_host = hands_all_out(l->pool->given);
    jobs[to_host] = jobs_of(l->pool->given, l->ranks);
    if (to_host) tw_cli_stop_workers(l->pool); /* the rehearsal's */
    outcome result = to_host ? DONE : call_roll(l, jobs);
    for (int32_t round = 0; round < MAX_SWEEP_JOBS; round++)
        for (int32_t rank = 0; rank < l->ranks->count && result == DONE; rank++)
            if (round < jobs[rank]) result = hand_out(l, rank);
    free(jobs);
    return result;
}

/* The first few failures are told at once, so that a mistake need not wait for the end of the sweep. */
static void name_failure(leader *l, int64_t run, record r) {
    const char *error = tw_cli_find_fact(r, FACT_ERROR);
    if (!error || l->failures_named == MOST_RUNS_NAMED) return;
    l->failures_named++;
    char *name = tw_cli_describe_run(l->journal->grid, run);
    tw_cli_progress_erase(&l->bar);
    tw_cli_fail(DONE, "%s failed: %s", name, error);
    free(name);
}

/* The oldest come first, and one that never ends is among them. */
static void name_unfinished(const leader *l) {
    for (int64_t run = 0, named = 0; run < l->next && named < MOST_RUNS_NAMED; run++) {
        if (l->journal->offsets[run]) continue;
        char *name = tw_cli_describe_run(l->journal->grid, run);
        tw_cli_fail(DONE, "%s was under way", name);
        free(name);
        named++;
    }
}

static outcome take_news(leader *l) {
    int32_t rank = 0;
    message m = {.kind = DID_RUN};
    record body = {0};
    news heard = tw_cli_await_news(l->pool, &m.run, &body);
    if (heard == NO_NEWS || heard == CANNOT_WORK) return heard == NO_NEWS ? DONE : FAILED;
    outcome result = heard == RELAY_SPOKE ? tw_cli_receive(l->ranks, &rank, &m, &body) : DONE;
    if (result == DONE && m.kind != DID_RUN) result = tw_cli_fail(FAILED, "rank %d has stopped", (int)rank);
    if (result == DONE) result = tw_cli_write_journal(l->journal, m.run, body);
    if (result == DONE) name_failure(l, m.run, body);
    free(body.bytes);
    return result == DONE ? hand_out(l, rank) : result;
}

outcome tw_cli_lead(journal *j, ranks *r, workers *pool) {
    int64_t before = j->finished, runs = j->grid->runs;
    leader l = {.journal = j, .ranks = r, .pool = pool};
    share_memory(pool, r, runs - before);
    l.bar = tw_cli_progress_start(runs - before);
    l.bar.unit = "run";
    outcome result = start_every_job(&l);
    while (result == DONE && j->finished < runs && !tw_cli_interrupted()) {
        result = take_news(&l);
        if (result == DONE) result = tw_cli_sync_journal(j, false);
        if (result == DONE) tw_cli_progress_update(&l.bar, j->finished - before, tw_now_ns());
    }
    tw_cli_stop_workers(pool);
    if (result == DONE) result = tw_cli_sync_journal(j, true);
    tw_cli_progress_end(&l.bar, j->finished - before);
    if (result == BAD_INPUT || j->finished == runs) return result;
    name_unfinished(&l);
    return tw_cli_fail(FAILED, "%s after %s of %s runs; the same command goes on from there",
                       tw_cli_interrupted() ? "interrupted" : "stopped", tw_cli_count(j->finished).text,
                       tw_cli_count(runs).text);
}

/* Whether there may be more to do. */
static bool obey(workers *pool, ranks *r) {
    int32_t from = 0;
    message m = {.kind = DID_RUN};
    record body = {0};
    news heard = tw_cli_await_news(pool, &m.run, &body);
    bool able = heard != CANNOT_WORK && !tw_cli_interrupted();
    if (heard == RUN_ENDED) tw_cli_send(r, 0, m, body);
    bool stopped = heard == RELAY_SPOKE && (tw_cli_receive(r, &from, &m, &body) != DONE || m.kind == STOP);
    if (able && !stopped && m.kind == DO_RUN) {
        able = tw_cli_start_run(pool, (task){.run = m.run, .seed = m.seed, .settings = body}) == DONE;
        body = (record){0};
    }
    if (!able && !stopped) tw_cli_send(r, 0, (message){.kind = GAVE_UP}, (record){0});
    free(body.bytes);
    return able && !stopped;
}

outcome tw_cli_follow(const options *given, ranks *r) {
    workers pool = tw_cli_pool_for(given, r);
    share_memory(&pool, r, 0);
    tw_cli_catch_interrupts();
    message ready = {.kind = READY, .jobs = jobs_of(given, r), .digest = tw_cli_digest_flags(given)};
    tw_cli_send(r, 0, ready, (record){0});
    while (obey(&pool, r)) continue;
    tw_cli_stop_workers(&pool);
    return r->lost ? FAILED : DONE;
}
