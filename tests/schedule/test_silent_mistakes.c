/* Mistakes that would otherwise do nothing, without a word. */
#include "fixture.h"

static void a_system_that_matches_no_table_is_refused(tw_world *w) {
    TW_TABLE(w, .name = "named", .components = "id");
    TW_TABLE(w, .name = "mortal", .components = "hp");
    TW_SYSTEM(w, .name = "both", .run = idle, .reads = "id", .writes = "hp");
    expect_error(w, tw_build(w), TW_ERR_INVALID, "\"both\"", "would never run");
}

static void the_layout_of_a_mistyped_name_is_refused(tw_world *w) {
    tw_table units = define_units(w);
    tw_layout typo = tw_find_layout(w, "hq");
    tw_entity unit;
    int32_t value = 1;
    expect_ok(w, tw_spawn(w, units, TW_NO_LAYOUT, NULL, &unit));
    expect_error(w, tw_spawn(w, units, typo, &value, NULL), TW_ERR_INVALID, "TW_NO_LAYOUT");
    expect_error(w, tw_get(w, unit, typo, &value), TW_ERR_INVALID, "TW_NO_LAYOUT");
    expect_error(w, tw_get_many(w, 1, &unit, typo, &value, NULL), TW_ERR_INVALID, "TW_NO_LAYOUT");
    expect_error(w, tw_set(w, unit, typo, &value), TW_ERR_INVALID, "TW_NO_LAYOUT");
    expect_error(w, tw_attach(w, unit, typo, NULL), TW_ERR_INVALID, "TW_NO_LAYOUT");
    expect_error(w, tw_detach(w, unit, typo), TW_ERR_INVALID, "TW_NO_LAYOUT");
    expect_error(w, tw_copy_out(w, units, 0, 1, typo, &value), TW_ERR_INVALID, "TW_NO_LAYOUT");
    expect_error(w, tw_copy_in(w, units, 0, 1, typo, &value), TW_ERR_INVALID, "TW_NO_LAYOUT");
    assert_false(tw_has(w, unit, typo));
    assert_int_equal(tw_rows(w, units), 1);
}

static void spawn_what_the_table_lacks(tw_world *w, tw_settings *s) {
    (void)s;
    tw_spawn(w, TW_TABLE(w, .name = "named", .components = "id"), tw_find_layout(w, "hp"), &(int32_t){1}, NULL);
}

static void a_failed_call_fails_the_set_up(tw_world *w) {
    const tw_model model = TW_MODEL(.name = "careless", .set_up = spawn_what_the_table_lacks);
    expect_error(w, TW_LOAD_MODEL(w, .model = &model), TW_ERR_ABSENT, "does not list \"hp\"");
}

static void shield_the_first(tw_batch *b) { tw_batch_attach(b, "shield", tw_entities(b)[0], NULL); }

static void attaching_takes_the_name_of_the_component(tw_world *w) {
    tw_entity unit = spawn_one(w, define_units(w), 1);
    TW_SYSTEM(w, .name = "right", .run = shield_the_first, .tables = "units", .adds = "has(shield)");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(value_of(w, unit, "shield"), 7);
    TW_SYSTEM(w, .name = "wrong", .run = shield_the_first, .tables = "units", .adds = "shield");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "\"wrong\"", "has(component)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_system_that_matches_no_table_is_refused), WORLD_TEST(the_layout_of_a_mistyped_name_is_refused),
        WORLD_TEST(a_failed_call_fails_the_set_up), WORLD_TEST(attaching_takes_the_name_of_the_component)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
