/* The result of a run, on standard output. */
#ifndef TICKWORK_CLI_SUMMARY_H
#define TICKWORK_CLI_SUMMARY_H

#include "options.h"
#include "simulation.h"

typedef struct run_result {
    int64_t ticks;
    double seconds;                            /* in all ticks */
    double ms_per_tick;                        /* over the second half */
    int64_t bytes_per_tick, messages_per_tick; /* that this rank sent then */
    bool interrupted, replayed;
    uint64_t hash;
} run_result;

/* Prints it as text or as JSON, with the profile if that was asked for. Every rank calls it. */
void tw_cli_print_summary(const simulation *sim, const run_result *result, const options *given);

#endif
