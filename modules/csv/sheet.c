/* Reads a file in two passes. The first counts the rows and learns the decimal mark; the second reads the values. */
#include "sheet.h"

#include "lists.h"
#include "totals.h"

typedef struct Reader {
    Job *job;
    Sheet *sheet;
    Bytes spare;
    Record record;
    Totals totals;
    Marks marks;
    bool denied[TW_MAX_COLUMNS]; /* by the index of a presence: this row says that it is false */
} Reader;

static tw_status at_cell(const Reader *reader, int64_t index) {
    const char *name = index < reader->sheet->header.named ? reader->sheet->header.items[index].name : "";
    return tw_csv_prefix(reader->job,
                         "line %lld, column %lld%s%s%s: ", (long long)reader->record.cells.items[index].line,
                         (long long)index + 1, *name ? " (" : "", name, *name ? ")" : "");
}

static tw_status survey_row(Reader *reader, char delimiter) {
    const Cell *cells = reader->record.cells.items;
    int64_t count = reader->record.cells.count;
    if (count < reader->sheet->header.named)
        return tw_csv_fail(
            reader->job, TW_ERR_INVALID,
            "line %lld ends after column %lld of %lld; is the file cut short? If not, add the missing separators",
            (long long)cells[count - 1].line, (long long)count, (long long)reader->sheet->header.named);
    for (int64_t i = 0; i < count; i++) {
        Role role = i < reader->sheet->header.named ? reader->sheet->header.items[i].role : UNNAMED;
        if (role == UNNAMED && *cells[i].text) {
            tw_csv_fail(reader->job, TW_ERR_INVALID, "\"%.60s\" has no name above it in the header%s", cells[i].text,
                        delimiter == ',' ? "; a cell that holds a comma needs quotes" : "");
            return at_cell(reader, i);
        }
        if (role != FIELD || !is_one_number(&reader->sheet->header.items[i])) continue;
        Marks *marks = &reader->marks;
        if (!strpbrk(cells[i].text, marks->point ? "," : marks->comma ? "." : ".,")) continue;
        char mark = tw_csv_decimal_mark(cells[i].text);
        marks->point |= mark == '.';
        marks->comma |= mark == ',';
    }
    return TW_OK;
}

static tw_status survey(Reader *reader, Cursor cursor) {
    reader->marks.usual = cursor.delimiter == ';' ? ',' : '.';
    for (;; reader->sheet->rows++) {
        TRY(tw_csv_next_record(reader->job, &cursor, &reader->record));
        if (!reader->record.cells.count) return TW_OK;
        TRY(survey_row(reader, cursor.delimiter));
    }
}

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

static bool need_column(Reader *reader, const Column *column) {
    Sheet *sheet = reader->sheet;
    char **values = &sheet->columns[column->index];
    if (*values) return true;
    if (column->info.list) {
        ListColumn *lists = &sheet->lists[column->index];
        lists->whole.offsets = lists->offsets = tw_csv_alloc(reader->job, sheet->rows + 1, sizeof(int64_t));
        *values = lists->offsets ? (char *)&lists->whole : NULL;
    } else {
        *values = tw_csv_alloc(reader->job, sheet->rows, column->width);
        for (int64_t row = 0; *values && column->info.field && row < sheet->rows; row++)
            memcpy(*values + (size_t)row * column->width, column->info.default_value, column->width);
    }
    return *values && (!column->presence || need_column(reader, column->presence));
}

static bool make_columns(Reader *reader) {
    Sheet *sheet = reader->sheet;
    const Table *table = &sheet->table;
    sheet->columns = tw_csv_alloc(reader->job, table->columns.count, sizeof *sheet->columns);
    sheet->lists = tw_csv_alloc(reader->job, table->columns.count, sizeof *sheet->lists);
    reader->totals.sums = tw_csv_alloc(reader->job, sheet->header.named, sizeof(Sum));
    if (!sheet->columns || !sheet->lists || !reader->totals.sums) return false;
    EACH (const Heading, heading, &reader->sheet->header) {
        if (heading->role == FIELD && !need_column(reader, heading->column)) return false;
        if (heading->role == HANDLE && !(sheet->labels = tw_csv_alloc(reader->job, sheet->rows, sizeof(tw_entity))))
            return false;
        if (is_reference(heading) && !sheet->lines &&
            !(sheet->lines = tw_csv_alloc(reader->job, sheet->rows, sizeof(int64_t))))
            return false;
    }
    /* A resource is written over, so what the file lacks must be spelt out. */
    EACH (const Column, column, &table->columns)
        if (table->info.policy == TW_RESOURCE && !need_column(reader, column)) return false;
    return true;
}

static bool is_missing(const Cell *cell, const Column *column) {
    if (column->info.type == TW_SYMBOL) return !*cell->text && (!cell->quoted || column->info.list);
    if (is_float(column->info.type) && strcmp(cell->text, "NaN") == 0) return false;
    return tw_csv_means_missing(cell->text) && tw_csv_enum_value(column, cell->text) < 0;
}

static bool is_presence(const Heading *heading) { return heading->role == FIELD && !heading->column->info.field; }

static tw_status read_presence(Reader *reader, const Column *column, const Cell *cell, int64_t row) {
    bool present = false, stated = !tw_csv_means_missing(cell->text);
    if (stated) TRY(tw_csv_parse(reader->job, TW_BOOL, cell->text, reader->marks, &present));
    reader->sheet->columns[column->index][row] = (char)present;
    reader->denied[column->index] = stated && !present;
    return TW_OK;
}

static tw_status refuse_denied(const Reader *reader, const Column *presence) {
    return tw_csv_fail(reader->job, TW_ERR_INVALID,
                       "it has a value, but %s is false; empty this cell, or make that one true", presence->info.name);
}

/* A value gives its row the optional component, unless the presence's own cell says otherwise. */
static tw_status read_field(Reader *reader, const Heading *heading, const Cell *cell, int64_t row) {
    const Column *column = heading->column, *presence = column->presence;
    bool denied = presence && reader->denied[presence->index];
    if (denied ? tw_csv_means_missing(cell->text) : is_missing(cell, column)) return TW_OK;
    size_t size = tw_type_size(column->info.type), offset = (size_t)heading->element * size;
    void *value = value_at(reader->sheet, heading, row);
    TRY(tw_csv_parse_field(reader->job, column, cell->text, reader->marks, value));
    if (presence && !denied && *cell->text) reader->sheet->columns[presence->index][row] = true;
    if (!denied || memcmp(value, (const char *)column->info.default_value + offset, size) == 0) return TW_OK;
    return refuse_denied(reader, presence);
}

static tw_status read_list(Reader *reader, const Heading *heading, const Cell *cell, int64_t row) {
    const Column *column = heading->column, *presence = column->presence;
    ListColumn *lists = &reader->sheet->lists[column->index];
    bool denied = presence && reader->denied[presence->index];
    lists->offsets[row + 1] = lists->offsets[row];
    if (denied ? tw_csv_means_missing(cell->text) : is_missing(cell, column)) return TW_OK;
    TRY(tw_csv_parse_list(reader->job, column, cell->text, reader->marks, &reader->spare, &lists->elements));
    lists->whole.elements = lists->elements.items;
    lists->offsets[row + 1] = (int64_t)(lists->elements.count / tw_type_size(column->info.type));
    if (presence && !denied) reader->sheet->columns[presence->index][row] = true;
    return denied && lists->offsets[row + 1] > lists->offsets[row] ? refuse_denied(reader, presence) : TW_OK;
}

static tw_status read_cell(Reader *reader, const Heading *heading, const Cell *cell, int64_t row) {
    if (heading->role == FIELD)
        return (heading->column->info.list ? read_list : read_field)(reader, heading, cell, row);
    if (heading->role != HANDLE || tw_csv_means_missing(cell->text)) return TW_OK;
    return tw_csv_parse(reader->job, TW_ENTITY, cell->text, reader->marks, &reader->sheet->labels[row]);
}

/* A missing value is the default that its field declares. Without one, only an integer, a bool or an enum has no way to
 * say that it is missing. The sheet starts with defaults, which for a symbol is no text and for an entity null. */
static tw_status settle_missing(Reader *reader, const Heading *heading, const Cell *cell, int64_t row) {
    if (heading->role != FIELD || is_presence(heading) || heading->column->info.list) return TW_OK;
    const Column *column = heading->column;
    tw_type type = column->info.type;
    if (column->info.has_default || type == TW_SYMBOL || type == TW_ENTITY || !is_missing(cell, column)) return TW_OK;
    if (column->presence && !reader->sheet->columns[column->presence->index][row]) return TW_OK;
    if (column->info.name_count)
        return tw_csv_fail(
            reader->job, TW_ERR_INVALID,
            "its value is missing; fill it in, or declare a default for the field, as in \"%s:enum(...)=%s\"",
            column->info.field, column->info.names[0]);
    if (is_float(type))
        return tw_csv_parse(reader->job, type, "NaN", reader->marks, value_at(reader->sheet, heading, row));
    return tw_csv_fail(reader->job, TW_ERR_INVALID,
                       "its value is missing, and %s has no NaN; fill it in, or declare a default for the field, as in "
                       "\"%s:%s=%s\"",
                       tw_type_name(type), column->info.field, tw_type_name(type), type == TW_BOOL ? "false" : "0");
}

static tw_status read_row(Reader *reader, int64_t row) {
    Sheet *sheet = reader->sheet;
    const Heading *headings = sheet->header.items;
    const Cell *cells = reader->record.cells.items;
    const Cell *total = tw_csv_total_label(reader->job, &reader->totals, sheet, cells, row, reader->marks);
    if (total)
        return tw_csv_fail(
            reader->job, TW_ERR_INVALID,
            "line %lld is labelled \"%.60s\", and is taken for the totals of the rows above; remove it, or if "
            "it is data, make it the first row",
            (long long)total->line, total->text);
    if (sheet->lines) sheet->lines[row] = cells->line;
    for (int64_t i = 0; i < sheet->header.named; i++)
        if (is_presence(&headings[i]) && read_presence(reader, headings[i].column, &cells[i], row) != TW_OK)
            return at_cell(reader, i);
    for (int64_t i = 0; i < sheet->header.named; i++)
        if (!is_presence(&headings[i]) && read_cell(reader, &headings[i], &cells[i], row) != TW_OK)
            return at_cell(reader, i);
    /* Only now is it known which optional components the row has. */
    for (int64_t i = 0; i < sheet->header.named; i++)
        if (settle_missing(reader, &headings[i], &cells[i], row) != TW_OK) return at_cell(reader, i);
    return TW_OK;
}

tw_status tw_csv_read_sheet(Job *job, Sheet *sheet) {
    Reader reader = {.job = job, .sheet = sheet};
    Cursor cursor;
    TRY(tw_csv_decode(job, sheet->file->size ? sheet->file->bytes : "", sheet->file->size, &cursor));
    TRY(tw_csv_read_header(job, &sheet->table, &cursor, &reader.record, &sheet->header));
    TRY(survey(&reader, cursor));
    TRY(check_count(job, sheet));
    if (!make_columns(&reader))
        return tw_csv_fail(job, TW_ERR_MEMORY, "out of memory while reading rows for \"%s\"", sheet->table.info.name);
    for (int64_t row = 0; row < sheet->rows; row++) {
        TRY(tw_csv_next_record(job, &cursor, &reader.record));
        TRY(read_row(&reader, row));
    }
    return TW_OK;
}
