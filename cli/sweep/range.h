/* FIRST..LAST or FIRST..LAST:STEP, in a --vary. */
#ifndef TICKWORK_CLI_SWEEP_RANGE_H
#define TICKWORK_CLI_SWEEP_RANGE_H

#include "text.h"

/* Its values are (first + i * step) / 10^decimals, for i below `count`. */
typedef struct range {
    int64_t first, step, count;
    int decimals;
    const char *fault; /* the rest of a sentence that says why it has no values; or NULL */
} range;

/* False if the text is not written as a range. */
bool tw_cli_read_range(const char *text, range *out);
/* In decimals, with no more than it needs. */
figure tw_cli_range_value(const range *r, int64_t index);

#endif
