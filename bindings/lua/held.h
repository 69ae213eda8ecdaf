/* What held.c, which keeps the values of `lua` fields, and held_changes.c, which follows their changes, share. A
 * `store` is the place on the stack of a table of values, by field and then by handle. */
#ifndef TW_LUA_HELD_H
#define TW_LUA_HELD_H

#include "objects.h"

/* ---- held.c ---- */

void tw_lua_push_stored(lua_State *L, int store, const char *path, tw_entity owner);
/* Pops the value. */
void tw_lua_put_stored(lua_State *L, int store, const char *path, tw_entity owner);
/* C detaches components without telling Lua, so the values that it has orphaned go before they can count as state. The
 * store is at the top of the stack. */
void tw_lua_drop_detached(lua_State *L, tw_lua_world *world, void *sink);

/* ---- held_changes.c ---- */

/* Call it before a value is replaced, or a table is handed to the script. */
void tw_lua_may_change(lua_State *L, tw_lua_world *world, int store, const char *path, tw_entity owner);
/* Call it when a load replaces every value. */
void tw_lua_forget_changes(lua_State *L, tw_lua_world *world);
/* Carries out what `undo` has been given. */
void tw_lua_take_steps_back(lua_State *L, tw_lua_world *world);

/* The module's callbacks. */
void tw_lua_held_check(void *state, void *sink);
uint64_t tw_lua_held_hash(const void *state);
void tw_lua_held_save_undo(void *state, tw_sink_fn *write, void *sink);
bool tw_lua_held_undo(void *state, const void *bytes, size_t size);

/* ---- held_reach.c ---- */

/* Sets to nil each entry of the table at `candidates`, whose values are tables of the world's store, that the script
 * has no way to but through that store. Nothing else on the stack may refer to them. It runs a full collection. */
void tw_lua_keep_reachable(lua_State *L, tw_lua_world *world, int candidates);

#endif
