/* Tables that a call is given only to read: the values of `lua` fields that it does not write, and copies of a
 * resource's arrays. Lua cannot make a table read-only, so each has its digest taken when it is handed out, and again
 * when the call ends. The registry has two tables for such a call: each table's digest, and its field. */
#include "variables.h"

static void push_records(lua_State *L, tw_lua_call *call) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &call->watched);
    lua_rawgeti(L, -1, 1);
    lua_rawgeti(L, -2, 2);
    lua_remove(L, -3);
}

static void start_records(lua_State *L, tw_lua_call *call) {
    lua_createtable(L, 2, 0);
    for (int i = 1; i <= 2; i++) {
        lua_newtable(L);
        lua_rawseti(L, -2, i);
    }
    lua_rawsetp(L, LUA_REGISTRYINDEX, &call->watched);
    call->watched = 1;
}

void tw_lua_watch_value(lua_State *L, tw_lua_call *call, const Field *field) {
    if (!call->watching || !lua_istable(L, -1)) return;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (!call->watched) start_records(L, call);
    int value = lua_gettop(L), digests = value + 1, fields = value + 2, waiting = value + 3, table = value + 4;
    push_records(L, call);
    lua_newtable(L);
    lua_pushvalue(L, value);
    lua_rawseti(L, waiting, 1);
    for (lua_Integer count = 1; count; lua_settop(L, waiting)) {
        lua_rawgeti(L, waiting, count--);
        lua_pushvalue(L, table);
        if (lua_rawget(L, digests) != LUA_TNIL) continue;
        Summary summary = {0};
        lua_pushvalue(L, table);
        tw_lua_summarise_entries(L, &summary);
        call->watched += summary.size;
        lua_pushinteger(L, (lua_Integer)summary.digest);
        lua_rawset(L, digests);
        lua_pushvalue(L, table);
        lua_pushlightuserdata(L, (void *)field);
        lua_rawset(L, fields);
        for (lua_pushnil(L); lua_next(L, table);) {
            if (lua_istable(L, -1)) lua_rawseti(L, waiting, ++count);
            else lua_pop(L, 1);
        }
    }
    lua_settop(L, value);
}

void tw_lua_stop_watching(lua_State *L, tw_lua_call *call, int index) {
    if (!call || !call->watched) return;
    index = lua_absindex(L, index);
    push_records(L, call);
    lua_pushvalue(L, index);
    const Field *field = lua_rawget(L, -2) == LUA_TNIL ? NULL : lua_touserdata(L, -1);
    if (field && !field->holds_lua) {
        lua_pushvalue(L, index);
        lua_pushnil(L);
        lua_rawset(L, -5);
    }
    lua_pop(L, 3);
}

const Field *tw_lua_end_watching(lua_State *L, tw_lua_call *call) {
    if (!call->watched) return NULL;
    int top = lua_gettop(L);
    push_records(L, call);
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &call->watched);
    const Field *first = NULL;
    for (lua_pushnil(L); lua_next(L, top + 1);) {
        Summary summary = {.digest = -(uint64_t)lua_tointeger(L, -1)};
        lua_pop(L, 1);
        tw_lua_summarise_entries(L, &summary);
        if (!summary.digest) continue;
        lua_pushvalue(L, -1);
        lua_rawget(L, top + 2);
        const Field *field = lua_touserdata(L, -1);
        lua_pop(L, 1);
        if (!first || strcmp(field->path.text, first->path.text) < 0) first = field;
    }
    lua_settop(L, top);
    return first;
}
