/* Tables as CSV. docs/tools/csv.md says what is written and what can be read.
 *
 * A call that fails leaves a message in the world; none is sticky. */
#ifndef TICKWORK_CSV_H
#define TICKWORK_CSV_H

#include "file.h"

/* Limits of reading. Going past one is TW_ERR_LIMIT. */
#define TW_MAX_CSV_BYTES 2000000000
#define TW_MAX_CSV_COLUMNS 65536 /* in a file, and in its table, where each element of an array counts */

TW_BEGIN_C

/* Takes the next bytes, and leaves the world alone. Returns 0, or an errno value to stop with TW_ERR_IO. */
typedef int tw_write_fn(void *context, const void *bytes, size_t size);

typedef struct tw_write_csv_desc {
    size_t size;
    const char *table; /* or a log, or a resource */
    tw_write_fn *write;
    void *context;
    /* To write from a file that was opened with this world, and not from the world: the rows that tw_file_rows gives
     * for `tick`, which may be TW_LAST_TICK. */
    tw_file *file;
    int64_t tick;
    const char *where; /* only the rows that meet this condition; see find.h */
} tw_write_csv_desc;

/* Writes a header and every row that is held, as UTF-8. Its memory does not grow with the number of rows.
 * TW_ERR_STATE for a world whose tick has failed. */
TW_API tw_status tw_write_csv(tw_world *w, const tw_write_csv_desc *desc);
#define TW_WRITE_CSV(w, ...) tw_write_csv(w, TW_DESC(tw_write_csv_desc, __VA_ARGS__))

/* Writes text as one cell, quoted and guarded as tw_write_csv does a symbol, for a CSV of the caller's own. Like
 * snprintf, it returns the whole length, and writes at most `size` bytes, of which the last is a NUL. Any thread. */
TW_API size_t tw_format_csv_text(const char *text, char *out, size_t size);

/* Rows in Arrow's C data interface. They are only read, and stay the caller's to release. */
typedef struct tw_arrow {
    const void *schema;  /* a struct ArrowSchema, with a child for each column */
    const void *batches; /* `count` of struct ArrowArray */
    int64_t count;
} tw_arrow;

/* The bytes of a file, or a data frame, for one table. */
typedef struct tw_csv {
    const char *table;
    const void *bytes;
    size_t size;
    const char *source; /* such as the file's name, to start a message; may be NULL */
    tw_arrow frame;     /* with a schema, it takes the place of the bytes */
    /* Each of these is NULL, or ends with NULL. They spell the file's names exactly; one that it lacks is refused. */
    const char *const *columns; /* the only ones to read */
    const char *const *ignore;  /* those to leave out */
    const char *const *rename;  /* in pairs: the file's name, and what to read it as */
    bool existing;              /* as if each column of entities were headed existing(...) */
} tw_csv;

/* Adds each file's rows to its table, as tw_add_rows does; a resource takes the values of its one row. Entities get new
 * handles, and references within and between the files follow them. A reference to a table whose handles no file gives
 * is refused, unless its column is headed existing(...).
 *
 * All files are read first, so a fault in any changes nothing: TW_ERR_INVALID names its line and column, and
 * TW_ERR_FULL says that the rows do not fit. Each table then gets all of its rows or none; only if one refuses them,
 * say for want of memory, do the tables before it differ from those after. */
TW_API tw_status tw_read_csv(tw_world *w, int32_t count, const tw_csv *files);

/* Takes one line's cells, which last until it returns. Returns false to hear of no more. */
typedef bool tw_csv_row_fn(void *context, int64_t line, int64_t count, const char *const *cells);

/* Reads a CSV that is no table's, with the encodings, delimiters and titles that tw_read_csv takes. `row` gets the
 * header, which is the first line with two names or else the closest to it, and then each row that is not blank. All
 * have the same count; an unnamed index is left out. A cell that is a number comes with a decimal point and no
 * separator of thousands. The world only lends memory and takes the message, which names the line. */
TW_API tw_status tw_split_csv(tw_world *w, const void *bytes, size_t size, tw_csv_row_fn *row, void *context);

TW_END_C
#endif
