/* A network in a world: its refusals, a failed tick, large tables and memory that runs out. */
#include "allocator.h"
#include "configurations.h"
#include "expect.h"

#include <math.h>
#include <tickwork/network.h>

typedef struct Town {
    tw_world *w;
    tw_network *n;
    tw_table people;
    tw_entity who[4];
} Town;

static Town town_in(tw_world *w) {
    Town t = {.w = w};
    tw_component(w, "mind", "view:f64=1 heard:f64 mood:enum(calm,angry)");
    tw_component(w, "tie", "weight:f32=2");
    t.people = TW_TABLE(w, .name = "people", .components = "mind");
    t.n = TW_NETWORK(w, .name = "ties", .table = "people", .components = "tie");
    tw_spawn_many(w, t.people, LENGTH(t.who), TW_NO_LAYOUT, NULL, t.who);
    return t;
}

static void refuse_definition(tw_world *w, const tw_network_desc *desc, tw_status status, const char *words) {
    assert_null(tw_define_network(w, desc));
    expect_error(w, tw_world_status(w), status, words);
    tw_clear_error(w);
}

static void bad_definitions_are_refused(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_component(w, "edge", "length:f32");
    TW_TABLE(w, .name = "people", .components = "edge");
    TW_TABLE(w, .name = "diary", .components = "edge", .policy = TW_APPEND);
    refuse_definition(w, TW_DESC(tw_network_desc, .name = "ties"), TW_ERR_INVALID, "no `table`");
    refuse_definition(w, TW_DESC(tw_network_desc, .name = "ties", .table = "folk"), TW_ERR_NOT_FOUND, "\"folk\"");
    refuse_definition(w, TW_DESC(tw_network_desc, .name = "ties", .table = "diary"), TW_ERR_INVALID, "recycle");
    refuse_definition(w, TW_DESC(tw_network_desc, .name = "edge", .table = "people"), TW_ERR_INVALID, "that name");
    refuse_definition(w, TW_DESC(tw_network_desc, .name = "ties", .table = "people"), TW_ERR_INVALID, "rename it");
    assert_null(tw_find_network(w, "ties"));
    tw_world_free(w);
}

static void bad_calls_change_nothing(void **state) {
    (void)state;
    Town t = town_in(TW_WORLD(.seed = 1));
    tw_world *w = t.w;
    assert_ptr_equal(tw_find_network(w, "ties"), t.n);
    tw_network_link(t.n, t.who[0], t.who[1], NULL);
    tw_destroy(w, t.who[3]);
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_network_link(t.n, TW_NULL, t.who[0], NULL), TW_ERR_NULL, "\"ties\"", "source");
    expect_error(w, tw_network_link_many(t.n, 2, t.who, t.who + 2, NULL, NULL), TW_ERR_STALE, "target is people:3");
    expect_error(w, tw_network_unlink_many(t.n, 2, t.who, t.who + 1), TW_ERR_NOT_FOUND, "no edge from people:1");
    double out[3];
    tw_network_terms terms = {.value_name = "mind.vew"};
    expect_error(w, tw_network_sum_many(t.n, NULL, 3, NULL, &terms, out), TW_ERR_NOT_FOUND, "mind.vew");
    assert_true(isnan(tw_network_sum(t.n, t.who[0], &terms)));
    terms.value_name = "mind.mood";
    expect_error(w, tw_network_sum_many(t.n, NULL, 3, NULL, &terms, out), TW_ERR_INVALID, "not one number");
    expect_error(w, tw_network_sum_many(t.n, NULL, 2, NULL, NULL, out), TW_ERR_INVALID, "has 3 rows");
    terms = (tw_network_terms){.values = out, .value_type = TW_F64};
    expect_error(w, tw_network_sum_many(t.n, NULL, 3, NULL, &terms, out), TW_ERR_INVALID, "overwrite");
    assert_int_equal(tw_hash(w), hash);
    tw_world_free(w);
}

static void weigh_a_new_edge(tw_batch *b) {
    const Town *t = b->context;
    tw_network *n = tw_write_network(b, "ties");
    tw_network_unlink(n, t->who[1], t->who[0]);
    tw_network_link(n, t->who[0], t->who[2], NULL);
    tw_network_sum_many(n, b, 1, t->who, &(tw_network_terms){.weight_name = "tie.weight"}, &(double){0});
}

static void a_restore_undoes_the_edits_of_a_failed_tick(void **state) {
    (void)state;
    Town t = town_in(TW_WORLD(.seed = 1));
    TW_SYSTEM(t.w, .name = "weigh", .run = weigh_a_new_edge, .context = &t, .kind = TW_TABLE_SYSTEM, .writes = "ties",
              .looks_up = "tie.weight");
    tw_network_link(t.n, t.who[0], t.who[1], NULL);
    tw_snapshot *before = NULL;
    expect_ok(t.w, tw_snapshot_take(t.w, &before));
    expect_error(t.w, tw_step(t.w, 1), TW_ERR_INVALID, "commit point");
    expect_ok(t.w, tw_restore(t.w, before));
    tw_adjacent near = tw_network_neighbours(t.n, t.who[0]);
    assert_true(near.count == 1 && tw_same(near.nodes[0], t.who[1]));
    assert_int_equal(tw_network_degree(t.n, t.who[2]), 0);
    tw_snapshot_free(t.w, before);
    tw_world_free(t.w);
}

enum { CROWD = 20000 };

static void hear(tw_batch *b) {
    const tw_network *n = tw_read_network(b, "ties");
    double *view = tw_write_f64(b, "mind.view"), *heard = tw_write_f64(b, "mind.heard");
    const tw_entity *people = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++) view[i] = tw_random_f64(b->random, (uint64_t)i, 0);
    tw_network_terms terms = {.values = view, .value_type = TW_F64};
    tw_network_sum_many(n, b, b->count, NULL, &terms, heard);
    for (int64_t i = 0; i < b->count; i++) require(b, heard[i] > 0 && heard[i] == tw_network_sum(n, people[i], &terms));
}

/* A ring with a hub, which then dies. */
static void crowd(tw_world *w, const void *context) {
    (void)context;
    static tw_entity ring[CROWD + 1], hub[CROWD];
    Town t = town_in(w);
    tw_destroy_many(w, 3, t.who + 1);
    tw_spawn_many(w, t.people, CROWD, TW_NO_LAYOUT, NULL, ring);
    ring[CROWD] = ring[0];
    for (int i = 0; i < CROWD; i++) hub[i] = t.who[0];
    expect_ok(w, tw_network_link_many(t.n, CROWD, ring, ring + 1, NULL, NULL));
    expect_ok(w, tw_network_link_many(t.n, CROWD, hub, ring, NULL, NULL));
    TW_SYSTEM(w, .name = "hear", .run = hear, .kind = TW_TABLE_SYSTEM, .reads = "ties", .writes = "mind");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(tw_network_degree(t.n, t.who[0]), CROWD);
    tw_destroy(w, t.who[0]);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(tw_network_degree(t.n, ring[7]), 2);
}

static void a_whole_table_gives_what_the_loop_does(void **state) { expect_one_hash(crowd, *state); }

static void each_allocation_may_fail(void **state) {
    (void)state;
    for (int64_t refusals = 1, at = 1; refusals; at++) {
        test_allocator memory = {0};
        Town t = town_in(TW_WORLD(.resize = test_resize, .resize_context = &memory));
        memory.refuse_at = memory.requests + at;
        int64_t linked = 0;
        for (int i = 0; i < 60; i++) {
            linked += tw_network_link(t.n, t.who[0], t.who[i % 4], NULL) == TW_OK;
            tw_network_degree(t.n, t.who[0]);
        }
        memory.paused = true;
        assert_true(linked >= 59);
        assert_int_equal(tw_network_degree(t.n, t.who[0]), linked);
        tw_world_free(t.w);
        expect_all_freed(&memory);
        refusals = memory.refusals;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_definitions_are_refused), cmocka_unit_test(bad_calls_change_nothing),
        cmocka_unit_test(a_restore_undoes_the_edits_of_a_failed_tick),
        cmocka_unit_test(a_whole_table_gives_what_the_loop_does), cmocka_unit_test(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
