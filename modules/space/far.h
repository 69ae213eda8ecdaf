/* The search for the nearest from far away, where the walk would cross many cells. */
#ifndef TW_SPACE_FAR_H
#define TW_SPACE_FAR_H

#include "kernels.h"

/* As tw_walk without `hits`, and with the same result. From any thread. Returns false if memory ran out. */
bool tw_nearest_far(const tw_index *index, const tw_space_kernels *kernels, tw_seeker *probe);

#endif
