/* Floats to and from decimal text, whatever the locale and the floating-point mode. */
#ifndef TW_DECIMAL_H
#define TW_DECIMAL_H

#include "base/platform.h"

#define NUMBER_TEXT 32 /* bytes that any number fits in */

/* `value` is a TW_F32 or a TW_F64, and gets the fewest digits that read back exactly. Both return the length, and write
 * no NUL. */
size_t tw_print_float(tw_type type, const void *value, char *out);
size_t tw_print_unsigned(uint64_t value, char *out);

/* tw_parse_number for a TW_F32 or a TW_F64. It rounds once. */
bool tw_parse_float(tw_type type, const char *text, void *out);

#endif
