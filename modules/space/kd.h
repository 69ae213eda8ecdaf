/* A k-d tree whose points can move.
 *
 * - A node's box, layers and lowest row are bounds on its points. They widen as points arrive, and do not narrow again.
 * - Each child has at least TW_KD_LEAST points, and a fifth of its parent's. A move that breaks this rebuilds that
 *   subtree, as in a scapegoat tree. So the depth is logarithmic, and the memory is known at the start.
 * - Its shape never shows in a result. */
#ifndef TW_SPACE_KD_H
#define TW_SPACE_KD_H

#include "kernels.h"

#define TW_KD_LEAF 24 /* the most points in a leaf */
#define TW_KD_LEAST 9

typedef struct tw_kd_point {
    double at[3]; /* wrapped; 0 on an unused axis */
    tw_row row;
    uint32_t layers;
} tw_kd_point;

typedef struct tw_kd_node {
    double low[3], high[3];
    double split; /* on `axis`: no point of the first child is above it, and none of the second below */
    int32_t axis;
    int32_t children; /* the first of two; 0 for a leaf */
    int32_t count;
    int32_t leaf; /* its points start at points[leaf * TW_KD_LEAF] */
    tw_row lowest_row;
    uint32_t layers;
} tw_kd_node;

/* Numbers to hand out: those that came back, and then new ones. */
typedef struct tw_kd_pool {
    int32_t *returned;
    int32_t returned_count, made;
} tw_kd_pool;

typedef struct tw_kd {
    int32_t dims;
    bool narrow; /* its numbers are f32, and its arithmetic rounds to that */
    double origin[3];
    double extent[3]; /* INFINITY on an axis that does not wrap */

    tw_kd_node *nodes; /* the root, and then pairs */
    tw_kd_point *points;
    tw_kd_point *spare; /* where the points of a subtree wait while it is built */
    int64_t *place;     /* by row, in `points`; -1 for a row that it lacks */
    int32_t *parent;    /* by pair */
    int32_t *owner;     /* by leaf: its node */
    tw_kd_pool pairs, leaves;
} tw_kd;

/* One operation on two f32, done in f64 and then rounded, gives what it would in f32. */
TW_INLINE double tw_rounded(bool narrow, double v) { return narrow ? (float)v : v; }

/* ---- kd.c ---- */

double tw_kd_wrapped(const tw_kd *kd, int axis, double v);
/* The memory for `count` points from a table of `rows`. */
uint64_t tw_kd_bytes(int32_t count, int64_t rows);
/* Empties the tree, and returns where the caller puts the points before tw_kd_build. */
tw_kd_point *tw_kd_begin(tw_kd *kd, void *memory, int32_t count, int32_t rows);
void tw_kd_build(tw_kd *kd, int32_t count);
/* The tree has the row, and the place is wrapped. */
void tw_kd_move(tw_kd *kd, tw_row row, const double at[3]);

/* ---- kd_search.c ---- */

/* tw_grid_neighbours, for a probe that has been checked. */
int32_t tw_kd_search(const tw_kd *kd, tw_isa isa, const tw_probe *probe, int32_t room, tw_neighbour *out);

#endif
