/* Threads, the clock, the processors, the memory and encodings. system_posix.c and system_windows.c each have all of
 * it, and tw_now_ns and tw_processor_count too. */
#ifndef TW_BASE_SYSTEM_H
#define TW_BASE_SYSTEM_H

#include "base/platform.h"

#if defined(_WIN32)
/* Each is the size of a pointer, which keeps windows.h out of every other file. */
typedef void *NativeThread, *NativeMutex, *NativeCondition;
#else
#include <pthread.h>
typedef pthread_t NativeThread;
typedef pthread_mutex_t NativeMutex;
typedef pthread_cond_t NativeCondition;
#endif

typedef struct Thread {
    void (*run)(void *context);
    void *context;
    NativeThread native;
} Thread;

/* Calls its `run`. The Thread must stay where it is until it is joined. */
bool tw_thread_start(Thread *thread);
void tw_thread_join(Thread *thread);

/* A mutex, and a condition to wait for under it. */
typedef struct Monitor {
    NativeMutex mutex;
    NativeCondition condition;
} Monitor;

void tw_monitor_init(Monitor *monitor);
void tw_monitor_destroy(Monitor *monitor);
void tw_monitor_enter(Monitor *monitor);
void tw_monitor_leave(Monitor *monitor);
/* Between the two. It may return without being woken. */
void tw_monitor_wait(Monitor *monitor);
void tw_monitor_wake_all(Monitor *monitor);

int64_t tw_process_id(void);

/* The most memory that the process can fill. */
typedef struct MemoryCeiling {
    int64_t bytes;
    const char *source; /* what sets it, as words for a message */
} MemoryCeiling;

/* It reads several files. */
MemoryCeiling tw_memory_ceiling(void);

/* tw_wide_to_utf8 for a known encoding. `length` comes in as the room at `out`. */
tw_status tw_system_to_utf8(const char *encoding, const char *bytes, size_t size, char *out, size_t *length);

#endif
