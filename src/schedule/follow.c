/* Modules that follow some fields: telling them of new values, and storing theirs. The store notes which entities are
 * new or were written by the host, and the versions of the columns tell of what systems wrote. */
#include "schedule/module.h"
#include "store/host.h"

#define BLOCK_BYTES 4096
#define MOST_AT_ONCE 256

static uint64_t version_of(const Module *module) {
    uint64_t version = 0;
    EACH (Column *const, column, &module->followed) version += (*column)->version;
    return version;
}

tw_status tw_begin_module_following(tw_world *w, Module *module) {
    Layout *layout;
    TRY(tw_host_layout(w, module->desc.follows, &layout));
    if (!layout->stride || layout->stride > BLOCK_BYTES)
        return FAIL(w, TW_ERR_INVALID, "what it follows must have 1 to %d bytes", BLOCK_BYTES);
    EACH (Table *, table, &module->watches) {
        Binding *binding = tw_binding_for(layout, *table);
        if (!binding) return tw_out_of_memory(w, "defining it", NULL);
        if (binding->missing) continue;
        if (binding->presences.count)
            return FAIL(w, TW_ERR_INVALID, "it follows a component that is optional in \"%s\"; make it required",
                        (*table)->info.name);
        EACH (const Part, part, &binding->parts)
            if (!WORLD_PUSH(w, &module->followed, part->column)) return tw_out_of_memory(w, "defining it", NULL);
        (*table)->followers.notes_values = true;
        tw_update_followers(*table);
    }
    return TW_OK;
}

/* Those of `entities` that are still in the table, or with NULL all of its rows. */
static bool tell_values(const Module *module, const Binding *binding, const EntityList *entities) {
    const Table *table = binding->table;
    const size_t stride = binding->layout->stride;
    const int64_t total = entities ? entities->count : table->count + table->ghosts,
                  room = MIN(MOST_AT_ONCE, BLOCK_BYTES / (int64_t)stride);
    tw_entity found[MOST_AT_ONCE];
    uint64_t values[BLOCK_BYTES / sizeof(uint64_t)];
    for (int64_t first = 0; first < total; first += room) {
        tw_row rows[MOST_AT_ONCE];
        const int64_t asked = MIN(total - first, room);
        int64_t count = 0;
        if (entities) tw_find_rows(table, entities->items + first, asked, rows);
        for (int64_t i = 0; i < asked; i++) {
            const tw_row row = entities ? rows[i] : (tw_row)(first + i);
            if (row != TW_NO_ROW) rows[count] = row, found[count++] = handles_of(table)[row];
        }
        if (UNLIKELY(table->identity.in_region) && table->pending.death_count)
            for (int64_t i = 0; i < count; i++)
                if (bit_get(table->pending.deaths.items, rows[i])) found[i] = TW_NULL;
        EACH (const Part, part, &binding->parts) {
            const char *cells = part->column->data;
            char *value = (char *)values + part->offset;
            WITH_WIDTH(part->width, for (int64_t i = 0; i < count; i++)
                                        memcpy(value + (size_t)i * stride, cells + (size_t)rows[i] * W, W));
        }
        if (count && !module->desc.on_values(module->desc.state, table->info.table, count, found, values)) return false;
    }
    return true;
}

/* The world is not busy meanwhile, so that the module can leave a message. No system is running. */
static tw_status tell_stage(tw_world *w, const Module *module, tw_follow_stage stage) {
    const bool was_busy = w->busy;
    w->busy = false;
    tw_status status = module->desc.on_stage(module->desc.state, stage);
    if (was_busy) set_busy(w);
    return status;
}

static tw_status tell_module(tw_world *w, Module *module, bool anew) {
    const Layout *layout = w->layouts.items[module->desc.follows.id];
    const bool all = anew || version_of(module) != module->derived_at;
    if (anew) TRY(tell_stage(w, module, TW_FOLLOW_ANEW));
    EACH (Table *, table, &module->watches) {
        const Binding *binding = binding_of(layout, *table);
        const Followers *followers = &(*table)->followers;
        if (!binding->missing && !tell_values(module, binding, all || followers->all_noted ? NULL : &followers->noted))
            return tw_out_of_memory(w, "updating", module->desc.name);
    }
    module->derived_at = version_of(module);
    return TW_OK;
}

tw_status tw_follow_in_region(tw_world *w, Module *module) {
    uint64_t version = 0;
    EACH (Column *const, column, &module->followed) version += (*column)->table->version;
    if (!module->followed.count || version == module->derived_at) return TW_OK;
    TRY(tell_module(w, module, true));
    module->derived_at = version;
    return tell_stage(w, module, TW_FOLLOW_IN_REGION);
}

tw_status tw_update_following(tw_world *w, tw_follow_stage stage) {
    const bool anew = w->follow_anew || w->followed_rewinds != w->info.rewinds;
    w->follow_anew = true; /* if this fails part of the way */
    EACH (Module *, module, &w->schedule->modules)
        if ((*module)->desc.on_values && !w->whole) TRY(tell_module(w, *module, anew));
    EACH (Table *, table, &w->tables) {
        (*table)->followers.noted.count = 0;
        (*table)->followers.all_noted = false;
    }
    w->follow_anew = w->has_noted = false;
    w->followed_rewinds = w->info.rewinds;
    EACH (Module *, module, &w->schedule->modules) {
        if (!(*module)->desc.on_stage) continue;
        TRY(tell_stage(w, *module, stage));
        (*module)->derived_at = w->whole ? 0 : version_of(*module);
        if (!w->in_probe) end_stage(w, TW_STAGE_MODULE, (*module)->desc.name);
    }
    return TW_OK;
}

tw_status tw_catch_up(tw_world *w) {
    if (UNLIKELY(w && w->apart) && w->has_following) {
        if (w->busy) w->region_hooks->refuse_hosts_pointer(w);
        TRY(w->busy ? TW_ERR_ACCESS : need_rows(w));
    }
    if (UNLIKELY(w && w->whole)) return TW_OK;
    bool behind = w && w->has_following && (w->has_noted || w->follow_anew || w->followed_rewinds != w->info.rewinds);
    /* A probe only looks: within a tick, modules catch up where the plan has them do so. Those of a split world
     * take no part in its ticks. */
    return behind && !w->busy && (!w->in_probe || w->regions) ? tw_update_following(w, TW_FOLLOW_BETWEEN_TICKS) : TW_OK;
}

/* Observers hear of each row as it is written. */
static tw_status store_observed(const Binding *binding, const tw_row *rows, int64_t count, const char *values) {
    for (int64_t i = 0; i < count; i++, values += binding->layout->stride) {
        EACH (const Part, part, &binding->parts) store_cell(part->column, rows[i], values + part->offset);
        tw_status status = tw_observe_changes(binding->table, rows[i], rows[i] + 1);
        if (status != TW_OK) return tw_no_room(&binding->table->world->last, binding->table, status);
    }
    return TW_OK;
}

static tw_status store_rows(const Binding *binding, const tw_row *rows, int64_t count, const char *values) {
    const size_t stride = binding->layout->stride;
    EACH (const Part, part, &binding->parts) part->column->version++;
    if (binding->table->followers.observers.count) return store_observed(binding, rows, count, values);
    EACH (const Part, part, &binding->parts) {
        will_change_rows(part->column, rows, count);
        char *cells = part->column->data;
        const char *value = values + part->offset;
        WITH_WIDTH(part->width, for (int64_t i = 0; i < count; i++)
                                    memcpy(cells + (size_t)rows[i] * W, value + (size_t)i * stride, W));
    }
    return TW_OK;
}

/* The rows of as many of the first entities as were born in the table and are still there. Returns how many. */
static int64_t find_natives(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows) {
    const uint64_t *records = records_of(table), slots = (uint64_t)slots_of(table);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t slot = own_slot(table->identity.first_handle, entities[i]);
        if (UNLIKELY(slot >= slots || (records[slot] ^ entities[i].bits) >> 32)) return i;
        rows[i] = (tw_row)(uint32_t)records[slot];
    }
    return count;
}

tw_status tw_store_followed(tw_world *w, tw_layout layout, int64_t count, const tw_entity *entities,
                            const void *values) {
    Layout *own;
    TRY(tw_host_layout(w, layout, &own));
    for (int64_t i = 0, run; i < count; i += run) {
        tw_row rows[MOST_AT_ONCE];
        const Table *table = locate(w, entities[i], &rows[0]);
        const Binding *binding = table ? binding_of(own, table) : NULL;
        run = 1;
        if (!binding || binding->missing) continue;
        run += find_natives(table, entities + i + 1, MIN(count - i, MOST_AT_ONCE) - 1, rows + 1);
        TRY(store_rows(binding, rows, run, (const char *)values + (size_t)i * own->stride));
    }
    return TW_OK;
}

const tw_death_count *tw_count_deaths(const tw_world *w) { return w ? &w->listed_deaths : NULL; }

int64_t tw_pending_deaths(const tw_world *w, tw_table table, const tw_entity **entities) {
    const Table *own = table_by_id(w, table.id);
    *entities = own ? own->pending.dying.items : NULL;
    return own ? own->pending.dying.count : 0;
}
