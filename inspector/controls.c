/* The status, and what the page may ask of a live run's clock. None of it touches the world. */
#include "routes/reading.h"
#include "server.h"

#include <string.h>

enum { MOST_STEPS = 1000000, PAUSE_PATIENCE_NS = 100 * MILLISECOND_NS, STEP_PATIENCE_NS = SECOND_NS };
static const double slowest = 1e-3, fastest = 1e6;

static void write_keyframes(Json *j, const tw_inspector *in) {
    if (!in->keyframes || tw_in_has_model(in)) {
        tw_json_null(j, "keyframes");
        return;
    }
    tw_json_list(j, "keyframes");
    for (int64_t i = 0; i < in->keyframe_count; i++) tw_json_integer(j, NULL, in->keyframes[i]);
    tw_json_end_list(j);
}

void tw_in_route_keyframes(Request *r) {
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_list(j, "keyframes");
    for (int64_t i = 0; i < r->in->keyframe_count; i++) tw_json_integer(j, NULL, r->in->keyframes[i]);
    tw_json_end_list(j);
    tw_json_end_object(j);
}

void tw_in_route_status(Request *r) {
    tw_inspector *in = r->in;
    char failure[LONGEST_MESSAGE];
    pthread_mutex_lock(&in->lock);
    Clock clock = in->clock;
    const Hold held = in->hold;
    const PauseWhen when = in->pause_when;
    uint64_t seed = in->seed;
    int64_t tick = in->tick, first = in->first_tick, last = in->last_tick, mark = in->mark, rewinds = in->rewinds;
    int64_t edits = in->edits;
    clock.finished |= in->stopped;
    bool failed = in->failed, idle = tw_in_is_idle(in, tw_now_ns());
    if (failed) memcpy(failure, in->failure, sizeof failure);
    pthread_mutex_unlock(&in->lock);

    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_text(j, "mode", !in->file ? "live" : tw_file_about(in->file)->recording ? "recording" : "snapshot");
    tw_json_text(j, "title", in->title);
    tw_json_text(j, "model", in->model);
    tw_json_value(j, "seed", NULL, TW_U64, &seed);
    tw_json_number(j, "hz", clock.hz);
    tw_json_integer(j, "tick", tick);
    tw_json_integer(j, "first_tick", first);
    tw_json_integer(j, "last_tick", last);
    tw_json_integer(j, "rewinds", rewinds);
    tw_json_integer(j, "edits", edits);
    tw_json_bool(j, "has_token", r->has_token);
    tw_json_bool(j, "idle", idle);
    tw_json_bool(j, "paused", clock.paused);
    tw_json_bool(j, "finished", clock.finished || failed);
    tw_json_number(j, "speed", clock.speed);
    tw_json_number(j, "ticks_per_second", tw_in_clock_runs(&clock) && !failed && !idle ? clock.ticks_per_second : 0);
    tw_json_text(j, "failure", failed ? failure : NULL);
    if (mark < 0) tw_json_null(j, "mark");
    else tw_json_integer(j, "mark", mark);
    if (in->file && in->whole_until < last) tw_json_integer(j, "damaged_at", in->whole_until + 1);
    else tw_json_null(j, "damaged_at");
    tw_json_bool(j, "cut_short", in->file && !tw_file_about(in->file)->finished);
    tw_json_bool(j, "ends_in_failure", in->file && tw_file_about(in->file)->failed);
    tw_json_bool(j, "has_model", tw_in_has_model(in));
    tw_json_bool(j, "controls", in->controls);
    write_keyframes(j, in);
    tw_in_put_breaks(j, &held, &when);
    tw_json_end_object(j);
}

/* The clock, locked; or NULL if the request is refused. */
static Clock *take_clock(Request *r) {
    if (r->in->file) tw_in_refuse(r, HTTP_CONFLICT, "a file has no run to control; pick a tick of it with tick=");
    if (r->refusal) return NULL;
    pthread_mutex_lock(&r->in->lock);
    return &r->in->clock;
}

/* Gives the host a while to come to rest, so that the answer usually has the tick where it stopped. */
static void release_clock(Request *r, int64_t patience_ns) {
    tw_inspector *in = r->in;
    int64_t start = tw_now_ns(), deadline = start + patience_ns;
    pthread_cond_broadcast(&in->changed);
    while (!(in->clock.resting && !in->clock.steps && !in->clock.one_system) && !in->clock.finished && !in->failed &&
           !in->stopped && !in->stopping && tw_now_ns() < deadline)
        tw_in_sleep(in, deadline);
    pthread_mutex_unlock(&in->lock);
    r->waited_ns += tw_now_ns() - start;
    tw_in_route_status(r);
}

static void set_paused(Request *r, bool paused) {
    Clock *clock = take_clock(r);
    if (!clock) return;
    clock->paused = paused;
    clock->steps = 0;
    clock->one_system = false;
    release_clock(r, paused ? PAUSE_PATIENCE_NS : 0);
}

void tw_in_route_pause(Request *r) { set_paused(r, true); }
void tw_in_route_resume(Request *r) { set_paused(r, false); }

void tw_in_route_step(Request *r) {
    int64_t ticks = tw_in_integer(r, "ticks", 1, 1, MOST_STEPS);
    if (tw_in_live(r)) tw_in_mark(r);
    Clock *clock = take_clock(r);
    if (!clock) return;
    clock->paused = true;
    clock->steps += ticks;
    clock->one_system = false;
    release_clock(r, STEP_PATIENCE_NS);
}

void tw_in_route_step_system(Request *r) {
    if (tw_in_live(r) && !r->in->hold.allowed)
        tw_in_refuse(r, HTTP_CONFLICT, "this program does not let the page stop it inside a tick; step whole ticks");
    if (tw_in_live(r)) tw_in_mark(r);
    Clock *clock = take_clock(r);
    if (!clock) return;
    clock->paused = clock->one_system = true;
    clock->steps = !r->in->hold.probing;
    release_clock(r, STEP_PATIENCE_NS);
}

void tw_in_route_speed(Request *r) {
    tw_in_needed_text(r, "times");
    double times = tw_in_number(r, "times", 1, 0, fastest);
    if (times > 0 && times < slowest)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "\"times\" must be 0, for as fast as it can, or at least %g", slowest);
    Clock *clock = take_clock(r);
    if (!clock) return;
    clock->speed = times;
    release_clock(r, 0);
}

void tw_in_set_mark(Request *r, int64_t tick) {
    pthread_mutex_lock(&r->in->lock);
    r->in->mark = tick;
    pthread_mutex_unlock(&r->in->lock);
}

bool tw_in_has_mark(Request *r) {
    pthread_mutex_lock(&r->in->lock);
    bool marked = r->in->mark >= 0;
    pthread_mutex_unlock(&r->in->lock);
    return marked;
}

double tw_inspector_speed(tw_inspector *in) {
    pthread_mutex_lock(&in->lock);
    double speed = in->clock.speed;
    pthread_mutex_unlock(&in->lock);
    return speed;
}

void tw_inspector_finish(tw_inspector *in) {
    tw_in_collect_profile(&in->profile, in->world);
    pthread_mutex_lock(&in->lock);
    if (!in->file) tw_in_observe(in, tw_now_ns());
    in->clock.finished = true;
    pthread_cond_broadcast(&in->changed);
    pthread_mutex_unlock(&in->lock);
}
