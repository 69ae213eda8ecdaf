/* A world with one tree, "scene", over the table "nodes", whose two walks count each node's depth and subtree. */
#ifndef TESTS_GROVE_H
#define TESTS_GROVE_H

#include "expect.h"

#include <stdlib.h>

#define SCENE "scene"

/* `print` depends on the order of the children, all the way down. */
typedef struct Counts {
    int32_t depth, size;
    uint32_t print;
} Counts;

typedef struct Columns {
    int32_t *depth, *size;
    uint32_t *print;
} Columns;

TW_INLINE uint32_t print_after(uint32_t print, uint32_t child) {
    return print * 31 + (child ^ child >> 7) * 0x9E3779B9u;
}

static inline void visit_down(void *context, const tw_family_rows *links, tw_row first, tw_row end) {
    int32_t *depth = context;
    for (tw_row row = first; row < end; row++) {
        tw_row parent = links->parent[row];
        depth[row] = parent == TW_NO_ROW ? 0 : depth[parent] + 1;
    }
}

static inline void visit_up(void *context, const tw_family_rows *links, tw_row first, tw_row end) {
    const Columns *c = context;
    for (tw_row row = first; row < end; row++) {
        c->size[row]++; /* from zero, so that a second visit shows */
        c->print[row] = 1;
        for (tw_row child = links->first_child[row]; child != TW_NO_ROW; child = links->next_sibling[child]) {
            c->size[row] += c->size[child];
            c->print[row] = print_after(c->print[row], c->print[child]);
        }
    }
}

static inline void walk_down(tw_batch *b) {
    tw_walk_tree(b, SCENE, TW_PARENTS_FIRST, visit_down, tw_write_i32(b, "counts.depth"));
}

static inline void walk_up(tw_batch *b) {
    Columns c = {NULL, tw_write_i32(b, "counts.size"), tw_write_u32(b, "counts.print")};
    tw_walk_tree(b, SCENE, TW_CHILDREN_FIRST, visit_up, &c);
}

static inline void write_keys(tw_batch *b) { tw_tree_keys(b, SCENE, tw_write_u32(b, "order.key")); }

/* It has the 2D transforms' components too. */
static inline tw_table define_grove(tw_world *w, tw_tree_death on_death, int64_t sort_every) {
    tw_component(w, "counts", "depth:i32=-9@reset size:i32@reset print:u32@reset");
    tw_component(w, "order", "key:u32");
    tw_transform_components(w, 2);
    tw_table nodes = TW_TABLE(w, .name = "nodes", .components = "counts order local2d world2d", .sort_by = "order.key",
                              .sort_every = sort_every);
    TW_TREE(w, .name = SCENE, .table = "nodes", .on_death = on_death);
    return nodes;
}

static inline void define_walks(tw_world *w, int64_t sort_every) {
    TW_SYSTEM(w, .name = "down", .kind = TW_TABLE_SYSTEM, .run = walk_down, .reads = SCENE, .writes = "counts.depth");
    TW_SYSTEM(w, .name = "up", .kind = TW_TABLE_SYSTEM, .run = walk_up, .reads = SCENE,
              .writes = "counts.size counts.print");
    if (sort_every)
        TW_SYSTEM(w, .name = "keys", .kind = TW_TABLE_SYSTEM, .run = write_keys, .reads = SCENE, .writes = "order",
                  .every = sort_every);
}

static inline Counts counts_of(tw_world *w, tw_entity e) {
    Counts counts;
    expect_ok(w, tw_get(w, e, tw_find_layout(w, "counts"), &counts));
    return counts;
}

static inline tw_family family_of(tw_world *w, tw_entity e) {
    tw_family family;
    expect_ok(w, tw_get_family(w, SCENE, e, &family));
    return family;
}

static inline uint32_t draw_below(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

#define assert_same(a, b) assert_int_equal((a).bits, (b).bits)

#endif
