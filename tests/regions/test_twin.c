/* A split world does what the whole one does, on any threads and ranks, and through all of history. */
#include "allocator.h"
#include "configurations.h"
#include "disk.h"
#include "expect.h"
#include "ranks.h"
#include "swarm.h"

#include <stdio.h>
#include <tickwork/probe.h>

enum { TICKS = 24 };

static const swarm whole = {1, 1, true, 0}, tiles = {4, 3, true, 0};

static tw_world *start_swarm(tw_world *w, const swarm *s) {
    define_swarm(w, s);
    populate_swarm(w);
    return w;
}

static tw_world *new_swarm(const swarm *s) { return start_swarm(TW_WORLD(.seed = CONFIGURATIONS_SEED), s); }

static uint64_t hash_after(const swarm *s, int64_t ticks) {
    tw_world *w = new_swarm(s);
    expect_ok(w, tw_step(w, ticks));
    const uint64_t hash = tw_hash(w);
    assert_int_not_equal(hash, 0);
    tw_world_free(w);
    return hash;
}

static void every_split_gives_the_values_of_the_whole(void **state) {
    (void)state;
    const int32_t shapes[][2] = {{2, 1}, {1, 3}, {2, 2}, {5, 4}, {12, 12}};
    for (int wrap = 0; wrap < 2; wrap++) {
        const swarm one = {1, 1, wrap, 0};
        tw_world *oracle = new_swarm(&one);
        uint64_t digests[TICKS / 4];
        for (int i = 0; i < LENGTH(digests); i++) {
            expect_ok(oracle, tw_step(oracle, 4));
            digests[i] = swarm_digest(oracle);
        }
        assert_true(tw_rows(oracle, tw_find_table(oracle, "fallen")) > 100);
        assert_true(tw_rows(oracle, tw_find_table(oracle, "meals")) > 500);
        tw_world_free(oracle);
        for (int k = 0; k < LENGTH(shapes); k++) {
            const swarm s = {shapes[k][0], shapes[k][1], wrap, 0};
            tw_world *w = new_swarm(&s);
            for (int i = 0; i < LENGTH(digests); i++) {
                expect_ok(w, tw_step(w, 4));
                assert_int_equal(swarm_digest(w), digests[i]);
            }
            tw_world_free(w);
        }
    }
}

static void run_tiles(tw_world *w, const void *unused) {
    (void)unused;
    expect_ok(w, tw_step(start_swarm(w, &tiles), TICKS));
}

static void threads_and_instruction_sets_change_no_bit(void **state) {
    (void)state;
    assert_int_equal(expect_one_hash(run_tiles, NULL), hash_after(&tiles, TICKS));
}

typedef struct outcome {
    const swarm *model;
    uint64_t hashes[MOST_TEST_RANKS];
    char errors[MOST_TEST_RANKS][256];
} outcome;

static void run_rank(const tw_ranks *ranks, void *context) {
    outcome *out = context;
    tw_world *w =
        TW_WORLD(.seed = CONFIGURATIONS_SEED, .ranks = ranks, .threads = 1 + ranks->rank % 2, .always_split = true);
    if (tw_step(start_swarm(w, out->model), TICKS) == TW_OK) out->hashes[ranks->rank] = tw_hash(w);
    (void)snprintf(out->errors[ranks->rank], sizeof *out->errors, "%s", tw_error(w));
    tw_world_free(w);
}

static void ranks_change_no_bit(void **state) {
    (void)state;
    const uint64_t hash = hash_after(&tiles, TICKS);
    const int32_t counts[] = {1, 2, 3, 8, 14};
    for (int i = 0; i < LENGTH(counts); i++) {
        outcome out = {.model = &tiles};
        assert_int_equal(run_on_ranks(counts[i], run_rank, &out), 0);
        for (int32_t rank = 0; rank < counts[i]; rank++) {
            assert_string_equal(out.errors[rank], "");
            assert_int_equal(out.hashes[rank], hash);
        }
    }
}

static void a_failed_tick_is_the_same_on_every_rank(void **state) {
    (void)state;
    const swarm failing = {4, 3, true, 5};
    tw_world *w = new_swarm(&failing);
    expect_error(w, tw_step(w, TICKS), TW_ERR_FAILED, "tick 5", "\"wander\"", "an ant is at 7");
    for (int32_t count = 2; count <= 8; count += 3) {
        outcome out = {.model = &failing};
        assert_int_equal(run_on_ranks(count, run_rank, &out), 0);
        for (int32_t rank = 0; rank < count; rank++) assert_string_equal(out.errors[rank], tw_error(w));
    }
    assert_int_not_equal(swarm_digest(w), 0);
    tw_world_free(w);
}

static void look(void *stages, tw_world *w, const tw_stage *stage) {
    *(int *)stages += stage->kind == TW_STAGE_SYSTEM && swarm_digest(w) != 0;
}

static void looking_and_dealing_again_change_no_bit(void **state) {
    (void)state;
    tw_world *w = new_swarm(&tiles);
    int stages = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        const uint64_t hash = tw_hash(w);
        tw_entity first;
        uint64_t id;
        expect_ok(w, tw_copy_entities(w, tw_find_table(w, "ants"), 0, 1, &first));
        expect_ok(w, tw_get(w, first, tw_find_layout(w, "id"), &id));
        if (tick % 2) expect_ok(w, tw_set(w, first, tw_find_layout(w, "id"), &id));
        tw_set_probe(w, tick == 7 ? look : NULL, &stages);
        assert_int_equal(tw_hash(w), hash);
        expect_ok(w, tw_step(w, 1));
    }
    assert_int_equal(stages, 12);
    assert_int_equal(tw_hash(w), hash_after(&tiles, TICKS));
    tw_world_free(w);
}

/* It goes by ids, so that it does the same to any split. */
static void meddle(tw_world *w) {
    const tw_table ants = tw_find_table(w, "ants");
    const struct {
        float x, y;
        uint64_t id;
    } ant = {(float)(tw_tick(w) * 37 % SWARM_SIDE), 60, tw_mix((uint64_t)~tw_tick(w))};
    tw_entity lowest = TW_NULL, entity;
    uint64_t least = UINT64_MAX, id;
    for (int64_t row = 0; row < tw_rows(w, ants); row++) {
        expect_ok(w, tw_copy_entities(w, ants, row, 1, &entity));
        expect_ok(w, tw_get(w, entity, tw_find_layout(w, "id"), &id));
        if (id < least) least = id, lowest = entity;
    }
    expect_ok(w, tw_tick(w) % 2 ? tw_destroy(w, lowest) : tw_set(w, lowest, tw_find_layout(w, "pos"), &ant));
    expect_ok(w, tw_spawn(w, ants, TW_LAYOUT(w, .fields = "pos id"), &ant, NULL));
    expect_ok(w, tw_emit(w, tw_find_table(w, "meals"), tw_find_layout(w, "id"), &ant.id));
}

static void meddle_until(tw_world *w, int64_t tick) {
    while (tw_tick(w) < tick) {
        if (tw_tick(w) % 5 < 2) meddle(w);
        expect_ok(w, tw_step(w, 1));
    }
}

static void the_hosts_changes_take_effect_and_are_replayed(void **state) {
    (void)state;
    test_disk disk = {0};
    tw_world *oracle = new_swarm(&whole), *w = new_swarm(&tiles), *again = new_swarm(&tiles);
    expect_ok(w, use_disk(w, &disk));
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 10));
    meddle_until(oracle, TICKS);
    meddle_until(w, TICKS);
    expect_ok(w, tw_stop_recording(w));
    assert_int_equal(swarm_digest(w), swarm_digest(oracle));
    tw_file *file;
    expect_ok(w, tw_file_open(w, "run", &file));
    for (int64_t start = 0; start < TICKS; start += 10) {
        expect_ok(again, tw_replay(again, file, start, TW_LAST_TICK));
        assert_int_equal(tw_hash(again), tw_hash(w));
    }
    tw_file_close(file);
    tw_world_free(oracle);
    tw_world_free(w);
    tw_world_free(again);
    assert_int_equal(disk_wipe(&disk), 0);
}

static void a_save_goes_on_with_any_split(void **state) {
    (void)state;
    test_disk disk = {0};
    const swarm strips = {1, 5, true, 0}, *splits[] = {&tiles, &strips, &whole};
    tw_world *oracle = new_swarm(&whole);
    expect_ok(oracle, tw_step(oracle, TICKS));
    for (int from = 0; from < LENGTH(splits); from++) {
        tw_world *saved = new_swarm(splits[from]);
        expect_ok(saved, use_disk(saved, &disk));
        expect_ok(saved, tw_step(saved, 11));
        expect_ok(saved, tw_save(saved, "save"));
        expect_ok(saved, tw_step(saved, TICKS - 11));
        for (int to = 0; to < LENGTH(splits); to++) {
            tw_world *w = new_swarm(splits[to]);
            expect_ok(w, use_disk(w, &disk));
            expect_ok(w, tw_step(w, to));
            expect_ok(w, tw_load(w, "save"));
            expect_ok(w, tw_step(w, TICKS - 11));
            assert_int_equal(swarm_digest(w), swarm_digest(oracle));
            if (to == from) assert_int_equal(tw_hash(w), tw_hash(saved));
            tw_world_free(w);
        }
        tw_world_free(saved);
    }
    tw_world_free(oracle);
    assert_int_equal(disk_wipe(&disk), 0);
}

static void snapshots_and_rollback_go_back(void **state) {
    (void)state;
    const swarm failing = {4, 3, true, TICKS};
    tw_world *w = new_swarm(&failing);
    tw_snapshot *snapshot = NULL;
    uint64_t hashes[TICKS + 1];
    expect_ok(w, tw_keep_ticks(w, 6));
    for (int tick = 1; tick <= TICKS; tick++) {
        expect_ok(w, tw_step(w, 1));
        hashes[tick] = tw_hash(w);
        if (tick == 7) expect_ok(w, tw_snapshot_take(w, &snapshot));
    }
    assert_int_equal(hashes[TICKS], hash_after(&tiles, TICKS));
    assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
    for (int back = 1; back <= 6; back += 2) {
        expect_ok(w, tw_rollback(w, TICKS - back));
        assert_int_equal(tw_hash(w), hashes[TICKS - back]);
        expect_ok(w, tw_step(w, back));
        assert_int_equal(tw_hash(w), hashes[TICKS]);
    }
    expect_ok(w, tw_restore(w, snapshot));
    assert_int_equal(tw_hash(w), hashes[7]);
    expect_ok(w, tw_step(w, 3));
    assert_int_equal(tw_hash(w), hashes[10]);
    tw_world_free(w);
}

static void definitions_can_change_between_ticks(void **state) {
    (void)state;
    tw_world *worlds[] = {new_swarm(&whole), new_swarm(&tiles)};
    for (int i = 0; i < LENGTH(worlds); i++) {
        tw_world *w = worlds[i];
        expect_ok(w, tw_step(w, 4));
        expect_ok(w, tw_disable_system(w, "read_meals"));
        TW_TABLE(w, .name = "stones", .components = "pos id");
        expect_ok(w, tw_step(w, 4));
        expect_ok(w, tw_extend(w, tw_find_table(w, "husks"), "thanks", "mark"));
        expect_ok(w, tw_enable_system(w, "read_meals"));
        expect_ok(w, tw_step(w, 4));
    }
    assert_int_equal(swarm_digest(worlds[1]), swarm_digest(worlds[0]));
    for (int i = 0; i < LENGTH(worlds); i++) tw_world_free(worlds[i]);
}

static void memory_can_run_out_anywhere(void **state) {
    (void)state;
    const swarm halves = {2, 1, true, 0};
    const uint64_t hash = hash_after(&halves, 2);
    test_allocator allocator = {.refusals = 1};
    for (int64_t refused = 1; allocator.refusals; refused += 3) {
        allocator = (test_allocator){.paused = true, .refuse_at = refused};
        tw_world *w = start_swarm(
            TW_WORLD(.seed = CONFIGURATIONS_SEED, .resize = test_resize, .resize_context = &allocator), &halves);
        allocator.paused = false;
        tw_status status = tw_step(w, 2);
        if (status == TW_OK) status = tw_copy_entities(w, tw_find_table(w, "ants"), 0, 1, &(tw_entity){0});
        allocator.paused = true;
        if (status != TW_OK) expect_error(w, status, TW_ERR_MEMORY, "memory");
        if (tw_tick(w) == 2) assert_int_equal(tw_hash(w), hash);
        tw_world_free(w);
        expect_all_freed(&allocator);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_split_gives_the_values_of_the_whole),
                                       cmocka_unit_test(threads_and_instruction_sets_change_no_bit),
                                       cmocka_unit_test(ranks_change_no_bit),
                                       cmocka_unit_test(a_failed_tick_is_the_same_on_every_rank),
                                       cmocka_unit_test(looking_and_dealing_again_change_no_bit),
                                       cmocka_unit_test(the_hosts_changes_take_effect_and_are_replayed),
                                       cmocka_unit_test(a_save_goes_on_with_any_split),
                                       cmocka_unit_test(snapshots_and_rollback_go_back),
                                       cmocka_unit_test(definitions_can_change_between_ticks),
                                       cmocka_unit_test(memory_can_run_out_anywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
