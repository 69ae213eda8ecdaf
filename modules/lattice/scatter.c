/* Puts many entities in random cells. The cells are chosen first, so that the host's moves are one write of the
 * position columns. The way of choosing defines where each entity lands, and so the hash. */
#include "state.h"

#include <stdio.h>
#include <tickwork/host.h>

/* With more cells than this for each entity, listing the empty ones would take longer than searching for each. */
#define MOST_CELLS_TO_LIST 32

static uint64_t bits_for(uint64_t bits, int64_t index) { return tw_mix(bits + (uint64_t)index * GOLDEN); }

static tw_status refuse(const tw_lattice *l, tw_status status, int64_t count, const char *why) {
    Lattice *s = l->state;
    (void)snprintf(s->error, sizeof s->error, "lattice \"%s\": cannot scatter %lld entities: %s", s->name,
                   (long long)count, why);
    return l->batch ? status : tw_call_error(s->world, status, "%s", s->error);
}

/* A move gives the refusal. A system's newborns have no table yet, so there each move checks for itself. */
static tw_status check_entities(tw_lattice *l, int64_t count, const tw_entity *entities) {
    const Lattice *s = l->state;
    for (int64_t i = 0; i < count && !l->batch; i++)
        if (!holds_table(s, tw_current_table(s->world, entities[i], NULL))) return tw_lattice_move(l, entities[i], 0);
    return TW_OK;
}

static tw_status check_room(const tw_lattice *l, int64_t count) {
    const Lattice *s = l->state;
    if (tw_lattice_freshen(l) == BLIND) return TW_ERR_MEMORY;
    const int32_t empty = s->info.cells - s->taken_cells;
    if (count <= empty) return TW_OK;
    char why[128];
    (void)snprintf(why, sizeof why, "cells are single, and only %d are empty; give fewer, or make it larger", empty);
    return refuse(l, TW_ERR_FULL, count, why);
}

/* The first steps of a Fisher-Yates shuffle of the empty cells. `cells` has room for all of the lattice's. */
static void choose_empty(const Lattice *s, int64_t count, uint64_t bits, tw_cell *cells) {
    int32_t empty = 0;
    for (tw_cell cell = 0; cell < s->info.cells; cell++) {
        cells[empty] = cell;
        empty += !s->cells[cell].count;
    }
    for (int32_t i = 0; i < count; i++) {
        uint64_t own = bits_for(bits, i);
        tw_cell *chosen = &cells[i + take_below(&own, empty - i)], cell = *chosen;
        *chosen = cells[i];
        cells[i] = cell;
    }
}

static void choose_any(const Lattice *s, int64_t count, uint64_t bits, tw_cell *cells) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t own = bits_for(bits, i);
        cells[i] = take_below(&own, s->info.cells);
    }
}

/* `positions` has room for one more coordinate than it needs. */
static tw_status write_positions(const Lattice *s, int64_t count, const tw_entity *entities, const tw_cell *cells,
                                 int32_t *positions) {
    for (int64_t i = 0; i < count; i++) {
        const tw_coordinates at = coordinates_of(&s->info, cells[i]);
        memcpy(positions + i * s->info.axes, &at, sizeof at);
    }
    return tw_ref_write(s->position_ref, count, entities, positions, (size_t)s->info.axes * sizeof *positions, false);
}

static tw_status scatter_together(tw_lattice *l, int64_t count, const tw_entity *entities, uint64_t bits) {
    const Lattice *s = l->state;
    const size_t room = (size_t)(s->info.single ? s->info.cells : count);
    const uint64_t size = (room + (l->batch ? 0 : (uint64_t)(count * s->info.axes) + 1)) * sizeof(int32_t);
    tw_cell *cells = size == (size_t)size ? tw_world_resize(s->world, NULL, 0, (size_t)size) : NULL;
    if (!cells) return refuse(l, TW_ERR_MEMORY, count, "out of memory");
    (s->info.single ? choose_empty : choose_any)(s, count, bits, cells);
    tw_status status = l->batch ? tw_lattice_move_many(l, count, entities, cells)
                                : write_positions(s, count, entities, cells, cells + room);
    tw_world_resize(s->world, cells, (size_t)size, 0);
    return status;
}

tw_status tw_lattice_scatter(tw_lattice *l, int64_t count, const tw_entity *entities, uint64_t bits) {
    if (!l) return TW_ERR_INVALID;
    const Lattice *s = l->state;
    tw_status status = l->batch ? TW_OK : tw_check_whole(s->world, "move on a lattice");
    if (status != TW_OK || count == 0) return status;
    if (in_region(l)) return tw_refuse_in_region(l, "scatter", "do that between ticks");
    if (count < 0 || !entities) return refuse(l, TW_ERR_INVALID, count, "that is no array of them");
    if (!s->info.table_count) return tw_lattice_move(l, entities[0], 0);
    status = check_entities(l, count, entities);
    if (status == TW_OK && s->info.single) status = check_room(l, count);
    if (status != TW_OK) return status;
    if (!s->info.single || s->info.cells / MOST_CELLS_TO_LIST <= count)
        return scatter_together(l, count, entities, bits);
    for (int64_t i = 0; i < count && status == TW_OK; i++)
        status = tw_lattice_move(l, entities[i], tw_lattice_random_empty(l, bits_for(bits, i)));
    return status;
}
