/* A network against a scan of a plain list of edges, under seeded random operations by the host and by systems. */
#include "configurations.h"
#include "disk.h"
#include "expect.h"

#include <math.h>
#include <stdlib.h>
#include <tickwork/binding.h>
#include <tickwork/network.h>

enum { MOST_NODES = 40, MOST_EDGES = 2000, TICKS = 40 };

typedef struct Edge {
    tw_entity source, target, handle;
} Edge;

typedef struct Twin {
    tw_world *w;
    bool directed;
    tw_table people, ghosts, ties;
    uint64_t draws;
    tw_entity nodes[MOST_NODES]; /* some are dead or null */
    Edge edges[MOST_EDGES];
    int count;
} Twin;

static uint32_t below(Twin *t, uint32_t bound) { return tw_random_below(1, t->draws++, 0, bound); }
/* The first is a hub. */
static tw_entity any_node(Twin *t) { return t->nodes[below(t, 5) ? below(t, MOST_NODES) : 0]; }

/* The people's own come first, then by slot, then by the slot of the edge. */
static int by_order(const void *x, const void *y) {
    const Edge *a = x, *b = y;
    uint64_t first = a->source.bits << 32 | tw_slot_of(a->handle),
             second = b->source.bits << 32 | tw_slot_of(b->handle);
    return (first > second) - (first < second);
}

/* Each has the neighbour as its target, and the neighbour's rank as its source. */
static int scan(const Twin *t, tw_entity node, bool reversed, Edge *out) {
    int count = 0;
    for (const Edge *e = t->edges; e < t->edges + t->count; e++) {
        bool leaves = tw_same(e->source, node) && !(t->directed && reversed);
        if (!leaves && !(tw_same(e->target, node) && (!t->directed || reversed))) continue;
        tw_entity other = leaves ? e->target : e->source;
        uint64_t rank = tw_slot_of(other) + (tw_table_of(other).id == t->people.id ? 0 : 1000);
        out[count++] = (Edge){{rank}, other, e->handle};
    }
    qsort(out, (size_t)count, sizeof *out, by_order);
    return count;
}

static bool lists_agree(const Twin *t, const tw_network *n) {
    Edge found[MOST_EDGES];
    for (int i = 0; i < 2 * MOST_NODES; i++) {
        const tw_network *way = i % 2 ? tw_network_reversed(n) : n;
        tw_entity node = t->nodes[i / 2];
        int count = scan(t, node, i % 2, found);
        tw_network_prefetch(way, 2, (tw_entity[]){node, TW_NULL});
        tw_adjacent near = tw_network_neighbours(way, node);
        if (near.count != count) return false;
        for (int k = 0; k < count; k++)
            if (!tw_same(near.nodes[k], found[k].target) || !tw_same(near.edges[k], found[k].handle)) return false;
        tw_entity picked = tw_network_pick(way, node, (uint64_t)1 << 63);
        if (!tw_same(picked, count ? found[count / 2].target : TW_NULL)) return false;
        if (count && !tw_same(tw_network_edge(way, node, found[0].target), found[0].handle)) return false;
    }
    return true;
}

static int forget(Twin *t, tw_entity a, tw_entity b) {
    int before = t->count;
    for (int i = t->count; i-- > 0;) {
        Edge e = t->edges[i];
        if ((tw_same(e.source, a) && tw_same(e.target, b)) ||
            (!t->directed && tw_same(e.source, b) && tw_same(e.target, a)))
            t->edges[i] = t->edges[--t->count];
    }
    return before - t->count;
}

static void forget_the_dead(Twin *t) {
    for (int i = t->count; i-- > 0;)
        if (!tw_alive(t->w, t->edges[i].source) || !tw_alive(t->w, t->edges[i].target))
            t->edges[i] = t->edges[--t->count];
}

/* `b` is NULL between ticks. */
static bool edit(Twin *t, tw_network *n, tw_batch *b) {
    tw_entity from = any_node(t), to = any_node(t), edge;
    bool live = b ? tw_batch_alive(b, from) && tw_batch_alive(b, to) : tw_alive(t->w, from) && tw_alive(t->w, to);
    if (!live) return tw_network_link(n, from, to, NULL) != TW_OK;
    if (below(t, 3) == 0) return tw_network_unlink(n, from, to) == (forget(t, from, to) ? TW_OK : TW_ERR_NOT_FOUND);
    double weight = (double)below(t, 100) / 7;
    if (tw_network_link_many(n, 1, &from, &to, (const void *[]){NULL, NULL, &weight}, &edge) != TW_OK) return false;
    t->edges[t->count++] = (Edge){from, to, edge};
    return true;
}

static void rewire(tw_batch *b) {
    Twin *t = b->context;
    tw_network *n = tw_write_network(b, "ties");
    tw_entity *node = &t->nodes[below(t, MOST_NODES)];
    if (!tw_batch_alive(b, *node)) *node = *tw_entities(tw_batch_spawn(b, "people"));
    for (int i = 0; i < 24; i++) require(b, edit(t, n, b));
    require(b, lists_agree(t, n));
    if (below(t, 3) == 0) tw_batch_destroy(b, t->nodes[1 + below(t, MOST_NODES - 1)]);
}

static void look_before_the_commit(tw_batch *b) {
    const Twin *t = b->context;
    const tw_network *n = tw_read_network(b, "ties");
    for (int i = 0; i < t->count; i++) {
        const Edge *e = &t->edges[i];
        require(b, !tw_is_null(tw_network_edge(n, e->source, e->target)));
    }
    require(b, lists_agree(t, n));
}

static void average(tw_batch *b) {
    const tw_network *n = tw_read_network(b, "ties");
    tw_network_terms terms = {.value_name = "mind.view", .weight_name = "tie.weight"};
    tw_network_sum_many(n, b, b->count, tw_entities(b), &terms, tw_write_f64(b, "mind.heard"));
}

static void shift_views(tw_batch *b) {
    float *view = tw_write_f32(b, "mind.view");
    const uint64_t *keys = tw_random_keys(b);
    for (int64_t i = 0; i < b->count; i++) view[i] = i % 5 ? tw_random_f32(b->random, keys[i], 0) - 0.5f : 0;
}

static void check_sums(const Twin *t, const tw_network *n, bool weighted) {
    int64_t rows = tw_rows(t->w, t->people), counts[MOST_NODES];
    tw_entity nodes[MOST_NODES];
    double sums[MOST_NODES], least[MOST_NODES], most[MOST_NODES], weights[MOST_EDGES];
    float views[MOST_NODES];
    Edge found[MOST_EDGES];
    tw_copy_entities(t->w, t->people, 0, rows, nodes);
    tw_copy_column(t->w, t->people, 0, 0, rows, views);
    tw_copy_column(t->w, t->ties, 2, 0, t->count, weights);
    tw_network_terms named = {.value_name = "mind.view", .weight_name = weighted ? "tie.weight" : NULL};
    tw_network_terms terms = {views, TW_F32, weighted ? weights : NULL, TW_F64, NULL, NULL};
    expect_ok(t->w, tw_network_sum_many(n, NULL, rows, NULL, &named, sums));
    expect_ok(t->w, tw_network_min_many(n, NULL, rows, NULL, &terms, least));
    expect_ok(t->w, tw_network_max_many(n, NULL, rows, nodes, &named, most));
    expect_ok(t->w, tw_network_count_many(n, NULL, rows, NULL, &named, counts));
    for (int64_t i = 0; i < rows; i++) {
        double sum = 0, low = INFINITY, high = -INFINITY;
        int64_t count = 0;
        for (int k = 0, degree = scan(t, nodes[i], false, found); k < degree; k++) {
            tw_row row, edge_row;
            if (tw_current_table(t->w, found[k].target, &row).id != t->people.id) continue;
            tw_current_table(t->w, found[k].handle, &edge_row);
            double term = (double)views[row] * (weighted ? weights[edge_row] : 1);
            sum += term, low = fmin(low, term), high = fmax(high, term), count += term != 0;
        }
        assert_true(sums[i] == sum && least[i] == low && most[i] == high && counts[i] == count);
        assert_true(tw_network_sum(n, nodes[i], &terms) == sum && tw_network_min(n, nodes[i], &terms) == low);
        assert_true(tw_network_max(n, nodes[i], &terms) == high && tw_network_count(n, nodes[i], &terms) == count);
    }
}

static void check(Twin *t, const tw_network *n) {
    forget_the_dead(t);
    assert_int_equal(tw_rows(t->w, t->ties), t->count);
    assert_true(lists_agree(t, n));
    check_sums(t, n, below(t, 2));
}

/* What the host does to the tables without telling the network. */
static void meddle(Twin *t) {
    tw_world *w = t->w;
    tw_entity *node = &t->nodes[below(t, MOST_NODES)], other = any_node(t);
    Edge *edge = &t->edges[below(t, (uint32_t)t->count)];
    uint32_t what = below(t, 7);
    if (!tw_alive(w, *node)) expect_ok(w, tw_spawn(w, what % 2 ? t->people : t->ghosts, TW_NO_LAYOUT, NULL, node));
    else if (what == 0) expect_ok(w, tw_destroy(w, *node));
    else if (what == 1) expect_ok(w, tw_move(w, *node, below(t, 2) ? t->people : t->ghosts));
    else if (what == 2) expect_ok(w, tw_sort(w, t->people));
    else if (!t->count || !tw_alive(w, other)) return;
    else if (what == 3) expect_ok(w, tw_destroy(w, edge->handle)), *edge = t->edges[--t->count];
    else if (what == 4) edge->target = other, expect_ok(w, tw_set(w, edge->handle, tw_find_layout(w, "edge"), edge));
    else t->edges[t->count] = *edge, expect_ok(w, tw_clone(w, edge->handle, &t->edges[t->count++].handle));
    forget_the_dead(t);
}

static tw_network *define(tw_world *w, Twin *t) {
    t->w = w;
    tw_component(w, "mind", "view:f32 heard:f64");
    tw_component(w, "tie", "weight:f64");
    tw_component(w, "pale", NULL);
    t->ghosts = TW_TABLE(w, .name = "ghosts", .components = "pale");
    t->people = TW_TABLE(w, .name = "people", .components = "mind", .sort_by = "mind.view");
    tw_network *n = TW_NETWORK(w, .name = "ties", .table = "people", .components = "tie", .directed = t->directed);
    t->ties = tw_network_about(n)->edges;
    TW_SYSTEM(w, .name = "shift", .run = shift_views, .writes = "mind.view");
    TW_SYSTEM(w, .name = "average", .run = average, .reads = "ties", .writes = "mind.heard",
              .looks_up = "mind.view tie.weight");
    TW_SYSTEM(w, .name = "rewire", .run = rewire, .context = t, .kind = TW_TABLE_SYSTEM, .writes = "ties",
              .spawns = "people", .destroys = "people ghosts");
    TW_SYSTEM(w, .name = "look", .run = look_before_the_commit, .context = t, .kind = TW_TABLE_SYSTEM, .reads = "ties");
    expect_ok(w, tw_build(w));
    return n;
}

static void play(Twin *t, tw_network *n, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        for (int i = 0; i < 4; i++) {
            meddle(t);
            assert_true(edit(t, n, NULL));
        }
        if (below(t, 2)) check(t, n);
        expect_ok(t->w, tw_step(t->w, 1));
        forget_the_dead(t);
        if (below(t, 2)) check(t, n);
    }
}

static void scenario(tw_world *w, const void *directed) {
    static Twin t, halfway;
    t = (Twin){.directed = directed != NULL};
    test_disk disk = {0};
    use_disk(w, &disk);
    tw_network *n = define(w, &t);
    tw_spawn_many(w, t.people, MOST_NODES - 8, TW_NO_LAYOUT, NULL, t.nodes);
    expect_ok(w, tw_keep_ticks(w, TICKS));
    play(&t, n, TICKS / 2);
    halfway = t;
    expect_ok(w, tw_save(w, "half"));
    play(&t, n, TICKS / 2);
    assert_true(t.count > 2 * TW_STAMP_ROWS);
    uint64_t hash = tw_hash(w);

    expect_ok(w, tw_rollback(w, TICKS / 2));
    t = halfway;
    play(&t, n, TICKS / 2);
    assert_int_equal(tw_hash(w), hash);

    tw_world *other = TW_WORLD(.seed = CONFIGURATIONS_SEED);
    use_disk(other, &disk);
    t = halfway;
    n = define(other, &t);
    expect_ok(other, tw_load(other, "half"));
    play(&t, n, TICKS / 2);
    assert_int_equal(tw_hash(other), hash);
    tw_world_free(other);
    disk_wipe(&disk);
}

static void agrees_when_undirected(void **state) { expect_one_hash(scenario, *state); }
static void agrees_when_directed(void **state) { expect_one_hash(scenario, (const void *)state); }

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_when_undirected),
                                       cmocka_unit_test(agrees_when_directed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
