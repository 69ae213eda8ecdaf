/* Trees whose entities move between tables, and clones of subtrees. */
#include "fixture.h"
#include "grove.h"

#include <stdio.h>

static tw_entity spawn_in(tw_world *w, const char *table) {
    tw_entity e;
    expect_ok(w, tw_spawn(w, tw_find_table(w, table), TW_NO_LAYOUT, NULL, &e));
    return e;
}

static void move_to(tw_world *w, tw_entity e, const char *table) {
    expect_ok(w, tw_move(w, e, tw_find_table(w, table)));
}

static void place(tw_world *w, tw_entity e, float x) { expect_ok(w, tw_ref_set(tw_ref_to(w, "local2d.x"), e, &x)); }

static int x_after_a_tick(tw_world *w, tw_entity e) {
    float x = 0;
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_ref_get(tw_ref_to(w, "world2d.x"), e, &x));
    return (int)x;
}

static void a_sword_stays_where_its_bearer_left_the_table(tw_world *w) {
    define_grove(w, TW_TREE_ORPHAN, 0);
    TW_TABLE(w, .name = "corpses", .components = "local2d");
    TW_TRANSFORMS(w, .name = "transforms", .tree = SCENE, .table = "nodes");
    tw_entity unit = spawn_in(w, "nodes"), sword = spawn_in(w, "nodes"), gem = spawn_in(w, "nodes");
    expect_ok(w, tw_set_parent_many(w, SCENE, 2, (tw_entity[]){sword, gem}, (tw_entity[]){unit, sword}));
    place(w, unit, 100), place(w, sword, 10), place(w, gem, 1);
    assert_int_equal(x_after_a_tick(w, gem), 111);
    move_to(w, unit, "corpses");
    place(w, unit, 200), place(w, gem, 2);
    assert_int_equal(x_after_a_tick(w, gem), 112);
    move_to(w, unit, "nodes");
    assert_int_equal(x_after_a_tick(w, gem), 212);
    move_to(w, unit, "corpses");
    assert_int_equal(x_after_a_tick(w, gem), 212);
    expect_ok(w, tw_destroy(w, unit));
    assert_int_equal(x_after_a_tick(w, gem), 12);
}

/* Nothing in the tables of that file shows that the entity has ever moved. */
static void a_death_back_in_the_table_of_birth_is_heard_after_a_load(tw_world *w) {
    TW_TABLE(w, .name = "crates");
    TW_TABLE(w, .name = "nodes");
    TW_TREE(w, .name = SCENE, .table = "nodes");
    tw_entity crate = spawn_in(w, "crates"), load = spawn_in(w, "nodes");
    move_to(w, crate, "nodes");
    expect_ok(w, tw_set_parent(w, SCENE, load, crate));
    move_to(w, crate, "crates");
    expect_ok(w, tw_save(w, "tree_moves.save"));

    tw_world *again = tw_world_new(NULL);
    tw_table nodes = TW_TABLE(again, .name = "nodes"), crates = TW_TABLE(again, .name = "crates");
    TW_TREE(again, .name = SCENE, .table = "nodes");
    expect_ok(again, tw_load(again, "tree_moves.save"));
    assert_int_equal(remove("tree_moves.save"), 0);
    expect_ok(again, tw_copy_entities(again, nodes, 0, 1, &load));
    expect_ok(again, tw_copy_entities(again, crates, 0, 1, &crate));
    assert_same(family_of(again, load).parent, crate);
    expect_ok(again, tw_destroy(again, crate));
    assert_false(tw_alive(again, load));
    tw_world_free(again);
}

enum { OUTSIDE, TOP, LEFT, LEAF, RIGHT, PARTS };

typedef struct Model {
    tw_entity parts[PARTS], clone;
    tw_status status;
} Model;

/* RIGHT lives in another table. Each part aims at the next, and lists TOP and OUTSIDE. */
static void build_model(tw_world *w, Model *m, int64_t capacity) {
    tw_component(w, "aim", "at:entity");
    tw_component(w, "seen", "all:entity[]");
    tw_component(w, "mark", "by:entity");
    TW_TABLE(w, .name = "nodes", .components = "aim seen", .optional = "mark");
    TW_TABLE(w, .name = "wrecks", .components = "aim seen", .capacity = capacity, .when_full = TW_REFUSE);
    TW_TREE(w, .name = SCENE, .table = "nodes");
    tw_entity *e = m->parts;
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "nodes"), PARTS, TW_NO_LAYOUT, NULL, e));
    expect_ok(w, tw_set_parent_many(w, SCENE, 4, e + TOP, (tw_entity[]){e[OUTSIDE], e[TOP], e[LEFT], e[TOP]}));
    for (int i = 0; i < PARTS; i++) {
        expect_ok(w, tw_ref_set(tw_ref_to(w, "aim"), e[i], &e[(i + 1) % PARTS]));
        expect_ok(w, tw_ref_assign(tw_ref_to(w, "seen.all"), e[i], 2, e));
    }
    expect_ok(w, tw_ref_attach(tw_ref_to(w, "mark"), e[LEAF], &e[LEAF]));
    move_to(w, e[RIGHT], "wrecks");
}

static void expect_clone(tw_world *w, const Model *m) {
    tw_family top = family_of(w, m->clone);
    tw_entity c[] = {m->parts[OUTSIDE], m->clone, top.first_child, family_of(w, top.first_child).first_child,
                     top.last_child};
    assert_true(tw_is_null(top.parent));
    assert_same(family_of(w, c[LEFT]).next_sibling, c[RIGHT]);
    for (int i = TOP; i < PARTS; i++) {
        tw_entity got[2];
        assert_false(tw_same(c[i], m->parts[i]));
        assert_int_equal(tw_current_table(w, c[i], NULL).id, tw_current_table(w, m->parts[i], NULL).id);
        expect_ok(w, tw_ref_get(tw_ref_to(w, "aim"), c[i], got));
        assert_same(got[0], c[(i + 1) % PARTS]);
        expect_ok(w, tw_ref_elements(tw_ref_to(w, "seen.all"), c[i], 0, 2, got));
        assert_memory_equal(got, c, sizeof got);
        expect_ok(w, tw_ref_elements(tw_ref_to(w, "seen.all"), m->parts[i], 0, 2, got));
        assert_memory_equal(got, m->parts, sizeof got);
        assert_int_equal(tw_ref_has(tw_ref_to(w, "mark"), c[i]), i == LEAF);
    }
    tw_entity by;
    expect_ok(w, tw_ref_get(tw_ref_to(w, "mark"), c[LEAF], &by));
    assert_same(by, c[LEAF]);
    expect_ok(w, tw_destroy(w, c[RIGHT]));
    assert_same(family_of(w, m->clone).last_child, c[LEFT]);
}

static void the_host_clones_a_subtree_or_nothing(tw_world *w) {
    Model m;
    tw_entity refused, twice[2];
    build_model(w, &m, 2);
    expect_ok(w, tw_clone_subtree(w, SCENE, m.parts[TOP], &m.clone));
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_clone_subtree(w, SCENE, m.parts[TOP], &refused), TW_ERR_FULL, "wrecks");
    expect_error(w, tw_clone_subtree(w, "none", m.parts[TOP], NULL), TW_ERR_NOT_FOUND, "none");
    expect_error(w, tw_clone_subtree(w, SCENE, TW_NULL, NULL), TW_ERR_NULL, "no entity");
    expect_error(w, tw_clone_group(w, 2, (tw_entity[]){m.clone, m.clone}, twice), TW_ERR_INVALID, "twice");
    assert_true(tw_is_null(refused));
    assert_int_equal(tw_hash(w), hash);
    expect_clone(w, &m);
}

static void clone_twice(tw_batch *b) {
    Model *m = b->context;
    require(b, tw_batch_clone_subtree(b, SCENE, m->parts[TOP], &m->clone) == TW_OK);
    m->status = tw_batch_clone_subtree(b, SCENE, m->parts[TOP], NULL);
}

static void a_system_clones_a_subtree_or_nothing(tw_world *w) {
    Model m;
    build_model(w, &m, 2);
    TW_SYSTEM(w, .name = "copy", .kind = TW_TABLE_SYSTEM, .run = clone_twice, .context = &m, .writes = SCENE,
              .clones = "nodes wrecks");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(m.status, TW_ERR_FULL);
    assert_int_equal(tw_rows(w, tw_find_table(w, "nodes")), 4 + 3);
    expect_clone(w, &m);
}

int main(void) {
    const struct CMUnitTest tests[] = {WORLD_TEST(a_sword_stays_where_its_bearer_left_the_table),
                                       WORLD_TEST(a_death_back_in_the_table_of_birth_is_heard_after_a_load),
                                       WORLD_TEST(the_host_clones_a_subtree_or_nothing),
                                       WORLD_TEST(a_system_clones_a_subtree_or_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
