/* What is known of when the last few entities that were asked about died. It belongs to whoever has the world. */
#ifndef TICKWORK_INSPECTOR_DEATHS_H
#define TICKWORK_INSPECTOR_DEATHS_H

#include "handler.h"

enum { MOST_WATCHED = 16 };

typedef struct Watched {
    tw_entity entity; /* null if the place is free */
    Death death;
    int64_t used; /* `uses` when it was last asked about */
} Watched;

/* All zero is empty. */
typedef struct Deaths {
    Watched items[MOST_WATCHED];
    int64_t uses;
} Deaths;

/* Between the ticks of a live run: notes which of them still live. */
void tw_in_watch_deaths(Deaths *d, const tw_world *w);
/* The world has gone back, and only its past up to `tick` stands. */
void tw_in_rewind_deaths(Deaths *d, int64_t tick);

#endif
