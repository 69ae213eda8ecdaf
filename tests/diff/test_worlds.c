/* tw_diff: each kind of difference, and which comes first. */
#include "expect.h"

#include <math.h>
#include <string.h>

enum { UNITS = 5000 }; /* more than one stretch */

typedef struct Side {
    tw_world *w;
    tw_table units, notes;
    tw_entity handles[UNITS];
    uint64_t secret;
} Side;

static Side a, b;

static void save_secret(const void *state, tw_sink_fn *write, void *sink) { write(sink, state, sizeof(uint64_t)); }

static bool load_secret(void *state, const void *bytes, size_t size) {
    return size == sizeof(uint64_t) && memcpy(state, bytes, size);
}

static void make(Side *s, uint64_t seed, double hz) {
    tw_world_free(s->w);
    *s = (Side){.w = TW_WORLD(.seed = seed, .hz = hz)};
    tw_component(s->w, "pos", "x:f32 y:f64");
    tw_component(s->w, "bag", "slots:i16[3] kind:symbol");
    tw_component(s->w, "shield", "points:u8");
    s->units = TW_TABLE(s->w, .name = "units", .components = "pos bag", .optional = "shield", .sort_by = "pos.x");
    s->notes = TW_TABLE(s->w, .name = "notes", .components = "pos", .policy = TW_APPEND);
    TW_MODULE(s->w, .name = "vault", .kind = "secret", .state = &s->secret, .save = save_secret, .load = load_secret);
    expect_ok(s->w, tw_spawn_many(s->w, s->units, UNITS, TW_NO_LAYOUT, NULL, s->handles));
    expect_ok(s->w, tw_emit_many(s->w, s->notes, 3, TW_NO_LAYOUT, NULL));
}

static int set_up(void **state) {
    (void)state;
    make(&a, 1, 60);
    make(&b, 1, 60);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tw_world_free(a.w);
    tw_world_free(b.w);
    a.w = b.w = NULL;
    return 0;
}

static void set(Side *s, int unit, const char *field, const void *value) {
    expect_ok(s->w, tw_set(s->w, s->handles[unit], TW_LAYOUT(s->w, .fields = field), value));
}

static tw_difference expect_difference(tw_difference_kind kind, const char *words) {
    tw_difference found = {.size = sizeof found};
    assert_int_equal(tw_diff(a.w, b.w, &found), kind ? TW_ERR_DIFFERENT : TW_OK);
    if (!strstr(found.text, words)) fail_msg("\"%s\" lacks \"%s\"", found.text, words);
    assert_int_equal(found.kind, kind);
    return found;
}

static void a_cell_is_named_with_both_values(void **state) {
    (void)state;
    expect_difference(TW_DIFF_NONE, "");
    set(&a, 4500, "pos.y", &(double){1.5});
    set(&b, 4500, "pos.y", &(double){-2.25});
    tw_difference found = expect_difference(TW_DIFF_VALUE, "(row 4500), column pos.y: 1.5 against -2.25");
    assert_int_equal(found.table.id, a.units.id);
    assert_true(tw_same(found.entity, a.handles[4500]));
    assert_string_equal(tw_column_at(a.w, found.table, found.column)->name, "pos.y");
    assert_int_equal(found.type, TW_F64);
    assert_memory_equal(found.values, ((double[]){1.5, -2.25}), sizeof found.values);
}

static void the_earlier_row_wins_and_then_the_earlier_column(void **state) {
    (void)state;
    set(&b, 9, "pos.x", &(float){1});
    tw_symbol wolf = tw_intern(b.w, "wolf");
    set(&b, 8, "bag.kind", &wolf);
    expect_difference(TW_DIFF_VALUE, "(row 8), column bag.kind: \"\" against \"wolf\"");
    set(&b, 8, "bag.slots", (int16_t[]){0, 0, -7});
    assert_int_equal(expect_difference(TW_DIFF_VALUE, "column bag.slots[2]: 0 against -7").element, 2);
}

static void floats_are_compared_as_the_hash_does(void **state) {
    (void)state;
    set(&a, 0, "pos.x", &(float){NAN});
    set(&b, 0, "pos.x", &(float){-NAN});
    expect_difference(TW_DIFF_NONE, "");
    set(&b, 1, "pos.x", &(float){-0.0f});
    expect_difference(TW_DIFF_VALUE, "(row 1), column pos.x: 0 against -0");
}

static void presence_comes_before_the_fields(void **state) {
    (void)state;
    expect_ok(b.w, tw_attach(b.w, b.handles[2], tw_find_layout(b.w, "shield"), &(uint8_t){9}));
    expect_difference(TW_DIFF_VALUE, "column has(shield): false against true");
}

static void entities_are_matched_by_handle(void **state) {
    (void)state;
    set(&b, 3, "pos.x", &(float){1});
    expect_ok(b.w, tw_sort(b.w, b.units));
    expect_difference(TW_DIFF_VALUE, "(row 3 against 4999), column pos.x");
    set(&b, 3, "pos.x", &(float){0});
    assert_true(tw_same(expect_difference(TW_DIFF_ORDER, "another order").entity, a.handles[3]));
}

static void an_entity_in_one_world_only(void **state) {
    (void)state;
    expect_ok(a.w, tw_destroy(a.w, a.handles[7]));
    tw_difference found = expect_difference(TW_DIFF_ENTITY, "only in the second; rows: 4999 against 5000");
    assert_true(tw_same(found.entity, b.handles[7]));
    assert_int_equal(found.rows[0], -1);
    tw_entity reborn;
    expect_ok(a.w, tw_spawn(a.w, a.units, TW_NO_LAYOUT, NULL, &reborn));
    assert_true(tw_same(expect_difference(TW_DIFF_ENTITY, "only in the first").entity, reborn));
}

static void a_log_differs_by_its_count_or_by_a_row(void **state) {
    (void)state;
    expect_ok(a.w, tw_emit_many(a.w, a.notes, 2, TW_NO_LAYOUT, NULL));
    expect_difference(TW_DIFF_ROWS, "table notes, rows: 5 against 3");
    expect_ok(b.w, tw_emit(b.w, b.notes, TW_LAYOUT(b.w, .fields = "pos.x"), &(float){4}));
    assert_true(tw_is_null(expect_difference(TW_DIFF_VALUE, "table notes, row 3, column pos.x: 0 against 4").entity));
}

static void schemas(void **state) {
    (void)state;
    tw_resource(a.w, "clock", "t:f32");
    expect_difference(TW_DIFF_SCHEMA, "table clock (resource) against nothing");
    tw_resource(b.w, "clock", "t:f32[2]");
    expect_difference(TW_DIFF_SCHEMA, "column clock.t:f32 against clock.t:f32[2]");
}

static void what_is_in_no_cell(void **state) {
    (void)state;
    b.secret = 1;
    expect_difference(TW_DIFF_HIDDEN, "only hidden state or a module");
    make(&b, 1, 30);
    expect_difference(TW_DIFF_HZ, "60 against 30");
    make(&b, 2, 60);
    expect_difference(TW_DIFF_SEED, "seed does: 1 against 2");
    expect_ok(b.w, tw_step(b.w, 3));
    expect_difference(TW_DIFF_TICK, "tick does: 0 against 3");
}

static void bad_arguments(void **state) {
    (void)state;
    tw_difference found = {0};
    assert_int_equal(tw_diff(a.w, b.w, &found), TW_ERR_INVALID);
    found.size = sizeof found;
    assert_int_equal(tw_diff(a.w, NULL, &found), TW_ERR_MEMORY);
    assert_int_equal(tw_diff_files(NULL, NULL, NULL), TW_ERR_INVALID);
}

static void give_up(tw_batch *batch) { tw_fail(batch, "no more"); }

static void half_a_tick_is_not_compared(void **state) {
    (void)state;
    tw_difference difference = {.size = sizeof difference};
    TW_SYSTEM(b.w, .name = "quit", .run = give_up, .kind = TW_TABLE_SYSTEM);
    assert_int_equal(tw_step(b.w, 1), TW_ERR_FAILED);
    expect_ok(a.w, tw_destroy(a.w, a.handles[0]));
    assert_int_equal(tw_diff(a.w, b.w, &difference), TW_ERR_STATE);
    assert_int_equal(tw_diff(b.w, a.w, &difference), TW_ERR_STATE);
    assert_non_null(strstr(difference.text, "no more"));
}

typedef struct Camp {
    tw_world *w;
    tw_table units, corpses;
    tw_entity unit, corpse; /* both have slot 0 */
} Camp;

static Camp make_camp(Side *s, const char *mind) {
    tw_world_free(s->w);
    Camp c = {.w = s->w = tw_world_new(NULL)};
    tw_component(c.w, "mind", mind);
    tw_component(c.w, "path", "steps:f32[]");
    c.units = TW_TABLE(c.w, .name = "units", .components = "mind path");
    c.corpses = TW_TABLE(c.w, .name = "corpses", .components = "mind path");
    expect_ok(c.w, tw_spawn_many(c.w, c.units, UNITS, TW_NO_LAYOUT, NULL, s->handles));
    expect_ok(c.w, tw_spawn(c.w, c.corpses, TW_NO_LAYOUT, NULL, &c.corpse));
    c.unit = s->handles[0];
    return c;
}

static void assign(Side *s, int unit, int64_t count, const float *steps) {
    expect_ok(s->w, tw_ref_assign(tw_ref_to(s->w, "path.steps"), s->handles[unit], count, steps));
}

static void lists_differ_at_an_element_and_enums_by_name(void **state) {
    (void)state;
    make_camp(&a, "mood:enum(calm,angry)");
    make_camp(&b, "mood:enum(calm,angry)");
    assign(&a, 4400, 2, (float[]){NAN, 1});
    assign(&b, 4400, 2, (float[]){-NAN, 1});
    expect_difference(TW_DIFF_NONE, "");
    assign(&a, 4500, 3, (float[]){1, 2, 3});
    assign(&b, 4500, 3, (float[]){1, 2.5F, 4});
    assert_int_equal(expect_difference(TW_DIFF_VALUE, "(row 4500), column path.steps[1]: 2 against 2.5").element, 1);
    assign(&b, 4500, 2, (float[]){1, 2});
    assign(&b, 4501, 1, (float[]){3}); /* the same elements, with another boundary */
    expect_difference(TW_DIFF_VALUE, "(row 4500), column path.steps[2]: 3 against nothing; lengths: 3 against 2");
    set(&b, 4499, "mind.mood", &(uint8_t){1});
    assert_int_equal(expect_difference(TW_DIFF_VALUE, "(row 4499), column mind.mood: calm against angry").lengths[0],
                     0);

    make_camp(&b, "mood:enum(calm,cross)");
    expect_difference(TW_DIFF_SCHEMA, "name 2 of the enum mind.mood is angry against cross");
    make_camp(&b, "mood:u8[]");
    expect_difference(TW_DIFF_SCHEMA, "column mind.mood:enum against mind.mood:u8[]");
}

static void a_moved_entity_is_matched_where_it_lives(void **state) {
    (void)state;
    Camp one = make_camp(&a, "mood:u8"), other = make_camp(&b, "mood:u8");
    expect_ok(b.w, tw_move(b.w, other.unit, other.corpses));
    tw_difference found =
        expect_difference(TW_DIFF_ENTITY, "entity units:0:1 is in table units (row 0) against corpses (row 1)");
    assert_int_equal(found.tables[1].id, other.corpses.id);
    expect_ok(a.w, tw_move(a.w, one.unit, one.corpses));
    expect_difference(TW_DIFF_NONE, "");
    expect_ok(b.w, tw_set(b.w, other.corpse, tw_find_layout(b.w, "mind"), &(uint8_t){7}));
    expect_difference(TW_DIFF_VALUE, "table corpses, entity corpses:0:1 (row 0), column mind.mood: 0 against 7");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_cell_is_named_with_both_values),
        TEST(the_earlier_row_wins_and_then_the_earlier_column),
        TEST(floats_are_compared_as_the_hash_does),
        TEST(presence_comes_before_the_fields),
        TEST(entities_are_matched_by_handle),
        TEST(an_entity_in_one_world_only),
        TEST(a_log_differs_by_its_count_or_by_a_row),
        TEST(lists_differ_at_an_element_and_enums_by_name),
        TEST(a_moved_entity_is_matched_where_it_lives),
        TEST(schemas),
        TEST(what_is_in_no_cell),
        TEST(bad_arguments),
        TEST(half_a_tick_is_not_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
