/* Where the logs name an entity. The last few entities' trails are kept, so a request searches only the new rows. */
#ifndef TICKWORK_INSPECTOR_TRAIL_H
#define TICKWORK_INSPECTOR_TRAIL_H

#include "cells.h"

/* While borrowed: for each row of `rows` that holds the entity, in order, calls `found` with its first such column.
 * `only` is a column, or NO_COLUMN for all. */
typedef void tw_found_fn(void *context, int64_t row, int32_t column);
bool tw_in_find_handle(Request *r, tw_world *w, tw_table table, int32_t only, Span rows, tw_entity entity,
                       tw_found_fn *found, void *context);

/* The row in which an observer of deaths has an entity. */
typedef struct LoggedDeath {
    const char *log; /* NULL if there is none */
    int64_t tick;    /* or -1 */
} LoggedDeath;

/* While borrowed: writes the member "logs". */
LoggedDeath tw_in_put_trail(Request *r, tw_world *w, tw_entity entity);

#endif
