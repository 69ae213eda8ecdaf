/* Knows just enough of Lua's tokens to skip comments and strings. */
#include "parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The end of the long bracket that opens at `at`, or NULL if none does. */
static const char *past_long_bracket(const char *at) {
    if (*at != '[') return NULL;
    size_t level = strspn(at + 1, "=");
    if (at[1 + level] != '[') return NULL;
    for (at += level + 2; *at; at++)
        if (*at == ']' && strspn(at + 1, "=") == level && at[1 + level] == ']') return at + level + 2;
    return at;
}

static const char *past_quotes(const char *at) {
    char quote = *at++;
    while (*at && *at != quote) at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *past_token(const char *at) {
    bool comment = at[0] == '-' && at[1] == '-';
    const char *end = past_long_bracket(comment ? at + 2 : at);
    if (end) return end;
    if (comment) return at + strcspn(at, "\r\n");
    if (*at == '"' || *at == '\'') return past_quotes(at);
    for (end = at; isalnum((unsigned char)*end) || *end == '_';) end++;
    return end == at ? at + 1 : end;
}

static bool is(const char *token, const char *end, const char *word) {
    return (size_t)(end - token) == strlen(word) && strncmp(token, word, strlen(word)) == 0;
}

bool tw_scenario_is_lua_model(const char *text) {
    for (const char *at = text, *end; *at; at = end) {
        end = past_token(at);
        if (is(at, end, "set_up")) return true;
        if (is(at, end, "require") && strncmp(end + strspn(end, " (\"'"), "tickwork", strlen("tickwork")) == 0)
            return true;
    }
    return false;
}

enum { MAX_NESTING = 256 }; /* Lua compiles nothing deeper than 200 */

typedef struct key {
    const char *brace, *name;
    size_t length;
} key;

static int compare_names(const key *a, const key *b) {
    if (a->brace != b->brace) return a->brace < b->brace ? -1 : 1;
    return a->length != b->length ? (a->length < b->length ? -1 : 1) : memcmp(a->name, b->name, a->length);
}

static int by_name_and_place(const void *one, const void *other) {
    const key *a = one, *b = other;
    int order = compare_names(a, b);
    return order ? order : (a->name > b->name) - (a->name < b->name);
}

/* Whether the token starts or ends something in which an '=' is not that of the braces around it. */
static bool opens(const char *at, const char *end) {
    return *at == '{' || is(at, end, "function") || is(at, end, "if") || is(at, end, "do");
}

static bool closes(const char *at, const char *end) { return *at == '}' || is(at, end, "end"); }

/* Counts the names that stand before an '=' directly inside braces, and lists them unless `keys` is NULL. */
static size_t list_keys(const char *text, key *keys) {
    const char *open[MAX_NESTING] = {""};
    key last = {.name = ""};
    size_t depth = 0, count = 0;
    for (const char *at = text, *end; *at; at = end) {
        end = at[0] == '=' && at[1] == '=' ? at + 2 : past_token(at);
        if (isspace((unsigned char)*at) || (at[0] == '-' && at[1] == '-')) continue;
        if (is(at, end, "=") && *open[depth] == '{' && (isalpha((unsigned char)*last.name) || *last.name == '_')) {
            if (keys) keys[count] = last;
            count++;
        }
        if (opens(at, end) && depth < MAX_NESTING - 1) open[++depth] = at;
        else if (closes(at, end) && depth) depth--;
        last = (key){open[depth], at, (size_t)(end - at)};
    }
    return count;
}

static int line_of(const char *text, const char *place) {
    int line = 1;
    for (; text < place; text++) line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

tw_status tw_scenario_refuse_repeated_keys(simulation *sim, const char *text, const char *source) {
    key *keys = calloc(list_keys(text, NULL) + 1, sizeof *keys);
    if (!keys) return OUT_OF_MEMORY(sim);
    size_t count = list_keys(text, keys);
    qsort(keys, count, sizeof *keys, by_name_and_place);
    tw_status status = TW_OK;
    for (size_t i = 1; i < count && status == TW_OK; i++)
        if (compare_names(&keys[i - 1], &keys[i]) == 0)
            status =
                REFUSE(sim, "%s:%d: \"%.*s\" is given twice in one table, first on line %d; remove one", source,
                       line_of(text, keys[i].name), (int)keys[i].length, keys[i].name, line_of(text, keys[i - 1].name));
    free(keys);
    return status;
}
