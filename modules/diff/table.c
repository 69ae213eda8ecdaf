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
    tw_entity *handles[2]; /* of a recycle table */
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

static words element_words(const table_pair *p, const tw_column_info *column, int side) {
    const tw_difference *d = p->c->out;
    const uint8_t *value = (const uint8_t *)&d->values[side];
    if (column->list && d->element >= d->lengths[side]) return (words){"nothing"};
    if (*value >= column->name_count) return value_words(p->c->worlds[side], d->type, value);
    words out;
    (void)snprintf(out.text, sizeof out.text, "%s", column->names[*value]);
    return out;
}

static tw_status found_value(const table_pair *p) {
    const tw_difference *d = p->c->out;
    const tw_column_info *column = tw_column_at(p->c->worlds[0], p->infos[0].table, d->column);
    char element[16] = "", lengths[64] = "";
    if (column->length != 1) (void)snprintf(element, sizeof element, "[%d]", (int)d->element);
    if (d->lengths[0] != d->lengths[1])
        (void)snprintf(lengths, sizeof lengths, "; lengths: %" PRId64 " against %" PRId64, d->lengths[0],
                       d->lengths[1]);
    return tw_diff_found(p->c, TW_DIFF_VALUE, "table %s, %s, column %s%s: %s against %s%s", p->infos[0].name,
                         row_words(p).text, column->name, element, element_words(p, column, 0).text,
                         element_words(p, column, 1).text, lengths);
}

static tw_status no_memory(const table_pair *p) {
    (void)snprintf(p->c->out->text, sizeof p->c->out->text, "out of memory while comparing table %s", p->infos[0].name);
    return TW_ERR_MEMORY;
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

/* Rows that are consecutive in both worlds. A difference shortens it to the rows before, so that the earliest wins. */
typedef struct stretch {
    int64_t first[2], count;
} stretch;

/* The difference is in the row just past the stretch. A value is NULL where a list has ended. */
static void keep_difference(const table_pair *p, const stretch *s, int32_t column, int64_t element,
                            const char *const values[2]) {
    tw_difference *d = p->c->out;
    d->column = column;
    d->element = (int32_t)element;
    d->type = tw_column_at(p->c->worlds[0], p->infos[0].table, column)->type;
    if (p->handles[0]) d->entity = p->handles[0][s->first[0] + s->count];
    for (int side = 0; side < 2; side++) {
        d->rows[side] = s->first[side] + s->count;
        d->values[side] = 0;
        d->lengths[side] = 0;
        if (values[side]) memcpy(&d->values[side], values[side], tw_type_size(d->type));
    }
}

static tw_status compare_cells(const table_pair *p, int32_t index, const tw_column_info *column, stretch *s) {
    for (int side = 0; side < 2; side++) {
        tw_status status =
            tw_copy_column(p->c->worlds[side], p->infos[0].table, index, s->first[side], s->count, p->cells[side]);
        if (status != TW_OK) return tw_diff_check(p->c, side, status);
    }
    int64_t at = first_unlike(column->type, p->cells[0], p->cells[1], s->count * column->length);
    if (at == s->count * column->length) return TW_OK;
    s->count = at / column->length;
    size_t offset = (size_t)at * tw_type_size(column->type);
    keep_difference(p, s, index, at % column->length, (const char *[]){p->cells[0] + offset, p->cells[1] + offset});
    return TW_OK;
}

/* Up to the first difference, both sides have the same offsets. */
static void find_unlike_list(const table_pair *p, int32_t index, tw_type type, char *const elements[2], stretch *s) {
    const int64_t *offsets[2] = {(const void *)p->cells[0], (const void *)p->cells[1]};
    for (int64_t row = 0; row < s->count; row++) {
        int64_t start = offsets[0][row], lengths[2] = {offsets[0][row + 1] - start, offsets[1][row + 1] - start};
        size_t size = tw_type_size(type), skipped = (size_t)start * size;
        int64_t at = first_unlike(type, elements[0] + skipped, elements[1] + skipped, least(lengths[0], lengths[1]));
        if (at == lengths[0] && at == lengths[1]) continue;
        const char *values[2];
        for (int side = 0; side < 2; side++)
            values[side] = at < lengths[side] ? elements[side] + skipped + (size_t)at * size : NULL;
        s->count = row;
        keep_difference(p, s, index, at, values);
        memcpy(p->c->out->lengths, lengths, sizeof lengths);
    }
}

/* The offsets go to `cells`. */
static tw_status copy_lists(const table_pair *p, int32_t index, const stretch *s, char *const elements[2]) {
    for (int side = 0; side < 2; side++) {
        tw_status status = tw_copy_lists(p->c->worlds[side], p->infos[0].table, index, s->first[side], s->count,
                                         (void *)p->cells[side], elements[side]);
        if (status != TW_OK) return tw_diff_check(p->c, side, status);
    }
    return TW_OK;
}

static tw_status compare_lists(const table_pair *p, int32_t index, const tw_column_info *column, stretch *s) {
    tw_status status = copy_lists(p, index, s, (char *[]){NULL, NULL});
    if (status != TW_OK) return status;
    size_t bytes[2];
    for (int side = 0; side < 2; side++)
        bytes[side] = (size_t)((const int64_t *)(const void *)p->cells[side])[s->count] * tw_type_size(column->type);
    if (!bytes[0] && !bytes[1]) return TW_OK;
    char *room = tw_world_resize(p->c->worlds[0], NULL, 0, bytes[0] + bytes[1]);
    if (!room) return no_memory(p);
    char *elements[2] = {room, room + bytes[0]};
    status = copy_lists(p, index, s, elements);
    if (status == TW_OK) find_unlike_list(p, index, column->type, elements, s);
    tw_world_resize(p->c->worlds[0], room, bytes[0] + bytes[1], 0);
    return status;
}

/* Presence comes first, since an absent field reads as its default. */
static tw_status compare_stretch(const table_pair *p, stretch s) {
    for (int fields = 0; fields < 2; fields++) {
        for (int32_t i = 0; i < p->infos[0].columns && s.count; i++) {
            const tw_column_info column = *tw_column_at(p->c->worlds[0], p->infos[0].table, i);
            if ((column.field != NULL) != fields) continue;
            tw_status status = (column.list ? compare_lists : compare_cells)(p, i, &column, &s);
            if (status != TW_OK) return status;
        }
    }
    return p->c->out->column < 0 ? TW_OK : found_value(p);
}

static tw_status compare_rows(const table_pair *p) {
    const tw_table_info *a = &p->infos[0], *b = &p->infos[1];
    int64_t first = a->first_row > b->first_row ? a->first_row : b->first_row, end = least(a->rows, b->rows);
    for (int64_t row = first; row < end; row += p->longest_stretch) {
        tw_status status = compare_stretch(p, (stretch){{row, row}, least(end - row, p->longest_stretch)});
        if (status != TW_OK) return status;
    }
    if (a->rows == b->rows) return TW_OK;
    p->c->out->rows[0] = a->rows;
    p->c->out->rows[1] = b->rows;
    return tw_diff_found(p->c, TW_DIFF_ROWS, "table %s, rows: %" PRId64 " against %" PRId64, a->name, a->rows, b->rows);
}

/* Where this table of the second world has the entity of this row of the first, or -1. */
static int64_t twin_of(const table_pair *p, int64_t row) {
    tw_row twin;
    return tw_current_table(p->c->worlds[1], p->handles[0][row], &twin).id == p->infos[0].table.id ? twin : -1;
}

static tw_status compare_twins(const table_pair *p) {
    for (int64_t row = 0, count; row < p->infos[0].rows; row += count) {
        int64_t twin = twin_of(p, row), most = least(p->infos[0].rows - row, p->longest_stretch);
        count = 1;
        if (twin < 0) continue;
        while (count < most && twin_of(p, row + count) == twin + count) count++;
        tw_status status = compare_stretch(p, (stretch){{row, twin}, count});
        if (status != TW_OK) return status;
    }
    return TW_OK;
}

static tw_status compare_members(const table_pair *p, int side) {
    tw_difference *d = p->c->out;
    for (int64_t row = 0; row < p->infos[side].rows; row++) {
        tw_row other_row;
        tw_table other = tw_current_table(p->c->worlds[!side], p->handles[side][row], &other_row);
        if (other.id == p->infos[0].table.id) continue;
        d->entity = p->handles[side][row];
        d->rows[side] = row;
        d->rows[!side] = other_row;
        d->tables[side] = p->infos[0].table;
        d->tables[!side] = other;
        if (other.id)
            return tw_diff_found(p->c, TW_DIFF_ENTITY,
                                 "entity %s is in table %s (row %" PRId64 ") against %s (row %" PRId64 ")",
                                 value_words(p->c->worlds[0], TW_ENTITY, &d->entity).text,
                                 tw_table_about(p->c->worlds[0], d->tables[0])->name, d->rows[0],
                                 tw_table_about(p->c->worlds[1], d->tables[1])->name, d->rows[1]);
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

/* `room` is for the handles of both worlds. */
static tw_status compare_entities(table_pair *p, void *room) {
    p->handles[0] = room;
    p->handles[1] = p->handles[0] + p->infos[0].rows;
    for (int side = 0; side < 2; side++) {
        const tw_table_info *info = &p->infos[side];
        tw_status status = tw_copy_entities(p->c->worlds[side], info->table, 0, info->rows, p->handles[side]);
        if (status != TW_OK) return tw_diff_check(p->c, side, status);
    }
    tw_status status = compare_twins(p);
    for (int side = 0; side < 2 && status == TW_OK; side++) status = compare_members(p, side);
    return status == TW_OK ? compare_order(p) : status;
}

static int64_t rows_in_buffer(const tw_column_info *column) {
    if (column->list) return BUFFER_BYTES / (int64_t)sizeof(int64_t) - 1;
    return BUFFER_BYTES / (column->length * (int64_t)tw_type_size(column->type));
}

tw_status tw_diff_table(const comparison *c, tw_table table) {
    tw_world *w = c->worlds[0];
    table_pair p = {.c = c, .longest_stretch = BUFFER_BYTES};
    for (int side = 0; side < 2; side++) p.infos[side] = *tw_table_about(c->worlds[side], table);
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        p.longest_stretch = least(p.longest_stretch, rows_in_buffer(column));

    bool entities = p.infos[0].policy == TW_RECYCLE;
    size_t bytes = 2 * BUFFER_BYTES + (entities ? (size_t)(p.infos[0].rows + p.infos[1].rows) * sizeof(tw_entity) : 0);
    char *room = tw_world_resize(w, NULL, 0, bytes);
    if (!room) return no_memory(&p);
    p.cells[0] = room;
    p.cells[1] = room + BUFFER_BYTES;
    tw_status status = entities ? compare_entities(&p, room + 2 * BUFFER_BYTES) : compare_rows(&p);
    tw_world_resize(w, room, bytes, 0);
    return status;
}
