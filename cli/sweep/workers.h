/* The worker processes of one machine or rank. */
#ifndef TICKWORK_CLI_SWEEP_WORKERS_H
#define TICKWORK_CLI_SWEEP_WORKERS_H

#include "trial.h"

#include <sys/types.h>

typedef struct worker {
    pid_t process;
    int socket;
    bool busy;
    bool used; /* by an earlier run */
    task task;
    bool killed_before; /* its task has been */
    record heard;
} worker;

/* The caller fills in the first members, and zeroes the rest. */
typedef struct workers {
    const options *given;
    int relay;            /* a socket to wait on as well, which workers must not hold open; or -1 */
    bool deaf;            /* not to wait on it for now */
    int64_t memory_limit; /* of each run; 0 for the default */
    int count, last_heard;
    worker all[MAX_SWEEP_JOBS];
} workers;

typedef enum news { NO_NEWS, RUN_ENDED, RELAY_SPOKE, CANNOT_WORK } news;

/* Gives the task to an idle worker, or to a new one, for which there must be room. It takes over the settings. */
outcome tw_cli_start_run(workers *pool, task t);
/* Waits for up to a tenth of a second. RUN_ENDED fills in the run and its record, which the caller frees. CANNOT_WORK
 * has been explained. */
news tw_cli_await_news(workers *pool, int64_t *run, record *result);
/* Kills them all, and waits for them. */
void tw_cli_stop_workers(workers *pool);

#endif
