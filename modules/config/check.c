/* Whether a value is what its reader wants: the one set of checks for settings and for configs of any source. */
#include "store.h"

#include <tickwork/maths.h>
#include <tickwork/reflect.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { PHRASE = 128 };

/* Makes a whole number an integer. Returns whether the value is one. */
static bool to_integer(tw_setting *value) {
    if (value->kind == TW_SETTING_NUMBER && value->number >= -0x1p63 && value->number < 0x1p63 &&
        value->number == (double)(int64_t)value->number) {
        value->kind = TW_SETTING_INTEGER;
        value->integer = (int64_t)value->number;
    }
    return value->kind == TW_SETTING_INTEGER;
}

bool tw_same_setting(const tw_setting *a, const tw_setting *b) {
    const tw_setting none = {.kind = TW_SETTING_TABLE, .string = ""};
    tw_setting x = a ? *a : none, y = b ? *b : none;
    if (to_integer(&x) && to_integer(&y)) return x.integer == y.integer;
    if (x.kind != y.kind) return false;
    if (x.kind == TW_SETTING_STRING) return strcmp(x.string, y.string) == 0;
    if (x.kind == TW_SETTING_BOOL) return !x.integer == !y.integer;
    return x.kind == TW_SETTING_TABLE || x.number == y.number;
}

static void describe_wanted(Wanted w, char *out) {
    static const char *const kinds[] = {"a number", "an integer", "true or false", "a string", "a table"};
    if (w.kind == TW_SETTING_NUMBER && w.max < DBL_MAX)
        (void)snprintf(out, PHRASE, "a number from %.10g to %.10g", w.min, w.max);
    else if (w.kind == TW_SETTING_NUMBER && w.min > -DBL_MAX)
        (void)snprintf(out, PHRASE, "a number of at least %.10g", w.min);
    else if (w.kind == TW_SETTING_INTEGER && w.most < INT64_MAX)
        (void)snprintf(out, PHRASE, "an integer from %" PRId64 " to %" PRId64, w.least, w.most);
    else if (w.kind == TW_SETTING_INTEGER && w.least > INT64_MIN)
        (void)snprintf(out, PHRASE, "an integer of at least %" PRId64, w.least);
    else (void)snprintf(out, PHRASE, "%s", w.list ? "a list" : kinds[w.kind]);
}

static void describe_value(const tw_setting *value, char *out) {
    if (value->kind == TW_SETTING_STRING) (void)snprintf(out, PHRASE, "the string \"%.60s\"", value->string);
    else if (value->kind == TW_SETTING_TABLE) (void)snprintf(out, PHRASE, "a table");
    else if (value->kind != TW_SETTING_NUMBER) tw_format_setting(value, out, PHRASE);
    else if (isinf(value->number)) (void)snprintf(out, PHRASE, "%sinf", value->number < 0 ? "-" : "");
    else tw_format_value(NULL, TW_F64, &value->number, out, PHRASE);
}

/* `got` is NULL if there is no value. Always false. */
static bool refuse(Wanted wanted, const char *key, const char *got, Fault *fault) {
    char phrase[PHRASE];
    describe_wanted(wanted, phrase);
    return got ? tw_config_fault(fault, TW_ERR_INVALID, "%s must be %s, not %.100s", key, phrase, got)
               : tw_config_fault(fault, TW_ERR_NOT_FOUND, "%s is missing; set it to %s", key, phrase);
}

bool tw_check_value(Wanted wanted, const char *key, tw_setting *value, Fault *fault) {
    if (!value) return refuse(wanted, key, NULL, fault);
    tw_setting as = *value;
    if (wanted.kind == TW_SETTING_INTEGER) to_integer(&as);
    if (wanted.kind == TW_SETTING_NUMBER && as.kind == TW_SETTING_INTEGER)
        as = (tw_setting){.number = (double)as.integer};
    bool in_range = as.kind == TW_SETTING_NUMBER ? as.number >= wanted.min && as.number <= wanted.max
                    : as.kind == TW_SETTING_INTEGER || wanted.list
                        ? as.integer >= wanted.least && as.integer <= wanted.most
                        : true;
    bool overflows = wanted.narrow && isfinite(as.number) && fabs(as.number) > FLT_MAX;
    if (as.kind == wanted.kind && in_range && !overflows) {
        *value = as;
        return true;
    }
    char got[PHRASE];
    describe_value(value, got);
    if (as.kind == wanted.kind && wanted.list)
        return tw_config_fault(fault, TW_ERR_INVALID,
                               "%s must have from %" PRId64 " to %" PRId64 " items, not %" PRId64, key, wanted.least,
                               wanted.most, as.integer);
    if (as.kind == wanted.kind && in_range)
        return tw_config_fault(fault, TW_ERR_INVALID, "%s must be a number that fits a float, not %s", key, got);
    return refuse(wanted, key, got, fault);
}

Wanted tw_config_wanted(const tw_config_key *key) {
    tw_config_type type = key->type;
    Wanted wanted = {.kind = type == TW_CONFIG_INT                                 ? TW_SETTING_INTEGER
                             : type == TW_CONFIG_BOOL                              ? TW_SETTING_BOOL
                             : type == TW_CONFIG_COUNT                             ? TW_SETTING_TABLE
                             : type == TW_CONFIG_FLOAT || type == TW_CONFIG_DOUBLE ? TW_SETTING_NUMBER
                                                                                   : TW_SETTING_STRING,
                     .min = key->ranged ? key->min : -INFINITY,
                     .max = key->ranged ? key->max : INFINITY,
                     .least = type == TW_CONFIG_INT ? INT32_MIN : 0,
                     .most = type == TW_CONFIG_BOOL ? 1 : INT32_MAX,
                     .list = type == TW_CONFIG_COUNT,
                     .narrow = type == TW_CONFIG_FLOAT};
    if (wanted.min > (double)wanted.least) wanted.least = tw_f64_to_i64(ceil(wanted.min));
    if (wanted.max < (double)wanted.most) wanted.most = tw_f64_to_i64(floor(wanted.max));
    return wanted;
}

static uint64_t bits_of(Wanted wanted, tw_setting value) {
    if (wanted.kind == TW_SETTING_STRING) return (uintptr_t)value.string;
    if (wanted.kind != TW_SETTING_NUMBER) return (uint32_t)value.integer;
    uint64_t bits = 0;
    uint32_t half = 0;
    if (wanted.narrow) memcpy(&half, &(float){(float)value.number}, sizeof half);
    else memcpy(&bits, &value.number, sizeof bits);
    return bits | half;
}

bool tw_config_check(const tw_config_key *key, const char *path, tw_found found, uint64_t *bits, Fault *fault) {
    Wanted wanted = tw_config_wanted(key);
    tw_setting value = {.number = found.number, .string = found.text ? found.text : ""};
    switch (found.kind) {
    case TW_FOUND_NOTHING:
        if (!key->optional && !(wanted.list && wanted.least <= 0)) return refuse(wanted, path, NULL, fault);
        value.kind = wanted.kind == TW_SETTING_INTEGER ? TW_SETTING_NUMBER : wanted.kind;
        value.number = wanted.list && wanted.least <= 0 ? 0 : key->fallback;
        value.string = key->fallback_text ? key->fallback_text : "";
        break;
    case TW_FOUND_NUMBER: value.kind = wanted.list ? TW_SETTING_TABLE : TW_SETTING_NUMBER; break;
    case TW_FOUND_BOOL: value.kind = TW_SETTING_BOOL; break;
    case TW_FOUND_STRING: value.kind = TW_SETTING_STRING; break;
    case TW_FOUND_FAULT: return tw_config_fault(fault, TW_ERR_FAILED, "%s cannot be read: %.400s", path, value.string);
    default: return refuse(wanted, path, value.string, fault);
    }
    value.integer = value.kind == TW_SETTING_BOOL ? value.number != 0 : tw_f64_to_i64(value.number);
    if (!tw_check_value(wanted, path, &value, fault)) return false;
    *bits = bits_of(wanted, value);
    return true;
}

bool tw_config_allows(const tw_config_key *key, uint64_t bits) {
    Wanted w = tw_config_wanted(key);
    if (key->type == TW_CONFIG_DOUBLE) return tw_config_double(bits) >= w.min && tw_config_double(bits) <= w.max;
    if (bits >> 32) return false;
    /* A number at the end of its range may have been rounded past it. */
    if (w.narrow) return tw_config_float(bits) >= (float)w.min && tw_config_float(bits) <= (float)w.max;
    return tw_config_int(bits) >= w.least && tw_config_int(bits) <= w.most;
}
