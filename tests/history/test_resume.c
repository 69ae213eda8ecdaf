/* A run that goes back, by any way, ends as one that never did. */
#include "colony.h"
#include "configurations.h"
#include "past.h"

typedef enum way { SNAPSHOT, ROLLBACK, SAVE, SAVED_SNAPSHOT, WAYS } way;

static void mark(tw_world *w, way by, tw_snapshot **snapshot) {
    expect_ok(w, by == SNAPSHOT || by == SAVED_SNAPSHOT ? tw_snapshot_take(w, snapshot)
                 : by == SAVE                           ? tw_save(w, "mark")
                                                        : tw_keep_ticks(w, 12));
}

/* Returns the hash that the file claims. */
static uint64_t load_saved_snapshot(tw_world *w, const tw_snapshot *snapshot, int64_t tick) {
    tw_file *file;
    uint64_t before = tw_hash(w), claimed;
    expect_ok(w, tw_save_snapshot(w, snapshot, "mark"));
    assert_int_equal(tw_hash(w), before);
    expect_ok(w, tw_file_open(w, "mark", &file));
    expect_ok(w, tw_file_hash(file, tick, &claimed));
    tw_file_close(file);
    expect_ok(w, tw_load(w, "mark"));
    return claimed;
}

static void go_back(tw_world *w, way by, const tw_snapshot *snapshot, int64_t tick) {
    if (by == SAVED_SNAPSHOT) {
        uint64_t claimed = load_saved_snapshot(w, snapshot, tick);
        assert_int_equal(tw_hash(w), claimed);
        return;
    }
    expect_ok(w, by == SNAPSHOT ? tw_restore(w, snapshot) : by == SAVE ? tw_load(w, "mark") : tw_rollback(w, tick));
    assert_int_equal(tw_tick(w), tick);
}

typedef struct journey {
    bool village;
    way by; /* WAYS for a run that is never interrupted */
} journey;

static void advance(tw_world *w, const journey *j, int64_t tick, uint64_t seed) {
    if (j->village) play_until(w, tick, seed, NULL);
    else expect_ok(w, tw_step(w, tick - tw_tick(w)));
}

static void travel(tw_world *w, const void *context) {
    const journey *j = context;
    test_disk disk = {0};
    tw_snapshot *snapshot = NULL;
    expect_ok(w, j->village ? village_set_up(w, PAGE + 100) : colony_set_up(w, PAGE + 100));
    expect_ok(w, use_disk(w, &disk));
    for (int64_t tick = 0; j->by != WAYS && tick < 20; tick += 8) {
        advance(w, j, tick, 1);
        uint64_t hash = tw_hash(w);
        mark(w, j->by, &snapshot);
        advance(w, j, tick + 1 + tick / 2, 2);
        go_back(w, j->by, snapshot, tick);
        assert_int_equal(tw_hash(w), hash);
    }
    advance(w, j, 25, 1);
    assert_int_equal(disk_wipe(&disk), 0);
}

static void every_way_back_ends_on_the_uninterrupted_hash(void **state) {
    (void)state;
    for (int village = 0; village < 2; village++) {
        tw_world *w = TW_WORLD(.seed = 2024);
        travel(w, &(journey){village, WAYS});
        for (way by = 0; by < WAYS; by++)
            assert_int_equal(expect_one_hash(travel, &(journey){village, by}), tw_hash(w));
        tw_world_free(w);
    }
}

static void expect_same_totals(tw_world *a, tw_world *b) {
    for (int32_t i = 0; tw_table_at(a, i); i++) {
        const tw_table_info *x = tw_table_at(a, i), *y = tw_table_at(b, i);
        const int64_t got[] = {x->rows,      x->first_row, x->high_water, x->slots,        x->retired,
                               x->destroyed, x->refused,   x->evicted,    x->dropped_adds, x->spawned};
        const int64_t wanted[] = {y->rows,      y->first_row, y->high_water, y->slots,        y->retired,
                                  y->destroyed, y->refused,   y->evicted,    y->dropped_adds, y->spawned};
        assert_memory_equal(got, wanted, sizeof got);
    }
}

/* Each save is made after the host's calls, while the scratch table holds rows of both kinds. */
static void a_run_handed_on_at_every_tick_ends_the_same(stage *s) {
    tw_world *steady = new_village(s, 900), *w = new_village(s, 900);
    for (int tick = 0; tick < 30; tick++) {
        meddle(steady, 5);
        meddle(w, 5);
        expect_ok(w, tw_save(w, "baton"));
        free_world(s, w);
        w = s->worlds[1] = TW_WORLD(.seed = 99, .threads = 1 + tick % 3, .always_split = true);
        expect_ok(w, village_set_up(w, 900));
        expect_ok(w, use_disk(w, &s->disk));
        expect_ok(w, tw_load(w, "baton"));
        assert_int_equal(tw_hash(w), tw_hash(steady));
        expect_ok(w, tw_step(w, 1));
        expect_ok(steady, tw_step(steady, 1));
        assert_int_equal(tw_hash(w), tw_hash(steady));
        expect_same_totals(w, steady);
    }
    assert_true(tw_table_about(w, tw_find_table(w, "deeds"))->first_row > 2 * PAGE);
    assert_true(tw_table_about(w, tw_find_table(w, "sparks"))->evicted > 0);
}

static void random_jumps_stay_on_the_one_timeline(stage *s) {
    enum { TICKS = 60, KEPT = 9 };
    uint64_t hashes[TICKS + 1];
    tw_world *steady = new_village(s, 700), *w = new_village(s, 700);
    tw_snapshot *snapshots[3] = {0};
    hashes[0] = tw_hash(steady);
    play_until(steady, TICKS, 3, hashes);
    expect_ok(w, tw_keep_ticks(w, KEPT));
    expect_ok(w, tw_save(w, "mark"));
    for (uint64_t i = 0; i < 400; i++) {
        uint32_t move = tw_random_below(11, i, 0, 16), dice = tw_random_u32(11, i, 1);
        tw_snapshot **snapshot = &snapshots[dice % 3];
        assert_in_range(tw_tick(w) - tw_oldest_tick(w), 0, KEPT);
        if (move < 2) expect_ok(w, tw_snapshot_take(w, snapshot));
        else if (move == 2 && *snapshot) expect_ok(w, tw_restore(w, *snapshot));
        else if (move == 3) expect_ok(w, dice % 2 ? tw_save(w, "mark") : tw_load(w, "mark"));
        else if (move < 6 || tw_tick(w) == TICKS) {
            int64_t fork = tw_tick(w);
            play_until(w, fork + dice % 3, 4, NULL);
            meddle(w, 4);
            expect_ok(w, tw_rollback(w, fork - dice / 3 % (fork - tw_oldest_tick(w) + 1)));
        } else play_until(w, tw_tick(w) + (tw_tick(w) + 3 > TICKS ? 1 : 3), 3, NULL);
        assert_int_equal(tw_hash(w), hashes[tw_tick(w)]);
    }
}

static void going_back_revives_a_world_whose_tick_failed(stage *s) {
    tw_world *steady = new_village(s, 300);
    play_until(steady, 12, 1, NULL);
    for (way by = 0; by < WAYS; by++) {
        tw_world *w = new_village(s, 300);
        tw_snapshot *snapshot = NULL, *refused = NULL;
        play_until(w, 4, 1, NULL);
        mark(w, by, &snapshot);
        play_until(w, 6, 2, NULL);
        expect_ok(w, tw_set_resource(w, layout_of(w, "trap"), &(bool){true}));
        expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "the trap was set");
        assert_int_equal(tw_snapshot_take(w, &refused), TW_ERR_STATE);
        assert_int_equal(tw_save(w, "half"), TW_ERR_STATE);
        assert_int_equal(TW_RECORD(w, .path = "half"), TW_ERR_STATE);
        assert_int_equal(tw_load(w, "half"), TW_ERR_IO);
        assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
        go_back(w, by, snapshot, 4);
        expect_ok(w, tw_world_status(w));
        play_until(w, 12, 1, NULL);
        assert_int_equal(tw_hash(w), tw_hash(steady));
    }
}

static void handles_are_issued_as_if_nothing_had_happened(stage *s) {
    for (way by = 0; by < WAYS; by++) {
        tw_world *w = with_components(new_world(s));
        tw_table units = define_units(w);
        tw_snapshot *snapshot = NULL;
        tw_entity old[4], wanted[3], got[3];
        spawn_numbered(w, units, 4, old);
        expect_ok(w, tw_destroy(w, old[1]));
        tw_entity heir = spawn_one(w, units, 9);
        expect_ok(w, tw_destroy(w, old[3]));
        expect_ok(w, tw_destroy(w, old[0]));
        mark(w, by, &snapshot);
        spawn_numbered(w, units, 3, wanted);
        expect_ok(w, tw_destroy(w, heir));
        go_back(w, by, snapshot, 0);
        for (int i = 0; i < 3; i++) assert_false(tw_alive(w, wanted[i]));
        spawn_numbered(w, units, 3, got);
        assert_memory_equal(got, wanted, sizeof got);
        assert_int_equal(value_of(w, heir, "id"), 9);
        for (int i = 0; i < 4; i++) assert_int_equal(tw_alive(w, old[i]), i == 2);
        expect_error(w, tw_destroy(w, old[1]), TW_ERR_STALE, "units");
    }
}

/* The world that goes back has entities that never moved, which are found without the slot map. */
static void stale_handles_stay_stale_in_a_world_where_they_were_alive(stage *s) {
    tw_world *a = with_components(new_world(s)), *b = with_components(new_world(s));
    tw_table units = define_units(a);
    tw_entity old[100];
    define_units(b);
    spawn_numbered(a, units, 100, old);
    spawn_numbered(b, units, 200, NULL);
    for (int i = 0; i < 100; i += 3) expect_ok(a, tw_destroy(a, old[i]));
    expect_ok(a, tw_save(a, "a"));
    expect_ok(b, tw_load(b, "a"));
    for (int i = 0; i < 100; i++) {
        assert_int_equal(tw_alive(b, old[i]), i % 3 != 0);
        assert_false(tw_alive(b, (tw_entity){old[i].bits + 100}));
        if (i % 3) assert_int_equal(value_of(b, old[i], "id"), i);
    }
}

static void a_retired_slot_stays_retired(stage *s) {
    tw_world *w = with_components(new_world(s));
    tw_table units = define_units(w);
    tw_entity last = spawn_one(w, units, 0);
    while (tw_generation_of(last) < TW_MAX_GENERATION)
        if (tw_destroy(w, last) || tw_spawn(w, units, TW_NO_LAYOUT, NULL, &last)) fail_msg("%s", tw_error(w));
    expect_ok(w, tw_destroy(w, last));
    for (way by = 0; by < WAYS; by++) {
        tw_snapshot *snapshot = NULL;
        mark(w, by, &snapshot);
        spawn_one(w, units, 1);
        go_back(w, by, snapshot, 0);
        assert_int_equal(tw_table_about(w, units)->retired, 1);
        assert_int_equal(tw_slot_of(spawn_one(w, units, 1)), by + 1);
        assert_false(tw_alive(w, last));
    }
}

static void a_tag_an_empty_table_and_a_column_never_allocated_come_back(stage *s) {
    for (way by = 0; by < WAYS; by++) {
        tw_world *w = with_components(new_world(s));
        tw_table units = define_units(w), empty = TW_TABLE(w, .name = "empty", .components = "id", .optional = "hp");
        tw_table tags = TW_TABLE(w, .name = "tags", .components = "hungry");
        tw_table beats = TW_TABLE(w, .name = "beats", .components = "hungry", .policy = TW_APPEND);
        tw_snapshot *snapshot = NULL;
        tw_entity e[2], tag;
        spawn_numbered(w, units, 2, e);
        expect_ok(w, tw_attach(w, e[1], layout_of(w, "hungry"), NULL));
        expect_ok(w, tw_spawn(w, tags, TW_NO_LAYOUT, NULL, &tag));
        expect_ok(w, tw_emit_many(w, beats, 3, TW_NO_LAYOUT, NULL));
        uint64_t hash = tw_hash(w);
        mark(w, by, &snapshot);
        spawn_one(w, empty, 1);
        attach_value(w, e[0], "shield", 1);
        expect_ok(w, tw_detach(w, e[1], layout_of(w, "hungry")));
        expect_ok(w, tw_destroy(w, tag));
        expect_ok(w, tw_emit(w, beats, TW_NO_LAYOUT, NULL));
        go_back(w, by, snapshot, 0);
        assert_int_equal(tw_hash(w), hash);
        assert_true(tw_alive(w, tag) && tw_has(w, e[1], layout_of(w, "hungry")));
        assert_int_equal(tw_rows(w, empty), 0);
        assert_int_equal(tw_rows(w, beats), 3);
        expect_column(w, units, "shield.v", 7, 7);
    }
}

static void a_cleared_log_comes_back_with_its_rows(stage *s) {
    for (way by = 0; by < WAYS; by++) {
        tw_world *w = with_components(new_world(s));
        tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
        tw_snapshot *snapshot = NULL;
        emit_numbered(w, log, 3);
        mark(w, by, &snapshot);
        assert_int_equal(tw_clear(w, log), by == ROLLBACK ? TW_ERR_STATE : TW_OK);
        expect_ok(w, tw_emit(w, log, layout_of(w, "id"), &(int32_t){-1}));
        go_back(w, by, snapshot, 0);
        expect_column(w, log, "id.v", 0, 1, 2);
    }
}

static void spoil_tick_seven(tw_batch *b) {
    if (b->tick == 7) tw_fail(b, "this model is not the recorded one");
}

static void a_recording_loads_at_the_tick_asked_for_or_not_at_all(stage *s) {
    tw_world *recorded = new_village(s, 20), *w = new_village(s, 20), *other = new_village(s, 20);
    uint64_t hashes[15];
    play_until(recorded, 2, 1, hashes);
    expect_ok(recorded, TW_RECORD(recorded, .path = "run", .keyframe_every = 5));
    play_until(recorded, 14, 1, hashes);
    expect_ok(recorded, tw_stop_recording(recorded));
    for (int64_t tick = 14; tick >= 2; tick--) {
        expect_ok(w, TW_LOAD_STATE(w, .path = "run", .tick = tick));
        assert_int_equal(tw_tick(w), tick);
        assert_int_equal(tw_hash(w), hashes[tick]);
    }
    expect_error(w, TW_LOAD_STATE(w, .path = "run", .tick = 15), TW_ERR_NOT_FOUND, "not tick 15");
    expect_error(w, TW_LOAD_STATE(w, .path = "run", .tick = TW_TICK_ZERO), TW_ERR_NOT_FOUND, "not tick 0");

    TW_SYSTEM(other, .name = "spoil", .run = spoil_tick_seven, .kind = TW_TABLE_SYSTEM);
    uint64_t before = tw_hash(other);
    expect_error(other, TW_LOAD_STATE(other, .path = "run", .tick = 9), TW_ERR_FAILED, "tick 9", "tick 5", "spoil");
    assert_int_equal(tw_hash(other), before);

    tw_file *file = open_file(w, "run");
    tw_world *bare = tw_file_world(file);
    expect_error(bare, TW_LOAD_STATE(bare, .file = file, .tick = 9), TW_ERR_MISMATCH, "no keyframe");
    expect_ok(bare, TW_LOAD_STATE(bare, .file = file, .tick = tw_file_keyframe(file, 9)));
    assert_int_equal(tw_tick(bare), 5);
    tw_file_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_back_ends_on_the_uninterrupted_hash),
        STAGE_TEST(a_run_handed_on_at_every_tick_ends_the_same),
        STAGE_TEST(random_jumps_stay_on_the_one_timeline),
        STAGE_TEST(going_back_revives_a_world_whose_tick_failed),
        STAGE_TEST(handles_are_issued_as_if_nothing_had_happened),
        STAGE_TEST(stale_handles_stay_stale_in_a_world_where_they_were_alive),
        STAGE_TEST(a_retired_slot_stays_retired),
        STAGE_TEST(a_tag_an_empty_table_and_a_column_never_allocated_come_back),
        STAGE_TEST(a_cleared_log_comes_back_with_its_rows),
        STAGE_TEST(a_recording_loads_at_the_tick_asked_for_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
