/* The kernels of the index. Each loop is written once and compiled for each instruction set: the compiler vectorises
 * the plain ones, and the others take their vector step from lanes.h as an argument, which is inlined. */
#include "lanes.h"

/* Floats' bits rise with their magnitude, and as signed integers the negative ones come first. A minimum of integers
 * vectorises as it is. */
TW_INLINE void range(const float *values, int64_t count, float *low, float *high) {
    int32_t least = INT32_MAX, most = INT32_MIN;
    uint32_t most_negative = 0;
    for (int64_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        least = bits < least ? bits : least;
        most = bits > most ? bits : most;
        most_negative = (uint32_t)bits > most_negative ? (uint32_t)bits : most_negative;
    }
    const uint32_t ends[2] = {least < 0 ? most_negative : (uint32_t)least, (uint32_t)(most < 0 ? least : most)};
    memcpy(low, &ends[0], sizeof *low);
    memcpy(high, &ends[1], sizeof *high);
}

TW_INLINE void cells(tw_frame frame, int32_t dims, tw_coordinates points, int32_t count, int32_t shift,
                     int32_t *restrict keys) {
    const float *x = points.at[0], *y = points.at[1], *z = points.at[2];
    if (dims == 2) {
        for (int32_t i = 0; i < count; i++)
            keys[i] = (tw_cell_on(&frame, 1, y[i]) * frame.cells[0] + tw_cell_on(&frame, 0, x[i])) >> shift;
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t run = tw_cell_on(&frame, 2, z[i]) * frame.cells[1] + tw_cell_on(&frame, 1, y[i]);
        keys[i] = (run * frame.cells[0] + tw_cell_on(&frame, 0, x[i])) >> shift;
    }
}

TW_INLINE void roughen(tw_frame frame, const float *x, const float *y, int32_t count, uint32_t *restrict out) {
    const float scale = tw_rough_scale(&frame);
    for (int32_t i = 0; i < count; i++) out[i] = tw_rough_place(&frame, scale, x[i], y[i]);
}

TW_INLINE int32_t offsets(int32_t *counts, int32_t count, int32_t base, sum_fn *sum) {
    int32_t most = 0, i = 0;
    for (int32_t k = 0; k < count; k++) most = counts[k] > most ? counts[k] : most;
    for (; i + LANES <= count; i += LANES) base += sum(counts + i, base);
    for (; i < count; i++) {
        int32_t own = counts[i];
        counts[i] = base;
        base += own;
    }
    return most;
}

TW_INLINE uint32_t first_lanes(int32_t count) { return (1u << (count < LANES ? count : LANES)) - 1; }

TW_INLINE void scan_nearest(const tw_index *index, int32_t first, int32_t end, tw_seeker *probe, measure_fn *measure) {
    uint64_t best = pack(probe->limit2, probe->best);
    for (; first < end; first += LANES) {
        float distance2[LANES];
        uint32_t mask = measure(index, first, probe, distance2) & first_lanes(end - first);
        if (!mask) continue;
        for (; mask; mask &= mask - 1) {
            int32_t lane = lowest_lane(mask);
            best = better(best, distance2[lane], index->points.row[first + lane], probe->skip);
        }
        unpack(best, &probe->limit2, &probe->best);
    }
}

TW_INLINE int32_t scan_within(const tw_index *index, int32_t first, int32_t end, const tw_seeker *probe, int32_t *out,
                              measure_fn *measure, list_fn *list) {
    int32_t count = 0;
    for (; first < end; first += LANES) {
        float distance2[LANES];
        count += list(measure(index, first, probe, distance2) & first_lanes(end - first), first, out + count);
    }
    return count;
}

#define FETCH_ABOVE 131072 /* points; a smaller index stays in the cache */
#define LONGEST_RUN 64     /* points; among more, a walk is quicker */

/* Each probe of a block is tested against two runs of `width` cells, which are the same if it meets only one. */
typedef struct tests {
    uint32_t width;
    uint32_t place[TW_CLOSE_BLOCK];                        /* rough */
    uint32_t lower[TW_CLOSE_BLOCK], upper[TW_CLOSE_BLOCK]; /* each run's first cell, and later its first point */
    uint32_t lower_end[TW_CLOSE_BLOCK], upper_end[TW_CLOSE_BLOCK];
    uint32_t hard[TW_CLOSE_BLOCK];          /* not zero if they are too long, or its reach goes beyond them */
    uint32_t marks[TW_CLOSE_BLOCK + LANES]; /* zero if nothing is in reach */
} tests;

/* Lists the indices of the flags that are not zero. Both arrays have room for LANES more. */
TW_INLINE int32_t list_flags(uint32_t *flags, int32_t count, int32_t *out, list_fn *list) {
    int32_t found = 0;
    memset(flags + count, 0, LANES * sizeof *flags);
    for (int32_t i = 0; i < count; i += LANES) {
        uint32_t mask = 0;
        KEEP_LOOP
        for (int lane = 0; lane < LANES; lane++) mask |= lane_bit[lane] & (0 - (uint32_t)(flags[i + lane] != 0));
        found += list(mask, i, out + found);
    }
    return found;
}

TW_INLINE void list_tests(const tw_index *index, const tw_close_search *search, float reach, tests *restrict t) {
    const tw_frame frame = ((const tw_node *)index->nodes.data)->frame;
    const float cells_across = 2 * reach * frame.scale[0] + 2;
    const int32_t width = cells_across < (float)frame.cells[0] ? (int32_t)cells_across : frame.cells[0];
    tw_frame of_runs = frame; /* in which a run that starts at any cell ends inside the frame */
    of_runs.cells[0] -= width - 1;
    float low[2] = {-INFINITY, -INFINITY}, high[2] = {INFINITY, INFINITY};
    for (int axis = 0; axis < 2 && index->wrap; axis++) {
        if (!tw_wraps(index, axis)) continue;
        float slack = (fabsf(index->origin[axis]) + index->extent[axis]) * 1e-6f;
        low[axis] = index->origin[axis] + slack;
        high[axis] = index->origin[axis] + index->extent[axis] - slack;
    }
    const float *x = search->x, *y = search->y;
    for (int32_t i = 0, count = search->count; i < count; i++) {
        float left = x[i] - reach, right = x[i] + reach, bottom = y[i] - reach, top = y[i] + reach;
        int32_t x0 = tw_cell_on(&of_runs, 0, left), x1 = tw_cell_on(&frame, 0, right);
        int32_t y0 = tw_cell_on(&frame, 1, bottom), y1 = tw_cell_on(&frame, 1, top);
        int at_seam = (left < low[0]) | (right > high[0]) | (bottom < low[1]) | (top > high[1]);
        t->hard[i] = (uint32_t)(at_seam | (x1 - x0 >= width) | (y1 - y0 > 1));
        t->lower[i] = (uint32_t)(y0 * frame.cells[0] + x0);
        t->upper[i] = (uint32_t)(y1 * frame.cells[0] + x0);
    }
    roughen(frame, x, y, search->count, t->place);
    t->width = (uint32_t)width;
}

/* A pass for each step of the lookup, so that all its misses overlap. A run's points often straddle two lines. */
TW_INLINE void fetch_tests(const tw_index *index, const tests *t, int32_t count) {
    const uint32_t *starts = index->starts.data;
    for (int32_t i = 0; i < count; i++) {
        TW_PREFETCH(starts + t->lower[i]);
        TW_PREFETCH(starts + t->upper[i]);
    }
    for (int32_t i = 0; i < count; i++) {
        const uint32_t *lower = index->rough + starts[t->lower[i]], *upper = index->rough + starts[t->upper[i]];
        TW_PREFETCH(lower);
        TW_PREFETCH(lower + HALF - 1);
        TW_PREFETCH(upper);
        TW_PREFETCH(upper + HALF - 1);
    }
}

/* Most tests find nothing, and which do is unpredictable. So this has no branch: it tests eight rough places from the
 * start of each run, however short, and marks a run that is longer. Those past its end do no harm. */
TW_INLINE void run_tests(const tw_index *index, tests *restrict t, int32_t count, float reach, near_fn *is_near) {
    const float steps = reach * tw_rough_scale(&((const tw_node *)index->nodes.data)->frame) + TW_ROUGH_ERROR;
    const int32_t limit2 = steps * steps < 2e9f ? (int32_t)(steps * steps) : INT32_MAX;
    const uint32_t *starts = index->starts.data, *ends = starts + t->width, *rough = index->rough;
    for (int64_t i = 0; i < count; i++) {
        uint32_t lower = t->lower[i], upper = t->upper[i];
        t->lower[i] = starts[lower];
        t->upper[i] = starts[upper];
        t->lower_end[i] = ends[lower];
        t->upper_end[i] = ends[upper];
        t->marks[i] = is_near(rough + t->lower[i], rough + t->upper[i], t->place[i], limit2);
    }
    for (int64_t i = 0; i < count; i++) {
        uint32_t lower = t->lower_end[i] - t->lower[i], upper = t->upper_end[i] - t->upper[i];
        uint32_t longest = lower > upper ? lower : upper;
        t->hard[i] |= (int32_t)longest > LONGEST_RUN;
        t->marks[i] |= t->hard[i] | ((int32_t)longest > HALF);
    }
}

/* The nearest point in probe i's runs, packed, if it is in reach. */
TW_INLINE uint64_t measure_runs(const tw_points *points, const tests *t, int32_t i, const tw_seeker *probe,
                                best_fn *best_of) {
    uint32_t lower = t->lower[i], upper = t->upper[i];
    uint64_t best = best_of(points, lower, upper, probe);
    while ((lower + HALF < t->lower_end[i]) | (upper + HALF < t->upper_end[i])) {
        lower += lower + HALF < t->lower_end[i] ? HALF : 0;
        upper += upper + HALF < t->upper_end[i] ? HALF : 0;
        uint64_t next = best_of(points, lower, upper, probe);
        best = next < best ? next : best;
    }
    return best;
}

TW_INLINE int32_t nearest_close(const tw_index *index, const tw_close_search *search, int32_t *left, near_fn *is_near,
                                best_fn *best_of, list_fn *list) {
    /* A little more than the radius, for what rounding and underflow let in. */
    const float reach = search->radius * 1.000001f + 1e-18f, limit2 = search->radius * search->radius;
    const int32_t count = search->count;
    const tw_points points = index->points;
    tests t;
    list_tests(index, search, reach, &t);
    if (index->count > FETCH_ABOVE) fetch_tests(index, &t, count);
    run_tests(index, &t, count, reach, is_near);

    int32_t marked[TW_CLOSE_BLOCK + LANES], marked_count = list_flags(t.marks, count, marked, list), left_count = 0;
    for (int32_t k = 0; index->count > FETCH_ABOVE && k < marked_count; k++) {
        const uint32_t middle[2] = {t.lower[marked[k]] + HALF / 2, t.upper[marked[k]] + HALF / 2};
        for (int run = 0; run < 2; run++) {
            TW_PREFETCH(points.at[0] + middle[run]);
            TW_PREFETCH(points.at[1] + middle[run]);
            TW_PREFETCH(points.row + middle[run]);
        }
    }
    uint64_t found[TW_CLOSE_BLOCK];
    for (int32_t k = 0; k < marked_count; k++) {
        const int32_t i = marked[k];
        const tw_seeker probe = {
            .at = {search->x[i], search->y[i]}, .limit2 = limit2, .skip = search->skip ? search->skip[i] : TW_NO_ROW};
        if (t.hard[i]) left[left_count++] = i;
        found[k] = t.hard[i] ? UINT64_MAX : measure_runs(&points, &t, i, &probe, best_of);
    }
    tw_row *rows = search->row;
    float *distance2 = search->distance2;
    for (int32_t i = 0; i < count; i++) rows[i] = TW_NO_ROW;
    for (int32_t i = 0; i < count; i++) distance2[i] = INFINITY;
    const uint64_t limit = pack(limit2, TW_NO_ROW), nothing = pack(INFINITY, TW_NO_ROW);
    for (int32_t k = 0; k < marked_count; k++)
        unpack(found[k] < limit ? found[k] : nothing, distance2 + marked[k], rows + marked[k]);
    return left_count;
}

TW_INLINE void rank(const tw_row *restrict rows, int32_t count, int32_t *restrict ranks) {
    for (int32_t i = 0; i < count; i += LANES) {
        int32_t below[LANES] = {0};
        for (int32_t k = 0; k < count; k++) {
            KEEP_LOOP
            for (int lane = 0; lane < LANES; lane++) below[lane] += rows[k] < rows[i + lane];
        }
        memcpy(ranks + i, below, sizeof below);
    }
}

TW_INLINE int32_t reach_points(double *const points[3], int32_t count, tw_reach reach, int dims, int32_t *out,
                               reach_fn *in_reach, list_fn *list) {
    const double *const at[3] = {points[0], points[1], points[2]};
    int32_t found = 0;
    for (int32_t i = 0; i < count; i += LANES)
        found += list(in_reach(at, i, &reach, dims) | in_reach(at, i + HALF, &reach, dims) << HALF, i, out + found);
    return found;
}

TW_INLINE int32_t reach_blocks(double *const points[3], const int32_t *blocks, int32_t count, tw_reach reach, int dims,
                               int32_t *out, reach_fn *in_reach, list_fn *list) {
    const double *const at[3] = {points[0], points[1], points[2]};
    int32_t found = 0;
    for (int32_t i = 0; i < count; i++) {
        const int32_t first = blocks[i] * TW_BLOCK_LANES;
        found += list(in_reach(at, first, &reach, dims), first, out + found);
    }
    return found;
}

/* The number of v's block, modulo 2^bits. */
TW_INLINE uint32_t block_of(float v, float scale, int bits) {
    float block = v * scale;
    block = fabsf(block) < 1e9f ? block : 0;
    int32_t whole = (int32_t)block;
    return (uint32_t)(whole - (block < (float)whole)) & ((1u << bits) - 1);
}

TW_INLINE void locality(tw_coordinates points, int64_t count, float scale, uint32_t *restrict keys) {
    const float *x = points.at[0], *y = points.at[1], *z = points.at[2];
    if (!z) {
        for (int64_t i = 0; i < count; i++) keys[i] = block_of(y[i], scale, 16) << 16 | block_of(x[i], scale, 16);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        keys[i] = block_of(z[i], scale, 10) << 22 | block_of(y[i], scale, 11) << 11 | block_of(x[i], scale, 11);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): TARGET is an attribute */
#define KERNELS(isa, TARGET)                                                                                           \
    TARGET static void range_##isa(const float *values, int64_t count, float *low, float *high) {                      \
        range(values, count, low, high);                                                                               \
    }                                                                                                                  \
    TARGET static void cells_##isa(const tw_frame *frame, int32_t dims, tw_coordinates points, int32_t count,          \
                                   int32_t shift, int32_t *keys) {                                                     \
        cells(*frame, dims, points, count, shift, keys);                                                               \
    }                                                                                                                  \
    TARGET static void roughen_##isa(const tw_frame *frame, tw_coordinates points, int32_t count, uint32_t *out) {     \
        roughen(*frame, points.at[0], points.at[1], count, out);                                                       \
    }                                                                                                                  \
    TARGET static int32_t offsets_##isa(int32_t *counts, int32_t count, int32_t base) {                                \
        return offsets(counts, count, base, sum_##isa);                                                                \
    }                                                                                                                  \
    TARGET static void scan_nearest_##isa(const tw_index *index, int32_t first, int32_t end, tw_seeker *probe) {       \
        scan_nearest(index, first, end, probe, measure_##isa);                                                         \
    }                                                                                                                  \
    TARGET static int32_t scan_within_##isa(const tw_index *index, int32_t first, int32_t end, const tw_seeker *probe, \
                                            int32_t *out) {                                                            \
        return scan_within(index, first, end, probe, out, measure_##isa, list_##isa);                                  \
    }                                                                                                                  \
    TARGET static int32_t nearest_close_##isa(const tw_index *index, const tw_close_search *search, int32_t *left) {   \
        return nearest_close(index, search, left, near_##isa, best_##isa, list_##isa);                                 \
    }                                                                                                                  \
    TARGET static void rank_##isa(const tw_row *rows, int32_t count, int32_t *ranks) { rank(rows, count, ranks); }     \
    TARGET static void locality_##isa(tw_coordinates points, int64_t count, float scale, uint32_t *keys) {             \
        locality(points, count, scale, keys);                                                                          \
    }                                                                                                                  \
    TARGET static int32_t reach_points_##isa(double *const at[3], int32_t count, const tw_reach *reach,                \
                                             int32_t *out) {                                                           \
        return reach->dims == 2 ? reach_points(at, count, *reach, 2, out, reach_##isa, list_##isa)                     \
                                : reach_points(at, count, *reach, 3, out, reach_##isa, list_##isa);                    \
    }                                                                                                                  \
    TARGET static int32_t reach_blocks_##isa(double *const at[3], const int32_t *blocks, int32_t count,                \
                                             const tw_reach *reach, int32_t *out) {                                    \
        return reach->dims == 2 ? reach_blocks(at, blocks, count, *reach, 2, out, reach_##isa, list_##isa)             \
                                : reach_blocks(at, blocks, count, *reach, 3, out, reach_##isa, list_##isa);            \
    }                                                                                                                  \
    static const tw_space_kernels kernels_##isa = {                                                                    \
        range_##isa,         cells_##isa, roughen_##isa,  offsets_##isa,      scan_nearest_##isa, scan_within_##isa,   \
        nearest_close_##isa, rank_##isa,  locality_##isa, reach_points_##isa, reach_blocks_##isa};
/* NOLINTEND(bugprone-macro-parentheses) */

KERNELS(scalar, )
#if TW_X86
KERNELS(avx2, TW_TARGET_AVX2)
KERNELS(avx512, TW_TARGET_AVX512)
#endif

const tw_space_kernels *tw_space_kernels_for(tw_isa isa) {
    switch (isa) {
#if TW_X86
    case TW_ISA_AVX512: return &kernels_avx512;
    case TW_ISA_AVX2: return &kernels_avx2;
#endif
    default: return &kernels_scalar;
    }
}
