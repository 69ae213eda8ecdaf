/* Which points one probe has to be measured against.
 *
 * The walk takes runs of cells outwards from the probe, each only as wide as the limit still allows. Kernels alone
 * decide what is within the limit. The geometry here is in f64 and errs towards looking at more, by margins that cover
 * the rounding of their f32 arithmetic. */
#include "walk.h"

#define DISTANCE_MARGIN 1e-6 /* relative, of a squared distance */
#define EDGE_MARGIN 3e-7     /* relative, of a cell's edge from the frame's origin */
#define SMALL_BOX 3.0        /* a radius of up to so many runs is not worth trimming to a circle */

typedef struct walk {
    const tw_index *index;
    const tw_space_kernels *kernels;
    tw_seeker *probe;
    tw_hits *hits;
    double at[3];    /* the probe, or its image beyond a seam */
    double slack[3]; /* by how much a point may be nearer than it seems from there */
} walk;

static double reach2(const walk *w) { return w->probe->limit2 * (1 + DISTANCE_MARGIN) + TW_UNDERFLOW; }

/* The squared distance on one axis to [low, high]. */
static double gap2(const walk *w, int axis, double low, double high) {
    double below = low - w->at[axis], above = w->at[axis] - high;
    double gap = (below > above ? below : above) - w->slack[axis];
    return gap > 0 ? gap * gap : 0;
}

/* The squared distance to the node's box, over its first `axes` axes. */
static double box_gap2(const walk *w, const tw_node *node, int axes) {
    double sum = 0;
    for (int axis = 0; axis < axes; axis++) sum += gap2(w, axis, node->box.low[axis], node->box.high[axis]);
    return sum;
}

/* The squared distance on one axis to the points in one layer of cells. The outer layers hold all that was clamped. */
static double layer_gap2(const walk *w, const tw_node *node, int axis, int32_t layer) {
    double origin = node->frame.origin[axis], side = node->side[axis];
    bool last = layer == node->frame.cells[axis] - 1;
    return gap2(w, axis, layer == 0 ? node->box.low[axis] : origin + layer * side * (1 - EDGE_MARGIN),
                last ? node->box.high[axis] : origin + (layer + 1) * side * (1 + EDGE_MARGIN));
}

static int32_t cell_at(const walk *w, const tw_node *node, int axis, double offset) {
    return tw_cell_on(&node->frame, axis, (float)(w->at[axis] + offset));
}

static void scan(const walk *w, int32_t first, int32_t end) {
    tw_hits *hits = w->hits;
    if (!hits) {
        w->kernels->scan_nearest(w->index, first, end, w->probe);
        return;
    }
    int64_t needed = hits->count + (end - first) + TW_SPACE_LANES;
    if (needed > hits->capacity) hits->needed = needed > hits->needed ? needed : hits->needed;
    else hits->count += w->kernels->scan_within(w->index, first, end, w->probe, hits->point + hits->count);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the nodes, which build.c bounds */
static void visit_node(const walk *w, const tw_node *node);

/* The cells from `first` to `last`, both included. */
static void visit_run(const walk *w, const tw_node *node, int32_t first, int32_t last) {
    const int32_t *starts = tw_starts_of(w->index, node);
    const tw_node *children = (const tw_node *)w->index->nodes.data + node->first_child;
    int32_t next = starts[first], child = 0;
    for (int32_t end = node->children; child < end;) {
        int32_t middle = child + (end - child) / 2;
        if (children[middle].parent_cell < first) child = middle + 1;
        else end = middle;
    }
    for (; child < node->children && children[child].parent_cell <= last; child++) {
        scan(w, next, children[child].first);
        visit_node(w, &children[child]);
        next = children[child].end;
    }
    scan(w, next, starts[last + 1]);
}

/* The cells whose places on the axes above `axis` make up `outer`, and are `used2` away on those. */
static void visit_layers(const walk *w, const tw_node *node, int axis, int32_t outer, double used2) {
    int32_t cells = node->frame.cells[axis], base = outer * cells;
    if (axis == 0) {
        double half = sqrt(reach2(w) - used2) + w->slack[0];
        int32_t first = base + cell_at(w, node, 0, -half), last = base + cell_at(w, node, 0, half);
        const int32_t *starts = tw_starts_of(w->index, node);
        /* A crowded cell's node counts its own work. */
        int64_t points = starts[last + 1] - starts[first], most = (int64_t)(last - first + 1) * TW_CROWD;
        w->probe->work += 1 + (points < most ? points : most) / TW_SPACE_LANES;
        visit_run(w, node, first, last);
        return;
    }
    double inner2 = box_gap2(w, node, axis);
    int32_t up = cell_at(w, node, axis, 0), down = up - 1;
    while (up < cells || down >= 0) {
        double above2 = up < cells ? layer_gap2(w, node, axis, up) : INFINITY;
        double below2 = down >= 0 ? layer_gap2(w, node, axis, down) : INFINITY;
        double away2 = used2 + (above2 <= below2 ? above2 : below2);
        if (away2 + inner2 > reach2(w)) return;
        visit_layers(w, node, axis - 1, base + (above2 <= below2 ? up++ : down--), away2);
    }
}

/* Every cell that meets the cube around the limit. */
static void visit_box(const walk *w, const tw_node *node) {
    double reach = sqrt(reach2(w));
    int32_t low[3] = {0}, high[3] = {0};
    for (int axis = 0; axis < w->index->dims; axis++) {
        low[axis] = cell_at(w, node, axis, -reach - w->slack[axis]);
        high[axis] = cell_at(w, node, axis, reach + w->slack[axis]);
    }
    for (int32_t z = low[2]; z <= high[2]; z++) {
        for (int32_t y = low[1]; y <= high[1]; y++) {
            int32_t base = (z * node->frame.cells[1] + y) * node->frame.cells[0];
            visit_run(w, node, base + low[0], base + high[0]);
        }
    }
}

/* Lowers the limit of a search for the nearest, with the points that are stored around the probe's own cell. */
static void guess_nearest(const walk *w, const tw_node *node) {
    int32_t cell = 0;
    for (int axis = w->index->dims == 3 ? 2 : 1; axis >= 0; axis--)
        cell = cell * node->frame.cells[axis] + cell_at(w, node, axis, 0);
    int32_t middle = tw_starts_of(w->index, node)[cell], first = middle - 3, end = middle + 5;
    scan(w, first > node->first ? first : node->first, end < node->end ? end : node->end);
}

static bool is_one_place(const tw_box *box) {
    return box->low[0] == box->high[0] && box->low[1] == box->high[1] && box->low[2] == box->high[2];
}

static bool is_small(const walk *w, const tw_node *node) {
    double side = node->frame.cells[1] > 1 ? node->side[1] : node->side[0];
    return reach2(w) < SMALL_BOX * SMALL_BOX * side * side;
}

static void visit_node(const walk *w, const tw_node *node) {
    if (box_gap2(w, node, w->index->dims) > reach2(w)) return;
    if (!w->hits && is_one_place(&node->box)) {
        /* They tie, and are in row order: the first wins, or the second if the first is skipped. */
        scan(w, node->first, node->end - node->first > 2 ? node->first + 2 : node->end);
        return;
    }
    if (!w->hits && !(reach2(w) < node->side[0] * node->side[0])) guess_nearest(w, node);
    if (is_small(w, node)) visit_box(w, node);
    else visit_layers(w, node, w->index->dims - 1, 0, 0);
}
/* NOLINTEND(misc-no-recursion) */

/* Of the hits from `first` on, keeps those to which the short way leads by this image: others list the rest. */
static void keep_own_hits(const walk *w, const int turns[3], int64_t first) {
    tw_hits *hits = w->hits;
    int64_t kept = first;
    for (int64_t i = first; i < hits->count; i++) {
        bool own = true;
        for (int axis = 0; axis < w->index->dims; axis++) {
            float d = w->index->points.at[axis][hits->point[i]] - w->probe->at[axis];
            float half = w->index->extent[axis] / 2;
            own &= (d > half) - (d < -half) == turns[axis];
        }
        hits->point[kept] = hits->point[i];
        kept += own;
    }
    hits->count = kept;
}

static void move_to_image(walk *w, int axis, int turns) {
    double extent = turns ? w->index->extent[axis] : 0;
    w->at[axis] = w->probe->at[axis] + turns * extent;
    w->slack[axis] = extent * TW_SEAM_MARGIN;
}

/* The short way crosses only the seam that is nearer to the probe; at the very middle, rounding may allow either. */
static bool reaches_seam(walk *w, const tw_node *root, int axis, int turns) {
    if (!tw_wraps(w->index, axis)) return false;
    move_to_image(w, axis, turns);
    double away2 = gap2(w, axis, root->box.low[axis], root->box.high[axis]), half = w->index->extent[axis] / 2.0;
    move_to_image(w, axis, 0);
    return away2 <= reach2(w) && away2 <= half * half;
}

void tw_walk(const tw_index *index, const tw_space_kernels *kernels, tw_seeker *probe, tw_hits *hits) {
    const tw_node *root = index->nodes.data;
    walk w = {index, kernels, probe, hits, {probe->at[0], probe->at[1], probe->at[2]}, {0}};
    int64_t first = hits ? hits->count : 0;
    visit_node(&w, root);
    if (!index->wrap) return;

    int low[3] = {0}, high[3] = {0}, turns[3] = {0}, seams = 0;
    for (int axis = 0; axis < index->dims; axis++) {
        low[axis] = -reaches_seam(&w, root, axis, -1);
        high[axis] = reaches_seam(&w, root, axis, 1);
        seams += high[axis] - low[axis];
    }
    if (seams == 0) return;
    if (hits) keep_own_hits(&w, turns, first);
    for (turns[2] = low[2]; turns[2] <= high[2]; turns[2]++) {
        for (turns[1] = low[1]; turns[1] <= high[1]; turns[1]++) {
            for (turns[0] = low[0]; turns[0] <= high[0]; turns[0]++) {
                if (!turns[0] && !turns[1] && !turns[2]) continue;
                for (int axis = 0; axis < index->dims; axis++) move_to_image(&w, axis, turns[axis]);
                first = hits ? hits->count : 0;
                visit_node(&w, root);
                if (hits) keep_own_hits(&w, turns, first);
            }
        }
    }
}
