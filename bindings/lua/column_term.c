/* Building expressions from Lua values, and changing their types. */
#include "column.h"

#include <math.h>

static void check_allowed(lua_State *L, Term term, int allowed) {
    if (names_of(term) && !(allowed & ALLOW_ENUMS))
        tw_lua_error(
            L, "%s is an enum, not a number: compare it by name with :eq or :ne, or take its numbers with :to \"u8\"",
            names_of(term)->path.text);
    if (!(allowed & ALLOW_OVERFLOW)) tw_lua_check_exact(L, term);
}

Term tw_lua_term_allowing(lua_State *L, int index, int allowed) {
    Term term = {.index = lua_absindex(L, index)};
    int type = lua_type(L, index);
    if (type == LUA_TNUMBER) {
        term = lua_isinteger(L, index) ? integer_term(lua_tointeger(L, index)) : float_term(lua_tonumber(L, index));
        term.index = lua_absindex(L, index);
    } else if (type == LUA_TBOOLEAN) {
        term.type = TW_BOOL;
        term.constant.mask = lua_toboolean(L, index);
    } else if ((term.column = luaL_testudata(L, index, TW_LUA_COLUMN))) {
        if (term.column->call) tw_lua_check_running(L, term.column->call, "a column");
        check_allowed(L, term, allowed);
        term.type = term.column->expression.type;
        if (term.column->costly && term.column->used) tw_lua_stored(L, term);
        term.column->used = true;
    }
    return term;
}

void tw_lua_refuse(lua_State *L, Term term, const char *what, const char *wanted) {
    if (!term.column) tw_lua_error(L, "%s must be %s, not %s", what, wanted, luaL_typename(L, term.index));
    if (term.type == TW_BOOL) tw_lua_error(L, "%s must be %s, not a mask; see tw.where", what, wanted);
    tw_lua_error(L, "%s must be %s, not a column of %s", what, wanted, tw_type_name(term.type));
}

static void check_count(lua_State *L, const char *what, int64_t count, int64_t wanted) {
    if (wanted >= 0 && count != wanted)
        tw_lua_error(L, "%s needs %lld rows, but was given %lld", what, (long long)wanted, (long long)count);
}

Term tw_lua_check_column(lua_State *L, int index, const char *what, int64_t count) {
    Term term = tw_lua_term(L, index);
    if (!term.column && strcmp(what, COLUMN_SELF) == 0) tw_lua_refuse_self(L, TW_LUA_COLUMN);
    if (!term.column) tw_lua_refuse(L, term, what, "a column");
    check_count(L, what, rows_of(term), count);
    return term;
}

Term tw_lua_check_self(lua_State *L) {
    Term term = tw_lua_term_allowing(L, 1, ALLOW_ENUMS);
    if (!term.column) tw_lua_refuse_self(L, TW_LUA_COLUMN);
    return term;
}

static const char *kind_of(tw_type type) {
    return type == TW_BOOL ? "a mask" : type == TW_ENTITY ? "entities" : type == TW_SYMBOL ? "symbols" : "numbers";
}

Term tw_lua_check_column_of(lua_State *L, int index, const char *what, int64_t count, tw_type type) {
    Term term = tw_lua_check_column(L, index, what, count);
    if (term.type != type) tw_lua_refuse(L, term, what, kind_of(type));
    return term;
}

Term tw_lua_check_numbers(lua_State *L, int index, const char *what, int64_t count) {
    Term term = tw_lua_check_column(L, index, what, count);
    if (!is_number_type(term.type)) tw_lua_refuse(L, term, what, "numbers");
    return term;
}

tw_lua_call *tw_lua_shared_call(lua_State *L, tw_lua_call *a, tw_lua_call *b) {
    if (a && b && a != b) tw_lua_error(L, "these columns belong to two batches; carry one over with :list()");
    return a ? a : b;
}

static int32_t tiles_of(Term term) { return term.column ? term.column->expression.tiles : term.type != 0; }

/* Stores the largest operands until the expression fits a Reader. This also bounds its depth. Returns its tiles. */
static int32_t make_room(lua_State *L, const Term *terms) {
    for (;;) {
        int32_t tiles = 1, largest = 0;
        for (int32_t k = 0; k < MAX_OPERANDS; k++) {
            tiles += tiles_of(terms[k]);
            if (tiles_of(terms[k]) > tiles_of(terms[largest])) largest = k;
        }
        if (tiles <= MAX_TILES || !terms[largest].column) return tiles;
        tw_lua_stored(L, terms[largest]);
    }
}

static Term apply_to_constants(Operation operation, tw_type type, const Term *terms) {
    Term result = {.type = type};
    const void *operands[MAX_OPERANDS] = {&terms[0].constant, &terms[1].constant, &terms[2].constant};
    tw_lua_run_kernel(TW_ISA_SCALAR, operation, terms[0].type, 1, operands, &result.constant);
    operands[0] = &result.constant;
    tw_lua_run_kernel(TW_ISA_SCALAR, OP_COPY, type, 1, operands, &result.constant);
    return result;
}

Term tw_lua_apply(lua_State *L, Operation operation, tw_type result, Term a, Term b, Term c) {
    const Term terms[MAX_OPERANDS] = {a, b, c};
    tw_lua_call *call = NULL;
    int64_t count = -1;
    for (const Term *term = terms; term < terms + MAX_OPERANDS; term++) {
        if (!term->column) continue;
        if (count >= 0 && count != rows_of(*term))
            tw_lua_error(L, "columns of %lld and %lld rows cannot be combined; line them up with :at or :pick",
                         (long long)count, (long long)rows_of(*term));
        count = rows_of(*term);
        call = tw_lua_shared_call(L, call, term->column->call);
    }
    if (count < 0) return apply_to_constants(operation, result, terms);

    int32_t tiles = make_room(L, terms);
    Term made = tw_lua_new_column(L, call, result, count);
    Expression *expression = &made.column->expression;
    expression->operation = operation;
    expression->tiles = tiles;
    made.column->costly = operation >= OP_RANDOM;
    for (int32_t k = 0; k < MAX_OPERANDS && terms[k].type; k++) {
        const Column *operand = terms[k].column;
        expression->operands[expression->operand_count++] =
            (Operand){operand ? &operand->expression : NULL, terms[k].type, terms[k].constant};
        if (!operand) continue;
        made.column->costly |= operand->costly;
        lua_pushvalue(L, terms[k].index);
        lua_setiuservalue(L, made.index, k + 1);
    }
    return made;
}

Term tw_lua_convert(lua_State *L, Term term, tw_type type) {
    if (term.type == type) return term;
    if (term.type == TW_F32 && type == TW_I64) term = tw_lua_convert(L, term, TW_F64);
    Operation operation = type == TW_I64 ? OP_TO_I64 : type == TW_F32 ? OP_TO_F32 : OP_TO_F64;
    Term result = tw_lua_apply(L, operation, type, term, NO_TERM, NO_TERM);
    if (result.column && type == TW_I64) result.column->bits = tw_lua_bits_of(term);
    return result;
}

/* Raises for the first row of `values`, which are i64 or f64, where `misfits` is true. */
static void check_fits(lua_State *L, Term values, Term misfits, tw_type type, const char *what) {
    tw_batch *b = batch_of(values.column->call);
    int64_t row = tw_lua_first_true(b, &misfits.column->expression);
    if (row < 0) return;
    Value value = tw_lua_value_at(b, &values.column->expression, row);
    char text[40];
    tw_format_value(NULL, values.type, &value, text, sizeof text);
    bool has_fraction = values.type == TW_F64 && floor(value.f64) < value.f64;
    tw_lua_error(L, "%s is %s, which cannot hold %s, the value of row %lld%s", what, tw_type_name(type), text,
                 (long long)row + 1, has_fraction ? "; round it with tw.floor" : "");
}

static Term narrow_to_integer(lua_State *L, Term term, tw_type type, const char *what) {
    int bits = 8 * (int)tw_type_size(type);
    bool is_signed = type <= TW_I64, from_integer = is_integer_type(term.type);
    int64_t most = bits == 64 ? INT64_MAX : (INT64_C(1) << (bits - is_signed)) - 1, least = is_signed ? -most - 1 : 0;
    term = tw_lua_convert(L, term, from_integer ? TW_I64 : TW_F64);
    /* Like a Lua integer, an i64 stands for any u64. */
    if (!from_integer || bits < 64) {
        Term low = from_integer ? integer_term(least) : float_term((double)least);
        Term high = from_integer ? integer_term(most) : float_term((double)most + 1);
        check_fits(L, term, tw_lua_apply(L, OP_OUTSIDE, TW_BOOL, term, low, high), type, what);
    }
    term = tw_lua_convert(L, term, TW_I64);
    Operation operation = bits == 8 ? OP_LOW_8 : bits == 16 ? OP_LOW_16 : bits == 32 ? OP_LOW_32 : OP_COPY;
    return type == TW_I64 ? term : tw_lua_apply(L, operation, type, term, NO_TERM, NO_TERM);
}

Term tw_lua_narrow(lua_State *L, Term column, tw_type type, const char *what) {
    if (column.type == type) return column;
    if (!is_number_type(column.type) || !is_number_type(type)) tw_lua_refuse(L, column, what, kind_of(type));
    /* The check is a pass of its own. */
    if (column.column->costly && type != TW_F64) tw_lua_stored(L, column);
    if (is_integer_type(type)) return narrow_to_integer(L, column, type, what);
    if (column.type == TW_F64)
        check_fits(L, column, tw_lua_apply(L, OP_OVERFLOWS_F32, TW_BOOL, column, NO_TERM, NO_TERM), type, what);
    return tw_lua_convert(L, column, type);
}

static Term from_list(lua_State *L, int index, tw_lua_call *call, tw_type type, int64_t count, const char *what) {
    int64_t length = (int64_t)lua_rawlen(L, index);
    check_count(L, what, length, count);
    if (length > TW_MAX_ROWS) tw_lua_error(L, "%s has more than %d rows", what, TW_MAX_ROWS);
    void *values;
    Term term = tw_lua_new_stored(L, call, type, length, &values);
    for (int64_t i = 0; i < length; i++) {
        lua_rawgeti(L, index, i + 1);
        tw_lua_check_value(L, lua_gettop(L), world_of(call), type, what, (char *)values + i * tw_type_size(type));
        lua_pop(L, 1);
    }
    return term;
}

static Term repeat(lua_State *L, tw_lua_call *call, Operand constant, int64_t count) {
    Term term = tw_lua_new_column(L, call, constant.type, count);
    term.column->expression = (Expression){.operation = OP_COPY,
                                           .type = constant.type,
                                           .count = count,
                                           .tiles = 2,
                                           .operand_count = 1,
                                           .operands = {constant}};
    return term;
}

Term tw_lua_fit(lua_State *L, int index, tw_lua_call *call, tw_type type, int64_t count, const char *what) {
    Term term = tw_lua_term_allowing(L, index, type == TW_U64 ? ALLOW_OVERFLOW : 0);
    if (term.column) {
        check_count(L, what, rows_of(term), count);
        tw_lua_shared_call(L, call, term.column->call);
        return tw_lua_narrow(L, term, type, what);
    }
    if (lua_istable(L, index)) return from_list(L, term.index, call, type, count, what);
    Operand constant = {.type = type};
    tw_lua_check_value(L, term.index, world_of(call), type, what, &constant.constant);
    return repeat(L, call, constant, count < 0 ? 1 : count);
}

static bool have_same_names(const Field *a, const Field *b) {
    if (a->name_count != b->name_count) return false;
    for (int32_t i = 0; a != b && i < a->name_count; i++)
        if (strcmp(a->names[i], b->names[i]) != 0) return false;
    return true;
}

/* A column of symbols or of another enum, as the numbers that the field has for those names. */
static Term match_names(lua_State *L, Term term, const Field *field) {
    const Field *other = names_of(term);
    if (!other && term.type != TW_SYMBOL) tw_lua_refuse(L, term, field->path.text, "given names");
    const void *values = tw_lua_stored(L, term);
    void *numbers;
    Term result = tw_lua_new_stored(L, term.column->call, TW_U8, rows_of(term), &numbers);
    /* The names met so far. Each is one of the field's, so there is room. */
    uint64_t met[TW_MAX_ENUM];
    uint8_t number_of[TW_MAX_ENUM];
    int32_t met_count = 0;
    for (int64_t row = 0; row < rows_of(term); row++) {
        uint64_t value = other ? ((const uint8_t *)values)[row] : ((const uint64_t *)values)[row];
        int32_t i = 0;
        while (i < met_count && met[i] != value) i++;
        if (i == met_count) {
            if (other) tw_lua_push_element(L, NULL, other, (const uint8_t *)values + row);
            else tw_lua_push_value(L, term.column->call->world, TW_SYMBOL, &value);
            uint8_t number = tw_lua_enum_value(L, field, lua_tostring(L, -1));
            lua_pop(L, 1);
            number_of[i] = number;
            met[met_count++] = value;
        }
        ((uint8_t *)numbers)[row] = number_of[i];
    }
    return result;
}

Term tw_lua_fit_field(lua_State *L, int index, tw_lua_call *call, const Field *field, int64_t count, const char *what) {
    if (!field->name_count) return tw_lua_fit(L, index, call, field->type, count, what);
    Term term = tw_lua_term_allowing(L, index, ALLOW_ENUMS);
    if (term.column) {
        check_count(L, what, rows_of(term), count);
        tw_lua_shared_call(L, call, term.column->call);
        return names_of(term) && have_same_names(names_of(term), field) ? term : match_names(L, term, field);
    }
    if (!lua_istable(L, index)) {
        Operand constant = {.type = TW_U8};
        tw_lua_check_element(L, term.index, NULL, field, &constant.constant);
        return repeat(L, call, constant, count);
    }
    check_count(L, what, (int64_t)lua_rawlen(L, index), count);
    void *numbers;
    Term result = tw_lua_new_stored(L, call, TW_U8, count, &numbers);
    for (int64_t row = 0; row < count; row++, lua_pop(L, 1)) {
        lua_rawgeti(L, term.index, row + 1);
        tw_lua_check_element(L, -1, NULL, field, (uint8_t *)numbers + row);
    }
    return result;
}

Term tw_lua_range(lua_State *L, tw_lua_call *call, int64_t count) {
    Term term = tw_lua_new_column(L, call, TW_I64, count);
    term.column->expression.operation = OP_INDEX;
    term.column->expression.tiles = 1;
    term.column->bits = 31;
    return term;
}

int tw_lua_push_term(lua_State *L, Term term) {
    if (term.column) lua_pushvalue(L, term.index);
    else tw_lua_push_value(L, NULL, term.type, &term.constant);
    return 1;
}

bool tw_lua_copy_column(lua_State *L, int index, tw_lua_world *world, tw_type type, int64_t count, const char *what,
                        void *out) {
    int top = lua_gettop(L);
    Term term = tw_lua_term_allowing(L, index, type == TW_U64 ? ALLOW_OVERFLOW : 0);
    if (!term.column) return false;
    check_count(L, what, rows_of(term), count);
    term = tw_lua_narrow(L, term, type, what);
    if (!is_number_type(type) && type != TW_BOOL && world_of(term.column->call) != world)
        tw_lua_error(L, "%s was given %s of another world", what, kind_of(type));
    tw_lua_store(batch_of(term.column->call), &term.column->expression, out, NULL);
    lua_settop(L, top);
    return true;
}
