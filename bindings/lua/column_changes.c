/* Births, deaths, adds and claims, a column at a time. Each checks all of its values before it changes anything. */
#include "column.h"

/* The arguments of b:spawn_where, b:emit_many and the like, and after them a table of what goes into each column. */
enum { NAME = 2, WHICH, VALUES, GIVEN };

typedef struct NewRows {
    tw_lua_call *call;
    tw_table table;
    int64_t count;
    Term mask, picked; /* NO_TERM if a count was given */
} NewRows;

static const tw_column_info *column_at(const NewRows *rows, int32_t index) {
    return tw_column_at(rows->call->world->w, rows->table, index);
}

/* Makes the value at the top of the stack the one given for the column `name`. */
static void give(lua_State *L, const NewRows *rows, const char *name) {
    tw_lua_guess guess = {.typed = name};
    const tw_column_info *column;
    for (int32_t i = 0; (column = column_at(rows, i)); i++) {
        if (strcmp(column->name, name) != 0 && (column->field || strcmp(column->component, name) != 0)) continue;
        if (lua_rawgeti(L, GIVEN, i + 1) != LUA_TNIL) tw_lua_error(L, "%s is given twice", name);
        lua_copy(L, -2, -1);
        lua_rawseti(L, GIVEN, i + 1);
        return;
    }
    for (int32_t i = 0; (column = column_at(rows, i)); i++) tw_lua_consider(&guess, column->name);
    tw_lua_error(L, "\"%s\" has no column %.200s%s", lua_tostring(L, NAME), name, guess.hint);
}

static void collect_values(lua_State *L, const NewRows *rows) {
    if (lua_isnil(L, VALUES)) return;
    if (!lua_istable(L, VALUES)) tw_lua_error(L, "the values must be a table, not %s", luaL_typename(L, VALUES));
    for (lua_pushnil(L); tw_lua_next_by_name(L, VALUES); lua_pop(L, 1)) {
        const char *key = tw_lua_check_text(L, -2, "the name of a column");
        if (!lua_istable(L, -1) || strpbrk(key, ".(") || lua_rawlen(L, -1) > 0) {
            give(L, rows, key);
            continue;
        }
        for (lua_pushnil(L); tw_lua_next_by_name(L, -2); lua_pop(L, 1)) {
            Component *component = tw_lua_check_component(L, rows->call->world, key);
            give(L, rows, tw_lua_check_field(L, component, tw_lua_check_text(L, -2, "the name of a field"))->path.text);
        }
    }
}

/* The value at the top of the stack, as a column of the new rows. */
static Term fit_value(lua_State *L, const NewRows *rows, const tw_column_info *column) {
    const Field *field = tw_lua_field_named(L, rows->call, column->name); /* refuses a `lua` field */
    Term term = tw_lua_term_allowing(
        L, -1, (field->name_count ? ALLOW_ENUMS : 0) | (field->type == TW_U64 ? ALLOW_OVERFLOW : 0));
    if (term.column && rows->mask.column && rows_of(term) == rows_of(rows->mask))
        term = tw_lua_gather(L, term, rows->picked, 0, (Value){0});
    return tw_lua_fit_field(L, term.index, rows->call, field, rows->count, column->name);
}

/* The list at the top of the stack, with a value for each element of an array field, as one column of them all. */
static Term fit_elements(lua_State *L, const NewRows *rows, const tw_column_info *column) {
    int list = lua_gettop(L);
    if (!lua_istable(L, list) || lua_rawlen(L, list) != (lua_Unsigned)column->length)
        tw_lua_error(L, "%s is an array; give it a list of %d values or columns", column->name, (int)column->length);
    void *cells;
    size_t width = tw_type_size(column->type);
    Term all = tw_lua_new_stored(L, rows->call, column->type, rows->count * column->length, &cells);
    for (int32_t element = 0; element < column->length; element++) {
        lua_rawgeti(L, list, element + 1);
        const char *values = tw_lua_stored(L, fit_value(L, rows, column));
        for (int64_t i = 0; i < rows->count; i++)
            memcpy((char *)cells + (i * column->length + element) * width, values + i * width, width);
        lua_settop(L, all.index);
    }
    return all;
}

static void fit_values(lua_State *L, const NewRows *rows) {
    int top = lua_gettop(L);
    const tw_column_info *column;
    for (int32_t i = 0; (column = column_at(rows, i)); i++, lua_settop(L, top)) {
        if (lua_rawgeti(L, GIVEN, i + 1) == LUA_TNIL) continue;
        Field *list = NULL;
        if (column->list) tw_lua_check_path(L, rows->call->world, column->name, &list);
        if (list) tw_lua_check_lists(L, top + 1, rows->call->world, list, rows->count, true);
        else tw_lua_push_term(L, column->length > 1 ? fit_elements(L, rows, column) : fit_value(L, rows, column));
        lua_rawseti(L, GIVEN, i + 1);
    }
}

static void write_values(lua_State *L, const NewRows *rows, tw_batch *batch, bool presences) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = column_at(rows, i)); i++) {
        lua_rawgeti(L, GIVEN, i + 1);
        const void *given = lua_touserdata(L, -1);
        lua_pop(L, 1);
        if (!given || presences != !column->field) continue;
        if (column->list) {
            tw_batch_set_lists(batch, column->name, given);
            tw_lua_check_batch(L, rows->call);
            continue;
        }
        void *cells = tw_batch_column(batch, tw_name_of(column->name), TW_WRITES, column->type);
        tw_lua_check_batch(L, rows->call);
        Expression admitted = ((const Column *)given)->expression;
        admitted.count = batch->count * column->length;
        tw_lua_store(rows->call->batch, &admitted, cells, NULL);
    }
}

static tw_table table_or_template(lua_State *L, tw_lua_world *world, const char *name) {
    tw_template from = tw_find_template(world->w, name);
    return from.id ? tw_template_at(world->w, (int32_t)from.id - 1)->table : tw_lua_check_table(L, world, name);
}

static int add_rows(lua_State *L, tw_access access, bool by_count) {
    lua_settop(L, VALUES);
    NewRows rows = {.call = tw_lua_columns_call(L)};
    const char *name = tw_lua_check_text(L, NAME, "the name of a table");
    rows.table = table_or_template(L, rows.call->world, name);
    tw_lua_check_declared(L, rows.call, name, access);
    lua_newtable(L);
    if (by_count) {
        rows.count = tw_lua_check_integer(L, WHICH, "the count", 0, TW_MAX_ROWS);
    } else {
        rows.mask = tw_lua_check_column_of(L, WHICH, "what chooses the new rows", -1, TW_BOOL);
        rows.picked = tw_lua_true_rows(L, rows.mask);
        rows.count = rows_of(rows.picked);
    }
    collect_values(L, &rows);
    fit_values(L, &rows);

    const tw_entity *entities = NULL;
    if (rows.count > 0) {
        tw_batch *batch = tw_batch_new_rows(rows.call->batch, tw_name_of(name), access, rows.count);
        tw_lua_check_batch(L, rows.call);
        /* Writing a field attaches its component, so a presence that was given comes last. */
        write_values(L, &rows, batch, false);
        write_values(L, &rows, batch, true);
        if (access == TW_SPAWNS) entities = tw_entities(batch);
        tw_lua_check_batch(L, rows.call);
    }
    return access == TW_SPAWNS ? tw_lua_push_term(L, tw_lua_borrow(L, rows.call, TW_ENTITY, rows.count, entities)) : 0;
}

static int spawn_where(lua_State *L) { return add_rows(L, TW_SPAWNS, false); }
static int spawn_many(lua_State *L) { return add_rows(L, TW_SPAWNS, true); }
static int emit_where(lua_State *L) { return add_rows(L, TW_EMITS, false); }
static int emit_many(lua_State *L) { return add_rows(L, TW_EMITS, true); }

static int destroy_where(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    Term rows = tw_lua_true_rows(L, tw_lua_check_column_of(L, 2, "the mask of b:destroy_where", call->count, TW_BOOL));
    tw_batch_destroy_at(call->batch, rows_of(rows), tw_lua_stored(L, rows));
    tw_lua_check_batch(L, call);
    return 0;
}

static Term check_entities(lua_State *L, int index, tw_lua_call *call, const char *what) {
    Term entities = tw_lua_check_column_of(L, index, what, -1, TW_ENTITY);
    tw_lua_shared_call(L, call, entities.column->call);
    return entities;
}

static int destroy_many(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    Term entities = check_entities(L, 2, call, "the entities of b:destroy_many");
    tw_batch_destroy_many(call->batch, rows_of(entities), tw_lua_stored(L, entities));
    tw_lua_check_batch(L, call);
    return 0;
}

/* The parts at 4, as the field's type; or for an unsigned field as i64, if any is negative. */
static Term fit_parts(lua_State *L, tw_lua_call *call, tw_type type, int64_t count, const char *name) {
    if (!is_unsigned_type(type) || tw_lua_term(L, 4).type == type) return tw_lua_fit(L, 4, call, type, count, name);
    Term wide = tw_lua_fit(L, 4, call, TW_I64, count, name);
    Term negative = tw_lua_apply(L, OP_LESS, TW_BOOL, wide, integer_term(0), NO_TERM);
    return tw_lua_first_true(call->batch, &negative.column->expression) >= 0 ? wide
                                                                             : tw_lua_narrow(L, wide, type, name);
}

static int add_many(lua_State *L) {
    lua_settop(L, 4);
    tw_lua_call *call = tw_lua_columns_call(L);
    const char *name = tw_lua_check_text(L, 2, "the name of a field");
    const Field *field = tw_lua_field_named(L, call, name);
    if (field->name_count) tw_lua_error(L, "%s is an enum, which cannot be added to", name);
    tw_type type = field->type;
    tw_lua_check_declared(L, call, name, TW_ADDS);
    Term entities = lua_isnil(L, 3) ? NO_TERM : check_entities(L, 3, call, "the entities of b:add_many");
    Term values = fit_parts(L, call, type, entities.column ? rows_of(entities) : -1, name);
    const void *parts = tw_lua_stored(L, values);
    tw_batch_add(call->batch, tw_name_of(name), values.type, rows_of(values),
                 entities.column ? tw_lua_stored(L, entities) : NULL, parts);
    tw_lua_check_batch(L, call);
    return 0;
}

static int claim_rows(lua_State *L) {
    lua_settop(L, 4);
    tw_lua_call *call = tw_lua_columns_call(L);
    const char *name = tw_lua_check_text(L, 2, "the name of a claim");
    tw_lua_check_declared(L, call, name, TW_CLAIMS);
    int64_t targets = tw_lua_rows_behind(L, call, name);
    Term rows = tw_lua_fit(L, 3, call, TW_I64, call->count, "a claimed row");
    Term keys = tw_lua_fit(L, 4, call, TW_F32, call->count, "the key of a claim");
    Term outside = tw_lua_apply(L, OP_OUTSIDE, TW_BOOL, rows, integer_term(0), integer_term(targets));
    int64_t bad = tw_lua_first_true(call->batch, &outside.column->expression);
    if (bad >= 0)
        tw_lua_error(L, "row %lld claims %s at row %lld, but there are %lld rows", (long long)bad + 1, name,
                     (long long)tw_lua_value_at(call->batch, &rows.column->expression, bad).i64, (long long)targets);
    rows = tw_lua_apply(L, OP_SUBTRACT, TW_I64, rows, integer_term(1), NO_TERM);
    const tw_row *claimed = tw_lua_stored(L, tw_lua_apply(L, OP_LOW_32, TW_I32, rows, NO_TERM, NO_TERM));
    tw_claim_rows(call->batch, name, claimed, tw_lua_stored(L, keys));
    tw_lua_check_batch(L, call);
    return 0;
}

static int claim_many(lua_State *L) {
    lua_settop(L, 5);
    tw_lua_call *call = tw_lua_columns_call(L);
    const char *text = tw_lua_check_text(L, 2, "the name of a claim");
    tw_lua_check_declared(L, call, text, TW_CLAIMS);
    Term wanted = check_entities(L, 3, call, "the targets of b:claim_many");
    int64_t count = rows_of(wanted);
    const tw_entity *targets = tw_lua_stored(L, wanted);
    const tw_entity *claimants = tw_lua_stored(L, tw_lua_fit(L, 4, call, TW_ENTITY, count, "a claimant"));
    const float *keys = tw_lua_stored(L, tw_lua_fit(L, 5, call, TW_F32, count, "the key of a claim"));
    tw_name name = tw_name_of(text);
    for (int64_t i = 0; i < count; i++) tw_batch_claim(call->batch, name, targets[i], claimants[i], keys[i]);
    tw_lua_check_batch(L, call);
    return 0;
}

void tw_lua_add_batch_changes(lua_State *L) {
    static const luaL_Reg methods[] = {{"spawn_where", spawn_where},     {"spawn_many", spawn_many},
                                       {"emit_where", emit_where},       {"emit_many", emit_many},
                                       {"destroy_where", destroy_where}, {"destroy_many", destroy_many},
                                       {"add_many", add_many},           {"claim_rows", claim_rows},
                                       {"claim_many", claim_many},       {0}};
    luaL_setfuncs(L, methods, 0);
}
