/* Finds a file's header and its delimiter, and says what each of its columns is. */
#ifndef TW_CSV_HEADER_H
#define TW_CSV_HEADER_H

#include "records.h"

typedef enum Role {
    FIELD,   /* an element of a column of the table */
    HANDLE,  /* what the row's entity was called */
    INDEX,   /* a row's number or name, which is not kept */
    UNNAMED, /* must be empty */
} Role;

typedef struct Heading {
    Role role;
    const Column *column;
    int32_t element;
    const char *name;
    bool existing; /* it is written existing(name): its handles are of this world, and not of another */
} Heading;

typedef struct Header {
    Heading *items; /* for each column of the file */
    int64_t count;
    int64_t named; /* columns up to the last that has a name */
} Header;

/* Moves the cursor past the header, and sets its delimiter. `record` is for scratch. */
tw_status tw_csv_read_header(Job *job, const Table *table, Cursor *cursor, Record *record, Header *out);

#endif
