#include "measures.h"

#include "series.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Row counts are noted anyway. */
static void add(void *context, tw_table table, int32_t column) {
    measures *m = context;
    if (column < 0) return;
    m->all = tw_cli_must(realloc(m->all, (m->count + 1) * sizeof *m->all));
    m->all[m->count++] =
        (measure){.table = table, .column = column, .of_log = tw_table_about(m->world, table)->policy == TW_APPEND};
}

measures tw_cli_choose_measures(const simulation *sim) {
    tw_world *w = sim->world;
    measures m = {.world = w};
    char entry[LONGEST_LABEL];
    for (const char *list = sim->model->plot; tw_cli_next_name(&list, entry, sizeof entry);) {
        plot_fault fault = tw_cli_visit_plot_entry(w, entry, add, &m);
        /* An entry that names nothing is passed over: these settings may leave its table out. */
        if (fault.is_list && !m.fault) m.fault = tw_cli_format("\"%s\" in the model's `plot` %s", entry, fault.words);
    }
    const tw_table_info *table;
    const tw_column_info *column;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++)
        for (int32_t c = 0; table->policy == TW_RESOURCE && (column = tw_column_at(w, table->table, c)); c++)
            if (column->length == 1 && column->type != TW_ENTITY) add(&m, table->table, c);
    tw_cli_follow_logs(&m);
    return m;
}

static void read_newest(tw_world *w, measure *one) {
    int64_t rows = tw_rows(w, one->table);
    if (rows > one->rows && tw_copy_column(w, one->table, one->column, rows - 1, 1, &one->value) == TW_OK)
        one->rows = rows;
}

void tw_cli_follow_logs(measures *m) {
    for (size_t i = 0; i < m->count; i++)
        if (m->all[i].of_log) read_newest(m->world, &m->all[i]);
}

static void note_counts(record *r, tw_world *w, const measure *one) {
    int64_t counts[TW_MAX_ENUM];
    tw_cli_count_names(w, one->table, one->column, 0, counts);
    const tw_column_info *column = tw_column_at(w, one->table, one->column);
    char *heading = tw_cli_column_heading(w, one->table, one->column);
    for (int32_t i = 0; i < column->name_count; i++) {
        char *name = tw_cli_format("%s=%s", heading, column->names[i]), figures[24];
        snprintf(figures, sizeof figures, "%" PRId64, counts[i]);
        tw_cli_add_measure(r, name, INTEGER_CELLS, figures);
        free(name);
    }
    free(heading);
}

static cell_type type_of(const tw_column_info *column) {
    if (column->name_count || column->type == TW_SYMBOL) return TEXT_CELLS;
    if (column->type == TW_F32 || column->type == TW_F64) return FLOAT_CELLS;
    return column->type == TW_BOOL ? BOOL_CELLS : column->type == TW_U64 ? UNSIGNED_CELLS : INTEGER_CELLS;
}

/* The cell is empty for a log that never had a row. */
static void note(record *r, tw_world *w, measure *one) {
    read_newest(w, one);
    const tw_column_info *column = tw_column_at(w, one->table, one->column);
    char *name = tw_cli_column_heading(w, one->table, one->column);
    const char *text = one->rows && column->type == TW_SYMBOL ? tw_symbol_text(w, one->value) : NULL;
    if (one->rows && column->name_count) text = column->names[*(const uint8_t *)&one->value];
    char figures[64] = "", *cell = text ? tw_cli_text_cell(text) : NULL;
    if (one->rows && !text) tw_format_value(w, column->type, &one->value, figures, sizeof figures);
    tw_cli_add_measure(r, name, type_of(column), cell ? cell : figures);
    free(cell);
    free(name);
}

void tw_cli_note_measures(record *r, measures *m) {
    const tw_table_info *table;
    for (int32_t t = 0; (table = tw_table_at(m->world, t)); t++) {
        if (table->policy == TW_RESOURCE) continue;
        char *name = tw_cli_column_heading(m->world, table->table, -1);
        tw_cli_add_fact(r, FACT_ROWS, name, "%" PRId64, table->rows);
        free(name);
    }
    for (size_t i = 0; i < m->count; i++) {
        measure *one = &m->all[i];
        if (is_read_at_newest_row(tw_table_about(m->world, one->table)->policy)) note(r, m->world, one);
        else note_counts(r, m->world, one);
    }
}
