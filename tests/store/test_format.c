/* tw_format_value. */
#include "expect.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define expect_text(w, type, T, value, wanted)                                                                         \
    do {                                                                                                               \
        char text[100];                                                                                                \
        assert_int_equal(tw_format_value(w, type, &(T){value}, text, sizeof text), strlen(wanted));                    \
        assert_string_equal(text, wanted);                                                                             \
    } while (0)

static void numbers_at_their_edges(void **state) {
    (void)state;
    expect_text(NULL, TW_I8, int8_t, -128, "-128");
    expect_text(NULL, TW_U16, uint16_t, 65535, "65535");
    expect_text(NULL, TW_I64, int64_t, INT64_MIN, "-9223372036854775808");
    expect_text(NULL, TW_U64, uint64_t, UINT64_MAX, "18446744073709551615");
    expect_text(NULL, TW_BOOL, bool, true, "true");
    expect_text(NULL, TW_F32, float, 0.1f, "0.1");
    expect_text(NULL, TW_F32, float, -0.0f, "-0");
    expect_text(NULL, TW_F32, float, 1500, "1500");
    expect_text(NULL, TW_F32, float, FLT_MAX, "3.4028235e+38");
    expect_text(NULL, TW_F32, float, FLT_TRUE_MIN, "1e-45");
    expect_text(NULL, TW_F32, float, -INFINITY, "-Inf");
    expect_text(NULL, TW_F64, double, -NAN, "NaN");
    expect_text(NULL, TW_F64, double, 0.1 + 0.2, "0.30000000000000004");
    expect_text(NULL, TW_F64, double, 0.000025, "0.000025");
    expect_text(NULL, TW_F64, double, 1e23, "1e+23");
    expect_text(NULL, TW_F64, double, 0x1p-44, "5.684341886080802e-14");
    expect_text(NULL, TW_F64, double, DBL_TRUE_MIN, "5e-324");
    expect_text(NULL, TW_F64, double, -DBL_MAX, "-1.7976931348623157e+308");
}

static void the_rounding_mode_has_no_say(void **state) {
    (void)state;
    char quick[32], searched[32];
    fesetround(FE_UPWARD);
    tw_format_value(NULL, TW_F64, &(double){0.3}, quick, sizeof quick);
    tw_format_value(NULL, TW_F64, &(double){1e-300}, searched, sizeof searched);
    int after = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(after, FE_UPWARD);
    assert_string_equal(quick, "0.3");
    assert_string_equal(searched, "1e-300");
}

static int significant_digits(const char *text) {
    int count = 0, to_last = 0;
    for (; *text && *text != 'e'; text++) {
        count += (*text > '0' && *text <= '9') || (count && *text == '0');
        if (*text > '0' && *text <= '9') to_last = count;
    }
    return to_last;
}

static void expect_shortest(double value, bool narrow) {
    char text[32], shorter[400];
    if (!isfinite(value)) return;
    if (narrow) tw_format_value(NULL, TW_F32, &(float){(float)value}, text, sizeof text);
    else tw_format_value(NULL, TW_F64, &value, text, sizeof text);
    if ((narrow ? strtof(text, NULL) : strtod(text, NULL)) != value) fail_msg("%a is not %s", value, text);
    if (significant_digits(text) < 2) return;
    snprintf(shorter, sizeof shorter, "%.*e", significant_digits(text) - 2, value);
    if ((narrow ? strtof(shorter, NULL) : strtod(shorter, NULL)) == value) fail_msg("%s could be %s", text, shorter);
}

static void random_floats_are_exact_and_shortest(void **state) {
    (void)state;
    uint64_t stream = tw_random_stream(1, 0, "floats");
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t bits = tw_random_u64(stream, i, 0);
        float narrow;
        double wide;
        memcpy(&narrow, &bits, sizeof narrow);
        memcpy(&wide, &bits, sizeof wide);
        expect_shortest(narrow, true);
        expect_shortest(wide, false);
        expect_shortest(ldexpf(tw_random_f32(stream, i, 1), (int)(i % 50) - 24), true);
        expect_shortest((double)(bits >> (i % 64)) / pow(10, (double)(i % 23)), false);
    }
}

static void handles_and_symbols_go_by_name(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_entity made[2];
    tw_component(w, "hp", "value:i32");
    expect_ok(w, tw_spawn_many(w, TW_TABLE(w, .name = "units", .components = "hp"), 2, TW_NO_LAYOUT, NULL, made));
    expect_text(w, TW_ENTITY, tw_entity, made[1].bits, "units:1:1");
    expect_text(w, TW_ENTITY, tw_entity, 0, "null");
    expect_text(NULL, TW_ENTITY, tw_entity, made[1].bits, "#0010000100000001");
    tw_symbol wolf = tw_intern(w, "wolf");
    expect_text(w, TW_SYMBOL, tw_symbol, wolf.id, "wolf");
    expect_text(w, TW_SYMBOL, tw_symbol, 0, "");
    expect_text(w, TW_SYMBOL, tw_symbol, 255, "#00000000000000ff");

    char cut[3];
    assert_int_equal(tw_format_value(w, TW_SYMBOL, &wolf, cut, sizeof cut), 4);
    assert_string_equal(cut, "wo");
    assert_int_equal(tw_format_value(w, TW_SYMBOL, &wolf, NULL, 0), 4);
    assert_int_equal(tw_format_value(w, (tw_type)99, &wolf, cut, sizeof cut), 0);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_at_their_edges),
        cmocka_unit_test(the_rounding_mode_has_no_say),
        cmocka_unit_test(random_floats_are_exact_and_shortest),
        cmocka_unit_test(handles_and_symbols_go_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
