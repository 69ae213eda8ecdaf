/* Copying cells out of a borrowed world, and writing them as JSON once it is returned. What fails refuses the request.
 */
#ifndef TICKWORK_INSPECTOR_CELLS_H
#define TICKWORK_INSPECTOR_CELLS_H

#include "columns.h"
#include "handler.h"

/* A column's description, which outlasts the loan. */
typedef struct Source {
    tw_table table;
    int32_t index, presence; /* as tw_in_presence_of */
    bool in_log;
    tw_type type;
    int32_t length; /* 0 for a list */
    size_t width;   /* bytes a row; 0 for a list */
    bool list, is_enum;
    char name[LONGEST_COLUMN];
} Source;

typedef struct Span {
    int64_t first, end;
} Span;

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* A scan copies this much at a time, so that it stays in the cache and needs no memory for the whole column. */
enum { SCAN_BYTES = 1 << 19 };

/* These refuse a name that the world lacks, and give NULL or false. */
const tw_table_info *tw_in_need_table(Request *r, tw_world *w, const char *name);
bool tw_in_need_source(Request *r, tw_world *w, tw_table table, const char *name, Source *out);
bool tw_in_need_entity(Request *r, tw_world *w, const char *id, tw_entity *out);

Source tw_in_source(tw_world *w, tw_table table, int32_t column);
/* The rows that can be read and exist at the borrowed tick. */
Span tw_in_readable_rows(Request *r, tw_world *w, tw_table table);
/* Changes when a live run goes back in time, which spoils what was kept about its logs. A file's past is fixed. */
static inline int64_t tw_in_rewinds(Request *r, tw_world *w) { return tw_in_live(r) ? tw_world_about(w)->rewinds : 0; }
/* Passes on whether a call to the world worked. */
bool tw_in_worked(Request *r, tw_world *w, tw_status status);
bool tw_in_read_values(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, void *out);
/* Only for a source that has a presence. */
bool tw_in_read_presence(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, bool *out);

/* A copy that lasts until the request ends, or NULL. */
const char *tw_in_keep_text(Request *r, const char *text);

/* The lists of consecutive rows. Zero is empty; reading into it again reuses its memory, which is the request's. */
typedef struct Lists {
    int64_t *offsets;
    char *elements;
    size_t offsets_room, elements_room; /* bytes */
} Lists;

bool tw_in_read_lists(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, Lists *out);
/* `out` has room for one more than `count`. */
bool tw_in_read_lengths(Request *r, tw_world *w, const Source *source, int64_t first, int64_t count, int64_t *out);

/* Where a list is cut: in a page of rows or an example, and where one row is shown. */
enum { LIST_ELEMENTS_OF_A_CELL = 64, LIST_ELEMENTS_OF_A_ROW = TW_MAX_ARRAY };

/* Some rows of one column. */
typedef struct Cells {
    Source source;
    char *values;
    bool *present;      /* NULL unless the column is optional */
    const char **texts; /* for each element, of enums, symbols and handles only; NULL for the null handle */
    /* Of lists: where each row's elements start in `values`, and how many it had before it was cut. */
    int64_t *offsets, *lengths;
} Cells;

/* The index of a row's first element. */
static inline int64_t start_of(const Cells *cells, int64_t index) {
    return cells->offsets ? cells->offsets[index] : index * cells->source.length;
}

/* It keeps up to `longest` elements of each list. */
bool tw_in_gather(Request *r, tw_world *w, const Source *source, const int64_t *rows, int64_t count, int64_t longest,
                  Cells *out);
/* The handles of those rows of a recycle table. */
bool tw_in_gather_entities(Request *r, tw_world *w, tw_table table, const int64_t *rows, int64_t count, Cells *out);
/* Around the `shown` first elements of a list or an array. If they are not all, it is {length, first: [...]}. */
void tw_in_begin_elements(Json *j, const char *key, int64_t shown, int64_t length);
void tw_in_end_elements(Json *j, int64_t shown, int64_t length);
void tw_in_put_cell(Json *j, const char *key, const Cells *cells, int64_t index);
/* While borrowed: an object of every column of one row, or an empty one for row -1. */
void tw_in_put_row(Request *r, tw_world *w, const char *key, tw_table table, int64_t row);
/* -1 is null. */
void tw_in_put_tick(Json *j, const char *key, int64_t tick);

#endif
