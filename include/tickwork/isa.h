/* Instruction sets, and how a system gets a form for each. All forms give the same bits. */
#ifndef TICKWORK_ISA_H
#define TICKWORK_ISA_H

#include "base.h"

TW_BEGIN_C

typedef enum tw_isa {
    TW_ISA_AUTO = 0,   /* the best that the processor has */
    TW_ISA_SCALAR = 1, /* plain C, for the compiler's baseline target */
    TW_ISA_AVX2 = 2,
    TW_ISA_AVX512 = 3,
    TW_ISA_NEON = 4
} tw_isa;

/* These never fail and may be called from any thread. */
TW_API bool tw_isa_supported(tw_isa isa);
TW_API tw_isa tw_isa_best(void);
/* "auto", "scalar", "avx2", "avx512" or "neon"; "unknown" for any other value. */
TW_API const char *tw_isa_name(tw_isa isa);

TW_END_C

#if defined(__x86_64__) && defined(__GNUC__)
#define TW_X86 1
#define TW_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define TW_TARGET_AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx2,bmi,bmi2,popcnt")))
#else
#define TW_X86 0
#define TW_TARGET_AVX2
#define TW_TARGET_AVX512
#endif

/* A loop of `i` from 0 up to `count`, which promises that no turn touches what another writes. Compilers ignore
 * `restrict` on local pointers, and give up on vectorising a plain loop that has more than a few columns. Of a
 * loop that it still cannot vectorise, clang warns (-Wpass-failed).
 *
 *     TW_FOR_ROWS (i, b->count) x[i] += vx[i] * dt; */
#if defined(__clang__)
#define TW_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define TW_INDEPENDENT _Pragma("GCC ivdep")
#else
#define TW_INDEPENDENT
#endif
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared */
#define TW_FOR_ROWS(i, count) TW_INDEPENDENT for (int64_t i = 0, tw_end_##i = (count); i < tw_end_##i; i++)

/* Defines `static void name(tw_batch *b)` with the body that follows, compiled once for each instruction set; the
 * world's choice picks the form. Build with -O3, and mark the helpers that its loops call TW_INLINE.
 *
 *     TW_VECTORISED(motion, b) { ... } */
#define TW_VECTORISED(name, b)                                                                                         \
    TW_INLINE void name##_body(tw_batch *(b));                                                                         \
    TW_TARGET_AVX512 static void name##_avx512(tw_batch *(b)) { name##_body(b); }                                      \
    TW_TARGET_AVX2 static void name##_avx2(tw_batch *(b)) { name##_body(b); }                                          \
    static void name##_baseline(tw_batch *(b)) { name##_body(b); }                                                     \
    static void name(tw_batch *(b)) {                                                                                  \
        ((b)->isa == TW_ISA_AVX512 ? name##_avx512 : (b)->isa == TW_ISA_AVX2 ? name##_avx2 : name##_baseline)(b);      \
    }                                                                                                                  \
    TW_INLINE void name##_body(tw_batch *(b))

#endif
