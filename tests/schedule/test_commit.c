/* Births and deaths: buffered while systems run, applied at the commit. */
#include "fixture.h"

enum { ROWS = 2 * PAGE + 77 };

/* What table systems do to one entity, which is their context. */
typedef struct victim {
    tw_entity entity;
    int kills;
} victim;

static void slay(tw_batch *b) {
    victim *it = b->context;
    it->kills += tw_batch_destroy(b, it->entity);
    require(b, !tw_batch_destroy(b, it->entity) && !tw_batch_destroy(b, TW_NULL));
}

static void heal(tw_batch *b) { tw_add_i32(b, "hp.v", ((const victim *)b->context)->entity, 5); }

static void bear(tw_batch *b) {
    victim *it = b->context;
    tw_batch *young = tw_batch_spawn(b, "units");
    *tw_write_i32(young, "id.v") = 99;
    it->entity = tw_entities(young)[0];
    require(b, tw_row_of(b, "units", it->entity) == TW_NO_ROW);
}

#define ACT(w, system, it, ...) TW_SYSTEM(w, .name = system, .kind = TW_TABLE_SYSTEM, .context = it, __VA_ARGS__)

static void two_systems_destroy_one_entity_once(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 3, NULL);
    victim first = {.entity = entity_at(w, units, 0)}, second = first;
    ACT(w, "first", &first, .run = slay, .destroys = "units");
    ACT(w, "second", &second, .run = slay, .destroys = "units");
    expect_ok(w, tw_step(w, 2));
    assert_true(first.kills == 1 && second.kills == 0 && tw_table_about(w, units)->destroyed == 1);
    expect_column(w, units, "id.v", 2, 1);
    assert_int_equal(tw_slot_of(spawn_one(w, units, 3)), 0);
    assert_int_equal(tw_slot_of(spawn_one(w, units, 4)), 3);
}

static void destroying_wins_over_adding_in_either_order(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 2, NULL);
    victim it = {.entity = entity_at(w, units, 0)};
    ACT(w, "before", &it, .run = heal, .adds = "hp.v");
    ACT(w, "kill", &it, .run = slay, .destroys = "units");
    ACT(w, "after", &it, .run = heal, .adds = "hp.v");
    expect_ok(w, tw_step(w, 1));
    assert_false(tw_alive(w, it.entity));
    expect_column(w, units, "hp.v", 0);
    assert_int_equal(tw_table_about(w, units)->dropped_adds, 2);
}

static void an_entity_spawned_and_destroyed_in_one_tick_leaves_nothing(tw_world *w) {
    tw_table units = define_units(w);
    tw_table born = TW_OBSERVER(w, .name = "born", .table = "units", .event = TW_SPAWNED);
    tw_table died = TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED);
    victim it = {0};
    ACT(w, "bear", &it, .run = bear, .spawns = "units");
    ACT(w, "kill", &it, .run = slay, .destroys = "units");
    expect_ok(w, tw_step(w, 100));
    assert_true(it.kills == 100 && !tw_alive(w, it.entity));
    assert_true(tw_rows(w, units) == 0 && tw_rows(w, born) == 0 && tw_rows(w, died) == 0);
    assert_int_equal(tw_table_about(w, units)->slots, 1);
}

static void equip(tw_batch *b) {
    tw_entity entity = ((const victim *)b->context)->entity;
    int32_t id = 0;
    require(b, !tw_peek_i32(b, "id.v", entity, &id));
    tw_batch_attach(b, "has(shield)", entity, &(int32_t){3});
}

static void a_newborn_can_be_added_to_but_not_looked_up(tw_world *w) {
    define_units(w);
    victim it = {0};
    ACT(w, "bear", &it, .run = bear, .spawns = "units");
    ACT(w, "heal", &it, .run = heal, .adds = "hp.v");
    ACT(w, "equip", &it, .run = equip, .adds = "has(shield)", .looks_up = "id");
    expect_ok(w, tw_step(w, 1));
    assert_true(value_of(w, it.entity, "id") == 99 && value_of(w, it.entity, "hp") == 5);
    assert_int_equal(value_of(w, it.entity, "shield"), 3);
}

static void rows_appear_at_a_commit_point_and_not_before(tw_world *w) {
    tw_table units = define_units(w);
    victim it = {0};
    int64_t before = 0, after = 0;
    ACT(w, "bear", &it, .run = bear, .spawns = "units");
    TW_SYSTEM(w, .name = "before", .run = count_rows, .tables = "units", .context = &before);
    TW_SYSTEM(w, .name = "after", .run = count_rows, .tables = "units", .context = &after, .after = "midday");
    tw_commit_point(w, "midday");
    ACT(w, "kill", &it, .run = slay, .destroys = "units");
    expect_ok(w, tw_step(w, 3));
    assert_true(before == 0 && after == 3 && tw_rows(w, units) == 0);
}

static void feed(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) {
        tw_batch_detach(b, "hungry", tw_entities(b)[i]);
        hp[i]++;
    }
}

static void feed_as_the_owner(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    bool *hungry = tw_write_bool(b, "hungry");
    for (int64_t i = 0; i < b->count; i++) {
        hungry[i] = false;
        hp[i]++;
    }
}

static void expect_each_fed_once(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, ROWS, NULL);
    for (int row = ROWS - 1; row >= 0; row -= 2)
        expect_ok(w, tw_attach(w, entity_at(w, units, row), layout_of(w, "hungry"), NULL));
    expect_ok(w, tw_step(w, 2));
    const int32_t *hp = column_copy(w, units, "hp.v");
    for (int row = 0; row < ROWS; row++) assert_int_equal(hp[row], (ROWS - row) % 2);
    assert_null(memchr(column_copy(w, units, "hungry"), true, ROWS));
}

static void writes_survive_detaching_the_tag_that_selected_the_row(tw_world *w) {
    TW_SYSTEM(w, .name = "feed", .run = feed, .with = "hungry", .writes = "hp", .adds = "hungry");
    expect_each_fed_once(w);
}

static void writes_survive_clearing_the_tag_that_selected_the_row(tw_world *w) {
    TW_SYSTEM(w, .name = "feed", .run = feed_as_the_owner, .with = "hungry", .writes = "hp hungry");
    expect_each_fed_once(w);
}

/* Two rows in three die, each in its own way; the context counts visits by id. */
static void destroy_self(tw_batch *b) {
    uint8_t *visits = b->context;
    const int32_t *id = tw_read_i32(b, "id.v");
    for (tw_row i = 0; i < b->count; i++) {
        visits[id[i]]++;
        if (id[i] % 6 == 1) require(b, !tw_batch_destroy(b, tw_entities(b)[i]));
        if (id[i] % 6 == 4) tw_batch_destroy_many(b, 1, &tw_entities(b)[i]);
        if (id[i] % 3 == 2) tw_batch_destroy_at(b, 2, (tw_row[]){i, i});
    }
}

static void rows_that_destroy_themselves_are_each_visited_once(tw_world *w) {
    tw_table units = define_units(w);
    uint8_t visits[ROWS] = {0};
    tw_entity *e = tw_world_alloc(w, ROWS * sizeof *e);
    spawn_numbered(w, units, ROWS, e);
    TW_SYSTEM(w, .name = "s", .run = destroy_self, .reads = "id", .destroys = "units", .context = visits);
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(tw_rows(w, units), ROWS / 3);
    for (int i = 0; i < ROWS; i++) {
        assert_int_equal(visits[i], i % 3 ? 1 : 2);
        assert_int_equal(tw_alive(w, e[i]), i % 3 == 0);
        if (i % 3 == 0) assert_int_equal(value_of(w, e[i], "id"), i);
    }
}

static void replace_odd_rows(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (tw_row i = 1; i < b->count; i += 2) {
        tw_batch_destroy_at(b, 1, &i);
        *tw_write_i32(tw_batch_spawn(b, "units"), "shield.v") = id[i] * 10;
    }
}

static void the_newborn_fill_the_holes_and_reuse_slots_from_the_next_commit(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 5, NULL);
    TW_SYSTEM(w, .name = "s", .run = replace_odd_rows, .reads = "id", .spawns = "units", .destroys = "units");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "id.v", 0, 0, 2, 0, 4);
    expect_column(w, units, "shield.v", 7, 10, 7, 30, 7);
    assert_int_equal(tw_slot_of(entity_at(w, units, 1)), 5);
    expect_ok(w, tw_step(w, 9));
    assert_int_equal(tw_table_about(w, units)->slots, 7);
}

static void bear_and_emit(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++)
        for (int call = 0; call < 2; call++) {
            int32_t number = *(const int32_t *)b->context + 2 * id[i] + call;
            *tw_write_i32(tw_batch_spawn(b, "young"), "hp.v") = number;
            *tw_write_i32(tw_batch_emit(b, "log"), "hp.v") = number;
        }
}

static void new_rows_come_in_the_order_of_system_batch_and_call(tw_world *w) {
    tw_table young = TW_TABLE(w, .name = "young", .components = "hp");
    tw_table log = TW_TABLE(w, .name = "log", .components = "hp", .policy = TW_APPEND);
    int32_t starts[] = {0, 2 * ROWS};
    spawn_numbered(w, define_units(w), ROWS, NULL);
    for (int i = 0; i < 2; i++)
        TW_SYSTEM(w, .name = i ? "second" : "first", .run = bear_and_emit, .reads = "id", .spawns = "young",
                  .emits = "log", .context = &starts[i]);
    expect_ok(w, tw_step(w, 1));
    assert_true(tw_rows(w, young) == 4 * ROWS && tw_rows(w, log) == 4 * ROWS);
    const int32_t *spawned = column_copy(w, young, "hp.v"), *emitted = column_copy(w, log, "hp.v");
    for (int i = 0; i < 4 * ROWS; i++) assert_true(spawned[i] == i && emitted[i] == i);
}

static void misuse(tw_batch *b) {
    switch (*(const int *)b->context) {
    case 0: tw_batch_spawn_many(b, "units", -1); break;
    case 1: tw_batch_destroy_at(b, 1, &(tw_row){1}); break;
    case 2: tw_batch_destroy_at(b, 1, &(tw_row){-2}); break;
    case 3: tw_batch_destroy_many(b, -1, tw_entities(b)); break;
    case 4: tw_batch_spawn_many(b, "units", INT64_MAX); break;
    case 5: tw_entities(tw_batch_spawn(b, "units")); break;
    }
}

static void a_bad_count_or_index_fails_the_tick(void **state) {
    static const tw_status statuses[] = {TW_ERR_INVALID, TW_ERR_ACCESS, TW_ERR_ACCESS,
                                         TW_ERR_INVALID, TW_ERR_LIMIT,  TW_ERR_ACCESS};
    (void)state;
    for (int which = 0; which < LENGTH(statuses); which++) {
        tw_world *w = with_components(tw_world_new(NULL));
        tw_entity only = spawn_one(w, define_units(w), 0);
        TW_SYSTEM(w, .name = "misuse", .run = misuse, .tables = "units", .spawns = "units", .destroys = "units",
                  .context = &which);
        expect_error(w, tw_step(w, 1), statuses[which], "misuse");
        assert_true(tw_alive(w, only));
        tw_world_free(w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(two_systems_destroy_one_entity_once),
        EVERY_MODE_TEST(destroying_wins_over_adding_in_either_order),
        EVERY_MODE_TEST(an_entity_spawned_and_destroyed_in_one_tick_leaves_nothing),
        EVERY_MODE_TEST(a_newborn_can_be_added_to_but_not_looked_up),
        EVERY_MODE_TEST(rows_appear_at_a_commit_point_and_not_before),
        EVERY_MODE_TEST(writes_survive_detaching_the_tag_that_selected_the_row),
        EVERY_MODE_TEST(writes_survive_clearing_the_tag_that_selected_the_row),
        EVERY_MODE_TEST(rows_that_destroy_themselves_are_each_visited_once),
        EVERY_MODE_TEST(the_newborn_fill_the_holes_and_reuse_slots_from_the_next_commit),
        EVERY_MODE_TEST(new_rows_come_in_the_order_of_system_batch_and_call),
        cmocka_unit_test(a_bad_count_or_index_fails_the_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
