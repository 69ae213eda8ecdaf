/* One pass over all cells, which sums each one's neighbours and makes something of the sum. */
#ifndef TW_LATTICE_STENCIL_H
#define TW_LATTICE_STENCIL_H

#include <tickwork/cells.h>

typedef enum StencilJob { STENCIL_SUMS, STENCIL_DIFFUSE, STENCIL_EVOLVE } StencilJob;

typedef struct Stencil {
    StencilJob job;
    const tw_lattice_info *shape;
    int32_t radius;
    int64_t most; /* neighbours of any one cell */
    tw_type type, out_type;
    const void *values;
    double rate;
    const tw_life_rule *rule;
} Stencil;

/* Does the cells [first, end), into `out`, which is apart from the values. Returns the first whose sum does not fit, or
 * TW_NO_CELL. */
tw_cell tw_stencil_run(const Stencil *s, tw_isa isa, tw_cell first, tw_cell end, void *out);

#endif
