/* Settings: a tree of values under dotted keys. It needs no world.
 *
 *     tw_settings *s = tw_settings_new("farm");
 *     tw_settings_put(s, &(tw_setting){.key = "herd.speed", .number = 4});
 *     double speed = tw_need_number(s, "herd.speed", 0, 100);
 *     if (tw_settings_done(s) != TW_OK) puts(tw_settings_error(s));
 *     tw_settings_free(s);
 *
 * A key is a path below `s`. Lists count from 1, as in a scenario: "spawners.1.rate" or "spawners[1].rate".
 *
 * The tree keeps its first error; inside a model's `set_up` that is a set-up error of the world instead. Reading marks
 * the keys as known, so only one thread at a time may use a tree. */
#ifndef TICKWORK_SETTINGS_H
#define TICKWORK_SETTINGS_H

#include "base.h"

#define TW_MAX_KEY 255 /* bytes in a whole dotted key */

TW_BEGIN_C

/* A table of settings: a whole tree, or one item of a list in it. */
typedef struct tw_settings tw_settings;

typedef enum tw_setting_kind {
    TW_SETTING_NUMBER = 0,
    TW_SETTING_INTEGER = 1,
    TW_SETTING_BOOL = 2,
    TW_SETTING_STRING = 3,
    TW_SETTING_TABLE = 4 /* needed only for an empty one: a key implies the tables above it */
} tw_setting_kind;

/* One value under its whole key: {.key = "spawners.1.rate", .number = 2000}. */
typedef struct tw_setting {
    const char *key;
    tw_setting_kind kind;
    double number;
    int64_t integer; /* also a bool, as 0 or 1 */
    const char *string;
    const char *source; /* where it came from, to start a message about it. Default: the tree's. */
} tw_setting;

/* ---- Making and listing a tree, for hosts ---- */

/* An empty tree, which the caller frees; NULL if memory runs out. `source`, such as a file's name, starts its messages
 * and may be NULL. */
TW_API tw_settings *tw_settings_new(const char *source);
/* Frees a tree that tw_settings_new made, with its strings. NULL is fine. */
TW_API void tw_settings_free(tw_settings *s);
/* The message of the tree's first error, or NULL if it has none. */
TW_API const char *tw_settings_error(const tw_settings *s);

/* Copies a value into the tree, where it replaces all that was at or below its key. Returns the status of the tree's
 * first error, after which nothing more is put. Not for `set_up`. */
TW_API tw_status tw_settings_put(tw_settings *s, const tw_setting *setting);
/* Puts each setting that tw_load_model noted in that world, such as a tw_file_world. TW_ERR_NOT_FOUND if it noted none.
 */
TW_API tw_status tw_settings_put_noted(tw_settings *s, const tw_world *noted);

/* The value that was put at a key, or NULL. It lasts until the next put. The key is not marked as known. */
TW_API const tw_setting *tw_settings_find(tw_settings *s, const char *key);
/* The tree's values in the order in which they were put: the first for NULL, and NULL after the last. */
TW_API const tw_setting *tw_settings_next(const tw_settings *s, const tw_setting *previous);
/* Whether a model reads two values alike, as it does 8 and 8.0. NULL is no value, and so is an empty table. */
TW_API bool tw_same_setting(const tw_setting *a, const tw_setting *b);
/* Writes a value as a note has it, such as 8, 8.0, true, "text" or {}. Like snprintf, it returns the whole length. */
TW_API size_t tw_format_setting(const tw_setting *setting, char *out, size_t size);

/* ---- Reading ----
 *
 * A wrong type, a value outside [min, max], a NaN, or a missing key that is needed is an error that names the whole
 * key. The call then returns the fallback, or else `min`, false or "", so a model reads on without checks. An integer
 * may be written 1e6 or 3.0, and is also a number. */

TW_API double tw_need_number(tw_settings *s, const char *key, double min, double max);
TW_API int64_t tw_need_integer(tw_settings *s, const char *key, int64_t min, int64_t max);
TW_API bool tw_need_bool(tw_settings *s, const char *key);
TW_API const char *tw_need_string(tw_settings *s, const char *key);

TW_API double tw_number_or(tw_settings *s, const char *key, double fallback, double min, double max);
TW_API int64_t tw_integer_or(tw_settings *s, const char *key, int64_t fallback, int64_t min, int64_t max);
TW_API bool tw_bool_or(tw_settings *s, const char *key, bool fallback);
TW_API const char *tw_string_or(tw_settings *s, const char *key, const char *fallback);

/* Whether the key was given a value of its own, which may be a whole table, and not only keys below it. */
TW_API bool tw_is_set(tw_settings *s, const char *key);

/* The number of items in a list; 0 if it is refused. With a `min` of 0 the list may be left out. */
TW_API int64_t tw_list_length(tw_settings *s, const char *key, int64_t min, int64_t max);
/* Item `index` of a list, counted from 0 as in C. Never NULL. Read its members by name, or the item itself by "". */
TW_API tw_settings *tw_list_item(tw_settings *s, const char *key, int64_t index);

/* Refuses a value for a reason of the model's own, unless there is an error already. The message is the whole key, a
 * space and the reason: tw_reject(s, "width", "is %g, but the world is only %g wide", ...). */
TW_API void tw_reject(tw_settings *s, const char *key, const char *format, ...) TW_PRINTF(3, 4);

/* Says that every setting has been read. One that was never asked for is now an error, which suggests the nearest that
 * was. Returns the status of the first error. If `set_up` does not call this, it happens when `set_up` returns. */
TW_API tw_status tw_settings_done(tw_settings *s);

TW_END_C
#endif
