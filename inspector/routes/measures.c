/* /api/measures: a line for each measure and group.
 *
 * The lines are kept from request to request, so each reads only the log's new rows. A line has a bounded number of
 * points: when they run out, pairs are joined. */
#include "cells.h"
#include "reading.h"

#include <math.h>
#include <string.h>

enum { MOST_LINES = 96, MOST_GROUPS = 12, MOST_POINTS = 1024, CHUNK = 4096, LONGEST_TEXT = 256 };
enum { TICK, NAME, GROUP, VALUE, COLUMNS };

typedef struct Point {
    int64_t first_tick, last_tick;
    int64_t count; /* of finite values */
    double mean;
} Point;

typedef struct Line {
    tw_symbol name, group;
    char name_text[TW_MAX_NAME + 1], group_text[LONGEST_TEXT];
    int64_t samples, stride; /* rows so far, and in each point */
    Point points[MOST_POINTS];
} Line;

typedef struct Lines {
    int64_t rewinds, rows_read;
    int32_t count;
    bool has_more; /* some rows are of no line */
    Line items[MOST_LINES];
} Lines;

static void release_lines(void *kept) { (void)kept; }

static Point joined(Point a, Point b) {
    int64_t count = a.count + b.count;
    double share = count ? (double)b.count / (double)count : 0;
    return (Point){a.first_tick, b.last_tick, count, a.mean == b.mean ? a.mean : a.mean * (1 - share) + b.mean * share};
}

static void add_sample(Line *line, int64_t tick, double value) {
    if (line->samples == MOST_POINTS * line->stride) {
        for (size_t i = 0; i < MOST_POINTS / 2; i++)
            line->points[i] = joined(line->points[2 * i], line->points[2 * i + 1]);
        line->stride *= 2;
    }
    Point sample = {tick, tick, isfinite(value) != 0, isfinite(value) ? value : 0};
    Point *point = &line->points[line->samples / line->stride];
    *point = line->samples++ % line->stride ? joined(*point, sample) : sample;
}

/* NULL if there is no room for it. */
static Line *line_of(Lines *lines, const tw_world *symbols, tw_symbol name, tw_symbol group) {
    int32_t groups = 0;
    for (Line *line = lines->items; line < lines->items + lines->count; line++) {
        if (line->name.id == name.id && line->group.id == group.id) return line;
        groups += line->name.id == name.id;
    }
    if (lines->count == MOST_LINES || groups == MOST_GROUPS) return NULL;
    Line *line = &lines->items[lines->count++];
    line->name = name;
    line->group = group;
    line->samples = 0;
    line->stride = 1;
    tw_format_value(symbols, TW_SYMBOL, &name, line->name_text, sizeof line->name_text);
    tw_format_value(symbols, TW_SYMBOL, &group, line->group_text, sizeof line->group_text);
    return line;
}

static bool read_new_rows(Request *r, tw_world *w, tw_table log, Lines *lines) {
    Span rows;
    if (!tw_in_log_rows(r, log, &rows.first, &rows.end)) return false;
    if (lines->rewinds != tw_in_rewinds(r, w) || lines->rows_read > rows.end) memset(lines, 0, offsetof(Lines, items));
    lines->rewinds = tw_in_rewinds(r, w);
    if (lines->rows_read < rows.first) lines->rows_read = rows.first;
    union {
        int64_t tick;
        tw_symbol symbol;
        double value;
    }(*cells)[CHUNK] = tw_in_alloc(r, COLUMNS, sizeof *cells);
    for (int64_t count; cells && (count = least(CHUNK, rows.end - lines->rows_read)) > 0; lines->rows_read += count) {
        for (int32_t column = 0; column < COLUMNS; column++)
            if (!tw_in_read_log(r, log, column, lines->rows_read, count, cells[column])) return false;
        for (int64_t i = 0; i < count; i++) {
            Line *line = line_of(lines, tw_in_symbols(r, w), cells[NAME][i].symbol, cells[GROUP][i].symbol);
            if (line) add_sample(line, cells[TICK][i].tick, cells[VALUE][i].value);
            else lines->has_more = true;
        }
    }
    return cells != NULL;
}

static void put_line(Json *j, const Line *line) {
    const Point *end = line->points + (line->samples + line->stride - 1) / line->stride;
    tw_json_object(j, NULL);
    tw_json_text(j, "measure", line->name_text);
    tw_json_text(j, "group", line->group_text);
    tw_json_list(j, "ticks");
    for (const Point *p = line->points; p < end; p++) tw_json_integer(j, NULL, p->last_tick);
    tw_json_end_list(j);
    tw_json_list(j, "spans");
    for (const Point *p = line->points; p < end; p++) tw_json_integer(j, NULL, p->last_tick - p->first_tick + 1);
    tw_json_end_list(j);
    tw_json_list(j, "values");
    for (const Point *p = line->points; p < end; p++) {
        if (p->count) tw_json_number(j, NULL, p->mean);
        else tw_json_null(j, NULL);
    }
    tw_json_end_list(j);
    tw_json_end_object(j);
}

void tw_in_route_measures(Request *r) {
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    Lines *lines = w ? tw_in_kept(r, sizeof *lines, release_lines) : NULL;
    if (!lines) return;
    int64_t tick = tw_tick(w);
    tw_table log = tw_measures_log(w);
    if (log.id && !read_new_rows(r, w, log, lines)) return;
    tw_in_return(r);

    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tick);
    tw_json_list(j, "lines");
    for (int32_t i = 0; i < lines->count; i++) put_line(j, &lines->items[i]);
    tw_json_end_list(j);
    tw_json_bool(j, "has_more", lines->has_more);
    tw_json_end_object(j);
}
