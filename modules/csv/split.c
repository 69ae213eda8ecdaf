/* Reads a file that is no table's, as text. A first pass checks its shape and learns its decimal mark. */
#include "header.h"
#include "values.h"

typedef struct Splitter {
    Job *job;
    Record record;
    Marks marks;
    int64_t header_line;
    int64_t width; /* columns up to the last that has a name */
    bool *named;   /* for each of those */
    bool has_index;
} Splitter;

/* With no table to ask, a name is what starts as a word does, and holds no delimiter or sign of a title. */
static bool looks_like_name(const void *unused, const char *text) {
    (void)unused;
    char first = lower_case(*text);
    return ((first >= 'a' && first <= 'z') || first == '_' || (uint8_t)first > 127) && !strpbrk(text, ",;\t|=:");
}

static tw_status note_header(Splitter *s) {
    const Cell *cells = s->record.cells.items;
    s->header_line = cells->line;
    s->has_index = !*cells->text;
    s->named = tw_csv_alloc(s->job, s->record.cells.count, sizeof *s->named);
    if (!s->named) return tw_csv_no_memory(s->job, "reading the header");
    for (int64_t i = 0; i < s->record.cells.count; i++) {
        s->named[i] = *cells[i].text;
        if (s->named[i]) s->width = i + 1;
    }
    return TW_OK;
}

static tw_status survey_row(Splitter *s) {
    const Cell *cells = s->record.cells.items;
    if (s->record.cells.count < s->width)
        return tw_csv_fail(s->job, TW_ERR_INVALID, "line %lld has fewer cells than the header, which is on line %lld",
                           (long long)cells->line, (long long)s->header_line);
    for (int64_t i = s->has_index; i < s->record.cells.count; i++) {
        if (*cells[i].text && (i >= s->width || !s->named[i]))
            return tw_csv_fail(
                s->job, TW_ERR_INVALID,
                "line %lld, column %lld: \"%.60s\" has no name above it in the header, which is on line %lld",
                (long long)cells[i].line, (long long)i + 1, cells[i].text, (long long)s->header_line);
        char mark = tw_csv_decimal_mark(cells[i].text);
        s->marks.point |= mark == '.';
        s->marks.comma |= mark == ',';
    }
    return TW_OK;
}

static tw_status survey(Splitter *s, Cursor rows) {
    s->marks.usual = rows.delimiter == ';' ? ',' : '.';
    for (;;) {
        TRY(tw_csv_next_record(s->job, &rows, &s->record));
        if (!s->record.cells.count) return TW_OK;
        TRY(survey_row(s));
    }
}

/* The cursor is at the header. */
static tw_status hand_over(Splitter *s, Cursor cursor, tw_csv_row_fn *row, void *context) {
    const char **texts = (const char **)tw_csv_alloc(s->job, s->width, sizeof *texts);
    char *numbers = tw_csv_alloc(s->job, s->width, LONGEST_NUMBER);
    if (!texts || !numbers) return tw_csv_no_memory(s->job, "reading a line");
    for (;;) {
        TRY(tw_csv_next_record(s->job, &cursor, &s->record));
        if (!s->record.cells.count) return TW_OK;
        const Cell *cells = s->record.cells.items;
        int64_t count = 0;
        for (int64_t i = 0; i < s->width; i++) {
            if (!s->named[i]) continue;
            char *number = numbers + i * LONGEST_NUMBER;
            if (cells->line > s->header_line && tw_csv_plain_number(s->job, cells[i].text, s->marks, number) != TW_OK)
                return tw_csv_prefix(s->job, "line %lld, column %lld: ", (long long)cells[i].line, (long long)i + 1);
            texts[count++] = *number ? number : cells[i].text;
        }
        if (!row(context, cells->line, count, texts)) return TW_OK;
    }
}

static tw_status split(Job *job, const char *bytes, size_t size, tw_csv_row_fn *row, void *context) {
    Splitter s = {.job = job};
    Cursor top;
    TRY(tw_csv_decode(job, bytes, size, &top));
    Cursor rows = top;
    TRY(tw_csv_find_header(job, looks_like_name, NULL, &rows, &s.record));
    if (!s.record.cells.count) return TW_OK;
    TRY(note_header(&s));
    TRY(survey(&s, rows));
    while (top.line < s.header_line) tw_csv_take_line(&top);
    top.delimiter = rows.delimiter;
    return hand_over(&s, top, row, context);
}

tw_status tw_split_csv(tw_world *w, const void *bytes, size_t size, tw_csv_row_fn *row, void *context) {
    if (!w) return TW_ERR_INVALID;
    if (!row || (!bytes && size))
        return tw_call_error(w, TW_ERR_INVALID, "splitting a CSV needs bytes, and a function for their rows");
    Job job = {.w = w};
    return tw_csv_finish(&job, split(&job, size ? bytes : "", size, row, context));
}
