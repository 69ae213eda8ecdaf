/* Error messages. They quote the user's text, which must not be able to steer a terminal. */
#include "fail.h"

#include "text.h"

#include <stdarg.h>
#include <stdlib.h>

static _Thread_local char **kept;

char **tw_cli_keep_messages(char **text) {
    char **before = kept;
    kept = text;
    return before;
}

outcome tw_cli_fail(outcome result, const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (kept) {
        free(*kept);
        *kept = tw_cli_format("%s", message);
        return result;
    }
    fputs("tickwork: ", stderr);
    tw_cli_write_text(stderr, message, AS_PLAIN);
    fputc('\n', stderr);
    return result;
}

void *tw_cli_must(void *block) {
    if (block) return block;
    fputs("tickwork: out of memory\n", stderr);
    _Exit(FAILED);
}
