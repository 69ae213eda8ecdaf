/* Runs one Lua test with the module linked in, so that the sanitizers watch both. */
#include <tickwork/lua.h>

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

/* Allocations that will still succeed; all of them if it is negative. */
static lua_Integer allowed = -1;

static void *allocate(void *context, void *block, size_t old_size, size_t new_size) {
    (void)context;
    if (!new_size) {
        free(block);
        return NULL;
    }
    if (!block || new_size > old_size) {
        if (!allowed) return NULL;
        if (allowed > 0) allowed--;
    }
    return realloc(block, new_size);
}

/* with_allocations(n, f, ...): pcall(f, ...), in which Lua gets memory only n times. */
static int with_allocations(lua_State *L) {
    luaL_checktype(L, 2, LUA_TFUNCTION);
    allowed = luaL_checkinteger(L, 1);
    int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
    allowed = -1;
    lua_pushboolean(L, status == LUA_OK);
    lua_replace(L, 1);
    return lua_gettop(L);
}

static int add_traceback(lua_State *L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
    return 1;
}

int main(int argc, char **argv) {
    lua_State *L = argc == 2 ? lua_newstate(allocate, NULL) : NULL;
    if (!L) return 2;
    luaL_openlibs(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_tickwork);
    lua_setfield(L, -2, "tickwork");
    lua_register(L, "with_allocations", with_allocations);
    lua_pushcfunction(L, add_traceback);
    bool passed = luaL_loadfile(L, argv[1]) == LUA_OK && lua_pcall(L, 0, 0, -2) == LUA_OK;
    if (!passed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return !passed;
}
