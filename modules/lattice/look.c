/* Who is where. */
#include "look.h"

#define EMPTY_TRIES 24
#define PREFETCH_BLOCK 64
#define CACHED_CELLS 65536
#define TASK_ENTITIES 4096

TW_INLINE tw_cell linked_cell(const Lattice *s, tw_entity entity) {
    const Node *node = &s->nodes[node_in_slot(s, entity)];
    return TW_UNLIKELY(!tw_same(node->entity, entity) || !(node->flags & LINKED)) ? TW_NO_CELL : node->cell;
}

OUT_OF_LINE static tw_cell freshened_cell(const tw_lattice *l, tw_entity entity) {
    if (in_region(l)) return tw_cell_in_region(l, entity, &(bool){false});
    const Freshness freshness = tw_lattice_catch_up(l);
    const tw_cell cell = freshness == BLIND ? TW_NO_CELL : linked_cell(l->state, entity);
    return cell != TW_NO_CELL && freshness == MAY_HOLD_DEAD && !tw_batch_alive(l->batch, entity) ? TW_NO_CELL : cell;
}

tw_cell tw_lattice_cell_of(const tw_lattice *l, tw_entity entity) {
    return TW_UNLIKELY(!is_fresh(l)) ? freshened_cell(l, entity) : linked_cell(l->state, entity);
}

OUT_OF_LINE static bool has_moved_in_region(const tw_lattice *l, tw_entity entity, tw_coordinates *out) {
    bool has_moved = false;
    const tw_cell cell = in_region(l) && l->writes ? tw_cell_in_region(l, entity, &has_moved) : TW_NO_CELL;
    if (has_moved) *out = tw_lattice_coordinates(l, cell);
    return has_moved;
}

bool tw_lattice_has_moved(const tw_lattice *l, tw_entity entity, tw_coordinates *out) {
    const Node *node = l && l->batch && l->state->cells ? &l->state->nodes[node_of(l->state, entity)] : NULL;
    if (!node) return has_moved_in_region(l, entity, out);
    if (!(node->flags & (QUEUED | WAITING)) || node->cell == node->shown) return false;
    *out = tw_lattice_coordinates(l, node->cell);
    return true;
}

/* Each pass asks for what the one before has made known, so the misses of a pass overlap. */
void tw_lattice_prefetch(const tw_lattice *l, int64_t count, const tw_entity *entities) {
    if (tw_lattice_freshen(l) == BLIND) return;
    const Lattice *s = l->state;
    const bool is_large = s->info.cells > CACHED_CELLS;
    uint32_t numbers[PREFETCH_BLOCK];
    count = count < PREFETCH_BLOCK ? count : PREFETCH_BLOCK;
    for (int64_t i = 0; i < count; i++) TW_REF_PREFETCH(&s->nodes[numbers[i] = node_in_slot(s, entities[i])]);
    for (int64_t i = 0; is_large && i < count; i++) {
        const Node *node = &s->nodes[numbers[i]];
        TW_REF_PREFETCH(&s->nodes[node->next]);
        TW_REF_PREFETCH(&s->nodes[node->previous]);
        for (int64_t line = -1; line <= 1; line++) {
            const int64_t cell = node->cell + line * s->info.width;
            if (cell < 0 || cell >= s->info.cells) continue;
            if (s->occupants) TW_REF_PREFETCH(&s->occupants[cell]);
            else TW_REF_PREFETCH(&s->cells[cell]);
        }
    }
}

typedef struct Counting {
    Look look;
    int64_t count;
} Counting;

static inline void count_all(void *context, tw_cell cell) {
    Counting *counting = context;
    counting->count += counting->look.state->cells[cell].count;
}

static inline void count_wanted(void *context, tw_cell cell) {
    Counting *counting = context;
    EACH_WANTED(node, &counting->look, cell) counting->count++;
}

int64_t tw_lattice_count(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except) {
    Counting counting = {begin_look(l, table, cell, radius, except), 0};
    const Lattice *s = counting.look.state;
    if (!s || s != l->state || counting.look.table || counting.look.asks_alive) {
        look_around(&counting.look, cell, radius, count_wanted);
        return counting.count;
    }
    look_around(&counting.look, cell, radius, count_all);
    const Node *own = &s->nodes[node_of(s, except)];
    if (!counting.count || !(own->flags & LINKED)) return counting.count;
    return counting.count - (own->cell == cell || tw_lattice_distance(l, cell, own->cell) <= radius);
}

static bool is_empty(const Look *look, tw_cell cell) {
    EACH_WANTED(node, look, cell) return false;
    return true;
}

/* Guessing is quickest unless few are empty. Both ways are uniform, and neither depends on how the cells were filled.
 */
tw_cell tw_lattice_random_empty(const tw_lattice *l, uint64_t bits) {
    const Look look = begin_look(l, (tw_table){0}, TW_NO_CELL, 0, (tw_entity){0});
    const Lattice *s = look.state;
    if (!s && in_region(l)) {
        tw_refuse_in_region(l, "look for an empty cell anywhere", "count those in the cells around");
        return TW_NO_CELL;
    }
    if (!s) return l && !l->state->cells ? tw_lattice_random_cell(l, bits) : TW_NO_CELL;
    uint64_t seed = bits;
    for (int i = 0; i < EMPTY_TRIES; i++, bits = tw_mix(seed += GOLDEN)) {
        const tw_cell cell = take_below(&bits, s->info.cells);
        if (look.asks_alive ? is_empty(&look, cell) : !s->cells[cell].count) return cell;
    }
    int32_t empty = s->info.cells - s->taken_cells;
    if (!look.asks_alive) return empty ? tw_places_empty_cell(s, take_below(&bits, empty)) : TW_NO_CELL;
    /* The counts include the cells of the dead, so each cell has to be looked at. */
    for (tw_cell cell = 0; cell < s->info.cells; cell++) empty += s->cells[cell].count && is_empty(&look, cell);
    for (tw_cell cell = 0, rank = take_below(&bits, empty); empty && cell < s->info.cells; cell++)
        if (is_empty(&look, cell) && rank-- == 0) return cell;
    return TW_NO_CELL;
}

typedef struct Picking {
    Look look;
    uint64_t bits, lowest;
    tw_entity picked;
} Picking;

/* Each draws a lot by its key, so the order of the walk makes no difference. No two lots are equal. */
TW_INLINE void draw_lots(void *context, tw_cell cell) {
    Picking *picking = context;
    EACH_WANTED(node, &picking->look, cell) {
        const uint64_t lot = tw_mix(picking->bits + key_of(picking->look.state, node->entity) * GOLDEN);
        picking->picked.bits = lot > picking->lowest ? picking->picked.bits : node->entity.bits;
        picking->lowest = lot > picking->lowest ? picking->lowest : lot;
    }
}

OUT_OF_LINE static tw_entity pick_around(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius,
                                         tw_entity except, uint64_t bits) {
    Picking picking = {begin_look(l, table, cell, radius, except), bits, UINT64_MAX, {0}};
    look_around(&picking.look, cell, radius, draw_lots);
    return picking.picked;
}

tw_entity tw_lattice_pick(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                          uint64_t bits) {
    if (radius != 0 || !is_fresh(l) || !is_cell(&l->state->info, cell))
        return pick_around(l, table, cell, radius, except, bits);
    Picking picking = {{l->state, table.id, except, NULL, 0}, bits, UINT64_MAX, {0}};
    draw_lots(&picking, cell);
    return picking.picked;
}

static void sift_down(const Lattice *s, tw_entity *heap, int64_t count, int64_t at, tw_entity entity) {
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && key_of(s, heap[child + 1]) > key_of(s, heap[child]);
        if (key_of(s, heap[child]) <= key_of(s, entity)) break;
        heap[at] = heap[child];
    }
    heap[at] = entity;
}

/* A heapsort, since qsort may allocate behind the world's back. */
static void sort_by_key(const Lattice *s, tw_entity *heap, int64_t count) {
    for (int64_t at = count / 2; at-- > 0;) sift_down(s, heap, count, at, heap[at]);
    while (count-- > 1) {
        const tw_entity last = heap[count];
        heap[count] = heap[0];
        sift_down(s, heap, count, 0, last);
    }
}

/* Lists the occupants of a box of single cells, with no branch on whether each is taken. */
TW_INLINE int64_t list_box(const tw_entity *centre, int64_t width, Range xs, Range ys, bool with_centre,
                           tw_entity *out) {
    size_t count = 0;
    for (int64_t dy = ys.low; dy <= ys.high; dy++)
        for (int64_t dx = xs.low; dx <= xs.high; dx++) {
            if (!dx && !dy && !with_centre) continue;
            const tw_entity entity = out[count] = centre[dy * width + dx];
            count += !tw_is_null(entity);
        }
    return (int64_t)count;
}

OUT_OF_LINE static int64_t list_any_box(const Lattice *s, tw_cell cell, int32_t radius, bool with_centre,
                                        tw_entity *out) {
    const tw_lattice_info *shape = &s->info;
    const tw_coordinates at = coordinates_of(shape, cell);
    const Range xs = offsets_on(at.x, shape->width, false, radius), ys = offsets_on(at.y, shape->height, false, radius);
    if ((shape->wrap_x && xs.high - xs.low < 2 * radius) || (shape->wrap_y && ys.high - ys.low < 2 * radius)) return -1;
    return list_box(s->occupants + cell, shape->width, xs, ys, with_centre, out);
}

/* The usual question, of an entity's neighbours on a flat lattice of single cells; -1 for any other. The commonest
 * radii are spelled out, so that their loops unroll. */
TW_INLINE int64_t list_quickly(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                               int64_t room, tw_entity *out) {
    if (!is_fresh(l) || !l->state->occupants) return -1;
    const Lattice *s = l->state;
    const tw_lattice_info *shape = &s->info;
    if (shape->neighbourhood != TW_MOORE || shape->depth > 1 || !is_cell(shape, cell) || (uint32_t)radius > UINT16_MAX)
        return -1;
    if ((table.id && (shape->table_count > 1 || shape->tables[0].id != table.id)) || !out ||
        (2 * radius + 1) * (int64_t)(2 * radius + 1) > room)
        return -1;
    const tw_entity *centre = s->occupants + cell;
    if (!tw_same(*centre, except)) return tw_is_null(except) ? list_any_box(s, cell, radius, true, out) : -1;
    const bool square = is_square(shape, coordinates_of(shape, cell), radius);
    if (square && radius == 1) return list_box(centre, shape->width, (Range){-1, 1}, (Range){-1, 1}, false, out);
    if (square && radius == 2) return list_box(centre, shape->width, (Range){-2, 2}, (Range){-2, 2}, false, out);
    return list_any_box(s, cell, radius, false, out);
}

typedef struct Listing {
    Look look;
    int64_t count, room;
    tw_entity *out;
} Listing;

static inline void list_wanted(void *context, tw_cell cell) {
    Listing *listing = context;
    const int64_t first = listing->count;
    EACH_WANTED(node, &listing->look, cell) {
        if (listing->count < listing->room) listing->out[listing->count] = node->entity;
        listing->count++;
    }
    if (listing->count - first > 1 && listing->count <= listing->room)
        sort_by_key(listing->look.state, listing->out + first, listing->count - first);
}

OUT_OF_LINE static int64_t list_around(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius,
                                       tw_entity except, int64_t room, tw_entity *out) {
    Listing listing = {begin_look(l, table, cell, radius, except), 0, out ? room : 0, out};
    look_around(&listing.look, cell, radius, list_wanted);
    if (out && room > 0 && listing.count > room) memset(out, 0, (size_t)room * sizeof *out);
    return listing.count;
}

int64_t tw_lattice_members(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                           int64_t room, tw_entity *out) {
    const int64_t count = list_quickly(l, table, cell, radius, except, room, out);
    return count >= 0 ? count : list_around(l, table, cell, radius, except, room, out);
}

int64_t tw_lattice_neighbours(const tw_lattice *l, tw_table table, tw_entity entity, int32_t radius, int64_t room,
                              tw_entity *out) {
    return tw_lattice_members(l, table, tw_lattice_cell_of(l, entity), radius, entity, room, out);
}

void tw_lattice_cell_of_many(const tw_lattice *l, int64_t count, const tw_entity *entities, tw_cell *out) {
    for (int64_t i = 0; i < count; i++) out[i] = tw_lattice_cell_of(l, entities[i]);
}

typedef struct Batch {
    const tw_lattice *lattice;
    tw_table table;
    int64_t count;
    const tw_entity *entities;
    int32_t radius;
    const uint64_t *bits; /* NULL to count */
    void *out;
} Batch;

static void answer_part(void *context, int32_t part) {
    const Batch *batch = context;
    const tw_lattice *l = batch->lattice;
    for (int64_t i = (int64_t)part * TASK_ENTITIES, end = i + TASK_ENTITIES; i < end && i < batch->count; i++) {
        const tw_entity entity = batch->entities[i];
        const tw_cell cell = tw_lattice_cell_of(l, entity);
        if (!batch->bits) ((int64_t *)batch->out)[i] = tw_lattice_count(l, batch->table, cell, batch->radius, entity);
        else
            ((tw_entity *)batch->out)[i] =
                tw_lattice_pick(l, batch->table, cell, batch->radius, entity, batch->bits[i]);
    }
}

/* Tasks must not use the batch, so they run apart only when no entity has to be asked after. */
static void answer_all(Batch batch) {
    const int32_t parts = (int32_t)((batch.count + TASK_ENTITIES - 1) / TASK_ENTITIES);
    if (parts > 1 && tw_lattice_freshen(batch.lattice) == FRESH && batch.lattice->batch)
        tw_parallel(batch.lattice->batch, answer_part, &batch, parts);
    else
        for (int32_t part = 0; part < parts; part++) answer_part(&batch, part);
}

void tw_lattice_count_many(const tw_lattice *l, tw_table table, int64_t count, const tw_entity *entities,
                           int32_t radius, int64_t *out) {
    answer_all((Batch){l, table, count, entities, radius, NULL, out});
}

void tw_lattice_pick_many(const tw_lattice *l, tw_table table, int64_t count, const tw_entity *entities, int32_t radius,
                          const uint64_t *bits, tw_entity *out) {
    answer_all((Batch){l, table, count, entities, radius, bits, out});
}
