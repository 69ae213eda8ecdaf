/* How the inspector draws a table. */
#include "objects.h"

static int world_look(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "look", "table shape colour by width");
    const tw_look_desc desc = {.size = sizeof desc,
                               .table = tw_lua_text_key(L, 2, "table"),
                               .shape = tw_lua_text_key(L, 2, "shape"),
                               .colour = tw_lua_text_key(L, 2, "colour"),
                               .by = tw_lua_text_key(L, 2, "by"),
                               .width = tw_lua_number_key(L, 2, "width")};
    tw_define_look(world->w, &desc);
    tw_lua_check_defined(L, world);
    return 0;
}

const luaL_Reg tw_lua_look_methods[] = {{"look", world_look}, {NULL, NULL}};
