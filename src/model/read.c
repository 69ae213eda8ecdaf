/* The typed readers of settings. Each marks its key as asked even after an error, so that unknown keys stay exact. */
#include "model/tree.h"

#include <tickwork/reflect.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { PHRASE = 128 };

static tw_setting_kind kind_of(const tw_settings *node) { return node->value ? node->value->kind : TW_SETTING_TABLE; }

static void describe(const tw_settings *node, char *out) {
    const tw_setting *value = node->value;
    switch (kind_of(node)) {
    case TW_SETTING_NUMBER:
        if (isinf(value->number)) (void)snprintf(out, PHRASE, "%sinf", value->number < 0 ? "-" : "");
        else tw_format_value(NULL, TW_F64, &value->number, out, PHRASE);
        break;
    case TW_SETTING_INTEGER: (void)snprintf(out, PHRASE, "%" PRId64, value->integer); break;
    case TW_SETTING_BOOL: (void)snprintf(out, PHRASE, "%s", value->integer ? "true" : "false"); break;
    case TW_SETTING_STRING: (void)snprintf(out, PHRASE, "the string \"%.60s\"", value->string); break;
    case TW_SETTING_TABLE: (void)snprintf(out, PHRASE, "a table"); break;
    }
}

/* Reports that the node is not what was `wanted`, which includes not being there. */
static void refuse(tw_settings *node, const char *wanted) {
    if (tw_world_status(node->tree->world) != TW_OK) return;
    if (!node->given) {
        node->tree->missing = node;
        tw_settings_error(node, "%s is missing; set it to %s", node->key, wanted);
        return;
    }
    char found[PHRASE];
    describe(node, found);
    tw_settings_error(node, "%s must be %s, not %s", node->parent ? node->key : "the settings", wanted, found);
}

static tw_settings *ask(tw_settings *s, const char *key) {
    tw_settings *node = tw_settings_ask(s, key);
    for (tw_settings *above = node->parent; above; above = above->parent)
        if (kind_of(above) != TW_SETTING_TABLE) refuse(above, "a table");
    return node;
}

static double read_number(tw_settings *s, const char *key, bool needed, double fallback, double min, double max) {
    tw_settings *node = ask(s, key);
    if (!node->given && !needed) return fallback;
    double number = kind_of(node) == TW_SETTING_NUMBER    ? node->value->number
                    : kind_of(node) == TW_SETTING_INTEGER ? (double)node->value->integer
                                                          : (double)NAN;
    if (number >= min && number <= max) return number;

    char wanted[PHRASE] = "a number";
    if (max < DBL_MAX) (void)snprintf(wanted, sizeof wanted, "a number from %.10g to %.10g", min, max);
    else if (min > -DBL_MAX) (void)snprintf(wanted, sizeof wanted, "a number of at least %.10g", min);
    refuse(node, wanted);
    return fallback;
}

static bool as_integer(const tw_settings *node, int64_t *out) {
    if (kind_of(node) == TW_SETTING_INTEGER) {
        *out = node->value->integer;
        return true;
    }
    if (kind_of(node) != TW_SETTING_NUMBER) return false;
    double number = node->value->number;
    if (!(number >= -0x1p63 && number < 0x1p63)) return false;
    *out = (int64_t)number;
    return (double)*out == number;
}

static int64_t read_integer(tw_settings *s, const char *key, bool needed, int64_t fallback, int64_t min, int64_t max) {
    tw_settings *node = ask(s, key);
    if (!node->given && !needed) return fallback;
    int64_t integer = 0;
    if (as_integer(node, &integer) && integer >= min && integer <= max) return integer;

    char wanted[PHRASE] = "an integer";
    if (max < INT64_MAX) (void)snprintf(wanted, sizeof wanted, "an integer from %" PRId64 " to %" PRId64, min, max);
    else if (min > INT64_MIN) (void)snprintf(wanted, sizeof wanted, "an integer of at least %" PRId64, min);
    refuse(node, wanted);
    return fallback;
}

static bool read_bool(tw_settings *s, const char *key, bool needed, bool fallback) {
    tw_settings *node = ask(s, key);
    if (kind_of(node) == TW_SETTING_BOOL) return node->value->integer != 0;
    if (node->given || needed) refuse(node, "true or false");
    return fallback;
}

static const char *read_string(tw_settings *s, const char *key, bool needed, const char *fallback) {
    tw_settings *node = ask(s, key);
    if (kind_of(node) == TW_SETTING_STRING) return node->value->string;
    if (node->given || needed) refuse(node, "a string");
    return fallback;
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

bool tw_is_set(tw_settings *s, const char *key) {
    const tw_settings *node = ask(s, key);
    return node->given && node->value;
}

static tw_settings *item_of(tw_settings *list, int64_t index) {
    char number[24];
    (void)snprintf(number, sizeof number, "%" PRIu64, (uint64_t)index + 1);
    return tw_settings_ask(list, number);
}

/* Whether the table's keys are exactly 1 to its size; if not, names one that is out of place. */
static bool is_list(tw_settings *list) {
    int64_t unbroken = 0;
    while (unbroken < list->children && item_of(list, unbroken)->given) unbroken++;
    if (unbroken == list->children) return true;
    for (const tw_settings *node = list->tree->newest; node; node = node->older) {
        if (node->parent != list || !node->given || node->asked) continue;
        tw_settings_error(node, "%s must be a list such as { {...}, {...} }, but it has %s and no item %" PRId64,
                          list->key, node->key, unbroken + 1);
        return false;
    }
    refuse(list, "a list");
    return false;
}

int64_t tw_list_length(tw_settings *s, const char *key, int64_t min, int64_t max) {
    tw_settings *list = ask(s, key);
    list->counted = true;
    if (kind_of(list) != TW_SETTING_TABLE || (!list->given && min > 0)) {
        refuse(list, "a list");
        return 0;
    }
    if (!is_list(list)) return 0;
    if (list->children >= min && list->children <= max) return list->children;
    tw_settings_error(list, "%s must have from %" PRId64 " to %" PRId64 " items, not %" PRId64, list->key, min, max,
                      list->children);
    return 0;
}

tw_settings *tw_list_item(tw_settings *s, const char *key, int64_t index) { return item_of(ask(s, key), index); }

void tw_reject(tw_settings *s, const char *key, const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const tw_settings *node = tw_settings_ask(s, key);
    tw_settings_error(node, "%s %s", node->key, reason);
}

void *tw_model_context(const tw_settings *s) { return s->tree->model_context; }
