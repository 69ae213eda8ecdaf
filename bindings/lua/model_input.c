/* What a model's script takes from outside: its source files and its settings. */
#include "model.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>

enum { MAX_SOURCE_MIB = 16, MAX_LIST_ITEMS = 250000 };

static int refuse(lua_State *L, const char *reason) {
    lua_pushnil(L);
    lua_pushstring(L, reason);
    return 2;
}

int tw_lua_read_source(lua_State *L) {
    const size_t limit = (size_t)MAX_SOURCE_MIB << 20;
    const char *path = luaL_checkstring(L, 1);
    /* Lua can raise at any allocation, so there is none while the file is open. */
    char *text = lua_newuserdatauv(L, limit + 1, 0);
    FILE *file = fopen(path, "rb");
    if (!file) return refuse(L, strerror(errno)); /* NOLINT(concurrency-mt-unsafe) */
    size_t size = fread(text, 1, limit + 1, file);
    int error = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (error) return refuse(L, strerror(error)); /* NOLINT(concurrency-mt-unsafe) */
    if (size > limit) return refuse(L, lua_pushfstring(L, "is larger than the limit of %d MiB", (int)MAX_SOURCE_MIB));
    if (memchr(text, '\0', size)) return refuse(L, "is compiled, binary or UTF-16; a model is Lua source in UTF-8");
    for (; size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0; size -= 3) text += 3;
    lua_pushlstring(L, text, size);
    return 1;
}

enum { KIND = 1, KEY, DEFAULT, LEAST, MOST };

static void push_integer(lua_State *L, tw_settings *s, const char *key) {
    int64_t least =
        lua_isinteger(L, LEAST) ? lua_tointeger(L, LEAST) : tw_f64_to_i64(ceil(luaL_optnumber(L, LEAST, -DBL_MAX)));
    int64_t most =
        lua_isinteger(L, MOST) ? lua_tointeger(L, MOST) : tw_f64_to_i64(floor(luaL_optnumber(L, MOST, DBL_MAX)));
    lua_pushinteger(L, tw_integer_or(s, key, lua_tointeger(L, DEFAULT), least, most));
}

/* An infinity is accepted only where the default or a bound is one. */
static void push_float(lua_State *L, tw_settings *s, const char *key) {
    double fallback = lua_tonumber(L, DEFAULT);
    double least = luaL_optnumber(L, LEAST, fmin(fallback, -DBL_MAX));
    lua_pushnumber(L, tw_number_or(s, key, fallback, least, luaL_optnumber(L, MOST, fmax(fallback, DBL_MAX))));
}

tw_setting tw_lua_to_setting(lua_State *L, int index, const char *key) {
    if (lua_isinteger(L, index))
        return (tw_setting){.key = key, .kind = TW_SETTING_INTEGER, .integer = lua_tointeger(L, index)};
    switch (lua_type(L, index)) {
    case LUA_TNUMBER: return (tw_setting){.key = key, .number = lua_tonumber(L, index)};
    case LUA_TBOOLEAN: return (tw_setting){.key = key, .kind = TW_SETTING_BOOL, .integer = lua_toboolean(L, index)};
    case LUA_TSTRING: return (tw_setting){.key = key, .kind = TW_SETTING_STRING, .string = lua_tostring(L, index)};
    default: return (tw_setting){.key = key, .kind = TW_SETTING_TABLE};
    }
}

void tw_lua_push_settings(lua_State *L, const tw_settings *s) {
    lua_newtable(L);
    for (const tw_setting *each = NULL; (each = tw_settings_next(s, each)); lua_setfield(L, -2, each->key)) {
        switch (each->kind) {
        case TW_SETTING_NUMBER: lua_pushnumber(L, each->number); break;
        case TW_SETTING_INTEGER: lua_pushinteger(L, each->integer); break;
        case TW_SETTING_BOOL: lua_pushboolean(L, each->integer != 0); break;
        case TW_SETTING_STRING: lua_pushstring(L, each->string); break;
        default: lua_newtable(L);
        }
    }
}

/* Its upvalue is the mod's path, which then starts any message about the value. */
int tw_lua_put_setting(lua_State *L) {
    tw_settings *s = tw_lua_script_of(L)->settings;
    tw_setting setting = tw_lua_to_setting(L, 2, luaL_checkstring(L, 1));
    setting.source = lua_tostring(L, lua_upvalueindex(1));
    if (tw_settings_put(s, &setting) != TW_OK) tw_lua_error(L, "%s", tw_settings_error(s));
    return 0;
}

int tw_lua_ask_setting(lua_State *L) {
    static const char *const kinds[] = {"integer", "float", "boolean", "string", "list", NULL};
    enum { INTEGER, FLOAT, BOOLEAN, STRING };
    tw_settings *s = tw_lua_script_of(L)->settings;
    const char *key = luaL_checkstring(L, KEY);
    if (!lua_isnoneornil(L, DEFAULT) && !tw_is_set(s, key)) {
        tw_setting fallback = tw_lua_to_setting(L, DEFAULT, key);
        tw_note_default(s, &fallback);
    }
    switch (luaL_checkoption(L, KIND, NULL, kinds)) {
    case INTEGER: push_integer(L, s, key); break;
    case FLOAT: push_float(L, s, key); break;
    case BOOLEAN: lua_pushboolean(L, tw_bool_or(s, key, lua_toboolean(L, DEFAULT))); break;
    case STRING: lua_pushstring(L, tw_string_or(s, key, lua_tostring(L, DEFAULT))); break;
    default:
        if (tw_is_set(s, key)) lua_pushinteger(L, tw_list_length(s, key, 0, MAX_LIST_ITEMS));
        else lua_pushnil(L);
    }
    return 1;
}

static int read_live(lua_State *L) {
    const tw_setting *live = lua_touserdata(L, lua_upvalueindex(1));
    if (live->kind == TW_SETTING_NUMBER) lua_pushnumber(L, live->number);
    else if (live->kind == TW_SETTING_INTEGER) lua_pushinteger(L, live->integer);
    else lua_pushboolean(L, live->integer != 0);
    return 1;
}

int tw_lua_live_setting(lua_State *L) {
    tw_setting fallback = tw_lua_to_setting(L, 2, luaL_checkstring(L, 1));
    double least = luaL_optnumber(L, 3, fmin(fallback.number, -DBL_MAX));
    double most = luaL_optnumber(L, 4, fmax(fallback.number, DBL_MAX));
    lua_pushlightuserdata(L, (void *)tw_live_setting(tw_lua_script_of(L)->settings, &fallback, least, most));
    lua_pushcclosure(L, read_live, 1);
    return 1;
}
