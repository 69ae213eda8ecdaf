/* Parents, the order of children, refusals, deaths and depth. */
#include "grove.h"

enum { A, B, C, D, E, NODES };

static tw_world *new_grove(tw_tree_death on_death, int64_t count, tw_entity *e) {
    tw_world *w = TW_WORLD(.seed = 1);
    expect_ok(w, tw_spawn_many(w, define_grove(w, on_death, 0), count, TW_NO_LAYOUT, NULL, e));
    return w;
}

/* `letters` spells the children, by their indices in `e`. */
static void expect_children(tw_world *w, const tw_entity *e, int parent, const char *letters) {
    tw_entity child = family_of(w, e[parent]).first_child, previous = TW_NULL;
    for (; *letters; letters++, previous = child, child = family_of(w, child).next_sibling) {
        assert_same(child, e[*letters - 'A']);
        assert_same(family_of(w, child).parent, e[parent]);
        assert_same(family_of(w, child).previous_sibling, previous);
    }
    assert_true(tw_is_null(child));
    assert_same(family_of(w, e[parent]).last_child, previous);
}

static void children_keep_their_order(void **state) {
    (void)state;
    tw_entity e[NODES];
    tw_world *w = new_grove(TW_TREE_CASCADE, NODES, e);
    expect_ok(w, tw_set_parent_many(w, SCENE, 4, (tw_entity[]){e[D], e[B], e[E], e[C]}, (tw_entity[]){*e, *e, *e, *e}));
    expect_children(w, e, A, "DBEC");
    expect_ok(w, tw_set_parent(w, SCENE, e[D], e[A]));
    expect_ok(w, tw_move_before(w, SCENE, e[B], e[B]));
    expect_children(w, e, A, "DBEC");
    expect_ok(w, tw_move_before(w, SCENE, e[C], e[D]));
    expect_children(w, e, A, "CDBE");
    expect_ok(w, tw_destroy(w, e[D]));
    expect_ok(w, tw_set_parent(w, SCENE, e[C], e[E]));
    expect_children(w, e, A, "BE");
    expect_ok(w, tw_move_before(w, SCENE, e[B], e[C]));
    expect_children(w, e, E, "BC");
    tw_world_free(w);
}

static void a_refusal_changes_nothing(void **state) {
    (void)state;
    tw_entity e[NODES], rock, heir;
    tw_world *w = new_grove(TW_TREE_CASCADE, NODES, e);
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "rocks", .components = "order"), TW_NO_LAYOUT, NULL, &rock));
    expect_ok(w, tw_destroy(w, e[E]));
    expect_ok(w, tw_spawn(w, tw_table_of(e[A]), TW_NO_LAYOUT, NULL, &heir));
    assert_int_equal(tw_slot_of(heir), tw_slot_of(e[E]));
    expect_ok(
        w, tw_set_parent_many(w, SCENE, 4, (tw_entity[]){e[B], e[C], e[D], heir}, (tw_entity[]){*e, *e, e[C], e[C]}));
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_set_parent(w, SCENE, e[B], e[B]), TW_ERR_INVALID, "nodes:1:", "its own ancestor");
    expect_error(w, tw_set_parent(w, SCENE, e[A], e[D]), TW_ERR_INVALID, "its own ancestor");
    expect_error(w, tw_move_before(w, SCENE, e[C], e[D]), TW_ERR_INVALID, "its own ancestor");
    expect_error(w, tw_move_before(w, SCENE, e[C], e[A]), TW_ERR_INVALID, "is a root");
    expect_error(w, tw_set_parent(w, SCENE, e[E], e[A]), TW_ERR_STALE, "is gone");
    expect_error(w, tw_set_parent(w, SCENE, e[B], e[E]), TW_ERR_STALE, "is gone");
    expect_error(w, tw_get_family(w, SCENE, e[E], &(tw_family){0}), TW_ERR_STALE, "is gone");
    expect_error(w, tw_set_parent(w, SCENE, TW_NULL, e[A]), TW_ERR_NULL, "only a parent");
    expect_error(w, tw_set_parent(w, SCENE, e[B], rock), TW_ERR_ABSENT, "rocks:0:", "table");
    expect_error(w, tw_set_parent(w, "seen", e[B], e[C]), TW_ERR_NOT_FOUND, "no tree \"seen\"");
    expect_error(w, tw_set_parent_many(w, SCENE, 2, e, NULL), TW_ERR_INVALID, "NULL");
    expect_error(w,
                 tw_set_parent_many(w, SCENE, 3, (tw_entity[]){e[B], e[D], e[C]}, (tw_entity[]){e[D], TW_NULL, heir}),
                 TW_ERR_INVALID, "its own ancestor");
    assert_int_equal(tw_hash(w), hash);
    expect_children(w, e, A, "BC");

    expect_error(w, TW_TREE(w, .name = "t", .table = "knots"), TW_ERR_NOT_FOUND, "no table \"knots\"");
    tw_clear_error(w);
    expect_error(w, TW_TREE(w, .name = SCENE, .table = "nodes"), TW_ERR_INVALID, SCENE);
    tw_clear_error(w);
    expect_error(w, tw_define_tree(w, NULL), TW_ERR_INVALID, "tree descriptor");
    tw_world_free(w);
}

static void tie_a_knot(tw_batch *b) {
    const tw_entity *e = b->context;
    require(b, tw_batch_set_parent(b, SCENE, e[E], e[E]) == TW_ERR_INVALID);
    require(b, tw_batch_set_parent(b, SCENE, e[A], e[B]) == TW_OK);
    require(b, tw_batch_set_parent(b, SCENE, e[B], e[A]) == TW_ERR_INVALID);
    require(b, tw_same(tw_batch_get_family(b, SCENE, e[A]).parent, e[B]));
}

static void a_cycle_in_one_tick_is_refused(void **state) {
    (void)state;
    tw_entity e[NODES];
    tw_world *w = new_grove(TW_TREE_CASCADE, NODES, e);
    TW_SYSTEM(w, .name = "tie", .kind = TW_TABLE_SYSTEM, .run = tie_a_knot, .context = e, .tables = "nodes",
              .writes = SCENE);
    define_walks(w, 0);
    expect_ok(w, tw_step(w, 1));
    expect_children(w, e, B, "A");
    assert_int_equal(counts_of(w, e[A]).depth, 1);
    assert_int_equal(counts_of(w, e[B]).size, 2);
    tw_world_free(w);
}

static void a_reader_cannot_change_it(void **state) {
    (void)state;
    tw_entity e[NODES];
    tw_world *w = new_grove(TW_TREE_CASCADE, NODES, e);
    TW_SYSTEM(w, .name = "tie", .kind = TW_TABLE_SYSTEM, .run = tie_a_knot, .context = e, .tables = "nodes",
              .reads = SCENE);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "tie", SCENE);
    tw_world_free(w);
}

static void kill(tw_batch *b) { tw_batch_destroy(b, *(const tw_entity *)b->context); }

static void a_parent_dies_as_declared_and_a_detached_child_lives(void **state) {
    (void)state;
    for (int way = 0; way < 4; way++) {
        bool orphans = way & 1;
        tw_entity e[NODES];
        tw_world *w = new_grove(orphans ? TW_TREE_ORPHAN : TW_TREE_CASCADE, NODES, e);
        expect_ok(w, tw_set_parent_many(w, SCENE, 4, e + B, (tw_entity[]){e[A], e[B], e[C], e[B]}));
        expect_ok(w, tw_set_parent(w, SCENE, e[E], TW_NULL));
        if (way & 2)
            TW_SYSTEM(w, .name = "kill", .kind = TW_TABLE_SYSTEM, .run = kill, .context = e + B, .destroys = "nodes");
        expect_ok(w, way & 2 ? tw_step(w, 1) : tw_destroy(w, e[B]));
        expect_children(w, e, A, "");
        assert_true(tw_alive(w, e[E]));
        assert_int_equal(tw_rows(w, tw_table_of(e[A])), orphans ? 4 : 2);
        if (orphans) assert_true(tw_is_null(family_of(w, e[C]).parent));
        if (orphans) expect_children(w, e, C, "D");
        tw_world_free(w);
    }
}

/* One part is linked from the top down and one from the bottom up. In quadratic time this would never end. */
static void a_chain_a_million_deep(void **state) {
    (void)state;
    enum { DEPTH = 1000000, HALF = DEPTH / 2 };
    tw_entity *e = malloc(DEPTH * sizeof *e);
    tw_world *w = new_grove(TW_TREE_CASCADE, DEPTH, e);
    define_walks(w, 0);
    TW_TRANSFORMS(w, .name = "place", .tree = SCENE, .table = "nodes");
    expect_ok(w, tw_set_parent_many(w, SCENE, HALF - 1, e + 1, e));
    expect_ok(w, tw_step(w, 1));
    for (int i = DEPTH - 1; i >= HALF; i--) assert_int_equal(tw_set_parent(w, SCENE, e[i], e[i - 1]), TW_OK);
    expect_error(w, tw_set_parent(w, SCENE, e[0], e[DEPTH - 1]), TW_ERR_INVALID, "its own ancestor");
    float x = 5;
    expect_ok(w, tw_set(w, e[0], TW_LAYOUT(w, .fields = "local2d.x"), &x));
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(counts_of(w, e[DEPTH - 1]).depth, DEPTH - 1);
    assert_int_equal(counts_of(w, e[0]).size, DEPTH);
    x = 0;
    expect_ok(w, tw_get(w, e[DEPTH - 1], TW_LAYOUT(w, .fields = "world2d.x"), &x));
    assert_true(x == 5);
    expect_ok(w, tw_destroy(w, e[1]));
    assert_int_equal(tw_rows(w, tw_table_of(e[0])), 1);
    tw_world_free(w);
    free(e);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(children_keep_their_order),
                                       cmocka_unit_test(a_refusal_changes_nothing),
                                       cmocka_unit_test(a_cycle_in_one_tick_is_refused),
                                       cmocka_unit_test(a_reader_cannot_change_it),
                                       cmocka_unit_test(a_parent_dies_as_declared_and_a_detached_child_lives),
                                       cmocka_unit_test(a_chain_a_million_deep)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
