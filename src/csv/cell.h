/* Text as a CSV cell. The command's sweeps write theirs with this too. */
#ifndef TW_CSV_CELL_H
#define TW_CSV_CELL_H

#include <stddef.h>

#define CELL_ROOM(length) (2 * (length) + 3)

/* Quotes and guards the text as it needs, into CELL_ROOM bytes. Returns the length, and writes no NUL. */
size_t tw_csv_text_cell(const char *text, char *out);

#endif
