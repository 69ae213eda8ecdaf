/* Searching the k-d tree with one probe.
 *
 * The distance to a node's box is worked out by the same operations as that to a point. Each of them is monotonic, so
 * it is a lower bound with no margin for rounding. */
#include "kd.h"

#define MAX_DEPTH 100 /* a child has at most four fifths of its parent's points */

typedef struct seeker {
    double at[3], box[3], extent[3];
    double limit2;
    tw_row limit_row; /* at exactly `limit2`, only rows below this one count */
    tw_row skip;
    uint32_t mask, unmasked;
    int32_t k; /* if above 0, `out` is a heap of the nearest so far, with the furthest on top */
    int32_t count, room;
    int32_t enough; /* the search ends once it has counted so many */
    tw_neighbour *out;
} seeker;

TW_INLINE double lesser(double a, double b) { return a < b ? a : b; }
TW_INLINE double greater(double a, double b) { return a > b ? a : b; }

/* ---- A heap, by distance and then row ---- */

TW_INLINE bool is_further(const tw_neighbour *a, double distance2, tw_row row) {
    return (a->distance2 > distance2) | ((a->distance2 == distance2) & (a->row > row));
}

/* Fills the hole at `at`, moving it down as far as need be. */
static void sift_down(tw_neighbour *heap, int32_t count, int64_t at, double distance2, tw_row row) {
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_further(&heap[child + 1], heap[child].distance2, heap[child].row);
        if (!is_further(&heap[child], distance2, row)) break;
        heap[at].distance2 = heap[child].distance2;
        heap[at].row = heap[child].row;
    }
    heap[at].distance2 = distance2;
    heap[at].row = row;
}

static void make_heap(tw_neighbour *items, int32_t count) {
    for (int32_t i = count / 2 - 1; i >= 0; i--) sift_down(items, count, i, items[i].distance2, items[i].row);
}

static void sort_by_distance(tw_neighbour *items, int32_t count) {
    make_heap(items, count);
    for (int32_t end = count - 1; end > 0; end--) {
        tw_neighbour last = items[end];
        items[end] = items[0];
        sift_down(items, end, 0, last.distance2, last.row);
    }
}

/* Keeps only the rows. */
static void sort_by_row(tw_isa isa, tw_neighbour *items, int32_t count) {
    if (count > TW_MAX_RANKED) {
        for (int32_t i = 0; i < count; i++) items[i].distance2 = 0;
        sort_by_distance(items, count);
        return;
    }
    tw_row rows[TW_MAX_RANKED + TW_SPACE_LANES];
    int32_t ranks[TW_MAX_RANKED + TW_SPACE_LANES];
    memset(rows + count, 0, TW_SPACE_LANES * sizeof *rows);
    for (int32_t i = 0; i < count; i++) rows[i] = items[i].row;
    tw_space_kernels_for(isa)->rank(rows, count, ranks);
    for (int32_t i = 0; i < count; i++) items[ranks[i]].row = rows[i];
}

static void offer(seeker *s, double distance2, tw_row row) {
    if (distance2 > s->limit2 || (distance2 == s->limit2 && row > s->limit_row)) return;
    if (s->count == s->k) {
        sift_down(s->out, s->count, 0, distance2, row);
    } else {
        s->out[s->count++] = (tw_neighbour){.row = row, .distance2 = distance2};
        if (s->count < s->k) return;
        make_heap(s->out, s->count);
    }
    s->limit2 = s->out[0].distance2;
    s->limit_row = s->out[0].row;
}

/* ---- The descent. Inlining fixes `narrow` and `dims`. ---- */

/* No point of the node is nearer than this; NaN if none of them can count. */
TW_INLINE double distance2_to(const seeker *s, const tw_kd_node *node, bool narrow, int dims) {
    double sum = 0;
    bool counts = (node->layers & s->mask) | s->unmasked;
    for (int axis = 0; axis < dims; axis++) {
        double below = tw_rounded(narrow, node->low[axis] - s->at[axis]);
        double above = tw_rounded(narrow, s->at[axis] - node->high[axis]);
        double around = tw_rounded(narrow, s->extent[axis] + lesser(below, above));
        double gap = greater(lesser(greater(below, above), around), 0);
        counts &= gap <= s->box[axis];
        sum = tw_rounded(narrow, sum + tw_rounded(narrow, gap * gap));
    }
    return counts ? sum : NAN;
}

TW_INLINE void scan(seeker *s, const tw_kd_point *points, int32_t count, bool narrow, int dims) {
    double distance2[TW_KD_LEAF];
    tw_row rows[TW_KD_LEAF];
    int32_t found = 0;
    for (const tw_kd_point *p = points; p < points + count; p++) {
        double sum = 0;
        bool counts = (((p->layers & s->mask) | s->unmasked) != 0) & (p->row != s->skip);
        for (int axis = 0; axis < dims; axis++) {
            double direct = fabs(tw_rounded(narrow, p->at[axis] - s->at[axis]));
            double d = lesser(direct, tw_rounded(narrow, s->extent[axis] - direct));
            counts &= fabs(d) <= s->box[axis];
            sum = tw_rounded(narrow, sum + tw_rounded(narrow, d * d));
        }
        distance2[found] = sum;
        rows[found] = p->row;
        found += counts & (sum <= s->limit2);
    }
    /* NOLINTBEGIN(clang-analyzer-core.*): `found` rises by at most one for each that is written */
    if (s->k) {
        for (int32_t i = 0; i < found; i++) offer(s, distance2[i], rows[i]);
        return;
    }
    for (int32_t i = 0; found <= s->room - s->count && i < found; i++) s->out[s->count + i].row = rows[i];
    /* NOLINTEND(clang-analyzer-core.*) */
    s->count += found;
}

TW_INLINE void descend(const tw_kd *kd, seeker *s, bool narrow, int dims) {
    struct {
        const tw_kd_node *node;
        double distance2;
    } stack[MAX_DEPTH + 1];
    stack[0].node = kd->nodes;
    stack[0].distance2 = 0;
    for (int top = 1; top > 0 && s->count < s->enough;) {
        const tw_kd_node *node = stack[--top].node;
        double distance2 = stack[top].distance2;
        if (distance2 > s->limit2 || (distance2 == s->limit2 && node->lowest_row > s->limit_row)) continue;
        if (!node->children) {
            scan(s, kd->points + (int64_t)node->leaf * TW_KD_LEAF, node->count, narrow, dims);
            continue;
        }
        const tw_kd_node *children = kd->nodes + node->children;
        double to[2] = {distance2_to(s, &children[0], narrow, dims), distance2_to(s, &children[1], narrow, dims)};
        int last = (to[1] > to[0]) | ((to[1] == to[0]) & (children[1].lowest_row > children[0].lowest_row));
        for (int i = 0; i < 2; i++) {
            stack[top].node = &children[last ^ i];
            stack[top].distance2 = to[last ^ i];
            top += to[last ^ i] <= s->limit2;
        }
    }
}

/* Fills in the offsets and distances of the rows that were found. */
TW_INLINE void measure(const tw_kd *kd, const seeker *s, bool narrow, int dims) {
    for (tw_neighbour *n = s->out; n < s->out + s->count; n++) {
        const tw_kd_point *p = &kd->points[kd->place[n->row]];
        double d[3] = {0}, sum = 0;
        for (int axis = 0; axis < dims; axis++) {
            double direct = tw_rounded(narrow, p->at[axis] - s->at[axis]);
            d[axis] = tw_rounded(narrow, tw_short_way_f64(direct, s->extent[axis]));
            sum = tw_rounded(narrow, sum + tw_rounded(narrow, d[axis] * d[axis]));
        }
        *n = (tw_neighbour){n->row, sum, d[0], d[1], d[2]};
    }
}

TW_INLINE void find(const tw_kd *kd, tw_isa isa, seeker *s, bool narrow, int dims) {
    descend(kd, s, narrow, dims);
    if (s->count == 0 || s->count > s->room) return;
    if (s->k) sort_by_distance(s->out, s->count);
    else sort_by_row(isa, s->out, s->count);
    measure(kd, s, narrow, dims);
}

static void run(const tw_kd *kd, tw_isa isa, seeker *s) {
    if (kd->narrow && kd->dims == 2) find(kd, isa, s, true, 2);
    else if (kd->narrow) find(kd, isa, s, true, 3);
    else if (kd->dims == 2) find(kd, isa, s, false, 2);
    else find(kd, isa, s, false, 3);
}

int32_t tw_kd_search(const tw_kd *kd, tw_isa isa, const tw_probe *probe, int32_t room, tw_neighbour *out) {
    double radius = tw_rounded(kd->narrow, probe->radius);
    seeker s = {.limit2 = tw_rounded(kd->narrow, radius * radius),
                .limit_row = INT32_MAX,
                .skip = probe->skip_self ? probe->self : TW_NO_ROW,
                .mask = probe->mask,
                .unmasked = !probe->masked,
                .k = probe->k,
                .room = room,
                .enough = INT32_MAX,
                .out = out};
    for (int axis = 0; axis < kd->dims; axis++) {
        s.at[axis] = tw_kd_wrapped(kd, axis, probe->at[axis]);
        s.box[axis] = probe->box ? tw_rounded(kd->narrow, probe->box[axis]) : INFINITY;
        s.extent[axis] = kd->extent[axis];
    }
    if (s.k > room) {
        /* There may be no room for the heap, so count first. */
        seeker counter = s;
        counter.k = counter.room = 0;
        counter.enough = s.k;
        run(kd, isa, &counter);
        if (counter.count > room) return counter.count < s.k ? counter.count : s.k;
    }
    run(kd, isa, &s);
    return s.count;
}
