#include "cells.h"

#include <stdio.h>
#include <string.h>

const tw_table_info *tw_in_need_table(Request *r, tw_world *w, const char *name) {
    const tw_table_info *table = tw_table_about(w, tw_find_table(w, name));
    if (!table) tw_in_refuse(r, HTTP_BAD_REQUEST, "there is no table \"%.100s\"; /api/schema lists them", name);
    return table;
}

bool tw_in_need_source(Request *r, tw_world *w, tw_table table, const char *name, Source *out) {
    int32_t column = tw_in_column_named(w, table, name);
    if (column == NO_COLUMN) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "table \"%s\" has no column \"%.200s\"; /api/schema lists them",
                     tw_table_about(w, table)->name, name);
        return false;
    }
    *out = tw_in_source(w, table, column);
    return true;
}

bool tw_in_need_entity(Request *r, tw_world *w, const char *id, tw_entity *out) {
    char name[TW_MAX_NAME + 1];
    if (!tw_in_parse_handle(id, name, out)) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "`id` must be table:slot:generation, which \"%.100s\" is not", id);
        return false;
    }
    const tw_table_info *table = tw_in_need_table(r, w, name);
    if (!table) return false;
    *out = born_in(table->table, *out);
    if (table->policy == TW_RECYCLE) return true;
    tw_in_refuse(r, HTTP_BAD_REQUEST, "`id` names \"%s\", which has no entities; read it with /api/rows", name);
    return false;
}

Source tw_in_source(tw_world *w, tw_table table, int32_t column) {
    const tw_column_info *info = tw_column_at(w, table, column);
    Source source = {.table = table,
                     .index = column,
                     .presence = tw_in_presence_of(w, table, column),
                     .in_log = tw_table_about(w, table)->policy == TW_APPEND,
                     .type = info->type,
                     .length = info->length,
                     .width = tw_type_size(info->type) * (size_t)info->length,
                     .list = info->list,
                     .is_enum = info->name_count > 0};
    (void)snprintf(source.name, sizeof source.name, "%s", info->name);
    return source;
}

Span tw_in_readable_rows(Request *r, tw_world *w, tw_table table) {
    Span rows = {0, tw_rows(w, table)}, held;
    if (tw_table_about(w, table)->policy != TW_APPEND) return rows;
    if (!tw_in_log_rows(r, table, &held.first, &held.end)) return (Span){0, 0};
    rows.end = least(rows.end, held.end);
    rows.first = least(held.first, rows.end);
    return rows;
}

bool tw_in_worked(Request *r, tw_world *w, tw_status status) {
    if (status != TW_OK) tw_in_refuse(r, HTTP_FAULT, "%s", tw_error(w));
    return status == TW_OK;
}

bool tw_in_read_values(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, void *out) {
    if (source->in_log) return tw_in_read_log(r, source->table, source->index, first, count, out);
    return tw_in_worked(r, w, tw_copy_column(w, source->table, source->index, first, count, out));
}

bool tw_in_read_presence(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, bool *out) {
    return tw_in_worked(r, w, tw_copy_column(w, source->table, source->presence, first, count, out));
}

/* What it held is lost if it grows. */
static void *with_room(Request *r, void *block, size_t *room, size_t size) {
    if (block && size <= *room) return block;
    *room = size + *room / 2;
    return tw_in_alloc(r, 1, *room);
}

bool tw_in_read_lists(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, Lists *out) {
    out->offsets = with_room(r, out->offsets, &out->offsets_room, (size_t)(count + 1) * sizeof *out->offsets);
    if (!out->offsets ||
        !tw_in_worked(r, w, tw_copy_lists(w, source->table, source->index, first, count, out->offsets, NULL)))
        return false;
    out->elements =
        with_room(r, out->elements, &out->elements_room, (size_t)out->offsets[count] * tw_type_size(source->type));
    return out->elements &&
           tw_in_worked(r, w,
                        tw_copy_lists(w, source->table, source->index, first, count, out->offsets, out->elements));
}

bool tw_in_read_lengths(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, int64_t *out) {
    if (!tw_in_worked(r, w, tw_copy_lists(w, source->table, source->index, first, count, out, NULL))) return false;
    for (int64_t i = 0; i < count; i++) out[i] = out[i + 1] - out[i];
    return true;
}

const char *tw_in_keep_text(Request *r, const char *text) {
    char *copy = tw_in_alloc(r, 1, strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static bool copy_names(Request *r, tw_world *w, Cells *cells, int64_t count) {
    const char *const *names = tw_column_at(w, cells->source.table, cells->source.index)->names;
    const char *copies[TW_MAX_ENUM] = {0};
    if (!(cells->texts = tw_in_alloc(r, start_of(cells, count), sizeof *cells->texts))) return false;
    for (int64_t i = 0; i < start_of(cells, count); i++) {
        uint8_t value = (uint8_t)cells->values[i];
        if (!copies[value] && !(copies[value] = tw_in_keep_text(r, names[value]))) return false;
        cells->texts[i] = copies[value];
    }
    return true;
}

static const char *copy_text(Request *r, const tw_world *w, tw_type type, const void *value) {
    size_t size = tw_format_value(w, type, value, NULL, 0) + 1;
    char *text = tw_in_alloc(r, 1, size);
    if (text) tw_format_value(w, type, value, text, size);
    return text;
}

/* Symbols and handles can only be spelled by the world. Both are 64 bits. */
static bool copy_texts(Request *r, const tw_world *w, Cells *cells, int64_t count) {
    tw_type type = cells->source.type;
    if (type != TW_SYMBOL && type != TW_ENTITY) return true;
    if (type == TW_SYMBOL) w = tw_in_symbols(r, w);
    int64_t elements = start_of(cells, count);
    const uint64_t *bits = (const void *)cells->values;
    if (!(cells->texts = tw_in_alloc(r, elements, sizeof *cells->texts))) return false;
    for (int64_t i = 0; i < elements; i++) {
        if (type == TW_ENTITY && !bits[i]) continue;
        cells->texts[i] = i && bits[i] == bits[i - 1] ? cells->texts[i - 1] : copy_text(r, w, type, &bits[i]);
        if (!cells->texts[i]) return false;
    }
    return true;
}

static int64_t consecutive(const int64_t *rows, int64_t count) {
    int64_t run = 1;
    while (run < count && rows[run] == rows[0] + run) run++;
    return run;
}

static bool gather_lists(Request *r, tw_world *w, const int64_t *rows, int64_t count, int64_t longest, Cells *out) {
    size_t size = tw_type_size(out->source.type);
    out->offsets = tw_in_alloc(r, count + 1, sizeof *out->offsets);
    out->lengths = tw_in_alloc(r, count, sizeof *out->lengths);
    out->values = tw_in_alloc(r, count * longest, size);
    if (!out->offsets || !out->lengths || !out->values) return false;
    Lists one = {0};
    for (int64_t i = 0; i < count; i++) {
        if (!tw_in_read_lists(r, w, &out->source, rows[i], 1, &one)) return false;
        out->lengths[i] = one.offsets[1];
        int64_t kept = least(out->lengths[i], longest);
        memcpy(out->values + (size_t)out->offsets[i] * size, one.elements, (size_t)kept * size);
        out->offsets[i + 1] = out->offsets[i] + kept;
    }
    return true;
}

bool tw_in_gather(Request *r, tw_world *w, const Source *source, const int64_t *rows, int64_t count, int64_t longest,
                  Cells *out) {
    *out = (Cells){.source = *source};
    if (source->presence != NO_COLUMN) out->present = tw_in_alloc(r, count, sizeof *out->present);
    if (source->list) gather_lists(r, w, rows, count, longest, out);
    else out->values = tw_in_alloc(r, count, source->width);
    if (!out->values || tw_in_refused(r)) return false;
    for (int64_t i = 0, run; i < count; i += run) {
        run = consecutive(rows + i, count - i);
        if (!source->list && !tw_in_read_values(r, w, source, rows[i], run, out->values + (size_t)i * source->width))
            return false;
        if (out->present && !tw_in_read_presence(r, w, source, rows[i], run, out->present + i)) return false;
    }
    return source->is_enum ? copy_names(r, w, out, count) : copy_texts(r, w, out, count);
}

bool tw_in_gather_entities(Request *r, tw_world *w, tw_table table, const int64_t *rows, int64_t count, Cells *out) {
    tw_entity *handles = tw_in_alloc(r, count, sizeof *handles);
    if (!handles) return false;
    *out = (Cells){.source = {.type = TW_ENTITY, .length = 1, .width = sizeof *handles}, .values = (char *)handles};
    for (int64_t i = 0; i < count; i++)
        if (!tw_in_worked(r, w, tw_copy_entities(w, table, rows[i], 1, &handles[i]))) return false;
    return copy_texts(r, w, out, count);
}

static void put_element(Json *j, const char *key, const Cells *cells, int64_t element) {
    tw_type type = cells->source.type;
    if (cells->texts) tw_json_text(j, key, cells->texts[element]);
    else tw_json_value(j, key, NULL, type, cells->values + (size_t)element * tw_type_size(type));
}

void tw_in_begin_elements(Json *j, const char *key, int64_t shown, int64_t length) {
    if (shown < length) {
        tw_json_object(j, key);
        tw_json_integer(j, "length", length);
    }
    tw_json_list(j, shown < length ? "first" : key);
}

void tw_in_end_elements(Json *j, int64_t shown, int64_t length) {
    tw_json_end_list(j);
    if (shown < length) tw_json_end_object(j);
}

void tw_in_put_cell(Json *j, const char *key, const Cells *cells, int64_t index) {
    if (cells->present && !cells->present[index]) {
        tw_json_null(j, key);
    } else if (cells->source.length == 1) {
        put_element(j, key, cells, index);
    } else {
        int64_t start = start_of(cells, index), shown = start_of(cells, index + 1) - start;
        int64_t length = cells->lengths ? cells->lengths[index] : shown;
        tw_in_begin_elements(j, key, shown, length);
        for (int64_t i = 0; i < shown; i++) put_element(j, NULL, cells, start + i);
        tw_in_end_elements(j, shown, length);
    }
}

void tw_in_put_row(Request *r, tw_world *w, const char *key, tw_table table, int64_t row) {
    Json *j = tw_in_json(r);
    tw_json_object(j, key);
    for (int32_t i = 0; row >= 0 && tw_column_at(w, table, i); i++) {
        Source source = tw_in_source(w, table, i);
        Cells cells;
        if (!tw_in_gather(r, w, &source, &row, 1, LIST_ELEMENTS_OF_A_ROW, &cells)) return;
        tw_in_put_cell(j, source.name, &cells, 0);
    }
    tw_json_end_object(j);
}

void tw_in_put_tick(Json *j, const char *key, int64_t tick) {
    if (tick < 0) tw_json_null(j, key);
    else tw_json_integer(j, key, tick);
}
