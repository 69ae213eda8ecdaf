/* The values of `lua` fields as bytes: on their way through a load, and one at a time. */
#ifndef TW_LUA_PLAIN_H
#define TW_LUA_PLAIN_H

#include "objects.h"

/* tw_lua_decode, but each entity is a stand-in for its handle after the load. Returns whether any handle changed. */
bool tw_lua_decode_migrated(lua_State *L, tw_lua_world *world, const tw_migration *m, const char *bytes, size_t size);
/* tw_lua_encode, for a table with such stand-ins. Entity objects do not outlive the load, and are written as null. */
void tw_lua_encode_migrated(lua_State *L, tw_lua_world *world, tw_migration *m);

/* tw_lua_decode that touches nothing of the world's or the program's: entities are stand-ins, and named tables copies.
 */
void tw_lua_decode_aside(lua_State *L, tw_lua_world *world, const char *bytes, size_t size);

/* Encodes values one by one, and notes those that share a table. Each int is a place on the stack. */
typedef struct Entries {
    tw_lua_world *world;
    int numbers; /* by table: its number among all that have been met */
    int owners;  /* by that number: the key of the value in which it was first met */
    int sharing; /* the set of the keys whose values share a table. Their bytes are of no use. */
    int buffer;
    lua_Integer tables;
    size_t size; /* of the bytes in the buffer */
    bool met_name;
    lua_State *L;
} Entries;

/* Pushes the four values that it needs. */
Entries tw_lua_begin_entries(lua_State *L, tw_lua_world *world);
/* Replaces the value at the top of the stack with its bytes, which for nil are none. `key` is a place on the stack. */
void tw_lua_encode_entry(Entries *entries, int key, const char *path, tw_entity owner);
/* Pushes the value of such bytes. */
void tw_lua_decode_entry(lua_State *L, tw_lua_world *world, const char *bytes, size_t size);
/* tw_lua_encode, which replaces the table with a string. */
void tw_lua_encode_to_string(lua_State *L, tw_lua_world *world);

#endif
