/* Arrays of bits, 64 to a word, lowest first. */
#ifndef TW_BITS_H
#define TW_BITS_H

#include <tickwork/base.h>

TW_INLINE int64_t words_for(int64_t bits) { return (bits + 63) >> 6; }
TW_INLINE bool bit_get(const uint64_t *words, int64_t i) { return words[i >> 6] >> (i & 63) & 1; }
TW_INLINE void bit_set(uint64_t *words, int64_t i) { words[i >> 6] |= (uint64_t)1 << (i & 63); }
TW_INLINE void bit_clear(uint64_t *words, int64_t i) { words[i >> 6] &= ~((uint64_t)1 << (i & 63)); }
TW_INLINE void bit_put(uint64_t *words, int64_t i, bool on) {
    words[i >> 6] = (words[i >> 6] & ~((uint64_t)1 << (i & 63))) | (uint64_t)on << (i & 63);
}

#if defined(__GNUC__)
/* `word` is not zero. */
TW_INLINE int lowest_bit(uint64_t word) { return __builtin_ctzll(word); }
TW_INLINE int highest_bit(uint64_t word) { return 63 - __builtin_clzll(word); }
TW_INLINE int bits_in(uint64_t word) { return __builtin_popcountll(word); }
#else
TW_INLINE int bits_in(uint64_t word) {
    int count = 0;
    for (; word; word &= word - 1) count++;
    return count;
}
TW_INLINE int highest_bit(uint64_t word) {
    int bit = 0;
    for (int half = 32; half; half /= 2) bit += word >> (bit + half) ? half : 0;
    return bit;
}
TW_INLINE int lowest_bit(uint64_t word) { return highest_bit(word & (0 - word)); }
#endif

/* The lowest `count` bits, for 0 to 64 or more. */
TW_INLINE uint64_t low_bits(int64_t count) { return count >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << count) - 1; }

/* Visits the set bits of `word`, lowest first. */
#define EACH_BIT(bit, word)                                                                                            \
    for (uint64_t rest_##bit = (word), bit; rest_##bit && ((bit) = (uint64_t)lowest_bit(rest_##bit), true);            \
         rest_##bit &= rest_##bit - 1)

/* Sets or clears the bits [first, end), which may be none. */
TW_INLINE void bits_fill(uint64_t *words, int64_t first, int64_t end, bool value) {
    for (int64_t run; first < end; first += run) {
        run = end - first < 64 - first % 64 ? end - first : 64 - first % 64;
        uint64_t mask = low_bits(run) << first % 64;
        words[first / 64] = value ? words[first / 64] | mask : words[first / 64] & ~mask;
    }
}

#endif
