/* Components by name. Reflection's answers last only until the next definition, so each is copied once. */
#include "objects.h"

#include <stdio.h>

/* Keeps the string at the top of the stack in the list below it, and pops it. */
static const char *keep_text(lua_State *L) {
    const char *text = lua_tostring(L, -1);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    return text;
}

static void copy_field(lua_State *L, Component *component, Field *field, const tw_field_info *info) {
    *field = (Field){.type = info->type,
                     .length = info->length,
                     .offset = info->offset,
                     .is_list = info->list,
                     .name_count = info->name_count,
                     .names = info->names};
    field->width = tw_type_size(info->type) * (size_t)info->length;
    memcpy(component->defaults + field->offset, info->default_value, field->width);
    lua_pushstring(L, info->name);
    field->key = lua_topointer(L, -1);
    field->name = keep_text(L);
    lua_pushfstring(L, "%s.%s", component->name, field->name);
    field->path = tw_name_of(keep_text(L));
}

static void push_copy(lua_State *L, tw_world *w, int32_t index) {
    const tw_component_info *info = tw_component_at(w, index);
    size_t head = sizeof(Component) + (size_t)info->field_count * sizeof(Field), stride = (info->stride + 8) & ~7ul;
    Component *component = memset(lua_newuserdatauv(L, head + 2 * stride, 1), 0, head + 2 * stride);
    component->layout = info->layout;
    component->resource = info->resource ? tw_find_table(w, info->name) : (tw_table){0};
    component->stride = info->stride;
    component->defaults = (char *)component + head;
    component->buffer = component->defaults + stride;
    component->field_count = info->field_count;
    lua_newtable(L);
    lua_pushstring(L, info->name);
    component->name = keep_text(L);
    lua_pushfstring(L, "has(%s)", info->name);
    component->presence = tw_name_of(keep_text(L));
    for (int32_t i = 0; i < info->field_count; i++)
        copy_field(L, component, &component->fields[i], tw_field_at(w, index, i));
    lua_setiuservalue(L, -2, 1);
}

Component *tw_lua_find_component(lua_State *L, tw_lua_world *world, const char *name) {
    tw_lua_push_world_value(L, world, TW_LUA_COMPONENTS);
    if (lua_getfield(L, -1, name) == LUA_TNIL) {
        const tw_component_info *info;
        int32_t index = 0;
        while ((info = tw_component_at(world->w, index)) && strcmp(info->name, name) != 0) index++;
        if (info) {
            lua_pop(L, 1);
            push_copy(L, world->w, index);
            lua_pushvalue(L, -1);
            lua_setfield(L, -3, name);
        }
    }
    Component *component = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return component;
}

Component *tw_lua_check_component(lua_State *L, tw_lua_world *world, const char *name) {
    Component *component = tw_lua_find_component(L, world, name);
    if (component) return component;
    tw_lua_guess guess = {.typed = name};
    const tw_component_info *each;
    for (int32_t i = 0; (each = tw_component_at(world->w, i)); i++) tw_lua_consider(&guess, each->name);
    tw_lua_error(L, "there is no component \"%.80s\"%s", name, guess.hint);
}

Field *tw_lua_check_field(lua_State *L, Component *component, const char *name) {
    for (int32_t i = 0; i < component->field_count; i++)
        if (strcmp(component->fields[i].name, name) == 0) return &component->fields[i];
    tw_lua_guess guess = {.typed = name};
    for (int32_t i = 0; i < component->field_count; i++) tw_lua_consider(&guess, component->fields[i].name);
    tw_lua_error(L, "%s has no field \"%.80s\"%s", component->name, name, guess.hint);
}

void tw_lua_check_named(lua_State *L, int index, const Component *component) {
    if (!lua_rawlen(L, index)) return;
    luaL_Buffer shape;
    luaL_buffinit(L, &shape);
    for (int32_t i = 0; i < component->field_count; i++) {
        lua_pushfstring(L, "%s %s = ...", i ? "," : "", component->fields[i].name);
        luaL_addvalue(&shape);
    }
    luaL_pushresult(&shape);
    tw_lua_error(L, "%s takes its fields by name, not as a list: %s = {%s }", component->name, component->name,
                 lua_tostring(L, -1));
}

Component *tw_lua_check_path(lua_State *L, tw_lua_world *world, const char *path, Field **field) {
    const char *dot = strchr(path, '.');
    char name[LONGEST_PATH];
    if (dot) (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(path, "."), path);
    Component *component = tw_lua_check_component(L, world, dot ? name : path);
    *field = dot ? tw_lua_check_field(L, component, dot + 1) : NULL;
    return component;
}

tw_ref tw_lua_field_ref(lua_State *L, tw_lua_world *world, const Field *field) {
    if (field->ref.state) return field->ref;
    tw_layout layout = TW_LAYOUT(world->w, .fields = field->path.text);
    if (!layout.id) tw_lua_check_status(L, world, tw_error_status(world->w));
    return ((Field *)field)->ref = tw_ref_to_layout(world->w, layout);
}

Membership tw_lua_membership(tw_lua_world *world, Component *component, tw_table table) {
    uint8_t *known = &component->membership[table.id];
    if (*known == NOT_LISTED && component->extensions != tw_extension_count(world->w)) {
        memset(component->membership, NOT_ASKED, sizeof component->membership);
        component->extensions = tw_extension_count(world->w);
    }
    if (*known != NOT_ASKED) return (Membership)*known;
    if (!tw_table_about(world->w, table)) return NOT_LISTED;
    *known = tw_table_lists(world->w, table, component->name) ? REQUIRED : NOT_LISTED;
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(world->w, table, i)); i++)
        if (column->optional && strcmp(column->component, component->name) == 0) *known = OPTIONAL;
    return (Membership)*known;
}

bool tw_lua_is_optional_anywhere(tw_lua_world *world, Component *component) {
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(world->w, i)); i++)
        if (tw_lua_membership(world, component, table->table) == OPTIONAL) return true;
    return false;
}
