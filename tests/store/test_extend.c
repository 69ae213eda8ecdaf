/* Tables that gain components while they hold rows. */
#include "disk.h"
#include "fixture.h"

enum { ROWS = 2 * PAGE + 100 };

#define MORE "mana owner veteran"
#define MORE_OPTIONAL "curse"

static void count_up(tw_batch *b) {
    int32_t *values = tw_write_i32(b, b->context);
    for (int64_t i = 0; i < b->count; i++) values[i]++;
}

/* Births with and without lists and optional components, and deaths. */
static void churn(tw_batch *b) {
    tw_batch_destroy(b, tw_entities(b)[b->tick * 7 % b->count]);
    tw_batch_clone(b, tw_entities(b)[0]);
    *tw_write_i32(tw_batch_spawn(b, "guard"), "id.v") = -(int32_t)b->tick;
}

/* A table of which everything that can holds a column. */
static tw_table define_busy_units(tw_world *w, bool with_more, int64_t rows) {
    tw_component(w, "pos", "x:i32=-1 y:i32=-1");
    tw_component(w, "bag", "items:i32[] friend:entity@clear");
    tw_component(w, "mana", "v:i32=30 spells:u8[]");
    tw_component(w, "owner", "who:entity@destroy");
    tw_component(w, "veteran", NULL);
    tw_component(w, "curse", "v:i32=4 by:entity@clear");
    tw_table units =
        TW_TABLE(w, .name = "units", .components = with_more ? "id hp pos bag " MORE : "id hp pos bag",
                 .optional = with_more ? "shield hungry " MORE_OPTIONAL : "shield hungry", .sort_by = "id.v",
                 .sort_every = 2, .capacity = rows + 3, .when_full = TW_EVICT, .evict_by = "hp.v");
    TW_TABLE(w, .name = "mages", .components = "id mana", .optional = "curse");
    TW_TEMPLATE(w, .name = "guard", .table = "units", .values = "hp.v=50 shield.v=2");
    TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED, .copy = "hp shield", .keep = 99);
    TW_OBSERVER(w, .name = "fed", .table = "units", .event = TW_CHANGED, .column = "hungry", .keep = 99);
    TW_LATTICE(w, .name = "map", .width = 8, .height = 8, .tables = "units");
    TW_GROUPS(w, .name = "by_shield", .table = "units", .by = "shield.v");
    TW_SYSTEM(w, .name = "heal", .run = count_up, .context = "hp.v", .writes = "hp");
    TW_SYSTEM(w, .name = "churn", .run = churn, .kind = TW_TABLE_SYSTEM, .tables = "units", .spawns = "guard",
              .clones = "units", .destroys = "units");
    spawn_numbered(w, units, rows, NULL);
    for (int64_t row = 0; row < rows; row += 9) {
        tw_entity e = entity_at(w, units, row), next = entity_at(w, units, (row + 7) % rows);
        attach_value(w, e, "shield", (int32_t)row % 4);
        expect_ok(w, tw_ref_push(tw_ref_to(w, "bag.items"), e, &(int32_t){(int32_t)row}));
        expect_ok(w, tw_ref_set(tw_ref_to(w, "bag.friend"), e, &next));
    }
    return units;
}

/* Uses the old columns and the new. */
static void play(tw_world *w, tw_table units) {
    tw_entity e = entity_at(w, units, 20), other = entity_at(w, units, 21), doomed = entity_at(w, units, 22);
    expect_ok(w, tw_ref_push(tw_ref_to(w, "mana.spells"), e, &(uint8_t){3}));
    expect_ok(w, tw_ref_push(tw_ref_to(w, "bag.items"), e, &(int32_t){5}));
    expect_ok(w, tw_ref_attach(tw_ref_to(w, "curse.by"), e, &doomed));
    expect_ok(w, tw_ref_set(tw_ref_to(w, "owner"), other, &doomed));
    expect_ok(w, tw_attach(w, e, layout_of(w, "hungry"), NULL));
    expect_ok(w, tw_set(w, e, layout_of(w, "pos"), (int32_t[]){3, 2}));
    expect_ok(w, tw_destroy(w, doomed));
    assert_false(tw_alive(w, other));
    assert_int_equal(tw_lattice_cell_of(tw_find_lattice(w, "map"), e), 19);
    expect_ok(w, tw_spawn_from(w, tw_find_template(w, "guard"), 2, TW_NO_LAYOUT, NULL, NULL));
    expect_ok(w, tw_move(w, e, tw_find_table(w, "mages")));
    expect_ok(w, tw_move(w, e, units));
    assert_int_equal(tw_ref_length(tw_ref_to(w, "mana.spells"), e), 1);
    expect_ok(w, tw_step(w, 3));
}

static void it_is_as_if_defined_so_from_the_start(tw_world *w) {
    tw_world *twin = with_components(tw_world_new(NULL));
    tw_table units = define_busy_units(w, false, ROWS);
    define_busy_units(twin, true, ROWS);
    expect_ok(w, tw_keep_ticks(w, 8));
    expect_ok(w, tw_step(w, 3));
    expect_ok(twin, tw_step(twin, 3));
    set_value(w, entity_at(w, units, 0), "hp", 77);
    set_value(twin, entity_at(twin, units, 0), "hp", 77);
    assert_false(tw_has(w, entity_at(w, units, 0), layout_of(w, "mana")));
    tw_hash(w);
    const int32_t shield = column_named(w, units, "shield.v");

    expect_ok(w, tw_extend(w, units, "mana", NULL));
    expect_ok(w, tw_extend(w, units, MORE, MORE_OPTIONAL " shield"));
    assert_int_equal(column_named(w, units, "shield.v"), shield);
    assert_int_equal(tw_hash(w), tw_hash(twin));
    for (int round = 0; round < 2; round++) {
        play(w, units);
        play(twin, units);
        assert_int_equal(tw_hash(w), tw_hash(twin));
        assert_int_equal(tw_groups_count(tw_find_groups(w, "by_shield"), 2),
                         tw_groups_count(tw_find_groups(twin, "by_shield"), 2));
    }

    expect_error(w, tw_rollback(w, 3), TW_ERR_STATE, "\"units\" has been extended since tick 3");
    assert_int_equal(tw_oldest_tick(w), 4);
    expect_ok(w, tw_rollback(w, 6));
    play(w, units);
    assert_int_equal(tw_hash(w), tw_hash(twin));
    tw_world_free(twin);
}

static void systems_that_now_match_run_on_it(tw_world *w) {
    tw_table plain = TW_TABLE(w, .name = "plain", .components = "id");
    TW_TABLE(w, .name = "other", .components = "hp");
    int64_t shielded = 0;
    spawn_numbered(w, plain, 2, NULL);
    TW_SYSTEM(w, .name = "heal", .run = count_up, .context = "hp.v", .writes = "hp");
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_extend(w, plain, "hp", "shield"));
    attach_value(w, entity_at(w, plain, 1), "shield", 3);
    expect_ok(w, TW_QUERY(w, .with = "shield", .run = count_rows, .context = &shielded));
    expect_ok(w, tw_step(w, 1));
    expect_column(w, plain, "hp.v", 1, 1);
    assert_int_equal(shielded, 1);
}

static void it_allocates_only_for_the_new_columns(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 4 * LARGE, NULL);
    tw_component(w, "flag", "v:u8");
    const int64_t before = tw_world_about(w)->bytes;
    expect_ok(w, tw_extend(w, units, "flag", NULL));
    assert_in_range(tw_world_about(w)->bytes - before, 4 * LARGE, 6 * LARGE);
}

#define expect_not_extended(w, call, status, ...)                                                                      \
    do {                                                                                                               \
        expect_error(w, call, status, __VA_ARGS__);                                                                    \
        tw_clear_error(w);                                                                                             \
    } while (0)

static void a_refusal_leaves_the_table_as_it_was(tw_world *w) {
    tw_world *twin = with_components(tw_world_new(NULL)), *worlds[] = {w, twin};
    tw_table units = {0};
    for (int i = 0; i < 2; i++) {
        units = define_busy_units(worlds[i], false, 100);
        TW_TABLE(worlds[i], .name = "veterans", .components = "id veteran");
        TW_SYSTEM(worlds[i], .name = "rank", .run = count_up, .context = "id.v", .with = "veteran", .writes = "id");
        TW_SYSTEM(worlds[i], .name = "age", .run = count_up, .context = "id.v", .tables = "units", .writes = "id");
        expect_ok(worlds[i], tw_keep_ticks(worlds[i], 4));
        expect_ok(worlds[i], tw_step(worlds[i], 1));
        set_value(worlds[i], entity_at(worlds[i], units, 1), "hp", 60);
    }
    expect_not_extended(w, tw_extend(w, units, "mana", "curs"), TW_ERR_NOT_FOUND, "extending \"units\"", "curse");
    expect_not_extended(w, tw_extend(w, units, "mana mana", NULL), TW_ERR_INVALID, "twice");
    expect_not_extended(w, tw_extend(w, units, "shield", NULL), TW_ERR_INVALID, "\"shield\" as optional");
    expect_not_extended(w, tw_extend(w, tw_find_table(w, "died"), "id", NULL), TW_ERR_INVALID, "log");
    expect_not_extended(w, tw_extend(w, (tw_table){99}, "id", NULL), TW_ERR_NOT_FOUND, "no table");
    expect_not_extended(w, tw_extend(w, units, MORE, MORE_OPTIONAL), TW_ERR_OWNERSHIP, "\"age\"", "\"rank\"");
    tw_begin_transaction(w);
    tw_extend(w, units, "mana", NULL);
    expect_not_extended(w, tw_end_transaction(w), TW_ERR_STATE, "transaction");
    assert_false(tw_table_lists(w, units, "mana"));
    assert_int_equal(tw_extension_count(w), 0);
    for (int i = 0; i < 2; i++) expect_ok(worlds[i], tw_step(worlds[i], 2));
    assert_int_equal(tw_hash(w), tw_hash(twin));
    for (int i = 0; i < 2; i++) expect_ok(worlds[i], tw_rollback(worlds[i], 1));
    assert_int_equal(tw_hash(w), tw_hash(twin));
    tw_world_free(twin);
}

static void running_out_of_memory_leaves_it_as_it_was(void **state) {
    (void)state;
    uint64_t wanted = 0;
    for (int64_t nth = 0, refusals = 1; refusals || nth == 1; nth++) {
        test_allocator allocator = {0};
        tw_world *w = with_components(TW_WORLD(.resize = test_resize, .resize_context = &allocator));
        tw_table units = define_busy_units(w, false, 40);
        expect_ok(w, tw_keep_ticks(w, 4));
        expect_ok(w, tw_step(w, 1));
        const uint64_t before = tw_hash(w);
        allocator.refuse_at = nth ? allocator.requests + nth : 0;
        tw_status status = tw_extend(w, units, MORE, MORE_OPTIONAL);
        refusals = allocator.refusals;
        allocator.paused = true;
        if (status != TW_OK) {
            expect_not_extended(w, status, TW_ERR_MEMORY, "memory");
            assert_int_equal(tw_hash(w), before);
            expect_ok(w, tw_rollback(w, 1));
            expect_ok(w, tw_extend(w, units, MORE, MORE_OPTIONAL));
        }
        play(w, units);
        if (!nth) wanted = tw_hash(w);
        assert_int_equal(tw_hash(w), wanted);
        tw_world_free(w);
        expect_all_freed(&allocator);
    }
}

static void files_and_snapshots_are_right_or_refused(tw_world *w) {
    test_disk disk = {0};
    tw_world *twin = with_components(tw_world_new(NULL));
    tw_table units = define_busy_units(w, false, 100);
    tw_snapshot *old = NULL;
    tw_file *file;
    define_busy_units(twin, true, 100);
    use_disk(w, &disk);
    use_disk(twin, &disk);
    expect_ok(w, tw_snapshot_take(w, &old));
    expect_ok(w, TW_RECORD(w, .path = "run"));
    expect_not_extended(w, tw_extend(w, units, MORE, NULL), TW_ERR_STATE, "recording");
    expect_ok(w, tw_stop_recording(w));
    expect_ok(w, tw_extend(w, units, MORE, MORE_OPTIONAL));
    const uint64_t start = tw_hash(w);

    expect_ok(w, tw_file_open(w, "run", &file));
    expect_error(w, tw_replay(w, file, 0, 0), TW_ERR_MISMATCH, "units");
    tw_file_close(file);
    expect_error(w, tw_restore(w, old), TW_ERR_STATE, "\"units\" has been extended");
    expect_ok(w, tw_save_snapshot(w, old, "old"));
    expect_ok(w, TW_RECORD(w, .path = "run"));
    play(w, units);
    expect_ok(w, tw_stop_recording(w));
    const uint64_t end = tw_hash(w);
    expect_ok(w, tw_save(w, "new"));
    expect_ok(w, tw_snapshot_take(w, &old));

    expect_ok(twin, tw_load(twin, "new"));
    assert_int_equal(tw_hash(twin), end);
    expect_ok(w, tw_load(w, "old"));
    assert_int_equal(tw_hash(w), start);
    expect_ok(w, tw_restore(w, old));
    assert_int_equal(tw_hash(w), end);
    expect_ok(w, tw_file_open(w, "run", &file));
    expect_ok(w, tw_replay(w, file, 0, 3));
    assert_int_equal(tw_hash(w), end);
    tw_file_close(file);
    tw_world_free(twin);
    assert_int_equal(disk_wipe(&disk), 0);
}

static void modules_follow_or_refuse(tw_world *w) {
    tw_entity e[2], edge;
    spawn_numbered(w, define_units(w), 2, e);
    tw_network *roads = TW_NETWORK(w, .name = "roads", .table = "units");
    expect_ok(w, tw_network_link(roads, e[0], e[1], NULL));
    expect_ok(w, tw_extend(w, tw_find_table(w, "roads"), "hp", NULL));
    expect_ok(w, tw_network_link_many(roads, 1, &e[1], &e[1], (const void *[]){NULL, NULL, &(int32_t){8}}, &edge));
    assert_int_equal(value_of(w, edge, "hp"), 8);

    tw_component(w, "pos", "x:i32=-1 y:i32=-1");
    expect_ok(w, tw_extend(w, tw_find_table(w, "units"), "pos", NULL));
    TW_LATTICE(w, .name = "map", .width = 2, .height = 2, .tables = "units", .components = "id");
    expect_not_extended(w, tw_extend(w, tw_find_table(w, "map"), "pos", NULL), TW_ERR_UNSUPPORTED, "\"map\"",
                        "follows");
    expect_ok(w, tw_extend(w, tw_find_table(w, "map"), "shield", NULL));
    expect_ok(w, tw_step(w, 1));
    expect_column(w, tw_find_table(w, "map"), "shield.v", 7, 7, 7, 7);
}

static void tables_without_entities_take_plain_components(tw_world *w) {
    tw_table kinds = TW_TABLE(w, .name = "kinds", .components = "id", .policy = TW_CONSTANT);
    tw_table notes = TW_TABLE(w, .name = "notes", .components = "id", .policy = TW_SCRATCH);
    tw_component(w, "owner", "who:entity@destroy");
    tw_component(w, "bag", "items:i32[]");
    emit_numbered(w, kinds, 2);
    expect_ok(w, tw_extend(w, kinds, "shield", NULL));
    expect_column(w, kinds, "shield.v", 7, 7);
    expect_not_extended(w, tw_extend(w, kinds, NULL, "hp"), TW_ERR_INVALID, "only a recycle table");
    expect_not_extended(w, tw_extend(w, kinds, "owner", NULL), TW_ERR_INVALID, "owner.who");
    expect_not_extended(w, tw_extend(w, notes, "bag", NULL), TW_ERR_INVALID, "bag.items is a list");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(it_is_as_if_defined_so_from_the_start),
        WORLD_TEST(systems_that_now_match_run_on_it),
        WORLD_TEST(it_allocates_only_for_the_new_columns),
        WORLD_TEST(a_refusal_leaves_the_table_as_it_was),
        cmocka_unit_test(running_out_of_memory_leaves_it_as_it_was),
        WORLD_TEST(files_and_snapshots_are_right_or_refused),
        WORLD_TEST(modules_follow_or_refuse),
        WORLD_TEST(tables_without_entities_take_plain_components),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
