/* Defining templates, from nested tables. */
#include "objects.h"

enum { DEEPEST = 6 }; /* a name, "values", a component, a field, an element, and one that the engine refuses by name */

static void add_pair(lua_State *L, int flat) {
    lua_Integer at = (lua_Integer)lua_rawlen(L, flat);
    for (int i = 1; i <= 2; i++) {
        lua_pushvalue(L, i - 3);
        lua_rawseti(L, flat, at + i);
    }
}

static void flatten(lua_State *L, int flat, int depth);

/* The top of the stack has a table's dotted key, the table, a key of it and its value, which is popped. */
static void flatten_member(lua_State *L, int flat, int depth) {
    const char *parent = lua_tostring(L, -4), *dot = *parent ? "." : "";
    if (lua_isinteger(L, -2)) lua_pushfstring(L, "%s%s%I", parent, dot, lua_tointeger(L, -2));
    else lua_pushfstring(L, "%s%s%s", parent, dot, tw_lua_check_text(L, -2, "a key of a template"));
    lua_insert(L, -2);
    flatten(L, flat, depth + 1);
    lua_pop(L, 2);
}

/* Adds to the list at `flat` the dotted key and the value at the top of the stack, and then all that is below it. */
static void flatten(lua_State *L, int flat, int depth) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (depth > DEEPEST) tw_lua_error(L, "%.200s is nested deeper than a template can be", lua_tostring(L, -2));
    if (depth) add_pair(L, flat);
    if (!lua_istable(L, -1)) return;
    lua_Integer length = (lua_Integer)lua_rawlen(L, -1), keys = 0;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) keys += lua_isinteger(L, -2) ? 1 : length ? length + 1 : 0;
    if (keys != length)
        tw_lua_error(L, "%.200s must be a list with no gaps, or a table of names",
                     depth ? lua_tostring(L, -2) : "a template's table");
    for (lua_Integer i = 1; i <= length; i++, lua_pop(L, 1)) {
        lua_pushinteger(L, i);
        lua_rawgeti(L, -2, i);
        flatten_member(L, flat, depth);
    }
    if (length) return;
    for (lua_pushnil(L); tw_lua_next_by_name(L, -2);) flatten_member(L, flat, depth);
}

static tw_setting check_setting(lua_State *L, const char *key) {
    switch (lua_type(L, -1)) {
    case LUA_TTABLE: return (tw_setting){.key = key, .kind = TW_SETTING_TABLE};
    case LUA_TBOOLEAN: return (tw_setting){.key = key, .kind = TW_SETTING_BOOL, .integer = lua_toboolean(L, -1)};
    case LUA_TSTRING:
        return (tw_setting){.key = key, .kind = TW_SETTING_STRING, .string = tw_lua_check_text(L, -1, key)};
    case LUA_TNUMBER:
        if (!lua_isinteger(L, -1)) return (tw_setting){.key = key, .number = lua_tonumber(L, -1)};
        return (tw_setting){.key = key, .kind = TW_SETTING_INTEGER, .integer = lua_tointeger(L, -1)};
    default:
        tw_lua_error(L, "%.200s must be a number, a boolean, a string or a table, not %s", key, luaL_typename(L, -1));
    }
}

/* All that the table at the top of the stack holds. What it pushes keeps the settings and their texts. */
static const tw_setting *push_settings(lua_State *L, int64_t *count) {
    lua_newtable(L);
    int flat = lua_gettop(L);
    lua_pushliteral(L, "");
    lua_pushvalue(L, flat - 1);
    flatten(L, flat, 0);
    *count = (int64_t)lua_rawlen(L, flat) / 2;
    tw_setting *settings = lua_newuserdatauv(L, (size_t)*count * sizeof *settings, 0);
    for (int64_t i = 0; i < *count; i++, lua_pop(L, 2)) {
        lua_rawgeti(L, flat, 2 * i + 1);
        lua_rawgeti(L, flat, 2 * i + 2);
        settings[i] = check_setting(L, lua_tostring(L, -2));
    }
    return settings;
}

/* Of the list at the top of the stack. */
static const tw_template_child *push_children(lua_State *L, int32_t *count) {
    int list = lua_gettop(L);
    if (!lua_istable(L, list) || lua_rawlen(L, list) > TW_MAX_TEMPLATE_ROWS ||
        (!lua_rawlen(L, list) && (lua_pushnil(L), lua_next(L, list))))
        tw_lua_error(L, "children must be a list of up to %d like { name = \"sword\", link = \"held.by\" }",
                     TW_MAX_TEMPLATE_ROWS);
    *count = (int32_t)lua_rawlen(L, list);
    tw_template_child *children = lua_newuserdatauv(L, (size_t)*count * sizeof *children, 0);
    lua_newtable(L); /* keeps their texts */
    for (int32_t i = 0; i < *count; i++) {
        lua_rawgeti(L, list, i + 1);
        int child = lua_gettop(L);
        tw_lua_check_keys(L, child, "a child", "name link count");
        children[i] = (tw_template_child){tw_lua_text_key(L, child, "name"), tw_lua_text_key(L, child, "link"),
                                          (int32_t)tw_lua_integer_key(L, child, "count", 1, TW_MAX_TEMPLATE_ROWS)};
        lua_rawseti(L, child - 1, i + 1);
    }
    return children;
}

static int world_template(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "template", "name table base values children replace");
    tw_template_desc desc = {.size = sizeof desc,
                             .name = tw_lua_text_key(L, 2, "name"),
                             .table = tw_lua_text_key(L, 2, "table"),
                             .base = tw_lua_text_key(L, 2, "base"),
                             .replace = tw_lua_boolean_key(L, 2, "replace")};
    if (tw_lua_get_key(L, 2, "values") == LUA_TTABLE) desc.settings = push_settings(L, &desc.setting_count);
    else desc.values = tw_lua_text_key(L, 2, "values");
    if (tw_lua_get_key(L, 2, "children") != LUA_TNIL) desc.children = push_children(L, &desc.child_count);
    tw_define_template(world->w, &desc);
    tw_lua_check_defined(L, world);
    return 0;
}

static int world_templates(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    lua_settop(L, 2);
    if (!lua_istable(L, 2) || lua_rawlen(L, 2)) tw_lua_error(L, "templates takes a table with their names as its keys");
    int64_t count;
    const tw_setting *settings = push_settings(L, &count);
    tw_settings *tree = tw_settings_new(NULL); /* nothing raises until it is freed */
    for (int64_t i = 0; i < count; i++) tw_settings_put(tree, &settings[i]);
    if (tree) tw_read_templates(tree, "");
    if (tree) tw_settings_done(tree);
    tw_define_templates(world->w, tree);
    tw_settings_free(tree);
    tw_lua_check_defined(L, world);
    return 0;
}

const luaL_Reg tw_lua_template_methods[] = {{"template", world_template}, {"templates", world_templates}, {NULL, NULL}};
