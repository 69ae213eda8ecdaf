/* A status with its message. */
#ifndef TW_ERROR_H
#define TW_ERROR_H

#include "base/platform.h"

#include <stdarg.h>

typedef struct Error {
    tw_status status;
    char message[1020];
} Error;

/* Both return `status`. A message that is too long is cut. */
COLD tw_status tw_error_set(Error *error, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
tw_status tw_error_set_list(Error *error, tw_status status, const char *format, va_list arguments) TW_PRINTF(3, 0);
/* Puts words before the message, to say where it arose. Returns the error's status. */
COLD tw_status tw_error_prefix(Error *error, const char *format, ...) TW_PRINTF(2, 3);

/* Returns a status other than TW_OK to the caller. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        tw_status tried = (call);                                                                                      \
        if (UNLIKELY(tried != TW_OK)) return tried;                                                                    \
    } while (0)

#endif
