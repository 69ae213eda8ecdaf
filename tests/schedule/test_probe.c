/* A probe sees the world after each stage of a tick, and changes no result. */
#include "colony.h"
#include "configurations.h"
#include "fixture.h"
#include "village.h"

#include <stdio.h>
#include <string.h>
#include <tickwork/probe.h>

/* Asks all that a probe may. */
static void look_at_everything(void *context, tw_world *w, const tw_stage *stage) {
    (void)stage;
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) {
        assert_true(tw_hash_rows(w, table->table, 0));
        tw_fate_of(w, (tw_entity){(uint64_t)table->table.id << 52 | (uint64_t)1 << 32});
    }
    ++*(int *)context;
}

static void run_probed_colony(tw_world *w, const void *context) {
    (void)context;
    int stages = 0;
    assert_int_equal(colony_set_up(w, GOLDEN_ANTS), TW_OK);
    tw_set_probe(w, look_at_everything, &stages);
    assert_int_equal(tw_step(w, GOLDEN_COLONY_TICKS), TW_OK);
    assert_true(stages > 5 * GOLDEN_COLONY_TICKS);
}

static void a_probed_colony_has_the_golden_hash(void **state) {
    (void)state;
    assert_int_equal(expect_one_hash(run_probed_colony, NULL), COLONY_HASH);
}

static void count_stage(void *context, tw_world *w, const tw_stage *stage) {
    (void)w, (void)stage;
    ++*(int *)context;
}

static void compare_with_a_twin(tw_status (*set_up)(tw_world *, int64_t), int64_t size, int ticks) {
    tw_world *w = TW_WORLD(.threads = 2, .always_split = true), *twin = TW_WORLD(.threads = 1);
    int stages = 0;
    assert_int_equal(set_up(w, size), TW_OK);
    assert_int_equal(set_up(twin, size), TW_OK);
    for (int tick = 0; tick < ticks; tick++) {
        tw_set_probe(w, tick % 3 == 1 ? NULL : count_stage, &stages);
        assert_int_equal(tw_step(w, 1), TW_OK);
        assert_int_equal(tw_step(twin, 1), TW_OK);
        assert_int_equal(tw_hash(w), tw_hash(twin));
    }
    tw_world_free(w);
    tw_world_free(twin);
}

static void a_probe_may_come_and_go(void **state) {
    (void)state;
    compare_with_a_twin(village_set_up, 100, 20);
}

static void tables_of_many_batches_are_cut_alike(void **state) {
    (void)state;
    compare_with_a_twin(colony_set_up, LARGE + PAGE, 1);
}

typedef struct Notes {
    tw_entity unit;
    char text[512];
} Notes;

static void take_note(void *context, tw_world *w, const tw_stage *stage) {
    Notes *notes = context;
    size_t used = strlen(notes->text);
    tw_fate fate = tw_fate_of(w, notes->unit);
    snprintf(notes->text + used, sizeof notes->text - used, "%s %d%s; ",
             stage->name ? stage->name : tw_stage_name(stage->kind),
             fate == TW_DEAD ? -1 : value_of(w, notes->unit, "hp"), fate == TW_DYING ? " dying" : "");
    assert_int_equal(tw_step(w, 1), TW_ERR_STATE);
    expect_error(w, tw_clear(w, tw_table_of(notes->unit)), TW_ERR_STATE, "part of the way through a tick");
}

static void heal(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++) tw_write_i32(b, "hp.v")[i] += 5;
}

static void reap(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++)
        if (tw_read_i32(b, "hp.v")[i] > 0) tw_batch_destroy(b, tw_entities(b)[i]);
}

static void fused_systems_are_told_of_in_turn(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 1, NULL);
    TW_SYSTEM(w, .name = "heal", .run = heal, .writes = "hp");
    TW_SYSTEM(w, .name = "reap", .run = reap, .reads = "hp", .destroys = "units");
    Notes notes = {.unit = entity_at(w, units, 0)};
    const int hp = value_of(w, notes.unit, "hp");
    char expected[sizeof notes.text];
    snprintf(expected, sizeof expected, "input %d; reset %d; heal %d; reap %d dying; commit -1; end -1; ", hp, hp,
             hp + 5, hp + 5);
    tw_set_probe(w, take_note, &notes);
    assert_int_equal(tw_step(w, 1), TW_OK);
    assert_string_equal(notes.text, expected);
    assert_null(tw_stage_name((tw_stage_kind)6));
    assert_int_equal(tw_hash_rows(w, (tw_table){99}, 0), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_of_many_batches_are_cut_alike),
        cmocka_unit_test(a_probe_may_come_and_go),
        cmocka_unit_test(a_probed_colony_has_the_golden_hash),
        EVERY_MODE_TEST(fused_systems_are_told_of_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
