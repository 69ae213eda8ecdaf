/* From the words of a measure's descriptor to a table, columns and conditions. */
#include "measure.h"

#include <stdarg.h>
#include <stdio.h>
#include <tickwork/text.h>

#define MAX_WORD 255
#define SPACES " \t\r\n"
#define SIGNS "=!<>"

typedef struct Names {
    tw_world *world;
    const char *measure_name;
    Measure *measure;
} Names;

/* Always false, for its caller to return. */
static TW_PRINTF(3, 4) bool refuse(const Names *n, tw_status status, const char *format, ...) {
    char cause[768];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    tw_setup_error(n->world, status, "measure \"%s\": %s", n->measure_name, cause);
    return false;
}

typedef struct Suggestion {
    const char *typed;
    int32_t distance;
    char hint[2 * TW_MAX_NAME + 32];
} Suggestion;

/* A field's own name, as a frame may spell it, suggests its full one. */
static void suggest(Suggestion *s, const char *known) {
    const char *dot = strchr(known, '.');
    int32_t distance = dot && strcmp(s->typed, dot + 1) == 0 ? 0 : tw_name_distance(s->typed, known);
    if (distance > 2 || (*s->hint && distance >= s->distance)) return;
    s->distance = distance;
    (void)snprintf(s->hint, sizeof s->hint, "; did you mean \"%s\"?", known);
}

static const char *table_name(const Names *n) { return tw_table_about(n->world, n->measure->table)->name; }

static bool find_table(const Names *n, const char *name, tw_table *out) {
    if ((*out = tw_find_table(n->world, name)).id) return true;
    Suggestion s = {.typed = name};
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(n->world, i)); i++) suggest(&s, table->name);
    return refuse(n, TW_ERR_NOT_FOUND, "there is no table \"%.80s\"%s", name, s.hint);
}

/* A presence goes by its component's name too. */
static int32_t column_named(tw_world *w, tw_table table, const char *name, Suggestion *s) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        if (strcmp(column->name, name) == 0 || (!column->field && strcmp(column->component, name) == 0)) return i;
    for (int32_t i = 0; s && (column = tw_column_at(w, table, i)); i++) suggest(s, column->name);
    return NO_COLUMN;
}

static bool find_only_table(const Names *n, const char *name) {
    Suggestion s = {.typed = name};
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(n->world, i)); i++) {
        if (column_named(n->world, table->table, name, &s) == NO_COLUMN) continue;
        if (n->measure->table.id)
            return refuse(n, TW_ERR_INVALID, "\"%s\" and \"%s\" both have %s; say which, as in \"%s:%s\"",
                          table_name(n), table->name, name, table->name, name);
        n->measure->table = table->table;
    }
    return n->measure->table.id || refuse(n, TW_ERR_NOT_FOUND, "no table has the field \"%.130s\"%s", name, s.hint);
}

/* Takes "table:" off a name. The first name of a measure settles its table. */
static bool settle_table(const Names *n, const char **name) {
    const char *colon = strchr(*name, ':');
    if (!colon) return n->measure->table.id || find_only_table(n, *name);
    char text[TW_MAX_NAME + 2];
    tw_table table;
    (void)snprintf(text, sizeof text, "%.*s", (int)(colon - *name), *name);
    if (!find_table(n, text, &table)) return false;
    if (n->measure->table.id && n->measure->table.id != table.id)
        return refuse(n, TW_ERR_INVALID, "it is of \"%s\", so it cannot use %.200s", table_name(n), *name);
    n->measure->table = table;
    *name = colon + 1;
    return true;
}

static void add_condition(Measure *m, Field field, unsigned holds, uint64_t constant) {
    m->conditions[m->condition_count++] = (Condition){field, holds, constant};
}

static bool is_tag(tw_world *w, const char *name) {
    const tw_component_info *component;
    for (int32_t i = 0; (component = tw_component_at(w, i)); i++)
        if (strcmp(component->name, name) == 0) return !component->field_count;
    return false;
}

static bool find_field(const Names *n, const char *name, Field *out) {
    if (!settle_table(n, &name)) return false;
    Measure *m = n->measure;
    Suggestion s = {.typed = name};
    *out = (Field){.column = column_named(n->world, m->table, name, &s), .type = TW_BOOL};
    const tw_column_info *column = tw_column_at(n->world, m->table, out->column);
    if (!column && tw_table_lists(n->world, m->table, name))
        return is_tag(n->world, name) ||
               refuse(n, TW_ERR_INVALID, "every row of \"%s\" has \"%s\"; name one of its fields", table_name(n), name);
    if (!column)
        return refuse(n, TW_ERR_NOT_FOUND, "table \"%s\" has no field or tag \"%.130s\"%s", table_name(n), name,
                      s.hint);
    if (column->length != 1 || column->type == TW_ENTITY)
        return refuse(n, TW_ERR_INVALID, "%s is %s; measure it with a function", name,
                      column->list          ? "a list"
                      : column->length != 1 ? "an array"
                                            : "an entity");
    *out = (Field){out->column, column->type, column->name_count, column->names};
    if (column->field && column->optional)
        add_condition(m, (Field){.column = column_named(n->world, m->table, column->component, NULL), .type = TW_BOOL},
                      UNEQUAL, false);
    return true;
}

/* ---- where ---- */

typedef struct Words {
    const char *rest;
    char word[MAX_WORD + 1]; /* empty at the end, unless it was quoted */
    bool quoted;
} Words;

/* A word is a run of signs, a text in quotes, or a run of anything else. */
static bool next_word(const Names *n, Words *words) {
    const char *start = words->rest + strspn(words->rest, SPACES);
    size_t length = strspn(start, SIGNS);
    words->quoted = *start == '"' || *start == '\'';
    if (words->quoted) {
        const char *end = strchr(start + 1, *start);
        if (!end) return refuse(n, TW_ERR_INVALID, "its `where` has a quote that is not closed");
        length = (size_t)(end - ++start);
    } else if (!length) {
        length = strcspn(start, SPACES SIGNS);
    }
    if (length > MAX_WORD) return refuse(n, TW_ERR_LIMIT, "its `where` has a word of more than %d bytes", MAX_WORD);
    memcpy(words->word, start, length);
    words->word[length] = '\0';
    words->rest = start + length + words->quoted;
    return true;
}

static bool word_is(const Words *words, const char *text) { return !words->quoted && strcmp(words->word, text) == 0; }

static unsigned comparison_of(const Words *words) {
    static const struct {
        char sign[3];
        unsigned holds;
    } known[] = {{"==", EQUAL},         {"!=", UNEQUAL}, {"<", BELOW},
                 {"<=", BELOW | EQUAL}, {">", ABOVE},    {">=", ABOVE | EQUAL}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (word_is(words, known[i].sign)) return known[i].holds;
    return 0;
}

static bool read_constant(const Names *n, const char *name, Field field, const char *text, uint64_t *out) {
    Suggestion s = {.typed = text};
    for (int32_t i = 0; i < field.name_count; i++) {
        if (strcmp(field.names[i], text) == 0) return memcpy(out, &(uint8_t){(uint8_t)i}, 1);
        suggest(&s, field.names[i]);
    }
    if (field.name_count) return refuse(n, TW_ERR_NOT_FOUND, "the enum %s has no name \"%s\"%s", name, text, s.hint);
    if (field.type == TW_SYMBOL) {
        *out = tw_symbol_of(text).id;
        return true;
    }
    return tw_parse_number_as(field.type, text, out) ||
           refuse(n, TW_ERR_INVALID, "%s is %s, which \"%s\" is not", name, tw_type_name(field.type), text);
}

/* Leaves the word that follows the condition. */
static bool read_comparison(const Names *n, Words *words, const char *name, Field field) {
    unsigned holds = comparison_of(words);
    uint64_t constant = 0;
    if (!next_word(n, words)) return false;
    if (word_is(words, "")) return refuse(n, TW_ERR_INVALID, "its `where` compares %s with nothing", name);
    if ((field.type == TW_SYMBOL || field.type == TW_BOOL) && holds != EQUAL && holds != UNEQUAL)
        return refuse(n, TW_ERR_INVALID, "%s is a %s, which has only == and !=", name, tw_type_name(field.type));
    if (field.type != TW_BOOL) {
        if (!read_constant(n, name, field, words->word, &constant)) return false;
    } else if (word_is(words, "true")) {
        holds ^= EQUAL | UNEQUAL; /* which compares with false */
    } else if (!word_is(words, "false")) {
        return refuse(n, TW_ERR_INVALID, "%s is true or false, which \"%s\" is not", name, words->word);
    }
    add_condition(n->measure, field, holds, constant);
    return next_word(n, words);
}

static bool read_condition(const Names *n, Words *words) {
    if (!next_word(n, words)) return false;
    bool negated = word_is(words, "not");
    if (negated && !next_word(n, words)) return false;
    if (!*words->word) return refuse(n, TW_ERR_INVALID, "its `where` lacks a condition, such as \"life.age > 2\"");
    const Words name = *words;
    Field field;
    if (!find_field(n, name.word, &field) || !next_word(n, words)) return false;
    if (comparison_of(words) && negated)
        return refuse(n, TW_ERR_INVALID, "\"not\" goes before a tag or a bool; compare %s the other way", name.word);
    if (comparison_of(words)) return read_comparison(n, words, name.word, field);
    if (field.type != TW_BOOL)
        return refuse(n, TW_ERR_INVALID, "in its `where`, %s needs one of == != < <= > >= and a value", name.word);
    add_condition(n->measure, field, negated ? EQUAL : UNEQUAL, false);
    return true;
}

static bool read_where(const Names *n, const char *where) {
    Words words = {.rest = where};
    for (int i = 0; i < TW_MAX_CONDITIONS; i++) {
        if (!read_condition(n, &words)) return false;
        if (word_is(&words, "")) return true;
        if (!word_is(&words, "and"))
            return refuse(n, TW_ERR_INVALID, "its `where` has \"%s\" after a condition, where only \"and\" may be",
                          words.word);
    }
    return refuse(n, TW_ERR_LIMIT, "its `where` has more than %d conditions", TW_MAX_CONDITIONS);
}

static bool resolve(const Names *n, const tw_measure_desc *desc) {
    Measure *m = n->measure;
    const char *value = desc->sum ? desc->sum : desc->mean ? desc->mean : desc->quantile;
    if (!(value ? find_field(n, value, &m->value) : find_table(n, desc->count, &m->table))) return false;
    if (m->value.name_count || m->value.type == TW_SYMBOL)
        return refuse(n, TW_ERR_INVALID, "%s is not a number; count its table `by` it", value);
    if (desc->by && !find_field(n, desc->by, &m->by)) return false;
    if (m->by.type == TW_F32 || m->by.type == TW_F64)
        return refuse(n, TW_ERR_INVALID, "%s is a float; `by` takes an enum, a bool, an integer, a symbol or a tag",
                      desc->by);
    return !desc->where || read_where(n, desc->where);
}

tw_status tw_measure_resolve(tw_world *w, const tw_measure_desc *desc, Measure *m) {
    return resolve(&(Names){w, desc->name, m}, desc) ? TW_OK : tw_world_status(w);
}
