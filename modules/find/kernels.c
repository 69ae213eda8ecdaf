/* The loops of comparisons and arithmetic. They may run over any value in any row, so none of them can trap. */
#include "condition.h"

#include <math.h>

/* The number type that has the same cells. */
static tw_type number_type(tw_type type) { return type == TW_BOOL ? TW_U8 : type > TW_BOOL ? TW_U64 : type; }

void tw_cond_spread(const Node *n, int64_t count) {
    const size_t size = (size_t)count * tw_type_size(n->type);
    for (size_t filled = tw_type_size(n->type); filled < size; filled *= 2)
        memcpy((char *)n->values + filled, n->values, filled < size - filled ? filled : size - filled);
}

/* ---- Comparisons ---- */

TW_INLINE const Node *first_of(const Node *n) { return n->swapped ? n->right : n->left; }
TW_INLINE const Node *second_of(const Node *n) { return n->swapped ? n->left : n->right; }

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define COMPARE(suffix, T, type)                                                                                       \
    case type: {                                                                                                       \
        const T *a = first_of(n)->values, *b = second_of(n)->values;                                                   \
        if (n->operation == LESS)                                                                                      \
            TW_FOR_ROWS (i, count) out[i] = rows[i] & (a[i] < b[i]);                                                   \
        else if (n->operation == AT_MOST)                                                                              \
            TW_FOR_ROWS (i, count) out[i] = rows[i] & (a[i] <= b[i]);                                                  \
        else                                                                                                           \
            TW_FOR_ROWS (i, count) out[i] = rows[i] & ((a[i] == b[i]) ^ unequal);                                      \
        break;                                                                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity): a table of loops */
TW_INLINE void compare_alike(const Node *n, int64_t count, const uint8_t *rows) {
    const uint8_t unequal = n->operation == UNEQUAL;
    uint8_t *out = n->rows;
    switch (number_type(n->left->type)) {
        TW_NUMBER_TYPES(COMPARE)
    default: break;
    }
}

#define FORM(name, target)                                                                                             \
    target static void name(const Node *n, int64_t count, const uint8_t *rows) { compare_alike(n, count, rows); }
FORM(compare_avx512, TW_TARGET_AVX512)
FORM(compare_avx2, TW_TARGET_AVX2)
FORM(compare_baseline, )

/* An i64, a u64 or an f64, exactly. Rounding keeps order, so the rests matter only between equal doubles. */
typedef struct Exact {
    double nearest, rest;
} Exact;

static Exact exact_value(const Node *n, int64_t i) {
    if (n->type == TW_F64) return (Exact){((const double *)n->values)[i], 0};
    const uint64_t bits = ((const uint64_t *)n->values)[i];
    const double nearest = n->type == TW_I64 ? (double)(int64_t)bits : (double)bits;
    const uint64_t rounded = nearest < 0 ? (uint64_t)(int64_t)nearest : nearest < 0x1p64 ? (uint64_t)nearest : 0;
    return (Exact){nearest, (double)(int64_t)(bits - rounded)};
}

static void compare_unlike(const Node *n, int64_t count, const uint8_t *rows) {
    for (int64_t i = 0; i < count; i++) {
        const Exact left = exact_value(first_of(n), i), right = exact_value(second_of(n), i);
        const bool tied = left.nearest == right.nearest;
        const double a = tied ? left.rest : left.nearest, b = tied ? right.rest : right.nearest;
        n->rows[i] = rows[i] & (n->operation == LESS      ? a < b
                                : n->operation == AT_MOST ? a <= b
                                                          : (a == b) != (n->operation == UNEQUAL));
    }
}

void tw_cond_compare(tw_isa isa, const Node *n, int64_t count, const uint8_t *rows) {
    if (n->left->type != n->right->type) compare_unlike(n, count, rows);
    else (isa == TW_ISA_AVX512 ? compare_avx512 : isa == TW_ISA_AVX2 ? compare_avx2 : compare_baseline)(n, count, rows);
}

/* ---- Arithmetic ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-signed-char-misuse, cert-str34-c): T is a type of number */
#define WIDEN(suffix, T, type)                                                                                         \
    case type: {                                                                                                       \
        const T *from = n->left->values;                                                                               \
        if (to_float)                                                                                                  \
            TW_FOR_ROWS (i, count) floats[i] = (double)from[i];                                                        \
        else                                                                                                           \
            TW_FOR_ROWS (i, count) integers[i] = (int64_t)from[i];                                                     \
        break;                                                                                                         \
    }

/* Any number to an f64, an integer to an i64, or a bool to a u8 of 0 or 1. */
static int64_t convert(const Node *n, int64_t count, const uint8_t *rows) {
    const bool to_float = n->type == TW_F64;
    double *floats = n->values;
    int64_t *integers = n->values;
    switch (n->left->type) {
        TW_NUMBER_TYPES(WIDEN)
    default:
        for (int64_t i = 0; i < count; i++) ((uint8_t *)n->values)[i] = ((const uint8_t *)n->left->values)[i] != 0;
    }
    for (int64_t i = 0; n->left->type == TW_U64 && !to_float && i < count; i++)
        if (rows[i] && integers[i] < 0) return i;
    return -1;
}
/* NOLINTEND(bugprone-macro-parentheses, bugprone-signed-char-misuse, cert-str34-c) */

/* It has the sign of the divisor, as in Lua and Python. */
static double float_remainder(double a, double b) {
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static void calculate_floats(const Node *n, int64_t count, const uint8_t *rows) {
    const double *a = n->left->values, *b = n->right ? n->right->values : a;
    double *out = n->values;
    switch (n->operation) {
    case ABSOLUTE:
        TW_FOR_ROWS (i, count) out[i] = fabs(a[i]);
        break;
    case ADD:
        TW_FOR_ROWS (i, count) out[i] = a[i] + b[i];
        break;
    case SUBTRACT:
        TW_FOR_ROWS (i, count) out[i] = a[i] - b[i];
        break;
    case MULTIPLY:
        TW_FOR_ROWS (i, count) out[i] = a[i] * b[i];
        break;
    case DIVIDE:
        TW_FOR_ROWS (i, count) out[i] = a[i] / b[i];
        break;
    default:
        for (int64_t i = 0; i < count; i++)
            if (rows[i]) out[i] = float_remainder(a[i], b[i]);
    }
}

static uint64_t magnitude(int64_t value) { return value < 0 ? 0 - (uint64_t)value : (uint64_t)value; }

/* The dividend may be a u64. A row whose divisor is zero has no value. */
static void integer_remainders(const Node *n, int64_t count) {
    const int64_t *a = n->left->values, *b = n->right->values;
    for (int64_t i = 0; i < count; i++) {
        if (!b[i]) n->rows[i] = 0;
        if (!n->rows[i]) continue;
        const bool negative = n->left->type == TW_I64 && a[i] < 0;
        uint64_t rest = (negative ? magnitude(a[i]) : (uint64_t)a[i]) % magnitude(b[i]);
        if (rest && negative != (b[i] < 0)) rest = magnitude(b[i]) - rest;
        ((uint64_t *)n->values)[i] = b[i] < 0 ? 0 - rest : rest;
    }
}

TW_INLINE bool overflows(Operation operation, int64_t a, int64_t b, int64_t wrapped) {
    if (operation == ABSOLUTE) return wrapped < 0;
    if (operation != MULTIPLY) return ((a ^ wrapped) & (operation == ADD ? ~(a ^ b) : a ^ b)) < 0;
    if (!((magnitude(a) | magnitude(b)) >> 31) || !b) return false;
    return magnitude(a) > ((uint64_t)INT64_MAX + ((a < 0) != (b < 0))) / magnitude(b);
}

TW_INLINE int64_t calculate_integers(Operation operation, const Node *n, int64_t count, const uint8_t *rows) {
    const int64_t *as = n->left->values, *bs = n->right ? n->right->values : as;
    int64_t *out = n->values;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t a = (uint64_t)as[i], b = (uint64_t)bs[i];
        out[i] = (int64_t)(operation == ADD        ? a + b
                           : operation == SUBTRACT ? a - b
                           : operation == MULTIPLY ? a * b
                                                   : magnitude(as[i]));
        if (TW_UNLIKELY(overflows(operation, as[i], bs[i], out[i])) && rows[i]) return i;
    }
    return -1;
}

int64_t tw_cond_calculate(const Node *n, int64_t count, const uint8_t *rows) {
    memcpy(n->rows, rows, (size_t)count);
    if (n->operation == CONVERT) return convert(n, count, rows);
    if (n->type == TW_F64) calculate_floats(n, count, rows);
    else if (n->operation == MODULO) integer_remainders(n, count);
    else if (n->operation == ADD) return calculate_integers(ADD, n, count, rows);
    else if (n->operation == SUBTRACT) return calculate_integers(SUBTRACT, n, count, rows);
    else if (n->operation == MULTIPLY) return calculate_integers(MULTIPLY, n, count, rows);
    else return calculate_integers(ABSOLUTE, n, count, rows);
    return -1;
}
