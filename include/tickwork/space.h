/* Space: a grid index over the positions of a table, and arithmetic on a torus.
 *
 * A system names the grid in `reads`, and searches it a batch or a probe at a time; so may a tw_query. The grid is
 * rebuilt before its first reader after a change, so it is always current.
 *
 * Searches are exact, in the type of the positions. A point's offset from a probe is `point - probe`, or on a wrapped
 * axis tw_short_way_T of that, both being wrapped first. Its squared distance is dx * dx + dy * dy + dz * dz, and it is
 * within the radius if that is at most radius * radius. No result depends on the cells, the threads or the instruction
 * set. */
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
    const char *position; /* two or three required fields, all f32 or all f64, or a component of them. Default "pos". */
    bool wrap;            /* a torus, from `origin` up to but not including origin + extent */
    double origin[3];
    double extent[3];    /* needed only on a wrapped axis: on others a point is found wherever it is */
    float cell;          /* the least side of a cell. Default: fitted to the points at each rebuild. */
    bool wrap_axes[3];   /* wraps only these */
    const char *with;    /* the grid has only the rows with all of these components, */
    const char *without; /* and with none of these */
    const char *layers;  /* a u8, u16 or u32 field, whose bits are the layers that a point is in */
} tw_grid_desc;

/* Defines a grid over a table that exists. Failures are set-up errors. A position that is NaN, infinite or past
 * TW_MAX_COORDINATE fails the tick that next reads the grid, and the message names the entity. */
TW_API tw_status tw_define_grid(tw_world *w, const tw_grid_desc *desc);
#define TW_GRID(w, ...) tw_define_grid(w, TW_DESC(tw_grid_desc, __VA_ARGS__))

typedef struct tw_grid_info {
    const char *name;
    tw_table table;
    int64_t rows; /* of that table, whether or not the grid has them */
    int32_t dims;
    tw_type type;            /* of its positions: TW_F32 or TW_F64 */
    const char *position[3]; /* their columns */
} tw_grid_info;

/* Until the callback returns. If the system did not declare the grid, the tick fails and this is NULL. */
TW_API const tw_grid_info *tw_grid_about(tw_batch *b, const char *grid_name);

/* ---- A batch of probes at a time. In a table system they are shared among the world's threads. ---- */

/* The places to search from, and what to find there. By default, and for a NULL descriptor, they are the batch's rows,
 * at the columns that have the names of the grid's `position`; the system declares those in `reads`. */
typedef struct tw_probes {
    size_t size;
    int64_t count; /* with `x`: how many, which may be none. It is ignored otherwise. */
    const float *x, *y, *z;
    bool skip_self;                /* probe i stands for the batch's row i, and does not find that row */
    const double *x64, *y64, *z64; /* in place of x, y and z, for a grid of f64 */
    const uint32_t *masks;         /* probe i finds only the points that are in a layer of masks[i] */
    const double *box;             /* a length for each axis: finds only points whose offsets are at most that long */
    int32_t k;                     /* if above 0, finds only the k nearest, and lists them by distance and then row */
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

/* The same two for a grid of f64. */
typedef struct tw_nearest_rows_f64 {
    int64_t count;
    const tw_row *row;
    const double *distance2;
} tw_nearest_rows_f64;

typedef struct tw_neighbours_f64 {
    int64_t count;
    const int64_t *start;
    const tw_row *row;
    const double *distance2;
    const double *dx, *dy, *dz;
} tw_neighbours_f64;

TW_API tw_nearest_rows_f64 tw_nearest_f64(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes);
TW_API tw_neighbours_f64 tw_within_f64(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes);

/* For each probe, how many points tw_within would list. These two take any grid, keep no list, and give NULL if they
 * fail. */
TW_API const int64_t *tw_count_within(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes);
/* The sum over those points, in f64 and in the order of that list. `values` has a TW_F32 or TW_F64 for each row of the
 * grid's table. */
TW_API const double *tw_sum_within(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes,
                                   tw_type type, const void *values);

/* ---- One probe at a time, and points that move ----
 *
 * These calls serve grids of both types: for one of f32, the numbers are rounded to that. The first search of a kind
 * may build an index. A bad argument or a lack of memory fails the tick, and the call finds nothing; so does a NULL
 * grid. Several threads can search at once with good arguments, while nothing moves. */
typedef struct tw_grid tw_grid;

/* The grid, until the callback returns. NULL if that fails the tick. */
TW_API const tw_grid *tw_read_grid(tw_batch *b, const char *grid_name);
/* For a table system on the grid's table that has both the grid and its positions in `writes`. Its searches, of either
 * kind, find the points where they were at its start, or where tw_grid_move has put them since. */
TW_API tw_grid *tw_write_grid(tw_batch *b, const char *grid_name);

typedef struct tw_probe {
    double at[3];
    double radius;     /* INFINITY sets no limit */
    const double *box; /* as in tw_probes, and so is `k` */
    int32_t k;
    bool skip_self; /* it does not find the row `self` */
    tw_row self;
    bool masked; /* it finds only the points that are in a layer of `mask` */
    uint32_t mask;
} tw_probe;

typedef struct tw_neighbour {
    tw_row row;
    double distance2, dx, dy, dz;
} tw_neighbour;

/* A probe at the point of a row that the grid has, which does not find that row. */
TW_API tw_probe tw_grid_probe(const tw_grid *grid, tw_row row, double radius);
/* With nothing in reach, its row is TW_NO_ROW and its distance INFINITY. */
TW_API tw_neighbour tw_grid_nearest(const tw_grid *grid, const tw_probe *probe);
TW_API int32_t tw_grid_count(const tw_grid *grid, const tw_probe *probe);
/* Lists what tw_within would, and returns how many. If that is over `room`, `out` holds nothing of use: call again. */
TW_API int32_t tw_grid_neighbours(const tw_grid *grid, const tw_probe *probe, int32_t room, tw_neighbour *out);
/* Wraps the place, and writes it to the row's position. The next search sees it there. `z` is ignored in 2D. */
TW_API void tw_grid_move(tw_grid *grid, tw_row row, double x, double y, double z);

/* ---- Helpers ---- */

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
