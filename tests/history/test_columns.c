/* The host's calls that take whole columns, and tw_clear. */
#include "fixture.h"

typedef const void *column_list[8];

static void rows_are_added_by_column_with_defaults_for_the_rest(tw_world *w) {
    tw_table units = define_units(w);
    tw_table born = TW_OBSERVER(w, .name = "born", .table = "units", .event = TW_SPAWNED, .copy = "id");
    column_list columns = {0};
    tw_entity e[3];
    columns[column_named(w, units, "id.v")] = (const int32_t[]){4, 5, 6};
    columns[column_named(w, units, "has(shield)")] = (const bool[]){true, false, true};
    expect_ok(w, tw_add_rows(w, units, 3, columns, e));
    columns[column_named(w, units, "shield.v")] = (const int32_t[]){1, 2, 3};
    expect_ok(w, tw_add_rows(w, units, 2, columns, NULL));
    expect_ok(w, tw_add_rows(w, units, 0, columns, NULL));
    expect_column(w, units, "id.v", 4, 5, 6, 4, 5);
    expect_column(w, units, "hp.v", 0, 0, 0, 0, 0);
    expect_column(w, units, "shield.v", 7, 7, 7, 1, 7);
    expect_column(w, born, "id.v", 4, 5, 6, 4, 5);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(value_of(w, e[i], "id"), 4 + i);
        assert_int_equal(tw_has(w, e[i], layout_of(w, "shield")), i != 1);
    }
}

static void adding_by_column_obeys_each_policy(tw_world *w) {
    tw_table few = TW_TABLE(w, .name = "few", .components = "id", .capacity = 4, .when_full = TW_REFUSE);
    tw_table best =
        TW_TABLE(w, .name = "best", .components = "id", .capacity = 4, .when_full = TW_EVICT, .evict_by = "id.v");
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    tw_table fixed = TW_TABLE(w, .name = "fixed", .components = "id", .policy = TW_CONSTANT);
    const column_list columns = {(const int32_t[]){1, 2, 3}};
    tw_resource(w, "clock", "t:i32");
    for (uint32_t id = few.id; id <= fixed.id; id++) expect_ok(w, tw_add_rows(w, (tw_table){id}, 3, columns, NULL));
    expect_ok(w, tw_step(w, 1));
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_add_rows(w, few, 3, columns, NULL), TW_ERR_FULL, "few");
    expect_error(w, tw_add_rows(w, fixed, 3, columns, NULL), TW_ERR_STATE, "fixed");
    expect_error(w, tw_add_rows(w, tw_find_table(w, "clock"), 1, columns, NULL), TW_ERR_INVALID, "clock");
    expect_error(w, tw_add_rows(w, log, -1, columns, NULL), TW_ERR_INVALID, "-1");
    expect_error(w, tw_add_rows(w, (tw_table){99}, 1, columns, NULL), TW_ERR_NOT_FOUND, "99");
    assert_int_equal(tw_hash(w), hash);
    expect_ok(w, tw_add_rows(w, best, 3, columns, NULL));
    expect_ok(w, tw_add_rows(w, log, 2, columns, NULL));
    expect_column(w, log, "id.v", 1, 2, 3, 1, 2);
    assert_int_equal(tw_table_about(w, best)->evicted, 2);
}

static void writing_by_column_attaches_detaches_and_is_observed(tw_world *w) {
    tw_table units = define_units(w);
    tw_table hurt =
        TW_OBSERVER(w, .name = "hurt", .table = "units", .event = TW_CHANGED, .column = "hp.v", .copy = "id");
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    column_list columns = {0};
    tw_entity e[4];
    spawn_numbered(w, units, 4, e);
    emit_numbered(w, log, 1);
    attach_value(w, e[2], "shield", 50);
    columns[column_named(w, units, "hp.v")] = (const int32_t[]){8, 0, 9};
    columns[column_named(w, units, "has(shield)")] = (const bool[]){true, false, false};
    columns[column_named(w, units, "shield.v")] = (const int32_t[]){1, 2, 3};
    expect_error(w, tw_write_rows(w, units, 2, 3, columns), TW_ERR_INVALID, "units");
    expect_error(w, tw_write_rows(w, log, 0, 1, (column_list){&(int32_t){1}}), TW_ERR_INVALID, "log");
    expect_ok(w, tw_write_rows(w, units, 1, 3, columns));
    expect_column(w, units, "id.v", 0, 1, 2, 3);
    expect_column(w, units, "hp.v", 0, 8, 0, 9);
    expect_column(w, units, "shield.v", 7, 1, 7, 7);
    expect_column(w, hurt, "id.v", 1, 3);
    assert_false(tw_has(w, e[2], layout_of(w, "shield")));
}

static void clearing_kills_entities_and_spares_a_running_log(tw_world *w) {
    tw_table units = define_units(w);
    tw_table died = TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED, .copy = "id");
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    tw_table fixed = TW_TABLE(w, .name = "fixed", .components = "id", .policy = TW_CONSTANT);
    tw_table scratch = TW_TABLE(w, .name = "scratch", .components = "id", .policy = TW_SCRATCH);
    tw_entity e[3];
    spawn_numbered(w, units, 3, e);
    expect_ok(w, tw_clear(w, units));
    expect_ok(w, tw_clear(w, units));
    expect_column(w, died, "id.v", 0, 1, 2);
    for (int i = 0; i < 3; i++) assert_false(tw_alive(w, e[i]));
    for (uint32_t id = log.id; id <= scratch.id; id++) {
        emit_numbered(w, (tw_table){id}, PAGE + 1);
        expect_ok(w, tw_clear(w, (tw_table){id}));
        emit_numbered(w, (tw_table){id}, 2);
        expect_column(w, ((tw_table){id}), "id.v", 0, 1);
    }
    expect_ok(w, tw_step(w, 1));
    expect_error(w, tw_clear(w, log), TW_ERR_STATE, "log");
    expect_error(w, tw_clear(w, fixed), TW_ERR_STATE, "fixed");
    expect_ok(w, tw_clear(w, scratch));
    emit_numbered(w, scratch, 1);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, scratch, "id.v", 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(rows_are_added_by_column_with_defaults_for_the_rest),
        WORLD_TEST(adding_by_column_obeys_each_policy),
        WORLD_TEST(writing_by_column_attaches_detaches_and_is_observed),
        WORLD_TEST(clearing_kills_entities_and_spares_a_running_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
