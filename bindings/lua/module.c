/* The module's table, and the methods of worlds and batches. */
#include "objects.h"

#if LUA_VERSION_NUM != 504 || LUA_VERSION_RELEASE_NUM < 50404
#error "Tickwork needs Lua 5.4.4 or a later 5.4: before that, a function cannot tell that a finalizer has called it"
#endif

static const char module_key[] = "tickwork.module";

static void push_methods(lua_State *L, const luaL_Reg *const *lists) {
    lua_newtable(L);
    for (; *lists; lists++) luaL_setfuncs(L, *lists, 0);
}

int luaopen_tickwork(lua_State *L) {
    luaL_checkversion(L);
    if (lua_getfield(L, LUA_REGISTRYINDEX, module_key) == LUA_TTABLE) return 1;
    lua_newtable(L);
    lua_pushliteral(L, TW_VERSION);
    lua_setfield(L, -2, "version");
    lua_pushcfunction(L, tw_lua_new_world);
    lua_setfield(L, -2, "world");
    push_methods(
        L, (const luaL_Reg *const[]){
               tw_lua_world_methods,   tw_lua_reference_methods,    tw_lua_schema_methods, tw_lua_template_methods,
               tw_lua_system_methods,  tw_lua_history_methods,      tw_lua_entity_methods, tw_lua_spawn_methods,
               tw_lua_select_methods,  tw_lua_tree_methods,         tw_lua_groups_methods, tw_lua_timers_methods,
               tw_lua_pipes_methods,   tw_lua_lattice_methods,      tw_lua_find_methods,   tw_lua_network_methods,
               tw_lua_draw_methods,    tw_lua_distribution_methods, tw_lua_ref_methods,    tw_lua_move_methods,
               tw_lua_measure_methods, tw_lua_look_methods,         tw_lua_region_methods, NULL});
    push_methods(L, (const luaL_Reg *const[]){tw_lua_batch_methods, tw_lua_batch_reference_methods,
                                              tw_lua_batch_spawn_methods, tw_lua_batch_select_methods,
                                              tw_lua_batch_tree_methods, tw_lua_batch_draw_methods,
                                              tw_lua_batch_distribution_methods, tw_lua_batch_ref_methods,
                                              tw_lua_batch_move_methods, tw_lua_batch_measure_methods, NULL});
    tw_lua_open_columns(L);
    tw_lua_open_batch(L);
    lua_pop(L, 1);
    tw_lua_open_world(L);
    lua_pop(L, 1);
    tw_lua_open_scale(L);
    tw_lua_order_pairs(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, module_key);
    return 1;
}
