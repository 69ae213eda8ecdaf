/* Checking what a script passes: texts, integers and descriptors. */
#include "binding.h"

#include <stdio.h>

void tw_lua_error(lua_State *L, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    luaL_error(L, "%s", message);
    __builtin_unreachable();
}

bool tw_lua_new_class(lua_State *L, const char *name, const luaL_Reg *metamethods) {
    if (luaL_getmetatable(L, name) != LUA_TNIL) return false;
    lua_pop(L, 1);
    /* It is registered last, so that running out of memory leaves no half-made class. */
    lua_newtable(L);
    luaL_setfuncs(L, metamethods, 0);
    lua_pushstring(L, name);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__name");
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, name);
    return true;
}

const char *tw_lua_check_text(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING)
        tw_lua_error(L, "%s must be a string, not %s", what, luaL_typename(L, index));
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    if (strlen(text) != length) tw_lua_error(L, "%s holds a zero byte", what);
    return text;
}

int64_t tw_lua_check_integer(lua_State *L, int index, const char *what, int64_t least, int64_t most) {
    if (lua_type(L, index) != LUA_TNUMBER)
        tw_lua_error(L, "%s must be an integer, not %s", what, luaL_typename(L, index));
    int exact;
    lua_Integer value = lua_tointegerx(L, index, &exact);
    if (exact && value >= least && value <= most) return value;
    tw_lua_error(L, "%s must be an integer from %lld to %lld, not %s", what, (long long)least, (long long)most,
                 luaL_tolstring(L, index, NULL));
}

void tw_lua_consider(tw_lua_guess *guess, const char *name) {
    int32_t distance = tw_name_distance(guess->typed, name);
    if (distance > 1 + (int32_t)strlen(name) / 4 || (*guess->hint && distance >= guess->distance)) return;
    guess->distance = distance;
    (void)snprintf(guess->hint, sizeof guess->hint, "; did you mean \"%s\"?", name);
}

/* The place of guess->typed among the words, or -1. */
static int find_word(const char *words, tw_lua_guess *guess) {
    for (int place = 0; *words; place++) {
        char word[TW_MAX_NAME + 1];
        size_t length = strcspn(words, " ");
        (void)snprintf(word, sizeof word, "%.*s", (int)length, words);
        if (strcmp(word, guess->typed) == 0) return place;
        tw_lua_consider(guess, word);
        words += length + (words[length] == ' ');
    }
    return -1;
}

void tw_lua_check_keys(lua_State *L, int index, const char *what, const char *keys) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index))
        tw_lua_error(L, "%s takes a table, not %s; its keys are: %s", what, luaL_typename(L, index), keys);
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, index); lua_rawset(L, -4)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
    lua_replace(L, index);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING) tw_lua_error(L, "%s takes named values; its keys are: %s", what, keys);
        tw_lua_guess guess = {.typed = tw_lua_check_text(L, -2, "a key")};
        if (find_word(keys, &guess) >= 0) continue;
        if (*guess.hint) tw_lua_error(L, "%s has no key \"%.80s\"%s", what, guess.typed, guess.hint);
        tw_lua_error(L, "%s has no key \"%.80s\"; its keys are: %s", what, guess.typed, keys);
    }
}

bool tw_lua_next_by_name(lua_State *L, int index) {
    index = lua_absindex(L, index);
    luaL_checkstack(L, 3, NULL);
    int key = lua_gettop(L);
    const char *after = lua_tostring(L, key), *least = NULL;
    lua_pushnil(L);
    for (lua_pushnil(L); lua_next(L, index);) {
        lua_pop(L, 1);
        const char *name = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
        bool is_name = name && strlen(name) == lua_rawlen(L, -1);
        if (is_name && ((after && strcmp(name, after) <= 0) || (least && strcmp(name, least) >= 0))) continue;
        least = name;
        lua_copy(L, -1, key + 1);
        if (!is_name) break;
    }
    lua_copy(L, key + 1, key);
    bool found = !lua_isnil(L, key);
    lua_settop(L, found ? key + 1 : key - 1);
    if (found) lua_rawget(L, index);
    return found;
}

void tw_lua_refuse_self(lua_State *L, const char *name) {
    lua_Debug frame;
    const char *method =
        lua_getstack(L, 0, &frame) && lua_getinfo(L, "n", &frame) && frame.name ? frame.name : "method";
    tw_lua_error(L, "%s expected, got %s; call it with a colon, as :%s(...)", name, luaL_typename(L, 1), method);
}

void *tw_lua_check_object(lua_State *L, int index, const char *name) {
    void *object = luaL_testudata(L, index, name);
    if (!object && index == 1) tw_lua_refuse_self(L, name);
    return object ? object : luaL_checkudata(L, index, name);
}

int tw_lua_get_key(lua_State *L, int index, const char *key) {
    index = lua_absindex(L, index);
    lua_pushstring(L, key);
    return lua_rawget(L, index);
}

const char *tw_lua_text_key(lua_State *L, int index, const char *key) {
    const char *text = tw_lua_get_key(L, index, key) == LUA_TNIL ? NULL : tw_lua_check_text(L, -1, key);
    lua_pop(L, 1);
    return text;
}

int64_t tw_lua_integer_key(lua_State *L, int index, const char *key, int64_t least, int64_t most) {
    int64_t value = tw_lua_get_key(L, index, key) == LUA_TNIL ? 0 : tw_lua_check_integer(L, -1, key, least, most);
    lua_pop(L, 1);
    return value;
}

double tw_lua_number_key(lua_State *L, int index, const char *key) {
    int type = tw_lua_get_key(L, index, key);
    if (type != LUA_TNIL && type != LUA_TNUMBER)
        tw_lua_error(L, "%s must be a number, not %s", key, lua_typename(L, type));
    double value = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return value;
}

bool tw_lua_boolean_key(lua_State *L, int index, const char *key) {
    int type = tw_lua_get_key(L, index, key);
    if (type != LUA_TNIL && type != LUA_TBOOLEAN)
        tw_lua_error(L, "%s must be true or false, not %s", key, lua_typename(L, type));
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

int tw_lua_choice_key(lua_State *L, int index, const char *key, const char *choices) {
    tw_lua_guess guess = {.typed = tw_lua_text_key(L, index, key)};
    int place = guess.typed ? find_word(choices, &guess) : 0;
    if (place < 0) tw_lua_error(L, "%s is \"%.80s\", but must be one of: %s%s", key, guess.typed, choices, guess.hint);
    return place;
}

const char *tw_lua_push_word(lua_State *L, const char **list) {
    static const char separators[] = " ,\t\r\n";
    *list += strspn(*list, separators);
    size_t length = strcspn(*list, separators);
    *list += length;
    return length ? lua_pushlstring(L, *list - length, length) : NULL;
}
