/* Names, lists of words and suggestions. Nothing here depends on the locale. */
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS " ,\t\r\n"
#define LONGEST_COMPARED 127

bool tw_next_word(const char **list, Word *word) {
    if (!*list) return false;
    const char *start = *list + strspn(*list, SEPARATORS);
    size_t length = strcspn(start, SEPARATORS), kept = MIN(length, sizeof word->text - 1);
    memcpy(word->text, start, kept);
    word->text[kept] = '\0';
    word->cut = kept < length;
    *list = start + length;
    return length > 0;
}

int32_t tw_word_count(const char *list) {
    int32_t count = 0;
    for (Word word; tw_next_word(&list, &word);) count++;
    return count;
}

bool tw_list_has(const char *list, const char *name) {
    for (Word word; tw_next_word(&list, &word);)
        if (strcmp(word.text, name) == 0) return true;
    return false;
}

/* Returns where the word ends: at one of `ends` that is not quoted. */
static const char *unquote(const char *at, const char *ends, Word *word, bool *quoted) {
    size_t length = 0;
    for (word->cut = false; *at && (*quoted || !strchr(ends, *at)); at++) {
        if (*at == '"' && !(*quoted && at[1] == '"')) {
            *quoted = !*quoted;
            continue;
        }
        at += *at == '"';
        if (length < sizeof word->text - 1) word->text[length++] = *at;
        else word->cut = true;
    }
    word->text[length] = '\0';
    return at;
}

bool tw_next_pair(const char **list, Pair *pair) {
    if (!*list || !*(*list += strspn(*list, SEPARATORS))) return false;
    pair->open = false;
    const char *end = unquote(*list, SEPARATORS "=", &pair->key, &pair->open);
    pair->has_value = *end == '=';
    *list = unquote(end + pair->has_value, SEPARATORS, &pair->value, &pair->open);
    return true;
}

char *tw_split_at(char *text, char mark) {
    char *at = strchr(text, mark);
    if (!at) return NULL;
    *at = '\0';
    return at + 1;
}

char *tw_unwrap(char *text, const char *function) {
    size_t lead = strlen(function), length = strlen(text);
    if (length < lead + 2 || strncmp(text, function, lead) != 0 || text[lead] != '(' || text[length - 1] != ')')
        return NULL;
    text[length - 1] = '\0';
    return text + lead + 1;
}

static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

tw_status tw_check_name(Error *error, const char *what, const char *name) {
    if (!name || !*name) return tw_error_set(error, TW_ERR_INVALID, "a %s needs a name", what);
    if (strlen(name) > TW_MAX_NAME)
        return tw_error_set(error, TW_ERR_LIMIT, "%s name \"%.40s...\" is longer than %d bytes", what, name,
                            TW_MAX_NAME);
    for (const char *c = name; *c; c++)
        if (*c != '_' && (lower(*c) < 'a' || lower(*c) > 'z') && (c == name || *c < '0' || *c > '9'))
            return tw_error_set(error, TW_ERR_INVALID,
                                "%s name \"%s\" is not valid; use letters, digits and '_', and start with a letter",
                                what, name);
    return TW_OK;
}

/* Swapping two neighbours counts as one edit, since that is the commonest slip. */
int32_t tw_name_distance(const char *a, const char *b) {
    int length_a = a ? (int)MIN(strlen(a), LONGEST_COMPARED) : 0;
    int length_b = b ? (int)MIN(strlen(b), LONGEST_COMPARED) : 0;
    int32_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (int j = 0; j <= length_b; j++) rows[0][j] = j;
    for (int i = 1; i <= length_a; i++) {
        int32_t *row = rows[i % 3];
        const int32_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (int j = 1; j <= length_b; j++) {
            int32_t best = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            best = MIN(best, above[j] + 1);
            best = MIN(best, row[j - 1] + 1);
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) && lower(a[i - 2]) == lower(b[j - 1]))
                best = MIN(best, two_above[j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[length_a % 3][length_b];
}

void tw_suggest(Suggestion *suggestion, const char *known) {
    int32_t distance = tw_name_distance(suggestion->typed, known);
    if (distance > 1 + (int32_t)strlen(known) / 4 || (suggestion->hint[0] && distance >= suggestion->distance)) return;
    suggestion->distance = distance;
    (void)snprintf(suggestion->hint, sizeof suggestion->hint, "; did you mean \"%s\"?", known);
}
