/* See fixture.h. */
#include "fixture.h"

int world_test_set_up(void **state) {
    world_test *test = *state;
    test->desc.size = sizeof test->desc;
    test->desc.resize = test_resize;
    test->desc.resize_context = &test->allocator;
    test->world = with_components(tw_world_new(&test->desc));
    return 0;
}

void world_test_run(void **state) {
    world_test *test = *state;
    test->run(test->world);
}

int world_test_tear_down(void **state) {
    world_test *test = *state;
    tw_world_free(test->world);
    expect_all_freed(&test->allocator);
    return 0;
}

tw_world *with_components(tw_world *w) {
    tw_component(w, "id", "v:i32");
    tw_component(w, "hp", "v:i32");
    tw_component(w, "shield", "v:i32=7");
    tw_component(w, "hungry", NULL);
    expect_ok(w, tw_world_status(w));
    return w;
}

tw_table define_units(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp", .optional = "shield hungry");
    expect_ok(w, tw_world_status(w));
    return units;
}

void idle(tw_batch *b) { (void)b; }

void count_rows(tw_batch *b) { *(int64_t *)b->context += b->count; }

tw_layout layout_of(tw_world *w, const char *component) {
    tw_layout layout = tw_find_layout(w, component);
    assert_int_not_equal(layout.id, 0);
    return layout;
}

static int32_t *next_numbers(tw_world *w, tw_table table, int64_t count) {
    int32_t *ids = test_malloc((size_t)(count + 1) * sizeof *ids);
    int64_t first = tw_rows(w, table);
    for (int64_t i = 0; i < count; i++) ids[i] = (int32_t)(first + i);
    return ids;
}

void spawn_numbered(tw_world *w, tw_table table, int64_t count, tw_entity *out) {
    int32_t *ids = next_numbers(w, table, count);
    tw_status status = tw_spawn_many(w, table, count, layout_of(w, "id"), ids, out);
    test_free(ids);
    expect_ok(w, status);
}

void emit_numbered(tw_world *w, tw_table table, int64_t count) {
    int32_t *ids = next_numbers(w, table, count);
    tw_status status = tw_emit_many(w, table, count, layout_of(w, "id"), ids);
    test_free(ids);
    expect_ok(w, status);
}

tw_entity spawn_one(tw_world *w, tw_table table, int32_t id) {
    tw_entity entity = TW_NULL;
    expect_ok(w, tw_spawn(w, table, layout_of(w, "id"), &id, &entity));
    return entity;
}

tw_entity entity_at(tw_world *w, tw_table table, int64_t row) {
    tw_entity entity = TW_NULL;
    expect_ok(w, tw_copy_entities(w, table, row, 1, &entity));
    return entity;
}

int32_t value_of(tw_world *w, tw_entity entity, const char *component) {
    int32_t value = INT32_MIN;
    expect_ok(w, tw_get(w, entity, layout_of(w, component), &value));
    return value;
}

void set_value(tw_world *w, tw_entity entity, const char *component, int32_t value) {
    expect_ok(w, tw_set(w, entity, layout_of(w, component), &value));
}

void attach_value(tw_world *w, tw_entity entity, const char *component, int32_t value) {
    expect_ok(w, tw_attach(w, entity, layout_of(w, component), &value));
}

int32_t column_named(tw_world *w, tw_table table, const char *name) {
    for (int32_t i = 0; tw_column_at(w, table, i); i++)
        if (strcmp(tw_column_at(w, table, i)->name, name) == 0) return i;
    fail_msg("no column is named %s", name);
    return -1;
}

static int64_t rows_held(tw_world *w, tw_table table) {
    return tw_rows(w, table) - tw_table_about(w, table)->first_row;
}

const void *column_copy(tw_world *w, tw_table table, const char *name) {
    int32_t column = column_named(w, table, name);
    int64_t count = rows_held(w, table);
    const tw_column_info *info = tw_column_at(w, table, column);
    void *copy = tw_world_alloc(w, (size_t)(count + 1) * (size_t)info->length * tw_type_size(info->type));
    assert_non_null(copy);
    expect_ok(w, tw_copy_column(w, table, column, tw_rows(w, table) - count, count, copy));
    return copy;
}

void expect_column_at(tw_world *w, tw_table table, const char *name, const int32_t *values, int count, int line) {
    if (rows_held(w, table) != count) fail_msg("line %d: %d rows, wanted %d", line, (int)rows_held(w, table), count);
    const int32_t *got = column_copy(w, table, name);
    for (int i = 0; i < count; i++)
        if (got[i] != values[i]) fail_msg("line %d: %s[%d] is %d, wanted %d", line, name, i, got[i], values[i]);
}
