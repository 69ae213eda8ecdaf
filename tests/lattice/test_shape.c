/* Neighbourhoods against a search, step by step, over the adjacent cells; and what a definition refuses. */
#include "expect.h"

#include <tickwork/lattice.h>

#define MOST 128

static bool is_step(tw_neighbourhood kind, int y, int dx, int dy, int dz) {
    if (kind == TW_HEXAGONAL) return !dz && (dy ? dx == 0 || dx == (y & 1 ? 1 : -1) : true);
    return kind == TW_MOORE || dx * dx + dy * dy + dz * dz == 1;
}

static void count_steps(const tw_lattice *l, tw_cell from, int *steps) {
    const tw_lattice_info *shape = tw_lattice_about(l);
    tw_cell queue[MOST] = {from};
    for (int i = 0; i < MOST; i++) steps[i] = i == from ? 0 : -1;
    for (int head = 0, tail = 1; head < tail; head++) {
        tw_coordinates at = tw_lattice_coordinates(l, queue[head]);
        for (int way = 0; way < 27; way++) {
            int dx = way % 3 - 1, dy = way / 3 % 3 - 1, dz = way / 9 - 1;
            tw_cell next = tw_lattice_cell(l, at.x + dx, at.y + dy, at.z + dz);
            if (next == TW_NO_CELL || steps[next] >= 0 || !is_step(shape->neighbourhood, at.y, dx, dy, dz)) continue;
            steps[next] = steps[queue[head]] + 1;
            queue[tail++] = next;
        }
    }
}

static void check_cell(const tw_lattice *l, tw_cell from) {
    static const int32_t radii[] = {0, 1, 2, 3, 4, INT32_MAX};
    const int32_t cells = tw_lattice_about(l)->cells;
    int steps[MOST];
    count_steps(l, from, steps);
    for (tw_cell to = 0; to < cells; to++) assert_int_equal(tw_lattice_distance(l, from, to), steps[to]);
    for (int r = 0; r < LENGTH(radii); r++) {
        tw_cell around[MOST];
        int seen[MOST] = {0};
        int64_t count = tw_lattice_around(l, from, radii[r], MOST, around);
        for (int64_t i = 0; i < count; i++) seen[around[i]]++;
        for (tw_cell to = 0; to < cells; to++) assert_int_equal(seen[to], to != from && steps[to] <= radii[r]);
        tw_cell picked = tw_lattice_random_around(l, from, radii[r], tw_random_u64(1, (uint64_t)from, (uint32_t)r));
        assert_true(count ? seen[picked] : picked == TW_NO_CELL);
    }
}

static void neighbourhoods_are_the_cells_within_so_many_steps(void **state) {
    (void)state;
    static const int32_t sizes[][3] = {{1, 1, 0}, {2, 2, 0}, {1, 4, 0}, {3, 2, 0},
                                       {4, 6, 0}, {7, 8, 0}, {4, 3, 5}, {2, 1, 2}};
    static const char *const wraps[] = {NULL, "x", "y", "x y z"};
    for (int i = 0; i < LENGTH(sizes) * LENGTH(wraps) * 3; i++) {
        const int32_t *size = sizes[i / 12];
        tw_neighbourhood kind = (tw_neighbourhood)(i % 3);
        if (kind == TW_HEXAGONAL && (size[2] || size[1] % 2)) continue;
        tw_world *w = TW_WORLD(.seed = 1);
        tw_lattice *l = TW_LATTICE(w, .name = "l", .width = size[0], .height = size[1], .depth = size[2],
                                   .neighbourhood = kind, .wrap = wraps[i / 3 % 4]);
        assert_non_null(l);
        for (tw_cell cell = 0; cell < tw_lattice_about(l)->cells; cell++) check_cell(l, cell);
        tw_world_free(w);
    }
}

static void random_cells_around_are_equally_likely(void **state) {
    (void)state;
    for (int kind = 0; kind < 3; kind++) {
        tw_world *w = TW_WORLD(.seed = 1);
        tw_lattice *l =
            TW_LATTICE(w, .name = "l", .width = 4, .height = 6, .neighbourhood = (tw_neighbourhood)kind, .wrap = "x");
        tw_cell around[MOST];
        int seen[MOST] = {0};
        int64_t count = tw_lattice_around(l, 5, 2, MOST, around);
        for (int64_t i = 0; i < 1000 * count; i++)
            seen[tw_lattice_random_around(l, 5, 2, tw_random_u64(2, (uint64_t)i, 0))]++;
        for (int64_t i = 0; i < count; i++) assert_in_range(seen[around[i]], 860, 1140);
        tw_world_free(w);
    }
}

#define expect_no_lattice(status, phrase, ...)                                                                         \
    do {                                                                                                               \
        assert_null(TW_LATTICE(w, .name = "map", __VA_ARGS__));                                                        \
        expect_error(w, tw_world_status(w), status, "\"map\"", phrase);                                                \
        tw_clear_error(w);                                                                                             \
    } while (0)

static void impossible_lattices_are_refused(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 1);
    tw_component(w, "pos", "x:i32 y:i32");
    tw_component(w, "spot", "x:f32 y:f32");
    TW_TABLE(w, .name = "ants", .components = "pos spot");
    expect_no_lattice(TW_ERR_INVALID, "at least 1", .height = 3);
    expect_no_lattice(TW_ERR_LIMIT, "more than", .width = 65536, .height = 65536);
    expect_no_lattice(TW_ERR_INVALID, "no axis", .width = 3, .wrap = "xy");
    expect_no_lattice(TW_ERR_INVALID, "flat", .width = 3, .depth = 2, .neighbourhood = TW_HEXAGONAL);
    expect_no_lattice(TW_ERR_INVALID, "even", .width = 3, .height = 3, .wrap = "y", .neighbourhood = TW_HEXAGONAL);
    expect_no_lattice(TW_ERR_NOT_FOUND, "\"bees\"", .width = 3, .tables = "ants bees");
    expect_no_lattice(TW_ERR_INVALID, "twice", .width = 3, .tables = "ants ants");
    expect_no_lattice(TW_ERR_ABSENT, "x:i32", .width = 3, .tables = "ants", .position = "spot");
    expect_no_lattice(TW_ERR_ABSENT, "z:i32", .width = 3, .depth = 2, .tables = "ants");
    expect_no_lattice(TW_ERR_INVALID, "needs components", .width = 3, .tables = "ants", .cell_table = "soil");
    assert_null(tw_find_lattice(w, "map"));
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(neighbourhoods_are_the_cells_within_so_many_steps),
                                       cmocka_unit_test(random_cells_around_are_equally_likely),
                                       cmocka_unit_test(impossible_lattices_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
