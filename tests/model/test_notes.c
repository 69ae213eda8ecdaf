/* The settings that tw_load_model notes come back exactly. */
#include "expect.h"

#include <float.h>
#include <math.h>
#include <string.h>

static void set_up_nothing(tw_world *w, tw_settings *s) {
    (void)w;
    (void)s;
}

static tw_world *loaded(const tw_setting *settings, int64_t count) {
    static const tw_model model = TW_MODEL(.name = "nothing", .set_up = set_up_nothing);
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, TW_LOAD_MODEL(w, .model = &model, .settings = settings, .count = count, .allow_unknown = true));
    return w;
}

static void expect_round_trip(const tw_setting *settings, int64_t count) {
    tw_world *w = loaded(settings, count);
    int64_t noted = -1;
    const tw_setting *back = tw_noted_settings(w, w, &noted);
    expect_ok(w, tw_world_status(w));
    assert_int_equal(noted, count);
    for (int64_t i = 0; i < count; i++) {
        assert_string_equal(back[i].key, settings[i].key);
        assert_int_equal(back[i].kind, settings[i].kind);
        assert_int_equal(back[i].integer, settings[i].integer);
        assert_memory_equal(&back[i].number, &settings[i].number, sizeof(double));
        if (settings[i].string) assert_string_equal(back[i].string, settings[i].string);
    }
    tw_world_free(w);
}

static void every_kind_comes_back(void **state) {
    (void)state;
    const tw_setting settings[] = {
        {.key = "least", .kind = TW_SETTING_INTEGER, .integer = INT64_MIN},
        {.key = "on", .kind = TW_SETTING_BOOL, .integer = 1},
        {.key = "off", .kind = TW_SETTING_BOOL},
        {.key = "list", .kind = TW_SETTING_TABLE},
        {.key = "odd=%\n.key", .kind = TW_SETTING_STRING, .string = "\"a\"=%41\n\xC3\xA9"},
        {.key = "empty", .kind = TW_SETTING_STRING, .string = ""},
        {.key = "word", .kind = TW_SETTING_STRING, .string = "true"},
    };
    expect_round_trip(settings, LENGTH(settings));
    expect_round_trip(NULL, 0);
}

static void numbers_keep_their_bits(void **state) {
    (void)state;
    const double edges[] = {0, -0.0, 8, 0.1, 1e15, 1e22, -1.5e-7, DBL_MAX, DBL_TRUE_MIN, HUGE_VAL, -HUGE_VAL};
    for (int i = 0; i < LENGTH(edges); i++) expect_round_trip(&(tw_setting){.key = "x", .number = edges[i]}, 1);
    uint64_t bits = 1;
    for (int i = 0; i < 300; i++) {
        tw_setting setting = {.key = "x"};
        bits = bits * 6364136223846793005u + 1442695040888963407u;
        memcpy(&setting.number, &bits, sizeof bits);
        if (!isnan(setting.number)) expect_round_trip(&setting, 1);
    }
}

static void replaced_settings_are_left_out(void **state) {
    (void)state;
    const tw_setting settings[] = {
        {.key = "a", .number = 1}, {.key = "b[1]", .number = 2}, {.key = "a", .number = 0.5}};
    tw_world *w = loaded(settings, LENGTH(settings));
    assert_string_equal(tw_note(w, "model"), "nothing");
    assert_string_equal(tw_note(w, "settings"), "b.1=2.0\na=0.5\n");
    tw_world_free(w);
}

static void a_missing_or_broken_note_is_an_error(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    int64_t count = -1;
    assert_null(tw_noted_settings(w, w, &count));
    expect_error(w, tw_world_status(w), TW_ERR_NOT_FOUND, "no settings");
    const char *const broken[] = {"a=1\nb\n", "a=1\nb=\n", "a=1\nb=1.5x\n", "a=1\nb=\"\n", "a=1\nb=2", "a=1\nb=1-\n"};
    for (int i = 0; i < LENGTH(broken); i++) {
        tw_clear_error(w);
        expect_ok(w, tw_set_note(w, "settings", broken[i]));
        assert_null(tw_noted_settings(w, w, &count));
        expect_error(w, tw_world_status(w), TW_ERR_DAMAGED, "line 2");
        assert_int_equal(count, 0);
    }
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_comes_back),
        cmocka_unit_test(numbers_keep_their_bits),
        cmocka_unit_test(replaced_settings_are_left_out),
        cmocka_unit_test(a_missing_or_broken_note_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
