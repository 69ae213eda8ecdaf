/* What differs between compilers and systems: hints, locks and the floating-point mode. */
#ifndef TW_PLATFORM_H
#define TW_PLATFORM_H

#include <tickwork/isa.h>

#include <stdatomic.h>

#if defined(__GNUC__)
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
/* Only as far as the second-level cache, which has room for more misses at once than the first. */
#define PREFETCH(address) __builtin_prefetch(address, 0, 2)
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#else
#define LIKELY(x) (x)
#define UNLIKELY(x) (x)
#define PREFETCH(address) ((void)(address))
#define NOINLINE
#define COLD
#endif

/* How many items ahead a loop over scattered addresses asks for the next: enough to keep every miss buffer busy. */
#define AHEAD 64

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* `unit` is a power of two. */
TW_INLINE int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) & ~(unit - 1); }

/* Guards sections that are short and seldom contended. Zero is unlocked. */
typedef struct Lock {
    atomic_bool held;
} Lock;

void tw_yield(void);
uint64_t tw_thread_id(void);

TW_INLINE void lock_take(Lock *lock) {
    while (atomic_exchange_explicit(&lock->held, true, memory_order_acquire)) tw_yield();
}
TW_INLINE void lock_release(Lock *lock) { atomic_store_explicit(&lock->held, false, memory_order_release); }

/* The engine computes with round-to-nearest, subnormals kept and traps off, whatever mode the host's thread is in. */
#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
#define FLOAT_MODE_DEFAULT 0x1F80u
#define FLOAT_MODE_FLAGS 0x3Fu /* record past exceptions, and change no result */
#if defined(__GNUC__)
/* The C library reads and prints numbers, as for Lua, by the x87 unit's rounding. That is kept in the upper half. */
#define X87_ROUNDING 0xC00u
TW_INLINE uint16_t x87_control(void) {
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    return control;
}
TW_INLINE uint64_t float_mode_get(void) { return _mm_getcsr() | (uint64_t)(x87_control() & X87_ROUNDING) << 32; }
TW_INLINE void float_mode_set(uint64_t mode) {
    uint16_t control = (uint16_t)((x87_control() & ~X87_ROUNDING) | mode >> 32);
    __asm__ volatile("fldcw %0" : : "m"(control) : "memory");
    _mm_setcsr((unsigned)mode);
}
#else
TW_INLINE uint64_t float_mode_get(void) { return _mm_getcsr(); }
TW_INLINE void float_mode_set(uint64_t mode) { _mm_setcsr((unsigned)mode); }
#endif
#elif defined(__aarch64__) && defined(__GNUC__)
#define FLOAT_MODE_DEFAULT 0u
#define FLOAT_MODE_FLAGS 0u
TW_INLINE uint64_t float_mode_get(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
TW_INLINE void float_mode_set(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
#include <fenv.h>
#define FLOAT_MODE_DEFAULT ((uint64_t)FE_TONEAREST)
#define FLOAT_MODE_FLAGS 0u
TW_INLINE uint64_t float_mode_get(void) { return (uint64_t)fegetround(); }
TW_INLINE void float_mode_set(uint64_t mode) { fesetround((int)mode); }
#endif

/* Returns the mode to give to float_mode_leave. */
TW_INLINE uint64_t float_mode_enter(void) {
    uint64_t mode = float_mode_get();
    if (UNLIKELY((mode & ~(uint64_t)FLOAT_MODE_FLAGS) != FLOAT_MODE_DEFAULT)) float_mode_set(FLOAT_MODE_DEFAULT);
    return mode;
}
TW_INLINE void float_mode_leave(uint64_t mode) {
    if (UNLIKELY((mode ^ float_mode_get()) & ~(uint64_t)FLOAT_MODE_FLAGS)) float_mode_set(mode);
}

#endif
