/* From the values of Arrow arrays to the elements of one column. */
#ifndef TW_CSV_ARROW_VALUES_H
#define TW_CSV_ARROW_VALUES_H

#include "arrow_types.h"

/* It starts with its first six members set, and the rest zero. */
typedef struct Elements {
    Job *job;
    const Column *column; /* NULL for a frame's labels */
    tw_type type;
    const ArrowSchema *schema; /* of the values */
    char *values;
    int64_t capacity;
    int64_t count; /* that have been read; after a failure, the index of the one at fault */
    bool *missing; /* for each; NULL while none is. The value of one that is missing is undefined. */
    struct Converter *converter;
} Elements;

/* Refuses values of a type that cannot go in the column. */
tw_status tw_csv_start_elements(Elements *to);
/* These append. */
tw_status tw_csv_read_elements(Elements *to, const ArrowArray *array, Span span);
tw_status tw_csv_skip_elements(Elements *to, int64_t count);

#endif
