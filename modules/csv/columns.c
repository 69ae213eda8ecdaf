#include "columns.h"

#include "values.h"

static tw_status check_count(Job *job, const Sheet *sheet) {
    const tw_table_info *info = &sheet->table.info;
    if (info->policy == TW_RESOURCE && sheet->rows != 1)
        return tw_csv_fail(job, TW_ERR_INVALID, "\"%s\" is a resource, which takes one row and not %lld", info->name,
                           (long long)sheet->rows);
    if (info->when_full != TW_GROW && sheet->rows > info->capacity - info->rows)
        return tw_csv_fail(job, TW_ERR_FULL, "it has %lld rows, and table \"%s\" has room for %lld; raise its capacity",
                           (long long)sheet->rows, info->name, (long long)(info->capacity - info->rows));
    return TW_OK;
}

bool tw_csv_need_column(Job *job, Sheet *sheet, const Column *column) {
    char **values = &sheet->columns[column->index];
    if (*values) return true;
    if (column->info.list) {
        ListColumn *lists = &sheet->lists[column->index];
        lists->whole.offsets = lists->offsets = tw_csv_alloc(job, sheet->rows + 1, sizeof(int64_t));
        *values = lists->offsets ? (char *)&lists->whole : NULL;
    } else {
        *values = tw_csv_alloc(job, sheet->rows, column->width);
        for (int64_t row = 0; *values && column->info.field && row < sheet->rows; row++)
            memcpy(*values + (size_t)row * column->width, column->info.default_value, column->width);
    }
    return *values && (!column->presence || tw_csv_need_column(job, sheet, column->presence));
}

tw_status tw_csv_start_columns(Job *job, Sheet *sheet) {
    const Table *table = &sheet->table;
    TRY(check_count(job, sheet));
    sheet->columns = (char **)tw_csv_alloc(job, table->columns.count, sizeof *sheet->columns);
    sheet->lists = tw_csv_alloc(job, table->columns.count, sizeof *sheet->lists);
    if (!sheet->columns || !sheet->lists) return tw_csv_no_room(job, sheet);
    /* A resource is written over, so what the file lacks must be spelt out. */
    EACH (const Column, column, &table->columns)
        if (table->info.policy == TW_RESOURCE && !tw_csv_need_column(job, sheet, column))
            return tw_csv_no_room(job, sheet);
    return TW_OK;
}

/* Without a declared default, only an integer, a bool or an enum has no way to say that it is missing: a symbol has no
 * text, and an entity is null. */
tw_status tw_csv_fill_missing(Job *job, const Sheet *sheet, const Column *column, int64_t row, void *value) {
    tw_type type = column->info.type;
    if (column->info.has_default || type == TW_SYMBOL || type == TW_ENTITY) return TW_OK;
    if (column->presence && !sheet->columns[column->presence->index][row]) return TW_OK;
    if (column->info.name_count)
        return tw_csv_fail(
            job, TW_ERR_INVALID,
            "its value is missing; fill it in, or declare a default for the field, as in \"%s:enum(...)=%s\"",
            column->info.field, column->info.names[0]);
    if (is_float(type)) return tw_csv_parse(job, type, "NaN", (Marks){0}, value);
    return tw_csv_fail(job, TW_ERR_INVALID,
                       "its value is missing, and %s has no NaN; fill it in, or declare a default for the field, as in "
                       "\"%s:%s=%s\"",
                       tw_type_name(type), column->info.field, tw_type_name(type), type == TW_BOOL ? "false" : "0");
}

tw_status tw_csv_refuse_denied(Job *job, const Column *presence) {
    return tw_csv_fail(job, TW_ERR_INVALID, "it has a value, but %s is false; empty this cell, or make that one true",
                       presence->info.name);
}
