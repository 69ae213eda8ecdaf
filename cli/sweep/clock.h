/* The time limit of the run in this worker process. */
#ifndef TICKWORK_CLI_SWEEP_CLOCK_H
#define TICKWORK_CLI_SWEEP_CLOCK_H

#include <tickwork/base.h>

/* Starts a thread that ends the process when its parent has gone, or by SIGALRM when the time is up. */
bool tw_cli_watch_worker(long parent, bool has_limit);
/* Sets the nanoseconds that are left, where 0 is no limit, and returns those that were. Any process may call it. */
int64_t tw_cli_set_time_left(int64_t ns);

#endif
