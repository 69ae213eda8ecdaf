/* From the words of a measure's descriptor to a table, columns and a condition. */
#include "measure.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct Names {
    tw_world *world;
    const char *measure_name;
    Measure *measure;
} Names;

/* Always false, for its caller to return. */
static TW_PRINTF(3, 4) bool refuse(const Names *n, tw_status status, const char *format, ...) {
    char cause[768];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    tw_setup_error(n->world, status, "measure \"%s\": %s", n->measure_name, cause);
    return false;
}

typedef struct Suggestion {
    const char *typed;
    int32_t distance;
    char hint[2 * TW_MAX_NAME + 32];
} Suggestion;

/* A field's own name, as a frame may spell it, suggests its full one. */
static void suggest(Suggestion *s, const char *known) {
    const char *dot = strchr(known, '.');
    int32_t distance = dot && strcmp(s->typed, dot + 1) == 0 ? 0 : tw_name_distance(s->typed, known);
    if (distance > 2 || (*s->hint && distance >= s->distance)) return;
    s->distance = distance;
    (void)snprintf(s->hint, sizeof s->hint, "; did you mean \"%s\"?", known);
}

static const char *table_name(const Names *n) { return tw_table_about(n->world, n->measure->table)->name; }

static bool find_table(const Names *n, const char *name, tw_table *out) {
    if ((*out = tw_find_table(n->world, name)).id) return true;
    Suggestion s = {.typed = name};
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(n->world, i)); i++) suggest(&s, table->name);
    return refuse(n, TW_ERR_NOT_FOUND, "there is no table \"%.80s\"%s", name, s.hint);
}

/* A presence goes by its component's name too. */
static int32_t column_named(tw_world *w, tw_table table, const char *name, Suggestion *s) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        if (strcmp(column->name, name) == 0 || (!column->field && strcmp(column->component, name) == 0)) return i;
    for (int32_t i = 0; s && (column = tw_column_at(w, table, i)); i++) suggest(s, column->name);
    return NO_COLUMN;
}

static bool find_only_table(const Names *n, const char *name) {
    Suggestion s = {.typed = name};
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(n->world, i)); i++) {
        if (column_named(n->world, table->table, name, &s) == NO_COLUMN) continue;
        if (n->measure->table.id)
            return refuse(n, TW_ERR_INVALID, "\"%s\" and \"%s\" both have %s; say which, as in \"%s:%s\"",
                          table_name(n), table->name, name, table->name, name);
        n->measure->table = table->table;
    }
    return n->measure->table.id || refuse(n, TW_ERR_NOT_FOUND, "no table has the field \"%.130s\"%s", name, s.hint);
}

/* Takes "table:" off a name. The first name of a measure settles its table. */
static bool settle_table(const Names *n, const char **name) {
    const char *colon = strchr(*name, ':');
    if (!colon) return n->measure->table.id || find_only_table(n, *name);
    char text[TW_MAX_NAME + 2];
    tw_table table;
    (void)snprintf(text, sizeof text, "%.*s", (int)(colon - *name), *name);
    if (!find_table(n, text, &table)) return false;
    if (n->measure->table.id && n->measure->table.id != table.id)
        return refuse(n, TW_ERR_INVALID, "it is of \"%s\", so it cannot use %.200s", table_name(n), *name);
    n->measure->table = table;
    *name = colon + 1;
    return true;
}

static bool is_tag(tw_world *w, const char *name) {
    const tw_component_info *component;
    for (int32_t i = 0; (component = tw_component_at(w, i)); i++)
        if (strcmp(component->name, name) == 0) return !component->field_count;
    return false;
}

static bool find_field(const Names *n, const char *name, Field *out) {
    if (!settle_table(n, &name)) return false;
    Measure *m = n->measure;
    Suggestion s = {.typed = name};
    *out = (Field){.column = column_named(n->world, m->table, name, &s), .presence = NO_COLUMN, .type = TW_BOOL};
    const tw_column_info *column = tw_column_at(n->world, m->table, out->column);
    if (!column && tw_table_lists(n->world, m->table, name))
        return is_tag(n->world, name) ||
               refuse(n, TW_ERR_INVALID, "every row of \"%s\" has \"%s\"; name one of its fields", table_name(n), name);
    if (!column)
        return refuse(n, TW_ERR_NOT_FOUND, "table \"%s\" has no field or tag \"%.130s\"%s", table_name(n), name,
                      s.hint);
    if (column->length != 1 || column->type == TW_ENTITY)
        return refuse(n, TW_ERR_INVALID, "%s is %s; measure it with a function", name,
                      column->list          ? "a list"
                      : column->length != 1 ? "an array"
                                            : "an entity");
    *out = (Field){out->column, NO_COLUMN, column->type, column->name_count, column->names};
    if (column->field && column->optional) out->presence = column_named(n->world, m->table, column->component, NULL);
    return true;
}

static bool read_where(const Names *n, const char *where) {
    tw_status status = tw_condition_new(n->world, TW_WHERE(where, .table = table_name(n)), &n->measure->where);
    if (status != TW_OK) return refuse(n, status, "%s", tw_error(n->world));
    char *text = tw_world_alloc(n->world, strlen(where) + 1);
    if (text) n->measure->condition = memcpy(text, where, strlen(where) + 1);
    else tw_condition_free(n->measure->where);
    return text != NULL;
}

static bool resolve(const Names *n, const tw_measure_desc *desc) {
    Measure *m = n->measure;
    const char *value = desc->sum ? desc->sum : desc->mean ? desc->mean : desc->quantile;
    if (!(value ? find_field(n, value, &m->value) : find_table(n, desc->count, &m->table))) return false;
    if (m->value.name_count || m->value.type == TW_SYMBOL)
        return refuse(n, TW_ERR_INVALID, "%s is not a number; count its table `by` it", value);
    if (desc->by && !find_field(n, desc->by, &m->by)) return false;
    if (m->by.type == TW_F32 || m->by.type == TW_F64)
        return refuse(n, TW_ERR_INVALID, "%s is a float; `by` takes an enum, a bool, an integer, a symbol or a tag",
                      desc->by);
    return !desc->where || read_where(n, desc->where);
}

tw_status tw_measure_resolve(tw_world *w, const tw_measure_desc *desc, Measure *m) {
    return resolve(&(Names){w, desc->name, m}, desc) ? TW_OK : tw_world_status(w);
}
