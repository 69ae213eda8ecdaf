/* A stale reference never reaches another object. */
#include "fixture.h"

static void expect_every_use_refused(tw_world *w, tw_entity entity, tw_status status, const char *word) {
    int32_t value = 99;
    uint64_t before = tw_hash(w);
    assert_false(tw_alive(w, entity));
    assert_false(tw_has(w, entity, layout_of(w, "id")));
    expect_error(w, tw_get(w, entity, layout_of(w, "id"), &value), status, word);
    expect_error(w, tw_get_many(w, 1, &entity, layout_of(w, "id"), &value, NULL), status, word);
    expect_error(w, tw_set(w, entity, layout_of(w, "id"), &value), status, word);
    expect_error(w, tw_attach(w, entity, layout_of(w, "shield"), &value), status, word);
    expect_error(w, tw_detach(w, entity, layout_of(w, "shield")), status, word);
    expect_error(w, tw_destroy(w, entity), status, word);
    assert_int_equal(value, 99);
    assert_int_equal(tw_hash(w), before);
    expect_ok(w, tw_world_status(w));
}

static void the_null_handle_has_its_own_error(tw_world *w) {
    spawn_one(w, define_units(w), 1);
    expect_every_use_refused(w, TW_NULL, TW_ERR_NULL, "null");
}

static void a_handle_to_something_destroyed_is_refused(tw_world *w) {
    tw_entity gone = spawn_one(w, define_units(w), 1);
    expect_ok(w, tw_destroy(w, gone));
    expect_every_use_refused(w, gone, TW_ERR_STALE, "units");
}

static void a_handle_to_a_reused_slot_is_refused(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity old = spawn_one(w, units, 1);
    attach_value(w, old, "shield", 3);
    expect_ok(w, tw_destroy(w, old));
    tw_entity heir = spawn_one(w, units, 2);
    assert_int_equal(tw_slot_of(heir), tw_slot_of(old));
    assert_int_equal(tw_generation_of(heir), tw_generation_of(old) + 1);
    assert_int_equal(tw_table_of(heir).id, units.id);
    expect_every_use_refused(w, old, TW_ERR_STALE, "units");
    assert_int_equal(value_of(w, heir, "id"), 2);
    assert_false(tw_has(w, heir, layout_of(w, "shield")));
}

static void a_handle_that_was_never_issued_is_stale(tw_world *w) {
    tw_table units = define_units(w);
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    tw_entity live = spawn_one(w, units, 1), freed = spawn_one(w, units, 2);
    emit_numbered(w, log, 2);
    expect_ok(w, tw_destroy(w, freed));
    const uint64_t generation = (uint64_t)1 << 32, table = (uint64_t)1 << 52;
    const uint64_t forged[] = {
        live.bits + generation, freed.bits + generation, live.bits + 2,      live.bits | UINT32_MAX,
        live.bits + table,      live.bits + 9 * table,   freed.bits - table, UINT64_MAX};
    for (int i = 0; i < LENGTH(forged); i++) expect_every_use_refused(w, (tw_entity){forged[i]}, TW_ERR_STALE, "");
}

static void a_slot_retires_after_its_last_generation(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id");
    tw_entity first = spawn_one(w, units, 0), last = first, next = first;
    while (tw_slot_of(next) == tw_slot_of(first)) {
        last = next;
        if (tw_destroy(w, last) || tw_spawn(w, units, TW_NO_LAYOUT, NULL, &next)) fail_msg("%s", tw_error(w));
        if (tw_alive(w, first) || tw_alive(w, last)) fail_msg("an old handle came back to life");
    }
    assert_int_equal(tw_generation_of(last), TW_MAX_GENERATION);
    assert_int_equal(tw_table_about(w, units)->retired, 1);
    expect_ok(w, tw_destroy(w, next));
    tw_entity later[3];
    spawn_numbered(w, units, 3, later);
    for (int i = 0; i < 3; i++) assert_int_not_equal(tw_slot_of(later[i]), tw_slot_of(first));
    for (uint64_t generation = 0; generation <= TW_MAX_GENERATION; generation++)
        if (tw_alive(w, (tw_entity){last.bits - (generation << 32)})) fail_msg("a retired slot is alive");
}

static void freed_slots_are_reused_last_in_first_out(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity old[4], heirs[3];
    spawn_numbered(w, units, 4, old);
    expect_ok(w, tw_destroy(w, old[2]));
    expect_ok(w, tw_destroy(w, old[0]));
    spawn_numbered(w, units, 3, heirs);
    assert_int_equal(tw_slot_of(heirs[0]), tw_slot_of(old[0]));
    assert_int_equal(tw_slot_of(heirs[1]), tw_slot_of(old[2]));
    assert_int_equal(tw_table_about(w, units)->slots, 5);
}

static void a_table_may_never_reuse_a_slot(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .never_reuse = true);
    for (uint32_t i = 0; i < 100; i++) {
        tw_entity entity = spawn_one(w, units, 0);
        assert_int_equal(tw_slot_of(entity), i);
        expect_ok(w, tw_destroy(w, entity));
    }
    assert_int_equal(tw_table_about(w, units)->slots, 100);
}

static void a_handle_follows_its_row(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity e[4];
    spawn_numbered(w, units, 4, e);
    attach_value(w, e[3], "shield", 30);
    expect_ok(w, tw_destroy(w, e[0]));
    expect_column(w, units, "id.v", 3, 1, 2);
    assert_true(tw_same(entity_at(w, units, 0), e[3]));
    assert_int_equal(value_of(w, e[3], "shield"), 30);
}

static void destroying_many_takes_all_or_none(tw_world *w) {
    tw_table units = define_units(w);
    tw_entity e[4];
    spawn_numbered(w, units, 4, e);
    expect_ok(w, tw_destroy_many(w, 2, (tw_entity[]){e[1], e[1]}));
    assert_int_equal(tw_table_about(w, units)->destroyed, 1);
    uint64_t before = tw_hash(w);
    expect_error(w, tw_destroy_many(w, 4, e), TW_ERR_STALE, "units");
    expect_error(w, tw_destroy_many(w, 2, (tw_entity[]){e[0], TW_NULL}), TW_ERR_NULL, "null");
    expect_ok(w, tw_destroy_many(w, 0, NULL));
    assert_int_equal(tw_hash(w), before);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(tw_rows(w, units), 3);
}

static void getting_many_marks_what_is_missing(tw_world *w) {
    tw_table units = define_units(w), others = TW_TABLE(w, .name = "others", .components = "id shield");
    tw_entity e[5] = {0};
    spawn_numbered(w, units, 3, e);
    e[3] = spawn_one(w, others, 9);
    attach_value(w, e[0], "shield", 5);
    expect_ok(w, tw_destroy(w, e[2]));
    int32_t out[5] = {-1, -1, -1, -1, -1};
    bool found[5];
    expect_ok(w, tw_get_many(w, 5, e, layout_of(w, "shield"), out, found));
    assert_memory_equal(out, ((int32_t[]){5, -1, -1, 7, -1}), sizeof out);
    assert_memory_equal(found, ((bool[]){true, false, false, true, false}), sizeof found);
    expect_error(w, tw_get_many(w, 5, e, layout_of(w, "shield"), out, NULL), TW_ERR_ABSENT, "shield");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_null_handle_has_its_own_error),        WORLD_TEST(a_handle_to_something_destroyed_is_refused),
        WORLD_TEST(a_handle_to_a_reused_slot_is_refused),     WORLD_TEST(a_handle_that_was_never_issued_is_stale),
        WORLD_TEST(a_slot_retires_after_its_last_generation), WORLD_TEST(freed_slots_are_reused_last_in_first_out),
        WORLD_TEST(a_table_may_never_reuse_a_slot),           WORLD_TEST(a_handle_follows_its_row),
        WORLD_TEST(destroying_many_takes_all_or_none),        WORLD_TEST(getting_many_marks_what_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
