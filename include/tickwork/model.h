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
#include "settings.h"

#define TW_MAX_CONFIGS 16  /* key lists that a model and its mods read */
#define TW_MAX_MODS 64     /* in one world */
#define TW_MAX_MOD_NAME 40 /* bytes */

TW_BEGIN_C

/* Reads the settings, then defines the world. Any call that fails in it, tw_spawn too, fails the set-up unless it calls
 * tw_clear_error; so does tw_setup_error. The run's seed is tw_world_about(w)->seed. The settings and their strings are
 * lent until it returns. */
typedef void tw_set_up_fn(tw_world *w, tw_settings *settings);

/* Changes the settings with tw_settings_put, before any `set_up` has read them. `context` is the mod's. Returns NULL,
 * or why it failed, in text that lasts until the mod is next used. */
typedef const char *tw_patch_fn(tw_settings *settings, void *context);

/* A model, or a mod: one that is set up after another, in the same world. A mod's name is letters, digits and
 * underscores, and its own settings are those under that name, such as "hunger.rate". */
typedef struct tw_model {
    size_t size;
    int32_t abi; /* the TW_ABI_VERSION that it was compiled with */
    const char *name;
    tw_set_up_fn *set_up;
    void *context; /* see tw_model_context */
    /* A list of what a plot of a run draws against time. "food" is that table's number of rows;
     * "population:census.food" is a number field of a log's newest row, and "clock.t" one of a resource;
     * "population:census" is each such field of that component. An enum of any table, "people:ill.stage", is a line
     * for each name, which counts the rows that have it. The model's measures are drawn too. With neither, the rows of
     * each recycle table are. */
    const char *plot;
    tw_patch_fn *patch; /* only in a mod; may be NULL */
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

/* ---- Inside `set_up`, beside the readers of settings.h ---- */

/* Read every key of a list (see config.h) below `s`, with the readers' checks. Neither returns NULL, and after an error
 * the getters still answer. Both lend the config until `set_up` returns, and the second then attaches it to the world:
 * systems read it with tw_read_config, and tw_reload_model changes it. */
TW_API const tw_config *tw_set_up_config(tw_settings *s, const tw_config_keys *keys);
TW_API const tw_config *tw_live_config(tw_settings *s, const tw_config_keys *keys);

/* Reads one number, integer of 32 bits or bool as a live setting, with no key list. `fallback` has its key, kind and
 * default. Call it before tw_settings_done. The result is never NULL, lasts as long as the world, and has the present
 * value in every tick, so a system reads it with no declaration. Those of a model are the config "live_settings", and
 * those of a mod "NAME_live_settings". */
TW_API const tw_setting *tw_live_setting(tw_settings *s, const tw_setting *fallback, double min, double max);

/* The `context` of the model or mod that is being set up. */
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
    tw_settings *tree;  /* in place of `settings` and `source`. It stays the caller's, and keeps its values. */
    /* The rest is for a reload of the code. The last four are as in tw_load_state_desc. */
    tw_world **new_world;
    const char *renames, *allow_loss;
    tw_entity *handles;
    int64_t handle_count;
    int32_t mod_count;
    const tw_model *const *mods; /* in the order in which they patch the settings, and are set up */
    bool patched;                /* the settings have the mods' patches already, as noted ones do */
} tw_load_model_desc;

/* Calls the model's `set_up` on the world, then each mod's, and then tw_build. The settings are only read during the
 * call. Failures are set-up errors: TW_ERR_UNSUPPORTED for a model of another ABI, TW_ERR_INVALID for a bad setting,
 * and whatever the model raised.
 *
 * It leaves two notes (see file.h): "model" is the name, and "settings" has a line key=value for each setting that was
 * not replaced. A value is like 8, 8.0, true, "text" or {}. In a key or text, '%', '=' and a newline are %XX. With
 * mods, the note "mods" has their names, with a space between. The note "plot" is the model's, if it has one. */
TW_API tw_status tw_load_model(tw_world *w, const tw_load_model_desc *desc);
#define TW_LOAD_MODEL(w, ...) tw_load_model(w, TW_DESC(tw_load_model_desc, __VA_ARGS__))

/* Gives a running world the model and settings as they are now, between ticks. The settings are whole, and are checked
 * as at first. A failure changes nothing, leaves its message in `w`, and is not sticky.
 *
 * With `new_world`, the code may have changed. `set_up` fills a new world, which takes the state as by tw_load_state,
 * and then the settings of its live configs. It must get through one tick on trial, which is undone. Then `w` is freed,
 * with its snapshots, weak references and kept ticks, and *new_world is the one to use: find tables, layouts and refs
 * again. What the host defined in `w` is not in it. TW_ERR_STATE if `w` is recording, or a tick has failed.
 *
 * Without it, the world stays, and only its live configs change, as input that is recorded and rolled back. `set_up`
 * runs on a world that is thrown away, until tw_settings_done, which does not return TW_OK. A change to a setting that
 * no live config reads is refused, unless it is the host's. The notes stay as they were. */
TW_API tw_status tw_reload_model(tw_world *w, const tw_load_model_desc *desc);
#define TW_RELOAD_MODEL(w, ...) tw_reload_model(w, TW_DESC(tw_load_model_desc, __VA_ARGS__))

/* A number, an integer or a bool of a config that is attached to a world. A bool is 0 or 1. */
typedef struct tw_live_info {
    char key[TW_MAX_KEY + 1];
    tw_config_type type;
    double value, min, max;
} tw_live_info;

/* Lists them, between ticks. False past the end. */
TW_API bool tw_live_setting_at(tw_world *w, int64_t index, tw_live_info *out);
/* Changes one between ticks, as input that is recorded and rolled back. It must fit its type and bounds. If the model
 * that read it has no `context`, its `set_up` also checks it, as in tw_reload_model. A failure changes nothing, and is
 * not sticky: TW_ERR_NOT_FOUND if the key is not listed. */
TW_API tw_status tw_set_live_setting(tw_world *w, const char *key, double value);

/* For `set_up`: whether this world is to take another's state, so that making its first rows would be wasted. */
TW_API bool tw_reloading(const tw_world *w);

/* A reload of the code in steps, for a host that defines more than the model does: begin, tw_load_model, define the
 * rest, finish with the same descriptor, and free one world or the other. Failures are left in `old`.
 *
 * The first gives NULL, or an empty world with the options, first seed, notes, file system and trace of `old`; and its
 * hz, if this one is 0. The second takes the state, tries a tick, and keeps ticks and profiles as `old` does. */
TW_API tw_world *tw_begin_reload(tw_world *old, double hz);
TW_API tw_status tw_finish_reload(tw_world *next, tw_world *old, const tw_load_model_desc *desc);

/* A system that the host has removed, disabled or enabled stays so after a reload. tw_load_model ends with the first of
 * these, which takes the systems as they are now for the model's own; call it if you set a world up by hand.
 * tw_finish_reload begins with the second, which makes in `next` each change that `old` has had since, by name. */
TW_API void tw_mark_model_systems(tw_world *w);
TW_API tw_status tw_repeat_system_changes(tw_world *next, const tw_world *old);

/* For `set_up`: adds a default that it has used to the note "settings", so that a file holds the value even if the
 * model later changes. The key is whole; one that was given keeps its value. It is copied. */
TW_API void tw_note_default(tw_settings *s, const tw_setting *setting);

/* The exact settings that are noted in `noted`, such as a tw_file_world. To rebuild that world, make `w` with its seed
 * and hz, and load the model with these and `allow_unknown`. They live as long as `w`. NULL is a set-up error of `w`:
 * TW_ERR_NOT_FOUND if none are noted. */
TW_API const tw_setting *tw_noted_settings(tw_world *w, const tw_world *noted, int64_t *count);

TW_END_C
#endif
