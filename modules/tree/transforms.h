/* What lets a test see that unchanged subtrees are skipped, which no result shows. */
#ifndef TICKWORK_TREE_TRANSFORMS_H
#define TICKWORK_TREE_TRANSFORMS_H

#include <tickwork/base.h>

/* How many rows the last run of those transforms computed. -1, with a message, for an unknown name. */
int64_t tw_transforms_computed(tw_world *w, const char *name);

#endif
