/* See text.h. */
#include "text.h"

#include <tickwork/text.h>

bool tw_factory_next_symbol(Cursor *at) {
    while (*at->rest) {
        at->length = tw_utf8_character(at->rest, &at->code);
        if (!at->length) {
            at->code = NOT_UTF8;
            at->length = 1;
        }
        at->rest += at->length;
        if (at->code == '\r' && *at->rest == '\n') continue;
        bool ends_line = at->code == '\n' || at->code == '\r';
        at->line += ends_line;
        at->column = ends_line ? 0 : at->column + 1;
        if (!ends_line && at->code != ' ' && at->code != '.') return true;
    }
    return false;
}
