/* Operators, comparisons and maths, and the rules that give their types. Each is a closure over its Rule. */
#include "column.h"

#include <math.h>
#include <stdio.h>

typedef enum Kind {
    ANY_NUMBERS, /* integers stay integers */
    FLOATS,      /* integers become f64 */
    BITS,        /* masks, or integers */
    ORDERED,
    REVERSED /* ORDERED, with the operands swapped */
} Kind;

typedef struct Rule {
    const char *name;
    const char *shown; /* in messages */
    lua_CFunction function;
    Operation operation;
    int operand_count;
    Kind kind;
} Rule;

static const Rule *rule_of(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

_Noreturn static void refuse_operand(lua_State *L, Term term, const char *wanted) {
    char what[48];
    (void)snprintf(what, sizeof what, "an operand of %s", rule_of(L)->shown);
    tw_lua_refuse(L, term, what, wanted);
}

static bool is_column_of(Term term, tw_type type) { return term.column && term.type == type; }

/* A Lua number takes the precision of the column that it meets. `b` may be NO_TERM. */
static tw_type common_type(lua_State *L, Term a, Term b) {
    if (!is_number_type(a.type)) refuse_operand(L, a, "a number");
    if (b.index && !is_number_type(b.type)) refuse_operand(L, b, "a number");
    if (is_column_of(a, TW_F64) || is_column_of(b, TW_F64)) return TW_F64;
    if (a.type == TW_F32 || b.type == TW_F32) return TW_F32;
    return a.type == TW_F64 || b.type == TW_F64 ? TW_F64 : TW_I64;
}

static Term apply_as(lua_State *L, Operation operation, tw_type type, tw_type result, Term a, Term b) {
    a = tw_lua_convert(L, a, type);
    if (b.type) b = tw_lua_convert(L, b, type);
    return tw_lua_apply(L, operation, result, a, b, NO_TERM);
}

static void check_divisor(lua_State *L, Term divisor) {
    Term zeros = apply_as(L, OP_EQUAL, TW_I64, TW_BOOL, divisor, integer_term(0));
    if (!zeros.column && zeros.constant.mask) tw_lua_error(L, "%s divides an integer by zero", rule_of(L)->shown);
    int64_t row = zeros.column ? tw_lua_first_true(batch_of(zeros.column->call), &zeros.column->expression) : -1;
    if (row >= 0) tw_lua_error(L, "%s divides an integer by zero, at row %lld", rule_of(L)->shown, (long long)row + 1);
}

/* Lua gives a unary metamethod its operand twice. */
static void check_argument_count(lua_State *L, const Rule *rule) {
    if (rule->name[0] != '_' && lua_gettop(L) != rule->operand_count)
        tw_lua_error(L, "%s takes %d values, not %d", rule->shown, rule->operand_count, lua_gettop(L));
}

static int arithmetic(lua_State *L) {
    const Rule *rule = rule_of(L);
    check_argument_count(L, rule);
    Operation operation = rule->operation;
    /* The low bits of these results depend only on the low bits of their operands. */
    bool modular =
        operation == OP_ADD || operation == OP_SUBTRACT || operation == OP_MULTIPLY || operation == OP_NEGATE;
    int allowed = modular ? ALLOW_OVERFLOW : 0;
    Term a = tw_lua_term_allowing(L, 1, allowed),
         b = rule->operand_count > 1 ? tw_lua_term_allowing(L, 2, allowed) : NO_TERM;
    tw_type type = common_type(L, a, b);
    for (int i = 1; modular && type != TW_I64 && i <= rule->operand_count; i++) tw_lua_check_exact(L, i == 1 ? a : b);
    if (type == TW_I64 && rule->kind == FLOATS) type = TW_F64;
    if ((operation == OP_WRAP || operation == OP_SHORT_WAY) && !b.column && !(lua_tonumber(L, 2) > 0))
        tw_lua_error(L, "the width of %s must be above 0, not %g", rule->shown, lua_tonumber(L, 2));
    if (type == TW_I64 && operation == OP_WRAP) operation = OP_MODULO;
    if (type == TW_F64 && operation == OP_WRAP && is_integer_type(a.type)) operation = OP_WRAP_WHOLE;
    if (type == TW_I64 && (operation == OP_FLOOR_DIVIDE || operation == OP_MODULO)) check_divisor(L, b);
    if (operation == OP_POW && !b.column && lua_tonumber(L, 2) == 2) {
        operation = OP_MULTIPLY;
        b = a = tw_lua_convert(L, a, type);
    }
    Term result = apply_as(L, operation, type, type, a, b);
    if (type == TW_I64 && result.column) tw_lua_note_overflow(L, operation, a, b, result);
    lua_Integer whole;
    if (operation == OP_FLOOR && !result.column && type == TW_F64 && lua_numbertointeger(result.constant.f64, &whole))
        result = integer_term(whole);
    return tw_lua_push_term(L, result);
}

/* `column == 1` is a plain false, with no metamethod to tell, so no plain boolean may stand for a mask. */
static void refuse_boolean(lua_State *L, Term term) {
    if (term.type == TW_BOOL && !term.column)
        tw_lua_error(L,
                     "%s needs a mask, not a plain boolean: compare columns with :eq or :ne in place of == or ~=, "
                     "and for one boolean use `if`",
                     rule_of(L)->shown);
}

static int logic(lua_State *L) {
    const Rule *rule = rule_of(L);
    Term a = tw_lua_term_allowing(L, 1, ALLOW_OVERFLOW);
    Term b = rule->operand_count > 1 ? tw_lua_term_allowing(L, 2, ALLOW_OVERFLOW) : NO_TERM;
    refuse_boolean(L, a);
    refuse_boolean(L, b);
    bool masks = a.type == TW_BOOL;
    if (!masks && !is_integer_type(a.type)) refuse_operand(L, a, "a mask or an integer");
    if (b.index && (masks ? b.type != TW_BOOL : !is_integer_type(b.type)))
        refuse_operand(L, b, masks ? "a mask, like the other" : "an integer, like the other");
    tw_type type = masks ? TW_BOOL : TW_I64;
    return tw_lua_push_term(L, apply_as(L, rule->operation, type, type, a, b));
}

/* Gives a mask, symbol or entity operand the type of its partner. */
static Term expect_type(lua_State *L, Term term, tw_type type, tw_lua_call *call) {
    if (term.type == type) return term;
    if (term.type || type == TW_BOOL)
        refuse_operand(L, term, type == TW_BOOL ? "a mask" : type == TW_SYMBOL ? "a symbol" : "an entity");
    if (!call) tw_lua_error(L, "a column of symbols or entities needs a column of a batch to be made from");
    /* A symbol that is only compared need not be recorded in the world. */
    if (type == TW_SYMBOL && rule_of(L)->operation != OP_WHERE)
        term.constant.i64 = (int64_t)tw_symbol_of(tw_lua_check_text(L, term.index, "a symbol")).id;
    else tw_lua_check_value(L, term.index, call->world, type, rule_of(L)->shown, &term.constant);
    term.type = type;
    return term;
}

/* An operand whose partner is a column of that enum. */
static Term expect_enum(lua_State *L, Term term, Term partner) {
    const Field *field = names_of(partner);
    if (term.column)
        return tw_lua_fit_field(L, term.index, partner.column->call, field, rows_of(partner), rule_of(L)->shown);
    tw_lua_check_element(L, term.index, NULL, field, &term.constant);
    term.type = TW_U8;
    return term;
}

static int comparison(lua_State *L) {
    const Rule *rule = rule_of(L);
    lua_settop(L, 2);
    bool is_equality = rule->operation == OP_EQUAL || rule->operation == OP_UNEQUAL;
    Term a = is_equality ? tw_lua_check_self(L) : tw_lua_check_column(L, 1, COLUMN_SELF, -1);
    Term b = tw_lua_term_allowing(L, 2, names_of(a) ? ALLOW_ENUMS : 0);
    if (names_of(a))
        return tw_lua_push_term(L, tw_lua_apply(L, rule->operation, TW_BOOL, a, expect_enum(L, b, a), NO_TERM));
    if (!is_number_type(a.type) && is_equality) {
        b = expect_type(L, b, a.type, a.column->call);
        return tw_lua_push_term(L, tw_lua_apply(L, rule->operation, TW_BOOL, a, b, NO_TERM));
    }
    tw_type type = common_type(L, a, b);
    /* An f32 would round integers from 2^24. */
    if (type == TW_F32 && b.column && a.type != b.type) type = TW_F64;
    bool swap = rule->kind == REVERSED;
    return tw_lua_push_term(L, apply_as(L, rule->operation, type, TW_BOOL, swap ? b : a, swap ? a : b));
}

static int refuse_order(lua_State *L) {
    tw_lua_error(L, "Lua's < <= > >= give one boolean; for a mask use :lt, :le, :gt or :ge, and in place of math.min "
                    "or math.max use tw.min or tw.max");
}

static int where(lua_State *L) {
    check_argument_count(L, rule_of(L));
    Term mask = tw_lua_term(L, 1), a = tw_lua_term_allowing(L, 2, ALLOW_ENUMS),
         b = tw_lua_term_allowing(L, 3, ALLOW_ENUMS);
    if (mask.type != TW_BOOL) tw_lua_refuse(L, mask, "the condition of tw.where", "a mask");
    refuse_boolean(L, mask);
    tw_type type = a.type ? a.type : b.type ? b.type : lua_type(L, 2) == LUA_TSTRING ? TW_SYMBOL : TW_ENTITY;
    const Field *names = names_of(a) ? names_of(a) : names_of(b);
    if (names) {
        type = TW_U8;
        if (names_of(a)) b = expect_enum(L, b, a);
        else a = expect_enum(L, a, b);
    } else if (is_number_type(type)) {
        type = common_type(L, a, b);
        a = tw_lua_convert(L, a, type);
        b = tw_lua_convert(L, b, type);
    } else {
        tw_lua_call *call = mask.column ? mask.column->call : NULL;
        call = tw_lua_shared_call(L, call, a.column ? a.column->call : b.column ? b.column->call : NULL);
        a = expect_type(L, a, type, call);
        b = expect_type(L, b, type, call);
    }
    Term result = tw_lua_apply(L, OP_WHERE, type, a, b, mask);
    result.column->names_from = names;
    if (type == TW_I64) tw_lua_note_overflow(L, OP_WHERE, a, b, result);
    return tw_lua_push_term(L, result);
}

static void add_rules(lua_State *L, const Rule *rules) {
    for (const Rule *rule = rules; rule->name; rule++) {
        lua_pushlightuserdata(L, (void *)rule);
        lua_pushcclosure(L, rule->function, 1);
        lua_setfield(L, -2, rule->name);
    }
}

void tw_lua_add_operators(lua_State *L) {
    static const Rule rules[] = {{"__add", "+", arithmetic, OP_ADD, 2, ANY_NUMBERS},
                                 {"__sub", "-", arithmetic, OP_SUBTRACT, 2, ANY_NUMBERS},
                                 {"__mul", "*", arithmetic, OP_MULTIPLY, 2, ANY_NUMBERS},
                                 {"__div", "/", arithmetic, OP_DIVIDE, 2, FLOATS},
                                 {"__idiv", "//", arithmetic, OP_FLOOR_DIVIDE, 2, ANY_NUMBERS},
                                 {"__mod", "%", arithmetic, OP_MODULO, 2, ANY_NUMBERS},
                                 {"__pow", "^", arithmetic, OP_POW, 2, FLOATS},
                                 {"__unm", "-", arithmetic, OP_NEGATE, 1, ANY_NUMBERS},
                                 {"__band", "&", logic, OP_AND, 2, BITS},
                                 {"__bor", "|", logic, OP_OR, 2, BITS},
                                 {"__bxor", "~", logic, OP_XOR, 2, BITS},
                                 {"__bnot", "~", logic, OP_NOT, 1, BITS},
                                 {.name = "__lt", .function = refuse_order},
                                 {.name = "__le", .function = refuse_order},
                                 {0}};
    add_rules(L, rules);
}

void tw_lua_add_comparisons(lua_State *L) {
    static const Rule rules[] = {{"lt", ":lt", comparison, OP_LESS, 2, ORDERED},
                                 {"le", ":le", comparison, OP_LESS_OR_EQUAL, 2, ORDERED},
                                 {"gt", ":gt", comparison, OP_LESS, 2, REVERSED},
                                 {"ge", ":ge", comparison, OP_LESS_OR_EQUAL, 2, REVERSED},
                                 {"eq", ":eq", comparison, OP_EQUAL, 2, ORDERED},
                                 {"ne", ":ne", comparison, OP_UNEQUAL, 2, ORDERED},
                                 {0}};
    add_rules(L, rules);
}

void tw_lua_add_maths(lua_State *L) {
    static const Rule rules[] = {{"where", "tw.where", where, OP_WHERE, 3, ANY_NUMBERS},
                                 {"min", "tw.min", arithmetic, OP_MIN, 2, ANY_NUMBERS},
                                 {"max", "tw.max", arithmetic, OP_MAX, 2, ANY_NUMBERS},
                                 {"abs", "tw.abs", arithmetic, OP_ABS, 1, ANY_NUMBERS},
                                 {"floor", "tw.floor", arithmetic, OP_FLOOR, 1, ANY_NUMBERS},
                                 {"wrap", "tw.wrap", arithmetic, OP_WRAP, 2, ANY_NUMBERS},
                                 {"short_way", "tw.short_way", arithmetic, OP_SHORT_WAY, 2, FLOATS},
                                 {"sqrt", "tw.sqrt", arithmetic, OP_SQRT, 1, FLOATS},
                                 {"sin", "tw.sin", arithmetic, OP_SIN, 1, FLOATS},
                                 {"cos", "tw.cos", arithmetic, OP_COS, 1, FLOATS},
                                 {"atan2", "tw.atan2", arithmetic, OP_ATAN2, 2, FLOATS},
                                 {"exp", "tw.exp", arithmetic, OP_EXP, 1, FLOATS},
                                 {"log", "tw.log", arithmetic, OP_LOG, 1, FLOATS},
                                 {"pow", "tw.pow", arithmetic, OP_POW, 2, FLOATS},
                                 {0}};
    add_rules(L, rules);
}
