/* Reading a text file as editors save it. */
#ifndef TICKWORK_CLI_SOURCE_H
#define TICKWORK_CLI_SOURCE_H

#include "fail.h"

enum { MAX_SOURCE_MIB = 16 };

/* Reads UTF-8, or UTF-16 or UTF-32 with a byte-order mark, into a new UTF-8 string with no mark, which the caller
 * frees. */
outcome tw_cli_read_source(const char *path, char **out);

#endif
