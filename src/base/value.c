/* Single values of the column types, and plain arrays of them. */
#include "base/value.h"

#include "base/decimal.h"

#include <errno.h>
#include <stdlib.h>
#include <tickwork/text.h>

static const struct {
    char name[8];
    uint8_t size;
} types[] = {{"unknown", 0}, {"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8},  {"u8", 1},     {"u16", 2},
             {"u32", 4},     {"u64", 8}, {"f32", 4}, {"f64", 8}, {"bool", 1}, {"entity", 8}, {"symbol", 8}};

const char *tw_type_name(tw_type type) { return types[(unsigned)type <= TW_SYMBOL ? type : 0].name; }
size_t tw_type_size(tw_type type) { return types[(unsigned)type <= TW_SYMBOL ? type : 0].size; }

tw_type tw_type_named(const char *name) {
    for (int type = TW_I8; type <= TW_SYMBOL; type++)
        if (strcmp(types[type].name, name) == 0) return (tw_type)type;
    return (tw_type)0;
}

static bool parse_integer(tw_type type, const char *text, void *out) {
    bool negative = *text == '-';
    if (negative || *text == '+') text++;
    if (*text < '0' || *text > '9') return false;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(text, &end, 10);
    uint64_t largest = UINT64_MAX >> (64 - 8 * tw_type_size(type));
    if (type <= TW_I64) largest = largest / 2 + negative;
    else if (negative) largest = 0;
    if (*end || errno || magnitude > largest) return false;
    uint64_t value = negative ? 0 - magnitude : magnitude;
    switch (tw_type_size(type)) {
    case 1: memcpy(out, &(uint8_t){(uint8_t)value}, 1); break;
    case 2: memcpy(out, &(uint16_t){(uint16_t)value}, 2); break;
    case 4: memcpy(out, &(uint32_t){(uint32_t)value}, 4); break;
    default: memcpy(out, &value, 8);
    }
    return true;
}

bool tw_parse_number_as(tw_type type, const char *text, void *out) {
    return is_number(type) && (type <= TW_U64 ? parse_integer(type, text, out) : tw_parse_float(type, text, out));
}

tw_status tw_parse_value(Error *error, tw_type type, const char *text, void *out) {
    bool valid = true;
    if (is_number(type)) {
        valid = tw_parse_number_as(type, text, out);
    } else if (type == TW_BOOL) {
        bool truth = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
        valid = truth || strcmp(text, "false") == 0 || strcmp(text, "0") == 0;
        memcpy(out, &truth, 1);
    } else {
        uint64_t bits = type == TW_SYMBOL ? tw_symbol_of(text).id : 0;
        valid = type == TW_SYMBOL || strcmp(text, "null") == 0;
        memcpy(out, &bits, 8);
    }
    if (valid) return TW_OK;
    return tw_error_set(error, TW_ERR_INVALID, "\"%.60s\" is not a value that %s can hold", text, tw_type_name(type));
}

TW_INLINE uint64_t float_key(uint64_t bits, uint64_t sign, uint64_t infinity) {
    uint64_t magnitude = bits & (sign - 1);
    if (magnitude > infinity) return sign + infinity + 1;
    return bits & sign ? sign - magnitude : sign + magnitude;
}

void tw_order_keys(tw_type type, const void *values, int64_t count, uint64_t *keys) {
#define KEYS(T, key)                                                                                                   \
    for (int64_t i = 0; i < count; i++) {                                                                              \
        T v;                                                                                                           \
        memcpy(&v, (const char *)values + (size_t)i * sizeof v, sizeof v);                                             \
        keys[i] = (key);                                                                                               \
    }                                                                                                                  \
    break
    switch (type) {
    case TW_I8: KEYS(uint8_t, v ^ 0x80u);
    case TW_I16: KEYS(uint16_t, v ^ 0x8000u);
    case TW_I32: KEYS(uint32_t, v ^ 0x80000000u);
    case TW_I64: KEYS(uint64_t, v ^ 0x8000000000000000u);
    case TW_U8:
    case TW_BOOL: KEYS(uint8_t, v);
    case TW_U16: KEYS(uint16_t, v);
    case TW_U32: KEYS(uint32_t, v);
    case TW_F32: KEYS(uint32_t, float_key(v, 0x80000000u, 0x7F800000u));
    case TW_F64: KEYS(uint64_t, float_key(v, 0x8000000000000000u, 0x7FF0000000000000u));
    default: KEYS(uint64_t, v);
    }
#undef KEYS
}

TW_INLINE void fill(char *restrict to, const char *restrict value, int64_t count, size_t width) {
    for (int64_t i = 0; i < count; i++) memcpy(to + (size_t)i * width, value, width);
}

void tw_fill_values(void *to, const void *value, int64_t count, size_t width) {
    uint64_t word = 1;
    if (width <= sizeof word) {
        word = 0;
        copy_value(&word, value, width);
    }
    if (word == 0 && count > 8) memset(to, 0, (size_t)count * width);
    else WITH_WIDTH(width, fill(to, value, count, W));
}

void tw_copy_strided(void *to, size_t to_stride, const void *from, size_t from_stride, int64_t count, size_t width) {
    char *out = to;
    const char *in = from;
    if (to_stride == width && from_stride == width && count > 0) memcpy(to, from, (size_t)count * width);
    else
        WITH_WIDTH(width,
                   for (size_t i = 0; i < (size_t)count; i++) memcpy(out + i * to_stride, in + i * from_stride, W));
}

void tw_gather_values(void *to, const void *from, const tw_row *rows, int64_t count, size_t width) {
    char *out = to;
    const char *in = from;
    WITH_WIDTH(
        width, for (int64_t i = 0; i < count; i++) {
            if (i + AHEAD < count) PREFETCH(in + (size_t)rows[i + AHEAD] * W);
            memcpy(out + (size_t)i * W, in + (size_t)rows[i] * W, W);
        });
}

/* On some processors a load waits for the addresses of all the stores before it. So these two read the rows of a group
 * before they write any. */
#define GROUP 4

TW_INLINE void scatter(char *to, const char *from, size_t stride, const tw_row *rows, int64_t count, size_t width) {
    int64_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        size_t row[GROUP];
        for (int k = 0; k < GROUP; k++) row[k] = (size_t)rows[i + k];
        if (i + GROUP + AHEAD <= count)
            for (int k = 0; k < GROUP; k++) PREFETCH(to + (size_t)rows[i + k + AHEAD] * width);
        for (int k = 0; k < GROUP; k++) memcpy(to + row[k] * width, from + (size_t)(i + k) * stride, width);
    }
    for (; i < count; i++) memcpy(to + (size_t)rows[i] * width, from + (size_t)i * stride, width);
}

TW_INLINE void move(char *values, const tw_row *to, const tw_row *from, int64_t count, size_t width) {
    int64_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        size_t row[GROUP];
        for (int k = 0; k < GROUP; k++) row[k] = (size_t)to[i + k];
        if (i + GROUP + AHEAD <= count)
            for (int k = 0; k < GROUP; k++) PREFETCH(values + (size_t)to[i + k + AHEAD] * width);
        for (int k = 0; k < GROUP; k++) memcpy(values + row[k] * width, values + (size_t)from[i + k] * width, width);
    }
    for (; i < count; i++) memcpy(values + (size_t)to[i] * width, values + (size_t)from[i] * width, width);
}

void tw_scatter_values(void *to, const void *from, size_t stride, const tw_row *rows, int64_t count, size_t width) {
    WITH_WIDTH(width, scatter(to, from, stride, rows, count, W));
}

void tw_move_values(void *values, const tw_row *to, const tw_row *from, int64_t count, size_t width) {
    WITH_WIDTH(width, move(values, to, from, count, W));
}
