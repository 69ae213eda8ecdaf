/* Copies a table's columns out of the borrowed world as they are, and reads the copies as numbers. */
#include "columns.h"
#include "map.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LOG_ROWS = 1000000 };

/* `first` and `count` are among the layer's rows, and `width` is the bytes of one. */
static bool copy_rows(Request *r, tw_world *w, const Layer *layer, int32_t column, int64_t first, int64_t count,
                      size_t width, char *out) {
    for (int64_t done = 0, run; done < count; done += run) {
        int64_t row = row_of(layer, first + done);
        for (run = layer->chosen ? 1 : count; done + run < count && row_of(layer, first + done + run) == row + run;)
            run++;
        void *to = out + (size_t)done * width;
        if (layer->policy == TW_APPEND ? !tw_in_read_log(r, layer->table, column, layer->first + row, run, to)
                                       : !tw_in_worked(r, w, tw_copy_column(w, layer->table, column, row, run, to)))
            return false;
    }
    return true;
}

void tw_map_keep_chosen(const Layer *layer, void *items, size_t size) {
    for (int64_t i = 0; items && layer->chosen && i < layer->rows; i++)
        memmove((char *)items + (size_t)i * size, (char *)items + (size_t)layer->chosen[i] * size, size);
}

/* An array is read a few rows at a time, since the whole of it could be thousands of times what is wanted. */
static char *copy_element(Request *r, tw_world *w, const Layer *layer, int32_t column, int32_t element) {
    const tw_column_info *info = tw_column_at(w, layer->table, column);
    size_t size = tw_type_size(info->type), stride = size * (size_t)info->length;
    char *out = tw_in_alloc(r, layer->rows, size);
    if (!out) return NULL;
    if (stride == size) return copy_rows(r, w, layer, column, 0, layer->rows, size, out) ? out : NULL;
    char *block = tw_in_alloc(r, BLOCK_ROWS, stride);
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = layer->rows - first < BLOCK_ROWS ? layer->rows - first : BLOCK_ROWS;
        if (!block || !copy_rows(r, w, layer, column, first, count, stride, block)) return NULL;
        for (size_t i = 0; i < (size_t)count; i++)
            memcpy(out + ((size_t)first + i) * size, block + i * stride + (size_t)element * size, size);
    }
    return out;
}

bool tw_map_copy_values(Request *r, tw_world *w, const Layer *layer, int32_t column, int32_t element, Values *out) {
    int32_t presence = tw_in_presence_of(w, layer->table, column);
    Source source = tw_in_source(w, layer->table, column);
    out->type = source.list ? TW_I64 : source.type;
    if (source.list) {
        int64_t *lengths = tw_in_alloc(r, layer->all_rows + 1, sizeof *lengths);
        if (lengths) tw_in_read_lengths(r, w, &source, 0, layer->all_rows, lengths);
        tw_map_keep_chosen(layer, lengths, sizeof *lengths);
        out->bytes = (const char *)lengths;
    } else {
        out->bytes = copy_element(r, w, layer, column, element);
    }
    out->present = presence == NO_COLUMN ? NULL : (const bool *)copy_element(r, w, layer, presence, 0);
    return !tw_in_refused(r);
}

static bool refuse_unplaced(Request *r, const char *table) {
    tw_in_refuse(r, HTTP_BAD_REQUEST, "table \"%s\" has no position, such as pos.x and pos.y", table);
    return false;
}

bool tw_map_find_layer(Request *r, tw_world *w, const char *table, Layer *layer) {
    layer->table = tw_find_table(w, table);
    if (!layer->table.id) {
        tw_in_refuse(r, HTTP_NOT_FOUND, "there is no table \"%s\"; /api/schema lists them", table);
        return false;
    }
    layer->drawing = tw_map_drawing(r, w, layer->table);
    if (layer->drawing.form == NOT_DRAWN) return refuse_unplaced(r, table);
    (void)snprintf(layer->name, sizeof layer->name, "%s", table);
    layer->policy = tw_table_about(w, layer->table)->policy;
    int64_t first = 0, end = tw_rows(w, layer->table), readable_end = 0;
    if (layer->policy == TW_APPEND) {
        if (!tw_in_log_rows(r, layer->table, &first, &readable_end)) return false;
        if (end > readable_end) end = readable_end;
        if (first < end - MOST_LOG_ROWS) first = end - MOST_LOG_ROWS;
    }
    layer->first = first;
    layer->rows = layer->all_rows = end > first ? end - first : 0;
    layer->one_in = 1;
    return true;
}

/* From a lattice's coordinates to the middle of that cell. */
static void put_on_board(Board b, int64_t count, double *x, double *y) {
    for (int64_t i = 0; b.width && i < count; i++) {
        if (!(x[i] >= 0 && x[i] < b.width && y[i] >= 0 && y[i] < b.height)) x[i] = y[i] = NAN;
        else if (b.hexagonal) x[i] += 0.5 * ((int32_t)y[i] & 1), y[i] *= row_height(b);
    }
}

/* Cells, and nodes that are not laid out, have the place that their row gives them. */
static void place_rows(const Layer *layer, const int32_t *rows, int64_t first, int64_t count, double *x, double *y) {
    const Board b = layer->drawing.lattice;
    const int64_t across = b.width ? b.width : (int64_t)ceil(sqrt((double)layer->all_rows));
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows ? rows[i] : first + i, line = row / across;
        x[i] = (double)(row % across);
        y[i] = (double)(b.width ? line % b.height : line);
    }
}

static bool read_coordinates(Request *r, tw_world *w, tw_table table, int32_t column, int64_t first, int64_t count,
                             double *out) {
    uint64_t raw[BLOCK_ROWS];
    int32_t presence = tw_in_presence_of(w, table, column);
    if (!tw_in_worked(r, w, tw_copy_column(w, table, column, first, count, raw))) return false;
    tw_in_widen(tw_column_at(w, table, column)->type, raw, count, out);
    if (presence == NO_COLUMN) return true;
    bool present[BLOCK_ROWS];
    if (!tw_in_worked(r, w, tw_copy_column(w, table, presence, first, count, present))) return false;
    for (int64_t i = 0; i < count; i++)
        if (!present[i]) out[i] = NAN;
    return true;
}

bool tw_map_read_positions(Request *r, tw_world *w, const Layer *layer, int64_t first, int64_t count, double *x,
                           double *y) {
    const Drawing *d = &layer->drawing;
    if (d->form != POINTS) place_rows(layer, NULL, first, count, x, y);
    else if (!read_coordinates(r, w, layer->table, d->columns.x, first, count, x) ||
             !read_coordinates(r, w, layer->table, d->columns.y, first, count, y))
        return false;
    put_on_board(d->lattice, count, x, y);
    return true;
}

bool tw_map_copy_positions(Request *r, tw_world *w, Layer *layer) {
    const Drawing *d = &layer->drawing;
    if (d->form == POINTS && (!tw_map_copy_values(r, w, layer, d->columns.x, 0, &layer->x) ||
                              !tw_map_copy_values(r, w, layer, d->columns.y, 0, &layer->y)))
        return false;
    if (d->form == POINTS && !d->lattice.width) return true;
    double *x = tw_in_alloc(r, layer->rows, sizeof *x), *y = tw_in_alloc(r, layer->rows, sizeof *y);
    if (!x || !y) return false;
    if (d->form == POINTS) {
        tw_in_widen(layer->x.type, layer->x.bytes, layer->rows, x);
        tw_in_widen(layer->y.type, layer->y.bytes, layer->rows, y);
    } else if (!tw_map_is_laid_out(w, layer)) {
        place_rows(layer, layer->chosen, 0, layer->rows, x, y);
    } else if (!tw_map_lay_out(r, w, layer, x, y)) {
        return false;
    }
    put_on_board(d->lattice, layer->rows, x, y);
    layer->x = (Values){TW_F64, (const char *)x, NULL};
    layer->y = (Values){TW_F64, (const char *)y, NULL};
    return true;
}

bool tw_map_copy_layer(Request *r, tw_world *w, const char *table, Layer *layer) {
    if (!tw_map_find_layer(r, w, table, layer)) return false;
    return layer->drawing.form == EDGES ? refuse_unplaced(r, table) : tw_map_copy_positions(r, w, layer);
}

tw_entity *tw_map_copy_entities(Request *r, tw_world *w, const Layer *layer) {
    tw_entity *entities = tw_in_alloc(r, layer->rows, sizeof *entities);
    if (!entities || tw_copy_entities(w, layer->table, 0, layer->rows, entities) == TW_OK) return entities;
    tw_in_refuse(r, HTTP_FAULT, "%s", tw_error(w));
    return NULL;
}

int64_t tw_map_widen(const Layer *layer, const Values *values, int64_t first, double *out) {
    int64_t count = layer->rows - first < BLOCK_ROWS ? layer->rows - first : BLOCK_ROWS;
    tw_in_widen(values->type, values->bytes + (size_t)first * tw_type_size(values->type), count, out);
    for (int64_t i = 0; values->present && i < count; i++)
        if (!values->present[first + i]) out[i] = NAN;
    return count;
}

double tw_map_value(const Values *values, int64_t row) {
    double value = NAN;
    if (!values->present || values->present[row])
        tw_in_widen(values->type, values->bytes + (size_t)row * tw_type_size(values->type), 1, &value);
    return value;
}

int64_t tw_map_rows_inside(const Layer *layer, const View *view, int64_t most, int32_t *rows) {
    const View placed = {fmax(view->left, -FARTHEST), fmax(view->top, -FARTHEST), fmin(view->right, FARTHEST),
                         fmin(view->bottom, FARTHEST)};
    double x[BLOCK_ROWS], y[BLOCK_ROWS];
    int64_t listed = 0;
    for (int64_t first = 0; first < layer->rows && listed <= most; first += BLOCK_ROWS) {
        int64_t count = tw_map_widen(layer, &layer->x, first, x);
        tw_map_widen(layer, &layer->y, first, y);
        for (int64_t i = 0; i < count && listed <= most; i++)
            if (in_view(&placed, x[i], y[i])) rows[listed++] = (int32_t)(first + i);
    }
    return listed;
}
