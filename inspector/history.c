/* A seek starts from the latest state at hand that is not past its goal: the world's own, a waypoint or a keyframe.
 * Replaying leaves waypoints behind, spaced by the time that it took, so going back over the same ground is quick. They
 * are bounded in number and bytes, and the one that has gone unused for longest makes room. */
#include "history.h"

#include "clock.h"

#include <tickwork/tickwork.h>

enum { WAYPOINT_BYTES = 512 << 20, SPACING_NS = 15 * MILLISECOND_NS, SPACING_IN_COPIES = 4 };

static void drop(History *h, Waypoint *gone) {
    tw_snapshot_free(h->world, gone->snapshot);
    h->bytes -= gone->bytes;
    *gone = h->waypoints[--h->count];
}

static Waypoint *least_used(History *h) {
    Waypoint *least = h->waypoints;
    for (Waypoint *p = h->waypoints; p < h->waypoints + h->count; p++)
        if (p->used < least->used) least = p;
    return least;
}

static Waypoint *latest_up_to(History *h, int64_t tick) {
    Waypoint *latest = NULL;
    for (Waypoint *p = h->waypoints; p < h->waypoints + h->count; p++)
        if (p->tick <= tick && (!latest || p->tick > latest->tick)) latest = p;
    return latest;
}

/* Failing to is no fault: seeks are only slower. */
static void leave_waypoint(History *h) {
    h->replayed_ns = 0;
    if (h->count == MOST_WAYPOINTS) drop(h, least_used(h));
    int64_t start = tw_now_ns(), before = tw_world_about(h->world)->bytes;
    tw_snapshot *snapshot = NULL;
    if (tw_snapshot_take(h->world, &snapshot) != TW_OK) {
        tw_snapshot_free(h->world, snapshot);
        return;
    }
    int64_t bytes = tw_world_about(h->world)->bytes - before;
    h->waypoints[h->count++] = (Waypoint){snapshot, h->at, bytes, ++h->uses};
    h->bytes += bytes;
    while (h->bytes > WAYPOINT_BYTES) drop(h, least_used(h));
    h->copy_ns = tw_now_ns() - start;
}

static tw_status load_keyframe(History *h, int64_t tick) {
    int64_t start = tw_now_ns();
    /* To tw_replay and tw_load_state, tick 0 is the first keyframe; and here it can be no other. */
    tw_status status =
        h->replays ? tw_replay(h->world, h->file, tick, tick) : TW_LOAD_STATE(h->world, .file = h->file, .tick = tick);
    h->at = status == TW_OK ? tick : -1;
    h->replayed_ns = tw_now_ns() - start;
    return status;
}

static tw_status go_to_start(History *h, int64_t tick) {
    int64_t keyframe = tw_file_keyframe(h->file, tick);
    Waypoint *nearest = latest_up_to(h, tick);
    if (nearest && nearest->tick < keyframe) nearest = NULL;
    if (h->at <= tick && h->at >= (nearest ? nearest->tick : keyframe)) return TW_OK;
    if (!nearest || tw_restore(h->world, nearest->snapshot) != TW_OK) return load_keyframe(h, keyframe);
    nearest->used = ++h->uses;
    h->at = nearest->tick;
    h->replayed_ns = 0;
    return TW_OK;
}

static tw_status replay_one(History *h, Profile *profile) {
    int64_t start = tw_now_ns();
    tw_in_profile_tick(profile, h->world, start, true);
    if (h->probe) tw_set_probe(h->world, h->probe, h->probe_context);
    tw_status status = tw_replay_on(h->world, h->file, h->at + 1);
    if (h->probe) tw_set_probe(h->world, NULL, NULL);
    tw_in_collect_profile(profile, h->world);
    h->at = status == TW_OK ? h->at + 1 : -1;
    h->replayed_ns += tw_now_ns() - start;
    return status;
}

tw_status tw_in_seek(History *h, Profile *profile, int64_t tick, int64_t deadline_ns, bool *arrived) {
    if (!h->replays) tick = tw_file_keyframe(h->file, tick);
    tw_status status = h->probe ? TW_OK : go_to_start(h, tick);
    while (status == TW_OK && h->at < tick && tw_now_ns() < deadline_ns) {
        if (h->replayed_ns >= SPACING_NS && h->replayed_ns >= SPACING_IN_COPIES * h->copy_ns) leave_waypoint(h);
        status = replay_one(h, profile);
    }
    *arrived = status == TW_OK && h->at == tick;
    return status;
}

tw_status tw_in_open_history(History *h, tw_world *w, tw_file *file) {
    const tw_file_info *about = tw_file_about(file);
    *h = (History){.world = w, .file = file, .replays = about->recording && w != tw_file_world(file)};
    return load_keyframe(h, about->first_tick);
}

void tw_in_free_history(History *h) {
    while (h->count) drop(h, h->waypoints);
}
