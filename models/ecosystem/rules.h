/* What the ecosystem's systems are given, and what its set-up shares with them. */
#ifndef ECOSYSTEM_RULES_H
#define ECOSYSTEM_RULES_H

#include "keys.h"

#include <tickwork/tickwork.h>

#define FULL_TURN ((float)(2 * TW_PI))

/* What is fixed at set-up. */
typedef struct Land {
    double hz;
    float width, height;
    float block; /* creatures are kept in order of squares of this side, so that neighbours are close in memory */
    tw_symbol split, starved;
    bool has_regions;
} Land;

enum { SORT_EVERY = 32 };

void tw_ecosystem_define_systems(tw_world *w, Land *land);

#endif
