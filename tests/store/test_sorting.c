/* Sorting rows: stable, for every type of key, with handles and optional components following. */
#include "fixture.h"

#include <math.h>
#include <stdio.h>

enum { ROWS = 2 * PAGE + 77 };

/* Sorts by keys that are already in the table, and checks order and stability. `rank` gives each id's true order. */
static void expect_sorted(tw_world *w, tw_table table, const int32_t *rank, int count) {
    tw_entity *before = tw_world_alloc(w, (size_t)count * sizeof *before);
    expect_ok(w, tw_copy_entities(w, table, 0, count, before));
    for (int i = 0; i < count; i += 50) attach_value(w, before[i], "shield", i);
    expect_ok(w, tw_sort(w, table));
    const int32_t *id = column_copy(w, table, "id.v");
    for (int i = 1; i < count; i++)
        assert_true(rank[id[i - 1]] < rank[id[i]] || (rank[id[i - 1]] == rank[id[i]] && id[i - 1] < id[i]));
    for (int i = 0; i < count; i++) {
        assert_int_equal(value_of(w, before[i], "id"), i);
        assert_int_equal(tw_has(w, before[i], layout_of(w, "shield")), i % 50 == 0);
        if (i % 50 == 0) assert_int_equal(value_of(w, before[i], "shield"), i);
    }
}

/* A table named for the type, of `count` rows with these keys. */
static tw_table keyed_table(tw_world *w, const char *type, const void *keys, int count) {
    char field[16], components[16], sort_by[16];
    snprintf(field, sizeof field, "k:%s", type);
    snprintf(components, sizeof components, "id %s", type);
    snprintf(sort_by, sizeof sort_by, "%s.k", type);
    tw_layout key = tw_component(w, type, field);
    tw_table table = TW_TABLE(w, .name = type, .components = components, .optional = "shield", .sort_by = sort_by);
    spawn_numbered(w, table, count, NULL);
    expect_ok(w, tw_copy_in(w, table, 0, count, key, keys));
    return table;
}

static void every_number_type_sorts_stably(tw_world *w) {
    static int32_t rank[ROWS];
    for (uint64_t i = 0; i < ROWS; i++) rank[i] = (int32_t)tw_random_below(7, i, 0, 256);
        /* The keys span the type's whole range, negative half included. */
#define SORT_BY(suffix, T, type)                                                                                       \
    {                                                                                                                  \
        static T keys[ROWS];                                                                                           \
        double lowest = (double)(T)-1 < 0 ? -128 : 0, step = ldexp(1, 8 * (int)sizeof(T) - 8);                         \
        for (int i = 0; i < ROWS; i++) keys[i] = (T)((lowest + rank[i]) * step);                                       \
        expect_sorted(w, keyed_table(w, #suffix, keys, ROWS), rank, ROWS);                                             \
    }
    TW_NUMBER_TYPES(SORT_BY)
}

static void a_large_table_sorts(tw_world *w) {
    static int32_t keys[LARGE + 100];
    for (int i = 0; i < LENGTH(keys); i++) keys[i] = (int32_t)tw_random_u64(7, (uint64_t)i / 2, 0);
    expect_sorted(w, keyed_table(w, "i32", keys, LENGTH(keys)), keys, LENGTH(keys));
}

/* The hash treats all NaNs as one, so their sign, which differs between processors, must not order rows. */
static void every_nan_sorts_last(tw_world *w) {
    const float keys[] = {NAN, INFINITY, -NAN, -INFINITY, 1e-40f, NAN, -1};
    expect_sorted(w, keyed_table(w, "f32", keys, LENGTH(keys)), (int32_t[]){4, 3, 4, 0, 2, 4, 1}, LENGTH(keys));
}

static void rows_with_a_component_can_come_first(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .optional = "shield", .sort_by = "shield");
    static int32_t rank[ROWS];
    for (int i = 0; i < ROWS; i++) rank[i] = i % 50 != 0;
    spawn_numbered(w, units, ROWS, NULL);
    expect_sorted(w, units, rank, ROWS);
}

static void negate(tw_batch *b) {
    int32_t *id = tw_write_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) id[i] = -id[i];
}

static void a_table_sorts_itself_every_nth_tick(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .sort_by = "id.v", .sort_every = 3);
    spawn_numbered(w, units, 3, NULL);
    tw_commit_point(w, "early");
    TW_SYSTEM(w, .name = "negate", .run = negate, .writes = "id.v");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "id.v", -2, -1, 0);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "id.v", 2, 1, 0);
    expect_ok(w, tw_step(w, 2));
    expect_column(w, units, "id.v", 0, 1, 2);
}

static void sorting_needs_a_key_but_no_rows(tw_world *w) {
    expect_error(w, tw_sort(w, define_units(w)), TW_ERR_INVALID, "units", "sort_by");
    expect_ok(w, tw_sort(w, TW_TABLE(w, .name = "empty", .components = "id", .sort_by = "id.v")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_number_type_sorts_stably),
        WORLD_TEST(a_large_table_sorts),
        THREADED_TEST(a_large_table_sorts),
        WORLD_TEST(every_nan_sorts_last),
        WORLD_TEST(rows_with_a_component_can_come_first),
        EVERY_MODE_TEST(a_table_sorts_itself_every_nth_tick),
        WORLD_TEST(sorting_needs_a_key_but_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
