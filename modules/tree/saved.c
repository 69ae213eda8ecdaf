/* A forest as little-endian words, or none if it has no links. The first is its table's id, which files of format 1
 * lack. Each node up to the last that has a link is three more: its generation, its parent and its next sibling. The
 * other links follow from those. */
#include "forest.h"

#define TABLE_BYTES 4
#define NODE_BYTES 12
#define NODES_AT_ONCE 512

static void put_word(unsigned char *to, uint32_t word) {
    const unsigned char bytes[] = {word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24};
    memcpy(to, bytes, sizeof bytes);
}

static uint32_t get_word(const unsigned char *from) {
    return from[0] | (uint32_t)from[1] << 8 | (uint32_t)from[2] << 16 | (uint32_t)from[3] << 24;
}

static void write_table(const Forest *f, tw_sink_fn *write, void *sink) {
    unsigned char bytes[TABLE_BYTES];
    put_word(bytes, f->table.id);
    write(sink, bytes, sizeof bytes);
}

void tw_forest_save(const void *state, tw_sink_fn *write, void *sink) {
    const Forest *f = state;
    int64_t last = f->node_count - 1;
    while (last && !is_linked(&f->nodes[last])) last--;
    if (last) write_table(f, write, sink);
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
    if (size && (size % NODE_BYTES != TABLE_BYTES || get_word(bytes) != f->table.id)) return false;
    if (size / NODE_BYTES > TW_MAX_ROWS) return false;
    const unsigned char *saved = (const unsigned char *)bytes + size % NODE_BYTES;
    NodeId last = (NodeId)(size / NODE_BYTES);
    int64_t count = last < f->node_count ? f->node_count : (int64_t)last + 1;
    Node *nodes = tw_new_nodes(f->world, count);
    if (!nodes) return false;
    if (!read_nodes(nodes, last, saved) || !join_siblings(nodes, last) || !has_no_ring(nodes, last)) {
        tw_world_resize(f->world, nodes, (size_t)count * sizeof *nodes, 0);
        return false;
    }
    tw_replace_nodes(f, nodes, count);
    f->hash = 0;
    for (NodeId id = 1; id <= last; id++)
        if (nodes[id].parent) f->hash += tw_link_hash(nodes, id);
    return true;
}

/* Links go by slot, so they stay as they are if their entities come to the tree's own table. */
bool tw_forest_migrate(const void *state, const void *bytes, size_t size, tw_migration *m) {
    const Forest *f = state;
    size_t head = size % NODE_BYTES;
    if (!size) return true;
    if (head && (head != TABLE_BYTES || get_word(bytes) > TW_MAX_TABLES)) return false;
    bool same_table = tw_migration_fills(m, f->table);
    if (head) {
        tw_entity any = tw_migrate_handle(m, (tw_entity){(uint64_t)get_word(bytes) << 52 | (uint64_t)1 << 32});
        if (tw_is_null(any)) return true;
        same_table = tw_table_of(any).id == f->table.id;
    }
    if (!same_table) {
        tw_migration_lose(m, "its links are of another table than \"%s\"", f->table_name);
        return true;
    }
    write_table(f, tw_migration_write, m);
    tw_migration_write(m, (const char *)bytes + head, size - head);
    return true;
}
