/* Refs: a field or a component that has been looked up once. Each method does what the same use of an entity object
 * does. The `_many` forms check every entity and value before they change any. */
#include "objects.h"

#define REF_CLASS "tickwork.ref"

/* Its user value is the world. */
typedef struct Ref {
    tw_lua_world *world;
    Component *component;
    const Field *field; /* NULL for the whole component */
    int64_t call;       /* from b:ref, the world's count of calls; otherwise 0 */
} Ref;

typedef enum Edit { SET, ATTACH, DETACH } Edit;

static const Ref *check_ref(lua_State *L) {
    const Ref *ref = tw_lua_check_object(L, 1, REF_CLASS);
    tw_lua_check_open(L, ref->world);
    if (ref->call && (!ref->world->call || ref->world->calls != ref->call))
        tw_lua_error(L, "a ref of a batch was kept past the call that it belongs to; one from w:ref lasts");
    if (ref->world->call) tw_lua_check_batch(L, ref->world->call);
    return ref;
}

static void push_value(lua_State *L, const Ref *ref, const Place *place) {
    if (ref->field && ref->field->length <= 1) {
        tw_lua_read(L, place, ref->component, ref->field, -1);
    } else if (!ref->component->field_count) {
        lua_pushboolean(L, tw_lua_has(L, place, ref->component));
    } else {
        tw_lua_need_component(L, place, ref->component);
        tw_lua_push_entity_object(L, ref->world, place->entity);
        tw_lua_push_entity_part(L, -1, ref->component, ref->field);
        lua_remove(L, -2);
    }
}

static bool has(lua_State *L, const Ref *ref, tw_entity entity) {
    if (!tw_lua_is_alive(ref->world, entity)) return false;
    Place place = tw_lua_place_of(L, ref->world, entity);
    return tw_lua_has(L, &place, ref->component);
}

/* Replaces the value at the top of the stack with what an assignment to the whole component takes for that edit. */
static void as_assignment(lua_State *L, const Ref *ref, Edit edit) {
    if (edit == DETACH || (edit == ATTACH && lua_isnil(L, -1))) {
        lua_pushboolean(L, edit == ATTACH);
        lua_replace(L, -2);
    } else if (ref->field) {
        lua_createtable(L, 0, 1);
        lua_insert(L, -2);
        lua_setfield(L, -2, ref->field->name);
    } else if (!lua_istable(L, -1)) {
        tw_lua_error(L, "a ref to all of %s takes a table of fields, not %s", ref->component->name,
                     luaL_typename(L, -1));
    }
}

/* Pops the value. Without `apply` it only raises what it would. */
static void edit_one(lua_State *L, const Ref *ref, const Place *place, Edit edit, bool apply) {
    Component *component = ref->component;
    int value = lua_gettop(L);
    if (edit == SET && (!apply || !ref->field)) tw_lua_need_component(L, place, component);
    if (edit == SET && ref->field) {
        if (apply) tw_lua_write(L, place, component, ref->field, -1, value);
        else tw_lua_check_field_value(L, value, ref->world, ref->field, component->buffer + ref->field->offset);
    } else {
        as_assignment(L, ref, edit);
        (apply ? tw_lua_assign : tw_lua_check_assignment)(L, place, component, value);
    }
    lua_pop(L, 1);
}

static int edit_entity(lua_State *L, Edit edit) {
    const Ref *ref = check_ref(L);
    lua_settop(L, 3);
    Place place = tw_lua_check_place(L, 2, ref->world, "the entity");
    edit_one(L, ref, &place, edit, true);
    return 0;
}

static int edit_entities(lua_State *L, Edit edit) {
    const Ref *ref = check_ref(L);
    lua_settop(L, 3);
    int64_t count;
    const tw_entity *entities = tw_lua_check_handles(L, 2, ref->world, &count);
    bool has_values = edit == SET || (edit == ATTACH && !lua_isnil(L, 3));
    if (has_values && tw_lua_sequence_length(L, 3) != count)
        tw_lua_error(L, "the values must be a sequence or a column of %lld, one for each entity", (long long)count);
    /* A copy, since the values may be a list that is about to be written. */
    lua_newtable(L);
    int values = lua_gettop(L);
    for (int64_t i = 1; has_values && i <= count; i++) {
        tw_lua_push_item(L, 3, i);
        if (ref->field && ref->field->is_list) tw_lua_copy_sequence(L);
        lua_rawseti(L, values, i);
    }
    for (int apply = 0; apply < 2; apply++) {
        for (int64_t i = 0; i < count; i++) {
            Place place = tw_lua_place_of(L, ref->world, entities[i]);
            lua_rawgeti(L, values, i + 1);
            edit_one(L, ref, &place, edit, apply);
        }
    }
    return 0;
}

static int ref_get(lua_State *L) {
    const Ref *ref = check_ref(L);
    Place place = tw_lua_check_place(L, 2, ref->world, "the entity");
    push_value(L, ref, &place);
    return 1;
}

static int ref_has(lua_State *L) {
    const Ref *ref = check_ref(L);
    lua_pushboolean(L, has(L, ref, tw_lua_check_handle(L, 2, ref->world, "the entity")));
    return 1;
}

static int ask_entities(lua_State *L, bool for_values) {
    const Ref *ref = check_ref(L);
    int64_t count;
    lua_settop(L, 2);
    const tw_entity *entities = tw_lua_check_handles(L, 2, ref->world, &count);
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        if (for_values) {
            Place place = tw_lua_place_of(L, ref->world, entities[i]);
            push_value(L, ref, &place);
        } else {
            lua_pushboolean(L, has(L, ref, entities[i]));
        }
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int ref_set(lua_State *L) { return edit_entity(L, SET); }
static int ref_attach(lua_State *L) { return edit_entity(L, ATTACH); }
static int ref_detach(lua_State *L) { return edit_entity(L, DETACH); }
static int ref_get_many(lua_State *L) { return ask_entities(L, true); }
static int ref_has_many(lua_State *L) { return ask_entities(L, false); }
static int ref_set_many(lua_State *L) { return edit_entities(L, SET); }
static int ref_attach_many(lua_State *L) { return edit_entities(L, ATTACH); }
static int ref_detach_many(lua_State *L) { return edit_entities(L, DETACH); }

static int push_ref(lua_State *L, tw_lua_world *world, int64_t call) {
    static const luaL_Reg methods[] = {{"get", ref_get},
                                       {"set", ref_set},
                                       {"has", ref_has},
                                       {"attach", ref_attach},
                                       {"detach", ref_detach},
                                       {"get_many", ref_get_many},
                                       {"set_many", ref_set_many},
                                       {"has_many", ref_has_many},
                                       {"attach_many", ref_attach_many},
                                       {"detach_many", ref_detach_many},
                                       {NULL, NULL}};
    Field *field;
    Component *component =
        tw_lua_check_path(L, world, tw_lua_check_text(L, 2, "the name of a field or component"), &field);
    if (component->resource.id)
        tw_lua_error(L, "\"%s\" is a resource, which no entity has; use w:resource", component->name);
    *(Ref *)lua_newuserdatauv(L, sizeof(Ref), 1) = (Ref){world, component, field, call};
    tw_lua_push_world_object(L, world);
    lua_setiuservalue(L, -2, 1);
    if (tw_lua_new_class(L, REF_CLASS, (const luaL_Reg[]){{NULL, NULL}})) {
        luaL_newlib(L, methods);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    return 1;
}

static int world_ref(lua_State *L) { return push_ref(L, tw_lua_check_world(L, 1), 0); }

static int batch_ref(lua_State *L) {
    tw_lua_world *world = tw_lua_check_call(L, 1)->world;
    return push_ref(L, world, world->calls);
}

const luaL_Reg tw_lua_ref_methods[] = {{"ref", world_ref}, {NULL, NULL}};
const luaL_Reg tw_lua_batch_ref_methods[] = {{"ref", batch_ref}, {NULL, NULL}};
