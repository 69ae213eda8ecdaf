/* What the parts of tw_diff share. Each step returns TW_OK to go on, and otherwise has filled `out`. */
#ifndef TICKWORK_DIFF_COMPARISON_H
#define TICKWORK_DIFF_COMPARISON_H

#include <tickwork/diff.h>
#include <tickwork/reflect.h>

typedef struct comparison {
    tw_world *worlds[2];
    tw_difference *out;
} comparison;

/* Returns TW_ERR_DIFFERENT. */
tw_status tw_diff_found(const comparison *c, tw_difference_kind kind, const char *format, ...) TW_PRINTF(3, 4);
/* Passes on the status of a call on one of the worlds, with its message. */
tw_status tw_diff_check(const comparison *c, int side, tw_status status);

/* The two worlds have the same schema. */
tw_status tw_diff_table(const comparison *c, tw_table table);

#endif
