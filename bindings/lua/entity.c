/* Entity objects: weak references, of which a world has at most one for each handle, so they compare and key tables. */
#include "objects.h"

typedef struct Entity {
    tw_lua_world *world;
    tw_weak weak;
    int64_t loads; /* the world's, when this was made */
} Entity;

static tw_entity handle_of(const Entity *entity) { return tw_weak_handle(entity->world->w, entity->weak); }

bool tw_lua_is_alive(const tw_lua_world *world, tw_entity entity) {
    return world->call ? tw_batch_alive(world->call->batch, entity) : tw_alive(world->w, entity);
}

Place tw_lua_place_of(lua_State *L, tw_lua_world *world, tw_entity entity) {
    Place place = {.world = world, .table = tw_current_table(world->w, entity, NULL), .entity = entity, .row = -1};
    if (world->call ? tw_batch_alive(world->call->batch, entity) : place.table.id) {
        if (!place.table.id) place.table = tw_table_of(entity); /* it waits there for the commit */
        return place;
    }
    if (tw_is_null(entity)) tw_lua_error(L, "the entity is dead: the world has gone back to before it was known");
    char name[LONGEST_PATH];
    tw_format_value(world->w, TW_ENTITY, &entity, name, sizeof name);
    if (world->call) tw_lua_check_batch(L, world->call);
    tw_lua_error(L, "the entity %s is dead%s%s", name,
                 tw_lua_in_region(world->call) ? ", or past the regions' reach" : "",
                 tw_explain_death(world->w, entity).text);
}

bool tw_lua_test_entity(lua_State *L, int index, const tw_lua_world *world, tw_entity *handle) {
    const Entity *entity = luaL_testudata(L, index, TW_LUA_ENTITY);
    if (!entity || (world && entity->world != world)) return false;
    *handle = handle_of(entity);
    return true;
}

tw_entity tw_lua_check_handle(lua_State *L, int index, tw_lua_world *world, const char *what) {
    const Entity *entity = luaL_testudata(L, index, TW_LUA_ENTITY);
    Place row = {0};
    if (!entity && !tw_lua_test_row(L, index, &row))
        tw_lua_error(L, "%s must be an entity, not %s", what, luaL_typename(L, index));
    if ((entity ? entity->world : row.world) != world) tw_lua_error(L, "%s is an entity of another world", what);
    if (!entity && tw_is_null(row.entity)) tw_lua_error(L, "%s is a row of a table that has no entities", what);
    return entity ? handle_of(entity) : row.entity;
}

bool tw_lua_destroy(lua_State *L, tw_lua_world *world, tw_entity entity) {
    if (tw_lua_is_across_border(world->call, entity))
        tw_lua_error(L, "b:destroy says whether it was the kill, which it cannot know of an entity in another region; "
                        "call e:destroy() or b:destroy_many, or claim the entity");
    if (world->call) {
        bool killed = tw_batch_destroy(world->call->batch, entity);
        tw_lua_check_batch(L, world->call);
        return killed;
    }
    if (!tw_alive(world->w, entity)) return false;
    tw_lua_check_status(L, world, tw_destroy(world->w, entity));
    return true;
}

void tw_lua_destroy_anywhere(lua_State *L, tw_lua_world *world, tw_entity entity) {
    if (!tw_lua_is_across_border(world->call, entity)) {
        tw_lua_destroy(L, world, entity);
        return;
    }
    tw_batch_destroy_many(world->call->batch, 1, &entity);
    tw_lua_check_batch(L, world->call);
}

static Place place_of(lua_State *L, const Entity *entity) {
    tw_lua_check_open(L, entity->world);
    if (entity->loads != entity->world->loads && tw_is_null(handle_of(entity)))
        tw_lua_error(L, "the entity is dead: w:load ends every entity object; find it again with a select");
    return tw_lua_place_of(L, entity->world, handle_of(entity));
}

Place tw_lua_check_place(lua_State *L, int index, tw_lua_world *world, const char *what) {
    tw_entity handle = tw_lua_check_handle(L, index, world, what);
    const Entity *entity = luaL_testudata(L, index, TW_LUA_ENTITY);
    return entity ? place_of(L, entity) : tw_lua_place_of(L, world, handle);
}

const tw_entity *tw_lua_check_handles(lua_State *L, int index, tw_lua_world *world, int64_t *count) {
    *count = tw_lua_sequence_length(L, index);
    if (*count < 0)
        tw_lua_error(L, "the entities must be a sequence or a column, not this %s", luaL_typename(L, index));
    tw_entity *handles = lua_newuserdatauv(L, (size_t)*count * sizeof *handles, 0);
    if (tw_lua_copy_column(L, index, world, TW_ENTITY, *count, "the entities", handles)) return handles;
    for (int64_t i = 0; i < *count; i++, lua_pop(L, 1)) {
        tw_lua_push_item(L, index, i + 1);
        handles[i] = tw_lua_check_handle(L, -1, world, "each of the entities");
    }
    return handles;
}

static Place locate_entity(lua_State *L, const Part *part, bool writing) {
    (void)writing;
    return place_of(L, part->owner);
}

void tw_lua_push_entity_part(lua_State *L, int index, Component *component, const Field *array) {
    Entity *entity = lua_touserdata(L, index);
    tw_lua_push_part(L, &(Part){entity->world, component, array, locate_entity, entity}, index);
}

static int entity_alive(lua_State *L) {
    const Entity *entity = tw_lua_check_object(L, 1, TW_LUA_ENTITY);
    lua_pushboolean(L, entity->world->w && tw_lua_is_alive(entity->world, handle_of(entity)));
    return 1;
}

static int entity_destroy(lua_State *L) {
    Place place = place_of(L, tw_lua_check_object(L, 1, TW_LUA_ENTITY));
    tw_lua_destroy_anywhere(L, place.world, place.entity);
    return 0;
}

static int entity_table(lua_State *L) {
    Place place = place_of(L, tw_lua_check_object(L, 1, TW_LUA_ENTITY));
    lua_pushstring(L, tw_table_about(place.world->w, place.table)->name);
    return 1;
}

static int entity_bits(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)place_of(L, tw_lua_check_object(L, 1, TW_LUA_ENTITY)).entity.bits);
    return 1;
}

static int entity_index(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"alive", entity_alive}, {"destroy", entity_destroy}, {"table", entity_table}, {"bits", entity_bits}};
    Entity *entity = lua_touserdata(L, 1);
    const char *name = tw_lua_check_text(L, 2, "a component's name");
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        if (strcmp(name, methods[i].name) != 0 || tw_find_layout(entity->world->w, name).id) continue;
        lua_pushcfunction(L, methods[i].func);
        return 1;
    }
    Place place = place_of(L, entity);
    Component *component = tw_lua_check_component(L, place.world, name);
    bool present = tw_lua_has(L, &place, component);
    if (!component->field_count) lua_pushboolean(L, present);
    else if (present) tw_lua_push_entity_part(L, 1, component, NULL);
    else lua_pushnil(L);
    return 1;
}

static int entity_newindex(lua_State *L) {
    Place place = place_of(L, lua_touserdata(L, 1));
    tw_lua_assign(L, &place, tw_lua_check_component(L, place.world, tw_lua_check_text(L, 2, "a component's name")), 3);
    return 0;
}

static int entity_tostring(lua_State *L) {
    const Entity *entity = lua_touserdata(L, 1);
    tw_entity handle = handle_of(entity);
    char name[LONGEST_PATH];
    tw_format_value(entity->world->w, TW_ENTITY, &handle, name, sizeof name);
    lua_pushstring(L, name);
    return 1;
}

static int entity_collect(lua_State *L) {
    Entity *entity = lua_touserdata(L, 1);
    tw_weak_free(entity->world->w, entity->weak);
    entity->weak = (tw_weak){0};
    return 0;
}

void tw_lua_push_entity_object(lua_State *L, tw_lua_world *world, tw_entity handle) {
    static const luaL_Reg metamethods[] = {{"__index", entity_index},
                                           {"__newindex", entity_newindex},
                                           {"__tostring", entity_tostring},
                                           {"__gc", entity_collect},
                                           {NULL, NULL}};
    luaL_checkstack(L, 8, NULL);
    tw_lua_push_world_object(L, world);
    lua_getiuservalue(L, -1, TW_LUA_ENTITIES);
    if (lua_rawgeti(L, -1, (lua_Integer)handle.bits) == LUA_TNIL || tw_is_null(handle_of(lua_touserdata(L, -1)))) {
        lua_pop(L, 1);
        Entity *entity = lua_newuserdatauv(L, sizeof *entity, 1);
        *entity = (Entity){.world = world, .loads = world->loads};
        lua_pushvalue(L, -3);
        lua_setiuservalue(L, -2, 1);
        tw_lua_new_class(L, TW_LUA_ENTITY, metamethods);
        lua_setmetatable(L, -2);
        entity->weak = tw_weak_to_handle(world->w, handle);
        if (!entity->weak.bits) tw_lua_error(L, "out of memory while making an entity object");
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, (lua_Integer)handle.bits);
    }
    lua_replace(L, -3);
    lua_pop(L, 1);
}

void tw_lua_push_entity(lua_State *L, tw_lua_world *world, tw_entity entity) {
    if (tw_is_null(entity)) lua_pushnil(L);
    else tw_lua_push_entity_object(L, world, entity);
}

static Place locate_resource(lua_State *L, const Part *part, bool writing) {
    (void)writing;
    tw_lua_check_open(L, part->world);
    return (Place){.world = part->world, .table = part->component->resource, .row = -1};
}

void tw_lua_push_resource(lua_State *L, tw_lua_world *world, Component *resource) {
    tw_lua_push_world_object(L, world);
    tw_lua_push_part(L, &(Part){.world = world, .component = resource, .locate = locate_resource}, -1);
    lua_remove(L, -2);
}

static int world_alive(lua_State *L) {
    tw_lua_world *world = tw_lua_check_world(L, 1);
    lua_pushboolean(L, tw_lua_is_alive(world, tw_lua_check_handle(L, 2, world, "the argument")));
    return 1;
}

static int world_destroy(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    lua_pushboolean(L, tw_lua_destroy(L, world, tw_lua_check_handle(L, 2, world, "what is destroyed")));
    return 1;
}

const luaL_Reg tw_lua_entity_methods[] = {{"alive", world_alive}, {"destroy", world_destroy}, {NULL, NULL}};
