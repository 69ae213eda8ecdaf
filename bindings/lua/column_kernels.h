/* The loops behind column arithmetic. Each has one scalar definition, compiled once for each instruction set. */
#ifndef TICKWORK_LUA_COLUMN_KERNELS_H
#define TICKWORK_LUA_COLUMN_KERNELS_H

#include <tickwork/isa.h>

typedef enum Operation {
    OP_STORED, /* no kernel: the values are in memory */
    OP_INDEX,  /* no kernel: 1, 2, 3, ... */
    OP_COPY,   /* every NaN becomes the same one, as its sign and payload depend on the instructions chosen */
    OP_TO_I64,
    OP_TO_F32,
    OP_TO_F64,
    OP_LOW_8, /* the low bits of an i64 */
    OP_LOW_16,
    OP_LOW_32,
    OP_OUTSIDE,       /* not a whole number from b up to c: c is included for i64, and excluded for f64 */
    OP_OVERFLOWS_F32, /* finite, but not as an f32 */
    OP_ADD_OVERFLOWS, /* the result is no i64 */
    OP_SUBTRACT_OVERFLOWS,
    OP_MULTIPLY_OVERFLOWS,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_NEGATE,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_NOT,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_WHERE, /* a where the mask c is true, and b elsewhere */
    OP_MIN,
    OP_MAX,
    OP_ABS,
    OP_FLOOR,
    OP_SQRT,
    OP_WRAP,
    OP_WRAP_WHOLE, /* of integers that have become f64, and need not fit an f32 */
    OP_SHORT_WAY,
    /* From here on, a value costs more to work out again than to keep. */
    OP_RANDOM, /* the key a, of the stream b[0] and the draw c[0] */
    OP_SIN,
    OP_COS,
    OP_ATAN2,
    OP_EXP,
    OP_LOG,
    OP_POW
} Operation;

#define MAX_OPERANDS 3

/* Writes `count` results to `out`, which may be the same array as an operand, except for OP_POW. `type` is that of the
 * first operand. Conversions and OP_COPY take any type; the rest take bool, i64, f32 or f64, and treat entities and
 * symbols as i64. An enum is a u8, for OP_EQUAL, OP_UNEQUAL and OP_WHERE. No input traps: an integer divided by zero
 * gives zero. */
void tw_lua_run_kernel(tw_isa isa, Operation operation, tw_type type, int64_t count, const void *const *operands,
                       void *out);

#endif
