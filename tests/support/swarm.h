/* A model that does all that may cross a border, and whose result does not depend on how it is split: its entities have
 * ids, draw from those, and keep to whole numbers. So the world that is not split is the oracle for any that is.
 *
 * Ants wander a square of SWARM_SIDE. They claim crumbs, feed and mark their neighbours, follow a friend, keep a trail
 * in a list, breed, kill, and turn into husks in another table. Logs, a scratch table, an observer and resources count
 * it. */
#ifndef TESTS_SWARM_H
#define TESTS_SWARM_H

#include <tickwork/tickwork.h>

enum { SWARM_SIDE = 120, SWARM_ANTS = 900 };

typedef struct swarm {
    int32_t across, down; /* regions */
    bool wrap;
    int64_t fails_at; /* if above 0, the tick at which every ant that stands on x = 7 or x = 100 fails */
} swarm;

/* Both leave their failures in the world, and may be called from any thread. */
void define_swarm(tw_world *w, const swarm *s);
void populate_swarm(tw_world *w);
/* Of all values by id, the resources, and the logs' rows, in whatever order. */
uint64_t swarm_digest(tw_world *w);

#endif
