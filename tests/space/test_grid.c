/* A grid in a running world: the known faults of spatial indexes, a batch's own rows as probes, and refusals. */
#include "scene.h"

#include <stdio.h>

/* One probe, and a copy of what it found. */
typedef struct look {
    float x, y, radius;
    tw_row nearest;
    float distance2;
    int count;
    neighbour within[4];
} look;

static void look_around(tw_batch *b) {
    look *l = b->context;
    tw_nearest_rows nearest = tw_nearest(b, "grid", l->radius, TW_PROBES(.count = 1, .x = &l->x, .y = &l->y));
    tw_neighbours all = tw_within(b, "grid", l->radius, TW_PROBES(.count = 1, .x = &l->x, .y = &l->y));
    if (nearest.count == 0 || all.count == 0) return;
    l->nearest = nearest.row[0];
    l->distance2 = nearest.distance2[0];
    l->count = (int)all.start[1];
    for (int k = 0; k < l->count && k < 4; k++)
        l->within[k] = (neighbour){all.row[k], all.distance2[k], {all.dx[k], all.dy[k], 0}};
}

static look look_from(tw_world *w, float x, float y, float radius) {
    look l = {.x = x, .y = y, .radius = radius, .count = -1};
    assert_ok(w, TW_QUERY(w, .run = look_around, .context = &l));
    return l;
}

static tw_world *torus_of_ten(point *points, int count, tw_entity *entities) {
    tw_world *w = tw_world_new(NULL);
    assert_ok(w, load_scene(w, &(scene){.dims = 2, .wrap = true, .extent = {10, 10}, .count = count, .points = points},
                            entities));
    return w;
}

static void a_radius_over_the_torus_finds_each_once(void **state) {
    (void)state;
    tw_world *w = torus_of_ten((point[]){{{9, 9}}, {{1, 1}}, {{6, 1}}}, 3, NULL);
    const float radii[] = {5.5f, 11, 1000, INFINITY};
    for (int i = 0; i < 4; i++) {
        look l = look_from(w, 1, 1, radii[i]);
        assert_int_equal(l.count, 3);
        for (int k = 0; k < 3; k++) assert_int_equal(l.within[k].row, k);
    }
    tw_world_free(w);
}

static void positions_on_the_edges_wrap(void **state) {
    (void)state;
    tw_world *w = torus_of_ten((point[]){{{5, 5}}, {{-1e-17f, 10}}, {{10, -1e-17f}}, {{-30, 50}}}, 4, NULL);
    assert_int_equal(look_from(w, 0, 0, 0).count, 3);
    assert_int_equal(look_from(w, 10, -1e-17f, 0).count, 3);
    assert_int_equal(look_from(w, 10, 10, 0).nearest, 1);
    tw_world_free(w);
}

static void the_seam_is_crossed_the_short_way(void **state) {
    (void)state;
    tw_world *w = torus_of_ten((point[]){{{2, 9.5f}}, {{9.75f, 0.5f}}}, 2, NULL);
    look l = look_from(w, 0.25f, 9.5f, 1.5f);
    assert_int_equal(l.nearest, 1);
    assert_true(l.distance2 == 1.25f);
    assert_int_equal(l.count, 1);
    assert_true(l.within[0].offset[0] == -0.5f && l.within[0].offset[1] == 1);
    tw_world_free(w);
}

static void drift(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += *(const float *)b->context;
}

static void a_written_position_is_found_where_it_now_is(void **state) {
    (void)state;
    tw_entity e;
    tw_world *w = torus_of_ten((point[]){{{1, 0}}}, 1, &e);
    look before = {.radius = INFINITY}, after = {.radius = INFINITY};
    TW_SYSTEM(w, .name = "before", .kind = TW_TABLE_SYSTEM, .reads = "grid", .run = look_around, .context = &before);
    TW_SYSTEM(w, .name = "drift", .writes = "pos.x", .run = drift, .context = &(float){1});
    TW_SYSTEM(w, .name = "after", .kind = TW_TABLE_SYSTEM, .reads = "grid", .run = look_around, .context = &after);
    assert_ok(w, tw_step(w, 2));
    assert_true(before.distance2 == 4 && after.distance2 == 9);

    tw_layout pos = tw_find_layout(w, "pos");
    assert_ok(w, tw_set(w, e, pos, &(point){{0, 4}}));
    assert_true(look_from(w, 0, 0, INFINITY).distance2 == 16);
    assert_ok(w, tw_spawn(w, tw_table_of(e), pos, &(point){{0, 2}}, NULL));
    assert_int_equal(look_from(w, 0, 0, INFINITY).nearest, 1);
    assert_ok(w, tw_destroy(w, e));
    assert_int_equal(look_from(w, 0, 0, INFINITY).nearest, 0);
    tw_world_free(w);
}

static void writing_what_a_grid_indexes_while_reading_it_is_refused(void **state) {
    (void)state;
    tw_world *w = torus_of_ten(NULL, 0, NULL);
    TW_SYSTEM(w, .name = "drift", .reads = "grid", .writes = "pos.x", .run = drift);
    assert_int_equal(tw_build(w), TW_ERR_OWNERSHIP);
    tw_world_free(w);
}

static void a_bad_position_names_its_entity(void **state) {
    (void)state;
    const float values[] = {NAN, -NAN, INFINITY, -INFINITY, 1e30f};
    const char *const texts[] = {"NaN", "NaN", "infinity", "-infinity", "1e+30"};
    enum { COUNT = 9000, BAD = 8765 };
    static point points[COUNT];
    static tw_entity entities[COUNT];
    for (int i = 0; i < 10; i++) {
        for (int k = 0; k < COUNT; k++) points[k] = (point){{(float)k, k < BAD ? 1 : values[i / 2]}};
        tw_world *w = TW_WORLD(.threads = 1 + i % 2, .always_split = true);
        scene s = {.dims = 2, .wrap = i % 3, .extent = {10, 10}, .count = COUNT, .points = points};
        assert_ok(w, load_scene(w, &s, entities));
        TW_SYSTEM(w, .name = "look", .kind = TW_TABLE_SYSTEM, .reads = "grid", .run = look_around,
                  .context = &(look){0});
        assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
        char expected[128];
        (void)snprintf(expected, sizeof expected, "\"points\" in slot %u, generation %u has pos.y = %s;",
                       (unsigned)tw_slot_of(entities[BAD]), (unsigned)tw_generation_of(entities[BAD]), texts[i / 2]);
        assert_error_says(w, expected);
        tw_world_free(w);
    }
}

static void a_bad_position_names_where_a_moved_entity_was_born(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_entity e;
    assert_ok(w, load_scene(w, &(scene){.dims = 2}, NULL));
    tw_table eggs = TW_TABLE(w, .name = "eggs", .components = "pos");
    TW_SYSTEM(w, .name = "look", .kind = TW_TABLE_SYSTEM, .reads = "grid", .run = look_around, .context = &(look){0});
    assert_ok(w, tw_spawn(w, eggs, tw_find_layout(w, "pos"), &(point){{NAN}}, &e));
    assert_ok(w, tw_step(w, 1));
    assert_ok(w, tw_move(w, e, tw_find_table(w, "points")));
    assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
    assert_error_says(w, "the entity of \"points\" born in \"eggs\" in slot 0, generation 1 has pos.x = NaN");
    tw_world_free(w);
}

static void a_query_works_again_once_the_position_is_mended(void **state) {
    (void)state;
    tw_entity e;
    tw_world *w = torus_of_ten((point[]){{{NAN, 0}}}, 1, &e);
    for (int i = 0; i < 2; i++) assert_int_equal(TW_QUERY(w, .run = look_around, .context = &(look){0}), TW_ERR_FAILED);
    assert_ok(w, tw_set(w, e, tw_find_layout(w, "pos"), &(point){{3, 0}}));
    assert_true(look_from(w, 0, 0, 5).distance2 == 9);
    tw_world_free(w);
}

/* ---- A batch's own rows as probes. pos.z, which a 2D grid ignores, holds the row that a probe must skip. ---- */

#define CROWD 2500

typedef struct census {
    scene scene;
    bool checked[CROWD];
} census;

static void check_own_rows(tw_batch *b) {
    census *c = b->context;
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y"), *own = tw_read_f32(b, "pos.z");
    neighbour *expected = tw_scratch(b, CROWD * sizeof *expected);
    tw_nearest_rows nearest = tw_nearest(b, "grid", 1, TW_PROBES(.skip_self = true));
    tw_neighbours within = tw_within(b, "grid", 1, TW_PROBES(.skip_self = true));
    for (int64_t i = 0; i < b->count; i++) {
        int count = brute_force(&c->scene, (point){{x[i], y[i]}}, 1, (tw_row)own[i], expected);
        if (!nearest_agrees(&nearest, i, expected, count) || !within_agrees(&within, i, expected, count))
            tw_fail(b, "row %g differs", (double)own[i]);
        if (own[i] >= 0) c->checked[(int)own[i]] = true;
    }
}

static void check_skipping(const char *table, const char *with, int expected_rows) {
    static point points[CROWD];
    static tw_entity entities[CROWD];
    static census c;
    /* The last tenth are all in one place. */
    for (int i = 0; i < CROWD; i++) {
        uint64_t key = (uint64_t)(i < CROWD - CROWD / 10 ? i : 0);
        points[i] = (point){{tw_random_f32(5, key, 0) * 70, tw_random_f32(5, key, 1) * 70, (float)i}};
    }
    c = (census){{.dims = 2, .wrap = true, .extent = {70, 70}, .count = CROWD, .points = points}, {0}};
    tw_world *w = TW_WORLD(.threads = 3, .always_split = true);
    assert_ok(w, load_scene(w, &c.scene, entities));
    for (int i = 0; i < CROWD; i += 5) assert_ok(w, tw_attach(w, entities[i], tw_find_layout(w, "marked"), NULL));
    point visitor = {{points[1].at[0], points[1].at[1], TW_NO_ROW}};
    tw_table others = TW_TABLE(w, .name = "others", .components = "pos");
    for (int i = 0; i < 3; i++) assert_ok(w, tw_spawn(w, others, tw_find_layout(w, "pos"), &visitor, NULL));
    TW_SYSTEM(w, .name = "check", .tables = table, .with = with, .reads = "pos grid", .run = check_own_rows,
              .context = &c);
    assert_ok(w, tw_step(w, 1));
    int rows = 0;
    for (int i = 0; i < CROWD; i++) rows += c.checked[i];
    assert_int_equal(rows, expected_rows);
    tw_world_free(w);
}

static void a_row_skips_itself_and_a_row_of_another_table_skips_nothing(void **state) {
    (void)state;
    check_skipping("points others", NULL, CROWD);
}

static void a_row_skips_itself_under_a_filter(void **state) {
    (void)state;
    check_skipping("points", "marked", CROWD / 5);
}

static void note_nearest_other(tw_batch *b) {
    tw_nearest_rows nearest = tw_nearest(b, "grid", INFINITY, TW_PROBES(.skip_self = true));
    for (int64_t i = 0; i < b->count; i++) *(float *)b->context = nearest.distance2[i];
}

static void constant_tables_and_logs_can_be_indexed(void **state) {
    (void)state;
    for (int log = 0; log < 2; log++) {
        tw_world *w = tw_world_new(NULL);
        tw_layout pos = tw_component(w, "pos", "x:f32 y:f32");
        tw_table table =
            TW_TABLE(w, .name = "t", .components = "pos", .policy = log ? TW_APPEND : TW_CONSTANT, .keep = log ? 2 : 0);
        TW_GRID(w, .name = "grid", .table = "t");
        float distance2 = 0;
        TW_SYSTEM(w, .name = "note", .tables = "t", .reads = "pos grid", .run = note_nearest_other,
                  .context = &distance2);
        for (int tick = 0; tick < 9; tick++) {
            float at = 100.0f * (float)tick, pair[] = {at, 0, at, (float)tick + 1};
            if (log || tick == 0) assert_ok(w, tw_emit_many(w, table, 2, pos, pair));
            assert_ok(w, tw_step(w, 1));
        }
        assert_true(distance2 == (log ? 81 : 1));
        tw_world_free(w);
    }
}

/* ---- Refusals ---- */

static void bad_definitions_are_refused(void **state) {
    (void)state;
    const struct {
        const tw_grid_desc *desc;
        tw_status status;
        const char *text;
    } cases[] = {
#define GRID(...) TW_DESC(tw_grid_desc, .name = "g", .table = "t", __VA_ARGS__)
        {NULL, TW_ERR_INVALID, "descriptor"},
        {&(tw_grid_desc){.name = "g", .table = "t"}, TW_ERR_INVALID, "`size`"},
        {TW_DESC(tw_grid_desc, .table = "t"), TW_ERR_INVALID, "no `name`"},
        {TW_DESC(tw_grid_desc, .name = "g"), TW_ERR_INVALID, "no `table`"},
        {TW_DESC(tw_grid_desc, .name = "g", .table = "u"), TW_ERR_NOT_FOUND, "no table \"u\""},
        {TW_DESC(tw_grid_desc, .name = "pos", .table = "t"), TW_ERR_INVALID, "pos"},
        {GRID(.position = "pos.x pos.w"), TW_ERR_NOT_FOUND, "no field \"pos.w\""},
        {GRID(.position = "pos.x"), TW_ERR_INVALID, "too few"},
        {GRID(.position = "pos pos"), TW_ERR_INVALID, "too many"},
        {GRID(.position = "odd.wide pos.y"), TW_ERR_INVALID, "odd.wide is f64, but pos.y is f32"},
        {GRID(.position = "odd.pair"), TW_ERR_INVALID, "an array"},
        {GRID(.position = "goal"), TW_ERR_INVALID, "goal is optional"},
        {GRID(.wrap = true, .extent = {5}), TW_ERR_INVALID, "pos.y has origin 0 and extent 0"},
        {GRID(.wrap = true, .origin = {1e10f}, .extent = {1, 1}), TW_ERR_INVALID, "pos.x has origin 1e+10"},
        {GRID(.extent = {-1}), TW_ERR_INVALID, "extent -1"},
        {GRID(.origin = {INFINITY}), TW_ERR_INVALID, "pos.x has origin"},
        {GRID(.cell = -2), TW_ERR_INVALID, "`cell` is -2"},
        {GRID(.cell = NAN), TW_ERR_INVALID, "`cell`"},
    };
    tw_world *w = tw_world_new(NULL);
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "goal", "x:f32 y:f32");
    tw_component(w, "odd", "wide:f64 pair:f32[2]");
    TW_TABLE(w, .name = "t", .components = "pos odd", .optional = "goal");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(tw_define_grid(w, cases[i].desc), cases[i].status);
        assert_error_says(w, cases[i].text);
        tw_clear_error(w);
    }
    assert_ok(w, TW_GRID(w, .name = "g", .table = "t"));
    tw_world_free(w);
    assert_int_equal(TW_GRID(NULL, .name = "g", .table = "t"), TW_ERR_MEMORY);
}

typedef struct bad_search {
    const char *grid;
    float radius;
    const tw_probes *probes;
    const char *text;
    bool within, emptied;
} bad_search;

static void search_badly(tw_batch *b) {
    bad_search *s = b->context;
    int64_t count = s->within ? tw_within(b, s->grid, s->radius, s->probes).count
                              : tw_nearest(b, s->grid, s->radius, s->probes).count;
    s->emptied = count == 0 && b->count == 0;
}

static void bad_searches_fail_and_empty_the_batch(void **state) {
    (void)state;
    const float v[] = {1, NAN};
    bad_search cases[] = {
        {.grid = "gird", .text = "gird"},
        {"grid", -1, .text = "the radius is -1"},
        {"grid", NAN, .text = "the radius is"},
        {"grid", 1, &(tw_probes){0}, .text = "TW_PROBES"},
        {"grid", 1, TW_PROBES(.count = 1, .x = v), .text = "x and y"},
        {"grid", 1, TW_PROBES(.count = 1, .x = v, .y = v, .z = v), .text = "no z"},
        {"grid", 1, TW_PROBES(.count = -1, .x = v, .y = v), .text = "count of probes is -1"},
        {"grid", 1, TW_PROBES(.count = 2, .x = v, .y = v), .text = "probe 1 has x = NaN"},
        {"grid", 1, TW_PROBES(.count = 2, .x = v, .y = v, .skip_self = true), .text = "skip_self needs"},
    };
    tw_world *w = torus_of_ten((point[]){{{1, 1}}}, 1, NULL);
    for (size_t i = 0; i < 2 * (sizeof cases / sizeof *cases); i++) {
        bad_search s = cases[i / 2];
        s.within = i % 2;
        assert_int_not_equal(TW_QUERY(w, .tables = "points", .run = search_badly, .context = &s), TW_OK);
        assert_error_says(w, s.text);
        assert_true(s.emptied);
    }
    TW_SYSTEM(w, .name = "undeclared", .reads = "pos", .run = search_badly, .context = &(bad_search){.grid = "grid"});
    assert_int_equal(tw_step(w, 1), TW_ERR_ACCESS);
    tw_world_free(w);
}

static void a_bad_position_of_the_asker_names_its_entity(void **state) {
    (void)state;
    tw_world *w = torus_of_ten((point[]){{{1, 1}}}, 1, NULL);
    tw_table askers = TW_TABLE(w, .name = "askers", .components = "pos");
    tw_entity e[2];
    assert_ok(w, tw_spawn_many(w, askers, 2, tw_find_layout(w, "pos"), (point[]){{{0, 0}}, {{0, INFINITY}}}, e));
    TW_SYSTEM(w, .name = "ask", .tables = "askers", .reads = "pos grid", .run = search_badly,
              .context = &(bad_search){.grid = "grid"});
    assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
    char expected[128];
    (void)snprintf(expected, sizeof expected, "slot %u, generation %u has pos.y = infinity", (unsigned)tw_slot_of(e[1]),
                   (unsigned)tw_generation_of(e[1]));
    assert_error_says(w, expected);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_radius_over_the_torus_finds_each_once),
        cmocka_unit_test(positions_on_the_edges_wrap),
        cmocka_unit_test(the_seam_is_crossed_the_short_way),
        cmocka_unit_test(a_written_position_is_found_where_it_now_is),
        cmocka_unit_test(writing_what_a_grid_indexes_while_reading_it_is_refused),
        cmocka_unit_test(a_bad_position_names_its_entity),
        cmocka_unit_test(a_bad_position_names_where_a_moved_entity_was_born),
        cmocka_unit_test(a_query_works_again_once_the_position_is_mended),
        cmocka_unit_test(a_row_skips_itself_and_a_row_of_another_table_skips_nothing),
        cmocka_unit_test(a_row_skips_itself_under_a_filter),
        cmocka_unit_test(constant_tables_and_logs_can_be_indexed),
        cmocka_unit_test(bad_definitions_are_refused),
        cmocka_unit_test(bad_searches_fail_and_empty_the_batch),
        cmocka_unit_test(a_bad_position_of_the_asker_names_its_entity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
