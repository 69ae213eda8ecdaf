/* A lattice's random choices. They are counted for each entity, so that what one draws does not depend on what others
 * do. Rules make several for every entity, so the counts are kept here and not in a Lua table. */
#include "lattice.h"

/* A key's low bits come of its entity's slot, so the first place is seldom taken. */
static Tally *find_tally(Tally *tallies, size_t room, uint32_t call, uint64_t key) {
    size_t at = (size_t)key & (room - 1), step = (size_t)(key * 0x9E3779B97F4A7C15u >> 32) | 1;
    while (tallies[at].call == call && tallies[at].key != key) at = (at + step) & (room - 1);
    return &tallies[at];
}

static void grow_tallies(lua_State *L, LuaLattice *self, uint32_t call) {
    size_t room = self->tally_room ? 2 * self->tally_room : 256;
    Tally *grown = memset(lua_newuserdatauv(L, room * sizeof *grown, 0), 0, room * sizeof *grown);
    for (size_t i = 0; i < self->tally_room; i++)
        if (self->tallies[i].call == call) *find_tally(grown, room, call, self->tallies[i].key) = self->tallies[i];
    lua_setiuservalue(L, 1, LATTICE_TALLIES);
    self->tallies = grown;
    self->tally_room = room;
}

uint64_t tw_lua_lattice_draw(lua_State *L, LuaLattice *self, tw_entity entity) {
    tw_lua_world *world = self->world;
    const uint64_t key = tw_entity_key(world->w, entity);
    if (!world->call) {
        Draw draw = tw_lua_next_draw(L, world, tw_lua_host_stream(world, "(lattice)"), TW_LUA_SINGLE_DRAWS);
        return tw_random_u64(draw.stream, key, draw.number);
    }
    /* A tally has 31 bits of its call's number, so all are dropped before those come round again. */
    const uint32_t call = (uint32_t)world->calls | 0x80000000u;
    if (self->tally_call != world->calls) {
        if (self->tally_call >> 31 != world->calls >> 31) self->tally_room = 0;
        self->tally_call = world->calls;
        self->tally_count = 0;
        self->stream = tw_mix(world->call->batch->random ^ tw_symbol_of(self->shape->name).id);
    }
    if (2 * self->tally_count >= self->tally_room) grow_tallies(L, self, call);
    Tally *tally = find_tally(self->tallies, self->tally_room, call, key);
    if (tally->call != call) {
        *tally = (Tally){key, call, 0};
        self->tally_count++;
    }
    if (tally->taken == UINT32_MAX) tw_lua_error(L, "more than 2^32 draws were taken in one call; use more systems");
    return tw_random_u64(self->stream, key, tally->taken++);
}
