/* From the text of a cell to a value. */
#ifndef TW_CSV_VALUES_H
#define TW_CSV_VALUES_H

#include "records.h"

/* The decimal mark that a number can only have been written with, '.' or ','; NUL if it could be either. */
char tw_csv_decimal_mark(const char *text);

/* What a file's numbers show of its decimal mark. This settles whether 1,234 is a little over one or over a thousand.
 */
typedef struct Marks {
    bool point, comma;
    char usual; /* for its delimiter */
} Marks;

/* Reads one element, and interns a symbol. A failure leaves a message that quotes the text. */
tw_status tw_csv_parse(tw_world *w, tw_type type, const char *text, Marks marks, void *out);

#endif
