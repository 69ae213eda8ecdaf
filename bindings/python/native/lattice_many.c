#include "lattice_many.h"

#define PLACE(p, i) (p)->lattice, (p)->table, (p)->cells[i], (p)->radius, (p)->askers[i]

void tw_py_lattice_count(const tw_py_places *p, int64_t *counts) {
    for (int64_t i = 0; i < p->count; i++) counts[i] = tw_lattice_count(PLACE(p, i));
}

void tw_py_lattice_count_equal(const tw_py_places *p, tw_ref field, tw_type type, const char *values, int64_t *counts) {
    size_t width = tw_type_size(type);
    for (int64_t i = 0; i < p->count; i++)
        counts[i] = tw_lattice_count_equal(PLACE(p, i), field, type, values + (size_t)i * width);
}

void tw_py_lattice_pick(const tw_py_places *p, const uint64_t *bits, tw_entity *out) {
    for (int64_t i = 0; i < p->count; i++) out[i] = tw_lattice_pick(PLACE(p, i), bits[i]);
}

void tw_py_lattice_members(const tw_py_places *p, const int64_t *offsets, tw_entity *out) {
    for (int64_t i = 0; i < p->count; i++)
        tw_lattice_members(PLACE(p, i), offsets[i + 1] - offsets[i], out + offsets[i]);
}

void tw_py_lattice_reduce(const tw_py_places *p, tw_py_reduction *reduce, tw_ref field, tw_type type, char *out,
                          int64_t *counts) {
    for (int64_t i = 0; i < p->count; i++) counts[i] = reduce(PLACE(p, i), field, type, out + 8 * i);
}

void tw_py_lattice_random_around(const tw_py_places *p, const uint64_t *bits, tw_cell *out) {
    for (int64_t i = 0; i < p->count; i++)
        out[i] = tw_lattice_random_around(p->lattice, p->cells[i], p->radius, bits[i]);
}

void tw_py_lattice_distances(const tw_py_places *p, const tw_cell *others, int32_t *out) {
    for (int64_t i = 0; i < p->count; i++) out[i] = tw_lattice_distance(p->lattice, p->cells[i], others[i]);
}

void tw_py_lattice_rows(const tw_py_places *p, tw_batch *b, tw_row *out) {
    for (int64_t i = 0; i < p->count; i++) out[i] = tw_lattice_row(p->lattice, b, p->cells[i]);
}

void tw_py_lattice_cells_in_rows(const tw_lattice *l, tw_batch *b, int64_t count, const int64_t *rows, tw_cell *out) {
    for (int64_t i = 0; i < count; i++) out[i] = tw_lattice_cell_in_row(l, b, rows[i]);
}
