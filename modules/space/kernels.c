/* The kernels of the index. Each loop is written once and compiled for each instruction set: the compiler vectorises
 * the plain ones, and the others take their vector step from lanes.h as an argument, which is inlined. */
#include "lanes.h"

/* Turns a float's bits into an integer of the same order, and back. A minimum of integers vectorises as it is. */
TW_INLINE int32_t flip_negative(int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

TW_INLINE void range(const float *values, int64_t count, float *low, float *high) {
    int32_t least = INT32_MAX, most = INT32_MIN;
    for (int64_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        bits = flip_negative(bits);
        least = bits < least ? bits : least;
        most = bits > most ? bits : most;
    }
    least = flip_negative(least);
    most = flip_negative(most);
    memcpy(low, &least, sizeof least);
    memcpy(high, &most, sizeof most);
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

/* A distance and a row as one number, so that the least is the nearest and then the lowest. TW_NO_ROW comes last. */
TW_INLINE uint64_t pack(float distance2, tw_row row) {
    uint32_t bits;
    memcpy(&bits, &distance2, sizeof bits);
    return (uint64_t)bits << 32 | (uint32_t)row;
}

TW_INLINE void unpack(uint64_t packed, float *distance2, tw_row *row) {
    uint32_t high = (uint32_t)(packed >> 32), low = (uint32_t)packed;
    memcpy(distance2, &high, sizeof high);
    memcpy(row, &low, sizeof low);
}

TW_INLINE uint64_t better(uint64_t best, float distance2, tw_row row, tw_row skip) {
    uint64_t offer = pack(distance2, row) | (0 - (uint64_t)(row == skip));
    return offer < best ? offer : best;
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

#define TOO_HARD (1u << HALF)
#define FETCH_ABOVE 32768 /* points; a smaller index stays in the cache */
#define MAX_TESTS (2 * TW_CLOSE_BLOCK + LANES)

/* Each test is of one probe against one run of cells. The probes come first, in order, with their lower runs; then
 * those that also meet the run above. */
typedef struct tests {
    int32_t count;
    float x[MAX_TESTS], y[MAX_TESTS];
    uint32_t cell[MAX_TESTS], width[MAX_TESTS]; /* the run's first cell, and how many it has */
    uint32_t marks[MAX_TESTS];                  /* the lanes that hit, and from TOO_HARD up if it cannot tell */
    uint32_t above[TW_CLOSE_BLOCK + LANES];     /* not zero for the probes that have a second test */
    int32_t probe[TW_CLOSE_BLOCK + LANES];      /* of each second test */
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

TW_INLINE void list_tests(const tw_index *index, const tw_close_search *search, tests *restrict t, list_fn *list) {
    tw_frame frame = ((const tw_node *)index->nodes.data)->frame;
    /* A little more than the radius, for what rounding and underflow let in. */
    float reach = search->radius * 1.000001f + 1e-18f;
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
        int32_t x0 = tw_cell_on(&frame, 0, left), x1 = tw_cell_on(&frame, 0, right);
        int32_t y0 = tw_cell_on(&frame, 1, bottom), y1 = tw_cell_on(&frame, 1, top);
        int hard = (left < low[0]) | (right > high[0]) | (bottom < low[1]) | (top > high[1]) | (y1 - y0 > 1);
        t->x[i] = x[i];
        t->y[i] = y[i];
        t->cell[i] = (uint32_t)(y0 * frame.cells[0] + x0);
        t->width[i] = (uint32_t)(x1 - x0 + 1);
        t->marks[i] = hard ? TOO_HARD : 0;
        t->above[i] = hard ? 0 : (uint32_t)(y1 - y0);
    }
    int32_t seconds = list_flags(t->above, search->count, t->probe, list);
    for (int32_t k = 0, to = search->count; k < seconds; k++, to++) {
        int32_t i = t->probe[k];
        t->x[to] = x[i];
        t->y[to] = y[i];
        t->cell[to] = t->cell[i] + (uint32_t)frame.cells[0];
        t->width[to] = t->width[i];
        t->marks[to] = 0;
    }
    t->count = search->count + seconds;
}

/* A pass for each step of the lookup, so that all its misses overlap. A test's points often straddle two lines. */
TW_INLINE void fetch_tests(const tw_index *index, const tests *t) {
    const uint32_t *starts = index->starts.data;
    for (int32_t i = 0; i < t->count; i++) TW_PREFETCH(starts + t->cell[i]);
    for (int32_t i = 0; i < t->count; i++)
        for (int axis = 0; axis < 2; axis++) {
            const float *first = index->points.at[axis] + starts[t->cell[i]];
            TW_PREFETCH(first);
            TW_PREFETCH(first + HALF - 1);
        }
}

/* Most tests find nothing, and which do is unpredictable. So this has no branch: it tests eight points from the start
 * of each run, however short. Those past its end are real points, or at infinity, and do no harm. */
TW_INLINE void run_tests(const tw_index *index, tests *restrict t, float limit2, close_fn *close) {
    const uint32_t *starts = index->starts.data;
    const float *xs = index->points.at[0], *ys = index->points.at[1];
    for (int64_t i = 0, count = t->count; i < count; i++) {
        const uint32_t *run = starts + t->cell[i];
        uint32_t room = *run + HALF - run[t->width[i]];
        t->marks[i] |= (room & ~(TOO_HARD - 1)) | close(xs + *run, ys + *run, t->x[i], t->y[i], limit2);
    }
}

TW_INLINE int32_t nearest_close(const tw_index *index, const tw_close_search *search, int32_t *left, close_fn *close,
                                list_fn *list) {
    const float limit2 = search->radius * search->radius;
    const int32_t count = search->count;
    tests t;
    list_tests(index, search, &t, list);
    if (index->count > FETCH_ABOVE) fetch_tests(index, &t);
    run_tests(index, &t, limit2, close);

    const uint32_t *starts = index->starts.data;
    int32_t marked[MAX_TESTS], marked_count = list_flags(t.marks, t.count, marked, list), left_count = 0;
    for (int32_t k = 0; k < marked_count; k++) TW_PREFETCH(index->points.row + starts[t.cell[marked[k]]] + 2);
    tw_row *restrict rows = search->row;
    float *restrict distance2 = search->distance2;
    for (int32_t i = 0; i < count; i++) rows[i] = TW_NO_ROW;
    for (int32_t i = 0; i < count; i++) distance2[i] = INFINITY;

    for (int32_t k = 0; k < marked_count; k++) {
        int32_t test = marked[k], i = test < count ? test : t.probe[test - count];
        if (t.marks[test] >= TOO_HARD) {
            left[left_count++] = i;
            continue;
        }
        uint64_t best = pack(distance2[i], rows[i]);
        for (uint32_t mask = t.marks[test]; mask; mask &= mask - 1) {
            uint32_t point = starts[t.cell[test]] + (uint32_t)lowest_lane(mask);
            float dx = index->points.at[0][point] - t.x[test], dy = index->points.at[1][point] - t.y[test];
            best =
                better(best, dx * dx + dy * dy, index->points.row[point], search->skip ? search->skip[i] : TW_NO_ROW);
        }
        unpack(best, distance2 + i, rows + i);
    }
    for (int32_t k = 0; k < left_count; k++) rows[left[k]] = TW_NO_ROW;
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
        return nearest_close(index, search, left, close_##isa, list_##isa);                                            \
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
        range_##isa,         cells_##isa, offsets_##isa,  scan_nearest_##isa, scan_within_##isa,                       \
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
