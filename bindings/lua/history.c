/* Snapshots, rollback, saves and recordings. */
#include "objects.h"

#define SNAPSHOT "tickwork.snapshot"

typedef struct Snapshot {
    tw_lua_world *world;
    tw_snapshot *state;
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
    int64_t before = tw_world_about(world->w)->bytes;
    tw_lua_check_status(L, world, tw_snapshot_take(world->w, &snapshot->state));
    /* The collector cannot see the engine's memory, so it is told. */
    int64_t kilobytes = (tw_world_about(world->w)->bytes - before) / 1024;
    if (kilobytes > 0 && lua_gc(L, LUA_GCISRUNNING))
        lua_gc(L, LUA_GCSTEP, kilobytes < INT32_MAX ? (int)kilobytes : INT32_MAX);
    return 1;
}

static int went_back(lua_State *L, tw_lua_world *world, tw_status status) {
    tw_lua_check_status(L, world, status);
    world->epoch++;
    return 0;
}

static int world_restore(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    return went_back(L, world, tw_restore(world->w, check_snapshot(L, world)->state));
}

static int world_keep_ticks(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    int64_t ticks = tw_lua_check_integer(L, 2, "the number of ticks", 0, TW_MAX_KEPT_TICKS);
    tw_lua_check_status(L, world, tw_keep_ticks(world->w, ticks));
    return 0;
}

static int world_rollback(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    int64_t tick = tw_lua_check_integer(L, 2, "the tick", 0, INT64_MAX);
    if (tw_oldest_tick(world->w) < 0) tw_lua_error(L, "no tick is kept; call w:keep_ticks first");
    return went_back(L, world, tw_rollback(world->w, tick));
}

static int world_oldest_tick(lua_State *L) {
    int64_t tick = tw_oldest_tick(tw_lua_check_idle_world(L, 1)->w);
    if (tick < 0) lua_pushnil(L);
    else lua_pushinteger(L, tick);
    return 1;
}

static int world_save(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_status(L, world, tw_save(world->w, tw_lua_check_text(L, 2, "the path")));
    return 0;
}

static int loaded(lua_State *L, tw_lua_world *world, tw_status status) {
    world->loads += status == TW_OK;
    return went_back(L, world, status);
}

static int world_load(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    if (lua_type(L, 2) == LUA_TSTRING) return loaded(L, world, tw_load(world->w, tw_lua_check_text(L, 2, "the path")));
    tw_lua_check_keys(L, 2, "load", "path tick renames allow_loss");
    tw_load_state_desc desc = {.size = sizeof desc,
                               .path = tw_lua_text_key(L, 2, "path"),
                               .tick = tw_lua_integer_key(L, 2, "tick", TW_LAST_TICK, INT64_MAX),
                               .renames = tw_lua_text_key(L, 2, "renames"),
                               .allow_loss = tw_lua_text_key(L, 2, "allow_loss")};
    return loaded(L, world, tw_load_state(world->w, &desc));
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
    world->L = L;
    tw_status status = tw_replay(world->w, file, start, to);
    world->L = world->main;
    tw_file_close(file);
    tw_lua_check_status(L, world, status);
    return 0;
}

const luaL_Reg tw_lua_history_methods[] = {{"snapshot", world_snapshot},
                                           {"restore", world_restore},
                                           {"keep_ticks", world_keep_ticks},
                                           {"rollback", world_rollback},
                                           {"oldest_tick", world_oldest_tick},
                                           {"save", world_save},
                                           {"load", world_load},
                                           {"record", world_record},
                                           {"stop_recording", world_stop_recording},
                                           {"replay", world_replay},
                                           {NULL, NULL}};
