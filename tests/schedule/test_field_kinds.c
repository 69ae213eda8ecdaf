/* Lists, enums and symbols inside systems. */
#include "fixture.h"

#include <stdio.h>

enum { UNITS = 2 * PAGE + 10 };

static tw_table define_walkers(tw_world *w, const char *path) {
    tw_component(w, "path", path);
    tw_component(w, "bag", "coins:i32 items:i32[]");
    tw_component(w, "ill", "stage:enum(S,E,I)");
    tw_component(w, "mood", "now:enum(calm,angry)");
    tw_component(w, "label", "text:symbol");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id path ill label", .optional = "bag mood hungry");
    spawn_numbered(w, units, UNITS, NULL);
    return units;
}

static void walk(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    const int32_t *id = tw_read_i32(b, "id.v");
    tw_ref path = tw_batch_ref(b, "path.steps");
    for (int64_t i = 0; i < b->count; i++)
        for (int32_t k = 0; k < id[i] % 4; k++) tw_ref_push(path, entities[i], &id[i]);
}

static void check_paths(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    int64_t ticks = b->context ? 1 : b->tick + 1;
    tw_lists own = tw_batch_lists(b, "path.steps", TW_READS), all = tw_batch_lists(b, "path.steps", TW_LOOKS_UP);
    for (int64_t i = 0; i < b->count; i++) {
        require(b, own.offsets[i + 1] - own.offsets[i] == id[i] % 4 * ticks);
        require(b, all.offsets[id[i] + 1] - all.offsets[id[i]] == id[i] % 4 * ticks);
        for (int64_t k = own.offsets[i]; k < own.offsets[i + 1]; k++)
            require(b, ((const int32_t *)own.elements)[k] == id[i]);
    }
}

static void threads_grow_their_own_lists(tw_world *w) {
    tw_table units = define_walkers(w, "steps:i32[]");
    for (int i = 0; i < UNITS; i += 3) expect_ok(w, tw_attach(w, entity_at(w, units, i), layout_of(w, "hungry"), NULL));
    TW_SYSTEM(w, .name = "walk", .run = walk, .reads = "id", .writes = "path");
    TW_SYSTEM(w, .name = "check", .run = check_paths, .reads = "id path", .looks_up = "path", .with = "hungry");
    expect_ok(w, tw_step(w, 12));
    assert_int_equal(tw_ref_length(tw_ref_to(w, "path.steps"), entity_at(w, units, 7)), 36);
}

static void a_reset_list_starts_each_tick_empty(tw_world *w) {
    define_walkers(w, "steps:i32[]@reset");
    TW_SYSTEM(w, .name = "walk", .run = walk, .reads = "id", .writes = "path");
    TW_SYSTEM(w, .name = "check", .run = check_paths, .reads = "id path", .looks_up = "path", .context = w);
    expect_ok(w, tw_step(w, 3));
    int64_t bytes = tw_world_about(w)->bytes;
    expect_ok(w, tw_step(w, 20));
    /* Threads and checked mode take memory of their own when it suits them. */
    if (!tw_world_about(w)->checked && tw_world_about(w)->threads == 1)
        assert_in_range(tw_world_about(w)->bytes, 0, bytes + bytes / 2);
}

/* Row i gets the list {id}, and the first of each batch a child with {5, 6} in its bag. */
static void fill_lists(tw_batch *b) {
    int64_t *offsets = tw_scratch(b, (size_t)(b->count + 1) * sizeof *offsets);
    for (int64_t i = 0; i <= b->count; i++) offsets[i] = i;
    tw_batch_set_lists(b, "path.steps", &(tw_lists){offsets, tw_read_i32(b, "id.v")});
    tw_batch *young = tw_batch_spawn(b, "units");
    require(b, tw_batch_lists(young, "bag.items", TW_READS).offsets[1] == 0);
    tw_batch_set_lists(young, "bag.items", &(tw_lists){(const int64_t[]){1, 3}, (const int32_t[]){4, 5, 6}});
    require(b, tw_batch_lists(young, "bag.items", TW_READS).offsets[1] == 2);
    tw_batch_attach(b, "bag", tw_entities(b)[0], &(int32_t){-1});
}

static void lists_are_set_for_many_rows_and_for_new_ones(tw_world *w) {
    tw_table units = define_walkers(w, "steps:i32[]");
    TW_SYSTEM(w, .name = "fill", .run = fill_lists, .reads = "id", .writes = "path", .spawns = "units",
              .adds = "has(bag)");
    expect_ok(w, tw_step(w, 1));
    tw_ref path = tw_ref_to(w, "path.steps"), bag = tw_ref_to(w, "bag.items");
    int32_t got[2];
    expect_ok(w, tw_ref_elements(path, entity_at(w, units, UNITS - 1), 0, 1, got));
    assert_int_equal(got[0], UNITS - 1);
    expect_ok(w, tw_ref_elements(bag, entity_at(w, units, UNITS + 2), 0, 2, got));
    assert_memory_equal(got, ((int32_t[]){5, 6}), sizeof got);
    assert_int_equal(tw_ref_length(bag, entity_at(w, units, 0)), 0);
}

static void misuse(tw_batch *b) {
    tw_entity first = tw_entities(b)[0];
    static const int64_t one_each[] = {0, 1};
    int32_t step;
    switch (*(const int *)b->context) {
    case 0: tw_read_i32(b, "path.steps"); break;
    case 1: tw_peek_i32(b, "bag.items", first, &step); break;
    case 2: tw_write_i32(tw_batch_spawn(b, "units"), "path.steps"); break;
    case 3: tw_batch_lists(b, "ill.stage", TW_READS); break;
    case 4: tw_ref_pop(tw_batch_ref(b, "path.steps"), first, &step); break;
    case 5: tw_batch_set_lists(tw_batch_spawn(b, "units"), "path.steps", &(tw_lists){one_each, NULL}); break;
    case 6: tw_write_u8(b, "ill.stage")[b->count - 1] = 3; break;
    case 7: tw_ref_set(tw_batch_ref(b, "ill"), first, &(uint8_t){3}); break;
    case 8:
        tw_write_u8(tw_batch_spawn(b, "units"), "ill.stage")[0] = 3;
        tw_write_u8(tw_batch_spawn_many(b, "units", 500), "ill.stage")[0] = 2;
        break;
    case 9: tw_batch_attach(b, "mood", first, &(uint8_t){2}); break;
    default: tw_ref_attach(tw_batch_ref(b, "mood"), first, &(uint8_t){2});
    }
}

static void expect_misuses_fail(tw_world *w, tw_system_kind kind) {
    static const char *const words[][2] = {
        {"path.steps", "is a list"}, {"bag.items", "is a list"}, {"path.steps", "is a list"},
        {"ill.stage", "as a list"},  {"path.steps", "pop"},      {"path.steps", "offsets"},
        {"ill.stage", "hold 3"},     {"ill.stage", "hold 3"},    {"ill.stage", "hold 3"},
        {"mood.now", "hold 2"},      {"mood.now", "hold 2"}};
    tw_table units = define_walkers(w, "steps:i32[]");
    int which = 0;
    tw_snapshot *start = NULL;
    TW_SYSTEM(w, .name = "wrong", .run = misuse, .kind = kind, .writes = "path ill", .looks_up = "bag",
              .adds = "has(mood)", .spawns = "units", .context = &which);
    expect_ok(w, tw_snapshot_take(w, &start));
    for (; which < LENGTH(words); which++) {
        expect_error(w, tw_step(w, 1), which < 4 ? TW_ERR_ACCESS : TW_ERR_INVALID, "\"wrong\"", words[which][0],
                     words[which][1]);
        const uint8_t *stages = column_copy(w, units, "ill.stage");
        for (int i = 0; i < UNITS; i++) assert_int_equal(stages[i], 0);
        expect_ok(w, tw_restore(w, start));
    }
}
static void a_row_system_s_misuse_fails_the_tick(tw_world *w) { expect_misuses_fail(w, TW_ROW_SYSTEM); }
static void a_table_system_s_misuse_fails_the_tick(tw_world *w) { expect_misuses_fail(w, TW_TABLE_SYSTEM); }

static void nothing_adds_to_a_list(tw_world *w) {
    define_walkers(w, "steps:i32[]");
    TW_SYSTEM(w, .name = "add", .run = idle, .reads = "id", .adds = "path");
    expect_error(w, tw_build(w), TW_ERR_INVALID, "path.steps", "a list");
}

static void nothing_adds_to_an_enum(tw_world *w) {
    define_walkers(w, "steps:i32[]");
    TW_SYSTEM(w, .name = "add", .run = idle, .reads = "id", .adds = "max(ill.stage)");
    expect_error(w, tw_build(w), TW_ERR_INVALID, "ill.stage", "an enum");
}

static void name_each(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    tw_symbol *label = tw_write_symbol(b, "label.text");
    for (int64_t i = 0; i < b->count; i++) {
        char text[32];
        (void)snprintf(text, sizeof text, "%d in %d", id[i] % 3000, (int)b->tick);
        label[i] = tw_batch_intern(b, text);
        const char *kept = tw_symbol_text(b->context, label[i]);
        require(b, kept && strcmp(kept, text) == 0);
    }
}

static void row_systems_make_symbols(tw_world *w) {
    tw_table units = define_walkers(w, "steps:i32[]");
    TW_SYSTEM(w, .name = "name", .run = name_each, .reads = "id", .writes = "label", .context = w);
    expect_ok(w, tw_step(w, 6));
    assert_string_equal(tw_symbol_text(w, ((const tw_symbol *)column_copy(w, units, "label.text"))[3007]), "7 in 5");
    assert_null(tw_symbol_text(w, tw_symbol_of("7 in 0")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(threads_grow_their_own_lists),
        EVERY_MODE_TEST(a_reset_list_starts_each_tick_empty),
        EVERY_MODE_TEST(lists_are_set_for_many_rows_and_for_new_ones),
        EVERY_MODE_TEST(a_row_system_s_misuse_fails_the_tick),
        EVERY_MODE_TEST(a_table_system_s_misuse_fails_the_tick),
        WORLD_TEST(nothing_adds_to_a_list),
        WORLD_TEST(nothing_adds_to_an_enum),
        EVERY_MODE_TEST(row_systems_make_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
