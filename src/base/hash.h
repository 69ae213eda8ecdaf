/* Hashes of bytes and of values, and a map from such a hash to a pointer. */
#ifndef TW_HASH_H
#define TW_HASH_H

#include "base/memory.h"

#include <tickwork/random.h>

uint64_t tw_hash_bytes(const void *bytes, size_t size);
/* The forms of Kernels.hash_block. */
uint64_t tw_hash_block_scalar(tw_type type, const void *values, size_t size);
uint64_t tw_hash_block_avx2(tw_type type, const void *values, size_t size);
/* The order of the joins matters. */
TW_INLINE uint64_t hash_join(uint64_t hash, uint64_t next) { return tw_mix(hash * 0x9E3779B97F4A7C15u + next + 1); }
/* tw_random_stream, given the hash of the name. */
TW_INLINE uint64_t random_stream(uint64_t seed, int64_t tick, uint64_t name_hash) {
    return hash_join(hash_join(name_hash, seed), (uint64_t)tick);
}

typedef struct MapEntry {
    uint64_t key;
    void *value; /* NULL: empty */
} MapEntry;

/* Open addressing, at most half full. Keys are already hashes. Zero is empty. */
typedef struct Map {
    MapEntry *entries;
    size_t capacity, count;
} Map;

TW_INLINE void *map_get(const Map *map, uint64_t key) {
    if (!map->capacity) return NULL;
    size_t at = (size_t)key & (map->capacity - 1);
    while (map->entries[at].value && map->entries[at].key != key) at = (at + 1) & (map->capacity - 1);
    return map->entries[at].value;
}
/* Makes sure that the next tw_map_add succeeds. Both return false if memory runs out. */
bool tw_map_reserve(Memory *memory, Map *map);
/* The key is not there yet. */
bool tw_map_add(Memory *memory, Map *map, uint64_t key, void *value);
/* The key is there. */
void tw_map_remove(Map *map, uint64_t key);
void tw_map_free(Memory *memory, Map *map);

#endif
