/* See expect.h. */
#include "expect.h"

void expect_status_at(const tw_world *w, tw_status got, tw_status wanted, const char *const *words, const char *file,
                      int line) {
    if (got != wanted) {
        print_error("%s:%d: got status %d, wanted %d: %s\n", file, line, (int)got, (int)wanted, tw_error(w));
        fail();
    }
    for (; *words; words++) {
        if (tw_error(w)[0] && strstr(tw_error(w), *words)) continue;
        print_error("%s:%d: the message lacks '%s': %s\n", file, line, *words, tw_error(w));
        fail();
    }
}
