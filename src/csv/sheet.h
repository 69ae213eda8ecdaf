/* One file, read into columns that are ready for tw_add_rows. */
#ifndef TW_CSV_SHEET_H
#define TW_CSV_SHEET_H

#include "store/store.h"

#include <tickwork/csv.h>

typedef struct Sheet {
    Table *table;
    int64_t rows;
    char **columns;    /* for each of the table's; NULL where the file has nothing */
    tw_entity *labels; /* the column "handle", or NULL */
} Sheet;

/* Fills a sheet that has its table. Its arrays live in `arena`. This interns symbols, and changes no state. */
tw_status tw_csv_read_sheet(const tw_csv *file, Arena *arena, Sheet *sheet);

#endif
