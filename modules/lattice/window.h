/* What a region has of a lattice: its own box of cells and a margin around that, as a small lattice of its own, which
 * does not wrap where the world is cut. Neighbourhoods have the same cells there, in the same order. */
#ifndef TW_LATTICE_WINDOW_H
#define TW_LATTICE_WINDOW_H

#include "state.h"

#include <math.h>
#include <tickwork/regions.h>

/* In the whole lattice's coordinates, which go on past an end that wraps. */
typedef struct WindowAxis {
    int32_t size;    /* of the whole lattice */
    Range own, seen; /* both ends count */
    int32_t origin;  /* the window's 0: hexagons need an even row there, so it may be before what is seen */
    bool is_cut, wraps;
} WindowAxis;

typedef struct Window {
    WindowAxis axes[3];
    tw_lattice_info shape;
} Window;

static inline Window window_of(const tw_lattice_info *whole, const tw_region *region, int32_t margin) {
    Window window = {.shape = *whole};
    int32_t *sizes[] = {&window.shape.width, &window.shape.height, &window.shape.depth};
    bool *wraps[] = {&window.shape.wrap_x, &window.shape.wrap_y, &window.shape.wrap_z};
    for (int i = 0; i < 3; i++) {
        WindowAxis *axis = &window.axes[i];
        const Range all = {0, *sizes[i] - 1};
        *axis = (WindowAxis){*sizes[i], all, all, 0, region->along[i] > 1, *wraps[i]};
        if (!axis->is_cut) continue;
        axis->own = (Range){(int32_t)ceil(region->low[i] - 0.5), (int32_t)ceil(region->high[i] - 0.5) - 1};
        axis->seen = (Range){axis->own.low - margin, axis->own.high + margin};
        if (!axis->wraps && axis->seen.low < 0) axis->seen.low = 0;
        if (!axis->wraps && axis->seen.high > all.high) axis->seen.high = all.high;
        axis->origin = axis->seen.low - (i == 1 && whole->neighbourhood == TW_HEXAGONAL && axis->seen.low % 2);
        *sizes[i] = axis->seen.high - axis->origin + 1;
        *wraps[i] = false;
    }
    window.shape.cells = window.shape.width * window.shape.height * window.shape.depth;
    return window;
}

/* -1 unless all within the radius is seen. */
TW_INLINE int32_t place_in_window(const WindowAxis *axis, int32_t at, int32_t radius) {
    if (!axis->is_cut) return at;
    if (axis->wraps) at += at < axis->seen.low ? axis->size : at > axis->seen.high ? -axis->size : 0;
    const bool sees_low = at - axis->seen.low >= radius || (!axis->wraps && axis->seen.low == 0);
    const bool sees_high = axis->seen.high - at >= radius || (!axis->wraps && axis->seen.high == axis->size - 1);
    return sees_low && sees_high ? at - axis->origin : -1;
}

/* The window's cell for coordinates on the lattice; TW_NO_CELL likewise. */
TW_INLINE tw_cell cell_in_window(const Window *window, tw_coordinates at, int32_t radius) {
    const int32_t x = place_in_window(&window->axes[0], at.x, radius);
    const int32_t y = place_in_window(&window->axes[1], at.y, radius);
    const int32_t z = place_in_window(&window->axes[2], at.z, radius);
    return (x | y | z) < 0 ? TW_NO_CELL : x + window->shape.width * (y + window->shape.height * z);
}

#endif
