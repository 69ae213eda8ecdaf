/* The readers of settings.h, which also note the default if they use it, so that a save holds every value. */
#ifndef TICKWORK_PY_DEFAULTS_H
#define TICKWORK_PY_DEFAULTS_H

#include <tickwork/model.h>

int64_t tw_py_ask_integer(tw_settings *s, const char *key, int64_t fallback, int64_t min, int64_t max);
double tw_py_ask_number(tw_settings *s, const char *key, double fallback, double min, double max);
bool tw_py_ask_bool(tw_settings *s, const char *key, bool fallback);
const char *tw_py_ask_string(tw_settings *s, const char *key, const char *fallback);

#endif
