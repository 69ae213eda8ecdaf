/* Moves, clones and spawns from structs inside systems, and everything else on entities that have moved. */
#include "fixture.h"

#include <tickwork/binding.h>

enum { UNITS = 2 * PAGE + 10 };

static tw_table define_corpses(tw_world *w) {
    return TW_TABLE(w, .name = "corpses", .components = "id hp", .optional = "shield");
}

static void bury_odd(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        if (id[i] % 4 == 3) tw_batch_move(b, entities[i], "units"); /* the first move counts */
        if (id[i] % 2) tw_batch_move(b, entities[i], "corpses");
    }
}

static void rows_move_at_the_commit_in_serial_order(tw_world *w) {
    tw_table units = define_units(w), corpses = define_corpses(w);
    int64_t before = 0, after = 0;
    spawn_numbered(w, units, UNITS, NULL);
    tw_entity second = entity_at(w, units, 1);
    TW_SYSTEM(w, .name = "bury", .run = bury_odd, .tables = "units", .reads = "id", .moves = "corpses units");
    TW_SYSTEM(w, .name = "before", .run = count_rows, .kind = TW_TABLE_SYSTEM, .tables = "corpses", .context = &before);
    tw_commit_point(w, "funeral");
    TW_SYSTEM(w, .name = "after", .run = count_rows, .kind = TW_TABLE_SYSTEM, .tables = "corpses", .context = &after);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(before, 0);
    assert_int_equal(after, (UNITS + 2) / 4);
    const int32_t *id = column_copy(w, corpses, "id.v");
    for (int i = 0; i < after; i++) assert_int_equal(id[i], 4 * i + 1);
    assert_int_equal(tw_current_table(w, second, NULL).id, corpses.id);
}

static void spawn_and_move(tw_batch *b) {
    const int32_t values[][2] = {{1, 10}, {2, 20}, {3, 30}};
    const tw_entity *young = tw_entities(tw_batch_spawn_values(b, "units", 3, *(const tw_layout *)b->context, values));
    tw_batch_destroy(b, young[2]);
    tw_batch_move_many(b, 2, young + 1, "corpses");
    tw_batch_move(b, TW_NULL, "corpses");
}

static void a_newborn_can_be_moved(tw_world *w) {
    tw_table units = define_units(w), corpses = define_corpses(w);
    tw_layout layout = TW_LAYOUT(w, .fields = "id shield hungry");
    TW_SYSTEM(w, .name = "spawn", .run = spawn_and_move, .kind = TW_TABLE_SYSTEM, .spawns = "units",
              .destroys = "units", .moves = "units corpses", .context = &layout);
    expect_ok(w, tw_step(w, 2));
    expect_column(w, units, "shield.v", 10, 10);
    expect_column(w, corpses, "shield.v", 20, 20);
    assert_true(tw_has(w, entity_at(w, units, 1), layout));
}

static void the_table_that_is_left_must_be_declared(tw_world *w) {
    spawn_numbered(w, define_units(w), 2, NULL);
    define_corpses(w);
    TW_SYSTEM(w, .name = "bury", .run = bury_odd, .tables = "units", .reads = "id", .moves = "corpses");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "\"bury\"", "out of \"units\"", "moves");
}

typedef struct pair {
    tw_entity both[2]; /* born in one table; the second has moved */
    uint64_t key;
} pair;

static pair define_pair(tw_world *w) {
    tw_component(w, "claim", "by:entity key:f32");
    tw_table units = define_units(w);
    tw_table corpses = TW_TABLE(w, .name = "corpses", .components = "id hp claim", .optional = "shield");
    pair p = {{spawn_one(w, units, 1), spawn_one(w, units, 2)}, 0};
    p.key = tw_entity_key(w, p.both[1]);
    expect_ok(w, tw_move(w, p.both[1], corpses));
    return p;
}

static void touch_both(tw_batch *b) {
    const pair *p = b->context;
    int32_t id[2];
    require(b, tw_gather_i32(b, "id.v", 2, p->both, id) == 2 && id[0] == 1 && id[1] == 2);
    require(b, tw_ref_get(tw_batch_ref(b, "id"), p->both[1], id) == TW_OK && id[0] == 2);
    require(b, tw_row_of(b, "corpses", p->both[1]) == 0 && tw_row_of(b, "units", p->both[1]) == TW_NO_ROW);
    require(b, tw_random_keys(b)[0] == p->key);
    tw_add_many_i32(b, "hp.v", 2, p->both, (const int32_t[]){5, 6});
    tw_batch_attach(b, "shield", p->both[1], NULL);
    tw_claim(b, "claim", p->both[1], p->both[0], 1);
}

static void a_moved_entity_is_reached_where_it_is(tw_world *w) {
    pair p = define_pair(w);
    TW_SYSTEM(w, .name = "touch", .run = touch_both, .tables = "corpses", .looks_up = "id", .adds = "hp has(shield)",
              .claims = "claim", .context = &p);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(value_of(w, p.both[0], "hp"), 5);
    assert_int_equal(value_of(w, p.both[1], "hp"), 6);
    assert_int_equal(value_of(w, p.both[1], "shield"), 7);
    assert_memory_equal(column_copy(w, tw_find_table(w, "corpses"), "claim.by"), p.both, sizeof(tw_entity));
}

static void destroy_the_moved(tw_batch *b) { tw_batch_destroy(b, ((const pair *)b->context)->both[1]); }

static void ask_who_lives(tw_batch *b) {
    const pair *p = b->context;
    require(b, tw_batch_alive(b, p->both[0]) && tw_batch_alive(b, p->both[1]) == (b->tick == 0));
}

static void a_moved_entity_dies_where_it_is(tw_world *w) {
    pair p = define_pair(w);
    TW_SYSTEM(w, .name = "ask", .run = ask_who_lives, .kind = TW_INSPECTOR, .context = &p);
    TW_SYSTEM(w, .name = "kill", .run = destroy_the_moved, .tables = "units", .destroys = "corpses", .context = &p);
    expect_ok(w, tw_step(w, 2)); /* in the second it is gone, which is no error though it was born elsewhere */
    assert_false(tw_alive(w, p.both[1]));
}

static void the_table_of_birth_does_not_stand_for_the_present_one(tw_world *w) {
    pair p = define_pair(w);
    TW_SYSTEM(w, .name = "kill", .run = destroy_the_moved, .tables = "units", .destroys = "units", .context = &p);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "destroys corpses");
}

static void divide(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    const int32_t *id = tw_read_i32(b, "id.v");
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) {
        if (id[i] % 1000) continue;
        hp[i] = id[i] + 1;
        tw_batch *clone = tw_batch_clone(b, entities[i]);
        if (clone->count) tw_write_i32(clone, "id.v")[0] -= 1;
    }
}

static void expect_clones(tw_world *w, tw_system_kind kind) {
    tw_component(w, "path", "steps:i32[]");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp path", .optional = "shield",
                              .capacity = UNITS + 4, .when_full = TW_REFUSE);
    tw_ref path = tw_ref_to(w, "path.steps");
    spawn_numbered(w, units, UNITS, NULL);
    tw_entity original = entity_at(w, units, 3000);
    attach_value(w, original, "shield", 33);
    expect_ok(w, tw_ref_push(path, original, &(int32_t){8}));
    TW_SYSTEM(w, .name = "divide", .run = divide, .kind = kind, .reads = "id", .writes = "hp", .clones = "units");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(tw_table_about(w, units)->refused, 1);
    for (int i = 0; i < 4; i++) {
        tw_entity clone = entity_at(w, units, UNITS + i);
        assert_int_equal(value_of(w, clone, "id"), 1000 * i - 1);
        assert_int_equal(value_of(w, clone, "hp"), 1000 * i + 1);
        assert_int_equal(tw_has(w, clone, layout_of(w, "shield")), i == 3);
        assert_int_equal(tw_ref_length(path, clone), i == 3);
    }
    int32_t step;
    expect_ok(w, tw_ref_put(path, original, 0, &(int32_t){9}));
    expect_ok(w, tw_ref_pop(path, entity_at(w, units, UNITS + 3), &step));
    assert_int_equal(step, 8);
}
static void a_row_system_clones_what_it_has_written(tw_world *w) { expect_clones(w, TW_ROW_SYSTEM); }
static void a_table_system_clones_what_it_has_written(tw_world *w) { expect_clones(w, TW_TABLE_SYSTEM); }

static void clone_one(tw_batch *b) { tw_batch_clone(b, *(const tw_entity *)b->context); }

static void a_clone_that_could_race_is_refused(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, UNITS, NULL);
    tw_entity first = entity_at(w, units, 0);
    TW_SYSTEM(w, .name = "feed", .run = idle, .writes = "id");
    TW_SYSTEM(w, .name = "copy", .run = clone_one, .writes = "hp", .clones = "units", .context = &first);
    assert_int_not_equal(tw_system_at(w, 0)->wave, tw_system_at(w, 1)->wave);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "\"copy\"", "clones", "table system");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(rows_move_at_the_commit_in_serial_order),
        EVERY_MODE_TEST(a_newborn_can_be_moved),
        EVERY_MODE_TEST(the_table_that_is_left_must_be_declared),
        EVERY_MODE_TEST(a_moved_entity_is_reached_where_it_is),
        EVERY_MODE_TEST(a_moved_entity_dies_where_it_is),
        EVERY_MODE_TEST(the_table_of_birth_does_not_stand_for_the_present_one),
        EVERY_MODE_TEST(a_row_system_clones_what_it_has_written),
        EVERY_MODE_TEST(a_table_system_clones_what_it_has_written),
        EVERY_MODE_TEST(a_clone_that_could_race_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
