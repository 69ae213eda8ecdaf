/* The AVX2 and AVX-512 twins of kernels.c. Compression goes through a register, because the form that stores to memory
 * is microcoded on some processors. */
#include "base/kernels.h"

#include "base/bits.h"
#include "base/hash.h"

#if TW_X86
#include <immintrin.h>

#define BYTE_ONES 0x0101010101010101u

/* For each mask of eight lanes, a byte a lane that says where its value comes from. In an unpacking, the byte's top bit
 * says that it has one. */
#define SET(m, i) ((uint64_t)((m) >> (i)&1))
#define BELOW(m, i) __builtin_popcount((m) & ((1 << (i)) - 1))
#define PACKED(m, i) (SET(m, i) * (i) << 8 * BELOW(m, i))
#define UNPACKED(m, i) (SET(m, i) * (0x80 | BELOW(m, i)) << 8 * (i))
#define ORDER(f, m) (f(m, 0) | f(m, 1) | f(m, 2) | f(m, 3) | f(m, 4) | f(m, 5) | f(m, 6) | f(m, 7))
#define ORDERS_4(f, m) ORDER(f, m), ORDER(f, (m) + 1), ORDER(f, (m) + 2), ORDER(f, (m) + 3)
#define ORDERS_16(f, m) ORDERS_4(f, m), ORDERS_4(f, (m) + 4), ORDERS_4(f, (m) + 8), ORDERS_4(f, (m) + 12)
#define ORDERS_64(f, m) ORDERS_16(f, m), ORDERS_16(f, (m) + 16), ORDERS_16(f, (m) + 32), ORDERS_16(f, (m) + 48)
#define ORDERS(f) ORDERS_64(f, 0), ORDERS_64(f, 64), ORDERS_64(f, 128), ORDERS_64(f, 192)
static const uint64_t pack_orders[256] = {ORDERS(PACKED)}, unpack_orders[256] = {ORDERS(UNPACKED)};

TW_TARGET_AVX2 TW_INLINE __m256i widen(const uint64_t *bytes) {
    return _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}

/* Asks for the same place in the rows that follow these, which a later call packs. They need not exist. */
TW_INLINE void fetch_next(const void *at, int64_t words, size_t width) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)at + (size_t)words * 64 * width), 0, 2);
}

/* The mask's i-th 64 lanes. A row of 8 bytes is two lanes, so its bit counts twice. */
TW_TARGET_AVX2 TW_INLINE uint64_t lanes_of(const uint64_t *mask, int64_t i, size_t width) {
    return width == 4 ? mask[i] : _pdep_u64(mask[i / 2] >> i % 2 * 32, 0x5555555555555555u) * 3;
}

TW_TARGET_AVX2 static void pack_avx2(void *packed, const void *rows, const uint64_t *mask, int64_t words,
                                     size_t width) {
    if (width != 4 && width != 8) {
        tw_pack_scalar(packed, rows, mask, words, width);
        return;
    }
    uint32_t *out = packed;
    const __m256i *in = rows;
    for (int64_t i = 0; i < words * (int64_t)width / 4; i++) {
        uint64_t lanes = lanes_of(mask, i, width);
        for (int k = 0; k < 8; k++, lanes >>= 8) {
            if (k % 2 == 0) fetch_next(in, words, width);
            __m256i order = widen(&pack_orders[lanes & 255]);
            _mm256_storeu_si256((__m256i *)out, _mm256_permutevar8x32_epi32(_mm256_loadu_si256(in++), order));
            out += bits_in(lanes & 255);
        }
    }
}

TW_TARGET_AVX2 static void unpack_avx2(void *rows, const void *packed, const uint64_t *mask, int64_t words,
                                       size_t width) {
    if (width != 4 && width != 8) {
        tw_unpack_scalar(rows, packed, mask, words, width);
        return;
    }
    const float *in = packed;
    float *out = rows;
    for (int64_t i = 0; i < words * (int64_t)width / 4; i++) {
        uint64_t lanes = lanes_of(mask, i, width);
        for (int k = 0; k < 8; k++, lanes >>= 8, out += 8) {
            __m256i order = widen(&unpack_orders[lanes & 255]);
            __m256 values = _mm256_permutevar8x32_ps(_mm256_loadu_ps(in), order);
            _mm256_storeu_ps(out, _mm256_blendv_ps(_mm256_loadu_ps(out), values, _mm256_castsi256_ps(order)));
            in += bits_in(lanes & 255);
        }
    }
}

TW_TARGET_AVX2 static void bits_to_bools_avx2(bool *bools, const uint64_t *mask, int64_t words) {
    for (int64_t i = 0; i < words * 8; i++) {
        uint64_t bytes = _pdep_u64(((const uint8_t *)mask)[i], BYTE_ONES);
        __builtin_memcpy(bools + i * 8, &bytes, 8);
    }
}

TW_TARGET_AVX2 static void bools_to_bits_avx2(uint64_t *mask, const bool *bools, int64_t words) {
    const __m256i *in = (const __m256i *)bools, zero = _mm256_setzero_si256();
    for (int64_t k = 0; k < words; k++, in += 2) {
        uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(in), zero));
        uint64_t high = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(in + 1), zero));
        mask[k] = ~(low | high << 32);
    }
}

TW_TARGET_AVX2 static void mark_outside_avx2(uint64_t *mask, const float *values, int64_t words, float low,
                                             float high) {
    const __m256 lows = _mm256_set1_ps(low), highs = _mm256_set1_ps(high);
    for (int64_t k = 0; k < words; k++) {
        uint64_t inside = 0;
        for (int i = 0; i < 64; i += 8, values += 8) {
            const __m256 v = _mm256_loadu_ps(values);
            const __m256 between =
                _mm256_and_ps(_mm256_cmp_ps(v, lows, _CMP_GT_OQ), _mm256_cmp_ps(v, highs, _CMP_LT_OQ));
            inside |= (uint64_t)(uint32_t)_mm256_movemask_ps(between) << i;
        }
        mask[k] |= ~inside;
    }
}

TW_TARGET_AVX2 static int64_t count_bits_avx2(const uint64_t *mask, int64_t words) {
    int64_t count = 0;
    for (int64_t k = 0; k < words; k++) count += bits_in(mask[k]);
    return count;
}

/* Writes `step` rows whether the word has them or not, so that random bits cost no mispredicted branch. */
TW_TARGET_AVX2 TW_INLINE tw_row *list_word(tw_row *rows, uint64_t word, tw_row base, int step) {
    tw_row *end = rows + bits_in(word);
    do {
        for (int i = 0; i < step; i++, word = _blsr_u64(word)) rows[i] = base + (tw_row)_tzcnt_u64(word);
        rows += step;
    } while (rows < end);
    return end;
}

/* Four words are read at a time, because a load may have to wait for the addresses of the stores before it. */
TW_TARGET_AVX2 TW_INLINE void list_in_steps(tw_row *rows, const uint64_t *mask, int64_t words, tw_row *end, tw_row base,
                                            int step) {
    for (; words >= 4; words -= 4, mask += 4, base += 4 * 64) {
        uint64_t a = mask[0], b = mask[1], c = mask[2], d = mask[3];
        if (bits_in(a) + bits_in(b) + bits_in(c) + bits_in(d) + step > end - rows) break;
        rows = list_word(list_word(rows, a, base, step), b, base + 64, step);
        rows = list_word(list_word(rows, c, base + 2 * 64, step), d, base + 3 * 64, step);
    }
    for (; rows < end; mask++, base += 64)
        EACH_BIT (bit, *mask) *rows++ = base + (tw_row)bit;
}

TW_TARGET_AVX2 static int64_t list_bits_avx2(tw_row *rows, const uint64_t *mask, int64_t words, tw_row base) {
    int64_t total = count_bits_avx2(mask, words);
    if (total && total <= words) list_in_steps(rows, mask, words, rows + total, base, 3);
    else if (total) list_in_steps(rows, mask, words, rows + total, base, 8);
    return total;
}

void tw_use_avx2_kernels(Kernels *kernels) {
    kernels->list_bits = list_bits_avx2;
    kernels->pack = pack_avx2;
    kernels->unpack = unpack_avx2;
    kernels->bits_to_bools = bits_to_bools_avx2;
    kernels->bools_to_bits = bools_to_bits_avx2;
    kernels->count_bits = count_bits_avx2;
    kernels->mark_outside = mark_outside_avx2;
    kernels->hash_block = tw_hash_block_avx2;
}

TW_TARGET_AVX512 static void pack_avx512(void *packed, const void *rows, const uint64_t *mask, int64_t words,
                                         size_t width) {
    char *out = packed;
    const __m512i *in = rows;
    if (width == 4) {
        for (int64_t i = 0; i < words * 4; i++) {
            __mmask16 lanes = (__mmask16)(mask[i / 4] >> i % 4 * 16);
            __m512i values = _mm512_loadu_si512(in + i);
            fetch_next(in + i, words, width);
            _mm512_storeu_si512(out, _mm512_mask_compress_epi32(values, lanes, values));
            out += (size_t)bits_in(lanes) * 4;
        }
    } else if (width == 8) {
        for (int64_t i = 0; i < words * 8; i++) {
            __mmask8 lanes = ((const uint8_t *)mask)[i];
            __m512i values = _mm512_loadu_si512(in + i);
            fetch_next(in + i, words, width);
            _mm512_storeu_si512(out, _mm512_mask_compress_epi64(values, lanes, values));
            out += (size_t)bits_in(lanes) * 8;
        }
    } else {
        tw_pack_scalar(packed, rows, mask, words, width);
    }
}

TW_TARGET_AVX512 static void unpack_avx512(void *rows, const void *packed, const uint64_t *mask, int64_t words,
                                           size_t width) {
    const char *in = packed;
    __m512i *out = rows;
    if (width == 4) {
        for (int64_t i = 0; i < words * 4; i++) {
            __mmask16 lanes = (__mmask16)(mask[i / 4] >> i % 4 * 16);
            __m512i values = _mm512_mask_expand_epi32(_mm512_loadu_si512(out + i), lanes, _mm512_loadu_si512(in));
            _mm512_storeu_si512(out + i, values);
            in += (size_t)bits_in(lanes) * 4;
        }
    } else if (width == 8) {
        for (int64_t i = 0; i < words * 8; i++) {
            __mmask8 lanes = ((const uint8_t *)mask)[i];
            __m512i values = _mm512_mask_expand_epi64(_mm512_loadu_si512(out + i), lanes, _mm512_loadu_si512(in));
            _mm512_storeu_si512(out + i, values);
            in += (size_t)bits_in(lanes) * 8;
        }
    } else {
        tw_unpack_scalar(rows, packed, mask, words, width);
    }
}

TW_TARGET_AVX512 static void bits_to_bools_avx512(bool *bools, const uint64_t *mask, int64_t words) {
    for (int64_t k = 0; k < words; k++) _mm512_storeu_si512(bools + k * 64, _mm512_maskz_set1_epi8(mask[k], 1));
}

TW_TARGET_AVX512 static void bools_to_bits_avx512(uint64_t *mask, const bool *bools, int64_t words) {
    for (int64_t k = 0; k < words; k++) {
        __m512i bytes = _mm512_loadu_si512(bools + k * 64);
        mask[k] = _mm512_test_epi8_mask(bytes, bytes);
    }
}

void tw_use_avx512_kernels(Kernels *kernels) {
    kernels->pack = pack_avx512;
    kernels->unpack = unpack_avx512;
    kernels->bits_to_bools = bits_to_bools_avx512;
    kernels->bools_to_bits = bools_to_bits_avx512;
}
#endif
