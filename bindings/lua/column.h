/* Columns as Lua values: what column*.c share.
 *
 * A column is an expression that is worked out when its values are needed, yet never changes its value:
 * - A view of a table's column is given a copy of the old values just before anything writes there.
 * - Whatever could fail (a zero divisor, a bad row, a value that does not fit) is checked when the column is made.
 *
 * A function that returns a Term may leave values on the stack, which keep that term alive. */
#ifndef TW_LUA_COLUMN_H
#define TW_LUA_COLUMN_H

#include "column_expression.h"
#include "objects.h"

#define NEIGHBOURS_ROWS                                                                                                \
    "a search finds other regions' rows too, which only a column in `looks_up` has: b:column "                         \
    "\"table:component.field\""

#define TW_LUA_COLUMN "tickwork.column"
/* What messages call the first argument of a method. */
#define COLUMN_SELF "the value before the colon"

typedef struct Column {
    Expression expression;
    tw_lua_call *call;        /* with which it ends; NULL if it needs none */
    struct Column *next_view; /* of that call */
    bool costly;              /* worth storing if it is used twice */
    bool used;
    const Field *names_from; /* for a column of an enum, whose type is TW_U8: the field that has the names */
    int32_t bits;            /* of an i64 that was worked out: no value is further from 0 than 2^bits. 0 if unknown. */
    int64_t overflowed;      /* a row, from 1, of which only the low 64 bits are right; or 0 */
} Column;

/* A column on the stack, or one value that stands for every row. */
typedef struct Term {
    Column *column;
    int index;    /* on the stack; 0 for a constant that no script gave */
    tw_type type; /* 0 for none, and for a Lua value that is no column, number or boolean */
    Value constant;
} Term;

#define NO_TERM ((Term){0})

static inline Term integer_term(int64_t value) { return (Term){.type = TW_I64, .constant.i64 = value}; }
static inline Term float_term(double value) { return (Term){.type = TW_F64, .constant.f64 = value}; }
static inline bool is_integer_type(tw_type type) { return type >= TW_I8 && type <= TW_U64; }
static inline bool is_number_type(tw_type type) { return type >= TW_I8 && type <= TW_F64; }
static inline int64_t rows_of(Term term) { return term.column->expression.count; }
static inline tw_batch *batch_of(const tw_lua_call *call) { return call ? call->batch : NULL; }
static inline tw_lua_world *world_of(const tw_lua_call *call) { return call ? call->world : NULL; }

/* ---- column_memory.c ---- */

/* The batch at 1, made ready to have columns. Every `call` below has been through here, or is NULL. */
tw_lua_call *tw_lua_columns_call(lua_State *L);
/* Pushes a table that lasts as long as the call. */
void tw_lua_push_call_table(lua_State *L, tw_lua_call *call);
/* A column of memory that does not change, and lasts as long as the call. */
Term tw_lua_borrow(lua_State *L, tw_lua_call *call, tw_type type, int64_t count, const void *values);
/* A column of a table's memory, which the script may go on to write. */
Term tw_lua_view(lua_State *L, tw_lua_call *call, tw_type type, int64_t count, const void *values);
/* A column whose values the caller writes to `*values`. */
Term tw_lua_new_stored(lua_State *L, tw_lua_call *call, tw_type type, int64_t count, void **values);
/* A column whose operation the caller sets. */
Term tw_lua_new_column(lua_State *L, tw_lua_call *call, tw_type type, int64_t count);
/* The column's values as an array, which it keeps from now on. The stack is as it was. */
const void *tw_lua_stored(lua_State *L, Term term);
/* Writes a column to a table's memory of the same type and length. */
void tw_lua_overwrite(lua_State *L, tw_lua_call *call, Term term, void *values);

/* ---- column_term.c ---- */

/* The columns that would be misread as plain numbers, and so are refused by all but the code that asks for them. */
enum { ALLOW_ENUMS = 1, ALLOW_OVERFLOW = 2 };
/* Raises if it is a column whose call is over. */
Term tw_lua_term_allowing(lua_State *L, int index, int allowed);
static inline Term tw_lua_term(lua_State *L, int index) { return tw_lua_term_allowing(L, index, 0); }
static inline const Field *names_of(Term term) { return term.column ? term.column->names_from : NULL; }
/* The column at 1, which may be of an enum. */
Term tw_lua_check_self(lua_State *L);
/* `what` starts the message of each of these. A `count` of -1 is any. */
Term tw_lua_check_column(lua_State *L, int index, const char *what, int64_t count);
Term tw_lua_check_column_of(lua_State *L, int index, const char *what, int64_t count, tw_type type);
Term tw_lua_check_numbers(lua_State *L, int index, const char *what, int64_t count);
/* Raises "`what` must be `wanted`, not ...". */
_Noreturn void tw_lua_refuse(lua_State *L, Term term, const char *what, const char *wanted);
/* The call of a column made from columns of these two. */
tw_lua_call *tw_lua_shared_call(lua_State *L, tw_lua_call *a, tw_lua_call *b);
/* The operands must have the types that the kernel takes. The result is a constant if they all are. */
Term tw_lua_apply(lua_State *L, Operation operation, tw_type result, Term a, Term b, Term c);
/* A number or mask as i64, f32 or f64, unchecked. */
Term tw_lua_convert(lua_State *L, Term term, tw_type type);
/* The term as a column of `type`. Raises, naming `what`, if a value does not fit. */
Term tw_lua_narrow(lua_State *L, Term column, tw_type type, const char *what);
/* The same for a column, a list or one value on the stack, which must make `count` rows unless that is -1. */
Term tw_lua_fit(lua_State *L, int index, tw_lua_call *call, tw_type type, int64_t count, const char *what);
/* The same for the elements of a field, which may be an enum. */
Term tw_lua_fit_field(lua_State *L, int index, tw_lua_call *call, const Field *field, int64_t count, const char *what);
/* 1, 2, ... count. */
Term tw_lua_range(lua_State *L, tw_lua_call *call, int64_t count);
/* Pushes a column, or a constant's plain value. Returns 1. */
int tw_lua_push_term(lua_State *L, Term term);

/* ---- column_overflow.c ---- */

/* For a term of integers: no value is further from 0 than 2 to this power. */
int32_t tw_lua_bits_of(Term term);
/* Notes the size of the `result` of an operation on integers, and whether it has overflowed. `b` may be NO_TERM. */
void tw_lua_note_overflow(lua_State *L, Operation operation, Term a, Term b, Term result);
/* Raises if it has. */
void tw_lua_check_exact(lua_State *L, Term term);
/* Raises unless `total`, the sum of a column of i64 modulo 2^64, is its true sum. */
void tw_lua_check_sum(lua_State *L, Term column, int64_t total);
/* The same for a column of totals, given the same sums as f64. */
void tw_lua_check_sums(lua_State *L, Term totals, Term estimates);

/* ---- column_gather.c ---- */

/* The true rows of a mask, from 0, as a stored column of tw_row. */
Term tw_lua_true_rows(lua_State *L, Term mask);
/* source[rows[i] - base], where the row before the first gives `missing`. */
Term tw_lua_gather(lua_State *L, Term source, Term rows, int64_t base, Value missing);
int tw_lua_column_at(lua_State *L);
int tw_lua_column_pick(lua_State *L);
int tw_lua_column_order(lua_State *L);

/* ---- column_names.c. Each raises if the name stands for nothing. ---- */

/* A table's memory, with `field->length` elements a row. */
typedef struct Loan {
    const Field *field;
    int64_t count;
    char *values;
} Loan;

/* `access` is TW_WRITES, or TW_READS, which looking up allows too. */
Loan tw_lua_lend(lua_State *L, tw_lua_call *call, const char *name, tw_access access);
/* The field of "table:component.field", or for a presence a bool. */
const Field *tw_lua_field_named(lua_State *L, tw_lua_call *call, const char *name);
/* The rows of the one table that a name of `looks_up` or `claims` stands for. */
int64_t tw_lua_rows_behind(lua_State *L, tw_lua_call *call, const char *name);
/* Raises, without failing the tick, unless the system declared the name for the access. */
void tw_lua_check_declared(lua_State *L, tw_lua_call *call, const char *name, tw_access access);

/* ---- Each adds to the table at the top of the stack. ---- */

void tw_lua_add_operators(lua_State *L);
void tw_lua_add_comparisons(lua_State *L);
void tw_lua_add_maths(lua_State *L);
void tw_lua_add_batch_columns(lua_State *L);
void tw_lua_add_batch_changes(lua_State *L);
void tw_lua_add_batch_searches(lua_State *L);

#endif
