/* One run of a sweep, inside its worker process. */
#ifndef TICKWORK_CLI_SWEEP_TRIAL_H
#define TICKWORK_CLI_SWEEP_TRIAL_H

#include "grid.h"

typedef struct task {
    int64_t run;
    int64_t seed; /* negative: as the scenario says */
    bool set_up_only;
} task;

/* Sends the run's record to the socket. What is known before the first tick goes first, in case the model crashes. */
void tw_cli_try(const grid *g, task t, int64_t memory_limit, int socket);

#endif
