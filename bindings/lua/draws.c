/* Random numbers for scripts. A call that names no draw takes the next one of a stream apart, so it is independent of
 * every other. A single number counts the calls for its key, so that what one entity draws does not depend on what
 * others do. Columns have the same bits as in Python. */
#include "draws.h"

static Draw counted_draw(lua_State *L, uint64_t stream, tw_lua_draws kind, int64_t number) {
    if (number > UINT32_MAX) tw_lua_error(L, "more than 2^32 draws were taken in one tick; give each a number");
    return (Draw){tw_mix(stream + 1 + kind), (uint32_t)number};
}

Draw tw_lua_next_draw(lua_State *L, tw_lua_world *world, uint64_t stream, tw_lua_draws kind) {
    if (world->call) return counted_draw(L, stream, kind, world->call->counted[kind]++);
    if (world->drawn.tick != tw_tick(world->w)) world->drawn = (tw_lua_drawn){.tick = tw_tick(world->w)};
    return counted_draw(L, stream, kind, world->drawn.count++);
}

static Draw check_draw(lua_State *L, int index, uint64_t stream) {
    return (Draw){stream, (uint32_t)tw_lua_check_integer(L, index, "the draw", 0, INT32_MAX)};
}

static uint64_t check_key(lua_State *L, int index, tw_lua_world *world) {
    if (!lua_isuserdata(L, index)) return (uint64_t)tw_lua_check_integer(L, index, "the key", INT64_MIN, INT64_MAX);
    tw_entity entity = tw_lua_check_handle(L, index, world, "the key");
    if (!world->call) return tw_entity_key(world->w, entity);
    uint64_t key = tw_random_key(world->call->batch, entity);
    tw_lua_check_batch(L, world->call);
    return key;
}

static Draw next_draw_of_key(lua_State *L, uint64_t stream, uint64_t key) {
    if (lua_getiuservalue(L, 1, TW_LUA_CALL_DRAWS) == LUA_TNIL) {
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_setiuservalue(L, 1, TW_LUA_CALL_DRAWS);
    }
    lua_rawgeti(L, -1, (lua_Integer)key);
    lua_Integer taken = lua_tointeger(L, -1);
    lua_pushinteger(L, taken + 1);
    lua_rawseti(L, -3, (lua_Integer)key);
    return counted_draw(L, stream, TW_LUA_SINGLE_DRAWS, taken);
}

static int batch_random(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    uint64_t key = check_key(L, 2, call->world);
    uint64_t stream = call->batch->random;
    Draw draw = lua_isnoneornil(L, 3) ? next_draw_of_key(L, stream, key) : check_draw(L, 3, stream);
    lua_pushnumber(L, tw_random_f64(draw.stream, key, draw.number));
    return 1;
}

uint64_t tw_lua_host_stream(tw_lua_world *world, const char *name) {
    world->variables.set_up_drew |= !world->variables.restore;
    return tw_random_stream(tw_world_about(world->w)->seed, tw_tick(world->w), tw_lua_own_name(world, name).text);
}

static int world_random(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    uint64_t key = check_key(L, 2, world);
    uint64_t stream = tw_lua_host_stream(world, "(lua)");
    Draw draw =
        lua_isnoneornil(L, 3) ? tw_lua_next_draw(L, world, stream, TW_LUA_SINGLE_DRAWS) : check_draw(L, 3, stream);
    lua_pushnumber(L, tw_random_f64(draw.stream, key, draw.number));
    return 1;
}

static int push_randoms(lua_State *L, Term keys, Draw draw) {
    Term stream = integer_term((int64_t)draw.stream);
    return tw_lua_push_term(L, tw_lua_apply(L, OP_RANDOM, TW_F64, keys, stream, integer_term(draw.number)));
}

static Term own_keys(lua_State *L, tw_lua_call *call) {
    const tw_table_info *table = tw_table_about(call->world->w, call->batch->table);
    if (!table || table->policy != TW_RECYCLE) {
        /* A query gets a table in several batches, whose rows must not share keys. */
        Term before = integer_term(call->query ? call->batch->first : 0);
        return tw_lua_apply(L, OP_ADD, TW_I64, tw_lua_range(L, call, call->count), before, NO_TERM);
    }
    const uint64_t *keys = tw_random_keys(call->batch);
    tw_lua_check_batch(L, call);
    return tw_lua_borrow(L, call, TW_I64, call->count, keys);
}

/* All 64 bits of a u64 count, as in a child's key. */
static Term integer_keys(lua_State *L, Term given) {
    return given.type == TW_U64 ? tw_lua_convert(L, given, TW_I64) : tw_lua_narrow(L, given, TW_I64, "a key");
}

static Term check_keys(lua_State *L, int index, tw_lua_call *call) {
    Term given = tw_lua_check_column(L, index, "the keys", -1);
    if (given.type != TW_ENTITY) return integer_keys(L, given);
    void *values;
    Term keys = tw_lua_new_stored(L, tw_lua_shared_call(L, call, given.column->call), TW_I64, rows_of(given), &values);
    tw_random_keys_of(call->batch, rows_of(given), tw_lua_stored(L, given), values);
    tw_lua_check_batch(L, call);
    return keys;
}

/* One b:randoms(b.count) does what was meant. A second would repeat its numbers. */
static void refuse_second_count(lua_State *L, tw_lua_call *call) {
    /* Programs repeat small draws on purpose, and a table may dwindle to any of them. */
    enum { LEAST_COUNT = 10 };
    if (call->count < LEAST_COUNT || !lua_isnil(L, 3) || lua_tointeger(L, 2) != call->count) return;
    if (call->drew_by_count)
        tw_lua_error(L,
                     "b:randoms(%lld) came twice, and would give the same numbers: its argument is a draw, and no "
                     "count. Call b:randoms() for new numbers, or keep the first column in a variable",
                     (long long)call->count);
    call->drew_by_count = true;
}

static int batch_randoms(lua_State *L) {
    lua_settop(L, 3);
    tw_lua_call *call = tw_lua_columns_call(L);
    refuse_second_count(L, call);
    uint64_t stream = call->batch->random;
    Draw draw =
        lua_isnil(L, 2) ? tw_lua_next_draw(L, call->world, stream, TW_LUA_COLUMN_DRAWS) : check_draw(L, 2, stream);
    return push_randoms(L, lua_isnil(L, 3) ? own_keys(L, call) : check_keys(L, 3, call), draw);
}

static int world_randoms(lua_State *L) {
    lua_settop(L, 3);
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    Term keys = tw_lua_range(L, NULL, tw_lua_check_integer(L, 2, "the count", 0, TW_MAX_ROWS));
    uint64_t stream = tw_lua_host_stream(world, "(set-up)");
    Draw draw = lua_isnil(L, 3) ? tw_lua_next_draw(L, world, stream, TW_LUA_COLUMN_DRAWS) : check_draw(L, 3, stream);
    return push_randoms(L, keys, draw);
}

Drawing tw_lua_batch_drawing(lua_State *L, int who, bool single) {
    lua_settop(L, who + 1);
    tw_lua_call *call = tw_lua_columns_call(L);
    Drawing drawing = {.call = call, .count = 1};
    drawing.single = single || (lua_isuserdata(L, who) && !luaL_testudata(L, who, TW_LUA_COLUMN));
    if (drawing.single) {
        drawing.key = lua_isnil(L, who) ? 0 : check_key(L, who, call->world);
    } else if (lua_isnil(L, who)) {
        drawing.keys = tw_random_keys(call->batch);
        drawing.count = call->count;
        tw_lua_check_batch(L, call);
    } else if (!lua_isuserdata(L, who)) {
        drawing.count = tw_lua_check_integer(L, who, "the count", 0, TW_MAX_ROWS);
    } else {
        Term keys = check_keys(L, who, call);
        drawing.keys = tw_lua_stored(L, keys);
        drawing.count = rows_of(keys);
    }
    uint64_t stream = call->batch->random;
    drawing.draw = !lua_isnil(L, who + 1) ? check_draw(L, who + 1, stream)
                   : drawing.single       ? next_draw_of_key(L, stream, drawing.key)
                                          : tw_lua_next_draw(L, call->world, stream, TW_LUA_COLUMN_DRAWS);
    return drawing;
}

Drawing tw_lua_world_drawing(lua_State *L, int who, bool single) {
    lua_settop(L, who + 1);
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    Drawing drawing = {.count = 1, .single = single || lua_isnil(L, who) || lua_isuserdata(L, who)};
    if (!drawing.single) drawing.count = tw_lua_check_integer(L, who, "the count", 0, TW_MAX_ROWS);
    else if (!lua_isnil(L, who)) drawing.key = check_key(L, who, world);
    uint64_t stream = tw_lua_host_stream(world, "(set-up)");
    drawing.draw = lua_isnil(L, who + 1) ? tw_lua_next_draw(L, world, stream, TW_LUA_COLUMN_DRAWS)
                                         : check_draw(L, who + 1, stream);
    return drawing;
}

const luaL_Reg tw_lua_draw_methods[] = {{"random", world_random}, {"randoms", world_randoms}, {NULL, NULL}};
const luaL_Reg tw_lua_batch_draw_methods[] = {{"random", batch_random}, {"randoms", batch_randoms}, {NULL, NULL}};
