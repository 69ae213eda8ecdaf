/* The state hash changes with each kind of state, and with nothing else. */
#include "fixture.h"

/* Builds one of two worlds, which differ in one way. */
typedef void variant_fn(tw_world *w, bool other);

static uint64_t hash_of(variant_fn *build, bool other, uint64_t seed) {
    tw_world *w = with_components(TW_WORLD(.seed = seed));
    build(w, other);
    expect_ok(w, tw_world_status(w));
    uint64_t hash = tw_hash(w);
    assert_int_equal(tw_hash(w), hash);
    tw_world_free(w);
    return hash;
}

static void last_value(tw_world *w, bool other) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 3 * PAGE + 1, NULL);
    set_value(w, entity_at(w, units, 3 * (int64_t)PAGE), "hp", other);
}

static void optional_value(tw_world *w, bool other) {
    attach_value(w, spawn_one(w, define_units(w), 0), "shield", other);
}

static void holder_of_a_tag(tw_world *w, bool other) {
    tw_entity e[2];
    spawn_numbered(w, define_units(w), 2, e);
    expect_ok(w, tw_attach(w, e[other], layout_of(w, "hungry"), NULL));
}

static void row_order(tw_world *w, bool other) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id", .sort_by = "id.v");
    tw_entity first = spawn_one(w, units, 1);
    spawn_one(w, units, 0);
    if (other) expect_ok(w, tw_sort(w, units));
    set_value(w, first, "id", 0);
}

static void order_of_free_slots(tw_world *w, bool other) {
    tw_entity e[2];
    spawn_numbered(w, define_units(w), 2, e);
    expect_ok(w, tw_destroy(w, e[other]));
    expect_ok(w, tw_destroy(w, e[!other]));
}

static void generation_of_a_free_slot(tw_world *w, bool other) {
    tw_table units = define_units(w);
    tw_entity e[2];
    spawn_numbered(w, units, 2, e);
    expect_ok(w, tw_destroy(w, e[other]));
    e[other] = spawn_one(w, units, 0);
    expect_ok(w, tw_destroy(w, e[0]));
    expect_ok(w, tw_destroy(w, e[1]));
}

static void forgotten_log_row(tw_world *w, bool other) {
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND, .keep = 1);
    expect_ok(w, tw_emit(w, log, layout_of(w, "id"), &(int32_t){other}));
    emit_numbered(w, log, 2 * (int64_t)PAGE);
    expect_ok(w, tw_step(w, 3));
    assert_int_not_equal(tw_table_about(w, log)->first_row, 0);
}

static void log_cursor(tw_world *w, bool other) {
    emit_numbered(w, TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND), 1);
    TW_SYSTEM(w, .name = "read", .run = idle, .tables = "log", .every = 2, .phase = other);
    expect_ok(w, tw_step(w, 1));
}

static void scratch_row_that_stays(tw_world *w, bool other) {
    tw_table scratch = TW_TABLE(w, .name = "scratch", .components = "id", .policy = TW_SCRATCH);
    if (other) emit_numbered(w, scratch, 1);
    expect_ok(w, tw_step(w, 1));
    if (!other) emit_numbered(w, scratch, 1);
}

static void resource(tw_world *w, bool other) {
    expect_ok(w, tw_set_resource(w, tw_resource(w, "r", "v:f32"), &(float){other ? 0.0f : -0.0f}));
}

static void tick(tw_world *w, bool other) { expect_ok(w, tw_step(w, other)); }

static void each_kind_of_state_changes_the_hash(void **state) {
    (void)state;
    variant_fn *const variants[] = {last_value,
                                    optional_value,
                                    holder_of_a_tag,
                                    row_order,
                                    order_of_free_slots,
                                    generation_of_a_free_slot,
                                    forgotten_log_row,
                                    log_cursor,
                                    scratch_row_that_stays,
                                    resource,
                                    tick};
    for (int i = 0; i < LENGTH(variants); i++) {
        assert_int_equal(hash_of(variants[i], false, 1), hash_of(variants[i], false, 1));
        if (hash_of(variants[i], false, 1) == hash_of(variants[i], true, 1)) fail_msg("variant %d is not hashed", i);
    }
    assert_int_not_equal(hash_of(tick, false, 1), hash_of(tick, false, 2));
}

static void bits_of_a_nan(tw_world *w, bool other) {
    struct {
        uint32_t single[2];
        uint64_t wide;
    } nans = {{other ? 0xFFC00001u : 0x7FC00000u, other ? 0x7F800001u : 0x7FC00000u},
              other ? 0xFFF8000000000123u : 0x7FF8000000000000u};
    tw_layout layout = tw_component(w, "f", "single:f32[2] wide:f64");
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "required", .components = "f"), layout, &nans, NULL));
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "optional", .optional = "f"), layout, &nans, NULL));
    expect_ok(w, tw_emit(w, TW_TABLE(w, .name = "log", .components = "f", .policy = TW_APPEND), layout, &nans));
}

static void spare_capacity(tw_world *w, bool other) {
    spawn_numbered(w, TW_TABLE(w, .name = "units", .components = "id", .capacity = other ? 10000 : 0), 3, NULL);
}

static void values_of_the_dead(tw_world *w, bool other) {
    tw_table units = define_units(w);
    spawn_one(w, units, 0);
    tw_entity gone = spawn_one(w, units, other);
    attach_value(w, gone, "shield", other);
    expect_ok(w, tw_destroy(w, gone));
}

static void a_component_that_came_and_went(tw_world *w, bool other) {
    tw_entity entity = spawn_one(w, define_units(w), 0);
    if (other) attach_value(w, entity, "shield", 5);
    expect_ok(w, tw_detach(w, entity, layout_of(w, "shield")));
}

static void looking_at_a_log_as_it_grows(tw_world *w, bool other) {
    tw_table log = TW_TABLE(w, .name = "log", .components = "id hp", .policy = TW_APPEND);
    for (int i = 0; i < (other ? 5 : 1); i++) {
        emit_numbered(w, log, other ? 1000 : 5000);
        assert_int_not_equal(tw_hash(w), 0);
    }
}

static void what_tools_do(tw_world *w, bool other) {
    TW_SYSTEM(w, .name = "read", .run = idle, .tables = "log");
    emit_numbered(w, TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND), 1);
    if (!other) return;
    TW_LAYOUT(w, .fields = "id hp");
    tw_intern(w, "unused");
    expect_ok(w, tw_build(w));
    expect_ok(w, TW_QUERY(w, .run = idle, .tables = "log"));
}

static void what_is_not_state_leaves_the_hash_alone(void **state) {
    (void)state;
    variant_fn *const variants[] = {bits_of_a_nan,      spare_capacity,
                                    values_of_the_dead, a_component_that_came_and_went,
                                    what_tools_do,      looking_at_a_log_as_it_grows};
    for (int i = 0; i < LENGTH(variants); i++)
        if (hash_of(variants[i], false, 1) != hash_of(variants[i], true, 1)) fail_msg("variant %d is hashed", i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_state_changes_the_hash),
        cmocka_unit_test(what_is_not_state_leaves_the_hash_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
