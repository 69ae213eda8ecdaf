/* Loading a model: how settings are read, replaced and refused. */
#include "allocator.h"
#include "expect.h"

#include <math.h>
#include <stdio.h>

#define NUMBER(name, value) ((tw_setting){.key = (name), .number = (value)})
#define INTEGER(name, value) ((tw_setting){.key = (name), .kind = TW_SETTING_INTEGER, .integer = (value)})
#define BOOL(name, value) ((tw_setting){.key = (name), .kind = TW_SETTING_BOOL, .integer = (value)})
#define STRING(name, value) ((tw_setting){.key = (name), .kind = TW_SETTING_STRING, .string = (value)})
#define TABLE(name) ((tw_setting){.key = (name), .kind = TW_SETTING_TABLE})
#define SETTINGS(...) (const tw_setting[]){__VA_ARGS__}, LENGTH(((const tw_setting[]){__VA_ARGS__}))
#define COUNT INTEGER("herd.count", 5)

typedef struct farm {
    int64_t count, wells;
    double speed, depths[3];
    bool fenced;
    char name[16];
} farm;

static void read_farm(tw_world *w, tw_settings *s) {
    (void)w;
    farm *f = tw_model_context(s);
    f->count = tw_need_integer(s, "herd.count", 0, INT64_MAX);
    f->speed = tw_number_or(s, "herd.speed", 8, 0, 100);
    f->fenced = tw_bool_or(s, "fenced", false);
    snprintf(f->name, sizeof f->name, "%s", tw_string_or(s, "name", "home"));
    f->wells = tw_list_length(s, "wells", 0, LENGTH(f->depths));
    for (int64_t i = 0; i < f->wells; i++) f->depths[i] = tw_need_number(tw_list_item(s, "wells", i), "depth", 0, 50);
    if (f->count == 13) tw_reject(s, "herd.count", "is %d, which is unlucky", 13);
}

static tw_status load(tw_world *w, farm *out, const tw_setting *settings, int count) {
    const tw_model model = TW_MODEL(.name = "farm", .set_up = read_farm, .context = out);
    return TW_LOAD_MODEL(w, .model = &model, .settings = settings, .count = count, .source = "farm.lua",
                         .host_keys = "seed, ticks");
}

static farm loaded(const tw_setting *settings, int count) {
    farm f = {0};
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, load(w, &f, settings, count));
    tw_world_free(w);
    return f;
}

static void expect_message(const char *words, const tw_setting *settings, int count) {
    tw_world *w = tw_world_new(NULL);
    expect_error(w, load(w, &(farm){0}, settings, count), TW_ERR_INVALID, words);
    tw_world_free(w);
}

static void values_and_fallbacks_reach_the_model(void **state) {
    (void)state;
    farm f = loaded(SETTINGS(INTEGER("herd.count", INT64_MAX), INTEGER("herd.speed", 100), BOOL("fenced", true),
                             STRING("name", "hill"), NUMBER("wells[2].depth", 2.5), NUMBER("wells.1.depth", 0)));
    assert_true(f.count == INT64_MAX && f.speed == 100 && f.fenced);
    assert_true(f.wells == 2 && f.depths[0] == 0 && f.depths[1] == 2.5);
    assert_string_equal(f.name, "hill");

    f = loaded(SETTINGS(NUMBER("herd.count", 1e6), INTEGER("ticks", 1)));
    assert_true(f.count == 1000000 && f.speed == 8 && !f.fenced && f.wells == 0);
    assert_string_equal(f.name, "home");
}

static void a_later_setting_replaces_all_at_and_below_its_key(void **state) {
    (void)state;
    assert_int_equal(loaded(SETTINGS(STRING("herd.count", "bad"), COUNT)).count, 5);
    assert_int_equal(loaded(SETTINGS(NUMBER("herd", 1), COUNT)).count, 5);
    assert_int_equal(loaded(SETTINGS(COUNT, NUMBER("wells.1.depth", 1), TABLE("wells"))).wells, 0);
    farm f = loaded(SETTINGS(COUNT, NUMBER("wells.1.depth", 1), NUMBER("wells.2.depth", 2), TABLE("wells"),
                             NUMBER("wells.1.depth", 3)));
    assert_true(f.wells == 1 && f.depths[0] == 3);
}

static void a_bad_value_is_named_with_its_source_and_key(void **state) {
    (void)state;
    expect_message("farm.lua: herd.count is missing", NULL, 0);
    expect_message("herd.count must be an integer of at least 0", SETTINGS(INTEGER("herd.count", -1)));
    expect_message("not 2.5", SETTINGS(NUMBER("herd.count", 2.5)));
    expect_message("herd.count must be", SETTINGS(NUMBER("herd.count", 0x1p63)));
    expect_message("not NaN", SETTINGS(NUMBER("herd.count", NAN)));
    expect_message("herd.speed must be a number from 0 to 100, not NaN", SETTINGS(COUNT, NUMBER("herd.speed", NAN)));
    expect_message("not 100.5", SETTINGS(COUNT, NUMBER("herd.speed", 100.5)));
    expect_message("not the string \"4\"", SETTINGS(COUNT, STRING("herd.speed", "4")));
    expect_message("fenced must be true or false, not 1", SETTINGS(COUNT, INTEGER("fenced", 1)));
    expect_message("name must be a string, not a table", SETTINGS(COUNT, NUMBER("name.first", 1)));
    expect_message("herd must be a table, not true", SETTINGS(COUNT, BOOL("herd", true)));
    expect_message("farm.lua: herd.count is 13, which is unlucky", SETTINGS(INTEGER("herd.count", 13)));
    expect_message("a flag: herd.speed", SETTINGS(COUNT, {.key = "herd.speed", .number = -1, .source = "a flag"}));
}

static void a_list_is_whole_and_within_its_length(void **state) {
    (void)state;
    expect_message("wells must be a list, not 3", SETTINGS(COUNT, NUMBER("wells", 3)));
    expect_message("has wells.depth and no item 1", SETTINGS(COUNT, NUMBER("wells.depth", 3)));
    expect_message("has wells.3 and no item 2", SETTINGS(COUNT, TABLE("wells.1"), TABLE("wells.3")));
    expect_message("wells.1.depth is missing", SETTINGS(COUNT, TABLE("wells.1")));
    expect_message("from 0 to 3 items, not 4",
                   SETTINGS(COUNT, TABLE("wells.1"), TABLE("wells.2"), TABLE("wells.3"), TABLE("wells.4")));
}

static void an_unknown_key_gets_the_nearest(void **state) {
    (void)state;
    expect_message("\"herd.sped\"; did you mean \"herd.speed\"?", SETTINGS(COUNT, NUMBER("herd.sped", 1)));
    expect_message("\"herd.cuont\"; did you mean \"herd.count\"?", SETTINGS(INTEGER("herd.cuont", 1)));
    expect_message("\"heard\"; did you mean \"herd\"?", SETTINGS(INTEGER("heard.count", 1)));
    expect_message("\"speed\"; did you mean \"herd.speed\"?", SETTINGS(COUNT, NUMBER("speed", 1)));
    expect_message("\"tick\"; did you mean \"ticks\"?", SETTINGS(COUNT, NUMBER("tick", 1)));
    expect_message("\"herd.altitude\"; the keys there are", SETTINGS(COUNT, NUMBER("herd.altitude", 1)));
}

static void a_malformed_setting_is_refused(void **state) {
    (void)state;
    static const char *const keys[] = {"a..b", ".a", "a.", "a[1", "a]", "a[]", "a[1]b"};
    for (int i = 0; i < LENGTH(keys); i++) expect_message("is not a key", SETTINGS(COUNT, NUMBER(keys[i], 1)));
    expect_message("has no key", SETTINGS(COUNT, NUMBER(NULL, 1)));
    expect_message("NULL string", SETTINGS(COUNT, STRING("name", NULL)));
    expect_message("at NULL", NULL, 1);

    char key[TW_MAX_KEY + 2] = "";
    memset(key, 'k', TW_MAX_KEY);
    expect_message("unknown key", SETTINGS(COUNT, NUMBER(key, 1)));
    key[TW_MAX_KEY] = 'k';
    expect_message("longer than the limit", SETTINGS(COUNT, NUMBER(key, 1)));
}

static void a_model_is_checked_before_it_is_called(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_model model = TW_MODEL(.name = "farm");
    expect_error(w, tw_load_model(w, NULL), TW_ERR_INVALID, "a descriptor");
    tw_clear_error(w);
    expect_error(w, TW_LOAD_MODEL(w, .model = &model), TW_ERR_INVALID, "set_up");
    tw_clear_error(w);
    model.abi++;
    expect_error(w, TW_LOAD_MODEL(w, .model = &model), TW_ERR_UNSUPPORTED, "build it again");
    assert_int_equal(load(NULL, NULL, SETTINGS(COUNT)), TW_ERR_MEMORY);
    tw_world_free(w);
}

static void each_allocation_can_fail_without_a_leak(void **state) {
    (void)state;
    for (int64_t nth = 1;; nth++) {
        test_allocator allocator = {.refuse_at = nth};
        tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &allocator);
        tw_status status = load(w, &(farm){0}, SETTINGS(COUNT, NUMBER("wells.1.depth", 1), STRING("name", "hill")));
        tw_world_free(w);
        expect_all_freed(&allocator);
        assert_int_equal(status, allocator.refusals ? TW_ERR_MEMORY : TW_OK);
        if (!allocator.refusals) break;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_fallbacks_reach_the_model),
        cmocka_unit_test(a_later_setting_replaces_all_at_and_below_its_key),
        cmocka_unit_test(a_bad_value_is_named_with_its_source_and_key),
        cmocka_unit_test(a_list_is_whole_and_within_its_length),
        cmocka_unit_test(an_unknown_key_gets_the_nearest),
        cmocka_unit_test(a_malformed_setting_is_refused),
        cmocka_unit_test(a_model_is_checked_before_it_is_called),
        cmocka_unit_test(each_allocation_can_fail_without_a_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
