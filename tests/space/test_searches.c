/* Filters, boxes, the k nearest, f64, wrap by axis and moving points, a batch and a probe at a time, against a loop
 * over every point. */
#include "scene.h"

#define MOST 2600 /* over a row system's batch, so that threads share the probes */
#define SIDE 40

typedef struct body {
    double at[3];
    float narrow[3];
    uint32_t layers;
} body;

typedef struct trial {
    uint64_t seed, draws;
    int dims, count;
    bool narrow, wrap[3], filtered;
    double origin;
    tw_isa isa;
    body bodies[MOST];
    int64_t found;
} trial;

static double draw(trial *t) { return tw_random_f64(t->seed, t->draws++, 0); }
static int below(trial *t, int limit) { return (int)(draw(t) * limit); }
static double rounded(const trial *t, double v) { return t->narrow ? (float)v : v; }
static bool is_marked(int row) { return row % 3 != 1; }
static bool is_hidden(int row) { return row % 7 == 2; }
static bool is_in_grid(const trial *t, int row) { return !t->filtered || (is_marked(row) && !is_hidden(row)); }

/* Whole numbers make ties, and a heap makes long lists. */
static double anywhere(trial *t, int kind) {
    double v = kind % 4 == 0 ? below(t, SIDE) : kind % 4 == 1 ? draw(t) * 1e-3 : draw(t) * (SIDE - 0.01);
    return rounded(t, t->origin + v);
}

static int by_distance(const void *first, const void *second) {
    const tw_neighbour *a = first, *b = second;
    return a->distance2 != b->distance2 ? (a->distance2 > b->distance2) * 2 - 1 : a->row - b->row;
}

static int loop_over_all(trial *t, const tw_probe *p, tw_neighbour *out) {
    int count = 0;
    for (tw_row row = 0; row < t->count; row++) {
        double d[3] = {0}, sum = 0, radius = rounded(t, p->radius);
        bool counts = is_in_grid(t, row) && row != p->self && (!p->masked || (t->bodies[row].layers & p->mask));
        for (int axis = 0; axis < t->dims; axis++) {
            d[axis] = rounded(t, t->bodies[row].at[axis] - p->at[axis]);
            if (t->wrap[axis] && 2 * fabs(d[axis]) > SIDE) d[axis] = rounded(t, d[axis] - copysign(SIDE, d[axis]));
            sum = rounded(t, sum + rounded(t, d[axis] * d[axis]));
            counts &= !p->box || fabs(d[axis]) <= p->box[axis];
        }
        if (counts && sum <= rounded(t, radius * radius)) out[count++] = (tw_neighbour){row, sum, d[0], d[1], d[2]};
    }
    if (p->k) qsort(out, (size_t)count, sizeof *out, by_distance);
    t->found += count;
    return p->k && count > p->k ? p->k : count;
}

static bool are_same(tw_neighbour a, tw_neighbour b) {
    return a.row == b.row && a.distance2 == b.distance2 && a.dx == b.dx && a.dy == b.dy && a.dz == b.dz;
}

static tw_neighbour nearest_of(const tw_neighbour *all, int count) {
    tw_neighbour best = {.row = TW_NO_ROW, .distance2 = INFINITY};
    for (int i = 0; i < count; i++) best = all[i].distance2 < best.distance2 ? all[i] : best;
    return best;
}

static tw_probe some_shape(trial *t) {
    static const double box[] = {3, 0.5, 7}, radii[] = {0, 1, 2.1, 5};
    tw_probe p = {.radius = radii[below(t, 4)], .masked = below(t, 2)};
    if (below(t, 4) == 0) p.box = box;
    if (below(t, 4) == 0) p.k = 1 + below(t, 9);
    if ((p.box || p.k) && below(t, 2)) p.radius = INFINITY;
    return p;
}

static uint32_t some_layers(trial *t) {
    static const uint32_t choices[] = {0, 1, 1, 2, 4, 6, 8, 15, 1u << 31, ~1u};
    return choices[below(t, 10)];
}

static bool one_probe_agrees(trial *t, const tw_grid *grid, const tw_probe *p, const tw_neighbour *wanted, int count) {
    static tw_neighbour got[MOST];
    bool agrees = tw_grid_count(grid, p) == count && tw_grid_neighbours(grid, p, count / 2, got) == count &&
                  tw_grid_neighbours(grid, p, t->count, got) == count &&
                  are_same(tw_grid_nearest(grid, p), nearest_of(wanted, count));
    for (int k = 0; k < count && agrees; k++) agrees = are_same(got[k], wanted[k]);
    return agrees;
}

static double real_at(const trial *t, const void *values, int64_t i) {
    return !values ? 0 : t->narrow ? ((const float *)values)[i] : ((const double *)values)[i];
}

typedef struct lists {
    const int64_t *start;
    const tw_row *row, *nearest;
    const void *distance2, *dx, *dy, *dz, *least;
} lists;

static lists search_batch(const trial *t, tw_batch *b, double radius, double far, const tw_probes *probes) {
    if (t->narrow) {
        tw_neighbours n = tw_within(b, "grid", (float)radius, probes);
        tw_nearest_rows one = tw_nearest(b, "grid", (float)far, probes);
        return (lists){n.start, n.row, one.row, n.distance2, n.dx, n.dy, n.dz, one.distance2};
    }
    tw_neighbours_f64 n = tw_within_f64(b, "grid", radius, probes);
    tw_nearest_rows_f64 one = tw_nearest_f64(b, "grid", far, probes);
    return (lists){n.start, n.row, one.row, n.distance2, n.dx, n.dy, n.dz, one.distance2};
}

static void check_batch(trial *t, tw_batch *b, const tw_grid *grid) {
    static uint32_t masks[MOST];
    static double values[MOST];
    static tw_neighbour wanted[MOST];
    tw_probe p = some_shape(t);
    uint32_t shared = below(t, 2) ? some_layers(t) : 0;
    for (int i = 0; i < t->count; i++) masks[i] = shared ? shared : some_layers(t);
    for (int i = 0; i < t->count; i++) values[i] = draw(t);
    const tw_probes *probes = TW_PROBES(.skip_self = true, .masks = p.masked ? masks : NULL, .box = p.box, .k = p.k);
    double far = below(t, 2) ? INFINITY : p.radius;
    lists got = search_batch(t, b, p.radius, far, probes);
    const int64_t *counts = tw_count_within(b, "grid", p.radius, probes);
    const double *sums = tw_sum_within(b, "grid", p.radius, probes, TW_F64, values);
    p.skip_self = true;
    for (int i = 0; i < b->count; i += 1 + below(t, t->count / 20 + 1)) {
        memcpy(p.at, t->bodies[i].at, sizeof p.at);
        p.self = i;
        p.mask = masks[i];
        int count = loop_over_all(t, &p, wanted);
        bool agrees = one_probe_agrees(t, grid, &p, wanted, count) && counts[i] == count &&
                      got.start[i + 1] - got.start[i] == count;
        double sum = 0;
        for (int64_t k = 0, at = got.start[i]; k < count && agrees; k++, at++) {
            sum += values[wanted[k].row];
            agrees =
                are_same(wanted[k], (tw_neighbour){got.row[at], real_at(t, got.distance2, at), real_at(t, got.dx, at),
                                                   real_at(t, got.dy, at), real_at(t, got.dz, at)});
        }
        tw_probe wider = p;
        wider.radius = far;
        wider.k = 0;
        tw_neighbour best = nearest_of(wanted, loop_over_all(t, &wider, wanted));
        if (!agrees || sum != sums[i] || got.nearest[i] != best.row || real_at(t, got.least, i) != best.distance2)
            tw_fail(b, "seed %d: probe %d differs", (int)t->seed, i);
    }
}

static void read_only(tw_batch *b) {
    for (int round = 0; round < 2; round++) check_batch(b->context, b, tw_read_grid(b, "grid"));
}

/* Some trials move every point onto a line, in order, which is the worst for a tree's balance. */
static void move_about(tw_batch *b) {
    static tw_neighbour wanted[MOST];
    trial *t = b->context;
    tw_grid *grid = tw_write_grid(b, "grid");
    for (int row = 0; row < b->count; row++) {
        double *at = t->bodies[row].at;
        int kind = below(t, 4);
        for (int axis = 0; axis < t->dims; axis++) at[axis] = t->seed % 3 ? anywhere(t, kind) : t->origin + row / 128.0;
        tw_grid_move(grid, row, at[0] + (t->wrap[0] && kind == 0 ? SIDE : 0), at[1], at[2]);
        if (row % 64 || !is_in_grid(t, row)) continue;
        tw_probe p = tw_grid_probe(grid, row, 3);
        if (!one_probe_agrees(t, grid, &p, wanted, loop_over_all(t, &p, wanted))) tw_fail(b, "move %d differs", row);
    }
    check_batch(t, b, grid);
}

static tw_world *world_of(trial *t, int32_t threads) {
    static tw_entity entities[MOST];
    tw_world *w = TW_WORLD(.threads = threads, .always_split = true, .isa = t->isa);
    tw_component(w, "wide", "x:f64 y:f64 z:f64");
    tw_component(w, "pos", "x:f32 y:f32 z:f32");
    tw_component(w, "team", "bits:u32");
    tw_layout marked = tw_component(w, "marked", NULL), hidden = tw_component(w, "hidden", "for:i32");
    tw_table table = TW_TABLE(w, .name = "points", .components = "wide pos team", .optional = "marked hidden");
    for (int row = 0; row < t->count; row++) {
        body *each = &t->bodies[row];
        *each = (body){.layers = some_layers(t)};
        for (int axis = 0; axis < t->dims; axis++) each->narrow[axis] = (float)(each->at[axis] = anywhere(t, row % 11));
        assert_ok(w, tw_spawn(w, table, tw_find_layout(w, "team"), &each->layers, &entities[row]));
        assert_ok(w, tw_set(w, entities[row], tw_find_layout(w, "wide"), each->at));
        assert_ok(w, tw_set(w, entities[row], tw_find_layout(w, "pos"), each->narrow));
        if (is_marked(row)) assert_ok(w, tw_attach(w, entities[row], marked, NULL));
        if (is_hidden(row)) assert_ok(w, tw_attach(w, entities[row], hidden, NULL));
    }
    const char *positions[2][2] = {{"wide.x wide.y", "wide"}, {"pos.x pos.y", "pos"}};
    assert_ok(w, TW_GRID(w, .name = "grid", .table = "points", .position = positions[t->narrow][t->dims - 2],
                         .wrap_axes = {t->wrap[0], t->wrap[1], t->wrap[2]}, .origin = {t->origin, t->origin, t->origin},
                         .extent = {SIDE, SIDE, SIDE}, .with = t->filtered ? "marked" : NULL,
                         .without = t->filtered ? "hidden" : NULL, .layers = "team.bits"));
    return w;
}

static void every_search_agrees_with_the_loop(void **state) {
    (void)state;
    static trial t;
    int64_t found = 0;
    for (uint64_t seed = 0; seed < 48; seed++) {
        t = (trial){.seed = seed, .dims = seed & 2 ? 3 : 2, .narrow = seed & 1, .filtered = seed & 4};
        t.count = seed < 2 || seed == 5 ? MOST : seed == 6 || seed == 7 ? (int)seed - 6 : below(&t, 300);
        t.origin = t.narrow ? -8 : 1e9; /* where f32 could not tell the points apart */
        for (int axis = 0; axis < t.dims; axis++) t.wrap[axis] = below(&t, 2);
        tw_world *w = world_of(&t, seed % 5 ? 2 : 1);
        TW_SYSTEM(w, .name = "before", .kind = TW_TABLE_SYSTEM, .reads = "wide pos grid", .run = read_only,
                  .context = &t);
        TW_SYSTEM(w, .name = "move", .kind = TW_TABLE_SYSTEM, .writes = "wide pos grid", .run = move_about,
                  .context = &t);
        TW_SYSTEM(w, .name = "after", .kind = TW_TABLE_SYSTEM, .reads = "wide pos grid", .run = read_only,
                  .context = &t);
        assert_ok(w, tw_step(w, 1));
        found += t.found;
        tw_world_free(w);
    }
    assert_true(found > 100000);
}

/* The first radius sets the bins. The largest is over half of the torus. */
static void search_between_moves(tw_batch *b) {
    static const double radii[] = {2, 1, 3.3, 0.01, 9, 21};
    static tw_neighbour wanted[MOST], got[MOST];
    trial *t = b->context;
    tw_grid *grid = tw_write_grid(b, "grid");
    for (int turn = 0; turn < 3 * t->count; turn++) {
        const int row = below(t, t->count), kind = below(t, 20) ? 2 * below(t, 2) : 1;
        double *at = t->bodies[row].at;
        for (int axis = 0; axis < t->dims; axis++) at[axis] = anywhere(t, kind);
        tw_grid_move(grid, row, at[0], at[1], at[2]);
        if (turn % 32 || !is_in_grid(t, row)) continue;
        const tw_probe p = tw_grid_probe(grid, row, radii[(b->tick + (turn % 128 == 96)) % 6]);
        const int count = loop_over_all(t, &p, wanted);
        bool agrees = tw_grid_neighbours(grid, &p, MOST, got) == count;
        for (int k = 0; k < count && agrees; k++) agrees = are_same(got[k], wanted[k]);
        if (!agrees) tw_fail(b, "seed %d: turn %d differs", (int)t->seed, turn);
    }
}

static void moving_points_are_found_on_each_instruction_set(void **state) {
    (void)state;
    static const tw_isa isas[] = {TW_ISA_SCALAR, TW_ISA_AVX2, TW_ISA_AUTO};
    static trial t;
    for (uint64_t seed = 0; seed < 24; seed++) {
        t = (trial){.seed = seed, .dims = seed & 2 ? 3 : 2, .narrow = seed & 1, .filtered = seed & 4};
        t.count = seed % 5 ? 513 + below(&t, 200) : 512;
        t.origin = t.narrow ? -8 : 1e9;
        t.isa = tw_isa_supported(isas[seed % 3]) ? isas[seed % 3] : TW_ISA_AUTO;
        for (int axis = 0; axis < t.dims; axis++) t.wrap[axis] = below(&t, 3);
        tw_world *w = world_of(&t, 1);
        TW_SYSTEM(w, .name = "move", .kind = TW_TABLE_SYSTEM, .writes = "wide pos grid", .run = search_between_moves,
                  .context = &t);
        assert_ok(w, tw_step(w, 6));
        assert_true(t.found > 1000);
        tw_world_free(w);
    }
}

/* ---- A grid follows its filters, and history ---- */

static void count_all(tw_batch *b) {
    tw_probe probe = {.radius = INFINITY, .masked = true, .mask = 1};
    *(int32_t *)b->context = tw_grid_count(tw_read_grid(b, "grid"), &probe);
}

static int32_t counted(tw_world *w) {
    int32_t count = -1;
    assert_ok(w, TW_QUERY(w, .run = count_all, .context = &count));
    return count;
}

static void a_grid_follows_components_and_layers(void **state) {
    (void)state;
    static trial t = {.dims = 2, .narrow = true, .filtered = true};
    tw_world *w = world_of(&t, 1);
    tw_entity e;
    assert_ok(w, tw_spawn(w, tw_find_table(w, "points"), tw_find_layout(w, "team"), &(uint32_t){1}, &e));
    assert_int_equal(counted(w), 0);
    assert_ok(w, tw_attach(w, e, tw_find_layout(w, "marked"), NULL));
    assert_int_equal(counted(w), 1);
    assert_ok(w, tw_attach(w, e, tw_find_layout(w, "hidden"), NULL));
    assert_int_equal(counted(w), 0);
    assert_ok(w, tw_detach(w, e, tw_find_layout(w, "hidden")));
    assert_int_equal(counted(w), 1);
    assert_ok(w, tw_set(w, e, tw_find_layout(w, "team"), &(uint32_t){2}));
    assert_int_equal(counted(w), 0);
    tw_world_free(w);
}

static void flee(tw_batch *b) {
    tw_grid *grid = tw_write_grid(b, "grid");
    for (tw_row row = 0; row < b->count; row++) {
        tw_probe p = tw_grid_probe(grid, row, INFINITY);
        tw_neighbour n = tw_grid_nearest(grid, &p);
        tw_grid_move(grid, row, p.at[0] - n.dx, p.at[1] - n.dy, 0);
    }
}

static void moves_go_through_a_rollback(void **state) {
    (void)state;
    static trial t = {.dims = 2, .count = 200, .wrap = {true, true}};
    tw_world *w = world_of(&t, 2);
    TW_SYSTEM(w, .name = "flee", .kind = TW_TABLE_SYSTEM, .writes = "wide grid", .run = flee);
    assert_ok(w, tw_keep_ticks(w, 8));
    uint64_t hashes[2][4];
    for (int round = 0; round < 2; round++) {
        for (int tick = 0; tick < 4; tick++) {
            assert_ok(w, tw_step(w, 1));
            hashes[round][tick] = tw_hash(w);
        }
        assert_ok(w, tw_rollback(w, 0));
    }
    assert_memory_equal(hashes[0], hashes[1], sizeof hashes[0]);
    assert_true(hashes[0][2] != hashes[0][3]);
    tw_world_free(w);
}

/* ---- Refusals ---- */

static void search_badly(tw_batch *b) {
    const tw_grid *grid = tw_read_grid(b, "grid");
    const float one[] = {1};
    switch (*(int *)b->context) {
    case 0: tw_nearest(b, "grid", 1, NULL); break;
    case 1: tw_count_within(b, "grid", 1, TW_PROBES(.count = 1, .x = one, .y = one)); break;
    case 2: tw_within_f64(b, "grid", 1, TW_PROBES(.k = -1)); break;
    case 3: tw_within_f64(b, "grid", 1, TW_PROBES(.box = (double[]){1, NAN})); break;
    case 4: tw_sum_within(b, "grid", 1, NULL, TW_I32, one); break;
    case 5: tw_grid_probe(grid, 9, 1); break;
    case 6: tw_grid_probe(grid, 1, 1); break;
    case 7: tw_grid_count(grid, &(tw_probe){.at = {0, INFINITY}}); break;
    case 8: tw_grid_move((tw_grid *)grid, 0, 1, 1, 0); break;
    default: tw_count_within(b, "plain", 1, TW_PROBES(.masks = (uint32_t[]){1, 1, 1}));
    }
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    static trial t = {.dims = 2, .count = 3, .filtered = true};
    tw_world *w = world_of(&t, 1);
    TW_GRID(w, .name = "plain", .table = "points");
    const char *texts[] = {"tw_nearest_f64", "x64",        "k is -1",      "along y",         "TW_F32 or TW_F64",
                           "no row 9",       "leaves out", "y = infinity", "only being read", "has no layers"};
    for (int i = 0; i < 10; i++) {
        assert_int_equal(TW_QUERY(w, .tables = "points", .run = search_badly, .context = &i), TW_ERR_FAILED);
        assert_error_says(w, texts[i]);
    }
#define GRID(...) TW_DESC(tw_grid_desc, .name = "g", .table = "points", __VA_ARGS__)
    const tw_grid_desc *descs[] = {GRID(.with = "team"), GRID(.layers = "team.flags"), GRID(.layers = "pos.x"),
                                   GRID(.position = "pos.x pos.y", .wrap_axes = {[2] = true})};
    const char *causes[] = {"no optional component", "no field \"team.flags\"", "u8, u16 or u32", "no third axis"};
    for (int i = 0; i < 4; i++) {
        tw_clear_error(w);
        assert_int_not_equal(tw_define_grid(w, descs[i]), TW_OK);
        assert_error_says(w, causes[i]);
    }
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_search_agrees_with_the_loop),
        cmocka_unit_test(moving_points_are_found_on_each_instruction_set),
        cmocka_unit_test(a_grid_follows_components_and_layers),
        cmocka_unit_test(moves_go_through_a_rollback),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
