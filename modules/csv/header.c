/* The header is the first line with two names that the table knows, or else the one that comes closest. The delimiter
 * is the one that gives the most. What comes before that line is a title. */
#include "header.h"

#define MOST_LINES 30                           /* that are searched, other than blank ones */
#define KNOWN ((int64_t)TW_MAX_CSV_COLUMNS + 1) /* the score of a known name: more than any number of cells */
#define DELIMITERS ",;\t|"

typedef struct Search {
    Job *job;
    KnowsName *knows;
    const void *names;
    Record *record;
} Search;

/* Known names count most; then the number of cells, so that a header of unknown names is still the one reported. */
static tw_status score(Search *search, Cursor line, int64_t *out) {
    tw_status status = tw_csv_next_record(search->job, &line, search->record);
    *out = 0;
    if (status != TW_OK) return status == TW_ERR_INVALID ? TW_OK : status;
    EACH (const Cell, cell, &search->record->cells) *out += 1 + (search->knows(search->names, cell->text) ? KNOWN : 0);
    return TW_OK;
}

/* The delimiter that a line such as sep=; gives, or NUL. */
static char declared_delimiter(Cursor line) {
    char start[5] = "";
    line.at += line.at < line.end && *line.at == '"';
    if (line.end - line.at < 5) return '\0';
    memcpy(start, line.at, 4);
    return (char)(tw_csv_same_letters(start, "sep=") && line.at[4] != '"' ? line.at[4] : '\0');
}

static bool is_blank(Cursor line) {
    while (line.at < line.end && strchr(DELIMITERS " \"", *line.at)) line.at++;
    return line.at == line.end;
}

tw_status tw_csv_find_header(Job *job, KnowsName *knows, const void *names, Cursor *cursor, Record *record) {
    Search search = {job, knows, names, record};
    char delimiters[] = DELIMITERS;
    int64_t best = 0;
    Cursor rest = *cursor;
    for (int lines = 0; lines < MOST_LINES && rest.at < rest.end && best < 2 * KNOWN;) {
        Cursor line = tw_csv_take_line(&rest);
        if (is_blank(line)) continue;
        if (lines++ == 0 && declared_delimiter(line)) {
            delimiters[0] = declared_delimiter(line);
            delimiters[1] = '\0';
            continue;
        }
        int64_t before = best;
        for (const char *delimiter = delimiters; (line.delimiter = *delimiter); delimiter++) {
            int64_t points;
            TRY(score(&search, line, &points));
            /* A later line needs more known names, not just more cells: it may be a row that holds one as text. */
            if (points <= best || (before > KNOWN && points < 2 * KNOWN)) continue;
            best = points;
            *cursor = (Cursor){line.at, rest.end, line.line, line.delimiter};
        }
    }
    TRY(tw_csv_next_record(job, cursor, record));
    if (!best) record->cells.count = 0;
    return TW_OK;
}

/* R's write.table gives each row a name in quotes, and the header no cell for it. */
static tw_status allow_row_names(Job *job, Record *record, Cursor rows, Header *header) {
    if (!record->cells.items->quoted || header->items->role == INDEX) return TW_OK;
    TRY(tw_csv_next_record(job, &rows, record));
    if (record->cells.count != header->count + 1 || !record->cells.items->quoted ||
        !*record->cells.items[header->count].text)
        return TW_OK;
    memmove(header->items + 1, header->items, (size_t)header->count++ * sizeof *header->items);
    *header->items = (Heading){.role = INDEX, .name = ""};
    header->named++;
    return TW_OK;
}

static bool table_knows(const void *names, const char *text) { return tw_csv_knows(names, text); }

tw_status tw_csv_read_header(Job *job, const Table *table, const tw_csv *file, Cursor *cursor, Record *record,
                             Header *out) {
    Names names;
    TRY(tw_csv_list_names(job, table, file, &names));
    TRY(tw_csv_find_header(job, table_knows, &names, cursor, record));
    if (!record->cells.count)
        return tw_csv_fail(job, TW_ERR_INVALID, "it has no header; start it with a line of names, such as \"%s\"",
                           names.known[names.known_count > 1].name);
    const char **texts = (const char **)tw_csv_alloc(job, record->cells.count, sizeof *texts);
    if (!texts) return tw_csv_no_memory(job, "reading the header");
    for (int64_t i = 0; i < record->cells.count; i++) texts[i] = record->cells.items[i].text;
    int64_t column = -1;
    long long line = record->cells.items->line;
    if (tw_csv_match_names(&names, texts, record->cells.count, out, &column) != TW_OK)
        return column < 0 ? tw_csv_prefix(job, "line %lld: ", line)
                          : tw_csv_prefix(job, "line %lld, column %lld: ", line, (long long)column + 1);
    TRY(allow_row_names(job, record, *cursor, out));
    if (out->count == 1) cursor->delimiter = '\0'; /* so a comma is a decimal mark */
    return TW_OK;
}
