/* Random numbers without state. Each is a pure function of a stream, a key and a draw number, so neither threads nor
 * the order of evaluation can change it. In a system, the stream is `b->random`, the key tells rows apart and comes
 * from tw_random_keys, and the draw counts the numbers that one row takes. They vectorise in a loop. */
#ifndef TICKWORK_RANDOM_H
#define TICKWORK_RANDOM_H

#include "base.h"

TW_BEGIN_C

/* A stream for code outside a system, such as a model's set-up. It is the one that a system `name` with no table gets.
 */
TW_API uint64_t tw_random_stream(uint64_t seed, int64_t tick, const char *name);
/* tw_random_key, for such code. Never an error. */
TW_API uint64_t tw_entity_key(const tw_world *w, tw_entity entity);

/* A bijection in which every input bit reaches every output bit: the finaliser of SplitMix64. */
TW_INLINE uint64_t tw_mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

TW_INLINE uint64_t tw_random_u64(uint64_t stream, uint64_t key, uint32_t draw) {
    return tw_mix(tw_mix(stream + draw * 0xD1B54A32D192ED03u) + key * 0x9E3779B97F4A7C15u);
}

/* Made with 32-bit arithmetic alone, which every vector instruction set has, so several times faster in a loop. */
TW_INLINE uint32_t tw_random_u32(uint64_t stream, uint64_t key, uint32_t draw) {
    uint64_t salt = tw_mix(stream + draw * 0xD1B54A32D192ED03u);
    uint32_t z = ((uint32_t)key + (uint32_t)salt) * 0x9E3779B1u;
    z = ((z ^ (z >> 16)) + ((uint32_t)(key >> 32) ^ (uint32_t)(salt >> 32)) * 0x27D4EB2Fu) * 0x85EBCA6Bu;
    z = (z ^ (z >> 13)) * 0xC2B2AE35u;
    return z ^ (z >> 16);
}

/* Uniform in [0, 1). Both are exact, so no compiler flag changes them. */
TW_INLINE float tw_random_f32(uint64_t stream, uint64_t key, uint32_t draw) {
    return (float)(int32_t)(tw_random_u32(stream, key, draw) >> 8) * (1.0f / 16777216.0f);
}
TW_INLINE double tw_random_f64(uint64_t stream, uint64_t key, uint32_t draw) {
    return (double)(int64_t)(tw_random_u64(stream, key, draw) >> 11) * (1.0 / 9007199254740992.0);
}

/* Uniform in [0, bound), to within 2^-32 of each value's share; 0 if `bound` is 0. */
TW_INLINE uint32_t tw_random_below(uint64_t stream, uint64_t key, uint32_t draw, uint32_t bound) {
    uint64_t bits = tw_random_u64(stream, key, draw);
    return (uint32_t)(((bits >> 32) * bound + (((bits & 0xFFFFFFFFu) * bound) >> 32)) >> 32);
}

/* A key for a newborn, to put in its table's `random_key` field. It follows from the parent's key, and not from the
 * slot that happens to be free. Twins take different draws. Never 0. */
TW_INLINE uint64_t tw_child_key(uint64_t stream, uint64_t parent_key, uint32_t draw) {
    return tw_mix(~tw_random_u64(stream, parent_key, draw)) | 1;
}

TW_END_C
#endif
