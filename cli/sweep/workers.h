/* The worker processes of one machine or rank. */
#ifndef TICKWORK_CLI_SWEEP_WORKERS_H
#define TICKWORK_CLI_SWEEP_WORKERS_H

#include "record.h"
#include "trial.h"

#include <sys/types.h>

typedef struct worker {
    pid_t process;
    int socket;
    task task;
    bool retried;
    record heard;
} worker;

/* The caller fills in the first three members, and zeroes the rest. */
typedef struct workers {
    const grid *grid;
    int relay;            /* a socket to wait on as well, which workers must not hold open; or -1 */
    int64_t memory_limit; /* of each run; 0 for the default */
    int count;
    worker busy[MAX_SWEEP_JOBS];
} workers;

typedef enum news { NO_NEWS, RUN_ENDED, RELAY_SPOKE, CANNOT_WORK } news;

/* There must be room for it. */
outcome tw_cli_start_worker(workers *pool, task t);
/* Waits for up to a tenth of a second. RUN_ENDED fills in the run and its record, which the caller frees. CANNOT_WORK
 * has been explained. */
news tw_cli_await_news(workers *pool, int64_t *run, record *result);
/* Kills those that are left, and waits for them. */
void tw_cli_stop_workers(workers *pool);

#endif
