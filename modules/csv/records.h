/* From bytes to records of cells. Failures leave a message in the world, without the file's name. */
#ifndef TW_CSV_RECORDS_H
#define TW_CSV_RECORDS_H

#include "spelling.h"

/* A place in a text that holds no NUL. Copy it to come back. */
typedef struct Cursor {
    const char *at, *end;
    int64_t line;   /* from 1 */
    char delimiter; /* NUL if the file has one column */
} Cursor;

typedef struct Cell {
    const char *text; /* without its quotes, or else without spaces around it */
    int64_t line;
    bool quoted;
} Cell;

typedef struct Record {
    VEC(Cell) cells;
    Bytes text; /* of the cells, each ended by a NUL */
} Record;

/* Points `out` at the text after any byte-order mark. UTF-16 is converted into `spare`, which the caller frees. */
tw_status tw_csv_decode(tw_world *w, const char *bytes, size_t size, Bytes *spare, Cursor *out);

/* Reads the next record that is not blank. At the end of the text it has no cells. */
tw_status tw_csv_next_record(tw_world *w, Cursor *cursor, Record *record);
/* Returns a cursor over the next line alone, whatever quotes it has, and moves past it. */
Cursor tw_csv_take_line(Cursor *cursor);
void tw_csv_free_record(tw_world *w, Record *record);

#endif
