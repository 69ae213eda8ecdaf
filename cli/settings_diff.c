#include "settings_diff.h"

#include "fail.h"
#include "text.h"

#include <tickwork/settings.h>

#include <string.h>

enum { MOST_SHOWN = 4, LONGEST_VALUE = 80 };

typedef struct differences {
    char *list;
    int64_t count;
} differences;

static void compare(differences *found, const char *key, const tw_setting *a, const tw_setting *b) {
    if (strcmp(key, "model") == 0 || strcmp(key, "seed") == 0 || strcmp(key, "ticks") == 0) return;
    if (tw_same_setting(a, b) || found->count++ >= MOST_SHOWN) return;
    char one[LONGEST_VALUE + 1] = "nothing", other[LONGEST_VALUE + 1] = "nothing";
    if (a) tw_format_setting(a, one, sizeof one);
    if (b) tw_format_setting(b, other, sizeof other);
    tw_cli_append(&found->list, "; ", "%s: %s against %s", key, one, other);
}

char *tw_cli_settings_diff(const tw_world *a, const tw_world *b) {
    tw_settings *x = tw_cli_must(tw_settings_new(NULL)), *y = tw_cli_must(tw_settings_new(NULL));
    differences found = {0};
    if (tw_settings_put_noted(x, a) == TW_OK && tw_settings_put_noted(y, b) == TW_OK) {
        for (const tw_setting *s = NULL; (s = tw_settings_next(x, s));)
            compare(&found, s->key, s, tw_settings_find(y, s->key));
        for (const tw_setting *s = NULL; (s = tw_settings_next(y, s));)
            if (!tw_settings_find(x, s->key)) compare(&found, s->key, NULL, s);
    }
    if (found.count > MOST_SHOWN)
        tw_cli_append(&found.list, "; ", "and %s more", tw_cli_count(found.count - MOST_SHOWN).text);
    tw_settings_free(x);
    tw_settings_free(y);
    return found.list;
}
