/* A limit on processor time that holds even where the limited code cannot be interrupted. */
#ifndef TICKWORK_SCENARIO_WATCHDOG_H
#define TICKWORK_SCENARIO_WATCHDOG_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* The caller fills in the first three members, and zeroes the rest. */
typedef struct watchdog {
    void (*work)(void *context);
    void (*discard)(void *context); /* frees the context, and this struct, if abandoned work ever ends */
    void *context;
    atomic_bool expired; /* the work polls this, and should stop */
    bool ended, abandoned;
    pthread_mutex_t lock;
    pthread_cond_t wake;
} watchdog;

typedef enum watched { WORK_ENDED, WORK_ABANDONED, WORK_NOT_STARTED } watched;

/* Runs the work on a thread of its own, and sets `expired` once that has used `seconds`. Work that does not end soon
 * afterwards is left running: the caller must not touch the watchdog or its context again. */
watched tw_watchdog_run(watchdog *dog, double seconds);

#endif
