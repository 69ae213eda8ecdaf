/* What writing and reading must agree on: the names in a header, and how text is kept from being taken for more. */
#ifndef TW_CSV_SPELLING_H
#define TW_CSV_SPELLING_H

#include "table.h"

#include <string.h>

#define LONGEST_HEADING (2 * TW_MAX_NAME + 16) /* "component.field[4095]" and a NUL */
#define GUARD '\''

/* The first column says which row this is, and is no field. */
TW_INLINE const char *label_heading(const Table *table) { return table->handles ? "handle" : "row"; }
/* The name of one element of a column. */
void tw_csv_heading(const Table *table, const Column *column, int32_t element, char out[LONGEST_HEADING]);

/* Reads '#' and 16 hex digits, as tw_format_value writes what has no name. */
bool tw_csv_raw_bits(const char *text, uint64_t *bits);
/* Whether a symbol is written behind a GUARD: if it could pass for a formula, for raw bits, or for guarded text. */
bool tw_csv_needs_guard(const char *text);
/* Whether pandas or R writes a missing value so. */
bool tw_csv_means_missing(const char *text);
/* In ASCII, whatever the locale. */
bool tw_csv_same_letters(const char *a, const char *b);

TW_INLINE bool is_digit(char c) { return c >= '0' && c <= '9'; }
TW_INLINE char lower_case(char c) { return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); }

#endif
