/* The tables behind the short way from a name to a column. A name that gets no slot still works, by the long way. */
#include "schedule/call.h"

#define MOST_SLOTS 1024

static const Slot no_slot = {.key = 0};
const Slots tw_no_slots = {&no_slot, 0, 0};

/* Returns false if two names met. */
static bool fill(Slot *items, Slots slots, const System *system) {
    bool apart = true;
    memset(items, 0, (slots.mask + 1) * sizeof *items);
    EACH (Grant *, each, &system->plan.grants) {
        const Grant *grant = *each;
        if (grant->direct < 0 || !grant->uses.count) continue;
        bool own_rows = system->desc.kind == TW_ROW_SYSTEM && grant->uses.items[0]->job;
        const tw_access accesses[] = {grant->access, TW_READS};
        for (int i = 0; i < (grant->access == TW_WRITES ? 2 : 1); i++) {
            uint64_t key = slot_key(tw_name_of(grant->name).hash, accesses[i], grant->type);
            Slot *slot = &items[key >> slots.shift & slots.mask];
            apart &= !slot->key;
            if (!slot->key) *slot = (Slot){key, grant->direct, own_rows ? -1 : 0};
        }
    }
    return apart;
}

tw_status tw_make_slots(tw_world *w, System *system) {
    Slots *slots = &system->plan.slots;
    *slots = tw_no_slots;
    if (w->info.checked || !system->plan.direct_count) return TW_OK;
    uint32_t size = 4;
    while (size < MOST_SLOTS && size < 2 * (uint32_t)system->plan.direct_count) size *= 2;
    for (;; size *= 2) {
        Slot *items = PLAN_NEW(w, Slot, size);
        NEED(w, items);
        for (uint32_t shift = 0; shift < 54; shift++) {
            *slots = (Slots){items, shift, size - 1};
            if (fill(items, *slots, system)) return TW_OK;
        }
        if (size == MOST_SLOTS) return TW_OK;
    }
}

tw_status tw_bind_step(tw_world *w, Step *step) {
    NEED(w, step->direct = PLAN_NEW(w, Column *, step->system->plan.direct_count));
    EACH (Grant *, each, &step->system->plan.grants) {
        const Use *use = (*each)->direct >= 0 ? tw_use_for(*each, step->job) : NULL;
        Column *column =
            use && !use->copied && (use->job || tw_sees_whole(step->system, use->table)) ? use->column : NULL;
        if (column && column->storage == DENSE && !column->observed && !column->elements &&
            !((column->indexed || takes_names(column)) && (*each)->access == TW_WRITES))
            step->direct[(*each)->direct] = column;
    }
    return TW_OK;
}
