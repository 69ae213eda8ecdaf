/* The nodes, the lists of the cells, and the counts that find an empty one. */
#include "places.h"

#define MOST_NODES ((uint32_t)1 << 31)
#define TABLE_SHIFT 52 /* in a handle */
#define BYTES_A_NODE (sizeof(Node) + 2 * sizeof(uint32_t))

static size_t blocks_of(const Lattice *s, int level) { return ((size_t)s->info.cells >> shift_of(level)) + 1; }

/* The new elements are zero. NULL, with the old block left as it was, if memory runs out. */
OUT_OF_LINE static void *grow(const Lattice *s, void *block, size_t old_count, size_t count, size_t size) {
    char *grown = count <= SIZE_MAX / size ? tw_world_resize(s->world, block, old_count * size, count * size) : NULL;
    if (grown) memset(grown + old_count * size, 0, (count - old_count) * size);
    return grown;
}

static void release(const Lattice *s, void *block, size_t count, size_t size) {
    if (block) tw_world_resize(s->world, block, count * size, 0);
}

/* The two lists lie after the nodes, in their block. */
OUT_OF_LINE static bool grow_nodes(Lattice *s) {
    const size_t old_room = s->node_room, room = old_room ? 2 * old_room : 64;
    Node *nodes = old_room < MOST_NODES ? grow(s, old_room ? s->nodes : NULL, old_room, room, BYTES_A_NODE) : NULL;
    if (!nodes) return false;
    uint32_t *old_lists = (uint32_t *)(nodes + old_room), *lists = (uint32_t *)(nodes + room);
    s->moved.items = memcpy(lists, old_lists, s->moved.count * sizeof *lists);
    s->waiting.items = memcpy(lists + room, old_lists + old_room, s->waiting.count * sizeof *lists);
    memset(old_lists, 0, 2 * old_room * sizeof *lists);
    s->nodes = nodes;
    s->node_room = (uint32_t)room;
    return true;
}

bool tw_places_start(Lattice *s) {
    do {
        if (!(s->taken[s->levels] = grow(s, NULL, 0, blocks_of(s, s->levels), sizeof(int32_t)))) return false;
    } while (blocks_of(s, s->levels++) > MOST_TOP_BLOCKS);
    if (s->info.single && !(s->occupants = grow(s, NULL, 0, (size_t)s->info.cells, sizeof(tw_entity)))) return false;
    s->node_count = 1;
    s->cells = grow(s, NULL, 0, (size_t)s->info.cells, sizeof(Cell));
    return s->cells && grow_nodes(s);
}

void tw_places_free(Lattice *s) {
    for (int level = 0; level < s->levels; level++) release(s, s->taken[level], blocks_of(s, level), sizeof(int32_t));
    for (size_t i = 0; i < s->births_room; i++) release(s, s->births[i].by_slot, s->births[i].room, sizeof(uint32_t));
    release(s, s->births, s->births_room, sizeof(Births));
    release(s, s->occupants, (size_t)s->info.cells, sizeof(tw_entity));
    release(s, s->cells, (size_t)s->info.cells, sizeof(Cell));
    if (s->node_room) release(s, s->nodes, s->node_room, BYTES_A_NODE);
}

/* No entity has a handle of generation 0, so the key of one is never a `random_key` field's. */
uint64_t tw_key_mask_of(const tw_world *w, tw_table table) {
    const tw_entity nobody = {(uint64_t)table.id << TABLE_SHIFT};
    return tw_entity_key(w, nobody) ^ nobody.bits;
}

/* Where the number of the entity's node belongs; NULL if memory runs out. */
static uint32_t *reserve_slot(Lattice *s, tw_entity entity) {
    const size_t table = tw_table_of(entity).id, slot = tw_slot_of(entity);
    if (table >= s->births_room) {
        Births *grown = grow(s, s->births, s->births_room, table + 1, sizeof(Births));
        if (!grown) return NULL;
        s->births = grown;
        s->births_room = table + 1;
    }
    Births *births = &s->births[table];
    if (slot >= births->room) {
        uint32_t *grown = grow(s, births->by_slot, births->room, slot + slot / 2 + 64, sizeof(uint32_t));
        if (!grown) return NULL;
        *births = (Births){grown, slot + slot / 2 + 64, tw_key_mask_of(s->world, tw_table_of(entity))};
    }
    return &births->by_slot[slot];
}

uint32_t tw_places_add(Lattice *s, tw_entity entity, tw_table table) {
    uint32_t *slot = reserve_slot(s, entity);
    if (!slot) return 0;
    if (*slot) tw_places_drop(s, *slot); /* its entity has died, since the slot has been given again */
    if (!s->first_free && s->node_count == s->node_room && !grow_nodes(s)) return 0;
    const uint32_t number = s->first_free ? s->first_free : s->node_count++;
    Node *node = &s->nodes[number];
    s->first_free = node->next;
    *node = (Node){entity, TW_NO_CELL, UNKNOWN, 0, 0, table.id, (node->flags & (QUEUED | WAITING)) | NO_ROW};
    make_wait(s, number);
    return *slot = number;
}

void tw_places_drop(Lattice *s, uint32_t node) {
    unlink_node(s, node);
    Node *own = &s->nodes[node];
    s->births[tw_table_of(own->entity).id].by_slot[tw_slot_of(own->entity)] = 0;
    *own = (Node){
        .cell = TW_NO_CELL, .shown = TW_NO_CELL, .next = s->first_free, .flags = own->flags & (QUEUED | WAITING)};
    s->first_free = node;
}

/* The last block counts cells past the end as empty, but those come after every rank that may be asked for. */
tw_cell tw_places_empty_cell(const Lattice *s, int32_t rank) {
    tw_cell cell = 0;
    for (int level = s->levels; level-- > 0;) {
        const int32_t size = (int32_t)1 << shift_of(level);
        for (int32_t empty; (empty = size - s->taken[level][cell >> shift_of(level)]) <= rank; cell += size)
            rank -= empty;
    }
    while (s->cells[cell].count || rank-- > 0) cell++;
    return cell;
}
