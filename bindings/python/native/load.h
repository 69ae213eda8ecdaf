/* Setting a model up just as the command does. */
#ifndef TICKWORK_PY_LOAD_H
#define TICKWORK_PY_LOAD_H

#include <tickwork/lua_model.h>
#include <tickwork/world.h>

typedef struct tw_py_load_desc {
    const char *model; /* a scenario file, a model's file, or with `built_in` a name */
    bool built_in;
    const tw_setting *settings;
    size_t count;
    const char **mods;
    size_t mod_count;
    int32_t threads;
    tw_isa isa;
    bool checked;
    int64_t memory_limit;
    void (*print)(void *unused, const char *line);
    struct tw_python_model *python; /* these three are as in a request of scenario.h */
    struct tw_python_model *(*open_python)(void *context, const char *path);
    void *python_context;
    tw_world *replaces;           /* for a reload; or NULL */
    tw_load_model_desc migration; /* of that, as for tw_scenario_finish_reload */
} tw_py_load_desc;

typedef struct tw_py_loaded {
    tw_status status;
    char message[8192]; /* why, unless the status is TW_OK */
    tw_world *world;    /* the caller frees it; a Python model has it already */
    /* Those of the model and its mods that are in Lua, and then NULL. They end with the world. */
    tw_lua_model *scripts[TW_MAX_MODS + 2];
} tw_py_loaded;

void tw_py_load(const tw_py_load_desc *desc, tw_py_loaded *out);

#endif
