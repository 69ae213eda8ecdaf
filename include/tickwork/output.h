/* Writing a file safely. Saves, recordings, the command and the Python package all write this way.
 *
 * A regular file is drafted under no name, synced, and then put in the place of the old one in one step, so a failure
 * or a kill leaves the old file as it was. Symbolic links are followed, and the old file's mode is kept. A file that is
 * read-only, or that a recording is being written to, is refused. A device, a pipe or an open descriptor such as
 * /dev/stdout is written in place, after what it already holds. A limit on file size or a closed pipe is TW_ERR_IO, and
 * raises no signal.
 *
 * `w` can be any world: it lends its allocator and its file system, gets the messages, and must outlive the output. */
#ifndef TICKWORK_OUTPUT_H
#define TICKWORK_OUTPUT_H

#include "world.h"

/* The most bytes in a path, without its ending zero. */
#define TW_MAX_PATH 4095

TW_BEGIN_C

typedef struct tw_output tw_output;

/* Starts an output, which tw_output_finish or tw_output_abandon must end. Call it between ticks. */
TW_API tw_status tw_output_open(tw_world *w, const char *path, tw_output **out);
/* Adds bytes, with no buffer. After a failure, later writes and tw_output_finish give the same error. */
TW_API tw_status tw_output_write(tw_output *out, const void *bytes, size_t size);
/* Puts the file in its place, and frees the output even if that fails. */
TW_API tw_status tw_output_finish(tw_output *out);
/* Drops the draft and frees the output. NULL is fine. */
TW_API void tw_output_abandon(tw_output *out);

/* Refuses what tw_output_open would, and changes nothing: for a check before long work. `target` is NULL, or has room
 * for TW_MAX_PATH + 1 bytes. It gets the file that would be replaced, or "" if the path is written in place. */
TW_API tw_status tw_output_check(tw_world *w, const char *path, char *target);

TW_END_C
#endif
