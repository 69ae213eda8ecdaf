/* Gathers a scenario's settings: those of its file, and then each that overrides them. */
#include "parts.h"

#include <tickwork/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tw_status put(simulation *sim, tw_setting setting) {
    tw_status status = tw_settings_put(sim->settings, &setting);
    return status == TW_OK ? TW_OK : tw_scenario_fail(sim, status, "%s", tw_settings_error(sim->settings));
}

/* As in Lua, it may be hexadecimal. */
static bool parse_number(const char *word, double *out) {
    if (!strpbrk(word, "xX")) return tw_parse_number(word, out);
    char *end = NULL;
    double number = strtod(word, &end);
    if (!*end) *out = number;
    return !*end;
}

/* A bare word is a bool or a number if it reads as one, and otherwise a string. */
static tw_setting parse_word(const char *key, const char *word, const char *source) {
    tw_setting setting = {.key = key, .source = source};
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0) {
        setting.kind = TW_SETTING_BOOL;
        setting.integer = *word == 't';
    } else if (tw_parse_number_as(TW_I64, word, &setting.integer)) setting.kind = TW_SETTING_INTEGER;
    else if (!parse_number(word, &setting.number)) {
        setting.kind = TW_SETTING_STRING;
        setting.string = word;
    }
    return setting;
}

/* A new string of `prefix` and the first `length` bytes of `text`, without the spaces around those. */
static char *trimmed(const char *prefix, const char *text, size_t length) {
    for (; length && *text == ' '; length--) text++;
    while (length && text[length - 1] == ' ') length--;
    size_t size = strlen(prefix) + length + 1;
    char *copy = malloc(size);
    if (copy) (void)snprintf(copy, size, "%s%s", prefix, text);
    return copy;
}

tw_status tw_scenario_assign(const request *given, simulation *sim, const char *assignment, const char *source) {
    size_t equals = strcspn(assignment, "=");
    if (!assignment[equals] || strspn(assignment, " ") == equals)
        return REFUSE(sim, "--set takes KEY=VALUE, such as creature.speed=4, not \"%s\"", assignment);
    const char *typed = assignment + equals + 1;
    bool is_lua = strspn(typed + strspn(typed, " "), "{\"'") > 0;
    char *key = trimmed("", assignment, equals), *value = trimmed(is_lua ? "return " : "", typed, strlen(typed));
    tw_status status = !key || !value ? OUT_OF_MEMORY(sim)
                       : is_lua       ? tw_scenario_evaluate(given, sim, value, source, key)
                                      : put(sim, parse_word(key, value, source));
    free(key);
    free(value);
    return status;
}

static tw_status read_file(const request *given, simulation *sim) {
    sim->is_model = given->python || tw_scenario_is_python(sim->path);
    if (sim->is_model) return TW_OK;
    char *text = NULL;
    tw_status status = tw_scenario_read_text(sim, &text);
    sim->is_model = status == TW_OK && tw_scenario_is_lua_model(text);
    if (status == TW_OK && !sim->is_model) status = tw_scenario_evaluate(given, sim, text, sim->path, "");
    free(text);
    return status;
}

tw_status tw_scenario_read(const request *given, simulation *out) {
    *out = (simulation){.path = given->file, .settings = tw_settings_new(given->file)};
    if (!out->settings) return OUT_OF_MEMORY(out);
    tw_status status = given->built_in
                           ? put(out, (tw_setting){.key = "model", .kind = TW_SETTING_STRING, .string = given->file})
                           : read_file(given, out);
    return status == TW_OK ? tw_scenario_override(given, out) : status;
}

tw_status tw_scenario_override(const request *given, simulation *sim) {
    tw_status status = TW_OK;
    char source[sizeof sim->error];
    (void)snprintf(source, sizeof source, "%s with %s", given->file, given->sets_flag ? given->sets_flag : "--set");
    for (size_t i = 0; i < given->sets.count && status == TW_OK; i++)
        status = tw_scenario_assign(given, sim, given->sets.words[i], source);
    for (size_t i = 0; i < given->settings_count && status == TW_OK; i++) status = put(sim, given->settings[i]);
    if (status == TW_OK && given->seed >= 0)
        status = put(sim, (tw_setting){.key = "seed", .kind = TW_SETTING_INTEGER, .integer = given->seed});
    if (status == TW_OK && given->ticks >= 0)
        status = put(sim, (tw_setting){.key = "ticks", .kind = TW_SETTING_INTEGER, .integer = given->ticks});
    return status;
}
