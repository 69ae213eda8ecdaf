/* Counts, sums and extremes of a field over the entities around a cell. None depends on the order of the walk. */
#include "look.h"

#include <math.h>

#define MOST_LISTED_RADIUS 3
#define MOST_LISTED (7 * 7 * 7)
#define LIMBS 3
#define LIMB_BITS 31 /* so that 2^31 parts fit an int64_t */

typedef union Value {
#define MEMBER(suffix, T, type) T suffix;
    TW_NUMBER_TYPES(MEMBER)
#undef MEMBER
} Value;

typedef struct Reading {
    Look look;
    tw_ref field;
    tw_type type;
    size_t size;
    int64_t count;
    Value wanted;

    bool too_large;
    int64_t least, most, limbs[LIMBS];
    double least_float, most_float, not_finite;
    int exponent; /* no float reaches 2 to this power */
} Reading;

/* Each size is spelled out, for the inline code of refs. */
TW_INLINE bool read_value(const Reading *r, tw_entity entity, Value *value) {
    value->u64 = 0;
    switch (r->size) {
    case 1: return tw_ref_get(r->field, entity, &value->u8) == TW_OK;
    case 2: return tw_ref_get(r->field, entity, &value->u16) == TW_OK;
    case 4: return tw_ref_get(r->field, entity, &value->u32) == TW_OK;
    default: return tw_ref_get(r->field, entity, &value->u64) == TW_OK;
    }
}

static bool is_float(tw_type type) { return type == TW_F32 || type == TW_F64; }
static double float_of(tw_type type, Value value) { return type == TW_F32 ? (double)value.f32 : value.f64; }

static int64_t integer_of(Reading *r, Value value) {
    switch (r->type) {
    case TW_I8: return value.i8;
    case TW_I16: return value.i16;
    case TW_I32: return value.i32;
    case TW_U16: return value.u16;
    case TW_U32: return value.u32;
    case TW_U64: r->too_large |= value.i64 < 0; return value.i64;
    case TW_I64: return value.i64;
    default: return value.u8;
    }
}

TW_INLINE bool is_equal(const Reading *r, size_t size, tw_entity entity) {
    Value value;
    switch (size) {
    case 1: return tw_ref_get(r->field, entity, &value.u8) == TW_OK && value.u8 == r->wanted.u8;
    case 2: return tw_ref_get(r->field, entity, &value.u16) == TW_OK && value.u16 == r->wanted.u16;
    case 4:
        return tw_ref_get(r->field, entity, &value.u32) == TW_OK &&
               (r->type == TW_F32 ? value.f32 == r->wanted.f32 : value.u32 == r->wanted.u32);
    default:
        return tw_ref_get(r->field, entity, &value.u64) == TW_OK &&
               (r->type == TW_F64 ? value.f64 == r->wanted.f64 : value.u64 == r->wanted.u64);
    }
}

static inline void count_equal(void *context, tw_cell cell) {
    Reading *r = context;
    EACH_WANTED(node, &r->look, cell) r->count += is_equal(r, r->size, node->entity);
}

int64_t tw_lattice_count_equal(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                               tw_ref field, tw_type type, const void *value) {
    Reading r = {
        .look = begin_look(l, table, cell, radius, except), .field = field, .type = type, .size = tw_type_size(type)};
    memcpy(&r.wanted, value, r.size);
    if (!r.look.state || !r.look.state->occupants || radius > MOST_LISTED_RADIUS) {
        look_around(&r.look, cell, radius, count_equal);
        return r.count;
    }
    /* Listing single cells spares a branch on whether each is taken. */
    tw_entity near[MOST_LISTED];
    const int64_t listed = tw_lattice_members(l, table, cell, radius, except, MOST_LISTED, near);
    int64_t count = 0;
    if (r.size == 1)
        for (int64_t i = 0; i < listed; i++) count += is_equal(&r, 1, near[i]);
    else
        for (int64_t i = 0; i < listed; i++) count += is_equal(&r, r.size, near[i]);
    return count;
}

static void survey_integers(void *context, tw_cell cell) {
    Reading *r = context;
    Value value;
    EACH_WANTED(node, &r->look, cell) {
        if (!read_value(r, node->entity, &value)) continue;
        const int64_t number = integer_of(r, value), low = number & UINT32_MAX;
        if (!r->count || number < r->least) r->least = number;
        if (!r->count || number > r->most) r->most = number;
        r->limbs[0] += (number - low) / ((int64_t)1 << 32);
        r->limbs[1] += low;
        r->count++;
    }
}

static void survey_floats(void *context, tw_cell cell) {
    Reading *r = context;
    Value value;
    EACH_WANTED(node, &r->look, cell) {
        if (!read_value(r, node->entity, &value)) continue;
        const double number = float_of(r->type, value) + 0.0; /* so that the two zeros are one */
        if (!r->count || number < r->least_float || isnan(number)) r->least_float = number;
        if (!r->count || number > r->most_float || isnan(number)) r->most_float = number;
        if (!isfinite(number)) r->not_finite += number;
        r->count++;
    }
}

/* In fixed point, which is exact down to 2^-93 of the largest part. */
static void add_floats(void *context, tw_cell cell) {
    Reading *r = context;
    Value value;
    EACH_WANTED(node, &r->look, cell) {
        if (!read_value(r, node->entity, &value)) continue;
        double rest = ldexp(float_of(r->type, value), -r->exponent);
        for (int i = 0; i < LIMBS; i++) {
            rest *= (double)((int64_t)1 << LIMB_BITS);
            r->limbs[i] += (int64_t)rest;
            rest -= (double)(int64_t)rest;
        }
    }
}

static double float_sum(Reading *r, tw_cell cell, int32_t radius) {
    if (!isfinite(r->not_finite)) return r->not_finite;
    (void)frexp(-r->least_float > r->most_float ? r->least_float : r->most_float, &r->exponent);
    look_around(&r->look, cell, radius, add_floats);
    double sum = 0;
    for (int i = 0; i < LIMBS; i++) sum += ldexp((double)r->limbs[i], -LIMB_BITS * (i + 1));
    return ldexp(sum, r->exponent);
}

static int64_t integer_sum(Reading *r) {
    const int64_t high = r->limbs[0] + (r->limbs[1] >> 32);
    r->too_large |= high < INT32_MIN || high > INT32_MAX;
    return r->too_large ? 0 : high * ((int64_t)1 << 32) + (r->limbs[1] & UINT32_MAX);
}

typedef enum Reduction { SUM, LEAST, MOST } Reduction;

static int64_t reduce(Look look, tw_cell cell, int32_t radius, tw_ref field, tw_type type, Reduction how, void *out) {
    if (type < TW_I8 || type > TW_BOOL) return -1;
    Reading r = {.look = look, .field = field, .type = type, .size = tw_type_size(type)};
    look_around(&r.look, cell, radius, is_float(type) ? survey_floats : survey_integers);
    Value result;
    if (is_float(type))
        result.f64 = how == SUM ? float_sum(&r, cell, radius) : how == LEAST ? r.least_float : r.most_float;
    else result.i64 = how == SUM ? integer_sum(&r) : how == LEAST ? r.least : r.most;
    memcpy(out, &result, sizeof result);
    return r.too_large ? -1 : r.count;
}

int64_t tw_lattice_sum(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                       tw_ref field, tw_type type, void *out) {
    return reduce(begin_look(l, table, cell, radius, except), cell, radius, field, type, SUM, out);
}

int64_t tw_lattice_min(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                       tw_ref field, tw_type type, void *out) {
    return reduce(begin_look(l, table, cell, radius, except), cell, radius, field, type, LEAST, out);
}

int64_t tw_lattice_max(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                       tw_ref field, tw_type type, void *out) {
    return reduce(begin_look(l, table, cell, radius, except), cell, radius, field, type, MOST, out);
}
