/* Sorts the lines of two notes by key, and merges them. */
#include "settings_diff.h"

#include "fail.h"
#include "text.h"

#include <tickwork/file.h>

#include <stdlib.h>
#include <string.h>

enum { MOST_SHOWN = 4 };

typedef struct line {
    const char *key, *value;
} line;

typedef struct note {
    char *text;
    line *lines;
    size_t count, next;
} note;

static int by_key(const void *a, const void *b) { return strcmp(((const line *)a)->key, ((const line *)b)->key); }

static note sorted(const char *text) {
    size_t most = 1;
    for (const char *at = text; *at; at++) most += *at == '\n';
    note n = {.text = tw_cli_must(strdup(text)), .lines = tw_cli_must(calloc(most, sizeof(line)))};
    char *rest = NULL;
    for (char *key = strtok_r(n.text, "\n", &rest); key; key = strtok_r(NULL, "\n", &rest)) {
        char *equals = strchr(key, '=');
        if (!equals) continue;
        *equals = '\0';
        if (strcmp(key, "model") != 0 && strcmp(key, "seed") != 0 && strcmp(key, "ticks") != 0)
            n.lines[n.count++] = (line){key, equals + 1};
    }
    qsort(n.lines, n.count, sizeof(line), by_key);
    return n;
}

/* A model reads 8 and 8.0 alike. */
static bool same_value(const char *a, const char *b) {
    for (; *a && *a == *b; a++) b++;
    return (!*a || strcmp(a, ".0") == 0) && (!*b || strcmp(b, ".0") == 0);
}

char *tw_cli_settings_diff(const tw_world *a, const tw_world *b) {
    if (!tw_note(a, "settings") || !tw_note(b, "settings")) return NULL;
    note x = sorted(tw_note(a, "settings")), y = sorted(tw_note(b, "settings"));
    char *list = NULL;
    int64_t found = 0;
    while (x.next < x.count || y.next < y.count) {
        int order = x.next == x.count ? 1 : y.next == y.count ? -1 : by_key(&x.lines[x.next], &y.lines[y.next]);
        const char *key = order <= 0 ? x.lines[x.next].key : y.lines[y.next].key;
        const char *one = order <= 0 ? x.lines[x.next++].value : "nothing";
        const char *other = order >= 0 ? y.lines[y.next++].value : "nothing";
        if (!same_value(one, other) && found++ < MOST_SHOWN)
            tw_cli_append(&list, "; ", "%.255s: %.80s against %.80s", key, one, other);
    }
    if (found > MOST_SHOWN) tw_cli_append(&list, "; ", "and %s more", tw_cli_count(found - MOST_SHOWN).text);
    free(x.text);
    free(x.lines);
    free(y.text);
    free(y.lines);
    return list;
}
