/* Converting a value between the types of numbers and bool. */
#include "history/match.h"

#include <math.h>

static bool is_float(tw_type type) { return type == TW_F32 || type == TW_F64; }
static bool is_signed(tw_type type) { return type <= TW_I64; }

bool tw_converts(tw_type from, tw_type to) { return from == to || (from <= TW_BOOL && to <= TW_BOOL); }

bool tw_widens(tw_type from, tw_type to) {
    if (from == to || !tw_converts(from, to) || to == TW_BOOL) return from == to;
    if (from == TW_BOOL) return true;
    return tw_type_size(to) > tw_type_size(from) &&
           (is_float(to) || (!is_float(from) && (is_signed(to) || !is_signed(from))));
}

/* Exact for every integer type. */
typedef struct Whole {
    uint64_t magnitude;
    bool negative;
} Whole;

static Whole read_whole(tw_type type, const char *value) {
    uint64_t bits = 0, sign = (uint64_t)1 << (8 * tw_type_size(type) - 1);
    memcpy(&bits, value, tw_type_size(type));
    bool negative = is_signed(type) && (bits & sign);
    return (Whole){negative ? sign - (bits ^ sign) : bits, negative};
}

static double read_float(tw_type type, const char *value) {
    float narrow;
    double wide;
    memcpy(type == TW_F32 ? (void *)&narrow : (void *)&wide, value, tw_type_size(type));
    return type == TW_F32 ? narrow : wide;
}

static void write_whole(Whole whole, tw_type type, char *out) {
    uint64_t most = UINT64_MAX >> (64 - 8 * tw_type_size(type));
    most = is_signed(type) ? most / 2 + whole.negative : whole.negative ? 0 : most;
    uint64_t bits = MIN(whole.magnitude, most);
    if (whole.negative) bits = 0 - bits;
    memcpy(out, &bits, tw_type_size(type));
}

void tw_convert(tw_type from, const char *value, tw_type to, char *out) {
    const double largest_f32 = 0x1.fffffep127;
    if (from == to) {
        memcpy(out, value, tw_type_size(to));
        return;
    }
    Whole whole = is_float(from) ? (Whole){0} : read_whole(from, value);
    double real = is_float(from)   ? read_float(from, value)
                  : whole.negative ? -(double)whole.magnitude
                                   : (double)whole.magnitude;
    if (is_float(from) && !isnan(real))
        whole = (Whole){fabs(real) < 0x1p64 ? (uint64_t)fabs(real) : UINT64_MAX, real < 0};
    if (to == TW_BOOL) *out = (char)(real != 0 && !isnan(real));
    else if (to == TW_F64) memcpy(out, &real, sizeof real);
    else if (to != TW_F32) write_whole(whole, to, out);
    else
        memcpy(out, &(float){(float)(isfinite(real) && fabs(real) > largest_f32 ? copysign(largest_f32, real) : real)},
               sizeof(float));
}
