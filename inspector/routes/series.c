/* /api/series: a table's rows, a fold of a log's column, or a resource's field, over time.
 *
 * A column is summed up once for each step of the timeline, and the summaries are kept. A live timeline only gains new
 * steps and joins old ones, so a request reads only the new rows, and a log with a window keeps its plotted past. */
#include "cells.h"
#include "reading.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLOTS = 32, USUAL_POINTS = 600, MOST_POINTS = 10000, CHUNK = SCAN_BYTES / sizeof(double) };

typedef enum Fold { MEAN, SUM, MIN, MAX, FOLDS } Fold;

/* Of the rows that a log gained after tick `from`, up to tick `to`. */
typedef struct Summary {
    int64_t from, to;
    int64_t end_row;
    int64_t ticks; /* whose rows were still there to read */
    int64_t count;
    double sum, min, max;
} Summary;

enum { NO_VALUE = -1 };

/* A column; or with the value of an enum's name, whether each row has that, as 1 or 0. */
typedef struct Plotted {
    Source source;
    int32_t value;
} Plotted;

typedef struct Plot {
    Plotted of;
    int64_t used_at, count;
    Summary *steps;
} Plot;

typedef struct Plots {
    Plot items[PLOTS];
    int64_t requests, rewinds;
} Plots;

static void forget_plots(void *kept) {
    Plots *plots = kept;
    for (int i = 0; i < PLOTS; i++) free(plots->items[i].steps);
    memset(plots->items, 0, sizeof plots->items);
}

static bool is_plot_of(const Plot *plot, const Plotted *of) {
    return plot->of.source.table.id == of->source.table.id && plot->of.source.index == of->source.index &&
           plot->of.value == of->value;
}

static Plot *plot_of(Request *r, tw_world *w, const Plotted *of) {
    Plots *plots = tw_in_kept(r, sizeof *plots, forget_plots);
    if (!plots) return NULL;
    if (plots->rewinds != tw_in_rewinds(r, w)) forget_plots(plots);
    plots->rewinds = tw_in_rewinds(r, w);
    Plot *plot = plots->items;
    for (Plot *other = plot; other < plots->items + PLOTS && !is_plot_of(plot, of); other++)
        if (is_plot_of(other, of) || other->used_at < plot->used_at) plot = other;
    if (!is_plot_of(plot, of)) *plot = (Plot){*of, .steps = plot->steps};
    plot->used_at = ++plots->requests;
    return plot;
}

static Summary nothing_since(int64_t tick, int64_t row) {
    return (Summary){.from = tick, .to = tick, .end_row = row, .min = INFINITY, .max = -INFINITY};
}

static void join(Summary *s, const Summary *next) {
    s->to = next->to;
    s->end_row = next->end_row;
    s->ticks += next->ticks;
    s->count += next->count;
    s->sum += next->sum;
    s->min = fmin(s->min, next->min);
    s->max = fmax(s->max, next->max);
}

/* Reads a column forwards, a chunk at a time however short the steps are. */
typedef struct Reader {
    Plotted of;
    Span held, chunk;
    void *raw;
    double *values;
} Reader;

static bool read_chunk(Request *r, tw_world *w, Reader *reader, int64_t first) {
    int64_t count = least(CHUNK, reader->held.end - first);
    if (!reader->raw) { /* later chunks are no longer */
        reader->raw = tw_in_alloc(r, count, reader->of.source.width);
        reader->values = tw_in_alloc(r, count, sizeof *reader->values);
    }
    if (!reader->raw || !reader->values || !tw_in_read_values(r, w, &reader->of.source, first, count, reader->raw))
        return false;
    tw_in_widen(reader->of.source.type, reader->raw, count, reader->values);
    for (int64_t i = 0; reader->of.value != NO_VALUE && i < count; i++)
        reader->values[i] = reader->values[i] == reader->of.value;
    reader->chunk = (Span){first, first + count};
    return true;
}

static Summary with_values(Summary s, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        double value = values[i];
        if (isnan(value)) continue;
        s.count++;
        s.sum += value;
        s.min = value < s.min ? value : s.min;
        s.max = value > s.max ? value : s.max;
    }
    return s;
}

static bool extend(Request *r, tw_world *w, Reader *reader, Summary *s, int64_t to, int64_t end_row) {
    if (s->end_row >= reader->held.first && end_row <= reader->held.end) {
        for (int64_t row = s->end_row, count; row < end_row; row += count) {
            if (row >= reader->chunk.end && !read_chunk(r, w, reader, row)) return false;
            count = least(end_row, reader->chunk.end) - row;
            *s = with_values(*s, reader->values + (row - reader->chunk.first), count);
        }
        s->ticks += to - s->to;
    }
    s->to = to;
    s->end_row = end_row;
    return true;
}

/* Gives a summary for each tick of the timeline, of the step that led to it. They last until the next request. */
static const Summary *summarise(Request *r, tw_world *w, const Plotted *of, RowCounts timeline) {
    Reader reader = {.of = *of};
    const Source *source = &of->source;
    Plot *plot = plot_of(r, w, of);
    if (!plot || !tw_in_log_rows(r, source->table, &reader.held.first, &reader.held.end)) return NULL;
    Summary *steps = calloc((size_t)timeline.count + 1, sizeof *steps);
    if (!steps) {
        tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory while plotting \"%s\"", source->name);
        return NULL;
    }
    for (int64_t i = 1, old = 1; i < timeline.count; i++) {
        Summary *s = &steps[i];
        *s = nothing_since(timeline.ticks[i - 1], timeline.rows[i - 1]);
        for (; old < plot->count && plot->steps[old].to <= timeline.ticks[i]; old++)
            if (plot->steps[old].from == s->to) join(s, &plot->steps[old]);
        if (extend(r, w, &reader, s, timeline.ticks[i], timeline.rows[i])) continue;
        free(steps);
        return NULL;
    }
    free(plot->steps);
    plot->count = timeline.count;
    return plot->steps = steps;
}

typedef struct Series {
    RowCounts timeline;
    bool of_log;
    const Summary *steps; /* NULL without a log's column */
    FieldHistory field;   /* without values unless it is a resource's */
    int32_t named;        /* the `value` of what is plotted */
    Fold fold;
    int64_t width; /* the ticks that a point stands for */
} Series;

/* Points end at multiples of the width, so that they stay put as a run goes on. */
static bool ends_a_point(const Series *s, int64_t i) {
    if (i == 0 && s->of_log) return false; /* no tick led to the rows that it started with */
    const int64_t *ticks = s->timeline.ticks, up = s->width - 1;
    return i == s->timeline.count - 1 || (ticks[i] + up) / s->width != (ticks[i + 1] + up) / s->width;
}

static Summary joined(const Series *s, int64_t before, int64_t last) {
    Summary all = nothing_since(s->timeline.ticks[before], s->timeline.rows[before]);
    for (int64_t i = before + 1; i <= last; i++) join(&all, &s->steps[i]);
    return all;
}

/* Writes one thing about the point that ends at sample `last` of the timeline. The one before it ended at `before`. */
typedef void PutPoint(Json *j, const Series *s, int64_t before, int64_t last);

static void put_last_tick(Json *j, const Series *s, int64_t before, int64_t last) {
    (void)before;
    tw_json_integer(j, NULL, s->timeline.ticks[last]);
}

static int64_t span_of(const Series *s, int64_t before, int64_t last) {
    return s->of_log ? s->timeline.ticks[last] - s->timeline.ticks[before] : 1;
}

static void put_span(Json *j, const Series *s, int64_t before, int64_t last) {
    tw_json_integer(j, NULL, span_of(s, before, last));
}

static void put_ticks_read(Json *j, const Series *s, int64_t before, int64_t last) {
    tw_json_integer(j, NULL, s->steps ? joined(s, before, last).ticks : span_of(s, before, last));
}

static void put_value(Json *j, const Series *s, int64_t before, int64_t last) {
    const int64_t *rows = s->timeline.rows;
    if (s->field.values) {
        double value = s->field.values[last];
        if (isnan(value)) tw_json_null(j, NULL);
        else tw_json_number(j, NULL, s->named == NO_VALUE ? value : (double)(value == s->named));
        return;
    }
    if (!s->of_log) {
        tw_json_integer(j, NULL, rows[last]);
        return;
    }
    if (!s->steps) {
        tw_json_number(j, NULL, (double)(rows[last] - rows[before]) / (double)span_of(s, before, last));
        return;
    }
    Summary all = joined(s, before, last);
    if (!all.count) tw_json_null(j, NULL);
    else if (s->fold == MIN || s->fold == MAX) tw_json_number(j, NULL, s->fold == MIN ? all.min : all.max);
    else tw_json_number(j, NULL, all.sum / (double)(s->fold == SUM ? all.ticks : all.count));
}

static void put_points(Json *j, const char *key, const Series *s, PutPoint *put) {
    tw_json_list(j, key);
    for (int64_t i = 0, before = 0; i < s->timeline.count; i++) {
        if (!ends_a_point(s, i)) continue;
        put(j, s, before, i);
        before = i;
    }
    tw_json_end_list(j);
}

static Fold read_fold(Request *r) {
    static const char *const names[] = {[MEAN] = "mean", [SUM] = "sum", [MIN] = "min", [MAX] = "max"};
    const char *name = tw_in_text(r, "fold");
    if (!name) return MEAN;
    if (!tw_in_text(r, "column")) tw_in_refuse(r, HTTP_BAD_REQUEST, "`fold` needs a `column`");
    for (Fold fold = MEAN; fold < FOLDS; fold++)
        if (strcmp(name, names[fold]) == 0) return fold;
    tw_in_refuse(r, HTTP_BAD_REQUEST, "`fold` must be mean, sum, min or max, not \"%.100s\"", name);
    return MEAN;
}

static void need_enum_value(Request *r, tw_world *w, const char *name, Plotted *out) {
    const tw_column_info *info = tw_column_at(w, out->source.table, out->source.index);
    for (int32_t i = 0; name && i < info->name_count; i++)
        if (strcmp(info->names[i], name) == 0) out->value = i;
    if (out->value == NO_VALUE)
        tw_in_refuse(r, HTTP_BAD_REQUEST,
                     "%s is an enum, so `column` needs one of the names that /api/schema lists, as in %s=%s",
                     info->name, info->name, info->names[0]);
}

/* `text` is a column, or column=name for an enum. */
static bool need_plottable(Request *r, tw_world *w, tw_table table, const char *text, Plotted *out) {
    char name[LONGEST_COLUMN + 1];
    size_t length = strcspn(text, "=");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, text);
    const Source *source = &out->source;
    out->value = NO_VALUE;
    if (!tw_in_need_source(r, w, table, name, &out->source)) return false;
    if (!source->in_log && tw_table_about(w, table)->policy != TW_RESOURCE)
        tw_in_refuse(
            r, HTTP_BAD_REQUEST,
            "`column` needs a log or a resource; other tables keep no past, so measure it, or plot their rows");
    else if (source->length != 1 || !(is_number_type(source->type) || source->type == TW_BOOL))
        tw_in_refuse(r, HTTP_BAD_REQUEST, "`column` must hold one number or bool a row, which \"%s\" does not", name);
    else if (source->is_enum) need_enum_value(r, w, text[length] ? text + length + 1 : NULL, out);
    else if (text[length]) tw_in_refuse(r, HTTP_BAD_REQUEST, "%s is not an enum, so `column` takes no '='", name);
    return !tw_in_refused(r);
}

void tw_in_route_series(Request *r) {
    const char *name = tw_in_needed_text(r, "table"), *column = tw_in_text(r, "column");
    Series s = {.fold = read_fold(r), .width = 1, .field.complete = true};
    int64_t points = tw_in_integer(r, "points", USUAL_POINTS, 2, MOST_POINTS);
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    const tw_table_info *table = w ? tw_in_need_table(r, w, name) : NULL;
    Plotted of;
    if (!table || (column && !need_plottable(r, w, table->table, column, &of))) return;
    int64_t tick = tw_tick(w);
    s.of_log = table->policy == TW_APPEND;
    if (column && !s.of_log) {
        s.field = tw_in_field_history(r, of.source.name);
        s.named = of.value;
        s.timeline = (RowCounts){.count = s.field.count, .ticks = s.field.ticks};
    } else {
        s.timeline = tw_in_row_counts(r, table->table);
        if (column && !tw_in_refused(r)) s.steps = summarise(r, w, &of, s.timeline);
    }
    if (tw_in_refused(r)) return;
    tw_in_return(r);

    if (s.timeline.count - s.of_log > points)
        s.width = (s.timeline.ticks[s.timeline.count - 1] - s.timeline.ticks[0] + points - 2) / (points - 1);
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tick);
    put_points(j, "ticks", &s, put_last_tick);
    put_points(j, "values", &s, put_value);
    put_points(j, "spans", &s, put_span);
    put_points(j, "read", &s, put_ticks_read);
    tw_json_bool(j, "complete", s.field.complete);
    tw_json_end_object(j);
}
