/* What has changed among the values of `lua` fields, so that a hash or a kept tick costs only that.
 *
 * Lua cannot tell when a table is written. So a value is "open" from when the script assigns it or reads a table from
 * it, and each update encodes the open values again and compares the bytes. One that is no table closes at that update.
 * A table closes once the collector shows that the script has no way left to any part of it (held_reach.c).
 *
 * Values that share a table never close. They are encoded together, as one more entry, so that they come back sharing.
 * The hash is a sum over the entries, and a step back lists the old bytes of those that changed. */
#include "held.h"
#include "plain.h"
#include "variables.h"

/* Encoding a byte takes about as long as a collection takes for this many bytes of the heap. */
#define HEAP_BYTES_PER_ENCODED 64
#define LEAST_IDLE_BYTES 16384

/* The tables in TW_LUA_CHANGES. The first three go by key: a handle's 8 bytes, and then a field's path. */
enum {
    OPEN = 1,  /* the bytes at the last update, which are none for no value */
    USED,      /* true, if the script has asked for it since then */
    OLD,       /* the bytes at the last `save_undo`, if they have changed */
    STEPS_BACK /* a list of what `undo` was given */
};

/* The key of the entry of all that is shared, and the bytes that stand for a value within it. */
static const char shared_key[] = "shared", within_shared[] = "\xFF";

static bool is_text(lua_State *L, int index, const char *text) {
    return lua_rawlen(L, index) == strlen(text) && strcmp(lua_tostring(L, index), text) == 0;
}

static const char *path_of(lua_State *L, int key) { return lua_tostring(L, key) + sizeof(tw_entity); }

static tw_entity owner_of(lua_State *L, int key) {
    tw_entity owner;
    memcpy(&owner, lua_tostring(L, key), sizeof owner);
    return owner;
}

static void push_key(lua_State *L, const char *path, tw_entity owner) {
    char key[sizeof owner + (size_t)LONGEST_PATH];
    size_t length = strlen(path);
    if (length >= (size_t)LONGEST_PATH) tw_lua_error(L, "the saved Lua values are damaged");
    memcpy(key, &owner, sizeof owner);
    memcpy(key + sizeof owner, path, length + 1);
    lua_pushlstring(L, key, sizeof owner + length);
}

/* Pushes one of those tables, and returns its place. */
static int push_part(lua_State *L, const tw_lua_world *world, int which) {
    tw_lua_push_world_value(L, world, TW_LUA_CHANGES);
    if (lua_rawgeti(L, -1, which) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, which);
    }
    lua_remove(L, -2);
    return lua_gettop(L);
}

/* Pops a table, or nil for an empty one. */
static void replace_part(lua_State *L, const tw_lua_world *world, int which) {
    tw_lua_push_world_value(L, world, TW_LUA_CHANGES);
    lua_insert(L, -2);
    lua_rawseti(L, -2, which);
    lua_pop(L, 1);
}

static void clear_part(lua_State *L, const tw_lua_world *world, int which) {
    lua_pushnil(L);
    replace_part(L, world, which);
}

/* Pushes table[key], and returns whether there is one. */
static bool get(lua_State *L, int table, int key) {
    lua_pushvalue(L, key);
    return lua_rawget(L, table) != LUA_TNIL;
}

static bool has(lua_State *L, int table, int key) {
    bool found = get(L, table, key);
    lua_pop(L, 1);
    return found;
}

/* Pops a value into table[key]. */
static void put(lua_State *L, int table, int key) {
    lua_pushvalue(L, key);
    lua_insert(L, -2);
    lua_rawset(L, table);
}

void tw_lua_may_change(lua_State *L, tw_lua_world *world, int store, const char *path, tw_entity owner) {
    if (!world->changes.tracking) return;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    push_key(L, path, owner);
    int key = lua_gettop(L), used = push_part(L, world, USED);
    if (!has(L, used, key)) {
        int open = push_part(L, world, OPEN);
        if (!has(L, open, key)) {
            Entries entries = tw_lua_begin_entries(L, world);
            tw_lua_push_stored(L, store, path, owner);
            tw_lua_encode_entry(&entries, key, path, owner);
            put(L, open, key);
        }
        lua_pushboolean(L, true);
        put(L, used, key);
    }
    lua_settop(L, key - 1);
}

void tw_lua_forget_changes(lua_State *L, tw_lua_world *world) {
    world->changes = (tw_lua_changes){.collecting = world->changes.collecting, .detached = true};
    for (int which = OPEN; which <= STEPS_BACK; which++) clear_part(L, world, which);
}

/* ---- Updating ---- */

static uint64_t mix_in(lua_State *L, int index, uint64_t hash) {
    size_t size;
    const char *bytes = lua_tolstring(L, index, &size);
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = tw_mix(hash + word + at + 1);
    }
    return tw_mix(hash + size);
}

static uint64_t hash_of(lua_State *L, int key, int bytes) {
    return lua_rawlen(L, bytes) && !is_text(L, bytes, within_shared) ? mix_in(L, bytes, mix_in(L, key, 0)) : 0;
}

/* Opens every value, as if it were new. */
static void open_all(lua_State *L, tw_lua_world *world, int store) {
    lua_newtable(L);
    int open = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, store); lua_pop(L, 1)) {
        for (lua_pushnil(L); lua_next(L, open + 2); lua_pop(L, 1)) {
            push_key(L, lua_tostring(L, open + 1), (tw_entity){(uint64_t)lua_tointeger(L, -2)});
            lua_pushliteral(L, "");
            lua_rawset(L, open);
        }
    }
    replace_part(L, world, OPEN);
    world->changes.hash = 0;
}

/* Pushes a table of the present bytes of the open entries. It raises for a value that is not plain data. */
static int push_present_bytes(lua_State *L, Entries *entries, int store, int open) {
    lua_newtable(L);
    int present = lua_gettop(L), key = present + 1;
    for (lua_pushnil(L); lua_next(L, open);) {
        lua_pop(L, 1);
        if (is_text(L, key, shared_key)) continue;
        tw_lua_push_stored(L, store, path_of(L, key), owner_of(L, key));
        tw_lua_encode_entry(entries, key, path_of(L, key), owner_of(L, key));
        put(L, present, key);
    }
    lua_newtable(L);
    int shared = lua_gettop(L);
    bool any = false;
    key = shared + 1;
    for (lua_pushnil(L); lua_next(L, entries->sharing); lua_pop(L, 1), any = true) {
        tw_lua_push_stored(L, store, path_of(L, key), owner_of(L, key));
        tw_lua_put_stored(L, shared, path_of(L, key), owner_of(L, key));
        lua_pushstring(L, within_shared);
        put(L, present, key);
    }
    if (any) tw_lua_encode_to_string(L, entries->world);
    else lua_pushliteral(L, "");
    lua_setfield(L, present, shared_key);
    lua_settop(L, present);
    return present;
}

/* Takes the differences into the hash and the way back, and closes the values that are no tables. */
static void take_differences(lua_State *L, tw_lua_world *world, int store, int open, int present) {
    int old = push_part(L, world, OLD), used = push_part(L, world, USED), still_open = used + 1;
    int key = used + 2, now = used + 3, before = used + 4;
    tw_lua_changes *changes = &world->changes;
    uint64_t hash = changes->hash;
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, present); lua_settop(L, key)) {
        if (!get(L, open, key)) {
            lua_pushliteral(L, "");
            lua_replace(L, before);
        }
        if (!lua_rawequal(L, before, now)) {
            hash += hash_of(L, key, now) - hash_of(L, key, before);
            lua_pushvalue(L, before);
            if (changes->collecting && changes->tracking && !has(L, old, key)) put(L, old, key);
        }
        bool is_shared_entry = is_text(L, key, shared_key);
        if (!is_shared_entry) tw_lua_push_stored(L, store, path_of(L, key), owner_of(L, key));
        if (!is_shared_entry && !lua_istable(L, -1)) continue;
        if (!is_shared_entry && !has(L, used, key)) changes->idle_bytes += (int64_t)lua_rawlen(L, now);
        lua_pushvalue(L, now);
        put(L, still_open, key);
    }
    replace_part(L, world, OPEN);
    changes->hash = hash;
    changes->tracking = true;
    lua_settop(L, old - 1);
}

/* Closes the values that the script has neither asked for since the last update, nor can reach. The table at `tables`
 * is a list of all that the open values hold, and that at `owners` has the key for each. */
static void close_unreachable(lua_State *L, tw_lua_world *world, int tables, int owners) {
    tw_lua_keep_reachable(L, world, tables);
    int used = push_part(L, world, USED), open = push_part(L, world, OPEN), key = open + 2;
    for (lua_pushnil(L); lua_next(L, tables); lua_pop(L, 1)) {
        lua_rawgeti(L, owners, lua_tointeger(L, -2));
        lua_pushboolean(L, true);
        lua_rawset(L, used);
    }
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, open); lua_settop(L, key))
        if (has(L, used, key) || is_text(L, key, shared_key) || is_text(L, key + 1, within_shared))
            put(L, open + 1, key);
    replace_part(L, world, OPEN);
    world->changes.idle_bytes = 0;
}

static bool is_worth_a_collection(lua_State *L, const tw_lua_changes *changes) {
    int64_t heap = 1024 * (int64_t)lua_gc(L, LUA_GCCOUNT);
    return changes->idle_bytes >= LEAST_IDLE_BYTES && changes->idle_bytes * HEAP_BYTES_PER_ENCODED >= heap && heap > 0;
}

/* Brings the hash and the way back up to date. If it raises, they are as they were. `sink` may be NULL. */
static void update(lua_State *L, tw_lua_world *world, void *sink) {
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    int top = lua_gettop(L), tables = top + 1, owners = top + 2, store = top + 3;
    tw_lua_push_variables(L, world);
    lua_newtable(L);
    bool is_loaded = tw_lua_push_world_value(L, world, TW_LUA_HELD) == LUA_TSTRING;
    if (is_loaded && !world->changes.tracking) {
        tw_lua_decode_aside(L, world, lua_tostring(L, store), lua_rawlen(L, store));
        lua_replace(L, store);
    }
    if (!is_loaded && sink) tw_lua_drop_detached(L, world, sink);
    if (lua_istable(L, store)) {
        if (!world->changes.tracking) open_all(L, world, store);
        Entries entries = tw_lua_begin_entries(L, world);
        int open = push_part(L, world, OPEN);
        take_differences(L, world, store, open, push_present_bytes(L, &entries, store, open));
        world->changes.has_names = entries.met_name;
        if (!is_loaded && is_worth_a_collection(L, &world->changes)) {
            lua_copy(L, owners, tables);
            lua_copy(L, entries.owners, owners);
            for (lua_pushnil(L); lua_next(L, entries.numbers); lua_pop(L, 1)) {
                lua_pushvalue(L, -2);
                lua_rawseti(L, tables, lua_tointeger(L, -2));
            }
            lua_settop(L, owners);
            close_unreachable(L, world, tables, owners);
        }
        clear_part(L, world, USED);
    }
    lua_settop(L, top);
}

/* ---- Going back. A step is the old hash, and then for each entry its key and its bytes, each after its size. ---- */

/* Pushes the text at `at`, and returns what follows it. */
static const char *push_sized(lua_State *L, const char *at) {
    size_t size;
    memcpy(&size, at, sizeof size);
    lua_pushlstring(L, at + sizeof size, size);
    return at + sizeof size + size;
}

/* Takes the hash of the earliest step, and pushes each entry's earliest bytes. */
static int push_earliest_bytes(lua_State *L, tw_lua_world *world) {
    lua_newtable(L);
    int earliest = lua_gettop(L), steps = push_part(L, world, STEPS_BACK);
    for (lua_Integer i = 1; lua_rawgeti(L, steps, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
        const char *at = lua_tostring(L, -1), *end = at + lua_rawlen(L, -1);
        memcpy(&world->changes.hash, at, sizeof world->changes.hash);
        for (at += sizeof world->changes.hash; at < end; lua_rawset(L, earliest)) at = push_sized(L, push_sized(L, at));
    }
    lua_settop(L, earliest);
    return earliest;
}

static void put_back_shared(lua_State *L, tw_lua_world *world, int store, int bytes) {
    tw_lua_decode(L, world, lua_tostring(L, bytes), lua_rawlen(L, bytes));
    int shared = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, shared); lua_pop(L, 1)) {
        for (lua_pushnil(L); lua_next(L, shared + 2);) {
            tw_entity owner = {(uint64_t)lua_tointeger(L, -2)};
            tw_lua_put_stored(L, store, lua_tostring(L, shared + 1), owner);
        }
    }
}

void tw_lua_take_steps_back(lua_State *L, tw_lua_world *world) {
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    tw_lua_decode_held(L, world);
    tw_lua_push_world_value(L, world, TW_LUA_HELD);
    int store = lua_gettop(L), open = push_part(L, world, OPEN);
    int earliest = push_earliest_bytes(L, world), key = earliest + 1, bytes = earliest + 2;
    for (lua_pushnil(L); lua_next(L, earliest); lua_settop(L, key)) {
        lua_pushvalue(L, bytes);
        put(L, open, key);
        if (is_text(L, key, shared_key)) {
            if (lua_rawlen(L, bytes)) put_back_shared(L, world, store, bytes);
        } else if (!is_text(L, bytes, within_shared)) {
            tw_lua_decode_entry(L, world, lua_tostring(L, bytes), lua_rawlen(L, bytes));
            tw_lua_put_stored(L, store, path_of(L, key), owner_of(L, key));
        }
    }
    lua_settop(L, store - 1);
    update(L, world, NULL);
    clear_part(L, world, OLD);
    clear_part(L, world, STEPS_BACK);
    world->changes.has_undo = false;
}

/* ---- The module's callbacks ---- */

typedef struct Request {
    tw_lua_world *world;
    tw_sink_fn *write;
    void *sink;
    const void *bytes;
    size_t size;
    bool failed; /* the update before it did */
} Request;

static int update_in_lua(lua_State *L) {
    const Request *request = lua_touserdata(L, 1);
    if (request->world->changes.has_undo) tw_lua_take_steps_back(L, request->world);
    else update(L, request->world, request->sink);
    return 0;
}

void tw_lua_held_check(void *state, void *sink) {
    const Link *link = state;
    Outcome outcome;
    if (tw_lua_enter(link, update_in_lua, &(Request){.world = link->world, .sink = sink}, &outcome))
        link->world->changes.checked = true;
    else tw_refuse_save(sink, "%s", outcome.message);
}

uint64_t tw_lua_held_hash(const void *state) {
    tw_lua_changes *changes = &((const Link *)state)->world->changes;
    changes->checked = false;
    return changes->hash;
}

static void write_entries(lua_State *L, const Request *request, int which) {
    int entries = push_part(L, request->world, which);
    for (lua_pushnil(L); lua_next(L, entries); lua_pop(L, 1)) {
        for (int index = -2; index < 0; index++) {
            size_t size = lua_rawlen(L, index);
            request->write(request->sink, &size, sizeof size);
            request->write(request->sink, lua_tostring(L, index), size);
        }
    }
}

static int write_step(lua_State *L) {
    const Request *request = lua_touserdata(L, 1);
    tw_lua_changes *changes = &request->world->changes;
    int old = push_part(L, request->world, OLD);
    lua_pushnil(L);
    if (!lua_next(L, old) && !request->failed) {
        changes->old_hash = changes->hash;
        return 0;
    }
    request->write(request->sink, &changes->old_hash, sizeof changes->old_hash);
    changes->old_hash = changes->hash;
    /* A rollback must work even if a value cannot be encoded, and then any of the open ones may have changed. */
    if (request->failed) write_entries(L, request, OPEN);
    write_entries(L, request, OLD);
    clear_part(L, request->world, OLD);
    return 0;
}

void tw_lua_held_save_undo(void *state, tw_sink_fn *write, void *sink) {
    const Link *link = state;
    Outcome outcome;
    Request request = {.world = link->world, .write = write, .sink = sink};
    if (link->world) link->world->changes.collecting = write != NULL;
    if (!write) return;
    if (link->world && link->world->changes.checked) link->world->changes.checked = false;
    else request.failed = !tw_lua_enter(link, update_in_lua, &request, &outcome);
    if (!tw_lua_enter(link, write_step, &request, &outcome)) tw_refuse_save(sink, "%s", outcome.message);
}

/* Entity objects can be made only for the tick that the last step reaches, so this only notes the step. */
static int note_step(lua_State *L) {
    const Request *request = lua_touserdata(L, 1);
    tw_lua_world *world = request->world;
    int steps = push_part(L, world, STEPS_BACK);
    lua_pushlstring(L, request->bytes, request->size);
    lua_rawseti(L, steps, (lua_Integer)lua_rawlen(L, steps) + 1);
    world->changes.has_undo = true;
    return 0;
}

bool tw_lua_held_undo(void *state, const void *bytes, size_t size) {
    const Link *link = state;
    Outcome outcome;
    return tw_lua_enter(link, note_step, &(Request){.world = link->world, .bytes = bytes, .size = size}, &outcome);
}
