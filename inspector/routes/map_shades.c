/* Turns any column into shades: a place in its range for a number, and a category for anything else. */
#include "columns.h"
#include "map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 64, FEW = 8, OTHER = MOST_CATEGORIES - 1 };

static int32_t category_of(const Categories *known, tw_symbol symbol) {
    int32_t i = 0;
    while (i < known->count && i < OTHER && known->symbols[i].id != symbol.id) i++;
    return i;
}

int32_t tw_map_category(Request *r, const tw_world *w, Categories *known, tw_symbol symbol) {
    int32_t i = category_of(known, symbol);
    if (i < known->count) return i;
    char *text = tw_in_alloc(r, LONGEST_TEXT + 1, 1);
    if (text) tw_format_value(tw_in_symbols(r, w), TW_SYMBOL, &symbol, text, LONGEST_TEXT + 1);
    known->symbols[i] = symbol;
    known->texts[i] = i == OTHER || !text ? "(other)" : text;
    known->count++;
    return i;
}

void tw_map_write_categories(Json *j, const char *key, const Categories *categories) {
    tw_json_list(j, key);
    for (int32_t i = 0; i < categories->count; i++) tw_json_text(j, NULL, categories->texts[i]);
    tw_json_end_list(j);
}

/* By their text, so that a category keeps its colour when rows move. */
static void sort_categories(Categories *c) {
    for (int32_t end = 1; end < c->count && end < OTHER; end++) {
        tw_symbol symbol = c->symbols[end];
        const char *text = c->texts[end];
        int32_t i = end;
        for (; i > 0 && strcmp(c->texts[i - 1], text) > 0; i--) {
            c->symbols[i] = c->symbols[i - 1];
            c->texts[i] = c->texts[i - 1];
        }
        c->symbols[i] = symbol;
        c->texts[i] = text;
    }
}

/* Splits "name[element]", and checks both. NO_COLUMN if it refused. */
static int32_t find_column(Request *r, tw_world *w, const Layer *layer, const char *name, int32_t *element) {
    size_t length = strcspn(name, "[");
    char *bare = tw_in_alloc(r, (int64_t)length + 1, 1);
    if (!bare) return NO_COLUMN;
    memcpy(bare, name, length);
    int32_t column = tw_in_column_named(w, layer->table, bare);
    if (column == NO_COLUMN) {
        tw_in_refuse(r, HTTP_NOT_FOUND, "table \"%s\" has no column \"%s\"; /api/schema lists them", layer->name, bare);
        return NO_COLUMN;
    }
    if (!name[length]) return column;
    if (tw_column_at(w, layer->table, column)->list) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "%s is a list, which colours by its length; name no element of it", bare);
        return NO_COLUMN;
    }
    char *end = NULL;
    long index = strtol(name + length + 1, &end, 10);
    int32_t elements = tw_column_at(w, layer->table, column)->length;
    if (end == name + length + 1 || strcmp(end, "]") != 0 || index < 0 || index >= elements) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "\"%s\" is no element: %s has [0] to [%d]", name, bare, elements - 1);
        return NO_COLUMN;
    }
    *element = (int32_t)index;
    return column;
}

/* If there is room for every name, each keeps its colour whether rows have it or not. */
static void list_names(Request *r, const Layer *layer, const tw_column_info *column, Colouring *c) {
    bool used[TW_MAX_ENUM] = {0}, room = column->name_count < MOST_CATEGORIES;
    for (int64_t i = 0; !room && i < layer->rows; i++)
        if (!c->values.present || c->values.present[i]) used[(uint8_t)c->values.bytes[i]] = true;
    Categories *known = &c->categories;
    for (int32_t value = 0; value < column->name_count && known->count < MOST_CATEGORIES; value++) {
        if (!room && !used[value]) continue;
        known->symbols[known->count].id = (uint64_t)value;
        known->texts[known->count] = known->count == OTHER ? "(other)" : tw_in_keep_text(r, column->names[value]);
        known->count++;
    }
}

static bool test_look(Request *r, tw_world *w, const Layer *layer, Colouring *out) {
    const char *condition = tw_map_look_by(r, w, layer->table);
    if (!condition)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "table \"%s\" has no look with a `by`; name a column", layer->name);
    int64_t count = layer->rows ? row_of(layer, layer->rows - 1) + 1 : 0;
    bool *meets = condition ? tw_in_alloc(r, count, sizeof *meets) : NULL;
    if (!meets || !tw_in_test_rows(r, layer->table, condition, layer->first, count, meets)) return false;
    tw_map_keep_chosen(layer, meets, sizeof *meets);
    out->values = (Values){TW_BOOL, (const char *)meets, NULL};
    out->categories = (Categories){.count = 2, .texts = {"false", "true"}};
    return true;
}

bool tw_map_copy_colouring(Request *r, tw_world *w, const Layer *layer, const char *name, Colouring *out) {
    if (strcmp(name, "?") == 0) return test_look(r, w, layer, out);
    int32_t element = 0, column = find_column(r, w, layer, name, &element);
    if (column == NO_COLUMN || !tw_map_copy_values(r, w, layer, column, element, &out->values)) return false;
    const Values *values = &out->values;
    const tw_column_info *info = tw_column_at(w, layer->table, column);
    out->is_enum = info->name_count && !info->list;
    out->is_length = info->list;
    if (out->is_enum) list_names(r, layer, info, out);
    if (values->type == TW_BOOL) out->categories = (Categories){.count = 2, .texts = {"false", "true"}};
    if (values->type == TW_ENTITY) out->categories = (Categories){.count = 2, .texts = {"null", "set"}};
    if (values->type == TW_SYMBOL) { /* only the world knows their text */
        const tw_symbol *symbols = (const void *)values->bytes;
        for (int64_t i = 0; i < layer->rows && out->categories.count < MOST_CATEGORIES; i++)
            if (!values->present || values->present[i]) tw_map_category(r, w, &out->categories, symbols[i]);
        sort_categories(&out->categories);
    }
    return !tw_in_refused(r);
}

/* The bits of an integer, which rise as its value does. */
static uint64_t integer_at(const Values *values, int64_t row) {
    const void *bytes = values->bytes;
    const uint64_t sign = (uint64_t)1 << 63;
    switch (values->type) {
    case TW_I8: return (uint64_t)(int64_t)((const int8_t *)bytes)[row] ^ sign;
    case TW_I16: return (uint64_t)(int64_t)((const int16_t *)bytes)[row] ^ sign;
    case TW_I32: return (uint64_t)(int64_t)((const int32_t *)bytes)[row] ^ sign;
    case TW_I64: return (uint64_t)((const int64_t *)bytes)[row] ^ sign;
    case TW_U8: return ((const uint8_t *)bytes)[row];
    case TW_U16: return ((const uint16_t *)bytes)[row];
    case TW_U32: return ((const uint32_t *)bytes)[row];
    default: return ((const uint64_t *)bytes)[row];
    }
}

/* Makes a category of each value, in rising order, if they are integers and few. */
static bool list_integers(Request *r, const Layer *layer, Colouring *c) {
    const Values *values = &c->values;
    if (values->type == TW_F32 || values->type == TW_F64 || c->is_length) return false;
    Categories found = {0};
    for (int64_t row = 0; row < layer->rows; row++) {
        if (values->present && !values->present[row]) continue;
        const tw_symbol value = {integer_at(values, row)};
        if (category_of(&found, value) < found.count) continue;
        char *text = found.count < FEW ? tw_in_alloc(r, LONGEST_TEXT, 1) : NULL;
        if (!text) return false;
        tw_format_value(NULL, values->type, values->bytes + (size_t)row * tw_type_size(values->type), text,
                        LONGEST_TEXT);
        int32_t i = found.count++;
        for (; i > 0 && found.symbols[i - 1].id > value.id; i--)
            found.symbols[i] = found.symbols[i - 1], found.texts[i] = found.texts[i - 1];
        found.symbols[i] = value;
        found.texts[i] = text;
    }
    c->categories = found;
    return found.count > 0;
}

static void shade_numbers(const Layer *layer, Colouring *c, uint8_t *shades) {
    double values[BLOCK_ROWS], low = INFINITY, high = -INFINITY;
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = tw_map_widen(layer, &c->values, first, values);
        for (int64_t i = 0; i < count; i++) {
            if ((values[i] >= low && values[i] <= high) || !isfinite(values[i])) continue;
            low = fmin(low, values[i]);
            high = fmax(high, values[i]);
        }
    }
    c->low = low;
    c->high = high;
    /* In halves, since high - low may overflow. With no range to speak of, all get the middle shade. */
    double scale = LAST_SHADE / (high / 2 - low / 2), base = 0.5;
    if (!isfinite(scale)) scale = 0, base = LAST_SHADE / 2.0;
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = tw_map_widen(layer, &c->values, first, values);
        for (int64_t i = 0; i < count; i++)
            shades[first + i] = isfinite(values[i]) ? (uint8_t)((values[i] / 2 - low / 2) * scale + base) : NO_SHADE;
    }
}

static uint8_t shade_category(const Colouring *c, int64_t row) {
    const void *bytes = c->values.bytes;
    if (c->values.present && !c->values.present[row]) return NO_SHADE;
    if (c->values.type == TW_BOOL) return ((const bool *)bytes)[row];
    if (c->values.type == TW_ENTITY) return !tw_is_null(((const tw_entity *)bytes)[row]);
    if (c->is_few) return (uint8_t)category_of(&c->categories, (tw_symbol){integer_at(&c->values, row)});
    if (c->is_enum) return (uint8_t)category_of(&c->categories, (tw_symbol){((const uint8_t *)bytes)[row]});
    return (uint8_t)category_of(&c->categories, ((const tw_symbol *)bytes)[row]);
}

uint8_t *tw_map_shades(Request *r, const Layer *layer, Colouring *colouring) {
    uint8_t *shades = tw_in_alloc(r, layer->rows, 1);
    if (!shades || !colouring->values.bytes) return shades;
    if (is_graded(colouring)) colouring->is_few = list_integers(r, layer, colouring);
    if (is_graded(colouring)) shade_numbers(layer, colouring, shades);
    else
        for (int64_t row = 0; row < layer->rows; row++) shades[row] = shade_category(colouring, row);
    for (int64_t row = 0; row < layer->rows; row++) colouring->absent += shades[row] == NO_SHADE;
    return shades;
}
