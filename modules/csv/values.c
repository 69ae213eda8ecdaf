/* Reads values as spreadsheets, R and pandas write them. A number is respelt plainly and then converted.
 */
#include "values.h"

#include <tickwork/text.h>

#include <stdio.h>

#define MOST_DIGITS 360
#define HUGE_EXPONENT 100000 /* past the range of any type, whatever the digits */
#define EXCEL_DIGITS 11      /* of an integer, above which Excel rounds it and writes an exponent */

typedef struct Number {
    char text[MOST_DIGITS + 32]; /* a sign and the digits, with room for an exponent */
    int length;
    int exponent; /* of the last digit */
    int decimals;
    char mark; /* the decimal mark that it has, or that its separator of thousands implies */
} Number;

static const char *pass_sign(const char *text, char *sign) {
    bool typeset = strncmp(text, "\xE2\x88\x92", 3) == 0;
    *sign = typeset || *text == '-' ? '-' : '+';
    return text + (typeset ? 3 : *text == '-' || *text == '+');
}

/* The bytes in a separator of thousands: the other mark, an apostrophe, or a space of any width. */
static int separator_at(const char *text, char mark) {
    if (*text == (mark == '.' ? ',' : '.') || *text == ' ' || *text == '\'') return 1;
    if (*text == '\xC2') return text[1] == '\xA0' ? 2 : 0;
    return *text == '\xE2' && text[1] == '\x80' && (text[2] == '\xAF' || text[2] == '\x99') ? 3 : 0;
}

static int take_digits(const char **text, Number *number) {
    int before = number->length;
    while (is_digit(**text) && number->length < MOST_DIGITS) number->text[number->length++] = *(*text)++;
    return number->length - before;
}

/* Whether the text is a number with that decimal mark. */
static bool scan(const char *text, char mark, Number *number) {
    number->length = 1;
    number->exponent = number->decimals = 0;
    number->mark = '\0';
    text = pass_sign(text, number->text);
    int leading = take_digits(&text, number);
    for (int width; (width = separator_at(text, mark));) {
        if (*text == '.' || *text == ',') number->mark = mark;
        text += width;
        if (leading < 1 || leading > 3 || number->text[1] == '0' || take_digits(&text, number) != 3) return false;
    }
    bool grouped = number->length > leading + 1;
    if (*text == mark) {
        number->mark = *text++;
        number->decimals = take_digits(&text, number);
    }
    if (lower_case(*text) == 'e' && !grouped) {
        char sign;
        text = pass_sign(text + 1, &sign);
        if (!is_digit(*text)) return false;
        for (; is_digit(*text); text++)
            number->exponent = (int)least(number->exponent * 10 + *text - '0', HUGE_EXPONENT);
        if (sign == '-') number->exponent = -number->exponent;
    }
    number->exponent -= number->decimals;
    return !*text && number->length > 1;
}

bool tw_csv_is_number(const char *text, char mark) {
    Number number;
    return scan(text, mark, &number);
}

char tw_csv_decimal_mark(const char *text) {
    Number number;
    bool point = scan(text, '.', &number), comma = scan(text, ',', &number);
    return point == comma ? '\0' : point ? '.' : ',';
}

static tw_status scan_either(Job *job, const char *text, Marks marks, Number *number) {
    char mark = marks.point == marks.comma ? marks.usual : marks.point ? '.' : ',', other = mark == '.' ? ',' : '.';
    if (!scan(text, mark, number)) {
        if (scan(text, other, number)) return TW_OK;
        if (number->length == MOST_DIGITS)
            return tw_csv_fail(job, TW_ERR_LIMIT, "a number must have under %d digits", MOST_DIGITS - 1);
        return tw_csv_fail(job, TW_ERR_INVALID, "\"%.60s\" is not a number", text);
    }
    Number otherwise;
    if (marks.point != marks.comma || !number->mark || (number->decimals && !marks.point) ||
        !scan(text, other, &otherwise))
        return TW_OK;
    return tw_csv_fail(
        job, TW_ERR_INVALID,
        "\"%.60s\" is ambiguous: its mark may set off decimals or thousands, and the file's other numbers %s; "
        "write no separator of thousands, and a fourth decimal if it is a fraction",
        text, marks.point ? "use both a decimal point and a decimal comma" : "do not say which");
}

tw_status tw_csv_plain_number(Job *job, const char *text, Marks marks, char out[LONGEST_NUMBER]) {
    Number number;
    *out = '\0';
    if (!scan(text, '.', &number) && !scan(text, ',', &number)) return TW_OK;
    TRY(scan_either(job, text, marks, &number));
    int whole = number.length - 1 - number.decimals, exponent = number.exponent + number.decimals;
    int used = snprintf(out, LONGEST_NUMBER, "%s%.*s%s%.*s", *number.text == '-' ? "-" : "", whole, number.text + 1,
                        number.decimals ? "." : "", number.decimals, number.text + 1 + whole);
    if (exponent) (void)snprintf(out + used, (size_t)(LONGEST_NUMBER - used), "e%d", exponent);
    return TW_OK;
}

static tw_status out_of_range(Job *job, tw_type type, const char *text) {
    return tw_csv_fail(job, TW_ERR_INVALID, "\"%.60s\" is outside the range of %s", text, tw_type_name(type));
}

/* 3.0 and 1e+05 are integers too. */
static tw_status spell_integer(Job *job, tw_type type, const char *text, Number *number) {
    number->text[number->length] = '\0';
    int digits = number->length - 1 - (int)strspn(number->text + 1, "0");
    if (!digits) return TW_OK;
    if (digits + number->exponent > 20) return out_of_range(job, type, text);
    if (number->decimals && number->exponent > 0 && digits + number->exponent > EXCEL_DIGITS)
        return tw_csv_fail(job, TW_ERR_INVALID,
                           "\"%.60s\" has lost its last digits; format the column as text, and write them all", text);
    for (; number->exponent < 0; number->exponent++)
        if (number->text[--number->length] != '0')
            return tw_csv_fail(job, TW_ERR_INVALID, "\"%.60s\" is not a whole number, as %s needs", text,
                               tw_type_name(type));
    for (; number->exponent > 0; number->exponent--) number->text[number->length++] = '0';
    number->text[number->length] = '\0';
    return TW_OK;
}

static void spell_float(Number *number) {
    char *at = number->text + number->length;
    *at++ = 'e';
    tw_format_value(NULL, TW_I32, &(int32_t){number->exponent}, at, sizeof number->text - (size_t)number->length - 1);
}

static tw_status parse_number(Job *job, tw_type type, const char *text, Marks marks, void *out) {
    char sign;
    const char *word = pass_sign(text, &sign);
    Number number;
    const char *plain = number.text;
    if (is_float(type) && tw_csv_same_letters(word, "nan")) {
        plain = "nan";
    } else if (is_float(type) && (tw_csv_same_letters(word, "inf") || tw_csv_same_letters(word, "infinity"))) {
        plain = sign == '-' ? "-inf" : "inf";
    } else {
        TRY(scan_either(job, text, marks, &number));
        if (is_float(type)) spell_float(&number);
        else TRY(spell_integer(job, type, text, &number));
    }
    return tw_parse_number_as(type, plain, out) ? TW_OK : out_of_range(job, type, text);
}

static tw_status parse_bool(Job *job, const char *text, bool *out) {
    /* In pairs. Excel writes them in its user's language. */
    static const char words[][10] = {"false", "true",      "0",     "1",      "0.0",    "1.0",  "f",
                                     "t",     "no",        "yes",   "falsch", "wahr",   "faux", "vrai",
                                     "falso", "verdadero", "falso", "vero",   "onwaar", "waar"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (tw_csv_same_letters(text, words[i])) {
            *out = i % 2;
            return TW_OK;
        }
    return tw_csv_fail(job, TW_ERR_INVALID, "\"%.60s\" is neither true nor false", text);
}

/* Reads ':' and a number up to `most`. */
static bool take_part(const char **text, uint64_t most, uint64_t *part) {
    if (**text != ':' || !is_digit((*text)[1])) return false;
    for (*part = 0, ++*text; is_digit(**text) && *part <= most; ++*text) *part = *part * 10 + (uint64_t)(**text - '0');
    return *part <= most;
}

static tw_status parse_entity(Job *job, const char *text, uint64_t *bits) {
    uint64_t tableless; /* how a handle is written if its world had no such table, so that it named nothing */
    *bits = 0;
    if (tw_csv_same_letters(text, "null") || tw_csv_raw_bits(text, &tableless)) return TW_OK;
    char name[TW_MAX_NAME + 1] = "";
    size_t length = strcspn(text, ":");
    const char *rest = text + length;
    uint64_t slot, generation;
    if (length > TW_MAX_NAME || !take_part(&rest, UINT32_MAX, &slot) ||
        !take_part(&rest, TW_MAX_GENERATION, &generation) || *rest)
        return tw_csv_fail(job, TW_ERR_INVALID, "\"%.100s\" is not a handle; write table:slot:generation, or null",
                           text);
    tw_table table;
    TRY(tw_csv_find_table(job, job->w, memcpy(name, text, length), &table));
    *bits = (uint64_t)table.id << 52 | generation << 32 | slot;
    return TW_OK;
}

tw_status tw_csv_intern(Job *job, const char *text, tw_symbol *out) {
    *out = tw_symbol_of(text);
    if (!tw_is_utf8(text) && !tw_symbol_text(job->w, *out))
        return tw_csv_fail(job, TW_ERR_INVALID,
                           "its text is not UTF-8, and its code page cannot be known; save the file as CSV UTF-8");
    return !*text || tw_intern_while_used(job->w, text).id ? TW_OK : tw_csv_check(job, tw_error_status(job->w));
}

static const char *unguarded(const char *text) { return text + (*text == GUARD && tw_csv_needs_guard(text)); }

tw_status tw_csv_parse(Job *job, tw_type type, const char *text, Marks marks, void *out) {
    if (type <= TW_F64) return parse_number(job, type, text, marks, out);
    if (type == TW_BOOL) return parse_bool(job, text, out);
    if (type == TW_ENTITY) return parse_entity(job, text, out);
    return tw_csv_raw_bits(text, out) ? TW_OK : tw_csv_intern(job, unguarded(text), out);
}

int32_t tw_csv_enum_value(const Column *column, const char *text) {
    for (int32_t i = 0; i < column->info.name_count; i++)
        if (strcmp(column->info.names[i], text) == 0) return i;
    return -1;
}

tw_status tw_csv_parse_field(Job *job, const Column *column, const char *text, Marks marks, void *out) {
    const tw_column_info *info = &column->info;
    if (!info->name_count) return tw_csv_parse(job, info->type, text, marks, out);
    int32_t value = tw_csv_enum_value(column, unguarded(text));
    *(uint8_t *)out = (uint8_t)value;
    return value >= 0 ? TW_OK : tw_csv_refuse_name(job, column, text);
}

tw_status tw_csv_refuse_name(Job *job, const Column *column, const char *text) {
    const tw_column_info *info = &column->info;
    char names[480] = "";
    int32_t listed = 0;
    for (size_t used = 0; listed < info->name_count && used + TW_MAX_NAME + sizeof ", " <= sizeof names; listed++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", listed ? ", " : "", info->names[listed]);
    return tw_csv_fail(job, TW_ERR_INVALID, "\"%.80s\" is not one of its names, which are %s%s", text, names,
                       listed < info->name_count ? ", ..." : "");
}
