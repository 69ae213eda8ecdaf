/* Seeded calls of the portable maths, and the hash of their results. */
#ifndef TESTS_MATHS_SAMPLES_H
#define TESTS_MATHS_SAMPLES_H

#include <math.h>
#include <string.h>
#include <tickwork/maths.h>
#include <tickwork/random.h>

typedef enum function { SIN, COS, EXP, LOG, POW, ATAN2, FUNCTIONS } function;

/* Floats travel as doubles, which hold them exactly. `b` is ignored by functions of one argument. */
typedef struct call {
    function function;
    bool single;
    double a, b;
} call;

#define EVALUATORS(suffix, type)                                                                                       \
    static inline type scalar_##suffix(function f, type a, type b) {                                                   \
        switch (f) {                                                                                                   \
        case SIN: return tw_sin_##suffix(a);                                                                           \
        case COS: return tw_cos_##suffix(a);                                                                           \
        case EXP: return tw_exp_##suffix(a);                                                                           \
        case LOG: return tw_log_##suffix(a);                                                                           \
        case POW: return tw_pow_##suffix(a, b);                                                                        \
        default: return tw_atan2_##suffix(a, b);                                                                       \
        }                                                                                                              \
    }                                                                                                                  \
    static inline void many_##suffix(function f, tw_isa isa, int64_t count, const type a[], const type b[],            \
                                     type out[]) {                                                                     \
        switch (f) {                                                                                                   \
        case SIN: tw_sin_many_##suffix(isa, count, a, out); break;                                                     \
        case COS: tw_cos_many_##suffix(isa, count, a, out); break;                                                     \
        case EXP: tw_exp_many_##suffix(isa, count, a, out); break;                                                     \
        case LOG: tw_log_many_##suffix(isa, count, a, out); break;                                                     \
        case POW: tw_pow_many_##suffix(isa, count, a, b, out); break;                                                  \
        default: tw_atan2_many_##suffix(isa, count, a, b, out);                                                        \
        }                                                                                                              \
    }
EVALUATORS(f32, float)
EVALUATORS(f64, double)

static inline double evaluate(call c) {
    return c.single ? scalar_f32(c.function, (float)c.a, (float)c.b) : scalar_f64(c.function, c.a, c.b);
}

static inline uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline call make_call(function f, bool single, double a, double b) {
    return single ? (call){f, true, (float)a, (float)b} : (call){f, false, a, b};
}

static inline double signed_unit(uint64_t sample, uint32_t draw) { return 2 * tw_random_f64(1, sample, draw) - 1; }

/* Of either sign, with every binade equally likely, the subnormal ones too. */
static inline double any_size(bool single, uint64_t sample, uint32_t draw) {
    int lowest = single ? -149 : -1074, highest = single ? 128 : 1024;
    int exponent = lowest + (int)tw_random_below(2, sample, draw, (uint32_t)(highest - lowest + 1));
    return ldexp(signed_unit(sample, draw), exponent);
}

/* A seeded input. A quarter cover the whole range, a quarter are everyday values, and half aim at what is hard. They
 * are made with exact operations and our own functions, so they are the same everywhere. */
static inline call sample_call(function f, bool single, uint64_t sample) {
    double u = signed_unit(sample, 2), v = signed_unit(sample, 3), overflow = single ? 105 : 746;
    double wide = any_size(single, sample, 0);
    double near_one = 1 + ldexp(u, -(int)tw_random_below(3, sample, 0, single ? 22 : 50));
    if (sample % 4 == 0) return make_call(f, single, wide, any_size(single, sample, 1));
    if (sample % 4 == 1) return make_call(f, single, 10 * u, f == POW && u < 0 ? floor(10 * v) : 10 * v);
    bool first = sample % 4 == 2;
    double base = first ? fabs(wide) : near_one, quarters = single ? 700 : 700000;
    switch (f) {
    case EXP: return make_call(f, single, first ? u * overflow : copysign(overflow * (0.92 + 0.08 * v), u), 0);
    case LOG: return make_call(f, single, base, 0);
    case POW: return make_call(f, single, base, v * overflow / tw_log_f64(base));
    case ATAN2: return make_call(f, single, first ? wide * v : u, first ? wide : v);
    default: return make_call(f, single, (first ? floor(u * quarters) : u * quarters) * (TW_PI / 2), 0);
    }
}

static inline uint64_t hash_of_samples(void) {
    uint64_t hash = 0;
    for (function f = SIN; f < FUNCTIONS; f++)
        for (uint64_t sample = 0; sample < 20000; sample++)
            for (int single = 0; single < 2; single++)
                hash = tw_mix(hash + bits_of(evaluate(sample_call(f, single, sample))));
    return hash;
}
/* If this changes, so must TW_NUMERICS_VERSION. */
#define MATHS_HASH 0x5781E411C09348D6u

#endif
