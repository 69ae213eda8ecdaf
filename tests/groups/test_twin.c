/* Groups against a scan of their column, under seeded random changes by the host and by systems. */
#include "disk.h"
#include "expect.h"

#include <math.h>

#define MOST 6000

typedef struct Case {
    const char *fields;
    bool optional;
    int64_t rows, kinds;
} Case;

static uint64_t key_in(tw_type type, const void *keys, int64_t row) {
    if (type == TW_I16) return (uint64_t)(int64_t)((const int16_t *)keys)[row];
    return type == TW_U8 ? ((const uint8_t *)keys)[row] : ((const uint64_t *)keys)[row];
}

/* A key of the field: an entity of the table, which may be null or die later, or a number. */
static uint64_t some_key(tw_type type, const Case *c, const tw_entity *entities, int64_t rows, uint64_t bits) {
    int64_t kind = (int64_t)(bits % (uint64_t)c->kinds);
    if (type == TW_ENTITY) return kind ? entities[kind % rows].bits : 0;
    return (uint64_t)(type == TW_I16 ? kind - 3 : kind);
}

static void compare_group(tw_batch *b, const tw_groups *g, int64_t asker) {
    tw_type type = tw_groups_about(g)->type;
    const void *keys = tw_batch_column(b, tw_name_of("tie.to"), TW_READS, type);
    const bool *has = tw_read_bool(b, "has(tie)");
    const int32_t *coins = tw_read_i32(b, "purse.coins");
    const tw_entity *entities = tw_entities(b);
    uint64_t key = key_in(type, keys, asker), bits = tw_random_u64(b->random, (uint64_t)asker, 9) << 32;
    tw_entity members[MOST], others[MOST];
    tw_groups_prefetch(g, b->count, entities);
    tw_groups_prefetch(g, 1, &TW_NULL);
    int64_t size = tw_groups_members(g, key, MOST, members), seen = 0, other_count = 0;
    int64_t sum = 0, least = INT64_MAX, most = INT64_MIN, got[3] = {1, INT64_MAX, INT64_MIN};
    for (int64_t row = 0; row < b->count; row++) {
        if (!has[row] || key_in(type, keys, row) != key || (type == TW_ENTITY && !key)) continue;
        require(b, seen < size && tw_same(members[seen++], entities[row]));
        if (row != asker) others[other_count++] = entities[row];
        sum += coins[row];
        least = coins[row] < least ? coins[row] : least;
        most = coins[row] > most ? coins[row] : most;
    }
    require(b, seen == size && tw_groups_count(g, key) == size);
    tw_entity wanted = other_count ? others[(bits >> 32) * (uint64_t)other_count >> 32] : TW_NULL;
    require(b, tw_same(tw_groups_pick(g, key, entities[asker], bits), wanted));
    require(b, !tw_groups_sum(g, key, TW_I32, coins, &got[0]) && !tw_groups_min(g, key, TW_I32, coins, &got[1]) &&
                   !tw_groups_max(g, key, TW_I32, coins, &got[2]));
    require(b, got[0] == sum && got[1] == least && got[2] == most);
}

static void compare_many(tw_batch *b, const tw_groups *g, int64_t count) {
    tw_type type = tw_groups_about(g)->type;
    const void *keys = tw_batch_column(b, tw_name_of("tie.to"), TW_READS, type);
    const float *luck = tw_read_f32(b, "purse.luck");
    double sums[MOST], one;
    int64_t sizes[MOST], total = 0;
    require(b, tw_groups_sum_many(g, count, keys, TW_F32, luck, sums) == TW_OK);
    tw_groups_count_many(g, count, keys, sizes);
    for (int64_t i = 0; i < count; i += 1 + count / 20) {
        require(b, tw_groups_sum(g, key_in(type, keys, i), TW_F32, luck, &one) == TW_OK && one == sums[i]);
        require(b, sizes[i] == tw_groups_count(g, key_in(type, keys, i)));
    }
    void *listed = tw_scratch(b, MOST * sizeof(uint64_t));
    tw_row last = TW_NO_ROW;
    for (int64_t i = 0, groups = tw_groups_list(g, MOST, listed); i < groups; i++) {
        tw_entity first;
        total += tw_groups_members(g, key_in(type, listed, i), 1, &first);
        require(b, tw_row_of(b, "people", first) > last);
        last = tw_row_of(b, "people", first);
    }
    const bool *has = tw_read_bool(b, "has(tie)");
    for (int64_t row = 0; row < b->count; row++) total -= has[row] && (type != TW_ENTITY || key_in(type, keys, row));
    require(b, total == 0);
}

static void wander(tw_batch *b) {
    tw_groups *g = tw_write_groups(b, "ties");
    const tw_entity *entities = tw_entities(b);
    const bool *has = tw_read_bool(b, "has(tie)");
    for (uint32_t i = 0; i < 12; i++) {
        uint32_t row = tw_random_below(b->random, i, 0, (uint32_t)b->count);
        uint64_t key =
            some_key(tw_groups_about(g)->type, b->context, entities, b->count, tw_random_u64(b->random, i, 1));
        compare_group(b, g, row);
        if (has[row]) require(b, tw_groups_move(g, entities[row], key) == TW_OK);
        compare_group(b, g, row);
        if (i < 3) tw_batch_destroy(b, entities[row]);
        else if (i < 6) tw_batch_clone(b, entities[row]);
        else if (i == 6) tw_batch_move(b, entities[row], "abroad");
    }
    compare_many(b, g, 3);
    compare_many(b, g, b->count);
}

static void go_home(tw_batch *b) { tw_batch_move_many(b, b->count, tw_entities(b), "people"); }

static void befriend(tw_batch *b) {
    const tw_groups *g = tw_read_groups(b, "ties");
    const void *keys = tw_batch_column(b, tw_name_of("tie.to"), TW_READS, tw_groups_about(g)->type);
    uint64_t bits[TW_MAX_BATCH];
    for (int64_t i = 0; i < b->count; i++) bits[i] = tw_random_u64(b->random, tw_random_keys(b)[i], 0);
    tw_groups_pick_many(g, b->count, keys, tw_entities(b), bits, tw_write_entity(b, "mate.who"));
}

static void fill(tw_batch *b) {
    int32_t *coins = tw_write_i32(b, "purse.coins");
    float *luck = tw_write_f32(b, "purse.luck");
    for (int64_t i = 0; i < b->count; i++) {
        coins[i] = (int32_t)tw_random_u32(b->random, tw_random_keys(b)[i], 0);
        luck[i] = tw_random_f32(b->random, tw_random_keys(b)[i], 1);
    }
}

static tw_world *new_world(const Case *c, int32_t threads, bool checked) {
    tw_world *w = TW_WORLD(.seed = 5, .threads = threads, .always_split = true, .checked = checked);
    tw_component(w, "tie", c->fields);
    tw_component(w, "purse", "coins:i32 luck:f32");
    tw_component(w, "mate", "who:entity");
    for (int i = 0; i < 2; i++)
        TW_TABLE(w, .name = i ? "abroad" : "people", .components = c->optional ? "purse mate" : "purse mate tie",
                 .optional = c->optional ? "tie" : NULL);
    TW_GROUPS(w, .name = "ties", .table = "people", .by = "tie.to");
    TW_SYSTEM(w, .name = "fill", .run = fill, .writes = "purse");
    TW_SYSTEM(w, .name = "wander", .run = wander, .context = (void *)c, .kind = TW_TABLE_SYSTEM, .tables = "people",
              .reads = "tie has(tie) purse", .writes = "ties", .destroys = "people", .clones = "people",
              .moves = "people abroad");
    TW_SYSTEM(w, .name = "befriend", .run = befriend, .tables = "people", .reads = "ties tie", .writes = "mate");
    TW_SYSTEM(w, .name = "go_home", .run = go_home, .tables = "abroad", .moves = "people abroad", .every = 2);
    expect_ok(w, tw_build(w));
    return w;
}

static void meddle(tw_world *w, const Case *c, int64_t changes) {
    tw_groups *g = tw_find_groups(w, "ties");
    tw_table people = tw_find_table(w, "people");
    tw_layout tie = tw_find_layout(w, "tie");
    int64_t rows = tw_rows(w, people);
    tw_entity entities[MOST];
    expect_ok(w, tw_copy_entities(w, people, 0, rows, entities));
    for (int64_t i = 0; i < changes; i++) {
        uint64_t bits = tw_random_u64((uint64_t)tw_tick(w), (uint64_t)i, 0);
        uint64_t key = some_key(tw_groups_about(g)->type, c, entities, rows, bits >> 20);
        tw_entity entity = entities[bits % (uint64_t)rows];
        if (c->optional) expect_ok(w, i % 5 ? tw_attach(w, entity, tie, NULL) : tw_detach(w, entity, tie));
        if (tw_has(w, entity, tie)) expect_ok(w, i % 2 ? tw_groups_move(g, entity, key) : tw_set(w, entity, tie, &key));
    }
}

static uint64_t run_to(tw_world *w, const Case *c, int64_t tick) {
    while (tw_tick(w) < tick) {
        meddle(w, c, tw_tick(w) ? 10 : c->rows);
        expect_ok(w, tw_step(w, 1));
    }
    return tw_hash(w);
}

static void test_groups_agree_with_a_scan_on_any_threads_and_through_history(void **state) {
    (void)state;
    static const Case cases[] = {{"to:i16", false, 2500, 3},
                                 {"to:i16", true, 300, 200},
                                 {"to:enum(a,b,c,d)", true, 100, 4},
                                 {"to:entity", false, 200, 60},
                                 {"to:entity@clear", false, 200, 60}};
    for (const Case *c = cases; c < cases + LENGTH(cases); c++) {
        uint64_t hashes[3];
        for (int i = 0; i < 3; i++) {
            test_disk disk = {0};
            tw_world *w = new_world(c, i + 1, i == 2), *loaded = new_world(c, 1, false);
            use_disk(w, &disk);
            use_disk(loaded, &disk);
            expect_ok(w, tw_spawn_many(w, tw_find_table(w, "people"), c->rows, TW_NO_LAYOUT, NULL, NULL));
            expect_ok(w, tw_keep_ticks(w, 20));
            run_to(w, c, 8);
            expect_ok(w, tw_save(w, "half"));
            hashes[i] = run_to(w, c, 20);
            assert_int_equal(hashes[i], hashes[0]);
            expect_ok(w, tw_rollback(w, 11));
            assert_int_equal(run_to(w, c, 20), hashes[0]);
            expect_ok(loaded, tw_load(loaded, "half"));
            assert_int_equal(run_to(loaded, c, 20), hashes[0]);
            tw_world_free(w);
            tw_world_free(loaded);
            disk_wipe(&disk);
        }
    }
}

static void idle(tw_batch *b) { (void)b; }

static void test_what_is_impossible_is_refused(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_component(w, "side", "of:enum(red,blue) weight:f32");
    tw_table people = TW_TABLE(w, .name = "people", .components = "side"), rocks = TW_TABLE(w, .name = "rocks");
    assert_null(TW_GROUPS(w, .name = "sides", .table = "people", .by = "side.weight"));
    expect_error(w, tw_world_status(w), TW_ERR_INVALID, "side.weight is a float");
    tw_clear_error(w);
    assert_null(TW_GROUPS(w, .name = "sides", .table = "rocks", .by = "side.of"));
    expect_error(w, tw_world_status(w), TW_ERR_NOT_FOUND, "has no field \"side.of\"");
    tw_clear_error(w);
    tw_groups *g = TW_GROUPS(w, .name = "sides", .table = "people", .by = "side.of");
    tw_entity all[4];
    tw_spawn_many(w, people, 3, TW_NO_LAYOUT, NULL, all);
    tw_spawn(w, rocks, TW_NO_LAYOUT, NULL, &all[3]);
    expect_error(w, tw_groups_move(g, all[0], 2), TW_ERR_INVALID, "side.of cannot hold 2");
    expect_error(w, tw_groups_move_many(g, 4, all, (uint8_t[]){1, 1, 1, 1}), TW_ERR_ABSENT, "has no side.of");
    assert_int_equal(tw_groups_count(g, 0), 3);

    int64_t whole;
    double real;
    assert_int_equal(tw_groups_sum(g, 0, TW_I64, (int64_t[]){INT64_MAX, 1, 0}, &whole), TW_ERR_LIMIT);
    assert_int_equal(tw_groups_sum(g, 0, TW_I64, (int64_t[]){INT64_MAX, 1, -2}, &whole), TW_OK);
    assert_int_equal(whole, INT64_MAX - 1);
    assert_int_equal(tw_groups_min(g, 0, TW_F64, (double[]){1, NAN, 0}, &real), TW_OK);
    assert_true(isnan(real));

    tw_destroy(w, all[0]);
    expect_error(w, tw_groups_move(g, all[0], 1), TW_ERR_STALE, "is gone");
    TW_SYSTEM(w, .name = "sly", .run = idle, .kind = TW_TABLE_SYSTEM, .tables = "people", .writes = "sides side");
    expect_error(w, tw_build(w), TW_ERR_OWNERSHIP, "sly", "side.of");
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_groups_agree_with_a_scan_on_any_threads_and_through_history),
        cmocka_unit_test(test_what_is_impossible_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
