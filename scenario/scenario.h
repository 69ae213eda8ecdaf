/* From a file and settings to a world that is ready to step.
 *
 * Nothing here prints or ends the process. A call that fails returns its status, and leaves the message in the
 * simulation's `error`. Threads may set up different simulations at once. */
#ifndef TICKWORK_SCENARIO_H
#define TICKWORK_SCENARIO_H

#include "python_model.h"

#include <tickwork/lua_model.h>
#include <tickwork/tickwork.h>

/* The note that holds the path of a model that is not built in. It is only ever shown, never opened. */
#define MODEL_FILE_NOTE "model_file"
/* The same for the paths of the mods, with a comma and a space between. */
#define MOD_FILES_NOTE "mod_files"

typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

/* What to set up, and how. Its strings and lists stay the caller's. */
typedef struct request {
    const char *file;           /* a scenario, or a model in Lua or Python */
    bool built_in;              /* `file` is the name of a model instead */
    word_list sets, loads;      /* KEY=VALUE, and TABLE=FILE */
    word_list ignores;          /* TABLE=COLUMN,... */
    word_list mods;             /* files, which come after the scenario's own */
    const char *sets_flag;      /* what messages say that `sets` came from; NULL: --set */
    const tw_setting *settings; /* these come after `sets` */
    size_t settings_count;
    int64_t ticks, seed;        /* negative: as the scenario says */
    const uint64_t *saved_seed; /* unless NULL, the seed of the set-up, whatever the settings say */
    int32_t threads;
    tw_isa isa;
    int64_t memory_limit;  /* 0 for the default */
    const tw_ranks *ranks; /* the processes that share the world; NULL for this one alone */
    bool checked;
    bool exports_api;                              /* the process can load a model from a shared library */
    void (*print)(void *unused, const char *line); /* behind `print` in a scenario or a model; may be NULL */
    tw_open_python_fn *open_python;                /* NULL in a process that has no Python */
    void *python_context;
    tw_python_model *python;          /* a model that is open already, which `file` then only names */
    const tw_parquet_reader *parquet; /* NULL in a process that has no Python */
    tw_world *replaces; /* the running world, if this set-up is for a reload; the new one has its options and seed */
    /* Unless NULL, it hears of each file of code or settings that the set-up reads or looks for, even if that fails. A
     * shared library is then loaded from a copy, which ends with the simulation. */
    void (*watch)(void *context, const char *path);
    void *watch_context;
} request;

/* It owns all but its path and what is Python's. The caller frees it with tw_scenario_free, after a failure too. */
typedef struct simulation {
    const char *path;
    bool is_model; /* the file is a model, and so gives no settings */
    tw_settings *settings;
    const tw_model *model;   /* native code stays loaded until the process ends, */
    void *library;           /* unless it is watched, and so is in this */
    tw_lua_model *lua;       /* what holds `model`, if that is in Lua */
    tw_python_model *python; /* or if it is in Python */
    char *model_file;        /* NULL for a built-in model */
    int32_t mod_count;
    const tw_model *mods[TW_MAX_MODS]; /* as tw_load_model takes them; `settings` is `patched` */
    tw_lua_model *mod_scripts[TW_MAX_MODS];
    char *mod_files[TW_MAX_MODS];
    uint64_t seed;
    int64_t ticks;
    double hz;
    tw_world *world;
    char error[8192]; /* it quotes the user's text, which may be any bytes */
} simulation;

/* Reads the settings, finds the model, and sets a new world up with them. */
tw_status tw_scenario_set_up(const request *given, simulation *out);
void tw_scenario_free(simulation *sim);
/* After a set-up with `replaces`: tw_finish_reload. `migration` needs only its names, losses and handles. */
tw_status tw_scenario_finish_reload(simulation *sim, tw_world *old, tw_load_model_desc migration);

/* ---- The steps of that, for hosts that take only some ---- */

/* Starts a simulation with the settings of the file, and then all that overrides them. */
tw_status tw_scenario_read(const request *given, simulation *out);
/* Puts one KEY=VALUE in the simulation's settings. `source` starts the messages about it. */
tw_status tw_scenario_assign(const request *given, simulation *sim, const char *assignment, const char *source);

/* Gives the simulation a model. A name with a dot or a slash is a file, in the folder of the file `beside` unless that
 * is NULL. Finding one runs its code, so the name must be the user's own. An error is the rest of a sentence that
 * starts with "model". */
tw_status tw_scenario_find_model(const request *given, simulation *sim, const char *name, const char *beside);
/* NULL if there is none. Safe for a name from anywhere. */
const tw_model *tw_scenario_built_in_model(const char *name);

/* Opens a mod, after those that the simulation has. The path is in the folder of the file `beside` unless that is NULL.
 */
tw_status tw_scenario_add_mod(const request *given, simulation *sim, const char *name, const char *beside);
/* Why a run could not go on from a save made now, as tw_lua_model_why_no_resume says of the model or a mod. */
const char *tw_scenario_why_no_resume(const simulation *sim);

/* The path of each mod, and of each file that a mod or a model has taken in besides its own, from 0; then NULL. */
const char *tw_scenario_required(const simulation *sim, int32_t index);
/* Makes the Lua or Python code of the model and its mods fail at its next line. A signal handler on the thread that is
 * in tw_step may call it. */
void tw_scenario_interrupt(const simulation *sim);

/* Call it after loading the model: one in Python must learn of what the mods have defined. */
tw_status tw_scenario_finish_python(simulation *sim);

/* Gives the simulation an empty world of its seed and rate. A failure is a set-up error of that world. */
void tw_scenario_make_world(const request *given, simulation *sim);

#endif
