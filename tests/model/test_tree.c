/* A tree of settings on its own, and as what a model is loaded from. */
#include "expect.h"

#include <stdio.h>

#define PUT(s, ...) assert_int_equal(tw_settings_put(s, &(tw_setting){__VA_ARGS__}), TW_OK)

#define FARM_KEYS(K) TW_KEY(K, int, cows, "herd.count", TW_BETWEEN(0, 9))
TW_CONFIG_KEYS(farm, FARM_KEYS)

static void expect_values(const tw_settings *s, const char *expected) {
    char text[256] = "", value[32];
    for (const tw_setting *each = NULL; (each = tw_settings_next(s, each));) {
        tw_format_setting(each, value, sizeof value);
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s=%s ", each->key, value);
    }
    assert_string_equal(text, expected);
}

static void a_value_replaces_all_at_and_below_its_key(void **state) {
    (void)state;
    tw_settings *s = tw_settings_new(NULL);
    char word[] = "hill";
    PUT(s, .key = "herd.speed", .number = 3);
    PUT(s, .key = "name", .kind = TW_SETTING_STRING, .string = word);
    word[0] = 'm';
    PUT(s, .key = "herd", .kind = TW_SETTING_INTEGER, .integer = 1);
    expect_values(s, "name=\"hill\" herd=1 ");
    PUT(s, .key = "herd[1].age", .number = 2);
    expect_values(s, "name=\"hill\" herd.1.age=2.0 ");
    assert_null(tw_settings_find(s, "herd.speed"));
    assert_true(
        tw_same_setting(tw_settings_find(s, "herd.1.age"), &(tw_setting){.kind = TW_SETTING_INTEGER, .integer = 2}));
    assert_false(tw_same_setting(tw_settings_find(s, "herd.1.age"), NULL));
    assert_int_equal(tw_list_length(s, "herd", 0, 5), 1);
    tw_settings_free(s);
}

static void values_are_checked_without_a_world(void **state) {
    (void)state;
    tw_settings *s = tw_settings_new("farm.lua");
    PUT(s, .key = "herd.count", .number = 5, .source = "a flag");
    assert_int_equal(farm_cows(tw_set_up_config(s, farm_keys())), 5);
    assert_null(tw_settings_error(s));
    assert_int_equal(tw_integer_or(s, "herd.count", 1, 0, 4), 1);
    assert_string_equal(tw_settings_error(s), "a flag: herd.count must be an integer from 0 to 4, not 5");
    tw_settings_free(s);

    s = tw_settings_new("farm.lua");
    PUT(s, .key = "herd.cuont", .number = 5);
    tw_set_up_config(s, farm_keys());
    assert_int_equal(tw_settings_done(s), TW_ERR_INVALID);
    assert_string_equal(tw_settings_error(s), "farm.lua: unknown key \"herd.cuont\"; did you mean \"herd.count\"?");
    tw_settings_free(s);
}

static void set_up(tw_world *w, tw_settings *s) {
    (void)w;
    tw_live_config(s, farm_keys());
    tw_note_default(s, &(tw_setting){.key = "gates", .number = 2});
    tw_number_or(s, "gates", 2, 0, 9);
}

static void one_tree_serves_a_load_and_its_reloads(void **state) {
    (void)state;
    const tw_model model = TW_MODEL(.name = "farm", .set_up = set_up);
    tw_world *w = tw_world_new(NULL);
    tw_settings *s = tw_settings_new(NULL), *noted = tw_settings_new(NULL);
    PUT(s, .key = "herd.count", .number = 5);
    expect_ok(w, TW_LOAD_MODEL(w, .model = &model, .tree = s));
    expect_values(s, "herd.count=5.0 ");
    assert_int_equal(tw_settings_put_noted(noted, w), TW_OK);
    expect_values(noted, "herd.count=5.0 gates=2.0 ");

    PUT(s, .key = "herd.count", .number = 10);
    expect_error(w, TW_RELOAD_MODEL(w, .model = &model, .tree = s), TW_ERR_INVALID, "from 0 to 9, not 10");
    PUT(s, .key = "herd.count", .number = 6);
    expect_ok(w, TW_RELOAD_MODEL(w, .model = &model, .tree = s));
    assert_int_equal(farm_cows(tw_find_config(w, "farm")), 6);
    PUT(s, .key = "gates", .number = 3);
    expect_error(w, TW_RELOAD_MODEL(w, .model = &model, .tree = s), TW_ERR_INVALID, "gates is read only at set-up");
    tw_settings_free(s);
    tw_settings_free(noted);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_replaces_all_at_and_below_its_key),
        cmocka_unit_test(values_are_checked_without_a_world),
        cmocka_unit_test(one_tree_serves_a_load_and_its_reloads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
