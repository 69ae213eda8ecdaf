/* A recording misses no change by the host, and replays to the same hashes. */
#include "configurations.h"
#include "past.h"

enum { PEOPLE = 40 };

/* Replays the whole file into a new village, which must end as `w` is now. */
static void expect_replay(stage *s, tw_world *w, const char *path) {
    tw_world *again = new_village(s, PEOPLE);
    tw_file *file = open_file(again, path);
    expect_ok(again, tw_replay(again, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_tick(again), tw_tick(w));
    assert_int_equal(tw_hash(again), tw_hash(w));
    tw_file_close(file);
    free_world(s, again);
}

static void each_kind_of_call_is_recorded_and_recording_changes_nothing(stage *s) {
    for (int kind = 0; kind < HOST_CALL_KINDS; kind++) {
        tw_world *both[] = {new_village(s, PEOPLE), new_village(s, PEOPLE)};
        int changes = 0;
        for (int i = 0; i < 2; i++) {
            tw_world *w = both[i];
            expect_ok(w, tw_step(w, 3));
            if (i == 0) expect_ok(w, TW_RECORD(w, .path = "run"));
            for (uint64_t round = 0; round < 24; round++) {
                if (round % 2) expect_ok(w, tw_step(w, 1));
                uint64_t before = tw_hash(w);
                expect_ok(w, host_call(w, kind, tw_mix(round + 1)));
                changes += tw_hash(w) != before;
            }
            expect_ok(w, tw_stop_recording(w));
        }
        if (!changes) fail_msg("calls of kind %d changed nothing", kind);
        assert_int_equal(tw_hash(both[0]), tw_hash(both[1]));
        expect_replay(s, both[0], "run");
        free_world(s, both[0]);
        free_world(s, both[1]);
    }
}

static void random_calls_replay_from_any_keyframe_to_any_tick(stage *s) {
    enum { TICKS = 40, EVERY = 7 };
    tw_world *again = new_village(s, PEOPLE);
    for (uint64_t seed = 0; seed < 25; seed++) {
        tw_world *w = new_village(s, PEOPLE);
        uint64_t hashes[TICKS + 1] = {tw_hash(w)}, hash = 0;
        expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = EVERY));
        play_until(w, TICKS, seed, hashes);
        meddle(w, seed);
        expect_ok(w, tw_stop_recording(w));
        expect_replay(s, w, "run");
        tw_file *file = open_file(again, "run");
        for (int64_t tick = (int64_t)seed % 3; tick <= TICKS; tick += 3) {
            if (tick < TICKS) assert_int_equal(tw_file_keyframe(file, tick), tick - tick % EVERY);
            expect_ok(again, tw_file_hash(file, tick, &hash));
            assert_int_equal(hash, hashes[tick]);
            expect_ok(again, tw_replay(again, file, tick, tick));
            assert_int_equal(tw_hash(again), hashes[tick]);
        }
        expect_ok(again, tw_replay_on(again, file, TW_LAST_TICK));
        assert_int_equal(tw_hash(again), tw_hash(w));
        tw_file_close(file);
        free_world(s, w);
    }
}

static void replay_and_record_again(tw_world *w, const void *context) {
    test_disk *disk = &((stage *)context)->disk;
    expect_ok(w, village_set_up(w, PAGE + 50));
    expect_ok(w, use_disk(w, disk));
    tw_file *file = open_file(w, "run");
    expect_ok(w, tw_replay(w, file, 0, TW_LAST_TICK));
    expect_ok(w, TW_LOAD_STATE(w, .file = file));
    tw_file_close(file);
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 5));
    play_until(w, 12, 1, NULL);
    expect_ok(w, tw_stop_recording(w));
}

static void what_one_configuration_records_the_next_replays(stage *s) {
    tw_world *w = new_village(s, PAGE + 50);
    expect_ok(w, TW_RECORD(w, .path = "run"));
    play_until(w, 12, 1, NULL);
    expect_ok(w, tw_stop_recording(w));
    assert_int_equal(expect_one_hash(replay_and_record_again, s), tw_hash(w));
}

static void constant_rows_are_recorded_before_the_first_tick(stage *s) {
    tw_world *w = new_village(s, PEOPLE);
    tw_table wells = tw_find_table(w, "wells");
    expect_ok(w, TW_RECORD(w, .path = "run"));
    expect_ok(w, tw_clear(w, wells));
    expect_error(w, tw_clear(w, tw_find_table(w, "born")), TW_ERR_STATE, "born");
    expect_ok(w, tw_emit_many(w, wells, 2, layout_of(w, "pos"), (const float[]){1, 2, 3, 4}));
    expect_ok(w, tw_copy_in(w, wells, 1, 1, layout_of(w, "pos"), (const float[]){5, 6}));
    play_until(w, 5, 1, NULL);
    expect_ok(w, tw_stop_recording(w));
    expect_replay(s, w, "run");
}

static void a_module_edited_around_a_death_replays(stage *s) {
    tw_world *w = new_village(s, PEOPLE);
    expect_ok(w, TW_RECORD(w, .path = "run"));
    for (uint64_t round = 1; round < 12; round++) {
        village_ledger(w)->gift = round;
        expect_ok(w, tw_destroy(w, entity_at(w, tw_find_table(w, "people"), 0)));
        if (round % 2) village_ledger(w)->gift = round - 1;
        if (round % 3) expect_ok(w, tw_step(w, 1));
    }
    expect_ok(w, tw_stop_recording(w));
    expect_replay(s, w, "run");
}

/* So many that the journal lists the dead. The ledger takes sparks along, by what the host has put in it. */
static void many_calls_between_two_ticks_replay(stage *s) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        tw_world *w = new_village(s, PEOPLE);
        tw_table people = tw_find_table(w, "people");
        expect_ok(w, tw_keep_ticks(w, 2));
        expect_ok(w, TW_RECORD(w, .path = "run"));
        for (uint64_t call = 1; call < 400; call++) {
            uint64_t dice = tw_mix(seed * 1000 + call);
            if (tw_rows(w, people) < PEOPLE) expect_ok(w, tw_spawn(w, people, TW_NO_LAYOUT, NULL, NULL));
            expect_ok(w, host_call(w, (int)(dice % HOST_CALL_KINDS), tw_mix(dice)));
            village_ledger(w)->gift = dice % 3;
            if (tw_rows(w, people)) expect_ok(w, tw_destroy(w, entity_at(w, people, 0)));
            if (call % 70 == 0) expect_ok(w, tw_step(w, 1));
            if (call == 250) expect_ok(w, tw_rollback(w, tw_tick(w)));
        }
        expect_ok(w, tw_stop_recording(w));
        expect_replay(s, w, "run");
        free_world(s, w);
    }
}

static tw_world *kindred(stage *s) {
    tw_world *w = new_world(s);
    tw_component(w, "ties", "owner:entity@destroy rival:entity@clear");
    TW_TABLE(w, .name = "kin", .components = "ties");
    expect_ok(w, TW_TREE(w, .name = "family", .table = "kin"));
    return w;
}

static void listed_deaths_follow_trees_and_references(stage *s) {
    enum { KIN = 400 };
    tw_world *w = kindred(s), *again = kindred(s);
    tw_table kin = tw_find_table(w, "kin");
    tw_entity all[KIN];
    expect_ok(w, tw_spawn_many(w, kin, KIN, TW_NO_LAYOUT, NULL, all));
    for (uint32_t i = 1; i < KIN; i++) {
        const tw_entity ties[] = {i % 3 ? TW_NULL : all[i - 1], all[tw_random_below(1, i, 0, KIN)]};
        expect_ok(w, tw_set(w, all[i], layout_of(w, "ties"), ties));
    }
    expect_ok(w, TW_RECORD(w, .path = "run"));
    int64_t calls = 0;
    for (int i = 0; i + 3 < KIN; i += 6, calls++) {
        expect_ok(w, tw_set_parent(w, "family", all[i + 2], all[i + 1]));
        expect_ok(w, tw_destroy(w, all[i + 1]));
    }
    assert_int_equal(tw_rows(w, kin), KIN - 3 * calls);
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_stop_recording(w));
    tw_file *file = open_file(again, "run");
    expect_ok(again, tw_replay(again, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_hash(again), tw_hash(w));
    tw_file_close(file);
}

static void a_reseed_replays_and_each_keyframe_has_its_seed(stage *s) {
    tw_world *w = new_village(s, PEOPLE), *again = new_village(s, PEOPLE);
    uint64_t hashes[9];
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 2));
    play_until(w, 3, 1, hashes);
    expect_ok(w, tw_reseed(w, UINT64_MAX));
    play_until(w, 8, 1, hashes);
    expect_ok(w, tw_reseed(w, 0));
    expect_ok(w, tw_stop_recording(w));
    expect_replay(s, w, "run");
    tw_file *file = open_file(again, "run");
    assert_int_equal(tw_file_about(file)->seed, 7);
    for (int64_t tick = 2; tick <= 8; tick += 2) {
        expect_ok(again, TW_LOAD_STATE(again, .file = file, .tick = tick));
        assert_int_equal(tw_world_about(again)->seed, tick < 3 ? 7 : UINT64_MAX);
        assert_int_equal(tw_hash(again), hashes[tick]);
    }
    expect_ok(again, tw_file_cut(file, 4, "end"));
    tw_file_close(file);
    file = open_file(again, "end");
    assert_int_equal(tw_file_about(file)->seed, UINT64_MAX);
    tw_file_close(file);
    expect_replay(s, w, "end");
}

static void new_symbols_keep_their_text(stage *s) {
    tw_world *w = new_village(s, PEOPLE), *again = new_village(s, PEOPLE);
    expect_ok(w, tw_keep_ticks(w, 4));
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 3));
    expect_ok(w, tw_step(w, 1));
    tw_symbol abandoned = tw_intern(w, "abandoned");
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_rollback(w, 0));
    expect_ok(w, tw_step(w, 4));
    tw_symbol last = tw_intern(w, "last");
    expect_ok(w, tw_stop_recording(w));
    tw_file *file = open_file(again, "run");
    expect_ok(again, tw_replay(again, file, 3, TW_LAST_TICK));
    assert_string_equal(tw_symbol_text(again, abandoned), "abandoned");
    assert_string_equal(tw_symbol_text(again, last), "last");
    tw_file_close(file);
}

static void a_recording_forgets_the_ticks_that_rollback_abandons(stage *s) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        tw_world *w = new_village(s, PEOPLE);
        play_until(w, (int64_t)seed % 3, seed, NULL);
        if (seed % 2) expect_ok(w, tw_keep_ticks(w, 6));
        play_until(w, tw_tick(w) + (int64_t)seed % 4 / 2 * 3, seed, NULL);
        meddle(w, seed);
        expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 4));
        meddle(w, seed + 1);
        if (seed % 2 == 0) expect_ok(w, tw_keep_ticks(w, 6));
        for (uint32_t round = 0; round < 12; round++) {
            play_until(w, tw_tick(w) + tw_random_below(seed, round, 0, 6), seed + round, NULL);
            meddle(w, round);
            int64_t back = tw_random_below(seed, round, 1, (uint32_t)(tw_tick(w) - tw_oldest_tick(w) + 1));
            expect_ok(w, tw_rollback(w, tw_tick(w) - back));
        }
        play_until(w, tw_tick(w) + (int64_t)seed % 2, seed, NULL);
        expect_ok(w, tw_stop_recording(w));
        expect_replay(s, w, "run");
        free_world(s, w);
    }
}

static void a_failed_tick_is_left_out_and_can_be_rolled_back(stage *s) {
    tw_world *w = new_village(s, PEOPLE);
    expect_ok(w, tw_keep_ticks(w, 2));
    expect_ok(w, TW_RECORD(w, .path = "run"));
    play_until(w, 4, 1, NULL);
    expect_ok(w, tw_set_resource(w, layout_of(w, "trap"), &(bool){true}));
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "trap");
    expect_ok(w, tw_rollback(w, 4));
    play_until(w, 6, 1, NULL);
    expect_ok(w, tw_set_resource(w, layout_of(w, "trap"), &(bool){true}));
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "trap");
    free_world(s, w);

    w = new_village(s, PEOPLE);
    tw_file *file = open_file(w, "run");
    assert_int_equal(tw_file_about(file)->last_tick, 6);
    expect_ok(w, tw_replay(w, file, 0, TW_LAST_TICK));
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "trap");
    tw_file_close(file);
}

static void a_recording_world_refuses_what_it_could_not_replay(stage *s) {
    tw_world *w = new_village(s, PEOPLE);
    tw_snapshot *snapshot = NULL;
    expect_ok(w, tw_stop_recording(w));
    expect_error(w, TW_RECORD(w, .path = NULL), TW_ERR_INVALID, "path");
    expect_error(w, TW_RECORD(w, .path = "run", .keyframe_every = -1), TW_ERR_INVALID, "keyframe_every");
    expect_ok(w, TW_RECORD(w, .path = "run"));
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    expect_ok(w, tw_save(w, "save"));
    expect_error(w, TW_RECORD(w, .path = "other"), TW_ERR_STATE, "recording");
    expect_error(w, tw_restore(w, snapshot), TW_ERR_STATE, "recording");
    expect_error(w, tw_load(w, "save"), TW_ERR_STATE, "recording");
    expect_refused(w, TW_TABLE(w, .name = "late", .components = "hp"), TW_ERR_STATE, "recording");
    expect_refused(w, tw_resource(w, "later", "v:i32"), TW_ERR_STATE, "recording");
    expect_refused(w, TW_SYSTEM(w, .name = "late", .run = idle, .kind = TW_INSPECTOR), TW_ERR_STATE, "recording");
    expect_refused(w, tw_commit_point(w, "pause"), TW_ERR_STATE, "recording");
    expect_refused(w, TW_OBSERVER(w, .name = "late", .table = "people", .event = TW_DIED), TW_ERR_STATE, "recording");
    expect_error(w, TW_GRID(w, .name = "late", .table = "people"), TW_ERR_STATE, "recording");
    tw_clear_error(w);
    tw_layout late = TW_LAYOUT(w, .fields = "hp pos.y");
    expect_ok(w, tw_spawn(w, tw_find_table(w, "people"), late, (const int32_t[]){5, 0}, NULL));
    play_until(w, 3, 1, NULL);
    expect_ok(w, tw_stop_recording(w));
    expect_replay(s, w, "run");
}

static void add_step(tw_batch *b) {
    int32_t *ids = tw_write_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) ids[i] += b->tick < 3 ? 1 : *(const int32_t *)b->context;
}

static tw_world *counting(stage *s, const int32_t *step) {
    tw_world *w = with_components(new_world(s));
    spawn_one(w, define_units(w), 0);
    TW_SYSTEM(w, .name = "count", .run = add_step, .writes = "id", .context = (void *)step);
    return w;
}

static void a_replay_stops_at_the_first_tick_that_differs(stage *s) {
    static const int32_t one = 1, two = 2;
    tw_world *w = counting(s, &one), *changed = counting(s, &two);
    expect_ok(w, TW_RECORD(w, .path = "run"));
    expect_ok(w, tw_step(w, 8));
    expect_ok(w, tw_stop_recording(w));
    tw_file *file = open_file(changed, "run");
    expect_ok(changed, tw_replay(changed, file, 0, 3));
    expect_error(changed, tw_replay_on(changed, file, TW_LAST_TICK), TW_ERR_DIFFERENT, "4");
    assert_int_equal(tw_tick(changed), 4);
    expect_error(w, tw_replay(w, file, 0, 9), TW_ERR_NOT_FOUND, "9");
    tw_file_close(file);
}

static void another_model_opens_a_recording_but_cannot_replay_it(stage *s) {
    tw_world *w = new_village(s, PEOPLE), *renamed = new_village(s, PEOPLE), *grown = new_village(s, PEOPLE);
    expect_ok(w, TW_RECORD(w, .path = "run"));
    play_until(w, 3, 1, NULL);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(w, tw_save(w, "save"));
    tw_file *file = open_file(renamed, "run"), *save = open_file(w, "save");
    assert_string_equal(tw_note(tw_file_world(file), "model"), "village");
    expect_ok(renamed, tw_set_note(renamed, "model", "town"));
    TW_TABLE(grown, .name = "extra", .components = "hp");
    uint64_t hash = tw_hash(renamed);
    expect_error(renamed, tw_replay(renamed, file, 0, TW_LAST_TICK), TW_ERR_MISMATCH, "village", "town");
    assert_int_equal(tw_hash(renamed), hash);
    expect_error(grown, tw_replay(grown, file, 0, TW_LAST_TICK), TW_ERR_MISMATCH, "extra");
    expect_error(w, tw_replay(w, save, 0, TW_LAST_TICK), TW_ERR_INVALID, "recording");
    expect_ok(grown, tw_load(grown, "run"));
    tw_file_close(file);
    tw_file_close(save);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(each_kind_of_call_is_recorded_and_recording_changes_nothing),
        STAGE_TEST(random_calls_replay_from_any_keyframe_to_any_tick),
        STAGE_TEST(what_one_configuration_records_the_next_replays),
        STAGE_TEST(constant_rows_are_recorded_before_the_first_tick),
        STAGE_TEST(a_module_edited_around_a_death_replays),
        STAGE_TEST(many_calls_between_two_ticks_replay),
        STAGE_TEST(listed_deaths_follow_trees_and_references),
        STAGE_TEST(a_reseed_replays_and_each_keyframe_has_its_seed),
        STAGE_TEST(new_symbols_keep_their_text),
        STAGE_TEST(a_recording_forgets_the_ticks_that_rollback_abandons),
        STAGE_TEST(a_failed_tick_is_left_out_and_can_be_rolled_back),
        STAGE_TEST(a_recording_world_refuses_what_it_could_not_replay),
        STAGE_TEST(a_replay_stops_at_the_first_tick_that_differs),
        STAGE_TEST(another_model_opens_a_recording_but_cannot_replay_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
