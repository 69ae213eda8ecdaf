/* One page of a table in the order of a column, without sorting the rest. */
#ifndef TICKWORK_INSPECTOR_ORDER_H
#define TICKWORK_INSPECTOR_ORDER_H

#include "cells.h"

typedef struct Order {
    Source by; /* no array; a list goes by its length */
    bool descending;
    const bool *chosen; /* for each of the rows, whether it takes part; NULL for all */
    int64_t total;      /* of those that do */
} Order;

/* While borrowed: gives the rows that would be [first, first + count) if `all` were sorted. The page lies within them.
 * Equal values keep their order, and NaN and then absent values come last, in both directions. */
bool tw_in_sorted_page(Request *r, tw_world *w, const Order *order, Span all, int64_t first, int64_t count,
                       int64_t *rows);
/* While borrowed: how many rows would come before `row` if `all` were sorted. */
bool tw_in_sorted_place(Request *r, tw_world *w, const Order *order, Span all, int64_t row, int64_t *place);

#endif
