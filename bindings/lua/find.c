/* Finding entities by a condition. */
#include "objects.h"

#define USUAL_ROOM 1024

/* Most searches find few. One that finds more runs again, which costs little beside making that many objects. */
static int world_find(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    const tw_condition_desc desc = {.size = sizeof desc,
                                    .where = tw_lua_check_text(L, 2, "a condition"),
                                    .table = lua_isnoneornil(L, 3) ? NULL : tw_lua_check_text(L, 3, "a table")};
    tw_entity *found = NULL;
    int64_t count = USUAL_ROOM;
    for (int64_t room = 0; count > room;) {
        room = count;
        found = lua_newuserdatauv(L, (size_t)room * sizeof *found, 0);
        tw_lua_check_status(L, world, tw_find(world->w, &desc, room, found, &count));
    }
    lua_createtable(L, count < INT32_MAX ? (int)count : 0, 0);
    for (int64_t i = 0; i < count; i++) {
        tw_lua_push_entity(L, world, found[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

const luaL_Reg tw_lua_find_methods[] = {{"find", world_find}, {NULL, NULL}};
