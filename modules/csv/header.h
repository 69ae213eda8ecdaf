/* Finds a file's header and its delimiter, and says what each of its columns is. */
#ifndef TW_CSV_HEADER_H
#define TW_CSV_HEADER_H

#include "names.h"
#include "records.h"

typedef bool KnowsName(const void *names, const char *text);

/* Moves the cursor past the header, and sets its delimiter. `record` gets the header, or no cells if there is none. */
tw_status tw_csv_find_header(Job *job, KnowsName *knows, const void *names, Cursor *cursor, Record *record);

/* The same for a table's file. `record` is for scratch. */
tw_status tw_csv_read_header(Job *job, const Table *table, const tw_csv *file, Cursor *cursor, Record *record,
                             Header *out);

#endif
