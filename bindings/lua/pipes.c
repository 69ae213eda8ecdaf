/* Pipes. A script's object holds only the module's name, and finds the module anew in each call, so the same object
 * serves between ticks and in systems, under their declarations. */
#include "objects.h"

#include <stdio.h>

#define PIPES "tickwork.pipes"

/* Its user value is the world. */
typedef struct Pipes {
    tw_lua_world *world;
    tw_pipes *for_host;
    char name[TW_MAX_NAME + 1];
} Pipes;

static const Pipes *check_pipes(lua_State *L) {
    const Pipes *self = luaL_checkudata(L, 1, PIPES);
    tw_lua_check_open(L, self->world);
    if (self->world->call) tw_lua_check_batch(L, self->world->call);
    return self;
}

static const tw_pipes *to_read(lua_State *L, const Pipes *self) {
    tw_lua_call *call = self->world->call;
    if (!call) return self->for_host;
    bool writes = tw_batch_may(call->batch, tw_name_of(self->name), TW_WRITES);
    const tw_pipes *pipes = writes ? tw_write_pipes(call->batch, self->name) : tw_read_pipes(call->batch, self->name);
    tw_lua_check_batch(L, call);
    return pipes;
}

static tw_pipes *to_write(lua_State *L, const Pipes *self) {
    tw_lua_call *call = self->world->call;
    if (!call) return self->for_host;
    tw_pipes *pipes = tw_write_pipes(call->batch, self->name);
    tw_lua_check_batch(L, call);
    return pipes;
}

static tw_entity check_box(lua_State *L, const Pipes *self, int index) {
    return tw_lua_check_handle(L, index, self->world, "a box");
}

static tw_symbol optional_fluid(lua_State *L, const Pipes *self, int index) {
    tw_symbol fluid = {0};
    if (!lua_isnoneornil(L, index)) tw_lua_check_value(L, index, self->world, TW_SYMBOL, "the fluid", &fluid);
    return fluid;
}

static void optional_keys(lua_State *L, int index, const char *what, const char *keys) {
    lua_settop(L, index);
    if (lua_isnil(L, index)) {
        lua_newtable(L);
        lua_replace(L, index);
    }
    tw_lua_check_keys(L, index, what, keys);
}

static int32_t amount_key(lua_State *L, int index, const char *key, int32_t least) {
    return (int32_t)tw_lua_integer_key(L, index, key, least, TW_MAX_PIPE_AMOUNT);
}

/* Raises a refusal, and otherwise returns 0. */
static int outcome(lua_State *L, const Pipes *self, tw_status status) {
    if (status == TW_OK) return 0;
    if (!self->world->call) tw_lua_check_status(L, self->world, status);
    tw_lua_error(L, "%s", tw_pipes_error(self->for_host));
}

/* ---- Changes ---- */

static int pipes_add(lua_State *L) {
    const Pipes *self = check_pipes(L);
    optional_keys(L, 3, "a box", "capacity height base amount fluid");
    tw_lua_get_key(L, 3, "fluid");
    tw_pipe_box_desc desc = {.size = sizeof desc, .fluid = optional_fluid(L, self, 4)};
    desc.capacity = amount_key(L, 3, "capacity", 1);
    desc.height = amount_key(L, 3, "height", 1);
    desc.base = amount_key(L, 3, "base", -TW_MAX_PIPE_AMOUNT);
    desc.amount = amount_key(L, 3, "amount", 0);
    tw_entity entity = check_box(L, self, 2);
    return outcome(L, self, tw_pipes_add(to_write(L, self), entity, &desc));
}

static int pipes_remove(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_entity box = check_box(L, self, 2);
    return outcome(L, self, tw_pipes_remove(to_write(L, self), box));
}

/* Mixing is a player's mistake, not the script's, so it is a result and not an error. */
static int pipes_link(lua_State *L) {
    const Pipes *self = check_pipes(L);
    optional_keys(L, 4, "a link", "one_way rate off");
    tw_pipe_link_desc desc = {.size = sizeof desc, .rate = amount_key(L, 4, "rate", 0)};
    desc.one_way = tw_lua_boolean_key(L, 4, "one_way");
    desc.off = tw_lua_boolean_key(L, 4, "off");
    tw_entity from = check_box(L, self, 2), to = check_box(L, self, 3);
    tw_status status = tw_pipes_link(to_write(L, self), from, to, &desc);
    lua_pushboolean(L, status == TW_OK);
    if (status != TW_ERR_MISMATCH) return outcome(L, self, status) + 1;
    lua_pushstring(L, tw_pipes_error(self->for_host));
    return 2;
}

static int pipes_unlink(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_entity a = check_box(L, self, 2), b = check_box(L, self, 3);
    return outcome(L, self, tw_pipes_unlink(to_write(L, self), a, b));
}

static int pipes_switch(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_entity a = check_box(L, self, 2), b = check_box(L, self, 3);
    bool on;
    tw_lua_check_value(L, 4, self->world, TW_BOOL, "the switch", &on);
    return outcome(L, self, tw_pipes_switch(to_write(L, self), a, b, on));
}

static int move(lua_State *L, bool inward) {
    const Pipes *self = check_pipes(L);
    tw_entity box = check_box(L, self, 2);
    int32_t amount = (int32_t)tw_lua_check_integer(L, 3, "the amount", 0, INT32_MAX), moved;
    tw_symbol fluid = inward ? optional_fluid(L, self, 4) : (tw_symbol){0};
    tw_pipes *pipes = to_write(L, self);
    outcome(L, self,
            inward ? tw_pipes_put(pipes, box, amount, fluid, &moved) : tw_pipes_take(pipes, box, amount, &moved));
    lua_pushinteger(L, moved);
    return 1;
}
static int pipes_put(lua_State *L) { return move(L, true); }
static int pipes_take(lua_State *L) { return move(L, false); }

static int pipes_update(lua_State *L) {
    const Pipes *self = check_pipes(L);
    return outcome(L, self, tw_pipes_update(to_write(L, self)));
}

/* ---- Looking ---- */

static int pipes_read_levels(lua_State *L) {
    const Pipes *self = check_pipes(L);
    const char *field = tw_lua_check_text(L, 2, "the field");
    tw_lua_call *call = self->world->call;
    if (!call) tw_lua_error(L, "read_levels is for a system; between ticks, use pipes:box(entity).amount");
    Field *found;
    tw_lua_check_path(L, self->world, field, &found);
    if (!found || found->length != 1) tw_lua_error(L, "levels go to one i32 field, which \"%.80s\" is not", field);
    int32_t *amounts = tw_write_i32(call->batch, field);
    tw_lua_check_batch(L, call);
    tw_lua_before_write(L, call, amounts);
    tw_pipes_read_levels(to_read(L, self), call->batch, amounts);
    tw_lua_check_batch(L, call);
    return 0;
}

static void set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

static void set_value(lua_State *L, const Pipes *self, const char *key, tw_type type, const void *value) {
    tw_lua_push_value(L, self->world, type, value);
    lua_setfield(L, -2, key);
}

static int pipes_box(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_entity entity = check_box(L, self, 2);
    tw_pipe_box box = tw_pipes_box(to_read(L, self), entity);
    lua_pushnil(L);
    if (!box.capacity) return 1;
    lua_createtable(L, 0, 5);
    set_integer(L, "amount", box.amount);
    set_integer(L, "capacity", box.capacity);
    set_integer(L, "height", box.height);
    set_integer(L, "base", box.base);
    if (box.fluid.id) set_value(L, self, "fluid", TW_SYMBOL, &box.fluid);
    return 1;
}

static int pipes_links(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_entity entity = check_box(L, self, 2);
    const tw_pipes *pipes = to_read(L, self);
    lua_newtable(L);
    for (int32_t i = 0, count = tw_pipes_box(pipes, entity).links; i < count; i++) {
        tw_pipe_link link = tw_pipes_link_at(pipes, entity, i);
        lua_createtable(L, 0, 6);
        set_value(L, self, "source", TW_ENTITY, &link.source);
        set_value(L, self, "target", TW_ENTITY, &link.target);
        set_integer(L, "flow", link.flow);
        set_integer(L, "rate", link.rate);
        set_value(L, self, "one_way", TW_BOOL, &link.one_way);
        set_value(L, self, "off", TW_BOOL, &link.off);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int pipes_flow(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_entity from = check_box(L, self, 2), to = check_box(L, self, 3);
    lua_pushinteger(L, tw_pipes_flow(to_read(L, self), from, to));
    return 1;
}

static int pipes_held(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_symbol fluid = lua_isnoneornil(L, 2) ? (tw_symbol){0} : tw_symbol_of(tw_lua_check_text(L, 2, "the fluid"));
    lua_pushinteger(L, tw_pipes_held(to_read(L, self), fluid));
    return 1;
}

static int pipes_spills(lua_State *L) {
    const Pipes *self = check_pipes(L);
    tw_pipes_info info = *tw_pipes_about(to_read(L, self));
    lua_newtable(L);
    for (int64_t i = 0; i < info.spill_count; i++) {
        lua_createtable(L, 0, 3);
        set_value(L, self, "box", TW_ENTITY, &info.spills[i].box);
        set_value(L, self, "fluid", TW_SYMBOL, &info.spills[i].fluid);
        set_integer(L, "amount", info.spills[i].amount);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushinteger(L, info.spilled);
    return 2;
}

/* ---- The object ---- */

static void push_class(lua_State *L) {
    static const luaL_Reg methods[] = {{"add", pipes_add},
                                       {"remove", pipes_remove},
                                       {"link", pipes_link},
                                       {"unlink", pipes_unlink},
                                       {"switch", pipes_switch},
                                       {"put", pipes_put},
                                       {"take", pipes_take},
                                       {"update", pipes_update},
                                       {"box", pipes_box},
                                       {"read_levels", pipes_read_levels},
                                       {"links", pipes_links},
                                       {"flow", pipes_flow},
                                       {"held", pipes_held},
                                       {"spills", pipes_spills},
                                       {NULL, NULL}};
    tw_lua_new_class(L, PIPES, (const luaL_Reg[]){{NULL, NULL}});
    luaL_newlib(L, methods);
    set_integer(L, "unit", TW_PIPE_UNIT);
    lua_setfield(L, -2, "__index");
}

/* A descriptor defines the module, and a name finds one. */
static int world_pipes(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    bool finds = lua_type(L, 2) == LUA_TSTRING;
    if (!finds) tw_lua_check_keys(L, 2, "pipes", "name table");
    const char *name = finds ? tw_lua_check_text(L, 2, "the name") : tw_lua_text_key(L, 2, "name");
    const char *table = finds ? NULL : tw_lua_text_key(L, 2, "table");
    tw_pipes *pipes = finds ? tw_find_pipes(world->w, name) : TW_PIPES(world->w, .name = name, .table = table);
    if (!pipes) tw_lua_check_status(L, world, tw_error_status(world->w));
    Pipes *self = lua_newuserdatauv(L, sizeof *self, 1);
    *self = (Pipes){.world = world, .for_host = pipes};
    (void)snprintf(self->name, sizeof self->name, "%s", name);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    push_class(L);
    lua_setmetatable(L, -2);
    return 1;
}

const luaL_Reg tw_lua_pipes_methods[] = {{"pipes", world_pipes}, {NULL, NULL}};
