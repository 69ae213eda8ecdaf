/* What the files of the tree module share.
 *
 * The state is a Forest: links between slots, which stay put when rows move. Walks use Levels, which are derived from
 * it and from the table's rows, and are brought up to date by the first reader after a change. */
#ifndef TW_TREE_FOREST_H
#define TW_TREE_FOREST_H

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

/* A slot plus one. Node 0 stands for none: it has no links and no row. */
typedef uint32_t NodeId;

typedef struct Node {
    NodeId parent, first_child, next;
    NodeId previous;     /* of a first child: the last */
    uint32_t generation; /* means something only while it has a parent or a child, and so is alive */
    tw_row row;          /* belongs to the Levels */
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
    void *block;  /* holds the arrays down to `touched` */
    tw_entity *handles;
    tw_row *parent, *first_child, *next_sibling;
    int32_t *level_of, *place_of; /* the place is within its level */
    tw_row *pool;                 /* the rows of each level */
    NodeId *touched;
    int64_t pool_used, touched_count;

    Level *levels; /* leaves are in the first */
    int64_t level_count, level_room;
    int64_t credit; /* steps of repair left before a rebuild is the better buy */
} Levels;

typedef struct Forest {
    tw_world *world;
    tw_table table;
    tw_tree_death on_death;
    Node *nodes;
    int64_t node_count; /* later slots have no links */
    uint64_t hash;      /* the sum of tw_link_hash over the nodes that have a parent */
    Levels levels;
    char name[TW_MAX_NAME + 1], table_name[TW_MAX_NAME + 1];
} Forest;

TW_INLINE bool is_linked(const Node *node) { return node->parent || node->first_child; }

/* 0 if the slot has no node. */
TW_INLINE NodeId node_of(const Forest *f, tw_entity entity) {
    return (int64_t)tw_slot_of(entity) + 1 < f->node_count ? tw_slot_of(entity) + 1 : 0;
}

TW_INLINE tw_entity entity_of(const Forest *f, NodeId id) {
    return id ? (tw_entity){(uint64_t)f->table.id << 52 | (uint64_t)f->nodes[id].generation << 32 | (id - 1)} : TW_NULL;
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

uint64_t tw_link_hash(const Node *nodes, NodeId id);
/* `count` nodes without links, or NULL. */
Node *tw_new_nodes(tw_world *w, int64_t count);
/* Frees the forest's nodes, and gives it these. */
void tw_replace_nodes(Forest *f, Node *nodes, int64_t count);
/* Gives a living entity its node, or returns 0 if memory runs out. */
NodeId tw_enter_node(Forest *f, tw_entity entity);
/* Whether `id` is `top` or lies under it. */
bool tw_is_below(const Node *nodes, NodeId id, NodeId top);
/* Puts a node before `next` under `parent`: last if `next` is 0, and a root if `parent` is. */
void tw_move_node(Forest *f, NodeId id, NodeId parent, NodeId next);
void tw_forest_on_deaths(tw_batch *b, int64_t count, const tw_entity *dying);

/* ---- saved.c ---- */

void tw_forest_save(const void *state, tw_sink_fn *write, void *sink);
bool tw_forest_load(void *state, const void *bytes, size_t size);
bool tw_forest_migrate(const void *state, const void *bytes, size_t size, tw_migration *m);

/* ---- levels.c ---- */

/* The tree's levels, up to date; or NULL, having failed the tick. */
const Levels *tw_current_levels(tw_batch *b, const char *tree);
void tw_free_levels(Forest *f);

#endif
