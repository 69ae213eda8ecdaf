/* What a binding's rules get from the engine: redefinition, columns as they were, views, and the newborn. */
#include "fixture.h"

#include <tickwork/binding.h>

#define RULE(w, ...) tw_define_rule(w, TW_DESC(tw_system_desc, __VA_ARGS__))

static void add_one(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i]++;
}

static void twice(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i] *= 2;
}

static void a_rule_is_replaced_in_its_place_and_a_system_never(tw_world *w) {
    const tw_table units = define_units(w);
    spawn_numbered(w, units, 1, NULL);
    const tw_system first = RULE(w, .name = "first", .run = idle, .reads = "id");
    TW_SYSTEM(w, .name = "second", .run = twice, .writes = "hp", .takes_over = "first");
    assert_int_equal(RULE(w, .name = "first", .run = add_one, .writes = "hp").id, first.id);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "hp.v", 2);
    expect_refused(w, RULE(w, .name = "second", .run = idle), TW_ERR_INVALID, "second");
    expect_refused(w, TW_SYSTEM(w, .name = "first", .run = idle), TW_ERR_INVALID, "first");
}

static void an_optional_field_does_not_filter_a_rule(tw_world *w) {
    int64_t rows = 0;
    spawn_numbered(w, define_units(w), 3, NULL);
    RULE(w, .name = "count", .run = count_rows, .reads = "shield.v", .context = &rows);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(rows, 3);
}

enum { MANY = 3 * PAGE + 5 };

static void mirror(tw_batch *b) {
    const int32_t *before = tw_lookup_i32(b, "units:id.v");
    int32_t *id = tw_write_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) id[i] = before[MANY - 1 - (b->first + i)];
}

static void a_rule_looks_up_what_it_writes_as_it_was(tw_world *w) {
    const tw_table units = define_units(w);
    spawn_numbered(w, units, MANY, NULL);
    RULE(w, .name = "mirror", .run = mirror, .writes = "id", .looks_up = "units:id");
    expect_ok(w, tw_step(w, 3));
    const int32_t *id = column_copy(w, units, "id.v");
    for (int32_t row = 0; row < MANY; row++) assert_int_equal(id[row], MANY - 1 - row);
}

static void but_not_a_list(tw_world *w) {
    tw_component(w, "path", "steps:i32[]");
    TW_TABLE(w, .name = "walkers", .components = "path");
    RULE(w, .name = "follow", .run = idle, .writes = "path", .looks_up = "walkers:path");
    expect_error(w, tw_step(w, 1), TW_ERR_OWNERSHIP, "path.steps", "race");
}

typedef struct family {
    tw_entity parents[3], child;
    int32_t hp, shield, has_shield;
} family;

static void view_before_and_after(tw_batch *b) {
    const family *f = b->context;
    tw_table_view view;
    require(b, tw_rule_view(b, b->table, &view) && view.rows == 3 && view.slots == 3 && view.deaths == 0);
    require(b, tw_same(view.entities[2], f->parents[2]) && view.records[2] == f->parents[2].bits);
    tw_batch_destroy(b, f->parents[1]);
    tw_batch_destroy(b, *tw_entities(tw_batch_spawn_many(b, "units", 1)));
    require(b, tw_rule_view(b, b->table, &view) && view.rows == 3 && view.slots == 4 && view.deaths == 2);
    require(b, view.dead[0] == 2 && !tw_batch_alive(b, f->parents[1]));
    require(b, tw_rule_view(b, (tw_table){b->table.id + 1}, &view) && !view.records && !view.rows);
    require(b, !tw_rule_view(b, (tw_table){99}, &view) && !tw_rule_view(b, (tw_table){0}, &view) && !view.slots);
}

static void a_view_has_the_records_and_the_dead(tw_world *w) {
    family f;
    const tw_table units = define_units(w);
    TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND, .keep = 1);
    spawn_numbered(w, units, 3, f.parents);
    RULE(w, .name = "view", .run = view_before_and_after, .kind = TW_TABLE_SYSTEM, .tables = "units", .spawns = "units",
         .destroys = "units", .context = &f);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "id.v", 0, 2);
}

static void bear(tw_batch *b) {
    family *f = b->context;
    tw_batch *born = tw_batch_spawn_many(b, "units", 2);
    f->child = tw_entities(born)[1];
    tw_write_i32(born, "hp.v")[1] = 3;
    require(b, *(int32_t *)tw_rule_newborn_cell(b, f->child, f->shield, false) == 7);
    *(int32_t *)tw_rule_newborn_cell(b, f->child, f->hp, true) += 1;
    *(bool *)tw_rule_newborn_cell(b, f->child, f->has_shield, true) = true;
    *(int32_t *)tw_rule_newborn_cell(b, f->child, f->shield, true) += 1;
    require(b, !tw_rule_newborn_cell(b, f->child, -1, false) && !tw_rule_newborn_cell(b, f->child, 99, true));
    require(b, !tw_rule_newborn_cell(b, f->parents[0], f->hp, false) && !tw_rule_newborn_cell(b, TW_NULL, 0, false));
}

static void visit(tw_batch *b) {
    const family *f = b->context;
    require(b, *(int32_t *)tw_rule_newborn_cell(b, f->child, f->hp, false) == 4);
    require(b, !tw_rule_newborn_cell(b, f->child, f->hp, true));
}

static void the_cells_of_the_newborn_are_written_only_in_turn(tw_world *w) {
    const tw_table units = define_units(w);
    family f = {.hp = column_named(w, units, "hp.v"),
                .shield = column_named(w, units, "shield.v"),
                .has_shield = column_named(w, units, "has(shield)")};
    spawn_numbered(w, units, 1, f.parents);
    RULE(w, .name = "bear", .run = bear, .kind = TW_TABLE_SYSTEM, .tables = "units", .spawns = "units", .context = &f);
    RULE(w, .name = "visit", .run = visit, .tables = "units", .context = &f);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "hp.v", 0, 0, 4);
    assert_int_equal(value_of(w, f.child, "shield"), 8);
}

static void bear_walker(tw_batch *b) {
    const tw_ref steps = tw_batch_ref(b, "path.steps");
    const tw_entity child = *(tw_entity *)b->context = *tw_entities(tw_batch_spawn_many(b, "walkers", 1));
    require(b, tw_ref_length(steps, child) == 0);
    for (int32_t i = 0; i < 100; i++) tw_ref_splice(steps, child, 0, 0, NULL, 1, &i, sizeof i);
}

static void a_rule_reaches_the_lists_of_the_newborn(tw_world *w) {
    tw_entity child;
    int32_t first;
    tw_component(w, "path", "steps:i32[]");
    spawn_one(w, TW_TABLE(w, .name = "walkers", .components = "id path"), 0);
    RULE(w, .name = "bear", .run = bear_walker, .kind = TW_TABLE_SYSTEM, .tables = "walkers", .spawns = "walkers",
         .context = &child);
    expect_ok(w, tw_step(w, 2));
    const tw_ref steps = tw_ref_to(w, "path.steps");
    assert_int_equal(tw_ref_length(steps, child), 100);
    expect_ok(w, tw_ref_read_list(steps, child, 0, 1, &first, sizeof first));
    assert_int_equal(first, 99);
}

static void ask_for_a_view(tw_batch *b) { tw_rule_view(b, b->table, &(tw_table_view){0}); }

static void a_system_gets_no_view(tw_world *w) {
    spawn_numbered(w, define_units(w), 1, NULL);
    TW_SYSTEM(w, .name = "plain", .run = ask_for_a_view, .tables = "units");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "plain", "tw_define_rule");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_rule_is_replaced_in_its_place_and_a_system_never),
        WORLD_TEST(an_optional_field_does_not_filter_a_rule),
        EVERY_MODE_TEST(a_rule_looks_up_what_it_writes_as_it_was),
        WORLD_TEST(but_not_a_list),
        EVERY_MODE_TEST(a_view_has_the_records_and_the_dead),
        EVERY_MODE_TEST(the_cells_of_the_newborn_are_written_only_in_turn),
        EVERY_MODE_TEST(a_rule_reaches_the_lists_of_the_newborn),
        WORLD_TEST(a_system_gets_no_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
