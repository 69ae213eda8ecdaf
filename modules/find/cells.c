/* Reading fields: a tile at once from the condition's own table, and a row at a time through a reference. */
#include "condition.h"

static bool is_column_of(const Field *field, tw_type type, const tw_column_info *column) {
    return column && strcmp(column->component, field->component) == 0 &&
           strcmp(column->field ? column->field : "", field->name) == 0 && column->type == type &&
           column->length == field->length;
}

static void find_place(tw_world *w, const Node *n, tw_table table, Place *place) {
    const tw_column_info *column;
    *place = (Place){table, 0, NO_COLUMN, NO_COLUMN, tw_table_lists(w, table, n->field.component)};
    for (int32_t i = 0; place->listed && place->column == NO_COLUMN && (column = tw_column_at(w, table, i)); i++) {
        if (is_column_of(&n->field, n->type, column)) place->column = i;
        else if (!column->field && strcmp(column->component, n->field.component) == 0) place->presence = i;
    }
}

/* A table may have changed between two calls, but not within one. */
static const Place *place_in(tw_condition *c, Node *n, tw_table table) {
    Place *place = &n->field.places[table.id % PLACES];
    if (place->table.id == table.id && place->call == c->calls) return place;
    const tw_column_info *known = place->table.id == table.id ? tw_column_at(c->holder, table, place->column) : NULL;
    if (!is_column_of(&n->field, n->type, known)) find_place(c->holder, n, table, place);
    place->call = c->calls;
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

/* NULL if the reference is to no living entity. */
static const Place *locate(tw_condition *c, Node *n, int64_t i, tw_row *row) {
    *row = 0;
    tw_table table = n->left ? tw_current_table(c->holder, ((tw_entity *)n->left->values)[i], row) : n->field.resource;
    return table.id ? place_in(c, n, table) : NULL;
}

static bool read_other(tw_condition *c, Node *n, int64_t i, void *out) {
    tw_row row;
    const Place *place = locate(c, n, i, &row);
    if (!place) return false;
    if (place->column == NO_COLUMN) {
        *(bool *)out = place->listed;
        return !*n->field.name;
    }
    bool present = true;
    if (place->presence != NO_COLUMN) tw_copy_column(c->holder, place->table, place->presence, row, 1, &present);
    if (present && !is_list(n)) tw_copy_column(c->holder, place->table, place->column, row, 1, out);
    return present;
}

const uint8_t *tw_cond_read_field(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    if (is_own_field(n)) return read_own(c, n, tile, rows);
    if (!n->left) {
        if (!read_other(c, n, 0, n->values)) return c->none;
        tw_cond_spread(n, tile.count);
        return rows;
    }
    const size_t width = tw_type_size(n->type);
    for (int64_t i = 0; i < tile.count; i++) n->rows[i] = rows[i] && read_other(c, n, i, value_at(n, width, i));
    return n->rows;
}

int64_t tw_cond_read_list(tw_condition *c, Node *n, int64_t i, const char **elements) {
    if (is_own_field(n)) {
        const int64_t *offsets = n->values;
        if (elements) *elements = (const char *)n->field.elements + (size_t)offsets[i] * tw_type_size(n->type);
        return offsets[i + 1] - offsets[i];
    }
    tw_row row;
    const Place *place = locate(c, n, i, &row);
    if (!place) return 0;
    int64_t offsets[2] = {0, n->field.length};
    if (!n->field.length) tw_copy_lists(c->holder, place->table, place->column, row, 1, offsets, NULL);
    if (!elements) return offsets[1];
    if (!reserve_elements(c, n, offsets[1])) return 0;
    if (n->field.length) tw_copy_column(c->holder, place->table, place->column, row, 1, n->field.elements);
    else tw_copy_lists(c->holder, place->table, place->column, row, 1, offsets, n->field.elements);
    *elements = n->field.elements;
    return offsets[1];
}
