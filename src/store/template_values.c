/* The values of a template, from its text and from its settings. Both name a cell alike: "pos.x", "bag.items.2". */
#include "store/template.h"

#include "base/platform.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What has been given for one column. */
typedef struct Cell {
    bool given;
    Bytes elements;
    Bytes seen; /* a flag for each element */
} Cell;

typedef struct Reading {
    tw_world *world;
    Table *table;
    VEC(Cell) cells; /* by column */
} Reading;

static tw_status no_memory(tw_world *w) { return tw_out_of_memory(w, "defining it", NULL); }

static const char *kind_wanted(const tw_field_info *field) {
    if (field->type == TW_ENTITY) return "no value, since a template holds no handles";
    if (field->name_count || field->type == TW_SYMBOL) return "a string";
    return field->type == TW_BOOL ? "true or false" : field->type < TW_F32 ? "an integer" : "a number";
}

static tw_status convert_float(tw_world *w, tw_type type, double number, char *out) {
    uint64_t mode = float_mode_enter();
    float narrow = (float)number;
    float_mode_leave(mode);
    if (type == TW_F32 && isinf(narrow) && !isinf(number))
        return FAIL(w, TW_ERR_INVALID, "%g is not a value that f32 can hold", number);
    if (type == TW_F32) memcpy(out, &narrow, sizeof narrow);
    else memcpy(out, &number, sizeof number);
    return TW_OK;
}

/* One element. Only a value from the text is parsed; a setting must be of the field's kind. */
static tw_status convert(tw_world *w, const tw_field_info *field, tw_setting value, bool is_text, char *out) {
    tw_field_info element = *field;
    element.list = false;
    element.length = 1;
    bool named = field->name_count || field->type == TW_SYMBOL;
    if (is_text || (named && value.kind == TW_SETTING_STRING && value.string))
        return tw_parse_field_value(w, &element, value.string, out);
    if (field->type == TW_BOOL && value.kind == TW_SETTING_BOOL) {
        *out = (char)(value.integer != 0);
        return TW_OK;
    }
    bool is_real = value.kind == TW_SETTING_NUMBER, numeric = is_real || value.kind == TW_SETTING_INTEGER;
    if (numeric && (field->type == TW_F32 || field->type == TW_F64))
        return convert_float(w, field->type, is_real ? value.number : (double)value.integer, out);
    bool whole = !is_real || (fabs(value.number) < 0x1p63 && value.number == (double)(int64_t)value.number);
    if (!numeric || !whole || named || !is_number(field->type))
        return FAIL(w, TW_ERR_INVALID, "it takes %s", kind_wanted(field));
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRId64, is_real ? (int64_t)value.number : value.integer);
    return tw_parse_value(&w->last, field->type, digits, out);
}

/* `place` counts from 1, or is 0 for the whole field. */
static tw_status give_field(Reading *r, const Column *column, int64_t place, tw_setting value, bool is_text) {
    tw_world *w = r->world;
    const tw_field_info *field = column->field;
    Cell *cell = &r->cells.items[column->index];
    int64_t size = (int64_t)tw_type_size(field->type), most = field->list ? TW_MAX_TEMPLATE_LIST : field->length;
    cell->given = true;
    if (!place && value.kind == TW_SETTING_TABLE && field->length != 1) return TW_OK;
    if (!place && field->list)
        return FAIL(w, TW_ERR_INVALID, "it is a list; give it a list, or its elements like %s.1", column->info.name);
    if (place && field->length == 1) return FAIL(w, TW_ERR_INVALID, "it takes one value, and not a list");
    if (place > most) return FAIL(w, TW_ERR_LIMIT, "it takes at most %lld elements here", (long long)most);
    int64_t first = place ? place - 1 : 0, end = place ? place : field->length;
    if (!VEC_EXTEND(&w->memory, &cell->elements, end * size) || !VEC_EXTEND(&w->memory, &cell->seen, end))
        return no_memory(w);
    char *at = cell->elements.items + first * size;
    TRY(convert(w, field, value, is_text, at));
    tw_fill_values(at + size, at, end - first - 1, (size_t)size);
    memset(cell->seen.items + first, 1, (size_t)(end - first));
    return TW_OK;
}

static tw_status give_presence(Reading *r, const Column *presence, bool present) {
    Cell *cell = &r->cells.items[presence->index];
    if (!VEC_EXTEND(&r->world->memory, &cell->elements, 1)) return no_memory(r->world);
    if (cell->given && cell->elements.items[0] != present)
        return FAIL(r->world, TW_ERR_INVALID, "\"%s\" is both given and taken away", presence->info.component);
    cell->given = true;
    cell->elements.items[0] = (char)present;
    return TW_OK;
}

/* Takes a last part that is a number off the key, and returns that; or 0. */
static int64_t take_place(char *key) {
    char *dot = strrchr(key, '.');
    if (!dot || dot[1] < '1' || dot[1] > '9' || dot[1 + strspn(dot + 1, "0123456789")]) return 0;
    *dot = '\0';
    return strtoll(dot + 1, NULL, 10);
}

/* A setting for a whole component that every row has says nothing, but for the fields below it. */
static bool says_nothing(const Reading *r, const char *key, tw_setting value) {
    const Member *member = tw_member_of(r->table, tw_component_named(r->world, key));
    return member && !member->optional &&
           (value.kind == TW_SETTING_TABLE || (value.kind == TW_SETTING_BOOL && value.integer));
}

static tw_status give(Reading *r, Word key, tw_setting value, bool is_text) {
    tw_world *w = r->world;
    Column *column;
    int64_t place = take_place(key.text);
    if (place && !strchr(key.text, '.'))
        return FAIL(w, TW_ERR_INVALID, "\"%.80s\" takes its fields by name, and not as a list", key.text);
    if (!is_text && says_nothing(r, key.text, value)) return TW_OK;
    TRY(tw_need_column(w, r->table, key.text, &column));
    bool is_flag = value.kind == TW_SETTING_BOOL || value.kind == TW_SETTING_TABLE;
    if (column->field ? is_text && is_flag : !is_flag)
        return FAIL(w, TW_ERR_INVALID, "\"%s\": write field=value, or an optional component alone", key.text);
    if (!column->field) return give_presence(r, column, value.kind == TW_SETTING_TABLE || value.integer);
    if (column->presence) TRY(give_presence(r, column->presence, true));
    if (give_field(r, column, place, value, is_text) == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last, "%s: ", column->info.name);
}

static tw_status give_text(Reading *r, const char *list) {
    for (Pair pair; tw_next_pair(&list, &pair);) {
        if (pair.key.cut || pair.value.cut)
            return FAIL(r->world, TW_ERR_LIMIT, "\"%.40s...\" is longer than %zu bytes", pair.key.text,
                        sizeof pair.key.text - 1);
        if (pair.open) return FAIL(r->world, TW_ERR_INVALID, "a quote in \"%.80s\" is not closed", pair.key.text);
        tw_setting value = {.kind = TW_SETTING_STRING, .string = pair.value.text};
        if (!pair.has_value || (!strchr(pair.key.text, '.') && strcmp(value.string, "false") == 0))
            value = (tw_setting){.kind = TW_SETTING_BOOL, .integer = !pair.has_value};
        TRY(give(r, pair.key, value, true));
    }
    return TW_OK;
}

static tw_status keep_cell(tw_world *w, const Column *column, const Cell *cell, OwnValue *out) {
    int64_t count = cell->seen.count, whole = !column->field ? 0 : column->elements ? count : column->info.length;
    for (int64_t i = 0; i < whole; i++)
        if (i >= count || !cell->seen.items[i])
            return FAIL(w, TW_ERR_INVALID, "%s lacks element %lld of %lld", column->info.name, (long long)i + 1,
                        (long long)whole);
    char *value = WORLD_NEW(w, char, cell->elements.count);
    if (!value) return no_memory(w);
    if (cell->elements.count) memcpy(value, cell->elements.items, (size_t)cell->elements.count);
    *out = (OwnValue){column->index, value, cell->elements.count};
    return TW_OK;
}

static tw_status read_all(Reading *r, const tw_template_desc *desc, Template *made) {
    tw_world *w = r->world;
    if (!VEC_EXTEND(&w->memory, &r->cells, r->table->columns.count)) return no_memory(w);
    TRY(give_text(r, desc->values));
    if (desc->setting_count < 0 || (desc->setting_count && !desc->settings))
        return FAIL(w, TW_ERR_INVALID, "its count of settings is negative, or it has none");
    for (int64_t i = 0; i < desc->setting_count; i++) {
        Word key;
        (void)snprintf(key.text, sizeof key.text, "%s", desc->settings[i].key ? desc->settings[i].key : "");
        TRY(give(r, key, desc->settings[i], false));
    }
    int64_t count = 0;
    EACH (const Cell, cell, &r->cells) count += cell->given;
    if (!(made->own.items = WORLD_NEW(w, OwnValue, count))) return no_memory(w);
    EACH (const Column, column, &r->table->columns)
        if (r->cells.items[column->index].given)
            TRY(keep_cell(w, column, &r->cells.items[column->index], &made->own.items[made->own.count++]));
    return TW_OK;
}

tw_status tw_read_template_values(tw_world *w, const tw_template_desc *desc, Template *made) {
    Reading r = {.world = w, .table = made->table};
    tw_status status = read_all(&r, desc, made);
    EACH (Cell, cell, &r.cells) {
        VEC_FREE(&w->memory, &cell->elements);
        VEC_FREE(&w->memory, &cell->seen);
    }
    VEC_FREE(&w->memory, &r.cells);
    return status;
}
