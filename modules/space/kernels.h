/* The loops of the index that gain from vectors, in one form for each instruction set. All give the same bits. */
#ifndef TW_SPACE_KERNELS_H
#define TW_SPACE_KERNELS_H

#include "index.h"

/* The most probes in one call of `nearest_close`. */
#define TW_CLOSE_BLOCK 512

/* Up to so many neighbours, comparing all pairs in vectors beats a sort. */
#define TW_MAX_RANKED 256

/* One probe's search. */
typedef struct tw_seeker {
    float at[3];
    float limit2; /* the squared radius; a search for the nearest lowers it to the best so far */
    tw_row best;  /* the lowest row at `limit2`, or TW_NO_ROW */
    tw_row skip;
    int64_t work; /* of a wide walk: one for each run of cells, and for each vector of points in it */
} tw_seeker;

/* A block of 2D probes whose radius is at most half a cell high, so that each meets at most two runs of cells. */
typedef struct tw_close_search {
    int32_t count;
    const float *x, *y;
    const tw_row *skip; /* or NULL */
    float radius;
    tw_row *row;
    float *distance2;
} tw_close_search;

#define TW_BLOCK_LANES 8

/* A probe among points of f64. */
typedef struct tw_reach {
    int32_t dims;
    double at[3], extent[3];
    double limit2;
} tw_reach;

typedef struct tw_space_kernels {
    /* The least and greatest value, with NaNs beyond the infinities. */
    void (*range)(const float *values, int64_t count, float *low, float *high);
    /* keys[i] = the cell of point i, shifted right. */
    void (*cells)(const tw_frame *frame, int32_t dims, tw_coordinates points, int32_t count, int32_t shift,
                  int32_t *keys);
    /* out[i] = the rough place of point i. */
    void (*roughen)(const tw_frame *frame, tw_coordinates points, int32_t count, uint32_t *out);
    /* Replaces each count by `base` plus those before it. Returns the greatest count. */
    int32_t (*offsets)(int32_t *counts, int32_t count, int32_t base);
    /* Offers the points [first, end) to the probe as its nearest. */
    void (*scan_nearest)(const tw_index *index, int32_t first, int32_t end, tw_seeker *probe);
    /* Lists those of them within its limit, and returns how many. `out` has room for all, and TW_SPACE_LANES more. */
    int32_t (*scan_within)(const tw_index *index, int32_t first, int32_t end, const tw_seeker *probe, int32_t *out);
    /* Answers the probes, except those at a seam or among many points: it lists these, and returns how many. */
    int32_t (*nearest_close)(const tw_index *index, const tw_close_search *search, int32_t *left);
    /* ranks[i] = how many of the rows are below rows[i]. Both have room for TW_SPACE_LANES more. */
    void (*rank)(const tw_row *rows, int32_t count, int32_t *ranks);
    void (*locality)(tw_coordinates points, int64_t count, float scale, uint32_t *keys);
    /* These list the places of the points in reach, the short way, and return how many: of the first `count`, which
     * NaNs follow, and of some blocks of TW_BLOCK_LANES. `out` has room for all, and TW_SPACE_LANES more. */
    int32_t (*reach_points)(double *const at[3], int32_t count, const tw_reach *reach, int32_t *out);
    int32_t (*reach_blocks)(double *const at[3], const int32_t *blocks, int32_t count, const tw_reach *reach,
                            int32_t *out);
} tw_space_kernels;

const tw_space_kernels *tw_space_kernels_for(tw_isa isa);

#endif
