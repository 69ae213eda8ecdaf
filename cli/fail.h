/* How the command fails. A function that returns an `outcome` other than DONE has already said why. */
#ifndef TICKWORK_CLI_FAIL_H
#define TICKWORK_CLI_FAIL_H

#include <tickwork/base.h>

/* The exit statuses. */
typedef enum outcome { DONE = 0, FAILED = 1, BAD_INPUT = 2 } outcome;

/* Prints one line on standard error, with control characters made harmless, and returns `result`. With DONE it is a
 * remark. */
outcome tw_cli_fail(outcome result, const char *format, ...) TW_PRINTF(2, 3);

/* From now on this thread's messages are not printed: each replaces the allocated string `*text`. With NULL they are
 * printed again. Returns what it replaces. */
char **tw_cli_keep_messages(char **text);

/* Returns what an allocation gave, or ends the process if that is NULL. */
void *tw_cli_must(void *block);

#endif
