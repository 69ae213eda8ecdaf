/* Messages, and the names of statuses. */
#include "base/error.h"

#include <stdio.h>
#include <string.h>

tw_status tw_error_set_list(Error *error, tw_status status, const char *format, va_list arguments) {
    char message[sizeof error->message]; /* an argument may be the old message */
    (void)vsnprintf(message, sizeof message, format, arguments);
    memcpy(error->message, message, strlen(message) + 1);
    return error->status = status;
}

tw_status tw_error_set(Error *error, tw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tw_error_set_list(error, status, format, arguments);
    va_end(arguments);
    return status;
}

tw_status tw_error_prefix(Error *error, const char *format, ...) {
    Error prefix;
    va_list arguments;
    va_start(arguments, format);
    tw_error_set_list(&prefix, error->status, format, arguments);
    va_end(arguments);
    return tw_error_set(error, error->status, "%s%s", prefix.message, error->message);
}
