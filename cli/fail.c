/* Error messages. They quote the user's text, which must not be able to steer a terminal. */
#include "fail.h"

#include "text.h"

#include <stdarg.h>
#include <stdlib.h>

outcome tw_cli_fail(outcome result, const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("tickwork: ", stderr);
    tw_cli_write_text(stderr, message, AS_PLAIN);
    fputc('\n', stderr);
    return result;
}

void *tw_cli_must(void *block) {
    if (!block) _Exit(tw_cli_fail(FAILED, "out of memory"));
    return block;
}
