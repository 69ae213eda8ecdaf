/* What `diff` has found, and its form as one JSON object. */
#ifndef TICKWORK_CLI_DIFF_JSON_H
#define TICKWORK_CLI_DIFF_JSON_H

#include "diff_stage.h"

typedef struct comparison {
    recording pair[2];
    bool json;
    bool judged;         /* it is known whether they differ */
    int64_t tick;        /* the first whose hashes differ, or -1 */
    tw_difference found; /* of the kind TW_DIFF_NONE unless one has been named */
    tw_world *worlds[2]; /* in which it was found; they are the recordings' */
    int64_t found_at;    /* the tick of both of those, or -1 */
    parting parted;      /* in the step to that tick */
} comparison;

void tw_cli_print_comparison(const comparison *c, bool same);

#endif
