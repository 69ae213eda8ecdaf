/* Times the ticks of a run. */
#ifndef TICKWORK_CLI_STOPWATCH_H
#define TICKWORK_CLI_STOPWATCH_H

#include "summary.h"

typedef struct lap {
    int64_t ticks, ns;
    int64_t bytes, messages; /* sent to other ranks */
} lap;

/* A run that is interrupted cannot know its middle in time, so it falls back on the last power of two before that. */
typedef struct stopwatch {
    lap now, middle, last_power;
} stopwatch;

/* Bracket the call that runs a tick, to count what this rank sends in it. */
void tw_cli_start_traffic(stopwatch *watch, tw_world *w);
void tw_cli_stop_traffic(stopwatch *watch, tw_world *w);

void tw_cli_count_tick(stopwatch *watch, int64_t ns, int64_t planned);
run_result tw_cli_read_stopwatch(const stopwatch *watch);

#endif
