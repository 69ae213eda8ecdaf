/* Small numbers for entities that were born in another table than a module's, whose slots may clash with those of the
 * table's own. Which number an entity gets depends on history, so it must never show in a result, a save or a hash. */
#ifndef TW_GUESTS_H
#define TW_GUESTS_H

#include <tickwork/module.h>

/* A hash table with chains. Zero is empty. Numbers are from 1 to room - 1, and are given in order until one is freed.
 */
typedef struct Guests {
    uint32_t room, count;
    uint32_t first_free;
    tw_entity *entities; /* by number; null where it is free */
    tw_entity *sorted;   /* `room` of them, for a `save` to fill and sort */
    uint32_t *next;      /* in the chain of a bucket, or of the free numbers */
    uint32_t *buckets;
} Guests;

/* 0 if the entity has none. */
uint32_t tw_guest_number(const Guests *guests, tw_entity entity);
/* Makes room for one more. False if memory runs out. */
bool tw_guests_reserve(tw_world *w, Guests *guests);
/* Takes an entity that has no number, and for which there is room. */
uint32_t tw_guests_add(Guests *guests, tw_entity entity);
void tw_guests_remove(Guests *guests, uint32_t number);
void tw_guests_free(tw_world *w, Guests *guests);

/* Puts the first `count` of `sorted` in the order of their bits; and finds one's index among them. */
void tw_guests_sort(const Guests *guests, uint32_t count);
uint32_t tw_guest_rank(const Guests *guests, uint32_t count, tw_entity entity);

/* The world's table for one of a file's, or zero if it is not loaded. It asks about a slot that no entity has. */
TW_INLINE tw_table migrated_table(const tw_migration *m, tw_table saved) {
    return tw_table_of(tw_migrate_handle(m, (tw_entity){(uint64_t)saved.id << 52 | (uint64_t)1 << 32 | UINT32_MAX}));
}

#endif
