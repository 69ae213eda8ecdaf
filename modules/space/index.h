/* The index behind a grid: a copy of the points, sorted by cell.
 *
 * - Cells are numbered along x first, so a run of cells along x is one range of points. The sort is stable.
 * - A frame maps each coordinate to a cell monotonically, and clamps. So any frame is correct for any points, and
 *   fitting it is only a matter of speed.
 * - A crowded cell has a node of its own, fitted to its points. So cost follows the points and not the area.
 * - Cells know nothing of the torus. A search near a seam is repeated from the probe's images on the other side. */
#ifndef TW_SPACE_INDEX_H
#define TW_SPACE_INDEX_H

#include <tickwork/module.h>
#include <tickwork/space.h>

#include <stdatomic.h>

/* Kernels test this many points at a step, so every array of points has as many more after its end. */
#define TW_SPACE_LANES 16

#define TW_CROWD 128 /* a cell with more points gets a node */

#if defined(__GNUC__)
#define TW_PREFETCH(address) __builtin_prefetch(address, 0, 2)
#else
#define TW_PREFETCH(address) ((void)(address))
#endif

/* Coordinates by axis. Axes past the index's `dims` are unused. */
typedef struct tw_coordinates {
    const float *at[3];
} tw_coordinates;

typedef struct tw_points {
    float *at[3];
    tw_row *row;
} tw_points;

/* Both ends are inside. */
typedef struct tw_box {
    float low[3], high[3];
} tw_box;

typedef struct tw_frame {
    float origin[3];
    float scale[3];   /* cells in a unit of length */
    int32_t cells[3]; /* 1 on an unused axis */
} tw_frame;

typedef struct tw_node {
    tw_frame frame;
    double side[3];      /* 1 / scale */
    tw_box box;          /* exactly around its points */
    size_t starts;       /* its cell c holds the points from index.starts[starts + c] up to the next entry */
    int32_t first, end;  /* its points */
    int32_t parent_cell; /* children are consecutive, and in the order of this */
    int32_t first_child, children;
    int32_t depth;
} tw_node;

typedef struct tw_buffer {
    void *data;
    size_t bytes;
} tw_buffer;

typedef struct tw_index {
    tw_world *world;
    int32_t dims;
    bool wrap; /* on some axis */
    float origin[3];
    float extent[3]; /* INFINITY on an axis that does not wrap, which makes the direct way the short one */
    float least_side;

    int32_t count;
    tw_points points; /* wrapped, and followed by points at infinity */
    tw_points spare;  /* as large; between rebuilds, the points in the order of `tree` */
    uint32_t *rough;  /* in 2D, a rough place for each of `points`: see tw_rough_place */
    tw_buffer point_memory;
    tw_buffer starts; /* int32_t */
    tw_buffer nodes;  /* tw_node; the root is first, unless there are no points */
    tw_buffer pieces; /* the bookkeeping of a rebuild */

    tw_buffer tree; /* far.c builds it when searches need it */
    atomic_bool has_tree;
    atomic_int_least64_t excess_work; /* that the tree would have spared since the last rebuild */
} tw_index;

/* The whole part of v, kept from 0 to `most`; a NaN gives one of those. Floats from 0 up have the order of their bits,
 * and compilers make better vectors of that. */
TW_INLINE int32_t tw_whole_up_to(float v, float most) {
    int32_t bits, top;
    memcpy(&bits, &v, sizeof bits);
    memcpy(&top, &most, sizeof top);
    bits = bits > 0 ? bits : 0;
    bits = bits < top ? bits : top;
    memcpy(&v, &bits, sizeof v);
    return (int32_t)v;
}

TW_INLINE int32_t tw_cell_on(const tw_frame *frame, int axis, float v) {
    return tw_whole_up_to((v - frame->origin[axis]) * frame->scale[axis], (float)(frame->cells[axis] - 1));
}

/* A rough place is x and y in whole steps from the root's origin, each modulo 2^16, so that a vector compares eight at
 * a stroke. Two rough places are never more than TW_ROUGH_ERROR steps farther apart than their points, so a search may
 * pass over the points that they put out of reach. Points that are far apart may seem close. */
#define TW_ROUGH_ERROR 4
#define TW_MOST_STEPS 4194304.0f /* up to here, rounding costs under half a step */

/* Steps in a unit of length. */
TW_INLINE float tw_rough_scale(const tw_frame *frame) {
    float cells = (float)(frame->cells[0] > frame->cells[1] ? frame->cells[0] : frame->cells[1]);
    float steps_a_cell = TW_MOST_STEPS / 4 / (cells > 512 ? cells : 512);
    return steps_a_cell * (frame->scale[0] > frame->scale[1] ? frame->scale[0] : frame->scale[1]);
}

TW_INLINE uint32_t tw_rough_place(const tw_frame *frame, float scale, float x, float y) {
    uint32_t across = (uint32_t)tw_whole_up_to((x - frame->origin[0]) * scale, TW_MOST_STEPS);
    return (across & 0xFFFF) | (uint32_t)tw_whole_up_to((y - frame->origin[1]) * scale, TW_MOST_STEPS) << 16;
}

TW_INLINE int32_t tw_cell_count(const tw_frame *frame) { return frame->cells[0] * frame->cells[1] * frame->cells[2]; }

TW_INLINE bool tw_wraps(const tw_index *index, int axis) { return index->extent[axis] < INFINITY; }

/* False for a NaN. */
TW_INLINE bool tw_is_coordinate(float v) { return fabsf(v) <= TW_MAX_COORDINATE; }

TW_INLINE const int32_t *tw_starts_of(const tw_index *index, const tw_node *node) {
    return (const int32_t *)index->starts.data + node->starts;
}

/* ---- frame.c: where points are, and the cells that suit them ---- */

/* The box around `count` points, at least one. A NaN among them becomes one of its ends. */
tw_box tw_box_around(const tw_index *index, tw_isa isa, tw_coordinates points, int64_t count);
/* About where most of the points will be once wrapped, from a few of them. */
tw_box tw_box_guess(const tw_index *index, tw_coordinates points, int32_t count);
void tw_box_join(tw_box *box, const tw_box *other);
bool tw_box_is_valid(const tw_index *index, const tw_box *box);
bool tw_box_needs_wrap(const tw_index *index, const tw_box *box);
float tw_wrapped(const tw_index *index, int axis, float v);
/* Copies the points into `to`, wrapped onto the torus, and returns the copy. */
tw_coordinates tw_wrap_points(const tw_index *index, tw_coordinates points, int64_t count, float *const to[3]);
/* Gives the node a frame of at most as many cells as it has points. */
void tw_fit_frame(tw_node *node, int32_t dims, const tw_box *box, float least_side);

/* ---- build.c ---- */

/* Returns TW_ERR_MEMORY, or TW_ERR_INVALID if a position is no coordinate; either leaves the index empty. The cells
 * are fitted to the first `typical` points: in a region the rest may be from across the torus. */
tw_status tw_index_build(tw_index *index, tw_batch *b, tw_coordinates points, int32_t count, int32_t typical);
void tw_index_free(tw_index *index);
void tw_index_release(tw_index *index, tw_buffer *buffer);
/* Keeps the contents. It takes half as much again, so that a table whose size wanders soon stops allocating. */
bool tw_index_reserve(tw_index *index, tw_buffer *buffer, uint64_t bytes);

#endif
