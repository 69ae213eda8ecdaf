/* A lattice in one region of a split world. It has the whole lattice's shape and no index, so every call about entities
 * takes the long way, which leads here. The index is of the region's window, with a node for each row, copies included.
 * It is made anew whenever the rows have changed.
 *
 * Other regions hear of a move at the commit, so a system that moves cannot ask who is where. */
#include "look.h"
#include "places.h"
#include "window.h"

#include <stdio.h>
#include <tickwork/host.h>
#include <tickwork/reflect.h>

/* Of an entity that has no row yet. */
typedef struct Newborn {
    tw_entity entity;
    tw_cell cell;
    bool follows_original; /* a clone, whose own move counts for more */
} Newborn;

typedef struct Part {
    Window window;
    Lattice index;         /* a node's `cell` is the window's, and its `shown` the lattice's */
    uint32_t *first_nodes; /* by table id: that of row 0, or 0 if it is not on the lattice */
    uint64_t deaths_heard;
    uint32_t misplaced; /* the first such node, or 0 */
    bool has_moves;
    Newborn *newborn;
    size_t newborn_count, newborn_room;
} Part;

/* Makes room for `count` in all. NULL, with the block left as it was, if memory runs out. */
static void *reserve(const Lattice *s, void *block, size_t *room, size_t count, size_t size) {
    if (count <= *room) return block;
    void *grown = count < INT32_MAX / size ? tw_world_resize(s->world, block, *room * size, 2 * count * size) : NULL;
    if (grown) *room = 2 * count;
    return grown;
}

/* ---- The index ---- */

static void forget_all(Lattice *s) {
    Part *part = s->part;
    Lattice *index = &part->index;
    for (uint32_t number = 1; number < index->node_count; number++)
        if (index->nodes[number].flags & LINKED) index->cells[index->nodes[number].cell] = (Cell){0};
    memset(part->first_nodes, 0, index->births_room * sizeof *part->first_nodes);
    index->node_count = 1;
    part->misplaced = 0;
}

static bool add_rows(void *state, tw_table table, int64_t count, const tw_entity *entities, const void *values) {
    Lattice *s = state;
    Part *part = s->part;
    Lattice *index = &part->index;
    if (!holds_table(s, table)) return true;
    size_t room = index->node_room;
    Node *nodes = reserve(s, index->nodes, &room, index->node_count + (size_t)count, sizeof *nodes);
    if (!nodes) return false;
    index->nodes = nodes;
    index->node_room = (uint32_t)room;
    if (!part->first_nodes[table.id]) part->first_nodes[table.id] = index->node_count;
    for (int64_t i = 0; i < count; i++) {
        const int32_t *at = (const int32_t *)values + i * s->info.axes;
        const uint32_t number = index->node_count++;
        const tw_cell shown = cell_at(s, at);
        const tw_coordinates place = {at[0], at[1], s->info.axes > 2 ? at[2] : 0};
        const tw_cell cell = shown < 0 ? TW_NO_CELL : cell_in_window(&part->window, place, 0);
        nodes[number] = (Node){entities[i], cell, shown, 0, 0, table.id, tw_is_null(entities[i]) ? KILLED : 0};
        if (nodes[number].flags) continue;
        const bool is_taken = s->info.single && cell != TW_NO_CELL && index->cells[cell].count;
        if (!part->misplaced && (shown == OUTSIDE || is_taken)) part->misplaced = number;
        if (cell == TW_NO_CELL || is_taken) continue;
        nodes[number].flags = LINKED;
        join_cell(nodes, &index->cells[cell], number);
    }
    return true;
}

/* 0 unless it has a row in one of the lattice's tables. */
static uint32_t node_here(const Lattice *s, tw_entity entity, tw_row *row) {
    const uint32_t table = tw_current_table(s->world, entity, row).id;
    return table < s->part->index.births_room && s->part->first_nodes[table]
               ? s->part->first_nodes[table] + (uint32_t)*row
               : 0;
}

/* A region runs one system at a time, so a reader may do this too. With `known`, the index has none of them. */
static void hear_deaths(const Lattice *s, bool known) {
    Lattice *index = &s->part->index;
    for (int32_t i = 0; i < s->info.table_count; i++) {
        const tw_entity *killed;
        const int64_t count = tw_pending_deaths(s->world, s->info.tables[i], &killed);
        for (int64_t k = s->deaths_heard[i]; !known && k < count; k++) {
            const uint32_t number = node_here(s, killed[k], &(tw_row){0});
            Node *node = &index->nodes[number];
            if (node->flags & LINKED) leave_cell(index->nodes, &index->cells[node->cell], number);
            if (number) node->flags = (node->flags & QUEUED) | KILLED;
        }
        s->deaths_heard[i] = count;
    }
    s->part->deaths_heard = s->deaths->count;
}

static Lattice *fresh_index(const Lattice *s) {
    if (s->part->deaths_heard != s->deaths->count) hear_deaths(s, false);
    return &s->part->index;
}

/* ---- Questions ---- */

tw_status tw_refuse_in_region(const tw_lattice *l, const char *what, const char *way_out) {
    Lattice *s = l->state;
    (void)snprintf(s->error, sizeof s->error, "lattice \"%s\" is split into regions, so a system cannot %s; %s",
                   s->name, what, way_out);
    tw_fail_with(l->batch, TW_ERR_UNSUPPORTED, "%s", s->error);
    return TW_ERR_UNSUPPORTED;
}

Look tw_look_in_region(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except) {
    const Lattice *s = l->state;
    if (l->writes) {
        tw_refuse_in_region(l, "both move on it and ask who is where",
                            "ask in one that only reads it, and have that write the positions");
        return (Look){0};
    }
    if (!is_cell(&s->info, cell) || radius < 0) return (Look){0};
    const tw_coordinates at = coordinates_of(&s->info, cell);
    const tw_cell own = cell_in_window(&s->part->window, at, radius);
    if (own != TW_NO_CELL) return (Look){fresh_index(s), table.id, except, NULL, own - cell};
    tw_fail_with(l->batch, TW_ERR_UNSUPPORTED,
                 "lattice \"%s\": a radius of %d around (%d, %d, %d) leads over the reach of %g from its region; raise "
                 "the reach, or look less far",
                 s->name, radius, at.x, at.y, at.z, tw_batch_region(l->batch)->reach);
    return (Look){0};
}

static const Newborn *find_newborn(const Part *part, tw_entity entity) {
    for (size_t i = part->newborn_count; i-- > 0;)
        if (tw_same(part->newborn[i].entity, entity)) return &part->newborn[i];
    return NULL;
}

tw_cell tw_cell_in_region(const tw_lattice *l, tw_entity entity, bool *has_moved) {
    const Lattice *s = l->state, *index = fresh_index(s);
    const uint32_t number = node_here(s, entity, &(tw_row){0});
    const Newborn *newborn = number ? NULL : find_newborn(s->part, entity);
    *has_moved = newborn || index->nodes[number].flags & QUEUED;
    if (newborn) return tw_batch_alive(l->batch, entity) ? newborn->cell : TW_NO_CELL;
    return index->nodes[number].flags & KILLED ? TW_NO_CELL : index->nodes[number].shown;
}

/* ---- Moves ---- */

static bool add_newborn(const Lattice *s, Newborn newborn) {
    Part *part = s->part;
    Newborn *list = reserve(s, part->newborn, &part->newborn_room, part->newborn_count + 1, sizeof *list);
    if (list) (part->newborn = list)[part->newborn_count++] = newborn;
    return list != NULL;
}

tw_status tw_check_mover_in_region(const tw_lattice *l, tw_entity entity, uint32_t *node) {
    const Lattice *s = l->state, *index = fresh_index(s);
    tw_row row;
    if (s->info.single)
        return tw_refuse_in_region(l, "know which single cells are free",
                                   "claim the cell, and have the winner write its position");
    *node = node_here(s, entity, &row);
    if (index->nodes[*node].flags & KILLED) *node = 0;
    if (!*node || row < tw_own_rows(l->batch, (tw_table){index->nodes[*node].table})) return TW_OK;
    return tw_refuse_in_region(l, "move an entity of another region", "let each entity move itself");
}

tw_status tw_move_in_region(const tw_lattice *l, tw_entity entity, uint32_t node, tw_cell cell) {
    Part *part = l->state->part;
    if (cell == TW_NO_CELL)
        return tw_refuse_in_region(l, "take an entity off it",
                                   "mark the entity, or move it to a table that is not on it");
    if (!node) return add_newborn(l->state, (Newborn){entity, cell, false}) ? TW_OK : TW_ERR_MEMORY;
    part->index.nodes[node].shown = cell;
    part->index.nodes[node].flags |= QUEUED;
    part->has_moves = true;
    return TW_OK;
}

static void follow_original(tw_batch *b, tw_entity original, tw_entity clone) {
    const Lattice *s = b->context;
    const Node *node = &s->part->index.nodes[s->part->has_moves ? node_here(s, original, &(tw_row){0}) : 0];
    if (node->flags & QUEUED && !add_newborn(s, (Newborn){clone, node->shown, true}))
        tw_fail_with(b, TW_ERR_MEMORY, "out of memory for a clone");
}

static tw_status store(const Lattice *s, tw_entity entity, tw_cell cell) {
    const tw_coordinates at = coordinates_of(&s->info, cell);
    return tw_store_followed(s->world, s->position, 1, &entity, &at);
}

static tw_status store_moves(const Lattice *s) {
    Part *part = s->part;
    tw_status status = TW_OK;
    for (uint32_t number = 1; part->has_moves && number < part->index.node_count && status == TW_OK; number++) {
        const Node *node = &part->index.nodes[number];
        if (node->flags & QUEUED) status = store(s, node->entity, node->shown);
    }
    part->has_moves = false;
    return status;
}

static tw_status store_newborn(const Lattice *s) {
    Part *part = s->part;
    tw_status status = TW_OK;
    for (int clones = 1; clones >= 0; clones--)
        for (size_t i = 0; i < part->newborn_count && status == TW_OK; i++)
            if (part->newborn[i].follows_original == clones)
                status = store(s, part->newborn[i].entity, part->newborn[i].cell);
    part->newborn_count = 0;
    return status;
}

/* ---- The module ---- */

static tw_status on_stage(void *state, tw_follow_stage stage) {
    Lattice *s = state;
    if (!s->part) return TW_OK;
    if (stage == TW_FOLLOW_BEFORE_COMMIT) return store_moves(s);
    if (stage == TW_FOLLOW_AFTER_COMMIT) return store_newborn(s);
    if (stage == TW_FOLLOW_ANEW) forget_all(s);
    hear_deaths(s, true);
    if (!s->part->misplaced) return TW_OK;
    const Lattice *index = &s->part->index;
    const Node *node = &index->nodes[s->part->misplaced];
    const uint32_t holder = node->shown == OUTSIDE ? 0 : index->cells[node->cell].first;
    return tw_refuse_misplaced(s, node->entity, node->shown, index->nodes[holder].entity);
}

static void ignore_deaths(tw_batch *b, int64_t count, const tw_entity *dying) { (void)b, (void)count, (void)dying; }
static void ignore_moves(tw_batch *b, int64_t count, const tw_moved *moves) { (void)b, (void)count, (void)moves; }

static void free_part(void *state) {
    const Lattice *s = state;
    const Part *part = s->part;
    if (!part) return;
    tw_world_resize(s->world, part->index.nodes, part->index.node_room * sizeof(Node), 0);
    if (part->newborn) tw_world_resize(s->world, part->newborn, part->newborn_room * sizeof(Newborn), 0);
}

static tw_status check_axes(const Lattice *s, const tw_region *region) {
    const int32_t sizes[] = {s->info.width, s->info.height, s->info.depth};
    const bool wraps[] = {s->info.wrap_x, s->info.wrap_y, s->info.wrap_z};
    for (int axis = 0; axis < 3; axis++) {
        char column[TW_MAX_NAME + 4];
        (void)snprintf(column, sizeof column, "%s.%c", s->position_name, "xyz"[axis]);
        if (region->along[axis] == 1) continue;
        if (s->info.table_count && strcmp(column, region->position[axis]) != 0)
            return tw_setup_error(s->world, TW_ERR_UNSUPPORTED,
                                  "lattice \"%s\" has %s where the world is split along %s; give both one position",
                                  s->name, column, region->position[axis]);
        if (region->origin[axis] != 0 || region->extent[axis] != sizes[axis] || region->wraps[axis] != wraps[axis] ||
            region->along[axis] > sizes[axis])
            return tw_setup_error(s->world, TW_ERR_UNSUPPORTED,
                                  "lattice \"%s\" has %d cells along %c, and %s there; give the regions the same from "
                                  "origin 0, and a cell or more each",
                                  s->name, sizes[axis], "xyz"[axis], wraps[axis] ? "wraps" : "does not wrap");
    }
    return TW_OK;
}

static bool make_part(Lattice *s, const tw_region *region) {
    tw_world *w = s->world;
    size_t tables = 1, room = 0;
    while (tw_table_about(w, (tw_table){(uint32_t)tables})) tables++;
    Part *part = tw_world_alloc(w, sizeof *part);
    if (!part) return false;
    Lattice *index = &part->index;
    part->window = window_of(&s->info, region, (int32_t)region->reach);
    index->info = part->window.shape;
    index->births_room = tables;
    if (!(index->births = tw_world_alloc(w, tables * sizeof *index->births)) ||
        !(part->first_nodes = tw_world_alloc(w, tables * sizeof *part->first_nodes)) ||
        !(s->deaths_heard = tw_world_alloc(w, (size_t)s->info.table_count * sizeof *s->deaths_heard)) ||
        !(index->cells = tw_world_alloc(w, (size_t)index->info.cells * sizeof *index->cells)) ||
        !(index->nodes = reserve(s, NULL, &room, 1, sizeof(Node))))
        return false;
    for (uint32_t id = 1; id < tables; id++) index->births[id].key_mask = tw_key_mask_of(w, (tw_table){id});
    index->nodes[0] = (Node){.cell = TW_NO_CELL, .shown = TW_NO_CELL};
    index->node_count = 1;
    index->node_room = (uint32_t)room;
    s->part = part;
    return true;
}

tw_status tw_define_lattice_in_region(const void *state, tw_world *w) {
    const Lattice *whole = state;
    const tw_region *region = tw_world_about(w)->region;
    Lattice *s = tw_new_lattice(w, &whole->info);
    if (!s) return tw_world_status(w);
    s->position = whole->position;
    tw_module_desc module = {.size = sizeof module, .name = s->name, .kind = TW_LATTICE_KIND, .state = s};
    if (!whole->watches) return tw_define_module(w, &module);
    if (check_axes(s, region) != TW_OK) return tw_world_status(w);
    if (s->info.table_count && !make_part(s, region))
        return tw_setup_error(w, TW_ERR_MEMORY, "lattice \"%s\": out of memory for a region", s->name);
    module.free = free_part;
    module.watches = whole->watches;
    module.on_deaths = ignore_deaths;
    module.on_stage = on_stage;
    if (s->part) {
        module.on_moves = ignore_moves;
        module.on_clone = follow_original;
        module.follows = s->position;
        module.on_values = add_rows;
    }
    return tw_define_module(w, &module);
}
