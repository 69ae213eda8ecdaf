/* Transforms: their values, what they skip, and that skipping never shows. */
#include "../../modules/tree/transforms.h"
#include "grove.h"

#include <math.h>
#include <stdio.h>

#define COUNT 300

typedef struct Scene {
    tw_world *w;
    tw_table table;
    tw_layout local, world;
    tw_entity e[COUNT];
} Scene;

static Scene define_scene(int dims) {
    Scene s = {.w = TW_WORLD(.seed = 3)};
    tw_transform_components(s.w, dims);
    s.local = tw_find_layout(s.w, dims == 2 ? "local2d" : "local3d");
    s.world = tw_find_layout(s.w, dims == 2 ? "world2d" : "world3d");
    s.table = TW_TABLE(s.w, .name = "nodes", .components = dims == 2 ? "local2d world2d" : "local3d world3d",
                       .sort_by = dims == 2 ? "local2d.y" : "local3d.y");
    TW_TREE(s.w, .name = SCENE, .table = "nodes", .on_death = TW_TREE_ORPHAN);
    expect_ok(s.w, TW_TRANSFORMS(s.w, .name = "place", .tree = SCENE, .table = "nodes"));
    expect_ok(s.w, tw_spawn_many(s.w, s.table, COUNT, TW_NO_LAYOUT, NULL, s.e));
    return s;
}

static void expect_world(const Scene *s, int node, const float *wanted, int count) {
    float got[12];
    expect_ok(s->w, tw_get(s->w, s->e[node], s->world, got));
    for (int i = 0; i < count; i++)
        if (!(fabsf(got[i] - wanted[i]) < 1e-5f)) fail_msg("field %d is %g, not %g", i, got[i], wanted[i]);
}

static void expect_computed(const Scene *s, int64_t rows) {
    expect_ok(s->w, tw_step(s->w, 1));
    assert_int_equal(tw_transforms_computed(s->w, "place"), rows);
}

static void a_still_child_follows_its_grandparent_and_is_unparented(void **state) {
    (void)state;
    Scene s = define_scene(2);
    expect_ok(s.w, tw_set_parent_many(s.w, SCENE, 2, s.e + 1, s.e));
    expect_ok(s.w, tw_set(s.w, s.e[1], s.local, (float[]){1, 0, 0, 1, 1}));
    expect_ok(s.w, tw_set(s.w, s.e[2], s.local, (float[]){0, 1, 0, 1, 1}));
    expect_computed(&s, COUNT);
    expect_computed(&s, 0);
    expect_ok(s.w, tw_set(s.w, s.e[0], s.local, (float[]){10, 20, (float)TW_PI / 2, 2, 3}));
    expect_computed(&s, 3);
    expect_world(&s, 2, (float[]){0, 2, -3, 0, 7, 22}, 6);
    expect_ok(s.w, tw_set_parent(s.w, SCENE, s.e[2], TW_NULL));
    expect_computed(&s, 1);
    expect_world(&s, 2, (float[]){1, 0, 0, 1, 0, 1}, 6);
    tw_world_free(s.w);
}

static void quaternions_of_any_length_compose(void **state) {
    (void)state;
    Scene s = define_scene(3);
    expect_ok(s.w, tw_set_parent(s.w, SCENE, s.e[1], s.e[0]));
    /* A third of a turn that takes x to y, y to z and z to x; under it, a quarter turn about z. */
    expect_ok(s.w, tw_set(s.w, s.e[0], s.local, (float[]){10, 20, 30, 3, 3, 3, 3, 2, 3, 4}));
    expect_ok(s.w, tw_set(s.w, s.e[1], s.local, (float[]){1, 2, 3, 0, 0, 1, 1, 1, 1, 5}));
    expect_ok(s.w, tw_set(s.w, s.e[2], s.local, (float[]){1, 2, 3, 0, 0, 0, 0, 1, 1, 1}));
    expect_computed(&s, COUNT);
    expect_world(&s, 0, (float[]){0, 2, 0, 0, 0, 3, 4, 0, 0, 10, 20, 30}, 12);
    expect_world(&s, 1, (float[]){0, 0, 3, 0, -2, 0, 20, 0, 0, 22, 22, 36}, 12);
    expect_world(&s, 2, (float[]){1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 2, 3}, 12);
    tw_world_free(s.w);
}

static void push_one(tw_batch *b) { tw_add_f32(b, b->context, tw_entities(b)[b->tick % b->count], 1); }

static void what_other_systems_write_is_noticed(void **state) {
    (void)state;
    for (int world = 0; world < 2; world++) {
        Scene s = define_scene(2);
        char *field = world ? "world2d.x" : "local2d.x";
        TW_SYSTEM(s.w, .name = "push", .kind = TW_TABLE_SYSTEM, .run = push_one, .context = field, .tables = "nodes",
                  .adds = field);
        expect_computed(&s, COUNT);
        expect_computed(&s, 1);
        expect_world(&s, 0, (float[]){1, 0, 0, 1, (float)!world, 0}, 6);
        tw_world_free(s.w);
    }
}

static void disturb(Scene *s, uint64_t *random) {
    tw_entity *e = &s->e[draw_below(random, COUNT)], other = s->e[draw_below(random, COUNT)];
    float values[12];
    for (int i = 0; i < 12; i++) values[i] = (float)draw_below(random, 200) / 100 - 1;
    uint32_t kind = draw_below(random, 40);
    if (!tw_alive(s->w, *e)) expect_ok(s->w, tw_spawn(s->w, s->table, s->local, values, e));
    else if (kind == 0) expect_ok(s->w, tw_sort(s->w, s->table));
    else if (kind < 4) expect_ok(s->w, tw_destroy(s->w, *e));
    else if (kind < 20) expect_ok(s->w, tw_set(s->w, *e, kind < 7 ? s->world : s->local, values));
    else tw_set_parent(s->w, SCENE, *e, kind < 22 ? TW_NULL : other); /* some are refused */
}

/* The twin loads the state into a new world, which has nothing to skip by. */
static void skipping_equals_computing_all(void **state) {
    (void)state;
    for (int dims = 2; dims <= 3; dims++) {
        const char *path = "tree_transforms.save";
        Scene s = define_scene(dims);
        uint64_t random = (uint64_t)dims;
        int64_t computed = 0, all = 0;
        expect_ok(s.w, tw_keep_ticks(s.w, 4));
        for (int round = 0; round < 40; round++) {
            for (int tick = 0; tick < 8; tick++) {
                expect_ok(s.w, tw_step(s.w, 1));
                for (uint32_t i = draw_below(&random, 12); i > 0; i--) disturb(&s, &random);
            }
            if (round % 3 == 2) expect_ok(s.w, tw_rollback(s.w, tw_tick(s.w) - 2));
            Scene twin = define_scene(dims);
            expect_ok(s.w, tw_save(s.w, path));
            expect_ok(twin.w, tw_load(twin.w, path));
            expect_computed(&twin, tw_rows(s.w, s.table));
            expect_ok(s.w, tw_step(s.w, 1));
            assert_int_equal(tw_hash(s.w), tw_hash(twin.w));
            computed += tw_transforms_computed(s.w, "place");
            all += tw_rows(s.w, s.table);
            tw_world_free(twin.w);
        }
        assert_true(computed > 0 && computed < all / 2);
        tw_world_free(s.w);
        assert_int_equal(remove(path), 0);
    }
}

static void a_wrong_table_is_refused(void **state) {
    (void)state;
    Scene s = define_scene(2);
    TW_TABLE(s.w, .name = "half", .components = "local2d", .optional = "world2d");
    TW_TABLE(s.w, .name = "other", .components = "local2d world2d");
    expect_error(s.w, TW_TRANSFORMS(s.w, .name = "a", .tree = SCENE, .table = "half"), TW_ERR_ABSENT, "world2d");
    tw_clear_error(s.w);
    expect_error(s.w, tw_transform_components(s.w, 4), TW_ERR_INVALID, "2 or 3");
    tw_clear_error(s.w);
    expect_ok(s.w, TW_TRANSFORMS(s.w, .name = "b", .tree = SCENE, .table = "other"));
    expect_error(s.w, tw_step(s.w, 1), TW_ERR_ACCESS, "nodes");
    tw_world_free(s.w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_still_child_follows_its_grandparent_and_is_unparented),
        cmocka_unit_test(quaternions_of_any_length_compose), cmocka_unit_test(what_other_systems_write_is_noticed),
        cmocka_unit_test(skipping_equals_computing_all), cmocka_unit_test(a_wrong_table_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
