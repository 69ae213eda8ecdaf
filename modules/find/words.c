/* From the text of a condition to its names, numbers, texts and signs. */
#include "parser.h"

#include <tickwork/text.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool is_among(char byte, const char *bytes) { return byte && strchr(bytes, byte); }

/* Letters count, so that "12abc" is one bad number. */
static int32_t number_length(const char *text) {
    int32_t length = 1;
    while (is_among(text[length], DIGITS LETTERS ".") ||
           (is_among(text[length], "+-") && is_among(text[length - 1], "eE")))
        length++;
    return length;
}

/* With its quotes, of which two in a row stand for one. 0 if it is not closed. */
static int32_t quoted_length(const char *text) {
    for (const char *at = text + 1; (at = strchr(at, *text)); at += 2)
        if (at[1] != *text) return (int32_t)(at - text) + 1;
    return 0;
}

static void refuse_sign(tw_condition *c, int32_t at) {
    static const struct {
        char sign, word[4];
    } meant[] = {{'=', "=="}, {'&', "and"}, {'|', "or"}, {'!', "not"}, {'~', "not"}};
    const char *text = c->text + at;
    const int32_t length = tw_utf8_character(text, NULL);
    for (size_t i = 0; i < sizeof meant / sizeof *meant; i++)
        if (meant[i].sign == *text)
            tw_cond_refuse(c, TW_ERR_INVALID, at, "there is no \"%c\"; write \"%s\"", *text,
                           strncmp(text, "~=", 2) == 0 ? "!=" : meant[i].word);
    if (is_among(*text, "'\"")) tw_cond_refuse(c, TW_ERR_INVALID, at, "this quote is not closed");
    else if (!length || (uint8_t)*text < ' ') tw_cond_refuse(c, TW_ERR_INVALID, at, "this byte is not text");
    else tw_cond_refuse(c, TW_ERR_INVALID, at, "\"%.*s\" can only be in a text, within quotes", length, text);
}

Token tw_cond_token(tw_condition *c, int32_t from) {
    const int32_t start = from + (int32_t)strspn(c->text + from, " \t\r\n");
    const char *text = c->text + start;
    TokenKind kind = SIGN;
    int32_t length = 0;
    if (is_among(*text, LETTERS)) {
        kind = NAME;
        length = (int32_t)strspn(text, LETTERS DIGITS);
    } else if (is_among(text[*text == '.'], DIGITS)) {
        kind = NUMBER;
        length = number_length(text);
    } else if (is_among(*text, "'\"")) {
        kind = QUOTED;
        length = quoted_length(text);
    } else if (is_among(*text, "=!<>") && text[1] == '=') {
        length = 2;
    } else {
        length = is_among(*text, "<>+-*/%()[],.");
    }
    if (!length && *text) refuse_sign(c, start);
    return (Token){length ? kind : END, {start, start + length}};
}

int tw_cond_shown_length(const tw_condition *c, Span span) {
    if (span.end - span.start <= MOST_SHOWN) return span.end - span.start;
    int length = MOST_SHOWN;
    while (length && ((uint8_t)c->text[span.start + length] & 0xC0) == 0x80) length--;
    return length;
}

const char *tw_cond_spelling(const tw_condition *c, Span span, char *out) {
    const char first = c->text[span.start];
    const bool quoted = is_among(first, "'\"");
    char *to = out;
    for (int32_t at = span.start + quoted; at < span.end - quoted; at += 1 + (quoted && c->text[at] == first))
        *to++ = c->text[at];
    *to = '\0';
    return out;
}

Node *tw_cond_number(tw_condition *c, Span span, bool negative) {
    char text[TW_MAX_CONDITION_BYTES + 2] = "-";
    const char *digits = tw_cond_spelling(c, span, text + 1), *whole = negative ? text : digits;
    Value value;
    if (digits[strspn(digits, DIGITS)]) {
        if (tw_parse_number(whole, &value.f64)) return tw_cond_float(c, span, value.f64);
        return tw_cond_refuse(c, TW_ERR_INVALID, span.start, "%.*s is not a number that a float can hold",
                              SHOWN(c, span));
    }
    if (tw_parse_number_as(TW_I64, whole, &value)) return tw_cond_constant(c, TW_I64, span, value.u64);
    if (tw_parse_number_as(TW_U64, whole, &value)) return tw_cond_constant(c, TW_U64, span, value.u64);
    return tw_cond_refuse(c, TW_ERR_INVALID, span.start, "%.*s does not fit 64 bits; for a float, end it with .0",
                          SHOWN(c, span));
}
