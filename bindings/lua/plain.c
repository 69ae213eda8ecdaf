/* Plain Lua data as bytes that depend on nothing but the data. docs/reference/files.md has the format.
 *
 * Keys are written in order: booleans, integers, floats, strings, entities. Tables are numbered as they are first met,
 * and a later meeting writes the number, so sharing and cycles survive. A table that a system's variable holds too is
 * preceded by its name, and is read back into that same table. */
#include "plain.h"
#include "variables.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { END, FALSE, TRUE, INTEGER, FLOAT, STRING, TABLE, SEEN, ENTITY, NAMED };

/* The table of fields and each field's table of entities come before the script's own. */
#define OUTER_TABLES 2
#define DEEPEST (OUTER_TABLES + DEEPEST_DATA)

/* Stands for an entity while a load is under way, when there can be no entity object for it yet. */
#define LOADED_HANDLE "tickwork.loaded_handle"

typedef struct Key {
    int tag;
    lua_Integer integer; /* or a string's length, or a handle */
    lua_Number number;
    const char *text;
    lua_Integer place; /* of the key in the list of keys and values */
} Key;

typedef struct Encoder {
    lua_State *L;
    tw_lua_world *world;
    tw_sink_fn *write;
    void *sink;
    bool loading; /* so entity objects are about to die */
    int seen;     /* on the stack: each table's number */
    lua_Integer tables;
    Entries *entries;    /* or NULL, unless one of them is being encoded; then: */
    int key;             /* on the stack */
    lua_Integer earlier; /* the tables that the other entries have numbered */
    int depth;
    Key path[DEEPEST];
} Encoder;

static void add_path(const Encoder *encoder, luaL_Buffer *buffer) {
    for (int i = OUTER_TABLES; i < encoder->depth; i++) {
        const Key *key = &encoder->path[i];
        char step[48], number[32];
        tw_format_value(NULL, TW_F64, &key->number, number, sizeof number);
        if (key->tag == STRING) (void)snprintf(step, sizeof step, ".%.40s", key->text);
        else if (key->tag == INTEGER) (void)snprintf(step, sizeof step, "[%lld]", key->integer);
        else if (key->tag == FLOAT) (void)snprintf(step, sizeof step, "[%s]", number);
        else if (key->tag == ENTITY) (void)snprintf(step, sizeof step, "[an entity]");
        else (void)snprintf(step, sizeof step, "[%s]", key->tag == TRUE ? "true" : "false");
        luaL_addstring(buffer, luaL_bufflen(buffer) > 200 ? "..." : step);
        if (luaL_bufflen(buffer) > 202) break;
    }
}

static _Noreturn void refuse(const Encoder *encoder, const char *why, const char *type) {
    lua_State *L = encoder->L;
    tw_entity entity = {(uint64_t)encoder->path[1].integer};
    char owner[LONGEST_PATH] = "the resource";
    if (!tw_is_null(entity)) tw_format_value(encoder->world->w, TW_ENTITY, &entity, owner, sizeof owner);
    luaL_Buffer path;
    luaL_buffinit(L, &path);
    add_path(encoder, &path);
    luaL_pushresult(&path);
    lua_pushfstring(L, "%s%s of %s %s%s, which cannot be saved or hashed", encoder->path[0].text, lua_tostring(L, -1),
                    owner, why, type);
    lua_error(L);
    __builtin_unreachable();
}

/* A tag, and for the tags that have one a word, lowest byte first. */
static void put(const Encoder *encoder, int tag, uint64_t word) {
    unsigned char bytes[9] = {(unsigned char)tag};
    for (int i = 0; i < 8; i++) bytes[1 + i] = (unsigned char)(word >> 8 * i);
    encoder->write(encoder->sink, bytes, tag <= TRUE || tag == TABLE ? 1 : sizeof bytes);
}

static int compare_keys(const void *left, const void *right) {
    const Key *a = left, *b = right;
    if (a->tag != b->tag) return a->tag - b->tag;
    if (a->tag == FLOAT) return (a->number > b->number) - (a->number < b->number);
    int order =
        a->tag == STRING ? memcmp(a->text, b->text, (size_t)(a->integer < b->integer ? a->integer : b->integer)) : 0;
    return order ? order : (a->integer > b->integer) - (a->integer < b->integer);
}

/* Keys without a handle could not be put in order, nor told apart. */
static Key describe_entity_key(const Encoder *encoder) {
    lua_State *L = encoder->L;
    tw_entity entity;
    const tw_entity *loaded = luaL_testudata(L, -1, LOADED_HANDLE);
    if (loaded) entity = *loaded;
    else if (!tw_lua_test_entity(L, -1, encoder->world, &entity))
        refuse(encoder, "has a key that is ",
               luaL_testudata(L, -1, TW_LUA_ENTITY) ? "an entity of another world" : "a userdata");
    else if (tw_is_null(entity) && !encoder->loading)
        refuse(encoder, "has a key that is ", "an entity which a load or a rollback has ended");
    return (Key){.tag = ENTITY, .integer = (lua_Integer)entity.bits};
}

/* Of the key at the top of the stack. */
static Key describe_key(const Encoder *encoder) {
    lua_State *L = encoder->L;
    switch (lua_type(L, -1)) {
    case LUA_TBOOLEAN: return (Key){.tag = lua_toboolean(L, -1) ? TRUE : FALSE};
    case LUA_TSTRING:
        return (Key){.tag = STRING, .integer = (lua_Integer)lua_rawlen(L, -1), .text = lua_tostring(L, -1)};
    case LUA_TNUMBER:
        if (lua_isinteger(L, -1)) return (Key){.tag = INTEGER, .integer = lua_tointeger(L, -1)};
        return (Key){.tag = FLOAT, .number = lua_tonumber(L, -1)};
    case LUA_TUSERDATA: return describe_entity_key(encoder);
    default: refuse(encoder, "has a key that is a ", luaL_typename(L, -1));
    }
}

/* Pushes a list of the keys and values of the table at the top of the stack, which no finalizer can change. A field
 * that holds nothing is left out: whether it once did is not state. */
static lua_Integer push_entries(const Encoder *encoder) {
    lua_State *L = encoder->L;
    lua_Integer count = 0;
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, -3);) {
        if (!encoder->depth) {
            lua_pushnil(L);
            bool empty = !lua_next(L, -2);
            lua_pop(L, empty ? 1 : 2);
            if (empty) continue;
        }
        lua_pushvalue(L, -2);
        lua_rawseti(L, -4, 2 * count + 1);
        lua_rawseti(L, -3, 2 * count++ + 2);
    }
    return count;
}

static void put_value(Encoder *encoder);

static bool has_behaviour(lua_State *L) {
    if (!lua_getmetatable(L, -1)) return false;
    lua_pop(L, 1);
    return !tw_lua_is_settings(L, -1);
}

static void put_name(const Encoder *encoder) {
    lua_State *L = encoder->L;
    if (!tw_lua_push_name(L, encoder->world)) return;
    if (encoder->entries) encoder->entries->met_name = true;
    put(encoder, NAMED, lua_rawlen(L, -1));
    encoder->write(encoder->sink, lua_tostring(L, -1), lua_rawlen(L, -1));
    lua_pop(L, 1);
}

static void note_sharing(const Encoder *encoder, lua_Integer number) {
    lua_State *L = encoder->L;
    lua_rawgeti(L, encoder->entries->owners, number);
    lua_pushboolean(L, true);
    lua_rawset(L, encoder->entries->sharing);
    lua_pushvalue(L, encoder->key);
    lua_pushboolean(L, true);
    lua_rawset(L, encoder->entries->sharing);
}

static void put_table(Encoder *encoder) {
    lua_State *L = encoder->L;
    lua_pushvalue(L, -1);
    lua_rawget(L, encoder->seen);
    lua_Integer number = lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (!number) put_name(encoder);
    else if (encoder->entries && number <= encoder->earlier) note_sharing(encoder, number);
    put(encoder, number ? SEEN : TABLE, (uint64_t)(number - encoder->earlier));
    if (number) return;
    if (has_behaviour(L)) refuse(encoder, "is a table with a metatable", "");
    if (encoder->depth == DEEPEST) refuse(encoder, lua_pushfstring(L, "is more than %d tables deep", DEEPEST_DATA), "");
    if (encoder->depth >= OUTER_TABLES) {
        lua_pushvalue(L, -1);
        lua_pushinteger(L, ++encoder->tables);
        lua_rawset(L, encoder->seen);
    }
    if (encoder->entries) {
        lua_pushvalue(L, encoder->key);
        lua_rawseti(L, encoder->entries->owners, encoder->tables);
    }
    lua_Integer count = push_entries(encoder);
    Key *keys = lua_newuserdatauv(L, (size_t)count * sizeof *keys, 0);
    for (lua_Integer i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, -2, 2 * i + 1);
        keys[i] = describe_key(encoder);
        keys[i].place = 2 * i + 1;
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    for (lua_Integer i = 0; i < 2 * count; i++, encoder->depth--) {
        encoder->path[encoder->depth++] = keys[i / 2];
        lua_rawgeti(L, -2, keys[i / 2].place + i % 2);
        put_value(encoder);
    }
    put(encoder, END, 0);
    lua_pop(L, 2);
}

/* Pops it. */
static void put_value(Encoder *encoder) {
    lua_State *L = encoder->L;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int type = lua_type(L, -1);
    tw_entity entity;
    if (type == LUA_TBOOLEAN) {
        put(encoder, lua_toboolean(L, -1) ? TRUE : FALSE, 0);
    } else if (lua_isinteger(L, -1)) {
        put(encoder, INTEGER, (uint64_t)lua_tointeger(L, -1));
    } else if (type == LUA_TNUMBER) {
        double number = lua_tonumber(L, -1);
        uint64_t bits = 0x7FF8000000000000u; /* processors differ in the NaN that they make */
        if (!isnan(number)) memcpy(&bits, &number, sizeof bits);
        put(encoder, FLOAT, bits);
    } else if (type == LUA_TSTRING) {
        put(encoder, STRING, lua_rawlen(L, -1));
        encoder->write(encoder->sink, lua_tostring(L, -1), lua_rawlen(L, -1));
    } else if (type == LUA_TTABLE) {
        put_table(encoder);
    } else if (tw_lua_test_entity(L, -1, encoder->world, &entity)) {
        put(encoder, ENTITY, encoder->loading ? 0 : entity.bits);
    } else if (luaL_testudata(L, -1, LOADED_HANDLE)) {
        put(encoder, ENTITY, ((const tw_entity *)lua_touserdata(L, -1))->bits);
    } else {
        bool foreign = luaL_testudata(L, -1, TW_LUA_ENTITY);
        refuse(encoder, foreign ? "is an entity of another world" : "is a ", foreign ? "" : lua_typename(L, type));
    }
    lua_pop(L, 1);
}

static void encode(lua_State *L, tw_lua_world *world, tw_sink_fn *write, void *sink, bool loading) {
    lua_newtable(L);
    Encoder encoder = {.L = L, .world = world, .write = write, .sink = sink, .loading = loading, .seen = lua_gettop(L)};
    lua_pushvalue(L, -2);
    put_value(&encoder);
    lua_pop(L, 1);
}

void tw_lua_encode(lua_State *L, tw_lua_world *world, tw_sink_fn *write, void *sink) {
    encode(L, world, write, sink, false);
}

void tw_lua_encode_migrated(lua_State *L, tw_lua_world *world, tw_migration *m) {
    encode(L, world, tw_migration_write, m, true);
}

Entries tw_lua_begin_entries(lua_State *L, tw_lua_world *world) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int top = lua_gettop(L);
    for (int i = 0; i < 3; i++) lua_newtable(L);
    lua_newuserdatauv(L, 128, 0);
    return (Entries){
        .world = world, .numbers = top + 1, .owners = top + 2, .sharing = top + 3, .buffer = top + 4, .L = L};
}

static void add_to_buffer(void *sink, const void *bytes, size_t size) {
    Entries *entries = sink;
    lua_State *L = entries->L;
    if (entries->size + size > lua_rawlen(L, entries->buffer)) {
        memcpy(lua_newuserdatauv(L, 2 * (entries->size + size), 0), lua_touserdata(L, entries->buffer), entries->size);
        lua_replace(L, entries->buffer);
    }
    memcpy((char *)lua_touserdata(L, entries->buffer) + entries->size, bytes, size);
    entries->size += size;
}

void tw_lua_encode_entry(Entries *entries, int key, const char *path, tw_entity owner) {
    lua_State *L = entries->L;
    Encoder encoder = {.L = L,
                       .world = entries->world,
                       .write = add_to_buffer,
                       .sink = entries,
                       .seen = entries->numbers,
                       .tables = entries->tables,
                       .entries = entries,
                       .key = key,
                       .earlier = entries->tables,
                       .depth = OUTER_TABLES,
                       .path = {{.text = path}, {.integer = (lua_Integer)owner.bits}}};
    entries->size = 0;
    if (lua_isnil(L, -1)) lua_pop(L, 1);
    else put_value(&encoder);
    entries->tables = encoder.tables;
    lua_pushlstring(L, lua_touserdata(L, entries->buffer), entries->size);
}

void tw_lua_encode_to_string(lua_State *L, tw_lua_world *world) {
    int table = lua_gettop(L);
    lua_newuserdatauv(L, 128, 0);
    Entries sink = {.buffer = table + 1, .L = L};
    lua_pushvalue(L, table);
    tw_lua_encode(L, world, add_to_buffer, &sink);
    lua_pushlstring(L, lua_touserdata(L, sink.buffer), sink.size);
    lua_replace(L, table);
    lua_settop(L, table);
}

typedef struct Decoder {
    lua_State *L;
    tw_lua_world *world;
    const unsigned char *at, *end;
    int seen; /* on the stack: the tables by number */
    lua_Integer tables;
    const tw_migration *migration; /* or NULL */
    bool aside;                    /* nothing outside the result is touched */
    bool moved;                    /* it has changed a handle */
} Decoder;

static void need(const Decoder *decoder, bool sound) {
    if (!sound) tw_lua_error(decoder->L, "the saved Lua values are damaged");
}

static const unsigned char *take(Decoder *decoder, uint64_t size) {
    need(decoder, size <= (uint64_t)(decoder->end - decoder->at));
    decoder->at += size;
    return decoder->at - size;
}

static void push_next(Decoder *decoder, int depth);

/* With a `name`, that is at the top of the stack, and the table takes its place. */
static void push_table(Decoder *decoder, int depth, bool name) {
    lua_State *L = decoder->L;
    need(decoder, depth < DEEPEST);
    if (name && decoder->world) {
        tw_lua_claim_name(L, decoder->world, decoder->aside);
    } else {
        lua_pop(L, name);
        lua_newtable(L);
        lua_pushvalue(L, -1);
    }
    if (depth >= OUTER_TABLES) {
        lua_pushvalue(L, -1);
        lua_rawseti(L, decoder->seen, ++decoder->tables);
    }
    lua_insert(L, -2);
    while (*take(decoder, 1) != END) {
        int tag = *--decoder->at;
        need(decoder, depth >= OUTER_TABLES ? tag <= STRING || tag == ENTITY : tag == (depth ? INTEGER : STRING));
        push_next(decoder, DEEPEST);
        push_next(decoder, depth + 1);
        lua_rawset(L, -3);
    }
    lua_pop(L, 1);
}

static void push_loaded_handle(Decoder *decoder, tw_entity saved) {
    tw_entity *handle = lua_newuserdatauv(decoder->L, sizeof *handle, 0);
    *handle = decoder->migration ? tw_migrate_handle(decoder->migration, saved) : saved;
    decoder->moved |= !tw_same(*handle, saved);
    luaL_newmetatable(decoder->L, LOADED_HANDLE);
    lua_setmetatable(decoder->L, -2);
}

static void push_next(Decoder *decoder, int depth) {
    lua_State *L = decoder->L;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int tag = *take(decoder, 1);
    need(decoder, tag != END && tag <= NAMED && (depth >= OUTER_TABLES || tag == TABLE));
    uint64_t word = 0;
    for (int i = 0; i < 8 && tag > TRUE && tag != TABLE; i++) word |= (uint64_t)*take(decoder, 1) << 8 * i;
    switch (tag) {
    case INTEGER: lua_pushinteger(L, (lua_Integer)word); break;
    case FLOAT: tw_lua_push_value(L, NULL, TW_F64, &word); break;
    case STRING: lua_pushlstring(L, (const char *)take(decoder, word), word); break;
    case TABLE: push_table(decoder, depth, false); break;
    case NAMED:
        lua_pushlstring(L, (const char *)take(decoder, word), word);
        need(decoder, *take(decoder, 1) == TABLE);
        push_table(decoder, depth, true);
        break;
    case SEEN: need(decoder, lua_rawgeti(L, decoder->seen, (lua_Integer)word) == LUA_TTABLE); break;
    case ENTITY:
        if (decoder->aside) push_loaded_handle(decoder, (tw_entity){word});
        else if (decoder->world) tw_lua_push_entity_object(L, decoder->world, (tw_entity){word});
        else lua_pushboolean(L, true);
        break;
    default: lua_pushboolean(L, tag == TRUE);
    }
}

static void decode(Decoder *decoder, const char *bytes, size_t size, int depth) {
    lua_newtable(decoder->L);
    decoder->seen = lua_gettop(decoder->L);
    decoder->at = (const unsigned char *)bytes;
    decoder->end = decoder->at + size;
    push_next(decoder, depth);
    need(decoder, decoder->at == decoder->end);
    lua_remove(decoder->L, -2);
}

void tw_lua_decode(lua_State *L, tw_lua_world *world, const char *bytes, size_t size) {
    decode(&(Decoder){.L = L, .world = world}, bytes, size, 0);
}

void tw_lua_decode_aside(lua_State *L, tw_lua_world *world, const char *bytes, size_t size) {
    decode(&(Decoder){.L = L, .world = world, .aside = true}, bytes, size, 0);
}

void tw_lua_decode_entry(lua_State *L, tw_lua_world *world, const char *bytes, size_t size) {
    if (size) decode(&(Decoder){.L = L, .world = world}, bytes, size, OUTER_TABLES);
    else lua_pushnil(L);
}

bool tw_lua_decode_migrated(lua_State *L, tw_lua_world *world, const tw_migration *m, const char *bytes, size_t size) {
    Decoder decoder = {.L = L, .world = world, .migration = m, .aside = true};
    decode(&decoder, bytes, size, 0);
    return decoder.moved;
}
