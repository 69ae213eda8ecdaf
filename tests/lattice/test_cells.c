/* Sums, diffusion, life-like rules and paths, each against a slow twin on seeded random lattices. */
#include "configurations.h"
#include "expect.h"

#include <math.h>
#include <stdio.h>
#include <tickwork/cells.h>

enum { MOST = 4096, TRIALS = 300 };

typedef struct Trial {
    const tw_lattice *l;
    int32_t cells, radius;
    uint64_t state;
} Trial;

static int32_t below(Trial *t, int32_t end) { return (int32_t)(tw_mix(++t->state) % (uint64_t)end); }

static void on_random_lattices(tw_system_fn *check) {
    for (int trial = 0; trial < TRIALS; trial++) {
        Trial t = {.state = (uint64_t)trial << 32};
        tw_world *w = TW_WORLD(.isa = trial % 2 ? TW_ISA_AUTO : TW_ISA_SCALAR);
        tw_neighbourhood kind = (tw_neighbourhood)below(&t, 3);
        bool wide = trial % 50 == 0, solid = !wide && kind != TW_HEXAGONAL && below(&t, 3) == 0;
        bool wrap_y = below(&t, 2);
        int32_t width = wide                       ? 1030
                        : trial % 4 == 1 && !solid ? 70 + below(&t, 20)
                                                   : 1 + below(&t, solid ? 6 : 13),
                height = 1 + below(&t, wide ? 2 : 9);
        if (kind == TW_HEXAGONAL && wrap_y) height += height % 2;
        int32_t depth = solid ? 2 + below(&t, 4) : 1;
        char wrap[8];
        (void)snprintf(wrap, sizeof wrap, "%s %s %s", below(&t, 2) ? "x" : "", wrap_y ? "y" : "",
                       solid && below(&t, 2) ? "z" : "");
        t.l = TW_LATTICE(w, .name = "land", .width = width, .height = height, .depth = depth, .neighbourhood = kind,
                         .wrap = wrap);
        t.cells = width * height * depth;
        t.radius = wide ? 70 : 1 + below(&t, 1 + below(&t, 8));
        expect_ok(w, tw_world_status(w));
        expect_ok(w, TW_QUERY(w, .run = check, .context = &t));
        tw_world_free(w);
    }
}

static void put(tw_type type, void *values, int32_t at, int32_t value) {
#define PUT(suffix, T, code)                                                                                           \
    if (type == (code)) ((T *)values)[at] = (T)value;
    TW_NUMBER_TYPES(PUT)
    PUT(bool, bool, TW_BOOL)
}

static void check_sums(tw_batch *b) {
    Trial *t = b->context;
    static int64_t plain[MOST], values[MOST], sums[MOST];
    static tw_cell around[MOST];
    tw_type type = (tw_type)(TW_I8 + below(t, TW_BOOL));
    bool floats = type == TW_F32 || type == TW_F64, is_unsigned = type >= TW_U8 && type <= TW_U64;
    for (tw_cell c = 0; c < t->cells; c++) {
        plain[c] = type == TW_BOOL ? below(t, 2) : below(t, 256) - (is_unsigned ? 0 : 128);
        put(type, values, c, (int32_t)plain[c]);
    }
    tw_lattice_neighbour_sums(t->l, b, t->radius, type, values, floats ? TW_F64 : TW_I64, sums);
    for (tw_cell c = 0; c < t->cells; c++) {
        int64_t sum = 0, count = tw_lattice_around(t->l, c, t->radius, MOST, around);
        for (int64_t k = 0; k < count; k++) sum += plain[around[k]];
        double real;
        memcpy(&real, &sums[c], sizeof real);
        require(b, floats ? real == (double)sum : sums[c] == sum);
    }
}

static void check_diffusion(tw_batch *b) {
    Trial *t = b->context;
    static double values[MOST], twin[MOST];
    static float singles[MOST];
    static tw_cell around[MOST];
    double rate = below(t, 5) / 4.0, total = 0;
    int64_t most = 1;
    for (tw_cell c = 0; c < t->cells; c++) {
        total += twin[c] = values[c] = singles[c] = (float)(below(t, 2) * below(t, 100));
        int64_t count = tw_lattice_around(t->l, c, t->radius, 0, NULL);
        most = count > most ? count : most;
    }
    for (tw_cell c = 0; c < t->cells; c++) {
        double share = values[c] * rate / (double)most;
        for (int64_t k = tw_lattice_around(t->l, c, t->radius, MOST, around); k-- > 0;)
            twin[around[k]] += share, twin[c] -= share;
    }
    tw_lattice_diffuse(t->l, b, t->radius, TW_F64, values, rate);
    tw_lattice_diffuse(t->l, b, t->radius, TW_F32, singles, rate);
    for (tw_cell c = 0; c < t->cells; c++) {
        require(b, fabs(values[c] - twin[c]) < 1e-9 && values[c] >= 0 && singles[c] == (float)values[c]);
        total -= values[c];
    }
    require(b, fabs(total) < 1e-7);
}

static void check_generation(tw_batch *b) {
    Trial *t = b->context;
    static bool before[MOST], alive[MOST];
    static tw_cell around[MOST];
    int32_t half = (int32_t)tw_lattice_around(t->l, t->cells / 2, t->radius, 0, NULL) / 2;
    int32_t born[] = {half, 256 + half + 1}, survives[] = {below(t, 4), half + 1, half - half / 2};
    for (tw_cell c = 0; c < t->cells; c++) before[c] = alive[c] = below(t, 2);
    tw_lattice_evolve(t->l, b, t->radius, alive, &(tw_life_rule){2, 3, born, survives});
    for (tw_cell c = 0; c < t->cells; c++) {
        int32_t sum = 0;
        for (int64_t k = tw_lattice_around(t->l, c, t->radius, MOST, around); k-- > 0;) sum += before[around[k]];
        const int32_t *counts = before[c] ? survives : born;
        require(b, alive[c] == (sum == counts[0] || sum == counts[1] || (before[c] && sum == counts[2])));
    }
}

typedef struct Best {
    double cost;
    int32_t steps;
    tw_cell next;
} Best;

/* Bellman and Ford's method, with the ties of cells.h. */
static void relax_all(const Trial *t, const float *costs, const bool *walls, int count, const tw_cell *goals,
                      Best *best) {
    for (tw_cell c = 0; c < t->cells; c++) best[c] = (Best){INFINITY, 0, TW_NO_CELL};
    for (int i = 0; i < count; i++)
        if (!walls[goals[i]] && !isinf(costs[goals[i]])) best[goals[i]].cost = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (int32_t turn = 0; turn < 2 * t->cells; turn++) {
            tw_cell c = turn < t->cells ? turn : 2 * t->cells - 1 - turn, around[26];
            if (walls[c] || isinf(costs[c])) continue;
            for (int64_t k = tw_lattice_around(t->l, c, 1, 26, around); k-- > 0;) {
                Best old = best[c],
                     via = {best[around[k]].cost + costs[around[k]], best[around[k]].steps + 1, around[k]};
                bool wins_tie = via.steps < old.steps || (via.steps == old.steps && via.next < old.next);
                if (via.cost < old.cost || (via.cost == old.cost && wins_tie)) best[c] = via, changed = true;
            }
        }
    }
}

static void check_paths(tw_batch *b) {
    Trial *t = b->context;
    static float costs[MOST];
    static bool walls[MOST];
    static Best best[MOST];
    static double distances[MOST];
    static tw_cell next[MOST];
    for (tw_cell c = 0; c < t->cells; c++) {
        bool may_block = t->cells < 1000;
        costs[c] = may_block && below(t, 9) == 0 ? INFINITY : (float)below(t, 3);
        walls[c] = may_block && below(t, 9) == 0;
    }
    tw_terrain terrain = {TW_F32, costs, walls, below(t, 2) ? 0 : 1 + below(t, 6)};
    tw_cell goals[] = {below(t, t->cells), below(t, t->cells), below(t, t->cells)};
    for (int count = 3; count > 0; count -= 2) {
        relax_all(t, costs, walls, count, goals, best);
        for (tw_cell c = 0; c < t->cells; c++)
            if (terrain.limit > 0 && best[c].cost > terrain.limit) best[c] = (Best){INFINITY, 0, TW_NO_CELL};
        tw_lattice_distances(t->l, b, &terrain, count, goals, distances, next);
        for (tw_cell c = 0; c < t->cells; c++) require(b, distances[c] == best[c].cost && next[c] == best[c].next);
    }
    tw_pathfinder *finder = tw_lattice_pathfinder(t->l, b);
    for (int i = 0; i < 10; i++) {
        tw_cell at = below(t, t->cells);
        tw_path path = tw_lattice_path(finder, &terrain, at, goals[0]);
        require(b, path.cost == best[at].cost && path.found == !isinf(path.cost) && path.length == best[at].steps);
        for (int32_t k = 0; k < path.length; at = path.cells[k++]) require(b, path.cells[k] == best[at].next);
    }
}

static void agrees_with_the_twins(void **state) {
    (void)state;
    on_random_lattices(check_sums);
    on_random_lattices(check_diffusion);
    on_random_lattices(check_generation);
    on_random_lattices(check_paths);
}

enum { LARGE = 240000 };

static void sum_both_ways(tw_batch *b) {
    static int32_t values[LARGE], apart[LARGE];
    for (int32_t c = 0; c < LARGE; c++) values[c] = (int32_t)(tw_mix((uint64_t)c) % 1000);
    tw_lattice_neighbour_sums(b->context, b, 2, TW_I32, values, TW_I32, apart);
    tw_lattice_neighbour_sums(b->context, b, 2, TW_I32, values, TW_I32, values);
    require(b, memcmp(values, apart, sizeof values) == 0);
}

static void results_replace_values_only_once_those_are_read(void **state) {
    (void)state;
    static const int32_t sizes[][3] = {{600, 400, 1}, {20000, 12, 1}, {LARGE, 1, 1}, {150, 100, 16}};
    for (int i = 0; i < 2 * LENGTH(sizes); i++) {
        const int32_t *size = sizes[i / 2];
        tw_world *w = TW_WORLD(.threads = 1 + i % 2);
        tw_lattice *l = TW_LATTICE(w, .name = "land", .width = size[0], .height = size[1], .depth = size[2],
                                   .neighbourhood = TW_VON_NEUMANN, .wrap = "x y z");
        expect_ok(w, tw_world_status(w));
        expect_ok(w, TW_QUERY(w, .run = sum_both_ways, .context = l));
        tw_world_free(w);
    }
}

/* ---- In a world ---- */

enum { WIDTH = 260, HEIGHT = 260, WALKERS = 40 };

static void weather(tw_batch *b) {
    const tw_lattice *l = b->context;
    float *heat = tw_write_f32(b, "ground.heat");
    bool *alive = tw_write_bool(b, "ground.alive");
    for (int64_t i = 0; b->tick == 0 && i < b->count; i++) {
        heat[i] = (float)(tw_mix((uint64_t)i) % 1000) / 7;
        alive[i] = tw_mix((uint64_t)i) % 3 == 0;
    }
    tw_lattice_diffuse(l, b, 1, TW_F32, heat, 0.3);
    tw_lattice_evolve(l, b, 1, alive, &(tw_life_rule){1, 2, (int32_t[]){3}, (int32_t[]){2, 3}});
    tw_lattice_neighbour_sums(l, b, 2, TW_BOOL, alive, TW_U8, tw_write_u8(b, "ground.crowd"));
}

static tw_cell start_of(int64_t row) { return (tw_cell)(row * 701); }
static tw_cell goal_of(int64_t row) { return start_of(row) + 7 * WIDTH + 5; }

static void plan(tw_batch *b) {
    tw_terrain terrain = {.type = TW_F32, .costs = tw_lookup_f32(b, "ground.heat")};
    tw_pathfinder *finder = tw_lattice_pathfinder(b->context, b);
    tw_ref steps = tw_batch_ref(b, "route.steps");
    for (int64_t i = 0; i < b->count; i++) {
        tw_path path = tw_lattice_path(finder, &terrain, start_of(b->first + i), goal_of(b->first + i));
        require(b, path.length >= 7);
        tw_ref_assign(steps, tw_entities(b)[i], path.length, path.cells);
    }
}

static void plan_together(tw_batch *b) {
    tw_terrain terrain = {.type = TW_F32, .costs = tw_lookup_f32(b, "ground.heat")};
    tw_cell starts[WALKERS], goals[WALKERS];
    for (int i = 0; i < WALKERS; i++) starts[i] = start_of(i), goals[i] = goal_of(i);
    tw_lists many = tw_lattice_path_many(tw_lattice_pathfinder(b->context, b), &terrain, WALKERS, starts, goals, NULL);
    tw_lists each = tw_batch_lists(b, "route.steps", TW_READS);
    require(b, memcmp(many.offsets, each.offsets, (WALKERS + 1) * sizeof(int64_t)) == 0);
    require(b, memcmp(many.elements, each.elements, (size_t)each.offsets[WALKERS] * sizeof(tw_cell)) == 0);
}

static void scenario(tw_world *w, const void *context) {
    (void)context;
    tw_component(w, "ground", "heat:f32 alive:bool crowd:u8");
    tw_component(w, "route", "steps:i32[]");
    tw_table walkers = TW_TABLE(w, .name = "walkers", .components = "route");
    tw_lattice *l =
        TW_LATTICE(w, .name = "land", .width = WIDTH, .height = HEIGHT, .wrap = "x", .components = "ground");
    TW_SYSTEM(w, .name = "weather", .run = weather, .context = l, .kind = TW_TABLE_SYSTEM, .tables = "land",
              .writes = "ground");
    TW_SYSTEM(w, .name = "plan", .run = plan, .context = l, .writes = "route", .looks_up = "ground.heat");
    TW_SYSTEM(w, .name = "together", .run = plan_together, .context = l, .kind = TW_TABLE_SYSTEM, .tables = "walkers",
              .reads = "route", .looks_up = "ground.heat");
    expect_ok(w, tw_spawn_many(w, walkers, WALKERS, TW_NO_LAYOUT, NULL, NULL));
    expect_ok(w, tw_step(w, 2));
}

static void gives_one_hash(void **state) {
    (void)state;
    expect_one_hash(scenario, NULL);
}

static void short_path(tw_batch *b) {
    tw_path path = tw_lattice_path(tw_lattice_pathfinder(b->context, b), &(tw_terrain){0}, 5000, 5009);
    require(b, path.found && path.length == 9 && path.cost == 9 && path.cells[8] == 5009);
}

static void a_path_needs_no_memory_for_the_lattice(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.memory_limit = 4 << 20);
    tw_lattice *l = TW_LATTICE(w, .name = "land", .width = 30000, .height = 30000);
    expect_ok(w, tw_world_status(w));
    expect_ok(w, TW_QUERY(w, .run = short_path, .context = l));
    tw_world_free(w);
}

/* ---- Refusals, on a line of three cells ---- */

typedef struct Mistake {
    const tw_lattice *l;
    int number;
} Mistake;

static void make_mistake(tw_batch *b) {
    const Mistake *m = b->context;
    const tw_lattice *l = m->l;
    double reals[3] = {1, m->number == 6 ? NAN : -1, 1}, out[3];
    int64_t longs[3] = {INT64_MAX, 0, 1};
    tw_terrain terrain = {.type = TW_F64, .costs = reals};
    switch (m->number) {
    case 0: tw_lattice_neighbour_sums(l, b, 1, TW_U8, (uint8_t[]){200, 0, 56}, TW_U8, out); break;
    case 1: tw_lattice_neighbour_sums(l, b, 1, TW_I64, longs, TW_I64, longs); break;
    case 2: tw_lattice_neighbour_sums(l, b, 1, TW_F64, reals, TW_I64, longs); break;
    case 3: tw_lattice_neighbour_sums(l, b, 0, TW_F64, reals, TW_F64, out); break;
    case 4: tw_lattice_diffuse(l, b, 1, TW_F64, reals, NAN); break;
    case 5: tw_lattice_diffuse(l, b, 1, TW_I64, longs, 0.5); break;
    case 6: tw_lattice_distances(l, b, &terrain, 0, NULL, out, NULL); break;
    case 7: tw_lattice_path(tw_lattice_pathfinder(l, b), &terrain, 0, 2); break;
    case 8: tw_lattice_path(tw_lattice_pathfinder(l, b), &terrain, 0, 3); break;
    default:
        tw_lattice_neighbour_sums(l, b, 1, TW_I64, longs, TW_U64, longs);
        require(b, (uint64_t)longs[1] == (uint64_t)INT64_MAX + 1);
    }
}

static void refuses_by_name(void **state) {
    (void)state;
    static const char *const words[] = {
        "(1, 0, 0) does not fit u8", "does not fit i64", "f64 into i64",    "radius",           "rate",
        "cannot diffuse i64",        "(1, 0, 0) is nan", "(1, 0, 0) is -1", "goal 3 is no cell"};
    tw_world *w = tw_world_new(NULL);
    Mistake m = {TW_LATTICE(w, .name = "land", .width = 3), 0};
    for (; m.number < LENGTH(words); m.number++)
        expect_error(w, TW_QUERY(w, .run = make_mistake, .context = &m), TW_ERR_INVALID, "\"land\"", words[m.number]);
    expect_ok(w, TW_QUERY(w, .run = make_mistake, .context = &m));
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_twins), cmocka_unit_test(gives_one_hash),
                                       cmocka_unit_test(results_replace_values_only_once_those_are_read),
                                       cmocka_unit_test(a_path_needs_no_memory_for_the_lattice),
                                       cmocka_unit_test(refuses_by_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
