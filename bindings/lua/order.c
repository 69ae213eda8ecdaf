/* One order for the keys of a table. Lua's own follows addresses and a seed, so it differs in each process, and between
 * a table and the copy that a restore makes of it. */
#include "objects.h"

#include <stdlib.h>

typedef enum Rank { NUMBER, STRING, BOOLEAN, ENTITY, UNORDERED } Rank;

typedef struct Key {
    Rank rank;
    double number;
    uint64_t word; /* tells apart what `number` does not; a string's length */
    const char *text;
    lua_Integer place; /* in Lua's own order, from 1 */
} Key;

static int compare_keys(const void *left, const void *right) {
    const Key *a = left, *b = right;
    if (a->rank != b->rank) return (int)a->rank - (int)b->rank;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    int order = a->rank == STRING ? memcmp(a->text, b->text, a->word < b->word ? a->word : b->word) : 0;
    if (order) return order;
    if (a->word != b->word) return a->word < b->word ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* Of the key at the top of the stack. */
static Key describe_key(lua_State *L) {
    tw_entity entity;
    switch (lua_type(L, -1)) {
    case LUA_TSTRING: return (Key){.rank = STRING, .word = lua_rawlen(L, -1), .text = lua_tostring(L, -1)};
    case LUA_TBOOLEAN: return (Key){.rank = BOOLEAN, .word = (uint64_t)lua_toboolean(L, -1)};
    case LUA_TNUMBER:
        return (Key){.rank = NUMBER,
                     .number = lua_tonumber(L, -1),
                     .word = lua_isinteger(L, -1) ? (uint64_t)lua_tointeger(L, -1) ^ UINT64_C(1) << 63 : UINT64_MAX};
    default:
        return tw_lua_test_entity(L, -1, NULL, &entity) ? (Key){.rank = ENTITY, .word = entity.bits}
                                                        : (Key){.rank = UNORDERED};
    }
}

lua_Integer tw_lua_push_ordered_keys(lua_State *L, int table) {
    table = lua_absindex(L, table);
    luaL_checkstack(L, 8, NULL);
    lua_Integer count = 0;
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, table); lua_rawseti(L, -3, ++count)) lua_copy(L, -2, -1);
    Key *keys = lua_newuserdatauv(L, (size_t)count * sizeof *keys, 0);
    bool in_order = true;
    for (lua_Integer i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, -2, i + 1);
        keys[i] = describe_key(L);
        keys[i].place = i + 1;
        in_order = in_order && (!i || compare_keys(&keys[i - 1], &keys[i]) < 0);
    }
    if (!in_order) {
        qsort(keys, (size_t)count, sizeof *keys, compare_keys);
        lua_createtable(L, (int)count, 0);
        for (lua_Integer i = 0; i < count; i++) {
            lua_rawgeti(L, -3, keys[i].place);
            lua_rawseti(L, -2, i + 1);
        }
        lua_replace(L, -3);
    }
    lua_pop(L, 1);
    return count;
}

/* Its upvalues are the table, its keys, and how many of those have been passed. */
static int next_in_order(lua_State *L) {
    for (lua_Integer place = lua_tointeger(L, lua_upvalueindex(3)) + 1;
         lua_rawgeti(L, lua_upvalueindex(2), place) != LUA_TNIL; place++, lua_pop(L, 2)) {
        lua_pushvalue(L, -1);
        if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL) continue;
        lua_pushinteger(L, place);
        lua_replace(L, lua_upvalueindex(3));
        return 2;
    }
    return 1;
}

static int give_three(lua_State *L, int status, lua_KContext context) {
    (void)L, (void)status, (void)context;
    return 3;
}

static int ordered_pairs(lua_State *L) {
    luaL_checkany(L, 1);
    if (luaL_getmetafield(L, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(L, 1);
        lua_callk(L, 1, 3, 0, give_three);
        return 3;
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_pushvalue(L, 1);
    tw_lua_push_ordered_keys(L, 1);
    lua_pushinteger(L, 0);
    lua_pushcclosure(L, next_in_order, 3);
    lua_pushvalue(L, 1);
    lua_pushnil(L);
    return 3;
}

static const char stock_pairs_key[] = "tickwork.stock pairs";

void tw_lua_order_pairs(lua_State *L) {
    lua_pushglobaltable(L);
    tw_lua_get_key(L, -1, "pairs");
    if (lua_iscfunction(L, -1)) {
        lua_setfield(L, LUA_REGISTRYINDEX, stock_pairs_key);
        lua_pushliteral(L, "pairs");
        lua_pushcfunction(L, ordered_pairs);
        lua_rawset(L, -3);
    } else {
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

bool tw_lua_replace_stock_pairs(lua_State *L) {
    lua_getfield(L, LUA_REGISTRYINDEX, stock_pairs_key);
    bool is_stock = !lua_isnil(L, -1) && lua_rawequal(L, -1, -2);
    lua_pop(L, is_stock ? 2 : 1);
    if (is_stock) lua_pushcfunction(L, ordered_pairs);
    return is_stock;
}
