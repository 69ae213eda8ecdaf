/* The clock, the processors and the scheduler of the operating system. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "base/platform.h"

#include <tickwork/reflect.h>

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

void tw_yield(void) { sched_yield(); }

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
