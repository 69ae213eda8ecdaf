/* A progress bar on standard error. */
#ifndef TICKWORK_CLI_PROGRESS_H
#define TICKWORK_CLI_PROGRESS_H

#include <tickwork/base.h>

typedef struct progress {
    const char *unit; /* what is counted: "tick", unless the caller changes it */
    int64_t total;
    int64_t start_ns, shown_ns;
    int64_t shown; /* units done at the last line */
    int columns;   /* of the terminal; 0 if there is none */
    bool drawn;
} progress;

progress tw_cli_progress_start(int64_t total);
/* Cheap enough to call after every tick. */
void tw_cli_progress_update(progress *p, int64_t done, int64_t now_ns);
/* Makes room for a message; the bar comes back below it. */
void tw_cli_progress_erase(const progress *p);
/* Shows where the run ended, and finishes the line. */
void tw_cli_progress_end(progress *p, int64_t done);

#endif
