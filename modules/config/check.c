/* Whether a value is what its key asks for. The messages read like those about a model's settings. */
#include "store.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { PHRASE = 128 };

typedef struct Range {
    double min, max;
} Range;

static bool is_whole(tw_config_type type) { return type != TW_CONFIG_FLOAT && type != TW_CONFIG_DOUBLE; }

static Range range_of(const tw_config_key *key) {
    Range range = {-INFINITY, INFINITY};
    if (is_whole(key->type)) range = (Range){key->type == TW_CONFIG_INT ? INT32_MIN : 0, INT32_MAX};
    if (key->type == TW_CONFIG_BOOL) range.max = 1;
    if (key->ranged && key->min > range.min) range.min = key->min;
    if (key->ranged && key->max < range.max) range.max = key->max;
    return range;
}

static bool is_within(const tw_config_key *key, double number) {
    Range range = range_of(key);
    if (!(number >= range.min && number <= range.max)) return false;
    if (key->type == TW_CONFIG_FLOAT) return isinf(number) || fabs(number) <= FLT_MAX;
    return !is_whole(key->type) || number == (double)(int32_t)number;
}

static uint64_t bits_of(tw_config_type type, double number) {
    uint64_t bits = 0;
    if (type == TW_CONFIG_DOUBLE) memcpy(&bits, &number, sizeof bits);
    else if (type == TW_CONFIG_FLOAT) {
        uint32_t half = 0;
        memcpy(&half, &(float){(float)number}, sizeof half);
        bits = half;
    } else bits = (uint32_t)(int32_t)number;
    return bits;
}

static tw_found_kind kind_for(tw_config_type type) {
    if (type == TW_CONFIG_BOOL) return TW_FOUND_BOOL;
    return is_text(type) || type == TW_CONFIG_MEMBER ? TW_FOUND_STRING : TW_FOUND_NUMBER;
}

static void describe_key(const tw_config_key *key, char *out) {
    Range range = range_of(key);
    const char *plain = key->type == TW_CONFIG_BOOL              ? "true or false"
                        : key->type == TW_CONFIG_COUNT           ? "a list"
                        : kind_for(key->type) == TW_FOUND_STRING ? "a string"
                        : key->ranged || is_whole(key->type)     ? NULL
                        : key->type == TW_CONFIG_FLOAT           ? "a number that fits a float"
                                                                 : "a number";
    if (plain) (void)snprintf(out, PHRASE, "%s", plain);
    else
        (void)snprintf(out, PHRASE, "%s from %.10g to %.10g", is_whole(key->type) ? "an integer" : "a number",
                       range.min, range.max);
}

static bool refuse(const tw_config_key *key, const char *path, tw_found found, Fault *fault) {
    char wanted[PHRASE], got[PHRASE];
    describe_key(key, wanted);
    if (found.kind == TW_FOUND_NOTHING)
        return tw_config_fault(fault, TW_ERR_NOT_FOUND, "%s is missing; set it to %s", path, wanted);
    if (found.kind == TW_FOUND_NUMBER && key->type == TW_CONFIG_COUNT)
        return tw_config_fault(fault, TW_ERR_INVALID, "%s must have from %.10g to %.10g items, not %.15g", path,
                               range_of(key).min, range_of(key).max, found.number);
    if (found.kind == TW_FOUND_NUMBER) (void)snprintf(got, PHRASE, isnan(found.number) ? "NaN" : "%.15g", found.number);
    else if (found.kind == TW_FOUND_BOOL) (void)snprintf(got, PHRASE, "%s", found.number != 0 ? "true" : "false");
    else (void)snprintf(got, PHRASE, found.kind == TW_FOUND_STRING ? "the string \"%.60s\"" : "%.100s", found.text);
    return tw_config_fault(fault, TW_ERR_INVALID, "%s must be %s, not %s", path, wanted, got);
}

bool tw_config_check(const tw_config_key *key, const char *path, tw_found found, uint64_t *bits, Fault *fault) {
    if (!found.text) found.text = "";
    if (found.kind == TW_FOUND_FAULT)
        return tw_config_fault(fault, TW_ERR_FAILED, "%s cannot be read: %.400s", path, found.text);
    if (found.kind == TW_FOUND_NOTHING && key->type == TW_CONFIG_COUNT && range_of(key).min <= 0)
        found = (tw_found){.kind = TW_FOUND_NUMBER};
    else if (found.kind == TW_FOUND_NOTHING && key->optional)
        found = (tw_found){kind_for(key->type), key->fallback, key->fallback_text ? key->fallback_text : ""};

    if (found.kind != kind_for(key->type) || (found.kind != TW_FOUND_STRING && !is_within(key, found.number)))
        return refuse(key, path, found, fault);
    *bits = found.kind == TW_FOUND_STRING ? (uintptr_t)found.text : bits_of(key->type, found.number);
    return true;
}

bool tw_config_allows(const tw_config_key *key, uint64_t bits) {
    if (key->type == TW_CONFIG_DOUBLE) return is_within(key, tw_config_double(bits));
    if (bits >> 32) return false;
    if (key->type != TW_CONFIG_FLOAT) return is_within(key, tw_config_int(bits));
    /* A number at the end of its range may have been rounded past it. */
    Range range = range_of(key);
    return tw_config_float(bits) >= (float)range.min && tw_config_float(bits) <= (float)range.max;
}
