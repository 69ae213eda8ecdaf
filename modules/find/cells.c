/* Reading fields: a tile at once from the condition's own table, and a row at a time through a reference. */
#include "condition.h"

static bool is_column_of(const Field *field, tw_type type, const tw_column_info *column) {
    return column && strcmp(column->component, field->component) == 0 &&
           strcmp(column->field ? column->field : "", field->name) == 0 && column->type == type &&
           column->length == field->length;
}

static void find_place(tw_world *w, const Node *n, tw_table table, Place *place) {
    const tw_column_info *column;
    *place = (Place){table, 0, NO_COLUMN, NO_COLUMN, tw_table_lists(w, table, n->field.component), NULL};
    for (int32_t i = 0; place->listed && place->column == NO_COLUMN && (column = tw_column_at(w, table, i)); i++) {
        if (is_column_of(&n->field, n->type, column)) place->column = i;
        else if (!column->field && strcmp(column->component, n->field.component) == 0) place->presence = i;
    }
}

static void refresh_place(tw_condition *c, const Node *n, tw_table table, Place *place) {
    const tw_column_info *known = place->table.id == table.id ? tw_column_at(c->holder, table, place->column) : NULL;
    if (!is_column_of(&n->field, n->type, known)) find_place(c->holder, n, table, place);
    place->call = c->calls;
    place->cells = is_list(n) ? NULL : tw_peek_column(c->holder, table, place->column, 0, tw_rows(c->holder, table));
}

/* A table may have changed between two calls, but not within one. */
TW_INLINE const Place *place_in(tw_condition *c, Node *n, tw_table table) {
    Place *place = &n->field.places[table.id % PLACES];
    if (place->table.id != table.id || place->call != c->calls) refresh_place(c, n, table, place);
    return place;
}

static bool reserve_elements(tw_condition *c, Node *n, int64_t count) {
    Field *field = &n->field;
    const size_t size = count < (int64_t)(SIZE_MAX / 32) ? (size_t)(count + 1) * tw_type_size(n->type) : SIZE_MAX / 4;
    if (size <= field->elements_size) return true;
    void *elements = tw_cond_resize(c, field->elements, field->elements_size, size + size / 2);
    if (!elements) return false;
    field->elements = elements;
    field->elements_size = size + size / 2;
    return true;
}

/* ---- The row itself ---- */

bool tw_cond_read_column(tw_condition *c, int32_t column, Tile tile, void *out) {
    if (c->status != TW_OK) return false;
    if (c->file) return tw_cond_check(c, tw_file_read(c->file, c->tick, c->table, column, tile.first, tile.count, out));
    return tw_cond_check(c, column == TW_HANDLES_COLUMN
                                ? tw_copy_entities(c->holder, c->table, tile.first, tile.count, out)
                                : tw_copy_column(c->holder, c->table, column, tile.first, tile.count, out));
}

static bool copy_lists(tw_condition *c, int32_t column, Tile tile, int64_t *offsets, void *elements) {
    return tw_cond_check(
        c, c->file ? tw_file_read_lists(c->file, c->tick, c->table, column, tile.first, tile.count, offsets, elements)
                   : tw_copy_lists(c->holder, c->table, column, tile.first, tile.count, offsets, elements));
}

static bool read_own_lists(tw_condition *c, Node *n, int32_t column, Tile tile) {
    int64_t *offsets = n->values;
    if (!n->field.length)
        return copy_lists(c, column, tile, offsets, NULL) && reserve_elements(c, n, offsets[tile.count]) &&
               copy_lists(c, column, tile, offsets, n->field.elements);
    for (int64_t i = 0; i <= tile.count; i++) offsets[i] = i * n->field.length;
    return reserve_elements(c, n, offsets[tile.count]) && tw_cond_read_column(c, column, tile, n->field.elements);
}

static const uint8_t *read_own(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    const Place *place = place_in(c, n, c->table);
    if (place->cells && !c->file) {
        n->values = (void *)(place->cells + (size_t)tile.first * tw_type_size(n->type));
        return rows;
    }
    n->values = n->own_values;
    if (place->column == NO_COLUMN) {
        if (*n->field.name) return c->none;
        memset(n->values, place->listed, (size_t)tile.count);
        return rows;
    }
    if (!(is_list(n) ? read_own_lists(c, n, place->column, tile)
                     : tw_cond_read_column(c, place->column, tile, n->values)))
        return c->none;
    if (place->presence == NO_COLUMN) return rows;
    uint8_t *present = n->rows;
    if (!tw_cond_read_column(c, place->presence, tile, present)) return c->none;
    TW_FOR_ROWS (i, tile.count) present[i] &= rows[i];
    return present;
}

/* ---- Other rows. Each is known to be there, so copying it cannot fail. ---- */

static Location locate(const tw_condition *c, const Node *n, int64_t i) {
    Location at = {n->field.resource, 0};
    if (n->left) at.table = tw_current_table(c->holder, ((const tw_entity *)n->left->values)[i], &at.row);
    return at;
}

/* With constant sizes these are single loads and stores. */
TW_INLINE void copy_cell(void *to, const void *from, size_t width) {
    if (width == 8) memcpy(to, from, 8);
    else if (width == 4) memcpy(to, from, 4);
    else if (width == 2) memcpy(to, from, 2);
    else memcpy(to, from, 1);
}

TW_INLINE bool read_other(tw_condition *c, Node *n, Location at, size_t width, void *out) {
    if (!at.table.id) return false;
    const Place *place = place_in(c, n, at.table);
    if (place->cells) {
        copy_cell(out, place->cells + (size_t)at.row * width, width);
        return true;
    }
    if (place->column == NO_COLUMN) {
        *(bool *)out = place->listed;
        return !*n->field.name;
    }
    bool present = true;
    if (place->presence != NO_COLUMN) tw_copy_column(c->holder, at.table, place->presence, at.row, 1, &present);
    if (present && !is_list(n)) tw_copy_column(c->holder, at.table, place->column, at.row, 1, out);
    return present;
}

const uint8_t *tw_cond_read_field(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    if (is_own_field(n)) return read_own(c, n, tile, rows);
    const size_t width = tw_type_size(n->type);
    if (!n->left) {
        if (!read_other(c, n, locate(c, n, 0), width, n->values)) return c->none;
        tw_cond_spread(n, tile.count);
        return rows;
    }
    /* In short loops with no branch on the mask, the cache misses of many rows overlap. */
    memset(n->rows, 0, (size_t)tile.count);
    Location *locations = c->locations;
    int32_t *wanted = c->wanted, count = 0;
    for (int32_t i = 0; i < tile.count; count += rows[i++]) wanted[count] = i;
    for (int32_t k = 0; k < count; k++) locations[k] = locate(c, n, wanted[k]);
    for (int32_t k = 0; k < count; k++)
        n->rows[wanted[k]] = read_other(c, n, locations[k], width, value_at(n, width, wanted[k]));
    return n->rows;
}

int64_t tw_cond_read_list(tw_condition *c, Node *n, int64_t i, const char **elements) {
    if (is_own_field(n)) {
        const int64_t *offsets = n->values;
        if (elements) *elements = (const char *)n->field.elements + (size_t)offsets[i] * tw_type_size(n->type);
        return offsets[i + 1] - offsets[i];
    }
    const Location at = locate(c, n, i);
    const Place *place = place_in(c, n, at.table);
    int64_t offsets[2] = {0, n->field.length};
    if (!n->field.length) tw_copy_lists(c->holder, at.table, place->column, at.row, 1, offsets, NULL);
    if (!elements) return offsets[1];
    if (!reserve_elements(c, n, offsets[1])) return 0;
    if (n->field.length) tw_copy_column(c->holder, at.table, place->column, at.row, 1, n->field.elements);
    else tw_copy_lists(c->holder, at.table, place->column, at.row, 1, offsets, n->field.elements);
    *elements = n->field.elements;
    return offsets[1];
}
