#include "distinct.h"

#include <stdlib.h>
#include <tickwork/base.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_BITS 10

/* An open-addressed hash table of 2^bits slots, which is kept under half full. */
typedef struct Slot {
    uint64_t hash;
    int64_t number; /* from 1; 0 if the slot is free */
} Slot;

/* Items of 4 or 8 bytes have equal hashes only if they are equal. */
TW_INLINE uint64_t hash_of(const char *item, size_t width) {
    uint64_t word = 0;
    if (width == 8) memcpy(&word, item, 8);
    else if (width == 4) memcpy(&word, item, 4);
    else return XXH3_64bits(item, width);
    return word * 0x9E3779B97F4A7C15u;
}

/* Frees the old table, even if there is no memory for the new one. */
static Slot *doubled(Slot *old, int bits) {
    size_t size = (size_t)2 << bits;
    Slot *slots = calloc(size, sizeof *slots);
    for (size_t i = 0; slots && i < size / 2; i++) {
        if (!old[i].number) continue;
        size_t at = old[i].hash >> (63 - bits);
        while (slots[at].number) at = (at + 1) & (size - 1);
        slots[at] = old[i];
    }
    free(old);
    return slots;
}

int64_t tw_py_distinct(int64_t count, size_t width, const void *items, int64_t *firsts, int64_t *numbers) {
    const char *bytes = items;
    int bits = FIRST_BITS;
    int64_t found = 0;
    Slot *slots = calloc((size_t)1 << bits, sizeof *slots);
    for (int64_t i = 0; slots && i < count; i++) {
        const char *item = bytes + (size_t)i * width;
        uint64_t hash = hash_of(item, width);
        size_t at = hash >> (64 - bits);
        for (; slots[at].number; at = (at + 1) & (((size_t)1 << bits) - 1)) {
            if (slots[at].hash != hash) continue;
            if (width == 4 || width == 8 || !memcmp(item, bytes + (size_t)firsts[slots[at].number - 1] * width, width))
                break;
        }
        if (!slots[at].number) {
            firsts[found++] = i;
            slots[at] = (Slot){hash, found};
        }
        if (numbers) numbers[i] = slots[at].number - 1;
        if (found >> (bits - 1)) slots = doubled(slots, bits++);
    }
    if (!slots) return -1;
    free(slots);
    return found;
}
