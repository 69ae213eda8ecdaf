/* Optional components and tags, as the host sees them. */
#include "fixture.h"

static void attaching_and_detaching_move_no_row(tw_world *w) {
    tw_table units = define_units(w);
    tw_layout shield = layout_of(w, "shield"), both = TW_LAYOUT(w, .fields = "shield hungry");
    tw_entity e[3];
    int32_t value = 0;
    spawn_numbered(w, units, 3, e);
    expect_error(w, tw_get(w, e[1], shield, &value), TW_ERR_ABSENT, "shield");
    expect_error(w, tw_set(w, e[1], shield, &value), TW_ERR_ABSENT, "shield");
    attach_value(w, e[1], "shield", 20);
    assert_true(tw_has(w, e[1], shield) && !tw_has(w, e[1], both) && !tw_has(w, e[0], shield));
    expect_ok(w, tw_attach(w, e[1], both, NULL));
    assert_true(tw_has(w, e[1], both));
    assert_int_equal(value_of(w, e[1], "shield"), 20);
    expect_ok(w, tw_detach(w, e[1], shield));
    expect_ok(w, tw_detach(w, e[1], shield));
    assert_true(tw_has(w, e[1], layout_of(w, "hungry")) && !tw_has(w, e[1], shield));
    expect_ok(w, tw_attach(w, e[1], shield, NULL));
    assert_int_equal(value_of(w, e[1], "shield"), 7);
    expect_column(w, units, "id.v", 0, 1, 2);
}

static void only_listed_optional_components_come_and_go(tw_world *w) {
    tw_entity entity = spawn_one(w, TW_TABLE(w, .name = "units", .components = "id", .optional = "shield"), 0);
    tw_layout partly_unlisted = TW_LAYOUT(w, .fields = "shield hungry");
    expect_error(w, tw_attach(w, entity, partly_unlisted, NULL), TW_ERR_ABSENT, "units", "hungry");
    assert_false(tw_has(w, entity, layout_of(w, "shield")));
    attach_value(w, entity, "shield", 1);
    expect_error(w, tw_detach(w, entity, TW_LAYOUT(w, .fields = "shield id")), TW_ERR_INVALID, "id");
    assert_true(tw_has(w, entity, layout_of(w, "shield")));
}

static void an_absent_component_reads_as_its_default_and_is_not_written(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity e[3];
    int32_t out[3];
    spawn_numbered(w, units, 3, e);
    attach_value(w, e[1], "shield", 20);
    int32_t lossy[3] = {7, 2, 3};
    expect_error(w, tw_copy_in(w, units, 0, 3, layout_of(w, "shield"), lossy), TW_ERR_ABSENT, "row 2", "shield.v");
    expect_error(w, tw_write_rows(w, units, 0, 3, (const void *[]){NULL, NULL, NULL, lossy, NULL}), TW_ERR_ABSENT,
                 "row 2");
    assert_int_equal(value_of(w, e[1], "shield"), 20);
    expect_ok(w, tw_copy_in(w, units, 0, 3, layout_of(w, "shield"), (int32_t[]){7, 2, 7}));
    expect_ok(w, tw_copy_out(w, units, 0, 3, layout_of(w, "shield"), out));
    assert_memory_equal(out, ((int32_t[]){7, 2, 7}), sizeof out);
    assert_memory_equal(column_copy(w, units, "has(shield)"), ((bool[]){false, true, false}), 3);
}

static void memory_is_taken_only_where_a_component_is_used(tw_world *w) {
    enum { ROWS = 50 * PAGE, WIDTH = 256, PAGE_BYTES = PAGE * WIDTH };
    tw_layout cargo = tw_component(w, "cargo", "v:u8[256]");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .optional = "cargo");
    spawn_numbered(w, units, ROWS, NULL);
    int64_t bare = tw_world_about(w)->bytes;
    assert_in_range(bare, 0, ROWS * WIDTH / 4);
    for (int64_t row = ROWS - 10; row < ROWS; row++) expect_ok(w, tw_attach(w, entity_at(w, units, row), cargo, NULL));
    assert_in_range(tw_world_about(w)->bytes - bare, 10 * WIDTH, 2 * PAGE_BYTES);
}

static void values_follow_their_rows_into_pages_never_used(tw_world *w) {
    enum { ROWS = 3 * PAGE + 5, MOVED = PAGE + 100 };
    tw_table units = define_units(w);
    tw_entity *e = tw_world_alloc(w, ROWS * sizeof *e);
    spawn_numbered(w, units, ROWS, e);
    for (int i = ROWS - MOVED; i < ROWS; i += 3) attach_value(w, e[i], "shield", i);
    expect_ok(w, tw_destroy_many(w, MOVED, e));
    for (int i = MOVED; i < ROWS; i++) {
        bool shielded = i >= ROWS - MOVED && (i - (ROWS - MOVED)) % 3 == 0;
        assert_int_equal(tw_has(w, e[i], layout_of(w, "shield")), shielded);
        if (shielded) assert_int_equal(value_of(w, e[i], "shield"), i);
    }
    spawn_numbered(w, units, MOVED, e);
    for (int i = 0; i < MOVED; i++) assert_false(tw_has(w, e[i], layout_of(w, "shield")));
}

static void tags_empty_tables_and_unused_columns_iterate_and_hash(tw_world *w) {
    tw_table tags = TW_TABLE(w, .name = "tags", .components = "hungry");
    tw_table classic = TW_TABLE(w, .name = "classic", .optional = "id shield hungry");
    TW_TABLE(w, .name = "empty", .components = "hungry shield");
    expect_ok(w, tw_spawn_many(w, tags, 5, TW_NO_LAYOUT, NULL, NULL));
    expect_ok(w, tw_spawn_many(w, classic, 3, TW_NO_LAYOUT, NULL, NULL));
    expect_ok(w, tw_spawn_many(w, classic, 2, layout_of(w, "hungry"), NULL, NULL));
    int64_t hungry = 0, shielded = 0, queried = 0;
    TW_SYSTEM(w, .name = "hungry", .run = count_rows, .with = "hungry", .tables = "classic", .context = &hungry);
    TW_SYSTEM(w, .name = "shielded", .run = count_rows, .writes = "shield", .context = &shielded);
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, TW_QUERY(w, .run = count_rows, .with = "hungry", .context = &queried));
    assert_true(hungry == 2 && shielded == 0 && queried == 7);
    expect_column(w, classic, "shield.v", 7, 7, 7, 7, 7);
    assert_int_not_equal(tw_hash(w), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(attaching_and_detaching_move_no_row),
        WORLD_TEST(only_listed_optional_components_come_and_go),
        WORLD_TEST(an_absent_component_reads_as_its_default_and_is_not_written),
        WORLD_TEST(memory_is_taken_only_where_a_component_is_used),
        WORLD_TEST(values_follow_their_rows_into_pages_never_used),
        EVERY_MODE_TEST(tags_empty_tables_and_unused_columns_iterate_and_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
