#include "columns.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static int32_t column_spelled(tw_world *w, tw_table table, const char *name, size_t length) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        if (strncmp(column->name, name, length) == 0 && !column->name[length]) return i;
    return NO_COLUMN;
}

int32_t tw_in_column_named(tw_world *w, tw_table table, const char *name) {
    return column_spelled(w, table, name, strlen(name));
}

int32_t tw_in_presence_of(tw_world *w, tw_table table, int32_t column) {
    const tw_column_info *info = tw_column_at(w, table, column);
    if (!info || !info->optional || !info->field) return NO_COLUMN;
    const tw_column_info *other;
    for (int32_t i = 0; (other = tw_column_at(w, table, i)); i++)
        if (!other->field && strcmp(other->component, info->component) == 0) return i;
    return NO_COLUMN;
}

/* Reads ":digits" of at most `most`. */
static bool read_part(const char **text, uint64_t most, uint64_t *out) {
    if (**text != ':') return false;
    const char *start = ++*text;
    for (*out = 0; **text >= '0' && **text <= '9' && *out <= most; ++*text) *out = *out * 10 + (uint64_t)(**text - '0');
    return *text > start && *out <= most;
}

bool tw_in_parse_handle(const char *text, char table[TW_MAX_NAME + 1], tw_entity *out) {
    size_t length = strcspn(text, ":");
    const char *rest = text + length;
    uint64_t slot, generation;
    if (length > TW_MAX_NAME || !read_part(&rest, UINT32_MAX, &slot) ||
        !read_part(&rest, TW_MAX_GENERATION, &generation) || *rest)
        return false;
    (void)snprintf(table, TW_MAX_NAME + 1, "%.*s", (int)length, text);
    out->bits = generation << 32 | slot;
    return true;
}

static bool is_coordinate(const tw_column_info *column) { return column && is_one_number(column); }

static bool fits(tw_world *w, tw_table table, Position p) {
    return is_coordinate(tw_column_at(w, table, p.x)) && is_coordinate(tw_column_at(w, table, p.y));
}

static int32_t field_of(tw_world *w, tw_table table, const char *component, char field) {
    char name[LONGEST_COLUMN];
    (void)snprintf(name, sizeof name, "%s.%c", component, field);
    return tw_in_column_named(w, table, name);
}

static Position of_component(tw_world *w, tw_table table, const char *component) {
    return (Position){field_of(w, table, component, 'x'), field_of(w, table, component, 'y')};
}

/* A grid lists its columns with one space between them. */
static Position of_grid(tw_world *w, tw_table table, const char *columns) {
    size_t length = strcspn(columns, " ");
    const char *second = columns + length + (columns[length] != '\0');
    return (Position){column_spelled(w, table, columns, length),
                      column_spelled(w, table, second, strcspn(second, " "))};
}

static bool is_grid_over(const tw_module_info *module, tw_table table) {
    return module->derived_from.id == table.id && module->columns && module->kind && strcmp(module->kind, "grid") == 0;
}

Position tw_in_position_of(tw_world *w, tw_table table) {
    Position p;
    if (fits(w, table, p = of_component(w, table, "pos"))) return p;
    if (fits(w, table, p = of_component(w, table, "position"))) return p;
    const tw_module_info *module;
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++)
        if (is_grid_over(module, table) && fits(w, table, p = of_grid(w, table, module->columns))) return p;
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++) {
        if (!column->field || strcmp(column->field, "x") != 0) continue;
        if (fits(w, table, p = of_component(w, table, column->component))) return p;
    }
    return (Position){NO_COLUMN, NO_COLUMN};
}

void tw_in_widen(tw_type type, const void *values, int64_t count, double *out) {
    switch (type == TW_BOOL ? TW_U8 : type) {
#define WIDEN(suffix, T, code)                                                                                         \
    case code:                                                                                                         \
        for (int64_t i = 0; i < count; i++) out[i] = (double)((const T *)values)[i];                                   \
        return;
        TW_NUMBER_TYPES(WIDEN)
#undef WIDEN
    default:
        for (int64_t i = 0; i < count; i++) out[i] = NAN;
    }
}
