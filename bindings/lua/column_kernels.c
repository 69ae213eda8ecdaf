#include "column_kernels.h"

#include <tickwork/maths.h>
#include <tickwork/random.h>
#include <tickwork/space.h>

#include <float.h>

/* Lua's integers: they wrap, a quotient rounds down, and a remainder has the sign of the divisor. */
#define WRAPPING(a, operator, b) ((int64_t)((uint64_t)(a) operator(uint64_t)(b)))

TW_INLINE int64_t floor_divide_i64(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return WRAPPING(a, *, b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

TW_INLINE int64_t modulo_i64(int64_t a, int64_t b) {
    int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* fmod is exact, and so portable, but slow: most values of `x % width` are in range already. */
#define FLOAT_MODULO(suffix, T, remainder)                                                                             \
    TW_INLINE T modulo_##suffix(T a, T b) {                                                                            \
        if (a >= 0 && a < b) return a;                                                                                 \
        T rest = remainder(a, b);                                                                                      \
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;                                                   \
    }
FLOAT_MODULO(f32, float, fmodf)
FLOAT_MODULO(f64, double, fmod)

TW_INLINE float wrap_f32(float v, float width) { return tw_wrap_f32(v, width); }

/* The result is below the width even once it is stored as an f32. */
TW_INLINE double wrap_f64(double v, double width) {
    double rest = tw_wrap_f64(v, width);
    return (((float)rest >= (float)width) & (width >= FLT_MIN) & (width <= FLT_MAX)) ? 0 : rest;
}

#define KEY(operation, type) ((int)(operation)*16 + (int)(type))

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types */
#define LOOP(operation, type, T, Third, Result, loads, expression)                                                     \
    case KEY(operation, type): {                                                                                       \
        const T *as = operands[0], *bs = operands[1];                                                                  \
        const Third *cs = operands[2];                                                                                 \
        Result *results = out;                                                                                         \
        (void)bs, (void)cs;                                                                                            \
        TW_FOR_ROWS (i, count) {                                                                                       \
            loads;                                                                                                     \
            results[i] = (Result)(expression);                                                                         \
        }                                                                                                              \
        return;                                                                                                        \
    }
#define UNARY(operation, type, T, Result, expression) LOOP(operation, type, T, T, Result, T a = as[i], expression)
#define BINARY(operation, type, T, Result, expression)                                                                 \
    LOOP(operation, type, T, T, Result, T a = as[i]; T b = bs[i], expression)
#define TERNARY(operation, type, T, Third, Result, expression)                                                         \
    LOOP(operation, type, T, Third, Result, T a = as[i]; T b = bs[i]; Third c = cs[i], expression)

#define INTEGER_CONVERSIONS(type, T)                                                                                   \
    UNARY(OP_COPY, type, T, T, a)                                                                                      \
    UNARY(OP_TO_I64, type, T, int64_t, a)                                                                              \
    UNARY(OP_TO_F32, type, T, float, a)                                                                                \
    UNARY(OP_TO_F64, type, T, double, a)

#define CHOICES(type, T)                                                                                               \
    BINARY(OP_EQUAL, type, T, uint8_t, a == b)                                                                         \
    BINARY(OP_UNEQUAL, type, T, uint8_t, a != b)                                                                       \
    TERNARY(OP_WHERE, type, T, uint8_t, T, c ? a : b)

#define ORDER(type, T)                                                                                                 \
    BINARY(OP_LESS, type, T, uint8_t, a < b)                                                                           \
    BINARY(OP_LESS_OR_EQUAL, type, T, uint8_t, a <= b)

#define LOGIC(type, T, ones)                                                                                           \
    BINARY(OP_AND, type, T, T, (a & b))                                                                                \
    BINARY(OP_OR, type, T, T, a | b)                                                                                   \
    BINARY(OP_XOR, type, T, T, a ^ b)                                                                                  \
    UNARY(OP_NOT, type, T, T, a ^ (ones))

#define FLOAT_ARITHMETIC(suffix, type, T, f)                                                                           \
    UNARY(OP_COPY, type, T, T, a == a ? a : (T)NAN)                                                                    \
    BINARY(OP_ADD, type, T, T, a + b)                                                                                  \
    BINARY(OP_SUBTRACT, type, T, T, a - b)                                                                             \
    BINARY(OP_MULTIPLY, type, T, T, (a * b))                                                                           \
    BINARY(OP_DIVIDE, type, T, T, a / b)                                                                               \
    BINARY(OP_FLOOR_DIVIDE, type, T, T, floor##f(a / b))                                                               \
    BINARY(OP_MODULO, type, T, T, modulo_##suffix(a, b))                                                               \
    UNARY(OP_NEGATE, type, T, T, -a)                                                                                   \
    BINARY(OP_MIN, type, T, T, ((b < a) | (b != b)) ? b : a)                                                           \
    BINARY(OP_MAX, type, T, T, ((b > a) | (b != b)) ? b : a)                                                           \
    UNARY(OP_ABS, type, T, T, fabs##f(a))                                                                              \
    UNARY(OP_FLOOR, type, T, T, floor##f(a))                                                                           \
    UNARY(OP_SQRT, type, T, T, sqrt##f(a))                                                                             \
    BINARY(OP_WRAP, type, T, T, wrap_##suffix(a, b))                                                                   \
    BINARY(OP_SHORT_WAY, type, T, T, tw_short_way_##suffix(a, b))

/* A square is a product, as in Lua. */
#define PORTABLE_MATHS(suffix, type, T)                                                                                \
    case KEY(OP_SIN, type): tw_sin_many_##suffix(isa, count, operands[0], out); return;                                \
    case KEY(OP_COS, type): tw_cos_many_##suffix(isa, count, operands[0], out); return;                                \
    case KEY(OP_EXP, type): tw_exp_many_##suffix(isa, count, operands[0], out); return;                                \
    case KEY(OP_LOG, type): tw_log_many_##suffix(isa, count, operands[0], out); return;                                \
    case KEY(OP_ATAN2, type): tw_atan2_many_##suffix(isa, count, operands[0], operands[1], out); return;               \
    case KEY(OP_POW, type): {                                                                                          \
        const T *bases = operands[0], *powers = operands[1];                                                           \
        T *results = out;                                                                                              \
        tw_pow_many_##suffix(isa, count, bases, powers, results);                                                      \
        TW_FOR_ROWS (i, count) results[i] = powers[i] == 2 ? bases[i] * bases[i] : results[i];                         \
        return;                                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TW_INLINE void draw_randoms(int64_t count, const uint64_t *keys, uint64_t stream, uint64_t draw, double *out) {
    TW_FOR_ROWS (i, count) out[i] = tw_random_f64(stream, keys[i], (uint32_t)draw);
}

/* NOLINTNEXTLINE(readability-function-size): a table of loops */
TW_INLINE void run(tw_isa isa, int key, int64_t count, const void *const *operands, void *out) {
    /* clang-format off */
    switch (key) {
    INTEGER_CONVERSIONS(TW_I8, int8_t) /* NOLINT(bugprone-signed-char-misuse, cert-str34-c): a number */
    INTEGER_CONVERSIONS(TW_I16, int16_t)
    INTEGER_CONVERSIONS(TW_I32, int32_t)
    INTEGER_CONVERSIONS(TW_I64, int64_t)
    INTEGER_CONVERSIONS(TW_U8, uint8_t)
    INTEGER_CONVERSIONS(TW_U16, uint16_t)
    INTEGER_CONVERSIONS(TW_U32, uint32_t)
    INTEGER_CONVERSIONS(TW_BOOL, uint8_t)
    UNARY(OP_TO_F64, TW_F32, float, double, a)
    UNARY(OP_TO_F32, TW_F64, double, float, a)
    UNARY(OP_TO_I64, TW_F64, double, int64_t, tw_f64_to_i64(a))
    UNARY(OP_LOW_8, TW_I64, uint64_t, uint8_t, a)
    UNARY(OP_LOW_16, TW_I64, uint64_t, uint16_t, a)
    UNARY(OP_LOW_32, TW_I64, uint64_t, uint32_t, a)
    TERNARY(OP_OUTSIDE, TW_I64, int64_t, int64_t, uint8_t, (a < b) | (a > c))
    TERNARY(OP_OUTSIDE, TW_F64, double, double, uint8_t, (a < b) | (a >= c) | (floor(a) != a))
    UNARY(OP_OVERFLOWS_F32, TW_F64, double, uint8_t, (fabs(a) <= DBL_MAX) & (fabsf((float)a) > FLT_MAX))

    BINARY(OP_ADD_OVERFLOWS, TW_I64, int64_t, uint8_t, ((a ^ WRAPPING(a, +, b)) & ~(a ^ b)) < 0)
    BINARY(OP_SUBTRACT_OVERFLOWS, TW_I64, int64_t, uint8_t, ((a ^ WRAPPING(a, -, b)) & (a ^ b)) < 0)
    BINARY(OP_MULTIPLY_OVERFLOWS, TW_I64, int64_t, uint8_t, __builtin_mul_overflow(a, b, &(int64_t){0}))

    BINARY(OP_ADD, TW_I64, int64_t, int64_t, WRAPPING(a, +, b))
    BINARY(OP_SUBTRACT, TW_I64, int64_t, int64_t, WRAPPING(a, -, b))
    BINARY(OP_MULTIPLY, TW_I64, int64_t, int64_t, WRAPPING(a, *, b))
    BINARY(OP_FLOOR_DIVIDE, TW_I64, int64_t, int64_t, floor_divide_i64(a, b))
    BINARY(OP_MODULO, TW_I64, int64_t, int64_t, modulo_i64(a, b))
    UNARY(OP_NEGATE, TW_I64, int64_t, int64_t, WRAPPING(0, -, a))
    BINARY(OP_MIN, TW_I64, int64_t, int64_t, b < a ? b : a)
    BINARY(OP_MAX, TW_I64, int64_t, int64_t, b > a ? b : a)
    UNARY(OP_ABS, TW_I64, int64_t, int64_t, a < 0 ? WRAPPING(0, -, a) : a)
    UNARY(OP_FLOOR, TW_I64, int64_t, int64_t, a)

    FLOAT_ARITHMETIC(f32, TW_F32, float, f)
    FLOAT_ARITHMETIC(f64, TW_F64, double, )
    BINARY(OP_WRAP_WHOLE, TW_F64, double, double, tw_wrap_f64(a, b))
    PORTABLE_MATHS(f32, TW_F32, float)
    PORTABLE_MATHS(f64, TW_F64, double)

    LOGIC(TW_BOOL, uint8_t, 1)
    LOGIC(TW_I64, uint64_t, UINT64_MAX)
    CHOICES(TW_BOOL, uint8_t)
    CHOICES(TW_U8, uint8_t)
    CHOICES(TW_I64, int64_t)
    CHOICES(TW_F32, float)
    CHOICES(TW_F64, double)
    ORDER(TW_I64, int64_t)
    ORDER(TW_F32, float)
    ORDER(TW_F64, double)

    case KEY(OP_RANDOM, TW_I64):
        draw_randoms(count, operands[0], *(const uint64_t *)operands[1], *(const uint64_t *)operands[2], out);
        return;
    }
    /* clang-format on */
}

#define FORM(name, target)                                                                                             \
    target static void name(tw_isa isa, int key, int64_t count, const void *const *operands, void *out) {              \
        run(isa, key, count, operands, out);                                                                           \
    }
FORM(run_avx512, TW_TARGET_AVX512)
FORM(run_avx2, TW_TARGET_AVX2)
FORM(run_baseline, )

void tw_lua_run_kernel(tw_isa isa, Operation operation, tw_type type, int64_t count, const void *const *operands,
                       void *out) {
    int key = KEY(operation, type == TW_U64 || type == TW_ENTITY || type == TW_SYMBOL ? TW_I64 : type);
    (isa == TW_ISA_AVX512 ? run_avx512 : isa == TW_ISA_AVX2 ? run_avx2 : run_baseline)(isa, key, count, operands, out);
}
