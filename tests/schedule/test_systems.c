/* The three kinds of system: what each is called with, when, and what it may touch. */
#include "fixture.h"

/* Adds one to each row, and checks that the batch is a true window on a table of spawn_numbered. */
static void visit(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    const tw_entity *entities = tw_entities(b);
    int32_t *hp = tw_write_i32(b, "hp.v");
    require(b, b->count > 0 && b->count <= TW_MAX_BATCH && b->isa != TW_ISA_AUTO);
    for (int64_t i = 0; i < b->count; i++) {
        require(b, id[i] == b->first + i && tw_slot_of(entities[i]) == (uint32_t)id[i]);
        require(b, tw_table_of(entities[i]).id == b->table.id);
        hp[i]++;
    }
}

static void a_row_system_visits_each_row_once(tw_world *w) {
    static const int64_t sizes[] = {0, 1, 63, 1024, 1025, PAGE + 1, LARGE, LARGE + 1};
    tw_table units = define_units(w);
    TW_SYSTEM(w, .name = "visit", .run = visit, .reads = "id.v", .writes = "hp.v");
    for (int s = 0; s < LENGTH(sizes); s++) {
        spawn_numbered(w, units, sizes[s] - tw_rows(w, units), NULL);
        expect_ok(w, tw_step(w, 1));
    }
    const int32_t *hp = column_copy(w, units, "hp.v");
    for (int s = 1; s < LENGTH(sizes); s++)
        for (int64_t row = sizes[s - 1]; row < sizes[s]; row++) assert_int_equal(hp[row], LENGTH(sizes) - s);
}

static void a_system_runs_on_the_tables_that_match_or_those_it_names(tw_world *w) {
    TW_SYSTEM(w, .name = "visit", .run = visit, .reads = "id.v", .writes = "hp.v", .tables = "wolves, sheep");
    int64_t rows = 0;
    TW_SYSTEM(w, .name = "count", .run = count_rows, .reads = "hp", .context = &rows, .kind = TW_TABLE_SYSTEM);
    static const char *const names[] = {"wolves", "sheep", "rocks"};
    for (int i = 0; i < 3; i++) spawn_numbered(w, TW_TABLE(w, .name = names[i], .components = "hp id"), 2, NULL);
    spawn_numbered(w, TW_TABLE(w, .name = "ghosts", .components = "id"), 10, NULL);
    emit_numbered(w, TW_TABLE(w, .name = "log", .components = "id hp", .policy = TW_APPEND), 100);
    expect_ok(w, tw_step(w, 1));
    for (int i = 0; i < 3; i++) expect_column(w, tw_find_table(w, names[i]), "hp.v", i < 2, i < 2);
    assert_int_equal(rows, 6);
}

typedef struct calls {
    int count;
    tw_batch batches[8];
} calls;

static void record_call(tw_batch *b) {
    calls *seen = b->context;
    require(b, seen->count < LENGTH(seen->batches));
    seen->batches[seen->count++] = *b;
}

static void a_table_system_is_always_called_and_a_row_system_only_for_rows(tw_world *w) {
    calls by_row = {0}, by_table = {0}, alone = {0};
    tw_table empty = TW_TABLE(w, .name = "empty", .components = "id hp");
    tw_table large = TW_TABLE(w, .name = "large", .components = "id");
    spawn_numbered(w, large, 3 * PAGE, NULL);
    TW_SYSTEM(w, .name = "a", .run = record_call, .context = &by_row, .reads = "hp");
    TW_SYSTEM(w, .name = "b", .run = record_call, .context = &by_table, .reads = "id", .kind = TW_TABLE_SYSTEM);
    TW_SYSTEM(w, .name = "c", .run = record_call, .context = &alone, .kind = TW_TABLE_SYSTEM);
    expect_ok(w, tw_step(w, 1));
    assert_true(by_row.count == 0 && by_table.count == 2 && alone.count == 1);
    assert_true(by_table.batches[0].table.id == empty.id && by_table.batches[0].count == 0);
    assert_true(by_table.batches[1].table.id == large.id && by_table.batches[1].count == 3 * PAGE);
    assert_true(alone.batches[0].table.id == 0 && alone.batches[0].count == 0);
}

static void a_slow_system_gets_its_ticks_a_longer_dt_and_its_own_stream(tw_world *w) {
    calls seen = {0};
    TW_SYSTEM(w, .name = "slow", .run = record_call, .context = &seen, .kind = TW_TABLE_SYSTEM, .every = 3, .phase = 2);
    expect_ok(w, tw_step(w, 4));
    expect_ok(w, tw_step(w, 6));
    assert_true(tw_tick(w) == 10 && seen.count == 3);
    for (int i = 0; i < 3; i++) {
        const tw_batch *b = &seen.batches[i];
        assert_int_equal(b->tick, 3 * i + 2);
        assert_true(b->time == (double)b->tick / 50 && b->dt64 == 3.0 / 50 && b->dt == (float)(3.0 / 50));
        assert_int_equal(b->random, tw_random_stream(9, b->tick, "slow"));
    }
    assert_int_not_equal(tw_random_stream(9, 2, "slow"), tw_random_stream(8, 2, "slow"));
    assert_int_not_equal(tw_random_stream(9, 2, "slow"), tw_random_stream(9, 3, "slow"));
    assert_int_not_equal(tw_random_stream(9, 2, "slow"), tw_random_stream(9, 2, "slot"));
}

/* Each row's `target` is a unit, or not. */
static void copy_from_target(tw_batch *b) {
    const tw_entity *target = tw_read_entity(b, "target.at"), *units = tw_lookup_entities(b, "units");
    const int32_t *whole = tw_lookup_i32(b, "units:shield.v");
    const bool *has = tw_lookup_bool(b, "units:has(shield)");
    int32_t *hp = tw_write_i32(b, "hp.v");
    int64_t found = tw_gather_i32(b, "units:shield.v", b->count, target, hp);
    require(b, tw_batch_rows(b, "units") == 3);
    for (int64_t i = 0; i < b->count; i++) {
        int32_t peeked = 0;
        tw_row row = tw_row_of(b, "units", target[i]);
        bool there = tw_peek_i32(b, "units:shield.v", target[i], &peeked);
        require(b, there == (row != TW_NO_ROW && has[row]) && peeked == hp[i]);
        require(b, row == TW_NO_ROW || (tw_same(units[row], target[i]) && whole[row] == (there ? peeked : 7)));
        found -= there;
    }
    require(b, found == 0);
}

static void lookups_find_the_living_and_miss_the_rest(tw_world *w) {
    tw_layout target = tw_component(w, "target", "at:entity");
    tw_table units = define_units(w), hunters = TW_TABLE(w, .name = "hunters", .components = "hp target");
    tw_entity e[6] = {0};
    spawn_numbered(w, units, 4, e);
    for (int i = 0; i < 3; i++) attach_value(w, e[i], "shield", 10 + i);
    expect_ok(w, tw_destroy(w, e[0]));
    expect_ok(w, tw_spawn(w, hunters, TW_NO_LAYOUT, NULL, &e[4]));
    expect_ok(w, tw_spawn_many(w, hunters, 6, target, e, NULL));
    TW_SYSTEM(w, .name = "s", .run = copy_from_target, .reads = "target", .writes = "hp",
              .looks_up = "units:shield units:has(shield)");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, hunters, "hp.v", 0, 0, 11, 12, 0, 0, 0);
}

static void rotate_slots(tw_batch *b) {
    uint16_t *slots = tw_write_u16(b, "a_component_with_a_long_name.and_a_field_with_another");
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        memmove(slots + 3 * i + 1, slots + 3 * i, 2 * sizeof *slots);
        slots[3 * i] = (uint16_t)(id[i] + b->tick);
    }
}

static void an_array_field_has_its_elements_side_by_side(tw_world *w) {
    tw_component(w, "a_component_with_a_long_name", "and_a_field_with_another:u16[3]=9");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id a_component_with_a_long_name");
    spawn_numbered(w, units, PAGE + 5, NULL);
    TW_SYSTEM(w, .name = "s", .run = rotate_slots, .reads = "id", .writes = "a_component_with_a_long_name");
    expect_ok(w, tw_step(w, 2));
    const uint16_t *slots = column_copy(w, units, "a_component_with_a_long_name.and_a_field_with_another");
    for (int i = 0; i < PAGE + 5; i++) assert_memory_equal(slots + 3 * i, ((uint16_t[]){i + 1, i, 9}), 6);
}

static void write_whole_columns(tw_batch *b) {
    int32_t *shield = tw_write_i32(b, "units:shield.v");
    bool *hungry = tw_write_bool(b, "units:hungry");
    require(b, tw_batch_rows(b, "units") == 3 && shield[0] == 7 && shield[1] == 2 && hungry[0] && !hungry[2]);
    shield[1] = 50;
    for (int i = 0; i < 3; i++) hungry[i] = !hungry[i];
}

static void absent_rows_of_a_whole_column_read_as_the_default(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity e[3];
    spawn_numbered(w, units, 3, e);
    attach_value(w, e[1], "shield", 2);
    expect_ok(w, tw_attach(w, e[0], layout_of(w, "hungry"), NULL));
    TW_SYSTEM(w, .name = "s", .run = write_whole_columns, .kind = TW_TABLE_SYSTEM,
              .writes = "units:shield units:hungry");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "shield.v", 7, 50, 7);
    assert_memory_equal(column_copy(w, units, "hungry"), ((bool[]){false, true, true}), 3);
}

/* Row 0 loses its shield, row 1 gains one, and in the second tick row 2 is written without one. */
static void move_shield(tw_batch *b) {
    int32_t *shield = tw_write_i32(b, "shield.v");
    bool *has = tw_write_bool(b, "has(shield)");
    has[0] = false;
    has[1] = true;
    shield[1 + b->tick] = 50;
}

static void a_write_to_a_row_without_the_component_fails_the_tick(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 3, NULL);
    attach_value(w, entity_at(w, units, 0), "shield", 2);
    TW_SYSTEM(w, .name = "s", .run = move_shield, .kind = TW_TABLE_SYSTEM, .writes = "shield has(shield)");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "shield.v", 7, 50, 7);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "shield.v in row 2 of \"units\"", "has(shield)");
}

static void check_health(tw_batch *b) {
    const int32_t *hp = tw_read_i32(b, "units:hp.v");
    for (int64_t i = 0; i < tw_batch_rows(b, "units"); i++)
        if (hp[i] > 2) tw_fail(b, "unit %d has %d points", (int)i, hp[i]);
}

static void an_inspector_reads_anything_and_can_fail_the_tick(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 2, NULL);
    TW_SYSTEM(w, .name = "visit", .run = visit, .reads = "id.v", .writes = "hp.v");
    TW_SYSTEM(w, .name = "audit", .run = check_health, .kind = TW_INSPECTOR);
    expect_error(w, tw_step(w, 10), TW_ERR_FAILED, "audit", "unit 0 has 3 points");
    tw_clear_error(w);
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "audit");
    assert_int_equal(tw_tick(w), 2);
    expect_column(w, units, "hp.v", 3, 3);
}

static void use_tools(tw_batch *b) {
    for (int64_t count = 0; count < 200; count += 7) {
        bool *mask = tw_scratch(b, (size_t)count);
        tw_row *indices = tw_scratch(b, (size_t)count * sizeof *indices);
        require(b, mask && indices && (uintptr_t)mask % TW_ALIGNMENT == 0 && (uintptr_t)indices % TW_ALIGNMENT == 0);
        for (int64_t i = 0; i < count; i++) mask[i] = i % 3 == 1;
        require(b, tw_select(b, count, mask, indices) == (count + 1) / 3);
        for (int64_t i = 0; i < (count + 1) / 3; i++) require(b, indices[i] == 3 * i + 1);
    }
    if (b->tick == 1) *(bool *)b->context = !tw_scratch(b, SIZE_MAX - 8);
}

static void scratch_is_aligned_and_select_lists_the_true(tw_world *w) {
    bool refused = false;
    TW_SYSTEM(w, .name = "tools", .run = use_tools, .kind = TW_TABLE_SYSTEM, .context = &refused);
    expect_ok(w, tw_step(w, 1));
    expect_error(w, tw_step(w, 1), TW_ERR_MEMORY, "tools");
    assert_true(refused);
}

static void call_the_host(tw_batch *b) {
    tw_world *w = b->context;
    tw_entity first = tw_entities(b)[0];
    int32_t id = 0;
    require(b, tw_spawn(w, b->table, TW_NO_LAYOUT, NULL, NULL) == TW_ERR_STATE && tw_destroy(w, first) == TW_ERR_STATE);
    require(b, tw_set(w, first, tw_find_layout(w, "id"), &id) == TW_ERR_STATE);
    require(b, tw_get(w, first, tw_find_layout(w, "id"), &id) == TW_ERR_STATE);
    require(b, tw_step(w, 1) == TW_ERR_STATE && TW_QUERY(w, .run = idle) == TW_ERR_STATE && tw_hash(w) == 0);
    require(b, tw_component(w, "late", NULL).id == 0 && TW_SYSTEM(w, .name = "late", .run = idle).id == 0);
}

static void the_host_calls_are_refused_inside_a_tick(tw_world *w) {
    tw_table units = define_units(w);
    spawn_one(w, units, 5);
    TW_SYSTEM(w, .name = "s", .run = call_the_host, .kind = TW_TABLE_SYSTEM, .tables = "units", .context = w);
    expect_ok(w, tw_step(w, 2));
    expect_column(w, units, "id.v", 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(a_row_system_visits_each_row_once),
        EVERY_MODE_TEST(a_system_runs_on_the_tables_that_match_or_those_it_names),
        EVERY_MODE_TEST(a_table_system_is_always_called_and_a_row_system_only_for_rows),
        WORLD_TEST_WITH(a_slow_system_gets_its_ticks_a_longer_dt_and_its_own_stream, "", .hz = 50, .seed = 9),
        EVERY_MODE_TEST(lookups_find_the_living_and_miss_the_rest),
        EVERY_MODE_TEST(an_array_field_has_its_elements_side_by_side),
        EVERY_MODE_TEST(absent_rows_of_a_whole_column_read_as_the_default),
        EVERY_MODE_TEST(a_write_to_a_row_without_the_component_fails_the_tick),
        EVERY_MODE_TEST(an_inspector_reads_anything_and_can_fail_the_tick),
        EVERY_MODE_TEST(scratch_is_aligned_and_select_lists_the_true),
        WORLD_TEST(the_host_calls_are_refused_inside_a_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
