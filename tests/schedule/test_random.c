/* Draws depend on the names of systems and tables, and on no other definition. */
#include "disk.h"
#include "fixture.h"

#include <tickwork/binding.h>

enum { ROWS = PAGE + 9 };

static void draw_hp(tw_batch *b) {
    const uint64_t *key = tw_random_keys(b);
    int32_t *hp = tw_write_i32(b, "hp.v");
    TW_FOR_ROWS (i, b->count) hp[i] = (int32_t)tw_random_u32(b->random, key[i], 0);
}

/* Deaths and births follow the draws, so slots and generations do too. */
static void renew(tw_batch *b) {
    const int32_t *hp = tw_read_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++)
        if (hp[i] % 4 == 0) tw_batch_destroy(b, tw_entities(b)[i]);
    tw_batch *young = tw_batch_spawn_many(b, "orcs", ROWS / 8);
    const uint64_t *key = tw_random_keys(young);
    int32_t *id = tw_write_i32(young, "id.v");
    TW_FOR_ROWS (i, young->count) id[i] = (int32_t)tw_random_u32(young->random, key[i], 0);
}

static tw_world *battle(bool with_more) {
    tw_world *w = with_components(TW_WORLD(.seed = 3, .threads = with_more ? 3 : 1, .always_split = true));
    if (with_more) {
        tw_resource(w, "rates", "v:f32");
        TW_TABLE(w, .name = "unused", .components = "id", .policy = TW_APPEND);
        TW_SYSTEM(w, .name = "idle", .run = idle, .tables = "orcs");
    }
    for (int i = 0; i < 2; i++) TW_TABLE(w, .name = i == with_more ? "orcs" : "elves", .components = "id hp");
    TW_SYSTEM(w, .name = "draw", .run = draw_hp, .writes = "hp");
    TW_SYSTEM(w, .name = "renew", .run = renew, .kind = TW_TABLE_SYSTEM, .tables = "orcs", .reads = "hp",
              .destroys = "orcs", .spawns = "orcs");
    spawn_numbered(w, tw_find_table(w, "orcs"), ROWS, NULL);
    spawn_numbered(w, tw_find_table(w, "elves"), ROWS, NULL);
    return w;
}

static void expect_same_future(tw_world *a, tw_world *b) {
    expect_ok(a, tw_step(a, 3));
    expect_ok(b, tw_step(b, 3));
    for (int i = 0; i < 4; i++) {
        const char *name = i / 2 ? "orcs" : "elves", *column = i % 2 ? "id.v" : "hp.v";
        tw_table ours = tw_find_table(a, name), theirs = tw_find_table(b, name);
        assert_int_not_equal(ours.id, theirs.id);
        assert_int_equal(tw_rows(a, ours), tw_rows(b, theirs));
        assert_memory_equal(column_copy(a, ours, column), column_copy(b, theirs, column),
                            (size_t)tw_rows(a, ours) * sizeof(int32_t));
        assert_int_equal(tw_entity_key(a, entity_at(a, ours, 5)), tw_entity_key(b, entity_at(b, theirs, 5)));
    }
}

static void other_definitions_change_no_draw_even_after_a_load(void **state) {
    (void)state;
    tw_world *plain = battle(false), *fuller = battle(true), *loaded = battle(true);
    test_disk disk = {0};
    expect_ok(plain, use_disk(plain, &disk));
    expect_ok(loaded, use_disk(loaded, &disk));
    expect_same_future(plain, fuller);
    expect_ok(plain, tw_save(plain, "save"));
    expect_ok(loaded, tw_load(loaded, "save"));
    expect_same_future(plain, loaded);
    tw_world_free(plain);
    tw_world_free(fuller);
    tw_world_free(loaded);
    disk_wipe(&disk);
}

/* The context has a draw for each table, by id. */
static void note_first_draw(tw_batch *b) {
    ((uint64_t *)b->context)[b->table.id] = tw_random_u64(b->random, tw_random_keys(b)[0], 0);
}

static void note_streams_of_new_rows(tw_batch *b) {
    uint64_t log = tw_batch_emit(b, "log")->random, mail = tw_batch_emit(b, "mail")->random;
    require(b, log != mail && log != b->random && mail != b->random);
}

static void tables_never_share_a_stream(tw_world *w) {
    uint64_t draws[5] = {0};
    emit_numbered(w, TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND), 1);
    emit_numbered(w, TW_TABLE(w, .name = "other_log", .components = "id", .policy = TW_APPEND), 1);
    emit_numbered(w, TW_TABLE(w, .name = "mail", .components = "id", .policy = TW_SCRATCH), 1);
    emit_numbered(w, TW_TABLE(w, .name = "wells", .components = "id", .policy = TW_CONSTANT), 1);
    TW_SYSTEM(w, .name = "emit", .run = note_streams_of_new_rows, .tables = "wells", .emits = "log mail");
    TW_SYSTEM(w, .name = "draw", .run = note_first_draw, .tables = "log other_log mail wells", .context = draws);
    expect_ok(w, tw_step(w, 1));
    for (int i = 0; i < LENGTH(draws); i++)
        for (int k = 0; k < i; k++) assert_int_not_equal(draws[i], draws[k]);
}

static void check_row_keys(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++) require(b, tw_random_keys(b)[i] == (uint64_t)tw_read_i32(b, "id.v")[i]);
}

/* The context is an entity of another table, with the slot and generation of the first unit. */
static void check_entity_keys(tw_batch *b) {
    const tw_entity *own = tw_entities(b), mixed[] = {own[0], *(tw_entity *)b->context, TW_NULL};
    uint64_t keys[3];
    for (int64_t i = 0; i < b->count; i++) require(b, tw_random_keys(b)[i] == tw_random_key(b, own[i]));
    tw_random_keys_of(b, 3, mixed, keys);
    require(b,
            keys[0] == tw_random_keys(b)[0] && keys[1] == tw_random_key(b, mixed[1]) && keys[1] != keys[0] && !keys[2]);
}

static void a_key_is_the_entitys_or_the_number_of_the_row(tw_world *w) {
    tw_table units = define_units(w), log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    tw_entity stranger = spawn_one(w, TW_TABLE(w, .name = "strangers", .components = "id"), 0);
    spawn_numbered(w, units, ROWS, NULL);
    for (int row = 0; row < ROWS; row += 3) attach_value(w, entity_at(w, units, row), "shield", 1);
    TW_SYSTEM(w, .name = "rows", .run = check_row_keys, .tables = "log", .reads = "id");
    TW_SYSTEM(w, .name = "all", .run = check_entity_keys, .tables = "units", .context = &stranger);
    TW_SYSTEM(w, .name = "some", .run = check_entity_keys, .with = "shield", .context = &stranger);
    for (int tick = 0; tick < 2; tick++) {
        emit_numbered(w, log, ROWS);
        expect_ok(w, tw_step(w, 1));
    }
}

static void key_nothing(tw_batch *b) { tw_random_keys(b); }
static void key_the_unborn(tw_batch *b) { tw_random_keys(tw_batch_spawn(b, "units")); }

static void rows_that_have_no_keys_yet_are_refused(tw_world *w) {
    spawn_one(w, define_units(w), 0);
    expect_error(w, TW_QUERY(w, .run = key_nothing), TW_ERR_ACCESS, "runs on no table");
    TW_SYSTEM(w, .name = "breed", .run = key_the_unborn, .tables = "units", .spawns = "units");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "new rows of \"units\"", "the rows that make them");
}

static void claim_the_lot(tw_batch *b) { tw_claim(b, "bid", *tw_lookup_entities(b, "lots"), *tw_entities(b), 1); }

static void a_tie_between_tables_goes_by_their_names(tw_world *w) {
    tw_component(w, "bid", "by:entity key:f32");
    tw_table lots = TW_TABLE(w, .name = "lots", .components = "id bid");
    spawn_one(w, lots, 0);
    spawn_one(w, TW_TABLE(w, .name = "orcs", .components = "id hp"), 0);
    tw_entity elf = spawn_one(w, TW_TABLE(w, .name = "elves", .components = "id hp"), 0);
    spawn_one(w, TW_TABLE(w, .name = "trolls", .components = "id hp"), 0);
    TW_SYSTEM(w, .name = "claim", .run = claim_the_lot, .reads = "hp", .claims = "bid");
    expect_ok(w, tw_step(w, 1));
    assert_true(tw_same(*(const tw_entity *)column_copy(w, lots, "bid.by"), elf));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_definitions_change_no_draw_even_after_a_load),
        WORLD_TEST(tables_never_share_a_stream),
        EVERY_MODE_TEST(a_key_is_the_entitys_or_the_number_of_the_row),
        WORLD_TEST(rows_that_have_no_keys_yet_are_refused),
        WORLD_TEST(a_tie_between_tables_goes_by_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
