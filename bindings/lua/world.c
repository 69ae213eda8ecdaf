/* The world's object: its life, its errors, its clock, and how the engine's callbacks get back into Lua. */
#include "variables.h"

#include <stdio.h>

/* In the registry: every world's object by its address, weakly; and a host's, strongly, by the tw_world. */
static const char worlds_key[] = "tickwork.worlds", hosted_key[] = "tickwork.hosted";

void tw_lua_push_world_object(lua_State *L, const tw_lua_world *world) {
    lua_getfield(L, LUA_REGISTRYINDEX, worlds_key);
    if (lua_rawgetp(L, -1, world) == LUA_TNIL) tw_lua_error(L, "the world is being collected");
    lua_remove(L, -2);
}

int tw_lua_push_world_value(lua_State *L, const tw_lua_world *world, int which) {
    tw_lua_push_world_object(L, world);
    int type = lua_getiuservalue(L, -1, which);
    lua_remove(L, -2);
    return type;
}

void tw_lua_check_open(lua_State *L, const tw_lua_world *world) {
    if (lua_gc(L, LUA_GCISRUNNING) < 0) tw_lua_error(L, "a finalizer cannot use a world");
    if (!world->w) tw_lua_error(L, "the world is closed");
}

tw_lua_world *tw_lua_check_world(lua_State *L, int index) {
    tw_lua_world *world = tw_lua_check_object(L, index, TW_LUA_WORLD);
    tw_lua_check_open(L, world);
    return world;
}

tw_lua_world *tw_lua_check_idle_world(lua_State *L, int index) {
    tw_lua_world *world = tw_lua_check_world(L, index);
    if (world->call || !tw_world_about(world->w))
        tw_lua_error(L, "the world is in a tick or a query; there, use the methods of the batch");
    return world;
}

/* Ownership is checked only when the plan is built, far from the line to blame. Returns unless Lua defined the system
 * with which the message starts. */
static void raise_at_system(lua_State *L, const tw_lua_world *world, const char *message) {
    static const char start[] = "system \"";
    if (strncmp(message, start, strlen(start)) != 0) return;
    const char *name = message + strlen(start);
    luaL_checkstack(L, 4, NULL);
    tw_lua_push_world_value(L, world, TW_LUA_FUNCTIONS);
    lua_pushlstring(L, name, strcspn(name, "\""));
    if (lua_rawget(L, -2) != LUA_TSTRING) return;
    lua_pushfstring(L, "%s%s", lua_tostring(L, -1), message);
    lua_error(L);
}

void tw_lua_check_status(lua_State *L, tw_lua_world *world, tw_status status) {
    if (status == TW_OK) {
        if (world->owned && !world->call) tw_lua_weigh(L, world);
        return;
    }
    Outcome outcome;
    (void)snprintf(outcome.message, sizeof outcome.message, "%s", tw_error(world->w));
    /* A script hears of each error at once, so none has to stick. */
    tw_clear_error(world->w);
    if (status == TW_ERR_OWNERSHIP) raise_at_system(L, world, outcome.message);
    tw_lua_error(L, "%s", outcome.message);
}

void tw_lua_check_defined(lua_State *L, tw_lua_world *world) {
    tw_lua_check_status(L, world, tw_world_status(world->w));
}

tw_table tw_lua_check_table(lua_State *L, tw_lua_world *world, const char *name) {
    tw_table table = tw_find_table(world->w, name);
    if (table.id) return table;
    tw_lua_guess guess = {.typed = name};
    const tw_table_info *each;
    for (int32_t i = 0; (each = tw_table_at(world->w, i)); i++) tw_lua_consider(&guess, each->name);
    tw_lua_error(L, "there is no table \"%.80s\"%s", name, guess.hint);
}

bool tw_lua_enter(const Link *link, lua_CFunction function, void *argument, Outcome *outcome) {
    lua_State *L = link->world ? link->world->L : NULL;
    if (!L || !lua_checkstack(L, 2)) {
        outcome->status = L ? TW_ERR_MEMORY : TW_ERR_STATE;
        (void)snprintf(outcome->message, sizeof outcome->message,
                       L ? "Lua's stack is full" : "its Lua state is closed");
        return false;
    }
    int top = lua_gettop(L);
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, argument);
    int result = tw_lua_pcall_in_c_locale(L, 1, 0);
    if (result != LUA_OK) {
        outcome->status = result == LUA_ERRMEM ? TW_ERR_MEMORY : TW_ERR_FAILED;
        (void)snprintf(outcome->message, sizeof outcome->message, "%s",
                       lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error without a message");
    }
    lua_settop(L, top);
    return result == LUA_OK;
}

void tw_lua_save_with(lua_CFunction function, const Link *link, tw_sink_fn *write, void *sink) {
    Outcome outcome;
    if (!tw_lua_enter(link, function, &(Errand){.link = link, .write = write, .sink = sink}, &outcome))
        tw_refuse_save(sink, "%s", outcome.message);
}

bool tw_lua_load_with(lua_CFunction function, const Link *link, const void *bytes, size_t size) {
    return tw_lua_migrate_with(function, link, bytes, size, NULL);
}

bool tw_lua_migrate_with(lua_CFunction function, const Link *link, const void *bytes, size_t size, tw_migration *m) {
    Outcome outcome;
    return tw_lua_enter(link, function, &(Errand){.link = link, .sink = m, .items = bytes, .count = size}, &outcome);
}

static void push_weak_table(lua_State *L, const char *mode) {
    lua_newtable(L);
    lua_newtable(L);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}

/* Pushes an object that has no world yet. */
static tw_lua_world *push_empty_object(lua_State *L) {
    tw_lua_world *world = lua_newuserdatauv(L, sizeof *world, TW_LUA_WORLD_VALUES);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    *world = (tw_lua_world){.main = lua_tothread(L, -1), .L = lua_tothread(L, -1)};
    lua_pop(L, 1);
    luaL_setmetatable(L, TW_LUA_WORLD);
    for (int which = TW_LUA_COMPONENTS; which < TW_LUA_GARBAGE; which++) {
        if (which == TW_LUA_ENTITIES) push_weak_table(L, "v");
        else if (which == TW_LUA_NAMES || which == TW_LUA_MARKS) push_weak_table(L, "k");
        else lua_newtable(L);
        lua_setiuservalue(L, -2, which);
    }
    lua_getfield(L, LUA_REGISTRYINDEX, worlds_key);
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, world);
    lua_pop(L, 1);
    return world;
}

static void let_go(tw_lua_world *world) {
    tw_world *w = world->w;
    if (world->link) world->link->world = NULL;
    world->link = NULL;
    world->w = NULL;
    if (world->owned) tw_world_free(w);
}

int tw_lua_new_world(lua_State *L) {
    if (lua_istable(L, 1) && tw_lua_get_key(L, 1, "world") == LUA_TFUNCTION)
        tw_lua_error(L, "call it with a dot, as tw.world { ... }");
    lua_settop(L, 1);
    if (lua_isnil(L, 1)) {
        lua_newtable(L);
        lua_replace(L, 1);
    }
    tw_lua_check_keys(L, 1, "world", "seed hz threads isa checked memory_limit");
    tw_world_desc desc = {.size = sizeof desc,
                          .seed = (uint64_t)tw_lua_integer_key(L, 1, "seed", INT64_MIN, INT64_MAX),
                          .hz = tw_lua_number_key(L, 1, "hz"),
                          .threads = (int32_t)tw_lua_integer_key(L, 1, "threads", 1, TW_MAX_THREADS),
                          .isa = (tw_isa)tw_lua_choice_key(L, 1, "isa", "auto scalar avx2 avx512 neon"),
                          .checked = tw_lua_boolean_key(L, 1, "checked"),
                          .memory_limit = tw_lua_integer_key(L, 1, "memory_limit", 0, INT64_MAX)};
    if (lua_gc(L, LUA_GCISRUNNING) < 0) tw_lua_error(L, "a finalizer cannot make a world");
    tw_lua_world *world = push_empty_object(L);
    world->owned = true;
    world->w = tw_world_new(&desc);
    world->link = tw_world_alloc(world->w, sizeof *world->link);
    tw_lua_check_defined(L, world);
    world->link->world = world;
    return 1;
}

static void host_freed_world(void *state) {
    Link *link = state;
    if (link->world) let_go(link->world);
    if (link->at_end) link->at_end(link->end_context);
}

void tw_lua_at_world_end(tw_lua_world *world, void (*at_end)(void *context), void *context) {
    world->link->at_end = at_end;
    world->link->end_context = context;
}

OwnName tw_lua_own_name(const tw_lua_world *world, const char *name) {
    OwnName own;
    (void)snprintf(own.text, sizeof own.text, "%s%s%s", world->mod ? world->mod : "", world->mod ? "_" : "", name);
    return own;
}

void tw_lua_push_world(lua_State *L, tw_world *w) { tw_lua_push_world_of(L, w, NULL); }

void tw_lua_push_world_of(lua_State *L, tw_world *w, const char *mod) {
    luaL_checkstack(L, 8, NULL);
    lua_pushcfunction(L, luaopen_tickwork);
    lua_call(L, 0, 0);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, hosted_key);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (((tw_lua_world *)lua_touserdata(L, -1))->w) continue;
        lua_pushnil(L);
        lua_rawsetp(L, -4, lua_touserdata(L, -3));
    }
    if (lua_rawgetp(L, -1, w) == LUA_TNIL) {
        lua_pop(L, 1);
        tw_lua_world *world = push_empty_object(L);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, w);
        Link *link = tw_world_alloc(w, sizeof *link);
        world->mod = mod;
        OwnName name = tw_lua_own_name(world, "lua");
        if (!link || TW_MODULE(w, .name = name.text, .kind = "lua", .state = link, .free = host_freed_world) != TW_OK)
            tw_lua_error(L, "the world cannot be given to Lua: %s", tw_error(w));
        link->world = world;
        world->link = link;
        world->w = w;
    }
    lua_remove(L, -2);
}

static int world_collect(lua_State *L) {
    let_go(lua_touserdata(L, 1));
    tw_lua_weigh(L, lua_touserdata(L, 1));
    return 0;
}

static int world_close(lua_State *L) {
    if (!((tw_lua_world *)tw_lua_check_object(L, 1, TW_LUA_WORLD))->w) return 0;
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    if (!world->owned) tw_lua_error(L, "the world belongs to the host, which closes it");
    tw_status status = tw_stop_recording(world->w);
    tw_lua_check_status(L, world, status);
    let_go(world);
    tw_lua_weigh(L, world);
    lua_pushnil(L);
    lua_setiuservalue(L, 1, TW_LUA_HELD);
    lua_newtable(L);
    lua_setiuservalue(L, 1, TW_LUA_NAMED);
    lua_newtable(L);
    lua_setiuservalue(L, 1, TW_LUA_CHANGES);
    return 0;
}

static int world_build(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_status(L, world, tw_build(world->w));
    return 0;
}

static int world_step(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    int64_t ticks = lua_isnoneornil(L, 2) ? 1 : tw_lua_check_integer(L, 2, "the number of ticks", 0, INT64_MAX);
    bool runs = ticks && world->variables.systems && tw_world_status(world->w) == TW_OK;
    if (runs) tw_lua_before_systems(L, world, tw_tick(world->w));
    world->L = L;
    world->variables.stepping = true;
    tw_status status = tw_step(world->w, ticks);
    world->variables.stepping = false;
    world->L = world->main;
    if (runs) tw_lua_after_systems(L, world, tw_tick(world->w) - (status == TW_OK));
    tw_lua_check_status(L, world, status);
    return 0;
}

static int world_tick(lua_State *L) {
    lua_pushinteger(L, tw_tick(tw_lua_check_world(L, 1)->w));
    return 1;
}

static int world_reloading(lua_State *L) {
    lua_pushboolean(L, tw_reloading(tw_lua_check_world(L, 1)->w));
    return 1;
}

static int world_hash(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    uint64_t hash = tw_hash(world->w);
    if (!hash) tw_lua_check_status(L, world, tw_error_status(world->w));
    lua_pushinteger(L, (lua_Integer)hash);
    return 1;
}

static tw_table table_argument(lua_State *L, tw_lua_world *world) {
    return tw_lua_check_table(L, world, tw_lua_check_text(L, 2, "the table's name"));
}

static int world_rows(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    lua_pushinteger(L, tw_rows(world->w, table_argument(L, world)));
    return 1;
}

static int world_sort(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_status(L, world, tw_sort(world->w, table_argument(L, world)));
    return 0;
}

static int world_clear(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_status(L, world, tw_clear(world->w, table_argument(L, world)));
    return 0;
}

const luaL_Reg tw_lua_world_methods[] = {{"close", world_close},         {"build", world_build},
                                         {"step", world_step},           {"tick", world_tick},
                                         {"hash", world_hash},           {"rows", world_rows},
                                         {"sort", world_sort},           {"clear", world_clear},
                                         {"reloading", world_reloading}, {NULL, NULL}};

void tw_lua_open_world(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", world_collect}, {"__close", world_close}, {NULL, NULL}};
    push_weak_table(L, "v");
    lua_setfield(L, LUA_REGISTRYINDEX, worlds_key);
    tw_lua_new_class(L, TW_LUA_WORLD, metamethods);
    lua_pushvalue(L, -2);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}
