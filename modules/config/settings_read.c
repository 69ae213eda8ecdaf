/* The typed readers of settings. Each marks its key as asked even after an error, so that unknown keys stay exact. */
#include "settings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Checks the node's value, which includes its being there, and gives it as the kind that is wanted. */
static bool check(tw_settings *node, Wanted wanted, tw_setting *out) {
    *out = is_table(node) ? (tw_setting){.kind = TW_SETTING_TABLE, .integer = node->children} : node->value;
    Fault fault;
    if (tw_check_value(wanted, node->parent ? node->value.key : "the settings", node->given ? out : NULL, &fault))
        return true;
    if (!node->given && tw_settings_status(node->tree) == TW_OK) node->tree->missing = node;
    tw_settings_fail(node, TW_ERR_INVALID, "%s", fault.message);
    return false;
}

static tw_settings *ask(tw_settings *s, const char *key) {
    tw_settings *node = tw_settings_ask(s, key);
    for (tw_settings *above = node->parent; above; above = above->parent)
        if (!is_table(above)) check(above, (Wanted){.kind = TW_SETTING_TABLE}, &(tw_setting){0});
    return node;
}

tw_setting tw_settings_read(tw_settings *s, const char *key, Wanted wanted, bool needed, tw_setting fallback) {
    tw_settings *node = ask(s, key);
    tw_setting value;
    return (node->given || needed) && check(node, wanted, &value) ? value : fallback;
}

static double read_number(tw_settings *s, const char *key, bool needed, double fallback, double min, double max) {
    Wanted wanted = {.kind = TW_SETTING_NUMBER, .min = min, .max = max};
    return tw_settings_read(s, key, wanted, needed, (tw_setting){.number = fallback}).number;
}

static int64_t read_integer(tw_settings *s, const char *key, bool needed, int64_t fallback, int64_t min, int64_t max) {
    Wanted wanted = {.kind = TW_SETTING_INTEGER, .least = min, .most = max};
    return tw_settings_read(s, key, wanted, needed, (tw_setting){.integer = fallback}).integer;
}

static bool read_bool(tw_settings *s, const char *key, bool needed, bool fallback) {
    return tw_settings_read(s, key, (Wanted){.kind = TW_SETTING_BOOL}, needed, (tw_setting){.integer = fallback})
        .integer;
}

static const char *read_string(tw_settings *s, const char *key, bool needed, const char *fallback) {
    return tw_settings_read(s, key, (Wanted){.kind = TW_SETTING_STRING}, needed, (tw_setting){.string = fallback})
        .string;
}

double tw_need_number(tw_settings *s, const char *key, double min, double max) {
    return read_number(s, key, true, min, min, max);
}

int64_t tw_need_integer(tw_settings *s, const char *key, int64_t min, int64_t max) {
    return read_integer(s, key, true, min, min, max);
}

bool tw_need_bool(tw_settings *s, const char *key) { return read_bool(s, key, true, false); }

const char *tw_need_string(tw_settings *s, const char *key) { return read_string(s, key, true, ""); }

double tw_number_or(tw_settings *s, const char *key, double fallback, double min, double max) {
    return read_number(s, key, false, fallback, min, max);
}

int64_t tw_integer_or(tw_settings *s, const char *key, int64_t fallback, int64_t min, int64_t max) {
    return read_integer(s, key, false, fallback, min, max);
}

bool tw_bool_or(tw_settings *s, const char *key, bool fallback) { return read_bool(s, key, false, fallback); }

const char *tw_string_or(tw_settings *s, const char *key, const char *fallback) {
    return read_string(s, key, false, fallback);
}

bool tw_is_set(tw_settings *s, const char *key) { return value_of(ask(s, key)) != NULL; }

static tw_settings *item_of(tw_settings *list, int64_t index) {
    char number[24];
    (void)snprintf(number, sizeof number, "%" PRIu64, (uint64_t)index + 1);
    return tw_settings_ask(list, number);
}

/* Whether the table's keys are exactly 1 to its size; if not, names one that is out of place. */
static bool has_no_gap(tw_settings *list) {
    int64_t unbroken = 0;
    while (unbroken < list->children && item_of(list, unbroken)->given) unbroken++;
    if (unbroken == list->children) return true;
    const tw_settings *stray = list;
    for (const tw_settings *node = list->first_child; node; node = node->next_sibling)
        if (node->given && !node->asked) stray = node;
    tw_settings_fail(stray, TW_ERR_INVALID,
                     "%s must be a list such as { {...}, {...} }, but it has %s and no item %" PRId64, list->value.key,
                     stray == list ? "other keys" : stray->value.key, unbroken + 1);
    return false;
}

int64_t tw_list_length(tw_settings *s, const char *key, int64_t min, int64_t max) {
    tw_settings *list = ask(s, key);
    list->counted = true;
    Wanted wanted = {.kind = TW_SETTING_TABLE, .list = true, .least = min, .most = max};
    return has_no_gap(list) ? tw_settings_read(list, "", wanted, min > 0, (tw_setting){0}).integer : 0;
}

tw_settings *tw_list_item(tw_settings *s, const char *key, int64_t index) { return item_of(ask(s, key), index); }

void tw_reject(tw_settings *s, const char *key, const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const tw_settings *node = tw_settings_ask(s, key);
    tw_settings_fail(node, TW_ERR_INVALID, "%s %s", node->value.key, reason);
}
