/* What a stale handle's error says of who destroyed the entity, and when. */
#include "fixture.h"

static void expect_note(tw_world *w, tw_entity entity, const char *wanted) {
    assert_string_equal(tw_explain_death(w, entity).text, wanted);
}

static void kill_context(tw_batch *b) { tw_batch_destroy(b, *(tw_entity *)b->context); }

static void kill_from_id_100(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    bool *mask = tw_scratch(b, (size_t)b->count);
    for (int64_t i = 0; mask && i < b->count; i++) mask[i] = id[i] >= 100;
    tw_batch_destroy_where(b, mask);
}

static void the_first_to_kill_is_named(tw_world *w) {
    tw_entity e[300];
    int32_t hp;
    spawn_numbered(w, define_units(w), 300, e);
    TW_SYSTEM(w, .name = "hunt", .run = kill_context, .context = &e[101], .tables = "units", .destroys = "units",
              .every = 4, .phase = 3);
    TW_SYSTEM(w, .name = "plague", .run = kill_from_id_100, .kind = TW_TABLE_SYSTEM, .reads = "id", .destroys = "units",
              .every = 4, .phase = 3);
    expect_ok(w, tw_step(w, 4));
    expect_ok(w, tw_destroy(w, e[0]));
    expect_ok(w, tw_destroy_many(w, 2, e + 1));
    spawn_numbered(w, tw_find_table(w, "units"), 300, NULL);
    expect_error(w, tw_get(w, e[101], layout_of(w, "hp"), &hp), TW_ERR_STALE,
                 "(system \"hunt\" destroyed it at tick 3)");
    for (int i = 102; i < 300; i++) expect_note(w, e[i], " (system \"plague\" destroyed it at tick 3)");
    for (int i = 0; i < 3; i++) expect_note(w, e[i], " (it was destroyed between ticks, at tick 4)");
    expect_note(w, e[3], "");
    expect_note(w, TW_NULL, "");
}

static void evictions_and_references_are_named(tw_world *w) {
    tw_layout owner = tw_component(w, "owner", "who:entity@destroy");
    tw_table sparks =
        TW_TABLE(w, .name = "sparks", .components = "id", .capacity = 1, .when_full = TW_EVICT, .evict_by = "id.v");
    tw_table trails = TW_TABLE(w, .name = "trails", .components = "owner");
    tw_entity spark = spawn_one(w, sparks, 0), trail;
    expect_ok(w, tw_spawn(w, trails, owner, &spark, &trail));
    spawn_one(w, sparks, 1);
    expect_note(w, spark, " (the full table \"sparks\" evicted it at tick 0)");
    expect_note(w, trail, " (it died with the entity in its owner.who at tick 0)");
}

static void set_context(tw_batch *b) { tw_ref_set(tw_batch_ref(b, "hp"), *(tw_entity *)b->context, &(int32_t){1}); }

static void a_failed_tick_says_it_too(tw_world *w) {
    tw_entity e = spawn_one(w, define_units(w), 0);
    spawn_one(w, tw_find_table(w, "units"), 1);
    TW_SYSTEM(w, .name = "heal", .run = set_context, .context = &e, .kind = TW_TABLE_SYSTEM, .writes = "hp");
    TW_SYSTEM(w, .name = "hunt", .run = kill_context, .context = &e, .tables = "units", .destroys = "units");
    expect_error(w, tw_step(w, 2), TW_ERR_STALE, "tick 1", "\"heal\"", "(system \"hunt\" destroyed it at tick 0)");
}

static void modules_say_it_too(tw_world *w) {
    tw_entity e[2];
    spawn_numbered(w, define_units(w), 2, e);
    tw_network *roads = TW_NETWORK(w, .name = "roads", .table = "units");
    tw_groups *by_id = TW_GROUPS(w, .name = "by_id", .table = "units", .by = "id.v");
    TW_TREE(w, .name = "family", .table = "units");
    expect_ok(w, tw_set_parent(w, "family", e[1], e[0]));
    expect_ok(w, tw_destroy(w, e[0]));
    expect_error(w, tw_network_link(roads, e[0], e[0], NULL), TW_ERR_STALE, "between ticks");
    expect_error(w, tw_groups_move(by_id, e[0], 1), TW_ERR_STALE, "between ticks");
    expect_error(w, tw_set_parent(w, "family", e[1], TW_NULL), TW_ERR_STALE, "(module \"family\" destroyed it");
}

static void deaths_that_were_undone_are_forgotten(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity e[4];
    tw_snapshot *future = NULL;
    spawn_numbered(w, units, 4, e);
    expect_ok(w, tw_keep_ticks(w, 9));
    expect_ok(w, tw_destroy(w, e[0]));
    expect_error(w, tw_destroy_many(w, 2, (tw_entity[]){e[3], e[0]}), TW_ERR_STALE, "between ticks");
    expect_note(w, e[3], "");
    expect_ok(w, tw_step(w, 2));
    tw_entity brief = spawn_one(w, units, 9);
    expect_ok(w, tw_destroy_many(w, 2, (tw_entity[]){e[1], brief}));
    expect_ok(w, tw_snapshot_take(w, &future));
    expect_ok(w, tw_rollback(w, 1));
    expect_note(w, e[0], " (it was destroyed between ticks, at tick 0)");
    expect_note(w, e[1], "");
    expect_note(w, brief, "");

    /* In the other future it died at another tick. */
    expect_ok(w, tw_destroy(w, e[1]));
    expect_note(w, e[1], " (it was destroyed between ticks, at tick 1)");
    expect_ok(w, tw_restore(w, future));
    expect_note(w, e[1], "");
}

static void only_the_latest_are_remembered(tw_world *w) {
    enum { COUNT = 3000, KEPT = 2048, AT_ONCE = 256 };
    static tw_entity e[COUNT];
    tw_table units = define_units(w);
    spawn_numbered(w, units, COUNT, e);
    for (int i = 0; i < COUNT; i++) expect_ok(w, tw_destroy(w, e[i]));
    expect_note(w, e[COUNT - KEPT - 1], "");
    assert_true(*tw_explain_death(w, e[COUNT - KEPT]).text);
    spawn_numbered(w, units, COUNT, e);
    expect_ok(w, tw_destroy_many(w, COUNT, e));
    assert_true(*tw_explain_death(w, e[AT_ONCE - 1]).text);
    expect_note(w, e[AT_ONCE], "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(the_first_to_kill_is_named),
        WORLD_TEST(evictions_and_references_are_named),
        WORLD_TEST(a_failed_tick_says_it_too),
        WORLD_TEST(modules_say_it_too),
        WORLD_TEST(deaths_that_were_undone_are_forgotten),
        WORLD_TEST(only_the_latest_are_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
