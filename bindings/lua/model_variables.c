/* A model's variables, as the state of the module "lua_variables". Only systems run after set-up, so whatever differs
 * from then is state. It stays out of the hash, which tells what a run has done to the world.
 *
 * The state is plain data: the seed of set-up, and by variable its digest after set-up (`starts`), and for each that
 * has changed either its value (`values`) or, if that is not plain data, its digest (`digests`). As with `lua` fields,
 * a load leaves the bytes, which are put to use when a system next runs. */
#include "model.h"
#include "plain.h"
#include "variables.h"

/* plain.c takes values by field and then by handle. This puts the value at the top of the stack in that form. */
static void box(lua_State *L) {
    lua_createtable(L, 0, 1);
    lua_createtable(L, 0, 1);
    lua_rotate(L, -3, -1);
    lua_rawseti(L, -2, 0);
    lua_setfield(L, -2, "variables");
}

static void unbox(lua_State *L) {
    if (tw_lua_get_key(L, -1, "variables") == LUA_TTABLE) lua_rawgeti(L, -1, 0);
    else lua_pushnil(L);
    lua_replace(L, -3);
    lua_pop(L, 1);
}

static void put_in_list(lua_State *L) {
    lua_createtable(L, 1, 0);
    lua_insert(L, -2);
    lua_rawseti(L, -2, 1);
}

typedef struct Bytes {
    char *start; /* NULL to count them */
    size_t size, room;
} Bytes;

static void add_bytes(void *sink, const void *bytes, size_t size) {
    Bytes *to = sink;
    if (to->start && size <= to->room - to->size) memcpy(to->start + to->size, bytes, size);
    to->size += size;
}

/* encode(world, value) gives a userdata of its bytes. */
static int encode(lua_State *L) {
    tw_lua_world *world = lua_touserdata(L, 1);
    box(L);
    Bytes bytes = {0};
    tw_lua_encode(L, world, add_bytes, &bytes);
    bytes = (Bytes){.start = lua_newuserdatauv(L, bytes.size, 0), .room = bytes.size};
    lua_insert(L, -2);
    tw_lua_encode(L, world, add_bytes, &bytes);
    lua_pop(L, 1);
    return 1;
}

/* Pushes the bytes of the variable's value inside that many lists, or nil if that is not plain data. */
static bool push_encoded(lua_State *L, tw_lua_world *world, int variable, int lists) {
    lua_pushcfunction(L, encode);
    lua_pushlightuserdata(L, world);
    tw_lua_get_variable(L, variable);
    for (; lists; lists--) put_in_list(L);
    int result = lua_pcall(L, 2, 1, 0);
    if (result == LUA_ERRMEM) lua_error(L);
    if (result == LUA_OK) return true;
    lua_pop(L, 1);
    lua_pushnil(L);
    return false;
}

/* The stack while the state is made or used. */
enum { LIST = 1, STATE, STARTS, VALUES, DIGESTS, HELD, VARIABLE, KEY };
/* The tables around a value in the state; the last is a list, since the value may be nil. */
#define VALUE_DEPTH 3
static const char *const parts[] = {"starts", "values", "digests"};

/* Whether a table without a name is both in the set at the top of the stack and in a `lua` field. Its two copies would
 * come back apart. HELD becomes the set of the fields' tables when that is first needed. */
static bool shares_with_fields(lua_State *L, tw_lua_world *world) {
    int set = lua_gettop(L);
    bool shares = false;
    if (!world->has_lua_fields || lua_isnil(L, set)) return false;
    for (lua_pushnil(L); !shares && lua_next(L, set); lua_settop(L, set + 1)) {
        lua_pop(L, 1);
        if (tw_lua_push_name(L, world)) continue;
        if (lua_isnil(L, HELD)) {
            tw_lua_push_world_value(L, world, TW_LUA_HELD);
            tw_lua_summarise(L, world);
            lua_replace(L, HELD);
        }
        lua_pushvalue(L, -1);
        shares = lua_istable(L, HELD) && lua_rawget(L, HELD) != LUA_TNIL;
    }
    lua_settop(L, set);
    return shares;
}

/* Pops a value into that part of the state, under the variable's key. */
static void put(lua_State *L, int part) { lua_setfield(L, part, lua_tostring(L, KEY)); }

/* Pushes the message for a variable that cannot be put back as it was. */
static void push_not_plain(lua_State *L, const tw_lua_world *world) {
    Summary now = tw_lua_summarise_variable(L, world, VARIABLE);
    if (now.has_entities)
        tw_lua_push_lost_entities(L, VARIABLE,
                                  ", and cannot be saved, as it is not plain data of its own; keep the entities in a "
                                  "table apart, with no functions, metatables or tables as keys");
    else if (now.has_progress) tw_lua_push_lost_progress(L, VARIABLE);
    else tw_lua_push_out_of_step(L, VARIABLE, "has changed, and cannot be saved, as it is not plain data of its own");
}

/* Whether a `lua` field or a variable that is plain data has one of the named tables in the set at the top of the
 * stack. A load fills such a table in place, which may put right all that has changed. */
static bool may_be_refilled(lua_State *L, tw_lua_world *world) {
    int set = lua_gettop(L), other = set + 1;
    bool shares = false;
    for (lua_Integer place = 0; !shares && lua_istable(L, set) && place <= (lua_Integer)lua_rawlen(L, LIST);
         place++, lua_settop(L, set)) {
        lua_rawgeti(L, LIST, place);
        if (!place) tw_lua_push_world_value(L, world, TW_LUA_HELD);
        else if (push_encoded(L, world, other, VALUE_DEPTH)) tw_lua_get_variable(L, other);
        tw_lua_summarise(L, world);
        int others = lua_gettop(L);
        if (!lua_istable(L, others)) continue;
        for (lua_pushnil(L); !shares && lua_next(L, set); lua_settop(L, others + 1)) {
            lua_copy(L, -2, -1);
            shares = tw_lua_push_name(L, world) && (lua_pop(L, 1), lua_rawget(L, others) != LUA_TNIL);
        }
    }
    lua_settop(L, set);
    return shares;
}

int tw_lua_find_obstacle(lua_State *L) {
    tw_lua_world *world = lua_touserdata(L, 1);
    lua_settop(L, 0);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    tw_lua_settle_held(L, world);
    if (tw_lua_push_world_value(L, world, TW_LUA_REFUSAL) == LUA_TSTRING) return 1;
    lua_settop(L, 0);
    tw_lua_push_variables(L, world);
    lua_settop(L, HELD);
    lua_Integer place = 0;
    for (const Variable *variable; (variable = tw_lua_next_variable(L, LIST, &place)); lua_settop(L, HELD)) {
        tw_lua_get_variable(L, VARIABLE);
        Summary now = tw_lua_summarise(L, world);
        if (now.digest == variable->digest && !now.has_entities) continue;
        if (!shares_with_fields(L, world) && push_encoded(L, world, VARIABLE, VALUE_DEPTH)) continue;
        lua_settop(L, VARIABLE + 1);
        if (!now.has_addresses && may_be_refilled(L, world)) continue;
        push_not_plain(L, world);
        return 1;
    }
    return 0;
}

static void save_variable(lua_State *L, tw_lua_world *world, const Variable *variable) {
    lua_pushinteger(L, (lua_Integer)variable->digest);
    if (world->variables.set_up_drew) put(L, STARTS);
    tw_lua_get_variable(L, VARIABLE);
    Summary now = tw_lua_summarise(L, world);
    /* A load ends every entity object, so a variable that has some is always saved. */
    if (now.digest == variable->digest && !now.has_entities) return;
    bool plain = !shares_with_fields(L, world) && push_encoded(L, world, VARIABLE, VALUE_DEPTH);
    if (plain) {
        tw_lua_get_variable(L, VARIABLE);
        put_in_list(L);
        put(L, VALUES);
    }
    /* No value has the digest 0. */
    lua_pushinteger(L, now.has_addresses ? 0 : (lua_Integer)now.digest);
    if (!plain || !now.has_entities) put(L, DIGESTS);
}

static int save_in_lua(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    tw_lua_world *world = errand->link->world;
    if (tw_lua_push_world_value(L, world, TW_LUA_SAVED_VARIABLES) == LUA_TSTRING) {
        errand->write(errand->sink, lua_tostring(L, -1), lua_rawlen(L, -1));
        return 0;
    }
    /* A new save would forget why the run cannot go on. */
    if (tw_lua_push_world_value(L, world, TW_LUA_REFUSAL) == LUA_TSTRING) lua_error(L);
    lua_settop(L, 0);
    tw_lua_push_variables(L, world);
    lua_newtable(L);
    for (int part = STARTS; part <= DIGESTS; part++) luaL_getsubtable(L, STATE, parts[part - STARTS]);
    lua_pushinteger(L, (lua_Integer)world->variables.set_up_seed);
    lua_setfield(L, STATE, "seed");
    lua_settop(L, HELD);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_Integer place = 0;
    for (const Variable *variable; (variable = tw_lua_next_variable(L, LIST, &place)); lua_settop(L, HELD)) {
        lua_getiuservalue(L, VARIABLE, VARIABLE_KEY);
        save_variable(L, world, variable);
    }
    lua_settop(L, STATE);
    box(L);
    tw_lua_encode(L, world, errand->write, errand->sink);
    return 0;
}

static void save(const void *state, tw_sink_fn *write, void *sink) {
    tw_lua_save_with(save_in_lua, state, write, sink);
}

static int load_in_lua(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    tw_lua_decode(L, NULL, errand->items, errand->count);
    tw_lua_push_world_object(L, errand->link->world);
    lua_pushlstring(L, errand->items, errand->count);
    lua_setiuservalue(L, -2, TW_LUA_SAVED_VARIABLES);
    lua_pushnil(L);
    lua_setiuservalue(L, -2, TW_LUA_REFUSAL);
    return 0;
}

static bool load(void *state, const void *bytes, size_t size) {
    return tw_lua_load_with(load_in_lua, state, bytes, size);
}

static int migrate_in_lua(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    if (tw_lua_decode_migrated(L, errand->link->world, errand->sink, errand->items, errand->count))
        tw_lua_encode_migrated(L, errand->link->world, errand->sink);
    else tw_migration_write(errand->sink, errand->items, errand->count);
    return 0;
}

static bool migrate(const void *state, const void *bytes, size_t size, tw_migration *m) {
    return tw_lua_migrate_with(migrate_in_lua, state, bytes, size, m);
}

static uint64_t no_hash(const void *state) {
    (void)state;
    return 0;
}

/* Pushes what that part of the state has for the variable. */
static int get(lua_State *L, int part) { return tw_lua_get_key(L, part, lua_tostring(L, KEY)); }

/* Without `is`, the reason is that it is not plain data. */
static void refuse(lua_State *L, tw_lua_world *world, const char *is) {
    tw_lua_push_world_object(L, world);
    if (is) tw_lua_push_out_of_step(L, VARIABLE, is);
    else push_not_plain(L, world);
    lua_setiuservalue(L, -2, TW_LUA_REFUSAL);
}

/* For a variable that had not changed when the state was saved. One that is not plain data may be put right by
 * another, with which it shares a table. */
static void start_again(lua_State *L, tw_lua_world *world, const Variable *variable, bool last_try) {
    if (get(L, VALUES) != LUA_TNIL || get(L, DIGESTS) != LUA_TNIL) return;
    if (tw_lua_summarise_variable(L, world, VARIABLE).digest == variable->digest) return;
    if (last_try) {
        refuse(L, world, NULL);
    } else if (lua_getiuservalue(L, VARIABLE, VARIABLE_START) == LUA_TUSERDATA) {
        tw_lua_decode(L, world, lua_touserdata(L, -1), lua_rawlen(L, -1));
        unbox(L);
        tw_lua_set_variable(L, VARIABLE);
    }
}

static void push_state(lua_State *L, tw_lua_world *world, bool for_use) {
    lua_settop(L, LIST);
    tw_lua_push_world_value(L, world, TW_LUA_SAVED_VARIABLES);
    tw_lua_decode(L, for_use ? world : NULL, lua_tostring(L, -1), lua_rawlen(L, -1));
    lua_replace(L, STATE);
    unbox(L);
    for (int part = STARTS; part <= DIGESTS; part++)
        if (!lua_istable(L, STATE) || tw_lua_get_key(L, STATE, parts[part - STARTS]) != LUA_TTABLE)
            tw_lua_error(L, "the saved Lua variables are damaged");
    lua_settop(L, HELD);
}

/* The tables of variables are filled in place, and may be shared. So what the state does not mention goes first, then
 * what it does, then the `lua` fields; only then can the result be checked. */
static int restore(lua_State *L) {
    tw_lua_world *world = lua_touserdata(L, 1);
    lua_settop(L, 0);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    tw_lua_push_variables(L, world);
    push_state(L, world, false);
    bool other_seed =
        tw_lua_get_key(L, STATE, "seed") && (uint64_t)lua_tointeger(L, -1) != world->variables.set_up_seed;
    lua_settop(L, HELD);
    lua_Integer place = 0;
    for (int pass = 0; pass < 2; pass++, place = 0) {
        for (const Variable *variable; (variable = tw_lua_next_variable(L, LIST, &place)); lua_settop(L, HELD)) {
            lua_getiuservalue(L, VARIABLE, VARIABLE_KEY);
            start_again(L, world, variable, pass == 1);
        }
    }
    push_state(L, world, true);
    for (; tw_lua_next_variable(L, LIST, &place); lua_settop(L, HELD)) {
        lua_getiuservalue(L, VARIABLE, VARIABLE_KEY);
        if (get(L, VALUES) != LUA_TTABLE) continue;
        lua_rawgeti(L, -1, 1);
        tw_lua_set_variable(L, VARIABLE);
    }
    tw_lua_decode_held(L, world);
    place = 0;
    for (const Variable *variable; (variable = tw_lua_next_variable(L, LIST, &place)); lua_settop(L, HELD)) {
        lua_getiuservalue(L, VARIABLE, VARIABLE_KEY);
        bool changed = get(L, DIGESTS) != LUA_TNIL;
        if (!changed && (!other_seed || get(L, VALUES) != LUA_TNIL || get(L, STARTS) == LUA_TNIL)) continue;
        uint64_t saved = (uint64_t)lua_tointeger(L, -1);
        Summary now = tw_lua_summarise_variable(L, world, VARIABLE);
        if (saved == now.digest || (!changed && saved == variable->digest)) continue;
        refuse(L, world,
               changed ? NULL : "has another value than in the saved run, which was set up with another seed");
    }
    tw_lua_push_world_object(L, world);
    lua_pushnil(L);
    lua_setiuservalue(L, -2, TW_LUA_SAVED_VARIABLES);
    return 0;
}

void tw_lua_save_variables(lua_State *L, tw_lua_world *world, bool set_up_drew) {
    world->variables.restore = restore;
    tw_lua_push_variables(L, world);
    int list = lua_gettop(L);
    lua_Integer place = 0;
    for (Variable *variable; (variable = tw_lua_next_variable(L, list, &place)); lua_pop(L, 1)) {
        variable->digest = tw_lua_summarise_variable(L, world, list + 1).digest;
        push_encoded(L, world, list + 1, 0);
        lua_setiuservalue(L, list + 1, VARIABLE_START);
    }
    lua_pop(L, 1);
    world->variables.set_up_seed = tw_world_about(world->w)->seed;
    world->variables.set_up_drew |= set_up_drew;
    if (!world->variables.systems) return;
    OwnName name = tw_lua_own_name(world, "lua_variables");
    tw_lua_check_status(L, world,
                        TW_MODULE(world->w, .name = name.text, .kind = "lua_variables", .state = world->link,
                                  .save = save, .load = load, .hash = no_hash, .migrate = migrate));
}
