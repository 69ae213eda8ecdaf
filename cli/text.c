/* Making and escaping text. The command never sets a locale, so numbers always have a decimal point. */
#include "text.h"

#include "fail.h"

#include <tickwork/reflect.h>
#include <tickwork/text.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The bytes in the printable character at `text`, or 0 if there is none. */
static int printable_length(const unsigned char *text) {
    uint32_t code = 0;
    int length = tw_utf8_character((const char *)text, &code);
    bool control = code < ' ' || (code >= 0x7F && code < 0xA0);
    return control || code == 0xFFFE || code == 0xFFFF ? 0 : length;
}

void tw_cli_write_text(FILE *out, const char *text, escaping as) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = printable_length(at);
        if (!length) fprintf(out, as == AS_JSON ? "\\\\x%02X" : "\\x%02X", *at);
        else if (as == AS_JSON && strchr("\"\\", *at)) fprintf(out, "\\%c", *at);
        else if (as == AS_XML && strchr("<>&\"'\\", *at)) fprintf(out, "&#%d;", *at);
        else fwrite(at, 1, (size_t)length, out);
        at += length ? length : 1;
    }
}

void tw_cli_print_json_text(const char *text) {
    fputs(text ? "\"" : "null", stdout);
    if (!text) return;
    tw_cli_write_text(stdout, text, AS_JSON);
    putchar('"');
}

char *tw_cli_format_list(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = tw_cli_must(malloc(size));
    vsnprintf(text, size, format, arguments);
    return text;
}

char *tw_cli_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tw_cli_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void tw_cli_append(char **list, const char *separator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *item = tw_cli_format_list(format, arguments), *before = *list;
    va_end(arguments);
    *list = tw_cli_format("%s%s%s", before ? before : "", before ? separator : "", item);
    free(before);
    free(item);
}

size_t tw_cli_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

bool tw_cli_next_name(const char **list, char *name, size_t size) {
    if (!*list) return false;
    *list += strspn(*list, " ,");
    size_t length = strcspn(*list, " ,");
    snprintf(name, size, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

figure tw_cli_count(int64_t count) {
    figure out = {""};
    char digits[24], *end = out.text;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0) *end++ = ',';
        *end++ = digits[i];
    }
    return out;
}

/* Three digits, in the first of four units that keeps the value under 1,000. The first unit has no fractions. */
static figure in_units(double value, const char *const units[4]) {
    figure out;
    int unit = 0;
    for (; value >= 999.5 && unit < 3; unit++) value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, units[unit]);
    return out;
}

figure tw_cli_bytes(double bytes) { return in_units(bytes, (const char *const[]){"B", "kB", "MB", "GB"}); }

figure tw_cli_duration(double seconds) { return in_units(seconds * 1e9, (const char *const[]){"ns", "us", "ms", "s"}); }

figure tw_cli_exact(double number) {
    figure out;
    tw_format_value(NULL, TW_F64, &number, out.text, sizeof out.text);
    return out;
}
