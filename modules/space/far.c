/* A tree of oriented boxes over the points, for probes that are far from them all.
 *
 * Such a probe's circle grazes a line or a curve of points for a long way, and so meets many cells. It would meet many
 * upright boxes too, whose corners stick out. A box that lies along its points is as thin as they are, so a search
 * opens only a few on each level.
 *
 * Most worlds never need the tree, so it is built once the walks since the last rebuild have cost about as much as
 * building it. The thread that sees this builds it, and the others go on walking meanwhile. When that happens depends
 * on timing, but no result does: either way the kernel is offered every point that could be the nearest. */
#include "far.h"

#include "walk.h"

#define LEAF 64                /* points */
#define SEARCH_WORK 32         /* about what one search of the tree costs, in the units of tw_seeker's `work` */
#define BUILD_WORK 4           /* and building it, for each point */
#define DISTANCE_MARGIN 3.5e-7 /* relative, of a squared distance in f32: five roundings */
#define BOX_MARGIN 1e-9        /* of a box's size, for the rounding of its own f64 arithmetic */

typedef struct vector {
    double at[3];
} vector;

typedef struct tree_node {
    vector axes[3]; /* orthonormal */
    double low[3], high[3];
    float origin[3];
    int32_t first, end; /* its points, in the index's `spare` */
    int32_t children;   /* the first of two; 0 for a leaf */
} tree_node;

static double dot(vector a, vector b) { return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2]; }

static vector cross(vector a, vector b) {
    return (vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static vector unit(vector v) {
    double length = sqrt(dot(v, v));
    return (vector){{v.at[0] / length, v.at[1] / length, v.at[2] / length}};
}

/* ---- Building ---- */

static vector offset_of(const tw_index *index, const tree_node *node, int32_t point) {
    vector v = {{0}};
    for (int axis = 0; axis < index->dims; axis++)
        v.at[axis] = (double)index->spare.at[axis][point] - node->origin[axis];
    return v;
}

static void swap_points(const tw_index *index, int32_t a, int32_t b) {
    const tw_points *points = &index->spare;
    for (int axis = 0; axis < index->dims; axis++) {
        float v = points->at[axis][a];
        points->at[axis][a] = points->at[axis][b];
        points->at[axis][b] = v;
    }
    tw_row row = points->row[a];
    points->row[a] = points->row[b];
    points->row[b] = row;
}

/* The coordinate in which the points spread most, and the two at its ends. They are one if all are at one place. */
typedef struct spread {
    int axis;
    int32_t lowest, highest;
} spread;

static spread widest_spread(const tw_index *index, const tree_node *node) {
    spread widest = {0, node->first, node->first};
    double width = 0;
    for (int axis = 0; axis < index->dims; axis++) {
        const float *v = index->spare.at[axis];
        spread s = {axis, node->first, node->first};
        for (int32_t i = node->first; i < node->end; i++) {
            if (v[i] < v[s.lowest]) s.lowest = i;
            if (v[i] > v[s.highest]) s.highest = i;
        }
        if ((double)v[s.highest] - v[s.lowest] <= width) continue;
        width = (double)v[s.highest] - v[s.lowest];
        widest = s;
    }
    return widest;
}

/* The normal of the plane through the first axis and the point that is farthest from it. */
static vector normal_of(const tw_index *index, const tree_node *node, spread s, double length2) {
    vector normal = {{0, 0, 1}};
    if (index->dims == 2) return normal;
    double most = 0;
    for (int32_t i = node->first; i < node->end; i++) {
        vector v = cross(node->axes[0], offset_of(index, node, i));
        if (dot(v, v) <= most) continue;
        most = dot(v, v);
        normal = v;
    }
    if (most > length2 * 1e-10) return unit(normal);
    /* On a line any plane will do, and that product is mostly rounding. */
    vector other = {{0}};
    other.at[(s.axis + 1) % 3] = 1;
    return unit(cross(node->axes[0], other));
}

static void fit_box(const tw_index *index, tree_node *node, spread s) {
    for (int axis = 0; axis < index->dims; axis++) node->origin[axis] = index->spare.at[axis][s.lowest];
    vector along = offset_of(index, node, s.highest);
    node->axes[0] = s.lowest == s.highest ? (vector){{1, 0, 0}} : unit(along);
    node->axes[2] = normal_of(index, node, s, dot(along, along));
    node->axes[1] = cross(node->axes[2], node->axes[0]);
    for (int32_t i = node->first; i < node->end; i++) {
        vector offset = offset_of(index, node, i);
        for (int k = 0; k < index->dims; k++) {
            double v = dot(offset, node->axes[k]);
            node->low[k] = v < node->low[k] ? v : node->low[k];
            node->high[k] = v > node->high[k] ? v : node->high[k];
        }
    }
    double margin = sqrt(dot(along, along)) * BOX_MARGIN;
    for (int k = 0; k < index->dims; k++) {
        node->low[k] -= margin;
        node->high[k] += margin;
    }
}

/* Points at one place tie: the lowest row wins, or the next if that is skipped. */
static void keep_two_lowest_rows(const tw_index *index, tree_node *node) {
    for (int32_t kept = node->first; kept < node->first + 2; kept++)
        for (int32_t i = kept + 1; i < node->end; i++)
            if (index->spare.row[i] < index->spare.row[kept]) swap_points(index, i, kept);
    node->end = node->first + 2;
}

/* Cuts the spread in half, which keeps points at one place together. Returns where the upper half starts. */
static int32_t partition(const tw_index *index, const tree_node *node, spread s) {
    const float *v = index->spare.at[s.axis];
    double middle = ((double)v[s.lowest] + v[s.highest]) / 2;
    int32_t upper = node->first;
    for (int32_t i = node->first; i < node->end; i++)
        if (v[i] < middle) swap_points(index, i, upper++);
    return upper;
}

static bool build_tree(tw_index *index) {
    size_t count = (size_t)index->count;
    for (int axis = 0; axis < index->dims; axis++)
        memcpy(index->spare.at[axis], index->points.at[axis], (count + TW_SPACE_LANES) * sizeof(float));
    memcpy(index->spare.row, index->points.row, count * sizeof(tw_row));
    for (int64_t id = 0, made = 1; id < made; id++) {
        if (made > INT32_MAX - 2 || !tw_index_reserve(index, &index->tree, (uint64_t)(made + 2) * sizeof(tree_node)))
            return false;
        tree_node *nodes = index->tree.data, *node = &nodes[id];
        if (id == 0) *node = (tree_node){.end = index->count};
        spread s = widest_spread(index, node);
        fit_box(index, node, s);
        if (node->end - node->first <= LEAF) continue;
        if (s.lowest == s.highest) {
            keep_two_lowest_rows(index, node);
            continue;
        }
        int32_t upper = partition(index, node, s);
        node->children = (int32_t)made;
        nodes[made++] = (tree_node){.first = node->first, .end = upper};
        nodes[made++] = (tree_node){.first = upper, .end = node->end};
    }
    return true;
}

/* ---- Searching ---- */

typedef struct descent {
    tw_index view; /* for the kernel: its points are the tree's */
    const tree_node *nodes;
    const tw_space_kernels *kernels;
    tw_seeker *probe;
    vector at;    /* the probe, or its image beyond a seam */
    double slack; /* by how much a point may be nearer than it seems from there */
} descent;

static double distance2_to(const descent *d, const tree_node *node) {
    vector offset = {{d->at.at[0] - node->origin[0], d->at.at[1] - node->origin[1], d->at.at[2] - node->origin[2]}};
    double sum = 0;
    for (int k = 0; k < d->view.dims; k++) {
        double v = dot(offset, node->axes[k]), below = node->low[k] - v, above = v - node->high[k];
        double gap = (below > above ? below : above) - d->slack;
        sum += gap > 0 ? gap * gap : 0;
    }
    return sum;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves a spread, which a float allows under 300 times on an axis */
static void descend(const descent *d, const tree_node *node, double distance2) {
    if (distance2 > d->probe->limit2 * (1 + DISTANCE_MARGIN) + TW_UNDERFLOW) return;
    if (!node->children) {
        d->kernels->scan_nearest(&d->view, node->first, node->end, d->probe);
        return;
    }
    const tree_node *children = d->nodes + node->children;
    double to[2] = {distance2_to(d, &children[0]), distance2_to(d, &children[1])};
    int nearer = to[1] < to[0];
    descend(d, &children[nearer], to[nearer]);
    descend(d, &children[!nearer], to[!nearer]);
}

static void search_tree(const tw_index *index, const tw_space_kernels *kernels, tw_seeker *probe) {
    descent d = {.view = {.dims = index->dims, .wrap = index->wrap, .count = index->count, .points = index->spare},
                 .nodes = index->tree.data,
                 .kernels = kernels,
                 .probe = probe};
    memcpy(d.view.extent, index->extent, sizeof index->extent);
    /* Each digit of `image` in base 3 is the turn on one axis: none, up or down. */
    int images = !index->wrap ? 1 : index->dims == 2 ? 9 : 27;
    for (int image = 0; image < images; image++) {
        d.slack = 0; /* infinite for a turn on an axis that does not wrap */
        for (int axis = 0, digits = image; axis < index->dims; axis++, digits /= 3) {
            double extent = digits % 3 ? index->extent[axis] : 0;
            d.at.at[axis] = probe->at[axis] + (digits % 3 == 1 ? extent : -extent);
            d.slack += extent * TW_SEAM_MARGIN;
        }
        if (d.slack < INFINITY) descend(&d, d.nodes, distance2_to(&d, d.nodes));
    }
}

bool tw_nearest_far(const tw_index *index, const tw_space_kernels *kernels, tw_seeker *probe) {
    tw_index *shared = (tw_index *)index; /* readers change only the tree, and its two atomics order that */
    if (atomic_load_explicit(&shared->has_tree, memory_order_acquire)) {
        search_tree(index, kernels, probe);
        return true;
    }
    tw_walk(index, kernels, probe, NULL);
    int64_t excess = probe->work - SEARCH_WORK, budget = (int64_t)index->count * BUILD_WORK;
    if (excess <= 0) return true;
    int64_t before = atomic_fetch_add_explicit(&shared->excess_work, excess, memory_order_relaxed);
    if (before >= budget || before + excess < budget) return true;
    if (!build_tree(shared)) return false;
    atomic_store_explicit(&shared->has_tree, true, memory_order_release);
    return true;
}
