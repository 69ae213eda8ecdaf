/* Gathers a scenario's settings. An override is only appended: the later of two settings wins when they are loaded. */
#include "scenario.h"

#include "sandbox.h"
#include "source.h"
#include "text.h"
#include "tokens.h"

#include <tickwork/text.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void tw_cli_add_setting(scenario *s, tw_setting setting) {
    if (s->count == s->capacity) {
        s->capacity = s->capacity * 2 + 32;
        s->settings = tw_cli_must(realloc(s->settings, s->capacity * sizeof *s->settings));
    }
    setting.key = tw_cli_must(strdup(setting.key));
    if (setting.string) setting.string = tw_cli_must(strdup(setting.string));
    s->settings[s->count++] = setting;
}

void tw_cli_free_scenario(scenario *s) {
    for (size_t i = 0; i < s->count; i++) {
        free((void *)s->settings[i].key);
        free((void *)s->settings[i].string);
    }
    free(s->settings);
    free(s->overridden);
}

/* A bare word is a bool or a number if it reads as one, and otherwise a string. */
static tw_setting parse_word(const char *word) {
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return (tw_setting){.kind = TW_SETTING_BOOL, .integer = *word == 't'};
    char *end = NULL;
    errno = 0;
    int64_t integer = strtoll(word, &end, 10);
    if (*word && !*end && !errno) return (tw_setting){.kind = TW_SETTING_INTEGER, .integer = integer};
    double number = 0;
    if (tw_parse_number(word, &number)) return (tw_setting){.kind = TW_SETTING_NUMBER, .number = number};
    return (tw_setting){.kind = TW_SETTING_STRING, .string = word};
}

/* A new string of the first `length` bytes of `text`, without the spaces around them. */
static char *trimmed(const char *text, size_t length) {
    for (; length && *text == ' '; length--) text++;
    while (length && text[length - 1] == ' ') length--;
    return tw_cli_must(strndup(text, length));
}

static outcome override(scenario *s, const char *assignment) {
    size_t equals = strcspn(assignment, "=");
    if (!assignment[equals] || strspn(assignment, " ") == equals)
        return tw_cli_fail(BAD_INPUT, "--set takes KEY=VALUE, such as creature.speed=4, not \"%s\"", assignment);
    char *key = trimmed(assignment, equals), *value = trimmed(assignment + equals + 1, strlen(assignment + equals + 1));
    outcome result = DONE;
    if (*value && strchr("{\"'", *value)) {
        char *chunk = tw_cli_format("return %s", value);
        result = tw_cli_evaluate(chunk, s->overridden, key, s);
        free(chunk);
    } else {
        tw_setting setting = parse_word(value);
        setting.key = key;
        setting.source = s->overridden;
        tw_cli_add_setting(s, setting);
    }
    free(key);
    free(value);
    return result;
}

static outcome read_file(scenario *s) {
    char *text = NULL;
    outcome result = tw_cli_read_source(s->path, &text);
    s->is_model = result == DONE && tw_cli_is_lua_model(text);
    if (result == DONE && !s->is_model) result = tw_cli_evaluate(text, s->path, "", s);
    free(text);
    return result;
}

outcome tw_cli_read_scenario(const request *given, scenario *out) {
    *out = (scenario){.path = given->file,
                      .overridden =
                          tw_cli_format("%s with %s", given->file, given->sets_flag ? given->sets_flag : "--set"),
                      .print = given->print};
    outcome result = given->built_in ? DONE : read_file(out);
    if (given->built_in)
        tw_cli_add_setting(out, (tw_setting){.key = "model", .kind = TW_SETTING_STRING, .string = given->file});
    for (size_t i = 0; i < given->sets.count && result == DONE; i++) result = override(out, given->sets.words[i]);
    for (size_t i = 0; i < given->settings_count; i++) tw_cli_add_setting(out, given->settings[i]);
    if (given->seed >= 0)
        tw_cli_add_setting(out, (tw_setting){.key = "seed", .kind = TW_SETTING_INTEGER, .integer = given->seed});
    if (given->ticks >= 0)
        tw_cli_add_setting(out, (tw_setting){.key = "ticks", .kind = TW_SETTING_INTEGER, .integer = given->ticks});
    return result;
}
