/* Asking the collector which tables of `lua` fields the script still has.
 *
 * For one collection, the store is reachable only from an object that awaits its finalizer. Nothing in it is freed, but
 * Lua clears the weak values that refer to what has survived only in that way. */
#include "held.h"

/* The user values of that object. */
enum { KEEPER_WORLD = 1, KEEPER_STORE };

static int return_store(lua_State *L) {
    lua_getiuservalue(L, 1, KEEPER_WORLD);
    lua_getiuservalue(L, 1, KEEPER_STORE);
    lua_setiuservalue(L, -2, TW_LUA_HELD);
    return 0;
}

static void make_weak(lua_State *L, int table, const char *mode) {
    lua_createtable(L, 0, 1);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, table);
}

/* Pushes a list of the world's entity objects. Those in the store would otherwise be finalized along with the keeper.
 */
static void push_entity_objects(lua_State *L, const tw_lua_world *world) {
    lua_newtable(L);
    tw_lua_push_world_value(L, world, TW_LUA_ENTITIES);
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, -2);) lua_rawseti(L, -4, ++count);
    lua_pop(L, 1);
}

void tw_lua_keep_reachable(lua_State *L, tw_lua_world *world, int candidates) {
    static const luaL_Reg metamethods[] = {{"__gc", return_store}, {NULL, NULL}};
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    int top = lua_gettop(L), object = top + 1, keepers = top + 2;
    make_weak(L, candidates, "v");
    tw_lua_push_world_object(L, world);
    lua_newtable(L);
    make_weak(L, keepers, "k");
    push_entity_objects(L, world);
    tw_lua_new_class(L, "tickwork.keeper", metamethods);
    lua_newuserdatauv(L, 0, KEEPER_STORE);
    lua_pushvalue(L, -1);
    lua_pushboolean(L, true);
    lua_rawset(L, keepers);

    /* Nothing from here on can raise. */
    lua_pushvalue(L, object);
    lua_setiuservalue(L, -2, KEEPER_WORLD);
    lua_getiuservalue(L, object, TW_LUA_HELD);
    lua_setiuservalue(L, -2, KEEPER_STORE);
    lua_insert(L, -2);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
    lua_pushnil(L);
    lua_setiuservalue(L, object, TW_LUA_HELD);
    lua_gc(L, LUA_GCCOLLECT);
    /* Lua skips a finalizer that it has no memory to call, and a weak key lasts until the next collection. */
    lua_pushnil(L);
    if (lua_next(L, keepers)) {
        lua_getiuservalue(L, -2, KEEPER_STORE);
        lua_setiuservalue(L, object, TW_LUA_HELD);
    }
    lua_settop(L, top);
}
