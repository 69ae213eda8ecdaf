/* The points of a grid by row, and bins of them, for searches of one radius among points that move.
 *
 * - Few points need no index: a vector loop over them all finds them in the order of their rows.
 * - Of more, the first search sorts them into cells as wide as its radius. So what a search scans is in proportion to
 *   what it finds, however the points crowd. Cells are hashed to bins, so memory follows the points and not the area.
 * - A bin is a chain of blocks, of which only the first may have empty lanes. Those hold NaN, which is near nothing.
 * - Bins only propose rows. Each is then measured exactly, so their shape never shows in a result. */
#ifndef TW_SPACE_BINS_H
#define TW_SPACE_BINS_H

#include "kd.h"

#define TW_FEW_POINTS 512

typedef struct tw_bins {
    const tw_kd *space; /* its shape; the tree itself may be out of date */
    int32_t rows;
    double *at[3];          /* by row, wrapped, and NaN for a row that the grid lacks and for TW_SPACE_LANES more */
    const uint32_t *layers; /* by row, or NULL */

    double radius;    /* that the cells are made for; 0 if the points lie too far out for such cells */
    double scale[3];  /* cells in a unit of length */
    int64_t cells[3]; /* on an axis that wraps; otherwise 0 */
    int bits;         /* of a bin's number */
    struct tw_bin {
        int32_t block, used; /* the first, or 0; and how many of its lanes are taken */
    } * bins;
    double *lanes[3];
    tw_row *row_in;   /* by lane */
    int32_t *lane_of; /* by row */
    int32_t *next;    /* by block: in its bin, or among the free */
    int32_t blocks_made, first_free;
} tw_bins;

uint64_t tw_bins_bytes(const tw_bins *bins);
void tw_bins_build(tw_bins *bins, void *memory, double radius);
/* Call it before `at` changes. The grid has the row, and the place is wrapped. */
void tw_bins_move(tw_bins *bins, tw_row row, const double at[3]);

/* Whether cells could serve such a probe at all. */
TW_INLINE bool tw_suits_bins(const tw_bins *bins, const tw_probe *probe) {
    return !probe->k && !probe->masked && probe->radius > 1e-12 && probe->radius < TW_MAX_COORDINATE &&
           bins->rows < 1 << 28;
}

/* tw_grid_neighbours for a probe that has been checked and has no `k`. The first takes up to TW_FEW_POINTS rows. The
 * second gives -1 if the probe reaches too many cells or points. */
int32_t tw_scan_all(const tw_bins *bins, tw_isa isa, const tw_probe *probe, int32_t room, tw_neighbour *out);
int32_t tw_bins_search(const tw_bins *bins, tw_isa isa, const tw_probe *probe, int32_t room, tw_neighbour *out);

#endif
