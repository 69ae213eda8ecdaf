#define _POSIX_C_SOURCE 200809L
#include "still_workloads.h"

#include "ecosystem_workloads.h"
#include "history_workloads.h"

#include <lauxlib.h>
#include <tickwork/lua.h>
#include <unistd.h>

#define CHANGES 100 /* in a tick */
#define KEPT_TICKS 8

typedef struct Map {
    tw_world *w;
    int64_t count;
    tw_entity *tiles;
    lua_State *L; /* NULL, or with a function of a tile's number and a value on top of its stack */
} Map;

typedef struct Tile {
    float height;
    uint8_t kind, owner;
} Tile;

/* With its handle and its record, a tile has 22 bytes. */
static Map new_map(const Job *job) {
    Map map = {.w = TW_WORLD(.threads = job->threads), .count = job->count};
    map.tiles = allocate(map.count, sizeof *map.tiles);
    tw_layout tile = tw_component(map.w, "tile", "height:f32 kind:u8 owner:u8");
    tw_table table = TW_TABLE(map.w, .name = "tiles", .components = "tile", .capacity = map.count);
    Tile *values = allocate(map.count, sizeof *values);
    for (uint32_t i = 0; i < map.count; i++)
        values[i] = (Tile){uniform(i, 1, 0, SIDE), (uint8_t)(scramble(i, 2) % 8), (uint8_t)(scramble(i, 3) % 4)};
    check(map.w, tw_spawn_many(map.w, table, map.count, tile, values, map.tiles));
    check(map.w, tw_build(map.w));
    return map;
}

static Map new_lua_map(const Job *job) {
    static const char script[] =
        "local w, count = ...\n"
        "w:component('tile', 'state:lua')\n"
        "w:table { name = 'tiles', components = 'tile' }\n"
        "local tiles = {} -- every 16th: an object for each would swell the state that memory is measured against\n"
        "for i = 0, count - 1 do\n"
        "  local tile = w:spawn('tiles', { tile = { state = { gold = i } } })\n"
        "  if i % 16 == 0 then tiles[i // 16] = tile end\n"
        "end\n"
        "return function(i, gold) tiles[i // 16].tile.state = { gold = gold } end";
    Map map = {.w = TW_WORLD(.threads = job->threads), .count = job->count, .L = luaL_newstate()};
    require(map.L && luaL_loadstring(map.L, script) == LUA_OK, "cannot start Lua");
    luaL_requiref(map.L, "tickwork", luaopen_tickwork, 0);
    lua_pop(map.L, 1);
    tw_lua_push_world(map.L, map.w);
    lua_pushinteger(map.L, map.count);
    if (lua_pcall(map.L, 2, 1, 0) != LUA_OK) fail(lua_tostring(map.L, -1));
    check(map.w, tw_build(map.w));
    return map;
}

static void change_and_step(const Map *map) {
    uint32_t tick = (uint32_t)tw_tick(map->w);
    tw_layout height = map->L ? TW_NO_LAYOUT : TW_LAYOUT(map->w, .fields = "tile.height");
    for (uint32_t i = 0; i < CHANGES; i++) {
        int64_t tile = scramble(i, tick + 9) % map->count;
        if (map->L) {
            lua_pushvalue(map->L, -1);
            lua_pushinteger(map->L, tile);
            lua_pushinteger(map->L, tick);
            if (lua_pcall(map->L, 2, 0, 0) != LUA_OK) fail(lua_tostring(map->L, -1));
        } else {
            check(map->w, tw_set(map->w, map->tiles[tile], height, &(float){(float)tick}));
        }
    }
    check(map->w, tw_step(map->w, 1));
}

static double bytes_in_use(const Map *map) {
    if (map->L) lua_gc(map->L, LUA_GCCOLLECT);
    return (double)tw_world_about(map->w)->bytes + (map->L ? 1024.0 * lua_gc(map->L, LUA_GCCOUNT) : 0);
}

static void kept_ticks(Job *job, Map map) {
    report(job, "state", bytes_in_use(&map));
    check(map.w, tw_keep_ticks(map.w, KEPT_TICKS));
    while (next_round(job)) change_and_step(&map);
    report(job, "held", bytes_in_use(&map));
    /* The answer agrees with that of the snapshots only if the ticks were really kept. */
    check(map.w, tw_rollback(map.w, job->rounds - 1));
    answer_with_hash(job, map.w);
}
void run_still_kept_ticks(Job *job) { kept_ticks(job, new_map(job)); }
void run_still_lua_kept_ticks(Job *job) { kept_ticks(job, new_lua_map(job)); }

static void snapshots(Job *job, Map map) {
    tw_snapshot *snapshot = NULL;
    while (next_round(job)) {
        check(map.w, tw_snapshot_take(map.w, &snapshot));
        change_and_step(&map);
    }
    check(map.w, tw_restore(map.w, snapshot));
    answer_with_hash(job, map.w);
}
void run_still_snapshots(Job *job) { snapshots(job, new_map(job)); }
void run_still_lua_snapshots(Job *job) { snapshots(job, new_lua_map(job)); }

static void hashes(Job *job, Map map) {
    int64_t start = now_ns();
    answer_with_hash(job, map.w);
    report(job, "first", (double)(now_ns() - start));
    while (next_round(job)) {
        change_and_step(&map);
        answer_with_hash(job, map.w);
    }
}
void run_still_hashes(Job *job) { hashes(job, new_map(job)); }
void run_still_lua_hashes(Job *job) { hashes(job, new_lua_map(job)); }

void run_still_keyframes(Job *job) {
    Map map = new_map(job);
    Path path = scratch_file();
    int64_t start = now_ns();
    check(map.w, TW_RECORD(map.w, .path = path.text, .keyframe_every = 1));
    report(job, "first", (double)(now_ns() - start));
    while (next_round(job)) {
        change_and_step(&map);
        if (job->round == job->rounds - 1) check(map.w, tw_stop_recording(map.w));
    }
    report(job, "file_bytes", file_bytes(&path));
    uint64_t hash = tw_hash(map.w);
    check(map.w, TW_LOAD_STATE(map.w, .path = path.text, .tick = TW_LAST_TICK));
    require(tw_hash(map.w) == hash, "the last keyframe does not hold the last state");
    unlink(path.text);
    answer_with_hash(job, map.w);
}
