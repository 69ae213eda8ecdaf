/* Building the k-d tree, and moving its points. */
#include "kd.h"

#include <tickwork/random.h>

double tw_kd_wrapped(const tw_kd *kd, int axis, double v) {
    double origin = kd->origin[axis], extent = kd->extent[axis], top = tw_rounded(kd->narrow, origin + extent);
    v = tw_rounded(kd->narrow, v);
    if (extent == INFINITY || (v >= origin && v < top)) return v;
    if (kd->narrow) v = (float)origin + tw_wrap_f32((float)v - (float)origin, (float)extent);
    else v = origin + tw_wrap_f64(v - origin, extent);
    return v < top ? v : origin;
}

/* ---- Memory ---- */

/* Also a bound on the pairs of nodes. */
static size_t most_leaves(int32_t count) { return (size_t)count / TW_KD_LEAST + 2; }

uint64_t tw_kd_bytes(int32_t count, int64_t rows) {
    uint64_t for_a_leaf = 2 * sizeof(tw_kd_node) + TW_KD_LEAF * sizeof(tw_kd_point) + 4 * sizeof(int32_t);
    return most_leaves(count) * for_a_leaf + (uint64_t)count * sizeof(tw_kd_point) + (uint64_t)rows * sizeof(int64_t);
}

tw_kd_point *tw_kd_begin(tw_kd *kd, void *memory, int32_t count, int32_t rows) {
    size_t leaves = most_leaves(count);
    kd->points = memory;
    kd->spare = kd->points + leaves * TW_KD_LEAF;
    kd->nodes = (tw_kd_node *)(void *)(kd->spare + count);
    kd->place = (int64_t *)(void *)(kd->nodes + 2 * leaves);
    kd->parent = (int32_t *)(void *)(kd->place + rows);
    kd->owner = kd->parent + leaves;
    kd->pairs = (tw_kd_pool){.returned = kd->owner + leaves};
    kd->leaves = (tw_kd_pool){.returned = kd->owner + 2 * leaves};
    for (int32_t row = 0; count < rows && row < rows; row++) kd->place[row] = -1;
    return kd->spare;
}

static int32_t take(tw_kd_pool *pool) {
    return pool->returned_count ? pool->returned[--pool->returned_count] : pool->made++;
}

static void give_back(tw_kd_pool *pool, int32_t number) { pool->returned[pool->returned_count++] = number; }

static int32_t pair_of(int32_t node) { return (node - 1) / 2; }
static int64_t first_place(const tw_kd_node *node) { return (int64_t)node->leaf * TW_KD_LEAF; }

/* ---- Building ---- */

TW_INLINE void widen(tw_kd_node *node, const tw_kd_point *point) {
    for (int axis = 0; axis < 3; axis++) {
        node->low[axis] = point->at[axis] < node->low[axis] ? point->at[axis] : node->low[axis];
        node->high[axis] = point->at[axis] > node->high[axis] ? point->at[axis] : node->high[axis];
    }
    node->lowest_row = point->row < node->lowest_row ? point->row : node->lowest_row;
    node->layers |= point->layers;
}

/* Rows break ties, so points at one place are split like any others, and the lowest rows lie together. */
TW_INLINE bool is_before(const tw_kd_point *a, const tw_kd_point *b, int axis) {
    return (a->at[axis] < b->at[axis]) | ((a->at[axis] == b->at[axis]) & (a->row < b->row));
}

/* The middle one of three that are drawn at random. */
static int32_t choose_pivot(const tw_kd_point *points, int32_t first, int32_t end, int axis) {
    int32_t drawn[3];
    for (uint32_t i = 0; i < 3; i++)
        drawn[i] = first + (int32_t)(tw_random_f64((uint64_t)first, (uint64_t)end, i) * (end - first));
    bool rises = is_before(&points[drawn[0]], &points[drawn[1]], axis);
    if (rises == is_before(&points[drawn[1]], &points[drawn[2]], axis)) return drawn[1];
    return rises == is_before(&points[drawn[0]], &points[drawn[2]], axis) ? drawn[2] : drawn[0];
}

/* Quickselect, which stops at the first pivot that is near enough to the median. Returns where that is. */
static int32_t partition(tw_kd_point *points, int32_t count, int axis) {
    int32_t least = count / 3 > TW_KD_LEAST ? count / 3 : TW_KD_LEAST;
    for (int32_t first = 0, end = count;;) {
        int32_t chosen = choose_pivot(points, first, end, axis), below = first;
        const tw_kd_point pivot = points[chosen];
        points[chosen] = points[end - 1];
        for (int32_t i = first; i < end - 1; i++) {
            tw_kd_point point = points[i];
            points[i] = points[below];
            points[below] = point;
            below += is_before(&point, &pivot, axis);
        }
        points[end - 1] = points[below];
        points[below] = pivot;
        if (below < least) first = below + 1;
        else if (count - below < least) end = below;
        else return below;
    }
}

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic */
static void build(tw_kd *kd, int32_t id, tw_kd_point *points, int32_t count) {
    tw_kd_node node = {.low = {INFINITY, INFINITY, INFINITY},
                       .high = {-INFINITY, -INFINITY, -INFINITY},
                       .count = count,
                       .lowest_row = INT32_MAX};
    for (int32_t i = 0; i < count; i++) widen(&node, &points[i]);
    if (count <= TW_KD_LEAF) {
        node.leaf = take(&kd->leaves);
        kd->owner[node.leaf] = id;
        for (int32_t i = 0; i < count; i++) {
            kd->points[first_place(&node) + i] = points[i];
            kd->place[points[i].row] = first_place(&node) + i;
        }
    } else {
        for (int axis = 1; axis < kd->dims; axis++)
            if (node.high[axis] - node.low[axis] > node.high[node.axis] - node.low[node.axis]) node.axis = axis;
        int32_t below = partition(points, count, node.axis), pair = take(&kd->pairs);
        node.split = points[below].at[node.axis];
        node.children = 2 * pair + 1;
        kd->parent[pair] = id;
        build(kd, node.children, points, below);
        build(kd, node.children + 1, points + below, count - below);
    }
    kd->nodes[id] = node;
}

/* Copies a subtree's points out, gives back all that lies under its root, and returns how many points there were. */
static int32_t take_apart(tw_kd *kd, int32_t id, tw_kd_point *out) {
    const tw_kd_node *node = &kd->nodes[id];
    if (!node->children) {
        memcpy(out, kd->points + first_place(node), (size_t)node->count * sizeof *out);
        give_back(&kd->leaves, node->leaf);
        return node->count;
    }
    give_back(&kd->pairs, pair_of(node->children));
    int32_t count = take_apart(kd, node->children, out);
    return count + take_apart(kd, node->children + 1, out + count);
}
/* NOLINTEND(misc-no-recursion) */

void tw_kd_build(tw_kd *kd, int32_t count) { build(kd, 0, kd->spare, count); }

/* ---- Moving ---- */

static bool is_lopsided(const tw_kd *kd, const tw_kd_node *node) {
    int32_t first = kd->nodes[node->children].count, second = node->count - first;
    int32_t fewer = first < second ? first : second;
    return fewer < TW_KD_LEAST || fewer < node->count / 5;
}

/* Counts a change in a leaf's points in all of the nodes above it, and rebuilds the highest that is then lopsided. */
static void count_upwards(tw_kd *kd, int32_t id, int32_t change) {
    int32_t highest = -1;
    while (id > 0) {
        id = kd->parent[pair_of(id)];
        kd->nodes[id].count += change;
        if (is_lopsided(kd, &kd->nodes[id])) highest = id;
    }
    if (highest >= 0) build(kd, highest, kd->spare, take_apart(kd, highest, kd->spare));
}

/* Finds the leaf for a point, and widens each node on the way to it. */
static int32_t make_way(tw_kd *kd, const tw_kd_point *point) {
    for (int32_t id = 0;;) {
        tw_kd_node *node = &kd->nodes[id];
        widen(node, point);
        if (!node->children) return id;
        double v = point->at[node->axis];
        bool second_has_fewer = kd->nodes[node->children + 1].count < kd->nodes[node->children].count;
        id = node->children + ((v > node->split) | ((v == node->split) & second_has_fewer));
    }
}

static void remove_point(tw_kd *kd, int64_t place) {
    int32_t id = kd->owner[place / TW_KD_LEAF];
    tw_kd_node *leaf = &kd->nodes[id];
    kd->points[place] = kd->points[first_place(leaf) + --leaf->count];
    kd->place[kd->points[place].row] = place;
    count_upwards(kd, id, -1);
}

static void insert_point(tw_kd *kd, const tw_kd_point *point) {
    int32_t id = make_way(kd, point);
    tw_kd_node *leaf = &kd->nodes[id];
    if (leaf->count < TW_KD_LEAF) {
        kd->place[point->row] = first_place(leaf) + leaf->count++;
        kd->points[kd->place[point->row]] = *point;
    } else {
        kd->spare[take_apart(kd, id, kd->spare)] = *point;
        build(kd, id, kd->spare, TW_KD_LEAF + 1);
    }
    count_upwards(kd, id, 1);
}

void tw_kd_move(tw_kd *kd, tw_row row, const double at[3]) {
    int64_t place = kd->place[row];
    const tw_kd_node *leaf = &kd->nodes[kd->owner[place / TW_KD_LEAF]];
    bool stays = true;
    for (int axis = 0; axis < 3; axis++) {
        kd->points[place].at[axis] = at[axis];
        stays &= (at[axis] >= leaf->low[axis]) & (at[axis] <= leaf->high[axis]);
    }
    if (stays) return;
    const tw_kd_point point = kd->points[place];
    remove_point(kd, place);
    insert_point(kd, &point);
}
