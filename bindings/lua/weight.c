/* The collector cannot see the engine's memory, and in its generational mode a step never reaches an old world. So the
 * worlds' bytes are totalled here, and a full collection is made whenever all memory has doubled since the last. */
#include "objects.h"

#define LEAST_GROWTH ((int64_t)16 << 20)

typedef struct Scale {
    int64_t total;
    int64_t least; /* of the totals since the last collection */
} Scale;

static Scale *scale_of(lua_State *L) {
    lua_getfield(L, LUA_REGISTRYINDEX, "tickwork.scale");
    Scale *scale = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return scale;
}

void tw_lua_open_scale(lua_State *L) {
    *(Scale *)lua_newuserdatauv(L, sizeof(Scale), 0) = (Scale){0};
    lua_setfield(L, LUA_REGISTRYINDEX, "tickwork.scale");
}

void tw_lua_weigh(lua_State *L, tw_lua_world *world) {
    const tw_world_info *info = world->w ? tw_world_about(world->w) : NULL;
    int64_t growth = (info ? info->bytes : 0) - world->bytes;
    if (!growth || (world->w && !info) || !lua_checkstack(L, 2)) return;
    Scale *scale = scale_of(L);
    world->bytes += growth;
    scale->total += growth;
    if (scale->total < scale->least) scale->least = scale->total;
    if (growth < 0 || lua_gc(L, LUA_GCISRUNNING) <= 0) return;
    if (scale->total - scale->least < scale->least + 1024 * (int64_t)lua_gc(L, LUA_GCCOUNT) + LEAST_GROWTH) return;
    lua_gc(L, LUA_GCCOLLECT);
    scale->least = scale->total;
}
