/* A lattice against a plain list of who is where, under seeded random changes by the host and by a system. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "configurations.h"
#include "expect.h"

#include <stdlib.h>
#include <tickwork/binding.h>
#include <unistd.h>

#define MOST 2048
#define WIDTH 9
#define CELLS (WIDTH * 8)
#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) return __LINE__;                                                                             \
    } while (0)

static const char *const table_names[] = {"ants", "bees", "ghosts"};
enum { GHOSTS = 2, DEAD = -1 };

typedef struct Known {
    tw_entity entity;
    int table;
    tw_cell cell;
    int32_t weight;
    bool has_row;
} Known;

typedef struct Twin {
    tw_world *w;
    tw_lattice *lattice;
    tw_table tables[3];
    bool single;
    uint64_t draws;
    int count;
    Known known[MOST];
} Twin;

static uint64_t next_bits(Twin *t) { return tw_random_u64(7, t->draws++, 0); }
static int below(Twin *t, int bound) { return (int)(next_bits(t) % (uint64_t)bound); }
static bool stands(const Known *k) { return k->table != DEAD && k->table != GHOSTS; }
static tw_cell cell_of(const Known *k) { return stands(k) ? k->cell : TW_NO_CELL; }

static bool is_taken(const Twin *t, tw_cell cell, const Known *except) {
    for (const Known *k = t->known; k < t->known + t->count; k++)
        if (k != except && cell_of(k) == cell) return true;
    return false;
}

/* Mostly one that lives. */
static Known *anyone(Twin *t) {
    Known *k = &t->known[below(t, t->count)];
    for (int i = 0; i < 4 && k->table == DEAD; i++) k = &t->known[below(t, t->count)];
    return k;
}

/* Each check returns the line that fails, or 0. */
static int check_area(Twin *t, const tw_lattice *l, tw_ref weight) {
    const int kind = below(t, 3), radius = below(t, 3);
    const tw_table table = kind == GHOSTS ? (tw_table){0} : t->tables[kind];
    const Known *except = anyone(t);
    const tw_cell cell = below(t, 2) && cell_of(except) != TW_NO_CELL ? except->cell : below(t, CELLS);
    tw_entity members[MOST];
    tw_lattice_prefetch(l, 1, &except->entity);
    const int64_t listed = tw_lattice_members(l, table, cell, radius, except->entity, MOST, members);
    const tw_entity picked = tw_lattice_pick(l, table, cell, radius, except->entity, next_bits(t));
    int64_t count = 0, weighed = 0, sum = 0, most = 0, equal = 0, got;
    bool may_pick = false;
    for (const Known *k = t->known; k < t->known + t->count; k++) {
        if (k == except || cell_of(k) == TW_NO_CELL || (table.id && k->table != kind)) continue;
        if (tw_lattice_distance(l, cell, k->cell) > radius) continue;
        int64_t at = 0;
        while (at < listed && !tw_same(members[at], k->entity)) at++;
        CHECK(at < listed);
        count++;
        may_pick |= tw_same(picked, k->entity);
        if (!k->has_row) continue;
        most = !weighed++ || k->weight > most ? k->weight : most;
        sum += k->weight;
        equal += k->weight == except->weight;
    }
    CHECK(listed == count && tw_lattice_count(l, table, cell, radius, except->entity) == count);
    CHECK(count ? may_pick : tw_is_null(picked));
    CHECK(tw_lattice_sum(l, table, cell, radius, except->entity, weight, TW_I32, &got) == weighed && got == sum);
    CHECK(tw_lattice_max(l, table, cell, radius, except->entity, weight, TW_I32, &got) == weighed && got == most);
    CHECK(tw_lattice_count_equal(l, table, cell, radius, except->entity, weight, TW_I32, &except->weight) == equal);
    CHECK(tw_lattice_cell_of(l, except->entity) == cell_of(except));
    const tw_cell empty = tw_lattice_random_empty(l, next_bits(t));
    for (tw_cell each = 0; empty == TW_NO_CELL && each < CELLS; each++) CHECK(is_taken(t, each, NULL));
    CHECK(empty == TW_NO_CELL || !is_taken(t, empty, NULL));
    return 0;
}

static int move(Twin *t, tw_lattice *l, Known *k, tw_cell cell) {
    const tw_status status = tw_lattice_move(l, k->entity, cell);
    if (!stands(k)) CHECK(status == TW_ERR_STALE || status == TW_ERR_ABSENT);
    else CHECK(status == (t->single && is_taken(t, cell, k) ? TW_ERR_FULL : TW_OK));
    if (status == TW_OK) k->cell = cell;
    return 0;
}

static int spawn(Twin *t, tw_lattice *l, tw_batch *b) {
    Known *k = &t->known[t->count++];
    *k = (Known){.table = below(t, 2), .cell = TW_NO_CELL, .weight = below(t, 7) - 3, .has_row = !b};
    if (b) {
        tw_batch *row = tw_batch_spawn(b, table_names[k->table]);
        *tw_write_i32(row, "body.weight") = k->weight;
        k->entity = *tw_entities(row);
    } else {
        CHECK(tw_spawn(t->w, t->tables[k->table], tw_find_layout(t->w, "body"), &k->weight, &k->entity) == TW_OK);
    }
    return move(t, l, k, below(t, CELLS));
}

static int change_as_host(Twin *t, Known *k) {
    const int table = below(t, 3);
    const tw_cell cell = below(t, CELLS);
    if (k->table == DEAD) return 0;
    if (table == GHOSTS && below(t, 2) && !(t->single && is_taken(t, cell, k))) {
        CHECK(tw_set(t->w, k->entity, tw_find_layout(t->w, "pos"), (int32_t[]){cell % WIDTH, cell / WIDTH}) == TW_OK);
        k->cell = cell;
    } else if (!t->single && below(t, 2)) {
        t->known[t->count] = *k;
        CHECK(tw_clone(t->w, k->entity, &t->known[t->count++].entity) == TW_OK);
    } else if (!t->single || k->cell == TW_NO_CELL || !is_taken(t, k->cell, k)) {
        CHECK(tw_move(t->w, k->entity, t->tables[k->table = table]) == TW_OK);
    }
    return 0;
}

static int change(Twin *t, tw_lattice *l, tw_batch *b) {
    const int what = t->count ? below(t, 10) : 0;
    if (what < 3) return spawn(t, l, b);
    Known *k = anyone(t);
    if (what == 3 && k->table != DEAD) {
        CHECK(b ? tw_batch_destroy(b, k->entity) : tw_destroy(t->w, k->entity) == TW_OK);
        k->table = DEAD;
    } else if (what == 4 && stands(k) && !below(t, 4)) {
        CHECK(tw_lattice_remove(l, k->entity) == TW_OK);
        k->cell = TW_NO_CELL;
    } else if (what == 5 && cell_of(k) != TW_NO_CELL) {
        CHECK(tw_lattice_step_randomly(l, k->entity, next_bits(t)) == TW_OK);
        const tw_cell to = tw_lattice_cell_of(l, k->entity);
        CHECK(t->single ? tw_lattice_distance(l, k->cell, to) <= 1 && !is_taken(t, to, k)
                        : tw_lattice_distance(l, k->cell, to) == 1);
        k->cell = to;
    } else {
        return what > 7 && !b ? change_as_host(t, k) : move(t, l, k, below(t, CELLS));
    }
    return 0;
}

static void stir(tw_batch *b) {
    Twin *t = b->context;
    tw_lattice *l = tw_write_lattice(b, "map");
    for (int i = 0, line; i < 20; i++)
        if ((line = change(t, l, b)) || (line = check_area(t, l, tw_batch_ref(b, "body.weight"))))
            tw_fail(b, "line %d", line);
}

/* It only reads the lattice, and still must not find those that it kills. */
static void cull(tw_batch *b) {
    Twin *t = b->context;
    Known *k = anyone(t);
    if (tw_batch_destroy(b, k->entity)) k->table = DEAD;
    for (int i = 0, line; i < 5; i++)
        if ((line = check_area(t, tw_read_lattice(b, "map"), tw_batch_ref(b, "body.weight"))))
            tw_fail(b, "line %d", line);
}

static void define(Twin *t, tw_world *w, bool single) {
    *t = (Twin){.w = w, .single = single};
    tw_component(w, "pos", "x:i32=-1 y:i32=-1");
    tw_component(w, "body", "weight:i32");
    for (int i = 0; i < 3; i++) t->tables[i] = TW_TABLE(w, .name = table_names[i], .components = "pos body");
    t->lattice = TW_LATTICE(w, .name = "map", .width = WIDTH, .height = CELLS / WIDTH, .wrap = "x",
                            .tables = "ants bees", .single = single);
    TW_SYSTEM(w, .name = "stir", .run = stir, .context = t, .kind = TW_TABLE_SYSTEM, .alone = true, .writes = "map",
              .looks_up = "body", .spawns = "ants bees", .destroys = "ants bees ghosts");
    TW_SYSTEM(w, .name = "cull", .run = cull, .context = t, .kind = TW_TABLE_SYSTEM, .alone = true, .reads = "map",
              .looks_up = "body", .destroys = "ants bees ghosts");
}

static void play(Twin *t, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        for (int i = 0; i < 15; i++) {
            assert_int_equal(change(t, t->lattice, NULL), 0);
            if (below(t, 2)) assert_int_equal(check_area(t, t->lattice, tw_ref_to(t->w, "body.weight")), 0);
        }
        expect_ok(t->w, tw_step(t->w, 1));
        for (Known *k = t->known; k < t->known + t->count; k++) {
            int32_t at[2];
            k->has_row = true;
            if (k->table == DEAD) continue;
            expect_ok(t->w, tw_get(t->w, k->entity, tw_find_layout(t->w, "pos"), at));
            assert_int_equal(at[0] < 0 ? TW_NO_CELL : at[0] + WIDTH * at[1], k->cell);
        }
    }
}

static void scenario(tw_world *w, const void *single) {
    static Twin t;
    define(&t, w, *(const bool *)single);
    play(&t, 40);
}

static void it_agrees_with_the_list_on_any_threads(void **state) {
    (void)state;
    expect_one_hash(scenario, &(bool){false});
    expect_one_hash(scenario, &(bool){true});
}

static void a_rollback_and_a_load_go_on_the_same(void **state) {
    (void)state;
    static Twin t, kept;
    char path[] = "/tmp/tickwork-lattice-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    for (int single = 0; single < 2; single++) {
        tw_world *w = TW_WORLD(.seed = 1), *other = TW_WORLD(.seed = 1);
        define(&t, w, single);
        expect_ok(w, tw_keep_ticks(w, 10));
        play(&t, 12);
        kept = t;
        expect_ok(w, tw_save(w, path));
        play(&t, 8);
        const uint64_t hash = tw_hash(w);
        expect_ok(w, tw_rollback(w, 12));
        t = kept;
        play(&t, 8);
        assert_int_equal(tw_hash(w), hash);

        define(&t, other, single);
        play(&t, 2);
        expect_ok(other, tw_load(other, path));
        kept.w = other;
        kept.lattice = t.lattice;
        t = kept;
        play(&t, 8);
        assert_int_equal(tw_hash(other), hash);
        tw_world_free(w);
        tw_world_free(other);
    }
    assert_int_equal(unlink(path), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_agrees_with_the_list_on_any_threads),
                                       cmocka_unit_test(a_rollback_and_a_load_go_on_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
