/* Taking a world to any tick of a file. It belongs to the host's thread. */
#ifndef TICKWORK_INSPECTOR_HISTORY_H
#define TICKWORK_INSPECTOR_HISTORY_H

#include "profile.h"

#include <tickwork/file.h>
#include <tickwork/probe.h>

enum { MOST_WAYPOINTS = 128 };

/* A state that a replay passed through. */
typedef struct Waypoint {
    tw_snapshot *snapshot;
    int64_t tick, bytes;
    int64_t used; /* `uses` when it was last restored or taken */
} Waypoint;

typedef struct History {
    tw_world *world;
    tw_file *file;
    bool replays;        /* the world has the model; if not, only keyframes can be shown */
    int64_t at;          /* the world's tick, or -1 if its state is not the file's */
    int64_t replayed_ns; /* since a waypoint was last restored or taken */
    int64_t copy_ns;     /* what the last of those took */
    Waypoint waypoints[MOST_WAYPOINTS];
    int32_t count;
    int64_t bytes, uses;
    tw_probe_fn *probe; /* if there is one, a seek replays every tick from where the world is */
    void *probe_context;
} History;

/* Loads the first tick. A failure, here and below, leaves its message in the world. */
tw_status tw_in_open_history(History *h, tw_world *w, tw_file *file);
void tw_in_free_history(History *h);
/* Moves towards `tick`, or without the model to the keyframe before it. It stops short once past the deadline, and the
 * next call goes on from there. */
tw_status tw_in_seek(History *h, Profile *profile, int64_t tick, int64_t deadline_ns, bool *arrived);

#endif
