/* What the portable maths is built from: bits, polynomials, pairs of doubles, and the choice of instruction set.
 *
 * Only IEEE addition, subtraction, multiplication, division and conversion are used, each rounded once, so the
 * results cannot depend on the platform. Nothing branches, converts between 64-bit integers and doubles, or shifts a
 * signed 64-bit integer: AVX2 cannot vectorise those. Any change to a result raises TW_NUMERICS_VERSION. */
#ifndef TW_MATHS_CORE_H
#define TW_MATHS_CORE_H

#include "maths_constants.h"

#include <float.h>
#include <string.h>
#include <tickwork/maths.h>

#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2 || defined(__FAST_MATH__)
#error "Tickwork needs each operation rounded to its own type: drop -ffast-math, and on 32-bit x86 use -mfpmath=sse."
#endif

#define SIGN_F32 0x80000000u
#define SIGN_F64 0x8000000000000000u

TW_INLINE uint32_t bits_f32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}
TW_INLINE uint64_t bits_f64(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}
TW_INLINE float from_bits_f32(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}
TW_INLINE double from_bits_f64(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Processors differ in the NaN that their arithmetic makes, so every NaN result is replaced with this one. */
#define NAN_F32 from_bits_f32(0x7FC00000u)
#define NAN_F64 from_bits_f64(0x7FF8000000000000u)
#define INFINITY_F32 from_bits_f32(0x7F800000u)
#define INFINITY_F64 from_bits_f64(0x7FF0000000000000u)

/* `condition ? a : b` in a form that compilers do not turn back into branches. */
TW_INLINE float pick_f32(bool condition, float a, float b) {
    uint32_t mask = 0 - (uint32_t)condition;
    return from_bits_f32((bits_f32(a) & mask) | (bits_f32(b) & ~mask));
}
TW_INLINE double pick_f64(bool condition, double a, double b) {
    uint64_t mask = 0 - (uint64_t)condition;
    return from_bits_f64((bits_f64(a) & mask) | (bits_f64(b) & ~mask));
}

TW_INLINE float abs_f32(float x) { return from_bits_f32(bits_f32(x) & ~SIGN_F32); }
TW_INLINE double abs_f64(double x) { return from_bits_f64(bits_f64(x) & ~SIGN_F64); }
/* Negates x if the top bit of `sign` is set. */
TW_INLINE float flip_f32(float x, uint32_t sign) { return from_bits_f32(bits_f32(x) ^ (sign & SIGN_F32)); }
TW_INLINE double flip_f64(double x, uint64_t sign) { return from_bits_f64(bits_f64(x) ^ (sign & SIGN_F64)); }

/* Adding one of these to a small number rounds it to an integer, which then sits in the low bits of the sum. */
#define ROUNDER_F32 0x1.8p23f
#define ROUNDER_F64 0x1.8p52
TW_INLINE float round_f32(float x) { return (x + ROUNDER_F32) - ROUNDER_F32; }
TW_INLINE double round_f64(double x) { return (x + ROUNDER_F64) - ROUNDER_F64; }

#define TERMS(polynomial) ((int)(sizeof(polynomial) / sizeof((polynomial)[0])))
#define POLYNOMIAL_F32(polynomial, x) horner_f32(polynomial, TERMS(polynomial), x)
#define POLYNOMIAL_F64(polynomial, x) horner_f64(polynomial, TERMS(polynomial), x)
TW_INLINE float horner_f32(const float *coefficients, int terms, float x) {
    float sum = coefficients[terms - 1];
    for (int i = terms - 2; i >= 0; i--) sum = sum * x + coefficients[i];
    return sum;
}
TW_INLINE double horner_f64(const double *coefficients, int terms, double x) {
    double sum = coefficients[terms - 1];
    for (int i = terms - 2; i >= 0; i--) sum = sum * x + coefficients[i];
    return sum;
}

/* The number high + low, with about twice the precision of a double. */
typedef struct pair {
    double high, low;
} pair;

/* a + b exactly, provided that a is zero or no smaller in magnitude than b. */
TW_INLINE pair exact_sum(double a, double b) {
    double high = a + b;
    return (pair){high, (a - high) + b};
}

/* a * b to about 100 bits, from halves whose products need no rounding. */
TW_INLINE pair wide_product(double a, double b) {
    const uint64_t top_26_bits = 0xFFFFFFFFF8000000u;
    double a_top = from_bits_f64(bits_f64(a) & top_26_bits), a_rest = a - a_top;
    double b_top = from_bits_f64(bits_f64(b) & top_26_bits), b_rest = b - b_top;
    double high = a * b;
    return (pair){high, (((a_top * b_top - high) + a_top * b_rest) + a_rest * b_top) + a_rest * b_rest};
}

TW_INLINE pair pair_product(pair a, pair b) {
    pair product = wide_product(a.high, b.high);
    return (pair){product.high, product.low + (a.high * b.low + a.low * b.high)};
}

/* A batch form works through a local buffer of this many values. The compiler can then see that the loop's output
 * overlaps no input, and the caller's arrays may still be the same. */
#define CHUNK 128
TW_INLINE int chunk_length(int64_t remaining) { return remaining < CHUNK ? (int)remaining : CHUNK; }

TW_INLINE tw_isa usable_isa(tw_isa isa) { return isa != TW_ISA_AUTO && tw_isa_supported(isa) ? isa : tw_isa_best(); }

/* Calls name_avx512, name_avx2 or name_baseline. */
#define DISPATCH(isa, name, ...)                                                                                       \
    do {                                                                                                               \
        tw_isa usable = usable_isa(isa);                                                                               \
        (usable == TW_ISA_AVX512 ? name##_avx512                                                                       \
         : usable == TW_ISA_AVX2 ? name##_avx2                                                                         \
                                 : name##_baseline)(__VA_ARGS__);                                                      \
    } while (0)

#endif
