/* What the searches of a batch (column_space.c) and of one probe (grid.c) share. */
#ifndef TW_LUA_SEARCH_H
#define TW_LUA_SEARCH_H

#include "column.h"

/* The grid that the argument at 2 names, which the system has declared. */
const tw_grid_info *tw_lua_check_grid(lua_State *L, tw_lua_call *call);
/* A list of a number for each axis. */
void tw_lua_check_axes(lua_State *L, int index, const tw_grid_info *grid, const char *what, double out[3]);
/* The key `box` of the options at `index`, kept in `room`; NULL if there is none. */
const double *tw_lua_box_key(lua_State *L, int index, const tw_grid_info *grid, double room[3]);
/* Adds b:use_grid to the table at the top of the stack. */
void tw_lua_add_batch_grids(lua_State *L);

#endif
