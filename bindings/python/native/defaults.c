#include "defaults.h"

int64_t tw_py_ask_integer(tw_settings *s, const char *key, int64_t fallback, int64_t min, int64_t max) {
    tw_note_default(s, &(tw_setting){.key = key, .kind = TW_SETTING_INTEGER, .integer = fallback});
    return tw_integer_or(s, key, fallback, min, max);
}

double tw_py_ask_number(tw_settings *s, const char *key, double fallback, double min, double max) {
    tw_note_default(s, &(tw_setting){.key = key, .number = fallback});
    return tw_number_or(s, key, fallback, min, max);
}

bool tw_py_ask_bool(tw_settings *s, const char *key, bool fallback) {
    tw_note_default(s, &(tw_setting){.key = key, .kind = TW_SETTING_BOOL, .integer = fallback});
    return tw_bool_or(s, key, fallback);
}

const char *tw_py_ask_string(tw_settings *s, const char *key, const char *fallback) {
    tw_note_default(s, &(tw_setting){.key = key, .kind = TW_SETTING_STRING, .string = fallback});
    return tw_string_or(s, key, fallback);
}
