/* The Lua module, for a C host. These are in the library tickwork_lua, which needs Lua 5.4.4 or a later 5.4.
 *
 * The first two may raise a Lua error, so call them in protected mode. */
#ifndef TICKWORK_LUA_H
#define TICKWORK_LUA_H

#include "base.h"

TW_BEGIN_C

struct lua_State;
struct tw_config_source;

/* Pushes the module's table: what `require "tickwork"` calls, or give it to luaL_requiref. The first call
 * replaces the state's global `pairs` with one whose order is the same in every process. */
TW_API int luaopen_tickwork(struct lua_State *L);

/* Pushes an object for a world that the host owns; the same one each time. The first call defines the module "lua" in
 * the world, which belongs to that one Lua state from then on. Step the world only while no other thread uses the
 * state.
 *
 * Either may end first. After tw_world_free, Lua's objects raise errors; after lua_close, Lua's systems fail the tick.
 */
TW_API void tw_lua_push_world(struct lua_State *L, tw_world *w);

/* The table at that index of any Lua state, as a source for tw_config_new or tw_config_reload, which release it; see
 * config.h. This one never raises, and nor do the getters: it returns NULL if memory runs out. Misses honour __index.
 * Free a config before lua_close, unless it is frozen. */
TW_API struct tw_config_source *tw_lua_config_source(struct lua_State *L, int index);

TW_END_C
#endif
