/* The module's table. */
#include "binding.h"

int luaopen_tickwork(lua_State *L) {
    lua_newtable(L);
    lua_pushliteral(L, TW_VERSION);
    lua_setfield(L, -2, "version");
    return 1;
}
