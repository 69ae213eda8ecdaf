/* Handing the world from the host's thread to a route and back.
 *
 * A route asks, and sleeps. The host, inside poll or wait, grants the loan and sleeps until it ends. Since a route
 * sends nothing and waits for nothing while it has the world, no client can make a loan last.
 *
 * The ration: after a route that took time t, its own work included, a host that has a tick to run grants nothing for
 * RATION times t, less up to CREDIT_NS that went unused before. Without that credit each route would wait for the end
 * of a further tick, and a page of several views would use a fraction of its ration. A host with time to spare grants
 * at once. */
#include "server.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RATION = 15, LONGEST_WAIT_NS = 50 * MILLISECOND_NS, IDLE_NS = 500 * MILLISECOND_NS, PATIENCE_SECONDS = 30 };
enum { CREDIT_NS = 150 * MILLISECOND_NS };

/* A sleep must not follow the time of day, which can be set. */
#if defined(__APPLE__)
bool tw_in_make_condition(tw_inspector *in) { return pthread_cond_init(&in->changed, NULL) == 0; }

void tw_in_sleep(tw_inspector *in, int64_t deadline_ns) {
    int64_t ns = deadline_ns - tw_now_ns();
    struct timespec span = {.tv_sec = ns / SECOND_NS, .tv_nsec = ns % SECOND_NS};
    if (ns > 0) pthread_cond_timedwait_relative_np(&in->changed, &in->lock, &span);
}
#else
bool tw_in_make_condition(tw_inspector *in) {
    pthread_condattr_t steady;
    if (pthread_condattr_init(&steady) != 0) return false;
    bool made = pthread_condattr_setclock(&steady, CLOCK_MONOTONIC) == 0 && !pthread_cond_init(&in->changed, &steady);
    pthread_condattr_destroy(&steady);
    return made;
}

void tw_in_sleep(tw_inspector *in, int64_t deadline_ns) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t ns = until.tv_nsec + (deadline_ns - tw_now_ns());
    if (ns <= until.tv_nsec) return;
    until.tv_sec += ns / SECOND_NS;
    until.tv_nsec = ns % SECOND_NS;
    pthread_cond_timedwait(&in->changed, &in->lock, &until);
}
#endif

static void set_loan(tw_inspector *in, Loan loan) {
    in->loan = loan;
    pthread_cond_broadcast(&in->changed);
}

/* ---- The route's side ---- */

/* How the asking ended. The lock is held. */
static Loan await_loan(tw_inspector *in) {
    int64_t now = tw_now_ns();
    int64_t deadline = (now > in->ration_ends_ns ? now : in->ration_ends_ns) + (int64_t)PATIENCE_SECONDS * SECOND_NS;
    while (in->loan == LOAN_SEEKING || (in->loan == LOAN_ASKED && !in->stopping)) {
        if (in->file) pthread_cond_wait(&in->changed, &in->lock);
        else if (tw_now_ns() < deadline) tw_in_sleep(in, deadline);
        else break;
    }
    return in->loan;
}

tw_world *tw_in_borrow(Request *r, int64_t tick) {
    tw_inspector *in = r->in;
    tw_in_return(r);
    if (r->refusal) return NULL;
    int64_t start = tw_now_ns();
    pthread_mutex_lock(&in->lock);
    if (r->has_borrowed && in->ration_ends_ns > start) in->ration_ends_ns = start;
    in->wanted_tick = tick == TW_IN_NOW ? in->first_tick : tick;
    set_loan(in, LOAN_ASKED);
    Loan loan = await_loan(in);
    r->outdated = loan == LOAN_LENT && r->reloads != in->reloads;
    if (r->outdated) tw_in_refuse(r, HTTP_UNAVAILABLE, "the world has been reloaded");
    else if (loan == LOAN_LENT) r->world = in->world;
    else if (loan == LOAN_FAILED) tw_in_refuse(r, HTTP_CONFLICT, "%s", in->seek_failure);
    else if (in->stopping) tw_in_refuse(r, HTTP_UNAVAILABLE, "the inspector is stopping");
    else
        tw_in_refuse(r, HTTP_UNAVAILABLE, "the program has not been between ticks for %d seconds; try again later",
                     PATIENCE_SECONDS);
    if (!r->world) set_loan(in, LOAN_NONE);
    pthread_mutex_unlock(&in->lock);
    r->has_borrowed = true;
    r->waited_ns += tw_now_ns() - start;
    return r->world;
}

bool tw_in_replay_probed(Request *r, int64_t tick, tw_probe_fn *probe, void *context) {
    History *history = &r->in->history;
    if (!history->replays)
        tw_in_refuse(r, HTTP_BAD_REQUEST,
                     "without its model this recording cannot be replayed; view it with --model PATH");
    if (r->refusal) return false;
    history->probe = probe;
    history->probe_context = context;
    tw_in_borrow(r, tick);
    history->probe = NULL;
    return !r->refusal;
}

void tw_in_return(Request *r) {
    if (!r->world) return;
    r->world = NULL;
    pthread_mutex_lock(&r->in->lock);
    set_loan(r->in, LOAN_NONE);
    pthread_mutex_unlock(&r->in->lock);
}

/* What a route has learned or kept of one world means nothing in the next. */
static void answer_of_one_world(Request *r, const Route *route) {
    tw_inspector *in = r->in;
    do {
        if (r->outdated) {
            free(r->body.bytes);
            r->body = (Json){0};
            r->refusal = 0;
            r->binary = r->outdated = false;
        }
        pthread_mutex_lock(&in->lock);
        r->reloads = in->reloads;
        bool is_stale = in->kept_since != in->reloads;
        in->kept_since = in->reloads;
        pthread_mutex_unlock(&in->lock);
        if (is_stale) {
            tw_in_free_blocks(in->kept);
            in->kept = NULL;
        }
        route->answer(r);
    } while (r->outdated);
}

void tw_in_answer(Request *r, const Route *route) {
    tw_inspector *in = r->in;
    if (route->at_once) {
        route->answer(r);
        return;
    }
    pthread_mutex_lock(&in->lock);
    uint64_t ticket = in->next_ticket++;
    while (in->serving != ticket) pthread_cond_wait(&in->changed, &in->lock);
    bool stopping = in->stopping;
    pthread_mutex_unlock(&in->lock);

    int64_t start = tw_now_ns();
    if (stopping) tw_in_refuse(r, HTTP_UNAVAILABLE, "the inspector is stopping");
    else answer_of_one_world(r, route);
    tw_in_return(r);
    int64_t end = tw_now_ns();

    pthread_mutex_lock(&in->lock);
    int64_t owed = in->ration_ends_ns - end, took = end - start - r->waited_ns;
    if (owed < -CREDIT_NS) owed = -CREDIT_NS;
    if (owed > 0 && r->has_borrowed) owed = 0;
    in->ration_ends_ns = end + owed + took * (RATION + (owed < 0));
    in->serving++;
    pthread_cond_broadcast(&in->changed);
    pthread_mutex_unlock(&in->lock);
}

/* ---- The host's side. The lock is held in each static function. ---- */

/* A game that rolls back often steps on past where it was before it polls again, so the tick alone would not tell. */
static void forget_abandoned(tw_inspector *in) {
    const tw_world_info *about = tw_world_about(in->world);
    if (about->rewinds == in->rewinds) return;
    int64_t shared = about->rewound_to, oldest = tw_oldest_tick(in->world);
    /* Of earlier ones, all that is known is that a rollback stays within the kept ticks. */
    if (about->rewinds > in->rewinds + 1 && oldest < shared) shared = oldest;
    in->rewinds = about->rewinds;
    tw_in_rewind_timeline(&in->timeline, shared);
    tw_in_rewind_deaths(&in->deaths, shared);
    if (in->mark > shared) in->mark = -1;
}

void tw_in_observe(tw_inspector *in, int64_t now_ns) {
    tw_world *w = in->world;
    bool failed = tw_world_status(w) != TW_OK;
    if (failed && !in->failed) snprintf(in->failure, sizeof in->failure, "%s", tw_error(w));
    in->failed = failed;
    in->stopped = tw_stopped(w);
    in->seed = tw_world_about(w)->seed;
    in->tick = in->last_tick = tw_tick(w);
    forget_abandoned(in);
    tw_in_sample(&in->timeline, w);
    tw_in_watch_deaths(&in->deaths, w);
    in->first_tick = in->timeline.count ? in->timeline.ticks[0] : in->tick;
    tw_in_clock_measure(&in->clock, in->tick, now_ns);
}

/* False if the world is not at the wanted tick: it failed, or needs more time. */
static bool seek(tw_inspector *in) {
    int64_t tick = in->wanted_tick;
    in->loan = LOAN_SEEKING;
    pthread_mutex_unlock(&in->lock);
    bool arrived = false;
    tw_status status = tw_in_seek(&in->history, &in->profile, tick, tw_now_ns() + LONGEST_WAIT_NS, &arrived);
    pthread_mutex_lock(&in->lock);
    bool astray = status == TW_ERR_DIFFERENT || status == TW_ERR_FAILED;
    if (status != TW_OK)
        snprintf(in->seek_failure, sizeof in->seek_failure, "%s%s", tw_error(in->world),
                 astray ? "; the model may differ from the one that was recorded" : "");
    else in->tick = tw_tick(in->world);
    if (!arrived) set_loan(in, status == TW_OK ? LOAN_ASKED : LOAN_FAILED);
    return arrived;
}

void tw_in_lend(tw_inspector *in) {
    if (in->file && !seek(in)) return;
    set_loan(in, LOAN_LENT);
    while (in->loan == LOAN_LENT) pthread_cond_wait(&in->changed, &in->lock);
}

static int64_t next_tick_due(tw_inspector *in) {
    int64_t due = in->failed || in->stopped ? INT64_MAX : tw_in_clock_due(&in->clock);
    if (due == INT64_MAX && !in->clock.resting) {
        in->clock.resting = true;
        pthread_cond_broadcast(&in->changed);
    }
    return due;
}

/* Lends freely until a tick is due, which gives true, or it is time to give up. */
static bool spend_spare_time(tw_inspector *in, int64_t *now) {
    int64_t give_up = *now + LONGEST_WAIT_NS;
    for (int64_t due; (due = next_tick_due(in)) > *now; *now = tw_now_ns()) {
        if (*now >= give_up) return false;
        if (in->loan == LOAN_ASKED) tw_in_lend(in);
        else tw_in_sleep(in, due < give_up ? due : give_up);
    }
    return true;
}

static bool between_ticks(tw_inspector *in, bool keeps_time) {
    tw_in_collect_profile(&in->profile, in->world);
    tw_in_test_pause_when(in);
    int64_t start = tw_now_ns(), now = start;
    pthread_mutex_lock(&in->lock);
    in->idle_since_ns = 0;
    if (!in->file) tw_in_observe(in, now);
    bool step = keeps_time ? spend_spare_time(in, &now) : next_tick_due(in) != INT64_MAX;
    if (in->loan == LOAN_ASKED && (step ? now >= in->ration_ends_ns : !keeps_time)) {
        tw_in_lend(in);
        step = step && next_tick_due(in) != INT64_MAX;
    }
    bool at_leisure = now != start || in->clock.paused;
    if (step && in->clock.paused) tw_in_renew_profile(&in->profile, now);
    if (step) tw_in_clock_advance(&in->clock, now);
    tw_in_prepare_hold(in, step);
    pthread_mutex_unlock(&in->lock);
    if (step) tw_in_profile_tick(&in->profile, in->world, now, at_leisure);
    return step;
}

bool tw_inspector_poll(tw_inspector *in) { return between_ticks(in, false); }
bool tw_inspector_wait(tw_inspector *in) { return between_ticks(in, true); }

bool tw_in_is_idle(const tw_inspector *in, int64_t now_ns) {
    return in->idle_since_ns && now_ns - in->idle_since_ns >= IDLE_NS;
}

/* A host may say this in every gap of a busy run, so the ration holds until a gap has lasted. */
void tw_inspector_idle(tw_inspector *in, bool edited) {
    tw_in_collect_profile(&in->profile, in->world);
    tw_in_test_pause_when(in);
    int64_t now = tw_now_ns();
    pthread_mutex_lock(&in->lock);
    tw_in_prepare_hold(in, false);
    if (!in->idle_since_ns || in->tick != tw_tick(in->world)) in->idle_since_ns = now;
    in->edits += edited;
    if (tw_in_is_idle(in, now)) in->clock.resting = true;
    if (!in->file) tw_in_observe(in, now);
    bool at_leisure = now - in->idle_since_ns >= LONGEST_WAIT_NS;
    if (in->loan == LOAN_ASKED && (at_leisure || now >= in->ration_ends_ns)) tw_in_lend(in);
    pthread_mutex_unlock(&in->lock);
}
