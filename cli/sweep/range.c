/* The sums are of whole numbers, so 0..1:0.1 has 0.3 just as if that were typed, and ends at 1. */
#include "range.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 18 };
#define TOO_LARGE 1000000000000000000 /* the least number with more digits */

typedef struct decimal {
    int64_t digits; /* TOO_LARGE if they are too many */
    int64_t exponent;
    bool negative;
} decimal;

static int64_t shifted(int64_t digits, int next) { return digits < TOO_LARGE / 10 ? digits * 10 + next : TOO_LARGE; }

static bool read_decimal(const char **text, decimal *out) {
    const char *at = *text;
    *out = (decimal){.negative = *at == '-'};
    at += *at == '-' || *at == '+';
    const char *start = at;
    for (; isdigit((unsigned char)*at); at++) out->digits = shifted(out->digits, *at - '0');
    if (*at == '.' && isdigit((unsigned char)at[1]))
        for (at++; isdigit((unsigned char)*at); at++, out->exponent--) out->digits = shifted(out->digits, *at - '0');
    if (at == start) return false;
    if ((*at == 'e' || *at == 'E') && isdigit((unsigned char)at[1 + (at[1] == '-' || at[1] == '+')])) {
        char *end = NULL;
        long exponent = strtol(at + 1, &end, 10);
        if (exponent < -99 || exponent > 99) out->digits = TOO_LARGE;
        else out->exponent += exponent;
        at = end;
    }
    *text = at;
    return true;
}

static int64_t scaled(decimal d, int64_t decimals) {
    for (int64_t i = 0; i < d.exponent + decimals; i++) d.digits = shifted(d.digits, 0);
    return d.negative ? -d.digits : d.digits;
}

bool tw_cli_read_range(const char *text, range *out) {
    decimal parts[3] = {[2] = {.digits = 1}};
    if (!read_decimal(&text, &parts[0]) || strncmp(text, "..", 2) != 0) return false;
    text += 2;
    if (!read_decimal(&text, &parts[1])) return false;
    bool has_step = *text == ':';
    if (has_step) {
        text++;
        if (!read_decimal(&text, &parts[2])) return false;
    }
    if (*text) return false;

    int64_t decimals = 0;
    for (int i = 0; i < 3; i++)
        if (-parts[i].exponent > decimals) decimals = -parts[i].exponent;
    int64_t first = scaled(parts[0], decimals), last = scaled(parts[1], decimals), step = scaled(parts[2], decimals);
    *out = (range){.first = first, .step = step, .decimals = (int)decimals};
    if (decimals > MOST_DIGITS || llabs(first) == TOO_LARGE || llabs(last) == TOO_LARGE || llabs(step) == TOO_LARGE)
        out->fault = "needs more than the limit of 18 digits";
    else if (!step || (last != first && (last > first) != (step > 0)))
        out->fault = "never reaches its end; give a step towards it, as in 0..1:0.1 or 10..1:-1";
    else if (!has_step && (last - first) % step)
        out->fault = "would miss its end in steps of 1; give a step, as in 0.1..0.5:0.1";
    else out->count = (last - first) / step + 1;
    return true;
}

figure tw_cli_range_value(const range *r, int64_t index) {
    int64_t value = r->first + index * r->step;
    int decimals = r->decimals;
    for (; decimals && value % 10 == 0; decimals--) value /= 10;
    char digits[24];
    int whole = snprintf(digits, sizeof digits, "%0*lld", decimals + 1, llabs(value)) - decimals;
    figure out;
    snprintf(out.text, sizeof out.text, "%s%.*s%s%s", value < 0 ? "-" : "", whole, digits, decimals ? "." : "",
             digits + whole);
    return out;
}
