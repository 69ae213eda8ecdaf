/* Moving and cloning between ticks. tests/schedule/test_roster.c does both at random. */
#include "fixture.h"

static tw_table observe(tw_world *w, const char *name, const char *table, tw_event event) {
    return TW_OBSERVER(w, .name = name, .table = table, .event = event, .copy = "id");
}

static void a_move_is_no_death_to_references_or_observers(tw_world *w) {
    tw_layout owner = tw_component(w, "owned", "by:entity@destroy");
    tw_table units = define_units(w), corpses = TW_TABLE(w, .name = "corpses", .components = "id");
    tw_table swords = TW_TABLE(w, .name = "swords", .components = "owned");
    tw_table left = observe(w, "left", "units", TW_MOVED_OUT), came = observe(w, "came", "corpses", TW_MOVED_IN);
    tw_table died = observe(w, "died", "units", TW_DIED), born = observe(w, "born", "corpses", TW_SPAWNED);
    tw_table rotted = observe(w, "rotted", "corpses", TW_DIED);
    tw_entity unit = spawn_one(w, units, 8), sword, holder;
    expect_ok(w, tw_spawn(w, swords, owner, &unit, &sword));

    expect_ok(w, tw_move(w, unit, corpses));
    expect_ok(w, tw_move(w, unit, corpses));
    assert_true(tw_alive(w, unit) && tw_alive(w, sword) && !tw_has(w, unit, layout_of(w, "hp")));
    assert_int_equal(tw_table_of(unit).id, units.id);
    assert_int_equal(tw_current_table(w, unit, NULL).id, corpses.id);
    int64_t holders;
    expect_ok(w, tw_referrers(w, NULL, unit, 1, &holder, &holders));
    assert_true(holders == 1 && tw_same(holder, sword));
    expect_column(w, left, "id.v", 8);
    expect_column(w, came, "id.v", 8);
    assert_true(tw_rows(w, died) == 0 && tw_rows(w, born) == 0);

    expect_ok(w, tw_destroy(w, unit));
    assert_false(tw_alive(w, sword));
    expect_column(w, rotted, "id.v", 8);
    assert_int_equal(tw_current_table(w, unit, NULL).id, 0);
}

static void a_slot_stays_taken_while_its_entity_lives_elsewhere(tw_world *w) {
    tw_table units = define_units(w), corpses = TW_TABLE(w, .name = "corpses", .components = "id");
    tw_entity guest = spawn_one(w, units, 1), native = spawn_one(w, corpses, 2);
    expect_ok(w, tw_move(w, guest, corpses));
    assert_int_equal(tw_slot_of(guest), tw_slot_of(native));
    assert_int_not_equal(tw_slot_of(spawn_one(w, units, 3)), tw_slot_of(guest));
    assert_true(value_of(w, guest, "id") == 1 && value_of(w, native, "id") == 2);
    expect_ok(w, tw_destroy(w, native));
    assert_false(tw_alive(w, native));
    expect_ok(w, tw_destroy(w, guest));
    tw_entity next[2];
    expect_ok(w, tw_next_entities(w, units, 2, next));
    tw_entity heir = spawn_one(w, units, 4);
    assert_true(tw_same(next[0], heir) && tw_same(next[1], spawn_one(w, units, 5)));
    assert_true(tw_slot_of(heir) == tw_slot_of(guest) && !tw_alive(w, guest) && tw_issued(w, guest));
}

/* Each component is required in one table, optional in another and missing from a third. */
static uint64_t hash_after_moves(bool singly) {
    enum { ENTITIES = 90 };
    tw_world *w = TW_WORLD(.threads = 1);
    tw_layout a = tw_component(w, "a", "v:i32=1"), b = tw_component(w, "b", "v:i32=2");
    tw_component(w, "c", "x:u8=3 y:f64[3]=4");
    tw_table tables[] = {TW_TABLE(w, .name = "one", .components = "a", .optional = "b"),
                         TW_TABLE(w, .name = "two", .components = "b", .optional = "c"),
                         TW_TABLE(w, .name = "three", .components = "c", .optional = "a")};
    tw_entity e[ENTITIES];
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) expect_ok(w, tw_spawn_many(w, tables[i], 30, TW_NO_LAYOUT, NULL, e + i * 30));
    for (uint32_t i = 0, draw = 1; i < 2000; i++) {
        draw = draw * 1664525 + 1013904223;
        tw_entity mover = e[(draw >> 8) % ENTITIES];
        tw_table to = tables[(draw >> 24) % 3];
        expect_ok(w, singly ? tw_move(w, mover, to) : tw_move_many(w, 1, &mover, to));
        assert_int_equal(tw_current_table(w, mover, NULL).id, to.id);
        if (i % 3 == 0) expect_ok(w, tw_attach(w, mover, to.id == tables[2].id ? a : b, &i));
        hash = hash * 31 + tw_hash(w);
    }
    tw_world_free(w);
    return hash;
}

static void a_single_move_does_what_a_batch_of_one_does(void **state) {
    (void)state;
    assert_int_equal(hash_after_moves(true), hash_after_moves(false));
}

static void ignore_deaths(tw_batch *b, int64_t count, const tw_entity *dying) { (void)b, (void)count, (void)dying; }

static void a_move_that_cannot_be_made_changes_nothing(tw_world *w) {
    tw_table units = define_units(w), log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    tw_table pen = TW_TABLE(w, .name = "pen", .components = "id", .capacity = 1, .when_full = TW_REFUSE);
    tw_table wired = TW_TABLE(w, .name = "wired", .components = "id");
    TW_MODULE(w, .name = "wires", .kind = "wires", .watches = "wired", .on_deaths = ignore_deaths);
    tw_entity e[3];
    spawn_numbered(w, units, 3, e);
    expect_ok(w, tw_destroy(w, e[2]));
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_move(w, e[0], log), TW_ERR_INVALID, "log", "recycle table");
    expect_error(w, tw_move(w, e[0], (tw_table){99}), TW_ERR_NOT_FOUND, "99");
    expect_error(w, tw_move(w, e[0], wired), TW_ERR_UNSUPPORTED, "wires", "on_moves");
    expect_error(w, tw_move_many(w, 2, e, pen), TW_ERR_FULL, "pen");
    expect_error(w, tw_move_many(w, 2, e + 1, pen), TW_ERR_STALE, "entity 1 of the list");
    expect_error(w, tw_clone(w, e[2], NULL), TW_ERR_STALE, "stale");
    assert_int_equal(tw_hash(w), hash);
}

/* Refuses each allocation in turn, until the calls need no more. */
static void running_out_of_memory_leaves_the_world_as_it_was(void **state) {
    (void)state;
    for (int64_t refuse = 1, refusals = 1; refusals; refuse++) {
        test_allocator allocator = {0};
        tw_world *w = with_components(TW_WORLD(.resize = test_resize, .resize_context = &allocator));
        tw_component(w, "path", "steps:i32[]");
        tw_table units = TW_TABLE(w, .name = "units", .components = "id path", .optional = "shield");
        tw_table corpses = TW_TABLE(w, .name = "corpses", .components = "id", .optional = "shield path");
        tw_ref path = tw_ref_to(w, "path.steps");
        int32_t steps[100] = {1, 2, 3};
        tw_entity e = spawn_one(w, units, 1);
        attach_value(w, e, "shield", 2);
        allocator.refuse_at = allocator.requests + refuse;
        for (int call = 0; call < 3; call++) {
            allocator.paused = true;
            uint64_t hash = tw_hash(w);
            allocator.paused = false;
            tw_status status = call == 0   ? tw_ref_assign(path, e, 100, steps)
                               : call == 1 ? tw_move(w, e, corpses)
                                           : tw_clone(w, e, NULL);
            if (status == TW_OK) continue;
            assert_int_equal(status, TW_ERR_MEMORY);
            assert_int_equal(tw_hash(w), hash);
        }
        refusals = allocator.refusals;
        if (!refusals) assert_true(refuse > 5 && tw_rows(w, corpses) == 2 && tw_ref_length(path, e) == 100);
        tw_world_free(w);
        expect_all_freed(&allocator);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_move_is_no_death_to_references_or_observers),
        WORLD_TEST(a_slot_stays_taken_while_its_entity_lives_elsewhere),
        cmocka_unit_test(a_single_move_does_what_a_batch_of_one_does),
        WORLD_TEST(a_move_that_cannot_be_made_changes_nothing),
        cmocka_unit_test(running_out_of_memory_leaves_the_world_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
