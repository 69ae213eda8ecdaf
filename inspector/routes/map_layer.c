/* Copies a table's columns out of the borrowed world as they are, and reads the copies as numbers. */
#include "columns.h"
#include "map.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LOG_ROWS = 1000000 };

static bool copy_rows(Request *r, tw_world *w, const Layer *layer, int32_t column, int64_t first, int64_t count,
                      void *out) {
    if (count == 0) return true;
    if (layer->policy == TW_APPEND) return tw_in_read_log(r, layer->table, column, layer->first + first, count, out);
    if (tw_copy_column(w, layer->table, column, first, count, out) == TW_OK) return true;
    tw_in_refuse(r, HTTP_FAULT, "%s", tw_error(w));
    return false;
}

/* An array is read a few rows at a time, since the whole of it could be thousands of times what is wanted. */
static char *copy_element(Request *r, tw_world *w, const Layer *layer, int32_t column, int32_t element) {
    const tw_column_info *info = tw_column_at(w, layer->table, column);
    size_t size = tw_type_size(info->type), stride = size * (size_t)info->length;
    char *out = tw_in_alloc(r, layer->rows, size);
    if (!out) return NULL;
    if (stride == size) return copy_rows(r, w, layer, column, 0, layer->rows, out) ? out : NULL;
    char *block = tw_in_alloc(r, BLOCK_ROWS, stride);
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = layer->rows - first < BLOCK_ROWS ? layer->rows - first : BLOCK_ROWS;
        if (!block || !copy_rows(r, w, layer, column, first, count, block)) return NULL;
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
        int64_t *lengths = tw_in_alloc(r, layer->rows + 1, sizeof *lengths);
        if (lengths) tw_in_read_lengths(r, w, &source, 0, layer->rows, lengths);
        out->bytes = (const char *)lengths;
    } else {
        out->bytes = copy_element(r, w, layer, column, element);
    }
    out->present = presence == NO_COLUMN ? NULL : (const bool *)copy_element(r, w, layer, presence, 0);
    return !tw_in_refused(r);
}

bool tw_map_copy_layer(Request *r, tw_world *w, const char *table, Layer *layer) {
    layer->table = tw_find_table(w, table);
    if (!layer->table.id) {
        tw_in_refuse(r, HTTP_NOT_FOUND, "there is no table \"%s\"; /api/schema lists them", table);
        return false;
    }
    Position position = tw_in_position_of(w, layer->table);
    if (position.x == NO_COLUMN) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "table \"%s\" has no position, such as pos.x and pos.y", table);
        return false;
    }
    (void)snprintf(layer->name, sizeof layer->name, "%s", table);
    layer->policy = tw_table_about(w, layer->table)->policy;
    int64_t first = 0, end = tw_rows(w, layer->table), readable_end = 0;
    if (layer->policy == TW_APPEND) {
        if (!tw_in_log_rows(r, layer->table, &first, &readable_end)) return false;
        if (end > readable_end) end = readable_end;
        if (first < end - MOST_LOG_ROWS) first = end - MOST_LOG_ROWS;
    }
    layer->first = first;
    layer->rows = end > first ? end - first : 0;
    return tw_map_copy_values(r, w, layer, position.x, 0, &layer->x) &&
           tw_map_copy_values(r, w, layer, position.y, 0, &layer->y);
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
