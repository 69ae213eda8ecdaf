/* The part of the world that a request is about: given, or fitted to what there is. */
#include "map.h"

#include <math.h>
#include <stdlib.h>

#define WIDEST_VIEW 1e18
#define NARROWEST_VIEW 1e-30       /* so that its reciprocal is finite */
#define ROOM 1.20                  /* around what is fitted, as a factor */
#define STRAY 50                   /* spans of the bulk of the rows: one that far from them is left out of a fit */
enum { SAMPLES = 512, TAIL = 20 }; /* the bulk is all but 1 in TAIL at each end */

bool tw_map_read_view(Request *r, View *view) {
    static const char *const names[] = {"left", "top", "right", "bottom"};
    double edges[4];
    int given = 0;
    for (int i = 0; i < 4; i++) {
        edges[i] = tw_in_number(r, names[i], NAN, -WIDEST_VIEW, WIDEST_VIEW);
        given += !isnan(edges[i]);
    }
    *view = (View){edges[0], edges[1], edges[2], edges[3]};
    if (given && given < 4) tw_in_refuse(r, HTTP_BAD_REQUEST, "a view needs all of left, top, right and bottom");
    if (view->right - view->left < NARROWEST_VIEW || view->bottom - view->top < NARROWEST_VIEW)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "the view is empty: right must be above left, and bottom above top");
    return given && !tw_in_refused(r);
}

static int rising(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Outside this, a row is a stray. */
static View fence_of(const Layer *layer) {
    View all = {-FARTHEST, -FARTHEST, FARTHEST, FARTHEST};
    double xs[SAMPLES], ys[SAMPLES];
    size_t count = 0;
    for (int64_t row = 0; row < layer->rows; row += layer->rows / SAMPLES + 1) {
        xs[count] = tw_map_value(&layer->x, row);
        ys[count] = tw_map_value(&layer->y, row);
        count += in_view(&all, xs[count], ys[count]);
    }
    if (count < TAIL) return all;
    qsort(xs, count, sizeof *xs, rising);
    qsort(ys, count, sizeof *ys, rising);
    size_t low = count / TAIL, high = count - 1 - low;
    double reach = STRAY * fmax(xs[high] - xs[low], ys[high] - ys[low]);
    if (reach == 0) return all;
    return (View){fmax(xs[low] - reach, -FARTHEST), fmax(ys[low] - reach, -FARTHEST), fmin(xs[high] + reach, FARTHEST),
                  fmin(ys[high] + reach, FARTHEST)};
}

static void grow_to_hold(View *bounds, const Layer *layer) {
    const Board b = layer->drawing.lattice;
    if (b.width)
        *bounds = (View){fmin(bounds->left, -0.5), fmin(bounds->top, -0.5),
                         fmax(bounds->right, b.width - (b.hexagonal ? 0 : 0.5)),
                         fmax(bounds->bottom, (b.height - 1) * row_height(b) + 0.5)};
    if (b.width || layer->drawing.form == EDGES) return;
    View fence = fence_of(layer);
    double x[BLOCK_ROWS], y[BLOCK_ROWS];
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = tw_map_widen(layer, &layer->x, first, x);
        tw_map_widen(layer, &layer->y, first, y);
        for (int64_t i = 0; i < count; i++) {
            if (in_view(bounds, x[i], y[i]) || !in_view(&fence, x[i], y[i])) continue;
            *bounds = (View){fmin(bounds->left, x[i]), fmin(bounds->top, y[i]), fmax(bounds->right, x[i]),
                             fmax(bounds->bottom, y[i])};
        }
    }
}

View tw_map_fit(const Layer *const *layers, int32_t count, double width, double height) {
    View bounds = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int32_t i = 0; i < count; i++) grow_to_hold(&bounds, layers[i]);
    if (bounds.left > bounds.right) bounds = (View){0};
    double x = (bounds.left + bounds.right) / 2, y = (bounds.top + bounds.bottom) / 2;
    double cell = ROOM * fmax((bounds.right - bounds.left) / width, (bounds.bottom - bounds.top) / height);
    if (cell < NARROWEST_VIEW) cell = 10 / fmin(width, height);
    cell = fmax(cell, 1e-12 * fmax(fabs(x), fabs(y))); /* neighbouring cells differ as doubles */
    return (View){x - cell * width / 2, y - cell * height / 2, x + cell * width / 2, y + cell * height / 2};
}
