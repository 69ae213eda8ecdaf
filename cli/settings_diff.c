#include "settings_diff.h"

#include "fail.h"
#include "text.h"

#include <tickwork/file.h>
#include <tickwork/settings.h>

#include <stdlib.h>
#include <string.h>

enum { MOST_SHOWN = 4, LONGEST_VALUE = 80 };

typedef struct differences {
    char *list;
    int64_t count;
} differences;

typedef void difference_fn(differences *found, const char *key, const tw_setting *a, const tw_setting *b);

static void compare(differences *found, difference_fn *note, const char *key, const tw_setting *a,
                    const tw_setting *b) {
    if (strcmp(key, "model") == 0 || strcmp(key, "seed") == 0 || strcmp(key, "ticks") == 0 || tw_same_setting(a, b))
        return;
    note(found, key, a, b);
    found->count++;
}

/* Mods are compared by their names, so a scenario's list of their files is left out. */
static bool put_noted(tw_settings *s, const tw_world *w) {
    tw_settings_put_noted(s, w);
    return tw_settings_put(s, &(tw_setting){.key = "mods", .kind = TW_SETTING_TABLE}) == TW_OK;
}

static differences compare_all(const tw_world *a, const tw_world *b, difference_fn *note) {
    tw_settings *x = tw_cli_must(tw_settings_new(NULL)), *y = tw_cli_must(tw_settings_new(NULL));
    differences found = {0};
    if (put_noted(x, a) && put_noted(y, b)) {
        const tw_setting ours = {.kind = TW_SETTING_STRING, .string = tw_note(a, "mods")};
        const tw_setting theirs = {.kind = TW_SETTING_STRING, .string = tw_note(b, "mods")};
        compare(&found, note, "mods", ours.string ? &ours : NULL, theirs.string ? &theirs : NULL);
        for (const tw_setting *s = NULL; (s = tw_settings_next(x, s));)
            compare(&found, note, s->key, s, tw_settings_find(y, s->key));
        for (const tw_setting *s = NULL; (s = tw_settings_next(y, s));)
            if (!tw_settings_find(x, s->key)) compare(&found, note, s->key, NULL, s);
    }
    tw_settings_free(x);
    tw_settings_free(y);
    return found;
}

static void add_words(differences *found, const char *key, const tw_setting *a, const tw_setting *b) {
    if (found->count >= MOST_SHOWN) return;
    char one[LONGEST_VALUE + 1] = "nothing", other[LONGEST_VALUE + 1] = "nothing";
    if (a) tw_format_setting(a, one, sizeof one);
    if (b) tw_format_setting(b, other, sizeof other);
    tw_cli_append(&found->list, "; ", "%s: %s against %s", key, one, other);
}

char *tw_cli_settings_diff(const tw_world *a, const tw_world *b) {
    differences found = compare_all(a, b, add_words);
    if (found.count > MOST_SHOWN)
        tw_cli_append(&found.list, "; ", "and %s more", tw_cli_count(found.count - MOST_SHOWN).text);
    return found.list;
}

static void print_value(const char *before, const tw_setting *value) {
    size_t size = value ? tw_format_setting(value, NULL, 0) + 1 : 0;
    char *text = value ? tw_cli_must(malloc(size)) : NULL;
    if (value) tw_format_setting(value, text, size);
    fputs(before, stdout);
    tw_cli_print_json_text(text);
    free(text);
}

static void print_member(differences *found, const char *key, const tw_setting *a, const tw_setting *b) {
    if (found->count) fputs(", ", stdout);
    tw_cli_print_json_text(key);
    print_value(": [", a);
    print_value(", ", b);
    putchar(']');
}

void tw_cli_print_settings_diff(const tw_world *a, const tw_world *b) {
    putchar('{');
    compare_all(a, b, print_member);
    putchar('}');
}
