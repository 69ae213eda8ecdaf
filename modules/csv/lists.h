/* From the text of a cell to a list. */
#ifndef TW_CSV_LISTS_H
#define TW_CSV_LISTS_H

#include "values.h"

/* Adds the list's elements to `elements`. `spare` is for scratch. */
tw_status tw_csv_parse_list(Job *job, const Column *column, const char *text, Marks marks, Bytes *spare,
                            Bytes *elements);

#endif
