/* Records: what a slot says of its entity.
 *
 * A record has the shape of a handle, with the entity's present table in place of its first and its row in place of its
 * slot. So for an entity that has not moved, the top halves of both are equal. A slot whose entity has no row has the
 * table 0 and the generation that it issued last; its row is then an index among the table's newborn, or NOWHERE. A
 * slot that was loaded as retired has the record 0. */
#ifndef TW_STORE_RECORDS_H
#define TW_STORE_RECORDS_H

#include "store/changes.h"
#include "store/region_records.h"

#define ONE_GENERATION ((uint64_t)1 << 32)
#define GENERATION_BITS (TW_MAX_GENERATION * ONE_GENERATION)
#define TABLE_SHIFT 52
#define NOWHERE 0xFFFFFFFFu

TW_INLINE Table *table_by_id(const tw_world *w, uint32_t id) {
    return id - 1 < (uint64_t)w->tables.count ? w->tables.items[id - 1] : NULL;
}
TW_INLINE const tw_entity *handles_of(const Table *table) { return (const tw_entity *)(void *)table->handles->data; }
/* These take a recycle table. */
TW_INLINE uint64_t *records_of(const Table *table) { return (uint64_t *)(void *)table->identity.records->data; }
TW_INLINE tw_entity *free_handles_of(const Table *table) { return (tw_entity *)(void *)table->identity.free->data; }
TW_INLINE int64_t slots_of(const Table *table) { return table->identity.records->count; }

TW_INLINE uint64_t make_record(tw_entity entity, uint32_t table, uint32_t row) {
    return (uint64_t)table << TABLE_SHIFT | (entity.bits & GENERATION_BITS) | row;
}

/* The slot of a handle that was issued after `first_handle`. For one that was born elsewhere it is beyond any slot. */
TW_INLINE uint64_t own_slot(uint64_t first_handle, tw_entity entity) {
    return (entity.bits ^ first_handle) & ~GENERATION_BITS;
}

/* For a slot that the table's array lacks, which only a split world can have. */
COLD const uint64_t *tw_record_elsewhere(const Table *home, tw_entity entity);

/* The record of any handle's slot, or NULL if there is no such slot. */
TW_INLINE const uint64_t *record_of(const tw_world *w, tw_entity entity) {
    const Table *home = table_by_id(w, tw_table_of(entity).id);
    if (UNLIKELY(!home || !home->handles)) return NULL;
    if (UNLIKELY(tw_slot_of(entity) >= slots_of(home))) return tw_record_elsewhere(home, entity);
    return &records_of(home)[tw_slot_of(entity)];
}

TW_INLINE void prefetch_record(const tw_world *w, tw_entity entity) {
    const Table *home = table_by_id(w, tw_table_of(entity).id);
    if (home && home->handles && tw_slot_of(entity) < slots_of(home)) PREFETCH(&records_of(home)[tw_slot_of(entity)]);
}

/* The table in which the entity has a row, or NULL. */
TW_INLINE Table *locate(const tw_world *w, tw_entity entity, tw_row *row) {
    const uint64_t *record = record_of(w, entity);
    if (UNLIKELY(!record || (*record ^ entity.bits) & GENERATION_BITS)) return NULL;
    *row = (tw_row)(uint32_t)*record;
    return table_by_id(w, (uint32_t)(*record >> TABLE_SHIFT));
}

/* The table in which the entity has a row; or else that of its birth, where it may be among the newborn; or NULL. */
TW_INLINE Table *table_now(const tw_world *w, tw_entity entity) {
    tw_row row;
    Table *table = locate(w, entity, &row);
    return table ? table : table_by_id(w, tw_table_of(entity).id);
}

/* TW_NO_ROW unless the entity has a row in this table. */
TW_INLINE tw_row row_of(const Table *table, tw_entity entity) {
    const uint64_t *record = record_of(table->world, entity);
    bool here = record && *record >> 32 == make_record(entity, table->info.table.id, 0) >> 32;
    return LIKELY(here) ? (tw_row)(uint32_t)*record : TW_NO_ROW;
}
/* row_of for many, with their cache misses overlapped. */
void tw_find_rows(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows);

/* The table that issued a handle which `table` holds: nearly always that one itself. */
TW_INLINE Table *home_of(Table *table, tw_entity entity) {
    uint32_t id = tw_table_of(entity).id;
    return LIKELY(id == table->info.table.id) ? table : table->world->tables.items[id - 1];
}
TW_INLINE void set_record(Table *home, tw_entity entity, uint32_t table, uint32_t row) {
    if (UNLIKELY(home->identity.in_region)) {
        tw_set_region_record(home, entity, make_record(entity, table, row));
        return;
    }
    will_change(home->identity.records, tw_slot_of(entity), 1);
    records_of(home)[tw_slot_of(entity)] = make_record(entity, table, row);
}
/* Records that each entity is in this table, at rows[i], or if `rows` is NULL at first + i. */
void tw_record_rows(Table *table, const tw_entity *entities, int64_t count, const tw_row *rows, int64_t first);

/* Points the records of the newborn at them. That is a cache miss each, and the commit writes them again, so it waits
 * until somebody looks for one. Threads may look only once this has been called. */
void tw_record_newborn(Table *table);
/* Its index among those that the next commit adds to the table, or -1. */
TW_INLINE int64_t newborn_index_of(Table *table, tw_entity entity) {
    if (UNLIKELY(table->pending.unrecorded)) tw_record_newborn(table);
    const uint64_t *record = tw_table_of(entity).id == table->info.table.id ? record_of(table->world, entity) : NULL;
    bool waits = record && *record >> 32 == tw_generation_of(entity) && (uint32_t)*record != NOWHERE;
    return waits ? (int64_t)(uint32_t)*record : -1;
}

/* Gives TW_ERR_MEMORY or TW_ERR_LIMIT and no message. */
tw_status tw_reserve_slots(Table *table, int64_t births);
/* The handles that come next: the free ones first. */
void tw_peek_handles(const Table *table, int64_t count, tw_entity *out);
/* Takes those `count` handles, for which slots are reserved. It leaves their records to the caller. */
void tw_issue_handles(Table *table, int64_t count, tw_entity *out);

/* Makes sure that these deaths can free their slots. */
bool tw_reserve_releases(Table *table, int64_t deaths);
/* Lets the slot of an entity that has died be issued again, if it can be. There is room. */
TW_INLINE void free_slot(Table *home, tw_entity entity) {
    if (UNLIKELY(home->info.never_reuse || tw_generation_of(entity) == TW_MAX_GENERATION)) {
        home->info.retired++;
        return;
    }
    will_change(home->identity.free, home->identity.free->count, 1);
    free_handles_of(home)[home->identity.free->count++].bits = entity.bits + ONE_GENERATION;
}
/* Ends the life of an entity that `table` holds. Not in a region. */
TW_INLINE void release_handle(Table *table, tw_entity entity) {
    Table *home = home_of(table, entity);
    will_change(home->identity.records, tw_slot_of(entity), 1);
    records_of(home)[tw_slot_of(entity)] = make_record(entity, 0, NOWHERE);
    free_slot(home, entity);
}
/* tw_reserve_releases for one entity, wherever it was born. */
TW_INLINE bool reserve_release(Table *table, tw_entity entity) {
    Column *free = home_of(table, entity)->identity.free;
    return reserve_cells(free, free->count + 1);
}

/* Works out the records of twins that have only their handles, free slots and counts of slots. False if those do not
 * make sense together. */
bool tw_rebuild_records(const TableList *twins);

#endif
