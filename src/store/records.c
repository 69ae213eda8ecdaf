/* Issuing handles, and reading and writing many records. */
#include "store/store.h"

#include "base/zero.h"

const uint64_t *tw_record_elsewhere(const Table *home, tw_entity entity) {
    tw_world *w = home->world;
    return home->identity.in_region ? tw_region_record(home, entity)
           : w->apart               ? w->region_hooks->record(w, entity)
                                    : NULL;
}

void tw_find_rows(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows) {
    if (UNLIKELY(table->identity.in_region)) {
        tw_find_region_rows(table, entities, count, rows);
        return;
    }
    const uint64_t *records = table->handles ? records_of(table) : NULL;
    const uint64_t slots = table->handles ? (uint64_t)slots_of(table) : 0, first_handle = table->identity.first_handle;
    for (int64_t i = 0; i < MIN(count, AHEAD); i++)
        if (tw_slot_of(entities[i]) < slots) PREFETCH(&records[tw_slot_of(entities[i])]);
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count && tw_slot_of(entities[i + AHEAD]) < slots)
            PREFETCH(&records[tw_slot_of(entities[i + AHEAD])]);
        if (UNLIKELY(own_slot(first_handle, entities[i]) >= slots)) {
            rows[i] = row_of(table, entities[i]);
            continue;
        }
        uint64_t record = records[tw_slot_of(entities[i])];
        rows[i] = (record ^ entities[i].bits) >> 32 ? TW_NO_ROW : (tw_row)(uint32_t)record;
    }
}

static NOINLINE void write_any_record(Table *table, uint32_t id, tw_entity entity, uint32_t row) {
    set_record(home_of(table, entity), entity, id, row);
}

TW_INLINE void write_records(Table *table, uint32_t id, const tw_entity *entities, int64_t count, const tw_row *rows,
                             int64_t first) {
    uint64_t *records = records_of(table);
    const uint64_t slots = (uint64_t)slots_of(table), untracked = table->followers.tracked ? 0 : slots;
    const uint64_t first_handle = table->identity.first_handle;
    for (int64_t i = 0; i < count; i++) {
        if (i < count - AHEAD && tw_slot_of(entities[i + AHEAD]) < slots)
            PREFETCH(&records[tw_slot_of(entities[i + AHEAD])]);
        uint32_t row = (uint32_t)(rows ? rows[i] : first + i);
        uint64_t slot = own_slot(first_handle, entities[i]);
        if (LIKELY(slot < untracked)) records[slot] = make_record(entities[i], id, row);
        else write_any_record(table, id, entities[i], row);
    }
}

/* Each way gets a loop of its own. */
void tw_record_rows(Table *table, const tw_entity *entities, int64_t count, const tw_row *rows, int64_t first) {
    if (UNLIKELY(table->identity.in_region))
        tw_write_region_records(table, table->info.table.id, entities, count, rows, first);
    else if (rows) write_records(table, table->info.table.id, entities, count, rows, 0);
    else write_records(table, table->info.table.id, entities, count, NULL, first);
}

void tw_record_newborn(Table *table) {
    Pending *pending = &table->pending;
    if (!pending->unrecorded) return;
    int64_t first = pending->newborn_handles.count - pending->unrecorded;
    const tw_entity *newborn = pending->newborn_handles.items + first;
    if (UNLIKELY(table->identity.in_region))
        tw_write_region_records(table, 0, newborn, pending->unrecorded, NULL, first);
    else write_records(table, 0, newborn, pending->unrecorded, NULL, first);
    pending->unrecorded = 0;
}

tw_status tw_reserve_slots(Table *table, int64_t births) {
    int64_t fresh = MAX(births - table->identity.free->count, 0), total = slots_of(table) + fresh;
    if (UNLIKELY(table->identity.in_region)) return tw_reserve_region_slots(table, fresh);
    if (total > TW_MAX_ROWS) return TW_ERR_LIMIT;
    return reserve_cells(table->identity.records, total) ? TW_OK : TW_ERR_MEMORY;
}

void tw_peek_handles(const Table *table, int64_t count, tw_entity *out) {
    int64_t reused = MIN(count, table->identity.free->count), top = table->identity.free->count - 1;
    const tw_entity *free = free_handles_of(table);
    uint64_t fresh = table->identity.first_handle + (uint64_t)slots_of(table);
    for (int64_t i = 0; i < reused; i++) out[i] = free[top - i];
    for (int64_t i = reused; i < count; i++) out[i].bits = fresh + (uint64_t)(i - reused);
}

void tw_issue_handles(Table *table, int64_t count, tw_entity *out) {
    int64_t reused = MIN(count, table->identity.free->count);
    tw_peek_handles(table, count, out);
    table->identity.free->count -= reused;
    if (UNLIKELY(table->identity.in_region)) tw_issue_region_slots(table, count - reused, out + reused);
    else table->identity.records->count += count - reused;
}

bool tw_reserve_releases(Table *table, int64_t deaths) {
    Column *free = table->identity.free;
    RegionRecords *region = table->world->region_records;
    if (LIKELY(!table->identity.has_guests && !region)) return reserve_cells(free, free->count + deaths);
    /* Any table may get slots back, from the deaths of any other. */
    int64_t all = deaths;
    EACH (Table *, each, &table->world->tables) all += (*each)->pending.death_count + (*each)->pending.cancelled;
    if (region && !(VEC_RESERVE(&table->world->memory, &region->ended, region->ended.count + all) &&
                    VEC_RESERVE(&table->world->memory, &region->ended_visitors, region->ended_visitors.count + all)))
        return false;
    EACH (Table *, each, &table->world->tables) {
        free = (*each)->identity.free;
        if (free && !reserve_cells(free, MIN(free->count + all, slots_of(*each) + (*each)->identity.natives.count)))
            return false;
    }
    return true;
}

/* False unless each handle is the only one of its slot. Living ones get `table` and their rows. */
static bool claim_slots(const TableList *twins, Table *table, const tw_entity *handles, int64_t count, bool living) {
    for (int64_t i = 0; i < count; i++) {
        tw_entity entity = handles[i];
        uint32_t id = tw_table_of(entity).id;
        Table *home = id - 1 < (uint64_t)twins->count ? twins->items[id - 1] : NULL;
        if (!home || !home->handles || tw_slot_of(entity) >= slots_of(home) || !tw_generation_of(entity) ||
            (!living && home != table))
            return false;
        uint64_t *records = records_of(home);
        PREFETCH(records + MIN(tw_slot_of(handles[MIN(i + AHEAD, count - 1)]), slots_of(home) - 1));
        if (records[tw_slot_of(entity)]) return false;
        records[tw_slot_of(entity)] = living ? make_record(entity, table->info.table.id, (uint32_t)i)
                                             : make_record((tw_entity){entity.bits - ONE_GENERATION}, 0, NOWHERE);
        table->identity.has_guests |= home != table;
        home->info.retired--;
    }
    return true;
}

bool tw_rebuild_records(const TableList *twins) {
    /* A slot is retired unless a handle claims it. A tiny file can have billions of those, so they are not written. */
    EACH (Table *const, twin, twins) {
        if (!(*twin)->handles || !slots_of(*twin)) continue;
        tw_memory_zero(&(*twin)->world->memory, records_of(*twin), (size_t)slots_of(*twin) * sizeof(uint64_t));
        (*twin)->info.retired = slots_of(*twin);
    }
    EACH (Table *const, twin, twins)
        if ((*twin)->handles &&
            !(claim_slots(twins, *twin, handles_of(*twin), (*twin)->count, true) &&
              claim_slots(twins, *twin, free_handles_of(*twin), (*twin)->identity.free->count, false)))
            return false;
    return true;
}

bool tw_alive(const tw_world *w, tw_entity entity) {
    tw_row row;
    return w && !w->busy && locate(w, entity, &row);
}

tw_table tw_current_table(const tw_world *w, tw_entity entity, tw_row *row) {
    tw_row found = TW_NO_ROW;
    const Table *table = w ? locate(w, entity, &found) : NULL;
    if (row) *row = table ? found : TW_NO_ROW;
    return table ? table->info.table : (tw_table){0};
}

bool tw_issued(const tw_world *w, tw_entity entity) {
    const uint64_t *record = w && !w->busy ? record_of(w, entity) : NULL;
    if (!record || !tw_generation_of(entity)) return false;
    if (*record) return (entity.bits & GENERATION_BITS) <= (*record & GENERATION_BITS);
    /* It was retired after one life, or after all of them. */
    return tw_generation_of(entity) == 1 || !table_by_id(w, tw_table_of(entity).id)->info.never_reuse;
}
