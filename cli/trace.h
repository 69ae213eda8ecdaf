/* A trace in the JSON format of Chrome, which Perfetto opens. */
#ifndef TICKWORK_CLI_TRACE_H
#define TICKWORK_CLI_TRACE_H

#include "simulation.h"

#include <stdio.h>

typedef struct trace {
    FILE *file;
    int64_t origin_ns;
    int thread_count;
    uint64_t threads[TW_MAX_THREADS]; /* the engine's ids, in the order first seen */
} trace;

/* Writes each task of the world to `file` until tw_cli_trace_end. `t` must not move meanwhile. */
void tw_cli_trace_start(trace *t, FILE *file, const simulation *sim);
/* Adds a whole tick, on a track of its own. */
void tw_cli_trace_tick(trace *t, int64_t tick, int64_t start_ns, int64_t end_ns);
void tw_cli_trace_end(trace *t, tw_world *w);

#endif
