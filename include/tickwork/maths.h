/* Maths that gives the same bits on every platform, compiler and instruction set, which the C library's does not.
 * Use it for whatever reaches a world's state. (sqrt, floor, fabs and the operators are exact everywhere already.)
 *
 * Results are within 2 ulp over the whole range, with the special values of C's Annex F; every NaN that comes out is
 * the same quiet NaN. Angles are in radians. Nothing here fails or sets errno, and all of it may be called from any
 * thread whose floating-point mode is the default, as it is inside a system. */
#ifndef TICKWORK_MATHS_H
#define TICKWORK_MATHS_H

#include "base.h"
#include "isa.h"

#define TW_PI 3.14159265358979323846

TW_BEGIN_C

TW_API float tw_sin_f32(float x);
TW_API float tw_cos_f32(float x);
TW_API void tw_sincos_f32(float x, float *sine, float *cosine);
TW_API float tw_atan2_f32(float y, float x);
TW_API float tw_exp_f32(float x);
TW_API float tw_log_f32(float x);
TW_API float tw_pow_f32(float x, float y);

TW_API double tw_sin_f64(double x);
TW_API double tw_cos_f64(double x);
TW_API void tw_sincos_f64(double x, double *sine, double *cosine);
TW_API double tw_atan2_f64(double y, double x);
TW_API double tw_exp_f64(double x);
TW_API double tw_log_f64(double x);
TW_API double tw_pow_f64(double x, double y);

/* The same results for `count` values at once, with vector instructions; nothing is touched if `count` is not
 * positive. In a system, `isa` is `b->isa`. TW_ISA_AUTO, or one that the processor lacks, means the best that it has.
 * An output may be the very same array as an input, but must not overlap one in any other way. */
TW_API void tw_sin_many_f32(tw_isa isa, int64_t count, const float *x, float *out);
TW_API void tw_cos_many_f32(tw_isa isa, int64_t count, const float *x, float *out);
TW_API void tw_sincos_many_f32(tw_isa isa, int64_t count, const float *x, float *sine, float *cosine);
TW_API void tw_atan2_many_f32(tw_isa isa, int64_t count, const float *y, const float *x, float *out);
TW_API void tw_exp_many_f32(tw_isa isa, int64_t count, const float *x, float *out);
TW_API void tw_log_many_f32(tw_isa isa, int64_t count, const float *x, float *out);
TW_API void tw_pow_many_f32(tw_isa isa, int64_t count, const float *x, const float *y, float *out);

TW_API void tw_sin_many_f64(tw_isa isa, int64_t count, const double *x, double *out);
TW_API void tw_cos_many_f64(tw_isa isa, int64_t count, const double *x, double *out);
TW_API void tw_sincos_many_f64(tw_isa isa, int64_t count, const double *x, double *sine, double *cosine);
TW_API void tw_atan2_many_f64(tw_isa isa, int64_t count, const double *y, const double *x, double *out);
TW_API void tw_exp_many_f64(tw_isa isa, int64_t count, const double *x, double *out);
TW_API void tw_log_many_f64(tw_isa isa, int64_t count, const double *x, double *out);
TW_API void tw_pow_many_f64(tw_isa isa, int64_t count, const double *x, const double *y, double *out);

/* Rounds towards zero like a cast, but a value out of range gives the nearest integer of the type, and NaN gives 0.
 * A cast of those is undefined, and differs between processors. */
TW_INLINE int32_t tw_f32_to_i32(float x) {
    int32_t inside = (int32_t)(x > -2147483648.0f && x < 2147483648.0f ? x : 0.0f);
    return x >= 2147483648.0f ? INT32_MAX : x <= -2147483648.0f ? INT32_MIN : inside;
}
TW_INLINE int32_t tw_f64_to_i32(double x) {
    int32_t inside = (int32_t)(x > -2147483648.0 && x < 2147483648.0 ? x : 0.0);
    return x >= 2147483648.0 ? INT32_MAX : x <= -2147483648.0 ? INT32_MIN : inside;
}
TW_INLINE int64_t tw_f64_to_i64(double x) {
    int64_t inside = (int64_t)(x > -9223372036854775808.0 && x < 9223372036854775808.0 ? x : 0.0);
    return x >= 9223372036854775808.0 ? INT64_MAX : x <= -9223372036854775808.0 ? INT64_MIN : inside;
}
TW_INLINE int64_t tw_f32_to_i64(float x) { return tw_f64_to_i64((double)x); }

/* Puts the calling thread in the floating-point mode that the engine computes in: rounding to nearest, subnormals kept
 * and no traps. Ticks, queries, loads and a model's set-up do so themselves; this is for a host in another mode that
 * computes values for the world. Give what it returns to tw_float_mode_leave, which brings the host's mode back. */
TW_API uint64_t tw_float_mode_enter(void);
TW_API void tw_float_mode_leave(uint64_t mode);

TW_END_C
#endif
