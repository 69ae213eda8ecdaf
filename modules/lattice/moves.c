/* The calls that move entities. Each checks all that it was given before it changes anything. */
#include "places.h"

#include <stdarg.h>
#include <stdio.h>
#include <tickwork/host.h>
#include <tickwork/reflect.h>

#define MOST_ADJACENT 26

TW_PRINTF(4, 5) static tw_status refuse(const tw_lattice *l, tw_status status, tw_entity entity, const char *why, ...) {
    Lattice *s = l->state;
    char name[2 * TW_MAX_NAME];
    tw_format_value(s->world, TW_ENTITY, &entity, name, sizeof name);
    size_t used = (size_t)snprintf(s->error, sizeof s->error, "lattice \"%s\": cannot move %s: ", s->name, name);
    va_list arguments;
    va_start(arguments, why);
    (void)vsnprintf(s->error + used, sizeof s->error - used, why, arguments);
    va_end(arguments);
    return l->batch ? status : tw_call_error(s->world, status, "%s", s->error);
}

const char *tw_lattice_error(const tw_lattice *l) { return l ? l->state->error : ""; }

/* Why an entity that has no living node cannot move; TW_OK for a newborn that has none yet. */
static tw_status check_stranger(const tw_lattice *l, tw_entity entity) {
    const Lattice *s = l->state;
    if (tw_is_null(entity)) return refuse(l, TW_ERR_NULL, entity, "the handle is null");
    const tw_table now = tw_current_table(s->world, entity, NULL), table = now.id ? now : tw_table_of(entity);
    const bool held = holds_table(s, table);
    if (held && l->batch && tw_batch_alive(l->batch, entity)) return TW_OK;
    if (held || !tw_table_about(s->world, table) || (!now.id && !l->batch))
        return refuse(l, TW_ERR_STALE, entity, "it is dead%s", tw_explain_death(s->world, entity).text);
    return refuse(l, TW_ERR_ABSENT, entity, "its table \"%s\" is not on the lattice; list it in the lattice's tables",
                  tw_table_about(s->world, table)->name);
}

OUT_OF_LINE static tw_status find_in_region(const tw_lattice *l, tw_entity entity, uint32_t *node) {
    const tw_status status = tw_check_mover_in_region(l, entity, node);
    return status == TW_OK && !*node ? check_stranger(l, entity) : status;
}

/* Gives the entity's node, or 0 for a newborn that has none yet. */
TW_INLINE tw_status find_mover(const tw_lattice *l, tw_entity entity, uint32_t *node) {
    *node = 0;
    if (!l) return TW_ERR_INVALID;
    const Lattice *s = l->state;
    if (TW_UNLIKELY(!is_fresh(l))) {
        if (in_region(l)) return find_in_region(l, entity, node);
        /* The host's pointer would escape the schedule if a system used it, so it is refused in a tick. */
        tw_status status = l->batch ? TW_OK : tw_check_whole(s->world, "move on a lattice");
        if (status != TW_OK) return status;
        if (tw_lattice_catch_up(l) == BLIND && s->cells) return TW_ERR_MEMORY;
    }
    *node = node_of(s, entity);
    return TW_UNLIKELY(!*node || s->nodes[*node].flags & KILLED) ? check_stranger(l, entity) : TW_OK;
}

OUT_OF_LINE static tw_status write_position(const tw_lattice *l, tw_entity entity, tw_cell cell) {
    const Lattice *s = l->state;
    const tw_coordinates at = tw_lattice_coordinates(l, cell);
    return tw_ref_write(s->position_ref, 1, &entity, &at, (size_t)s->info.axes * sizeof at.x, false);
}

/* Takes a cell that the entity may have, or TW_NO_CELL. */
TW_INLINE tw_status put(const tw_lattice *l, tw_entity entity, uint32_t node, tw_cell cell) {
    Lattice *s = l->state;
    if (TW_UNLIKELY(s->part != NULL)) {
        const tw_status status = tw_move_in_region(l, entity, node, cell);
        return status == TW_ERR_MEMORY ? refuse(l, status, entity, "out of memory") : status;
    }
    if (!node && !(node = tw_places_add(s, entity, tw_table_of(entity))))
        return refuse(l, TW_ERR_MEMORY, entity, "out of memory");
    if (TW_UNLIKELY(!l->batch)) {
        tw_status status = write_position(l, entity, cell);
        if (status != TW_OK) return status;
        s->nodes[node].shown = cell;
    } else if (!(s->nodes[node].flags & NO_ROW)) {
        note_move(s, node);
    }
    unlink_node(s, node);
    if (cell == TW_NO_CELL) s->nodes[node].cell = cell;
    else link_node(s, node, cell);
    return TW_OK;
}

tw_status tw_lattice_move(tw_lattice *l, tw_entity entity, tw_cell cell) {
    uint32_t node;
    tw_status status = find_mover(l, entity, &node);
    if (status != TW_OK) return status;
    const Lattice *s = l->state;
    if (!is_cell(&s->info, cell))
        return refuse(l, TW_ERR_INVALID, entity, "cell %d is outside the lattice, whose cells are 0 to %d", cell,
                      s->info.cells - 1);
    if (!s->info.single || !s->cells[cell].count || s->cells[cell].first == node) return put(l, entity, node, cell);
    const tw_coordinates at = coordinates_of(&s->info, cell);
    char holder[2 * TW_MAX_NAME];
    tw_format_value(s->world, TW_ENTITY, &s->nodes[s->cells[cell].first].entity, holder, sizeof holder);
    return refuse(l, TW_ERR_FULL, entity, "%s holds the cell (%d, %d, %d), and cells are single; choose an empty one",
                  holder, at.x, at.y, at.z);
}

tw_status tw_lattice_remove(tw_lattice *l, tw_entity entity) {
    uint32_t node;
    tw_status status = find_mover(l, entity, &node);
    return status == TW_OK ? put(l, entity, node, TW_NO_CELL) : status;
}

static tw_cell random_empty_step(const tw_lattice *l, tw_cell from, uint64_t bits) {
    tw_cell cells[MOST_ADJACENT];
    int32_t empty = 0;
    for (int64_t i = 0, count = tw_lattice_around(l, from, 1, MOST_ADJACENT, cells); i < count; i++) {
        cells[empty] = cells[i];
        empty += !l->state->cells[cells[i]].count;
    }
    return empty ? cells[take_below(&bits, empty)] : TW_NO_CELL;
}

/* There are 4 or 8 steps, so each is exactly as likely. */
TW_INLINE tw_cell inner_step(const Lattice *s, tw_cell from, uint64_t bits) {
    return from + s->steps[(bits >> 32) * s->step_count >> 32];
}

OUT_OF_LINE static tw_status step_anywhere(tw_lattice *l, tw_entity entity, uint64_t bits) {
    uint32_t node;
    tw_status status = find_mover(l, entity, &node);
    if (status != TW_OK) return status;
    const Lattice *s = l->state;
    const tw_cell from = s->part                         ? tw_lattice_cell_of(l, entity)
                         : s->nodes[node].flags & LINKED ? s->nodes[node].cell
                                                         : TW_NO_CELL;
    if (from == TW_NO_CELL)
        return refuse(l, TW_ERR_ABSENT, entity, "it is in no cell, so it has none to step from; move it to one first");
    const tw_cell to = has_all_steps(s, from) ? inner_step(s, from, bits)
                       : s->info.single       ? random_empty_step(l, from, bits)
                                              : tw_lattice_random_around(l, from, 1, bits);
    return to == TW_NO_CELL ? TW_OK : put(l, entity, node, to);
}

tw_status tw_lattice_step_randomly(tw_lattice *l, tw_entity entity, uint64_t bits) {
    if (TW_UNLIKELY(!is_fresh(l)) && (!l || !l->writes || tw_lattice_catch_up(l) != FRESH))
        return step_anywhere(l, entity, bits);
    Lattice *s = l->state;
    const uint32_t node = node_of(s, entity);
    const tw_cell from = s->nodes[node].cell;
    if (TW_UNLIKELY(!(s->nodes[node].flags & LINKED) || !has_all_steps(s, from))) return step_anywhere(l, entity, bits);
    note_move(s, node);
    relink_node(s, node, inner_step(s, from, bits));
    return TW_OK;
}

tw_status tw_lattice_move_many(tw_lattice *l, int64_t count, const tw_entity *entities, const tw_cell *cells) {
    tw_status status = l ? TW_OK : TW_ERR_INVALID;
    for (int64_t i = 0; i < count && status == TW_OK; i++) status = tw_lattice_move(l, entities[i], cells[i]);
    return status;
}

tw_status tw_lattice_step_randomly_many(tw_lattice *l, int64_t count, const tw_entity *entities, const uint64_t *bits) {
    tw_status status = l ? TW_OK : TW_ERR_INVALID;
    for (int64_t i = 0; i < count && status == TW_OK; i++) status = tw_lattice_step_randomly(l, entities[i], bits[i]);
    return status;
}
