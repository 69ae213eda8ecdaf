/* What writing and reading must agree on. */
#include "spelling.h"

#include <tickwork/csv.h>

#include <stdio.h>
#include <stdlib.h>

void tw_csv_heading(const Table *table, const Column *column, int32_t element, char out[LONGEST_HEADING]) {
    const char *name = column->info.name;
    if (column->info.length > 1) (void)snprintf(out, LONGEST_HEADING, "%s[%d]", name, (int)element);
    else if (strcmp(name, label_heading(table)) == 0) (void)snprintf(out, LONGEST_HEADING, "has(%s)", name);
    else (void)snprintf(out, LONGEST_HEADING, "%s", name);
}

bool tw_csv_raw_bits(const char *text, uint64_t *bits) {
    if (*text != '#' || strspn(text + 1, "0123456789abcdef") != 16 || text[17]) return false;
    *bits = strtoull(text + 1, NULL, 16);
    return true;
}

bool tw_csv_needs_guard(const char *text) {
    uint64_t bits;
    text += strspn(text, "' ");
    return *text && (strchr("=+-@\t\r\n", *text) || tw_csv_raw_bits(text, &bits));
}

bool tw_csv_means_missing(const char *text) {
    return !*text || strcmp(text, "NA") == 0 || strcmp(text, "NaN") == 0 || strcmp(text, "<NA>") == 0 ||
           strcmp(text, "#N/A") == 0;
}

static size_t put_byte(char *out, size_t size, size_t length, char byte) {
    if (length < size) out[length] = byte;
    return length + 1;
}

size_t tw_format_csv_text(const char *text, char *out, size_t size) {
    /* Quotes keep what a reader would trim, split at, or take for a missing value. */
    bool quoted =
        tw_csv_means_missing(text) || strpbrk(text, "\",;|\t\r\n\xA0") || *text == ' ' || text[strlen(text) - 1] == ' ';
    size_t length = quoted ? put_byte(out, size, 0, '"') : 0;
    if (tw_csv_needs_guard(text)) length = put_byte(out, size, length, GUARD);
    for (; *text; text++) {
        if (*text == '"') length = put_byte(out, size, length, '"');
        length = put_byte(out, size, length, *text);
    }
    if (quoted) length = put_byte(out, size, length, '"');
    if (size) out[length < size ? length : size - 1] = '\0';
    return length;
}

bool tw_csv_same_letters(const char *a, const char *b) {
    for (; *a && lower_case(*a) == lower_case(*b); a++) b++;
    return !*a && !*b;
}
