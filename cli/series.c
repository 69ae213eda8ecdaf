/* Samples a world for a plot. Points keep their least and greatest value, so thinning a long run hides no spike. */
#include "series.h"

#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_number(const tw_column_info *column) { return column->type <= TW_F64 && column->length == 1; }

static void add(history *h, const char *label, tw_table table, int32_t column, tw_type type) {
    h->overflowed |= h->count == MAX_SERIES;
    if (h->overflowed) return;
    series *s = &h->series[h->count++];
    snprintf(s->label, sizeof s->label, "%s", label);
    s->table = table;
    s->column = column;
    s->type = type;
    s->latest = (double)NAN;
}

const char *tw_cli_visit_plot_entry(tw_world *w, const char *entry, plot_visitor *visit, void *context) {
    char name[LONGEST_LABEL];
    size_t length = strcspn(entry, ":.");
    snprintf(name, sizeof name, "%.*s", (int)length, entry);
    tw_table table = tw_find_table(w, name);
    if (!table.id) return "names no table or resource";
    if (!entry[length]) {
        visit(context, table, -1);
        return NULL;
    }
    tw_policy policy = tw_table_about(w, table)->policy;
    if (policy != TW_APPEND && policy != TW_RESOURCE) return "is not of a log or a resource";
    const char *wanted = entry[length] == ':' ? entry + length + 1 : entry;
    const char *fault = "names no field that holds one number";
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        if (is_number(column) && (strcmp(column->name, wanted) == 0 || strcmp(column->component, wanted) == 0)) {
            visit(context, table, i);
            fault = NULL;
        }
    return fault;
}

typedef struct chooser {
    history *history;
    tw_world *world;
} chooser;

static void add_visited(void *context, tw_table table, int32_t index) {
    const chooser *c = context;
    const tw_column_info *column = index < 0 ? NULL : tw_column_at(c->world, table, index);
    if (column) add(c->history, column->field, table, index, column->type);
    else add(c->history, tw_table_about(c->world, table)->name, table, -1, TW_I64);
}

static const char *add_named(history *h, tw_world *w, const char *entry) {
    const char *fault = tw_cli_visit_plot_entry(w, entry, add_visited, &(chooser){h, w});
    return h->overflowed ? "is more than a plot has room for" : fault;
}

static void add_policy(history *h, tw_world *w, tw_policy policy) {
    const tw_table_info *table;
    const tw_column_info *column;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++) {
        if (table->policy != policy) continue;
        if (policy != TW_RESOURCE) add(h, table->name, table->table, -1, TW_I64);
        for (int32_t c = 0; policy == TW_RESOURCE && (column = tw_column_at(w, table->table, c)); c++)
            if (is_number(column)) add(h, column->name, table->table, c, column->type);
    }
}

outcome tw_cli_start_history(const simulation *sim, history **out) {
    history *h = *out = tw_cli_must(calloc(1, sizeof *h));
    h->stride = 1;
    char entry[LONGEST_LABEL];
    for (const char *list = sim->model->plot; tw_cli_next_name(&list, entry, sizeof entry);) {
        const char *fault = add_named(h, sim->world, entry);
        if (fault) return tw_cli_fail(BAD_INPUT, "--plot: \"%s\" in the model's `plot` %s", entry, fault);
    }
    static const tw_policy preferred[] = {TW_RECYCLE, TW_RESOURCE, TW_APPEND, TW_SCRATCH};
    for (size_t i = 0; i < sizeof preferred / sizeof *preferred && !h->count; i++)
        add_policy(h, sim->world, preferred[i]);
    if (h->overflowed)
        tw_cli_fail(DONE, "--plot draws the first %d lines; choose them in the model's `plot`", MAX_SERIES);
    return h->count ? DONE : tw_cli_fail(BAD_INPUT, "--plot: the model has no table or resource to draw");
}

/* A log that has no row in memory keeps its last value. */
static double value_of(const series *s, tw_world *w) {
    int64_t rows = tw_rows(w, s->table);
    if (s->column < 0) return (double)rows;
    switch (s->type) {
#define READ_AS(suffix, T, type)                                                                                       \
    case type: {                                                                                                       \
        T value = 0;                                                                                                   \
        return tw_copy_column(w, s->table, s->column, rows - 1, 1, &value) == TW_OK ? (double)value : s->latest;       \
    }
        TW_NUMBER_TYPES(READ_AS)
    default: return s->latest;
    }
}

static point merged(point a, point b) {
    if (!a.count || !b.count) return a.count ? a : b;
    double share = (double)b.count / (double)(a.count + b.count);
    return (point){a.mean * (1 - share) + b.mean * share, fmin(a.min, b.min), fmax(a.max, b.max), a.count + b.count};
}

static void halve(series *s) {
    for (size_t i = 0; i < MAX_POINTS; i++)
        s->points[i] = i < MAX_POINTS / 2 ? merged(s->points[2 * i], s->points[2 * i + 1]) : (point){0};
}

void tw_cli_sample(history *h, tw_world *w) {
    if (h->samples / h->stride == MAX_POINTS) {
        for (int i = 0; i < h->count; i++) halve(&h->series[i]);
        h->stride *= 2;
    }
    for (series *s = h->series; s < h->series + h->count; s++) {
        point *newest = &s->points[h->samples / h->stride];
        s->latest = value_of(s, w);
        if (isfinite(s->latest)) *newest = merged(*newest, (point){s->latest, s->latest, s->latest, 1});
    }
    h->samples++;
}
