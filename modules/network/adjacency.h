/* Each node's neighbours, as one run of a shared pool. A run is sorted by neighbour and then by edge, so its contents
 * follow from the set of edges alone; where it lies in the pool depends on history, and never shows.
 *
 * Runs hold handles and not rows, so nodes can be born, die, move and be sorted without a change here. */
#ifndef TW_NETWORK_ADJACENCY_H
#define TW_NETWORK_ADJACENCY_H

#include "../guests/guests.h"

#include <tickwork/network.h>

/* So many entries past any run can be read, to prefetch what they refer to. */
#define LOOK_AHEAD 48

typedef struct Run {
    tw_entity node; /* it counts only while the run is not empty */
    int64_t first;
    uint32_t count, room;
} Run;

typedef struct Runs {
    Run *items;
    int64_t count;
} Runs;

typedef struct Adjacency {
    tw_world *world;
    tw_table home;
    Runs by_slot;  /* of the nodes that were born in `home` */
    Runs by_guest; /* of the others */
    Guests guests;
    tw_entity *nodes, *edges; /* the pool: two arrays in one block */
    int64_t used, room;
    int64_t shifted; /* entries that edits have moved within their runs, for the caller to read and reset */
} Adjacency;

/* The node's run, or NULL if it has no neighbours. */
TW_INLINE Run *run_of(const Adjacency *a, tw_entity node) {
    Run *run = NULL;
    if (TW_UNLIKELY(tw_table_of(node).id != a->home.id)) {
        uint32_t number = tw_is_null(node) ? 0 : tw_guest_number(&a->guests, node);
        if (number) run = &a->by_guest.items[number];
    } else if (tw_slot_of(node) < a->by_slot.count) {
        run = &a->by_slot.items[tw_slot_of(node)];
    }
    return run && run->count && tw_same(run->node, node) ? run : NULL;
}

TW_INLINE tw_adjacent adjacent_to(const Adjacency *a, tw_entity node) {
    const Run *run = run_of(a, node);
    return run ? (tw_adjacent){run->count, a->nodes + run->first, a->edges + run->first} : (tw_adjacent){0};
}

/* The part of the node's run that leads to `other`. */
tw_adjacent tw_adjacency_between(const Adjacency *a, tw_entity node, tw_entity other);
/* Each does nothing if that is done already. False means that memory ran out. */
bool tw_adjacency_add(Adjacency *a, tw_entity node, tw_entity other, tw_entity edge);
void tw_adjacency_remove(Adjacency *a, tw_entity node, tw_entity other, tw_entity edge);
/* Frees everything, and leaves it empty. */
void tw_adjacency_clear(Adjacency *a);

/* To fill an empty one: `expect` for each entry, `lay_out`, `put` for each entry, and `sort`. */
bool tw_adjacency_expect(Adjacency *a, tw_entity node);
bool tw_adjacency_lay_out(Adjacency *a);
void tw_adjacency_put(Adjacency *a, tw_entity node, tw_entity other, tw_entity edge);
void tw_adjacency_sort(Adjacency *a);

/* Grows an array of `*room` items to at least `wanted`, with zeros. NULL, and no change, if memory runs out. */
void *tw_network_grow(tw_world *w, void *items, int64_t *room, int64_t wanted, size_t size);

#endif
