/* Shortest digits. Everyday values are found by arithmetic that is exact for them. The rest are searched for with the
 * C library's conversions, in a spelling without a decimal mark so that the locale has no say. */
#include "base/decimal.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_POWERS 23   /* of ten, that a double holds */
#define EXACT_DIGITS 1e15 /* below this, one multiplication cannot miss the nearest integer */
#define SMALLEST_PLAIN (-4)
#define LARGEST_PLAIN 16 /* digits before the point; outside these two, there is an exponent */

/* digits * 10^exponent */
typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

size_t tw_print_unsigned(uint64_t value, char *out) {
    char digits[20], *first = digits + sizeof digits;
    do *--first = (char)('0' + value % 10);
    while (value /= 10);
    size_t length = (size_t)(digits + sizeof digits - first);
    memcpy(out, first, length);
    return length;
}

static double float_beside(double value, int step) {
    float narrow = (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    bits += (uint32_t)step;
    memcpy(&narrow, &bits, sizeof bits);
    return narrow;
}

/* Dividing two exact doubles rounds as reading the decimal would. */
static bool find_quickly(double value, bool narrow, Decimal *out) {
    if (value < 1e-7 || value >= (narrow ? 1e7 : EXACT_DIGITS)) return false;
    double low = narrow ? (value + float_beside(value, -1)) / 2 : 0;
    double high = narrow ? (value + float_beside(value, 1)) / 2 : 0;
    double scale = 1;
    for (int places = 0; places < EXACT_POWERS && value * scale < EXACT_DIGITS; places++) {
        int64_t digits = (int64_t)(value * scale + 0.5);
        double back = (double)digits / scale;
        *out = (Decimal){(uint64_t)digits, -places};
        if (narrow ? back > low && back < high : back == value) return true;
        scale *= 10;
    }
    return false;
}

/* An f32 must also survive a reader that goes through a double, as R and pandas do. */
static bool reads_back(Decimal decimal, double value, bool narrow) {
    char text[NUMBER_TEXT];
    (void)snprintf(text, sizeof text, "%llue%d", (unsigned long long)decimal.digits, decimal.exponent);
    double wide = strtod(text, NULL);
    return narrow ? strtof(text, NULL) == value && (float)wide == value : wide == value;
}

static Decimal rounded(double value, int count) {
    char text[64], *at = text;
    Decimal decimal = {0};
    (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9') decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return decimal;
}

static Decimal search(double value, bool narrow) {
    int exponent, enough = narrow ? 9 : 17;
    /* At a power of two the gap above is twice the gap below, so the decimal above may fit when the nearest does not.
     */
    bool lopsided = frexp(value, &exponent) == 0.5;
    /* Any shorter spelling of a normal number shows, padded with zeros, at 6 or 15 digits. */
    bool normal = narrow ? isnormal((float)value) : isnormal(value);
    for (int count = !normal ? 1 : narrow ? 6 : 15; count < enough; count++) {
        Decimal decimal = rounded(value, count);
        if (reads_back(decimal, value, narrow)) return decimal;
        decimal.digits++;
        if (lopsided && reads_back(decimal, value, narrow)) return decimal;
    }
    return rounded(value, enough);
}

static Decimal shortest(double value, bool narrow) {
    Decimal decimal;
    if (!find_quickly(value, narrow, &decimal)) {
        int rounding = fegetround(); /* on x86 the C library has a mode of its own */
        fesetround(FE_TONEAREST);
        decimal = search(value, narrow);
        fesetround(rounding);
    }
    for (; decimal.digits % 10 == 0; decimal.digits /= 10) decimal.exponent++;
    return decimal;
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
    return value == 0 ? put(out, "0", 1) : spell(shortest(fabs(value), type == TW_F32), out);
}

size_t tw_print_float(tw_type type, const void *value, char *out) {
    uint64_t mode = float_mode_enter();
    char *end = print(type, value, out);
    float_mode_leave(mode);
    return (size_t)(end - out);
}
