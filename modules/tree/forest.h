/* What the files of the tree module share.
 *
 * The state is a Forest: links between nodes, which stay put when rows or entities move. Walks use Levels, which are
 * derived from it and from the table's rows, and are brought up to date by the first reader after a change. */
#ifndef TW_TREE_FOREST_H
#define TW_TREE_FOREST_H

#include "../guests/guests.h"

#include <tickwork/host.h>
#include <tickwork/module.h>
#include <tickwork/reflect.h>
#include <tickwork/tree.h>

#include <stdatomic.h>

#define TREE_KIND "tree"

#if defined(__GNUC__)
#define FETCH(address) __builtin_prefetch(address)
#else
#define FETCH(address) ((void)(address))
#endif

/* For an entity that was born in the tree's table, its slot plus one; for a guest, its number negated. Node 0 stands
 * for none: it has no links and no row. */
typedef int32_t NodeId;

typedef struct Node {
    NodeId parent, first_child, next;
    NodeId previous;     /* of a first child: the last */
    uint32_t generation; /* means something only while it has a parent or a child, and so is alive */
    tw_row row;          /* in the tree's table; it belongs to the Levels */
} Node;

typedef struct Level {
    int64_t start; /* in the pool */
    int32_t count, room;
    bool is_range; /* its rows are known to be consecutive, so a walk need not read them */
} Level;

typedef struct Levels {
    bool built;           /* so all that is out of date is in `touched`, or shows in `handles` */
    atomic_bool updating; /* readers run side by side */
    uint64_t table_version;
    tw_family_rows links;

    int64_t room; /* rows that the block has space for */
    void *block;  /* holds the arrays down to `parent_elsewhere` */
    tw_entity *handles;
    tw_row *parent, *first_child, *next_sibling;
    int32_t *level_of, *place_of; /* the place is within its level */
    tw_row *pool;                 /* the rows of each level */
    NodeId *touched;
    bool *parent_elsewhere; /* filled in only once `any_elsewhere` */
    bool any_elsewhere;
    int64_t pool_used, touched_count;

    Level *levels; /* leaves are in the first */
    int64_t level_count, level_room;
    int64_t credit; /* steps of repair left before a rebuild is the better buy */
} Levels;

typedef struct Forest {
    tw_world *world;
    tw_table table;
    tw_tree_death on_death;
    Node *nodes;        /* from 1 - guest_room on */
    int64_t node_count; /* from 0 on; later slots have no links */
    int64_t guest_room;
    Guests guests;    /* those that have had a link, until they die */
    uint64_t version; /* counts changes to the links */
    uint64_t hash;    /* the sum of tw_link_hash over the nodes that have a parent */
    Levels levels;
    char name[TW_MAX_NAME + 1], table_name[TW_MAX_NAME + 1];
} Forest;

TW_INLINE bool is_linked(const Node *node) { return node->parent || node->first_child; }

/* 0 if it has no node. Of the table's own entities, it looks only at the slot. */
TW_INLINE NodeId node_of(const Forest *f, tw_entity entity) {
    if (TW_UNLIKELY(tw_table_of(entity).id != f->table.id)) return -(NodeId)tw_guest_number(&f->guests, entity);
    return (int64_t)tw_slot_of(entity) + 1 < f->node_count ? (NodeId)tw_slot_of(entity) + 1 : 0;
}

TW_INLINE tw_entity entity_of(const Forest *f, NodeId id) {
    if (id <= 0) return id ? f->guests.entities[-id] : TW_NULL;
    return (tw_entity){(uint64_t)f->table.id << 52 | (uint64_t)f->nodes[id].generation << 32 | (uint32_t)(id - 1)};
}

TW_INLINE NodeId previous_of(const Node *nodes, NodeId id) {
    return nodes[nodes[id].parent].first_child == id ? 0 : nodes[id].previous;
}

/* The node after `id` in the subtree of `top`, parents first; 0 at its end. */
TW_INLINE NodeId next_below(const Node *nodes, NodeId top, NodeId id) {
    if (nodes[id].first_child) return nodes[id].first_child;
    while (id != top && !nodes[id].next) id = nodes[id].parent;
    return id == top ? 0 : nodes[id].next;
}

/* Notes that the node's parent, first child or next sibling has changed. */
TW_INLINE void touch(Levels *levels, NodeId id) {
    if (levels->built && levels->touched_count < levels->room) levels->touched[levels->touched_count++] = id;
    else levels->built = false;
}

/* ---- forest.c ---- */

uint64_t tw_link_hash(const Forest *f, NodeId id);
/* Makes room for at least that many nodes and guests. False if memory runs out. */
bool tw_reserve_nodes(Forest *f, int64_t node_count, int64_t guest_room);
/* Frees the nodes and the guests. */
void tw_free_nodes(Forest *f);
/* Gives a living entity its node, or returns 0 if memory runs out. */
NodeId tw_enter_node(Forest *f, tw_entity entity);
/* Whether `id` is `top` or lies under it. */
bool tw_is_below(const Node *nodes, NodeId id, NodeId top);
/* Puts a node before `next` under `parent`: last if `next` is 0, and a root if `parent` is. */
void tw_move_node(Forest *f, NodeId id, NodeId parent, NodeId next);
void tw_forest_on_deaths(tw_batch *b, int64_t count, const tw_entity *dying);
void tw_forest_on_moves(tw_batch *b, int64_t count, const tw_moved *moves);

/* ---- tree.c ---- */

/* Between ticks: the tree, if the entity is in it. Failures leave a message. */
tw_status tw_forest_with(tw_world *w, const char *tree, tw_entity entity, Forest **out);
/* The same in a system that may change the tree. A refusal does not fail the tick. */
tw_status tw_batch_forest_with(tw_batch *b, const char *tree, tw_entity entity, Forest **out);

/* ---- saved.c ---- */

void tw_forest_save(const void *state, tw_sink_fn *write, void *sink);
bool tw_forest_load(void *state, const void *bytes, size_t size);
bool tw_forest_migrate(const void *state, const void *bytes, size_t size, tw_migration *m);

/* ---- levels.c ---- */

/* The tree's levels, up to date; or NULL, having failed the tick. */
const Levels *tw_current_levels(tw_batch *b, const char *tree);
void tw_free_levels(Forest *f);

#endif
