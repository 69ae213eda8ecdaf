/* The stage of a tick at which two recordings part. */
#ifndef TICKWORK_CLI_DIFF_STAGE_H
#define TICKWORK_CLI_DIFF_STAGE_H

#include "recording.h"

#include <tickwork/probe.h>

typedef struct parting {
    bool found;
    tw_stage stage;
    int only_in; /* the side that alone has this stage, or -1 */
} parting;

/* Replays the step to `tick` in both, whose cells agree before it. It finds nothing, and says nothing, if either cannot
 * be replayed. A world that tw_cli_world_at gave for `tick` is at that tick again afterwards. */
parting tw_cli_find_parting(recording pair[2], int64_t tick);
/* `in system "move"`, and the like. The caller frees it. */
char *tw_cli_describe_parting(const recording pair[2], const parting *p);

#endif
