/* Models: a function that fills a world, and the settings that it reads to do so.
 *
 *     static void set_up(tw_world *w, tw_settings *s) {
 *         int64_t count = tw_need_integer(s, "creature.count", 0, TW_MAX_ROWS);
 *         double speed = tw_number_or(s, "creature.speed", 8, 0, 1e6);
 *         if (tw_settings_done(s) != TW_OK) return;
 *         ... components, tables, systems and the first rows ...
 *     }
 *
 * A shared library ends with   TW_EXPORT_MODEL(.name = "herd", .set_up = set_up)
 * A model that is linked in has a function of its own, such as tw_ecosystem_model, that returns a
 *     static const tw_model model = TW_MODEL(.name = "ecosystem", .set_up = set_up); */
#ifndef TICKWORK_MODEL_H
#define TICKWORK_MODEL_H

#include "base.h"
#include "config.h"
#include "csv.h"

#define TW_MAX_KEY 255    /* bytes in a whole dotted key */
#define TW_MAX_CONFIGS 16 /* key lists that a model reads */

TW_BEGIN_C

/* A table of settings: all of them, or one item of a list. It and its strings are lent until `set_up` returns. */
typedef struct tw_settings tw_settings;

/* Reads the settings, then defines the world. Any call that fails in it, tw_spawn too, fails the set-up unless it calls
 * tw_clear_error; so does tw_setup_error. The run's seed is tw_world_about(w)->seed. */
typedef void tw_set_up_fn(tw_world *w, tw_settings *settings);

typedef struct tw_model {
    size_t size;
    int32_t abi; /* the TW_ABI_VERSION that it was compiled with */
    const char *name;
    tw_set_up_fn *set_up;
    void *context; /* see tw_model_context */
    /* A list of what a plot of a run draws against time. "food" is that table's number of rows;
     * "population:census.food" is a number field of a log's newest row, and "clock.t" one of a resource;
     * "population:census" is each such field of that component. Default: the rows of each recycle table. */
    const char *plot;
} tw_model;

/* An initialiser with `size` and `abi` filled in. */
#define TW_MODEL(...)                                                                                                  \
    { .size = sizeof(tw_model), .abi = TW_ABI_VERSION, __VA_ARGS__ }

/* The one function that a model's shared library exports, under the name TW_MODEL_ENTRY. */
typedef const tw_model *tw_model_entry_fn(void);
#define TW_MODEL_ENTRY "tw_model_entry"

#ifdef _WIN32
#define TW_MODEL_API __declspec(dllexport)
#else
#define TW_MODEL_API TW_API
#endif

/* Defines that function. C only: in C++, write it by hand as extern "C". */
#define TW_EXPORT_MODEL(...)                                                                                           \
    TW_MODEL_API tw_model_entry_fn tw_model_entry;                                                                     \
    const tw_model *tw_model_entry(void) {                                                                             \
        static const tw_model model = TW_MODEL(__VA_ARGS__);                                                           \
        return &model;                                                                                                 \
    }

/* ---- Reading settings, inside `set_up` ----
 *
 * A key is a dotted path below `s`. Lists count from 1, as in a scenario: "spawners.1.rate" or "spawners[1].rate".
 *
 * A wrong type, a value outside [min, max], a NaN, or a missing key that is needed is a set-up error that names the
 * whole key. The call then returns the fallback, or else `min`, false or "", so a model reads on without checks. An
 * integer may be written 1e6 or 3.0, and is also a number. */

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

/* Read every key of a list (see config.h) below `s`, with the checks above. Neither returns NULL, and after an error
 * the getters still answer. Both lend the config until `set_up` returns, and the second then attaches it to the world:
 * systems read it with tw_read_config, and tw_reload_model changes it. */
TW_API const tw_config *tw_set_up_config(tw_settings *s, const tw_config_keys *keys);
TW_API const tw_config *tw_live_config(tw_settings *s, const tw_config_keys *keys);

/* Refuses a value for a reason of the model's own, unless there is an error already. The message is the whole key, a
 * space and the reason: tw_reject(s, "width", "is %g, but the world is only %g wide", ...). */
TW_API void tw_reject(tw_settings *s, const char *key, const char *format, ...) TW_PRINTF(3, 4);

/* Says that every setting has been read. One that was never asked for is now an error, which suggests the nearest that
 * was. Returns the world's sticky status. If `set_up` does not call this, it happens when `set_up` returns. */
TW_API tw_status tw_settings_done(tw_settings *s);

/* The `context` of the model that is being set up. */
TW_API void *tw_model_context(const tw_settings *s);

/* ---- Starting rows from the host, inside `set_up` ----
 *
 * A host may give rows for any table, in place of the model's own. A model need do nothing about that, unless it keeps
 * other state in step with its first rows. What is not state must not depend on them: a replay lacks them. */

/* Whether rows are given for that table, so that making its own would be wasted. */
TW_API bool tw_rows_are_given(const tw_settings *s, const char *table);
/* Empties those tables and fills them with the given rows, once. If `set_up` does not call this, it happens when
 * `set_up` returns. Any call that has failed by then is a set-up error. Returns the world's sticky status. */
TW_API tw_status tw_load_given_rows(tw_settings *s);

/* ---- Loading a model, for hosts ---- */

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
    const char *source; /* where it came from, to start a message about it. Default: the descriptor's. */
} tw_setting;

typedef struct tw_load_model_desc {
    size_t size;
    const tw_model *model;
    int64_t count;
    const tw_setting *settings; /* a later one replaces all that was at or below its key */
    const char *source;         /* such as a file's name; may be NULL */
    const char *host_keys;      /* a list of keys that are the host's, and so are not unknown: "seed ticks" */
    bool allow_unknown;         /* ignore the keys that the model does not ask for */
    int32_t rows_count;
    const tw_csv *rows; /* in place of the model's own starting rows of those tables */
} tw_load_model_desc;

/* Calls the model's `set_up` on the world, and then tw_build. The settings are only read during the call. Failures are
 * set-up errors: TW_ERR_UNSUPPORTED for a model of another ABI, TW_ERR_INVALID for a bad setting, and whatever the
 * model raised.
 *
 * It leaves two notes (see file.h): "model" is the name, and "settings" has a line key=value for each setting that was
 * not replaced. A value is like 8, 8.0, true, "text" or {}. In a key or text, '%', '=' and a newline are %XX. */
TW_API tw_status tw_load_model(tw_world *w, const tw_load_model_desc *desc);
#define TW_LOAD_MODEL(w, ...) tw_load_model(w, TW_DESC(tw_load_model_desc, __VA_ARGS__))

/* Gives the live configs of a world that this model set up the values of these settings, which are whole and are
 * checked as at first: `set_up` runs again, on a world that is thrown away, until tw_settings_done, which does not
 * return TW_OK. A change to a setting that no live config reads is refused, unless it is the host's. A failure changes
 * nothing, and is not sticky. The notes stay as they were. */
TW_API tw_status tw_reload_model(tw_world *w, const tw_load_model_desc *desc);
#define TW_RELOAD_MODEL(w, ...) tw_reload_model(w, TW_DESC(tw_load_model_desc, __VA_ARGS__))

/* For `set_up`: adds a default that it has used to the note "settings", so that a file holds the value even if the
 * model later changes. The key is whole, and must not have been given. It is copied. */
TW_API void tw_note_default(tw_settings *s, const tw_setting *setting);

/* The exact settings that are noted in `noted`, such as a tw_file_world. To rebuild that world, make `w` with its seed
 * and hz, and load the model with these and `allow_unknown`. They live as long as `w`. NULL is a set-up error of `w`:
 * TW_ERR_NOT_FOUND if none are noted. */
TW_API const tw_setting *tw_noted_settings(tw_world *w, const tw_world *noted, int64_t *count);

TW_END_C
#endif
