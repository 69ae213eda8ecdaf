/* Entities that have moved or been cloned, in saves and recordings. */
#include "past.h"

/* `names` has a letter for each table. */
static tw_world *with_tables(stage *s, const char *names) {
    tw_world *w = new_world(s);
    tw_component(w, "link", "id:i32 to:entity");
    for (; *names; names++) TW_TABLE(w, .name = (const char[]){*names, 0}, .components = "link");
    expect_ok(w, tw_world_status(w));
    return w;
}

/* Entity 1 lives in a, and refers to 2, which was born in a, lives in b and refers back. */
static void save_a_guest(stage *s) {
    tw_world *w = with_tables(s, "ab");
    tw_entity both[2];
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "a"), 2, TW_NO_LAYOUT, NULL, both));
    for (int32_t i = 0; i < 2; i++) {
        expect_ok(w, tw_ref_set(tw_ref_to(w, "link.id"), both[i], &(int32_t){i + 1}));
        expect_ok(w, tw_ref_set(tw_ref_to(w, "link.to"), both[i], &both[!i]));
    }
    expect_ok(w, tw_move(w, both[1], tw_find_table(w, "b")));
    expect_ok(w, tw_save(w, "save"));
}

static tw_entity target_of(tw_world *w, tw_entity entity) {
    tw_entity target = TW_NULL;
    expect_ok(w, tw_ref_get(tw_ref_to(w, "link.to"), entity, &target));
    return target;
}

static void a_guest_follows_tables_that_are_reordered_and_renamed(stage *s) {
    save_a_guest(s);
    tw_world *w = with_tables(s, "xbc");
    tw_table home = tw_find_table(w, "c");
    expect_ok(w, TW_LOAD_STATE(w, .path = "save", .renames = "a=c"));
    tw_entity native = entity_at(w, home, 0), guest = target_of(w, native), next;
    assert_true(tw_same(guest, entity_at(w, tw_find_table(w, "b"), 0)) && tw_same(target_of(w, guest), native));
    assert_int_equal(tw_table_of(guest).id, home.id);
    expect_ok(w, tw_destroy(w, guest));
    expect_ok(w, tw_spawn(w, home, TW_NO_LAYOUT, NULL, &next));
    assert_true(tw_slot_of(next) == tw_slot_of(guest) && !tw_alive(w, guest));
}

static void a_guest_of_a_dropped_table_is_gone_for_good(stage *s) {
    save_a_guest(s);
    tw_world *w = with_tables(s, "ax");
    tw_table home = tw_find_table(w, "a");
    expect_error(w, tw_load(w, "save"), TW_ERR_MISMATCH, "\"b\"");
    expect_ok(w, TW_LOAD_STATE(w, .path = "save", .allow_loss = "b"));
    tw_entity native = entity_at(w, home, 0), guest = {native.bits + 1};
    assert_true(tw_is_null(target_of(w, native)));
    assert_int_equal(tw_table_about(w, home)->retired, 1);
    for (int round = 0; round < 2; round++) {
        expect_ok(w, tw_spawn_many(w, home, 3, TW_NO_LAYOUT, NULL, NULL));
        expect_ok(w, tw_spawn_many(w, tw_find_table(w, "x"), 3, TW_NO_LAYOUT, NULL, NULL));
        assert_false(tw_alive(w, guest));
        expect_ok(w, tw_save(w, "again"));
        expect_ok(w, tw_load(w, "again"));
    }
}

static void a_guest_needs_the_table_of_its_birth(stage *s) {
    save_a_guest(s);
    tw_world *w = with_tables(s, "b");
    expect_error(w, TW_LOAD_STATE(w, .path = "save", .allow_loss = "*"), TW_ERR_MISMATCH, "in \"b\"",
                 "born in the table \"a\"");
    TW_TABLE(w, .name = "a");
    expect_ok(w, TW_LOAD_STATE(w, .path = "save", .allow_loss = "a:link"));
    assert_true(tw_alive(w, entity_at(w, tw_find_table(w, "b"), 0)));
}

static void save_handle(const void *state, tw_sink_fn *write, void *sink) { write(sink, state, sizeof(tw_entity)); }

static bool load_handle(void *state, const void *bytes, size_t size) {
    return size == sizeof(tw_entity) && memcpy(state, bytes, size);
}

/* Keeps its entity only with the column, as the values of `lua` fields are kept. */
static bool migrate_handle(const void *state, const void *bytes, size_t size, tw_migration *m) {
    (void)state;
    tw_entity held;
    if (!load_handle(&held, bytes, size)) return false;
    held = tw_migrate_column(m, tw_table_of(held), "link.id") ? tw_migrate_handle(m, held) : TW_NULL;
    tw_migration_write(m, &held, sizeof held);
    return true;
}

static void a_module_finds_a_column_that_its_entity_gained_by_moving(stage *s) {
    tw_world *w = with_tables(s, "b");
    tw_entity *held = tw_world_alloc(w, sizeof *held);
    TW_MODULE(w, .name = "holder", .kind = "holder", .state = held, .save = save_handle, .load = load_handle,
              .migrate = migrate_handle);
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "bare"), TW_NO_LAYOUT, NULL, held));
    expect_ok(w, tw_move(w, *held, tw_find_table(w, "b")));
    expect_ok(w, tw_save(w, "save"));
    expect_ok(w, tw_load(w, "save"));
    assert_true(tw_alive(w, *held));
}

/* With many calls between two ticks, the journal lists deaths, and a replay tells the modules nothing. */
static void moves_clones_and_splices_replay_with_few_calls_a_tick_or_many(stage *s) {
    enum { TICKS = 9 };
    tw_world *again = new_town(s, 4);
    for (uint64_t seed = 0; seed < 30; seed++) {
        tw_world *w = new_town(s, 4);
        expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 4));
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            for (uint32_t i = 0; i < (tick % 2 ? 3 : 9); i++) expect_ok(w, tw_clear(w, tw_find_table(w, "sparks")));
            for (uint32_t i = 0; i < 12; i++) {
                int kind = (int)tw_random_below(seed, tick, 2 * i, TOWN_CALL_KINDS);
                expect_ok(w, town_call(w, kind, tw_random_u64(seed, tick, 2 * i + 1)));
            }
            expect_ok(w, tw_step(w, 1));
        }
        expect_ok(w, tw_stop_recording(w));
        tw_file *file = open_file(again, "run");
        for (int64_t start = 0; start < TICKS; start += 4) {
            expect_ok(again, tw_replay(again, file, start, TW_LAST_TICK));
            assert_int_equal(tw_hash(again), tw_hash(w));
        }
        tw_file_close(file);
        free_world(s, w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_guest_follows_tables_that_are_reordered_and_renamed),
        STAGE_TEST(a_guest_of_a_dropped_table_is_gone_for_good),
        STAGE_TEST(a_guest_needs_the_table_of_its_birth),
        STAGE_TEST(a_module_finds_a_column_that_its_entity_gained_by_moving),
        STAGE_TEST(moves_clones_and_splices_replay_with_few_calls_a_tick_or_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
