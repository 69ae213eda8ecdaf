/* The three answers to a full table, for the host's rows and for a system's. */
#include "fixture.h"

static void a_growing_table_passes_its_capacity(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .capacity = 4);
    tw_entity e[100];
    for (int i = 0; i < 100; i++) e[i] = spawn_one(w, units, i);
    for (int i = 0; i < 100; i++) assert_int_equal(value_of(w, e[i], "id"), i);
    expect_ok(w, tw_destroy_many(w, 60, e));
    const tw_table_info *info = tw_table_about(w, units);
    assert_true(info->rows == 40 && info->high_water == 100 && info->spawned == 100 && info->destroyed == 60);
    expect_error(w, tw_spawn_many(w, units, TW_MAX_ROWS, TW_NO_LAYOUT, NULL, NULL), TW_ERR_LIMIT, "units");
    expect_error(w, tw_spawn_many(w, units, INT64_MAX, TW_NO_LAYOUT, NULL, NULL), TW_ERR_LIMIT, "units");
}

static void a_refusing_table_takes_all_of_the_hosts_rows_or_none(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .capacity = 4, .when_full = TW_REFUSE);
    spawn_numbered(w, units, 3, NULL);
    expect_error(w, tw_spawn_many(w, units, 2, TW_NO_LAYOUT, NULL, NULL), TW_ERR_FULL, "units", "4");
    assert_int_equal(tw_table_about(w, units)->refused, 2);
    tw_entity last = spawn_one(w, units, 3);
    expect_error(w, tw_spawn(w, units, TW_NO_LAYOUT, NULL, NULL), TW_ERR_FULL, "units");
    expect_ok(w, tw_destroy(w, last));
    spawn_one(w, units, 9);
    expect_column(w, units, "id.v", 0, 1, 2, 9);
    assert_int_equal(tw_table_about(w, units)->slots, 4);
}

static void each_row_breeds(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    tw_batch *young = tw_batch_spawn_many(b, "units", b->count);
    int32_t *young_id = tw_write_i32(young, "id.v");
    for (int64_t i = 0; i < young->count; i++) young_id[i] = id[i] + 100000;
}

static void a_refusing_table_admits_rows_in_serial_order(tw_world *w) {
    enum { OLD = 5000, SPARE = 2500 };
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .capacity = OLD + SPARE, .when_full = TW_REFUSE);
    spawn_numbered(w, units, OLD, NULL);
    TW_SYSTEM(w, .name = "breed", .run = each_row_breeds, .reads = "id.v", .spawns = "units");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(tw_rows(w, units), OLD + SPARE);
    assert_int_equal(tw_table_about(w, units)->refused, OLD - SPARE);
    const int32_t *id = column_copy(w, units, "id.v");
    for (int i = 0; i < SPARE; i++) assert_int_equal(id[OLD + i], 100000 + i);
}

static void spawn_kill_spawn(tw_batch *b) {
    require(b, tw_batch_spawn_many(b, "units", 3)->count == 1);
    require(b, tw_batch_spawn(b, "units")->count == 0);
    require(b, tw_batch_destroy(b, tw_entities(b)[0]));
    require(b, tw_batch_spawn_many(b, "units", 2)->count == 1);
}

static void a_table_system_hears_of_a_refusal_and_a_death_makes_room(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .capacity = 4, .when_full = TW_REFUSE);
    spawn_numbered(w, units, 3, NULL);
    TW_SYSTEM(w, .name = "s", .run = spawn_kill_spawn, .kind = TW_TABLE_SYSTEM, .tables = "units", .spawns = "units",
              .destroys = "units");
    expect_ok(w, tw_step(w, 1));
    const tw_table_info *info = tw_table_about(w, units);
    assert_true(info->rows == 4 && info->refused == 4 && info->high_water == 4);
}

static tw_table define_evicting(tw_world *w) {
    return TW_TABLE(w, .name = "units", .components = "id", .capacity = 4, .when_full = TW_EVICT, .evict_by = "id.v");
}

static void the_lowest_row_is_evicted_and_a_tie_goes_to_the_lower_handle(tw_world *w) {
    tw_table units = define_evicting(w);
    tw_table died = TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED, .copy = "id");
    tw_entity e[4];
    expect_ok(w, tw_spawn_many(w, units, 4, layout_of(w, "id"), (int32_t[]){5, 2, -3, 2}, e));
    spawn_one(w, units, 8);
    assert_false(tw_alive(w, e[2]));
    tw_entity lowest = spawn_one(w, units, -100);
    assert_true(!tw_alive(w, e[1]) && tw_alive(w, e[3]) && tw_alive(w, lowest));
    expect_column(w, died, "id.v", -3, 2);
    assert_int_equal(tw_table_about(w, units)->evicted, 2);
    expect_error(w, tw_spawn_many(w, units, 5, TW_NO_LAYOUT, NULL, NULL), TW_ERR_FULL, "units");
    assert_int_equal(tw_rows(w, units), 4);
}

static void spawn_some(tw_batch *b) { tw_batch_spawn_many(b, "units", *(const int64_t *)b->context); }

static void only_old_rows_are_evicted_at_the_commit(tw_world *w) {
    tw_table units = define_evicting(w);
    tw_entity e[4];
    int64_t births = 2;
    expect_ok(w, tw_spawn_many(w, units, 4, layout_of(w, "id"), (int32_t[]){9, 6, 8, 7}, e));
    TW_SYSTEM(w, .name = "s", .run = spawn_some, .kind = TW_TABLE_SYSTEM, .spawns = "units", .context = &births);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "id.v", 9, 0, 8, 0);
    births = 7;
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "id.v", 0, 0, 0, 0);
    const tw_table_info *info = tw_table_about(w, units);
    assert_true(info->evicted == 6 && info->refused == 3 && info->high_water == 4);
}

enum { ROOM = 50 };

/* The entity that a scan of the table would evict. */
static tw_entity lowest_of(tw_world *w, tw_table units) {
    tw_entity lowest = entity_at(w, units, 0);
    for (int64_t row = 1; row < tw_rows(w, units); row++) {
        tw_entity each = entity_at(w, units, row);
        int32_t key = value_of(w, each, "id"), least = value_of(w, lowest, "id");
        if (key < least || (key == least && each.bits < lowest.bits)) lowest = each;
    }
    return lowest;
}

static void turn_keys_over(tw_batch *b) {
    int32_t *id = tw_write_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) id[i] = 19 - id[i];
}

static void eviction_follows_the_keys_whoever_changes_them(tw_world *w) {
    tw_table units =
        TW_TABLE(w, .name = "units", .components = "id", .capacity = ROOM, .when_full = TW_EVICT, .evict_by = "id.v");
    int64_t births = 1, evictions = 0;
    TW_SYSTEM(w, .name = "turn", .run = turn_keys_over, .writes = "id.v", .every = 7);
    TW_SYSTEM(w, .name = "s", .run = spawn_some, .kind = TW_TABLE_SYSTEM, .spawns = "units", .context = &births);
    spawn_numbered(w, units, ROOM, NULL);
    tw_snapshot *snapshot = NULL;
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    for (uint64_t i = 0; i < 5000; i++) {
        uint32_t action = tw_random_below(1, i, 0, 100);
        int32_t key = (int32_t)tw_random_below(1, i, 1, 20);
        tw_entity any = entity_at(w, units, tw_random_below(1, i, 2, (uint32_t)tw_rows(w, units)));
        tw_entity lowest = lowest_of(w, units);
        bool full = tw_rows(w, units) == ROOM, turns = tw_tick(w) % 7 == 0;
        if (action < 60) spawn_one(w, units, key);
        else if (action < 70) expect_ok(w, tw_step(w, 1));
        else if (action < 92) set_value(w, any, "id", key);
        else if (action < 98) expect_ok(w, tw_destroy(w, any));
        else if (action < 99) expect_ok(w, tw_snapshot_take(w, &snapshot));
        else expect_ok(w, tw_restore(w, snapshot));
        if (action >= 70 || (action >= 60 && turns)) continue;
        assert_int_equal(tw_alive(w, lowest), !full);
        evictions += full;
    }
    assert_true(evictions > 2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_growing_table_passes_its_capacity),
        WORLD_TEST(a_refusing_table_takes_all_of_the_hosts_rows_or_none),
        EVERY_MODE_TEST(a_refusing_table_admits_rows_in_serial_order),
        EVERY_MODE_TEST(a_table_system_hears_of_a_refusal_and_a_death_makes_room),
        WORLD_TEST(the_lowest_row_is_evicted_and_a_tie_goes_to_the_lower_handle),
        WORLD_TEST(eviction_follows_the_keys_whoever_changes_them),
        EVERY_MODE_TEST(only_old_rows_are_evicted_at_the_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
