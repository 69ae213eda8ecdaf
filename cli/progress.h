/* A progress bar on standard error. */
#ifndef TICKWORK_CLI_PROGRESS_H
#define TICKWORK_CLI_PROGRESS_H

#include <tickwork/base.h>

typedef struct progress {
    int64_t total;
    int64_t start_ns, shown_ns;
    int64_t shown; /* ticks done at the last line */
    int columns;   /* of the terminal; 0 if there is none */
} progress;

progress tw_cli_progress_start(int64_t total);
/* Cheap enough to call after every tick. */
void tw_cli_progress_update(progress *p, int64_t done, int64_t now_ns);
/* Shows where the run ended, and finishes the line. */
void tw_cli_progress_end(progress *p, int64_t done);

#endif
