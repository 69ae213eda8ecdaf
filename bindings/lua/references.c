/* w:referrers and b:referrers: who refers to an entity. */
#include "objects.h"

static int64_t ask(lua_State *L, tw_lua_world *world, const char *field, tw_entity target, tw_entity *out,
                   int64_t room) {
    int64_t count = 0;
    if (world->call) {
        count = tw_batch_referrers(world->call->batch, field, target, room, out);
        tw_lua_check_batch(L, world->call);
    } else {
        tw_lua_check_status(L, world, tw_referrers(world->w, field, target, room, out, &count));
    }
    return count;
}

static int push_referrers(lua_State *L, tw_lua_world *world, bool only_count) {
    const char *field = lua_isnil(L, 2) && !world->call ? NULL : tw_lua_check_text(L, 2, "the field");
    tw_entity target = tw_lua_check_handle(L, 3, world, "the target");
    int64_t count = ask(L, world, field, target, NULL, 0);
    if (only_count) {
        lua_pushinteger(L, count);
        return 1;
    }
    tw_entity *holders = lua_newuserdatauv(L, (size_t)count * sizeof *holders, 0);
    ask(L, world, field, target, holders, count);
    lua_newtable(L);
    for (int64_t i = 0; i < count; i++) {
        tw_lua_push_entity(L, world, holders[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int world_referrers(lua_State *L) { return push_referrers(L, tw_lua_check_idle_world(L, 1), false); }
static int world_count(lua_State *L) { return push_referrers(L, tw_lua_check_idle_world(L, 1), true); }
static int batch_referrers(lua_State *L) { return push_referrers(L, tw_lua_check_call(L, 1)->world, false); }
static int batch_count(lua_State *L) { return push_referrers(L, tw_lua_check_call(L, 1)->world, true); }

const luaL_Reg tw_lua_reference_methods[] = {
    {"referrers", world_referrers}, {"count_referrers", world_count}, {NULL, NULL}};
const luaL_Reg tw_lua_batch_reference_methods[] = {
    {"referrers", batch_referrers}, {"count_referrers", batch_count}, {NULL, NULL}};
