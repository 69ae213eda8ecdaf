/* What the files of the model loader share. */
#ifndef TW_LUA_MODEL_H
#define TW_LUA_MODEL_H

#include "binding.h"

#include <tickwork/lua_model.h>

/* One Lua state that has run a model's file. Each of its threads holds a pointer to this in its extra space. */
typedef struct tw_lua_script {
    lua_State *L;
    struct tw_lua_model_file *file;
    struct tw_lua_script *next;
    tw_lua_world *world;    /* NULL until it is set up */
    tw_settings *settings;  /* only during set-up, or a patch */
    uint64_t stream, draws; /* of math.random, during set-up */
} tw_lua_script;

static inline tw_lua_script *tw_lua_script_of(lua_State *L) { return *(tw_lua_script **)lua_getextraspace(L); }

/* Pushes a table of what replaces the functions of `math` that differ between systems or runs. */
void tw_lua_push_model_maths(lua_State *L);

/* power_base(x) gives x, or for a number a stand-in whose `^` is the portable one. */
int tw_lua_power_base(lua_State *L);

/* Call it after set-up: from then on, the variables of the world's systems are saved with it. */
void tw_lua_save_variables(lua_State *L, tw_lua_world *world, bool set_up_drew);

/* The Lua value at `index`, whose string is only lent. Any that is no number, boolean or string counts as a table. */
tw_setting tw_lua_to_setting(lua_State *L, int index, const char *key);

/* ask(kind, key, default, min, max), as model_settings.lua describes it. */
int tw_lua_ask_setting(lua_State *L);

/* live(key, default, min, max) makes a setting live, and gives a function that reads it. */
int tw_lua_live_setting(lua_State *L);

/* Pushes the whole tree as a table of values by their dotted keys, with an empty table for a table. */
void tw_lua_push_settings(lua_State *L, const tw_settings *s);

/* put(key, value) changes the script's settings, for a mod's patch. */
int tw_lua_put_setting(lua_State *L);

/* read(path) gives a file's text with no byte-order mark, or nil and the reason. */
int tw_lua_read_source(lua_State *L);

#endif
