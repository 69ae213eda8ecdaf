/* See decimal.h. The libraries behind conversions.h find the digits and read them; this file has the spelling. */
#include "base/decimal.h"

#include "base/conversions.h"

#include <tickwork/text.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SMALLEST_PLAIN (-4)
#define LARGEST_PLAIN 16 /* digits before the point; outside these two, there is an exponent */

size_t tw_print_unsigned(uint64_t value, char *out) {
    char digits[20], *first = digits + sizeof digits;
    do *--first = (char)('0' + value % 10);
    while (value /= 10);
    size_t length = (size_t)(digits + sizeof digits - first);
    memcpy(out, first, length);
    return length;
}

/* An f32 must also survive a reader that goes through a double, as R and pandas do. Of all floats, one has shortest
 * digits that round to its neighbour that way, so it gets a digit more. */
static Decimal digits_of_f32(float value) {
    return fabsf(value) == 0x1.5c87fap-84f ? (Decimal){70385307, -33} : tw_shortest_f32(value);
}

static char *put(char *out, const char *text, int length) { return (char *)memcpy(out, text, (size_t)length) + length; }

static char *spell(Decimal decimal, char *out) {
    static const char zeros[] = "0000000000000000";
    char digits[NUMBER_TEXT];
    int count = (int)tw_print_unsigned(decimal.digits, digits), point = count + decimal.exponent;
    if (point < SMALLEST_PLAIN || point > LARGEST_PLAIN) {
        out = put(out, digits, 1);
        if (count > 1) out = put(put(out, ".", 1), digits + 1, count - 1);
        out = put(out, point > 0 ? "e+" : "e-", 2);
        return out + tw_print_unsigned((uint64_t)abs(point - 1), out);
    }
    if (point <= 0) return put(put(put(out, "0.", 2), zeros, -point), digits, count);
    if (point >= count) return put(put(out, digits, count), zeros, point - count);
    return put(put(put(out, digits, point), ".", 1), digits + point, count - point);
}

static NOINLINE char *print(tw_type type, const void *bits, char *out) {
    float narrow = 0;
    double value = 0;
    memcpy(type == TW_F32 ? (void *)&narrow : (void *)&value, bits, tw_type_size(type));
    if (type == TW_F32) value = narrow;
    if (isnan(value)) return put(out, "NaN", 3);
    if (signbit(value)) *out++ = '-';
    if (isinf(value)) return put(out, "Inf", 3);
    return value == 0 ? put(out, "0", 1) : spell(type == TW_F32 ? digits_of_f32(narrow) : tw_shortest_f64(value), out);
}

size_t tw_print_float(tw_type type, const void *value, char *out) {
    uint64_t mode = float_mode_enter();
    char *end = print(type, value, out);
    float_mode_leave(mode);
    return (size_t)(end - out);
}

static NOINLINE bool parse(tw_type type, const char *text, void *out) {
    if (text[0] == '+' && text[1] != '-') text++;
    const char *end = text + strlen(text);
    float narrow = 0;
    double wide = 0;
    if (type == TW_F32 ? !tw_read_f32(text, end, &narrow) : !tw_read_f64(text, end, &wide)) return false;
    if ((isinf(narrow) || isinf(wide)) && !strpbrk(text, "iI")) return false;
    memcpy(out, type == TW_F32 ? (void *)&narrow : (void *)&wide, tw_type_size(type));
    return true;
}

bool tw_parse_float(tw_type type, const char *text, void *out) {
    uint64_t mode = float_mode_enter();
    bool valid = parse(type, text, out);
    float_mode_leave(mode);
    return valid;
}

bool tw_parse_number(const char *text, double *out) { return tw_parse_float(TW_F64, text, out); }
