/* Where points are, and the cells that suit them. Wrapping aside, nothing here can change a result. */
#include "kernels.h"

#include <tickwork/maths.h>

/* Few enough that the two or three cells around a small radius seldom hold over eight points. */
#define POINTS_PER_CELL 1.5
/* Cells are longer across x than along it: a search pays for each run of cells, and little for a run's length. */
#define STRETCH_2D 2.0
#define STRETCH_3D 3.0
#define MAX_CELLS_ON_AXIS 4194304.0 /* a float counts them exactly */
#define MIN_SPAN 1e-18              /* below this, squared distances underflow */
#define SAMPLES 256

tw_box tw_box_around(const tw_index *index, tw_isa isa, tw_coordinates points, int64_t count) {
    tw_box box = {{0}, {0}};
    for (int axis = 0; axis < index->dims; axis++)
        tw_space_kernels_for(isa)->range(points.at[axis], count, &box.low[axis], &box.high[axis]);
    return box;
}

float tw_wrapped(const tw_index *index, int axis, float v) {
    float origin = index->origin[axis], top = origin + index->extent[axis];
    if (!tw_wraps(index, axis) || (v >= origin && v < top)) return v;
    v = origin + tw_wrap_f32(v - origin, index->extent[axis]);
    return v < top ? v : origin;
}

/* A sample saves a pass over memory, and mostly misses the few outliers that would stretch the cells. */
tw_box tw_box_guess(const tw_index *index, tw_coordinates points, int32_t count) {
    tw_box box = {{0}, {0}};
    int64_t samples = count < SAMPLES ? count : SAMPLES;
    for (int axis = 0; axis < index->dims; axis++) {
        float low = TW_MAX_COORDINATE, high = -TW_MAX_COORDINATE;
        float sample[SAMPLES]; /* read in a loop of their own, so that their cache misses overlap */
        for (int64_t i = 0; i < samples; i++)
            sample[i] = points.at[axis][samples < SAMPLES ? i : (2 * i + 1) * count / (2 * SAMPLES)];
        for (int64_t i = 0; i < samples; i++) {
            if (!tw_is_coordinate(sample[i])) continue;
            float v = tw_wrapped(index, axis, sample[i]);
            low = v < low ? v : low;
            high = v > high ? v : high;
        }
        float margin = (high - low) * (4.0f / SAMPLES);
        box.low[axis] = low - margin;
        box.high[axis] = high + margin;
    }
    return box;
}

void tw_box_join(tw_box *box, const tw_box *other) {
    for (int axis = 0; axis < 3; axis++) {
        if (other->low[axis] < box->low[axis]) box->low[axis] = other->low[axis];
        if (other->high[axis] > box->high[axis]) box->high[axis] = other->high[axis];
    }
}

bool tw_box_is_valid(const tw_index *index, const tw_box *box) {
    for (int axis = 0; axis < index->dims; axis++)
        if (!tw_is_coordinate(box->low[axis]) || !tw_is_coordinate(box->high[axis])) return false;
    return true;
}

bool tw_box_needs_wrap(const tw_index *index, const tw_box *box) {
    for (int axis = 0; axis < index->dims && index->wrap; axis++) {
        float origin = index->origin[axis];
        if (!tw_wraps(index, axis)) continue;
        if (box->low[axis] < origin || box->high[axis] >= origin + index->extent[axis]) return true;
    }
    return false;
}

tw_coordinates tw_wrap_points(const tw_index *index, tw_coordinates points, int64_t count, float *const to[3]) {
    for (int axis = 0; axis < index->dims; axis++) {
        for (int64_t i = 0; i < count; i++) to[axis][i] = tw_wrapped(index, axis, points.at[axis][i]);
        points.at[axis] = to[axis];
    }
    return points;
}

/* The side of the cubes of which `cells` fill these spans. An axis thinner than that gets one, and drops out. */
static double side_for(const double span[3], double cells) {
    double side = 0;
    for (int round = 0; round < 3; round++) {
        double volume = 1;
        int axes = 0;
        for (int axis = 0; axis < 3; axis++) {
            if (span[axis] <= side) continue;
            volume *= span[axis];
            axes++;
        }
        if (axes == 0) break;
        side = axes == 1 ? volume / cells : axes == 2 ? sqrt(volume / cells) : tw_pow_f64(volume / cells, 1.0 / 3);
    }
    return side;
}

void tw_fit_frame(tw_node *node, int32_t dims, const tw_box *box, float least_side) {
    double across = dims == 2 ? STRETCH_2D : STRETCH_3D, stretch[3] = {1, across, across}, span[3], squeezed[3];
    for (int axis = 0; axis < 3; axis++) {
        span[axis] = (double)box->high[axis] - box->low[axis];
        squeezed[axis] = span[axis] > MIN_SPAN ? span[axis] / stretch[axis] : 0;
    }
    double side = side_for(squeezed, fmax(1, (node->end - node->first) / POINTS_PER_CELL));
    for (int axis = 0; axis < 3; axis++) {
        double cells = squeezed[axis] > 0 ? span[axis] / fmax(side * stretch[axis], least_side) : 1;
        cells = floor(fmin(fmax(cells, 1), MAX_CELLS_ON_AXIS));
        node->frame.origin[axis] = box->low[axis];
        node->frame.cells[axis] = (int32_t)cells;
        node->frame.scale[axis] = cells > 1 ? (float)(cells / span[axis]) : 0;
        node->side[axis] = cells > 1 ? 1.0 / node->frame.scale[axis] : INFINITY;
    }
}
