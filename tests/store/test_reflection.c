/* What a tool can learn of a world's schema. */
#include "fixture.h"

static void components_list_their_fields(tw_world *w) {
    tw_layout layout = tw_component(w, "bag", "open:bool slots:u16[3]=9 taken:f64@reset");
    tw_resource(w, "clock", "t:f64");
    const tw_component_info *bag = tw_component_at(w, 4);
    assert_string_equal(bag->name, "bag");
    assert_true(bag->layout.id == layout.id && bag->stride == 16 && bag->field_count == 3 && !bag->resource);
    const tw_field_info *slots = tw_field_at(w, 4, 1);
    assert_string_equal(slots->name, "slots");
    assert_true(slots->type == TW_U16 && slots->length == 3 && slots->offset == 2 && !slots->reset);
    assert_memory_equal(slots->default_value, ((uint16_t[]){9, 9, 9}), 6);
    assert_true(tw_field_at(w, 4, 2)->reset);
    assert_true(tw_component_at(w, 5)->resource);
    assert_false(tw_component_at(w, 6) || tw_component_at(w, -1));
    assert_false(tw_field_at(w, 4, 3) || tw_field_at(w, 4, -1) || tw_field_at(w, 6, 0));
}

static void tables_list_their_columns(tw_world *w) {
    tw_component(w, "wild", "");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id wild", .optional = "shield hungry");
    assert_int_equal(tw_table_about(w, units)->columns, 4);
    const tw_column_info *column = tw_column_at(w, units, column_named(w, units, "shield.v"));
    assert_string_equal(column->component, "shield");
    assert_string_equal(column->field, "v");
    assert_true(column->type == TW_I32 && column->length == 1 && column->optional);
    assert_int_equal(*(const int32_t *)column->default_value, 7);
    column = tw_column_at(w, units, column_named(w, units, "has(shield)"));
    assert_true(column->type == TW_BOOL && !column->field);
    assert_null(tw_column_at(w, units, column_named(w, units, "hungry"))->field);
    assert_false(tw_column_at(w, units, column_named(w, units, "id.v"))->optional);
    assert_false(tw_column_at(w, units, 4) || tw_column_at(w, units, -1) || tw_column_at(w, (tw_table){2}, 0));
    assert_true(tw_table_lists(w, units, "wild") && tw_table_lists(w, units, "hungry"));
    assert_false(tw_table_lists(w, units, "hp") || tw_table_lists(w, units, "nothing"));
}

static void tables_report_their_policy(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp", .capacity = 500, .when_full = TW_EVICT,
                              .evict_by = "hp.v", .sort_by = "id.v", .sort_every = 8, .never_reuse = true);
    TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED);
    spawn_numbered(w, units, 500, NULL);
    const tw_table_info *info = tw_table_at(w, 0);
    assert_true(info->table.id == units.id && info->policy == TW_RECYCLE && info->capacity == 500);
    assert_true(info->when_full == TW_EVICT && info->sort_every == 8 && info->never_reuse && !info->observes.id);
    assert_string_equal(info->evict_by, "hp.v");
    assert_true(info->bytes >= 4000 && info->bytes < tw_world_about(w)->bytes);
    info = tw_table_at(w, 1);
    assert_true(info->policy == TW_APPEND && info->keep == 1 && info->observes.id == units.id && !info->sort_by);
    assert_int_equal(info->event, TW_DIED);
    assert_false(tw_table_at(w, 2) || tw_table_at(w, -1) || tw_table_about(w, (tw_table){0}));
}

static void templates_and_modules_are_listed(tw_world *w) {
    tw_table units = define_units(w);
    TW_TEMPLATE(w, .name = "knight", .table = "units", .values = "hp.v=9");
    expect_ok(w, TW_MODULE(w, .name = "index", .kind = "grid", .table = "units", .columns = "id.v", .refresh = idle));
    assert_string_equal(tw_template_at(w, 0)->name, "knight");
    assert_string_equal(tw_template_at(w, 0)->values, "hp.v=9");
    assert_string_equal(tw_module_at(w, 0)->kind, "grid");
    assert_string_equal(tw_module_at(w, 0)->columns, "id.v");
    assert_int_equal(tw_module_at(w, 0)->derived_from.id, units.id);
    assert_false(tw_template_at(w, 1) || tw_module_at(w, 1));
}

static void a_tool_can_hold_two_descriptions_at_once(tw_world *w) {
    tw_table units = define_units(w), log = TW_TABLE(w, .name = "log", .components = "hp", .policy = TW_APPEND);
    const tw_table_info *first = tw_table_about(w, units), *second = tw_table_about(w, log);
    const tw_column_info *id = tw_column_at(w, units, 0), *hp = tw_column_at(w, log, 0);
    const tw_component_info *a = tw_component_at(w, 0), *b = tw_component_at(w, 1);
    assert_string_not_equal(first->name, second->name);
    assert_string_not_equal(id->name, hp->name);
    assert_string_not_equal(a->name, b->name);
}

static tw_entity later(tw_entity entity) { return (tw_entity){entity.bits + (UINT64_C(1) << 32)}; }

static void a_dead_handle_is_told_from_one_not_yet_issued(tw_world *w) {
    for (int never_reuse = 0; never_reuse < 2; never_reuse++) {
        tw_table table =
            TW_TABLE(w, .name = never_reuse ? "once" : "again", .components = "id", .never_reuse = never_reuse);
        tw_entity made[2], next;
        spawn_numbered(w, table, 2, made);
        assert_true(tw_issued(w, made[0]) && !tw_issued(w, later(made[0])));
        assert_false(tw_issued(w, (tw_entity){made[1].bits + 1}));
        assert_int_equal(tw_destroy(w, made[0]), TW_OK);
        assert_true(tw_issued(w, made[0]) && !tw_issued(w, later(made[0])));
        spawn_numbered(w, table, 1, &next);
        assert_true(tw_issued(w, made[0]) && tw_issued(w, next) && !tw_issued(w, later(next)));
    }
    assert_false(tw_issued(w, TW_NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(components_list_their_fields),     WORLD_TEST(tables_list_their_columns),
        WORLD_TEST(tables_report_their_policy),       WORLD_TEST(a_dead_handle_is_told_from_one_not_yet_issued),
        WORLD_TEST(templates_and_modules_are_listed), WORLD_TEST(a_tool_can_hold_two_descriptions_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
