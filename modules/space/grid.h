/* A grid has three indexes of the same points, which give the same results.
 *
 * - The cells (index.h) are the quickest to rebuild and search. They serve batches of probes with a radius, in f32.
 * - The bins (bins.h) serve single probes with a radius, among points that may move.
 * - The k-d tree (kd.h) serves all else: batches in f64, boxes, the k nearest, and probes that the bins do not suit.
 *
 * The last two are built from the points by row, when something first asks. */
#ifndef TW_SPACE_GRID_H
#define TW_SPACE_GRID_H

#include "bins.h"

#include <tickwork/regions.h>

#define TW_GRID_KIND "grid"
#define TW_COLUMN_NAME (2 * TW_MAX_NAME + 2)
#define TW_LAYERS 32
#define TW_MAX_CONDITIONS 16

/* One component of `with` or `without`. */
typedef struct tw_condition {
    char column[TW_COLUMN_NAME]; /* its presence */
    bool wanted;
} tw_condition;

enum { TW_STALE, TW_BUILDING, TW_READY };

/* Something that is built when it is first needed. */
typedef struct tw_lazy {
    tw_buffer memory;
    atomic_int state;
} tw_lazy;

TW_INLINE bool tw_is_ready(const tw_lazy *lazy) {
    return atomic_load_explicit((atomic_int *)&lazy->state, memory_order_acquire) == TW_READY;
}

/* One callback's use of a grid. Readers keep theirs in scratch memory. */
struct tw_grid {
    struct tw_grid_state *state;
    tw_batch *batch;
    void *position[3]; /* the columns, for a writer */
};

typedef struct tw_grid_state {
    tw_grid_info info;
    char name[TW_MAX_NAME + 1], table_name[TW_MAX_NAME + 1];
    char column[3][TW_COLUMN_NAME];
    bool has_entities;
    bool is_split;     /* it is a region's, and has only the points within reach of that */
    int64_t first_row; /* the number of the table's first row in memory: not 0 for a log that has dropped some */
    tw_condition conditions[TW_MAX_CONDITIONS];
    int32_t condition_count;

    char layer_column[TW_COLUMN_NAME];
    tw_type layer_type;      /* 0 without layers */
    tw_buffer layers_by_row; /* uint32_t */
    uint32_t layers_used;    /* by any row */

    bool has_cells; /* not for f64, or once a point has moved */
    tw_index index;
    tw_index by_layer[TW_LAYERS]; /* those of `layers_used` are up to date */

    tw_kd kd;
    tw_bins bins;
    tw_lazy lazy_points, lazy_bins, lazy_tree;
    tw_grid writer;
} tw_grid_state;

/* An element of an array of f32, or else of f64. */
TW_INLINE double tw_real_at(bool narrow, const void *values, int64_t i) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each of a grid's axes has an array */
    return narrow ? ((const float *)values)[i] : ((const double *)values)[i];
}

TW_INLINE void tw_set_real(bool narrow, void *values, int64_t i, double value) {
    if (narrow) ((float *)values)[i] = (float)value;
    else ((double *)values)[i] = value;
}

/* False for a NaN. */
TW_INLINE bool tw_is_place(double v) { return fabs(v) <= TW_MAX_COORDINATE; }

/* ---- refresh.c ---- */

void tw_refresh_grid(tw_batch *b);
void tw_free_grid(void *state);
/* These build the points by row, the bins and the k-d tree, if they are out of date. From any thread. They return false
 * once they have failed the tick. */
bool tw_need_points(tw_batch *b, const tw_grid_state *grid);
bool tw_need_bins(tw_batch *b, const tw_grid_state *grid, double radius);
bool tw_need_tree(tw_batch *b, const tw_grid_state *grid);
void tw_fail_for_place(tw_batch *b, const tw_grid_state *g, const char *who, const char *field, double value);
/* `row` is one of the batch's. */
void tw_fail_for_row(tw_batch *b, const tw_grid_state *g, int64_t row, int axis, double value);

/* ---- probes.c ---- */

/* Checks all of a probe but its place. Returns false once it has failed the tick. */
bool tw_check_shape(tw_batch *b, const tw_grid_state *g, const tw_probe *probe);

/* How far a search of that shape leads along the axis. */
TW_INLINE double tw_span_of(const tw_probe *shape, int axis) {
    return shape->box && shape->box[axis] < shape->radius ? shape->box[axis] : shape->radius;
}

#endif
