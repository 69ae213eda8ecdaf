/* The links themselves: moving a node, finding cycles, and deaths. */
#include "forest.h"

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 32) * 0x9E3779B97F4A7C15u;
    x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9u;
    return x ^ x >> 32;
}

uint64_t tw_link_hash(const Node *nodes, NodeId id) {
    const Node *node = &nodes[id];
    uint64_t generations = (uint64_t)node->generation << 32 | nodes[node->parent].generation;
    return mix(mix(mix((uint64_t)id << 32 | node->parent) + generations) + node->next);
}

Node *tw_new_nodes(tw_world *w, int64_t count) {
    if ((uint64_t)count > SIZE_MAX / sizeof(Node)) return NULL;
    Node *nodes = tw_world_resize(w, NULL, 0, (size_t)count * sizeof *nodes);
    for (int64_t i = 0; nodes && i < count; i++) nodes[i] = (Node){.row = TW_NO_ROW};
    return nodes;
}

void tw_replace_nodes(Forest *f, Node *nodes, int64_t count) {
    if (f->nodes) tw_world_resize(f->world, f->nodes, (size_t)f->node_count * sizeof *nodes, 0);
    f->nodes = nodes;
    f->node_count = count;
    f->levels.built = false;
}

NodeId tw_enter_node(Forest *f, tw_entity entity) {
    NodeId id = tw_slot_of(entity) + 1;
    if (id >= f->node_count) {
        int64_t count = (int64_t)id + id / 2 + 64;
        Node *nodes = tw_new_nodes(f->world, count);
        if (!nodes) return 0;
        memcpy(nodes, f->nodes, (size_t)f->node_count * sizeof *nodes);
        tw_replace_nodes(f, nodes, count);
    }
    f->nodes[id].generation = tw_generation_of(entity);
    return id;
}

/* The way up from a node under `top` is shorter than that subtree is large. Counting one against the other costs the
 * lesser of the two, so a chain is built in linear time from either end. */
bool tw_is_below(const Node *nodes, NodeId id, NodeId top) {
    for (NodeId counted = top; id && counted; counted = next_below(nodes, top, counted)) {
        if (id == top) return true;
        id = nodes[id].parent;
    }
    return false;
}

/* `id` has a parent. */
static void set_next(Forest *f, NodeId id, NodeId next) {
    f->hash -= tw_link_hash(f->nodes, id);
    f->nodes[id].next = next;
    f->hash += tw_link_hash(f->nodes, id);
    touch(&f->levels, id);
}

static void set_first_child(Forest *f, NodeId id, NodeId child) {
    f->nodes[id].first_child = child;
    touch(&f->levels, id);
}

static void unlink_node(Forest *f, NodeId id) {
    Node *nodes = f->nodes, *node = &nodes[id];
    NodeId first = nodes[node->parent].first_child;
    f->hash -= tw_link_hash(nodes, id);
    nodes[node->next ? node->next : first].previous = node->previous;
    if (first == id) set_first_child(f, node->parent, node->next);
    else set_next(f, node->previous, node->next);
    node->parent = node->next = node->previous = 0;
}

static void link_node(Forest *f, NodeId id, NodeId parent, NodeId next) {
    Node *nodes = f->nodes, *node = &nodes[id];
    NodeId first = nodes[parent].first_child, follower = next ? next : first;
    node->parent = parent;
    node->next = next;
    node->previous = follower ? nodes[follower].previous : id;
    if (follower) nodes[follower].previous = id;
    if (next == first) set_first_child(f, parent, id);
    else set_next(f, node->previous, id);
    f->hash += tw_link_hash(nodes, id);
}

void tw_move_node(Forest *f, NodeId id, NodeId parent, NodeId next) {
    if (f->nodes[id].parent) unlink_node(f, id);
    if (parent) link_node(f, id, parent, next);
    touch(&f->levels, id);
}

/* From the leaves up, so that when these deaths are told in turn, nothing is left to do. */
static void destroy_descendants(tw_batch *b, Forest *f, NodeId top) {
    for (NodeId id = top; f->nodes[top].first_child;) {
        while (f->nodes[id].first_child) id = f->nodes[id].first_child;
        NodeId parent = f->nodes[id].parent;
        tw_batch_destroy(b, entity_of(f, id));
        tw_move_node(f, id, 0, 0);
        id = parent;
    }
}

void tw_forest_on_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    Forest *f = b->context;
    for (int64_t i = 0; i < count; i++) {
        NodeId id = node_of(f, dying[i]);
        if (!is_linked(&f->nodes[id])) continue;
        if (f->on_death == TW_TREE_CASCADE) destroy_descendants(b, f, id);
        while (f->nodes[id].first_child) tw_move_node(f, f->nodes[id].first_child, 0, 0);
        tw_move_node(f, id, 0, 0);
    }
}
