/* An entity is one read. A getter's load is atomic, so the compiler cannot lift it out of these loops. */
#include "config_workloads.h"

#include <tickwork/config.h>
#include <tickwork/lua.h>

#include <lauxlib.h>

#define DESIGN_KEYS(K)                                                                                                 \
    TW_KEY(K, int, health, "units.knight.health")                                                                      \
    TW_KEY(K, float, gravity, "world.physics.gravity")                                                                 \
    TW_KEY(K, bool, shadows, "video.effects.shadows")                                                                  \
    TW_KEY(K, string, greeting, "text.english.greeting")                                                               \
    TW_KEY_1(K, float, max_speed, "prototypes.#.max_speed")
TW_CONFIG_KEYS(design, DESIGN_KEYS)

enum { KEYS = 4, PROTOTYPES = 64 };

/* The root table stays at index 1, which spares Lua's side a lookup. */
static lua_State *open_design(void) {
    lua_State *L = luaL_newstate();
    require(L && !luaL_dostring(L, "local prototypes = {}\n"
                                   "for i = 1, 64 do prototypes[i] = { max_speed = i / 4, mass = i } end\n"
                                   "return { units = { knight = { health = 120, armour = 3 } },\n"
                                   "  world = { physics = { gravity = 9.8, drag = 0.1 } }, prototypes = prototypes,\n"
                                   "  video = { effects = { shadows = true } },\n"
                                   "  text = { english = { greeting = 'hello' } } }"),
            "Lua could not make the design");
    return L;
}

RULE uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void finish(Job *job, uint64_t sum, tw_config *c, lua_State *L) {
    require(!c || tw_config_status(c) == TW_OK, tw_config_error(c));
    answer_with(job, &sum, sizeof sum);
    tw_config_free(c);
    lua_close(L);
}

void run_config_cached(Job *job) {
    lua_State *L = open_design();
    tw_config *c = TW_CONFIG(.keys = design_keys(), .source = tw_lua_config_source(L, 1));
    uint64_t sum = 0;
    while (next_round(job))
        for (int64_t left = job->count; left > 0; left -= KEYS)
            sum += (uint64_t)design_health(c) + bits_of(design_gravity(c)) + design_shadows(c) +
                   (uint64_t)*design_greeting(c);
    finish(job, sum, c, L);
}

RULE lua_State *chain(lua_State *L, const char *first, const char *second, const char *third) {
    lua_settop(L, 1);
    lua_getfield(L, 1, first);
    lua_getfield(L, 2, second);
    lua_getfield(L, 3, third);
    return L;
}

void run_config_getfield(Job *job) {
    lua_State *L = open_design();
    uint64_t sum = 0;
    while (next_round(job))
        for (int64_t left = job->count; left > 0; left -= KEYS) {
            sum += (uint64_t)lua_tointeger(chain(L, "units", "knight", "health"), 4);
            sum += bits_of((float)lua_tonumber(chain(L, "world", "physics", "gravity"), 4));
            sum += (uint64_t)lua_toboolean(chain(L, "video", "effects", "shadows"), 4);
            sum += (uint64_t)*lua_tostring(chain(L, "text", "english", "greeting"), 4);
        }
    finish(job, sum, NULL, L);
}

void run_prototype_cached(Job *job) {
    lua_State *L = open_design();
    tw_config *c = TW_CONFIG(.keys = design_keys(), .source = tw_lua_config_source(L, 1));
    const int32_t *order = shuffled(job->count);
    uint64_t sum = 0;
    while (next_round(job))
        for (int64_t i = 0, count = job->count; i < count; i++)
            sum += bits_of(design_max_speed(c, 1 + (order[i] & (PROTOTYPES - 1))));
    finish(job, sum, c, L);
}

void run_prototype_getfield(Job *job) {
    lua_State *L = open_design();
    const int32_t *order = shuffled(job->count);
    uint64_t sum = 0;
    while (next_round(job))
        for (int64_t i = 0, count = job->count; i < count; i++) {
            lua_getfield(L, 1, "prototypes");
            lua_geti(L, 2, 1 + (order[i] & (PROTOTYPES - 1)));
            lua_getfield(L, 3, "max_speed");
            sum += bits_of((float)lua_tonumber(L, 4));
            lua_settop(L, 1);
        }
    finish(job, sum, NULL, L);
}
