/* Floats as the fewest decimal digits that read back exactly, whatever the locale and the floating-point mode. */
#ifndef TW_DECIMAL_H
#define TW_DECIMAL_H

#include "base/platform.h"

#define NUMBER_TEXT 32 /* bytes that any number fits in */

/* `value` is a TW_F32 or a TW_F64. Both return the length, and write no NUL. */
size_t tw_print_float(tw_type type, const void *value, char *out);
size_t tw_print_unsigned(uint64_t value, char *out);

#endif
