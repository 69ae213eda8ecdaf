/* The rows of every table, and the numbers in resources, at some thousands of ticks, in bounded memory. */
#ifndef TICKWORK_INSPECTOR_TIMELINE_H
#define TICKWORK_INSPECTOR_TIMELINE_H

#include "resources.h"

/* All zero is empty. */
typedef struct Timeline {
    int64_t *ticks; /* rising */
    int64_t *rows;  /* `tables` for each tick */
    int32_t count, capacity, tables;
    int64_t stride; /* the least gap between the ticks that thinning has kept */
    ResourceFields fields;
    double (*numbers)[MOST_FIELDS]; /* those fields for each tick; NULL while there are none */
} Timeline;

/* Notes the world's tick. If memory runs out, the tick goes unnoted. */
void tw_in_sample(Timeline *t, tw_world *w);
/* Forgets the ticks after this one. */
void tw_in_rewind_timeline(Timeline *t, int64_t tick);
void tw_in_free_timeline(Timeline *t);

#endif
