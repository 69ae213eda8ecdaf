/* Whose random numbers a call asks for, and which draw they are. */
#ifndef TW_LUA_DRAWS_H
#define TW_LUA_DRAWS_H

#include "column.h"

typedef struct Drawing {
    tw_lua_call *call; /* with which the result ends; NULL between ticks */
    Draw draw;
    bool single; /* it is for `key`, and gives a plain value */
    uint64_t key;
    int64_t count;
    const uint64_t *keys; /* unless it is single. NULL stands for 1 to `count`. */
} Drawing;

/* Each reads the batch or the world at 1, who draws at `who`, and the draw after that. With `single`, `who` is one key,
 * by default 0. They may leave values on the stack. */
Drawing tw_lua_batch_drawing(lua_State *L, int who, bool single);
Drawing tw_lua_world_drawing(lua_State *L, int who, bool single);

#endif
