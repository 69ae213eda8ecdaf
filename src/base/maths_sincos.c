/* Portable sine and cosine. An angle is reduced to k quarter turns plus r, with |r| <= pi/4, and k picks and signs two
 * polynomials in r. A modest angle is reduced without branches, in its own type; any other takes a slow exact path.
 * Which path a value takes depends on that value alone, so the scalar and batch forms agree. */
#include "maths_core.h"

#include <tickwork/isa.h>

#if TW_X86
#include <immintrin.h>
#endif

#define TWO_OVER_PI 0.6366197723675814
/* Up to here, k times each leading part of pi/2 is exact. */
#define MODEST_F32 1024.0f
#define MODEST_F64 1048576.0
#define SMALL_F32 0.78f /* up to here, k is 0 */

/* False for NaN too. */
TW_INLINE bool is_modest_f32(float x) { return abs_f32(x) <= MODEST_F32; }
TW_INLINE bool is_modest_f64(double x) { return abs_f64(x) <= MODEST_F64; }

TW_INLINE void polynomials_f32(float r, float *sine, float *cosine) {
    float z = r * r;
    *sine = r + r * z * POLYNOMIAL_F32(sin_f32, z);
    *cosine = 1 + z * (z * POLYNOMIAL_F32(cos_f32, z) - 0.5f);
}

TW_INLINE void modest_sincos_f32(float x, float *sine, float *cosine) {
    float rounded = abs_f32(x) * (float)TWO_OVER_PI + ROUNDER_F32, k = rounded - ROUNDER_F32, s, c;
    float r = (((abs_f32(x) - k * half_pi_f32[0]) - k * half_pi_f32[1]) - k * half_pi_f32[2]) - k * half_pi_f32[3];
    polynomials_f32(r, &s, &c);
    uint32_t quarters = bits_f32(rounded);
    *sine = flip_f32(pick_f32(quarters & 1, c, s), (quarters << 30) ^ bits_f32(x));
    *cosine = flip_f32(pick_f32(quarters & 1, s, c), (quarters + 1) << 30);
}

/* For the angle x, whose magnitude is `quarters` quarter turns plus r. */
TW_INLINE void reduced_sincos_f64(double x, uint64_t quarters, double r, double *sine, double *cosine) {
    double z = r * r;
    uint64_t s = bits_f64(r + r * z * POLYNOMIAL_F64(sin_f64, z));
    uint64_t c = bits_f64(1 + z * (z * POLYNOMIAL_F64(cos_f64, z) - 0.5));
    uint64_t swap = (s ^ c) & (0 - (quarters & 1));
    *sine = flip_f64(from_bits_f64(s ^ swap), (quarters << 62) ^ bits_f64(x));
    *cosine = flip_f64(from_bits_f64(c ^ swap), (quarters + 1) << 62);
}

TW_INLINE void modest_sincos_f64(double x, double *sine, double *cosine) {
    double rounded = abs_f64(x) * TWO_OVER_PI + ROUNDER_F64, k = rounded - ROUNDER_F64;
    double r = (((abs_f64(x) - k * half_pi_f64[0]) - k * half_pi_f64[1]) - k * half_pi_f64[2]) - k * half_pi_f64[3];
    reduced_sincos_f64(x, bits_f64(rounded), r, sine, cosine);
}

/* Of a product this long, the last 53 bits are unreliable, and no double cancels more than the first 63. */
#define PRODUCT_WORDS 6

/* The 32 bits of 2/pi that follow the binary place `place`, which is -64 or more. */
static uint64_t two_over_pi_after(int place) {
    int word = (place + 64) / 32, shift = (place + 64) % 32;
    uint64_t both = (uint64_t)two_over_pi_bits[word] << 32 | two_over_pi_bits[word + 1];
    return (uint32_t)(both >> (32 - shift));
}

/* |x| * 2/pi modulo 4, in fixed point with two whole bits, top word first (the method of Payne and Hanek). The bits of
 * 2/pi that are skipped would only add multiples of 4. */
static void quarter_turns_of(double x, uint32_t product[PRODUCT_WORDS]) {
    uint64_t bits = bits_f64(abs_f64(x));
    int exponent = (int)(bits >> 52) - 1075;
    uint64_t top = (bits >> 32 & 0xFFFFFu) | 0x100000u, bottom = (uint32_t)bits, carry = 0;
    for (int i = PRODUCT_WORDS - 1; i >= 0; i--) {
        uint64_t factor = two_over_pi_after(exponent - 2 + 32 * i);
        uint64_t sum = factor * bottom + (uint32_t)carry;
        product[i] = (uint32_t)sum;
        carry = (carry >> 32) + (sum >> 32) + factor * top;
    }
}

static void huge_sincos_f64(double x, double *sine, double *cosine) {
    if (!(abs_f64(x) <= DBL_MAX)) {
        *sine = *cosine = NAN_F64;
        return;
    }
    uint32_t product[PRODUCT_WORDS];
    quarter_turns_of(x, product);
    uint64_t quarters = ((uint64_t)product[0] + (1u << 29)) >> 30;
    /* A partial sum is zero or at least one unit of its last word, so it outweighs the next word. */
    pair fraction = {product[0] * 0x1p-30 - (double)quarters, 0};
    double unit = 0x1p-30;
    for (int i = 1; i < PRODUCT_WORDS; i++) {
        unit *= 0x1p-32;
        pair sum = exact_sum(fraction.high, product[i] * unit);
        fraction = (pair){sum.high, fraction.low + sum.low};
    }
    pair r = pair_product(fraction, exact_sum(2 * quarter_pi_f64[0], 2 * quarter_pi_f64[1]));
    reduced_sincos_f64(x, quarters, r.high + r.low, sine, cosine);
}

static void huge_sincos_f32(float x, float *sine, float *cosine) {
    double s, c;
    tw_sincos_f64(x, &s, &c);
    *sine = s == s ? (float)s : NAN_F32;
    *cosine = c == c ? (float)c : NAN_F32;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): types and attributes cannot be put in parentheses. */

/* In every batch form, an output that is not wanted is null. */
#define BATCH_FORM(target, name, suffix, type)                                                                         \
    target static void name(int64_t count, const type *x, type *sine, type *cosine) {                                  \
        for (int64_t start = 0; start < count; start += CHUNK) {                                                       \
            type s[CHUNK], c[CHUNK];                                                                                   \
            const type *angles = x + start;                                                                            \
            int length = chunk_length(count - start), modest = 0;                                                      \
            for (int i = 0; i < length; i++) modest_sincos_##suffix(angles[i], &s[i], &c[i]);                          \
            for (int i = 0; i < length; i++) modest += is_modest_##suffix(angles[i]);                                  \
            for (int i = 0; modest < length && i < length; i++)                                                        \
                if (!is_modest_##suffix(angles[i])) huge_sincos_##suffix(angles[i], &s[i], &c[i]);                     \
            if (sine) memcpy(sine + start, s, (size_t)length * sizeof(type));                                          \
            if (cosine) memcpy(cosine + start, c, (size_t)length * sizeof(type));                                      \
        }                                                                                                              \
    }

#define PUBLIC_FORMS(suffix, type)                                                                                     \
    void tw_sincos_##suffix(type x, type *sine, type *cosine) {                                                        \
        if (is_modest_##suffix(x)) modest_sincos_##suffix(x, sine, cosine);                                            \
        else huge_sincos_##suffix(x, sine, cosine);                                                                    \
    }                                                                                                                  \
    type tw_sin_##suffix(type x) {                                                                                     \
        type sine, cosine;                                                                                             \
        tw_sincos_##suffix(x, &sine, &cosine);                                                                         \
        return sine;                                                                                                   \
    }                                                                                                                  \
    type tw_cos_##suffix(type x) {                                                                                     \
        type sine, cosine;                                                                                             \
        tw_sincos_##suffix(x, &sine, &cosine);                                                                         \
        return cosine;                                                                                                 \
    }                                                                                                                  \
    void tw_sincos_many_##suffix(tw_isa isa, int64_t count, const type *x, type *sine, type *cosine) {                 \
        DISPATCH(isa, sincos_##suffix, count, x, sine, cosine);                                                        \
    }                                                                                                                  \
    void tw_sin_many_##suffix(tw_isa isa, int64_t count, const type *x, type *out) {                                   \
        tw_sincos_many_##suffix(isa, count, x, out, NULL);                                                             \
    }                                                                                                                  \
    void tw_cos_many_##suffix(tw_isa isa, int64_t count, const type *x, type *out) {                                   \
        tw_sincos_many_##suffix(isa, count, x, NULL, out);                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

BATCH_FORM(TW_TARGET_AVX512, sincos_f64_avx512, f64, double)
BATCH_FORM(TW_TARGET_AVX2, sincos_f64_avx2, f64, double)
BATCH_FORM(, sincos_f64_baseline, f64, double)
BATCH_FORM(, sincos_f32_baseline, f32, float)

#if TW_X86
/* Models call the f32 form on short runs, where a scalar tail would cost more than the rest. So these two go a register
 * at a time and mask the last. The arithmetic is still modest_sincos_f32, in a loop of exactly one register. At the
 * first angle that is not modest they leave the rest to the general form, which keeps calls out of their loops. */

static void finish_in_general_form(int64_t done, int64_t count, const float *x, float *sine, float *cosine) {
    sincos_f32_baseline(count - done, x + done, sine ? sine + done : NULL, cosine ? cosine + done : NULL);
}

/* Small angles, such as the turns of one tick, need no reduction, which is half of the work. This does the leading
 * groups that have no others, and returns how many angles those are. */
TW_INLINE int64_t small_sincos_f32(int64_t count, const float *x, float *sine, float *cosine) {
    enum { GROUP = 64 };
    int64_t at = 0;
    for (; sine && cosine && at + GROUP <= count; at += GROUP) {
        uint32_t largest = 0;
        for (int i = 0; i < GROUP; i++) {
            uint32_t magnitude = bits_f32(x[at + i]) & ~SIGN_F32;
            largest = magnitude > largest ? magnitude : largest;
        }
        if (largest > bits_f32(SMALL_F32)) break;
        TW_FOR_ROWS (i, GROUP) {
            float angle = x[at + i], s, c;
            polynomials_f32(abs_f32(angle), &s, &c);
            sine[at + i] = flip_f32(s, bits_f32(angle));
            cosine[at + i] = c;
        }
    }
    return at;
}

TW_TARGET_AVX512 static void sincos_f32_avx512(int64_t count, const float *x, float *sine, float *cosine) {
    enum { LANES = 16 };
    int64_t at = small_sincos_f32(count, x, sine, cosine);
    for (; at < count; at += LANES) {
        __mmask16 live = (__mmask16)_bzhi_u32(0xFFFF, count - at < LANES ? (unsigned)(count - at) : LANES);
        __m512 loaded = _mm512_maskz_loadu_ps(live, x + at);
        if (_mm512_cmp_ps_mask(_mm512_abs_ps(loaded), _mm512_set1_ps(MODEST_F32), _CMP_NLE_UQ)) break;
        float angles[LANES], s[LANES], c[LANES];
        _mm512_storeu_ps(angles, loaded);
        for (int i = 0; i < LANES; i++) modest_sincos_f32(angles[i], &s[i], &c[i]);
        if (sine) _mm512_mask_storeu_ps(sine + at, live, _mm512_loadu_ps(s));
        if (cosine) _mm512_mask_storeu_ps(cosine + at, live, _mm512_loadu_ps(c));
    }
    if (at < count) finish_in_general_form(at, count, x, sine, cosine);
}

/* A masked store is slow on some processors with AVX2, so a whole register gets a plain one. */
TW_TARGET_AVX2 TW_INLINE void store_avx2(float *to, bool whole, __m256i live, const float *from) {
    if (whole) _mm256_storeu_ps(to, _mm256_loadu_ps(from));
    else _mm256_maskstore_ps(to, live, _mm256_loadu_ps(from));
}

TW_TARGET_AVX2 static void sincos_f32_avx2(int64_t count, const float *x, float *sine, float *cosine) {
    enum { LANES = 8 };
    const __m256i tail =
        _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count % LANES)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    int64_t at = small_sincos_f32(count, x, sine, cosine);
    for (; at < count; at += LANES) {
        bool whole = count - at >= LANES;
        __m256 loaded = whole ? _mm256_loadu_ps(x + at) : _mm256_maskload_ps(x + at, tail);
        __m256 magnitudes = _mm256_andnot_ps(_mm256_set1_ps(-0.0f), loaded);
        if (_mm256_movemask_ps(_mm256_cmp_ps(magnitudes, _mm256_set1_ps(MODEST_F32), _CMP_NLE_UQ))) break;
        float angles[LANES], s[LANES], c[LANES];
        _mm256_storeu_ps(angles, loaded);
        for (int i = 0; i < LANES; i++) modest_sincos_f32(angles[i], &s[i], &c[i]);
        if (sine) store_avx2(sine + at, whole, tail, s);
        if (cosine) store_avx2(cosine + at, whole, tail, c);
    }
    if (at < count) finish_in_general_form(at, count, x, sine, cosine);
}
#else
#define sincos_f32_avx512 sincos_f32_baseline
#define sincos_f32_avx2 sincos_f32_baseline
#endif

PUBLIC_FORMS(f32, float)
PUBLIC_FORMS(f64, double)
