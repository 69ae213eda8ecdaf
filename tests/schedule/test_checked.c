/* Checked mode catches the stray writes that C cannot, and says where they landed. */
#include "fixture.h"

enum { ROWS = PAGE + 100, TARGET = PAGE + 40 };

static tw_table populate(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, ROWS, NULL);
    return units;
}

static void write_through_a_cast(tw_batch *b) {
    int32_t *id = (int32_t *)tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++)
        if (id[i] == TARGET) id[i] = -1;
}

static void a_write_through_a_cast_is_caught(tw_world *w) {
    tw_table units = populate(w);
    TW_SYSTEM(w, .name = "caster", .run = write_through_a_cast, .reads = "id");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "caster", "units", "id.v", "2088");
    assert_int_equal(value_of(w, entity_at(w, units, TARGET), "id"), TARGET);
}

static void under_a_filter_the_row_is_the_tables(tw_world *w) {
    tw_table units = populate(w);
    for (int row = 0; row < ROWS; row += 4) attach_value(w, entity_at(w, units, row), "shield", 1);
    TW_SYSTEM(w, .name = "caster", .run = write_through_a_cast, .reads = "id", .with = "shield");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "caster", "units", "id.v", "2088");
}

static void write_a_lookup(tw_batch *b) { ((int32_t *)tw_lookup_i32(b, "units:id.v"))[TARGET] = -1; }

static void a_write_to_a_lookup_is_caught(tw_world *w) {
    populate(w);
    TW_SYSTEM(w, .name = "caster", .run = write_a_lookup, .tables = "units", .looks_up = "units:id");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "caster", "units", "id.v", "2088");
}

static void a_write_by_an_inspector_is_caught(tw_world *w) {
    populate(w);
    TW_SYSTEM(w, .name = "audit", .run = write_a_lookup, .kind = TW_INSPECTOR);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "audit", "units", "id.v", "2088");
}

static void write_a_handle(tw_batch *b) { ((tw_entity *)tw_entities(b))[0] = TW_NULL; }

static void a_write_to_the_handles_is_caught(tw_world *w) {
    tw_entity first = entity_at(w, populate(w), 0);
    TW_SYSTEM(w, .name = "caster", .run = write_a_handle, .tables = "units");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "caster", "units");
    assert_true(tw_alive(w, first));
}

static void write_one_too_many(tw_batch *b) {
    if (b->first + b->count == ROWS) tw_write_i32(b, "hp.v")[b->count] = 1;
}

static void a_write_past_the_end_is_caught(tw_world *w) {
    populate(w);
    TW_SYSTEM(w, .name = "overrun", .run = write_one_too_many, .writes = "hp");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "overrun", "units", "hp.v", "2148");
}

static void write_before_the_start(tw_batch *b) { tw_write_i32(b, "hp.v")[-1] = 1; }

static void a_write_before_the_start_is_caught(tw_world *w) {
    populate(w);
    TW_SYSTEM(w, .name = "underrun", .run = write_before_the_start, .writes = "hp", .kind = TW_TABLE_SYSTEM);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "underrun", "units", "hp.v");
}

static void overfill_a_spawn(tw_batch *b) { tw_write_i32(tw_batch_spawn_many(b, "units", 2), "hp.v")[2] = 1; }

static void a_write_past_new_rows_is_caught(tw_world *w) {
    populate(w);
    TW_SYSTEM(w, .name = "overrun", .run = overfill_a_spawn, .spawns = "units", .kind = TW_TABLE_SYSTEM);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "overrun", "units", "hp.v");
}

static void keep_a_pointer(tw_batch *b) { *(int32_t **)b->context = tw_write_i32(b, "hp.v"); }

static void use_the_pointer_later(tw_batch *b) {
    if (b->tick == 1) (*(int32_t **)b->context)[TARGET] = 5;
}

static void a_write_through_a_kept_pointer_is_caught(tw_world *w) {
    int32_t *kept = NULL;
    tw_table units = populate(w);
    TW_SYSTEM(w, .name = "culprit", .run = use_the_pointer_later, .kind = TW_TABLE_SYSTEM, .context = &kept);
    TW_SYSTEM(w, .name = "keeper", .run = keep_a_pointer, .writes = "hp", .kind = TW_TABLE_SYSTEM, .context = &kept);
    expect_ok(w, tw_step(w, 1));
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "keeper", "units", "hp.v", "2088");
    assert_int_equal(value_of(w, entity_at(w, units, TARGET), "hp"), 0);
}

/* The other two classic faults need no checked mode. The context is a handle to something destroyed. */
static void use_a_stale_handle(tw_batch *b) {
    tw_entity stale = *(const tw_entity *)b->context;
    int32_t hp = 0;
    require(b, !tw_peek_i32(b, "hp.v", stale, &hp) && tw_row_of(b, "units", stale) == TW_NO_ROW);
    require(b, !tw_batch_destroy(b, stale));
    tw_add_i32(b, "hp.v", stale, 1);
    tw_batch_attach(b, "hungry", stale, NULL);
}

static void a_stale_handle_reaches_neither_the_dead_nor_its_slots_heir(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity stale = spawn_one(w, units, 1);
    expect_ok(w, tw_destroy(w, stale));
    TW_SYSTEM(w, .name = "s", .run = use_a_stale_handle, .kind = TW_TABLE_SYSTEM, .context = &stale, .looks_up = "hp",
              .adds = "hp.v hungry", .destroys = "units");
    expect_ok(w, tw_step(w, 1));
    tw_entity heir = spawn_one(w, units, 2);
    assert_int_equal(tw_slot_of(heir), tw_slot_of(stale));
    expect_ok(w, tw_step(w, 1));
    assert_true(value_of(w, heir, "hp") == 0 && !tw_has(w, heir, layout_of(w, "hungry")));
    assert_int_equal(tw_table_about(w, units)->dropped_adds, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHECKED_TEST(a_write_through_a_cast_is_caught),
        CHECKED_TEST(under_a_filter_the_row_is_the_tables),
        CHECKED_TEST(a_write_to_a_lookup_is_caught),
        CHECKED_TEST(a_write_by_an_inspector_is_caught),
        CHECKED_TEST(a_write_to_the_handles_is_caught),
        CHECKED_TEST(a_write_past_the_end_is_caught),
        CHECKED_TEST(a_write_before_the_start_is_caught),
        CHECKED_TEST(a_write_past_new_rows_is_caught),
        CHECKED_TEST(a_write_through_a_kept_pointer_is_caught),
        EVERY_MODE_TEST(a_stale_handle_reaches_neither_the_dead_nor_its_slots_heir),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
