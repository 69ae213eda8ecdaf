/* Bins a layer's rows into the cells of an image. */
#include "columns.h"
#include "map.h"

#include <math.h>

/* A cell's shade is that of its first UINT16_MAX rows, so no tally overflows. */
typedef struct Mean {
    uint32_t sum, count;
} Mean;

/* The cell of each row of a block, or -1. Returns how many rows it has. */
static int64_t find_cells(const Layer *layer, const Density *d, int64_t first, int32_t *cells) {
    const View view = d->view;
    const View placed = {fmax(view.left, -FARTHEST), fmax(view.top, -FARTHEST), fmin(view.right, FARTHEST),
                         fmin(view.bottom, FARTHEST)};
    const int32_t width = d->width, height = d->height;
    const double across = width / (view.right - view.left), down = height / (view.bottom - view.top);
    double x[BLOCK_ROWS], y[BLOCK_ROWS];
    int64_t count = tw_map_widen(layer, &layer->x, first, x);
    tw_map_widen(layer, &layer->y, first, y);
    for (int64_t i = 0; i < count; i++) {
        cells[i] = -1;
        if (!in_view(&placed, x[i], y[i])) continue;
        int32_t column = (int32_t)((x[i] - view.left) * across), row = (int32_t)((y[i] - view.top) * down);
        cells[i] = (row < height ? row : height - 1) * width + (column < width ? column : width - 1);
    }
    return count;
}

static uint8_t commonest(const uint16_t *votes, int32_t categories) {
    uint8_t best = NO_SHADE;
    uint16_t most = 0;
    for (int32_t i = 0; i < categories; i++)
        if (votes[i] > most) most = votes[i], best = (uint8_t)i;
    return best;
}

bool tw_map_bin(Request *r, const Layer *layer, const Colouring *colouring, const uint8_t *shades, Density *d) {
    int64_t size = (int64_t)d->width * d->height, inside = 0;
    int32_t categories = colouring->categories.count;
    bool numbers = colouring->values.bytes && is_graded(colouring);
    uint16_t *counts = d->counts = tw_in_alloc(r, size, sizeof *counts);
    d->shades = tw_in_alloc(r, size, 1);
    Mean *means = numbers ? tw_in_alloc(r, size, sizeof *means) : NULL;
    uint16_t *votes = categories ? tw_in_alloc(r, size * categories, sizeof *votes) : NULL;
    if (tw_in_refused(r)) return false;

    int32_t cells[BLOCK_ROWS];
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = find_cells(layer, d, first, cells);
        for (int64_t i = 0; i < count; i++) {
            int64_t cell = cells[i];
            inside += cell >= 0;
            if (cell < 0 || counts[cell] == UINT16_MAX) continue;
            counts[cell]++;
            if ((!means && !votes) || shades[first + i] == NO_SHADE) continue;
            if (means) means[cell] = (Mean){means[cell].sum + shades[first + i], means[cell].count + 1};
            else votes[cell * categories + shades[first + i]]++;
        }
    }
    d->inside = inside;
    for (int64_t i = 0; means && i < size; i++)
        d->shades[i] = means[i].count ? (uint8_t)((means[i].sum + means[i].count / 2) / means[i].count) : NO_SHADE;
    for (int64_t i = 0; votes && i < size; i++) d->shades[i] = commonest(votes + i * categories, categories);
    return true;
}
