/* The caller's thread keeps watch. It counts the work's own processor time, so neither a busy machine nor the host's
 * other threads can fail a good scenario. */
#include "watchdog.h"

#include <time.h>
#if defined(__APPLE__)
#include <mach/mach.h>
#elif defined(_WIN32)
#include <windows.h>
#endif

enum { POLL_NS = 20000000, SECOND_NS = 1000000000, STACK_BYTES = 8 << 20 };
static const double grace_seconds = 0.25;

static void destroy(watchdog *dog) {
    pthread_cond_destroy(&dog->wake);
    pthread_mutex_destroy(&dog->lock);
}

static void *run_work(void *context) {
    watchdog *dog = context;
    dog->work(dog->context);
    pthread_mutex_lock(&dog->lock);
    dog->ended = true;
    bool abandoned = dog->abandoned;
    pthread_cond_signal(&dog->wake);
    pthread_mutex_unlock(&dog->lock);
    if (abandoned) {
        destroy(dog);
        dog->discard(dog->context);
    }
    return NULL;
}

#if defined(__APPLE__)
static double seconds_used_by(pthread_t thread) {
    thread_basic_info_data_t used;
    mach_msg_type_number_t size = THREAD_BASIC_INFO_COUNT;
    if (thread_info(pthread_mach_thread_np(thread), THREAD_BASIC_INFO, (thread_info_t)&used, &size) != KERN_SUCCESS)
        return 0;
    return used.user_time.seconds + used.system_time.seconds +
           (used.user_time.microseconds + used.system_time.microseconds) / 1e6;
}
#elif defined(_WIN32)
static double seconds_in(FILETIME time) {
    return (time.dwHighDateTime * 0x1p32 + time.dwLowDateTime) * 100 / SECOND_NS;
}

static double seconds_used_by(pthread_t thread) {
    FILETIME start, end, kernel, user;
    if (!GetThreadTimes(pthread_gethandle(thread), &start, &end, &kernel, &user)) return 0;
    return seconds_in(kernel) + seconds_in(user);
}
#else
static double seconds_used_by(pthread_t thread) {
    clockid_t its_clock;
    struct timespec used;
    if (pthread_getcpuclockid(thread, &its_clock) != 0 || clock_gettime(its_clock, &used) != 0) return 0;
    return (double)used.tv_sec + (double)used.tv_nsec / SECOND_NS;
}
#endif

/* Whether the work ended in time. The lock is held. */
static bool wait_for(watchdog *dog, pthread_t thread, double seconds) {
    while (!dog->ended) {
        double late = seconds_used_by(thread) - seconds;
        if (late > grace_seconds && atomic_load(&dog->expired)) return false;
        if (late > 0) atomic_store(&dog->expired, true);

        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += (next.tv_nsec + POLL_NS) / SECOND_NS;
        next.tv_nsec = (next.tv_nsec + POLL_NS) % SECOND_NS;
        pthread_cond_timedwait(&dog->wake, &dog->lock, &next);
    }
    return true;
}

/* Lua's limits on nesting assume a main thread's stack, and macOS gives other threads a sixteenth of that. */
static bool start(watchdog *dog, pthread_t *thread) {
    pthread_attr_t roomy;
    if (pthread_attr_init(&roomy) != 0) return false;
    bool started =
        pthread_attr_setstacksize(&roomy, STACK_BYTES) == 0 && pthread_create(thread, &roomy, run_work, dog) == 0;
    pthread_attr_destroy(&roomy);
    return started;
}

watched tw_watchdog_run(watchdog *dog, double seconds) {
    pthread_mutex_init(&dog->lock, NULL);
    pthread_cond_init(&dog->wake, NULL);
    pthread_t thread;
    if (!start(dog, &thread)) {
        destroy(dog);
        return WORK_NOT_STARTED;
    }
    pthread_mutex_lock(&dog->lock);
    bool ended = wait_for(dog, thread, seconds);
    dog->abandoned = !ended;
    pthread_mutex_unlock(&dog->lock);
    if (!ended) {
        pthread_detach(thread);
        return WORK_ABANDONED;
    }
    pthread_join(thread, NULL);
    destroy(dog);
    return WORK_ENDED;
}
