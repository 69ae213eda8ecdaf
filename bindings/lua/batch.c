/* What a system does to one entity at a time through its batch: deaths, adds, claims and attachments. */
#include "objects.h"

static int batch_fail(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    const char *message = tw_lua_check_text(L, 2, "the message");
    luaL_where(L, 1);
    tw_fail(call->batch, "%s%s", lua_tostring(L, -1), message);
    call->located = true;
    tw_lua_check_batch(L, call);
    return 0;
}

static int batch_destroy(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    lua_pushboolean(L, tw_lua_destroy(L, call->world, tw_lua_check_handle(L, 2, call->world, "what is destroyed")));
    return 1;
}

static const char *without_table(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static int batch_add(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    const char *name = tw_lua_check_text(L, 2, "the name");
    Field *field;
    const Component *component = tw_lua_check_path(L, call->world, without_table(name), &field);
    if (!field) tw_lua_error(L, "add takes a field, as \"component.field\", and not \"%s\"", component->name);
    if (field->name_count || field->is_list)
        tw_lua_error(L, "%s is %s, which cannot be added to", name, field->is_list ? "a list" : "an enum");
    tw_entity entity = component->resource.id ? TW_NULL : tw_lua_check_handle(L, 3, call->world, "what is added to");
    int part = component->resource.id && lua_gettop(L) == 3 ? 3 : 4;
    tw_type type = is_unsigned_type(field->type) && lua_tonumber(L, part) < 0 ? TW_I64 : field->type;
    uint64_t value;
    tw_lua_check_value(L, part, call->world, type, name, &value);
    tw_batch_add(call->batch, tw_name_of(name), type, 1, &entity, &value);
    tw_lua_check_batch(L, call);
    return 0;
}

static int batch_claim(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    const char *name = tw_lua_check_text(L, 2, "the name");
    tw_entity target = tw_lua_check_handle(L, 3, call->world, "the target");
    tw_entity claimant = tw_lua_check_handle(L, 4, call->world, "the claimant");
    float key;
    tw_lua_check_value(L, 5, call->world, TW_F32, "the key", &key);
    tw_claim(call->batch, name, target, claimant, key);
    tw_lua_check_batch(L, call);
    return 0;
}

static int set_presence(lua_State *L, bool present) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    const char *name = tw_lua_check_text(L, 2, "the name");
    Component *component = tw_lua_check_component(L, call->world, without_table(name));
    tw_entity entity = tw_lua_check_handle(L, 3, call->world, "the entity");
    memcpy(component->buffer, component->defaults, component->stride);
    if (present && !lua_isnoneornil(L, 4)) tw_lua_fill_buffer(L, call->world, component, 4);
    for (const Field *field = component->fields; field < component->fields + component->field_count; field++) {
        bool given = present && lua_istable(L, 4) && tw_lua_get_key(L, 4, field->name) != LUA_TNIL;
        if (given && (field->holds_lua || field->is_list))
            tw_lua_error(L, "attach cannot give the %s field %s a value; write it in a later system",
                         field->is_list ? "list" : "lua", field->path.text);
        lua_settop(L, 4);
    }
    tw_batch_set_presence(call->batch, tw_name_of(name), entity, present, component->buffer);
    tw_lua_check_batch(L, call);
    lua_pushnil(L);
    for (const Field *field = component->fields; field < component->fields + component->field_count; field++)
        if (field->holds_lua && !present && !tw_is_null(entity)) tw_lua_hold(L, call->world, field, entity, -1);
    return 0;
}

static int batch_attach(lua_State *L) { return set_presence(L, true); }
static int batch_detach(lua_State *L) { return set_presence(L, false); }

const luaL_Reg tw_lua_batch_methods[] = {
    {"fail", batch_fail},     {"destroy", batch_destroy}, {"add", batch_add}, {"claim", batch_claim},
    {"attach", batch_attach}, {"detach", batch_detach},   {NULL, NULL}};
