/* Measures, and stopping a run. */
#include "variables.h"

#include <math.h>
#include <stdlib.h>

typedef struct Reported {
    const char *text; /* of a key that is a string or a boolean; otherwise NULL */
    lua_Integer number;
    double value;
} Reported;

static int compare_groups(const void *first, const void *second) {
    const Reported *a = first, *b = second;
    if (a->text && b->text) return strcmp(a->text, b->text);
    if (a->text || b->text) return a->text ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

/* A column gives nil for the mean of no rows. */
static double measured_value(lua_State *L, int index) {
    if (lua_isnil(L, index)) return NAN;
    if (lua_isboolean(L, index)) return lua_toboolean(L, index);
    if (lua_type(L, index) != LUA_TNUMBER)
        tw_lua_error(L, "it gave %s; return a number, or a table with a number for each group",
                     lua_isnone(L, index) ? "nothing" : lua_pushfstring(L, "a %s", luaL_typename(L, index)));
    return lua_tonumber(L, index);
}

/* A table has no order of its own, so its groups are sorted: integers first. */
static void report_groups(lua_State *L, tw_lua_call *call, int table) {
    size_t count = 0, room = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) room++;
    Reported *groups = lua_newuserdatauv(L, room * sizeof *groups, 0);
    for (lua_pushnil(L); count < room && lua_next(L, table); lua_pop(L, 1)) {
        Reported *group = &groups[count++];
        *group = (Reported){.value = measured_value(L, -1)};
        if (lua_isinteger(L, -2)) group->number = lua_tointeger(L, -2);
        else if (lua_isboolean(L, -2)) group->text = lua_toboolean(L, -2) ? "true" : "false";
        else if (lua_type(L, -2) == LUA_TSTRING) group->text = tw_lua_check_text(L, -2, "a group");
        else tw_lua_error(L, "a group is a string, an integer or a boolean, and not a %s", luaL_typename(L, -2));
    }
    qsort(groups, count, sizeof *groups, compare_groups);
    for (const Reported *group = groups; group < groups + count; group++) {
        char digits[24];
        tw_format_value(NULL, TW_I64, &(int64_t){group->number}, digits, sizeof digits);
        tw_report(call->batch, group->text ? group->text : digits, group->value);
    }
}

/* Its upvalue is the script's function. */
static int run_measure(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, 1);
    lua_call(L, 1, LUA_MULTRET);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    tw_lua_call *call = tw_lua_check_call(L, 1);
    if (lua_istable(L, 2)) report_groups(L, call, 2);
    else tw_report(call->batch, NULL, measured_value(L, 2));
    return 0;
}

static int world_measure(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "measure", "name count sum mean quantile q run where by every");
    tw_measure_desc desc = {.size = sizeof desc,
                            .name = tw_lua_text_key(L, 2, "name"),
                            .count = tw_lua_text_key(L, 2, "count"),
                            .sum = tw_lua_text_key(L, 2, "sum"),
                            .mean = tw_lua_text_key(L, 2, "mean"),
                            .quantile = tw_lua_text_key(L, 2, "quantile"),
                            .q = tw_lua_number_key(L, 2, "q"),
                            .where = tw_lua_text_key(L, 2, "where"),
                            .by = tw_lua_text_key(L, 2, "by"),
                            .every = tw_lua_integer_key(L, 2, "every", 1, INT64_MAX)};
    if (!desc.quantile != (tw_lua_get_key(L, 2, "q") == LUA_TNIL))
        tw_lua_error(L, "quantile and q go together, as in quantile = \"wealth.coins\", q = 0.9");
    int type = tw_lua_get_key(L, 2, "run"), function = lua_gettop(L);
    if (type != LUA_TNIL) {
        if (type != LUA_TFUNCTION) tw_lua_error(L, "run must be a function, not %s", luaL_typename(L, -1));
        lua_pushvalue(L, function);
        lua_pushcclosure(L, run_measure, 1);
        desc.run = tw_lua_keep_query(L, world, &desc.context);
    }
    tw_define_measure(world->w, &desc);
    tw_lua_check_defined(L, world);
    if (desc.run) tw_lua_add_system(L, world, function, &(tw_system_desc){.name = desc.name}, NULL);
    return 0;
}

static int world_measures(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    int64_t count = tw_measures_count(world->w);
    lua_newtable(L);
    for (int64_t i = 0; i < count; i++) {
        tw_measure_row row;
        tw_lua_check_status(L, world, tw_measures_read(world->w, i, 1, &row));
        lua_createtable(L, 0, 4);
        lua_pushinteger(L, row.tick);
        lua_setfield(L, -2, "tick");
        tw_lua_push_value(L, world, TW_SYMBOL, &row.name);
        lua_setfield(L, -2, "measure");
        tw_lua_push_value(L, world, TW_SYMBOL, &row.group);
        lua_setfield(L, -2, "group");
        lua_pushnumber(L, row.value);
        lua_setfield(L, -2, "value");
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int world_stopped(lua_State *L) {
    lua_pushboolean(L, tw_stopped(tw_lua_check_idle_world(L, 1)->w));
    return 1;
}

static int world_resume(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_status(L, world, tw_resume(world->w));
    return 0;
}

static int batch_stop(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    tw_stop(call->batch);
    tw_lua_check_batch(L, call);
    return 0;
}

const luaL_Reg tw_lua_measure_methods[] = {{"measure", world_measure},
                                           {"measures", world_measures},
                                           {"stopped", world_stopped},
                                           {"resume", world_resume},
                                           {NULL, NULL}};
const luaL_Reg tw_lua_batch_measure_methods[] = {{"stop", batch_stop}, {NULL, NULL}};
