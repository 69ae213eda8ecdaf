/* Reads a file in two passes. The first counts the rows and learns the decimal mark; the second reads the values. */
#include "sheet.h"

#include "columns.h"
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

static bool make_columns(Reader *reader) {
    Job *job = reader->job;
    Sheet *sheet = reader->sheet;
    reader->totals.sums = tw_csv_alloc(job, sheet->header.named, sizeof(Sum));
    EACH (const Heading, heading, &sheet->header) {
        if (heading->role == FIELD && !tw_csv_need_column(job, sheet, heading->column)) return false;
        if (heading->role == HANDLE && !(sheet->labels = tw_csv_alloc(job, sheet->rows, sizeof(tw_entity))))
            return false;
        if (is_reference(heading) && !sheet->lines && !(sheet->lines = tw_csv_alloc(job, sheet->rows, sizeof(int64_t))))
            return false;
    }
    return reader->totals.sums;
}

static bool is_missing(const Cell *cell, const Column *column) {
    if (column->info.type == TW_SYMBOL) return !*cell->text && (!cell->quoted || column->info.list);
    if (is_float(column->info.type) && strcmp(cell->text, "NaN") == 0) return false;
    return tw_csv_means_missing(cell->text) && tw_csv_enum_value(column, cell->text) < 0;
}

static tw_status read_presence(Reader *reader, const Column *column, const Cell *cell, int64_t row) {
    bool present = false, stated = !tw_csv_means_missing(cell->text);
    if (stated) TRY(tw_csv_parse(reader->job, TW_BOOL, cell->text, reader->marks, &present));
    reader->sheet->columns[column->index][row] = (char)present;
    reader->denied[column->index] = stated && !present;
    return TW_OK;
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
    return tw_csv_refuse_denied(reader->job, presence);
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
    return denied && lists->offsets[row + 1] > lists->offsets[row] ? tw_csv_refuse_denied(reader->job, presence)
                                                                   : TW_OK;
}

static tw_status read_cell(Reader *reader, const Heading *heading, const Cell *cell, int64_t row) {
    if (heading->role == FIELD)
        return (heading->column->info.list ? read_list : read_field)(reader, heading, cell, row);
    if (heading->role != HANDLE || tw_csv_means_missing(cell->text)) return TW_OK;
    return tw_csv_parse(reader->job, TW_ENTITY, cell->text, reader->marks, &reader->sheet->labels[row]);
}

static tw_status settle_missing(Reader *reader, const Heading *heading, const Cell *cell, int64_t row) {
    if (heading->role != FIELD || is_presence(heading) || heading->column->info.list) return TW_OK;
    if (!is_missing(cell, heading->column)) return TW_OK;
    return tw_csv_fill_missing(reader->job, reader->sheet, heading->column, row, value_at(reader->sheet, heading, row));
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
    TRY(tw_csv_read_header(job, &sheet->table, sheet->file, &cursor, &reader.record, &sheet->header));
    TRY(survey(&reader, cursor));
    TRY(tw_csv_start_columns(job, sheet));
    if (!make_columns(&reader)) return tw_csv_no_room(job, sheet);
    for (int64_t row = 0; row < sheet->rows; row++) {
        TRY(tw_csv_next_record(job, &cursor, &reader.record));
        TRY(read_row(&reader, row));
    }
    return TW_OK;
}
