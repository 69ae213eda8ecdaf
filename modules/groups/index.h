/* The index behind groups: a hash table of groups, and the rows of each as a treap.
 *
 * A treap keeps its rows in order with subtree sizes, so a row joins, leaves or is found by rank in logarithmic time,
 * whether its group is a household or half of the table. Its nodes are the rows themselves, so no group has memory of
 * its own. A node is its row plus 1, and node 0 is the empty tree. */
#ifndef TW_GROUPS_INDEX_H
#define TW_GROUPS_INDEX_H

#include <tickwork/groups.h>
#include <tickwork/module.h>

typedef struct Node {
    uint32_t left, right;
    uint32_t size; /* of its subtree; 0 for a row that is in no group */
    uint32_t next; /* the next member in row order */
} Node;

typedef struct Group {
    uint64_t key;
    uint32_t root; /* 0 in a free bucket */
    uint32_t first;
} Group;

typedef struct Index {
    tw_world *world;
    tw_groups_info info;
    size_t width; /* of a key */
    /* The first three are copies of the table's columns, as they were indexed. All have room for `room` rows. */
    char *keys;
    bool *present;
    tw_entity *entities;
    Node *nodes;
    int64_t room;
    Group *buckets; /* with linear probing, and at most half full. Where a group lies must never show in a result. */
    size_t bucket_count;
} Index;

TW_INLINE uint64_t key_at(tw_type type, const void *keys, int64_t i) {
    switch (type) {
    case TW_I8: return (uint64_t)(int64_t)((const int8_t *)keys)[i];
    case TW_I16: return (uint64_t)(int64_t)((const int16_t *)keys)[i];
    case TW_I32: return (uint64_t)(int64_t)((const int32_t *)keys)[i];
    case TW_BOOL:
    case TW_U8: return ((const uint8_t *)keys)[i];
    case TW_U16: return ((const uint16_t *)keys)[i];
    case TW_U32: return ((const uint32_t *)keys)[i];
    default: return ((const uint64_t *)keys)[i];
    }
}

TW_INLINE void put_key(size_t width, void *keys, int64_t i, uint64_t key) {
    switch (width) {
    case 1: ((uint8_t *)keys)[i] = (uint8_t)key; break;
    case 2: ((uint16_t *)keys)[i] = (uint16_t)key; break;
    case 4: ((uint32_t *)keys)[i] = (uint32_t)key; break;
    default: ((uint64_t *)keys)[i] = key;
    }
}

/* Groups are often numbered in the order of their rows, so small keys keep their order, and a pass over the rows then
 * reads the buckets in order too. They take every other bucket, which leaves gaps for the keys that are hashed. */
TW_INLINE size_t home_of(const Index *x, uint64_t key) {
    if (key < x->bucket_count / 2) return (size_t)key * 2;
    return (size_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15u >> 32) & (x->bucket_count - 1);
}

/* The group's bucket; for one with no members, the free bucket where it would go. */
TW_INLINE Group *group_of(const Index *x, uint64_t key) {
    size_t at = home_of(x, key);
    while (x->buckets[at].root && x->buckets[at].key != key) at = (at + 1) & (x->bucket_count - 1);
    return &x->buckets[at];
}

TW_INLINE uint32_t size_of(const Index *x, const Group *group) { return x->nodes[group->root].size; }

/* Those that return a bool give false if memory runs out, and leave an index that a later update can go on from. */
/* Makes the index agree with whole columns, at the cost of a comparison and of the rows that differ. `present` is NULL
 * for a required component, and `entities` if no row has moved. It comes before any other call. */
bool tw_members_update(Index *x, int64_t rows, const char *keys, const bool *present, const tw_entity *entities);
/* Makes room for one more group. */
bool tw_members_reserve_group(Index *x);
/* After that, changes the key of a row that has the component. */
void tw_members_move(Index *x, tw_row row, uint64_t key);
/* The node of the member with that rank, from 0. */
uint32_t tw_members_select(const Index *x, const Group *group, uint32_t rank);
void tw_members_free(Index *x);

/* The index, up to date; NULL if `g` is, or if that fails. */
const Index *tw_groups_index(const tw_groups *g);

#endif
