/* The C side of the libraries that convert numbers and characters: Dragonbox, fast_float and UTF8-CPP. */
#ifndef TW_CONVERSIONS_H
#define TW_CONVERSIONS_H

#include <tickwork/base.h>

TW_BEGIN_C

/* digits * 10^exponent */
typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

/* The fewest digits that read back as the magnitude of `value`, which is finite and not 0. */
Decimal tw_shortest_f32(float value);
Decimal tw_shortest_f64(double value);

/* Whether all of the text is a number, with no plus sign before it. One that is too large gives an infinity. */
bool tw_read_f32(const char *text, const char *end, float *out);
bool tw_read_f64(const char *text, const char *end, double *out);

TW_END_C
#endif
