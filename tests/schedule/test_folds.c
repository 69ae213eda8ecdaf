/* Changing what another system owns: adding to it, attaching and detaching, and claiming. */
#include "fixture.h"

#include <math.h>

enum { ROWS = 2 * PAGE + 77 };

static void add_to_three(tw_batch *b) {
    const tw_entity *targets = tw_lookup_entities(b, "totals");
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        tw_entity target = targets[id[i] % 3];
        tw_add_i64(b, "total.sum", target, id[i]);
        tw_add_u8(b, "total.wrapped", target, 1);
        tw_add_i16(b, "total.least", target, (int16_t)(100 - id[i]));
        tw_add_f64(b, "total.most", target, id[i]);
        tw_add_i64(b, "total.sum", TW_NULL, 1);
    }
}

static void parts_are_summed_or_the_least_or_most_kept(tw_world *w) {
    tw_layout layout = tw_component(w, "total", "sum:i64=5 wrapped:u8@reset least:i16 most:f64=-1");
    tw_table totals = TW_TABLE(w, .name = "totals", .components = "total");
    struct {
        int64_t sum;
        uint8_t wrapped;
        int16_t least;
        double most;
    } got[3];
    expect_ok(w, tw_spawn_many(w, totals, 3, TW_NO_LAYOUT, NULL, NULL));
    spawn_numbered(w, define_units(w), ROWS, NULL);
    TW_SYSTEM(w, .name = "s", .run = add_to_three, .reads = "id",
              .adds = "total.sum wrap(total.wrapped) min(total.least) max(total.most)");
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_copy_out(w, totals, 0, 3, layout, got));
    for (int k = 0; k < 3; k++) {
        int64_t parts = ROWS / 3, last = ROWS - 3 + k;
        assert_int_equal(got[k].sum, 5 + parts * (k + last));
        assert_int_equal(got[k].wrapped, parts % 256);
        assert_true(got[k].least == 100 - last && got[k].most == (double)last);
    }
    assert_int_equal(tw_table_about(w, totals)->dropped_adds, 0);
}

static float part_of(int32_t id) { return (tw_random_f32(1, (uint64_t)id, 0) - 0.5f) * 0.1f + (id % 2 ? 1.0f : -1.0f); }

static void add_floats(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        tw_add_f32(b, "mass.v", tw_lookup_entities(b, "sink")[0], part_of(id[i]));
        tw_add_many_i32(b, "census.ids", 1, NULL, &id[i]);
    }
}

static void floats_are_summed_in_row_order(tw_world *w) {
    tw_layout mass = tw_component(w, "mass", "v:f32"), census = tw_resource(w, "census", "ids:i32=1@reset");
    tw_entity sink;
    float got = 0, wanted = 0;
    int32_t ids = 0;
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "sink", .components = "mass"), TW_NO_LAYOUT, NULL, &sink));
    spawn_numbered(w, define_units(w), ROWS, NULL);
    TW_SYSTEM(w, .name = "s", .run = add_floats, .reads = "id", .adds = "mass.v census.ids");
    expect_ok(w, tw_step(w, 2));
    for (int32_t i = 0; i < 2 * ROWS; i++) wanted += part_of(i % ROWS);
    expect_ok(w, tw_get(w, sink, mass, &got));
    assert_memory_equal(&got, &wanted, sizeof got);
    expect_ok(w, tw_get_resource(w, census, &ids));
    assert_int_equal(ids, 1 + ROWS * (ROWS - 1) / 2);
}

static void pass_to_the_next(tw_batch *b) {
    const tw_entity *units = tw_lookup_entities(b, "units");
    const int32_t *hp = tw_read_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) tw_add_i32(b, "hp.v", units[(b->first + i + 1) % ROWS], hp[i] + 1);
}

static void copy_hp_to_id(tw_batch *b) {
    memcpy(tw_write_i32(b, "id.v"), tw_read_i32(b, "hp.v"), (size_t)b->count * sizeof(int32_t));
}

static void parts_are_unseen_until_the_system_ends_and_seen_by_the_next(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, ROWS, NULL);
    TW_SYSTEM(w, .name = "pass", .run = pass_to_the_next, .reads = "hp", .adds = "hp.v");
    TW_SYSTEM(w, .name = "copy", .run = copy_hp_to_id, .reads = "hp", .writes = "id");
    expect_ok(w, tw_step(w, 2));
    const int32_t *id = column_copy(w, units, "id.v");
    for (int i = 0; i < ROWS; i++) assert_int_equal(id[i], 3);
}

static void add_to_four(tw_batch *b) { tw_add_many_i32(b, "shield.v", 4, b->context, (int32_t[]){1, 2, 3, 4}); }

static void a_part_for_what_is_gone_or_absent_is_dropped_and_counted(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity e[4] = {0};
    spawn_numbered(w, units, 3, e);
    attach_value(w, e[0], "shield", 10);
    expect_ok(w, tw_destroy(w, e[2]));
    attach_value(w, spawn_one(w, units, 2), "shield", 20);
    TW_SYSTEM(w, .name = "s", .run = add_to_four, .kind = TW_TABLE_SYSTEM, .adds = "shield.v", .context = e);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "shield.v", 11, 7, 20);
    assert_int_equal(tw_table_about(w, units)->dropped_adds, 2);
}

static void attach_and_detach(tw_batch *b) {
    const tw_entity *e = tw_entities(b);
    tw_batch_attach(b, "has(shield)", e[0], &(int32_t){1});
    tw_batch_attach(b, "has(shield)", e[1], NULL);
    tw_batch_attach(b, "has(shield)", e[1], &(int32_t){2});
    tw_batch_detach(b, "has(shield)", e[2]);
    tw_batch_attach(b, "has(shield)", e[2], &(int32_t){3});
    tw_batch_attach(b, "has(shield)", e[3], &(int32_t){4});
    tw_batch_detach(b, "has(shield)", e[3]);
    tw_batch_attach(b, "hungry", e[3], NULL);
    tw_batch_attach(b, "hungry", TW_NULL, NULL);
}

static void attaching_and_detaching_fold_in_call_order(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity e[4];
    int64_t shielded = 0;
    spawn_numbered(w, units, 4, e);
    attach_value(w, e[0], "shield", 50);
    attach_value(w, e[2], "shield", 50);
    TW_SYSTEM(w, .name = "s", .run = attach_and_detach, .tables = "units", .adds = "has(shield) hungry");
    TW_SYSTEM(w, .name = "count", .run = count_rows, .with = "shield", .context = &shielded);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "shield.v", 50, 7, 3, 7);
    assert_int_equal(shielded, 3);
    assert_memory_equal(column_copy(w, units, "hungry"), ((bool[]){false, false, false, true}), 4);
}

typedef struct bid {
    tw_entity by;
    float key;
} bid;

enum { LOTS = 5 };

static tw_table define_lots(tw_world *w) {
    tw_component(w, "bid", "by:entity key:f32");
    tw_table lots = TW_TABLE(w, .name = "lots", .components = "bid");
    expect_ok(w, tw_spawn_many(w, lots, LOTS, TW_NO_LAYOUT, NULL, NULL));
    return lots;
}

/* Few keys, so that most claims tie; and nobody wants the last lot. */
static float key_of(int32_t id, int64_t tick) {
    return (float)tw_random_below((uint64_t)tick, (uint64_t)id, 0, 90) - 9;
}
static tw_row lot_of(int32_t id) { return id % LOTS - 1; }

static void claim_by_handle(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++)
        if (id[i] % 2 && lot_of(id[i]) != TW_NO_ROW)
            tw_claim(b, "bid", tw_lookup_entities(b, "lots")[lot_of(id[i])], tw_entities(b)[i], key_of(id[i], b->tick));
}

static void claim_by_row(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    tw_row rows[TW_MAX_BATCH];
    float keys[TW_MAX_BATCH];
    for (int64_t i = 0; i < b->count; i++) {
        rows[i] = id[i] % 2 ? TW_NO_ROW : lot_of(id[i]);
        keys[i] = key_of(id[i], b->tick);
    }
    tw_claim_rows(b, "bid", rows, keys);
}

static void the_lowest_key_wins_a_claim_and_then_the_lower_handle(tw_world *w) {
    tw_table lots = define_lots(w), units = define_units(w);
    tw_entity *e = tw_world_alloc(w, ROWS * sizeof *e);
    spawn_numbered(w, units, ROWS, e);
    enum { GONE = 500 }; /* so that rows are not in the order of their handles */
    for (int i = 0; i < GONE; i++) expect_ok(w, tw_destroy(w, e[i]));
    TW_SYSTEM(w, .name = "odd", .run = claim_by_handle, .reads = "id", .claims = "bid");
    TW_SYSTEM(w, .name = "even", .run = claim_by_row, .reads = "id", .claims = "bid");
    for (int tick = 0; tick < 4; tick++) {
        bid got[LOTS], wanted[LOTS] = {0};
        expect_ok(w, tw_step(w, 1));
        for (int32_t id = GONE; id < ROWS; id++) {
            if (lot_of(id) == TW_NO_ROW) continue;
            bid *best = &wanted[lot_of(id)];
            if (tw_is_null(best->by) || key_of(id, tick) < best->key) *best = (bid){e[id], key_of(id, tick)};
        }
        expect_ok(w, tw_copy_out(w, lots, 0, LOTS, layout_of(w, "bid"), got));
        for (int k = 0; k < LOTS - 1; k++) assert_true(tw_same(got[k].by, wanted[k].by) && got[k].key == wanted[k].key);
        assert_true(tw_is_null(got[LOTS - 1].by));
    }
}

/* The context is the target, and the key. */
static void claim_one(tw_batch *b) {
    const bid *wish = b->context;
    tw_claim(b, "bid", wish->by, tw_entities(b)[0], wish->key);
}

static void a_claim_lasts_one_tick_and_needs_a_target_and_a_key(tw_world *w) {
    tw_table lots = define_lots(w);
    tw_entity unit = spawn_one(w, define_units(w), 0), first = entity_at(w, lots, 0);
    bid wish = {first, INFINITY}, got;
    TW_SYSTEM(w, .name = "bidder", .run = claim_one, .tables = "units", .claims = "bid", .context = &wish);
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_get(w, first, layout_of(w, "bid"), &got));
    assert_true(tw_same(got.by, unit));

    wish.by = entity_at(w, lots, 1);
    expect_ok(w, tw_destroy(w, wish.by));
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_get(w, first, layout_of(w, "bid"), &got));
    assert_true(tw_is_null(got.by));
    assert_int_equal(tw_table_about(w, lots)->dropped_adds, 1);

    wish = (bid){first, NAN};
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "bidder", "NaN");
}

static void claim_past_the_end(tw_batch *b) { tw_claim_rows(b, "bid", &(tw_row){LOTS}, &(float){0}); }

static void a_claim_on_a_row_that_is_not_there_fails_the_tick(tw_world *w) {
    define_lots(w);
    spawn_one(w, define_units(w), 0);
    TW_SYSTEM(w, .name = "bidder", .run = claim_past_the_end, .tables = "units", .claims = "bid");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "bidder", "5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(parts_are_summed_or_the_least_or_most_kept),
        EVERY_MODE_TEST(floats_are_summed_in_row_order),
        EVERY_MODE_TEST(parts_are_unseen_until_the_system_ends_and_seen_by_the_next),
        EVERY_MODE_TEST(a_part_for_what_is_gone_or_absent_is_dropped_and_counted),
        EVERY_MODE_TEST(attaching_and_detaching_fold_in_call_order),
        EVERY_MODE_TEST(the_lowest_key_wins_a_claim_and_then_the_lower_handle),
        EVERY_MODE_TEST(a_claim_lasts_one_tick_and_needs_a_target_and_a_key),
        WORLD_TEST(a_claim_on_a_row_that_is_not_there_fails_the_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
