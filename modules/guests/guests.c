/* See guests.h. */
#include "guests.h"

#define MOST_ROOM ((uint32_t)1 << 30)
#define BYTES_A_GUEST (2 * sizeof(tw_entity) + 2 * sizeof(uint32_t))

static uint32_t *bucket_of(const Guests *guests, tw_entity entity) {
    uint64_t hash = (entity.bits ^ entity.bits >> 32) * 0x9E3779B97F4A7C15u;
    return &guests->buckets[(hash >> 32) * guests->room >> 32];
}

uint32_t tw_guest_number(const Guests *guests, tw_entity entity) {
    uint32_t number = guests->count ? *bucket_of(guests, entity) : 0;
    while (number && !tw_same(guests->entities[number], entity)) number = guests->next[number];
    return number;
}

uint32_t tw_guests_add(Guests *guests, tw_entity entity) {
    uint32_t number = guests->first_free, *bucket = bucket_of(guests, entity);
    guests->first_free = guests->next[number];
    guests->entities[number] = entity;
    guests->next[number] = *bucket;
    guests->count++;
    return *bucket = number;
}

void tw_guests_remove(Guests *guests, uint32_t number) {
    uint32_t *link = bucket_of(guests, guests->entities[number]);
    while (*link != number) link = &guests->next[*link];
    *link = guests->next[number];
    guests->entities[number] = (tw_entity){0};
    guests->next[number] = guests->first_free;
    guests->first_free = number;
    guests->count--;
}

/* It grows only when every number is taken, so adding them in order keeps them. */
bool tw_guests_reserve(tw_world *w, Guests *guests) {
    if (guests->first_free) return true;
    size_t room = guests->room ? 2 * (size_t)guests->room : 64;
    bool fits = room <= MOST_ROOM && room <= SIZE_MAX / BYTES_A_GUEST;
    tw_entity *block = fits ? tw_world_resize(w, NULL, 0, room * BYTES_A_GUEST) : NULL;
    if (!block) return false;
    memset(block, 0, room * BYTES_A_GUEST);
    uint32_t *next = (uint32_t *)(block + 2 * room);
    Guests grown = {(uint32_t)room, 0, 1, block, block + room, next, next + room};
    for (uint32_t number = 1; number + 1 < room; number++) next[number] = number + 1;
    for (uint32_t number = 1; number < guests->room; number++) tw_guests_add(&grown, guests->entities[number]);
    tw_guests_free(w, guests);
    *guests = grown;
    return true;
}

void tw_guests_free(tw_world *w, Guests *guests) {
    if (guests->room) tw_world_resize(w, guests->entities, guests->room * BYTES_A_GUEST, 0);
    *guests = (Guests){0};
}

static void sift_down(tw_entity *heap, uint32_t count, uint32_t at, tw_entity entity) {
    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].bits > heap[child].bits;
        if (heap[child].bits <= entity.bits) break;
        heap[at] = heap[child];
    }
    heap[at] = entity;
}

/* A heapsort, since qsort may allocate behind the world's back. */
void tw_guests_sort(const Guests *guests, uint32_t count) {
    tw_entity *heap = guests->sorted;
    for (uint32_t at = count / 2; at-- > 0;) sift_down(heap, count, at, heap[at]);
    while (count-- > 1) {
        tw_entity last = heap[count];
        heap[count] = heap[0];
        sift_down(heap, count, 0, last);
    }
}

uint32_t tw_guest_rank(const Guests *guests, uint32_t count, tw_entity entity) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (guests->sorted[middle].bits < entity.bits) low = middle + 1;
        else count = middle;
    }
    return low;
}
