/* A worker process, which does the runs that its socket brings. */
#ifndef TICKWORK_CLI_SWEEP_TRIAL_H
#define TICKWORK_CLI_SWEEP_TRIAL_H

#include "options.h"
#include "record.h"

/* On the socket, its settings follow it. */
typedef struct task {
    int64_t run;
    int64_t seed;         /* negative: as the scenario says */
    int64_t memory_limit; /* 0 for the default */
    int64_t set_up_only;  /* a bool, which leaves no padding to send */
    record settings;      /* a FACT_SET for each that is varied */
} task;

/* Comes before each piece of a run's record. What is known before the first tick goes first, in case of a crash. */
typedef struct piece {
    enum { MORE_FOLLOWS, RUN_IS_OVER, WORKER_IS_SPENT } kind;
    uint32_t size;
} piece;

/* Returns when the socket closes, or after a run that leaves something behind. */
void tw_cli_do_runs(const options *given, int socket);

#endif
