/* XXH3, and the map. */
#include "base/hash_block.h"

uint64_t tw_hash_bytes(const void *bytes, size_t size) { return XXH3_64bits(size ? bytes : "", size); }

tw_symbol tw_symbol_of(const char *text) {
    if (!text || !*text) return (tw_symbol){0};
    uint64_t id = tw_hash_bytes(text, strlen(text));
    return (tw_symbol){id ? id : 1};
}

uint64_t tw_random_stream(uint64_t seed, int64_t tick, const char *name) {
    return random_stream(seed, tick, tw_symbol_of(name).id);
}

uint64_t tw_hash_block_scalar(tw_type type, const void *values, size_t size) { return hash_block(type, values, size); }

static void place(Map *map, MapEntry entry) {
    size_t at = (size_t)entry.key & (map->capacity - 1);
    while (map->entries[at].value) at = (at + 1) & (map->capacity - 1);
    map->entries[at] = entry;
    map->count++;
}

bool tw_map_reserve(Memory *memory, Map *map) {
    if (map->count * 2 >= map->capacity) {
        Map larger = {.capacity = MAX(map->capacity * 2, 16)};
        larger.entries = memory_alloc(memory, larger.capacity * sizeof(MapEntry));
        if (!larger.entries) return false;
        memset(larger.entries, 0, larger.capacity * sizeof(MapEntry));
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].value) place(&larger, map->entries[i]);
        tw_map_free(memory, map);
        *map = larger;
    }
    return true;
}

bool tw_map_add(Memory *memory, Map *map, uint64_t key, void *value) {
    if (!tw_map_reserve(memory, map)) return false;
    place(map, (MapEntry){key, value});
    return true;
}

void tw_map_remove(Map *map, uint64_t key) {
    const size_t mask = map->capacity - 1;
    map->count--;
    /* The entries that follow may have been pushed past it, so each is placed again. */
    for (size_t at = (size_t)key & mask; map->entries[at].value; at = (at + 1) & mask) {
        const MapEntry entry = map->entries[at];
        map->entries[at] = (MapEntry){0};
        if (entry.key == key) continue;
        map->count--;
        place(map, entry);
    }
}

void tw_map_free(Memory *memory, Map *map) {
    memory_free(memory, map->entries, map->capacity * sizeof(MapEntry));
    *map = (Map){0};
}
