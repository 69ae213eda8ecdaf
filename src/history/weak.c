/* Weak references. One is an index above a generation, so a freed one never reaches a later one. */
#include "history/history.h"

#include <tickwork/binding.h>

static Weak *weak_of(const tw_world *w, tw_weak weak) {
    uint64_t index = weak.bits >> 32;
    Weak *found = w && w->history && index < (uint64_t)w->history->weaks.count ? &w->history->weaks.items[index] : NULL;
    return found && found->generation == (uint32_t)weak.bits && found->generation % 2 ? found : NULL;
}

static tw_status find_free(tw_world *w) {
    TRY(tw_history_start(w));
    History *history = w->history;
    if (history->free_weak) return TW_OK;
    if (history->weaks.count == TW_MAX_ROWS || !VEC_PUSH(&w->memory, &history->weaks, (Weak){0}))
        return tw_out_of_memory(w, "making a weak reference", NULL);
    history->free_weak = (uint32_t)history->weaks.count;
    return TW_OK;
}

tw_weak tw_weak_new(tw_world *w, tw_entity entity) {
    Table *table;
    tw_row row;
    if (tw_history_enter(w) != TW_OK || tw_host_entity(w, entity, &table, &row) != TW_OK) return (tw_weak){0};
    return tw_weak_to_handle(w, entity);
}

tw_weak tw_weak_to_handle(tw_world *w, tw_entity entity) {
    if (!w || find_free(w) != TW_OK) return (tw_weak){0};
    History *history = w->history;
    uint64_t index = history->free_weak - 1;
    Weak *weak = &history->weaks.items[index];
    history->free_weak = weak->next_free;
    *weak = (Weak){entity, history->taken + 1, weak->generation + 1, 0};
    return (tw_weak){index << 32 | weak->generation};
}

tw_entity tw_weak_handle(const tw_world *w, tw_weak weak) {
    const Weak *found = weak_of(w, weak);
    return found ? found->entity : TW_NULL;
}

tw_entity tw_weak_get(const tw_world *w, tw_weak weak) {
    tw_entity entity = tw_weak_handle(w, weak);
    return tw_alive(w, entity) ? entity : TW_NULL;
}

void tw_weak_free(tw_world *w, tw_weak weak) {
    Weak *found = weak_of(w, weak);
    if (!found) return;
    *found = (Weak){.generation = found->generation + 1};
    if (!found->generation) return; /* used up, and so retired */
    found->next_free = w->history->free_weak;
    w->history->free_weak = (uint32_t)(weak.bits >> 32) + 1;
}

static bool descends_from(const Lineage *lineage, int64_t number) {
    for (int64_t i = lineage->count; i-- > 0;)
        if (lineage->items[i].first <= number) return number <= lineage->items[i].last;
    return false;
}

bool tw_sift_weaks(tw_world *w, const tw_snapshot *snapshot) {
    History *history = w->history;
    const Lineage *lineage = &snapshot->lineage;
    int64_t number = lineage->count ? lineage->items[lineage->count - 1].last : 0;
    bool descends = descends_from(&history->lineage, number);
    EACH (Weak, weak, &history->weaks) {
        /* In a state that the old one descends from, a handle that has been issued means what it went on to mean. */
        if (descends ? weak->known_in > number && !tw_issued(w, weak->entity) : !descends_from(lineage, weak->known_in))
            weak->entity = TW_NULL;
        if (descends) weak->known_in = MIN(weak->known_in, number);
    }
    return descends;
}
