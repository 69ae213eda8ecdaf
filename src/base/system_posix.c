/* system.h, through POSIX. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "base/system.h"

#include "base/cgroup.h"

#include <tickwork/reflect.h>

#if !defined(_WIN32)
#include <errno.h>
#include <iconv.h>
#include <sched.h>
#include <sys/resource.h>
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
    int64_t quota = tw_cgroup_processors("");
    if (quota < count) count = (long)quota;
#endif
    return (int32_t)MAX(1, MIN(count, TW_MAX_THREADS));
}

static void lower(MemoryCeiling *ceiling, uint64_t bytes, const char *source) {
    if (bytes < (uint64_t)ceiling->bytes) *ceiling = (MemoryCeiling){(int64_t)bytes, source};
}

MemoryCeiling tw_memory_ceiling(void) {
    MemoryCeiling ceiling = {INT64_MAX, "the address space"};
    lower(&ceiling, SIZE_MAX, ceiling.source);
#if !defined(__EMSCRIPTEN__) /* whose heap has a maximum of its own, where malloc refuses */
    long pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    if (pages > 0 && page_size > 0) lower(&ceiling, (uint64_t)pages * (uint64_t)page_size, "this machine's memory");
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        lower(&ceiling, limit.rlim_cur, "the process's address space (ulimit -v)");
#endif
#if defined(__linux__)
    lower(&ceiling, (uint64_t)tw_cgroup_memory(""), "the memory of the process's container or job (its cgroup)");
#endif
    return ceiling;
}

tw_status tw_system_to_utf8(const char *encoding, const char *bytes, size_t size, char *out, size_t *length) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return errno == ENOMEM ? TW_ERR_MEMORY : TW_ERR_UNSUPPORTED;
    char *in = (char *)bytes; /* iconv only reads it */
    size_t room = *length;
    iconv(converter, &in, &size, &out, &room);
    iconv_close(converter);
    *length -= room;
    return size ? TW_ERR_INVALID : TW_OK;
}
#endif
