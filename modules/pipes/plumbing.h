/* The state of a pipes module. It uses the public API alone, so it is also a pattern for a solver of your own:
 *
 *     module.c   joins the world: the definition, deaths, and lending to systems and the host
 *     calls.c    checks what callers ask for        look.c    answers their questions
 *     graph.c    keeps boxes and links              rest.c    keeps track of the networks that are awake
 *     flow.c     the solver                         saved.c   save, load, migrate and hash
 *
 * A box's slot indexes every array, and the stored handle tells a stale one from the present owner. The first slots are
 * the numbers of guests. From `home` on, they follow the slots of the entities that were born in the module's table.
 *
 * The state is the boxes, the links with their last flows, and the spills. Where a link is stored, the order of solving
 * and what is awake all depend on history, so they are not saved or hashed, and must never change a result. */
#ifndef TW_PIPES_PLUMBING_H
#define TW_PIPES_PLUMBING_H

#include "../guests/guests.h"

#include <stdatomic.h>
#include <tickwork/module.h>
#include <tickwork/pipes.h>

/* Factors have this many bits of fraction. They round up, so that 0.4 of 100 is 40. */
#define FRACTION_BITS 30
#define ONE ((int64_t)1 << FRACTION_BITS)
#define RATIO(above, below) ((ONE * (above) + (below)-1) / (below))

#define ROWS_A_RUN 256 /* whose levels are copied at once; see look.c */

/* What the solver needs of a box. */
typedef struct Box {
    int64_t slope; /* height / capacity, a factor */
    int32_t base, capacity;
    uint32_t first_port; /* its ports form a list, in the order of `precedes`; 0 ends it */
    uint32_t mark;       /* see flow.c */
} Box;

/* The rest of it. A slot with no box is all zeros, here and in `amounts`. */
typedef struct Label {
    tw_entity entity;
    tw_symbol fluid; /* the same throughout a network */
    int32_t height, links;
} Label;

/* One end of a link. Link n has port 2n at its `from` and 2n + 1 at its `to`; link 0 is never used. */
typedef struct Port {
    uint32_t other; /* the slot at the far end */
    uint32_t next;
    int32_t flow;       /* into this end, so the two ends are opposite */
    unsigned gain : 31; /* k, a factor; 0 for a pump */
    unsigned gated : 1; /* its Gate is not all zeros */
} Port;

typedef struct Gate {
    int32_t rate;
    bool one_way, off;
} Gate;

/* Boxes that are awake and linked to each other: order[first, first + count). */
typedef struct Network {
    uint32_t first, count;
    uint8_t quiet; /* updates in a row without a flow or a change */
    bool stale;    /* links have changed, so these may no longer be one whole network */
} Network;

/* The two stacks of the search in flow.c. */
typedef struct Visit {
    uint32_t slot, port, lowest;
} Visit;
typedef struct Waiting {
    uint32_t slot;
    int32_t amount; /* at the start of the update */
} Waiting;

typedef struct Plumbing {
    tw_world *world;
    tw_pipes_info info;
    uint64_t version; /* counts changes to the state */
    Guests guests;

    /* One block holds `slots` of each, so an update never needs more. */
    uint32_t slots, home;
    Box *boxes;
    Label *labels;
    int32_t *amounts;
    uint32_t *network_of; /* 1 + the index in `networks`; 0 at rest */
    uint32_t *order, *spare;
    Network *networks;
    Visit *visits;
    Waiting *waiting;
    _Atomic uint64_t *runs; /* one for each ROWS_A_RUN slots; see look.c */

    /* One block holds the ports and gates of `link_room` links. */
    uint32_t link_room, links_used;
    uint32_t free_link; /* a list, through the `next` of each link's first port */
    Port *ports;
    Gate *gates;

    tw_pipe_spill *spills; /* info.spills, to write */
    int64_t spill_room;

    uint32_t awake, network_count;
    uint32_t done; /* the mark of a box that the current update has solved */
} Plumbing;

typedef struct Module Module;

/* What a caller holds. A system's has its batch, and the host's has none. */
struct tw_pipes {
    Module *module;
    tw_batch *batch;
};

struct Module {
    Plumbing plumbing;
    tw_pipes for_host, for_writer;
    char name[TW_MAX_NAME + 1], table_name[TW_MAX_NAME + 1];
    char error[400];
    int64_t updated_tick; /* by a system, and the table that it ran on */
    tw_table updated_on;
};

TW_INLINE bool is_guest(const Plumbing *p, tw_entity entity) { return tw_table_of(entity).id != p->info.table.id; }
/* That of the entity's box, if it has one. */
TW_INLINE uint32_t slot_for(const Plumbing *p, tw_entity entity) {
    return TW_UNLIKELY(is_guest(p, entity)) ? tw_guest_number(&p->guests, entity) : p->home + tw_slot_of(entity);
}
/* The order of boxes that results show: the table's own entities by slot, and then guests by handle. */
TW_INLINE bool precedes(const Plumbing *p, uint32_t a, uint32_t b) {
    if (TW_UNLIKELY(a < p->home)) return b < p->home && p->labels[a].entity.bits < p->labels[b].entity.bits;
    return a < b || b < p->home;
}
TW_INLINE bool has_box(const Plumbing *p, tw_entity entity) {
    uint32_t slot = slot_for(p, entity);
    return slot < p->slots && !tw_is_null(entity) && tw_same(p->labels[slot].entity, entity);
}
TW_INLINE bool is_empty_slot(const Plumbing *p, uint32_t slot) { return tw_is_null(p->labels[slot].entity); }
TW_INLINE bool is_from_end(uint32_t port) { return port % 2 == 0; }
TW_INLINE void set_flow(Port *ports, uint32_t port, int32_t inward) {
    ports[port].flow = inward;
    ports[port ^ 1].flow = -inward;
}
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `port` is declared */
#define EACH_PORT(port, p, slot) for (uint32_t port = (p)->boxes[slot].first_port; port; port = (p)->ports[port].next)

/* graph.c trusts its arguments. What returns false has run out of memory, and changed nothing. */
/* Room for that many guests and slots of the table. Growing changes the slots of boxes. */
bool tw_plumbing_reserve(Plumbing *p, uint32_t guests, uint32_t own);
bool tw_plumbing_reserve_spills(Plumbing *p, int64_t more);
void tw_plumbing_free(Plumbing *p);
/* The member that is out of range, or NULL. */
const char *tw_plumbing_box_fault(const tw_pipe_box *box);
bool tw_plumbing_add(Plumbing *p, tw_entity entity, const tw_pipe_box *box);
bool tw_plumbing_remove(Plumbing *p, uint32_t slot);
bool tw_plumbing_link(Plumbing *p, uint32_t from, uint32_t to, Gate gate);
void tw_plumbing_unlink(Plumbing *p, uint32_t port);
void tw_plumbing_set_gate(Plumbing *p, uint32_t port, Gate gate);
/* The port of `slot` that leads to `other`, or 0. */
uint32_t tw_plumbing_port(const Plumbing *p, uint32_t slot, uint32_t other);
/* Gives a fluid to the box's network, which has none. */
void tw_plumbing_fill_in(Plumbing *p, uint32_t slot, tw_symbol fluid);

/* rest.c. Every change to a box must wake it; `relinked` if that may have joined or split networks. */
void tw_plumbing_wake(Plumbing *p, uint32_t slot, bool relinked);
/* Drops the networks that have come to rest, and finds the true extent of the stale ones. */
void tw_plumbing_regroup(Plumbing *p);

/* flow.c. `b` lends its threads, and may be NULL. */
void tw_plumbing_update(Plumbing *p, tw_batch *b);

/* saved.c */
void tw_plumbing_save(const Plumbing *p, tw_sink_fn *write, void *sink);
bool tw_plumbing_load(Plumbing *p, const void *bytes, size_t size);
bool tw_plumbing_migrate(const Plumbing *p, const void *bytes, size_t size, tw_migration *m);
uint64_t tw_plumbing_hash(const Plumbing *p);

#endif
