/* Digests of Lua values, to see whether they have changed. Entries are summed, so their order does not count. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "variables.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>

typedef struct Walk {
    lua_State *L;
    Summary *summary;
    /* On the stack, or 0 to go no deeper: the objects' names, the set of those met, and a list of those to visit. */
    int names, met, waiting;
    lua_Integer waiting_count;
} Walk;

static uint64_t bytes_digest(Walk *walk, const char *text, size_t length) {
    uint64_t digest = length;
    for (size_t i = 0; i < length; i++) digest = (digest ^ (unsigned char)text[i]) * 0x100000001B3u;
    walk->summary->size += (int64_t)(length / 32);
    return digest;
}

static uint64_t text_digest(Walk *walk, int index) {
    return bytes_digest(walk, lua_tostring(walk->L, index), lua_rawlen(walk->L, index));
}

static bool is_write_only(FILE *file) {
#if defined(_WIN32)
    (void)file; /* its C library does not say */
    return false;
#else
    return (fcntl(fileno(file), F_GETFL) & O_ACCMODE) == O_WRONLY;
#endif
}

/* A run does not depend on how much it has written. */
static uint64_t file_progress(Walk *walk, const luaL_Stream *file) {
    if (!file->closef) return 1;
    if (file->f == stdout || file->f == stderr || is_write_only(file->f)) return 0;
    long position = ftell(file->f);
    walk->summary->has_progress = true;
    walk->summary->is_opaque |= position < 0;
    return (uint64_t)position + 2;
}

/* How far the coroutine, file or list object at the top of the stack has got. It is 0 for any other value. */
static uint64_t object_progress(Walk *walk) {
    if (lua_isthread(walk->L, -1)) walk->summary->has_progress = walk->summary->is_opaque = true;
    const luaL_Stream *file = luaL_testudata(walk->L, -1, LUA_FILEHANDLE);
    return file ? file_progress(walk, file) : tw_lua_is_old_list(walk->L, -1);
}

/* The same for a function whose upvalues are not variables. An iterator keeps its place in one: as a number, as a
 * coroutine or a file, or like gmatch as addresses in a bare userdata. */
static uint64_t function_progress(Walk *walk) {
    lua_State *L = walk->L;
    uint64_t sum = 0;
    for (int function = lua_gettop(L), i = 1; lua_getupvalue(L, function, i); i++, lua_settop(L, function)) {
        sum += object_progress(walk);
        if (lua_isinteger(L, -1)) {
            sum = tw_mix(sum + (uint64_t)lua_tointeger(L, -1));
            walk->summary->has_progress = true;
        } else if (lua_type(L, -1) == LUA_TUSERDATA && !lua_getmetatable(L, -1)) {
            sum = tw_mix(sum + bytes_digest(walk, lua_touserdata(L, -1), lua_rawlen(L, -1)));
            walk->summary->has_progress = walk->summary->has_addresses = true;
        }
    }
    return sum;
}

static void visit_later(Walk *walk) {
    lua_State *L = walk->L;
    lua_pushvalue(L, -1);
    bool is_new = lua_rawget(L, walk->met) == LUA_TNIL;
    lua_pop(L, 1);
    if (!is_new) return;
    lua_pushvalue(L, -1);
    lua_pushboolean(L, true);
    lua_rawset(L, walk->met);
    lua_pushvalue(L, -1);
    lua_rawseti(L, walk->waiting, ++walk->waiting_count);
}

static uint64_t object_digest(Walk *walk, int type) {
    lua_State *L = walk->L;
    uint64_t digest = (uintptr_t)lua_topointer(L, -1);
    if (!walk->names) return digest;
    lua_pushvalue(L, -1);
    bool named = lua_rawget(L, walk->names) != LUA_TNIL;
    if (named) digest = text_digest(walk, -1);
    lua_pop(L, 1);
    /* The upvalues of a named function are variables in their own right. */
    if (type == LUA_TTABLE || (type == LUA_TFUNCTION && !named && !lua_iscfunction(L, -1))) visit_later(walk);
    walk->summary->has_addresses |= !named && type != LUA_TTABLE;
    if (type == LUA_TTABLE) return named ? digest : 0;
    if (type != LUA_TFUNCTION) return digest + object_progress(walk);
    return lua_iscfunction(L, -1) || tw_lua_is_library(L) ? digest + function_progress(walk) : digest;
}

/* Pops the value. */
static uint64_t value_digest(Walk *walk) {
    lua_State *L = walk->L;
    int type = lua_type(L, -1);
    uint64_t digest = 0;
    tw_entity entity;
    if (type == LUA_TNUMBER && lua_isinteger(L, -1)) {
        digest = (uint64_t)lua_tointeger(L, -1);
        type = LUA_NUMTYPES;
    } else if (type == LUA_TNUMBER) {
        double number = lua_tonumber(L, -1);
        if (isnan(number)) digest = UINT64_MAX;
        else memcpy(&digest, &number, sizeof digest);
    } else if (type == LUA_TSTRING) {
        digest = text_digest(walk, -1);
    } else if (type == LUA_TNIL || type == LUA_TBOOLEAN) {
        digest = (uint64_t)lua_toboolean(L, -1);
    } else if (tw_lua_test_entity(L, -1, NULL, &entity)) {
        digest = entity.bits;
        walk->summary->has_entities = true;
        walk->summary->has_ended |= tw_is_null(entity);
    } else {
        digest = object_digest(walk, type);
    }
    lua_pop(L, 1);
    return tw_mix(tw_mix(digest) + (uint64_t)type + 1);
}

/* Of the table or function at the top of the stack. */
static uint64_t contents_digest(Walk *walk) {
    lua_State *L = walk->L;
    uint64_t sum = 0;
    walk->summary->size++;
    if (lua_isfunction(L, -1)) {
        const char *name;
        for (int i = 1; (name = lua_getupvalue(L, -1, i)); i++) {
            if (strcmp(name, "_ENV") == 0) lua_pop(L, 1);
            else sum = tw_mix(sum + value_digest(walk));
        }
        return sum;
    }
    for (lua_pushnil(L); lua_next(L, -2); walk->summary->size++) {
        uint64_t value = value_digest(walk);
        lua_pushvalue(L, -1);
        sum += tw_mix(value + 3 * value_digest(walk));
    }
    return lua_getmetatable(L, -1) ? sum + value_digest(walk) : sum;
}

void tw_lua_summarise_entries(lua_State *L, Summary *summary) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    summary->digest += contents_digest(&(Walk){.L = L, .summary = summary});
}

Summary tw_lua_summarise(lua_State *L, const tw_lua_world *world) {
    Summary summary = {0};
    Walk walk = {.L = L, .summary = &summary};
    if (lua_type(L, -1) < LUA_TTABLE) {
        summary.digest = value_digest(&walk);
        lua_pushnil(L);
        return summary;
    }
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int value = lua_gettop(L);
    tw_lua_push_world_value(L, world, TW_LUA_NAMES);
    lua_newtable(L);
    lua_newtable(L);
    walk = (Walk){L, &summary, value + 1, value + 2, value + 3, 0};
    lua_pushvalue(L, value);
    summary.digest = value_digest(&walk);
    while (walk.waiting_count) {
        lua_rawgeti(L, walk.waiting, walk.waiting_count--);
        uint64_t contents = contents_digest(&walk);
        summary.digest += tw_mix(contents + 3 * value_digest(&walk));
    }
    lua_copy(L, walk.met, value);
    lua_settop(L, value);
    return summary;
}
