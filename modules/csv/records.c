/* Splits text into records, as RFC 4180 does, with any line ending and with spaces allowed around a cell. */
#include "records.h"

#include <tickwork/csv.h>

static bool ends_line(char c) { return c == '\n' || c == '\r'; }

static bool at_end_of_cell(const Cursor *cursor) {
    return cursor->at == cursor->end || *cursor->at == cursor->delimiter || ends_line(*cursor->at);
}

static void pass_line_end(Cursor *cursor) {
    if (cursor->at == cursor->end) return;
    if (*cursor->at++ == '\r' && cursor->at < cursor->end && *cursor->at == '\n') cursor->at++;
    cursor->line++;
}

/* The bytes in the space, tab or no-break space that starts at `at`; or 0. */
static int space_at(const char *at, const char *end) {
    return *at == ' ' || *at == '\t' ? 1 : *at == '\xC2' && at + 1 < end && at[1] == '\xA0' ? 2 : 0;
}

static void pass_spaces(Cursor *cursor) {
    while (!at_end_of_cell(cursor) && space_at(cursor->at, cursor->end))
        cursor->at += space_at(cursor->at, cursor->end);
}

/* Moves to the closing quote, or else to the end. */
static void pass_quoted(Cursor *cursor) {
    while (cursor->at < cursor->end) {
        if (ends_line(*cursor->at)) pass_line_end(cursor);
        else if (*cursor->at != '"') cursor->at++;
        else if (cursor->at + 1 < cursor->end && cursor->at[1] == '"') cursor->at += 2;
        else return;
    }
}

/* Moves to the end of the cell, and returns where its trailing spaces start. */
static const char *pass_bare(Cursor *cursor) {
    const char *last = cursor->at;
    while (!at_end_of_cell(cursor)) {
        int space = space_at(cursor->at, cursor->end);
        cursor->at += space ? space : 1;
        if (!space) last = cursor->at;
    }
    return last;
}

static tw_status read_cell(Job *job, Cursor *cursor, Record *record) {
    long long column = record->cells.count + 1;
    if (column > TW_MAX_CSV_COLUMNS)
        return tw_csv_fail(job, TW_ERR_LIMIT, "line %lld is over the limit of %d columns", (long long)cursor->line,
                           TW_MAX_CSV_COLUMNS);
    pass_spaces(cursor);
    Cell cell = {.line = cursor->line, .quoted = cursor->at < cursor->end && *cursor->at == '"'};
    const char *from = cursor->at += cell.quoted, *to;
    if (cell.quoted) {
        pass_quoted(cursor);
        if (cursor->at == cursor->end)
            return tw_csv_fail(job, TW_ERR_INVALID, "line %lld, column %lld: its quote is never closed",
                               (long long)cell.line, column);
        to = cursor->at++;
        pass_spaces(cursor);
        if (!at_end_of_cell(cursor))
            return tw_csv_fail(
                job, TW_ERR_INVALID,
                "line %lld, column %lld: text follows its closing quote; write a quote inside quotes as \"\"",
                (long long)cell.line, column);
    } else {
        to = pass_bare(cursor);
    }
    char *out = tw_csv_room(job, &record->text, (size_t)(to - from) + 1);
    record->cells.items = (void *)tw_csv_room(job, &record->room, (size_t)column * sizeof cell);
    if (!out || !record->cells.items) return tw_csv_no_memory(job, "reading a line");
    record->cells.items[record->cells.count++] = cell;
    for (; from < to; from += 1 + (cell.quoted && *from == '"')) *out++ = *from;
    *out++ = '\0';
    record->text.count = (size_t)(out - record->text.items);
    return TW_OK;
}

/* A lone "" is not blank: it is how a file of one column writes an empty cell. */
static bool is_blank(const Record *record) {
    return (int64_t)record->text.count == record->cells.count &&
           !(record->cells.count == 1 && record->cells.items->quoted);
}

tw_status tw_csv_next_record(Job *job, Cursor *cursor, Record *record) {
    do {
        record->cells.count = 0;
        record->text.count = 0;
        if (cursor->at == cursor->end) return TW_OK;
        TRY(read_cell(job, cursor, record));
        while (cursor->at < cursor->end && *cursor->at == cursor->delimiter) {
            cursor->at++;
            TRY(read_cell(job, cursor, record));
        }
        pass_line_end(cursor);
    } while (is_blank(record));
    const char *text = record->text.items;
    EACH (Cell, cell, &record->cells) {
        cell->text = text;
        text += strlen(text) + 1;
    }
    return TW_OK;
}

Cursor tw_csv_take_line(Cursor *cursor) {
    Cursor line = *cursor;
    while (cursor->at < cursor->end && !ends_line(*cursor->at)) cursor->at++;
    line.end = cursor->at;
    pass_line_end(cursor);
    return line;
}
