/* A lattice's index. The position columns are the state; all of this can be made again from them, so no result may
 * depend on the numbers of nodes or on their order in a cell. */
#ifndef TW_LATTICE_STATE_H
#define TW_LATTICE_STATE_H

#include <tickwork/binding.h>
#include <tickwork/lattice.h>
#include <tickwork/module.h>
#include <tickwork/random.h>

/* For the long way round of a call, so that its usual way saves no registers. */
#if defined(__GNUC__)
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE
#endif

#define OUTSIDE (-2) /* as a cell: coordinates that are not on the lattice */
#define UNKNOWN (-3) /* as what the columns say of a newborn */

enum {
    LINKED = 1,    /* it is in the list of its cell */
    QUEUED = 2,    /* it is among the `moved`, where a freed node may stay */
    WAITING = 4,   /* it is among the `waiting`, likewise */
    NO_ROW = 8,    /* it waits for the commit that gives it one */
    KILLED = 16,   /* it waits for the commit that removes it */
    MISPLACED = 32 /* its columns are outside the lattice, or name a single cell that is taken */
};

/* One for each entity of the lattice's tables. Node 0 is none. */
typedef struct Node {
    tw_entity entity; /* null if the node is free */
    tw_cell cell;
    tw_cell shown; /* what its columns say */
    uint32_t next, previous;
    uint32_t table; /* the id of the one where it lives */
    uint32_t flags;
} Node;

/* The nodes of the entities that were born in one table. */
typedef struct Births {
    uint32_t *by_slot;
    size_t room;
    uint64_t key_mask; /* turns a handle into its tw_entity_key */
} Births;

/* It has room for every node. */
typedef struct NodeList {
    uint32_t *items;
    size_t count;
} NodeList;

typedef struct Cell {
    uint32_t first;
    int32_t count;
} Cell;

/* Level k counts the taken cells in each block of 64^(k + 1), which finds the nth empty one in a few scans. */
#define LEVELS 4
#define LEVEL_BITS 6
#define MOST_TOP_BLOCKS 256 /* a lattice has only the levels that it needs to get down to so many */

#define NEVER_FRESH ((uint64_t)1 << 63)

struct tw_lattice {
    struct Lattice *state;
    tw_batch *batch; /* NULL for the host */
    bool writes;
    uint64_t fresh_at; /* the index needs no freshening while the world's count of deaths is this */
};

typedef struct Lattice {
    tw_lattice_info info;
    tw_world *world;
    tw_layout position;
    tw_ref position_ref;
    const char *watches; /* its tables and that of its cells, or NULL */
    struct Part *part;   /* in a region, in place of all of the index below */

    Cell *cells;          /* NULL if it has no tables */
    tw_entity *occupants; /* by cell, if they are single; null where it is empty */
    int32_t *taken[LEVELS];
    int32_t levels, taken_cells;

    /* On a flat lattice of squares that are not single: the cells that are on no border, and the steps from one. */
    uint32_t inner_width, inner_height, step_count;
    int32_t steps[8];

    Node *nodes, no_node; /* without tables, that is its only one */
    NodeList moved;       /* by a system, so that their columns may be behind */
    NodeList waiting;     /* for a row, or to be linked */
    uint32_t node_count, node_room, first_free;
    int64_t misplaced;
    Births *births; /* by table id */
    size_t births_room;
    const tw_death_count *deaths;
    int64_t *deaths_heard; /* for each of info.tables: how many of tw_pending_deaths are known to be unlinked */

    tw_lattice for_host, for_writer;
    char name[TW_MAX_NAME + 1], cell_table_name[TW_MAX_NAME + 1], position_name[TW_MAX_NAME + 1];
    char error[512];
} Lattice;

#define GOLDEN 0x9E3779B97F4A7C15u

/* A number below `bound`. What is left of the bits serves for another, while the bounds' product is far below 2^64. */
TW_INLINE int32_t take_below(uint64_t *bits, int32_t bound) {
    uint64_t high = (*bits >> 32) * (uint64_t)bound + ((*bits & UINT32_MAX) * (uint64_t)bound >> 32);
    *bits *= (uint64_t)bound;
    return (int32_t)(high >> 32);
}

/* ---- The shape ---- */

TW_INLINE bool is_cell(const tw_lattice_info *shape, tw_cell cell) { return (uint32_t)cell < (uint32_t)shape->cells; }

TW_INLINE tw_coordinates coordinates_of(const tw_lattice_info *shape, tw_cell cell) {
    const int32_t line = (int32_t)((uint32_t)cell / (uint32_t)shape->width);
    const int32_t z = shape->depth > 1 ? line / shape->height : 0;
    return (tw_coordinates){cell - line * shape->width, line - z * shape->height, z};
}

TW_INLINE tw_cell cell_at(const Lattice *s, const int32_t *at) {
    const int32_t x = at[0], y = at[1], z = s->info.axes > 2 ? at[2] : 0;
    if (x == -1 && y == -1 && (s->info.axes == 2 || z == -1)) return TW_NO_CELL;
    if (x < 0 || y < 0 || z < 0 || x >= s->info.width || y >= s->info.height || z >= s->info.depth) return OUTSIDE;
    return x + s->info.width * (y + s->info.height * z);
}

typedef struct Range {
    int32_t low, high;
} Range;

/* The offsets within `radius` along one axis. Where it wraps, each place comes once, by its shorter way. */
TW_INLINE Range offsets_on(int32_t at, int32_t size, bool wraps, int32_t radius) {
    int32_t back = wraps ? (size - 1) / 2 : at, on = size - 1 - back;
    return (Range){radius < back ? -radius : -back, radius < on ? radius : on};
}

/* Takes a place that is less than `size` past either end. */
TW_INLINE int32_t wrapped(int32_t at, int32_t size) { return at < 0 ? at + size : at >= size ? at - size : at; }

/* The offsets in x of the hexagons within `radius` in the row `away` rows from that of `centre`. */
Range tw_hexagon_offsets(const tw_lattice_info *shape, tw_coordinates centre, int32_t radius, int32_t away);

/* Whether the cells within the radius are a whole square, which meets no end of the lattice. */
TW_INLINE bool is_square(const tw_lattice_info *shape, tw_coordinates at, int32_t radius) {
    return shape->neighbourhood == TW_MOORE && shape->depth == 1 && at.x >= radius && shape->width - at.x > radius &&
           at.y >= radius && shape->height - at.y > radius;
}

TW_INLINE void visit_square(int64_t width, tw_cell cell, int32_t radius, void (*visit)(void *, tw_cell),
                            void *context) {
    for (int64_t dy = -radius; dy <= radius; dy++)
        for (int64_t dx = -radius; dx <= radius; dx++) visit(context, (tw_cell)(cell + dy * width + dx));
}

/* Calls `visit` once for each cell within the radius, the centre too. */
TW_INLINE void visit_area(const tw_lattice_info *shape, tw_cell cell, int32_t radius, void (*visit)(void *, tw_cell),
                          void *context) {
    if (!is_cell(shape, cell) || radius < 0) return;
    if (radius == 0) {
        visit(context, cell);
        return;
    }
    const tw_coordinates at = coordinates_of(shape, cell);
    if (is_square(shape, at, radius)) {
        visit_square(shape->width, cell, radius, visit, context);
        return;
    }
    const Range zs = offsets_on(at.z, shape->depth, shape->wrap_z, radius);
    const Range ys = offsets_on(at.y, shape->height, shape->wrap_y, radius);
    for (int32_t dz = zs.low; dz <= zs.high; dz++) {
        for (int32_t dy = ys.low; dy <= ys.high; dy++) {
            int32_t away = (dy < 0 ? -dy : dy) + (dz < 0 ? -dz : dz);
            int32_t reach = shape->neighbourhood == TW_VON_NEUMANN ? radius - away : radius;
            if (reach < 0) continue;
            const Range xs = shape->neighbourhood == TW_HEXAGONAL
                                 ? tw_hexagon_offsets(shape, at, radius, away)
                                 : offsets_on(at.x, shape->width, shape->wrap_x, reach);
            const tw_cell line =
                shape->width * (wrapped(at.y + dy, shape->height) + shape->height * wrapped(at.z + dz, shape->depth));
            for (int32_t dx = xs.low; dx <= xs.high; dx++) visit(context, line + wrapped(at.x + dx, shape->width));
        }
    }
}

/* Fills in `steps`. */
void tw_list_steps(Lattice *s);

TW_INLINE bool has_all_steps(const Lattice *s, tw_cell cell) {
    const tw_lattice_info *shape = &s->info;
    const uint32_t x = (uint32_t)cell % (uint32_t)shape->width, y = (uint32_t)cell / (uint32_t)shape->width;
    return x - 1 < s->inner_width && y - 1 < s->inner_height;
}

/* ---- module.c ---- */

/* With that shape and those names, and no index. NULL, with a set-up error, if memory runs out. */
Lattice *tw_new_lattice(tw_world *w, const tw_lattice_info *info);

/* ---- region.c. Those that take a tw_lattice are for one that is `in_region`. ---- */

TW_INLINE bool in_region(const tw_lattice *l) { return l && l->state->part && l->batch; }
tw_status tw_define_lattice_in_region(const void *state, tw_world *w);
/* Fails the tick. */
tw_status tw_refuse_in_region(const tw_lattice *l, const char *what, const char *way_out);
tw_cell tw_cell_in_region(const tw_lattice *l, tw_entity entity, bool *has_moved);
/* The first gives the node of a living entity that has a row, or 0, and the second takes that. */
tw_status tw_check_mover_in_region(const tw_lattice *l, tw_entity entity, uint32_t *node);
tw_status tw_move_in_region(const tw_lattice *l, tw_entity entity, uint32_t node, tw_cell cell);

/* ---- places.c ---- */

/* That of whichever entity has the handle's slot, or 0. */
TW_INLINE uint32_t node_in_slot(const Lattice *s, tw_entity entity) {
    const uint32_t table = tw_table_of(entity).id;
    if (TW_UNLIKELY(table >= s->births_room || tw_slot_of(entity) >= s->births[table].room)) return 0;
    return s->births[table].by_slot[tw_slot_of(entity)];
}

/* 0 if the entity has none. */
TW_INLINE uint32_t node_of(const Lattice *s, tw_entity entity) {
    const uint32_t node = node_in_slot(s, entity);
    return TW_UNLIKELY(!tw_same(s->nodes[node].entity, entity)) ? 0 : node;
}

TW_INLINE uint64_t key_of(const Lattice *s, tw_entity entity) {
    return entity.bits ^ s->births[tw_table_of(entity).id].key_mask;
}

TW_INLINE bool holds_table(const Lattice *s, tw_table table) {
    for (int32_t i = 0; i < s->info.table_count; i++)
        if (s->info.tables[i].id == table.id) return true;
    return false;
}

/* For Births. */
uint64_t tw_key_mask_of(const tw_world *w, tw_table table);
/* These two make and free the memory of the index. */
bool tw_places_start(Lattice *s);
void tw_places_free(Lattice *s);
/* A node that is nowhere and waits for a row, for an entity that has none. 0 if memory runs out. */
uint32_t tw_places_add(Lattice *s, tw_entity entity, tw_table table);
void tw_places_drop(Lattice *s, uint32_t node);
/* The empty cell that has `rank` empty ones before it. */
tw_cell tw_places_empty_cell(const Lattice *s, int32_t rank);

/* ---- columns.c: the module's callbacks, which keep the index and the columns in step ---- */

bool tw_lattice_on_values(void *state, tw_table table, int64_t count, const tw_entity *entities, const void *values);
tw_status tw_lattice_on_stage(void *state, tw_follow_stage stage);
void tw_lattice_on_deaths(tw_batch *b, int64_t count, const tw_entity *dying);
void tw_lattice_on_moves(tw_batch *b, int64_t count, const tw_moved *moves);
void tw_lattice_on_clone(tw_batch *b, tw_entity original, tw_entity clone);
/* The error for an entity whose cell is OUTSIDE, or a single one that `holder` has. */
tw_status tw_refuse_misplaced(const Lattice *s, tw_entity entity, tw_cell cell, tw_entity holder);

/* Begins every call about entities. BLIND: there is no index to ask. MAY_HOLD_DEAD: a system that may not change the
 * index has to pass over those that were killed since the last commit. */
typedef enum Freshness { FRESH, MAY_HOLD_DEAD, BLIND } Freshness;
Freshness tw_lattice_catch_up(const tw_lattice *l);
TW_INLINE bool is_fresh(const tw_lattice *l) { return l && l->fresh_at == l->state->deaths->count; }
TW_INLINE Freshness tw_lattice_freshen(const tw_lattice *l) {
    return TW_UNLIKELY(!is_fresh(l)) ? tw_lattice_catch_up(l) : FRESH;
}

#endif
