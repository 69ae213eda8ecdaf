/* Text in UTF-16 and UTF-32. Only a byte-order mark says that it is: nothing is guessed. The system converts it. */
#include "base/system.h"

#include <tickwork/text.h>

#include <string.h>

const char *tw_wide_encoding(const char *bytes, size_t size) {
    /* UTF-32 comes first, since its little-endian mark starts with that of UTF-16. */
    if (size >= 4 && memcmp(bytes, "\xFF\xFE\0\0", 4) == 0) return "UTF-32LE";
    if (size >= 4 && memcmp(bytes, "\0\0\xFE\xFF", 4) == 0) return "UTF-32BE";
    if (size >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0) return "UTF-16LE";
    if (size >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0) return "UTF-16BE";
    return NULL;
}

tw_status tw_wide_to_utf8(const char *bytes, size_t size, char *out, size_t *length) {
    const char *encoding = tw_wide_encoding(bytes, size);
    *length = size / 2 * 3;
    return encoding ? tw_system_to_utf8(encoding, bytes, size, out, length) : TW_ERR_INVALID;
}
