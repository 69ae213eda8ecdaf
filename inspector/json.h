/* A JSON writer that places the commas. Each call takes the member's `key`, which is NULL in a list and at the top.
 * Running out of memory or past the limit is remembered, and the server then refuses the request. */
#ifndef TICKWORK_INSPECTOR_JSON_H
#define TICKWORK_INSPECTOR_JSON_H

#include <tickwork/base.h>

enum { LARGEST_ANSWER = 64 << 20 }; /* bytes */

/* All zero is empty. Its owner frees `bytes`. */
typedef struct Json {
    char *bytes;
    size_t size, capacity;
    bool after_value;
    tw_status fault; /* TW_ERR_MEMORY or TW_ERR_LIMIT */
} Json;

void tw_json_object(Json *j, const char *key);
void tw_json_end_object(Json *j);
void tw_json_list(Json *j, const char *key);
void tw_json_end_list(Json *j);

void tw_json_null(Json *j, const char *key);
void tw_json_bool(Json *j, const char *key, bool value);
/* For ticks and counts. A stored i64 goes through tw_json_value, which keeps it exact. */
void tw_json_integer(Json *j, const char *key, int64_t value);
/* In the fewest digits, or "NaN", "Inf" or "-Inf". */
void tw_json_number(Json *j, const char *key, double value);
/* NULL is null. Bytes that are not UTF-8 become U+FFFD. */
void tw_json_text(Json *j, const char *key, const char *text);
/* One element of a column. i64, u64, symbols and handles are strings, and the null handle is null. Only symbols and
 * handles need `w`, which must then still be borrowed; for the rest it may be NULL. */
void tw_json_value(Json *j, const char *key, const tw_world *w, tw_type type, const void *value);

/* Adds bytes as they are. */
void tw_json_raw(Json *j, const void *bytes, size_t size);

#endif
