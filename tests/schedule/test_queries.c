/* Reading a world between ticks. */
#include "fixture.h"

enum { ROWS = 2 * PAGE + 77 };

/* Expects every third unit, in order; the context is the next id. */
static void read_in_order(tw_batch *b) {
    int32_t *next = b->context;
    const int32_t *id = tw_read_i32(b, "id.v"), *shield = tw_read_i32(b, "shield.v");
    const int32_t *whole = tw_lookup_i32(b, "units:id.v");
    for (int64_t i = 0; i < b->count; i++, *next += 3)
        require(b, id[i] == *next && shield[i] == -id[i] && whole[tw_row_of(b, "units", tw_entities(b)[i])] == id[i]);
}

static void a_query_gives_the_matching_rows_in_order_and_changes_nothing(tw_world *w) {
    tw_table units = define_units(w);
    int32_t next = 0;
    int64_t others = 0;
    spawn_numbered(w, units, ROWS, NULL);
    spawn_numbered(w, TW_TABLE(w, .name = "rocks", .components = "id"), 5, NULL);
    for (int row = 0; row < ROWS; row += 3) attach_value(w, entity_at(w, units, row), "shield", -row);
    uint64_t hash = tw_hash(w);
    expect_ok(w, TW_QUERY(w, .run = read_in_order, .with = "shield", .context = &next));
    assert_int_equal(next, ROWS);
    expect_ok(w, TW_QUERY(w, .run = count_rows, .with = "id", .without = "shield", .context = &others));
    assert_int_equal(others, ROWS / 3 * 2 + 5);
    assert_int_equal(tw_hash(w), hash);
}

static void sum_log(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        require(b, id[i] == b->first + i);
        *(int64_t *)b->context += id[i];
    }
}

static void a_query_of_a_log_has_no_cursor(tw_world *w) {
    int64_t sum = 0;
    emit_numbered(w, TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND), ROWS);
    for (int i = 0; i < 2; i++) expect_ok(w, TW_QUERY(w, .run = sum_log, .tables = "log", .context = &sum));
    assert_int_equal(sum, ROWS * (ROWS - 1));
}

static void read_the_clock(tw_batch *b) {
    require(b, b->count == 0 && b->table.id == 0);
    *(int64_t *)b->context += *tw_read_i32(b, "clock.now") + tw_batch_rows(b, "units") + b->tick;
}

static void a_query_with_no_rows_is_called_once(tw_world *w) {
    int64_t sum = 0;
    tw_resource(w, "clock", "now:i32=100");
    spawn_numbered(w, define_units(w), 20, NULL);
    expect_ok(w, tw_step(w, 3));
    expect_ok(w, TW_QUERY(w, .run = read_the_clock, .context = &sum));
    assert_int_equal(sum, 123);
}

static void give_up(tw_batch *b) { tw_fail(b, "call %d", ++*(int *)b->context); }
static void try_to_write(tw_batch *b) { tw_write_i32(b, "hp.v")[0] = 1; }
static void try_to_destroy(tw_batch *b) { tw_batch_destroy(b, tw_entities(b)[0]); }
static void try_the_host(tw_batch *b) { require(b, tw_destroy(b->context, tw_entities(b)[0]) == TW_ERR_STATE); }

static void a_failure_ends_the_query_and_is_not_sticky(tw_world *w) {
    int calls = 0;
    spawn_numbered(w, define_units(w), ROWS, NULL);
    uint64_t hash = tw_hash(w);
    expect_error(w, TW_QUERY(w, .run = give_up, .tables = "units", .context = &calls), TW_ERR_FAILED, "call 1");
    assert_int_equal(calls, 1);
    expect_error(w, TW_QUERY(w, .run = try_to_write, .tables = "units"), TW_ERR_ACCESS, "hp.v");
    expect_error(w, TW_QUERY(w, .run = try_to_destroy, .tables = "units"), TW_ERR_ACCESS, "units");
    expect_ok(w, TW_QUERY(w, .run = try_the_host, .tables = "units", .context = w));
    expect_error(w, TW_QUERY(w, .run = idle, .tables = "unit"), TW_ERR_NOT_FOUND, "units");
    expect_error(w, TW_QUERY(w, .run = idle, .with = "shiel"), TW_ERR_NOT_FOUND, "shield");
    expect_error(w, TW_QUERY(w, .tables = "units"), TW_ERR_INVALID, "run");
    assert_int_equal(tw_hash(w), hash);
    expect_ok(w, tw_step(w, 1));
}

static void a_failed_world_can_be_queried(tw_world *w) {
    int64_t rows = 0;
    spawn_numbered(w, define_units(w), 4, NULL);
    TW_SYSTEM(w, .name = "s", .run = give_up, .tables = "units", .context = &(int){0});
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "call 1");
    expect_ok(w, TW_QUERY(w, .run = count_rows, .tables = "units", .context = &rows));
    assert_int_equal(rows, 4);
}

static void queries_do_not_pile_up_memory(tw_world *w) {
    int64_t rows = 0, bytes = 0;
    spawn_numbered(w, define_units(w), 10, NULL);
    for (int i = 0; i < 2000; i++) {
        expect_ok(w, TW_QUERY(w, .run = count_rows, .with = "id", .without = "shield", .context = &rows));
        if (i == 200) bytes = tw_world_about(w)->bytes;
    }
    assert_int_equal(tw_world_about(w)->bytes, bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(a_query_gives_the_matching_rows_in_order_and_changes_nothing),
        EVERY_MODE_TEST(a_query_of_a_log_has_no_cursor),
        EVERY_MODE_TEST(a_query_with_no_rows_is_called_once),
        EVERY_MODE_TEST(a_failure_ends_the_query_and_is_not_sticky),
        WORLD_TEST(a_failed_world_can_be_queried),
        WORLD_TEST(queries_do_not_pile_up_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
