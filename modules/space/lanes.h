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

TW_INLINE int32_t lowest_lane(uint32_t mask) {
#if defined(__GNUC__)
    return __builtin_ctz(mask);
#else
    int32_t lane = 0;
    while (!(mask & lane_bit[lane])) lane++;
    return lane;
#endif
}

/* A distance and a row as one number, so that the least is the nearest and then the lowest. TW_NO_ROW comes last. */
TW_INLINE uint64_t pack(float distance2, tw_row row) {
    uint32_t bits;
    memcpy(&bits, &distance2, sizeof bits);
    return (uint64_t)bits << 32 | (uint32_t)row;
}

TW_INLINE void unpack(uint64_t packed, float *distance2, tw_row *row) {
    uint32_t high = (uint32_t)(packed >> 32), low = (uint32_t)packed;
    memcpy(distance2, &high, sizeof high);
    memcpy(row, &low, sizeof low);
}

TW_INLINE uint64_t better(uint64_t best, float distance2, tw_row row, tw_row skip) {
    uint64_t offer = pack(distance2, row) | (0 - (uint64_t)(row == skip));
    return offer < best ? offer : best;
}

/* ---- The nearest, packed, of eight points from `a` and eight from `b`, by the direct way. If it is beyond the
 * probe's limit, this may be anything else that is. ---- */

typedef uint64_t best_fn(const tw_points *points, uint32_t a, uint32_t b, const tw_seeker *probe);

static inline uint64_t best_scalar(const tw_points *points, uint32_t a, uint32_t b, const tw_seeker *probe) {
    uint64_t best = pack(INFINITY, TW_NO_ROW);
    for (uint32_t first = a;; first = b) {
        float distance2[HALF];
        uint32_t mask = 0;
        KEEP_LOOP
        for (size_t i = 0; i < HALF; i++) {
            float dx = points->at[0][first + i] - probe->at[0], dy = points->at[1][first + i] - probe->at[1];
            distance2[i] = dx * dx + dy * dy;
            mask |= lane_bit[i] & (0 - (uint32_t)(distance2[i] <= probe->limit2));
        }
        for (; mask; mask &= mask - 1) {
            uint32_t lane = (uint32_t)lowest_lane(mask);
            best = better(best, distance2[lane], points->row[first + lane], probe->skip);
        }
        if (first == b) return best;
    }
}

#if TW_X86
/* The bits of the squared distances; all ones for the row to skip. */
TW_TARGET_AVX2 static inline __m256i direct_avx2(const tw_points *points, uint32_t first, __m256i rows,
                                                 const tw_seeker *probe) {
    __m256 dx = _mm256_sub_ps(_mm256_set1_ps(probe->at[0]), _mm256_loadu_ps(points->at[0] + first));
    __m256 dy = _mm256_sub_ps(_mm256_set1_ps(probe->at[1]), _mm256_loadu_ps(points->at[1] + first));
    __m256 d2 = _mm256_add_ps(_mm256_mul_ps(dx, dx), _mm256_mul_ps(dy, dy));
    return _mm256_or_si256(_mm256_castps_si256(d2), _mm256_cmpeq_epi32(rows, _mm256_set1_epi32(probe->skip)));
}

/* The least of all sixteen, unsigned, in every lane. */
TW_TARGET_AVX2 static inline __m256i least_avx2(__m256i a, __m256i b) {
    a = _mm256_min_epu32(a, b);
    a = _mm256_min_epu32(a, _mm256_permute2x128_si256(a, a, 1));
    a = _mm256_min_epu32(a, _mm256_shuffle_epi32(a, 0x4E));
    return _mm256_min_epu32(a, _mm256_shuffle_epi32(a, 0xB1));
}

TW_TARGET_AVX2 static inline uint64_t best_avx2(const tw_points *points, uint32_t a, uint32_t b,
                                                const tw_seeker *probe) {
    __m256i rows_a = _mm256_loadu_si256((const __m256i *)(points->row + a));
    __m256i rows_b = _mm256_loadu_si256((const __m256i *)(points->row + b));
    __m256i to_a = direct_avx2(points, a, rows_a, probe), to_b = direct_avx2(points, b, rows_b, probe);
    __m256i least = least_avx2(to_a, to_b), none = _mm256_set1_epi32(-1);
    __m256i row = least_avx2(_mm256_blendv_epi8(none, rows_a, _mm256_cmpeq_epi32(to_a, least)),
                             _mm256_blendv_epi8(none, rows_b, _mm256_cmpeq_epi32(to_b, least)));
    return (uint64_t)_mm_cvtsi128_si64(_mm256_castsi256_si128(_mm256_unpacklo_epi32(row, least)));
}

#define best_avx512 best_avx2 /* eight lanes need no wider vector */
#endif

/* ---- Not zero if one of eight rough places from `a`, or of eight from `b`, is under the limit from `place`. The
 * forms differ by up to a step, which TW_ROUGH_ERROR allows for. ---- */

typedef uint32_t near_fn(const uint32_t *a, const uint32_t *b, uint32_t place, int32_t limit2);

/* All ones if so. It works in 65536ths of a step, since the baseline vectors of x86 multiply only floats well. */
TW_INLINE uint32_t is_roughly_within(uint32_t a, uint32_t b, int32_t limit2) {
    float dx = (float)(int32_t)((a - b) << 16), dy = (float)(int32_t)(a - b);
    return 0 - (uint32_t)(dx * dx + dy * dy <= (float)limit2 * 0x1p32f);
}

static inline uint32_t near_scalar(const uint32_t *a, const uint32_t *b, uint32_t place, int32_t limit2) {
    uint32_t any = 0;
    KEEP_LOOP
    for (size_t i = 0; i < HALF; i++)
        any |= is_roughly_within(a[i], place, limit2) | is_roughly_within(b[i], place, limit2);
    return any;
}

#if TW_X86
TW_TARGET_AVX2 static inline uint32_t near_avx2(const uint32_t *a, const uint32_t *b, uint32_t place, int32_t limit2) {
    __m256i at = _mm256_set1_epi32((int32_t)place);
    __m256i to_a = _mm256_sub_epi16(at, _mm256_loadu_si256((const __m256i *)a));
    __m256i to_b = _mm256_sub_epi16(at, _mm256_loadu_si256((const __m256i *)b));
    __m256i least = _mm256_min_epi32(_mm256_madd_epi16(to_a, to_a), _mm256_madd_epi16(to_b, to_b));
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(_mm256_set1_epi32(limit2), least)));
}

#define near_avx512 near_avx2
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
