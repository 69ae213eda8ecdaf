/* Kept ticks against a twin that goes back by snapshots, under seeded random operations; and what they cost. */
#include "allocator.h"
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- A module of counters, which can be kept whole or by its changes ---- */

enum { COUNTERS = 16 };

typedef struct Counters {
    int32_t values[COUNTERS], before[COUNTERS];
    bool collecting, refuses_undo;
    uint64_t version;
    int saves, loads;
} Counters;

static void count_up(Counters *c, uint32_t which) {
    c->values[which % COUNTERS]++;
    c->version++;
}

static void save_counters(const void *state, tw_sink_fn *write, void *sink) {
    Counters *c = (Counters *)state;
    c->saves++;
    write(sink, c->values, sizeof c->values);
}

static bool load_counters(void *state, const void *bytes, size_t size) {
    Counters *c = state;
    c->loads++;
    return size == sizeof c->values && memcpy(c->values, bytes, size);
}

static uint64_t version_of_counters(const void *state) { return ((const Counters *)state)->version; }

static void save_old_counters(void *state, tw_sink_fn *write, void *sink) {
    Counters *c = state;
    for (int32_t i = 0; write && c->collecting && i < COUNTERS; i++)
        if (c->values[i] != c->before[i]) write(sink, (int32_t[]){i, c->before[i]}, 2 * sizeof i);
    memcpy(c->before, c->values, sizeof c->values);
    c->collecting = write != NULL;
}

static bool undo_counters(void *state, const void *bytes, size_t size) {
    Counters *c = state;
    int32_t old[2];
    for (size_t at = 0; at < size; at += sizeof old) {
        memcpy(old, (const char *)bytes + at, sizeof old);
        c->values[old[0]] = old[1];
    }
    return !c->refuses_undo;
}

static void define_counters(tw_world *w, const char *name, Counters *c, bool by_changes) {
    expect_ok(w,
              TW_MODULE(w, .name = name, .kind = "counters", .state = c, .save = save_counters, .load = load_counters,
                        .no_handles = true, .version = version_of_counters,
                        .save_undo = by_changes ? save_old_counters : NULL, .undo = by_changes ? undo_counters : NULL));
}

/* ---- The twins ---- */

enum { KEPT = 5, TICKS = 150 };

typedef struct Run {
    tw_world *w;
    tw_table tables[2], late_log;
    Counters whole, by_changes;
    bool fails;
} Run;

static uint32_t roll(uint64_t *seed, int64_t bound) { return tw_random_below((*seed)++, 0, 0, (uint32_t)bound); }

static void live(tw_batch *b) {
    Run *run = b->context;
    const tw_entity *entities = tw_entities(b);
    int32_t *hp = tw_write_i32(b, "hp.value");
    uint64_t seed = b->random;
    for (int i = 0; b->count && i < 3; i++) hp[roll(&seed, b->count)]++;
    for (uint32_t i = roll(&seed, 4); b->count && i > 0; i--) tw_batch_destroy(b, entities[roll(&seed, b->count)]);
    tw_batch_spawn_many(b, "units", roll(&seed, 4));
    tw_batch_emit_many(b, "events", roll(&seed, 900));
    if (!roll(&seed, 3)) count_up(tw_write_module(b, "by_changes", "counters"), roll(&seed, COUNTERS));
    if (!roll(&seed, 5)) count_up(tw_write_module(b, "whole", "counters"), roll(&seed, COUNTERS));
    if (run->fails) tw_fail(b, "as asked");
}

static void start(Run *run, tw_world *w) {
    *run = (Run){.w = w};
    tw_component(w, "hp", "value:i32");
    tw_component(w, "aim", "at:entity@clear");
    tw_component(w, "path", "steps:i32[]");
    tw_component(w, "shield", "value:i32");
    run->tables[0] = TW_TABLE(w, .name = "units", .components = "hp aim path", .optional = "shield",
                              .sort_by = "hp.value", .sort_every = 11);
    run->tables[1] = TW_TABLE(w, .name = "corpses", .components = "hp aim path", .optional = "shield");
    TW_TABLE(w, .name = "events", .components = "hp", .policy = TW_APPEND, .keep = 1);
    define_counters(w, "whole", &run->whole, false);
    define_counters(w, "by_changes", &run->by_changes, true);
    TW_SYSTEM(w, .name = "live", .kind = TW_TABLE_SYSTEM, .run = live, .context = run, .tables = "units",
              .writes = "hp whole by_changes", .spawns = "units", .destroys = "units", .emits = "events");
    expect_ok(w, tw_spawn_many(w, run->tables[0], 50, TW_NO_LAYOUT, NULL, NULL));
}

static void act(Run *run, uint64_t seed) {
    tw_world *w = run->w;
    tw_table table = run->tables[roll(&seed, 2)];
    tw_entity e[100], other;
    int32_t value = (int32_t)roll(&seed, 1000), steps[300] = {value};
    uint32_t kind = tw_rows(w, table) ? roll(&seed, 10) : 0;
    if (kind) {
        expect_ok(w, tw_copy_entities(w, table, roll(&seed, tw_rows(w, table)), 1, e));
        expect_ok(w, tw_copy_entities(w, table, roll(&seed, tw_rows(w, table)), 1, &other));
    }
    switch (kind) {
    case 0: expect_ok(w, tw_spawn_many(w, table, 1 + value % 100, tw_find_layout(w, "shield"), steps, e)); break;
    case 1: expect_ok(w, tw_destroy(w, *e)); break;
    case 2: expect_ok(w, tw_move(w, *e, run->tables[value % 2])); break;
    case 3: expect_ok(w, tw_clone(w, *e, NULL)); break;
    case 4: expect_ok(w, tw_ref_attach(tw_ref_to(w, "shield"), *e, &value)); break;
    case 5: expect_ok(w, tw_ref_detach(tw_ref_to(w, "shield"), *e)); break;
    case 6: expect_ok(w, tw_ref_assign(tw_ref_to(w, "path.steps"), *e, value % 300, steps)); break;
    case 7: expect_ok(w, tw_ref_set(tw_ref_to(w, "aim"), *e, &other)); break;
    case 8: count_up(value % 2 ? &run->whole : &run->by_changes, (uint32_t)value / 2); break;
    default:
        if (run->late_log.id) expect_ok(w, tw_emit_many(w, run->late_log, 5 * value, TW_NO_LAYOUT, NULL));
    }
}

typedef struct Twins {
    Run kept, copied;
    tw_snapshot *snapshots[TICKS + 2], *spare; /* of `copied` by tick; of `kept` at the newest */
    test_allocator allocator;
    int64_t earliest; /* the first tick with all of the tables */
    int rollbacks, lost;
} Twins;

static void go_back(Twins *t, int64_t tick) {
    expect_ok(t->kept.w, tw_rollback(t->kept.w, tick));
    expect_ok(t->copied.w, tw_restore(t->copied.w, t->snapshots[tick]));
    t->rollbacks++;
}

/* Whatever fails, the twins end at the same tick. */
static void step_both(Twins *t, bool fails, int64_t refuse_in) {
    tw_world *w = t->kept.w, *twin = t->copied.w;
    int64_t tick = tw_tick(w);
    t->kept.fails = fails;
    if (refuse_in) expect_ok(w, tw_snapshot_take(w, &t->spare));
    t->allocator.refuse_at = refuse_in ? t->allocator.requests + refuse_in : 0;
    tw_status status = tw_step(w, 1);
    t->allocator.refuse_at = 0;
    if (status != TW_OK) assert_int_equal(status, fails ? TW_ERR_FAILED : TW_ERR_MEMORY);
    if (tw_tick(w) > tick) {
        expect_ok(twin, tw_step(twin, 1));
        expect_ok(twin, tw_snapshot_take(twin, &t->snapshots[tick + 1]));
        assert_int_equal(tw_oldest_tick(w) < 0, status != TW_OK);
        t->lost += status != TW_OK;
    } else if (refuse_in && tw_rollback(w, tick) != TW_OK) {
        expect_ok(w, tw_restore(w, t->spare));
        expect_ok(twin, tw_snapshot_take(twin, &t->snapshots[tick]));
    } else {
        go_back(t, tick);
    }
}

static void play_twins(Twins *t, uint64_t seed, bool records, bool starves) {
    tw_world *w = t->kept.w, *twin = t->copied.w;
    expect_ok(w, tw_keep_ticks(w, KEPT));
    expect_ok(twin, tw_snapshot_take(twin, &t->snapshots[0]));
    if (records) expect_ok(w, TW_RECORD(w, .path = "kept_ticks.recording"));
    for (int round = 0; round < TICKS; round++) {
        if (round == 40 && !records) {
            t->kept.late_log = TW_TABLE(w, .name = "late", .components = "hp", .policy = TW_APPEND, .keep = 1);
            t->copied.late_log = TW_TABLE(twin, .name = "late", .components = "hp", .policy = TW_APPEND, .keep = 1);
            if (tw_oldest_tick(w) >= 0) expect_error(w, tw_rollback(w, tw_tick(w)), TW_ERR_STATE, "defined since");
            t->earliest = tw_tick(w) + 1;
        }
        for (uint32_t i = roll(&seed, 8); i > 0; i--, seed += 16) act(&t->kept, seed), act(&t->copied, seed);
        int64_t oldest = tw_oldest_tick(w) < t->earliest ? t->earliest : tw_oldest_tick(w);
        bool can_go_back = tw_oldest_tick(w) >= 0 && oldest <= tw_tick(w);
        if (can_go_back && !roll(&seed, 5)) go_back(t, oldest + roll(&seed, tw_tick(w) - oldest + 1));
        else if (can_go_back && !roll(&seed, 8)) step_both(t, true, 0);
        else step_both(t, false, starves && can_go_back ? roll(&seed, 6) : 0);
        if (roll(&seed, 2)) assert_int_equal(tw_hash(w), tw_hash(twin));
        assert_memory_equal(t->kept.whole.values, t->copied.whole.values, sizeof t->kept.whole.values);
    }
}

/* The replay keeps ticks too, and loads the modules from the journal between them. */
static void replay(tw_world *recorded) {
    Run run;
    tw_file *file;
    int64_t end = tw_tick(recorded);
    uint64_t hash = tw_hash(recorded);
    expect_ok(recorded, tw_stop_recording(recorded));
    start(&run, TW_WORLD(.seed = 1));
    expect_ok(run.w, tw_file_open(run.w, "kept_ticks.recording", &file));
    expect_ok(run.w, tw_replay(run.w, file, 0, end - KEPT));
    uint64_t earlier = tw_hash(run.w);
    expect_ok(run.w, tw_keep_ticks(run.w, KEPT));
    expect_ok(run.w, tw_replay(run.w, file, 0, end));
    assert_int_equal(tw_hash(run.w), hash);
    expect_ok(run.w, tw_rollback(run.w, end - KEPT));
    assert_int_equal(tw_hash(run.w), earlier);
    tw_file_close(file);
    tw_world_free(run.w);
    assert_int_equal(remove("kept_ticks.recording"), 0);
}

static void rollback_matches_snapshots(void **state) {
    (void)state;
    int rollbacks = 0, lost = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        Twins *t = calloc(1, sizeof *t);
        start(&t->kept, TW_WORLD(.seed = seed, .resize = test_resize, .resize_context = &t->allocator));
        start(&t->copied, TW_WORLD(.seed = seed));
        play_twins(t, seed << 32, seed % 3 == 1, seed % 3 == 2);
        step_both(t, false, 0);
        assert_int_equal(tw_hash(t->kept.w), tw_hash(t->copied.w));
        if (seed % 3 == 1) replay(t->kept.w);
        rollbacks += t->rollbacks, lost += t->lost;
        tw_world_free(t->kept.w);
        tw_world_free(t->copied.w);
        expect_all_freed(&t->allocator);
        free(t);
    }
    assert_true(rollbacks > 300 && lost > 0);
}

/* ---- Costs ---- */

static void a_module_at_rest_is_not_saved_hashed_or_loaded_again(tw_world *w) {
    static Counters c;
    define_counters(w, "counters", &c, false);
    expect_ok(w, tw_keep_ticks(w, 4));
    uint64_t hash = tw_hash(w);
    c.saves = 0;
    expect_ok(w, tw_step(w, 3));
    expect_ok(w, tw_rollback(w, 0));
    assert_int_equal(tw_hash(w), hash);
    assert_int_equal(c.saves + c.loads, 0);
    count_up(&c, 0);
    expect_ok(w, tw_step(w, 3));
    expect_ok(w, tw_rollback(w, 0));
    assert_true(c.saves == 1 && c.loads == 1 && c.values[0] == 0);
}

static void a_module_with_undo_is_never_saved_whole_and_may_refuse(tw_world *w) {
    static Counters c;
    define_counters(w, "counters", &c, true);
    expect_ok(w, tw_keep_ticks(w, 4));
    for (int i = 0; i < 4; i++) count_up(&c, 0), expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_rollback(w, 2));
    assert_true(c.saves + c.loads == 0 && c.values[0] == 2);
    c.refuses_undo = true;
    expect_error(w, tw_rollback(w, 0), TW_ERR_FAILED, "counters");
    assert_true(tw_step(w, 1) != TW_OK && tw_oldest_tick(w) == -1 && !c.collecting);
}

static void refuse_odd(void *state, void *sink) {
    if (((Counters *)state)->values[0] % 2) tw_refuse_save(sink, "it is odd");
}

static uint64_t hash_first(const void *state) { return (uint64_t)((const Counters *)state)->values[0]; }

static void a_check_refuses_a_hash_and_a_kept_tick_but_not_a_rollback(tw_world *w) {
    static Counters c;
    TW_MODULE(w, .name = "even", .kind = "counters", .state = &c, .save = save_counters, .load = load_counters,
              .hash = hash_first, .save_undo = save_old_counters, .undo = undo_counters, .check = refuse_odd);
    expect_ok(w, tw_keep_ticks(w, 4));
    count_up(&c, 0);
    assert_true(tw_hash(w) == 0 && strstr(tw_error(w), "it is odd"));
    expect_ok(w, tw_rollback(w, 0));
    assert_int_not_equal(tw_hash(w), 0);
    count_up(&c, 0);
    expect_error(w, tw_step(w, 1), TW_ERR_UNSUPPORTED, "even", "it is odd");
}

static void a_still_map_keeps_only_what_changes(tw_world *w) {
    enum { TILES = 1000000 };
    tw_component(w, "tile", "kind:i32");
    tw_table map = TW_TABLE(w, .name = "map", .components = "tile");
    expect_ok(w, tw_spawn_many(w, map, TILES, TW_NO_LAYOUT, NULL, NULL));
    int64_t state = tw_world_about(w)->bytes;
    uint64_t seed = 0;
    expect_ok(w, tw_keep_ticks(w, 8));
    for (int32_t tick = 1; tick < 30; tick++) {
        for (int i = 0; i < 100; i++)
            expect_ok(w, tw_copy_in(w, map, roll(&seed, TILES), 1, tw_find_layout(w, "tile"), &tick));
        expect_ok(w, tw_step(w, 1));
    }
    assert_in_range(tw_world_about(w)->bytes, state, state + state / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rollback_matches_snapshots),
                                       WORLD_TEST(a_module_at_rest_is_not_saved_hashed_or_loaded_again),
                                       WORLD_TEST(a_module_with_undo_is_never_saved_whole_and_may_refuse),
                                       WORLD_TEST(a_check_refuses_a_hash_and_a_kept_tick_but_not_a_rollback),
                                       WORLD_TEST(a_still_map_keeps_only_what_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
