/* Reads design data from Lua tables through the config cache, and reloads it. */
#include "keys.h"

#include <tickwork/lua.h>

#include <lauxlib.h>
#include <lualib.h>

#include <stdio.h>

static const char MONDAY[] = "local belt = { __index = { max_speed = 2 } }\n"
                             "return { title = 'Belts', prototypes = { [17] = setmetatable({}, belt) } }";
static const char TUESDAY[] = "return { title = 'Belts', prototypes = { [17] = { max_speed = 3 } } }";

/* A script that fails leaves its message, which a config refuses as it is no table. */
static tw_config_source *design(lua_State *L, const char *script) {
    if (luaL_dostring(L, script) != LUA_OK) fprintf(stderr, "%s\n", lua_tostring(L, -1));
    tw_config_source *source = tw_lua_config_source(L, -1);
    lua_settop(L, 0);
    return source;
}

int main(void) {
    lua_State *L = luaL_newstate();
    if (!L) return 1;
    luaL_openlibs(L);

    tw_config *c = TW_CONFIG(.keys = game_keys(), .source = design(L, MONDAY));
    printf("%s: %d lives, speed %g\n", game_title(c), game_lives(c), game_max_speed(c, 17));
    tw_config_reload(c, design(L, TUESDAY));
    float speed = game_max_speed(c, 17);
    if (tw_config_status(c) != TW_OK) fprintf(stderr, "%s\n", tw_config_error(c));
    tw_config_free(c);

    lua_close(L);
    return speed == 3 ? 0 : 1;
}
