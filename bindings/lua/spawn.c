/* New rows from a table of values. Every value is converted first, so a bad one adds nothing. */
#include "objects.h"

/* The values given for one column. They and any Lua values are kept on the stack. */
typedef struct Given {
    char *cells;        /* for a list, a tw_lists */
    const Field *field; /* NULL for a presence */
    int source;         /* where on the stack the script's value is */
} Given;

typedef struct Draft {
    tw_lua_world *world;
    tw_table table;
    tw_template from;
    int64_t count;
    bool many; /* a list or a column has a value for each row */
    bool holds_lua, has_lists;
    int32_t column_count;
    Given *given; /* by column */
} Draft;

static const char *table_name(const Draft *draft) { return tw_table_about(draft->world->w, draft->table)->name; }

/* -1 for the presence of a required component. */
static int32_t column_index(lua_State *L, const Draft *draft, Component *component, const Field *field) {
    if (tw_lua_membership(draft->world, component, draft->table) == NOT_LISTED)
        tw_lua_error(L, "table \"%s\" does not list \"%s\"", table_name(draft), component->name);
    for (int32_t i = 0; i < draft->column_count; i++) {
        const tw_column_info *column = tw_column_at(draft->world->w, draft->table, i);
        if (field ? strcmp(column->name, field->path.text) == 0
                  : !column->field && strcmp(column->component, component->name) == 0)
            return i;
    }
    return -1;
}

static void convert(lua_State *L, const Draft *draft, const Field *field, int value, char *cells) {
    size_t count = (size_t)draft->count;
    bool each_row = draft->many && lua_istable(L, value);
    if (each_row && field->length > 1) {
        each_row = lua_rawgeti(L, value, 1) == LUA_TTABLE;
        lua_pop(L, 1);
    }
    if (each_row) {
        bool holes = field->holds_lua || field->type == TW_ENTITY;
        if (holes ? lua_rawlen(L, value) > count : lua_rawlen(L, value) != count)
            tw_lua_error(L, "%s has a list of %llu values for %zu rows", field->path.text, lua_rawlen(L, value), count);
        for (size_t row = 0; row < count; row++, lua_pop(L, 1)) {
            lua_rawgeti(L, value, (lua_Integer)row + 1);
            tw_lua_check_field_value(L, lua_gettop(L), draft->world, field, cells + row * field->width);
        }
    } else if (!draft->many || field->holds_lua || field->length > 1 || field->name_count ||
               !tw_lua_copy_column(L, value, draft->world, field->type, draft->count, field->path.text, cells)) {
        tw_lua_check_field_value(L, value, draft->world, field, cells);
        for (size_t row = 1; row < count; row++) memcpy(cells + row * field->width, cells, field->width);
    }
}

/* Takes the value at the top of the stack, and leaves it and its cells there. */
static void give(lua_State *L, Draft *draft, Component *component, const Field *field) {
    int source = lua_gettop(L);
    int32_t index = column_index(L, draft, component, field);
    if (index < 0 && !(lua_isboolean(L, source) && lua_toboolean(L, source)))
        tw_lua_error(L, "every row of \"%s\" has %s; give a table of its fields", table_name(draft), component->name);
    if (index < 0) return;
    if (field && draft->given[index].cells) tw_lua_error(L, "%s is given twice", field->path.text);
    if (field && field->holds_lua) tw_lua_check_watched(L, draft->world, draft->table, field);
    Field presence = {.path = {component->name, 0}, .type = TW_BOOL, .length = 1, .width = 1};
    const Field *shape = field ? field : &presence;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    char *cells = shape->is_list ? (char *)tw_lua_check_lists(L, source, draft->world, field, draft->count, draft->many)
                                 : lua_newuserdatauv(L, ((size_t)draft->count + !draft->count) * shape->width, 0);
    if (!shape->is_list) convert(L, draft, shape, source, cells);
    draft->given[index] = (Given){cells, field, source};
    draft->holds_lua |= shape->holds_lua;
    draft->has_lists |= shape->is_list;
}

/* Giving a field attaches its component, unless the presence is given too. */
static void imply_presence(lua_State *L, Draft *draft, Component *component) {
    int32_t index = column_index(L, draft, component, NULL);
    if (index < 0 || draft->given[index].cells) return;
    lua_pushboolean(L, true);
    give(L, draft, component, NULL);
}

/* The next name, with the key kept at `key`, since what is given piles up above it. It leaves only the value. */
static const char *push_next(lua_State *L, int table, int key) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushvalue(L, key);
    if (!tw_lua_next_by_name(L, table)) return NULL;
    lua_copy(L, -2, key);
    lua_remove(L, -2);
    return tw_lua_check_text(L, key, "the name of a component or field");
}

static void give_all(lua_State *L, Draft *draft, int values) {
    if (!lua_istable(L, values)) tw_lua_error(L, "the values must be a table, not %s", luaL_typename(L, values));
    lua_pushnil(L);
    int key = lua_gettop(L);
    for (const char *name; (name = push_next(L, values, key));) {
        Field *field;
        Component *component = tw_lua_check_path(L, draft->world, name, &field);
        int value = lua_gettop(L);
        bool fields = !field && lua_istable(L, value) && (component->field_count || !draft->many);
        if (fields) tw_lua_check_named(L, value, component);
        if (fields) lua_pushnil(L);
        else give(L, draft, component, field);
        while (fields && (name = push_next(L, value, value + 1)))
            give(L, draft, component, tw_lua_check_field(L, component, name));
        imply_presence(L, draft, component);
    }
}

/* For a name that no template has. */
static tw_table check_target(lua_State *L, tw_lua_world *world, const char *name) {
    tw_table table = tw_find_table(world->w, name);
    if (table.id) return table;
    tw_lua_guess guess = {.typed = name};
    for (int32_t i = 0; tw_table_at(world->w, i); i++) tw_lua_consider(&guess, tw_table_at(world->w, i)->name);
    for (int32_t i = 0; tw_template_at(world->w, i); i++) tw_lua_consider(&guess, tw_template_at(world->w, i)->name);
    tw_lua_error(L, "there is no table \"%.80s\"%s%s", name, tw_template_at(world->w, 0) ? ", nor such a template" : "",
                 guess.hint);
}

/* From the name at 2, then a count if there are many, and then the values. */
static Draft check_draft(lua_State *L, tw_lua_world *world, bool many, bool spawning) {
    const char *name = tw_lua_check_text(L, 2, "the table's name");
    Draft draft = {.world = world, .from = tw_find_template(world->w, name), .count = 1, .many = many};
    draft.table =
        draft.from.id ? tw_template_at(world->w, (int32_t)draft.from.id - 1)->table : check_target(L, world, name);
    if (spawning != (tw_table_about(world->w, draft.table)->policy == TW_RECYCLE))
        tw_lua_error(L, "\"%s\" is %sa recycle table; use %s", name, spawning ? "not " : "",
                     spawning ? "emit" : "spawn");
    if (many) draft.count = tw_lua_check_integer(L, 3, "the count", 0, TW_MAX_ROWS);
    int values = many ? 4 : 3;
    lua_settop(L, values);
    draft.column_count = tw_table_about(world->w, draft.table)->columns;
    size_t size = (size_t)draft.column_count * sizeof(Given);
    draft.given = memset(lua_newuserdatauv(L, size, 0), 0, size);
    if (!lua_isnil(L, values)) give_all(L, &draft, values);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    return draft;
}

static void hold_values(lua_State *L, const Draft *draft, const tw_entity *entities) {
    for (const Given *given = draft->given; given < draft->given + draft->column_count; given++) {
        if (!given->field || !given->field->holds_lua) continue;
        for (int64_t row = 0; row < draft->count; row++, lua_pop(L, 1)) {
            if (draft->many && lua_istable(L, given->source)) lua_rawgeti(L, given->source, row + 1);
            else lua_pushvalue(L, given->source);
            if (tw_lua_is_alive(draft->world, entities[row]))
                tw_lua_hold(L, draft->world, given->field, entities[row], -1);
        }
    }
}

/* The layout of these fields, which is defined once: the same fields always come with the same offsets. */
static tw_layout layout_of(lua_State *L, tw_lua_world *world, const char *fields, const size_t *offsets,
                           size_t stride) {
    lua_getiuservalue(L, 1, TW_LUA_LAYOUTS);
    lua_getfield(L, -1, fields);
    tw_layout layout = {(uint32_t)lua_tointeger(L, -1)};
    if (layout.id || !*fields) return layout;
    layout = TW_LAYOUT(world->w, .fields = fields, .offsets = offsets, .stride = stride);
    tw_lua_check_defined(L, world);
    lua_pushinteger(L, layout.id);
    lua_setfield(L, -3, fields);
    return layout;
}

/* A template is spawned from structs, and not from columns. */
static tw_status spawn_from_template(lua_State *L, const Draft *draft, tw_entity *entities) {
    size_t stride = 0, count = (size_t)draft->count, field_count = 0;
    size_t *offsets = lua_newuserdatauv(L, (size_t)draft->column_count * sizeof *offsets, 0);
    lua_pushliteral(L, "");
    for (int32_t i = 0; i < draft->column_count; i++) {
        const Given *given = &draft->given[i];
        const char *name = tw_column_at(draft->world->w, draft->table, i)->component;
        if (!given->cells) continue;
        if (!given->field && memchr(given->cells, 0, count))
            tw_lua_error(L, "with a template, %s can only be given to every row", name);
        /* Naming a field attaches its component, but a whole component would take the template's values away. */
        if (!given->field && tw_lua_check_component(L, draft->world, name)->field_count) {
            bool named = false;
            for (int32_t k = 0; k < draft->column_count; k++)
                named |= draft->given[k].field &&
                         strcmp(tw_column_at(draft->world->w, draft->table, k)->component, name) == 0;
            if (!named) tw_lua_error(L, "with a template, attach %s by giving one of its fields", name);
            continue;
        }
        lua_pushfstring(L, "%s ", given->field ? given->field->path.text : name);
        lua_concat(L, 2);
        if (!given->field || given->field->is_list) continue;
        offsets[field_count++] = stride;
        stride += (given->field->width + 7) & ~(size_t)7;
    }
    tw_layout layout = layout_of(L, draft->world, lua_tostring(L, -1), offsets, stride);
    char *rows = lua_newuserdatauv(L, count * stride, 0);
    for (const Given *given = draft->given; given < draft->given + draft->column_count; given++) {
        if (!given->field || !given->cells || given->field->is_list) continue;
        size_t width = given->field->width, offset = *offsets++;
        for (size_t row = 0; row < count; row++)
            memcpy(rows + row * stride + offset, given->cells + row * width, width);
    }
    return tw_spawn_from(draft->world->w, draft->from, draft->count, layout, layout.id ? rows : NULL, entities);
}

/* A struct has no room for a list, so after a template those are given one at a time. */
static void assign_lists(lua_State *L, const Draft *draft, const tw_entity *entities) {
    for (const Given *given = draft->given; given < draft->given + draft->column_count; given++) {
        if (!given->field || !given->field->is_list) continue;
        const tw_lists *lists = (const tw_lists *)(void *)given->cells;
        tw_ref ref = tw_lua_field_ref(L, draft->world, given->field);
        size_t size = tw_type_size(given->field->type);
        for (int64_t row = 0; row < draft->count; row++) {
            if (!tw_alive(draft->world->w, entities[row])) continue;
            int64_t first = lists->offsets[row], count = lists->offsets[row + 1] - first;
            const char *elements = (const char *)lists->elements + (size_t)first * size;
            tw_lua_check_status(L, draft->world,
                                tw_ref_splice(ref, entities[row], 0, TW_LIST_END, NULL, count, elements, size));
        }
    }
}

static void add_between_ticks(lua_State *L, const Draft *draft, tw_entity *entities) {
    const void **columns = (const void **)lua_newuserdatauv(L, (size_t)draft->column_count * sizeof(void *), 0);
    for (int32_t i = 0; i < draft->column_count; i++) columns[i] = draft->given[i].cells;
    tw_lua_check_status(L, draft->world,
                        draft->from.id ? spawn_from_template(L, draft, entities)
                                       : tw_add_rows(draft->world->w, draft->table, draft->count, columns, entities));
    if (entities && draft->from.id) assign_lists(L, draft, entities);
    if (entities && draft->holds_lua) hold_values(L, draft, entities);
}

static int world_spawn(lua_State *L) {
    Draft draft = check_draft(L, tw_lua_check_idle_world(L, 1), false, true);
    tw_entity entity = TW_NULL;
    add_between_ticks(L, &draft, &entity);
    tw_lua_push_entity(L, draft.world, entity);
    return 1;
}

static int world_spawn_many(lua_State *L) {
    Draft draft = check_draft(L, tw_lua_check_idle_world(L, 1), true, true);
    add_between_ticks(
        L, &draft,
        draft.holds_lua || draft.has_lists ? lua_newuserdatauv(L, (size_t)draft.count * sizeof(tw_entity), 0) : NULL);
    return 0;
}

static int emit_between_ticks(lua_State *L, bool many) {
    Draft draft = check_draft(L, tw_lua_check_idle_world(L, 1), many, false);
    add_between_ticks(L, &draft, NULL);
    return 0;
}

static int world_emit(lua_State *L) { return emit_between_ticks(L, false); }
static int world_emit_many(lua_State *L) { return emit_between_ticks(L, true); }

/* Returns NULL if a full table refused the row. */
static tw_batch *add_in_call(lua_State *L, tw_lua_call *call, const Draft *draft, tw_access access) {
    tw_batch *rows = tw_batch_new_rows(call->batch, tw_name_of(lua_tostring(L, 2)), access, 1);
    tw_lua_check_batch(L, call);
    if (!rows->count) return NULL;
    /* Presence goes last, because writing a field sets it. */
    for (int presences = 0; presences < 2; presences++) {
        for (int32_t i = 0; i < draft->column_count; i++) {
            const Given *given = &draft->given[i];
            if (!given->cells || presences != !given->field) continue;
            const tw_column_info *column = tw_column_at(call->world->w, draft->table, i);
            if (column->list) {
                tw_batch_set_lists(rows, column->name, (const tw_lists *)(void *)given->cells);
                tw_lua_check_batch(L, call);
                continue;
            }
            void *cell = tw_batch_column(rows, tw_name_of(column->name), TW_WRITES, column->type);
            tw_lua_check_batch(L, call);
            memcpy(cell, given->cells, given->field ? given->field->width : 1);
        }
    }
    return rows;
}

static int batch_spawn(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    Draft draft = check_draft(L, call->world, false, true);
    tw_batch *rows = add_in_call(L, call, &draft, TW_SPAWNS);
    const tw_entity *entity = rows ? tw_entities(rows) : NULL;
    tw_lua_check_batch(L, call);
    if (entity) hold_values(L, &draft, entity);
    tw_lua_push_entity(L, call->world, entity ? *entity : TW_NULL);
    return 1;
}

static int batch_emit(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    Draft draft = check_draft(L, call->world, false, false);
    add_in_call(L, call, &draft, TW_EMITS);
    return 0;
}

const luaL_Reg tw_lua_spawn_methods[] = {{"spawn", world_spawn},
                                         {"spawn_many", world_spawn_many},
                                         {"emit", world_emit},
                                         {"emit_many", world_emit_many},
                                         {NULL, NULL}};
const luaL_Reg tw_lua_batch_spawn_methods[] = {{"spawn", batch_spawn}, {"emit", batch_emit}, {NULL, NULL}};
