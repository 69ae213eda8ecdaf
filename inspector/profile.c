/* Profiling slows the lightest systems, so a busy run is profiled for one tick in SAMPLED. Those are drawn by lot,
 * since a fixed stride would always hit or always miss a system that runs every few ticks. A host's own profile is only
 * read.
 */
#include "server.h"

#include <stdlib.h>

enum { SAMPLED = 16, WANTED_SECONDS = 5 };

static bool drawn(Profile *p) {
    p->draws = p->draws * 6364136223846793005U + 1442695040888963407U;
    return (p->draws >> 32) % SAMPLED == 0;
}

static uint64_t hash_names(tw_world *w) {
    uint64_t hash = 0;
    const tw_profile_info *entry;
    for (int32_t i = 0; (entry = tw_profile_at(w, i)); i++) hash = hash * 31 + tw_symbol_of(entry->name).id;
    return hash;
}

/* A poll need not be followed by a tick, and the totals are of no use once a system has come, gone or moved. */
static bool has_sample(const Profile *p, tw_world *w) {
    return p->count && p->totals[0].runs && hash_names(w) == p->names;
}

void tw_in_profile_tick(Profile *p, tw_world *w, int64_t now_ns, bool at_leisure) {
    bool wanted = now_ns < p->wanted_until_ns;
    if ((!wanted && !p->always) || tw_world_about(w)->profiling) return;
    if (!at_leisure && (wanted ? has_sample(p, w) : p->count > 0) && !drawn(p)) return;
    tw_set_profiling(w, true);
    p->measuring = true;
}

void tw_in_renew_profile(Profile *p, int64_t now_ns) {
    if (p->wanted_until_ns) p->wanted_until_ns = now_ns + (int64_t)WANTED_SECONDS * SECOND_NS;
}

static int32_t count_entries(tw_world *w) {
    int32_t count = 0;
    while (tw_profile_at(w, count)) count++;
    return count;
}

void tw_in_collect_profile(Profile *p, tw_world *w) {
    if (!p->measuring) return;
    p->measuring = false;
    tw_set_profiling(w, false);
    int32_t count = count_entries(w);
    if (!count) return;
    if (count != p->count || hash_names(w) != p->names) {
        p->names = hash_names(w);
        free(p->totals);
        p->totals = calloc((size_t)count, sizeof *p->totals);
        p->count = p->totals ? count : 0;
    }
    for (int32_t i = 0; i < p->count; i++) {
        const tw_profile_info *tick = tw_profile_at(w, i);
        p->totals[i].runs += tick->runs;
        p->totals[i].rows += tick->rows;
        p->totals[i].nanoseconds += tick->nanoseconds;
        p->totals[i].bytes += tick->bytes;
    }
}

void tw_in_free_profile(Profile *p, tw_world *w) {
    if (p->measuring) tw_set_profiling(w, false);
    free(p->totals);
}

bool tw_in_profile_at(Request *r, int32_t index, tw_profile_info *out, int64_t *ticks) {
    Profile *p = &r->in->profile;
    tw_world *w = r->world;
    p->wanted_until_ns = tw_now_ns() + (int64_t)WANTED_SECONDS * SECOND_NS;
    const tw_profile_info *entry = tw_profile_at(w, index);
    if (!entry) return false;
    if (tw_world_about(w)->profiling) {
        *out = *entry;
        *ticks = tw_profile_at(w, 0)->runs;
        return true;
    }
    bool current = index < p->count && has_sample(p, w);
    *out = current ? p->totals[index] : (tw_profile_info){0};
    out->name = entry->name;
    *ticks = current ? p->totals[0].runs : 0;
    return true;
}
