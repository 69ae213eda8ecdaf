/* The NEON twins of kernels.c. A vector is four lanes of 32 bits, which a table lookup moves as bytes. */
#include "base/kernels.h"

#include "base/bits.h"

#if NEON_KERNELS
#include <arm_neon.h>

/* The bytes of lanes 0 to 3; and bytes that are out of range, for which a lookup keeps what was there. */
#define A 0x03020100u
#define B 0x07060504u
#define C 0x0B0A0908u
#define D 0x0F0E0D0Cu
#define X 0xFFFFFFFFu

/* For each mask of four lanes, where each lane's value comes from. */
static const uint32_t pack_orders[16][4] = {
    {X, X, X, X}, {A, X, X, X}, {B, X, X, X}, {A, B, X, X}, {C, X, X, X}, {A, C, X, X}, {B, C, X, X}, {A, B, C, X},
    {D, X, X, X}, {A, D, X, X}, {B, D, X, X}, {A, B, D, X}, {C, D, X, X}, {A, C, D, X}, {B, C, D, X}, {A, B, C, D}};
static const uint32_t unpack_orders[16][4] = {
    {X, X, X, X}, {A, X, X, X}, {X, A, X, X}, {A, B, X, X}, {X, X, A, X}, {A, X, B, X}, {X, A, B, X}, {A, B, C, X},
    {X, X, X, A}, {A, X, X, B}, {X, A, X, B}, {A, B, X, C}, {X, X, A, B}, {A, X, B, C}, {X, A, B, C}, {A, B, C, D}};
static const uint8_t bytes_packed[16] = {0, 4, 4, 8, 4, 8, 8, 12, 4, 8, 8, 12, 8, 12, 12, 16};
static const uint8_t bit_of_byte[16] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};

TW_INLINE uint8x16_t order_of(const uint32_t *lanes) { return vreinterpretq_u8_u32(vld1q_u32(lanes)); }

/* The lanes of the word's first rows. A row of 8 bytes is two lanes, so its bit counts twice. */
TW_INLINE uint64_t lanes_of(uint64_t word, size_t width) {
    return width == 4 ? word & 15 : (word & 1) * 3 + (word & 2) * 6;
}

TW_INLINE void pack(uint8_t *out, const uint8_t *in, const uint64_t *mask, int64_t words, size_t width) {
    for (int64_t k = 0; k < words; k++) {
        uint64_t word = mask[k];
        for (size_t at = 0; at < 64 * width; at += 16, in += 16, word >>= 16 / width) {
            uint64_t lanes = lanes_of(word, width);
            vst1q_u8(out, vqtbl1q_u8(vld1q_u8(in), order_of(pack_orders[lanes])));
            out += bytes_packed[lanes];
        }
    }
}

TW_INLINE void unpack(uint8_t *out, const uint8_t *in, const uint64_t *mask, int64_t words, size_t width) {
    for (int64_t k = 0; k < words; k++) {
        uint64_t word = mask[k];
        for (size_t at = 0; at < 64 * width; at += 16, out += 16, word >>= 16 / width) {
            uint64_t lanes = lanes_of(word, width);
            vst1q_u8(out, vqtbx1q_u8(vld1q_u8(out), vld1q_u8(in), order_of(unpack_orders[lanes])));
            in += bytes_packed[lanes];
        }
    }
}

static void pack_neon(void *packed, const void *rows, const uint64_t *mask, int64_t words, size_t width) {
    if (width == 4) pack(packed, rows, mask, words, 4);
    else if (width == 8) pack(packed, rows, mask, words, 8);
    else tw_pack_scalar(packed, rows, mask, words, width);
}

static void unpack_neon(void *rows, const void *packed, const uint64_t *mask, int64_t words, size_t width) {
    if (width == 4) unpack(rows, packed, mask, words, 4);
    else if (width == 8) unpack(rows, packed, mask, words, 8);
    else tw_unpack_scalar(rows, packed, mask, words, width);
}

static void bits_to_bools_neon(bool *bools, const uint64_t *mask, int64_t words) {
    const uint8_t *bytes = (const uint8_t *)mask;
    for (int64_t i = 0; i < words * 8; i += 2) {
        uint8x16_t spread = vcombine_u8(vdup_n_u8(bytes[i]), vdup_n_u8(bytes[i + 1]));
        vst1q_u8((uint8_t *)bools + i * 8, vshrq_n_u8(vtstq_u8(spread, vld1q_u8(bit_of_byte)), 7));
    }
}

/* Each of sixteen bools as its bit within a byte of the mask. */
TW_INLINE uint8x16_t weigh(const bool *bools) {
    uint8x16_t bytes = vld1q_u8((const uint8_t *)bools);
    return vandq_u8(vtstq_u8(bytes, bytes), vld1q_u8(bit_of_byte));
}

static void bools_to_bits_neon(uint64_t *mask, const bool *bools, int64_t words) {
    for (int64_t k = 0; k < words; k++, bools += 64) {
        uint8x16_t low = vpaddq_u8(weigh(bools), weigh(bools + 16));
        uint8x16_t high = vpaddq_u8(weigh(bools + 32), weigh(bools + 48));
        uint8x16_t fours = vpaddq_u8(low, high);
        mask[k] = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
    }
}

void tw_use_neon_kernels(Kernels *kernels) {
    kernels->pack = pack_neon;
    kernels->unpack = unpack_neon;
    kernels->bits_to_bools = bits_to_bools_neon;
    kernels->bools_to_bits = bools_to_bits_neon;
}
#endif
