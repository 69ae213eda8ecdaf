/* A forest as bytes. Each node up to the last that has a link is three little-endian words: its generation, its parent
 * and its next sibling. The other links follow from those. */
#include "forest.h"

#define NODE_BYTES 12
#define NODES_AT_ONCE 512

static void put_word(unsigned char *to, uint32_t word) {
    const unsigned char bytes[] = {word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24};
    memcpy(to, bytes, sizeof bytes);
}

static uint32_t get_word(const unsigned char *from) {
    return from[0] | (uint32_t)from[1] << 8 | (uint32_t)from[2] << 16 | (uint32_t)from[3] << 24;
}

void tw_forest_save(const void *state, tw_sink_fn *write, void *sink) {
    const Forest *f = state;
    int64_t last = f->node_count - 1;
    while (last && !is_linked(&f->nodes[last])) last--;
    for (int64_t id = 1; id <= last;) {
        unsigned char bytes[NODES_AT_ONCE * NODE_BYTES], *to = bytes;
        for (; id <= last && to < bytes + sizeof bytes; id++, to += NODE_BYTES) {
            const Node *node = &f->nodes[id];
            put_word(to, is_linked(node) ? node->generation : 0);
            put_word(to + 4, node->parent);
            put_word(to + 8, node->next);
        }
        write(sink, bytes, (size_t)(to - bytes));
    }
}

static bool read_nodes(Node *nodes, NodeId last, const unsigned char *from) {
    for (NodeId id = 1; id <= last; id++, from += NODE_BYTES) {
        Node *node = &nodes[id];
        node->generation = get_word(from);
        node->parent = get_word(from + 4);
        node->next = get_word(from + 8);
        if (node->generation > TW_MAX_GENERATION || node->parent > last || node->next > last) return false;
    }
    return true;
}

/* False unless siblings share a parent, none follows two others, and each parent has one first child. */
static bool join_siblings(Node *nodes, NodeId last) {
    for (NodeId id = 1; id <= last; id++) {
        Node *node = &nodes[id], *next = &nodes[node->next];
        if (!node->next) continue;
        if (!node->parent || next->parent != node->parent || next->previous) return false;
        next->previous = id;
    }
    for (NodeId id = 1; id <= last; id++) {
        if (!nodes[id].parent || nodes[id].previous) continue;
        if (nodes[nodes[id].parent].first_child) return false;
        nodes[nodes[id].parent].first_child = id;
    }
    for (NodeId id = 1; id <= last; id++)
        if (nodes[id].parent && !nodes[id].next) nodes[nodes[nodes[id].parent].first_child].previous = id;
    return true;
}

/* No root leads to a ring of parents or of siblings. */
static bool has_no_ring(const Node *nodes, NodeId last) {
    NodeId reached = 0;
    for (NodeId root = 1; root <= last; root++)
        for (NodeId id = nodes[root].parent ? 0 : root; id; id = next_below(nodes, root, id)) reached++;
    return reached == last;
}

bool tw_forest_load(void *state, const void *bytes, size_t size) {
    Forest *f = state;
    if (size % NODE_BYTES || size / NODE_BYTES > TW_MAX_ROWS) return false;
    NodeId last = (NodeId)(size / NODE_BYTES);
    int64_t count = last < f->node_count ? f->node_count : (int64_t)last + 1;
    Node *nodes = tw_new_nodes(f->world, count);
    if (!nodes) return false;
    if (!read_nodes(nodes, last, bytes) || !join_siblings(nodes, last) || !has_no_ring(nodes, last)) {
        tw_world_resize(f->world, nodes, (size_t)count * sizeof *nodes, 0);
        return false;
    }
    tw_replace_nodes(f, nodes, count);
    f->hash = 0;
    for (NodeId id = 1; id <= last; id++)
        if (nodes[id].parent) f->hash += tw_link_hash(nodes, id);
    return true;
}
