/* Where the time goes, from a sample of the ticks. It belongs to whoever has the world. */
#ifndef TICKWORK_INSPECTOR_PROFILE_H
#define TICKWORK_INSPECTOR_PROFILE_H

#include <tickwork/reflect.h>

typedef struct Profile {
    tw_profile_info *totals; /* as tw_profile_at lists them, without names */
    int32_t count;
    uint64_t names; /* a hash of theirs, in order */
    bool measuring; /* the inspector has switched the world's profiling on */
    bool always;    /* samples are taken though no page wants them */
    int64_t wanted_until_ns;
    uint64_t draws;
} Profile;

/* Before a tick: if someone wants a profile, switches it on for the first tick, a drawn one, or one `at_leisure`. */
void tw_in_profile_tick(Profile *p, tw_world *w, int64_t now_ns, bool at_leisure);
/* Before a step that the page asked for, which may come long after it last asked for times. */
void tw_in_renew_profile(Profile *p, int64_t now_ns);
/* After a tick: adds it to the totals, and switches profiling off again. */
void tw_in_collect_profile(Profile *p, tw_world *w);
void tw_in_free_profile(Profile *p, tw_world *w);

#endif
