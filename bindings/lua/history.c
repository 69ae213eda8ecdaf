/* Snapshots, rollback, saves and recordings. */
#include "variables.h"

#include <stdlib.h>

#define SNAPSHOT "tickwork.snapshot"
/* What a save notes of the script. */
#define DRAWS_NOTE "tickwork.draws"
#define VARIABLES_NOTE "tickwork.lua_variables"

typedef struct Snapshot {
    tw_lua_world *world;
    tw_snapshot *state;
    tw_lua_drawn drawn;
} Snapshot;

/* Its user values: the world, and the next in the world's chain of collected snapshots. */
enum { SNAPSHOT_WORLD = 1, SNAPSHOT_NEXT };

/* The engine frees nothing during a tick, when the collector may well run. So this leaves it to the next snapshot. */
static int snapshot_collect(lua_State *L) {
    lua_getiuservalue(L, 1, SNAPSHOT_WORLD);
    lua_getiuservalue(L, 2, TW_LUA_GARBAGE);
    lua_setiuservalue(L, 1, SNAPSHOT_NEXT);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 2, TW_LUA_GARBAGE);
    return 0;
}

static void free_collected(lua_State *L, const tw_lua_world *world) {
    while (lua_getiuservalue(L, 1, TW_LUA_GARBAGE) == LUA_TUSERDATA) {
        Snapshot *snapshot = lua_touserdata(L, -1);
        tw_snapshot_free(world->w, snapshot->state);
        snapshot->state = NULL;
        lua_getiuservalue(L, -1, SNAPSHOT_NEXT);
        lua_setiuservalue(L, 1, TW_LUA_GARBAGE);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static Snapshot *check_snapshot(lua_State *L, const tw_lua_world *world) {
    Snapshot *snapshot = luaL_checkudata(L, 2, SNAPSHOT);
    if (snapshot->world != world) tw_lua_error(L, "the snapshot is of another world");
    return snapshot;
}

static int world_snapshot(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", snapshot_collect}, {NULL, NULL}};
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    lua_settop(L, 2);
    if (lua_isnil(L, 2)) {
        *(Snapshot *)lua_newuserdatauv(L, sizeof(Snapshot), SNAPSHOT_NEXT) = (Snapshot){.world = world};
        lua_pushvalue(L, 1);
        lua_setiuservalue(L, -2, SNAPSHOT_WORLD);
        tw_lua_new_class(L, SNAPSHOT, metamethods);
        lua_setmetatable(L, -2);
        lua_replace(L, 2);
    }
    Snapshot *snapshot = check_snapshot(L, world);
    free_collected(L, world);
    tw_lua_check_status(L, world, tw_snapshot_take(world->w, &snapshot->state));
    snapshot->drawn = world->drawn;
    return 1;
}

/* `variables` is a save's note, or NULL. */
static void went_back(lua_State *L, tw_lua_world *world, tw_lua_drawn drawn, const char *variables) {
    world->epoch++;
    world->drawn = drawn;
    tw_lua_expect_variables(L, world, variables);
    /* The program may look at once at a table that a field shares with one of its variables. */
    if (world->variables.systems) tw_lua_settle_held(L, world);
}

static void reseed(lua_State *L, tw_lua_world *world, int64_t seed) {
    tw_lua_check_status(L, world, tw_reseed(world->w, (uint64_t)seed));
    world->drawn.count = 0;
}

static int world_reseed(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    reseed(L, world, tw_lua_check_integer(L, 2, "the seed", INT64_MIN, INT64_MAX));
    return 0;
}

/* False if the descriptor at that index has no seed. */
static bool seed_key(lua_State *L, int index, int64_t *seed) {
    *seed = tw_lua_integer_key(L, index, "seed", INT64_MIN, INT64_MAX);
    return tw_lua_get_key(L, index, "seed") != LUA_TNIL;
}

static int world_restore(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    const Snapshot *snapshot = check_snapshot(L, world);
    int64_t seed = 0;
    bool has_options = !lua_isnoneornil(L, 3);
    if (has_options) tw_lua_check_keys(L, 3, "restore", "seed");
    bool reseeds = has_options && seed_key(L, 3, &seed);
    tw_lua_check_status(L, world, tw_restore(world->w, snapshot->state));
    went_back(L, world, snapshot->drawn, NULL);
    world->drawn_when_kept = world->drawn;
    if (reseeds) reseed(L, world, seed);
    return 0;
}

static int world_keep_ticks(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    int64_t ticks = tw_lua_check_integer(L, 2, "the number of ticks", 0, TW_MAX_KEPT_TICKS);
    tw_lua_check_status(L, world, tw_keep_ticks(world->w, ticks));
    world->drawn_when_kept = world->drawn;
    return 0;
}

static int world_rollback(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    int64_t tick = tw_lua_check_integer(L, 2, "the tick", 0, INT64_MAX);
    if (tw_oldest_tick(world->w) < 0) tw_lua_error(L, "no tick is kept; call w:keep_ticks first");
    tw_lua_check_status(L, world, tw_rollback(world->w, tick));
    went_back(L, world, world->drawn_when_kept, NULL);
    return 0;
}

static int world_oldest_tick(lua_State *L) {
    int64_t tick = tw_oldest_tick(tw_lua_check_idle_world(L, 1)->w);
    if (tick < 0) lua_pushnil(L);
    else lua_pushinteger(L, tick);
    return 1;
}

static int world_save(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_world *w = world->w;
    const char *path = tw_lua_check_text(L, 2, "the path"), *variables = tw_lua_push_changed_variables(L, world);
    bool drew = world->drawn.tick == tw_tick(w) && world->drawn.count;
    const char *draws = drew ? lua_pushfstring(L, "%I", (LUA_INTEGER)world->drawn.count) : NULL;
    tw_status status = variables ? tw_set_note(w, VARIABLES_NOTE, variables) : TW_OK;
    if (status == TW_OK && draws) status = tw_set_note(w, DRAWS_NOTE, draws);
    if (status == TW_OK) status = tw_save(w, path);
    if (variables) tw_set_note(w, VARIABLES_NOTE, NULL);
    if (draws) tw_set_note(w, DRAWS_NOTE, NULL);
    tw_lua_check_status(L, world, status);
    return 0;
}

static int push_note(lua_State *L) {
    lua_pushstring(L, lua_touserdata(L, 1));
    return 1;
}

/* Pushes the file's note of variables, or nil. Nothing here may raise while the file is open. */
static int64_t load_file(lua_State *L, tw_lua_world *world, const char *path, tw_load_state_desc *desc) {
    tw_lua_check_status(L, world, tw_file_open(world->w, path, &desc->file));
    const tw_world *noted = tw_file_world(desc->file);
    int64_t draws = tw_note(noted, DRAWS_NOTE) ? strtoll(tw_note(noted, DRAWS_NOTE), NULL, 10) : 0;
    lua_pushcfunction(L, push_note);
    lua_pushlightuserdata(L, (void *)tw_note(noted, VARIABLES_NOTE));
    bool pushed = lua_pcall(L, 1, 1, 0) == LUA_OK;
    /* A tick that is no keyframe is replayed to, so systems may run. */
    world->variables.went_back = true;
    world->L = L;
    tw_status status = pushed ? tw_load_state(world->w, desc) : TW_OK;
    world->L = world->main;
    tw_file_close(desc->file);
    if (!pushed) lua_error(L);
    tw_lua_check_status(L, world, status);
    return draws < 0 || draws > UINT32_MAX ? 0 : draws;
}

static int world_load(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    if (lua_type(L, 2) == LUA_TSTRING) {
        lua_createtable(L, 0, 1);
        lua_pushvalue(L, 2);
        lua_setfield(L, -2, "path");
        lua_replace(L, 2);
    }
    tw_lua_check_keys(L, 2, "load", "path tick renames allow_loss seed");
    tw_load_state_desc desc = {.size = sizeof desc,
                               .tick = tw_lua_integer_key(L, 2, "tick", TW_LAST_TICK, INT64_MAX),
                               .renames = tw_lua_text_key(L, 2, "renames"),
                               .allow_loss = tw_lua_text_key(L, 2, "allow_loss")};
    if (!desc.tick && tw_lua_get_key(L, 2, "tick") != LUA_TNIL) desc.tick = TW_TICK_ZERO;
    int64_t seed;
    bool reseeds = seed_key(L, 2, &seed);
    tw_lua_get_key(L, 2, "path");
    int64_t draws = load_file(L, world, tw_lua_check_text(L, -1, "the path"), &desc);
    world->loads++;
    went_back(L, world, (tw_lua_drawn){tw_tick(world->w), draws}, lua_tostring(L, -1));
    world->drawn_when_kept = world->drawn;
    if (reseeds) reseed(L, world, seed);
    return 0;
}

static int world_record(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "record", "path keyframe_every");
    tw_lua_check_status(L, world,
                        TW_RECORD(world->w, .path = tw_lua_text_key(L, 2, "path"),
                                  .keyframe_every = tw_lua_integer_key(L, 2, "keyframe_every", 1, INT64_MAX)));
    return 0;
}

static int world_stop_recording(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_status(L, world, tw_stop_recording(world->w));
    return 0;
}

static int world_replay(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "replay", "path start to");
    tw_lua_get_key(L, 2, "path");
    const char *path = tw_lua_check_text(L, -1, "path");
    int64_t start = tw_lua_integer_key(L, 2, "start", 0, INT64_MAX);
    int64_t to =
        tw_lua_get_key(L, 2, "to") == LUA_TNIL ? TW_LAST_TICK : tw_lua_check_integer(L, -1, "to", 0, INT64_MAX);
    tw_file *file;
    tw_lua_check_status(L, world, tw_file_open(world->w, path, &file));
    world->epoch++;
    world->drawn = (tw_lua_drawn){0};
    tw_lua_expect_variables(L, world, NULL);
    world->L = L;
    tw_status status = tw_replay(world->w, file, start, to);
    world->L = world->main;
    tw_file_close(file);
    tw_lua_check_status(L, world, status);
    return 0;
}

const luaL_Reg tw_lua_history_methods[] = {{"snapshot", world_snapshot}, {"restore", world_restore},
                                           {"reseed", world_reseed},     {"keep_ticks", world_keep_ticks},
                                           {"rollback", world_rollback}, {"oldest_tick", world_oldest_tick},
                                           {"save", world_save},         {"load", world_load},
                                           {"record", world_record},     {"stop_recording", world_stop_recording},
                                           {"replay", world_replay},     {NULL, NULL}};
