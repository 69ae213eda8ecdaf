/* Samples a world for a plot. Points keep their least and greatest value, so thinning a long run hides no spike. */
#include "series.h"

#include "job.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_enum(const tw_column_info *column) { return column->name_count && column->length == 1; }

static bool is_number(const tw_column_info *column) {
    return column->type <= TW_F64 && column->length == 1 && !column->name_count;
}

static void add(history *h, const char *label, tw_table table, int32_t column, tw_type type, int32_t value) {
    h->overflowed |= h->count == MAX_SERIES;
    if (h->overflowed) return;
    series *s = &h->series[h->count++];
    snprintf(s->label, sizeof s->label, "%.*s", (int)sizeof s->label - 1, label);
    s->table = table;
    s->column = column;
    s->value = value;
    s->type = type;
    s->latest = (double)NAN;
}

plot_fault tw_cli_visit_plot_entry(tw_world *w, const char *entry, plot_visitor *visit, void *context) {
    char name[LONGEST_LABEL];
    size_t length = strcspn(entry, ":.");
    snprintf(name, sizeof name, "%.*s", (int)length, entry);
    tw_table table = tw_find_table(w, name);
    if (!table.id) return (plot_fault){"names no table or resource", false};
    if (!entry[length]) {
        visit(context, table, -1);
        return (plot_fault){0};
    }
    bool numbers = is_read_at_newest_row(tw_table_about(w, table)->policy), found = false, list = false;
    const char *wanted = entry[length] == ':' ? entry + length + 1 : entry;
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++) {
        if (strcmp(column->name, wanted) != 0 && strcmp(column->component, wanted) != 0) continue;
        list |= column->list;
        if (!is_enum(column) && !(numbers && is_number(column))) continue;
        visit(context, table, i);
        found = true;
    }
    if (found) return (plot_fault){0};
    if (list) return (plot_fault){"is a list; have a system keep its length, or another figure, in a resource", true};
    return (plot_fault){numbers ? "names no field that holds one number or an enum"
                                : "is not of a log or a resource, and is no enum",
                        false};
}

static void add_names(tw_world *w, tw_table table, int32_t column, int64_t first, int64_t counts[TW_MAX_ENUM]) {
    enum { AT_ONCE = 4096 };
    uint8_t values[AT_ONCE];
    bool present[AT_ONCE], optional = tw_column_at(w, table, column)->optional;
    int32_t presence = column; /* it comes before its component's fields */
    while (optional && tw_column_at(w, table, presence)->field) presence--;
    for (int64_t rows = tw_rows(w, table); first < rows; first += AT_ONCE) {
        int64_t count = rows - first < AT_ONCE ? rows - first : AT_ONCE;
        if (tw_copy_column(w, table, column, first, count, values) != TW_OK) return;
        if (optional && tw_copy_column(w, table, presence, first, count, present) != TW_OK) return;
        for (int64_t i = 0; i < count; i++) counts[values[i]] += !optional || present[i];
    }
}

/* A split table is counted where its rows are. */
void tw_cli_count_names(tw_world *w, tw_table table, int32_t column, int64_t first, int64_t counts[TW_MAX_ENUM]) {
    const tw_table_info *about = tw_table_about(w, table);
    memset(counts, 0, TW_MAX_ENUM * sizeof *counts);
    if (!about->split || about->policy == TW_APPEND) {
        add_names(w, table, column, first, counts);
        return;
    }
    const tw_regions_info *regions = tw_regions_about(w);
    for (int32_t i = regions->first; i < regions->end; i++) {
        tw_world *part = tw_region_world(w, i);
        if (part) add_names(part, table, column, 0, counts);
    }
    tw_cli_sum_over_ranks(counts, (size_t)tw_column_at(w, table, column)->name_count);
}

typedef struct chooser {
    history *history;
    tw_world *world;
} chooser;

static bool has_label(const history *h, const char *label) {
    for (int i = 0; i < h->count; i++)
        if (strcmp(h->series[i].label, label) == 0) return true;
    return false;
}

static void add_visited(void *context, tw_table table, int32_t index) {
    const chooser *c = context;
    const tw_column_info *column = index < 0 ? NULL : tw_column_at(c->world, table, index);
    if (!column) add(c->history, tw_table_about(c->world, table)->name, table, -1, TW_I64, -1);
    else if (!column->name_count) add(c->history, column->field, table, index, column->type, -1);
    for (int32_t i = 0; column && i < column->name_count; i++) {
        char qualified[LONGEST_LABEL];
        snprintf(qualified, sizeof qualified, "%s: %s", tw_table_about(c->world, table)->name, column->names[i]);
        add(c->history, has_label(c->history, column->names[i]) ? qualified : column->names[i], table, index, TW_U8, i);
    }
}

static const char *add_named(history *h, tw_world *w, const char *entry) {
    plot_fault fault = tw_cli_visit_plot_entry(w, entry, add_visited, &(chooser){h, w});
    const series *last = h->count ? &h->series[h->count - 1] : NULL;
    const tw_table_info *table = last && last->column >= 0 ? tw_table_about(w, last->table) : NULL;
    if (table && table->split && table->policy == TW_APPEND && tw_cli_has_other_ranks())
        return "is in a split log, whose newest row only one rank has; plot a measure, a resource or another log";
    return h->overflowed ? "is more than a plot has room for" : fault.words;
}

static void add_policy(history *h, tw_world *w, tw_policy policy) {
    const tw_table_info *table;
    const tw_column_info *column;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++) {
        if (table->policy != policy) continue;
        if (policy != TW_RESOURCE) add(h, table->name, table->table, -1, TW_I64, -1);
        for (int32_t c = 0; policy == TW_RESOURCE && (column = tw_column_at(w, table->table, c)); c++)
            if (is_number(column)) add(h, column->name, table->table, c, column->type, -1);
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
    if (tw_measures_log(sim->world).id) return DONE;
    static const tw_policy preferred[] = {TW_RECYCLE, TW_RESOURCE, TW_APPEND, TW_SCRATCH};
    for (size_t i = 0; i < sizeof preferred / sizeof *preferred && !h->count; i++)
        add_policy(h, sim->world, preferred[i]);
    return h->count ? DONE : tw_cli_fail(BAD_INPUT, "--plot: the model has no table or resource to draw");
}

void tw_cli_continue_history(history *h, const history *old) {
    bool heirs[MAX_SERIES] = {false};
    h->samples = old->samples;
    h->stride = old->stride;
    h->measures_read = old->measures_read;
    for (const series *was = old->series; was < old->series + old->count; was++) {
        int i = 0;
        while (i < h->count && (heirs[i] || !was->table.id || strcmp(h->series[i].label, was->label) != 0)) i++;
        if (i == h->count && !was->table.id) add(h, was->label, was->table, -1, TW_F64, -1);
        if (i == h->count) continue;
        series *s = &h->series[i];
        heirs[i] = true;
        s->measure = was->measure;
        s->group = was->group;
        s->latest = was->latest;
        memcpy(s->points, was->points, sizeof s->points);
    }
}

/* `counts` carries over from the enum's first name to its others, whose series follow it. */
static double count_of(const series *s, tw_world *w, int64_t counts[TW_MAX_ENUM]) {
    const tw_table_info *table = tw_table_about(w, s->table);
    bool newest = is_read_at_newest_row(table->policy);
    if (newest && table->first_row == table->rows) return s->latest;
    if (s->value == 0) tw_cli_count_names(w, s->table, s->column, newest ? table->rows - 1 : 0, counts);
    return (double)counts[s->value];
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

/* NULL if there is no room for it. */
static series *series_of(history *h, tw_world *w, const tw_measure_row *row) {
    for (series *s = h->series; s < h->series + h->count; s++)
        if (s->measure.id == row->name.id && s->group.id == row->group.id) return s;
    char name[TW_MAX_NAME + 1], group[2 * TW_MAX_NAME], label[LONGEST_LABEL];
    tw_format_value(w, TW_SYMBOL, &row->name, name, sizeof name);
    tw_format_value(w, TW_SYMBOL, &row->group, group, sizeof group);
    snprintf(label, sizeof label, "%s%s%s", name, *group ? ": " : "", group);
    add(h, label, (tw_table){0}, -1, TW_F64, -1);
    if (h->overflowed) return NULL;
    series *s = &h->series[h->count - 1];
    s->measure = row->name;
    s->group = row->group;
    return s;
}

static void note(const history *h, series *s, double value) {
    point *newest = &s->points[h->samples / h->stride];
    s->latest = value;
    if (isfinite(value)) *newest = merged(*newest, (point){value, value, value, 1});
}

/* A run that goes on from a file is drawn from there, so older rows are passed over. */
static void sample_measures(history *h, tw_world *w) {
    tw_measure_row row;
    for (int64_t end = tw_measures_count(w); h->measures_read < end; h->measures_read++) {
        if (tw_measures_read(w, h->measures_read, 1, &row) != TW_OK || row.tick != tw_tick(w)) continue;
        series *s = series_of(h, w, &row);
        if (s) note(h, s, row.value);
    }
}

void tw_cli_sample(history *h, tw_world *w) {
    if (h->samples / h->stride == MAX_POINTS) {
        for (int i = 0; i < h->count; i++) halve(&h->series[i]);
        h->stride *= 2;
    }
    int64_t counts[TW_MAX_ENUM] = {0};
    for (series *s = h->series; s < h->series + h->count; s++)
        if (s->table.id) note(h, s, s->value < 0 ? value_of(s, w) : count_of(s, w, counts));
    sample_measures(h, w);
    h->samples++;
}
