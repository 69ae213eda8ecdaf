/* Reading text: characters, encodings and numbers. No locale has a say, and any thread may call these at any time. */
#ifndef TICKWORK_TEXT_H
#define TICKWORK_TEXT_H

#include "base.h"

TW_BEGIN_C

/* The bytes in the UTF-8 character that starts `text`, whose code point goes to `code` unless that is NULL. Returns 0
 * at the end of the text, and at a byte that starts no valid character. */
TW_API int32_t tw_utf8_character(const char *text, uint32_t *code);
TW_API bool tw_is_utf8(const char *text);

/* "UTF-16LE", "UTF-16BE", "UTF-32LE" or "UTF-32BE" if the bytes start with its byte-order mark; otherwise NULL. */
TW_API const char *tw_wide_encoding(const char *bytes, size_t size);
/* Converts such bytes to UTF-8, the mark too, and adds no NUL. `out` has room for `size / 2 * 3` bytes. Gives
 * TW_ERR_INVALID if they have no such mark, are cut short or are not valid; TW_ERR_UNSUPPORTED if the system lacks the
 * encoding, as Windows does UTF-32; or TW_ERR_MEMORY. */
TW_API tw_status tw_wide_to_utf8(const char *bytes, size_t size, char *out, size_t *length);

/* Reads all of `text` as a decimal number with a point, or as "inf" or "nan" in either case, and rounds it to the
 * nearest double. Returns false, and leaves `out` alone, if it is anything else or too large. tw_format_value is the
 * way back. */
TW_API bool tw_parse_number(const char *text, double *out);
/* The same for any number type, which rounds once. An integer is digits with or without a sign, in the type's range. */
TW_API bool tw_parse_number_as(tw_type type, const char *text, void *out);

TW_END_C
#endif
