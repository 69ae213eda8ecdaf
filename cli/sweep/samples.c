#include "samples.h"

#include "series.h"
#include "text.h"

#include <tickwork/csv.h>
#include <tickwork/measures.h>

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 64, ROWS_AT_ONCE = 256 };

/* The rows of a measure at the last tick that had any. A group that has gone by then has no last value. */
typedef struct newest {
    tw_symbol name;
    int64_t tick;
    struct group_value {
        tw_symbol group;
        double value;
    } * rows;
    size_t count, room;
} newest;

typedef struct plotted {
    char *cell; /* its name, as that of its column among the runs */
    tw_table table;
    int32_t column; /* -1 for the number of rows */
    bool at_newest_row;
    bool has_value;  /* a log may have shed the row that it came from */
    tw_symbol value; /* as wide as any type */
} plotted;

/* ---- The text ---- */

static char *make_room(struct lines *l, size_t size) {
    if (l->size + size >= l->room) {
        l->room = 2 * (l->size + size) + 4096;
        l->text = tw_cli_must(realloc(l->text, l->room));
    }
    return l->text + l->size;
}

static void put_cell(struct lines *l, const char *cell) {
    size_t length = strlen(cell);
    *stpcpy(make_room(l, length + 1), cell) = ',';
    l->size += length + 1;
}

static void put_text(struct lines *l, const char *text) {
    size_t room = 2 * strlen(text) + 4; /* every byte doubled, a guard, two quotes and a NUL */
    char *at = make_room(l, room);
    if (*text) l->size += tw_format_csv_text(text, at, room);
    l->text[l->size++] = ',';
}

static void put_number(struct lines *l, tw_type type, const void *value, char after) {
    char *at = make_room(l, LONGEST_NUMBER);
    tw_format_value(NULL, type, value, at, LONGEST_NUMBER);
    l->size += strlen(at);
    l->text[l->size++] = after;
}

static const char *text_of(const samples *s, tw_symbol symbol) {
    const char *text = tw_symbol_text(s->world, symbol);
    return text ? text : "";
}

/* ---- Measures ---- */

static void remember(samples *s, int64_t tick, tw_symbol name, struct group_value row) {
    size_t index = 0;
    while (index < s->newest_count && s->newest[index].name.id != name.id) index++;
    if (index == s->newest_count) {
        s->newest = tw_cli_must(realloc(s->newest, ++s->newest_count * sizeof *s->newest));
        s->newest[index] = (newest){.name = name};
    }
    newest *n = &s->newest[index];
    if (n->tick != tick) n->count = 0;
    n->tick = tick;
    if (n->count == n->room) n->rows = tw_cli_must(realloc(n->rows, (n->room = 2 * n->room + 1) * sizeof *n->rows));
    n->rows[n->count++] = row;
}

static void read_measures(samples *s) {
    tw_measure_row rows[ROWS_AT_ONCE];
    for (int64_t left; (left = tw_rows(s->world, s->log) - s->rows_read) > 0;) {
        int64_t count = left < ROWS_AT_ONCE ? left : ROWS_AT_ONCE;
        if (tw_measures_read(s->world, s->rows_read, count, rows) != TW_OK) return;
        s->rows_read += count;
        for (const tw_measure_row *row = rows; row < rows + count; row++) {
            remember(s, row->tick, row->name, (struct group_value){row->group, row->value});
            if (!s->keeps_series) continue;
            put_number(&s->lines, TW_I64, &row->tick, ',');
            put_text(&s->lines, text_of(s, row->name));
            put_text(&s->lines, text_of(s, row->group));
            put_number(&s->lines, TW_F64, &row->value, '\n');
        }
    }
}

/* ---- What is plotted ---- */

static void add_plotted(void *context, tw_table table, int32_t column) {
    samples *s = context;
    const tw_table_info *about = tw_table_about(s->world, table);
    char *name = tw_cli_column_heading(s->world, table, column);
    s->plotted = tw_cli_must(realloc(s->plotted, (s->plotted_count + 1) * sizeof *s->plotted));
    s->plotted[s->plotted_count++] = (plotted){.cell = tw_cli_text_cell(name),
                                               .table = table,
                                               .column = column,
                                               .at_newest_row = is_read_at_newest_row(about->policy)};
    free(name);
}

static void choose_plotted(samples *s, const char *list) {
    char entry[LONGEST_LABEL];
    while (tw_cli_next_name(&list, entry, sizeof entry)) tw_cli_visit_plot_entry(s->world, entry, add_plotted, s);
    if (s->plotted_count) return;
    const tw_table_info *table;
    for (int32_t t = 0; (table = tw_table_at(s->world, t)); t++)
        if (table->policy == TW_RECYCLE) add_plotted(s, table->table, -1);
}

static void put_point(samples *s, const char *tick, const plotted *p, const char *group, tw_type type,
                      const void *value) {
    put_cell(&s->lines, tick);
    put_cell(&s->lines, p->cell);
    put_text(&s->lines, group);
    put_number(&s->lines, type, value, '\n');
}

static void read_plotted(samples *s, const char *tick, plotted *p) {
    tw_world *w = s->world;
    int64_t rows = tw_rows(w, p->table);
    if (p->column < 0) {
        put_point(s, tick, p, "", TW_I64, &rows);
        return;
    }
    if (p->at_newest_row && rows > tw_table_about(w, p->table)->first_row)
        p->has_value |= tw_copy_column(w, p->table, p->column, rows - 1, 1, &p->value) == TW_OK;
    if (p->at_newest_row && !p->has_value) return;
    const tw_column_info *column = tw_column_at(w, p->table, p->column);
    if (!column->name_count) {
        put_point(s, tick, p, "", column->type, &p->value);
        return;
    }
    int64_t counts[TW_MAX_ENUM] = {0};
    if (p->at_newest_row) counts[*(const uint8_t *)&p->value] = 1;
    else tw_cli_count_names(w, p->table, p->column, 0, counts);
    for (int32_t i = 0; i < column->name_count; i++) put_point(s, tick, p, column->names[i], TW_I64, &counts[i]);
}

/* ---- Either ---- */

void tw_cli_start_samples(samples *out, const simulation *sim, bool keeps_series) {
    *out = (samples){.world = sim->world, .keeps_series = keeps_series, .log = tw_find_table(sim->world, TW_MEASURES)};
    if (!out->log.id && keeps_series) choose_plotted(out, sim->model->plot);
    tw_cli_take_samples(out);
}

bool tw_cli_take_samples(samples *s) {
    if (s->log.id) read_measures(s);
    char tick[LONGEST_NUMBER];
    if (s->plotted_count) tw_format_value(NULL, TW_I64, &(int64_t){tw_tick(s->world)}, tick, sizeof tick);
    for (size_t i = 0; i < s->plotted_count; i++) read_plotted(s, tick, &s->plotted[i]);
    return s->lines.size <= MAX_SERIES_BYTES;
}

void tw_cli_note_samples(record *r, samples *s) {
    for (size_t i = 0; i < s->newest_count; i++) {
        const newest *n = &s->newest[i];
        for (const struct group_value *row = n->rows; row < n->rows + n->count; row++) {
            const char *name = text_of(s, n->name), *group = text_of(s, row->group);
            char *heading = *group                        ? tw_cli_format("%s[%s]", name, group)
                            : tw_cli_is_run_heading(name) ? tw_cli_format("measure(%s)", name)
                                                          : tw_cli_format("%s", name);
            tw_cli_add_measure(r, heading, FLOAT_CELLS, tw_cli_exact(row->value).text);
            free(heading);
        }
    }
    if (!s->keeps_series) return;
    *make_room(&s->lines, 1) = '\0';
    tw_cli_add_text_fact(r, FACT_SERIES, "", s->lines.text);
}

void tw_cli_free_samples(samples *s) {
    for (size_t i = 0; i < s->newest_count; i++) free(s->newest[i].rows);
    for (size_t i = 0; i < s->plotted_count; i++) free(s->plotted[i].cell);
    free(s->newest);
    free(s->plotted);
    free(s->lines.text);
}
