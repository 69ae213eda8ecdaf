/* The class of columns: indexing, reductions, and the columns that need no batch. */
#include "column.h"

#define TYPE_NAMES "i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 bool entity symbol"

static Term check_self(lua_State *L) { return tw_lua_check_column(L, 1, COLUMN_SELF, -1); }

static Value reduce(Term term, Operation operation) {
    return tw_lua_reduce(batch_of(term.column->call), &term.column->expression, operation);
}

/* The column at 1 as i64 or f64, in which a mask is ones and zeros. */
static Term check_widened(lua_State *L) {
    Term term = check_self(L);
    if (term.type == TW_ENTITY || term.type == TW_SYMBOL) tw_lua_refuse(L, term, COLUMN_SELF, "numbers");
    return tw_lua_convert(L, term, term.type == TW_F32 || term.type == TW_F64 ? TW_F64 : TW_I64);
}

static int push_reduction(lua_State *L, Term term, Operation operation) {
    Term result = {.type = term.type, .constant.i64 = 0};
    if (rows_of(term) > 0) result.constant = reduce(term, operation);
    if (operation == OP_ADD && term.type == TW_I64) tw_lua_check_sum(L, term, result.constant.i64);
    if (rows_of(term) > 0 || operation == OP_ADD) return tw_lua_push_term(L, result);
    lua_pushnil(L);
    return 1;
}

static int column_sum(lua_State *L) { return push_reduction(L, check_widened(L), OP_ADD); }
static int column_min(lua_State *L) { return push_reduction(L, check_widened(L), OP_MIN); }
static int column_max(lua_State *L) { return push_reduction(L, check_widened(L), OP_MAX); }

static int column_mean(lua_State *L) {
    Term term = tw_lua_convert(L, check_widened(L), TW_F64);
    if (rows_of(term) == 0) lua_pushnil(L);
    else lua_pushnumber(L, reduce(term, OP_ADD).f64 / (double)rows_of(term));
    return 1;
}

static Term check_mask(lua_State *L) { return tw_lua_check_column_of(L, 1, COLUMN_SELF, -1, TW_BOOL); }
static bool any(Term mask) { return tw_lua_first_true(batch_of(mask.column->call), &mask.column->expression) >= 0; }

static int column_count(lua_State *L) { return push_reduction(L, tw_lua_convert(L, check_mask(L), TW_I64), OP_ADD); }

static int column_any(lua_State *L) {
    lua_pushboolean(L, any(check_mask(L)));
    return 1;
}

static int column_all(lua_State *L) {
    lua_pushboolean(L, !any(tw_lua_apply(L, OP_NOT, TW_BOOL, check_mask(L), NO_TERM, NO_TERM)));
    return 1;
}

static tw_type check_type_name(lua_State *L, int index, tw_type last) {
    const char *name = tw_lua_check_text(L, index, "the type");
    for (tw_type type = TW_I8; type <= last; type++)
        if (strcmp(name, tw_type_name(type)) == 0) return type;
    tw_lua_error(L, "the type is \"%.80s\", but must be one from %s to %s of: " TYPE_NAMES, name, tw_type_name(TW_I8),
                 tw_type_name(last));
}

static int column_to(lua_State *L) {
    Term term = tw_lua_check_self(L);
    if (names_of(term)) term = tw_lua_apply(L, OP_COPY, TW_U8, term, NO_TERM, NO_TERM);
    return tw_lua_push_term(L, tw_lua_narrow(L, term, check_type_name(L, 2, TW_SYMBOL), "the result of :to"));
}

static int column_type(lua_State *L) {
    Term term = tw_lua_check_self(L);
    lua_pushstring(L, names_of(term) ? "enum" : tw_type_name(term.type));
    return 1;
}

static void push_row(lua_State *L, Term term, int64_t row) {
    const char *values = tw_lua_stored(L, term);
    if (names_of(term)) tw_lua_push_element(L, NULL, names_of(term), values + row);
    else tw_lua_push_value(L, world_of(term.column->call), term.type, values + row * tw_type_size(term.type));
}

static int column_list(lua_State *L) {
    Term term = tw_lua_check_self(L);
    lua_createtable(L, (int)rows_of(term), 0);
    for (int64_t row = 0; row < rows_of(term); row++) {
        push_row(L, term, row);
        lua_rawseti(L, -2, row + 1);
    }
    return 1;
}

static int column_length(lua_State *L) {
    lua_pushinteger(L, rows_of(tw_lua_check_self(L)));
    return 1;
}

/* The upvalue is the methods. */
static int column_index(lua_State *L) {
    if (lua_type(L, 2) == LUA_TNUMBER) {
        Term term = tw_lua_check_self(L);
        int64_t row = tw_lua_check_integer(L, 2, "a row number", INT64_MIN, INT64_MAX);
        if (row < 1 || row > rows_of(term)) return 0;
        push_row(L, term, row - 1);
        return 1;
    }
    if (lua_type(L, 2) != LUA_TSTRING)
        tw_lua_error(L, "a column is indexed by a row number, not %s; see :at and :pick", luaL_typename(L, 2));
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
    tw_lua_guess guess = {.typed = lua_tostring(L, 2)};
    for (; lua_next(L, lua_upvalueindex(1)); lua_pop(L, 1)) tw_lua_consider(&guess, lua_tostring(L, -2));
    tw_lua_error(L, "a column has no method \"%.80s\"%s", guess.typed, guess.hint);
}

static int column_newindex(lua_State *L) {
    tw_lua_error(L, "a column never changes; assign a whole one, as in b.pos.x = tw.where(...), or use b:select");
}

static int column_text(lua_State *L) {
    const Expression *expression = &((const Column *)lua_touserdata(L, 1))->expression;
    lua_pushfstring(L, "column of %I %s", (LUA_INTEGER)expression->count, tw_type_name(expression->type));
    return 1;
}

static tw_type type_of_list(lua_State *L, int index) {
    tw_type type = TW_I64;
    for (lua_Integer i = 1; type == TW_I64 && lua_rawgeti(L, index, i) != LUA_TNIL; i++) {
        if (!lua_isinteger(L, -1)) type = lua_isboolean(L, -1) && i == 1 ? TW_BOOL : TW_F64;
        lua_pop(L, 1);
    }
    return type;
}

static int module_column(lua_State *L) {
    if (!lua_istable(L, 1)) tw_lua_error(L, "tw.column takes a list, not %s", luaL_typename(L, 1));
    tw_type type = lua_isnoneornil(L, 2) ? type_of_list(L, 1) : check_type_name(L, 2, TW_BOOL);
    return tw_lua_push_term(L, tw_lua_fit(L, 1, NULL, type, -1, "an item of tw.column"));
}

static int module_range(lua_State *L) {
    return tw_lua_push_term(L, tw_lua_range(L, NULL, tw_lua_check_integer(L, 1, "the count", 0, TW_MAX_ROWS)));
}

static void define_class(lua_State *L) {
    static const luaL_Reg metamethods[] = {
        {"__len", column_length}, {"__newindex", column_newindex}, {"__tostring", column_text}, {0}};
    static const luaL_Reg methods[] = {{"sum", column_sum},
                                       {"mean", column_mean},
                                       {"min", column_min},
                                       {"max", column_max},
                                       {"count", column_count},
                                       {"any", column_any},
                                       {"all", column_all},
                                       {"at", tw_lua_column_at},
                                       {"pick", tw_lua_column_pick},
                                       {"order", tw_lua_column_order},
                                       {"to", column_to},
                                       {"type", column_type},
                                       {"list", column_list},
                                       {0}};
    tw_lua_new_class(L, TW_LUA_COLUMN, metamethods);
    tw_lua_add_operators(L);
    luaL_newlib(L, methods);
    tw_lua_add_comparisons(L);
    lua_pushcclosure(L, column_index, 1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}

void tw_lua_open_columns(lua_State *L) {
    static const luaL_Reg functions[] = {{"column", module_column}, {"range", module_range}, {0}};
    define_class(L);
    tw_lua_add_batch_columns(L);
    tw_lua_add_batch_changes(L);
    tw_lua_add_batch_searches(L);
    lua_pushvalue(L, -3);
    luaL_setfuncs(L, functions, 0);
    tw_lua_add_maths(L);
    lua_pop(L, 1);
}
