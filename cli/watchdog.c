/* The watchdog's thread. It counts processor time, so a busy machine does not fail a good scenario. */
#include "watchdog.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { POLL_NS = 20000000, SECOND_NS = 1000000000 };
static const double grace_seconds = 0.25;

static double processor_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static void *watch(void *context) {
    watchdog *dog = context;
    pthread_mutex_lock(&dog->lock);
    while (!dog->stopping) {
        double late = processor_seconds() - dog->deadline;
        if (late > grace_seconds) _Exit(tw_cli_fail(BAD_INPUT, "%s", dog->last_words));
        if (late > 0) atomic_store(&dog->expired, true);

        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += (next.tv_nsec + POLL_NS) / SECOND_NS;
        next.tv_nsec = (next.tv_nsec + POLL_NS) % SECOND_NS;
        pthread_cond_timedwait(&dog->wake, &dog->lock, &next);
    }
    pthread_mutex_unlock(&dog->lock);
    return NULL;
}

outcome tw_cli_watchdog_start(watchdog *dog, double seconds, const char *last_words) {
    *dog = (watchdog){.deadline = processor_seconds() + seconds,
                      .last_words = last_words,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .wake = PTHREAD_COND_INITIALIZER};
    int error = pthread_create(&dog->thread, NULL, watch, dog);
    return error ? tw_cli_fail(FAILED, "cannot start the thread that times the scenario: %s", strerror(error)) : DONE;
}

void tw_cli_watchdog_stop(watchdog *dog) {
    pthread_mutex_lock(&dog->lock);
    dog->stopping = true;
    pthread_cond_signal(&dog->wake);
    pthread_mutex_unlock(&dog->lock);
    pthread_join(dog->thread, NULL);
    pthread_cond_destroy(&dog->wake);
    pthread_mutex_destroy(&dog->lock);
}
