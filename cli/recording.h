/* A snapshot or a recording that the command reads, and the world at any tick of it. */
#ifndef TICKWORK_CLI_RECORDING_H
#define TICKWORK_CLI_RECORDING_H

#include "options.h"
#include "simulation.h"

typedef struct recording {
    const char *path;
    const options *given;
    const char *model; /* the last --model, or NULL */
    tw_world *lender;  /* holds the messages of the calls on `file` */
    tw_file *file;
    const tw_file_info *about;
    simulation sim; /* its world is NULL until the model is rebuilt */
} recording;

/* The caller closes it in the end, whatever the outcome. */
outcome tw_cli_open_recording(const char *path, const options *given, recording *out);
void tw_cli_close_recording(recording *r);
/* Checks all of the file, for a command whose success vouches for it. */
outcome tw_cli_verify(recording *r);

/* Says why a call on the file gave `status`, with the message that it left in `w`. DONE for TW_OK. */
outcome tw_cli_file_outcome(const recording *r, const tw_world *w, tw_status status);
/* Refuses a tick that the file lacks, in the name of `flag`. */
outcome tw_cli_check_tick(const recording *r, const char *flag, int64_t tick);

/* Sets the file's model up in `r->sim`, with the noted settings. Code that is not built in is run only if --model names
 * it, whatever the file says. */
outcome tw_cli_rebuild_model(recording *r);
/* The state when the tick became `tick`, which the file has. A keyframe needs no model; any other tick is replayed. The
 * world belongs to `r`, and holds until the next call. */
outcome tw_cli_world_at(recording *r, int64_t tick, tw_world **out);

#endif
