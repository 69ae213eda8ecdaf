/* A lattice in a world: row systems, replays, observers, nearly full lattices, and memory that runs out. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "configurations.h"
#include "expect.h"

#include <stdlib.h>
#include <unistd.h>

#define CROWD 9000

static tw_lattice *define(tw_world *w, int32_t side, bool single) {
    tw_component(w, "pos", "x:i32=-1 y:i32=-1");
    tw_component(w, "seen", "count:i64 other:entity");
    TW_TABLE(w, .name = "ants", .components = "pos seen");
    TW_TABLE(w, .name = "ghosts", .components = "pos");
    return TW_LATTICE(w, .name = "map", .width = side, .height = side, .tables = "ants", .single = single);
}

static void scatter(tw_world *w, tw_lattice *l, int64_t count, tw_entity *ants) {
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "ants"), count, TW_NO_LAYOUT, NULL, ants));
    for (int64_t i = 0; i < count; i++)
        expect_ok(w, tw_lattice_move(l, ants[i], tw_lattice_random_empty(l, tw_random_u64(1, (uint64_t)i, 0))));
}

static const uint64_t *draw(tw_batch *b) {
    uint64_t *bits = tw_scratch(b, (size_t)b->count * sizeof *bits + 1);
    const uint64_t *keys = tw_random_keys(b);
    for (int64_t i = 0; i < b->count; i++) bits[i] = tw_random_u64(b->random, keys[i], 0);
    return bits;
}

static void walk(tw_batch *b) {
    require(b, tw_lattice_step_randomly_many(tw_write_lattice(b, "map"), b->count, tw_entities(b), draw(b)) == TW_OK);
}

static void look(tw_batch *b) {
    const tw_lattice *l = tw_read_lattice(b, "map");
    const tw_entity *ants = tw_entities(b);
    const uint64_t *bits = draw(b);
    int64_t *counts = tw_write_i64(b, "seen.count");
    tw_entity *others = tw_write_entity(b, "seen.other");
    tw_lattice_count_many(l, b->table, b->count, ants, 1, counts);
    tw_lattice_pick_many(l, b->table, b->count, ants, 1, bits, others);
    for (int64_t i = 0; i < b->count; i++) {
        require(b, counts[i] == tw_lattice_neighbours(l, b->table, ants[i], 1, 0, NULL));
        require(b,
                tw_same(others[i], tw_lattice_pick(l, b->table, tw_lattice_cell_of(l, ants[i]), 1, ants[i], bits[i])));
    }
}

static void crowd(tw_world *w, const void *kind) {
    static tw_entity ants[CROWD];
    scatter(w, define(w, 100, false), CROWD, ants);
    TW_SYSTEM(w, .name = "walk", .run = walk, .kind = TW_TABLE_SYSTEM, .tables = "ants", .writes = "map");
    TW_SYSTEM(w, .name = "look", .run = look, .kind = *(const tw_system_kind *)kind, .reads = "map", .writes = "seen");
    expect_ok(w, tw_step(w, 2));
}

static void batches_give_what_the_loop_does_on_any_threads(void **state) {
    (void)state;
    expect_one_hash(crowd, &(tw_system_kind){TW_ROW_SYSTEM});
    expect_one_hash(crowd, &(tw_system_kind){TW_TABLE_SYSTEM});
}

static void the_last_empty_cells_are_found_and_equally_likely(void **state) {
    (void)state;
    enum { SIDE = 90, CELLS = SIDE * SIDE };
    static tw_entity ants[CELLS];
    tw_world *w = TW_WORLD(.seed = 1);
    tw_lattice *l = define(w, SIDE, true);
    scatter(w, l, CELLS, ants);
    assert_int_equal(tw_lattice_random_empty(l, 5), TW_NO_CELL);
    const tw_cell freed[] = {0, 4096, CELLS - 1};
    int seen[LENGTH(freed)] = {0};
    for (int i = 0; i < LENGTH(freed); i++)
        expect_ok(w, tw_destroy(w, tw_lattice_pick(l, (tw_table){0}, freed[i], 0, TW_NULL, 0)));
    for (uint64_t i = 0; i < 3000; i++)
        for (int k = 0; k < LENGTH(freed); k++)
            seen[k] += tw_lattice_random_empty(l, tw_random_u64(2, i, 0)) == freed[k];
    assert_int_equal(seen[0] + seen[1] + seen[2], 3000);
    for (int k = 0; k < LENGTH(freed); k++) assert_in_range(seen[k], 890, 1110);
    tw_world_free(w);
}

static tw_lattice *define_walkers(tw_world *w) {
    tw_lattice *l = define(w, 5, true);
    TW_OBSERVER(w, .name = "steps", .table = "ants", .event = TW_CHANGED, .column = "pos.x", .keep = TW_KEEP_ALL);
    TW_SYSTEM(w, .name = "walk", .run = walk, .kind = TW_TABLE_SYSTEM, .tables = "ants", .writes = "map");
    return l;
}

static void a_replay_has_the_hosts_moves_and_deaths(void **state) {
    (void)state;
    char path[] = "/tmp/tickwork-lattice-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    tw_world *w = TW_WORLD(.seed = 1), *other = TW_WORLD(.seed = 1);
    tw_lattice *l = define_walkers(w);
    define_walkers(other);
    tw_entity ants[20];
    scatter(w, l, LENGTH(ants), ants);
    const int64_t placings = tw_rows(w, tw_find_table(w, "steps"));
    expect_ok(w, tw_step(w, 1));
    assert_true(tw_rows(w, tw_find_table(w, "steps")) > placings);
    expect_ok(w, TW_RECORD(w, .path = path));
    for (int i = 0; i < 9; i++) {
        if (i % 3 == 0) expect_ok(w, tw_destroy(w, ants[i]));
        if (i % 3 == 1) expect_ok(w, tw_move(w, ants[i], tw_find_table(w, "ghosts")));
        if (i % 3 == 2) expect_ok(w, tw_lattice_move(l, ants[i], tw_lattice_random_empty(l, 99)));
        expect_ok(w, tw_step(w, 2));
    }
    expect_ok(w, tw_stop_recording(w));
    tw_file *file;
    expect_ok(other, tw_file_open(other, path, &file));
    expect_ok(other, tw_replay(other, file, 1, TW_LAST_TICK));
    assert_int_equal(tw_hash(other), tw_hash(w));
    tw_file_close(file);
    tw_world_free(w);
    tw_world_free(other);
    assert_int_equal(unlink(path), 0);
}

static void any_memory_limit_gives_the_result_or_an_error(void **state) {
    (void)state;
    static tw_entity ants[3000];
    tw_status status = TW_ERR_MEMORY;
    for (int64_t limit = 100000; status != TW_OK; limit += 10000) {
        assert_int_equal(status, TW_ERR_MEMORY);
        tw_world *w = TW_WORLD(.seed = 1, .memory_limit = limit);
        tw_lattice *l = define(w, 100, false);
        status =
            l ? tw_spawn_many(w, tw_find_table(w, "ants"), LENGTH(ants), TW_NO_LAYOUT, NULL, ants) : tw_world_status(w);
        for (int i = 0; i < LENGTH(ants) && status == TW_OK; i++) status = tw_lattice_move(l, ants[i], i);
        if (status == TW_OK) assert_int_equal(tw_lattice_count(l, (tw_table){0}, 0, 100, TW_NULL), LENGTH(ants));
        tw_world_free(w);
    }
}

static void one_without_tables_refuses_a_move(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_entity stone;
    tw_component(w, "mass", "grams:i32");
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "stones", .components = "mass"), TW_NO_LAYOUT, NULL, &stone));
    tw_lattice *land = TW_LATTICE(w, .name = "land", .width = 4);
    expect_error(w, tw_lattice_move(land, stone, 0), TW_ERR_ABSENT, "\"stones\" is not on the lattice");
    tw_world_free(w);
}

/* The first entity makes the index grow, and is then gone. */
static void picks_do_not_depend_on_the_key_of_the_dead(void **state) {
    (void)state;
    uint64_t picks[2] = {0};
    for (uint64_t run = 0; run < 2; run++) {
        tw_world *w = TW_WORLD(.seed = 1);
        tw_entity ants[9];
        tw_component(w, "pos", "x:i32 y:i32");
        const tw_layout luck = tw_component(w, "luck", "key:u64");
        const tw_table table = TW_TABLE(w, .name = "ants", .components = "pos luck", .random_key = "luck.key");
        const tw_lattice *land = TW_LATTICE(w, .name = "land", .width = 1, .tables = "ants");
        for (uint64_t i = 0; i < 9; i++)
            expect_ok(w, tw_spawn(w, table, luck, &(uint64_t){i ? i : 77 + run}, &ants[i]));
        assert_int_equal(tw_lattice_count(land, table, 0, 0, TW_NULL), 9);
        expect_ok(w, tw_destroy(w, ants[0]));
        for (uint64_t draw = 0; draw < 16; draw++)
            picks[run] = tw_mix(picks[run] + tw_lattice_pick(land, table, 0, 0, TW_NULL, tw_mix(draw)).bits);
        tw_world_free(w);
    }
    assert_int_equal(picks[0], picks[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_without_tables_refuses_a_move),
                                       cmocka_unit_test(picks_do_not_depend_on_the_key_of_the_dead),
                                       cmocka_unit_test(batches_give_what_the_loop_does_on_any_threads),
                                       cmocka_unit_test(the_last_empty_cells_are_found_and_equally_likely),
                                       cmocka_unit_test(a_replay_has_the_hosts_moves_and_deaths),
                                       cmocka_unit_test(any_memory_limit_gives_the_result_or_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
