/* The links themselves: moving a node, finding cycles, and the deaths and moves of entities. */
#include "forest.h"

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 32) * 0x9E3779B97F4A7C15u;
    x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9u;
    return x ^ x >> 32;
}

/* A guest's number is not state, so a link that has one goes by handles. */
static uint64_t hash_by_handles(const Forest *f, NodeId id) {
    const NodeId ids[] = {id, f->nodes[id].parent, f->nodes[id].next};
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) hash = mix(hash + entity_of(f, ids[i]).bits);
    return hash;
}

uint64_t tw_link_hash(const Forest *f, NodeId id) {
    const Node *node = &f->nodes[id];
    if (TW_UNLIKELY((id | node->parent | node->next) < 0)) return hash_by_handles(f, id);
    uint64_t generations = (uint64_t)node->generation << 32 | f->nodes[node->parent].generation;
    return mix(mix(mix((uint64_t)id << 32 | (uint32_t)node->parent) + generations) + (uint32_t)node->next);
}

static size_t node_bytes(const Forest *f) { return (size_t)(f->guest_room + f->node_count) * sizeof(Node); }

bool tw_reserve_nodes(Forest *f, int64_t node_count, int64_t guest_room) {
    if (node_count <= f->node_count && guest_room <= f->guest_room) return true;
    if (node_count < f->node_count) node_count = f->node_count;
    if (guest_room < f->guest_room) guest_room = f->guest_room;
    int64_t count = guest_room + node_count;
    if ((uint64_t)count > SIZE_MAX / sizeof(Node)) return false;
    Node *block = tw_world_resize(f->world, NULL, 0, (size_t)count * sizeof *block);
    if (!block) return false;
    for (int64_t i = 0; i < count; i++) block[i] = (Node){.row = TW_NO_ROW};
    if (f->nodes) {
        memcpy(block + guest_room - f->guest_room, f->nodes - f->guest_room, node_bytes(f));
        tw_world_resize(f->world, f->nodes - f->guest_room, node_bytes(f), 0);
    }
    f->nodes = block + guest_room;
    f->node_count = node_count;
    f->guest_room = guest_room;
    f->levels.built = false;
    return true;
}

void tw_free_nodes(Forest *f) {
    if (f->nodes) tw_world_resize(f->world, f->nodes - f->guest_room, node_bytes(f), 0);
    tw_guests_free(f->world, &f->guests);
}

/* If the levels have yet to see it in its present row, they will tell the node when they do. */
static NodeId enter_guest(Forest *f, tw_entity entity) {
    if (!tw_guests_reserve(f->world, &f->guests) || !tw_reserve_nodes(f, 1, f->guests.room)) return 0;
    NodeId id = -(NodeId)tw_guests_add(&f->guests, entity);
    const Levels *l = &f->levels;
    tw_row row = TW_NO_ROW;
    if (l->built) tw_current_table(f->world, entity, &row);
    bool seen = row != TW_NO_ROW && row < l->links.count && tw_same(l->handles[row], entity);
    f->nodes[id].row = seen ? row : TW_NO_ROW;
    return id;
}

NodeId tw_enter_node(Forest *f, tw_entity entity) {
    NodeId id = node_of(f, entity);
    if (TW_UNLIKELY(!id)) {
        if (tw_table_of(entity).id != f->table.id) return enter_guest(f, entity);
        id = (NodeId)tw_slot_of(entity) + 1;
        int64_t count = (int64_t)id + id / 2 + 64;
        if (!tw_reserve_nodes(f, count < INT32_MAX ? count : INT32_MAX, 0)) return 0;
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
    f->hash -= tw_link_hash(f, id);
    f->nodes[id].next = next;
    f->hash += tw_link_hash(f, id);
    touch(&f->levels, id);
}

static void set_first_child(Forest *f, NodeId id, NodeId child) {
    f->nodes[id].first_child = child;
    touch(&f->levels, id);
}

static void unlink_node(Forest *f, NodeId id) {
    Node *nodes = f->nodes, *node = &nodes[id];
    NodeId first = nodes[node->parent].first_child;
    f->hash -= tw_link_hash(f, id);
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
    f->hash += tw_link_hash(f, id);
}

void tw_move_node(Forest *f, NodeId id, NodeId parent, NodeId next) {
    if (f->nodes[id].parent) unlink_node(f, id);
    if (parent) link_node(f, id, parent, next);
    touch(&f->levels, id);
    f->version++;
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
        if (is_linked(&f->nodes[id])) {
            if (f->on_death == TW_TREE_CASCADE) destroy_descendants(b, f, id);
            while (f->nodes[id].first_child) tw_move_node(f, f->nodes[id].first_child, 0, 0);
            tw_move_node(f, id, 0, 0);
        }
        if (id >= 0) continue;
        f->nodes[id].row = TW_NO_ROW;
        tw_guests_remove(&f->guests, (uint32_t)-id);
    }
}

/* The links stay. The levels see most moves in the rows, but not that of an entity whose row they have never seen. */
void tw_forest_on_moves(tw_batch *b, int64_t count, const tw_moved *moves) {
    Forest *f = b->context;
    for (int64_t i = 0; i < count; i++) {
        NodeId id = moves[i].from.id == f->table.id ? node_of(f, moves[i].entity) : 0;
        if (f->nodes[id].first_child) touch(&f->levels, id);
    }
}
