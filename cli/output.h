/* A file that the command writes. It is opened before the work, and replaces the old file only once it is whole. */
#ifndef TICKWORK_CLI_OUTPUT_H
#define TICKWORK_CLI_OUTPUT_H

#include "simulation.h"

#include <tickwork/output.h>

#include <stdio.h>

/* On a rank other than 0 it has a `target` to hand to the library, but is neither checked nor opened.
 * All zero is an output that was not asked for; every function accepts that. It must not move while it is open. */
typedef struct output {
    FILE *file;
    const char *flag, *path; /* as the user gave them */
    char *target;            /* with links followed; of a device or pipe, the path itself */
    tw_world *lender;
    tw_output *draft; /* what `file` writes to */
} output;

/* For a file that the library will write at `target`: only checks that one can be made there, so `file` stays NULL.
 * `path` may be NULL. The caller closes the output in the end, whatever the outcome. */
outcome tw_cli_check_output(output *out, const char *flag, const char *path);
/* The same, but refuses a device or pipe. */
outcome tw_cli_check_regular_output(output *out, const char *flag, const char *path);
/* Checks it, and opens `file` to write it. */
outcome tw_cli_open_output(output *out, const char *flag, const char *path);
/* Whether both paths lead to one file, which need not exist yet. False if either is NULL, and for a device such as
 * /dev/null. */
bool tw_cli_same_file(const char *a, const char *b);
/* Puts the file in its place, or says why it cannot. Unless `quiet`, it names the file on standard error. */
outcome tw_cli_finish_output(output *out, bool quiet);
/* The same for these bytes, in an output that was checked. */
outcome tw_cli_write_output(output *out, const void *bytes, size_t size, bool quiet);
/* The same for a snapshot of the world. If the model is in Lua, it says when no run could go on from that. */
outcome tw_cli_save(const simulation *sim, const output *out, bool quiet);
/* The same for the world's recording. */
outcome tw_cli_finish_recording(tw_world *w, const output *out, bool quiet);
/* Frees the output. What was written is dropped, unless it was finished. */
void tw_cli_close_output(output *out);

#endif
