/* The general search for one probe: any radius, seams, crowds, 2D and 3D. */
#ifndef TW_SPACE_WALK_H
#define TW_SPACE_WALK_H

#include "kernels.h"

#define TW_UNDERFLOW 1e-36    /* a squared distance that may have been rounded to 0 */
#define TW_SEAM_MARGIN 1.2e-7 /* of the extent: a difference across the seam was rounded at that size */

/* Places in the index's points. */
typedef struct tw_hits {
    int32_t *point;
    int64_t count, capacity;
    int64_t needed; /* if not 0, some were left out, and the capacity has to be at least this */
} tw_hits;

/* The index has points. This leaves the nearest in the probe; or with `hits`, appends every point within its limit
 * once, in no defined order, and whatever the probe's `skip`. */
void tw_walk(const tw_index *index, const tw_space_kernels *kernels, tw_seeker *probe, tw_hits *hits);

#endif
