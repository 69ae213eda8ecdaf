/* One file, read into columns that are ready for tw_add_rows. */
#ifndef TW_CSV_SHEET_H
#define TW_CSV_SHEET_H

#include "header.h"

#include <tickwork/csv.h>

typedef struct Sheet {
    Table *table;
    Header header;
    int64_t rows;
    char **columns;    /* for each of the table's; NULL where the file has nothing */
    tw_entity *labels; /* the column "handle", or NULL */
    int64_t *lines;    /* on which each row starts; NULL unless the file has references */
} Sheet;

TW_INLINE bool is_reference(const Heading *heading) {
    return heading->role == FIELD && heading->column->info.type == TW_ENTITY;
}

/* Where the value of a FIELD's cell goes. */
TW_INLINE void *value_at(const Sheet *sheet, const Heading *heading, int64_t row) {
    const Column *column = heading->column;
    return sheet->columns[column->index] + (size_t)row * column->width +
           (size_t)heading->element * tw_type_size(column->info.type);
}

/* Fills a sheet that has its table. Its arrays live in `arena`. This interns symbols, and changes no state. */
tw_status tw_csv_read_sheet(const tw_csv *file, Arena *arena, Sheet *sheet);

#endif
