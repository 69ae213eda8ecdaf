/* The forest by row, in levels that a walk can take one after another.
 *
 * Levels count up from the leaves, and the one invariant is that a parent's is above its children's. So a new entity
 * joins level 0, and a subtree that moves keeps its levels: at most its new ancestors rise. Nothing sinks, and a
 * level's rows lose their order as some leave it, so repairs spend a credit, and when that is gone all is built afresh.
 */
#include "forest.h"

#define AHEAD 16
#define SAME_ROWS 64 /* handles compared at once */

static int64_t pool_room(int64_t room) { return room + room / 2; }

static size_t block_bytes(int64_t room) {
    return (size_t)room * (sizeof(tw_entity) + 6 * sizeof(tw_row) + sizeof(bool)) +
           (size_t)pool_room(room) * sizeof(tw_row);
}

void tw_free_levels(Forest *f) {
    Levels *l = &f->levels;
    if (l->block) tw_world_resize(f->world, l->block, block_bytes(l->room), 0);
    if (l->levels) tw_world_resize(f->world, l->levels, (size_t)l->level_room * sizeof(Level), 0);
}

static bool reserve_rows(Forest *f, int64_t count) {
    Levels *l = &f->levels;
    if (l->block && count <= l->room) return true;
    int64_t room = count + count / 4 + 64;
    void *block = tw_world_resize(f->world, NULL, 0, block_bytes(room));
    if (!block) return false;
    if (l->block) tw_world_resize(f->world, l->block, block_bytes(l->room), 0);
    l->block = l->handles = block;
    l->room = room;
    l->parent = (tw_row *)(l->handles + room);
    l->first_child = l->parent + room;
    l->next_sibling = l->first_child + room;
    l->level_of = l->next_sibling + room;
    l->place_of = l->level_of + room;
    l->pool = l->place_of + room;
    l->touched = (NodeId *)(l->pool + pool_room(room));
    l->parent_elsewhere = (bool *)(l->touched + room);
    return true;
}

static bool reserve_levels(Forest *f, int64_t count) {
    Levels *l = &f->levels;
    if (count <= l->level_room) return true;
    int64_t room = count + count / 2 + 64;
    Level *levels =
        tw_world_resize(f->world, l->levels, (size_t)l->level_room * sizeof(Level), (size_t)room * sizeof(Level));
    if (!levels) return false;
    l->levels = levels;
    l->level_room = room;
    return true;
}

/* The row of this node, or of the first later sibling that has one. */
static tw_row first_row_from(Forest *f, NodeId id) {
    for (; id && f->nodes[id].row == TW_NO_ROW; id = f->nodes[id].next) f->levels.credit--;
    return f->nodes[id].row;
}

/* For a row whose parent has no row: it lives in another table, or is not yet committed. */
static void note_absent_parent(Forest *f, NodeId parent, tw_row row) {
    Levels *l = &f->levels;
    if (parent > 0 && !tw_current_table(f->world, entity_of(f, parent), NULL).id) return;
    if (!l->any_elsewhere) memset(l->parent_elsewhere, false, (size_t)l->room);
    l->any_elsewhere = l->parent_elsewhere[row] = true;
}

static void copy_links(Forest *f, const Node *node, tw_row row) {
    Levels *l = &f->levels;
    tw_row parent = l->parent[row] = f->nodes[node->parent].row;
    l->first_child[row] = first_row_from(f, node->first_child);
    l->next_sibling[row] = parent == TW_NO_ROW ? TW_NO_ROW : first_row_from(f, node->next);
    if (TW_UNLIKELY(l->any_elsewhere)) l->parent_elsewhere[row] = false;
    if (TW_UNLIKELY(parent == TW_NO_ROW && node->parent)) note_absent_parent(f, node->parent, row);
}

static void set_row(Forest *f, tw_entity entity, tw_row row) {
    NodeId id = node_of(f, entity);
    if (id) f->nodes[id].row = row;
}

/* ---- Building afresh ---- */

/* Gives each row the lowest level that it can have, and returns how many levels there are. */
static int64_t find_heights(Levels *l, tw_row count) {
    int32_t *waiting = memset(l->place_of, 0, (size_t)count * sizeof *waiting), top = 0;
    memset(l->level_of, 0, (size_t)count * sizeof *l->level_of);
    for (tw_row row = 0; row < count; row++)
        if (l->parent[row] != TW_NO_ROW) waiting[l->parent[row]]++;
    for (tw_row leaf = 0; leaf < count; leaf++) {
        if (l->first_child[leaf] != TW_NO_ROW) continue;
        for (tw_row row = leaf, parent; (parent = l->parent[row]) != TW_NO_ROW; row = parent) {
            if (l->level_of[parent] <= l->level_of[row]) l->level_of[parent] = l->level_of[row] + 1;
            if (top < l->level_of[parent]) top = l->level_of[parent];
            if (--waiting[parent]) break;
        }
    }
    return (int64_t)top + 1;
}

static void fill_levels(Levels *l, tw_row count) {
    memset(l->levels, 0, (size_t)l->level_count * sizeof(Level));
    for (tw_row row = 0; row < count; row++) l->place_of[row] = l->levels[l->level_of[row]].count++;
    l->pool_used = 0;
    for (Level *level = l->levels + l->level_count; level-- > l->levels;) {
        level->start = l->pool_used;
        level->room = level->count + level->count / 16;
        l->pool_used += level->room;
    }
    for (tw_row row = 0; row < count; row++) l->pool[l->levels[l->level_of[row]].start + l->place_of[row]] = row;
    for (Level *level = l->levels; level < l->levels + l->level_count; level++) {
        const tw_row *rows = l->pool + level->start;
        level->is_range = level->count && rows[level->count - 1] - rows[0] == level->count - 1;
    }
}

static bool rebuild(Forest *f, const tw_entity *handles, tw_row count) {
    Levels *l = &f->levels;
    if (!reserve_rows(f, count)) return false;
    if (count) memcpy(l->handles, handles, (size_t)count * sizeof *handles);
    l->any_elsewhere = false;
    for (int64_t id = -f->guest_room; id < f->node_count; id++) f->nodes[id].row = TW_NO_ROW;
    for (tw_row row = 0; row < count; row++) set_row(f, handles[row], row);
    for (tw_row row = 0; row < count; row++) {
        if (row + AHEAD < count) FETCH(&f->nodes[node_of(f, handles[row + AHEAD])]);
        copy_links(f, &f->nodes[node_of(f, handles[row])], row);
    }
    l->level_count = find_heights(l, count);
    if (!reserve_levels(f, l->level_count)) return false;
    fill_levels(l, count);
    l->links.count = count;
    l->credit = count / 4 + 64;
    return true;
}

/* ---- Repairs. Each returns false if it gives up, and leaves the rest to a rebuild. ---- */

static void leave_level(Levels *l, tw_row row) {
    Level *level = &l->levels[l->level_of[row]];
    tw_row last = l->pool[level->start + --level->count];
    l->pool[level->start + l->place_of[row]] = last;
    l->place_of[last] = l->place_of[row];
    level->is_range = false;
}

static bool join_level(Levels *l, tw_row row, int32_t number) {
    if (--l->credit < 0 || number == l->level_room) return false;
    if (number == l->level_count) l->levels[l->level_count++] = (Level){0};
    Level *level = &l->levels[number];
    if (level->count == level->room) {
        int64_t room = (int64_t)level->room + level->room / 2 + 2;
        if (l->pool_used + room > pool_room(l->room) || room > INT32_MAX) return false;
        memcpy(l->pool + l->pool_used, l->pool + level->start, (size_t)level->count * sizeof *l->pool);
        *level = (Level){l->pool_used, level->count, (int32_t)room, false};
        l->pool_used += room;
    }
    level->is_range = false;
    l->level_of[row] = number;
    l->place_of[row] = level->count;
    l->pool[level->start + level->count++] = row;
    return true;
}

/* The first row from `row` up to `end` whose entity is another than before, or `end`. */
static tw_row next_changed(const Levels *l, const tw_entity *handles, tw_row row, tw_row end) {
    while (row < end && tw_same(l->handles[row], handles[row])) {
        bool skips = row % SAME_ROWS == 0 && end - row >= SAME_ROWS &&
                     !memcmp(l->handles + row, handles + row, SAME_ROWS * sizeof *handles);
        row += skips ? SAME_ROWS : 1;
    }
    return row;
}

static bool arrive(Forest *f, tw_row row, tw_entity entity) {
    Levels *l = &f->levels;
    NodeId id = node_of(f, entity);
    const Node *node = &f->nodes[id];
    l->handles[row] = entity;
    l->parent[row] = l->first_child[row] = l->next_sibling[row] = TW_NO_ROW;
    if (l->any_elsewhere) l->parent_elsewhere[row] = false;
    set_row(f, entity, row);
    if (is_linked(node)) touch(l, id);
    if (node->parent) touch(l, previous_of(f->nodes, id) ? node->previous : node->parent);
    for (NodeId child = node->first_child; child; child = f->nodes[child].next) touch(l, child);
    return l->built && join_level(l, row, 0);
}

static void depart(Forest *f, tw_row row) {
    NodeId id = node_of(f, f->levels.handles[row]);
    Node *node = &f->nodes[id];
    leave_level(&f->levels, row);
    if (node->row != row) return; /* it has arrived in an earlier row */
    node->row = TW_NO_ROW;
    if (is_linked(node)) touch(&f->levels, id);
}

static bool follow_rows(Forest *f, const tw_entity *handles, tw_row count) {
    Levels *l = &f->levels;
    tw_row before = (tw_row)l->links.count, both = count < before ? count : before;
    if (count > l->room) return false;
    for (tw_row row = count; row < before; row++) depart(f, row);
    for (tw_row row = 0; (row = next_changed(l, handles, row, both)) < both; row++) {
        depart(f, row);
        if (!arrive(f, row, handles[row])) return false;
    }
    for (tw_row row = before; row < count; row++)
        if (!arrive(f, row, handles[row])) return false;
    l->links.count = count;
    return l->built;
}

/* Inline, or gcc drops the call as idle. */
TW_INLINE void fetch_touched(const Forest *f, int64_t i) {
    const Levels *l = &f->levels;
    if (i + 2 * AHEAD >= l->touched_count) return;
    FETCH(&f->nodes[l->touched[i + 2 * AHEAD]]);
    const Node *node = &f->nodes[l->touched[i + AHEAD]];
    FETCH(&f->nodes[node->parent]), FETCH(&f->nodes[node->first_child]), FETCH(&f->nodes[node->next]);
    if (node->row == TW_NO_ROW) return;
    FETCH(&l->parent[node->row]), FETCH(&l->first_child[node->row]), FETCH(&l->next_sibling[node->row]);
    FETCH(&l->level_of[node->row]);
}

static void copy_children(Forest *f, NodeId parent) {
    for (NodeId id = f->nodes[parent].first_child; id; id = f->nodes[id].next, f->levels.credit--)
        if (f->nodes[id].row != TW_NO_ROW) copy_links(f, &f->nodes[id], f->nodes[id].row);
}

/* Leaves in `touched` the row, plus one, of each. */
static bool copy_touched(Forest *f) {
    Levels *l = &f->levels;
    for (int64_t i = 0; i < l->touched_count && l->credit >= 0; i++) {
        fetch_touched(f, i);
        NodeId id = l->touched[i];
        if (f->nodes[id].row == TW_NO_ROW) copy_children(f, id);
        /* Whatever leads to a node without a row leads past it. */
        for (; f->nodes[id].row == TW_NO_ROW && f->nodes[id].parent; l->credit--)
            id = previous_of(f->nodes, id) ? f->nodes[id].previous : f->nodes[id].parent;
        tw_row row = f->nodes[id].row;
        if (row != TW_NO_ROW) copy_links(f, &f->nodes[id], row);
        l->touched[i] = row + 1;
    }
    return l->credit >= 0;
}

static bool raise_ancestors(Levels *l) {
    for (int64_t i = 0; i < l->touched_count; i++) {
        tw_row row = l->touched[i] - 1, parent;
        for (; row != TW_NO_ROW && (parent = l->parent[row]) != TW_NO_ROW; row = parent) {
            if (l->level_of[parent] > l->level_of[row]) break;
            leave_level(l, parent);
            if (!join_level(l, parent, l->level_of[row] + 1)) return false;
        }
    }
    return true;
}

static bool update(tw_batch *b, Forest *f, uint64_t table_version) {
    Levels *l = &f->levels;
    bool moved = l->table_version != table_version;
    if (l->built && !moved && !l->touched_count) return true;
    const tw_entity *handles = tw_lookup_entities(b, f->table_name);
    tw_row count = (tw_row)tw_batch_rows(b, f->table_name);
    if (count && tw_is_null(handles[0])) return false; /* checked mode had no memory for its copy */
    bool repaired = l->built && (!moved || follow_rows(f, handles, count)) && copy_touched(f) && raise_ancestors(l);
    l->built = repaired || rebuild(f, handles, count);
    l->touched_count = 0;
    l->table_version = table_version;
    l->links = (tw_family_rows){.count = l->links.count,
                                .parent = l->parent,
                                .first_child = l->first_child,
                                .next_sibling = l->next_sibling,
                                .table = f->table,
                                .version = l->links.version + 1,
                                .parent_elsewhere = l->any_elsewhere ? l->parent_elsewhere : NULL};
    return l->built;
}

const Levels *tw_current_levels(tw_batch *b, const char *tree) {
    /* Readers change only what is derived, and only the first of them finds anything to change. */
    Forest *f = (Forest *)tw_read_module(b, tree, TREE_KIND);
    uint64_t table_version = f ? tw_table_version(b, f->table_name) : 0;
    if (!table_version) return NULL;
    while (atomic_exchange_explicit(&f->levels.updating, true, memory_order_acquire)) continue;
    bool current = update(b, f, table_version);
    atomic_store_explicit(&f->levels.updating, false, memory_order_release);
    if (!current) tw_fail_with(b, TW_ERR_MEMORY, "tree \"%s\": out of memory for its levels", f->name);
    return current ? &f->levels : NULL;
}
