/* The body of Kernels.hash_block. XXH3 picks its vectors when it is compiled, so each form is a file that includes
 * this. All give the same hash. */
#ifndef TW_HASH_BLOCK_H
#define TW_HASH_BLOCK_H

#include "base/kernels.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_CANONICAL(name, T, magnitude, infinity, quiet)                                                          \
    /* The values themselves, or if one is a NaN, a copy in `out` in which all NaNs are the same. */                   \
    static const char *name(const char *values, size_t size, char *out) {                                              \
        T v, above = 0;                                                                                                \
        for (size_t at = 0; at < size; at += sizeof v) {                                                               \
            memcpy(&v, values + at, sizeof v);                                                                         \
            above |= (infinity) - (v & (magnitude));                                                                   \
        }                                                                                                              \
        for (size_t at = 0; above < 0 && at < size; at += sizeof v) {                                                  \
            memcpy(&v, values + at, sizeof v);                                                                         \
            v = (v & (magnitude)) > (infinity) ? (quiet) : v;                                                          \
            memcpy(out + at, &v, sizeof v);                                                                            \
        }                                                                                                              \
        return above < 0 ? out : values;                                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_CANONICAL(canonical_f32, int32_t, 0x7FFFFFFF, 0x7F800000, 0x7FC00000)
DEFINE_CANONICAL(canonical_f64, int64_t, 0x7FFFFFFFFFFFFFFF, 0x7FF0000000000000, 0x7FF8000000000000)

static uint64_t hash_block(tw_type type, const char *block, size_t size) {
    _Alignas(TW_ALIGNMENT) char copy[HASHED_BYTES];
    if (type == TW_F32) block = canonical_f32(block, size, copy);
    if (type == TW_F64) block = canonical_f64(block, size, copy);
    return XXH3_64bits(block, size);
}

#endif
