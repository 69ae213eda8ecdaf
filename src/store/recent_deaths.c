/* Who destroyed the latest entities, for the error that a stale handle gets.
 *
 * A death goes into a ring when it is asked for, which only one thread does at a time. So the ring is in the order of
 * time, and whatever is called off or rolled back lies at its end. Nothing is looked up until there is an error. */
#include "store/store.h"

#include <stdio.h>

bool tw_start_noting_deaths(tw_world *w) {
    RecentDeaths *recent = &w->recent_deaths;
    if (!recent->ring) recent->ring = memory_alloc(&w->memory, RECENT_DEATHS * sizeof(Death));
    return recent->ring != NULL;
}

void tw_stop_noting_deaths(tw_world *w) {
    if (w->recent_deaths.ring) memory_free(&w->memory, w->recent_deaths.ring, RECENT_DEATHS * sizeof(Death));
}

static int64_t oldest_of(const RecentDeaths *recent) { return MAX(recent->first, recent->end - RECENT_DEATHS); }
static const Death *death_at(const RecentDeaths *recent, int64_t at) { return &recent->ring[at % RECENT_DEATHS]; }

/* False for an entity that lives, and for one that has yet to be born. */
static bool has_died(const tw_world *w, tw_entity entity) {
    const uint64_t *record = record_of(w, entity);
    if (!record || !*record) return record != NULL;
    uint64_t issued = *record & GENERATION_BITS, own = entity.bits & GENERATION_BITS;
    return own < issued || (own == issued && (uint32_t)*record == NOWHERE);
}

void tw_forget_undone_deaths(tw_world *w) {
    RecentDeaths *recent = &w->recent_deaths;
    recent->first = oldest_of(recent);
    while (recent->end > recent->first && !has_died(w, death_at(recent, recent->end - 1)->entity)) recent->end--;
}

static tw_death_note describe(const Death *death) {
    /* What comes before and after the name. */
    static const char words[][2][40] = {[BY_HOST] = {"it was destroyed between ticks,", ""},
                                        [BY_SYSTEM] = {"system \"", "\" destroyed it"},
                                        [BY_MODULE] = {"module \"", "\" destroyed it"},
                                        [BY_EVICTION] = {"the full table \"", "\" evicted it"},
                                        [BY_REFERENCE] = {"it died with the entity in its ", ""}};
    tw_death_note note;
    uint64_t cause = death->tick_and_cause % CAUSES;
    (void)snprintf(note.text, sizeof note.text, " (%s%.130s%s at tick %lld)", words[cause][0],
                   death->name ? death->name : "", words[cause][1], (long long)(death->tick_and_cause / CAUSES));
    return note;
}

tw_death_note tw_explain_death(const tw_world *w, tw_entity entity) {
    const RecentDeaths *recent = w ? &w->recent_deaths : &(RecentDeaths){0};
    for (int64_t at = recent->end; at-- > oldest_of(recent);)
        if (tw_same(death_at(recent, at)->entity, entity)) return describe(death_at(recent, at));
    return w && w->regions ? w->region_hooks->explain(w, entity) : (tw_death_note){""};
}
