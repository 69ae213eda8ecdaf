/* The portable maths: close to the C library's long double results, equal on every instruction set, and pinned. */
#include "maths_samples.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <float.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MAX_ULP 2.0
#ifndef SAMPLES
#define SAMPLES 40000
#endif

static const char *const names[FUNCTIONS] = {"sin", "cos", "exp", "log", "pow", "atan2"};

static long double reference(call c) {
    switch (c.function) {
    case SIN: return sinl(c.a);
    case COS: return cosl(c.a);
    case EXP: return expl(c.a);
    case LOG: return logl(c.a);
    case POW: return powl(c.a, c.b);
    default: return atan2l(c.a, c.b);
    }
}

/* In units of the last place. A wrong NaN, infinity or sign is an infinite error. */
static double error_of(call c) {
    long double exact = reference(c);
    double got = evaluate(c), rounded = c.single ? (float)exact : (double)exact;
    if (isnan(exact)) return bits_of(got) == 0x7FF8000000000000u ? 0 : INFINITY;
    if (isnan(got) || !signbit(got) != !signbit(rounded)) return INFINITY;
    if (isinf(rounded) || exact == 0) return got == rounded ? 0 : INFINITY;
    int digits = c.single ? FLT_MANT_DIG : DBL_MANT_DIG, lowest = c.single ? FLT_MIN_EXP : DBL_MIN_EXP, exponent;
    (void)frexpl(exact, &exponent);
    return (double)ldexpl(fabsl(got - exact), digits - (exponent < lowest ? lowest : exponent));
}

static double check_accuracy(call c) {
    /* Where long double is no wider than double, the reference has an error of its own. */
    double error = error_of(c), allowed = MAX_ULP + (LDBL_MANT_DIG == DBL_MANT_DIG && !c.single ? 1 : 0);
    if (error > allowed) {
        fail_msg("%s_%s(%a, %a) is %a, %g ulp from %La", names[c.function], c.single ? "f32" : "f64", c.a, c.b,
                 evaluate(c), error, reference(c));
    }
    return error;
}

static void seeded_inputs_are_accurate(void **state) {
    (void)state;
    for (function f = SIN; f < FUNCTIONS; f++) {
        double worst[2] = {0, 0};
        for (uint64_t sample = 0; sample < SAMPLES; sample++)
            for (int single = 0; single < 2; single++)
                worst[single] = fmax(worst[single], check_accuracy(sample_call(f, single, sample)));
        print_message("%-5s worst error: %.2f ulp in f32, %.2f in f64\n", names[f], worst[1], worst[0]);
    }
}

/* Each is used with both signs. The last ones are the largest odd integers, the limits of the quick reductions, and the
 * doubles nearest to a multiple of pi/2. */
static const double edges[] = {0,
                               DBL_TRUE_MIN,
                               DBL_MIN,
                               FLT_TRUE_MIN,
                               FLT_MIN,
                               0.5,
                               1 - 0x1p-53,
                               1 - 0x1p-24,
                               1,
                               1 + 0x1p-52,
                               1 + 0x1p-23,
                               1.5,
                               2,
                               3,
                               TW_PI,
                               FLT_MAX,
                               DBL_MAX,
                               INFINITY,
                               NAN,
                               0x1p24 - 1,
                               0x1p52 - 0.5,
                               0x1p52 + 1,
                               0x1p53 - 1,
                               0x1p53 + 2,
                               1024,
                               0x1.000002p10,
                               0x1p20,
                               0x1.0000000000001p20,
                               0x1.6C6CBC45DC8DEp5,
                               0x1.6AC5B262CA1FFp849};
static double edge(int index) {
    return index % 2 ? -edges[index / 2 % COUNT_OF(edges)] : edges[index / 2 % COUNT_OF(edges)];
}

static void special_values_follow_annex_f(void **state) {
    (void)state;
    for (function f = SIN; f < FUNCTIONS; f++)
        for (int i = 0; i < 2 * COUNT_OF(edges); i++)
            for (int j = 0; j < 2 * COUNT_OF(edges); j++)
                for (int single = 0; single < 2; single++) check_accuracy(make_call(f, single, edge(i), edge(j)));
}

static void familiar_results_are_exact(void **state) {
    (void)state;
    assert_true(tw_cos_f32(0) == 1 && tw_exp_f32(0) == 1 && tw_cos_f64(0) == 1 && tw_exp_f64(0) == 1);
    assert_true(tw_atan2_f64(0, -1) == TW_PI && tw_atan2_f64(1, 0) == TW_PI / 2 && tw_atan2_f64(1, 1) == TW_PI / 4);
    assert_true(tw_pow_f64(-1, INFINITY) == 1 && tw_pow_f64(NAN, 0) == 1 && tw_pow_f64(1, NAN) == 1);
    assert_true(tw_pow_f32(10, 3) == 1000 && tw_pow_f32(9, 0.5f) == 3 && tw_pow_f32(-3, 3) == -27);
    for (int n = -1074; n < 1024; n++) assert_true(tw_pow_f64(2, n) == ldexp(1, n));
}

#define LONGEST 300

/* Rounds go through short counts and long, with everyday values alone, which stay on the quick paths, or with others.
 */
static int count_in_round(int round) { return round < 105 ? round / 3 : LONGEST - (round * 37) % 200; }
static call call_in_round(function f, bool single, int round, int i) {
    uint64_t sample = (uint64_t)round * LONGEST + (uint64_t)i;
    if (round % 3 == 0 || (round % 3 == 1 && i != count_in_round(round) * 2 / 3))
        return sample_call(f, single, sample * 4 + 1);
    return i % 2 ? sample_call(f, single, sample / 2) : make_call(f, single, edge(i / 2 + round), edge(round / 3));
}

/* The expected arrays hold zeros past `count`, so a store beyond the end shows too. */
#define BATCH_CHECK(suffix, type)                                                                                      \
    static void check_batch_##suffix(function f, tw_isa isa, int round) {                                              \
        type a[LONGEST] = {0}, b[LONGEST] = {0}, expected[LONGEST] = {0}, out[LONGEST] = {0}, cosines[LONGEST] = {0};  \
        int count = count_in_round(round);                                                                             \
        for (int i = 0; i < count; i++) {                                                                              \
            call c = call_in_round(f, sizeof(type) == sizeof(float), round, i);                                        \
            a[i] = (type)c.a, b[i] = (type)c.b;                                                                        \
            expected[i] = scalar_##suffix(f, a[i], b[i]);                                                              \
        }                                                                                                              \
        many_##suffix(f, isa, count, a, b, out);                                                                       \
        assert_memory_equal(out, expected, sizeof out);                                                                \
        memcpy(out, a, sizeof out);                                                                                    \
        many_##suffix(f, isa, count, out, b, out);                                                                     \
        assert_memory_equal(out, expected, sizeof out);                                                                \
        if (f != SIN) return;                                                                                          \
        for (int i = 0; i < count; i++) tw_sincos_##suffix(a[i], &out[i], &cosines[i]);                                \
        assert_memory_equal(out, expected, sizeof out);                                                                \
        memset(out, 0, sizeof out);                                                                                    \
        tw_sincos_many_##suffix(isa, count, a, a, out);                                                                \
        assert_memory_equal(a, expected, sizeof a);                                                                    \
        assert_memory_equal(out, cosines, sizeof out);                                                                 \
    }
BATCH_CHECK(f32, float)
BATCH_CHECK(f64, double)

/* Instruction sets that this processor lacks are included, for they must fall back. */
static void batches_equal_scalars_on_every_isa(void **state) {
    (void)state;
    for (function f = SIN; f < FUNCTIONS; f++) {
        for (tw_isa isa = TW_ISA_AUTO; isa <= TW_ISA_NEON; isa++) {
            for (int round = 0; round < 200; round++) {
                check_batch_f32(f, isa, round);
                check_batch_f64(f, isa, round);
            }
        }
    }
}

/* The angles grow from zero, so the batch leaves its way for small ones in the middle. */
static void small_angles_equal_scalars(void **state) {
    (void)state;
    enum { COUNT = 1000 };
    for (tw_isa isa = TW_ISA_AUTO; isa <= TW_ISA_NEON; isa++) {
        for (int round = 0; round < 40; round++) {
            float angles[COUNT], sines[COUNT], expected[2][COUNT];
            for (int i = 0; i < COUNT; i++) {
                angles[i] = (i % 3 ? 1.0f : -1.0f) * (float)i * (float)round * 1e-4f;
                tw_sincos_f32(angles[i], &expected[0][i], &expected[1][i]);
            }
            tw_sincos_many_f32(isa, COUNT, angles, sines, angles);
            assert_memory_equal(sines, expected[0], sizeof sines);
            assert_memory_equal(angles, expected[1], sizeof angles);
        }
    }
}

static void a_negative_count_touches_nothing(void **state) {
    (void)state;
    for (function f = SIN; f < FUNCTIONS; f++) {
        for (tw_isa isa = TW_ISA_AUTO; isa <= TW_ISA_NEON; isa++) {
            float narrow = 7;
            double wide = 7;
            many_f32(f, isa, -3, NULL, NULL, &narrow);
            many_f64(f, isa, INT64_MIN, NULL, NULL, &wide);
            assert_true(narrow == 7 && wide == 7);
        }
    }
}

static void results_match_the_golden_hash(void **state) {
    (void)state;
    assert_int_equal(hash_of_samples(), MATHS_HASH);
}

static void conversions_truncate_and_saturate(void **state) {
    (void)state;
    static const struct {
        float x;
        int32_t narrow;
        int64_t wide;
    } cases[] = {{0.99f, 0, 0},
                 {-2.75f, -2, -2},
                 {NAN, 0, 0},
                 {0x1.FFFFFEp30f, 2147483520, 2147483520},
                 {0x1p31f, INT32_MAX, 2147483648},
                 {-0x1p31f, INT32_MIN, INT32_MIN},
                 {-0x1p32f, INT32_MIN, -4294967296},
                 {0x1p63f, INT32_MAX, INT64_MAX},
                 {-0x1p63f, INT32_MIN, INT64_MIN},
                 {INFINITY, INT32_MAX, INT64_MAX},
                 {-INFINITY, INT32_MIN, INT64_MIN}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(tw_f32_to_i32(cases[i].x), cases[i].narrow);
        assert_int_equal(tw_f64_to_i32(cases[i].x), cases[i].narrow);
        assert_int_equal(tw_f32_to_i64(cases[i].x), cases[i].wide);
        assert_int_equal(tw_f64_to_i64(cases[i].x), cases[i].wide);
    }
    assert_int_equal(tw_f64_to_i32(2147483646.9), INT32_MAX - 1);
    assert_int_equal(tw_f64_to_i32(-2147483647.9), INT32_MIN + 1);
    assert_int_equal(tw_f64_to_i64(0x1p63 - 1024), INT64_MAX - 1023);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_inputs_are_accurate),        cmocka_unit_test(special_values_follow_annex_f),
        cmocka_unit_test(familiar_results_are_exact),        cmocka_unit_test(batches_equal_scalars_on_every_isa),
        cmocka_unit_test(a_negative_count_touches_nothing),  cmocka_unit_test(results_match_the_golden_hash),
        cmocka_unit_test(conversions_truncate_and_saturate), cmocka_unit_test(small_angles_equal_scalars),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
