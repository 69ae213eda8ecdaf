/* Refs between ticks. Each call is made twice where it matters, since only the second is inline. */
#include "fixture.h"

typedef struct mixed {
    uint8_t small;
    double large;
} mixed;

#define TWICE for (int round = 0; round < 2; round++)

static void every_shape_of_struct_is_copied(tw_world *w) {
    tw_component(w, "pair", "a:f64 b:entity");
    tw_component(w, "rgb", "r:u8 g:u8 b:u8");
    tw_component(w, "mixed", "small:u8 large:f64");
    tw_component(w, "grid", "cells:i16[3]");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp pair rgb", .optional = "mixed grid");
    tw_entity e[3];
    spawn_numbered(w, units, 3, e);
    TWICE {
        int32_t both[2] = {round, 5}, got[2];
        expect_ok(w, tw_ref_set(tw_ref_to(w, "hp id"), e[1], &both));
        expect_ok(w, tw_ref_get(tw_ref_to(w, "id hp"), e[1], &got));
        assert_true(got[0] == 5 && got[1] == round);
        uint64_t pair[2] = {7, e[round].bits}, pair_got[2];
        expect_ok(w, tw_ref_set(tw_ref_to(w, "pair"), e[1], &pair));
        expect_ok(w, tw_ref_get(tw_ref_to(w, "pair"), e[1], &pair_got));
        assert_memory_equal(pair, pair_got, sizeof pair);
        uint8_t rgb[3] = {1, 2, (uint8_t)round}, rgb_got[3];
        expect_ok(w, tw_ref_set(tw_ref_to(w, "rgb"), e[1], &rgb));
        expect_ok(w, tw_ref_get(tw_ref_to(w, "rgb"), e[1], &rgb_got));
        assert_memory_equal(rgb, rgb_got, sizeof rgb);
        mixed mixed_got;
        expect_ok(w, tw_ref_attach(tw_ref_to(w, "mixed"), e[round], &(mixed){3, 0.5}));
        expect_ok(w, tw_ref_get(tw_ref_to(w, "mixed"), e[round], &mixed_got));
        assert_true(mixed_got.small == 3 && mixed_got.large == 0.5);
        int16_t cells[3] = {4, 5, (int16_t)round}, cells_got[3];
        expect_ok(w, tw_ref_attach(tw_ref_to(w, "grid"), e[round], &cells));
        expect_ok(w, tw_ref_get(tw_ref_to(w, "grid"), e[round], &cells_got));
        assert_memory_equal(cells, cells_got, sizeof cells);
    }
    expect_column(w, units, "id.v", 0, 5, 2);
}

static void misuse_is_refused_inline_too(tw_world *w) {
    tw_table units = define_units(w);
    tw_ref hp = tw_ref_to(w, "hp"), shield = tw_ref_to(w, "shield");
    tw_entity dead = spawn_one(w, units, 0);
    expect_ok(w, tw_destroy(w, dead));
    tw_entity heir = spawn_one(w, units, 1);
    assert_int_equal(tw_slot_of(heir), tw_slot_of(dead));
    int32_t value = 3;
    TWICE {
        expect_ok(w, tw_ref_set(hp, heir, &value));
        expect_ok(w, tw_ref_detach(shield, heir));
        expect_error(w, tw_ref_get(hp, dead, &value), TW_ERR_STALE, "stale");
        expect_error(w, tw_ref_set(hp, dead, &value), TW_ERR_STALE, "stale");
        expect_error(w, tw_ref_attach(shield, dead, &value), TW_ERR_STALE, "stale");
        expect_error(w, tw_ref_detach(shield, dead), TW_ERR_STALE, "stale");
        expect_error(w, tw_ref_get(hp, TW_NULL, &value), TW_ERR_NULL, "null");
        expect_error(w, tw_ref_get(hp, (tw_entity){heir.bits + 1}, &value), TW_ERR_STALE, "stale");
        expect_error(w, tw_ref_get(hp, (tw_entity){UINT64_MAX}, &value), TW_ERR_STALE, "not from this world");
        expect_error(w, tw_ref_get(hp, heir, &(int64_t){0}), TW_ERR_INVALID, "hp", "4 bytes", "8");
        expect_error(w, tw_ref_get(shield, heir, &value), TW_ERR_ABSENT, "shield");
        expect_error(w, tw_ref_set(shield, heir, &value), TW_ERR_ABSENT, "attach it first");
        expect_error(w, tw_ref_detach(hp, heir), TW_ERR_INVALID, "requires");
        assert_true(tw_ref_has(hp, heir) && !tw_ref_has(hp, dead) && !tw_ref_has(shield, heir));
    }
    tw_ref none = tw_ref_to(w, "hq");
    expect_error(w, tw_world_status(w), TW_ERR_NOT_FOUND, "hq");
    assert_int_equal(tw_ref_get(none, heir, &value), TW_ERR_INVALID);
    assert_false(tw_ref_has(none, heir));
}

static void attaching_part_of_a_component_starts_the_rest_from_its_defaults(tw_world *w) {
    tw_component(w, "buff", "power:i32=4 left:i32=9");
    tw_entity e = spawn_one(w, TW_TABLE(w, .name = "units", .components = "id", .optional = "buff hungry"), 0);
    tw_ref buff = tw_ref_to(w, "buff"), power = tw_ref_to(w, "buff.power"), hungry = tw_ref_to(w, "hungry");
    int32_t got[2];
    for (int round = 0; round < 3; round++) {
        expect_ok(w, tw_ref_attach(buff, e, &(int32_t[2]){1, 2}));
        expect_ok(w, tw_ref_detach(power, e));
        expect_ok(w, tw_ref_attach(power, e, &(int32_t){5}));
        expect_ok(w, tw_ref_get(buff, e, &got));
        assert_true(got[0] == 5 && got[1] == 9);
        expect_ok(w, tw_ref_detach(buff, e));
        expect_ok(w, tw_ref_attach_default(buff, e));
        expect_ok(w, tw_ref_get(buff, e, &got));
        assert_true(got[0] == 4 && got[1] == 9);
        expect_ok(w, round % 2 ? tw_ref_detach(hungry, e) : tw_ref_attach_default(hungry, e));
        assert_int_equal(tw_ref_has(hungry, e), round % 2 == 0);
    }
}

typedef struct held {
    tw_ref ref;
    tw_entity entity;
} held;

static void use_the_hosts_ref(tw_batch *b) {
    const held *it = b->context;
    require(b, tw_ref_set(it->ref, it->entity, &(int32_t){-1}) == TW_ERR_STATE);
}

static void a_ref_outlasts_growth_and_heeds_whatever_starts_to_follow(tw_world *w) {
    tw_table units = define_units(w);
    held it = {tw_ref_to(w, "hp"), spawn_one(w, units, 0)};
    TW_SYSTEM(w, .name = "s", .run = use_the_hosts_ref, .kind = TW_TABLE_SYSTEM, .context = &it);
    TWICE expect_ok(w, tw_ref_set(it.ref, it.entity, &(int32_t){1}));
    spawn_numbered(w, units, LARGE, NULL);
    TWICE expect_ok(w, tw_ref_set(it.ref, it.entity, &(int32_t){2}));
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(value_of(w, it.entity, "hp"), 2);

    TWICE expect_ok(w, tw_ref_set(it.ref, it.entity, &(int32_t){3}));
    uint64_t hash = tw_hash(w);
    expect_ok(w, tw_ref_set(it.ref, it.entity, &(int32_t){4}));
    assert_int_not_equal(tw_hash(w), hash);
    expect_ok(w, tw_ref_set(it.ref, it.entity, &(int32_t){3}));
    assert_int_equal(tw_hash(w), hash);

    tw_table later = TW_TABLE(w, .name = "later", .components = "id hp");
    tw_entity young = spawn_one(w, later, 0);
    TWICE expect_ok(w, tw_ref_set(it.ref, young, &(int32_t){5}));
    tw_table changes =
        TW_OBSERVER(w, .name = "changes", .table = "later", .event = TW_CHANGED, .column = "hp.v", .copy = "hp");
    expect_ok(w, tw_ref_set(it.ref, young, &(int32_t){6}));
    expect_column(w, changes, "hp.v", 6);
}

static void many_are_changed_all_or_not_at_all(tw_world *w) {
    enum { COUNT = 3000 };
    tw_table units = define_units(w);
    tw_ref hp = tw_ref_to(w, "hp"), shield = tw_ref_to(w, "shield");
    static tw_entity e[COUNT];
    static int32_t values[COUNT], got[COUNT];
    static bool has[COUNT];
    spawn_numbered(w, units, COUNT, e);
    for (int i = 0; i < COUNT; i++) values[i] = 2 * i;
    expect_ok(w, tw_ref_set_many(hp, COUNT, e, values));
    expect_ok(w, tw_ref_attach_many(shield, COUNT, e, values));
    expect_ok(w, tw_ref_detach_many(shield, COUNT / 2, e));
    expect_ok(w, tw_ref_attach_default_many(shield, 1, e));
    expect_ok(w, tw_ref_get_many(hp, COUNT, e, got, NULL));
    assert_memory_equal(got, values, sizeof got);
    expect_ok(w, tw_ref_has_many(shield, COUNT, e, has));
    for (int i = 0; i < COUNT; i++) assert_int_equal(has[i], i == 0 || i >= COUNT / 2);
    expect_ok(w, tw_ref_get_many(shield, COUNT, e, got, has));
    assert_true(got[0] == 7 && !has[1] && has[COUNT - 1] && got[COUNT - 1] == values[COUNT - 1]);

    expect_ok(w, tw_destroy(w, e[COUNT - 1]));
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_ref_set_many(hp, COUNT, e, got), TW_ERR_STALE, "entity 2999 of the list");
    expect_error(w, tw_ref_attach_many(shield, COUNT, e, got), TW_ERR_STALE, "2999");
    expect_error(w, tw_ref_detach_many(shield, COUNT, e), TW_ERR_STALE, "2999");
    assert_int_equal(tw_hash(w), hash);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_shape_of_struct_is_copied),
        WORLD_TEST(misuse_is_refused_inline_too),
        WORLD_TEST(attaching_part_of_a_component_starts_the_rest_from_its_defaults),
        WORLD_TEST(a_ref_outlasts_growth_and_heeds_whatever_starts_to_follow),
        WORLD_TEST(many_are_changed_all_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
