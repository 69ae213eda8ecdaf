/* The values of `lua` fields. They are kept in a Lua table, by field and then by handle, which is the state of the
 * module "lua_values". A module for each table that has such a field drops them when entities die or leave it behind.
 *
 * A load leaves the bytes, as a string, in place of that table. They are decoded when first needed, because entity
 * objects can be made only once the tables have been replaced too. */
#include "held.h"
#include "plain.h"
#include "variables.h"

#include <stdio.h>

void tw_lua_decode_held(lua_State *L, tw_lua_world *world) {
    luaL_checkstack(L, 8, NULL);
    tw_lua_push_world_object(L, world);
    if (lua_getiuservalue(L, -1, TW_LUA_HELD) == LUA_TSTRING) {
        tw_lua_push_variables(L, world);
        tw_lua_decode(L, world, lua_tostring(L, -2), lua_rawlen(L, -2));
        lua_setiuservalue(L, -4, TW_LUA_HELD);
        lua_pop(L, 1);
    }
    lua_pop(L, 2);
}

void tw_lua_settle_held(lua_State *L, tw_lua_world *world) {
    luaL_checkstack(L, 8, NULL);
    bool has_variables = tw_lua_push_world_value(L, world, TW_LUA_SAVED_VARIABLES) == LUA_TSTRING;
    lua_pop(L, 1);
    if (world->changes.has_undo) tw_lua_take_steps_back(L, world);
    if (has_variables) {
        /* Restoring the variables refills their tables, so a field that has one must be filled after that. */
        bool is_decoded = tw_lua_push_world_value(L, world, TW_LUA_HELD) == LUA_TTABLE;
        if (is_decoded && world->changes.has_names) {
            tw_lua_encode_to_string(L, world);
            tw_lua_push_world_object(L, world);
            lua_insert(L, -2);
            lua_setiuservalue(L, -2, TW_LUA_HELD);
        }
        lua_pop(L, 1);
        lua_pushcfunction(L, world->variables.restore);
        lua_pushlightuserdata(L, world);
        lua_call(L, 1, 0);
    } else if (world->has_lua_fields) {
        tw_lua_decode_held(L, world);
    }
}

/* Pushes the table of fields. */
static void push_store(lua_State *L, tw_lua_world *world) {
    luaL_checkstack(L, 8, NULL);
    while (tw_lua_push_world_value(L, world, TW_LUA_HELD) == LUA_TSTRING || world->changes.has_undo) {
        lua_pop(L, 1);
        tw_lua_settle_held(L, world);
    }
}

void tw_lua_push_stored(lua_State *L, int store, const char *path, tw_entity owner) {
    if (lua_getfield(L, store, path) != LUA_TTABLE) return;
    lua_rawgeti(L, -1, (lua_Integer)owner.bits);
    lua_remove(L, -2);
}

void tw_lua_put_stored(lua_State *L, int store, const char *path, tw_entity owner) {
    luaL_getsubtable(L, store, path);
    lua_insert(L, -2);
    lua_rawseti(L, -2, (lua_Integer)owner.bits);
    lua_pop(L, 1);
}

void tw_lua_push_held(lua_State *L, tw_lua_world *world, const Field *field, tw_entity entity) {
    push_store(L, world);
    tw_lua_push_stored(L, -1, field->path.text, entity);
    if (lua_istable(L, -1)) tw_lua_may_change(L, world, lua_gettop(L) - 1, field->path.text, entity);
    lua_remove(L, -2);
}

void tw_lua_hold(lua_State *L, tw_lua_world *world, const Field *field, tw_entity entity, int value) {
    value = lua_absindex(L, value);
    push_store(L, world);
    int store = lua_gettop(L);
    tw_lua_may_change(L, world, store, field->path.text, entity);
    lua_pushvalue(L, value);
    tw_lua_put_stored(L, store, field->path.text, entity);
    lua_pop(L, 1);
}

/* For a walk over the fields of the table at `store`, whose present key and value are at the top of the stack. */
static void drop_value(lua_State *L, tw_lua_world *world, int store, tw_entity owner) {
    if (lua_rawgeti(L, store + 2, (lua_Integer)owner.bits) != LUA_TNIL) {
        tw_lua_may_change(L, world, store, lua_tostring(L, store + 1), owner);
        lua_pushnil(L);
        lua_rawseti(L, store + 2, (lua_Integer)owner.bits);
    }
    lua_pop(L, 1);
}

void tw_lua_clone_held(lua_State *L, tw_lua_world *world, tw_entity original, tw_entity clone) {
    if (!world->has_lua_fields) return;
    lua_newtable(L);
    push_store(L, world);
    int store = lua_gettop(L), values = store + 2;
    for (lua_pushnil(L); lua_next(L, store); lua_settop(L, store + 1)) {
        if (lua_rawgeti(L, values, (lua_Integer)clone.bits) != LUA_TNIL ||
            lua_rawgeti(L, values, (lua_Integer)original.bits) == LUA_TNIL)
            continue;
        tw_lua_copy_deeply(L, store - 1);
        tw_lua_may_change(L, world, store, lua_tostring(L, store + 1), clone);
        lua_rawseti(L, values, (lua_Integer)clone.bits);
    }
    lua_pop(L, 2);
}

void tw_lua_drop_detached(lua_State *L, tw_lua_world *world, void *sink) {
    /* Any other way of detaching drops the value itself. */
    if (world->owned && !world->changes.detached) return;
    int store = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, store); lua_pop(L, 1)) {
        Field *field;
        Component *component = tw_lua_check_path(L, world, lua_tostring(L, -2), &field);
        if (component->resource.id || !(world->changes.detached || tw_lua_is_optional_anywhere(world, component)))
            continue;
        for (lua_pushnil(L); lua_next(L, store + 2);) {
            lua_pop(L, 1);
            tw_entity owner = {(uint64_t)lua_tointeger(L, -1)};
            if (!tw_saving_has(sink, owner, component->layout)) drop_value(L, world, store, owner);
        }
    }
    world->changes.detached = false;
}

static int save_in_lua(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    tw_lua_world *world = errand->link->world;
    tw_lua_push_variables(L, world);
    if (world->changes.has_undo) tw_lua_take_steps_back(L, world);
    if (tw_lua_push_world_value(L, world, TW_LUA_HELD) == LUA_TSTRING) {
        errand->write(errand->sink, lua_tostring(L, -1), lua_rawlen(L, -1));
    } else {
        tw_lua_drop_detached(L, world, errand->sink);
        tw_lua_encode(L, world, errand->write, errand->sink);
    }
    return 0;
}

static void save(const void *state, tw_sink_fn *write, void *sink) {
    tw_lua_save_with(save_in_lua, state, write, sink);
}

static int load_in_lua(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    tw_lua_decode(L, NULL, errand->items, errand->count);
    tw_lua_forget_changes(L, errand->link->world);
    tw_lua_push_world_object(L, errand->link->world);
    lua_pushlstring(L, errand->items, errand->count);
    lua_setiuservalue(L, -2, TW_LUA_HELD);
    lua_pushnil(L);
    lua_setiuservalue(L, -2, TW_LUA_REFUSAL);
    return 0;
}

static bool load(void *state, const void *bytes, size_t size) {
    return tw_lua_load_with(load_in_lua, state, bytes, size);
}

/* The world's field of that path, if it is a `lua` field. */
static const Field *lua_field(lua_State *L, tw_lua_world *world, const char *path) {
    Field *field;
    tw_lua_check_path(L, world, path, &field);
    return field && field->holds_lua ? field : NULL;
}

/* Moves the values of the saved field whose name and table are at the top of the stack to where its column goes.
 * Returns whether that is anywhere else. */
static bool migrate_field(lua_State *L, tw_lua_world *world, tw_migration *m, int store) {
    const char *old = lua_tostring(L, -2), *path = NULL;
    int64_t table = -1;
    bool changed = false;
    for (lua_pushnil(L); lua_next(L, -2);) {
        tw_entity saved = {(uint64_t)lua_tointeger(L, -2)}, owner = tw_migrate_handle(m, saved);
        if (tw_table_of(saved).id != table) {
            table = tw_table_of(saved).id;
            path = tw_migrate_column(m, tw_table_of(saved), old);
            if (path && !lua_field(L, world, path)) {
                tw_migration_lose(m, "it has Lua values for %s, which is not a lua field in the world", path);
                path = NULL;
            }
            changed |= !path || strcmp(path, old) != 0 || !tw_same(owner, saved);
        }
        if (path) tw_lua_put_stored(L, store, path, owner);
        else lua_pop(L, 1);
    }
    return changed;
}

/* A resource that the file lacks keeps its values. Returns whether there are any. */
static bool keep_resources(lua_State *L, tw_lua_world *world, const tw_migration *m, int store) {
    bool any = false;
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(world->w, i)); i++) {
        if (table->policy != TW_RESOURCE || tw_migration_fills(m, table->table)) continue;
        const Component *resource = tw_lua_check_component(L, world, table->name);
        for (const Field *field = resource->fields; field < resource->fields + resource->field_count; field++) {
            if (!field->holds_lua) continue;
            tw_lua_push_held(L, world, field, TW_NULL);
            tw_lua_put_stored(L, store, field->path.text, TW_NULL);
            any = true;
        }
    }
    return any;
}

static int migrate_in_lua(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    tw_lua_world *world = errand->link->world;
    tw_migration *m = errand->sink;
    bool changed = tw_lua_decode_migrated(L, world, m, errand->items, errand->count);
    lua_newtable(L);
    int store = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, store - 1); lua_pop(L, 1)) changed |= migrate_field(L, world, m, store);
    changed |= keep_resources(L, world, m, store);
    if (changed) tw_lua_encode_migrated(L, world, m);
    else tw_migration_write(m, errand->items, errand->count);
    return 0;
}

static bool migrate(const void *state, const void *bytes, size_t size, tw_migration *m) {
    return tw_lua_migrate_with(migrate_in_lua, state, bytes, size, m);
}

static int drop_dying(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    const tw_entity *dying = errand->items;
    push_store(L, errand->link->world);
    int store = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, store); lua_pop(L, 1))
        for (size_t i = 0; i < errand->count; i++) drop_value(L, errand->link->world, store, dying[i]);
    return 0;
}

static int drop_left_behind(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    const tw_moved *moves = errand->items;
    tw_lua_world *world = errand->link->world;
    push_store(L, world);
    int store = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, store); lua_pop(L, 1)) {
        Field *field;
        Component *component = tw_lua_check_path(L, world, lua_tostring(L, -2), &field);
        for (size_t i = 0; i < errand->count; i++)
            if (tw_lua_membership(world, component, moves[i].to) == NOT_LISTED)
                drop_value(L, world, store, moves[i].entity);
    }
    return 0;
}

static int copy_to_clone(lua_State *L) {
    const Errand *errand = lua_touserdata(L, 1);
    const tw_entity *pair = errand->items;
    tw_lua_clone_held(L, errand->link->world, pair[0], pair[1]);
    return 0;
}

static void tell_lua(tw_batch *b, lua_CFunction function, const void *items, int64_t count) {
    const Link *link = b->context;
    Outcome outcome;
    if (link->world &&
        !tw_lua_enter(link, function, &(Errand){.link = link, .items = items, .count = (size_t)count}, &outcome))
        tw_fail_with(b, outcome.status, "%s", outcome.message);
}

static void on_deaths(tw_batch *b, int64_t count, const tw_entity *dying) { tell_lua(b, drop_dying, dying, count); }
static void on_moves(tw_batch *b, int64_t count, const tw_moved *moves) { tell_lua(b, drop_left_behind, moves, count); }
/* Each table's module hears of every move, and one of them is enough. */
static void allow_moves(tw_batch *b, int64_t count, const tw_moved *moves) { (void)b, (void)count, (void)moves; }

static void on_clone(tw_batch *b, tw_entity original, tw_entity clone) {
    tell_lua(b, copy_to_clone, (const tw_entity[]){original, clone}, 2);
}

void tw_lua_start_holding(tw_lua_world *world) {
    if (world->has_lua_fields) return;
    OwnName name = tw_lua_own_name(world, "lua_values");
    world->has_lua_fields =
        TW_MODULE(world->w, .name = name.text, .kind = "lua_values", .state = world->link, .save = save, .load = load,
                  .migrate = migrate, .on_clone = on_clone, .hash = tw_lua_held_hash, .check = tw_lua_held_check,
                  .save_undo = tw_lua_held_save_undo, .undo = tw_lua_held_undo) == TW_OK;
}

void tw_lua_watch_table(lua_State *L, tw_lua_world *world, tw_table table) {
    const tw_table_info *info = tw_table_about(world->w, table);
    tw_lua_push_world_value(L, world, TW_LUA_WATCHED);
    bool watched = lua_rawgeti(L, -1, table.id) != LUA_TNIL;
    lua_pop(L, 2);
    if (info->policy == TW_RECYCLE && !watched) {
        char name[TW_MAX_NAME + 1];
        (void)snprintf(name, sizeof name, "lua_deaths_%u", table.id);
        OwnName own = tw_lua_own_name(world, name);
        tw_lua_check_status(L, world,
                            TW_MODULE(world->w, .name = own.text, .kind = "lua_deaths", .state = world->link,
                                      .watches = info->name, .on_deaths = on_deaths,
                                      .on_moves = world->follows_moves ? allow_moves : on_moves));
        world->follows_moves = true;
    }
    tw_lua_push_world_value(L, world, TW_LUA_WATCHED);
    lua_pushboolean(L, true);
    lua_rawseti(L, -2, table.id);
    lua_pop(L, 1);
}

void tw_lua_check_watched(lua_State *L, tw_lua_world *world, tw_table table, const Field *field) {
    tw_lua_push_world_value(L, world, TW_LUA_WATCHED);
    if (lua_rawgeti(L, -1, table.id) == LUA_TNIL)
        tw_lua_error(L, "%s is a lua field, which works only in a table that was defined from Lua", field->path.text);
    lua_pop(L, 2);
}
