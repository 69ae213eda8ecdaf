/* What holds for a sheet's columns whether they come from a file or a frame: their defaults, and missing values. */
#ifndef TW_CSV_COLUMNS_H
#define TW_CSV_COLUMNS_H

#include "sheet.h"

/* Once the rows are counted: refuses them if they do not fit, and makes the sheet's lists of columns. */
tw_status tw_csv_start_columns(Job *job, Sheet *sheet);
/* Gives the sheet this column and its presence, full of defaults, unless it has them. False if memory runs out. */
bool tw_csv_need_column(Job *job, Sheet *sheet, const Column *column);
/* Settles an element that is missing, and so has its default, once the row's optional components are known. */
tw_status tw_csv_fill_missing(Job *job, const Sheet *sheet, const Column *column, int64_t row, void *value);
/* For a value in a row which says that it lacks the component. */
tw_status tw_csv_refuse_denied(Job *job, const Column *presence);

TW_INLINE tw_status tw_csv_no_room(Job *job, const Sheet *sheet) {
    tw_csv_fail(job, TW_ERR_MEMORY, "out of memory while reading rows for \"%s\"", sheet->table.info.name);
    return TW_ERR_MEMORY;
}

#endif
