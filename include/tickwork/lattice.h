/* Lattices: a square, hexagonal or 3D array of cells, on which entities stand.
 *
 * A cell is a number, x + width * (y + height * z), where each coordinate counts from 0. It is also the cell's row in
 * the table of cells, whose columns systems read and write as any others; but in a region, see tw_lattice_row.
 *
 * An entity's place is in its position component, so it is saved, hashed and exported as any column is; -1 on every
 * axis is nowhere. The lattice is an index of those columns. Its calls see a move or a death at once, and a system's
 * moves reach the columns at the commit. Writing the columns, or spawning with them, is a move too: between ticks at
 * once, and in a system at the commit. If that leaves an entity outside the lattice, or in a single cell that is taken,
 * the commit fails; between ticks the entity is nowhere, and no tick starts until it is mended.
 *
 * The same calls serve the host and systems. A change that is refused changes nothing, returns why, and leaves a
 * message for tw_lattice_error; it does not fail the tick. Every call takes NULL for the lattice and finds nothing. */
#ifndef TICKWORK_LATTICE_H
#define TICKWORK_LATTICE_H

#include "batch.h"

TW_BEGIN_C

#define TW_MAX_CELLS 1073741824
#define TW_LATTICE_KIND "lattice" /* the `kind` of the module */

typedef struct tw_lattice tw_lattice;

typedef int32_t tw_cell;
#define TW_NO_CELL (-1)

/* Which cells are one step apart. Those within a radius are within that many steps. */
typedef enum tw_neighbourhood {
    TW_MOORE = 0,       /* the 8 around, or 26 in 3D */
    TW_VON_NEUMANN = 1, /* the 4 that share a side, or 6 in 3D */
    TW_HEXAGONAL = 2    /* the 6 around a hexagon. Rows of odd y lie half a cell towards higher x. */
} tw_neighbourhood;

typedef struct tw_lattice_desc {
    size_t size;
    const char *name;             /* of the module, for `reads` and `writes` */
    int32_t width, height, depth; /* the last two default to 1 */
    tw_neighbourhood neighbourhood;
    const char *wrap; /* the axes whose ends meet, such as "x y". Hexagons that wrap in y need an even height. */

    const char *tables;   /* the recycle tables whose entities stand on it, if any */
    const char *position; /* a component that they require, with i32 fields x, y and with a depth z. Default "pos". */
    bool single;          /* a cell holds at most one entity */

    const char *components; /* what each cell has. With none, there is no table of cells. */
    const char *cell_table; /* that table's name. Default: the lattice's. */

    /* Splits the world into so many regions along each axis, with the lattice's extent, wrap and position: see
     * regions.h. `reach` is the longest step or radius, 1 by default. */
    int32_t regions[3];
    int32_t reach;
} tw_lattice_desc;

/* Defines the module and fills its table of cells. Returns it for the host's use between ticks; the world owns it.
 * Failures are set-up errors, and return NULL. */
TW_API tw_lattice *tw_define_lattice(tw_world *w, const tw_lattice_desc *desc);
#define TW_LATTICE(w, ...) tw_define_lattice(w, TW_DESC(tw_lattice_desc, __VA_ARGS__))
/* The same pointer by name, between ticks; NULL, with a message for tw_error, if there is none. */
TW_API tw_lattice *tw_find_lattice(tw_world *w, const char *name);
/* The lattice inside a callback, until it returns. If it was not declared, the tick fails and these return NULL. */
TW_API const tw_lattice *tw_read_lattice(tw_batch *b, const char *name);
TW_API tw_lattice *tw_write_lattice(tw_batch *b, const char *name);
/* The message of the last refusal, or "". tw_write_lattice clears it. The host's refusals reach tw_error too. */
TW_API const char *tw_lattice_error(const tw_lattice *l);

/* ---- The shape. It never changes, so any thread may ask at any time, through the host's pointer too. ---- */

typedef struct tw_lattice_info {
    const char *name;
    int32_t width, height, depth;
    int32_t cells;
    tw_neighbourhood neighbourhood;
    bool wrap_x, wrap_y, wrap_z;
    bool single;
    tw_table cell_table;         /* zero if there is none */
    const char *cell_table_name; /* or "" */
    const char *position;
    int32_t table_count;
    const tw_table *tables;
    int32_t axes; /* the fields of `position`: 2, or 3 if it was given a depth */
} tw_lattice_info;

typedef struct tw_coordinates {
    int32_t x, y, z;
} tw_coordinates;

/* Never NULL. The world owns it. Members may be appended. */
TW_API const tw_lattice_info *tw_lattice_about(const tw_lattice *l);
/* An axis that wraps takes any coordinate. Past the end of another, this is TW_NO_CELL. */
TW_API tw_cell tw_lattice_cell(const tw_lattice *l, int64_t x, int64_t y, int64_t z);
/* -1 on every axis for what is no cell. */
TW_API tw_coordinates tw_lattice_coordinates(const tw_lattice *l, tw_cell cell);
/* The fewest steps between two cells; -1 if either is no cell. */
TW_API int32_t tw_lattice_distance(const tw_lattice *l, tw_cell a, tw_cell b);
/* Returns how many other cells are within the radius, and writes the first `room` of them. Each comes once, however
 * small a wrapped lattice is. They go by their offset in z, then y, then x. */
TW_API int64_t tw_lattice_around(const tw_lattice *l, tw_cell cell, int32_t radius, int64_t room, tw_cell *out);
/* One of those, each as likely; TW_NO_CELL if there are none. */
TW_API tw_cell tw_lattice_random_around(const tw_lattice *l, tw_cell cell, int32_t radius, uint64_t bits);
TW_API tw_cell tw_lattice_random_cell(const tw_lattice *l, uint64_t bits);

/* ---- Moving ---- */

/* Puts an entity of one of the lattice's tables in a cell. A system may have just spawned it. Refuses what is no cell
 * with TW_ERR_INVALID, a single cell that another holds with TW_ERR_FULL, and a handle with TW_ERR_NULL, TW_ERR_STALE,
 * or TW_ERR_ABSENT if it is of another table. */
TW_API tw_status tw_lattice_move(tw_lattice *l, tw_entity entity, tw_cell cell);
/* Takes it off the lattice, alive. */
TW_API tw_status tw_lattice_remove(tw_lattice *l, tw_entity entity);
/* Moves it one step at random; where cells are single, to an empty one. If there is no such step it stays. An entity
 * that is nowhere is TW_ERR_ABSENT. */
TW_API tw_status tw_lattice_step_randomly(tw_lattice *l, tw_entity entity, uint64_t bits);
/* The same for each in turn. They stop at the first refusal, and the moves before it stand. */
TW_API tw_status tw_lattice_move_many(tw_lattice *l, int64_t count, const tw_entity *entities, const tw_cell *cells);
TW_API tw_status tw_lattice_step_randomly_many(tw_lattice *l, int64_t count, const tw_entity *entities,
                                               const uint64_t *bits);
/* Moves each to a random cell. Where cells are single it is an empty one, and if fewer than `count` are empty, none
 * moves: TW_ERR_FULL. The host's call moves all or none; in a system, a handle is refused as by tw_lattice_move_many.
 */
TW_API tw_status tw_lattice_scatter(tw_lattice *l, int64_t count, const tw_entity *entities, uint64_t bits);

/* ---- Who is where. Through tw_read_lattice these change nothing, so any number of threads may call them. ---- */

/* TW_NO_CELL if the entity is nowhere, or gone. */
TW_API tw_cell tw_lattice_cell_of(const tw_lattice *l, tw_entity entity);
/* Whether a system has moved it since the last commit, so that its position columns are behind. `out` then gets what
 * they will hold. */
TW_API bool tw_lattice_has_moved(const tw_lattice *l, tw_entity entity, tw_coordinates *out);
/* A hint that calls about these entities are coming, such as those of the next turns. It takes up to 64, and starts to
 * bring what the lattice knows of them into the cache. */
TW_API void tw_lattice_prefetch(const tw_lattice *l, int64_t count, const tw_entity *entities);
/* A cell that holds nobody, each as likely, in a time that has a fixed bound; TW_NO_CELL if all are taken. */
TW_API tw_cell tw_lattice_random_empty(const tw_lattice *l, uint64_t bits);

/* The calls below are about the entities of `table`, or with zero of any, that are within `radius` of `cell`, other
 * than `except`, which may be null. A radius of 0 is the cell alone. Around what is no cell there is nobody. */

TW_API int64_t tw_lattice_count(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except);
/* One of them, each as likely; or null. */
TW_API tw_entity tw_lattice_pick(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                                 uint64_t bits);
/* Returns how many there are, and lists them if `room` is enough: cell by cell, and in a cell by tw_entity_key. The
 * rest of the room may be overwritten. */
TW_API int64_t tw_lattice_members(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                                  int64_t room, tw_entity *out);
/* tw_lattice_members around an entity, without itself. */
TW_API int64_t tw_lattice_neighbours(const tw_lattice *l, tw_table table, tw_entity entity, int32_t radius,
                                     int64_t room, tw_entity *out);

/* These read one field of `type` through a ref, and leave out those that lack it or have no row yet. */

/* How many have the value at `value`, such as the neighbours of one's own group. */
TW_API int64_t tw_lattice_count_equal(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius,
                                      tw_entity except, tw_ref field, tw_type type, const void *value);
/* The field is a number or a bool. `out` gets a double for a float field, and otherwise an int64_t. They return how
 * many had a value, or -1 if the result does not fit or the field is no number. With none, `out` gets 0. */
TW_API int64_t tw_lattice_sum(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                              tw_ref field, tw_type type, void *out);
TW_API int64_t tw_lattice_min(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                              tw_ref field, tw_type type, void *out);
TW_API int64_t tw_lattice_max(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                              tw_ref field, tw_type type, void *out);

/* For each of `count` entities, the answer around its own cell and without itself. */
TW_API void tw_lattice_cell_of_many(const tw_lattice *l, int64_t count, const tw_entity *entities, tw_cell *out);
TW_API void tw_lattice_count_many(const tw_lattice *l, tw_table table, int64_t count, const tw_entity *entities,
                                  int32_t radius, int64_t *out);
TW_API void tw_lattice_pick_many(const tw_lattice *l, tw_table table, int64_t count, const tw_entity *entities,
                                 int32_t radius, const uint64_t *bits, tw_entity *out);

TW_END_C
#endif
