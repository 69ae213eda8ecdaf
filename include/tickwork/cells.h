/* Work on whole columns of a lattice's cells: neighbour sums, diffusion, life-like rules, paths and distance fields.
 *
 * Each call is for a callback; between ticks, use a query. It needs only the lattice's shape, so the system need not
 * declare the lattice. An array has one value for each cell: a column from a table system on the cells, one that is
 * looked up, or memory of your own. Results have the same bits on any threads and instruction set.
 *
 * What is refused fails the tick. With NULL for the lattice, a call does nothing. */
#ifndef TICKWORK_CELLS_H
#define TICKWORK_CELLS_H

#include "lattice.h"

TW_BEGIN_C

/* ---- In a split world ----
 *
 * A region has only some of the cells, so their rows are not their numbers; elsewhere they are. There, the values of
 * the next part are a whole column, and its results are for the region's own rows. Paths are refused. */

/* The cell's row in whole columns of the cells. What is no cell, or is past the reach, fails the tick and gives 0. */
TW_API tw_row tw_lattice_row(const tw_lattice *l, tw_batch *b, tw_cell cell);
/* The other way; TW_NO_CELL if there is no such row. */
TW_API tw_cell tw_lattice_cell_in_row(const tw_lattice *l, tw_batch *b, int64_t row);

/* ---- Over the cells of tw_lattice_around. The time is that of cells x neighbours, split over the threads. ---- */

/* For each cell, the sum of the values around it, without its own. Integers and bools sum exactly, into any integer
 * type; a sum that does not fit is refused. Floats sum as f64, into either float type. `sums` may be `values`. */
TW_API void tw_lattice_neighbour_sums(const tw_lattice *l, tw_batch *b, int32_t radius, tw_type type,
                                      const void *values, tw_type sum_type, void *sums);
/* Each cell gives rate / K of its value to each cell around it, where K is the most that any cell has around it. So one
 * at an edge keeps more, and the total stays as it was, but for rounding. `rate` is from 0 to 1; `type` is a float. */
TW_API void tw_lattice_diffuse(const tw_lattice *l, tw_batch *b, int32_t radius, tw_type type, void *values,
                               double rate);

/* The numbers of living neighbours with which a dead cell is born, and with which a living one survives. */
typedef struct tw_life_rule {
    int32_t born_count, survives_count;
    const int32_t *born, *survives;
} tw_life_rule;

/* One generation of a life-like rule, for all cells at once. It never stores the sums, which saves most of the time. */
TW_API void tw_lattice_evolve(const tw_lattice *l, tw_batch *b, int32_t radius, bool *alive, const tw_life_rule *rule);

/* ---- Paths ----
 *
 * A step goes to a cell within a radius of 1, and costs what that cell does. Of the cheapest paths, the one with the
 * fewest steps is taken, and then at each step the cell with the lowest number. Costs are summed as f64. */

/* A cell is impassable if it is a wall or costs infinity. No path starts, ends or passes there. */
typedef struct tw_terrain {
    tw_type type;      /* of the costs: any number type */
    const void *costs; /* NULL: each cell costs 1 */
    const bool *walls; /* NULL: there are none */
    double limit;      /* a path that costs more counts as none, which bounds a search that fails. 0: no limit. */
} tw_terrain;

/* For each cell, the cost of its path to the nearest goal, or infinity if it has none. `next` may be NULL, and gets the
 * path's first step: TW_NO_CELL at a goal, or without a path. A cost that is negative or NaN is refused. */
TW_API void tw_lattice_distances(const tw_lattice *l, tw_batch *b, const tw_terrain *terrain, int64_t goal_count,
                                 const tw_cell *goals, double *distances, tw_cell *next);

/* The working memory of searches, which lasts until the callback returns. Make one, and use it for all of a batch's
 * rows. It is NULL if the tick has failed for lack of memory, and then finds nothing. */
typedef struct tw_pathfinder tw_pathfinder;
TW_API tw_pathfinder *tw_lattice_pathfinder(const tw_lattice *l, tw_batch *b);

typedef struct tw_path {
    bool found;
    int32_t length;       /* 0 if there is no path, or if the start is the goal */
    const tw_cell *cells; /* from the first step to the goal; lent until the pathfinder's next search */
    double cost;          /* infinity if there is no path */
} tw_path;

/* The path that tw_lattice_distances gives. Time and memory follow the cells that are nearer to the goal than the start
 * is, and only their costs are checked. */
TW_API tw_path tw_lattice_path(tw_pathfinder *finder, const tw_terrain *terrain, tw_cell start, tw_cell goal);
/* The same for many, on all threads. Returns lists of tw_cell, which fit tw_batch_set_lists and are lent until the
 * callback returns; or NULLs, if it fails. `costs` gets each path's, and may be NULL. */
TW_API tw_lists tw_lattice_path_many(tw_pathfinder *finder, const tw_terrain *terrain, int64_t count,
                                     const tw_cell *starts, const tw_cell *goals, double *costs);

TW_END_C
#endif
