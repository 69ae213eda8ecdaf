/* Keeps the index and the position columns in step. A system's moves change the index at once, and are stored at the
 * commit. What the columns say anew unlinks an entity first and links it later, so that two may swap single cells. */
#include "places.h"

#include <tickwork/host.h>
#include <tickwork/reflect.h>

#define BLOCK 256

bool tw_lattice_on_values(void *state, tw_table table, int64_t count, const tw_entity *entities, const void *values) {
    Lattice *s = state;
    if (!holds_table(s, table)) return true;
    for (int64_t i = 0; i < count; i++) {
        const tw_cell shown = cell_at(s, (const int32_t *)values + i * s->info.axes);
        uint32_t number = node_of(s, entities[i]);
        const bool is_new = !number;
        if (is_new && !(number = tw_places_add(s, entities[i], table))) return false;
        Node *node = &s->nodes[number];
        if (is_new || (node->shown != UNKNOWN && node->shown != shown)) {
            unlink_node(s, number);
            node->cell = shown;
            make_wait(s, number);
        }
        node->shown = shown;
        node->flags &= ~(uint32_t)NO_ROW;
    }
    return true;
}

/* Takes the `moved` from `first` up to `end`, and returns how many of them have to be stored. */
TW_INLINE int64_t list_moves(Lattice *s, size_t first, size_t end, int axes, tw_entity *entities, int32_t *values) {
    tw_lattice_info shape = s->info;
    if (axes == 2) shape.depth = 1;
    Node *nodes = s->nodes;
    int64_t count = 0;
    for (const uint32_t *number = s->moved.items + first, *last = s->moved.items + end; number < last; number++) {
        Node *node = &nodes[*number];
        node->flags &= ~(uint32_t)QUEUED;
        if (node->cell == node->shown || node->flags & NO_ROW) continue;
        tw_coordinates at = {-1, -1, -1};
        if (!TW_UNLIKELY((node->shown = node->cell) < 0)) at = coordinates_of(&shape, node->cell);
        values[count * axes] = at.x;
        values[count * axes + 1] = at.y;
        if (axes == 3) values[count * axes + 2] = at.z;
        entities[count++] = node->entity;
    }
    return count;
}

static tw_status store_moves(Lattice *s) {
    tw_entity entities[BLOCK];
    int32_t values[3 * BLOCK];
    tw_status status = TW_OK;
    for (size_t first = 0; first < s->moved.count; first += BLOCK) {
        const size_t end = s->moved.count - first < BLOCK ? s->moved.count : first + BLOCK;
        const int64_t count = s->info.axes == 2 ? list_moves(s, first, end, 2, entities, values)
                                                : list_moves(s, first, end, 3, entities, values);
        if (status == TW_OK) status = tw_store_followed(s->world, s->position, count, entities, values);
    }
    s->moved.count = 0;
    return status;
}

static void place(Lattice *s, uint32_t number) {
    Node *node = &s->nodes[number];
    if (node->cell == TW_NO_CELL) return;
    unlink_node(s, number);
    if (node->cell != OUTSIDE && !(s->info.single && s->cells[node->cell].count)) {
        link_node(s, number, node->cell);
        return;
    }
    node->flags |= MISPLACED;
    s->misplaced++;
}

tw_status tw_refuse_misplaced(const Lattice *s, tw_entity entity, tw_cell cell, tw_entity holder) {
    char name[2 * TW_MAX_NAME], other[2 * TW_MAX_NAME];
    tw_format_value(s->world, TW_ENTITY, &entity, name, sizeof name);
    if (cell == OUTSIDE)
        return tw_call_error(s->world, TW_ERR_INVALID,
                             "lattice \"%s\": the %s of %s is outside the lattice, which is %d by %d by %d; count "
                             "from 0, or give -1 on every axis for nowhere",
                             s->name, s->position_name, name, s->info.width, s->info.height, s->info.depth);
    const tw_coordinates at = coordinates_of(&s->info, cell);
    tw_format_value(s->world, TW_ENTITY, &holder, other, sizeof other);
    return tw_call_error(s->world, TW_ERR_FULL,
                         "lattice \"%s\": the %s of %s is the cell (%d, %d, %d), which %s holds, and cells are single; "
                         "move one of them to an empty cell",
                         s->name, s->position_name, name, at.x, at.y, at.z, other);
}

static tw_status check_whole(Lattice *s) {
    for (uint32_t number = 1; s->misplaced && number < s->node_count; number++) {
        const Node *node = &s->nodes[number];
        if (node->flags & MISPLACED) place(s, number);
        if (!(node->flags & MISPLACED)) continue;
        const uint32_t holder = node->cell == OUTSIDE ? 0 : s->cells[node->cell].first;
        return tw_refuse_misplaced(s, node->entity, node->cell, s->nodes[holder].entity);
    }
    if (!s->info.cell_table.id || tw_rows(s->world, s->info.cell_table) == s->info.cells) return TW_OK;
    return tw_call_error(s->world, TW_ERR_MISMATCH,
                         "lattice \"%s\": table \"%s\" has %lld rows, and needs one for each of the %d cells", s->name,
                         s->cell_table_name, (long long)tw_rows(s->world, s->info.cell_table), s->info.cells);
}

tw_status tw_lattice_on_stage(void *state, tw_follow_stage stage) {
    Lattice *s = state;
    if (stage == TW_FOLLOW_ANEW)
        for (uint32_t number = 1; number < s->node_count; number++)
            if (!tw_is_null(s->nodes[number].entity)) tw_places_drop(s, number);
    if (stage == TW_FOLLOW_BEFORE_COMMIT) return store_moves(s);
    for (size_t i = 0; i < s->waiting.count; i++) {
        const uint32_t number = s->waiting.items[i];
        s->nodes[number].flags &= ~(uint32_t)WAITING;
        note_move(s, number);
        if (!(s->nodes[number].flags & LINKED)) place(s, number);
    }
    s->waiting.count = 0;
    tw_status status = stage == TW_FOLLOW_AFTER_COMMIT ? store_moves(s) : TW_OK;
    while (s->moved.count) s->nodes[s->moved.items[--s->moved.count]].flags &= ~(uint32_t)QUEUED;
    for (int32_t i = 0; i < s->info.table_count; i++) s->deaths_heard[i] = 0;
    if (s->info.table_count) s->for_writer.fresh_at = s->deaths->count;
    return status == TW_OK && stage >= TW_FOLLOW_BEFORE_STEP ? check_whole(s) : status;
}

void tw_lattice_on_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    Lattice *s = b->context;
    /* Clearing the table of cells is how it is filled anew, from CSV for one. */
    if (s->info.cell_table.id && count && tw_current_table(s->world, dying[0], NULL).id == s->info.cell_table.id &&
        count != tw_rows(s->world, s->info.cell_table)) {
        tw_fail_with(b, TW_ERR_STATE, "the rows of \"%s\" are its cells, which cannot be destroyed; mark them instead",
                     s->cell_table_name);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        uint32_t number = node_of(s, dying[i]);
        if (number) tw_places_drop(s, number);
    }
}

void tw_lattice_on_moves(tw_batch *b, int64_t count, const tw_moved *moves) {
    Lattice *s = b->context;
    for (int64_t i = 0; i < count; i++) {
        if (moves[i].from.id == s->info.cell_table.id || moves[i].to.id == s->info.cell_table.id)
            tw_fail_with(b, TW_ERR_STATE, "the rows of \"%s\" are cells, so none can move in or out",
                         s->cell_table_name);
        uint32_t number = node_of(s, moves[i].entity);
        if (number && holds_table(s, moves[i].to)) s->nodes[number].table = moves[i].to.id;
        else if (number) tw_places_drop(s, number);
    }
}

/* A clone copies the columns, which lack the moves since the last commit. */
void tw_lattice_on_clone(tw_batch *b, tw_entity original, tw_entity clone) {
    Lattice *s = b->context;
    const uint32_t from = node_of(s, clone) ? 0 : node_of(s, original);
    if (!from || s->nodes[from].cell == s->nodes[from].shown) return;
    const uint32_t number = tw_places_add(s, clone, (tw_table){s->nodes[from].table});
    if (!number) {
        tw_fail_with(b, TW_ERR_MEMORY, "out of memory for a clone");
        return;
    }
    s->nodes[number].cell = s->nodes[from].cell;
    s->nodes[number].shown = s->nodes[from].shown;
}

TW_INLINE void forget(Lattice *s, tw_entity killed) {
    const uint32_t number = node_of(s, killed);
    if (!number) return;
    unlink_node(s, number);
    s->nodes[number].flags |= KILLED;
}

OUT_OF_LINE static Freshness catch_up_with_all(const tw_lattice *l) {
    if (!l || !l->state->cells) return BLIND;
    Lattice *s = l->state;
    if (!l->batch) return tw_catch_up(s->world) == TW_OK ? FRESH : BLIND;
    if (is_fresh(&s->for_writer)) return FRESH;
    for (int32_t i = 0; i < s->info.table_count; i++) {
        const tw_entity *killed;
        const int64_t count = tw_pending_deaths(s->world, s->info.tables[i], &killed);
        if (count > s->deaths_heard[i] && !l->writes) return MAY_HOLD_DEAD;
        while (s->deaths_heard[i] < count) forget(s, killed[s->deaths_heard[i]++]);
    }
    if (l->writes) s->for_writer.fresh_at = s->deaths->count;
    return FRESH;
}

Freshness tw_lattice_catch_up(const tw_lattice *l) {
    if (!l || !l->writes || !l->state->cells || l->fresh_at + 1 != l->state->deaths->count) return catch_up_with_all(l);
    l->state->for_writer.fresh_at++;
    forget(l->state, l->state->deaths->last);
    return FRESH;
}
