/* See conversions.h; the UTF-8 calls of tickwork/text.h are here too. The libraries are C++ headers, and only the parts
 * that need no C++ runtime are used, so programs link Tickwork as C. */
#include "base/conversions.h"

#include <tickwork/text.h>

#include <cstring>

/* The linker merges inline functions by name, and a host may have other versions of these libraries. */
/* NOLINTBEGIN(readability-identifier-naming) */
#define jkj tw_jkj
#define fast_float tw_fast_float
#define utf8 tw_utf8
/* NOLINTEND(readability-identifier-naming) */
#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>
#include <utf8/unchecked.h>

namespace {

template <typename Float> Decimal shortest(Float value) {
    auto decimal = jkj::dragonbox::to_decimal(value);
    return {decimal.significand, decimal.exponent};
}

/* From version 4, fast_float also reports a result of 0 or infinity as out of range. */
template <typename Float> bool read_all(const char *text, const char *end, Float *out) {
    auto result = fast_float::from_chars(text, end, *out);
    return result.ec != std::errc::invalid_argument && result.ptr == end;
}

} // namespace

Decimal tw_shortest_f32(float value) { return shortest(value); }
Decimal tw_shortest_f64(double value) { return shortest(value); }

bool tw_read_f32(const char *text, const char *end, float *out) { return read_all(text, end, out); }
bool tw_read_f64(const char *text, const char *end, double *out) { return read_all(text, end, out); }

int32_t tw_utf8_character(const char *text, uint32_t *code) {
    const char *end = text;
    while (end < text + 4 && *end) end++;
    if (utf8::find_invalid(text, end) == text) return 0;
    end = text;
    uint32_t found = utf8::unchecked::next(end);
    if (code) *code = found;
    return static_cast<int32_t>(end - text);
}

bool tw_is_utf8(const char *text) { return utf8::is_valid(text, text + std::strlen(text)); }
