/* Finding integer overflow in columns. A bound on the size of the values rules it out for most expressions, and only
 * the others take a pass over their rows.
 *
 * An overflow is no error yet, since its low bits are right: a bit operator or a u64 may take them, as hashes do. */
#include "column.h"

#include <math.h>

/* A sum that has wrapped is off by 2^64 or more, and the same sum in f64 by far less than this. */
#define SUM_TOLERANCE 0x1p62

int32_t tw_lua_bits_of(Term term) {
    if (!term.column) {
        uint64_t size = term.constant.i64 < 0 ? -(uint64_t)term.constant.i64 : (uint64_t)term.constant.i64;
        return size > 1 ? 64 - __builtin_clzll(size - 1) : 1;
    }
    if (term.type == TW_I64 && term.column->bits) return term.column->bits;
    if (term.type == TW_BOOL) return 1;
    int32_t width = 8 * (int32_t)tw_type_size(term.type);
    return !is_integer_type(term.type) || width == 64 ? 63 : width - !is_unsigned_type(term.type);
}

static int64_t overflowed(Term term) { return term.column ? term.column->overflowed : 0; }

/* A mask of the rows where the operation on i64 overflows, or NO_TERM if it never does. */
static Term find_overflows(lua_State *L, Operation operation, Term a, Term b) {
    switch (operation) {
    case OP_ADD: return tw_lua_apply(L, OP_ADD_OVERFLOWS, TW_BOOL, a, b, NO_TERM);
    case OP_SUBTRACT: return tw_lua_apply(L, OP_SUBTRACT_OVERFLOWS, TW_BOOL, a, b, NO_TERM);
    case OP_MULTIPLY: return tw_lua_apply(L, OP_MULTIPLY_OVERFLOWS, TW_BOOL, a, b, NO_TERM);
    case OP_NEGATE:
    case OP_ABS: return tw_lua_apply(L, OP_EQUAL, TW_BOOL, a, integer_term(INT64_MIN), NO_TERM);
    case OP_FLOOR_DIVIDE: {
        if (!b.column && b.constant.i64 != -1) return NO_TERM;
        Term least = tw_lua_apply(L, OP_EQUAL, TW_BOOL, a, integer_term(INT64_MIN), NO_TERM);
        return tw_lua_apply(L, OP_AND, TW_BOOL, least, tw_lua_apply(L, OP_EQUAL, TW_BOOL, b, integer_term(-1), NO_TERM),
                            NO_TERM);
    }
    default: return NO_TERM;
    }
}

void tw_lua_note_overflow(lua_State *L, Operation operation, Term a, Term b, Term result) {
    int32_t left = tw_lua_bits_of(a), right = b.type ? tw_lua_bits_of(b) : 0, bits = left > right ? left : right;
    if (operation == OP_ADD || operation == OP_SUBTRACT) bits++;
    if (operation == OP_MULTIPLY) bits = left + right;
    if (operation == OP_MODULO) bits = right;
    result.column->bits = bits < 63 ? bits : 63;
    result.column->overflowed = overflowed(a) ? overflowed(a) : overflowed(b);
    if (bits < 63 || result.column->overflowed) return;
    Term rows = find_overflows(L, operation, tw_lua_convert(L, a, TW_I64), b.type ? tw_lua_convert(L, b, TW_I64) : b);
    if (rows.column)
        result.column->overflowed = tw_lua_first_true(batch_of(rows.column->call), &rows.column->expression) + 1;
}

void tw_lua_check_exact(lua_State *L, Term term) {
    if (overflowed(term))
        tw_lua_error(L,
                     "arithmetic on columns overflowed an i64 at row %lld; work in floats with :to \"f64\", or if it "
                     "is meant to wrap, write (result) | 0",
                     (long long)overflowed(term));
}

static void check_estimate(lua_State *L, int64_t total, double estimate) {
    if (fabs(estimate - (double)total) > SUM_TOLERANCE)
        tw_lua_error(L, "the sum is about %g, which overflows an i64; add in floats with :to \"f64\"", estimate);
}

void tw_lua_check_sum(lua_State *L, Term column, int64_t total) {
    if (!rows_of(column) || tw_lua_bits_of(column) + tw_lua_bits_of(integer_term(rows_of(column))) < 63) return;
    Term floats = tw_lua_convert(L, column, TW_F64);
    check_estimate(L, total, tw_lua_reduce(batch_of(column.column->call), &floats.column->expression, OP_ADD).f64);
}

void tw_lua_check_sums(lua_State *L, Term totals, Term estimates) {
    const int64_t *exact = tw_lua_stored(L, totals);
    const double *rough = tw_lua_stored(L, estimates);
    for (int64_t i = 0; i < rows_of(totals); i++) check_estimate(L, exact[i], rough[i]);
}
