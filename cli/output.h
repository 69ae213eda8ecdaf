/* A file that the command writes. It is opened before the work, and replaces the old file only once it is whole. */
#ifndef TICKWORK_CLI_OUTPUT_H
#define TICKWORK_CLI_OUTPUT_H

#include "fail.h"

#include <stdio.h>
#include <sys/types.h>

/* All zero is an output that was not asked for; every function accepts that. */
typedef struct output {
    FILE *file;
    const char *flag, *path; /* as the user gave them */
    char *target;            /* absolute, with links followed; NULL for a device or pipe, written in place */
    mode_t mode;
} output;

/* `path` may be NULL. The caller closes the output in the end, whatever the outcome. */
outcome tw_cli_open_output(output *out, const char *flag, const char *path);
/* Whether finishing the output would replace the file at `path`. */
bool tw_cli_replaces(const output *out, const char *path);
/* Puts the file in its place, or says why it cannot. */
outcome tw_cli_finish_output(output *out);
/* Frees the output. What was written is dropped, unless it was finished. */
void tw_cli_close_output(output *out);

#endif
