/* Finds a file's header and its delimiter, and says what each of its columns is. */
#ifndef TW_CSV_HEADER_H
#define TW_CSV_HEADER_H

#include "names.h"
#include "records.h"

/* Moves the cursor past the header, and sets its delimiter. `record` is for scratch. */
tw_status tw_csv_read_header(Job *job, const Table *table, const tw_csv *file, Cursor *cursor, Record *record,
                             Header *out);

#endif
