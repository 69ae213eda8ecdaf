/* The ring of kept ticks, snapshots as objects, and weak references. */
#include "past.h"

static void a_peer_that_rolls_back_across_a_spawn_agrees_with_one_that_did_not(stage *s) {
    tw_world *prompt = new_village(s, 50), *late = new_village(s, 50);
    tw_table people = tw_find_table(prompt, "people");
    tw_entity wanted, guessed, got;
    expect_ok(late, tw_keep_ticks(late, 8));
    expect_ok(prompt, tw_step(prompt, 5));
    expect_ok(prompt, tw_spawn(prompt, people, layout_of(prompt, "hp"), &(int32_t){3}, &wanted));
    expect_ok(prompt, tw_step(prompt, 6));

    expect_ok(late, tw_step(late, 7));
    expect_ok(late, tw_spawn(late, people, TW_NO_LAYOUT, NULL, &guessed));
    expect_ok(late, tw_step(late, 4));
    assert_int_not_equal(tw_hash(late), tw_hash(prompt));
    expect_ok(late, tw_rollback(late, 5));
    expect_ok(late, tw_spawn(late, people, layout_of(late, "hp"), &(int32_t){3}, &got));
    expect_ok(late, tw_step(late, 6));
    assert_int_equal(got.bits, wanted.bits);
    assert_int_equal(tw_rows(late, people), tw_rows(prompt, people));
    for (int64_t row = 0; row < tw_rows(late, people); row++)
        assert_int_equal(entity_at(late, people, row).bits, entity_at(prompt, people, row).bits);
    assert_int_equal(tw_hash(late), tw_hash(prompt));
}

static void sum_ids(tw_batch *b) {
    const int32_t *ids = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) *(int64_t *)b->context += ids[i];
}

static void a_log_and_its_reader_both_rewind(tw_world *w) {
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND, .keep = 1);
    int64_t sum = 0, rows = 3 * PAGE;
    TW_SYSTEM(w, .name = "sum", .run = sum_ids, .kind = TW_TABLE_SYSTEM, .tables = "log", .reads = "id", .every = 3,
              .context = &sum);
    expect_ok(w, tw_keep_ticks(w, 6));
    for (int tick = 0; tick < 8; tick++) {
        emit_numbered(w, log, rows);
        expect_ok(w, tw_step(w, 1));
    }
    assert_int_equal(tw_table_about(w, log)->first_row, 7 * rows);
    expect_ok(w, tw_rollback(w, 3));
    assert_int_equal(tw_rows(w, log), 3 * rows);
    sum = 0;
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(sum, (rows + 3 * rows - 1) * rows); /* the rows of ticks 1 and 2, which tick 0 did not see */
}

static void only_the_kept_ticks_can_be_had(tw_world *w) {
    define_units(w);
    assert_int_equal(tw_oldest_tick(w), -1);
    expect_error(w, tw_rollback(w, 0), TW_ERR_NOT_FOUND, "keep ticks");
    expect_error(w, tw_keep_ticks(w, -1), TW_ERR_INVALID, "-1");
    expect_error(w, tw_keep_ticks(w, TW_MAX_KEPT_TICKS + 1), TW_ERR_LIMIT, "100001");
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_keep_ticks(w, 3));
    assert_int_equal(tw_oldest_tick(w), 2);
    expect_ok(w, tw_step(w, 8));
    assert_int_equal(tw_oldest_tick(w), 7);
    expect_error(w, tw_rollback(w, 6), TW_ERR_NOT_FOUND, "7 to 10");
    expect_error(w, tw_rollback(w, 11), TW_ERR_NOT_FOUND, "7 to 10");
    expect_ok(w, tw_rollback(w, 7));
    expect_error(w, tw_rollback(w, 8), TW_ERR_NOT_FOUND, "7 to 7");
    expect_ok(w, tw_keep_ticks(w, 0));
    assert_int_equal(tw_oldest_tick(w), -1);
}

static void going_back_at_every_tick_takes_bounded_memory(stage *s) {
    tw_world *w = with_components(new_world(s));
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND, .keep = 1);
    tw_snapshot *before = NULL, *after = NULL;
    for (int by_ring = 0; by_ring < 2; by_ring++) {
        int64_t warm = 0;
        expect_ok(w, tw_keep_ticks(w, by_ring ? 4 : 0));
        for (int round = 0; round < 1000; round++) {
            emit_numbered(w, log, PAGE / 4);
            expect_ok(w, tw_step(w, 1));
            expect_ok(w, tw_snapshot_take(w, &before));
            expect_ok(w, tw_step(w, 1));
            expect_ok(w, tw_snapshot_take(w, &after));
            expect_ok(w, by_ring ? tw_rollback(w, tw_tick(w) - 1) : tw_restore(w, before));
            if (round == 100) warm = s->allocator.bytes;
        }
        assert_int_equal(s->allocator.bytes, warm);
    }
}

static void a_snapshot_is_for_its_own_world_and_schema(stage *s) {
    tw_world *w = new_village(s, 10), *other = new_village(s, 10);
    tw_snapshot *snapshot = NULL;
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    expect_error(other, tw_restore(other, snapshot), TW_ERR_INVALID, "another world");
    expect_error(other, tw_snapshot_take(other, &snapshot), TW_ERR_INVALID, "this world");
    expect_error(w, tw_restore(w, NULL), TW_ERR_INVALID, "NULL");
    expect_error(w, tw_snapshot_take(w, NULL), TW_ERR_INVALID, "tw_snapshot_take");
    TW_TABLE(w, .name = "late", .components = "hp");
    expect_error(w, tw_restore(w, snapshot), TW_ERR_STATE, "defined");
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    expect_ok(w, tw_restore(w, snapshot));
    tw_snapshot_free(w, snapshot);
    tw_snapshot_free(w, NULL);
}

static void a_warm_snapshot_and_restore_allocate_nothing(stage *s) {
    tw_world *w = new_village(s, 3000);
    tw_snapshot *snapshot = NULL;
    play_until(w, 10, 1, NULL);
    for (int round = 0; round < 3; round++) {
        s->allocator.requests = 0;
        expect_ok(w, tw_snapshot_take(w, &snapshot));
        expect_ok(w, tw_restore(w, snapshot));
    }
    assert_int_equal(s->allocator.requests, 0);
}

static void save_number(const void *state, tw_sink_fn *write, void *sink) { write(sink, state, sizeof(int)); }

static bool load_unless_negative(void *state, const void *bytes, size_t size) {
    memcpy(state, bytes, size);
    return *(int *)state >= 0;
}

static void a_module_that_refuses_its_state_leaves_the_world_as_it_was(stage *s) {
    static int first = 1, second = -1;
    tw_world *w = with_components(new_world(s));
    tw_table units = define_units(w);
    tw_snapshot *snapshot = NULL;
    TW_MODULE(w, .name = "first", .kind = "n", .state = &first, .save = save_number, .load = load_unless_negative);
    TW_MODULE(w, .name = "second", .kind = "n", .state = &second, .save = save_number, .load = load_unless_negative);
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    expect_ok(w, tw_save(w, "save"));
    first = second = 2;
    spawn_one(w, units, 0);
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_restore(w, snapshot), TW_ERR_FAILED, "second");
    expect_error(w, tw_load(w, "save"), TW_ERR_FAILED, "second");
    assert_int_equal(tw_hash(w), hash);
}

static uint64_t hash_number(const void *state) { return (uint64_t) * (const int *)state; }

static void a_module_with_state_that_it_cannot_save_is_not_left_out_silently(stage *s) {
    static int number;
    tw_world *w = new_world(s);
    tw_snapshot *snapshot = NULL;
    TW_MODULE(w, .name = "mute", .kind = "n", .state = &number, .hash = hash_number);
    expect_error(w, tw_snapshot_take(w, &snapshot), TW_ERR_UNSUPPORTED, "mute", "save and load");
    expect_error(w, tw_keep_ticks(w, 1), TW_ERR_UNSUPPORTED, "mute");
    expect_error(w, tw_save(w, "save"), TW_ERR_UNSUPPORTED, "mute");
    expect_error(w, TW_RECORD(w, .path = "run"), TW_ERR_UNSUPPORTED, "mute");
    expect_ok(w, tw_step(w, 1));
}

static void a_weak_reference_from_an_abandoned_future_is_dead_whoever_gets_its_handle(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity elder = spawn_one(w, units, 1);
    expect_ok(w, tw_keep_ticks(w, 10));
    expect_ok(w, tw_step(w, 105));
    tw_entity child = spawn_one(w, units, 2);
    tw_weak to_child = tw_weak_new(w, child), to_elder = tw_weak_new(w, elder);
    assert_int_equal(tw_weak_get(w, to_child).bits, child.bits);
    expect_ok(w, tw_destroy(w, elder));
    assert_true(tw_is_null(tw_weak_get(w, to_elder)));
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_rollback(w, 100));
    assert_int_equal(spawn_one(w, units, 3).bits, child.bits);
    assert_true(tw_is_null(tw_weak_get(w, to_child)));
    assert_int_equal(tw_weak_get(w, to_elder).bits, elder.bits);
}

static void a_weak_reference_that_is_zero_freed_or_older_than_a_load_is_null(stage *s) {
    tw_world *w = with_components(new_world(s));
    tw_entity e = spawn_one(w, define_units(w), 1);
    assert_true(tw_is_null(tw_weak_get(w, (tw_weak){0})));
    assert_int_equal(tw_weak_new(w, TW_NULL).bits, 0);
    expect_error(w, tw_error_status(w), TW_ERR_NULL, "null");
    tw_weak freed = tw_weak_new(w, e);
    tw_weak_free(w, freed);
    tw_weak later = tw_weak_new(w, e);
    tw_weak_free(w, freed);
    assert_true(tw_is_null(tw_weak_get(w, freed)) && tw_is_null(tw_weak_get(w, (tw_weak){UINT64_MAX})));
    assert_int_equal(tw_weak_get(w, later).bits, e.bits);
    expect_ok(w, tw_save(w, "save"));
    expect_ok(w, tw_load(w, "save"));
    assert_true(tw_alive(w, e) && tw_is_null(tw_weak_get(w, later)));
}

/* Each entity has a number that no other gets, on any timeline. Rollback alone never loses track of a living one. */
static void jump_with_weak_references(stage *s, uint64_t seed, bool restores) {
    enum { MOVES = 300 };
    tw_world *w = with_components(new_world(s));
    tw_table units = define_units(w);
    tw_snapshot *snapshots[3] = {0};
    tw_weak weaks[MOVES] = {0};
    expect_ok(w, tw_keep_ticks(w, 5));
    for (int32_t i = 0; i < MOVES; i++) {
        uint32_t move = tw_random_below(seed, (uint64_t)i, 0, 12), dice = tw_random_u32(seed, (uint64_t)i, 1);
        tw_entity someone = tw_rows(w, units) ? entity_at(w, units, dice % tw_rows(w, units)) : spawn_one(w, units, i);
        tw_snapshot **snapshot = &snapshots[dice % 3];
        if (move < 2 && value_of(w, someone, "id") != i) spawn_one(w, units, i);
        if (move == 2 || move == 3) expect_ok(w, tw_destroy(w, someone));
        if (move == 4 || move == 5) weaks[value_of(w, someone, "id")] = tw_weak_new(w, someone);
        if (move == 6 || move == 7) expect_ok(w, tw_step(w, 1));
        if (move == 8) expect_ok(w, tw_rollback(w, tw_tick(w) - dice % (tw_tick(w) - tw_oldest_tick(w) + 1)));
        if (move == 9) expect_ok(w, tw_snapshot_take(w, snapshot));
        if (move == 10 && restores && *snapshot) expect_ok(w, tw_restore(w, *snapshot));
        for (int32_t id = 0; id <= i; id++)
            if (!tw_is_null(tw_weak_get(w, weaks[id])))
                assert_int_equal(value_of(w, tw_weak_get(w, weaks[id]), "id"), id);
        for (int64_t row = 0; !restores && row < tw_rows(w, units); row++) {
            tw_entity e = entity_at(w, units, row);
            tw_weak weak = weaks[value_of(w, e, "id")];
            if (weak.bits) assert_int_equal(tw_weak_get(w, weak).bits, e.bits);
        }
    }
    free_world(s, w);
}

static void a_weak_reference_never_reaches_another_entity(stage *s) {
    for (uint64_t seed = 0; seed < 100; seed++) jump_with_weak_references(s, seed, seed % 4 != 0);
}

static void a_new_seed_is_state_like_the_first(stage *s) {
    tw_world *w = new_village(s, 50), *resumed = new_village(s, 50);
    uint64_t first = tw_world_about(w)->seed, hashes[3];
    tw_snapshot *start = NULL;
    expect_ok(w, tw_snapshot_take(w, &start));
    expect_ok(w, tw_keep_ticks(w, 8));
    for (int run = 0; run < 3; run++) {
        expect_ok(w, tw_restore(w, start));
        assert_int_equal(tw_world_about(w)->seed, first);
        expect_ok(w, tw_reseed(w, 100 + run % 2));
        expect_ok(w, tw_save(w, "reseeded"));
        expect_ok(w, tw_step(w, 4));
        expect_ok(w, tw_reseed(w, first)); /* so that the hashes differ only if the draws did */
        hashes[run] = tw_hash(w);
    }
    assert_true(hashes[0] != hashes[1] && hashes[0] == hashes[2]);
    expect_ok(resumed, tw_load(resumed, "reseeded"));
    expect_ok(resumed, tw_step(resumed, 4));
    expect_ok(w, tw_rollback(w, 4));
    assert_int_equal(tw_world_about(w)->seed, 100);
    assert_int_equal(tw_hash(resumed), tw_hash(w));
    assert_int_not_equal(tw_hash(w), hashes[0]);
    expect_ok(w, tw_rollback(w, 0));
    assert_int_equal(tw_world_about(w)->seed, first);
}

static void snapshots_and_kept_ticks_are_freed_in_any_order(stage *s) {
    tw_world *w = new_village(s, 5);
    tw_snapshot *taken[6] = {0};
    uint64_t hashes[6];
    expect_ok(w, tw_keep_ticks(w, 4));
    for (int i = 0; i < 6; i++) {
        expect_ok(w, tw_step(w, 1));
        expect_ok(w, tw_snapshot_take(w, &taken[i]));
        hashes[i] = tw_hash(w);
    }
    expect_ok(w, tw_keep_ticks(w, 0));
    static const int order[] = {2, 3, 5, 0, 1};
    for (int i = 0; i < LENGTH(order); i++) {
        expect_ok(w, tw_restore(w, taken[order[i]]));
        assert_int_equal(tw_hash(w), hashes[order[i]]);
        tw_snapshot_free(w, taken[order[i]]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_peer_that_rolls_back_across_a_spawn_agrees_with_one_that_did_not),
        EVERY_MODE_TEST(a_log_and_its_reader_both_rewind),
        WORLD_TEST(only_the_kept_ticks_can_be_had),
        STAGE_TEST(going_back_at_every_tick_takes_bounded_memory),
        STAGE_TEST(a_snapshot_is_for_its_own_world_and_schema),
        STAGE_TEST(a_warm_snapshot_and_restore_allocate_nothing),
        STAGE_TEST(a_module_that_refuses_its_state_leaves_the_world_as_it_was),
        STAGE_TEST(a_module_with_state_that_it_cannot_save_is_not_left_out_silently),
        WORLD_TEST(a_weak_reference_from_an_abandoned_future_is_dead_whoever_gets_its_handle),
        STAGE_TEST(a_weak_reference_that_is_zero_freed_or_older_than_a_load_is_null),
        STAGE_TEST(a_weak_reference_never_reaches_another_entity),
        STAGE_TEST(a_new_seed_is_state_like_the_first),
        STAGE_TEST(snapshots_and_kept_ticks_are_freed_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
