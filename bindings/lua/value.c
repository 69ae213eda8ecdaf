/* Values between Lua and the column types. */
#include "objects.h"

void tw_lua_push_value(lua_State *L, tw_lua_world *world, tw_type type, const void *value) {
#define PUSH(T, push, As)                                                                                              \
    {                                                                                                                  \
        T stored;                                                                                                      \
        memcpy(&stored, value, sizeof stored);                                                                         \
        push(L, (As)stored);                                                                                           \
        return;                                                                                                        \
    }
    switch (type) {
    case TW_I8: PUSH(int8_t, lua_pushinteger, lua_Integer) /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
    case TW_I16: PUSH(int16_t, lua_pushinteger, lua_Integer)
    case TW_I32: PUSH(int32_t, lua_pushinteger, lua_Integer)
    case TW_U8: PUSH(uint8_t, lua_pushinteger, lua_Integer)
    case TW_U16: PUSH(uint16_t, lua_pushinteger, lua_Integer)
    case TW_U32: PUSH(uint32_t, lua_pushinteger, lua_Integer)
    case TW_I64:
    case TW_U64: PUSH(int64_t, lua_pushinteger, lua_Integer)
    case TW_F32: PUSH(float, lua_pushnumber, lua_Number)
    case TW_F64: PUSH(double, lua_pushnumber, lua_Number)
    case TW_BOOL: PUSH(uint8_t, lua_pushboolean, int)
    default: break;
    }
#undef PUSH
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    if (type == TW_ENTITY) {
        tw_lua_push_entity(L, world, (tw_entity){bits});
        return;
    }
    const char *text = tw_symbol_text(world->w, (tw_symbol){bits});
    char unknown[24];
    if (!text) tw_format_value(world->w, TW_SYMBOL, value, unknown, sizeof unknown);
    lua_pushstring(L, text ? text : unknown);
}

static tw_symbol check_symbol(lua_State *L, int index, tw_lua_world *world, const char *what) {
    const char *text = tw_lua_check_text(L, index, what);
    tw_symbol symbol = world->call ? tw_batch_intern(world->call->batch, text) : tw_intern_while_used(world->w, text);
    if (world->call) tw_lua_check_batch(L, world->call);
    else if (!symbol.id && *text) tw_lua_check_status(L, world, tw_error_status(world->w));
    return symbol;
}

void tw_lua_check_value(lua_State *L, int index, tw_lua_world *world, tw_type type, const char *what, void *out) {
#define STORE(T, value)                                                                                                \
    memcpy(out, &(T){(T)(value)}, sizeof(T));                                                                          \
    break
#define INTEGER(T, least, most) STORE(T, tw_lua_check_integer(L, index, what, least, most))
    if ((type == TW_F32 || type == TW_F64) && lua_type(L, index) != LUA_TNUMBER)
        tw_lua_error(L, "%s must be a number, not %s", what, luaL_typename(L, index));
    if (type == TW_BOOL && !lua_isboolean(L, index))
        tw_lua_error(L, "%s must be true or false, not %s", what, luaL_typename(L, index));
    switch (type) {
    case TW_I8: INTEGER(int8_t, INT8_MIN, INT8_MAX);
    case TW_I16: INTEGER(int16_t, INT16_MIN, INT16_MAX);
    case TW_I32: INTEGER(int32_t, INT32_MIN, INT32_MAX);
    case TW_U8: INTEGER(uint8_t, 0, UINT8_MAX);
    case TW_U16: INTEGER(uint16_t, 0, UINT16_MAX);
    case TW_U32: INTEGER(uint32_t, 0, UINT32_MAX);
    case TW_I64:
    case TW_U64: INTEGER(int64_t, INT64_MIN, INT64_MAX);
    case TW_F32: STORE(float, to_f32(L, lua_tonumber(L, index), what));
    case TW_F64: STORE(double, lua_tonumber(L, index));
    case TW_BOOL: STORE(bool, lua_toboolean(L, index));
    case TW_ENTITY: STORE(uint64_t, lua_isnil(L, index) ? 0 : tw_lua_check_handle(L, index, world, what).bits);
    case TW_SYMBOL: STORE(uint64_t, check_symbol(L, index, world, what).id);
    }
#undef INTEGER
#undef STORE
}

void tw_lua_push_element(lua_State *L, tw_lua_world *world, const Field *field, const void *value) {
    if (!field->name_count) {
        tw_lua_push_value(L, world, field->type, value);
        return;
    }
    uint8_t number = *(const uint8_t *)value;
    /* A C system can write any byte. */
    if (number >= field->name_count)
        tw_lua_error(L, "%s holds %d, which stands for none of its names", field->path.text, number);
    lua_pushstring(L, field->names[number]);
}

static const char *push_names(lua_State *L, const Field *field) {
    luaL_Buffer names;
    luaL_buffinit(L, &names);
    for (int32_t i = 0; i < field->name_count; i++) {
        luaL_addstring(&names, i ? ", " : "");
        luaL_addstring(&names, field->names[i]);
    }
    luaL_pushresult(&names);
    return lua_tostring(L, -1);
}

uint8_t tw_lua_enum_value(lua_State *L, const Field *field, const char *name) {
    for (int32_t i = 0; i < field->name_count; i++)
        if (*name == *field->names[i] && strcmp(name, field->names[i]) == 0) return (uint8_t)i;
    tw_lua_error(L, "\"%.80s\" is not one of the names of %s, which are %s", name, field->path.text,
                 push_names(L, field));
}

void tw_lua_check_element(lua_State *L, int index, tw_lua_world *world, const Field *field, void *out) {
    if (!field->name_count) {
        tw_lua_check_value(L, index, world, field->type, field->path.text, out);
    } else if (lua_type(L, index) == LUA_TSTRING) {
        *(uint8_t *)out = tw_lua_enum_value(L, field, tw_lua_check_text(L, index, field->path.text));
    } else {
        const char *given = luaL_typename(L, index);
        tw_lua_error(L, "%s must be a string, not %s; its names are %s", field->path.text, given, push_names(L, field));
    }
}

void tw_lua_push_field(lua_State *L, tw_lua_world *world, const Field *field, const char *cell) {
    if (field->length == 1) {
        tw_lua_push_element(L, world, field, cell);
        return;
    }
    lua_createtable(L, field->length, 0);
    for (int32_t i = 0; i < field->length; i++) {
        tw_lua_push_element(L, world, field, cell + (size_t)i * tw_type_size(field->type));
        lua_rawseti(L, -2, i + 1);
    }
}

void tw_lua_check_field_value(lua_State *L, int index, tw_lua_world *world, const Field *field, char *cell) {
    if (field->holds_lua) {
        *cell = (char)!lua_isnil(L, index);
    } else if (field->length == 1) {
        tw_lua_check_element(L, index, world, field, cell);
    } else if (field->is_list) {
        tw_lua_check_lists(L, index, world, field, 1, false);
        lua_pop(L, 1);
    } else {
        tw_lua_stop_watching(L, world->call, index);
        /* A list of entities may have holes. */
        lua_Integer length = lua_istable(L, index) ? (lua_Integer)lua_rawlen(L, index) : -1;
        if (length != field->length && (field->type != TW_ENTITY || length < 0 || length > field->length))
            tw_lua_error(L, "%s must be a list of %d values", field->path.text, field->length);
        for (int32_t i = 0; i < field->length; i++, lua_pop(L, 1)) {
            lua_rawgeti(L, index, i + 1);
            tw_lua_check_element(L, -1, world, field, cell + (size_t)i * tw_type_size(field->type));
        }
    }
}
