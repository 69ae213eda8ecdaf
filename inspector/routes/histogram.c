/* /api/histogram: how the values of one column are spread at one tick. The column is read twice, first for its range.
 */
#include "cells.h"
#include "reading.h"

#include <math.h>

enum { USUAL_BINS = 30, MOST_BINS = TW_MAX_ENUM, CHUNK = SCAN_BYTES / sizeof(double) };

typedef struct Histogram {
    double min, max;
    double width, first; /* a value is in bin floor(value / width) - first. No width: the range is not known yet */
    int64_t bins, counted, counts[MOST_BINS];
} Histogram;

static void add(Histogram *h, double value) {
    if (h->width == 0) {
        h->min = value < h->min ? value : h->min;
        h->max = value > h->max ? value : h->max;
    } else {
        h->counts[(int64_t)(floor(value / h->width) - h->first)]++;
        h->counted++;
    }
}

static bool add_all(Request *r, tw_world *w, const Source *source, Span rows, Histogram *h) {
    int64_t room = least(CHUNK, rows.end - rows.first);
    void *raw = tw_in_alloc(r, room, source->width);
    double *values = tw_in_alloc(r, room, sizeof *values);
    bool *present = source->presence == NO_COLUMN ? NULL : tw_in_alloc(r, room, sizeof *present);
    if (tw_in_refused(r)) return false;
    for (int64_t first = rows.first, count; (count = least(room, rows.end - first)) > 0; first += count) {
        if (!tw_in_read_values(r, w, source, first, count, raw)) return false;
        if (present && !tw_in_read_presence(r, w, source, first, count, present)) return false;
        tw_in_widen(source->type, raw, count, values);
        for (int64_t i = 0; i < count; i++)
            if (isfinite(values[i]) && (!present || present[i])) add(h, values[i]);
    }
    return true;
}

/* The narrowest bins of 1, 2 or 5 times a power of ten that are few enough. Round edges stay put from tick to tick. */
static void choose_bins(Histogram *h, int64_t most, bool whole) {
    static const double multiples[] = {1, 2, 5};
    double share = h->max / (double)most - h->min / (double)most; /* the range itself may overflow */
    double least_width = h->min == h->max ? 1 : fmax(share, whole ? 1 : 1e-300);
    for (int power = (int)floor(log10(least_width));; power++) {
        for (int i = 0; i < 3; i++) {
            h->width = multiples[i] * pow(10, power);
            h->first = floor(h->min / h->width);
            double bins = floor(h->max / h->width) - h->first + 1;
            if (bins > (double)most) continue;
            h->bins = (int64_t)bins;
            return;
        }
    }
}

void tw_in_route_histogram(Request *r) {
    const char *name = tw_in_needed_text(r, "table"), *column = tw_in_needed_text(r, "column");
    int64_t most = tw_in_integer(r, "bins", USUAL_BINS, 4, MOST_BINS);
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    const tw_table_info *table = w ? tw_in_need_table(r, w, name) : NULL;
    Source source;
    if (!table || !tw_in_need_source(r, w, table->table, column, &source)) return;
    if (source.length != 1 || !(is_number_type(source.type) || source.type == TW_BOOL)) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "`column` must hold one number, bool or enum a row, which \"%s\" does not",
                     source.name);
        return;
    }
    Span rows = tw_in_readable_rows(r, w, table->table);
    Histogram h = {.min = INFINITY, .max = -INFINITY};
    h.bins = source.type == TW_BOOL ? 2 : tw_column_at(w, source.table, source.index)->name_count;
    if (h.bins) h.width = 1;
    else if (!add_all(r, w, &source, rows, &h)) return;
    if (h.min <= h.max) choose_bins(&h, most, source.type != TW_F32 && source.type != TW_F64);
    if (h.bins && !add_all(r, w, &source, rows, &h)) return;
    int64_t tick = tw_tick(w);
    tw_in_return(r);

    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tick);
    tw_json_number(j, "first", h.first);
    tw_json_number(j, "width", h.bins ? h.width : 1);
    tw_json_list(j, "counts");
    for (int64_t i = 0; i < h.bins; i++) tw_json_integer(j, NULL, h.counts[i]);
    tw_json_end_list(j);
    tw_json_integer(j, "left_out", rows.end - rows.first - h.counted);
    tw_json_end_object(j);
}
