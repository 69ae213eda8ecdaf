/* Defining components, resources, tables, lists of members, observers and grids. */
#include "objects.h"

#include <stdlib.h>

/* tw_lua_push_word for a list of fields, where the names of an enum stay with their field. */
static const char *push_field_text(lua_State *L, const char **list) {
    const char *start = *list + strspn(*list, " ,\t\r\n"), *end = start;
    while (*(end += strcspn(end, " ,\t\r\n(")) == '(') end += strcspn(end, ")");
    *list = end;
    return end > start ? lua_pushlstring(L, start, (size_t)(end - start)) : NULL;
}

static bool is_lua_field(lua_State *L, const char *word) {
    const char *type = strchr(word, ':');
    if (!type || strncmp(type, ":lua", 4) != 0 || (type[4] && !strchr("[=@", type[4]))) return false;
    if (type[4]) tw_lua_error(L, "\"%.80s\": a lua field has no length, default or @reset", word);
    return true;
}

/* Pushes the fields as the engine gets them: a `lua` field is a bool, which says whether there is a value. */
static const char *push_engine_fields(lua_State *L, const char *fields, const char **lua_field) {
    lua_pushliteral(L, "");
    for (const char *word; (word = push_field_text(L, &fields)); lua_concat(L, 3)) {
        if (is_lua_field(L, word)) {
            *lua_field = fields - strlen(word);
            lua_pushlstring(L, word, strlen(word) - strlen("lua"));
            lua_remove(L, -2);
            lua_pushliteral(L, "bool ");
        } else {
            lua_pushliteral(L, " ");
        }
    }
    return lua_tostring(L, -1);
}

static Component *define_fields(lua_State *L, tw_lua_world *world,
                                tw_layout (*define)(tw_world *, const char *, const char *)) {
    const char *name = tw_lua_check_text(L, 2, "the name");
    const char *fields = lua_isnoneornil(L, 3) ? "" : tw_lua_check_text(L, 3, "the list of fields");
    const char *lua_field = NULL, *engine_fields = push_engine_fields(L, fields, &lua_field);
    if (lua_field && tw_regions_about(world->w)->count > 1) tw_lua_refuse_split_field(L, name, lua_field);
    tw_begin_transaction(world->w);
    define(world->w, name, engine_fields);
    if (lua_field) tw_lua_start_holding(world);
    tw_end_transaction(world->w);
    if (tw_world_status(world->w) != TW_OK && strstr(tw_error(world->w), "is not a type")) {
        const char *message = luaL_gsub(L, tw_error(world->w), "entity, symbol", "entity, symbol, lua");
        tw_clear_error(world->w);
        tw_lua_error(L, "%s", message);
    }
    tw_lua_check_defined(L, world);
    Component *component = tw_lua_check_component(L, world, name);
    const char *word;
    for (int32_t i = 0; i < component->field_count && (word = push_field_text(L, &fields)); i++) {
        component->fields[i].holds_lua = is_lua_field(L, word);
        lua_pop(L, 1);
    }
    return component;
}

static int world_component(lua_State *L) {
    define_fields(L, tw_lua_check_idle_world(L, 1), tw_component);
    return 0;
}

static int world_resource(lua_State *L) {
    tw_lua_world *world = tw_lua_check_world(L, 1);
    Component *resource;
    if (lua_isnoneornil(L, 3)) {
        resource = tw_lua_check_component(L, world, tw_lua_check_text(L, 2, "the name"));
        if (!resource->resource.id) tw_lua_error(L, "\"%s\" is a component, not a resource", resource->name);
    } else {
        resource = define_fields(L, tw_lua_check_idle_world(L, 1), tw_resource);
        tw_lua_watch_table(L, world, resource->resource);
    }
    tw_lua_push_resource(L, world, resource);
    return 1;
}

/* The first `lua` field of these components, or NULL. */
static const Field *lua_field_among(lua_State *L, tw_lua_world *world, const char *components) {
    for (const char *word; components && (word = tw_lua_push_word(L, &components));) {
        const Component *component = tw_lua_find_component(L, world, word);
        lua_pop(L, 1);
        for (int32_t i = 0; component && i < component->field_count; i++)
            if (component->fields[i].holds_lua) return &component->fields[i];
    }
    return NULL;
}

/* The same for what a table is to list. It raises if a table of that policy can have none. */
static const Field *find_lua_field(lua_State *L, tw_lua_world *world, const char *components, const char *optional,
                                   tw_policy policy) {
    const Field *held = lua_field_among(L, world, components);
    if (!held) held = lua_field_among(L, world, optional);
    if (held && policy != TW_RECYCLE)
        tw_lua_error(L, "%s is a lua field, which only a recycle table or a resource can have", held->path.text);
    return held;
}

/* The `keep` of the descriptor at 2, where "all" and 0 are the same. */
static int64_t keep_key(lua_State *L) {
    int type = tw_lua_get_key(L, 2, "keep");
    lua_pop(L, 1);
    if (type == LUA_TNIL) return 0;
    int64_t ticks =
        type == LUA_TSTRING ? tw_lua_choice_key(L, 2, "keep", "all") : tw_lua_integer_key(L, 2, "keep", 0, TW_MAX_KEEP);
    return ticks ? ticks : TW_KEEP_ALL;
}

static int world_table(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "table",
                      "name components policy keep optional capacity when_full evict_by never_reuse sort_by "
                      "sort_every random_key");
    tw_table_desc desc = {.size = sizeof desc,
                          .name = tw_lua_text_key(L, 2, "name"),
                          .components = tw_lua_text_key(L, 2, "components"),
                          .policy = (tw_policy)tw_lua_choice_key(L, 2, "policy", "recycle append scratch constant"),
                          .keep = keep_key(L),
                          .optional = tw_lua_text_key(L, 2, "optional"),
                          .capacity = tw_lua_integer_key(L, 2, "capacity", 0, TW_MAX_ROWS),
                          .when_full = (tw_when_full)tw_lua_choice_key(L, 2, "when_full", "grow refuse evict"),
                          .evict_by = tw_lua_text_key(L, 2, "evict_by"),
                          .never_reuse = tw_lua_boolean_key(L, 2, "never_reuse"),
                          .sort_by = tw_lua_text_key(L, 2, "sort_by"),
                          .random_key = tw_lua_text_key(L, 2, "random_key"),
                          .sort_every = tw_lua_integer_key(L, 2, "sort_every", 0, INT64_MAX)};
    const Field *held = find_lua_field(L, world, desc.components, desc.optional, desc.policy);
    tw_table table = tw_define_table(world->w, &desc);
    tw_lua_check_defined(L, world);
    if (held) tw_lua_watch_table(L, world, table);
    return 0;
}

static int by_text(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

static int push_members(lua_State *L, tw_world *w, const char *list) {
    const tw_members_info *members = tw_find_members(w, list);
    if (!members) tw_lua_error(L, "there is no list of members \"%s\"; to define it, give its names", list);
    lua_createtable(L, members->count, 0);
    for (int32_t i = 0; i < members->count; i++) {
        lua_pushstring(L, members->names[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int world_members(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    const char *list = tw_lua_check_text(L, 2, "the list's name");
    if (lua_isnone(L, 3)) return push_members(L, world->w, list);
    if (!lua_istable(L, 3))
        tw_lua_error(L, "the members of %s must be a list of names, or a table with names as its keys", list);
    lua_settop(L, 3);
    bool keyed = !lua_rawlen(L, 3);
    lua_Integer count = 0;
    lua_newtable(L); /* keeps the texts, whatever a finalizer does to the argument */
    for (lua_pushnil(L); lua_next(L, 3); lua_pop(L, 1)) {
        if (!keyed && !lua_isinteger(L, -2)) tw_lua_error(L, "the members of %s are both listed and keys", list);
        tw_lua_check_text(L, keyed ? -2 : -1, "the name of a member");
        lua_pushvalue(L, keyed ? -2 : -1);
        lua_rawseti(L, 4, ++count);
    }
    const char **names = (const char **)lua_newuserdatauv(L, (size_t)count * sizeof *names, 0);
    for (lua_Integer i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 4, i + 1);
        names[i] = lua_tostring(L, -1);
    }
    qsort((void *)names, (size_t)count, sizeof *names, by_text); /* the order of lua_next differs from run to run */
    tw_define_members(world->w, list, count > TW_MAX_MEMBERS ? -1 : (int32_t)count, names);
    tw_lua_check_defined(L, world);
    return 0;
}

static int world_extend(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_table table = tw_lua_check_table(L, world, tw_lua_check_text(L, 2, "the table"));
    tw_lua_check_keys(L, 3, "extend", "components optional");
    const char *components = tw_lua_text_key(L, 3, "components"), *optional = tw_lua_text_key(L, 3, "optional");
    const Field *held = find_lua_field(L, world, components, optional, tw_table_about(world->w, table)->policy);
    tw_lua_check_status(L, world, tw_extend(world->w, table, components, optional));
    if (held) tw_lua_watch_table(L, world, table);
    return 0;
}

static int world_observer(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "observer", "name table event column copy keep stamp");
    if (!tw_lua_text_key(L, 2, "event"))
        tw_lua_error(L, "an observer needs an event: spawned, died, changed, moved_in or moved_out");
    const Field *held = lua_field_among(L, world, tw_lua_text_key(L, 2, "copy"));
    if (held) tw_lua_error(L, "%s is a lua field, which an observer cannot copy", held->path.text);
    TW_OBSERVER(
        world->w, .name = tw_lua_text_key(L, 2, "name"), .table = tw_lua_text_key(L, 2, "table"),
        .event = (tw_event)(TW_SPAWNED + tw_lua_choice_key(L, 2, "event", "spawned died changed moved_in moved_out")),
        .column = tw_lua_text_key(L, 2, "column"), .copy = tw_lua_text_key(L, 2, "copy"), .keep = keep_key(L),
        .stamp = tw_lua_boolean_key(L, 2, "stamp"));
    tw_lua_check_defined(L, world);
    return 0;
}

void tw_lua_read_point(lua_State *L, int axes, const char *key, double *point) {
    if (tw_lua_get_key(L, 2, key) != LUA_TNIL) {
        lua_Integer count = lua_istable(L, -1) ? (lua_Integer)lua_rawlen(L, -1) : 0;
        if (count < axes || count > 3)
            tw_lua_error(L, "%s must be a list of %s three numbers", key, axes == 1 ? "one to" : "two or");
        for (lua_Integer i = 0; i < count; i++, lua_pop(L, 1)) {
            lua_rawgeti(L, -1, i + 1);
            tw_lua_check_value(L, -1, NULL, TW_F64, key, &point[i]);
        }
    }
    lua_pop(L, 1);
}

void tw_lua_read_wrap(lua_State *L, int axes, bool *all, bool *each) {
    if (tw_lua_get_key(L, 2, "wrap") != LUA_TTABLE) {
        *all = tw_lua_boolean_key(L, 2, "wrap");
    } else {
        lua_Integer count = (lua_Integer)lua_rawlen(L, -1);
        if (count < axes || count > 3) tw_lua_error(L, "wrap must be a boolean, or a list of one for each axis");
        for (lua_Integer i = 0; i < count; i++, lua_pop(L, 1)) {
            lua_rawgeti(L, -1, i + 1);
            tw_lua_check_value(L, -1, NULL, TW_BOOL, "wrap", &each[i]);
        }
    }
    lua_pop(L, 1);
}

static int world_grid(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "grid", "name table position wrap origin extent cell with without layers");
    tw_grid_desc desc = {.size = sizeof desc,
                         .name = tw_lua_text_key(L, 2, "name"),
                         .table = tw_lua_text_key(L, 2, "table"),
                         .position = tw_lua_text_key(L, 2, "position"),
                         .with = tw_lua_text_key(L, 2, "with"),
                         .without = tw_lua_text_key(L, 2, "without"),
                         .layers = tw_lua_text_key(L, 2, "layers"),
                         .cell = (float)tw_lua_number_key(L, 2, "cell")};
    tw_lua_read_wrap(L, 2, &desc.wrap, desc.wrap_axes);
    tw_lua_read_point(L, 2, "origin", desc.origin);
    tw_lua_read_point(L, 2, "extent", desc.extent);
    tw_lua_check_status(L, world, tw_define_grid(world->w, &desc));
    return 0;
}

const luaL_Reg tw_lua_schema_methods[] = {
    {"component", world_component}, {"resource", world_resource}, {"table", world_table}, {"members", world_members},
    {"extend", world_extend},       {"observer", world_observer}, {"grid", world_grid},   {NULL, NULL}};
