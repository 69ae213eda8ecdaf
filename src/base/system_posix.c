/* system.h, through POSIX. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "base/system.h"

#include <tickwork/reflect.h>

#if !defined(_WIN32)
#include <sched.h>
#include <time.h>
#include <unistd.h>

static void *run_thread(void *argument) {
    const Thread *thread = argument;
    thread->run(thread->context);
    return NULL;
}

bool tw_thread_start(Thread *thread) { return pthread_create(&thread->native, NULL, run_thread, thread) == 0; }
void tw_thread_join(Thread *thread) { pthread_join(thread->native, NULL); }

void tw_monitor_init(Monitor *monitor) {
    pthread_mutex_init(&monitor->mutex, NULL);
    pthread_cond_init(&monitor->condition, NULL);
}

void tw_monitor_destroy(Monitor *monitor) {
    pthread_cond_destroy(&monitor->condition);
    pthread_mutex_destroy(&monitor->mutex);
}

void tw_monitor_enter(Monitor *monitor) { pthread_mutex_lock(&monitor->mutex); }
void tw_monitor_leave(Monitor *monitor) { pthread_mutex_unlock(&monitor->mutex); }
void tw_monitor_wait(Monitor *monitor) { pthread_cond_wait(&monitor->condition, &monitor->mutex); }
void tw_monitor_wake_all(Monitor *monitor) { pthread_cond_broadcast(&monitor->condition); }

void tw_yield(void) { sched_yield(); }
int64_t tw_process_id(void) { return getpid(); }
uint64_t tw_thread_id(void) { return (uint64_t)(uintptr_t)pthread_self(); }

int64_t tw_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int32_t tw_processor_count(void) {
    long count = 1;
#if defined(_SC_NPROCESSORS_ONLN)
    count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
    return (int32_t)MAX(1, MIN(count, TW_MAX_THREADS));
}
#endif
