/* Deep copies of Lua values, for clones. Only tables are copied, and each copy has its original's metatable. */
#include "variables.h"

typedef struct Copier {
    lua_State *L;
    int copies, unfilled; /* on the stack; the second lists the originals whose copies are still empty */
    lua_Integer unfilled_count;
} Copier;

/* Replaces a table at the top of the stack with its copy, which may be filled later: depth then has no limit. */
static void replace_with_copy(Copier *copier) {
    lua_State *L = copier->L;
    if (!lua_istable(L, -1) || tw_lua_is_settings(L, -1)) return;
    lua_pushvalue(L, -1);
    if (lua_rawget(L, copier->copies) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        if (lua_getmetatable(L, -2)) lua_setmetatable(L, -2);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, copier->copies);
        lua_pushvalue(L, -2);
        lua_rawseti(L, copier->unfilled, ++copier->unfilled_count);
    }
    lua_remove(L, -2);
}

void tw_lua_copy_deeply(lua_State *L, int copies) {
    if (!lua_istable(L, -1)) return;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int value = lua_gettop(L), original = value + 2, copy = value + 3;
    lua_newtable(L);
    Copier copier = {.L = L, .copies = copies, .unfilled = value + 1};
    lua_pushvalue(L, value);
    replace_with_copy(&copier);
    lua_replace(L, value);
    for (; copier.unfilled_count; lua_settop(L, copier.unfilled)) {
        lua_rawgeti(L, copier.unfilled, copier.unfilled_count--);
        lua_pushvalue(L, original);
        lua_rawget(L, copies);
        for (lua_pushnil(L); lua_next(L, original); lua_rawset(L, copy)) {
            replace_with_copy(&copier);
            lua_pushvalue(L, -2);
            replace_with_copy(&copier);
            lua_insert(L, -2);
        }
    }
    lua_settop(L, value);
}
