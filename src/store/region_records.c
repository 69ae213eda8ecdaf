/* See region_records.h. */
#include "store/store.h"

#define FETCH_AHEAD 16
#define SMALL_MAP 512 /* words */

void tw_start_region_records(RegionRecords *records, int32_t region, int32_t regions) {
    const int shift = 32 + highest_bit((uint64_t)regions - 1);
    *records = (RegionRecords){.region = (uint64_t)region,
                               .regions = (uint64_t)regions,
                               .inverse = ((uint64_t)1 << shift) / (uint64_t)regions + 1,
                               .shift = shift};
}

void tw_free_region_records(Memory *memory, RegionRecords *records) {
    VEC_FREE(memory, &records->visitors.entries);
    VEC_FREE(memory, &records->ghosts.entries);
    VEC_FREE(memory, &records->ended);
}

/* ---- The maps ---- */

TW_INLINE uint64_t key_of(tw_entity entity) { return entity.bits & ~GENERATION_BITS; }
TW_INLINE uint64_t mask_of(const RecordMap *map) { return (uint64_t)map->entries.count - 2; }
TW_INLINE uint64_t place_of(const RecordMap *map, uint64_t key) {
    return (key ^ key >> 29) * 0x9E3779B97F4A7C15u >> 31 & mask_of(map);
}

/* The key's entry, or the empty one that it would take. The map has room. */
TW_INLINE uint64_t *entry_for(const RecordMap *map, uint64_t key) {
    uint64_t at = place_of(map, key), *entries = map->entries.items;
    while (entries[at] && entries[at] != key) at = (at + 2) & mask_of(map);
    return &entries[at];
}

TW_INLINE const uint64_t *find_record(const RecordMap *map, tw_entity entity) {
    const uint64_t *entry = map->count ? entry_for(map, key_of(entity)) : NULL;
    return entry && *entry ? entry + 1 : NULL;
}

TW_INLINE void put_record(RecordMap *map, uint64_t key, uint64_t record) {
    uint64_t *entry = entry_for(map, key);
    map->count += !entry[0];
    entry[0] = key;
    entry[1] = record;
}

/* Later entries of its run move back into the gap, unless that would put them before their places. */
static void remove_record(RecordMap *map, tw_entity entity) {
    const uint64_t mask = mask_of(map);
    uint64_t *entries = map->entries.items, gap = (uint64_t)(entry_for(map, key_of(entity)) - entries);
    for (uint64_t at = (gap + 2) & mask; entries[at]; at = (at + 2) & mask) {
        if (((at - place_of(map, entries[at])) & mask) < ((at - gap) & mask)) continue;
        entries[gap] = entries[at];
        entries[gap + 1] = entries[at + 1];
        gap = at;
    }
    entries[gap] = 0;
    map->count--;
}

void tw_clear_record_map(RecordMap *map) {
    if (map->count) memset(map->entries.items, 0, (size_t)map->entries.count * sizeof *map->entries.items);
    map->count = 0;
}

bool tw_reserve_record_map(Memory *memory, RecordMap *map, int64_t more) {
    const int64_t words = 4 * (map->count + more);
    /* One that is far too large, as once the first entities have died, would not stay in the cache. */
    if (words <= map->entries.count && map->entries.count <= 8 * words + SMALL_MAP) return true;
    RecordMap fitted = {0};
    if (!VEC_EXTEND(memory, &fitted.entries, (int64_t)2 << highest_bit((uint64_t)words + 1))) return false;
    for (int64_t at = 0; at < map->entries.count; at += 2)
        if (map->entries.items[at]) put_record(&fitted, map->entries.items[at], map->entries.items[at + 1]);
    VEC_FREE(memory, &map->entries);
    *map = fitted;
    return true;
}

static NOINLINE void map_ghosts(const tw_world *w) {
    RegionRecords *records = w->region_records;
    tw_clear_record_map(&records->ghosts);
    EACH (Table *const, each, &w->tables) {
        const Table *table = *each;
        for (int64_t row = table->count; row < table->count + table->ghosts; row++) {
            const tw_entity ghost = handles_of(table)[row];
            put_record(&records->ghosts, key_of(ghost), make_record(ghost, table->info.table.id, (uint32_t)row));
        }
    }
    records->ghosts_mapped = true;
}

/* ---- One entity ---- */

const uint64_t *tw_region_record(const Table *home, tw_entity entity) {
    tw_world *w = home->world;
    const RegionRecords *records = w->region_records;
    const uint64_t *record = native_record(home, entity);
    if (record ? (uint32_t)*record != AWAY || (*record ^ entity.bits) & GENERATION_BITS
               : (record = find_record(&records->visitors, entity)) != NULL)
        return record;
    if (!records->ghosts_mapped) map_ghosts(w);
    if (!(record = find_record(&records->ghosts, entity))) w->region_hooks->missed(w, entity);
    return record;
}

TW_INLINE void set_region_record(const Table *home, tw_entity entity, uint64_t record) {
    uint64_t *native = native_record(home, entity);
    if (LIKELY(native)) *native = record;
    else put_record(&home->world->region_records->visitors, key_of(entity), record);
}

void tw_set_region_record(const Table *home, tw_entity entity, uint64_t record) {
    set_region_record(home, entity, record);
}

TW_INLINE void give_up_row(const Table *home, tw_entity entity, uint32_t row) {
    uint64_t *native = native_record(home, entity);
    if (LIKELY(native)) *native = make_record(entity, 0, row);
    else remove_record(&home->world->region_records->visitors, entity);
}

void tw_record_departure(const Table *home, tw_entity entity) { give_up_row(home, entity, AWAY); }

/* ---- Many ---- */

/* It may be asked of any handle, and then fetches nothing of use. */
TW_INLINE void fetch_native(const Table *table, tw_entity entity) {
    const RegionRecords *own = table->world->region_records;
    const uint64_t index = tw_slot_of(entity) * own->inverse >> own->shift;
    if (index < (uint64_t)table->identity.natives.count) PREFETCH(&table->identity.natives.items[index]);
}

void tw_find_region_rows(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows) {
    for (int64_t i = 0; i < count; i++) {
        if (i + FETCH_AHEAD < count) fetch_native(table, entities[i + FETCH_AHEAD]);
        const bool born_there = tw_table_of(entities[i]).id == table->info.table.id;
        const uint64_t *native = born_there ? native_record(table, entities[i]) : NULL;
        const bool is_here = native && !((*native ^ entities[i].bits) >> 32);
        rows[i] = LIKELY(is_here) ? (tw_row)(uint32_t)*native : row_of(table, entities[i]);
    }
}

void tw_write_region_records(Table *table, uint32_t id, const tw_entity *entities, int64_t count, const tw_row *rows,
                             int64_t first) {
    for (int64_t i = 0; i < count; i++) {
        const tw_entity entity = entities[i];
        if (i + FETCH_AHEAD < count) fetch_native(table, entities[i + FETCH_AHEAD]);
        set_region_record(home_of(table, entity), entity,
                          make_record(entity, id, (uint32_t)(rows ? rows[i] : first + i)));
    }
}

tw_status tw_reserve_region_slots(Table *table, int64_t fresh) {
    Words *natives = &table->identity.natives;
    if (natives->count + fresh > TW_MAX_ROWS / (int64_t)table->world->region_records->regions) return TW_ERR_LIMIT;
    return VEC_RESERVE(&table->world->memory, natives, natives->count + fresh) ? TW_OK : TW_ERR_MEMORY;
}

void tw_issue_region_slots(Table *table, int64_t count, tw_entity *out) {
    const RegionRecords *own = table->world->region_records;
    Words *natives = &table->identity.natives;
    for (int64_t i = 0; i < count; i++) {
        out[i].bits = table->identity.first_handle + (uint64_t)natives->count * own->regions + own->region;
        natives->items[natives->count++] = NOWHERE;
    }
}

void tw_release_in_region(Table *table, const tw_entity *handles, const tw_row *rows, int64_t count) {
    EntityList *ended = &table->world->region_records->ended;
    tw_entity *dead = ended->items + ended->count;
    tw_gather_values(dead, handles, rows, count, sizeof *dead);
    for (int64_t i = 0; i < count; i++) fetch_native(table, dead[i]);
    for (int64_t i = 0; i < count; i++) give_up_row(home_of(table, dead[i]), dead[i], NOWHERE);
    ended->count += count;
}
