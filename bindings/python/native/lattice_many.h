/* The calls of lattice.h over arrays. */
#ifndef TICKWORK_PYTHON_LATTICE_MANY_H
#define TICKWORK_PYTHON_LATTICE_MANY_H

#include <tickwork/cells.h>

/* The same question at each of `count` places, without the entity there that asks, which may be null. */
typedef struct tw_py_places {
    const tw_lattice *lattice;
    tw_table table;
    int32_t radius;
    int64_t count;
    const tw_cell *cells;
    const tw_entity *askers;
} tw_py_places;

typedef int64_t tw_py_reduction(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except,
                                tw_ref field, tw_type type, void *out);

void tw_py_lattice_count(const tw_py_places *p, int64_t *counts);
/* Each place has a value of its own. */
void tw_py_lattice_count_equal(const tw_py_places *p, tw_ref field, tw_type type, const char *values, int64_t *counts);
void tw_py_lattice_pick(const tw_py_places *p, const uint64_t *bits, tw_entity *out);
/* `offsets` are the running totals of the counts. */
void tw_py_lattice_members(const tw_py_places *p, const int64_t *offsets, tw_entity *out);
/* `out` gets 8 bytes for each place, and `counts` what the reduction returns. */
void tw_py_lattice_reduce(const tw_py_places *p, tw_py_reduction *reduce, tw_ref field, tw_type type, char *out,
                          int64_t *counts);
void tw_py_lattice_random_around(const tw_py_places *p, const uint64_t *bits, tw_cell *out);
void tw_py_lattice_distances(const tw_py_places *p, const tw_cell *others, int32_t *out);
void tw_py_lattice_rows(const tw_py_places *p, tw_batch *b, tw_row *out);
void tw_py_lattice_cells_in_rows(const tw_lattice *l, tw_batch *b, int64_t count, const int64_t *rows, tw_cell *out);

#endif
