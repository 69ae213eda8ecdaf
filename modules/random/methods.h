/* The methods behind distributions.h. They take parameters that have been checked. */
#ifndef TW_RANDOM_METHODS_H
#define TW_RANDOM_METHODS_H

#include <tickwork/distributions.h>

/* As many numbers as one result needs: SplitMix64, started from that result's bits. */
typedef struct Source {
    uint64_t state;
} Source;

static inline uint64_t next_bits(Source *source) { return tw_mix(source->state += 0x9E3779B97F4A7C15u); }

/* Never 0 or 1, so it has a logarithm. */
static inline double next_uniform(Source *source) {
    return ((double)(int64_t)(next_bits(source) >> 12) + 0.5) * 0x1p-52;
}

/* Exactly uniform below a positive bound: the last, incomplete run of remainders is drawn again. */
static inline int64_t next_below(Source *source, int64_t bound) {
    for (;;) {
        uint64_t bits = next_bits(source), rest = bits % (uint64_t)bound;
        if (bits - rest <= 0 - (uint64_t)bound) return (int64_t)rest;
    }
}

/* Any distribution but a choice. An integer is exact in the double. */
double tw_random_variate(tw_distribution distribution, uint64_t bits, double first, double second);

#endif
