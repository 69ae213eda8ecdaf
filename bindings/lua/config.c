/* Lua tables as the source of a config.
 *
 * All that can raise runs in a protected call on a thread of the source's own, so no error or yield reaches a getter's
 * caller, the caller's stack is never touched, and the coroutine that made the source may end. */
#include <tickwork/config.h>
#include <tickwork/lua.h>

#include <lauxlib.h>
#include <lua.h>

#include <stdio.h>
#include <stdlib.h>

enum { ROOT = 1, THREAD, STRINGS, USER_VALUES = STRINGS };
enum { MOST_ANCESTORS = 100 };

/* A userdata that the registry holds until the config releases it. */
typedef struct Source {
    tw_config_source source;
    lua_State *thread;
    int reference;
    char text[400]; /* of the last finding that was no string */
} Source;

typedef struct Request {
    Source *source;
    const char *path;
    bool length;           /* of a list, is wanted */
    tw_take_name_fn *take; /* or the names of a table */
    void *taker;
    tw_found found;
} Request;

/* The stack of a protected call. */
enum { REQUEST = 1, ANCHORS, VALUE };

static bool has_members(lua_State *L, int index) {
    return lua_istable(L, index) || lua_type(L, index) == LUA_TUSERDATA;
}

/* The text of the string on top, which stays anchored. Equal long strings can be two objects; the first is kept. */
static const char *anchored(lua_State *L) {
    size_t length = 0;
    lua_pushvalue(L, -1);
    if (lua_rawget(L, ANCHORS) == LUA_TNIL) {
        lua_copy(L, -2, -1);
        lua_pushvalue(L, -1);
        lua_pushvalue(L, -1);
        lua_rawset(L, ANCHORS);
    }
    const char *text = lua_tolstring(L, -1, &length);
    if (strlen(text) != length)
        luaL_error(L, "the string \"%s\" goes on after a zero byte, where C would end it", text);
    lua_pop(L, 1);
    return text;
}

/* Takes VALUE from the root down the path. It is nil if any part is missing. */
static void walk(lua_State *L, const char *path) {
    for (const char *part = path; *part && !lua_isnil(L, VALUE);) {
        size_t length = strcspn(part, "."), sign = *part == '-';
        if (!has_members(L, VALUE)) {
            const char *above = lua_pushlstring(L, path, (size_t)(part - path) - 1);
            luaL_error(L, "%s must be a table, not a %s", above, luaL_typename(L, VALUE));
        }
        if (length > sign && strspn(part + sign, "0123456789") == length - sign)
            lua_pushinteger(L, (lua_Integer)strtoll(part, NULL, 10));
        else lua_pushlstring(L, part, length);
        lua_gettable(L, VALUE);
        lua_replace(L, VALUE);
        part += length + (part[length] == '.');
    }
}

/* Items past a gap would be left out without a word. */
static lua_Integer length_of_list(lua_State *L) {
    lua_Integer length = luaL_len(L, VALUE);
    if (!lua_istable(L, VALUE)) return length;
    for (lua_pushnil(L); lua_next(L, VALUE); lua_pop(L, 1)) {
        lua_Integer item = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 1;
        if (item < 1 || item > length)
            luaL_error(L, "it must be a list with no gaps, but it has [%s] and no item %I", luaL_tolstring(L, -2, NULL),
                       length + 1);
    }
    return length;
}

/* Those of the tables that it inherits from count too. */
static void give_names(lua_State *L, const Request *request) {
    for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
        for (lua_pushnil(L); lua_next(L, VALUE);) {
            lua_pop(L, 1);
            if (lua_type(L, -1) != LUA_TSTRING)
                luaL_error(L, "it must be a table of names, but it has [%s]", luaL_tolstring(L, -1, NULL));
            request->take(request->taker, anchored(L));
        }
        if (luaL_getmetafield(L, VALUE, "__index") != LUA_TTABLE) return;
        lua_replace(L, VALUE);
    }
    luaL_error(L, "it inherits through more than %d tables", MOST_ANCESTORS);
}

static tw_found found_in(lua_State *L, const Request *request) {
    int type = lua_type(L, VALUE);
    if (type == LUA_TNIL) return (tw_found){.kind = TW_FOUND_NOTHING};
    if (type == LUA_TBOOLEAN) return (tw_found){.kind = TW_FOUND_BOOL, .number = lua_toboolean(L, VALUE)};
    if (type == LUA_TSTRING) return (tw_found){.kind = TW_FOUND_STRING, .text = anchored(L)};
    if (type == LUA_TNUMBER && !request->length && !request->take)
        return (tw_found){.kind = TW_FOUND_NUMBER, .number = (double)lua_tonumber(L, VALUE)};
    if (request->length && has_members(L, VALUE))
        return (tw_found){.kind = TW_FOUND_NUMBER, .number = (double)length_of_list(L)};
    if (request->take && type == LUA_TTABLE) {
        give_names(L, request);
        return (tw_found){.kind = TW_FOUND_NUMBER};
    }
    (void)snprintf(request->source->text, sizeof request->source->text, "a %s", lua_typename(L, type));
    return (tw_found){.kind = TW_FOUND_OTHER, .text = request->source->text};
}

static int answer(lua_State *L) {
    Request *request = lua_touserdata(L, REQUEST);
    lua_rawgeti(L, LUA_REGISTRYINDEX, request->source->reference);
    lua_getiuservalue(L, 2, STRINGS);
    lua_getiuservalue(L, 2, ROOT);
    lua_remove(L, 2);
    walk(L, request->path);
    request->found = found_in(L, request);
    return 0;
}

static tw_found ask(Request *request) {
    Source *source = request->source;
    lua_State *L = source->thread;
    if (!lua_checkstack(L, 2)) return (tw_found){.kind = TW_FOUND_FAULT, .text = "Lua's stack cannot grow"};
    lua_pushcfunction(L, answer);
    lua_pushlightuserdata(L, request);
    if (lua_pcall(L, 1, 0, 0) == LUA_OK) return request->found;
    if (lua_type(L, -1) == LUA_TSTRING) (void)snprintf(source->text, sizeof source->text, "%s", lua_tostring(L, -1));
    else (void)snprintf(source->text, sizeof source->text, "a %s was raised as an error", luaL_typename(L, -1));
    lua_pop(L, 1);
    return (tw_found){.kind = TW_FOUND_FAULT, .text = source->text};
}

static tw_found read_value(tw_config_source *source, const tw_config_key *key, const char *path) {
    return ask(&(Request){.source = (Source *)source, .path = path, .length = key->type == TW_CONFIG_COUNT});
}

static tw_found read_names(tw_config_source *source, const char *path, tw_take_name_fn *take, void *taker) {
    return ask(&(Request){.source = (Source *)source, .path = path, .take = take, .taker = taker});
}

static void release(tw_config_source *base) {
    const Source *source = (const Source *)base;
    luaL_unref(source->thread, LUA_REGISTRYINDEX, source->reference);
}

static int make_source(lua_State *L) {
    Source *source = lua_newuserdatauv(L, sizeof *source, USER_VALUES);
    *source = (Source){.source = {sizeof source->source, read_value, read_names, release, NULL}};
    if (!has_members(L, 1)) {
        (void)snprintf(source->text, sizeof source->text, "a config must be a table, not %s%s",
                       lua_isnil(L, 1) ? "" : "a ", luaL_typename(L, 1));
        source->source.fault = source->text;
    }
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 2, ROOT);
    source->thread = lua_newthread(L);
    lua_setiuservalue(L, 2, THREAD);
    lua_newtable(L);
    lua_setiuservalue(L, 2, STRINGS);
    source->reference = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_pushlightuserdata(L, source);
    return 1;
}

tw_config_source *tw_lua_config_source(lua_State *L, int index) {
    if (!L || !lua_checkstack(L, 2)) return NULL;
    if (!index || (index > LUA_REGISTRYINDEX && abs(index) > lua_gettop(L))) lua_pushnil(L);
    else lua_pushvalue(L, index);
    lua_pushcfunction(L, make_source);
    lua_insert(L, -2);
    tw_config_source *source = lua_pcall(L, 1, 1, 0) == LUA_OK ? lua_touserdata(L, -1) : NULL;
    lua_pop(L, 1);
    return source;
}
