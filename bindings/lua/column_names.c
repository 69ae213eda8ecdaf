/* What the name of a column stands for in a call: its type, its table and its memory. */
#include "column.h"

typedef struct Path {
    const tw_table_info *table; /* NULL unless it is named */
    const Component *component;
    const Field *field; /* NULL for a whole component that has fields */
} Path;

static Path parse(lua_State *L, tw_lua_world *world, const char *name) {
    static const Field presence = {.type = TW_BOOL, .length = 1, .width = 1};
    Path path = {0};
    int top = lua_gettop(L);
    const char *colon = strchr(name, ':'), *rest = colon ? colon + 1 : name;
    if (colon) {
        tw_table table = tw_lua_check_table(L, world, lua_pushlstring(L, name, (size_t)(colon - name)));
        path.table = tw_table_about(world->w, table);
    }
    size_t length = strlen(rest);
    Field *field = NULL;
    bool has = strncmp(rest, "has(", 4) == 0 && rest[length - 1] == ')';
    path.component = has ? tw_lua_check_component(L, world, lua_pushlstring(L, rest + 4, length - 5))
                         : tw_lua_check_path(L, world, rest, &field);
    path.field = has || !path.component->field_count ? &presence : field;
    lua_settop(L, top);
    return path;
}

static const Field *plain_field(lua_State *L, Path path, const char *name) {
    if (!path.field)
        tw_lua_error(L, "%s is a component; name a field, such as %s", name, path.component->fields->path.text);
    if (path.field->holds_lua) tw_lua_error(L, "%s holds Lua values, which only a row or an entity reaches", name);
    if (path.field->is_list) tw_lua_error(L, "%s holds lists, which only a row or an entity reaches", name);
    return path.field;
}

const Field *tw_lua_field_named(lua_State *L, tw_lua_call *call, const char *name) {
    return plain_field(L, parse(L, call->world, name), name);
}

/* As the engine chooses: the one that is named, or the batch's, or the only one with the component. */
static const tw_table_info *table_behind(lua_State *L, const tw_lua_call *call, Path path, const char *name) {
    tw_world *w = call->world->w;
    if (path.table) return path.table;
    if (path.component->resource.id) return tw_table_about(w, path.component->resource);
    if (tw_table_lists(w, call->batch->table, path.component->name)) return tw_table_about(w, call->batch->table);
    const tw_table_info *table, *found = NULL;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) {
        if (!tw_table_lists(w, table->table, path.component->name)) continue;
        if (found) tw_lua_error(L, "several tables have %s; declare and use it as \"%s:%s\"", name, found->name, name);
        found = table;
    }
    if (!found) tw_lua_error(L, "no table has %s", name);
    return found;
}

static int64_t whole_count(lua_State *L, tw_lua_call *call, const tw_table_info *table) {
    int64_t count = tw_lookup_count(call->batch, table->name);
    tw_lua_check_batch(L, call);
    return count;
}

int64_t tw_lua_rows_behind(lua_State *L, tw_lua_call *call, const char *name) {
    return whole_count(L, call, table_behind(L, call, parse(L, call->world, name), name));
}

void tw_lua_check_declared(lua_State *L, tw_lua_call *call, const char *name, tw_access access) {
    static const char lists[][9] = {
        [TW_READS] = "reads",   [TW_WRITES] = "writes", [TW_LOOKS_UP] = "looks_up", [TW_ADDS] = "adds",
        [TW_CLAIMS] = "claims", [TW_EMITS] = "emits",   [TW_SPAWNS] = "spawns"};
    if (tw_batch_may(call->batch, tw_name_of(name), access)) return;
    if (access == TW_WRITES && tw_batch_may(call->batch, tw_name_of(name), TW_READS))
        tw_lua_error(L, "%.200s is read-only here; a system that assigns it lists it in `writes`", name);
    tw_lua_error(L, "%.200s is not in the system's `%s`", name, lists[access]);
}

Loan tw_lua_lend(lua_State *L, tw_lua_call *call, const char *name, tw_access access) {
    tw_batch *b = call->batch;
    Path path = parse(L, call->world, name);
    Loan loan = {.field = plain_field(L, path, name)};
    const tw_table_info *table = table_behind(L, call, path, name);
    bool own = table->table.id == b->table.id;
    /* A query may do both, and sees only some of its table's rows at a time: a table's name asks for them all. */
    if (access == TW_READS && tw_batch_may(b, tw_name_of(name), TW_LOOKS_UP) &&
        (path.table || !own || !tw_batch_may(b, tw_name_of(name), TW_READS)))
        access = TW_LOOKS_UP;
    tw_lua_check_declared(L, call, name, access);
    loan.count = own && access != TW_LOOKS_UP ? call->count : whole_count(L, call, table);
    loan.values = tw_batch_column(b, tw_name_of(name), access, loan.field->type);
    tw_lua_check_batch(L, call);
    return loan;
}
