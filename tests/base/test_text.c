/* tickwork/text.h, and the floating-point mode that a model is set up in. */
#include "expect.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

static void characters(void **state) {
    (void)state;
    uint32_t code = 0;
    assert_int_equal(tw_utf8_character("a\xFF", &code), 1);
    assert_int_equal(code, 'a');
    assert_int_equal(tw_utf8_character("\xE2\x82\xAC\xE2\x82\xAC", &code), 3);
    assert_int_equal(code, 0x20AC);
    assert_int_equal(tw_utf8_character("\xF4\x8F\xBF\xBF", &code), 4);
    assert_int_equal(code, 0x10FFFF);
    assert_int_equal(tw_utf8_character("", NULL), 0);
    assert_true(tw_is_utf8("") && tw_is_utf8("L\xC3\xB6we"));
    const char *broken[] = {"\x80",     "\xC0\xAF", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80",
                            "\xE2\x82", "\xF6we"};
    for (size_t i = 0; i < sizeof broken / sizeof *broken; i++) {
        assert_int_equal(tw_utf8_character(broken[i], &code), 0);
        assert_false(tw_is_utf8(broken[i]));
    }
}

static void expect_converted(const char *bytes, size_t size, const char *wanted) {
    char out[32];
    size_t length = 0;
    assert_int_equal(tw_wide_to_utf8(bytes, size, out, &length), wanted ? TW_OK : TW_ERR_INVALID);
    if (!wanted) return;
    assert_int_equal(length, strlen(wanted));
    assert_memory_equal(out, wanted, length);
}

static void only_a_mark_makes_text_wide(void **state) {
    (void)state;
    const char *wolf = "\xEF\xBB\xBF\xF0\x9F\x90\xBA";
    expect_converted("\xFF\xFE\x3D\xD8\x3A\xDC", 6, wolf);
    expect_converted("\xFE\xFF\xD8\x3D\xDC\x3A", 6, wolf);
    expect_converted("\xFF\xFE\0\0\x3A\xF4\1\0", 8, wolf);
    expect_converted("\0\0\xFE\xFF\0\1\xF4\x3A", 8, wolf);
    expect_converted("\xFF\xFE\xAC\x20", 4, "\xEF\xBB\xBF\xE2\x82\xAC");
    expect_converted("\xFF\xFE\x3D\xD8", 4, NULL);
    expect_converted("\xFF\xFE\x3D\xD8x\0", 6, NULL);
    expect_converted("\xFF\xFEx", 3, NULL);
    expect_converted("h\0p\0", 4, NULL);
    assert_null(tw_wide_encoding("h\0p\0", 4));
}

static double number(const char *text) {
    double value = -1;
    if (!tw_parse_number(text, &value)) fail_msg("\"%s\" was refused", text);
    return value;
}

static void numbers_are_read_whole_and_rounded_correctly(void **state) {
    (void)state;
    assert_true(number("+.5") == 0.5 && number("5.") == 5 && number("-1E3") == -1000 && signbit(number("-0")));
    assert_true(number("9007199254740993") == 0x1p53 && number("9007199254740993.0000000000000001") == 0x1p53 + 2);
    assert_true(number("1e-999") == 0 && number("4.9e-324") == DBL_TRUE_MIN);
    assert_true(number("-Inf") == -INFINITY && isnan(number("NaN")));
    const char *wrong[] = {"", "+", "+-1", "1,5", " 1", "1 ", "1e", ".", "1e309", "-1e309", "info"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        double value = 7;
        if (tw_parse_number(wrong[i], &value) || value != 7) fail_msg("\"%s\" was read", wrong[i]);
    }
    uint64_t stream = tw_random_stream(1, 0, "numbers");
    for (uint64_t i = 0; i < 20000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%llue%d", (unsigned long long)(tw_random_u64(stream, i, 0) >> i % 64),
                 (int)(i % 631) - 345);
        if (number(text) != strtod(text, NULL)) fail_msg("%s is read as %a", text, number(text));
    }
}

static void an_f32_survives_a_reader_of_doubles(void **state) {
    (void)state;
    float value = nextafterf(7.038531e-26f, 0);
    for (int i = 0; i < 3; i++) {
        char text[32];
        tw_format_value(NULL, TW_F32, &value, text, sizeof text);
        assert_true(strtof(text, NULL) == value && (float)number(text) == value);
        value = nextafterf(value, 1);
    }
}

static double computed[3];

static void compute(tw_world *w, tw_settings *settings) {
    (void)w, (void)settings;
    volatile double one = 1, small = DBL_MIN;
    computed[0] = one / 3;
    computed[1] = small / 2;
    computed[2] = strtod("0.3", NULL);
}

static void the_hosts_mode_has_no_say(void **state) {
    (void)state;
    const tw_model model = {.size = sizeof model, .abi = TW_ABI_VERSION, .name = "sums", .set_up = compute};
    const tw_load_model_desc desc = {.size = sizeof desc, .model = &model};
    tw_world *w = tw_world_new(NULL);
    for (int again = 0; again < 2; again++) {
        fenv_t before;
        double read = 0;
        memset(computed, 0, sizeof computed);
        fegetenv(&before);
        fesetround(FE_UPWARD);
#if defined(__x86_64__)
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
        tw_status status = again ? tw_reload_model(w, &desc) : tw_load_model(w, &desc);
        tw_parse_number("0.3", &read);
        int after = fegetround();
        fesetenv(&before);
        expect_ok(w, status);
        assert_int_equal(after, FE_UPWARD);
        assert_true(computed[0] == 0x1.5555555555555p-2 && computed[1] == 0x1p-1023);
        assert_true(computed[2] == 0.3 && read == 0.3);
    }
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(characters),
        cmocka_unit_test(only_a_mark_makes_text_wide),
        cmocka_unit_test(numbers_are_read_whole_and_rounded_correctly),
        cmocka_unit_test(an_f32_survives_a_reader_of_doubles),
        cmocka_unit_test(the_hosts_mode_has_no_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
