/* What regions tell the region that issued a handle, when a tick ends. They may be anywhere.
 *
 * One notice says that the entity has died, so that its slot is free again. The other says that a system took it for
 * gone, having neither its row nor a ghost. Only its home can tell whether that was true, and fails the tick if not. */
#include "regions/regions.h"

static int32_t home_region(const Regions *s, tw_entity entity) {
    return (int32_t)(tw_slot_of(entity) % (uint32_t)s->space.count);
}

static bool add_notice(Region *region, tw_entity entity, int32_t action, int32_t asker) {
    return VEC_PUSH(&region->world->memory, &region->notices, (Notice){entity, action, asker, region->index, 0});
}

void tw_note_miss(tw_world *w, tw_entity entity) {
    Region *region = region_of(w);
    if (!w->stepping) return; /* a tool is looking at this region alone */
    const Job *job = w->schedule->own_runner->call.job;
    const System *asker = region->folding ? region->folding : job->system;
    if (region->notices.count) {
        const Notice *last = &region->notices.items[region->notices.count - 1];
        if (tw_same(last->entity, entity) && last->action == region->next) return;
    }
    region->lost_notice |= !add_notice(region, entity, region->next, asker->plan.position);
}

bool tw_note_burial(Region *region) {
    EntityList *visitors = &region->records.ended_visitors;
    EACH (const tw_entity, visitor, visitors)
        if (!add_notice(region, *visitor, region->next, HAS_ENDED)) return false;
    visitors->count = 0;
    return VEC_PUSH(&region->world->memory, &region->burials, (Burial){region->next, region->records.ended.count});
}

/* ---- Delivery. A rank's report says whether it has a miss, and has a bit for each rank that it has written to. ----
 */

void tw_report_notices(Regions *s, Writer *report) {
    tw_world *w = s->world;
    bool any_miss = false;
    EACH (Writer, mailbag, &s->mailbags) {
        mailbag->bytes.count = 0;
        mailbag->failed = false;
    }
    EACH_REGION (region, s)
        EACH (const Notice, notice, &(*region)->notices) {
            any_miss |= notice->asker != HAS_ENDED;
            const int32_t home = home_region(s, notice->entity);
            tw_put_bytes(&s->mailbags.items[s->regions.items[home] ? w->ranks.rank : tw_rank_of(s, home)], notice,
                         sizeof *notice);
        }
    put_number(report, any_miss);
    for (int32_t first = 0; first < w->ranks.count; first += 64) {
        uint64_t written = 0;
        for (int32_t rank = first; rank < MIN(first + 64, w->ranks.count); rank++) {
            const Writer *mailbag = &s->mailbags.items[rank];
            report->failed |= mailbag->failed;
            written |= (uint64_t)(mailbag->bytes.count > 0) << (rank - first);
        }
        put_bits(report, written);
    }
}

static bool sort_notices(Regions *s, const Bytes *bytes) {
    const Notice *notices = (const Notice *)(const void *)bytes->items;
    for (int64_t i = 0; i < bytes->count / (int64_t)sizeof *notices; i++) {
        Region *home = s->regions.items[home_region(s, notices[i].entity)];
        if (!home || !VEC_PUSH(&home->world->memory, &home->received, notices[i])) return false;
    }
    return true;
}

/* They are sent only now, so that none is left on its way by a tick that has failed. */
tw_status tw_deliver_notices(Regions *s, bool *any_miss) {
    tw_world *w = s->world;
    const int32_t own = w->ranks.rank;
    for (int32_t rank = 0; rank < w->ranks.count; rank++)
        if (rank != own && s->mailbags.items[rank].bytes.count &&
            !tw_send_to(w, rank, NOTICE_TAG, &s->mailbags.items[rank]))
            return tw_lose_contact(w);
    EACH_REGION (region, s) (*region)->received.count = 0;
    for (int32_t rank = 0; rank < w->ranks.count; rank++) {
        Reader *report = &s->reports.items[rank];
        bool has_written = false;
        *any_miss |= tw_get_bits(report) != 0;
        for (int32_t first = 0; first < w->ranks.count; first += 64)
            has_written |= tw_get_bits(report) >> (own % 64) & (own / 64 == first / 64);
        if (!has_written) continue;
        if (rank != own) TRY(tw_receive_from(w, rank, NOTICE_TAG, &s->incoming));
        if (!sort_notices(s, rank == own ? &s->mailbags.items[own].bytes : &s->incoming))
            return tw_fail_alone(w, "ending a tick");
    }
    return TW_OK;
}

/* ---- At home ---- */

/* From each entity that has died in this tick to the action of that. */
static bool map_deaths(Region *region, Map *map) {
    Memory *memory = &region->world->memory;
    int64_t i = 0;
    EACH (Burial, burial, &region->burials)
        for (; i < burial->end; i++) {
            const tw_entity entity = region->records.ended.items[i];
            if (home_region(region->all, entity) == region->index &&
                !tw_map_add(memory, map, tw_mix(entity.bits), &burial->action))
                return false;
        }
    EACH (Notice, notice, &region->received)
        if (notice->asker == HAS_ENDED && !tw_map_add(memory, map, tw_mix(notice->entity.bits), &notice->action))
            return false;
    return true;
}

static bool was_alive(const Region *region, const Map *deaths, const Notice *miss) {
    const int32_t *died = map_get(deaths, tw_mix(miss->entity.bits));
    if (died) return *died > miss->action;
    const uint64_t *record = native_record(table_by_id(region->world, tw_table_of(miss->entity).id), miss->entity);
    return record && !((*record ^ miss->entity.bits) & GENERATION_BITS) && (uint32_t)*record != NOWHERE;
}

static bool check_misses(Region *region) {
    tw_world *w = region->world;
    const Notice *earliest = NULL;
    Map deaths = {0};
    const bool mapped = map_deaths(region, &deaths);
    EACH (const Notice, notice, &region->received)
        if (mapped && notice->asker != HAS_ENDED && (!earliest || notice->action < earliest->action) &&
            was_alive(region, &deaths, notice))
            earliest = notice;
    tw_map_free(&w->memory, &deaths);
    if (!earliest) return mapped;
    const System *asker = w->schedule->plan.order.items[earliest->asker];
    char who[2 * TW_MAX_NAME];
    tw_format_value(w, TW_ENTITY, &earliest->entity, who, sizeof who);
    (void)FAIL(w, TW_ERR_UNSUPPORTED,
               "%s \"%s\" followed a handle to the entity %s, which is over the reach of %g from its region; raise "
               "the reach, or let go of entities that are that far",
               asker->noun, asker->desc.name, who, w->region.reach);
    tw_set_fault(region, earliest->action, earliest->from);
    return true;
}

void tw_apply_notices(Region *region) {
    tw_world *w = region->world;
    bool applied = true, any_miss = false;
    EACH (const Notice, notice, &region->received) {
        any_miss |= notice->asker != HAS_ENDED;
        if (notice->asker != HAS_ENDED) continue;
        Table *home = table_by_id(w, tw_table_of(notice->entity).id);
        set_record(home, notice->entity, 0, NOWHERE);
        applied = applied && reserve_cells(home->identity.free, home->identity.free->count + 1);
        if (applied) free_slot(home, notice->entity);
    }
    if (applied && (!any_miss || check_misses(region))) return;
    tw_out_of_memory(w, "ending a tick", NULL);
    tw_set_fault(region, region->next, region->index);
}
