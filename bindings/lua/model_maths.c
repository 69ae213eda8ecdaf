/* A model's `math`: the portable functions, and random numbers that need no saved state. */
#include "model.h"

#include <math.h>

static double argument(lua_State *L) { return luaL_checknumber(L, 1); }

static int give(lua_State *L, double x) {
    lua_pushnumber(L, x);
    return 1;
}

/* The other side of a right triangle whose hypotenuse is 1. The product keeps its precision near the ends. */
static double other_leg(double x) { return sqrt((1 - x) * (1 + x)); }

static int math_sin(lua_State *L) { return give(L, tw_sin_f64(argument(L))); }
static int math_cos(lua_State *L) { return give(L, tw_cos_f64(argument(L))); }
static int math_tan(lua_State *L) { return give(L, tw_sin_f64(argument(L)) / tw_cos_f64(argument(L))); }
static int math_asin(lua_State *L) { return give(L, tw_atan2_f64(argument(L), other_leg(argument(L)))); }
static int math_acos(lua_State *L) { return give(L, tw_atan2_f64(other_leg(argument(L)), argument(L))); }
static int math_atan(lua_State *L) { return give(L, tw_atan2_f64(argument(L), luaL_optnumber(L, 2, 1))); }
static int math_exp(lua_State *L) { return give(L, tw_exp_f64(argument(L))); }

/* As in stock Lua, math.log(1000, 10) is exactly 3: scripts take its floor. */
static int math_log(lua_State *L) {
    double x = argument(L);
    if (lua_isnoneornil(L, 2)) return give(L, tw_log_f64(x));
    double base = luaL_checknumber(L, 2), quotient = tw_log_f64(x) / tw_log_f64(base), whole = floor(quotient + 0.5);
    return give(L, tw_pow_f64(base, whole) == x ? whole : quotient);
}

#define POWER_BASE "tickwork.power_base"

static int raise_to_power(lua_State *L) {
    luaL_checkudata(L, 1, POWER_BASE);
    lua_getiuservalue(L, 1, 1);
    double base = lua_tonumber(L, -1), power = lua_tonumber(L, 2);
    if (lua_isnumber(L, 2)) return give(L, power == 2 ? base * base : tw_pow_f64(base, power));
    lua_pushvalue(L, 2);
    lua_arith(L, LUA_OPPOW);
    return 1;
}

int tw_lua_power_base(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__pow", raise_to_power}, {NULL, NULL}};
    lua_settop(L, 1);
    if (!lua_isnumber(L, 1)) return 1;
    lua_newuserdatauv(L, 0, 1);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    tw_lua_new_class(L, POWER_BASE, metamethods);
    lua_setmetatable(L, -2);
    return 1;
}

/* Each call of a system counts its own draws, so a tick gets the same numbers however the world came to it. */
static uint64_t next_bits(lua_State *L) {
    tw_lua_script *script = tw_lua_script_of(L);
    if (script->settings) return tw_random_u64(script->stream, script->draws++, 0);
    tw_lua_call *call = script->world ? script->world->call : NULL;
    if (!call) tw_lua_error(L, "math.random has no seed yet; call it in set_up or in a system");
    return tw_random_u64(tw_mix(~call->batch->random), call->draws++, 0);
}

/* Uniform in [0, most]. */
static uint64_t draw_up_to(lua_State *L, uint64_t most) {
    uint64_t mask = most ? UINT64_MAX >> __builtin_clzll(most) : 0, bits;
    do bits = next_bits(L) & mask;
    while (bits > most);
    return bits;
}

static int math_random(lua_State *L) {
    int count = lua_gettop(L);
    if (count == 0) return give(L, (double)(next_bits(L) >> 11) * 0x1p-53);
    if (count > 2) tw_lua_error(L, "math.random takes at most two integers");
    lua_Integer least = count == 2 ? luaL_checkinteger(L, 1) : 1, most = luaL_checkinteger(L, count);
    if (count == 1 && most == 0) { /* as in stock Lua, all 64 bits */
        least = LUA_MININTEGER;
        most = LUA_MAXINTEGER;
    }
    luaL_argcheck(L, least <= most, count, "interval is empty");
    uint64_t drawn = (uint64_t)least + draw_up_to(L, (uint64_t)most - (uint64_t)least);
    lua_pushinteger(L, (lua_Integer)drawn);
    return 1;
}

void tw_lua_push_model_maths(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"sin", math_sin},   {"cos", math_cos}, {"tan", math_tan}, {"asin", math_asin},     {"acos", math_acos},
        {"atan", math_atan}, {"exp", math_exp}, {"log", math_log}, {"random", math_random}, {NULL, NULL}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
}
