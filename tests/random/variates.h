/* Draws through every branch of every method, and their golden hash. tests/platforms checks it too. */
#ifndef TESTS_RANDOM_VARIATES_H
#define TESTS_RANDOM_VARIATES_H

#include <tickwork/distributions.h>

#define VARIATES_HASH 0xE0DB664EF0695107u

static inline uint64_t hash_with_number(uint64_t hash, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return tw_mix(hash + bits);
}

static inline uint64_t hash_of_variates(void) {
    static const double sizes[] = {0.001, 0.4, 1, 3.5, 9.99, 10, 47.25, 1e4, 1e9, 1e15};
    uint64_t hash = 0;
    for (uint64_t key = 0; key < 3000; key++) {
        uint64_t bits = tw_random_u64(1, key, 0);
        double a = sizes[key % 10], b = sizes[key / 10 % 10];
        const double results[] = {tw_random_normal(NULL, bits, a, b),
                                  tw_random_lognormal(NULL, bits, 1, 0.5),
                                  tw_random_exponential(NULL, bits, a),
                                  tw_random_gamma(NULL, bits, a, b),
                                  tw_random_beta(NULL, bits, a, b),
                                  (double)tw_random_integer(NULL, bits, -3, (int64_t)a),
                                  (double)tw_random_poisson(NULL, bits, a),
                                  (double)tw_random_binomial(NULL, bits, (int64_t)a, 1 / (1 + b)),
                                  (double)tw_random_choice(NULL, bits, 7, sizes)};
        for (size_t i = 0; i < sizeof results / sizeof *results; i++) hash = hash_with_number(hash, results[i]);
        int64_t sample[5];
        tw_random_sample(NULL, bits, 5 + (int64_t)(2 * a), 5, sample);
        for (int i = 0; i < 5; i++) hash = tw_mix(hash + (uint64_t)sample[i]);
    }
    return hash;
}

#endif
