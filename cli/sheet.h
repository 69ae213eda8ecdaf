/* Text in aligned columns. */
#ifndef TICKWORK_CLI_SHEET_H
#define TICKWORK_CLI_SHEET_H

#include <tickwork/base.h>

/* Starts as {.align = "lrr"}: one letter, for left or right, for each column. */
typedef struct sheet {
    const char *align;
    char **rows;
    size_t count;
} sheet;

/* Adds a row, whose cells are separated by tabs. */
void tw_cli_sheet_add(sheet *s, const char *format, ...) TW_PRINTF(2, 3);
/* Prints the rows on standard output, each after `indent`, and frees them. */
void tw_cli_sheet_print(sheet *s, const char *indent);

#endif
