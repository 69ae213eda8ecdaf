/* The columns of a batch: reading and assigning them, and those that it makes. */
#include "column.h"

#define FIELDS_CLASS "tickwork.columns"

/* The userdata behind `b.pos`. Its user value is the batch. */
typedef struct Fields {
    tw_lua_call *call;
    Component *component;
} Fields;

/* The element that the value at `index` chooses, from 0; `index` is 0 where a script cannot give one. */
static int64_t check_element(lua_State *L, int index, const Loan *loan, const char *name) {
    if (index && !lua_isnoneornil(L, index))
        return tw_lua_check_integer(L, index, "the element", 1, loan->field->length) - 1;
    if (loan->field->length > 1)
        tw_lua_error(L, "%s is an array; choose an element, as in b:column(\"%s\", 1)", name, name);
    return 0;
}

static void copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride, size_t width,
                         int64_t count) {
    for (int64_t i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, width);
}

/* Pushes a column of the field's values. */
static int push_values_of(lua_State *L, const Field *field, Term term) {
    if (field->name_count) term.column->names_from = field;
    return tw_lua_push_term(L, term);
}

static int push_column(lua_State *L, tw_lua_call *call, const char *name, int element_index) {
    Loan loan = tw_lua_lend(L, call, name, TW_READS);
    int64_t element = check_element(L, element_index, &loan, name);
    tw_type type = loan.field->type;
    if (loan.field->length == 1)
        return push_values_of(L, loan.field, tw_lua_view(L, call, type, loan.count, loan.values));
    void *values;
    size_t width = tw_type_size(type);
    Term term = tw_lua_new_stored(L, call, type, loan.count, &values);
    copy_strided(values, width, loan.values + element * width, loan.field->width, width, loan.count);
    return push_values_of(L, loan.field, term);
}

static int assign(lua_State *L, tw_lua_call *call, const char *name, int index, int element_index) {
    Loan loan = tw_lua_lend(L, call, name, TW_WRITES);
    int64_t element = check_element(L, element_index, &loan, name);
    Term term = tw_lua_fit_field(L, index, call, loan.field, loan.count, name);
    call->world->changes.detached |= !loan.field->name;
    size_t width = tw_type_size(term.type);
    if (loan.field->length == 1) tw_lua_overwrite(L, call, term, loan.values);
    else
        copy_strided(loan.values + element * width, loan.field->width, tw_lua_stored(L, term), width, width,
                     loan.count);
    return 0;
}

/* The field that the key at 2 names. */
static const Field *check_field(lua_State *L, const Fields *fields) {
    tw_lua_check_running(L, fields->call, "a component of a batch");
    return tw_lua_check_field(L, fields->component, tw_lua_check_text(L, 2, "the name of a field"));
}

static Place place_of_resource(const Fields *fields) {
    return (Place){.world = fields->call->world, .table = fields->component->resource, .row = -1};
}

static int fields_index(lua_State *L) {
    const Fields *fields = lua_touserdata(L, 1);
    const Field *field = check_field(L, fields);
    const char *name = field->path.text;
    if (!fields->component->resource.id) return push_column(L, fields->call, name, 0);
    if (field->is_list) {
        Place place = place_of_resource(fields);
        tw_lua_push_list(L, &place, fields->component, field);
        return 1;
    }
    Loan loan = tw_lua_lend(L, fields->call, name, TW_READS);
    tw_lua_push_field(L, fields->call->world, loan.field, loan.values);
    tw_lua_watch_value(L, fields->call, loan.field);
    return 1;
}

static int fields_newindex(lua_State *L) {
    const Fields *fields = lua_touserdata(L, 1);
    const Field *field = check_field(L, fields);
    const char *name = field->path.text;
    if (!fields->component->resource.id) return assign(L, fields->call, name, 3, 0);
    if (field->is_list) {
        Place place = place_of_resource(fields);
        tw_lua_write(L, &place, fields->component, field, -1, 3);
        return 0;
    }
    Loan loan = tw_lua_lend(L, fields->call, name, TW_WRITES);
    tw_lua_check_field_value(L, 3, fields->call->world, loan.field, fields->component->buffer);
    tw_lua_before_write(L, fields->call, loan.values);
    memcpy(loan.values, fields->component->buffer, loan.field->width);
    return 0;
}

int tw_lua_batch_index(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    const char *name = tw_lua_check_text(L, 2, "the name of a component");
    tw_lua_push_call_table(L, call);
    int made = lua_gettop(L);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, made) != LUA_TNIL) return 1;

    Component *component = tw_lua_check_component(L, call->world, name);
    if (component->field_count == 0) return push_column(L, call, name, 0);
    *(Fields *)lua_newuserdatauv(L, sizeof(Fields), 1) = (Fields){call, component};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    luaL_setmetatable(L, FIELDS_CLASS);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, -2);
    lua_rawset(L, made);
    return 1;
}

int tw_lua_batch_newindex(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    return assign(L, call, tw_lua_check_text(L, 2, "the name of a component"), 3, 0);
}

static int batch_column(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    return push_column(L, call, tw_lua_check_text(L, 2, "the name of a column"), 3);
}

static int batch_assign(lua_State *L) {
    lua_settop(L, 4);
    tw_lua_call *call = tw_lua_columns_call(L);
    return assign(L, call, tw_lua_check_text(L, 2, "the name of a column"), 3, 4);
}

/* `table` is NULL for the batch's own. */
static Term entities_of(lua_State *L, tw_lua_call *call, const char *table) {
    const tw_entity *entities = table ? tw_lookup_entities(call->batch, table) : tw_entities(call->batch);
    int64_t count = table ? tw_lookup_count(call->batch, table) : call->count;
    tw_lua_check_batch(L, call);
    return tw_lua_borrow(L, call, TW_ENTITY, count, entities);
}

static int batch_entities(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    const char *table = lua_isnoneornil(L, 2) ? NULL : tw_lua_check_text(L, 2, "the name of a table");
    return tw_lua_push_term(L, entities_of(L, call, table));
}

static int batch_index(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    return tw_lua_push_term(L, tw_lua_range(L, call, call->count));
}

/* The end of a gather that missed some, which hold zeros. Without a `fallback`, the first miss is an error. */
static void fill_misses(lua_State *L, tw_lua_call *call, const char *name, Term entities, tw_type type, char *values,
                        const uint64_t *fallback) {
    if (fallback && !*fallback) return;
    const tw_entity *handles = tw_lua_stored(L, entities);
    tw_name named = tw_name_of(name);
    size_t width = tw_type_size(type);
    for (int64_t i = 0; i < rows_of(entities); i++) {
        if (tw_batch_gather(call->batch, named, type, 1, &handles[i], values + i * width)) continue;
        if (!fallback)
            tw_lua_error(L, "%s: entity %lld is none, is dead or lacks it%s%s; give b:gather a default", name,
                         (long long)i + 1, tw_lua_in_region(call) ? ", or is past the regions' reach" : "",
                         tw_explain_death(call->world->w, handles[i]).text);
        memcpy(values + i * width, fallback, width);
    }
}

static int batch_gather(lua_State *L) {
    bool has_default = lua_gettop(L) >= 4; /* nil is one, for an entity field */
    lua_settop(L, 4);
    tw_lua_call *call = tw_lua_columns_call(L);
    const char *name = tw_lua_check_text(L, 2, "the name of a column");
    Term entities = tw_lua_check_column_of(L, 3, "the entities of b:gather", -1, TW_ENTITY);
    const Field *field = tw_lua_field_named(L, call, name);
    if (field->length > 1) tw_lua_error(L, "%s is an array; use b:column with an element, and :at", name);
    tw_lua_check_declared(L, call, name, TW_LOOKS_UP);
    uint64_t fallback = 0;
    if (has_default && field->name_count) tw_lua_check_element(L, 4, NULL, field, &fallback);
    else if (has_default) tw_lua_check_value(L, 4, call->world, field->type, "the default", &fallback);
    void *values;
    Term result = tw_lua_new_stored(L, tw_lua_shared_call(L, call, entities.column->call), field->type,
                                    rows_of(entities), &values);
    int64_t found = tw_batch_gather(call->batch, tw_name_of(name), field->type, rows_of(entities),
                                    tw_lua_stored(L, entities), values);
    tw_lua_check_batch(L, call);
    bool is_presence = !strchr(name, '.'); /* for which a miss is an answer */
    if (found < rows_of(entities) && !is_presence)
        fill_misses(L, call, name, entities, field->type, values, has_default ? &fallback : NULL);
    return push_values_of(L, field, result);
}

static int batch_rows(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    lua_pushinteger(L, tw_batch_rows(call->batch, tw_lua_check_text(L, 2, "the name of a table")));
    tw_lua_check_batch(L, call);
    return 1;
}

static int batch_rows_of(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    tw_name table = tw_name_of(tw_lua_check_text(L, 2, "the name of a table"));
    Term entities = tw_lua_check_column_of(L, 3, "the entities of b:rows_of", -1, TW_ENTITY);
    tw_lookup_count(call->batch, table.text);
    tw_lua_check_batch(L, call);
    void *rows;
    Term result =
        tw_lua_new_stored(L, tw_lua_shared_call(L, call, entities.column->call), TW_I32, rows_of(entities), &rows);
    const tw_entity *handles = tw_lua_stored(L, entities);
    for (int64_t i = 0; i < rows_of(entities); i++)
        ((tw_row *)rows)[i] = tw_batch_row_of(call->batch, table, handles[i]) + 1;
    return tw_lua_push_term(L, result);
}

void tw_lua_add_batch_columns(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__index", fields_index}, {"__newindex", fields_newindex}, {0}};
    static const luaL_Reg methods[] = {
        {"column", batch_column}, {"assign", batch_assign}, {"entities", batch_entities}, {"index", batch_index},
        {"gather", batch_gather}, {"rows", batch_rows},     {"rows_of", batch_rows_of},   {0}};
    tw_lua_new_class(L, FIELDS_CLASS, metamethods);
    lua_pop(L, 1);
    luaL_setfuncs(L, methods, 0);
}
