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

TW_INLINE void scan_nearest(const tw_index *index, int32_t first, int32_t end, tw_probe *probe, measure_fn *measure) {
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

TW_INLINE int32_t scan_within(const tw_index *index, int32_t first, int32_t end, const tw_probe *probe, int32_t *out,
                              measure_fn *measure, list_fn *list) {
    int32_t count = 0;
    for (; first < end; first += LANES) {
        float distance2[LANES];
        count += list(measure(index, first, probe, distance2) & first_lanes(end - first), first, out + count);
    }
    return count;
}

/* The two runs of cells that each probe of a block meets. They are the same if it meets one. */
typedef struct runs {
    uint32_t lower[TW_CLOSE_BLOCK + 16], upper[TW_CLOSE_BLOCK]; /* the first cell of each */
    uint32_t width[TW_CLOSE_BLOCK];                             /* in cells */
    uint32_t marks[TW_CLOSE_BLOCK + LANES];                     /* the lanes that hit, and TOO_HARD */
} runs;

#define TOO_HARD (1u << LANES)
#define FETCH_ABOVE 32768 /* points; a smaller index stays in the cache */
#define FETCH_AHEAD 16    /* probes */

TW_INLINE void find_runs(const tw_index *index, const tw_close_search *search, runs *restrict r) {
    tw_frame frame = ((const tw_node *)index->nodes.data)->frame;
    /* A little more than the radius, for what rounding and underflow let in. */
    float reach = search->radius * 1.000001f + 1e-18f;
    float low[2] = {-INFINITY, -INFINITY}, high[2] = {INFINITY, INFINITY};
    for (int axis = 0; axis < 2 && index->wrap; axis++) {
        float slack = (fabsf(index->origin[axis]) + index->extent[axis]) * 1e-6f;
        low[axis] = index->origin[axis] + slack;
        high[axis] = index->origin[axis] + index->extent[axis] - slack;
    }
    const float *x = search->x, *y = search->y;
    for (int32_t i = 0, count = search->count; i < count; i++) {
        float left = x[i] - reach, right = x[i] + reach, bottom = y[i] - reach, top = y[i] + reach;
        int32_t x0 = tw_cell_on(&frame, 0, left), x1 = tw_cell_on(&frame, 0, right);
        int32_t y0 = tw_cell_on(&frame, 1, bottom), y1 = tw_cell_on(&frame, 1, top);
        r->lower[i] = (uint32_t)(y0 * frame.cells[0] + x0);
        r->upper[i] = (uint32_t)(y1 * frame.cells[0] + x0);
        r->width[i] = (uint32_t)(x1 - x0 + 1);
        int hard = (left < low[0]) | (right > high[0]) | (bottom < low[1]) | (top > high[1]) | (y1 - y0 > 1);
        r->marks[i] = hard ? TOO_HARD : 0;
    }
}

/* Turns each probe's cells into the first points of its runs, and marks it if a run has over eight. */
TW_INLINE void find_points(const tw_index *index, runs *r, int32_t count, bool fetch) {
    const uint32_t *starts = index->starts.data;
    for (int32_t i = 0; i < count; i++) {
        if (fetch) TW_PREFETCH(starts + r->lower[i + FETCH_AHEAD]);
        const uint32_t *lower = starts + r->lower[i], *upper = starts + r->upper[i];
        uint32_t room = (*lower + HALF - lower[r->width[i]]) | (*upper + HALF - upper[r->width[i]]);
        r->marks[i] |= room & ~(TOO_HARD - 1);
        r->lower[i] = *lower;
        r->upper[i] = *upper;
        if (fetch) TW_PREFETCH(index->points.at[0] + *lower + 3);
        if (fetch) TW_PREFETCH(index->points.at[1] + *lower + 3);
    }
}

/* Most probes find nothing, and which do is unpredictable. So the first pass has no branch: it tests eight points from
 * the start of each run, however short. Those past its end are real points, or at infinity, and do no harm. */
TW_INLINE int32_t nearest_close(const tw_index *index, const tw_close_search *search, int32_t *left, close_fn *close,
                                list_fn *list) {
    const float *xs = index->points.at[0], *ys = index->points.at[1], *x = search->x, *y = search->y;
    const float limit2 = search->radius * search->radius;
    const int32_t count = search->count;
    runs r;
    find_runs(index, search, &r);
    memset(r.lower + count, 0, FETCH_AHEAD * sizeof *r.lower);
    if (index->count > FETCH_ABOVE) find_points(index, &r, count, true);
    else find_points(index, &r, count, false);
    for (int32_t i = 0; i < count; i++) r.marks[i] |= close(xs, ys, r.lower[i], r.upper[i], x[i], y[i], limit2);

    int32_t marked[TW_CLOSE_BLOCK + LANES], marked_count = 0, left_count = 0;
    memset(r.marks + count, 0, LANES * sizeof *r.marks);
    for (int32_t i = 0; i < count; i += LANES) {
        uint32_t mask = 0;
        KEEP_LOOP
        for (int lane = 0; lane < LANES; lane++) mask |= lane_bit[lane] & (0 - (uint32_t)(r.marks[i + lane] != 0));
        marked_count += list(mask, i, marked + marked_count);
    }
    for (int32_t k = 0; k < marked_count; k++) TW_PREFETCH(index->points.row + r.lower[marked[k]] + 3);
    tw_row *restrict rows = search->row;
    float *restrict distance2 = search->distance2;
    for (int32_t i = 0; i < count; i++) rows[i] = TW_NO_ROW;
    for (int32_t i = 0; i < count; i++) distance2[i] = INFINITY;

    for (int32_t k = 0; k < marked_count; k++) {
        int32_t i = marked[k];
        if (r.marks[i] >= TOO_HARD) {
            left[left_count++] = i;
            continue;
        }
        uint32_t from[2] = {r.lower[i], r.upper[i]};
        uint32_t mask = r.marks[i] & (UINT16_MAX >> (from[0] == from[1]) * HALF);
        uint64_t best = pack(INFINITY, TW_NO_ROW);
        for (; mask; mask &= mask - 1) {
            uint32_t lane = (uint32_t)lowest_lane(mask), point = from[lane / HALF] + lane % HALF;
            float dx = xs[point] - x[i], dy = ys[point] - y[i];
            best =
                better(best, dx * dx + dy * dy, index->points.row[point], search->skip ? search->skip[i] : TW_NO_ROW);
        }
        unpack(best, distance2 + i, rows + i);
    }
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
    TARGET static void scan_nearest_##isa(const tw_index *index, int32_t first, int32_t end, tw_probe *probe) {        \
        scan_nearest(index, first, end, probe, measure_##isa);                                                         \
    }                                                                                                                  \
    TARGET static int32_t scan_within_##isa(const tw_index *index, int32_t first, int32_t end, const tw_probe *probe,  \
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
    static const tw_space_kernels kernels_##isa = {range_##isa,        cells_##isa,       offsets_##isa,               \
                                                   scan_nearest_##isa, scan_within_##isa, nearest_close_##isa,         \
                                                   rank_##isa,         locality_##isa};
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
