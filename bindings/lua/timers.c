/* Timers. One object serves between ticks and in systems: it writes the module or emits, as the system has declared. */
#include "column.h"

#include <stdio.h>

#define TIMERS "tickwork.timers"

/* Its user value is the world. */
typedef struct Timers {
    tw_lua_world *world;
    tw_timers *for_host;
    char name[TW_MAX_NAME + 1];
} Timers;

static const Timers *check_timers(lua_State *L, int arguments) {
    const Timers *self = tw_lua_check_object(L, 1, TIMERS);
    tw_lua_check_open(L, self->world);
    if (self->world->call) tw_lua_check_batch(L, self->world->call);
    lua_settop(L, arguments);
    return self;
}

static const tw_timers *to_read(lua_State *L, const Timers *self) {
    tw_lua_call *call = self->world->call;
    const tw_timers *timers = call ? tw_read_timers(call->batch, self->name) : self->for_host;
    if (call) tw_lua_check_batch(L, call);
    return timers;
}

static const tw_entity *check_entities(lua_State *L, const Timers *self, tw_entity *one, int64_t *count) {
    if (tw_lua_sequence_length(L, 2) >= 0) return tw_lua_check_handles(L, 2, self->world, count);
    *one = tw_lua_check_handle(L, 2, self->world, "the entity");
    *count = 1;
    return one;
}

/* With NULL for `ticks` it cancels. */
static int change(lua_State *L, const Timers *self, int64_t count, const tw_entity *entities, const int64_t *ticks) {
    tw_lua_call *call = self->world->call;
    tw_name name = tw_name_of(self->name);
    tw_status status = TW_OK;
    if (call && !tw_batch_may(call->batch, name, TW_WRITES)) {
        if (!tw_batch_may(call->batch, name, TW_EMITS))
            tw_lua_error(L, "to change the timers \"%s\", list them in the system's `writes` or `emits`", self->name);
        if (ticks) tw_batch_set_timer_many(call->batch, self->name, count, entities, ticks);
        else tw_batch_cancel_timer_many(call->batch, self->name, count, entities);
    } else {
        tw_timers *timers = call ? tw_write_timers(call->batch, self->name) : self->for_host;
        status =
            ticks ? tw_timers_set_many(timers, count, entities, ticks) : tw_timers_cancel_many(timers, count, entities);
    }
    if (call) tw_lua_check_batch(L, call);
    else tw_lua_check_status(L, self->world, status);
    return 0;
}

static int timers_set(lua_State *L) {
    const Timers *self = check_timers(L, 3);
    tw_entity one;
    int64_t count, tick;
    const tw_entity *entities = check_entities(L, self, &one, &count);
    if (entities != &one)
        return change(L, self, count, entities, tw_lua_stored(L, tw_lua_fit(L, 3, NULL, TW_I64, count, "the tick")));
    tick = tw_lua_check_integer(L, 3, "the tick", INT64_MIN, INT64_MAX);
    return change(L, self, 1, entities, &tick);
}

static int timers_cancel(lua_State *L) {
    const Timers *self = check_timers(L, 2);
    tw_entity one;
    int64_t count;
    const tw_entity *entities = check_entities(L, self, &one, &count);
    return change(L, self, count, entities, NULL);
}

static int timers_when(lua_State *L) {
    const Timers *self = check_timers(L, 2);
    tw_entity one;
    int64_t count;
    const tw_entity *entities = check_entities(L, self, &one, &count);
    if (entities != &one) {
        void *ticks;
        Term result = tw_lua_new_stored(L, NULL, TW_I64, count, &ticks);
        tw_timers_when_many(to_read(L, self), count, entities, ticks);
        return tw_lua_push_term(L, result);
    }
    int64_t tick = tw_timers_when(to_read(L, self), one);
    if (tick == TW_NO_TIMER) lua_pushnil(L);
    else lua_pushinteger(L, tick);
    return 1;
}

static int timers_count(lua_State *L) {
    lua_pushinteger(L, tw_timers_count(to_read(L, check_timers(L, 1))));
    return 1;
}

static int next_due(lua_State *L) {
    const Timers *self = check_timers(L, 1);
    tw_lua_call *call = self->world->call;
    if (!call) tw_lua_error(L, "only a system that writes the timers \"%s\" can take those that are due", self->name);
    tw_entity entity = tw_timers_due(tw_write_timers(call->batch, self->name));
    tw_lua_check_batch(L, call);
    tw_lua_push_entity(L, self->world, entity);
    return 1;
}

/* An iterator, so that what the loop cancels or destroys does not wake, and what it leaves goes on waiting. */
static int timers_due(lua_State *L) {
    check_timers(L, 1);
    lua_pushcfunction(L, next_due);
    lua_pushvalue(L, 1);
    return 2;
}

/* A descriptor defines the module, and a name finds one. */
static int world_timers(lua_State *L) {
    static const luaL_Reg methods[] = {{"set", timers_set},   {"cancel", timers_cancel}, {"due", timers_due},
                                       {"when", timers_when}, {"count", timers_count},   {NULL, NULL}};
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    bool finds = lua_type(L, 2) == LUA_TSTRING;
    if (!finds) tw_lua_check_keys(L, 2, "timers", "name table");
    const char *name = finds ? tw_lua_check_text(L, 2, "the name") : tw_lua_text_key(L, 2, "name");
    const char *table = finds ? NULL : tw_lua_text_key(L, 2, "table");
    tw_timers *timers = finds ? tw_find_timers(world->w, name) : TW_TIMERS(world->w, .name = name, .table = table);
    if (!timers) tw_lua_check_status(L, world, tw_error_status(world->w));
    Timers *self = lua_newuserdatauv(L, sizeof *self, 1);
    *self = (Timers){.world = world, .for_host = timers};
    (void)snprintf(self->name, sizeof self->name, "%s", name);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    tw_lua_new_class(L, TIMERS, (const luaL_Reg[]){{NULL, NULL}});
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    return 1;
}

const luaL_Reg tw_lua_timers_methods[] = {{"timers", world_timers}, {NULL, NULL}};
