/* See text.h. */
#include "text.h"

static uint32_t decode(const unsigned char *bytes, int32_t *length) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    *length = 1;
    if (*bytes < 0x80) return *bytes;
    if (*bytes < 0xC0 || *bytes >= 0xF8) return NOT_UTF8;
    int more = *bytes < 0xE0 ? 1 : *bytes < 0xF0 ? 2 : 3;
    uint32_t code = *bytes & (0x3Fu >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return NOT_UTF8;
        code = code << 6 | (bytes[i] & 0x3Fu);
    }
    if (code < least[more] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return NOT_UTF8;
    *length += more;
    return code;
}

bool tw_factory_next_symbol(Cursor *at) {
    while (*at->rest) {
        at->code = decode((const unsigned char *)at->rest, &at->length);
        at->rest += at->length;
        if (at->code == '\r' && *at->rest == '\n') continue;
        bool ends_line = at->code == '\n' || at->code == '\r';
        at->line += ends_line;
        at->column = ends_line ? 0 : at->column + 1;
        if (!ends_line && at->code != ' ' && at->code != '.') return true;
    }
    return false;
}
