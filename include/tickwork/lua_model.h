/* Models in Lua, for a host. These are in the library tickwork_lua; docs/tutorials/lua-guide.md says how to write one.
 *
 *     tw_lua_model *herd = TW_LUA_MODEL_OPEN(.path = "herd.lua");
 *     if (herd && !herd->error) TW_LOAD_MODEL(w, .model = herd->model);
 *
 * Each world that loads the model gets a Lua state of its own, which ends with that world. The script cannot reach
 * files, clocks or addresses; its time and memory are not limited. Only one thread at a time may load a model or free
 * one of its worlds. */
#ifndef TICKWORK_LUA_MODEL_H
#define TICKWORK_LUA_MODEL_H

#include "model.h"

TW_BEGIN_C

typedef struct tw_lua_model_desc {
    size_t size;
    const char *path;                               /* of Lua source; its `require` looks in the same folder */
    void (*print)(void *context, const char *line); /* behind the script's `print`. Default: it prints nothing. */
    void *print_context;
    bool mod; /* the file is a mod, for the `mods` of tw_load_model; docs/tutorials/mods.md says how to write one */
} tw_lua_model_desc;

/* The loader makes these; a host only reads the members, and more may be appended. */
typedef struct tw_lua_model {
    const char *error;     /* why there is no model, starting with a file's name; or NULL */
    const tw_model *model; /* for tw_load_model; NULL with an error */
    /* What the file suggests for a run, which is up to the host. Negative if it does not say. */
    int64_t seed, ticks;
    double hz;
} tw_lua_model;

/* Reads the file and runs it, but not yet its `set_up`. Returns NULL if memory runs out or `desc` has no size or path.
 * The caller frees the result, even one with an error. */
TW_API tw_lua_model *tw_lua_model_open(const tw_lua_model_desc *desc);
#define TW_LUA_MODEL_OPEN(...) tw_lua_model_open(TW_DESC(tw_lua_model_desc, __VA_ARGS__))
/* Its worlds may outlive it, and while one does, the calls below still take it. NULL is fine. */
TW_API void tw_lua_model_free(tw_lua_model *model);

/* Reads the model's files again, and reloads *w with it as tw_reload_model does with `new_world`. `desc` has the
 * settings and the migration, needs no `model`, and may be NULL. If it succeeds, both are freed and replaced. If not,
 * both are as they were, and *w has the message. */
TW_API tw_status tw_lua_model_reload(tw_lua_model **model, tw_world **w, const tw_load_model_desc *desc);
#define TW_LUA_MODEL_RELOAD(model, w, ...) tw_lua_model_reload(model, w, TW_DESC(tw_load_model_desc, __VA_ARGS__))

/* The path of each file that the model has required so far, found or not, from 0; then NULL. It lasts as long as the
 * model. */
TW_API const char *tw_lua_model_required(const tw_lua_model *model, int32_t index);

/* Why a run could not go on from a save of that world made now, naming the Lua variable; or NULL if none is known. Call
 * it between ticks. The text lasts until the model is next used. */
TW_API const char *tw_lua_model_why_no_resume(tw_lua_model *model, const tw_world *w);

/* Makes the model's code fail at its next line, and ever after, in each world that has loaded it. The script cannot
 * catch that for long. This may be called from a signal handler on the thread that is in tw_step. */
TW_API void tw_lua_model_interrupt(tw_lua_model *model);

TW_END_C
#endif
