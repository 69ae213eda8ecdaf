/* See region_records.h. */
#include "store/store.h"

#define BLOCK 128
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
    VEC_FREE(memory, &records->ended_visitors);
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

/* A table's ghosts are mapped when one of them may first be wanted. */
static const uint64_t *find_ghost(Table *table, tw_entity entity) {
    RecordMap *map = &table->world->region_records->ghosts;
    if (!table->identity.ghosts_mapped) {
        const tw_entity *handles = handles_of(table);
        for (int64_t row = table->count, end = row + table->ghosts; row < end; row++)
            put_record(map, key_of(handles[row]), make_record(handles[row], table->info.table.id, (uint32_t)row));
        table->identity.ghosts_mapped = true;
    }
    return find_record(map, entity);
}

void tw_unmap_ghosts(const tw_world *w) {
    tw_clear_record_map(&w->region_records->ghosts);
    EACH (Table *const, table, &w->tables) (*table)->identity.ghosts_mapped = false;
}

/* ---- One entity ---- */

const uint64_t *tw_region_record(const Table *home, tw_entity entity) {
    tw_world *w = home->world;
    const RegionRecords *records = w->region_records;
    const uint64_t *record = native_record(home, entity);
    if (record ? (uint32_t)*record != AWAY || (*record ^ entity.bits) & GENERATION_BITS
               : (record = find_record(&records->visitors, entity)) != NULL)
        return record;
    record = find_ghost(table_by_id(w, home->info.table.id), entity);
    for (int64_t i = 0; !record && i < w->tables.count; i++)
        if (w->tables.items[i]->ghosts) record = find_ghost(w->tables.items[i], entity);
    if (!record) w->region_hooks->missed(w, entity);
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

void tw_record_departure(const Table *home, tw_entity entity) {
    uint64_t *native = native_record(home, entity);
    if (native) *native = make_record(entity, 0, AWAY);
    else remove_record(&home->world->region_records->visitors, entity);
}

/* ---- Many ---- */

/* The places of a block's entities among the table's `natives`, which it starts to fetch; or OTHER for one that has its
 * slot in another table or region. The block's cache misses then overlap. */
#define OTHER UINT32_MAX
static void find_natives(const Table *table, const tw_entity *entities, int64_t count, uint32_t *restrict places) {
    const RegionRecords own = *table->world->region_records;
    const uint64_t first_handle = table->identity.first_handle, issued = (uint64_t)table->identity.natives.count;
    const uint64_t *natives = table->identity.natives.items;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t slot = own_slot(first_handle, entities[i]), place = slot * own.inverse >> own.shift;
        const bool is_native = (place * own.regions + own.region == slot) & (place < issued);
        places[i] = is_native ? (uint32_t)place : OTHER;
        if (natives) PREFETCH(natives + (is_native ? place : 0));
    }
}

void tw_find_region_rows(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows) {
    const uint64_t *natives = table->identity.natives.items;
    for (int64_t done = 0; done < count; done += BLOCK) {
        uint32_t places[BLOCK];
        const int64_t end = MIN(count, done + BLOCK);
        find_natives(table, entities + done, end - done, places);
        for (int64_t i = done; i < end; i++) {
            const uint64_t record = LIKELY(places[i - done] != OTHER) ? natives[places[i - done]] : ~entities[i].bits;
            rows[i] =
                LIKELY(!((record ^ entities[i].bits) >> 32)) ? (tw_row)(uint32_t)record : row_of(table, entities[i]);
        }
    }
}

void tw_write_region_records(Table *table, uint32_t id, const tw_entity *entities, int64_t count, const tw_row *rows,
                             int64_t first) {
    uint64_t *natives = table->identity.natives.items;
    for (int64_t done = 0; done < count; done += BLOCK) {
        uint32_t places[BLOCK];
        const int64_t end = MIN(count, done + BLOCK);
        find_natives(table, entities + done, end - done, places);
        for (int64_t i = done; i < end; i++) {
            const uint64_t record = make_record(entities[i], id, (uint32_t)(rows ? rows[i] : first + i));
            if (LIKELY(places[i - done] != OTHER)) natives[places[i - done]] = record;
            else set_region_record(home_of(table, entities[i]), entities[i], record);
        }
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
    RegionRecords *own = table->world->region_records;
    tw_entity *dead = own->ended.items + own->ended.count;
    uint64_t *natives = table->identity.natives.items;
    tw_gather_values(dead, handles, rows, count, sizeof *dead);
    own->ended.count += count;
    for (int64_t done = 0; done < count; done += BLOCK) {
        uint32_t places[BLOCK];
        const int64_t end = MIN(count, done + BLOCK);
        find_natives(table, dead + done, end - done, places);
        for (int64_t i = done; i < end; i++) {
            Table *home = home_of(table, dead[i]);
            uint64_t *native =
                LIKELY(places[i - done] != OTHER) ? &natives[places[i - done]] : native_record(home, dead[i]);
            if (LIKELY(native)) {
                *native = make_record(dead[i], 0, NOWHERE);
                free_slot(home, dead[i]);
            } else {
                remove_record(&own->visitors, dead[i]);
                own->ended_visitors.items[own->ended_visitors.count++] = dead[i];
            }
        }
    }
}
