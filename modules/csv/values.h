/* From the text of a cell to a value. */
#ifndef TW_CSV_VALUES_H
#define TW_CSV_VALUES_H

#include "records.h"

/* The decimal mark that a number can only have been written with, '.' or ','; NUL if it could be either. */
char tw_csv_decimal_mark(const char *text);

/* Whether the text is one number with that decimal mark. */
bool tw_csv_is_number(const char *text, char mark);

/* What a file's numbers show of its decimal mark. This settles whether 1,234 is a little over one or over a thousand.
 */
typedef struct Marks {
    bool point, comma;
    char usual; /* for its delimiter */
} Marks;

#define LONGEST_NUMBER 400 /* with its NUL */

/* Spells a number with a decimal point and no separator of thousands. `out` is empty if the text is no number. */
tw_status tw_csv_plain_number(Job *job, const char *text, Marks marks, char out[LONGEST_NUMBER]);

/* Reads one element, and interns a symbol. A failure leaves a message that quotes the text. */
tw_status tw_csv_parse(Job *job, tw_type type, const char *text, Marks marks, void *out);
/* The same for an element of this column, which may be an enum. */
tw_status tw_csv_parse_field(Job *job, const Column *column, const char *text, Marks marks, void *out);
/* Makes a symbol of exactly this text. */
tw_status tw_csv_intern(Job *job, const char *text, tw_symbol *out);
/* The value that this name has in the column's enum, or -1. */
int32_t tw_csv_enum_value(const Column *column, const char *text);
/* For a text that is no name of the enum. */
tw_status tw_csv_refuse_name(Job *job, const Column *column, const char *text);

#endif
