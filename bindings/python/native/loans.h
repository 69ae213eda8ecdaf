/* Borrowing a column: all that Python asks, in one call, and the checksum that guards it. */
#ifndef TICKWORK_PYTHON_LOANS_H
#define TICKWORK_PYTHON_LOANS_H

#include <tickwork/tickwork.h>

typedef struct tw_py_loan {
    tw_name name;
    tw_access access;
    tw_type type;
    tw_table table;
    int32_t index;

    /* Filled in by tw_py_lend. */
    void *values;
    uintptr_t in_place; /* their address, if they are the column's own block and no copy; or 0 */
} tw_py_loan;

/* Returns the batch's status. */
tw_status tw_py_lend(tw_batch *b, tw_py_loan *loan);
/* Of any bytes, to tell whether they have changed. */
uint64_t tw_py_checksum(uintptr_t address, size_t size);

#endif
