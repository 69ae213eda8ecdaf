/* From bytes to UTF-8. A legacy code page cannot be told from its bytes, so none is guessed. */
#include "csv/records.h"

#include <tickwork/csv.h>

static bool starts(const char *bytes, size_t size, const char *mark) {
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static char *put_utf8(char *out, uint32_t code) {
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(more ? 0xFF80u >> more | code >> 6 * more : code);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

static tw_status from_utf16(tw_world *w, const uint8_t *bytes, size_t size, bool big_endian, Bytes *out) {
    if (!VEC_RESERVE(&w->memory, out, (int64_t)(size / 2 * 3 + 1))) return tw_out_of_memory(w, "reading UTF-16", NULL);
    char *end = out->items;
    uint32_t lead = 0; /* the first of a pair of surrogates */
    size_t at = 0;
    for (; at + 1 < size; at += 2) {
        uint32_t unit = (uint32_t)bytes[at + big_endian] | (uint32_t)bytes[at + !big_endian] << 8;
        if ((lead != 0) != (unit >> 10 == 0xDC00 >> 10)) break;
        if (lead) unit = 0x10000 + ((lead & 0x3FF) << 10 | (unit & 0x3FF));
        lead = unit >> 10 == 0xD800 >> 10 ? unit : 0;
        if (!lead) end = put_utf8(end, unit);
    }
    out->count = end - out->items;
    if (at == size && !lead) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "it is cut short or is not valid UTF-16, at byte %zu; save it as CSV UTF-8", at);
}

tw_status tw_csv_decode(tw_world *w, const char *bytes, size_t size, Bytes *spare, Cursor *out) {
    if (size > TW_MAX_CSV_BYTES) return FAIL(w, TW_ERR_LIMIT, "it is over the limit of %d bytes", TW_MAX_CSV_BYTES);
    if (starts(bytes, size, "PK\3\4") || starts(bytes, size, "\xD0\xCF\x11\xE0"))
        return FAIL(w, TW_ERR_INVALID, "it is a workbook or a zip archive; save the sheet as CSV UTF-8");
    bool big_endian = starts(bytes, size, "\xFE\xFF") || (size > 1 && !bytes[0] && bytes[1]);
    if (big_endian || starts(bytes, size, "\xFF\xFE") || (size > 1 && bytes[0] && !bytes[1])) {
        TRY(from_utf16(w, (const uint8_t *)bytes, size, big_endian, spare));
        bytes = spare->items;
        size = (size_t)spare->count;
    }
    if (memchr(bytes, '\0', size))
        return FAIL(w, TW_ERR_INVALID, "it is not text in UTF-8 or UTF-16; save it as CSV UTF-8");
    for (; starts(bytes, size, "\xEF\xBB\xBF"); size -= 3) bytes += 3;
    *out = (Cursor){.at = bytes, .end = bytes + size, .line = 1};
    return TW_OK;
}

bool tw_csv_is_utf8(const char *text) {
    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code = *at++;
        if (code < 0x80) continue;
        if (code < 0xC0 || code >= 0xF8) return false;
        int more = 1 + (code >= 0xE0) + (code >= 0xF0);
        code &= 0x3Fu >> more;
        for (int i = 0; i < more; i++) {
            if (*at >> 6 != 2) return false;
            code = code << 6 | (*at++ & 0x3Fu);
        }
        if (code < lowest[more] || code > 0x10FFFF || code >> 11 == 0xD800 >> 11) return false;
    }
    return true;
}
