/* See index.h. */
#include "index.h"

#define BLOCK_ROWS 64 /* that are compared at once */
#define BYTES_A_ROW (sizeof(Node) + sizeof(tw_entity) + sizeof(bool))

/* A bijection, so no two nodes tie. */
static uint32_t priority(uint32_t node) {
    node = (node ^ node >> 16) * 0x85EBCA6Bu;
    node = (node ^ node >> 13) * 0xC2B2AE35u;
    return node ^ node >> 16;
}

/* Parts a tree into the nodes below `node` and those above it. */
static void split(Node *nodes, uint32_t tree, uint32_t node, uint32_t *below, uint32_t *above) {
    if (!tree) {
        *below = *above = 0;
        return;
    }
    Node *top = &nodes[tree];
    if (tree < node) {
        *below = tree;
        split(nodes, top->right, node, &top->right, above);
    } else {
        *above = tree;
        split(nodes, top->left, node, below, &top->left);
    }
    top->size = nodes[top->left].size + nodes[top->right].size + 1;
}

static void merge(Node *nodes, uint32_t *link, uint32_t below, uint32_t above) {
    while (below && above) {
        uint32_t size = nodes[below].size + nodes[above].size;
        bool low = priority(below) > priority(above);
        Node *top = &nodes[ *link = low ? below : above];
        top->size = size;
        link = low ? &top->right : &top->left;
        *(low ? &below : &above) = *link;
    }
    *link = below | above;
}

/* The link of the members' list that leads to `node`, or would. */
static uint32_t *list_link(Node *nodes, Group *group, uint32_t node) {
    uint32_t *link = &group->first;
    for (uint32_t at = group->root; at; at = at < node ? nodes[at].right : nodes[at].left)
        if (at < node) link = &nodes[at].next;
    return link;
}

static void join(Index *x, int64_t row) {
    uint64_t key = key_at(x->info.type, x->keys, row);
    if (!x->present[row] || (!key && (x->info.type == TW_ENTITY || x->info.type == TW_SYMBOL))) return;
    Node *nodes = x->nodes;
    Group *group = group_of(x, key);
    x->info.groups += !group->root;
    group->key = key;
    uint32_t node = (uint32_t)row + 1, *link = list_link(nodes, group, node);
    nodes[node].next = *link;
    *link = node;
    for (link = &group->root; *link && priority(*link) > priority(node);) {
        nodes[*link].size++;
        link = *link < node ? &nodes[*link].right : &nodes[*link].left;
    }
    nodes[node].size = nodes[*link].size + 1;
    split(nodes, *link, node, &nodes[node].left, &nodes[node].right);
    *link = node;
}

/* Later groups of the same run move back, so that a search can stop at the first free bucket. */
static void free_bucket(Index *x, size_t hole) {
    size_t mask = x->bucket_count - 1;
    for (size_t at = (hole + 1) & mask; x->buckets[at].root; at = (at + 1) & mask) {
        if (((at - home_of(x, x->buckets[at].key)) & mask) < ((at - hole) & mask)) continue;
        x->buckets[hole] = x->buckets[at];
        hole = at;
    }
    x->buckets[hole] = (Group){0};
    x->info.groups--;
}

static void leave(Index *x, int64_t row) {
    Node *nodes = x->nodes;
    uint32_t node = (uint32_t)row + 1;
    if (!nodes[node].size) return;
    Group *group = group_of(x, key_at(x->info.type, x->keys, row));
    *list_link(nodes, group, node) = nodes[node].next;
    uint32_t *link = &group->root;
    for (; *link != node; link = *link < node ? &nodes[*link].right : &nodes[*link].left) nodes[*link].size--;
    merge(nodes, link, nodes[node].left, nodes[node].right);
    nodes[node].size = 0;
    if (!group->root) free_bucket(x, (size_t)(group - x->buckets));
}

static void *zeroed(tw_world *w, uint64_t bytes) {
    void *block = (size_t)bytes == bytes ? tw_world_resize(w, NULL, 0, (size_t)bytes) : NULL;
    return block ? memset(block, 0, (size_t)bytes) : NULL;
}

bool tw_members_reserve_group(Index *x) {
    if ((size_t)x->info.groups < x->bucket_count / 2) return true;
    size_t old_count = x->bucket_count, count = old_count ? 2 * old_count : 16;
    Group *old = x->buckets, *buckets = zeroed(x->world, (uint64_t)count * sizeof *buckets);
    if (!buckets) return false;
    x->buckets = buckets;
    x->bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].root) *group_of(x, old[i].key) = old[i];
    if (old) tw_world_resize(x->world, old, old_count * sizeof *old, 0);
    return true;
}

static uint64_t bytes_for(const Index *x, int64_t room) {
    return sizeof(Node) + (uint64_t)room * (BYTES_A_ROW + x->width);
}

/* One block holds the four arrays. */
static bool reserve_rows(Index *x, int64_t rows) {
    if (x->nodes && rows <= x->room) return true;
    int64_t room = rows + rows / 2 + BLOCK_ROWS;
    Node *nodes = zeroed(x->world, bytes_for(x, room));
    if (!nodes) return false;
    tw_entity *entities = (tw_entity *)(nodes + room + 1);
    char *keys = (char *)(entities + room);
    bool *present = (bool *)(keys + (size_t)room * x->width);
    if (x->nodes) {
        size_t used = (size_t)x->info.rows;
        memcpy(nodes, x->nodes, (used + 1) * sizeof *nodes);
        memcpy(entities, x->entities, used * sizeof *entities);
        memcpy(keys, x->keys, used * x->width);
        memcpy(present, x->present, used);
        tw_world_resize(x->world, x->nodes, (size_t)bytes_for(x, x->room), 0);
    }
    x->nodes = nodes, x->entities = entities, x->keys = keys, x->present = present, x->room = room;
    return true;
}

static bool set_row(Index *x, int64_t row, uint64_t key, bool present) {
    if (!tw_members_reserve_group(x)) return false;
    leave(x, row);
    put_key(x->width, x->keys, row, key);
    x->present[row] = present;
    join(x, row);
    return true;
}

void tw_members_move(Index *x, tw_row row, uint64_t key) { set_row(x, row, key, true); }

static bool update_block(Index *x, int64_t first, int64_t end, const char *keys, const bool *present) {
    size_t at = (size_t)first * x->width, count = (size_t)(end - first);
    if (memcmp(x->keys + at, keys + at, count * x->width) == 0 &&
        (!present || memcmp(x->present + first, present + first, count) == 0))
        return true;
    for (int64_t row = first; row < end; row++) {
        uint64_t key = key_at(x->info.type, keys, row);
        bool has = !present || present[row];
        if ((key != key_at(x->info.type, x->keys, row) || has != x->present[row]) && !set_row(x, row, key, has))
            return false;
    }
    return true;
}

bool tw_members_update(Index *x, int64_t rows, const char *keys, const bool *present, const tw_entity *entities) {
    if (!reserve_rows(x, rows) || !tw_members_reserve_group(x)) return false;
    while (x->info.rows > rows) leave(x, --x->info.rows);
    for (int64_t first = 0; first < x->info.rows; first += BLOCK_ROWS)
        if (!update_block(x, first, first + BLOCK_ROWS < x->info.rows ? first + BLOCK_ROWS : x->info.rows, keys,
                          present))
            return false;
    for (int64_t row = x->info.rows; row < rows; x->info.rows = ++row)
        if (!set_row(x, row, key_at(x->info.type, keys, row), !present || present[row])) return false;
    if (entities && rows) memcpy(x->entities, entities, (size_t)rows * sizeof *entities);
    return true;
}

uint32_t tw_members_select(const Index *x, const Group *group, uint32_t rank) {
    for (uint32_t at = group->root;;) {
        uint32_t before = x->nodes[x->nodes[at].left].size;
        if (rank == before) return at;
        at = rank < before ? x->nodes[at].left : x->nodes[at].right;
        if (rank > before) rank -= before + 1;
    }
}

void tw_members_free(Index *x) {
    if (x->nodes) tw_world_resize(x->world, x->nodes, (size_t)bytes_for(x, x->room), 0);
    if (x->buckets) tw_world_resize(x->world, x->buckets, x->bucket_count * sizeof *x->buckets, 0);
}
