/* Timers against a twin that keeps each entity's tick in a column and scans it. */
#include "disk.h"
#include "expect.h"

#include <tickwork/binding.h>

#define PEOPLE 2500

/* The twin's timer. Those of one tick are due in the order of `turn`. */
typedef struct Twin {
    int64_t tick, turn;
} Twin;

enum { BY_HOST, BY_WRITER, BY_ROWS };

static Twin twin_of(int64_t tick, int64_t now, int64_t by, int64_t call) {
    return (Twin){tick, (now * 3 + by) * 1000000 + call};
}

static int64_t some_tick(uint64_t bits, int64_t least) {
    return bits % 5 ? least + (int64_t)(bits >> 8) % 9 : TW_NO_TIMER;
}

static void wake(tw_batch *b) {
    tw_timers *t = tw_write_timers(b, "alarms");
    const tw_entity *entities = tw_entities(b);
    int64_t *tick = tw_write_i64(b, "twin.tick"), *turn = tw_write_i64(b, "twin.turn"), waiting = 0;
    tw_batch_destroy(b, entities[tw_random_below(b->random, 0, 0, (uint32_t)b->count)]);
    Twin last = {0, -1};
    for (tw_entity e; !tw_is_null(e = tw_timers_due(t));) {
        tw_row row = tw_row_of(b, "people", e);
        require(b, row != TW_NO_ROW && tw_batch_alive(b, e) && tick[row] != TW_NO_TIMER && tick[row] <= b->tick);
        require(b, tick[row] > last.tick || (tick[row] == last.tick && turn[row] > last.turn));
        last = (Twin){tick[row], turn[row]};
        tick[row] = TW_NO_TIMER;
    }
    for (int64_t row = 0; row < b->count; row++) {
        waiting += tw_timers_when(t, entities[row]) != TW_NO_TIMER;
        if (!tw_batch_alive(b, entities[row])) continue;
        require(b, tw_timers_when(t, entities[row]) == tick[row] && (tick[row] == TW_NO_TIMER || tick[row] > b->tick));
    }
    require(b, waiting == tw_timers_count(t));
    for (uint32_t i = 0; i < 100; i++) {
        uint32_t row = tw_random_below(b->random, i, 1, (uint32_t)b->count);
        Twin twin = twin_of(some_tick(tw_random_u64(b->random, i, 2) >> 1, b->tick + 1), b->tick, BY_WRITER, i);
        if (twin.tick == TW_NO_TIMER) tw_timers_cancel(t, entities[row]);
        else tw_timers_set(t, entities[row], twin.tick);
        tick[row] = twin.tick, turn[row] = twin.turn;
    }
}

static void doze(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    const uint64_t *keys = tw_random_keys(b);
    int64_t *tick = tw_write_i64(b, "twin.tick"), *turn = tw_write_i64(b, "twin.turn");
    for (int64_t i = 0; i < b->count; i++) {
        if (tw_random_below(b->random, keys[i], 0, 10)) continue;
        Twin twin =
            twin_of(some_tick(tw_random_u64(b->random, keys[i], 1) >> 1, b->tick + 1), b->tick, BY_ROWS, b->first + i);
        if (twin.tick == TW_NO_TIMER) tw_batch_cancel_timer(b, "alarms", entities[i]);
        else tw_batch_set_timer(b, "alarms", entities[i], twin.tick);
        tick[i] = twin.tick, turn[i] = twin.turn;
    }
}

static tw_world *new_world(int32_t threads, int64_t every, bool reordered) {
    tw_world *w = TW_WORLD(.seed = 3, .threads = threads, .always_split = true, .checked = threads == 3);
    tw_component(w, "twin", "tick:i64=-1 turn:i64");
    if (reordered) TW_TABLE(w, .name = "abroad");
    TW_TABLE(w, .name = "people", .components = "twin");
    if (!reordered) TW_TABLE(w, .name = "abroad");
    TW_TIMERS(w, .name = "alarms", .table = "people");
    TW_SYSTEM(w, .name = "wake", .run = wake, .kind = TW_TABLE_SYSTEM, .tables = "people", .writes = "alarms twin",
              .destroys = "people", .every = every);
    TW_SYSTEM(w, .name = "doze", .run = doze, .writes = "twin", .emits = "alarms", .takes_over = "wake");
    expect_ok(w, tw_build(w));
    return w;
}

static uint64_t run_to(tw_world *w, int64_t end) {
    tw_timers *t = tw_find_timers(w, "alarms");
    tw_table people = tw_find_table(w, "people");
    for (int64_t now; (now = tw_tick(w)) < end;) {
        for (int64_t i = 0; i < 20; i++) {
            uint64_t bits = tw_random_u64((uint64_t)now, (uint64_t)i, 0) >> 1;
            Twin twin = twin_of(some_tick(bits, now), now, BY_HOST, i);
            tw_entity e;
            expect_ok(w, tw_copy_entities(w, people, (int64_t)(bits >> 30) % tw_rows(w, people), 1, &e));
            expect_ok(w, twin.tick == TW_NO_TIMER ? tw_timers_cancel(t, e) : tw_timers_set(t, e, twin.tick));
            expect_ok(w, i % 7 ? tw_set(w, e, tw_find_layout(w, "twin"), &twin) : tw_destroy(w, e));
        }
        expect_ok(w, tw_spawn_many(w, people, 4, TW_NO_LAYOUT, NULL, NULL));
        expect_ok(w, tw_step(w, 1));
    }
    return tw_hash(w);
}

static void test_timers_agree_with_a_scan_on_any_threads_and_through_history(void **state) {
    (void)state;
    for (int64_t every = 1; every < 5; every += 3) {
        uint64_t hashes[3];
        for (int i = 0; i < 3; i++) {
            test_disk disk = {0};
            tw_world *w = new_world(i + 1, every, false), *loaded = new_world(1, every, i == 1);
            use_disk(w, &disk);
            use_disk(loaded, &disk);
            expect_ok(w, tw_spawn_many(w, tw_find_table(w, "people"), PEOPLE, TW_NO_LAYOUT, NULL, NULL));
            expect_ok(w, tw_keep_ticks(w, 30));
            uint64_t half = run_to(w, 13);
            expect_ok(w, tw_save(w, "half"));
            hashes[i] = run_to(w, 30);
            assert_int_equal(hashes[i], hashes[0]);
            expect_ok(w, tw_rollback(w, 13));
            assert_int_equal(tw_hash(w), half);
            assert_int_equal(run_to(w, 30), hashes[0]);
            expect_ok(loaded, tw_load(loaded, "half"));
            uint64_t hash = run_to(loaded, 30);
            if (i != 1) assert_int_equal(hash, hashes[0]); /* the other has its tables in another order */
            assert_int_equal(tw_timers_count(tw_find_timers(loaded, "alarms")),
                             tw_timers_count(tw_find_timers(w, "alarms")));
            tw_world_free(w);
            tw_world_free(loaded);
            disk_wipe(&disk);
        }
    }
}

static void test_a_replay_has_the_timers_that_the_host_set(void **state) {
    (void)state;
    test_disk disk = {0};
    tw_world *w = new_world(1, 1, false), *again = new_world(2, 1, false);
    use_disk(w, &disk);
    use_disk(again, &disk);
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "people"), 200, TW_NO_LAYOUT, NULL, NULL));
    expect_ok(w, tw_record(w, TW_DESC(tw_record_desc, .path = "run")));
    uint64_t hash = run_to(w, 12);
    expect_ok(w, tw_stop_recording(w));
    tw_file *file;
    expect_ok(again, tw_file_open(again, "run", &file));
    expect_ok(again, tw_replay(again, file, 0, 12));
    assert_int_equal(tw_hash(again), hash);
    tw_file_close(file);
    tw_world_free(w);
    tw_world_free(again);
    disk_wipe(&disk);
}

static void note_due(tw_batch *b) { tw_timers_due_many(tw_write_timers(b, "alarms"), 3, b->context); }
static void set_for_now(tw_batch *b) { tw_batch_set_timer(b, "alarms", tw_entities(b)[0], b->tick); }

static void test_timers_follow_moves_and_refuse_what_is_impossible(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_table people = TW_TABLE(w, .name = "people"), abroad = TW_TABLE(w, .name = "abroad");
    tw_timers *t = TW_TIMERS(w, .name = "alarms", .table = "people");
    tw_entity e[3], stranger, due[3] = {{0}};
    TW_SYSTEM(w, .name = "note", .run = note_due, .context = due, .kind = TW_TABLE_SYSTEM, .writes = "alarms");
    tw_spawn_many(w, people, 3, TW_NO_LAYOUT, NULL, e);
    tw_spawn(w, abroad, TW_NO_LAYOUT, NULL, &stranger);
    expect_ok(w, tw_step(w, 2));
    expect_error(w, tw_timers_set_many(t, 2, e, (int64_t[]){5, 1}), TW_ERR_INVALID, "tick 1 has already begun",
                 "2 or later");
    expect_error(w, tw_timers_set(t, stranger, 5), TW_ERR_ABSENT, "is not of \"people\"");
    assert_int_equal(tw_timers_count(t), 0);

    expect_ok(w, tw_timers_set_many(t, 2, e, (int64_t[]){2, 2}));
    uint64_t hash = tw_hash(w);
    expect_ok(w, tw_timers_set(t, e[0], 2));
    assert_int_not_equal(tw_hash(w), hash);
    expect_ok(w, tw_move_many(w, 2, e, abroad));
    expect_ok(w, tw_destroy(w, e[1]));
    assert_int_equal(tw_timers_count(t), 1);
    expect_error(w, tw_timers_set(t, e[1], 5), TW_ERR_STALE, "is gone");
    expect_ok(w, tw_step(w, 1));
    assert_true(tw_same(due[0], e[0]) && tw_is_null(due[1]));

    TW_SYSTEM(w, .name = "hasty", .run = set_for_now, .tables = "people", .emits = "alarms");
    expect_error(w, tw_step(w, 1), TW_ERR_INVALID, "hasty", "tick 3 has already begun");
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_timers_agree_with_a_scan_on_any_threads_and_through_history),
        cmocka_unit_test(test_a_replay_has_the_timers_that_the_host_set),
        cmocka_unit_test(test_timers_follow_moves_and_refuse_what_is_impossible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
