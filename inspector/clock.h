/* When the next tick of a live run is due, as the page has set things. Times are those of tw_now_ns. */
#ifndef TICKWORK_INSPECTOR_CLOCK_H
#define TICKWORK_INSPECTOR_CLOCK_H

#include <tickwork/base.h>

enum { MILLISECOND_NS = 1000000, SECOND_NS = 1000000000 };

typedef struct Clock {
    double hz, speed; /* a speed of 0 is as fast as it can */
    bool paused, finished;
    int64_t steps;      /* ticks still to run while paused */
    bool one_system;    /* the next system is to be the last that runs */
    bool resting;       /* the host has been told not to step, and not told otherwise since */
    int64_t started_ns; /* when the last tick was due */
    double ticks_per_second;
    int64_t measured_ns, measured_tick; /* where the span that is being measured began */
} Clock;

bool tw_in_clock_runs(const Clock *c);
/* INT64_MAX unless it runs. */
int64_t tw_in_clock_due(const Clock *c);
/* The host is about to run a tick. */
void tw_in_clock_advance(Clock *c, int64_t now_ns);
void tw_in_clock_measure(Clock *c, int64_t tick, int64_t now_ns);

#endif
