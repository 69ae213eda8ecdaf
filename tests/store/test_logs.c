/* The policies without handles: logs and their readers, scratch tables and constant tables. */
#include "fixture.h"

/* Emits rows whose id is their row number. */
typedef struct writer {
    int32_t next;
    int64_t per_tick;
} writer;

static void write_rows(tw_batch *b) {
    writer *self = b->context;
    tw_batch *rows = tw_batch_emit_many(b, "log", self->per_tick);
    int32_t *id = tw_write_i32(rows, "id.v");
    for (int64_t i = 0; i < rows->count; i++) id[i] = self->next++;
}

static tw_table define_written(tw_world *w, tw_policy policy, int64_t keep, writer *by) {
    TW_SYSTEM(w, .name = "write", .run = write_rows, .kind = TW_TABLE_SYSTEM, .emits = "log", .context = by);
    return TW_TABLE(w, .name = "log", .components = "id", .policy = policy, .keep = keep);
}

/* Counts, in the context's array, how often each row was seen. */
static void mark_seen(tw_batch *b) {
    uint8_t *seen = b->context;
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        require(b, id[i] == b->first + i);
        seen[id[i]]++;
    }
}

static void readers_at_any_rate_see_each_row_once(tw_world *w) {
    enum { TICKS = 61, MOST = 3 * PAGE };
    static const tw_system_desc readers[] = {
        {.name = "always"},
        {.name = "third", .every = 3},
        {.name = "whole_fifth", .every = 5, .kind = TW_TABLE_SYSTEM},
        {.name = "rarely", .every = 20},
    };
    writer by = {0};
    tw_table log = define_written(w, TW_APPEND, 1, &by);
    uint8_t *seen[LENGTH(readers)];
    for (int r = 0; r < LENGTH(readers); r++) {
        seen[r] = tw_world_alloc(w, (size_t)TICKS * (MOST + 3));
        TW_SYSTEM(w, .name = readers[r].name, .kind = readers[r].kind, .every = readers[r].every, .run = mark_seen,
                  .tables = "log", .reads = "id.v", .context = seen[r]);
    }
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        uint32_t from_host = tw_random_below(1, tick, 0, 3);
        emit_numbered(w, log, from_host);
        by.next += (int32_t)from_host;
        by.per_tick = tw_random_below(1, tick, 1, 3) ? tw_random_below(1, tick, 2, tick % 2 ? MOST : 9) : 0;
        expect_ok(w, tw_step(w, 1));
    }
    assert_int_equal(tw_rows(w, log), by.next);
    for (int r = 0; r < LENGTH(readers); r++)
        for (int32_t row = 0; row < by.next; row++)
            if (seen[r][row] != 1) fail_msg("%s saw row %d %d times", readers[r].name, row, seen[r][row]);
}

static void a_reader_before_the_writer_sees_rows_a_tick_later(tw_world *w) {
    writer by = {.per_tick = 1};
    uint8_t seen[3] = {0};
    TW_SYSTEM(w, .name = "read", .run = mark_seen, .tables = "log", .reads = "id.v", .context = seen);
    define_written(w, TW_APPEND, 1, &by);
    expect_ok(w, tw_step(w, 3));
    assert_memory_equal(seen, ((uint8_t[]){1, 1, 0}), 3);
}

static void a_reader_keeps_its_place_when_the_plan_is_rebuilt(tw_world *w) {
    writer by = {.per_tick = 1};
    uint8_t seen[4] = {0}, seen_late[4] = {0};
    define_written(w, TW_APPEND, 0, &by);
    TW_SYSTEM(w, .name = "read", .run = mark_seen, .tables = "log", .reads = "id.v", .context = seen);
    expect_ok(w, tw_step(w, 2));
    TW_SYSTEM(w, .name = "late", .run = mark_seen, .tables = "log", .reads = "id.v", .context = seen_late);
    expect_ok(w, tw_step(w, 2));
    assert_memory_equal(seen, ((uint8_t[]){1, 1, 1, 1}), 4);
    assert_memory_equal(seen_late, seen, 4);
}

static void a_log_keeps_its_window_under_permanent_numbers(tw_world *w) {
    writer by = {.per_tick = 2};
    tw_table log = define_written(w, TW_APPEND, 3, &by);
    int32_t id = -1;
    expect_ok(w, tw_step(w, 10));
    assert_int_equal(tw_rows(w, log), 20);
    expect_column(w, log, "id.v", 14, 15, 16, 17, 18, 19);
    expect_ok(w, tw_copy_out(w, log, 14, 1, layout_of(w, "id"), &id));
    assert_int_equal(id, 14);
    expect_error(w, tw_copy_out(w, log, 13, 1, layout_of(w, "id"), &id), TW_ERR_INVALID, "log", "13");
}

static void a_log_with_a_window_stays_flat(tw_world *w) {
    writer by = {.per_tick = 1500};
    define_written(w, TW_APPEND, 4, &by);
    expect_ok(w, tw_step(w, 100));
    int64_t warm = tw_world_about(w)->bytes;
    expect_ok(w, tw_step(w, 1000));
    assert_int_equal(tw_world_about(w)->bytes, warm);
}

static void check_whole_log(tw_batch *b) {
    const int32_t *id = tw_lookup_i32(b, "log:id.v");
    int64_t count = tw_batch_rows(b, "log"), emitted = ((const writer *)b->context)->next;
    require(b, count >= emitted - b->tick * (PAGE - 1) && count <= emitted);
    for (int64_t i = 0; i < count; i++) require(b, id[i] == emitted - count + i);
}

static void the_whole_of_a_log_is_one_array_across_pages(tw_world *w) {
    writer by = {.per_tick = PAGE - 1};
    define_written(w, TW_APPEND, 3, &by);
    TW_SYSTEM(w, .name = "check", .run = check_whole_log, .kind = TW_TABLE_SYSTEM, .looks_up = "log:id.v",
              .context = &by);
    expect_ok(w, tw_step(w, 8));
}

static void a_log_cannot_be_changed(tw_world *w) {
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    tw_entity entity;
    emit_numbered(w, log, 2);
    expect_ok(w, tw_step(w, 50));
    expect_error(w, tw_copy_in(w, log, 0, 1, layout_of(w, "id"), &(int32_t){9}), TW_ERR_INVALID, "log");
    expect_error(w, tw_spawn(w, log, TW_NO_LAYOUT, NULL, NULL), TW_ERR_INVALID, "log");
    expect_error(w, tw_copy_entities(w, log, 0, 1, &entity), TW_ERR_INVALID, "log");
    expect_column(w, log, "id.v", 0, 1);
}

static void a_scratch_table_holds_one_tick_and_the_hosts_input(tw_world *w) {
    writer by = {.next = 100, .per_tick = 2};
    int64_t before = 0, after = 0;
    TW_SYSTEM(w, .name = "before", .run = count_rows, .tables = "log", .context = &before);
    tw_table scratch = define_written(w, TW_SCRATCH, 0, &by);
    TW_SYSTEM(w, .name = "after", .run = count_rows, .tables = "log", .context = &after);
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_emit_many(w, scratch, 3, layout_of(w, "id"), (int32_t[]){1, 2, 3}));
    expect_column(w, scratch, "id.v", 100, 101, 1, 2, 3);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, scratch, "id.v", 1, 2, 3, 102, 103);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, scratch, "id.v", 104, 105);
    assert_true(before == 3 && after == 9);
}

static void a_constant_table_is_fixed_by_the_first_tick(tw_world *w) {
    tw_table table = TW_TABLE(w, .name = "rules", .components = "id", .policy = TW_CONSTANT);
    int32_t id = 9;
    emit_numbered(w, table, 2);
    expect_ok(w, tw_copy_in(w, table, 1, 1, layout_of(w, "id"), &id));
    expect_ok(w, tw_step(w, 1));
    expect_error(w, tw_emit(w, table, layout_of(w, "id"), &id), TW_ERR_STATE, "rules", "constant");
    expect_error(w, tw_copy_in(w, table, 0, 1, layout_of(w, "id"), &id), TW_ERR_STATE, "rules", "constant");
    expect_column(w, table, "id.v", 0, 9);
}

static void a_long_window_hashes_the_same_however_often_it_is_hashed(tw_world *w) {
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND, .keep = 2500);
    tw_snapshot *now = NULL;
    for (int tick = 0; tick < 6000; tick++) {
        emit_numbered(w, log, tick % 3);
        expect_ok(w, tw_step(w, 1));
        uint64_t hash = tw_hash(w);
        if (tick % 500 != 499) continue;
        /* A restore forgets what was known of the window's hash. */
        expect_ok(w, tw_snapshot_take(w, &now));
        expect_ok(w, tw_restore(w, now));
        assert_int_equal(tw_hash(w), hash);
    }
}

static void destroy_the_first(tw_batch *b) { tw_batch_destroy_at(b, 1, (tw_row[]){0}); }

static void an_observer_can_keep_all_and_stamp_each_event(tw_world *w) {
    tw_table units = define_units(w);
    tw_table all = TW_OBSERVER(w, .name = "all", .table = "units", .event = TW_DIED, .copy = "id", .keep = TW_KEEP_ALL,
                               .stamp = true);
    tw_table last = TW_OBSERVER(w, .name = "last", .table = "units", .event = TW_DIED, .copy = "id");
    TW_SYSTEM(w, .name = "s", .run = destroy_the_first, .tables = "units", .destroys = "units", .every = 2, .phase = 1);
    spawn_numbered(w, units, 4, NULL);
    expect_ok(w, tw_step(w, 6));
    expect_ok(w, tw_destroy(w, entity_at(w, units, 0)));
    expect_column(w, all, "id.v", 0, 3, 2, 1);
    expect_column(w, last, "id.v", 2, 1);
    assert_memory_equal(column_copy(w, all, "stamp.tick"), ((int64_t[]){1, 3, 5, 6}), 4 * sizeof(int64_t));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(readers_at_any_rate_see_each_row_once),
        EVERY_MODE_TEST(a_reader_before_the_writer_sees_rows_a_tick_later),
        WORLD_TEST(a_reader_keeps_its_place_when_the_plan_is_rebuilt),
        WORLD_TEST(a_log_keeps_its_window_under_permanent_numbers),
        WORLD_TEST(a_log_with_a_window_stays_flat),
        EVERY_MODE_TEST(the_whole_of_a_log_is_one_array_across_pages),
        WORLD_TEST(a_log_cannot_be_changed),
        EVERY_MODE_TEST(a_scratch_table_holds_one_tick_and_the_hosts_input),
        WORLD_TEST(a_constant_table_is_fixed_by_the_first_tick),
        WORLD_TEST(a_long_window_hashes_the_same_however_often_it_is_hashed),
        WORLD_TEST(an_observer_can_keep_all_and_stamp_each_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
