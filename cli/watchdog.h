/* A limit on processor time that holds even where the limited code cannot be interrupted. */
#ifndef TICKWORK_CLI_WATCHDOG_H
#define TICKWORK_CLI_WATCHDOG_H

#include "fail.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct watchdog {
    atomic_bool expired; /* the limited code polls this, and should stop */
    bool stopping;
    double deadline;
    const char *last_words;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
} watchdog;

/* Sets `expired` after `seconds` of the process's processor time. If the watchdog is not stopped soon after that, it
 * prints `last_words` and ends the process with BAD_INPUT. */
outcome tw_cli_watchdog_start(watchdog *dog, double seconds, const char *last_words);
void tw_cli_watchdog_stop(watchdog *dog);

#endif
