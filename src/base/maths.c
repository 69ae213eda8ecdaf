/* Portable exp, log, pow and atan2. Each is one branch-free function of a single value, which the scalar form calls and
 * the batch forms inline into a loop, so they cannot disagree. Special cases are picked after the general result has
 * been computed, whatever nonsense that is for them. */
#include "maths_core.h"

#define LOG2_E 1.4426950408889634
#define SQRT_HALF 0.7071067811865476

/* 2^k, for a whole k that is the exponent of a normal number. */
TW_INLINE float power_of_two_f32(float k) { return from_bits_f32(bits_f32(k + (ROUNDER_F32 + 127)) << 23); }
TW_INLINE double power_of_two_f64(double k) { return from_bits_f64(bits_f64(k + (ROUNDER_F64 + 1023)) << 52); }

/* exp x = 2^k exp r. The power is applied in two halves, so that overflow and subnormals come from one rounding. */
TW_INLINE float exp_of_f32(float x) {
    const float saturated = 110;
    float bounded = pick_f32(abs_f32(x) > saturated, flip_f32(saturated, bits_f32(x)), x);
    float k = round_f32(bounded * (float)LOG2_E), half = round_f32(k * 0.5f);
    float r = (bounded - k * ln2_f32[0]) - k * ln2_f32[1];
    float near_one = 1 + (r + r * r * POLYNOMIAL_F32(exp_f32, r));
    return pick_f32(x == x, near_one * power_of_two_f32(half) * power_of_two_f32(k - half), NAN_F32);
}

TW_INLINE double exp_of_pair(pair x) {
    const double saturated = 750;
    bool beyond = abs_f64(x.high) > saturated;
    double bounded = pick_f64(beyond, flip_f64(saturated, bits_f64(x.high)), x.high);
    double k = round_f64(bounded * LOG2_E), half = round_f64(k * 0.5);
    double r = (bounded - k * ln2_f64[0]) + (pick_f64(beyond, 0, x.low) - k * ln2_f64[1]);
    double near_one = 1 + (r + r * r * POLYNOMIAL_F64(exp_f64, r));
    return near_one * power_of_two_f64(half) * power_of_two_f64(k - half);
}

TW_INLINE double exp_of_f64(double x) { return pick_f64(x == x, exp_of_pair((pair){x, 0}), NAN_F64); }

/* With x = 2^e (1 + f) and 1 + f between sqrt(1/2) and sqrt 2, log x = e ln 2 + 2 atanh s, where s = f / (2 + f).
 * Since 2s = f - sf, the leading term can be the exact f. */
TW_INLINE float log_of_f32(float x) {
    bool subnormal = x < FLT_MIN;
    uint32_t bits = bits_f32(x * pick_f32(subnormal, 0x1p24f, 1)) + (bits_f32(1) - bits_f32((float)SQRT_HALF));
    float e = (float)(int32_t)(bits >> 23) - pick_f32(subnormal, 127 + 24, 127);
    float f = from_bits_f32((bits & 0x7FFFFFu) + bits_f32((float)SQRT_HALF)) - 1;
    float s = f / (2 + f), z = s * s;
    float series = z * (2.0f / 3 + z * POLYNOMIAL_F32(atanh_f32, z));
    float result = e * ln2_f32[0] + (f - (s * (f - series) - e * ln2_f32[1]));
    result = pick_f32(x == 0, -INFINITY_F32, pick_f32(x > FLT_MAX, x, result));
    return pick_f32(x >= 0, result, NAN_F32);
}

typedef struct log_parts {
    double e, f;
} log_parts;

TW_INLINE log_parts log_parts_of(double x) {
    bool subnormal = x < DBL_MIN;
    uint64_t bits = bits_f64(x * pick_f64(subnormal, 0x1p54, 1)) + (bits_f64(1) - bits_f64(SQRT_HALF));
    double biased = from_bits_f64(bits_f64(ROUNDER_F64) + (bits >> 52)) - ROUNDER_F64;
    return (log_parts){.e = biased - pick_f64(subnormal, 1023 + 54, 1023),
                       .f = from_bits_f64((bits & 0xFFFFFFFFFFFFFu) + bits_f64(SQRT_HALF)) - 1};
}

TW_INLINE double log_of_positive(double x) {
    log_parts parts = log_parts_of(x);
    double f = parts.f, s = f / (2 + f), z = s * s;
    double series = z * (two_thirds_f64[0] + z * POLYNOMIAL_F64(atanh_f64, z));
    return parts.e * ln2_f64[0] + (f - (s * (f - series) - parts.e * ln2_f64[1]));
}

TW_INLINE double log_of_f64(double x) {
    double result = pick_f64(x == 0, -INFINITY_F64, pick_f64(x > DBL_MAX, x, log_of_positive(x)));
    return pick_f64(x >= 0, result, NAN_F64);
}

/* The logarithm to 64 bits: pow multiplies its error by as much as 745. */
TW_INLINE pair wide_log_of_positive(double x) {
    log_parts parts = log_parts_of(x);
    pair divisor = exact_sum(2, parts.f);
    double quotient = parts.f / divisor.high;
    pair back = pair_product((pair){quotient, 0}, divisor);
    pair s = {quotient, ((parts.f - back.high) - back.low) / divisor.high};

    pair z = pair_product(s, s);
    pair series = exact_sum(two_thirds_f64[0], z.high * POLYNOMIAL_F64(atanh_f64, z.high));
    series.low += two_thirds_f64[1] + z.low * atanh_f64[0];
    pair cubic = pair_product(pair_product(s, z), series);

    pair linear = exact_sum(parts.e * ln2_f64[0], 2 * s.high);
    pair sum = exact_sum(linear.high, cubic.high);
    return exact_sum(sum.high, sum.low + (linear.low + (parts.e * ln2_f64[1] + (2 * s.low + cubic.low))));
}

TW_INLINE bool is_whole(double magnitude) {
    double small = pick_f64(magnitude < 0x1p52, magnitude, 0);
    return (small + 0x1p52) - 0x1p52 == small;
}

/* Past 2^70 every base but 1 overflows or underflows, so a larger exponent, even infinity, gives the same result. */
TW_INLINE double bounded_exponent(double y) { return pick_f64(abs_f64(y) > 0x1p70, flip_f64(0x1p70, bits_f64(y)), y); }

/* pow(x, y), given `general`, which is |x|^y for a finite x other than zero. */
TW_INLINE double with_pow_cases(double x, double y, double general) {
    double base = abs_f64(x);
    double of_zero = pick_f64(y < 0, INFINITY_F64, 0), of_infinity = pick_f64(y < 0, 0, INFINITY_F64);
    double result = pick_f64(base == 0, of_zero, pick_f64(base > DBL_MAX, of_infinity, general));
    double if_whole = pick_f64(is_whole(abs_f64(y) * 0.5), result, flip_f64(result, bits_f64(x)));
    double if_fraction = pick_f64(x < 0, pick_f64(base > DBL_MAX, result, NAN_F64), result);
    result = pick_f64(is_whole(abs_f64(y)), if_whole, if_fraction);
    result = pick_f64(x == x, pick_f64(y == y, result, NAN_F64), NAN_F64);
    return pick_f64(x == 1, 1, pick_f64(y == 0, 1, result));
}

TW_INLINE double pow_of_f64(double x, double y) {
    pair exponent = pair_product(wide_log_of_positive(abs_f64(x)), (pair){bounded_exponent(y), 0});
    return with_pow_cases(x, y, exp_of_pair(exponent));
}

TW_INLINE float narrow(double x) {
    float rounded = (float)x;
    return pick_f32(rounded == rounded, rounded, NAN_F32);
}

TW_INLINE float pow_of_f32(float x, float y) {
    pair exponent = {log_of_positive(abs_f64(x)) * bounded_exponent(y), 0};
    return narrow(with_pow_cases(x, y, exp_of_pair(exponent)));
}

/* The angle is a whole number of eighths of a turn, plus or minus atan t with |t| <= 1/2. */
TW_INLINE double atan2_of_f64(double y, double x) {
    bool steep = abs_f64(y) > abs_f64(x);
    double shorter = pick_f64(steep, abs_f64(x), abs_f64(y)), longer = pick_f64(steep, abs_f64(y), abs_f64(x));
    /* Two infinities lie on the diagonal, and two zeros on the x axis. */
    longer = pick_f64(shorter > DBL_MAX, 1, pick_f64(longer == 0, 1, longer));
    shorter = pick_f64(shorter > DBL_MAX, 1, shorter);

    bool near_diagonal = shorter + shorter > longer;
    double scale = pick_f64(longer > 1, 0.5, 1); /* keeps the sum finite */
    double t = pick_f64(near_diagonal, (shorter - longer) * scale, shorter) /
               pick_f64(near_diagonal, shorter * scale + longer * scale, longer);
    double eighths = pick_f64(near_diagonal, 1, 0);

    eighths = pick_f64(steep, 2 - eighths, eighths);
    t = pick_f64(steep, -t, t);
    eighths = 2 + flip_f64(eighths - 2, bits_f64(x));
    t = flip_f64(t, bits_f64(x));

    pair lead = exact_sum(eighths * quarter_pi_f64[0], t);
    double z = t * t;
    double angle = lead.high + (t * z * POLYNOMIAL_F64(atan_f64, z) + (lead.low + eighths * quarter_pi_f64[1]));
    return pick_f64(x == x, pick_f64(y == y, flip_f64(angle, bits_f64(y)), NAN_F64), NAN_F64);
}

TW_INLINE float atan2_of_f32(float y, float x) { return narrow(atan2_of_f64(y, x)); }

/* NOLINTBEGIN(bugprone-macro-parentheses): types and attributes cannot be put in parentheses. */
#define BATCH_FORM(target, name, type, value)                                                                          \
    target static void name(int64_t count, const type *a, const type *b, type *out) {                                  \
        (void)b;                                                                                                       \
        for (int64_t start = 0; start < count; start += CHUNK) {                                                       \
            type results[CHUNK];                                                                                       \
            int64_t end = start + chunk_length(count - start);                                                         \
            for (int64_t i = start; i < end; i++) results[i - start] = value;                                          \
            memcpy(out + start, results, (size_t)(end - start) * sizeof(type));                                        \
        }                                                                                                              \
    }

/* The three forms of the loop out[i] = value, where `value` is an expression in a[i] and b[i]. */
#define BATCH_FORMS(name, type, value)                                                                                 \
    BATCH_FORM(TW_TARGET_AVX512, name##_avx512, type, value)                                                           \
    BATCH_FORM(TW_TARGET_AVX2, name##_avx2, type, value)                                                               \
    BATCH_FORM(, name##_baseline, type, value)

#define UNARY(name, suffix, type)                                                                                      \
    BATCH_FORMS(name##_##suffix, type, name##_of_##suffix(a[i]))                                                       \
    type tw_##name##_##suffix(type x) { return name##_of_##suffix(x); }                                                \
    void tw_##name##_many_##suffix(tw_isa isa, int64_t count, const type *x, type *out) {                              \
        DISPATCH(isa, name##_##suffix, count, x, NULL, out);                                                           \
    }

#define BINARY(name, suffix, type, first, second)                                                                      \
    BATCH_FORMS(name##_##suffix, type, name##_of_##suffix(a[i], b[i]))                                                 \
    type tw_##name##_##suffix(type first, type second) { return name##_of_##suffix(first, second); }                   \
    void tw_##name##_many_##suffix(tw_isa isa, int64_t count, const type *first, const type *second, type *out) {      \
        DISPATCH(isa, name##_##suffix, count, first, second, out);                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

UNARY(exp, f32, float)
UNARY(exp, f64, double)
UNARY(log, f32, float)
UNARY(log, f64, double)
BINARY(pow, f32, float, x, y)
BINARY(pow, f64, double, x, y)
BINARY(atan2, f32, float, y, x)
BINARY(atan2, f64, double, y, x)
