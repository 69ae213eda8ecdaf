/* Cells, their coordinates and their neighbourhoods. */
#include "state.h"

#include <tickwork/cells.h>
#include <tickwork/regions.h>

const tw_lattice_info *tw_lattice_about(const tw_lattice *l) {
    static const tw_lattice_info none = {0};
    return l ? &l->state->info : &none;
}

/* -1 if it is past an end that does not wrap. */
static int64_t place_on(int64_t at, int32_t size, bool wraps) {
    if (at >= 0 && at < size) return at;
    return wraps ? (at % size + size) % size : -1;
}

tw_cell tw_lattice_cell(const tw_lattice *l, int64_t x, int64_t y, int64_t z) {
    if (!l) return TW_NO_CELL;
    const tw_lattice_info *shape = &l->state->info;
    x = place_on(x, shape->width, shape->wrap_x);
    y = place_on(y, shape->height, shape->wrap_y);
    z = place_on(z, shape->depth, shape->wrap_z);
    return x < 0 || y < 0 || z < 0 ? TW_NO_CELL : (tw_cell)(x + shape->width * (y + shape->height * z));
}

tw_coordinates tw_lattice_coordinates(const tw_lattice *l, tw_cell cell) {
    return l && is_cell(&l->state->info, cell) ? coordinates_of(&l->state->info, cell) : (tw_coordinates){-1, -1, -1};
}

tw_row tw_lattice_row(const tw_lattice *l, tw_batch *b, tw_cell cell) {
    if (!l) return 0;
    const tw_lattice_info *shape = &l->state->info;
    if (is_cell(shape, cell)) return (tw_row)tw_placed_row(b, shape->cell_table, cell);
    tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": %d is no cell, so it has no row; give 0 to %d", shape->name, cell,
                 shape->cells - 1);
    return 0;
}

tw_cell tw_lattice_cell_in_row(const tw_lattice *l, tw_batch *b, int64_t row) {
    if (!l || row < 0 || row >= l->state->info.cells) return TW_NO_CELL;
    return (tw_cell)tw_placed_number(b, l->state->info.cell_table, row);
}

static int64_t gap(int64_t a, int64_t b, int64_t size, bool wraps) {
    int64_t straight = a < b ? b - a : a - b;
    return wraps && size - straight < straight ? size - straight : straight;
}

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

/* Hexagons are measured in half cells along x. A step to another row gives one of those for nothing. */
static int32_t steps_between(const tw_lattice_info *shape, tw_coordinates a, tw_coordinates b) {
    int64_t dy = gap(a.y, b.y, shape->height, shape->wrap_y);
    if (shape->neighbourhood == TW_HEXAGONAL) {
        int64_t halves = gap(2 * a.x + (a.y & 1), 2 * b.x + (b.y & 1), 2 * (int64_t)shape->width, shape->wrap_x);
        return (int32_t)(dy + larger(halves - dy, 0) / 2);
    }
    int64_t dx = gap(a.x, b.x, shape->width, shape->wrap_x), dz = gap(a.z, b.z, shape->depth, shape->wrap_z);
    return (int32_t)(shape->neighbourhood == TW_MOORE ? larger(dx, larger(dy, dz)) : dx + dy + dz);
}

int32_t tw_lattice_distance(const tw_lattice *l, tw_cell a, tw_cell b) {
    const tw_lattice_info *shape = tw_lattice_about(l);
    if (!l || !is_cell(shape, a) || !is_cell(shape, b)) return -1;
    return steps_between(shape, coordinates_of(shape, a), coordinates_of(shape, b));
}

Range tw_hexagon_offsets(const tw_lattice_info *shape, tw_coordinates centre, int32_t radius, int32_t away) {
    /* A row an odd number away has one cell fewer on the side that it is shifted to. */
    int32_t reach = radius - away / 2, shorter = reach - (away & 1);
    int32_t back = centre.y & 1 ? shorter : reach, on = centre.y & 1 ? reach : shorter;
    if (!shape->wrap_x)
        return (Range){offsets_on(centre.x, shape->width, false, back).low,
                       offsets_on(centre.x, shape->width, false, on).high};
    return (int64_t)back + on < shape->width ? (Range){-back, on} : offsets_on(centre.x, shape->width, true, INT32_MAX);
}

typedef struct Listing {
    tw_cell centre;
    int64_t count, room;
    tw_cell *out;
} Listing;

static inline void list_cell(void *context, tw_cell cell) {
    Listing *listing = context;
    if (cell == listing->centre) return;
    if (listing->count < listing->room) listing->out[listing->count] = cell;
    listing->count++;
}

int64_t tw_lattice_around(const tw_lattice *l, tw_cell cell, int32_t radius, int64_t room, tw_cell *out) {
    Listing listing = {.centre = cell, .room = out ? room : 0};
    listing.out = out;
    if (l) visit_area(&l->state->info, cell, radius, list_cell, &listing);
    return listing.count;
}

void tw_list_steps(Lattice *s) {
    const tw_lattice_info *shape = &s->info;
    if (shape->neighbourhood == TW_HEXAGONAL || shape->single || shape->depth > 1 || shape->width < 3 ||
        shape->height < 3)
        return;
    const tw_cell inner = shape->width + 1;
    s->inner_width = (uint32_t)shape->width - 2;
    s->inner_height = (uint32_t)shape->height - 2;
    s->step_count = (uint32_t)tw_lattice_around(&s->for_host, inner, 1, sizeof s->steps / sizeof *s->steps, s->steps);
    for (uint32_t i = 0; i < s->step_count; i++) s->steps[i] -= inner;
}

static int32_t random_place(uint64_t *bits, int32_t at, int32_t size, bool wraps, int32_t radius) {
    Range offsets = offsets_on(at, size, wraps, radius);
    return wrapped(at + offsets.low + take_below(bits, offsets.high - offsets.low + 1), size);
}

/* Tries cells of the box around the neighbourhood, of which at least a sixth will do. */
tw_cell tw_lattice_random_around(const tw_lattice *l, tw_cell cell, int32_t radius, uint64_t bits) {
    const tw_lattice_info *shape = tw_lattice_about(l);
    if (!l || !is_cell(shape, cell) || radius < 1 || shape->cells < 2) return TW_NO_CELL;
    const tw_coordinates at = coordinates_of(shape, cell);
    for (uint64_t seed = bits;; bits = tw_mix(seed += GOLDEN)) {
        tw_coordinates to = {0};
        to.x = random_place(&bits, at.x, shape->width, shape->wrap_x, radius);
        to.y = random_place(&bits, at.y, shape->height, shape->wrap_y, radius);
        if (shape->depth > 1) to.z = random_place(&bits, at.z, shape->depth, shape->wrap_z, radius);
        tw_cell found = to.x + shape->width * (to.y + shape->height * to.z);
        if (found != cell && (shape->neighbourhood == TW_MOORE || steps_between(shape, at, to) <= radius)) return found;
    }
}

tw_cell tw_lattice_random_cell(const tw_lattice *l, uint64_t bits) {
    return l ? take_below(&bits, l->state->info.cells) : TW_NO_CELL;
}
