/* Chooses which rows of a large layer to read, so that a map of a running world costs it little. */
#include "map.h"

#include <math.h>

/* Rows next to each other cost as much to read as one, but in a sorted table they lie in a clump. */
enum { RUN = 4, PROBES = 512, WHOLE_SAMPLES = 5 };

/* `run` rows of every `run * one_in`. */
static bool choose_runs(Request *r, Layer *layer, int64_t one_in, int64_t run) {
    int32_t *chosen = tw_in_alloc(r, layer->all_rows / one_in + run, sizeof *chosen);
    if (!chosen) return false;
    layer->rows = 0;
    for (int64_t first = 0; first < layer->all_rows; first += run * one_in)
        for (int64_t row = first; row < least(first + run, layer->all_rows); row++)
            chosen[layer->rows++] = (int32_t)row;
    layer->chosen = chosen;
    layer->one_in = one_in;
    return true;
}

static double share_in_view(Request *r, tw_world *w, Layer probe, const View *view) {
    int32_t inside[PROBES + 2];
    if (!choose_runs(r, &probe, probe.all_rows / PROBES + 1, 1) || !tw_map_copy_positions(r, w, &probe)) return 1;
    return (double)tw_map_rows_inside(&probe, view, PROBES + 1, inside) / (double)probe.rows;
}

/* It reads every position, but a block at a time, so that only the rows in view take memory. */
static bool choose_in_view(Request *r, tw_world *w, Layer *layer, const View *view, int64_t sample) {
    int32_t *chosen = tw_in_alloc(r, layer->all_rows, sizeof *chosen);
    int64_t count = 0;
    for (int64_t first = 0; chosen && first < layer->all_rows; first += BLOCK_ROWS) {
        double x[BLOCK_ROWS], y[BLOCK_ROWS];
        int64_t rows = least(BLOCK_ROWS, layer->all_rows - first);
        if (!tw_map_read_positions(r, w, layer, first, rows, x, y)) return false;
        for (int64_t i = 0; i < rows; i++) {
            chosen[count] = (int32_t)(first + i);
            count += in_view(view, x[i], y[i]);
        }
    }
    layer->chosen = chosen;
    layer->one_in = count > sample ? (count + sample - 1) / sample : 1;
    layer->rows = 0;
    for (int64_t i = 0; i < count; i += layer->one_in) chosen[layer->rows++] = chosen[i];
    return chosen != NULL;
}

bool tw_map_sample(Request *r, tw_world *w, Layer *layer, const View *view, int64_t sample) {
    if (!sample || layer->all_rows <= WHOLE_SAMPLES * sample || layer->policy == TW_APPEND ||
        tw_map_is_laid_out(w, layer))
        return true;
    double share = view ? share_in_view(r, w, *layer, view) : 1;
    if (view && share < 0.5) return choose_in_view(r, w, layer, view, sample);
    /* With a margin for the error of the share. */
    return choose_runs(r, layer, (int64_t)ceil(1.1 * share * (double)layer->all_rows / (double)sample), RUN);
}

static int32_t clamped(double value, int32_t count) { return (int32_t)fmax(0, fmin(floor(value), count - 1)); }

bool tw_map_choose_cells(Request *r, Layer *layer, const View *view, int64_t most, Window *window) {
    const Board b = layer->drawing.lattice;
    int32_t left = 0, top = 0, right = b.width - 1, bottom = b.height - 1, step = 1;
    /* The whole of a small one, so that its colours stay as the view moves. */
    if ((int64_t)b.width * b.height > most) {
        left = clamped(view->left - 1, b.width), right = clamped(view->right + 1, b.width);
        top = clamped(view->top / row_height(b) - 1, b.height);
        bottom = clamped(view->bottom / row_height(b) + 2, b.height);
    }
    while ((int64_t)((right - left) / step + 1) * ((bottom - top) / step + 1) > most) step += 1 + step / 16;
    *window = (Window){left, top, (right - left) / step + 1, (bottom - top) / step + 1, step};
    int32_t *chosen = tw_in_alloc(r, (int64_t)window->columns * window->rows, sizeof *chosen);
    if (!chosen) return false;
    layer->rows = 0;
    for (int32_t y = 0; y < window->rows; y++)
        for (int32_t x = 0; x < window->columns; x++)
            chosen[layer->rows++] = (top + y * step) * b.width + left + x * step;
    layer->chosen = chosen;
    layer->one_in = (int64_t)step * step;
    return true;
}
