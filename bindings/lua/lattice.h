/* A lattice's Lua object, for the files that have its methods. Lua numbers cells from 1, as it does rows. */
#ifndef TW_LUA_LATTICE_H
#define TW_LUA_LATTICE_H

#include "column.h"

#include <tickwork/lattice.h>

/* How many draws a key has taken in the call of that number. */
typedef struct Tally {
    uint64_t key;
    uint32_t call, taken;
} Tally;

/* A world has one for each lattice. It serves between ticks and in systems, under their declarations. */
typedef struct LuaLattice {
    const char *mark;
    tw_lua_world *world;
    tw_lattice *for_host;
    const tw_lattice_info *shape;

    /* What the call of that number has been lent. */
    int64_t call;
    const tw_lattice *for_reader;
    tw_lattice *for_writer;

    Tally *tallies; /* a hash table */
    size_t tally_room, tally_count;
    int64_t tally_call;
    uint64_t stream;
} LuaLattice;

/* Its user values: the world, the names that it has been given, and the memory of `tallies`. */
enum { LATTICE_WORLD = 1, LATTICE_NAMES, LATTICE_TALLIES, LATTICE_VALUES = LATTICE_TALLIES };

/* ---- lattice.c. The object is at 1. ---- */

LuaLattice *tw_lua_check_lattice_object(lua_State *L);
/* The host's pointer, which gives the shape at any time. */
const tw_lattice *tw_lua_check_lattice(lua_State *L, tw_lua_world **world);
/* The pointer through which the running call, or else the host, may ask who is where. */
const tw_lattice *tw_lua_lattice_to_read(lua_State *L, LuaLattice *self);
/* A cell's number, or an entity or row for the cell where it stands, which `entity` then gets. */
tw_cell tw_lua_check_lattice_place(lua_State *L, LuaLattice *self, int index, tw_entity *entity);
/* The same, but it raises for an entity that is in no cell. */
tw_cell tw_lua_check_cell(lua_State *L, int index);
/* nil for TW_NO_CELL. Returns 1. */
int tw_lua_push_cell(lua_State *L, tw_cell cell);
/* Raises if a number follows the last argument, as when x and y are given for a cell. */
void tw_lua_refuse_coordinates(lua_State *L, int last);
int32_t tw_lua_optional_radius(lua_State *L, int index, int32_t otherwise);
/* The one of its tables that the value names. */
tw_table tw_lua_check_lattice_table(lua_State *L, const LuaLattice *self, int index);

/* ---- lattice_draws.c ---- */

/* Random bits from the entity's stream, or with the null handle from the call's, which no other draw has had. */
uint64_t tw_lua_lattice_draw(lua_State *L, LuaLattice *self, tw_entity entity);

/* ---- lattice_values.c ---- */

extern const luaL_Reg tw_lua_lattice_value_methods[];

/* ---- cells.c ---- */

extern const luaL_Reg tw_lua_cells_methods[];

#endif
