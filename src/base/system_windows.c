/* system.h, through Win32. */
#include "base/system.h"

#include <tickwork/reflect.h>

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <limits.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(NativeMutex) && sizeof(CONDITION_VARIABLE) == sizeof(NativeCondition),
               "system.h keeps a pointer's room for each");

static unsigned __stdcall run_thread(void *argument) {
    const Thread *thread = argument;
    thread->run(thread->context);
    return 0;
}

bool tw_thread_start(Thread *thread) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): Windows gives the handle as an integer */
    thread->native = (HANDLE)_beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
    return thread->native != NULL;
}

void tw_thread_join(Thread *thread) {
    WaitForSingleObject(thread->native, INFINITE);
    CloseHandle(thread->native);
}

static SRWLOCK *mutex_of(Monitor *monitor) { return (SRWLOCK *)&monitor->mutex; }
static CONDITION_VARIABLE *condition_of(Monitor *monitor) { return (CONDITION_VARIABLE *)&monitor->condition; }

void tw_monitor_init(Monitor *monitor) {
    InitializeSRWLock(mutex_of(monitor));
    InitializeConditionVariable(condition_of(monitor));
}

/* Neither part holds anything of the system's. */
void tw_monitor_destroy(Monitor *monitor) { (void)monitor; }
void tw_monitor_enter(Monitor *monitor) { AcquireSRWLockExclusive(mutex_of(monitor)); }
void tw_monitor_leave(Monitor *monitor) { ReleaseSRWLockExclusive(mutex_of(monitor)); }
void tw_monitor_wait(Monitor *monitor) {
    SleepConditionVariableSRW(condition_of(monitor), mutex_of(monitor), INFINITE, 0);
}
void tw_monitor_wake_all(Monitor *monitor) { WakeAllConditionVariable(condition_of(monitor)); }

void tw_yield(void) { SwitchToThread(); }
uint64_t tw_thread_id(void) { return GetCurrentThreadId(); }
int64_t tw_process_id(void) { return GetCurrentProcessId(); }

int64_t tw_now_ns(void) {
    LARGE_INTEGER now, per_second;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&per_second);
    /* In two parts, since the whole count times 10^9 overflows within an hour. */
    return now.QuadPart / per_second.QuadPart * 1000000000 +
           now.QuadPart % per_second.QuadPart * 1000000000 / per_second.QuadPart;
}

int32_t tw_processor_count(void) {
    DWORD_PTR allowed = 0, all = 0;
    int32_t count = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    for (; allowed; allowed &= allowed - 1) count++;
    /* A process that spans several groups of processors has no mask. */
    if (!count) count = (int32_t)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return MAX(1, MIN(count, TW_MAX_THREADS));
}

MemoryCeiling tw_memory_ceiling(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return (MemoryCeiling){GlobalMemoryStatusEx(&status) ? (int64_t)status.ullTotalPhys : INT64_MAX,
                           "this machine's memory"};
}

tw_status tw_system_to_utf8(const char *encoding, const char *bytes, size_t size, char *out, size_t *length) {
    if (strncmp(encoding, "UTF-16", 6) != 0 || *length > INT_MAX) return TW_ERR_UNSUPPORTED;
    if (size % 2) return TW_ERR_INVALID;
    wchar_t *units = malloc(size); /* Windows wants them aligned and little-endian */
    if (!units) return TW_ERR_MEMORY;
    if (strcmp(encoding, "UTF-16BE") == 0) _swab((char *)bytes, (char *)units, (int)size);
    else memcpy(units, bytes, size);
    *length = (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, units, (int)(size / 2), out, (int)*length,
                                          NULL, NULL);
    free(units);
    return *length ? TW_OK : TW_ERR_INVALID;
}
#endif
