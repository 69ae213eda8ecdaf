/* Finds the row of totals that a spreadsheet has under its data. */
#ifndef TW_CSV_TOTALS_H
#define TW_CSV_TOTALS_H

#include "sheet.h"
#include "values.h"

typedef struct Sum {
    double values, magnitudes;
} Sum;

/* The caller gives `sums` a zero for each heading. */
typedef struct Totals {
    Sum *sums;
    int64_t rows; /* that are in the sums; only a row with a label brings them up to date */
} Totals;

/* The cell that labels this row as a total, or NULL if it is data. The sheet holds the rows above it. */
const Cell *tw_csv_total_label(Job *job, Totals *totals, const Sheet *sheet, const Cell *cells, int64_t row,
                               Marks marks);

#endif
