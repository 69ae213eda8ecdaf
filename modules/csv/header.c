/* The header is the first line with two names that the table knows, or else the one that comes closest. The delimiter
 * is the one that gives the most. What comes before that line is a title. */
#include "header.h"

#include <tickwork/csv.h>

#include <stdio.h>

#define MOST_LINES 30                           /* that are searched, other than blank ones */
#define KNOWN ((int64_t)TW_MAX_CSV_COLUMNS + 1) /* the score of a known name: more than any number of cells */
#define FNV_PRIME UINT64_C(0x100000001B3)
#define DELIMITERS ",;\t|"

/* One way to write a heading. */
typedef struct Alias {
    const char *text;
    const Heading *heading;
    bool existing;
    uint64_t key;
} Alias;

typedef struct Search {
    Job *job;
    const Table *table;
    Record *record;
    Heading *known; /* the label, then each element of each column */
    int64_t known_count;
    Alias *aliases; /* from 1 */
    int64_t alias_count;
    Index index; /* of the aliases, by their loose keys */
} Search;

/* Of the letters and digits alone, since R turns "slots.id[0]" into "slots.id.0.", and people write "Pos X". */
static uint64_t loose_key(const char *text) {
    uint64_t key = 0;
    for (; *text; text++)
        if (is_digit(*text) || (lower_case(*text) >= 'a' && lower_case(*text) <= 'z'))
            key = (key ^ (uint8_t)lower_case(*text)) * FNV_PRIME;
    return key;
}

static void add_alias(Search *search, const Heading *heading, const char *text, bool existing) {
    uint64_t key = loose_key(text);
    search->aliases[++search->alias_count] = (Alias){text, heading, existing, key};
    index_item(&search->index, key, search->alias_count);
}

typedef struct Spellings {
    char plain[LONGEST_HEADING], existing[LONGEST_HEADING + sizeof "existing()"];
} Spellings;

static void add_heading(Search *search, const Column *column, int32_t element, Spellings *spellings, Heading *out) {
    tw_csv_heading(search->table, column, element, spellings->plain);
    *out = (Heading){FIELD, column, element, spellings->plain, false};
    add_alias(search, out, out->name, false);
    if (column->info.type == TW_ENTITY) {
        (void)snprintf(spellings->existing, sizeof spellings->existing, "existing(%s)", spellings->plain);
        add_alias(search, out, spellings->existing, true);
    }
    /* "energy" will do for "energy.value", as it does in a system. */
    if (column->only_field && !column->presence && column->cells == 1 &&
        strcmp(column->info.component, label_heading(search->table)) != 0)
        add_alias(search, out, column->info.component, false);
}

static tw_status list_known(Search *search) {
    Job *job = search->job;
    const Table *table = search->table;
    search->known_count = 1;
    EACH (const Column, column, &table->columns) search->known_count += column->cells;
    if (search->known_count > TW_MAX_CSV_COLUMNS) {
        tw_csv_fail(job, TW_ERR_LIMIT, "table \"%s\" is over the limit of %d columns of CSV", table->info.name,
                    TW_MAX_CSV_COLUMNS);
        return TW_ERR_LIMIT;
    }
    int64_t most_aliases = 3 * search->known_count;
    Heading *next = search->known = tw_csv_alloc(job, search->known_count, sizeof *next);
    Spellings *spellings = tw_csv_alloc(job, search->known_count, sizeof *spellings);
    search->aliases = tw_csv_alloc(job, most_aliases + 1, sizeof *search->aliases);
    if (!next || !spellings || !search->aliases || !tw_csv_new_index(job, most_aliases, &search->index))
        return tw_csv_no_memory(job, "reading the header");
    *next = (Heading){.role = table->handles ? HANDLE : INDEX, .name = label_heading(table)};
    add_alias(search, next, next->name, false);
    EACH (const Column, column, &table->columns)
        for (int32_t element = 0; element < column->cells; element++)
            add_heading(search, column, element, spellings++, ++next);
    return TW_OK;
}

/* The alias that the text spells most closely, or NULL. `rival` gets another heading that is as close, or NULL. */
static const Alias *match(const Search *search, const char *text, const Heading **rival) {
    const Alias *best = NULL;
    *rival = NULL;
    int best_closeness = -1;
    uint64_t key = loose_key(text);
    for (int64_t i = *text ? *bucket_of(&search->index, key) : 0; i; i = search->index.next[i]) {
        const Alias *alias = &search->aliases[i];
        if (alias->key != key) continue;
        int closeness = tw_csv_same_letters(text, alias->text) + (strcmp(text, alias->text) == 0);
        if (best && closeness == best_closeness && alias->heading != best->heading) *rival = alias->heading;
        if (closeness <= best_closeness) continue;
        best = alias;
        best_closeness = closeness;
        *rival = NULL;
    }
    return best;
}

/* Known names count most; then the number of cells, so that a header of unknown names is still the one reported. */
static tw_status score(Search *search, Cursor line, int64_t *out) {
    tw_status status = tw_csv_next_record(search->job, &line, search->record);
    *out = 0;
    if (status != TW_OK) return status == TW_ERR_INVALID ? TW_OK : status;
    const Heading *rival;
    EACH (const Cell, cell, &search->record->cells) *out += 1 + (match(search, cell->text, &rival) ? KNOWN : 0);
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

static tw_status find_header(Search *search, Cursor *cursor) {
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
            TRY(score(search, line, &points));
            /* A later line needs more known names, not just more cells: it may be a row that holds one as text. */
            if (points <= best || (before > KNOWN && points < 2 * KNOWN)) continue;
            best = points;
            *cursor = (Cursor){line.at, rest.end, line.line, line.delimiter};
        }
    }
    TRY(tw_csv_next_record(search->job, cursor, search->record));
    if (best && search->record->cells.count) return TW_OK;
    return tw_csv_fail(search->job, TW_ERR_INVALID, "it has no header; start it with a line of names, such as \"%s\"",
                       search->known[search->known_count > 1].name);
}

static tw_status refuse_unknown(const Search *search, const char *text) {
    Suggestion suggestion = {.typed = text};
    char list[400] = "";
    for (int64_t i = 0; i < search->known_count; i++) {
        const char *name = search->known[i].name;
        size_t used = strlen(list);
        tw_csv_suggest(&suggestion, name);
        if (used + LONGEST_HEADING < sizeof list - 8)
            (void)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", name);
        else if (i == search->known_count - 1) (void)snprintf(list + used, sizeof list - used, ", ...");
    }
    if (suggestion.hint[0])
        return tw_csv_fail(search->job, TW_ERR_INVALID, "table \"%s\" has no column \"%.80s\"%s",
                           search->table->info.name, text, suggestion.hint);
    return tw_csv_fail(
        search->job, TW_ERR_INVALID,
        "table \"%s\" has no column \"%.80s\"; remove it, or add the header line if it is missing, or name one of %s",
        search->table->info.name, text, list);
}

/* What pandas and R call an unnamed index once they have read it. */
static bool names_an_index(const char *text) {
    return !*text || strncmp(text, "Unnamed: ", 9) == 0 || strcmp(text, "X") == 0 || strcmp(text, "...1") == 0;
}

static bool has_field_named(const Table *table, const char *text) {
    EACH (const Column, column, &table->columns)
        if (column->info.field && tw_csv_same_letters(column->info.field, text)) return true;
    return false;
}

/* `seen` has, for each known heading, the number of the file's column that took it. */
static tw_status resolve(const Search *search, int64_t column, int64_t *seen, Heading *headings) {
    const Cell *cells = search->record->cells.items;
    const char *text = cells[column].text;
    const Heading *rival;
    const Alias *alias = match(search, text, &rival);
    if (!alias) {
        /* R's "X" could as well be a coordinate, unless the table has none or the index came with the label. */
        bool doubtful =
            has_field_named(search->table, text) &&
            !(column + 1 < search->record->cells.count && strcmp(cells[column + 1].text, search->known->name) == 0);
        bool index = (!column || headings[column - 1].role == INDEX) && names_an_index(text) && !doubtful;
        headings[column] = (Heading){.role = index ? INDEX : UNNAMED, .name = ""};
        return index || !*text ? TW_OK : refuse_unknown(search, text);
    }
    const Heading *found = alias->heading;
    if (rival)
        return tw_csv_fail(search->job, TW_ERR_INVALID, "\"%.80s\" could be \"%s\" or \"%s\"; spell it exactly", text,
                           rival->name, found->name);
    if (seen[found - search->known])
        return tw_csv_fail(search->job, TW_ERR_INVALID, "\"%s\" is column %lld too; remove one", found->name,
                           (long long)seen[found - search->known]);
    seen[found - search->known] = column + 1;
    headings[column] = *found;
    headings[column].existing = alias->existing;
    return TW_OK;
}

/* R's write.table gives each row a name in quotes, and the header no cell for it. */
static tw_status allow_row_names(Search *search, Cursor rows, Header *header) {
    const Record *record = search->record;
    if (!record->cells.items->quoted || header->items->role == INDEX) return TW_OK;
    TRY(tw_csv_next_record(search->job, &rows, search->record));
    if (record->cells.count != header->count + 1 || !record->cells.items->quoted ||
        !*record->cells.items[header->count].text)
        return TW_OK;
    memmove(header->items + 1, header->items, (size_t)header->count++ * sizeof *header->items);
    *header->items = (Heading){.role = INDEX, .name = ""};
    header->named++;
    return TW_OK;
}

static tw_status read_header(Search *search, Cursor *cursor, Header *header) {
    Job *job = search->job;
    TRY(list_known(search));
    TRY(find_header(search, cursor));
    header->count = search->record->cells.count;
    header->items = tw_csv_alloc(job, header->count + 1, sizeof *header->items);
    int64_t *seen = tw_csv_alloc(job, search->known_count, sizeof *seen);
    if (!header->items || !seen) return tw_csv_no_memory(job, "reading the header");
    long long line = search->record->cells.items->line;
    for (int64_t i = 0; i < header->count; i++) {
        if (resolve(search, i, seen, header->items) != TW_OK)
            return tw_csv_prefix(job, "line %lld, column %lld: ", line, (long long)i + 1);
        if (*header->items[i].name) header->named = i + 1;
    }
    if (!header->named)
        return tw_csv_fail(job, TW_ERR_INVALID, "line %lld: the header names no column of table \"%s\"", line,
                           search->table->info.name);
    TRY(allow_row_names(search, *cursor, header));
    if (header->count == 1) cursor->delimiter = '\0'; /* so a comma is a decimal mark */
    return TW_OK;
}

tw_status tw_csv_read_header(Job *job, const Table *table, Cursor *cursor, Record *record, Header *out) {
    *out = (Header){0};
    return read_header(&(Search){.job = job, .table = table, .record = record}, cursor, out);
}
