/* The steps over sixteen lanes from which kernels.c makes its loops: each in scalar form, which defines it, and then
 * for AVX2 and AVX-512. Bit i of a mask stands for lane i. Only kernels.c includes this. */
#ifndef TW_SPACE_LANES_H
#define TW_SPACE_LANES_H

#include "kernels.h"

#if TW_X86
#include <immintrin.h>
#endif

#define LANES TW_SPACE_LANES
#define HALF (LANES / 2)

/* Compilers unroll a short loop before they try to vectorise it, and then cannot. */
#if defined(__clang__)
#define KEEP_LOOP _Pragma("clang loop unroll(disable)")
#elif defined(__GNUC__)
#define KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define KEEP_LOOP
#endif

/* A table, since the baseline vectors of x86 cannot shift each lane by its own amount. */
static const uint32_t lane_bit[LANES] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

/* ---- Which of eight points are within the limit by the direct way ---- */

typedef uint32_t close_fn(const float *xs, const float *ys, float x, float y, float limit2);

static inline uint32_t close_scalar(const float *xs, const float *ys, float x, float y, float limit2) {
    uint32_t mask = 0;
    KEEP_LOOP
    for (size_t i = 0; i < HALF; i++) {
        float dx = xs[i] - x, dy = ys[i] - y;
        mask |= lane_bit[i] & (0 - (uint32_t)(dx * dx + dy * dy <= limit2));
    }
    return mask;
}

#if TW_X86
TW_TARGET_AVX2 static inline uint32_t close_avx2(const float *xs, const float *ys, float x, float y, float limit2) {
    __m256 dx = _mm256_sub_ps(_mm256_set1_ps(x), _mm256_loadu_ps(xs));
    __m256 dy = _mm256_sub_ps(_mm256_set1_ps(y), _mm256_loadu_ps(ys));
    __m256 d2 = _mm256_add_ps(_mm256_mul_ps(dx, dx), _mm256_mul_ps(dy, dy));
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(d2, _mm256_set1_ps(limit2), _CMP_LE_OQ));
}

#define close_avx512 close_avx2 /* eight lanes need no wider vector */
#endif

/* ---- The squared distances, the short way, of the points from `first`; and which are within the probe's limit ---- */

typedef uint32_t measure_fn(const tw_index *index, int32_t first, const tw_seeker *probe, float *restrict distance2);

static inline uint32_t measure_scalar(const tw_index *index, int32_t first, const tw_seeker *probe,
                                      float *restrict distance2) {
    for (int i = 0; i < LANES; i++) distance2[i] = 0;
    for (int axis = 0; axis < index->dims; axis++) {
        const float *at = index->points.at[axis] + first;
        KEEP_LOOP
        for (int i = 0; i < LANES; i++) {
            float direct = fabsf(at[i] - probe->at[axis]), around = index->extent[axis] - direct;
            float d = around < direct ? around : direct;
            distance2[i] += d * d;
        }
    }
    uint32_t mask = 0;
    KEEP_LOOP
    for (int i = 0; i < LANES; i++) mask |= lane_bit[i] & (0 - (uint32_t)(distance2[i] <= probe->limit2));
    return mask;
}

#if TW_X86
TW_TARGET_AVX2 static inline __m256 square_avx2(const tw_index *index, int32_t first, const tw_seeker *probe,
                                                int axis) {
    __m256 d = _mm256_sub_ps(_mm256_loadu_ps(index->points.at[axis] + first), _mm256_set1_ps(probe->at[axis]));
    d = _mm256_andnot_ps(_mm256_set1_ps(-0.0f), d);
    d = _mm256_min_ps(_mm256_sub_ps(_mm256_set1_ps(index->extent[axis]), d), d);
    return _mm256_mul_ps(d, d);
}

TW_TARGET_AVX2 static inline uint32_t measure_avx2(const tw_index *index, int32_t first, const tw_seeker *probe,
                                                   float *restrict distance2) {
    uint32_t mask = 0;
    for (int i = 0; i < LANES; i += HALF) {
        __m256 d2 = _mm256_add_ps(square_avx2(index, first + i, probe, 0), square_avx2(index, first + i, probe, 1));
        if (index->dims == 3) d2 = _mm256_add_ps(d2, square_avx2(index, first + i, probe, 2));
        _mm256_storeu_ps(distance2 + i, d2);
        mask |= (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(d2, _mm256_set1_ps(probe->limit2), _CMP_LE_OQ)) << i;
    }
    return mask;
}

TW_TARGET_AVX512 static inline __m512 square_avx512(const tw_index *index, int32_t first, const tw_seeker *probe,
                                                    int axis) {
    __m512 d = _mm512_sub_ps(_mm512_loadu_ps(index->points.at[axis] + first), _mm512_set1_ps(probe->at[axis]));
    d = _mm512_abs_ps(d);
    d = _mm512_min_ps(_mm512_sub_ps(_mm512_set1_ps(index->extent[axis]), d), d);
    return _mm512_mul_ps(d, d);
}

TW_TARGET_AVX512 static inline uint32_t measure_avx512(const tw_index *index, int32_t first, const tw_seeker *probe,
                                                       float *restrict distance2) {
    __m512 d2 = _mm512_add_ps(square_avx512(index, first, probe, 0), square_avx512(index, first, probe, 1));
    if (index->dims == 3) d2 = _mm512_add_ps(d2, square_avx512(index, first, probe, 2));
    _mm512_storeu_ps(distance2, d2);
    return _mm512_cmp_ps_mask(d2, _mm512_set1_ps(probe->limit2), _CMP_LE_OQ);
}
#endif

/* ---- Lists `first` plus each lane of the mask, and returns how many. It may write all of the lanes. ---- */

typedef int32_t list_fn(uint32_t mask, int32_t first, int32_t *out);

TW_INLINE int32_t lowest_lane(uint32_t mask) {
#if defined(__GNUC__)
    return __builtin_ctz(mask);
#else
    int32_t lane = 0;
    while (!(mask & lane_bit[lane])) lane++;
    return lane;
#endif
}

static inline int32_t list_scalar(uint32_t mask, int32_t first, int32_t *out) {
    int32_t count = 0;
    for (; mask; mask &= mask - 1) out[count++] = first + lowest_lane(mask);
    return count;
}

#if TW_X86
TW_TARGET_AVX2 static inline int32_t list_avx2(uint32_t mask, int32_t first, int32_t *out) {
    int32_t count = 0;
    for (int i = 0; i < LANES; i += HALF) {
        uint32_t half = mask >> i & 0xFF;
        uint64_t lanes = _pext_u64(0x0706050403020100, _pdep_u64(half, 0x0101010101010101) * 0xFF);
        __m256i wide = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)lanes));
        _mm256_storeu_si256((__m256i *)(out + count), _mm256_add_epi32(wide, _mm256_set1_epi32(first + i)));
        count += __builtin_popcount(half);
    }
    return count;
}

TW_TARGET_AVX512 static inline int32_t list_avx512(uint32_t mask, int32_t first, int32_t *out) {
    __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    lanes = _mm512_add_epi32(lanes, _mm512_set1_epi32(first));
    _mm512_storeu_si512(out, _mm512_mask_compress_epi32(lanes, (__mmask16)mask, lanes));
    return __builtin_popcount(mask);
}
#endif

/* ---- Which of the eight points of f64 from `first` are in reach, the short way ---- */

typedef uint32_t reach_fn(const double *const at[3], int32_t first, const tw_reach *reach, int dims);

static inline uint32_t reach_scalar(const double *const at[3], int32_t first, const tw_reach *reach, int dims) {
    double distance2[HALF] = {0};
    for (int axis = 0; axis < dims; axis++) {
        KEEP_LOOP
        for (int i = 0; i < HALF; i++) {
            double direct = fabs(at[axis][first + i] - reach->at[axis]), around = reach->extent[axis] - direct;
            double d = around < direct ? around : direct;
            distance2[i] += d * d;
        }
    }
    uint32_t mask = 0;
    for (int i = 0; i < HALF; i++) mask |= (uint32_t)(distance2[i] <= reach->limit2) << i;
    return mask;
}

#if TW_X86
TW_TARGET_AVX2 static inline uint32_t reach_avx2(const double *const at[3], int32_t first, const tw_reach *reach,
                                                 int dims) {
    uint32_t mask = 0;
    for (int i = 0; i < HALF; i += 4) {
        __m256d sum = _mm256_setzero_pd();
        for (int axis = 0; axis < dims; axis++) {
            __m256d d = _mm256_sub_pd(_mm256_loadu_pd(at[axis] + first + i), _mm256_set1_pd(reach->at[axis]));
            d = _mm256_andnot_pd(_mm256_set1_pd(-0.0), d);
            d = _mm256_min_pd(_mm256_sub_pd(_mm256_set1_pd(reach->extent[axis]), d), d);
            sum = axis ? _mm256_add_pd(sum, _mm256_mul_pd(d, d)) : _mm256_mul_pd(d, d);
        }
        mask |= (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(sum, _mm256_set1_pd(reach->limit2), _CMP_LE_OQ)) << i;
    }
    return mask;
}

TW_TARGET_AVX512 static inline uint32_t reach_avx512(const double *const at[3], int32_t first, const tw_reach *reach,
                                                     int dims) {
    __m512d sum = _mm512_setzero_pd();
    for (int axis = 0; axis < dims; axis++) {
        __m512d d = _mm512_abs_pd(_mm512_sub_pd(_mm512_loadu_pd(at[axis] + first), _mm512_set1_pd(reach->at[axis])));
        d = _mm512_min_pd(_mm512_sub_pd(_mm512_set1_pd(reach->extent[axis]), d), d);
        sum = axis ? _mm512_add_pd(sum, _mm512_mul_pd(d, d)) : _mm512_mul_pd(d, d);
    }
    return _mm512_cmp_pd_mask(sum, _mm512_set1_pd(reach->limit2), _CMP_LE_OQ);
}
#endif

/* ---- Replaces each count by `base` plus those before it, and returns their sum ---- */

typedef int32_t sum_fn(int32_t *counts, int32_t base);

static inline int32_t sum_scalar(int32_t *counts, int32_t base) {
    int32_t sum = 0;
    for (int i = 0; i < LANES; i++) {
        int32_t count = counts[i];
        counts[i] = base + sum;
        sum += count;
    }
    return sum;
}

#if TW_X86
TW_TARGET_AVX2 static inline int32_t sum_avx2(int32_t *counts, int32_t base) {
    int32_t sum = 0;
    for (int i = 0; i < LANES; i += HALF) {
        __m256i own = _mm256_loadu_si256((const __m256i *)(counts + i));
        __m256i upto = _mm256_add_epi32(own, _mm256_slli_si256(own, 4));
        upto = _mm256_add_epi32(upto, _mm256_slli_si256(upto, 8));
        upto = _mm256_add_epi32(upto, _mm256_shuffle_epi32(_mm256_permute2x128_si256(upto, upto, 0x08), 0xFF));
        __m256i offsets = _mm256_add_epi32(_mm256_sub_epi32(upto, own), _mm256_set1_epi32(base + sum));
        _mm256_storeu_si256((__m256i *)(counts + i), offsets);
        sum += _mm256_extract_epi32(upto, HALF - 1);
    }
    return sum;
}

TW_TARGET_AVX512 static inline int32_t sum_avx512(int32_t *counts, int32_t base) {
    __m512i own = _mm512_loadu_si512(counts), zero = _mm512_setzero_si512();
    __m512i upto = _mm512_add_epi32(own, _mm512_alignr_epi32(own, zero, LANES - 1));
    upto = _mm512_add_epi32(upto, _mm512_alignr_epi32(upto, zero, LANES - 2));
    upto = _mm512_add_epi32(upto, _mm512_alignr_epi32(upto, zero, LANES - 4));
    upto = _mm512_add_epi32(upto, _mm512_alignr_epi32(upto, zero, LANES - 8));
    _mm512_storeu_si512(counts, _mm512_add_epi32(_mm512_sub_epi32(upto, own), _mm512_set1_epi32(base)));
    return _mm_extract_epi32(_mm512_extracti32x4_epi32(upto, 3), 3);
}
#endif

#endif
