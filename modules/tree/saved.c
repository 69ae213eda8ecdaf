/* A forest as little-endian words, or none if it has no links.
 *
 *     the id of its table           which files of format 1 lack
 *     the count of guests           only if any has a link. The size, modulo 12, tells which of these two are there.
 *     each guest, by handle         slot, generation, table of birth; and then 0, parent, next sibling
 *     each slot, up to the last with a link     generation, parent, next sibling
 *
 * A link is a slot plus one, or a guest's place in this order, from 1 and negated. The other links follow from these.
 */
#include "forest.h"

#define WORD_BYTES 4
#define NODE_BYTES 12
#define NODES_AT_ONCE 512

static void put_word(unsigned char *to, uint32_t word) {
    const unsigned char bytes[] = {word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24};
    memcpy(to, bytes, sizeof bytes);
}

static uint32_t get_word(const unsigned char *from) {
    return from[0] | (uint32_t)from[1] << 8 | (uint32_t)from[2] << 16 | (uint32_t)from[3] << 24;
}

static void write_word(uint32_t word, tw_sink_fn *write, void *sink) {
    unsigned char bytes[WORD_BYTES];
    put_word(bytes, word);
    write(sink, bytes, sizeof bytes);
}

/* Returns how many have a link. */
static uint32_t sort_guests(const Forest *f) {
    uint32_t count = 0;
    for (NodeId number = 1; number < f->guest_room; number++)
        if (is_linked(&f->nodes[-number])) f->guests.sorted[count++] = f->guests.entities[number];
    tw_guests_sort(&f->guests, count);
    return count;
}

TW_INLINE uint32_t saved_link(const Forest *f, uint32_t guests, NodeId id) {
    return id < 0 ? ~tw_guest_rank(&f->guests, guests, entity_of(f, id)) : (uint32_t)id;
}

void tw_forest_save(const void *state, tw_sink_fn *write, void *sink) {
    const Forest *f = state;
    uint32_t guests = sort_guests(f);
    int64_t last = f->node_count - 1;
    while (last && !is_linked(&f->nodes[last])) last--;
    if (last || guests) write_word(f->table.id, write, sink);
    if (guests) write_word(guests, write, sink);
    for (uint32_t i = 0; i < guests; i++) {
        tw_entity guest = f->guests.sorted[i];
        const Node *node = &f->nodes[node_of(f, guest)];
        const uint32_t words[] = {tw_slot_of(guest),
                                  tw_generation_of(guest),
                                  tw_table_of(guest).id,
                                  0,
                                  saved_link(f, guests, node->parent),
                                  saved_link(f, guests, node->next)};
        for (size_t k = 0; k < sizeof words / sizeof *words; k++) write_word(words[k], write, sink);
    }
    for (int64_t id = 1; id <= last;) {
        unsigned char bytes[NODES_AT_ONCE * NODE_BYTES], *to = bytes;
        for (; id <= last && to < bytes + sizeof bytes; id++, to += NODE_BYTES) {
            const Node *node = &f->nodes[id];
            put_word(to, is_linked(node) ? node->generation : 0);
            put_word(to + 4, saved_link(f, guests, node->parent));
            put_word(to + 8, saved_link(f, guests, node->next));
        }
        write(sink, bytes, (size_t)(to - bytes));
    }
}

/* ---- Load. The bytes are not trusted. The nodes that they fill are from `first` to `last`, but for 0. ---- */

static bool read_node(Node *node, NodeId first, NodeId last, const unsigned char *from) {
    node->generation = get_word(from);
    node->parent = (NodeId)get_word(from + 4);
    node->next = (NodeId)get_word(from + 8);
    return node->generation <= TW_MAX_GENERATION && node->parent >= first && node->parent <= last &&
           node->next >= first && node->next <= last;
}

static bool read_guest(Forest *f, const unsigned char *from) {
    uint32_t generation = get_word(from + 4), table = get_word(from + 8);
    tw_entity guest = {(uint64_t)table << 52 | (uint64_t)generation << 32 | get_word(from)};
    if (!table || table > TW_MAX_TABLES || table == f->table.id || generation > TW_MAX_GENERATION) return false;
    return !node_of(f, guest) && tw_enter_node(f, guest);
}

/* False unless siblings share a parent, none follows two others, and each parent has one first child. */
static bool join_siblings(Node *nodes, NodeId first, NodeId last) {
    for (NodeId id = first; id <= last; id++) {
        Node *node = &nodes[id], *next = &nodes[node->next];
        if (!node->next) continue;
        if (!node->parent || next->parent != node->parent || next->previous) return false;
        next->previous = id;
    }
    for (NodeId id = first; id <= last; id++) {
        if (!nodes[id].parent || nodes[id].previous) continue;
        if (nodes[nodes[id].parent].first_child) return false;
        nodes[nodes[id].parent].first_child = id;
    }
    for (NodeId id = first; id <= last; id++)
        if (nodes[id].parent && !nodes[id].next) nodes[nodes[nodes[id].parent].first_child].previous = id;
    return true;
}

/* No root leads to a ring of parents or of siblings. */
static bool has_no_ring(const Node *nodes, NodeId first, NodeId last) {
    int64_t reached = 0;
    for (NodeId root = first; root <= last; root++)
        for (NodeId id = nodes[root].parent ? 0 : root; id; id = next_below(nodes, root, id)) reached++;
    return reached == (int64_t)last - first;
}

/* Fills a forest that has only its world and table, with room for at least `node_count` nodes. */
static bool read_forest(Forest *f, const unsigned char *from, size_t size, int64_t node_count) {
    size_t head = size % NODE_BYTES, records = size / NODE_BYTES;
    if (size && (!head || head % WORD_BYTES || get_word(from) != f->table.id)) return false;
    size_t guests = head > WORD_BYTES ? get_word(from + WORD_BYTES) : 0;
    if (records > TW_MAX_ROWS || guests > records / 2 || (head > WORD_BYTES && !guests)) return false;
    NodeId first = -(NodeId)guests, last = (NodeId)(records - 2 * guests);
    if (!tw_reserve_nodes(f, last < node_count ? node_count : (int64_t)last + 1, 0)) return false;
    from += head;
    for (NodeId id = -1; id >= first; id--, from += (size_t)2 * NODE_BYTES)
        if (!read_guest(f, from) || !read_node(&f->nodes[id], first, last, from + NODE_BYTES)) return false;
    for (NodeId id = 1; id <= last; id++, from += NODE_BYTES)
        if (!read_node(&f->nodes[id], first, last, from)) return false;
    if (!join_siblings(f->nodes, first, last) || !has_no_ring(f->nodes, first, last)) return false;
    for (NodeId id = first; id <= last; id++)
        if (f->nodes[id].parent) f->hash += tw_link_hash(f, id);
    return true;
}

bool tw_forest_load(void *state, const void *bytes, size_t size) {
    Forest *f = state, loaded = {.world = f->world, .table = f->table};
    bool sound = read_forest(&loaded, bytes, size, f->node_count);
    tw_free_nodes(sound ? f : &loaded);
    if (!sound) return false;
    f->nodes = loaded.nodes;
    f->node_count = loaded.node_count;
    f->guest_room = loaded.guest_room;
    f->guests = loaded.guests;
    f->hash = loaded.hash;
    f->levels.built = false;
    return true;
}

/* ---- Migrate ---- */

/* Gives `now` the links of `old`, between the world's handles. False if memory runs out. */
static bool carry_links(Forest *now, const Forest *old, tw_migration *m) {
    for (NodeId id = (NodeId)-old->guest_room; id < old->node_count; id++)
        for (NodeId each = old->nodes[id].first_child; each; each = old->nodes[each].next) {
            tw_entity parent = tw_migrate_handle(m, entity_of(old, id));
            tw_entity child = tw_migrate_handle(m, entity_of(old, each));
            if (tw_is_null(parent) || tw_is_null(child)) {
                tw_migration_lose(m, "it links entities of a table that is not loaded");
                continue;
            }
            NodeId above = tw_enter_node(now, parent), below = tw_enter_node(now, child);
            if (!above || !below) return false;
            tw_move_node(now, below, above, 0);
        }
    return true;
}

static bool migrate_links(const Forest *f, const void *bytes, size_t size, tw_migration *m) {
    Forest old = {.world = f->world, .table = {get_word(bytes)}}, now = {.world = f->world, .table = f->table};
    bool sound =
        read_forest(&old, bytes, size, 1) && tw_reserve_nodes(&now, old.node_count, 0) && carry_links(&now, &old, m);
    if (sound) tw_forest_save(&now, tw_migration_write, m);
    tw_free_nodes(&old);
    tw_free_nodes(&now);
    return sound;
}

bool tw_forest_migrate(const void *state, const void *bytes, size_t size, tw_migration *m) {
    const Forest *f = state;
    size_t head = size % NODE_BYTES;
    if (!size) return true;
    if (head % WORD_BYTES || (head && (!get_word(bytes) || get_word(bytes) > TW_MAX_TABLES))) return false;
    tw_table table = head ? migrated_table(m, (tw_table){get_word(bytes)}) : f->table;
    if (!table.id && head == WORD_BYTES) return true;
    if (table.id != f->table.id || !tw_migration_fills(m, table)) {
        tw_migration_lose(m, "its links are of another table than \"%s\"", f->table_name);
        return true;
    }
    if (head) return migrate_links(f, bytes, size, m);
    write_word(f->table.id, tw_migration_write, m);
    tw_migration_write(m, bytes, size);
    return true;
}
