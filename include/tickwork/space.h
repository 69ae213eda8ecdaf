/* Space: a grid index over the positions of a table, and arithmetic on a torus.
 *
 * A system names the grid in `reads`, and searches it a batch at a time; so may a tw_query. The grid is rebuilt before
 * its first reader after a change, so it is always current.
 *
 * Searches are exact. A point's offset from a probe is `point - probe` in f32, or on a torus tw_short_way_f32 of that,
 * both being wrapped first. Its squared distance is dx * dx + dy * dy + dz * dz, and it is within the radius if that is
 * at most radius * radius. No result depends on the cells, the threads or the instruction set. */
#ifndef TICKWORK_SPACE_H
#define TICKWORK_SPACE_H

#include "batch.h"

#include <math.h>

TW_BEGIN_C

/* The largest magnitude of a coordinate, origin or extent: squared distances stay finite. */
#define TW_MAX_COORDINATE 1e18f

typedef struct tw_grid_desc {
    size_t size;
    const char *name;
    const char *table;
    const char *position; /* two or three required f32 fields, or a component of them. Default "pos". */
    bool wrap;            /* a torus, from `origin` up to but not including origin + extent */
    float origin[3];
    float extent[3]; /* without `wrap` the bounds may be left out: a point is found wherever it is */
    float cell;      /* the least side of a cell. Default: fitted to the points at each rebuild. */
} tw_grid_desc;

/* Defines a grid over a table that exists. Failures are set-up errors. A position that is NaN, infinite or past
 * TW_MAX_COORDINATE fails the tick that next reads the grid, and the message names the entity. */
TW_API tw_status tw_define_grid(tw_world *w, const tw_grid_desc *desc);
#define TW_GRID(w, ...) tw_define_grid(w, TW_DESC(tw_grid_desc, __VA_ARGS__))

/* The places to search from. By default, and for a NULL descriptor, they are the batch's rows, at the columns that have
 * the names of the grid's `position`; the system declares those in `reads`. */
typedef struct tw_probes {
    size_t size;
    int64_t count; /* with `x`: how many, which may be none. It is ignored otherwise. */
    const float *x, *y, *z;
    bool skip_self; /* probe i stands for the batch's row i, and does not find that row */
} tw_probes;
#define TW_PROBES(...) TW_DESC(tw_probes, __VA_ARGS__)

/* Results lie in tw_scratch memory, and rows are those of the grid's table: index its tw_lookup_T columns with them. A
 * search that fails (an undeclared grid, a negative radius, a NaN, no memory) fails the tick, sets the batch's `count`
 * to 0 and returns all zeros, so a body needs no checks. */

typedef struct tw_nearest_rows {
    int64_t count;          /* probes */
    const tw_row *row;      /* for each, the nearest point, and of equals the lowest row; or TW_NO_ROW */
    const float *distance2; /* squared; INFINITY with TW_NO_ROW */
} tw_nearest_rows;

/* The nearest point within `radius` of each probe; INFINITY sets no limit. The result feeds tw_claim_rows as it is. */
TW_API tw_nearest_rows tw_nearest(tw_batch *b, const char *grid_name, float radius, const tw_probes *probes);

typedef struct tw_neighbours {
    int64_t count;        /* probes */
    const int64_t *start; /* probe i has the entries [start[i], start[i + 1]) of the arrays below, by rising row */
    const tw_row *row;
    const float *distance2;
    const float *dx, *dy, *dz; /* from the probe to the point, the short way; `dz` is NULL in 2D */
} tw_neighbours;

/* Every point within `radius` of each probe, once. */
TW_API tw_neighbours tw_within(tw_batch *b, const char *grid_name, float radius, const tw_probes *probes);

/* Writes a key for each of the batch's rows, for a table's `sort_by`: it numbers blocks of `side`, along x first, so
 * that rows which search the same cells lie together. A block should hold some tens of rows. `z` is NULL in 2D. It
 * needs no grid, and any position has a key. A `side` that is not above 0 fails the tick. */
TW_API void tw_locality_keys(tw_batch *b, const float *x, const float *y, const float *z, float side, uint32_t *keys);

/* For T of f32 and f64, and a positive `width`. They have no branches, so a loop over them vectorises.
 *
 *     T tw_wrap_T(v, width)        v less a whole number of widths, in [0, width) for any finite v; NaN otherwise
 *     T tw_short_way_T(d, width)   the difference d of two wrapped coordinates, the short way: at most width / 2 */
#define TW_TORUS_FUNCTIONS(suffix, T, round_down)                                                                      \
    TW_INLINE T tw_wrap_##suffix(T v, T width) {                                                                       \
        T rest = v - round_down(v * (1 / width)) * width;                                                              \
        rest = rest < 0 ? rest + width : rest;                                                                         \
        rest = rest >= width ? rest - width : rest;                                                                    \
        /* Still outside only if v is so large that its neighbours are widths apart. */                                \
        rest = rest >= 0 ? rest : v * 0 + 0;                                                                           \
        rest = rest >= width ? 0 : rest;                                                                               \
        return ((v >= 0) & (v < width)) ? v : rest;                                                                    \
    }                                                                                                                  \
    TW_INLINE T tw_short_way_##suffix(T d, T width) {                                                                  \
        T half = width / 2;                                                                                            \
        return d - (d > half ? width : d < -half ? -width : 0);                                                        \
    }
TW_TORUS_FUNCTIONS(f32, float, floorf)
TW_TORUS_FUNCTIONS(f64, double, floor)

TW_END_C
#endif
