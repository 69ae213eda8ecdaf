/* A copy of a world's tables, to compare once the world is returned. Of a log it has only the count. */
#ifndef TICKWORK_INSPECTOR_STATE_COPY_H
#define TICKWORK_INSPECTOR_STATE_COPY_H

#include "cells.h"

typedef struct ColumnCopy {
    Source source;
    char *values;
    int64_t *offsets; /* of a list */
} ColumnCopy;

/* The index of a row's first element. */
static inline int64_t first_element(const ColumnCopy *column, int64_t row) {
    return column->offsets ? column->offsets[row] : row * column->source.length;
}

typedef struct TableCopy {
    int64_t rows, slots;
    tw_entity *handles; /* NULL unless it is a recycle table */
    int32_t column_count;
    ColumnCopy *columns;
} TableCopy;

/* All zero holds nothing. */
typedef struct StateCopy {
    int64_t tick;
    int32_t table_count;
    TableCopy *tables;
    /* All of the above lies in this, which the next copy reuses: fresh pages would cost more than the copying. */
    char *block;
    size_t size;
    tw_world *symbols; /* empty but for the texts that tw_in_copy_symbols put there; or NULL */
} StateCopy;

/* While borrowed. If it fails, `tables` is NULL. */
bool tw_in_copy_state(Request *r, tw_world *w, StateCopy *copy);
/* In the same loan, for a copy that is to be spelled after the world has moved on and forgotten some of its symbols. */
bool tw_in_copy_symbols(Request *r, const tw_world *w, StateCopy *copy);
void tw_in_free_state(StateCopy *copy);

#endif
