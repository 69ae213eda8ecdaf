/* Ticks are due at even intervals. A run that has fallen a little behind catches up, so a loan costs it nothing. */
#include "clock.h"

enum { LONGEST_BACKLOG_NS = 250 * MILLISECOND_NS, MEASURED_SPAN_NS = 500 * MILLISECOND_NS };
static const double longest_interval_ns = 1e18;

bool tw_in_clock_runs(const Clock *c) { return !c->finished && (!c->paused || c->steps > 0); }

int64_t tw_in_clock_due(const Clock *c) {
    if (!tw_in_clock_runs(c)) return INT64_MAX;
    if (c->paused || c->speed == 0 || !c->started_ns) return 0;
    double interval = SECOND_NS / (c->hz * c->speed);
    return c->started_ns + (int64_t)(interval < longest_interval_ns ? interval : longest_interval_ns);
}

void tw_in_clock_advance(Clock *c, int64_t now_ns) {
    int64_t due = tw_in_clock_due(c);
    if (c->resting || !due || due > now_ns) c->started_ns = now_ns;
    else c->started_ns = now_ns - due > LONGEST_BACKLOG_NS ? now_ns - LONGEST_BACKLOG_NS : due;
    if (c->paused) c->steps--;
    c->resting = false;
}

void tw_in_clock_measure(Clock *c, int64_t tick, int64_t now_ns) {
    int64_t ticks = tick - c->measured_tick, ns = now_ns - c->measured_ns;
    if (c->measured_ns && !c->resting && ticks >= 0) {
        if (ns < MEASURED_SPAN_NS || !ticks) return;
        c->ticks_per_second = (double)ticks * SECOND_NS / (double)ns;
    }
    c->measured_tick = tick;
    c->measured_ns = now_ns;
}
