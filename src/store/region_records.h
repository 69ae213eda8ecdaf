/* Records in a region's world, which knows only some of the entities.
 *
 * Slots are dealt round: of n regions, region r issues the slots r, r + n, r + 2n and so on, and keeps a record for
 * each in an array. An entity that crosses a border keeps its handle. Its record at home then says AWAY, and the region
 * that it lives in has another in a map. A second map finds the ghosts. The table's own array of records stays empty,
 * so every short path of the store misses, and comes here. */
#ifndef TW_STORE_REGION_RECORDS_H
#define TW_STORE_REGION_RECORDS_H

#include "store/data.h"

#define AWAY 0xFFFFFFFEu /* as the row of a record */

/* Open addressing, at most half full. An entry is two words: a handle without its generation, or 0; and its record. */
typedef struct RecordMap {
    Words entries;
    int64_t count;
} RecordMap;

typedef struct RegionRecords {
    uint64_t region, regions;
    uint64_t inverse; /* slot * inverse >> shift is slot / regions */
    int shift;
    RecordMap visitors; /* the entities that live here, and whose slots are another region's */
    RecordMap ghosts;
    EntityList ended;          /* those that have died here in this tick */
    EntityList ended_visitors; /* in this commit; their slots have to go home */
} RegionRecords;

void tw_start_region_records(RegionRecords *records, int32_t region, int32_t regions);
void tw_free_region_records(Memory *memory, RegionRecords *records);
/* Empties the map, or makes room for that many more. False if memory runs out. */
void tw_clear_record_map(RecordMap *map);
bool tw_reserve_record_map(Memory *memory, RecordMap *map, int64_t more);

/* Call this when a table's ghosts change. Its map must have room for all of them before one is looked for. */
void tw_unmap_ghosts(const tw_world *w);

/* NULL unless this region has issued the handle's slot. `home` is the table of its birth. */
TW_INLINE uint64_t *native_record(const Table *home, tw_entity entity) {
    const RegionRecords *own = home->world->region_records;
    const uint64_t slot = tw_slot_of(entity), index = slot * own->inverse >> own->shift;
    const bool is_native = index * own->regions + own->region == slot && index < (uint64_t)home->identity.natives.count;
    return LIKELY(is_native) ? &home->identity.natives.items[index] : NULL;
}

/* record_of in a region. If it cannot tell whether the entity lives, it reports a miss and gives NULL. */
const uint64_t *tw_region_record(const Table *home, tw_entity entity);
/* For an entity that the region has a record of, or has room for among its visitors. */
void tw_set_region_record(const Table *home, tw_entity entity, uint64_t record);
/* The entity has crossed a border. */
void tw_record_departure(const Table *home, tw_entity entity);

/* The forms for a region of the functions in records.h. */
void tw_find_region_rows(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows);
void tw_write_region_records(Table *table, uint32_t id, const tw_entity *entities, int64_t count, const tw_row *rows,
                             int64_t first);
tw_status tw_reserve_region_slots(Table *table, int64_t fresh);
void tw_issue_region_slots(Table *table, int64_t count, tw_entity *out);
/* Ends the lives of the entities in those rows of `handles`. tw_reserve_releases has made room. */
void tw_release_in_region(Table *table, const tw_entity *handles, const tw_row *rows, int64_t count);

#endif
