#include "arrow_types.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_DECIMAL_WORDS = 8, MOST_DECIMAL_DIGITS = 78 };

/* The rest of "d:precision,scale" or "d:precision,scale,bits". */
static ArrowType decimal_type(const char *format) {
    char *rest = strchr(format, ',');
    long scale = rest ? strtol(rest + 1, &rest, 10) : 0;
    long bits = rest && *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    bool known =
        rest && labs(scale) < MOST_DECIMAL_DIGITS && bits > 0 && bits % 32 == 0 && bits / 32 <= MOST_DECIMAL_WORDS;
    return (ArrowType){.kind = known ? ARROW_DECIMAL : ARROW_OTHER, .width = bits / 8, .scale = (int)scale};
}

ArrowType tw_csv_arrow_type(const ArrowSchema *schema) {
    static const struct {
        char format[4];
        ArrowKind kind;
        int detail; /* a number's type, or the width of an offset */
    } types[] = {
        {"c", ARROW_NUMBER, TW_I8},  {"s", ARROW_NUMBER, TW_I16}, {"i", ARROW_NUMBER, TW_I32},
        {"l", ARROW_NUMBER, TW_I64}, {"C", ARROW_NUMBER, TW_U8},  {"S", ARROW_NUMBER, TW_U16},
        {"I", ARROW_NUMBER, TW_U32}, {"L", ARROW_NUMBER, TW_U64}, {"f", ARROW_NUMBER, TW_F32},
        {"g", ARROW_NUMBER, TW_F64}, {"e", ARROW_HALF, 0},        {"n", ARROW_NULL, 0},
        {"b", ARROW_BITS, 0},        {"u", ARROW_TEXT, 4},        {"U", ARROW_TEXT, 8},
        {"z", ARROW_TEXT, 4},        {"Z", ARROW_TEXT, 8},        {"vu", ARROW_TEXT_VIEW, 0},
        {"vz", ARROW_TEXT_VIEW, 0},  {"+l", ARROW_LIST, 4},       {"+L", ARROW_LIST, 8},
        {"+vl", ARROW_LIST_VIEW, 4}, {"+vL", ARROW_LIST_VIEW, 8},
    };
    const char *format = schema->format;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (strcmp(format, types[i].format) != 0) continue;
        if (types[i].kind == ARROW_NUMBER) return (ArrowType){.kind = ARROW_NUMBER, .number = (tw_type)types[i].detail};
        return (ArrowType){.kind = types[i].kind, .width = types[i].detail};
    }
    if (strncmp(format, "+w:", 3) == 0)
        return (ArrowType){.kind = ARROW_FIXED_LIST, .width = strtol(format + 3, NULL, 10)};
    return strncmp(format, "d:", 2) == 0 ? decimal_type(format) : (ArrowType){.kind = ARROW_OTHER};
}

const char *tw_csv_arrow_words(const ArrowSchema *schema) {
    switch (tw_csv_arrow_type(schema).kind) {
    case ARROW_NULL: return "nulls";
    case ARROW_BITS: return "bools";
    case ARROW_NUMBER: return is_float(tw_csv_arrow_type(schema).number) ? "floats" : "integers";
    case ARROW_HALF: return "floats";
    case ARROW_DECIMAL: return "decimals";
    case ARROW_TEXT:
    case ARROW_TEXT_VIEW: return "text";
    case ARROW_LIST:
    case ARROW_LIST_VIEW:
    case ARROW_FIXED_LIST: return "lists";
    case ARROW_OTHER: break;
    }
    return *schema->format == 't'              ? "dates or times"
           : strcmp(schema->format, "+s") == 0 ? "structs"
                                               : "values of another type";
}

/* Divides a number of 32-bit words, the lowest first, and returns the remainder. `count` drops its leading zeros. */
static char take_digit(uint32_t *words, int64_t *count) {
    uint64_t rest = 0;
    for (int64_t i = *count - 1; i >= 0; i--) {
        rest = rest << 32 | words[i];
        words[i] = (uint32_t)(rest / 10);
        rest %= 10;
    }
    while (*count && !words[*count - 1]) --*count;
    return (char)('0' + rest);
}

void tw_csv_spell_decimal(ArrowType type, const ArrowArray *array, int64_t index, char out[LONGEST_DECIMAL]) {
    uint32_t words[MOST_DECIMAL_WORDS];
    int64_t count = type.width / 4;
    memcpy(words, (const char *)array->buffers[1] + index * type.width, (size_t)type.width);
    bool negative = words[count - 1] >> 31, carry = true;
    for (int64_t i = 0; negative && i < count; i++) {
        words[i] = ~words[i] + carry;
        carry = carry && !words[i];
    }
    char digits[MOST_DECIMAL_DIGITS + 4], *at = digits + sizeof digits;
    *--at = '\0';
    for (int place = 0; count || place <= type.scale; place++) {
        if (place && place == type.scale) *--at = '.';
        *--at = take_digit(words, &count);
    }
    if (negative) *--at = '-';
    if (type.scale < 0) (void)snprintf(out, LONGEST_DECIMAL, "%se%d", at, -type.scale);
    else (void)snprintf(out, LONGEST_DECIMAL, "%s", at);
}

float tw_csv_half_at(const ArrowArray *array, int64_t index) {
    uint16_t half;
    memcpy(&half, (const char *)array->buffers[1] + 2 * index, sizeof half);
    /* Its bits go where a float has them. That leaves it too small by the difference of the exponents' biases. */
    bool finite = (half & 0x7C00) != 0x7C00;
    uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7FFF) << 13 | (finite ? 0 : 0x7F800000);
    float value;
    memcpy(&value, &bits, sizeof value);
    return finite ? value * 0x1p112F : value;
}
