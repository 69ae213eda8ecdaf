/* What one region does for each action of the program. */
#include "regions/regions.h"

#include "schedule/fold.h"
#include "schedule/module.h"

void tw_set_fault(Region *region, int32_t action, int32_t culprit) {
    region->fault = (Fault){action, culprit};
    region->halted = true;
}

static tw_status no_memory(const Region *region) { return tw_out_of_memory(region->world, "running a region", NULL); }

static void start(Region *region) {
    tw_world *w = region->world;
    region->records.ended.count = region->burials.count = region->notices.count = 0;
    memset(region->emitted, 0, (size_t)region->all->sources.count * sizeof *region->emitted);
    w->schedule->has_guests = w->whole->schedule->has_guests;
    w->stopped = false;
    tw_start_tick(w);
}

static tw_status run(Region *region, Wave *wave) {
    if (region->world->has_following)
        EACH (System *const, system, &wave->systems)
            EACH (Use *const, use, &(*system)->plan.uses)
                if ((*use)->module) TRY(tw_follow_in_region(region->world, (*use)->module));
    TRY(tw_guard_ghosts(region, wave, false));
    TRY(tw_begin_wave(region->world, wave));
    return tw_guard_ghosts(region, wave, true);
}

static tw_status fold_system(Region *region, System *system) {
    EACH (Use *, each, &system->plan.channels) {
        const Use *use = *each;
        Partial partial;
        if (use->info.access == TW_DESTROYS) region->tables[index_of(use->table)].killer = system->name;
        if (use->info.access != TW_ADDS || use->table->handles) continue;
        if (!tw_reduce_parts(region->world, system, use, &partial)) return no_memory(region);
        tw_put_bytes(&region->partials, &partial, sizeof partial);
    }
    if (region->partials.failed) return no_memory(region);
    TRY(tw_finish_system(region->world, system));
    tw_credit_rows(region, system->plan.position);
    return TW_OK;
}

static tw_status fold(Region *region, const Wave *wave) {
    EACH (System *const, system, &wave->finishers) {
        region->folding = *system;
        TRY(fold_system(region, *system));
    }
    return tw_tidy_wave(region->world, wave);
}

static tw_status commit(Region *region, const Wave *wave) {
    tw_world *w = region->world;
    System *point = wave->systems.items[0];
    const int64_t began = span_begin(w);
    region->folding = point;
    EACH (Table *, table, &w->tables) tw_drop_ghosts(*table);
    TRY(tw_commit_wave(w, wave));
    tw_credit_rows(region, point->plan.position);
    if (began) tw_span_end(w, point, began);
    return tw_note_burial(region) ? TW_OK : no_memory(region);
}

static tw_status finish(Region *region) {
    tw_world *w = region->world;
    const int64_t began = span_begin(w);
    TRY(tw_end_tick(w));
    if (began) tw_span_end(w, &w->schedule->last_commit, began);
    return TW_OK;
}

static tw_status write_letters(Region *region, const Action *action) {
    tw_send_kills(region);
    if (action->trade != ONLY_KILLS)
        TRY((action->trade == GHOSTS  ? tw_send_ghosts
             : action->trade == PARTS ? tw_send_parts
                                      : tw_send_crossings)(region, action));
    EACH (const Neighbour, neighbour, &region->neighbours)
        if (neighbour->out.failed) return no_memory(region);
    return TW_OK;
}

/* A letter starts with whether its sender has halted, and then has nothing else. */
static void begin_letters(Region *region) {
    EACH (Neighbour, neighbour, &region->neighbours) {
        neighbour->out.bytes.count = 0;
        neighbour->out.failed = false;
        put_number(&neighbour->out, region->halted);
    }
}

/* Each entity is then at home, so a module can check the places of all. */
static tw_status take_crossings(Region *region, const Action *action) {
    TRY(tw_take_crossings(region, action));
    EACH (Module *, module, &region->world->schedule->modules) TRY(tw_follow_in_region(region->world, *module));
    return TW_OK;
}

static tw_status read_letters(Region *region, const Action *action) {
    EACH (Neighbour, neighbour, &region->neighbours) {
        neighbour->letter = reader_of(&neighbour->in[action->turn]);
        region->halted |= tw_get_bits(&neighbour->letter) != 0;
    }
    if (region->halted) return TW_OK;
    TRY(tw_take_kills(region));
    if (action->trade == ONLY_KILLS) return TW_OK;
    return (action->trade == GHOSTS  ? tw_take_ghosts
            : action->trade == PARTS ? tw_take_parts
                                     : take_crossings)(region, action);
}

static tw_status act(Region *region, const Action *action) {
    Wave *waves = region->world->schedule->plan.waves.items;
    switch (action->op) {
    case START: start(region); return TW_OK;
    case RUN: return run(region, &waves[action->wave]);
    case FOLD: return fold(region, &waves[action->wave]);
    case COMMIT: return commit(region, &waves[action->wave]);
    case SEND: return write_letters(region, action);
    case TAKE: return read_letters(region, action);
    default: return finish(region);
    }
}

void tw_act(Region *region) {
    const Action *action = &region->all->actions.items[region->next];
    tw_world *w = region->world;
    if (action->op == SEND) begin_letters(region);
    if (!region->halted) {
        set_busy(w);
        w->stepping = true;
        region->folding = NULL;
        tw_status status = act(region, action);
        if (status == TW_OK && region->lost_notice) status = no_memory(region);
        w->busy = w->stepping = false;
        if (status != TW_OK) tw_set_fault(region, region->next, region->index);
        if (status != TW_OK && action->op == SEND) begin_letters(region);
    }
    region->next++;
}
