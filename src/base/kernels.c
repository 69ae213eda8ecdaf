/* The scalar kernels, and the choice of a set. */
#include "base/kernels.h"

#include "base/bits.h"
#include "base/hash.h"
#include "base/value.h"

TW_INLINE void pack(char *packed, const char *rows, const uint64_t *mask, int64_t words, size_t width) {
    for (int64_t k = 0; k < words; k++, rows += 64 * width)
        EACH_BIT (bit, mask[k]) {
            memcpy(packed, rows + bit * width, width);
            packed += width;
        }
}

TW_INLINE void unpack(char *rows, const char *packed, const uint64_t *mask, int64_t words, size_t width) {
    for (int64_t k = 0; k < words; k++, rows += 64 * width)
        EACH_BIT (bit, mask[k]) {
            memcpy(rows + bit * width, packed, width);
            packed += width;
        }
}

void tw_pack_scalar(void *packed, const void *rows, const uint64_t *mask, int64_t words, size_t width) {
    WITH_WIDTH(width, pack(packed, rows, mask, words, W));
}

void tw_unpack_scalar(void *rows, const void *packed, const uint64_t *mask, int64_t words, size_t width) {
    WITH_WIDTH(width, unpack(rows, packed, mask, words, W));
}

static void bits_to_bools(bool *bools, const uint64_t *mask, int64_t words) {
    for (int64_t i = 0; i < words * 64; i++) bools[i] = bit_get(mask, i);
}

static void bools_to_bits(uint64_t *mask, const bool *bools, int64_t words) {
    const unsigned char *bytes = (const unsigned char *)bools;
    for (int64_t k = 0; k < words; k++) {
        uint64_t word = 0;
        for (int i = 0; i < 64; i++) word |= (uint64_t)(bytes[k * 64 + i] != 0) << i;
        mask[k] = word;
    }
}

static int64_t count_bits(const uint64_t *mask, int64_t words) {
    int64_t count = 0;
    for (int64_t k = 0; k < words; k++) count += bits_in(mask[k]);
    return count;
}

static int64_t list_bits(tw_row *rows, const uint64_t *mask, int64_t words, tw_row base) {
    int64_t count = 0;
    for (int64_t k = 0; k < words; k++, base += 64)
        EACH_BIT (bit, mask[k]) rows[count++] = base + (tw_row)bit;
    return count;
}

static void mark_outside(uint64_t *mask, const float *values, int64_t words, float low, float high) {
    for (int64_t k = 0; k < words; k++, values += 64)
        for (int i = 0; i < 64; i++) mask[k] |= (uint64_t) !(values[i] > low && values[i] < high) << i;
}

Kernels tw_kernels_for(tw_isa isa) {
    Kernels kernels = {tw_pack_scalar, tw_unpack_scalar, bits_to_bools,        bools_to_bits,
                       count_bits,     list_bits,        tw_hash_block_scalar, mark_outside};
#if TW_X86
    if (isa == TW_ISA_AVX2 || isa == TW_ISA_AVX512) tw_use_avx2_kernels(&kernels);
    if (isa == TW_ISA_AVX512) tw_use_avx512_kernels(&kernels);
#elif NEON_KERNELS
    if (isa == TW_ISA_NEON) tw_use_neon_kernels(&kernels);
#else
    (void)isa;
#endif
    return kernels;
}
