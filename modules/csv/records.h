/* From bytes to records of cells. The message of a failure lacks the file's name. */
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
    struct {
        Cell *items;
        int64_t count;
    } cells;
    Bytes room; /* in which `cells` lie */
    Bytes text; /* of the cells, each ended by a NUL */
} Record;

/* Points `out` at the text after any byte-order mark. UTF-16 is converted in the job's memory. */
tw_status tw_csv_decode(Job *job, const char *bytes, size_t size, Cursor *out);

/* Reads the next record that is not blank. At the end of the text it has no cells. */
tw_status tw_csv_next_record(Job *job, Cursor *cursor, Record *record);
/* Returns a cursor over the next line alone, whatever quotes it has, and moves past it. */
Cursor tw_csv_take_line(Cursor *cursor);

#endif
