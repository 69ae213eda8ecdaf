/* Measures against brute force, and with stops through history. */
#include "allocator.h"
#include "configurations.h"
#include "disk.h"
#include "expect.h"

#define PEOPLE 5000
#define STOPS_AT 6 /* ticks done */

typedef struct Person {
    uint8_t stage;
    int32_t house;
    double wealth;
} Person;

static void live(tw_batch *b) {
    uint8_t *stage = tw_write_u8(b, "person.stage");
    int32_t *house = tw_write_i32(b, "person.house");
    double *wealth = tw_write_f64(b, "person.wealth");
    const uint64_t *keys = tw_random_keys(b);
    for (int64_t i = 0; i < b->count; i++) {
        stage[i] = (uint8_t)tw_random_below(b->random, keys[i], 0, 3);
        house[i] = (int32_t)tw_random_below(b->random, keys[i], 1, 40) - 20;
        wealth[i] += tw_random_below(b->random, keys[i], 2, 1000) / 7.0;
        if (!tw_random_below(b->random, keys[i], 3, 20)) tw_batch_destroy(b, tw_entities(b)[i]);
    }
    if (b->tick + 1 == STOPS_AT) tw_stop(b);
}

static void report_tick(tw_batch *b) { tw_report(b, "now", (double)b->tick); }

static tw_table define(tw_world *w) {
    tw_component(w, "person", "stage:enum(S,I,R,D) house:i32 wealth:f64");
    tw_table people = TW_TABLE(w, .name = "people", .components = "person");
    TW_SYSTEM(w, .name = "live", .run = live, .writes = "person", .destroys = "people");
    TW_MEASURE(w, .name = "stages", .count = "people", .by = "person.stage");
    TW_MEASURE(w, .name = "wealth", .sum = "person.wealth", .where = "person.house < 0", .every = 4);
    TW_MEASURE(w, .name = "most", .quantile = "person.wealth", .q = 1, .by = "person.house", .every = 4);
    TW_MEASURE(w, .name = "clock", .run = report_tick);
    return people;
}

static tw_status populate(tw_world *w) { return tw_spawn_many(w, define(w), PEOPLE, TW_NO_LAYOUT, NULL, NULL); }

/* The value at the present tick, which must be there exactly once. */
static double measured(tw_world *w, const char *name, const char *group) {
    double value = 0;
    int found = 0;
    for (int64_t i = 0; i < tw_measures_count(w); i++) {
        tw_measure_row row;
        expect_ok(w, tw_measures_read(w, i, 1, &row));
        if (row.tick != tw_tick(w) || row.name.id != tw_symbol_of(name).id || row.group.id != tw_symbol_of(group).id)
            continue;
        value = row.value;
        found++;
    }
    assert_int_equal(found, 1);
    return value;
}

static void compare_with_a_scan(tw_world *w, const void *context) {
    static Person people[PEOPLE];
    (void)context;
    expect_ok(w, populate(w));
    const tw_table table = tw_find_table(w, "people");
    for (int64_t tick = 0; tick <= STOPS_AT; tick++) {
        expect_ok(w, tw_step(w, tick > 0));
        int64_t count = tw_rows(w, table), infected = 0;
        double wealth = 0, most = 0;
        expect_ok(w, tw_copy_out(w, table, 0, count, tw_find_layout(w, "person"), people));
        for (const Person *p = people; p < people + count; p++) {
            infected += p->stage == 1;
            wealth += p->house < 0 ? p->wealth : 0;
            if (p->house == -7 && p->wealth > most) most = p->wealth;
        }
        assert_true(measured(w, "stages", "I") == (double)infected && measured(w, "stages", "D") == 0);
        assert_true(measured(w, "clock", "now") == (double)tick);
        if (tick != 4 && tick != STOPS_AT) continue;
        double error = measured(w, "wealth", "") - wealth;
        assert_true(error > -1e-6 && error < 1e-6 && measured(w, "most", "-7") == most);
    }
    assert_int_equal(tw_measures_count(w), 5 * (STOPS_AT + 1) + 2 + 2 * 41);
    expect_ok(w, tw_step(w, 10));
    assert_true(tw_stopped(w) && tw_tick(w) == STOPS_AT);
}

static void test_measures_agree_with_a_scan_on_any_threads(void **state) {
    (void)state;
    assert_int_equal(expect_one_hash(compare_with_a_scan, NULL), 0x5dab6d8f704a1385u);
}

static void test_going_back_undoes_a_stop_and_measures_nothing_twice(void **state) {
    (void)state;
    test_disk disk = {0};
    tw_world *w = TW_WORLD(.seed = 1), *other = TW_WORLD(.seed = 1);
    expect_ok(w, populate(w));
    define(other);
    use_disk(w, &disk);
    use_disk(other, &disk);
    expect_ok(w, tw_keep_ticks(w, 20));
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 3));
    expect_error(w, TW_MEASURE(w, .name = "late", .count = "people"), TW_ERR_STATE, "recording");
    tw_clear_error(w);
    expect_ok(w, tw_step(w, 100));
    const uint64_t stopped = tw_hash(w);
    for (int64_t tick = STOPS_AT; tick >= 0; tick -= 2) {
        expect_ok(w, tw_rollback(w, tick));
        assert_int_equal(tw_stopped(w), tick == STOPS_AT);
        expect_ok(w, tw_step(w, 100));
        assert_int_equal(tw_hash(w), stopped);
    }
    expect_ok(w, tw_save(w, "stopped"));
    expect_ok(w, tw_resume(w));
    expect_ok(other, tw_load(other, "stopped"));
    assert_true(tw_stopped(other) && tw_hash(other) == stopped && tw_hash(w) != stopped);
    tw_difference difference = {.size = sizeof difference};
    assert_int_equal(tw_diff(w, other, &difference), TW_ERR_DIFFERENT);
    assert_non_null(strstr(difference.text, "only the second has stopped"));
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_stop_recording(w));

    tw_file *file;
    expect_ok(other, tw_file_open(other, "run", &file));
    for (int64_t start = 0; start <= STOPS_AT; start += 3) {
        expect_ok(other, tw_replay(other, file, start, STOPS_AT));
        assert_int_equal(tw_hash(other), stopped);
        expect_ok(other, tw_replay_on(other, file, TW_LAST_TICK));
        assert_int_equal(tw_hash(other), tw_hash(w));
    }
    tw_file_close(file);
    tw_world_free(w);
    tw_world_free(other);
    assert_int_equal(disk_wipe(&disk), 0);
}

static void stop_at_once(tw_batch *b) { tw_stop(b); }

static void test_a_measure_can_stop_the_start_and_a_replay_has_that(void **state) {
    (void)state;
    test_disk disk = {0};
    tw_world *w = TW_WORLD(.seed = 1);
    expect_ok(w, populate(w));
    use_disk(w, &disk);
    expect_error(w, TW_QUERY(w, .run = stop_at_once), TW_ERR_STATE, "only a system or a measure");
    expect_error(w, TW_QUERY(w, .run = report_tick), TW_ERR_STATE, "only the function of a measure");
    TW_MEASURE(w, .name = "done", .run = stop_at_once);
    expect_ok(w, TW_RECORD(w, .path = "run"));
    expect_ok(w, tw_step(w, 5));
    assert_true(tw_stopped(w) && tw_tick(w) == 0 && measured(w, "stages", "S") == PEOPLE);
    const uint64_t hash = tw_hash(w);
    expect_ok(w, tw_stop_recording(w));
    tw_file *file;
    expect_ok(w, tw_file_open(w, "run", &file));
    expect_ok(w, tw_replay(w, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_hash(w), hash);
    tw_file_close(file);
    tw_world_free(w);
    disk_wipe(&disk);
}

static void test_a_late_measure_starts_at_the_next_step(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    expect_ok(w, populate(w));
    expect_ok(w, tw_step(w, 2));
    int64_t before = tw_measures_count(w);
    tw_resource(w, "weather", "rain:f32=2.5");
    expect_ok(w, TW_MEASURE(w, .name = "rain", .mean = "weather.rain"));
    expect_ok(w, tw_step(w, 0));
    expect_ok(w, tw_step(w, 0));
    assert_true(tw_measures_count(w) == before + 1 && measured(w, "rain", "") == 2.5);
    tw_world_free(w);
}

static void test_the_limit_of_groups(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_layout id = tw_component(w, "id", "n:u32");
    tw_table things = TW_TABLE(w, .name = "things", .components = "id");
    TW_MEASURE(w, .name = "each", .count = "things", .by = "id.n");
    for (uint32_t n = 0; n < TW_MAX_MEASURE_GROUPS; n++) tw_spawn(w, things, id, &n, NULL);
    expect_ok(w, tw_step(w, 0));
    assert_int_equal(tw_measures_count(w), TW_MAX_MEASURE_GROUPS);
    tw_spawn(w, things, id, &(uint32_t){UINT32_MAX}, NULL);
    expect_error(w, tw_step(w, 1), TW_ERR_LIMIT, "tick 0", "measure \"each\"", "65535 groups");
    tw_world_free(w);
}

static void test_mistakes_are_named_and_leave_nothing(void **state) {
    (void)state;
    static const struct {
        tw_measure_desc desc;
        const char *message;
    } cases[] = {
        {{.count = "peple"}, "did you mean \"people\""},
        {{.sum = "life.age"}, "both have life.age"},
        {{.sum = "people:life.aeg"}, "did you mean \"life.age\""},
        {{.sum = "people:life.stage"}, "not a number"},
        {{.sum = "people:life.path"}, "a list"},
        {{.sum = "people:life"}, "name one of its fields"},
        {{.count = "people", .by = "life.weight"}, "is a float"},
        {{.count = "people", .by = "pets:life.age"}, "cannot use pets:life.age"},
        {{.count = "people", .q = 0.5}, "only a quantile"},
        {{.count = "people", .where = ""}, "it ends where a name or a value should be"},
        {{.count = "people", .where = "t and life.stage == yuong"}, "character 21"},
    };
    tw_world *w = TW_WORLD(.seed = 1);
    tw_component(w, "life", "age:u8 stage:enum(young,old) path:i32[] weight:f32 name:symbol");
    tw_component(w, "t", NULL);
    TW_TABLE(w, .name = "people", .components = "life t");
    TW_TABLE(w, .name = "pets", .components = "life");
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_measure_desc desc = cases[i].desc;
        desc.size = sizeof desc;
        desc.name = "m";
        tw_status status = tw_define_measure(w, &desc);
        assert_int_not_equal(status, TW_OK);
        expect_error(w, status, tw_world_status(w), "measure \"m\"", cases[i].message);
        tw_clear_error(w);
    }
    assert_int_equal(tw_measures_log(w).id, 0);
    expect_ok(w, TW_MEASURE(w, .name = "m", .count = "people", .by = "t"));
    expect_error(w, TW_MEASURE(w, .name = "m", .count = "pets", .where = "life.age > 1"), TW_ERR_INVALID,
                 "already a measure");
    tw_world_free(w);
}

static void test_a_condition_that_overflows_fails_the_step(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_resource(w, "bank", "debt:i64=4000000000");
    expect_ok(w, TW_MEASURE(w, .name = "m", .sum = "bank.debt", .where = "bank.debt * bank.debt > 1"));
    expect_error(w, tw_step(w, 1), TW_ERR_INVALID, "measure \"m\"", "does not fit");
    tw_world_free(w);
}

static void test_a_measure_falls_with_its_transaction(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_resource(w, "weather", "rain:f32=2.5");
    tw_begin_transaction(w);
    TW_MEASURE(w, .name = "rain", .mean = "weather.rain");
    expect_ok(w, tw_end_transaction(w));
    tw_begin_transaction(w);
    tw_resource(w, "bank", "debt:i64");
    TW_MEASURE(w, .name = "debt", .sum = "bank.debt", .where = "bank.debt > 0");
    TW_MEASURE(w, .name = "typo", .sum = "bank.dept");
    expect_error(w, tw_end_transaction(w), TW_ERR_NOT_FOUND, "bank.dept");
    tw_clear_error(w);
    expect_ok(w, tw_step(w, 0));
    assert_true(tw_measures_count(w) == 1 && measured(w, "rain", "") == 2.5);
    expect_ok(w, TW_MEASURE(w, .name = "debt", .count = "weather"));
    tw_world_free(w);
}

static void test_each_allocation_may_fail(void **state) {
    (void)state;
    for (int64_t at = 1;; at++) {
        test_allocator allocator = {.refuse_at = at};
        tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &allocator);
        tw_table people = define(w);
        tw_status status = tw_world_status(w);
        if (status == TW_OK) status = tw_spawn_many(w, people, 100, TW_NO_LAYOUT, NULL, NULL);
        if (status == TW_OK) status = tw_step(w, 4);
        if (status != TW_OK) expect_error(w, status, TW_ERR_MEMORY, "memory");
        if (status == TW_OK) assert_true(measured(w, "clock", "now") == 4);
        tw_world_free(w);
        expect_all_freed(&allocator);
        if (!allocator.refusals) return;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_measures_agree_with_a_scan_on_any_threads),
        cmocka_unit_test(test_going_back_undoes_a_stop_and_measures_nothing_twice),
        cmocka_unit_test(test_a_measure_can_stop_the_start_and_a_replay_has_that),
        cmocka_unit_test(test_a_late_measure_starts_at_the_next_step),
        cmocka_unit_test(test_the_limit_of_groups),
        cmocka_unit_test(test_mistakes_are_named_and_leave_nothing),
        cmocka_unit_test(test_a_condition_that_overflows_fails_the_step),
        cmocka_unit_test(test_a_measure_falls_with_its_transaction),
        cmocka_unit_test(test_each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
