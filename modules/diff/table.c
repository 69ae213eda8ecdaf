/* The first difference in the rows of one table.
 *
 * Entities are matched by handle, not by row: one changed value can reorder a sorted table, and it is the value that
 * explains the order. Cells are copied out a stretch at a time: rows that are consecutive in both worlds. */
#include "comparison.h"

#include <tickwork/host.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BUFFER_BYTES = TW_MAX_ARRAY * 8 }; /* holds the widest cell */

typedef struct table_pair {
    const comparison *c;
    tw_table_info infos[2];
    int64_t longest_stretch;
    char *cells[2];
    /* Of a recycle table: */
    tw_entity *handles[2];
    int32_t *row_of_slot; /* in the second world; stale for a free slot */
} table_pair;

typedef struct words {
    char text[200];
} words;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static words value_words(const tw_world *w, tw_type type, const void *value) {
    words out;
    char bare[sizeof out.text - 2];
    tw_format_value(w, type, value, bare, sizeof bare);
    const char *quote = type == TW_SYMBOL ? "\"" : "";
    (void)snprintf(out.text, sizeof out.text, "%s%s%s", quote, bare, quote);
    return out;
}

static words row_words(const table_pair *p) {
    const tw_difference *d = p->c->out;
    words out, entity = value_words(p->c->worlds[0], TW_ENTITY, &d->entity);
    char other[32] = "";
    if (d->rows[0] != d->rows[1]) (void)snprintf(other, sizeof other, " against %" PRId64, d->rows[1]);
    if (tw_is_null(d->entity)) (void)snprintf(out.text, sizeof out.text, "row %" PRId64, d->rows[0]);
    else (void)snprintf(out.text, sizeof out.text, "entity %.100s (row %" PRId64 "%s)", entity.text, d->rows[0], other);
    return out;
}

static tw_status found_value(const table_pair *p) {
    const tw_difference *d = p->c->out;
    tw_world *const *worlds = p->c->worlds;
    const tw_column_info *column = tw_column_at(worlds[0], p->infos[0].table, d->column);
    char element[16] = "";
    if (column->length > 1) (void)snprintf(element, sizeof element, "[%d]", (int)d->element);
    return tw_diff_found(p->c, TW_DIFF_VALUE, "table %s, %s, column %s%s: %s against %s", p->infos[0].name,
                         row_words(p).text, column->name, element, value_words(worlds[0], d->type, &d->values[0]).text,
                         value_words(worlds[1], d->type, &d->values[1]).text);
}

static bool is_nan(tw_type type, const void *value) {
    return type == TW_F32 ? isnan(*(const float *)value) : type == TW_F64 && isnan(*(const double *)value);
}

/* The index of the first element that differs, or `count`. */
static int64_t first_unlike(tw_type type, const char *a, const char *b, int64_t count) {
    size_t size = tw_type_size(type);
    if (memcmp(a, b, (size_t)count * size) == 0) return count;
    for (int64_t i = 0; i < count; i++, a += size, b += size)
        if (memcmp(a, b, size) != 0 && !(is_nan(type, a) && is_nan(type, b))) return i;
    return count;
}

/* A difference is kept in `out`, and shortens the stretch to the rows before it. */
static tw_status compare_column(const table_pair *p, int32_t index, const int64_t first[2], int64_t *count) {
    tw_difference *d = p->c->out;
    const tw_table table = p->infos[0].table;
    const tw_column_info column = *tw_column_at(p->c->worlds[0], table, index);
    for (int side = 0; side < 2; side++) {
        tw_status status = tw_copy_column(p->c->worlds[side], table, index, first[side], *count, p->cells[side]);
        if (status != TW_OK) return tw_diff_check(p->c, side, status);
    }
    int64_t at = first_unlike(column.type, p->cells[0], p->cells[1], *count * column.length);
    if (at == *count * column.length) return TW_OK;
    *count = at / column.length;
    d->column = index;
    d->element = (int32_t)(at % column.length);
    d->type = column.type;
    if (p->row_of_slot) d->entity = p->handles[0][first[0] + *count];
    size_t size = tw_type_size(column.type);
    for (int side = 0; side < 2; side++) {
        d->rows[side] = first[side] + *count;
        d->values[side] = 0;
        memcpy(&d->values[side], p->cells[side] + (size_t)at * size, size);
    }
    return TW_OK;
}

/* Presence comes first, since an absent field reads as its default. */
static tw_status compare_stretch(const table_pair *p, const int64_t first[2], int64_t count) {
    for (int fields = 0; fields < 2; fields++) {
        for (int32_t i = 0; i < p->infos[0].columns && count; i++) {
            if ((tw_column_at(p->c->worlds[0], p->infos[0].table, i)->field != NULL) != fields) continue;
            tw_status status = compare_column(p, i, first, &count);
            if (status != TW_OK) return status;
        }
    }
    return p->c->out->column < 0 ? TW_OK : found_value(p);
}

static tw_status compare_rows(const table_pair *p) {
    const tw_table_info *a = &p->infos[0], *b = &p->infos[1];
    int64_t first = a->first_row > b->first_row ? a->first_row : b->first_row, end = least(a->rows, b->rows);
    for (int64_t row = first; row < end; row += p->longest_stretch) {
        tw_status status = compare_stretch(p, (int64_t[]){row, row}, least(end - row, p->longest_stretch));
        if (status != TW_OK) return status;
    }
    if (a->rows == b->rows) return TW_OK;
    p->c->out->rows[0] = a->rows;
    p->c->out->rows[1] = b->rows;
    return tw_diff_found(p->c, TW_DIFF_ROWS, "table %s, rows: %" PRId64 " against %" PRId64, a->name, a->rows, b->rows);
}

/* Where the second world has the entity of this row of the first, or -1. */
static int64_t twin_of(const table_pair *p, int64_t row) {
    tw_entity entity = p->handles[0][row];
    return tw_alive(p->c->worlds[1], entity) ? p->row_of_slot[tw_slot_of(entity)] : -1;
}

static tw_status compare_twins(const table_pair *p) {
    for (int64_t row = 0, count; row < p->infos[0].rows; row += count) {
        int64_t twin = twin_of(p, row), most = least(p->infos[0].rows - row, p->longest_stretch);
        count = 1;
        if (twin < 0) continue;
        while (count < most && twin_of(p, row + count) == twin + count) count++;
        tw_status status = compare_stretch(p, (int64_t[]){row, twin}, count);
        if (status != TW_OK) return status;
    }
    return TW_OK;
}

static tw_status compare_members(const table_pair *p, int side) {
    tw_difference *d = p->c->out;
    for (int64_t row = 0; row < p->infos[side].rows; row++) {
        if (tw_alive(p->c->worlds[!side], p->handles[side][row])) continue;
        d->entity = p->handles[side][row];
        d->rows[side] = row;
        return tw_diff_found(p->c, TW_DIFF_ENTITY,
                             "table %s, entity %s (row %" PRId64 "): only in the %s; rows: %" PRId64
                             " against %" PRId64,
                             p->infos[0].name, value_words(p->c->worlds[side], TW_ENTITY, &d->entity).text, row,
                             side ? "second" : "first", p->infos[0].rows, p->infos[1].rows);
    }
    return TW_OK;
}

static tw_status compare_order(const table_pair *p) {
    for (int64_t row = 0; row < p->infos[0].rows; row++) {
        if (twin_of(p, row) == row) continue;
        p->c->out->entity = p->handles[0][row];
        p->c->out->rows[0] = row;
        p->c->out->rows[1] = twin_of(p, row);
        return tw_diff_found(p->c, TW_DIFF_ORDER, "table %s, %s: the same entities are in another order",
                             p->infos[0].name, row_words(p).text);
    }
    return TW_OK;
}

/* `room` is for the handles of both worlds and the slots of the second. */
static tw_status compare_entities(table_pair *p, void *room) {
    p->handles[0] = room;
    p->handles[1] = p->handles[0] + p->infos[0].rows;
    p->row_of_slot = (int32_t *)(p->handles[1] + p->infos[1].rows);
    for (int side = 0; side < 2; side++) {
        const tw_table_info *info = &p->infos[side];
        tw_status status = tw_copy_entities(p->c->worlds[side], info->table, 0, info->rows, p->handles[side]);
        if (status != TW_OK) return tw_diff_check(p->c, side, status);
    }
    for (int64_t row = 0; row < p->infos[1].rows; row++) p->row_of_slot[tw_slot_of(p->handles[1][row])] = (int32_t)row;
    tw_status status = compare_twins(p);
    for (int side = 0; side < 2 && status == TW_OK; side++) status = compare_members(p, side);
    return status == TW_OK ? compare_order(p) : status;
}

tw_status tw_diff_table(const comparison *c, tw_table table) {
    tw_world *w = c->worlds[0];
    table_pair p = {.c = c, .longest_stretch = BUFFER_BYTES};
    for (int side = 0; side < 2; side++) p.infos[side] = *tw_table_about(c->worlds[side], table);
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        p.longest_stretch =
            least(p.longest_stretch, BUFFER_BYTES / (column->length * (int64_t)tw_type_size(column->type)));

    bool entities = p.infos[0].policy == TW_RECYCLE;
    size_t bytes = 2 * BUFFER_BYTES;
    if (entities)
        bytes += (size_t)(p.infos[0].rows + p.infos[1].rows) * sizeof(tw_entity) +
                 (size_t)p.infos[1].slots * sizeof(int32_t);
    char *room = tw_world_resize(w, NULL, 0, bytes);
    if (!room) {
        (void)snprintf(c->out->text, sizeof c->out->text, "out of memory while comparing table %s", p.infos[0].name);
        return TW_ERR_MEMORY;
    }
    p.cells[0] = room;
    p.cells[1] = room + BUFFER_BYTES;
    tw_status status = entities ? compare_entities(&p, room + 2 * BUFFER_BYTES) : compare_rows(&p);
    tw_world_resize(w, room, bytes, 0);
    return status;
}
