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

static bool is_coordinate(const tw_column_info *column) {
    return column && column->length == 1 && is_number_type(column->type);
}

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
