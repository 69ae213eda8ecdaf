/* The two ways in which a live run stops to be looked at: when a condition first matches, and after a system. */
#ifndef TICKWORK_INSPECTOR_BREAKS_H
#define TICKWORK_INSPECTOR_BREAKS_H

#include "handler.h"

#include <tickwork/inspector.h>

/* The host writes it under the lock, and so does a route that has the world. So the host may read it without. */
typedef struct PauseWhen {
    char where[TW_MAX_CONDITION_BYTES + 1]; /* empty if there is none */
    char table[TW_MAX_NAME + 1];            /* or empty */
    int64_t tick;                           /* at which it was last tested */
    int64_t untested_row;                   /* of a log */
    int64_t count;                          /* of matches then; with any, or an error, it is tested no more */
    char entity[TW_MAX_NAME + 32];          /* the first of them, or empty */
    char error[512];
} PauseWhen;

/* Under the lock. */
typedef struct Hold {
    bool (*allowed)(const tw_world *w);
    bool probing;                /* the world has the inspector's probe, for the tick that is under way */
    char after[TW_MAX_NAME + 1]; /* the system after which that tick is being held, or empty */
} Hold;

/* For the host, between ticks and without the lock. It may pause the run. */
void tw_in_test_pause_when(tw_inspector *in);
/* For the host, with the lock, once it knows whether a tick is about to run. */
void tw_in_prepare_hold(tw_inspector *in, bool steps);

/* Writes the status's members on these, from copies that were taken with the clock's. */
void tw_in_put_breaks(Json *j, const Hold *held, const PauseWhen *when);

tw_route_fn tw_in_route_pause_when;

#endif
