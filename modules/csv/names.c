/* A name is matched by its letters and digits alone. Of several that match, the one that is spelt most closely wins,
 * and a field's own name counts only where no other kind of name does. */
#include "names.h"

#include <stdio.h>

#define FNV_PRIME UINT64_C(0x100000001B3)
#define PANDAS_INDEX "__index_level_"

/* One way to write a heading. */
typedef struct Alias {
    const char *text;
    const Heading *heading;
    bool existing, field_alone;
    uint64_t key;
} Alias;

/* Of the letters and digits alone, since R turns "slots.id[0]" into "slots.id.0.", and people write "Pos X". */
static uint64_t loose_key(const char *text) {
    uint64_t key = 0;
    for (; *text; text++)
        if (is_digit(*text) || (lower_case(*text) >= 'a' && lower_case(*text) <= 'z'))
            key = (key ^ (uint8_t)lower_case(*text)) * FNV_PRIME;
    return key;
}

static void add_alias(Names *names, Alias alias) {
    alias.key = loose_key(alias.text);
    names->aliases[++names->alias_count] = alias;
    index_item(&names->index, alias.key, names->alias_count);
}

typedef struct Spellings {
    char plain[LONGEST_HEADING], existing[LONGEST_HEADING + sizeof "existing()"];
} Spellings;

/* An `element` past the last stands for the whole array. */
static void add_heading(Names *names, const Column *column, int32_t element, Spellings *spellings, Heading *out) {
    bool whole = element == column->cells;
    tw_csv_heading(names->table, column, element, spellings->plain);
    *out = whole ? (Heading){FIELD, column, 0, column->cells, column->info.name, false}
                 : (Heading){FIELD, column, element, 1, spellings->plain, false};
    add_alias(names, (Alias){.text = out->name, .heading = out});
    if (column->info.type == TW_ENTITY) {
        (void)snprintf(spellings->existing, sizeof spellings->existing, "existing(%s)", out->name);
        add_alias(names, (Alias){.text = spellings->existing, .heading = out, .existing = true});
    }
    if (column->info.field)
        add_alias(names,
                  (Alias){.text = out->name + strlen(column->info.component) + 1, .heading = out, .field_alone = true});
    /* "energy" will do for "energy.value", as it does in a system. */
    if (column->only_field && !column->presence && out->elements == column->cells &&
        strcmp(column->info.component, label_heading(names->table)) != 0)
        add_alias(names, (Alias){.text = column->info.component, .heading = out});
}

static int32_t headings_of(const Names *names, const Column *column) {
    return column->cells + (column->cells > 1 && names->file->frame.schema);
}

tw_status tw_csv_list_names(Job *job, const Table *table, const tw_csv *file, Names *out) {
    *out = (Names){.job = job, .table = table, .file = file, .known_count = 1};
    EACH (const Column, column, &table->columns) out->known_count += headings_of(out, column);
    if (out->known_count > TW_MAX_CSV_COLUMNS) {
        tw_csv_fail(job, TW_ERR_LIMIT, "table \"%s\" is over the limit of %d columns of CSV", table->info.name,
                    TW_MAX_CSV_COLUMNS);
        return TW_ERR_LIMIT;
    }
    int64_t most_aliases = 4 * out->known_count;
    Heading *next = out->known = tw_csv_alloc(job, out->known_count, sizeof *next);
    Spellings *spellings = tw_csv_alloc(job, out->known_count, sizeof *spellings);
    out->aliases = tw_csv_alloc(job, most_aliases + 1, sizeof *out->aliases);
    if (!next || !spellings || !out->aliases || !tw_csv_new_index(job, most_aliases, &out->index))
        return tw_csv_no_memory(job, "reading the header");
    *next = (Heading){.role = table->handles ? HANDLE : INDEX, .elements = 1, .name = label_heading(table)};
    add_alias(out, (Alias){.text = next->name, .heading = next});
    EACH (const Column, column, &table->columns)
        for (int32_t element = 0; element < headings_of(out, column); element++)
            add_heading(out, column, element, spellings++, ++next);
    return TW_OK;
}

/* The alias that the text spells most closely, or NULL. `rival` gets another heading that is as close, or NULL. */
static const Alias *match(const Names *names, const char *text, const Heading **rival) {
    const Alias *best = NULL;
    *rival = NULL;
    int best_closeness = -1;
    uint64_t key = loose_key(text);
    for (int64_t i = *text ? *bucket_of(&names->index, key) : 0; i; i = names->index.next[i]) {
        const Alias *alias = &names->aliases[i];
        if (alias->key != key) continue;
        int closeness =
            3 * !alias->field_alone + tw_csv_same_letters(text, alias->text) + (strcmp(text, alias->text) == 0);
        if (best && closeness == best_closeness && alias->heading != best->heading) *rival = alias->heading;
        if (closeness <= best_closeness) continue;
        best = alias;
        best_closeness = closeness;
        *rival = NULL;
    }
    return best;
}

/* Where the text is among every `step`th name of the list, or NULL. */
static const char *const *find(const char *const *list, int step, const char *text) {
    for (; list && *list; list += step)
        if (strcmp(*list, text) == 0) return list;
    return NULL;
}

bool tw_csv_knows(const Names *names, const char *text) {
    const Heading *rival;
    const tw_csv *file = names->file;
    return match(names, text, &rival) || find(file->columns, 1, text) || find(file->ignore, 1, text) ||
           find(file->rename, 2, text);
}

static tw_status refuse_unknown(const Names *names, const char *text) {
    Suggestion suggestion = {.typed = text};
    char list[400] = "";
    for (int64_t i = 0; i < names->known_count; i++) {
        const char *name = names->known[i].name;
        size_t used = strlen(list);
        tw_csv_suggest(&suggestion, name);
        if (used + LONGEST_HEADING < sizeof list - 8)
            (void)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", name);
        else if (i == names->known_count - 1) (void)snprintf(list + used, sizeof list - used, ", ...");
    }
    if (suggestion.hint[0])
        return tw_csv_fail(names->job, TW_ERR_INVALID, "table \"%s\" has no column \"%.80s\"%s",
                           names->table->info.name, text, suggestion.hint);
    return tw_csv_fail(
        names->job, TW_ERR_INVALID, "table \"%s\" has no column \"%.80s\"; %s, or name one of %s",
        names->table->info.name, text,
        names->file->frame.schema ? "ignore it" : "remove or ignore it, or add the header line if it is missing", list);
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

/* A header that is being matched. */
typedef struct Matching {
    const Names *names;
    const char *const *texts;
    Header *header;
    int64_t *taken; /* for each known heading, the number of the file's column that has it */
} Matching;

static bool is_index(const Matching *matching, int64_t column, const char *text) {
    const Names *names = matching->names;
    if (strncmp(text, PANDAS_INDEX, strlen(PANDAS_INDEX)) == 0) return true;
    if (names->file->frame.schema && strcmp(text, "X") == 0) return false;
    /* R's "X" could as well be a coordinate, unless the table has none or the index came with the label. */
    bool doubtful =
        has_field_named(names->table, text) &&
        !(column + 1 < matching->header->count && strcmp(matching->texts[column + 1], names->known->name) == 0);
    return (!column || matching->header->items[column - 1].role == INDEX) && names_an_index(text) && !doubtful;
}

/* The headings of an array's elements come just before that of the whole. */
static tw_status take(const Matching *matching, int64_t column, const Heading *found) {
    int64_t last = found - matching->names->known;
    for (int64_t i = found->elements > 1 ? last - found->elements : last; i <= last; i++) {
        if (matching->taken[i])
            return tw_csv_fail(matching->names->job, TW_ERR_INVALID, "\"%s\" is column %lld too; remove one",
                               found->name, (long long)matching->taken[i]);
        matching->taken[i] = column + 1;
    }
    return TW_OK;
}

static tw_status resolve(const Matching *matching, int64_t column) {
    const Names *names = matching->names;
    const tw_csv *file = names->file;
    const char *text = matching->texts[column], *const *renamed = find(file->rename, 2, text);
    Heading *out = &matching->header->items[column];
    if (find(file->ignore, 1, text) || (file->columns && !renamed && !find(file->columns, 1, text))) {
        *out = (Heading){.role = IGNORED, .name = "ignored"};
        return TW_OK;
    }
    if (renamed) text = renamed[1];
    const Heading *rival;
    const Alias *alias = match(names, text, &rival);
    bool may_be_index = !renamed && !column && !file->frame.schema && names_an_index(text);
    if (!alias || (alias->field_alone && (may_be_index || is_index(matching, column, text)))) {
        bool index = !renamed && is_index(matching, column, text);
        *out = (Heading){.role = index ? INDEX : UNNAMED, .name = ""};
        return index || (!*text && !file->frame.schema) ? TW_OK : refuse_unknown(names, text);
    }
    if (rival)
        return tw_csv_fail(names->job, TW_ERR_INVALID, "\"%.80s\" could be \"%s\" or \"%s\"; spell it exactly", text,
                           rival->name, alias->heading->name);
    *out = *alias->heading;
    out->existing = alias->existing || file->existing;
    return take(matching, column, alias->heading);
}

static tw_status check_list(const Matching *matching, const char *const *list, int step, const char *verb) {
    for (; list && *list; list += step) {
        if (!list[step - 1])
            return tw_csv_fail(matching->names->job, TW_ERR_INVALID, "\"%.80s\" has no new name", *list);
        Suggestion suggestion = {.typed = *list};
        int64_t i = 0, count = matching->header->count;
        while (i < count && strcmp(matching->texts[i], *list) != 0) i++;
        if (i < count) continue;
        for (i = 0; i < count; i++)
            if (strlen(matching->texts[i]) < LONGEST_HEADING) tw_csv_suggest(&suggestion, matching->texts[i]);
        return tw_csv_fail(matching->names->job, TW_ERR_INVALID, "there is no column \"%.80s\" to %s%s", *list, verb,
                           suggestion.hint);
    }
    return TW_OK;
}

tw_status tw_csv_match_names(const Names *names, const char *const *texts, int64_t count, Header *out,
                             int64_t *faulty) {
    Job *job = names->job;
    *faulty = -1;
    *out = (Header){.items = tw_csv_alloc(job, count + 1, sizeof *out->items), .count = count};
    const Matching matching = {names, texts, out, tw_csv_alloc(job, names->known_count, sizeof(int64_t))};
    if (!out->items || !matching.taken) return tw_csv_no_memory(job, "reading the header");
    TRY(check_list(&matching, names->file->columns, 1, "read"));
    TRY(check_list(&matching, names->file->ignore, 1, "ignore"));
    TRY(check_list(&matching, names->file->rename, 2, "rename"));
    bool any = false;
    for (int64_t i = 0; i < count; i++) {
        if (resolve(&matching, i) != TW_OK) {
            *faulty = i;
            return job->status;
        }
        if (*out->items[i].name) out->named = i + 1;
        any |= *out->items[i].name && out->items[i].role != IGNORED;
    }
    if (any) return TW_OK;
    return tw_csv_fail(job, TW_ERR_INVALID, "the header names no column of table \"%s\"", names->table->info.name);
}
