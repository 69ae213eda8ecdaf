/* The values of `lua` fields on their way through a load. */
#ifndef TW_LUA_PLAIN_H
#define TW_LUA_PLAIN_H

#include "objects.h"

/* tw_lua_decode, but each entity is a stand-in for its handle after the load. Returns whether any handle changed. */
bool tw_lua_decode_migrated(lua_State *L, tw_lua_world *world, const tw_migration *m, const char *bytes, size_t size);
/* tw_lua_encode, for a table with such stand-ins. Entity objects do not outlive the load, and are written as null. */
void tw_lua_encode_migrated(lua_State *L, tw_lua_world *world, tw_migration *m);

#endif
