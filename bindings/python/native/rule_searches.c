/* The calls of rule_calls.h that find entities. Only a lattice forgets the dead at once, so the others' answers are
 * sifted while there are any. */
#include "rule_calls.h"

#include <stdlib.h>

#define FIRST_BLOCK 8192
#define FEW 32
#define TRIES 32

static bool take_block(tw_py_frame *frame, size_t bytes) {
    const size_t last = frame->start ? (size_t)(frame->limit - frame->start) : 0,
                 size = 2 * (last + bytes) + FIRST_BLOCK;
    char *block = tw_scratch(frame->batch, size);
    if (!block) return false;
    frame->start = frame->free = block;
    frame->limit = block + size;
    return true;
}

/* NULL if memory runs out. */
TW_INLINE void *take(tw_py_frame *frame, size_t bytes) {
    bytes = (bytes + 7) / 8 * 8;
    if (TW_UNLIKELY(!frame->start || bytes > (size_t)(frame->limit - frame->free)) && !take_block(frame, bytes))
        return NULL;
    return (frame->free += bytes) - bytes;
}

tw_py_list *tw_py_rule_list(tw_py_frame *frame, int64_t room, size_t size) {
    tw_py_list *list = take(frame, sizeof *list + (size_t)room * size);
    if (list) *list = (tw_py_list){list + 1, 0, room};
    else frame->refused = (tw_py_list){&frame->cell, 0, 0};
    return list ? list : &frame->refused;
}

void tw_py_rule_make_gap(tw_py_frame *frame, tw_py_list *list, int64_t at, int64_t removed, int64_t count,
                         size_t size) {
    if (list->count - removed + count > list->room) {
        void *items = take(frame, (size_t)(2 * list->room + FEW) * size);
        if (!items) return;
        list->items = memcpy(items, list->items, (size_t)list->count * size);
        list->room = 2 * list->room + FEW;
    }
    char *gap = (char *)list->items + (size_t)at * size;
    const size_t later = (size_t)(list->count - at - removed);
    if (later) memmove(gap + (size_t)count * size, gap + (size_t)removed * size, later * size);
    list->count += count - removed;
}

typedef struct Ranked {
    double score;
    int64_t index;
} Ranked;

static int by_rank(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score ? -1 : 1) : (a->index > b->index) - (a->index < b->index);
}

const void *tw_py_rule_ranks(tw_py_frame *frame, const tw_py_list *scores) {
    Ranked *ranks = take(frame, (size_t)scores->count * sizeof *ranks);
    for (int64_t i = 0; ranks && i < scores->count; i++) {
        ranks[i] = (Ranked){((const double *)scores->items)[i], i};
        if (!isnan(ranks[i].score)) continue;
        tw_fail_with(frame->batch, TW_ERR_INVALID, "it sorts by a NaN");
        return NULL;
    }
    if (ranks) qsort(ranks, (size_t)scores->count, sizeof *ranks, by_rank);
    return ranks;
}

/* A list with all the room that is left, or with `least`. `close` gives back what was not used. */
TW_INLINE tw_py_list *open_list(tw_py_frame *frame, int64_t least, size_t size) {
    tw_py_list *list = (tw_py_list *)(void *)frame->free;
    const size_t left = (size_t)((uintptr_t)frame->limit - (uintptr_t)frame->free);
    if (!TW_UNLIKELY(left < sizeof *list + (size_t)least * size)) {
        *list = (tw_py_list){list + 1, 0, (int64_t)((left - sizeof *list) / size)};
        return list;
    }
    list = tw_py_rule_list(frame, least, size);
    if (list->room) list->room = (frame->limit - (char *)list->items) / (int64_t)size;
    return list;
}

TW_INLINE const tw_py_list *close_list(tw_py_frame *frame, tw_py_list *list, size_t size) {
    if (!list->room) list->count = 0;
    else frame->free = (char *)list->items + ((size_t)list->count * size + 7) / 8 * 8;
    return list;
}

/* Runs `fill`, which gives how many there are, until the list has room for them. */
#define FILL(list, T, fill)                                                                                            \
    for ((list) = open_list(frame, FEW, sizeof(T)); (list)->room && ((list)->count = (fill)) > (list)->room;)          \
    (list) = open_list(frame, (list)->count, sizeof(T))

static const tw_py_list *lent(tw_py_frame *frame, int64_t count, const tw_entity *entities) {
    tw_py_list *list = tw_py_rule_list(frame, 0, 0);
    if (count) *list = (tw_py_list){(void *)entities, count, 0};
    return list;
}

static bool has_died(const tw_py_frame *frame, tw_entity entity) {
    return frame->any_dead && !tw_batch_alive(frame->batch, entity);
}

static int64_t below(uint64_t bits, int64_t bound) {
    return (int64_t)(((bits >> 32) * (uint64_t)bound + ((bits & UINT32_MAX) * (uint64_t)bound >> 32)) >> 32);
}

static tw_entity one_of(const tw_py_list *list, uint64_t bits) {
    return list->count ? ((const tw_entity *)list->items)[below(bits, list->count)] : TW_NULL;
}

static const tw_py_list *living_rows(tw_py_frame *frame, const tw_table_view *view, tw_entity except) {
    tw_py_list *list = tw_py_rule_list(frame, view->rows, sizeof(tw_entity));
    for (int64_t row = 0; row < list->room; row++)
        if (!tw_py_is_dead_row(view, row) && !tw_same(view->entities[row], except))
            ((tw_entity *)list->items)[list->count++] = view->entities[row];
    return list;
}

const tw_py_list *tw_py_rule_entities(tw_py_frame *frame, tw_table table) {
    tw_table_view view;
    tw_rule_view(frame->batch, table, &view);
    /* A spawn moves no row, and so not the handles. */
    return view.deaths ? living_rows(frame, &view, TW_NULL) : lent(frame, view.rows, view.entities);
}

tw_entity tw_py_rule_pick(tw_py_frame *frame, tw_table table, tw_entity except, uint64_t bits) {
    const tw_table_view *view = &frame->views[table.id];
    for (int i = 0; i < TRIES && view->rows; i++, bits = tw_mix(bits + 1)) {
        const int64_t row = below(bits, view->rows);
        if (!tw_py_is_dead_row(view, row) && !tw_same(view->entities[row], except)) return view->entities[row];
    }
    return one_of(living_rows(frame, view, except), bits);
}

const tw_py_list *tw_py_rule_standing(tw_py_frame *frame, const tw_lattice *l, tw_table table, tw_cell cell,
                                      int32_t radius, tw_entity except) {
    tw_py_list *list;
    FILL(list, tw_entity, tw_lattice_members(l, table, cell, radius, except, list->room, list->items));
    return close_list(frame, list, sizeof(tw_entity));
}

const tw_py_list *tw_py_rule_around(tw_py_frame *frame, const tw_lattice *l, tw_cell cell, int32_t radius) {
    tw_py_list *list;
    FILL(list, tw_cell, tw_lattice_around(l, cell, radius, list->room, list->items));
    return close_list(frame, list, sizeof(tw_cell));
}

int64_t tw_py_rule_coordinate(const tw_lattice *l, tw_cell cell, int32_t axis) {
    const tw_coordinates at = tw_lattice_coordinates(l, cell);
    return axis == 0 ? at.x : axis == 1 ? at.y : at.z;
}

int64_t tw_py_rule_position(const tw_lattice *l, tw_entity entity, int32_t axis, int64_t shown) {
    tw_coordinates at;
    return !tw_lattice_has_moved(l, entity, &at) ? shown : axis == 0 ? at.x : axis == 1 ? at.y : at.z;
}

const tw_py_list *tw_py_rule_linked(tw_py_frame *frame, const tw_network *n, tw_entity node, bool edges, bool copy) {
    const tw_adjacent found = tw_network_neighbours(n, node);
    const tw_entity *wanted = edges ? found.edges : found.nodes;
    if (!copy && !frame->any_dead) return lent(frame, found.count, wanted);
    tw_py_list *list = tw_py_rule_list(frame, found.count, sizeof(tw_entity));
    for (int64_t i = 0; i < list->room; i++)
        if (!has_died(frame, found.nodes[i]) && !has_died(frame, found.edges[i]))
            ((tw_entity *)list->items)[list->count++] = wanted[i];
    return list;
}

tw_entity tw_py_rule_edge(tw_py_frame *frame, const tw_network *n, tw_entity source, tw_entity target) {
    const tw_entity first = tw_network_edge(n, source, target);
    if (tw_is_null(first) || !has_died(frame, first)) return first;
    const tw_adjacent found = tw_network_neighbours(n, source);
    for (int64_t i = 0; i < found.count; i++)
        if (tw_same(found.nodes[i], target) && !has_died(frame, found.edges[i])) return found.edges[i];
    return TW_NULL;
}

tw_entity tw_py_rule_link(tw_py_frame *frame, tw_network *n, tw_entity source, tw_entity target) {
    const tw_table edges = tw_network_about(n)->edges;
    tw_entity edge = TW_NULL;
    const tw_status status = tw_network_link(n, source, target, &edge);
    if (status != TW_OK) tw_py_rule_refuse(frame, status, tw_network_error(n));
    tw_rule_view(frame->batch, edges, &frame->views[edges.id]);
    return edge;
}

void tw_py_rule_unlink(tw_py_frame *frame, tw_network *n, tw_entity source, tw_entity target) {
    const tw_status status = tw_network_unlink(n, source, target);
    if (status != TW_OK) tw_py_rule_refuse(frame, status, tw_network_error(n));
}

const tw_py_list *tw_py_rule_members(tw_py_frame *frame, const tw_groups *g, uint64_t group, tw_entity except) {
    tw_py_list *list;
    FILL(list, tw_entity, tw_groups_members(g, group, list->room, list->items));
    tw_entity *members = list->items;
    const int64_t found = list->room ? list->count : 0;
    list->count = 0;
    for (int64_t i = 0; i < found; i++)
        if (!tw_same(members[i], except) && !has_died(frame, members[i])) members[list->count++] = members[i];
    return close_list(frame, list, sizeof(tw_entity));
}

tw_entity tw_py_rule_pick_member(tw_py_frame *frame, const tw_groups *g, uint64_t group, tw_entity except,
                                 uint64_t bits) {
    for (int i = 0; i < TRIES; i++, bits = tw_mix(bits + 1)) {
        const tw_entity member = tw_groups_pick(g, group, except, bits);
        if (tw_is_null(member) || !has_died(frame, member)) return member;
    }
    return one_of(tw_py_rule_members(frame, g, group, except), bits);
}

int64_t tw_py_rule_count_members(tw_py_frame *frame, const tw_groups *g, uint64_t group) {
    tw_table_view view = {0};
    if (frame->any_dead) tw_rule_view(frame->batch, tw_groups_about(g)->table, &view);
    const int64_t count = tw_groups_count(g, group);
    if (!view.deaths) return count;
    /* The dead change group no more, so only another death can change how many a group has. */
    tw_py_losses *known = &frame->losses[group % TW_PY_LOSSES];
    if (known->groups != g || known->group != group || known->deaths != view.deaths)
        *known = (tw_py_losses){g, group, view.deaths, count - tw_py_rule_members(frame, g, group, TW_NULL)->count};
    return count - known->dead;
}

static tw_py_list *search(tw_py_frame *frame, const tw_grid *grid, const tw_probe *probe) {
    tw_py_list *list;
    FILL(list, tw_neighbour,
         tw_grid_neighbours(grid, probe, (int32_t)(list->room < INT32_MAX ? list->room : INT32_MAX), list->items));
    close_list(frame, list, sizeof(tw_neighbour));
    return list;
}

/* The dead may be among the k nearest, so it asks for more until it has k that live. */
const tw_py_list *tw_py_rule_search(tw_py_frame *frame, const tw_grid *grid, tw_table table) {
    tw_probe *probe = &frame->probe;
    for (const int32_t k = probe->k;; probe->k = probe->k < INT32_MAX / 4 ? 4 * probe->k : INT32_MAX) {
        tw_py_list *list = search(frame, grid, probe);
        if (!frame->any_dead) return list;
        tw_neighbour *found = list->items;
        const int64_t count = list->count;
        list->count = 0;
        for (int64_t i = 0; i < count && (!k || list->count < k); i++)
            if (!tw_py_is_dead_row(&frame->views[table.id], found[i].row)) found[list->count++] = found[i];
        if (!k || list->count == k || count < probe->k) return list;
    }
}

int64_t tw_py_rule_count_within(tw_py_frame *frame, const tw_grid *grid, tw_table table) {
    return frame->any_dead ? tw_py_rule_search(frame, grid, table)->count : tw_grid_count(grid, &frame->probe);
}

int64_t tw_py_rule_next_due(tw_py_frame *frame, tw_timers *timers) {
    const tw_batch *b = frame->batch;
    tw_row row;
    for (tw_entity due; !tw_is_null(due = tw_timers_due(timers));)
        if (tw_current_table(tw_rule_world(frame->batch), due, &row).id == b->table.id && !has_died(frame, due))
            return row;
    return TW_NO_ROW;
}
