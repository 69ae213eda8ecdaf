/* The engine's vector kernels. kernels.c holds the scalar forms, which define the results; kernels_x86.c and
 * kernels_neon.c hold their twins. A mask has one bit a row, and rows are read and written in whole words of 64. */
#ifndef TW_KERNELS_H
#define TW_KERNELS_H

#include "base/hash.h"

#include <tickwork/isa.h>

#if defined(__aarch64__) || defined(_M_ARM64)
#define NEON_KERNELS 1
#else
#define NEON_KERNELS 0
#endif

/* A kernel may touch this many bytes past the end of a packed array. */
#define PACK_SLACK 64

typedef struct Kernels {
    /* Copies the rows whose bit is set to a packed array, and back. */
    void (*pack)(void *packed, const void *rows, const uint64_t *mask, int64_t words, size_t width);
    void (*unpack)(void *rows, const void *packed, const uint64_t *mask, int64_t words, size_t width);
    /* One bool for each bit, and back. */
    void (*bits_to_bools)(bool *bools, const uint64_t *mask, int64_t words);
    void (*bools_to_bits)(uint64_t *mask, const bool *bools, int64_t words);
    int64_t (*count_bits)(const uint64_t *mask, int64_t words);
    /* Writes `base` plus the index of each set bit, and nothing past them. Returns how many. */
    int64_t (*list_bits)(tw_row *rows, const uint64_t *mask, int64_t words, tw_row base);
    /* Of up to HASHED_BYTES of elements, in which every NaN counts as the same one. */
    uint64_t (*hash_block)(tw_type type, const void *values, size_t size);
    /* Sets the bit of each value that is not strictly between the two, and leaves the other bits. */
    void (*mark_outside)(uint64_t *mask, const float *values, int64_t words, float low, float high);
} Kernels;

#define HASHED_BYTES 8192 /* at a time: part of the hash's definition */

/* Joins the hashes of the blocks of `count` elements. */
TW_INLINE uint64_t hash_values(const Kernels *kernels, tw_type type, const void *values, int64_t count) {
    size_t total = (size_t)count * tw_type_size(type);
    uint64_t hash = 0;
    for (size_t at = 0; at < total; at += HASHED_BYTES)
        hash = hash_join(hash, kernels->hash_block(type, (const char *)values + at, MIN(total - at, HASHED_BYTES)));
    return hash;
}

Kernels tw_kernels_for(tw_isa isa);
/* Replace the forms in a scalar set. */
void tw_use_avx2_kernels(Kernels *kernels);
void tw_use_avx512_kernels(Kernels *kernels);
void tw_use_neon_kernels(Kernels *kernels);

/* The vector forms fall back on these for the widths that they do not cover. */
void tw_pack_scalar(void *packed, const void *rows, const uint64_t *mask, int64_t words, size_t width);
void tw_unpack_scalar(void *rows, const void *packed, const uint64_t *mask, int64_t words, size_t width);

#endif
