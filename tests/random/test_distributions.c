/* Bits, refusals and the batch form. tests/python/test_scipy.py checks the shapes of the distributions. */
#include "configurations.h"
#include "expect.h"
#include "variates.h"

#include <float.h>
#include <math.h>

static void results_are_golden(void **state) {
    (void)state;
    assert_int_equal(hash_of_variates(), VARIATES_HASH);
}

static void extreme_parameters_stay_in_range(void **state) {
    (void)state;
    const double shapes[] = {0x1p-1074, 1e-300, 1e-5, 1, 1e300, DBL_MAX}, weights[] = {0, 1e-200, 0};
    for (uint64_t bits = 0; bits < 720; bits++) {
        double a = shapes[bits % 6], b = shapes[bits / 6 % 6], beta = tw_random_beta(NULL, bits, a, b);
        assert_true(beta >= 0 && beta <= 1);
        assert_true(tw_random_gamma(NULL, bits, a, 1) >= 0);
        assert_true(tw_random_gamma(NULL, bits, a, 0) == 0);
        assert_true(tw_random_normal(NULL, bits, 3, 0) == 3);
        assert_int_equal(tw_random_poisson(NULL, bits, 0), 0);
        assert_int_equal(tw_random_binomial(NULL, bits, 77, 0), 0);
        assert_int_equal(tw_random_binomial(NULL, bits, 77, 1), 77);
        assert_int_equal(tw_random_binomial(NULL, bits, 0, 0.5), 0);
        assert_int_equal(tw_random_integer(NULL, bits, -4, -4), -4);
        assert_int_equal(tw_random_choice(NULL, bits, 3, weights), 1);
    }
}

static void a_search_of_totals_agrees_with_a_scan(void **state) {
    (void)state;
    double weights[40], totals[40];
    int64_t chosen[200];
    for (int i = 0; i < 40; i++) weights[i] = i % 3 == 1 ? 0 : tw_random_f64(5, (uint64_t)i, 0);
    for (int choices = 1; choices <= 40; choices++) {
        assert_int_equal(TW_RANDOM_MANY(NULL, .distribution = TW_RANDOM_CHOICE, .stream = 8, .count = 200,
                                        .choices = choices, .weights = weights, .totals = totals, .integers = chosen),
                         TW_OK);
        for (uint64_t i = 0; i < 200; i++)
            assert_int_equal(chosen[i], tw_random_choice(NULL, tw_random_u64(8, i + 1, 0), choices, weights));
    }
}

static void grow(tw_batch *b) {
    double *size = tw_write_f64(b, "body.size"), grown[TW_MAX_BATCH];
    const uint64_t *key = tw_random_keys(b);
    TW_RANDOM_MANY(b, .distribution = TW_RANDOM_GAMMA, .draw = 2, .columns = {size}, .parameters = {0, 1.5},
                   .numbers = grown);
    for (int64_t i = 0; i < b->count; i++) {
        require(b, grown[i] == tw_random_gamma(b, tw_random_u64(b->random, key[i], 2), size[i], 1.5));
        size[i] = grown[i] + 0.1;
    }
}

static tw_status run_bodies(tw_world *w, const char *fields) {
    tw_component(w, "body", fields);
    expect_ok(w, tw_spawn_many(w, TW_TABLE(w, .name = "bodies", .components = "body"), 3000, TW_NO_LAYOUT, NULL, NULL));
    TW_SYSTEM(w, .name = "grow", .writes = "body", .run = grow);
    return tw_step(w, 3);
}

static void growing(tw_world *w, const void *context) {
    (void)context;
    expect_ok(w, run_bodies(w, "size:f64=1"));
}

static void a_batch_agrees_with_the_loop_everywhere(void **state) {
    (void)state;
    expect_one_hash(growing, NULL);
}

static void impossible_parameters_are_refused(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    expect_error(w, run_bodies(w, "size:f64=-2"), TW_ERR_INVALID, "grow", "random_gamma: shape is -2", "above 0");
    tw_world_free(w);
    assert_true(isnan(tw_random_normal(NULL, 1, 0, -1)));
    assert_true(tw_random_integer(NULL, 1, 0, INT64_MAX) == INT64_MIN);
    assert_true(tw_random_choice(NULL, 1, 0, NULL) == INT64_MIN);
    int64_t out[3];
    char error[TW_RANDOM_ERROR_BYTES];
    assert_int_equal(tw_random_sample(NULL, 1, 2, 3, out), TW_ERR_INVALID);
    assert_int_equal(tw_random_many(NULL, NULL), TW_ERR_INVALID);
    assert_int_equal(
        TW_RANDOM_MANY(NULL, .distribution = TW_RANDOM_NORMAL, .count = 3, .integers = out, .error = error),
        TW_ERR_INVALID);
    assert_non_null(strstr(error, "gives no integers"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_golden),
        cmocka_unit_test(extreme_parameters_stay_in_range),
        cmocka_unit_test(a_search_of_totals_agrees_with_a_scan),
        cmocka_unit_test(a_batch_agrees_with_the_loop_everywhere),
        cmocka_unit_test(impossible_parameters_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
