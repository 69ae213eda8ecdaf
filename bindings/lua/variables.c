/* Variables that belong to the program, and not to a model. The program may change them between ticks as it likes: that
 * is its input. One that a system has changed is state, and after going back it is refused until the program has set
 * it again. Large tables are measured at their first ticks and at a sample of later ones. */
#include "variables.h"

#include <stdlib.h>

/* The entries that measuring one variable may cost a step, on average. */
#define ENTRIES_A_STEP 64

static const void *address_of(lua_State *L, int variable) {
    tw_lua_get_variable(L, variable);
    const void *address = lua_topointer(L, -1);
    lua_pop(L, 1);
    return address;
}

/* Whether it holds a table that a `lua` field holds too, and so goes back with the world. */
static bool was_refilled(lua_State *L, tw_lua_world *world, int variable) {
    tw_lua_push_world_value(L, world, TW_LUA_MARKS);
    tw_lua_get_variable(L, variable);
    lua_rawget(L, -2);
    bool refilled = lua_tointeger(L, -1) == MARK_REFILLED;
    lua_pop(L, 2);
    return refilled;
}

static bool is_out_of_step(lua_State *L, tw_lua_world *world, int index) {
    const Variable *variable = lua_touserdata(L, index);
    if (was_refilled(L, world, index)) return false;
    bool saved = false;
    if (tw_lua_push_world_value(L, world, TW_LUA_SAVED_VARIABLES) == LUA_TTABLE) {
        lua_getiuservalue(L, index, VARIABLE_KEY);
        saved = lua_rawget(L, -2) != LUA_TNIL;
    }
    uint64_t wanted = (uint64_t)lua_tointeger(L, -1);
    lua_settop(L, index);
    if (saved) {
        Summary now = tw_lua_summarise_variable(L, world, index);
        return now.is_opaque || now.digest != wanted;
    }
    if (!variable->left_behind || address_of(L, index) != variable->address) return false;
    /* Ending an entity changes the digest too, and that is not the program's doing. */
    Summary now = tw_lua_summarise_variable(L, world, index);
    return !variable->measured || now.has_ended || now.digest == variable->digest;
}

static void check_in_step(lua_State *L, tw_lua_world *world, int list, int64_t tick) {
    bool forwards = tick > world->variables.tick + 1;
    lua_Integer place = 0;
    for (Variable *variable; (variable = tw_lua_next_variable(L, list, &place)); lua_pop(L, 1)) {
        variable->left_behind = variable->changed_at >= (forwards ? 0 : tick);
        if (variable->loads != world->loads && tw_lua_summarise_variable(L, world, list + 1).has_ended) {
            tw_lua_push_lost_entities(L, list + 1,
                                      "; find the entities again after the load, or keep them in a resource");
            lua_error(L);
        }
        variable->loads = world->loads;
        if (!is_out_of_step(L, world, list + 1)) continue;
        if (tw_lua_summarise_variable(L, world, list + 1).has_progress) tw_lua_push_lost_progress(L, list + 1);
        else tw_lua_push_out_of_step(L, list + 1, "was changed by a system, and has not gone back with the world");
        lua_error(L);
    }
    place = 0;
    for (Variable *variable; (variable = tw_lua_next_variable(L, list, &place)); lua_pop(L, 1))
        if (variable->left_behind) variable->changed_at = tick - 1;
    tw_lua_expect_variables(L, world, NULL);
    world->variables.went_back = false;
    world->variables.rewinds++;
}

/* The summary is zero unless the variable is being measured. */
static Summary measure(lua_State *L, const tw_lua_world *world, int index, const void **address) {
    const Variable *variable = lua_touserdata(L, index);
    tw_lua_get_variable(L, index);
    *address = lua_topointer(L, -1);
    Summary summary = variable->measured ? tw_lua_summarise(L, world) : (Summary){0};
    lua_pop(L, 1);
    return summary;
}

void tw_lua_before_systems(lua_State *L, tw_lua_world *world, int64_t tick) {
    int top = lua_gettop(L), list = top + 1;
    tw_lua_push_variables(L, world);
    tw_lua_settle_held(L, world);
    if (world->variables.systems && tw_lua_push_world_value(L, world, TW_LUA_REFUSAL) == LUA_TSTRING) lua_error(L);
    lua_settop(L, list);
    if (!world->variables.restore && world->variables.went_back) check_in_step(L, world, list, tick);
    lua_Integer place = 0;
    for (Variable *variable; !world->variables.restore && (variable = tw_lua_next_variable(L, list, &place));
         lua_pop(L, 1)) {
        variable->measured = tw_lua_sample_is_due(&variable->sampler, ENTRIES_A_STEP);
        variable->digest = measure(L, world, list + 1, &variable->address).digest;
    }
    lua_settop(L, top);
}

void tw_lua_after_systems(lua_State *L, tw_lua_world *world, int64_t tick) {
    if (world->variables.restore) return;
    tw_lua_push_variables(L, world);
    int list = lua_gettop(L);
    lua_Integer place = 0;
    for (Variable *variable; (variable = tw_lua_next_variable(L, list, &place)); lua_pop(L, 1)) {
        const void *address;
        Summary now = measure(L, world, list + 1, &address);
        if (variable->measured ? now.digest != variable->digest || now.is_opaque
                               : address != variable->address || variable->changed_at >= 0)
            variable->changed_at = tick;
        variable->address = address;
        variable->digest = now.digest;
        variable->sampler.debt += now.size;
    }
    world->variables.tick = tick;
    lua_pop(L, 1);
}

/* Its words are a variable's key and its digest, in turn. */
const char *tw_lua_push_changed_variables(lua_State *L, tw_lua_world *world) {
    lua_pushliteral(L, "");
    int text = lua_gettop(L), list = text + 1;
    tw_lua_push_variables(L, world);
    tw_lua_settle_held(L, world);
    lua_Integer place = 0;
    for (const Variable *variable; (variable = tw_lua_next_variable(L, list, &place)); lua_settop(L, list)) {
        lua_getiuservalue(L, list + 1, VARIABLE_KEY);
        const char *key = lua_tostring(L, -1);
        /* What a load expects is passed on, until a system has run. */
        bool expected = tw_lua_push_world_value(L, world, TW_LUA_SAVED_VARIABLES) == LUA_TTABLE &&
                        tw_lua_get_key(L, -1, key) != LUA_TNIL;
        if (!expected && variable->changed_at < 0) continue;
        lua_Integer digest =
            expected ? lua_tointeger(L, -1) : (lua_Integer)tw_lua_summarise_variable(L, world, list + 1).digest;
        lua_pushfstring(L, "%s%s %I\n", lua_tostring(L, text), key, digest);
        lua_replace(L, text);
    }
    lua_settop(L, text);
    return lua_rawlen(L, text) ? lua_tostring(L, text) : NULL;
}

void tw_lua_expect_variables(lua_State *L, tw_lua_world *world, const char *text) {
    tw_lua_push_world_object(L, world);
    if (text) lua_newtable(L);
    else lua_pushnil(L);
    while (text && tw_lua_push_word(L, &text)) {
        char *end;
        lua_pushinteger(L, strtoll(text, &end, 10));
        lua_rawset(L, -3);
        text = end;
    }
    lua_setiuservalue(L, -2, TW_LUA_SAVED_VARIABLES);
    lua_pop(L, 1);
    world->variables.went_back = true;
}
