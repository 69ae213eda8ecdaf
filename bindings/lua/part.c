/* The object that stands for one component of an entity, a row or a resource, or for one array in it. */
#include "objects.h"

static int32_t check_element(lua_State *L, const Field *array) {
    lua_pushfstring(L, "an index of %s", array->path.text);
    return (int32_t)tw_lua_check_integer(L, 2, lua_tostring(L, -1), 1, array->length) - 1;
}

static const Field *field_of(lua_State *L, const Part *part) {
    return part->array ? part->array
                       : tw_lua_check_field(L, part->component, tw_lua_check_text(L, 2, "a field's name"));
}

int tw_lua_part_index(lua_State *L) {
    const Part *part = lua_touserdata(L, 1);
    Place place = part->locate(L, part, false);
    const Field *field = field_of(L, part);
    if (!part->array && field->length > 1) {
        Part array = *part;
        array.array = field;
        tw_lua_push_part(L, &array, 1);
    } else if (part->array && lua_isinteger(L, 2) && lua_tointeger(L, 2) == field->length + 1) {
        lua_pushnil(L); /* where ipairs stops */
    } else {
        tw_lua_read(L, &place, part->component, field, part->array ? check_element(L, field) : -1);
    }
    return 1;
}

int tw_lua_part_newindex(lua_State *L) {
    const Part *part = lua_touserdata(L, 1);
    Place place = part->locate(L, part, true);
    const Field *field = field_of(L, part);
    tw_lua_write(L, &place, part->component, field, part->array ? check_element(L, field) : -1, 3);
    return 0;
}

static int part_length(lua_State *L) {
    const Part *part = lua_touserdata(L, 1);
    if (!part->array) tw_lua_error(L, "%s is not an array", part->component->name);
    lua_pushinteger(L, part->array->length);
    return 1;
}

void tw_lua_push_part(lua_State *L, const Part *part, int owner) {
    static const luaL_Reg metamethods[] = {
        {"__index", tw_lua_part_index}, {"__newindex", tw_lua_part_newindex}, {"__len", part_length}, {NULL, NULL}};
    owner = lua_absindex(L, owner);
    *(Part *)lua_newuserdatauv(L, sizeof *part, 1) = *part;
    lua_pushvalue(L, owner);
    lua_setiuservalue(L, -2, 1);
    tw_lua_new_class(L, "tickwork.component", metamethods);
    lua_setmetatable(L, -2);
}
