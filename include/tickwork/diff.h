/* Where two runs differ: the first tick of two files, and the first cell of two worlds. Neither changes any state. */
#ifndef TICKWORK_DIFF_H
#define TICKWORK_DIFF_H

#include "file.h"

TW_BEGIN_C

typedef enum tw_difference_kind {
    TW_DIFF_NONE = 0,
    TW_DIFF_SCHEMA = 1, /* a table or column has another name, policy or type, or is in one world only */
    TW_DIFF_VALUE = 2,  /* a cell, or whether an entity has an optional component */
    TW_DIFF_ENTITY = 3, /* an entity lives in one world only, or in another table there */
    TW_DIFF_ORDER = 4,  /* the same entities with the same values are in other rows */
    TW_DIFF_ROWS = 5,   /* a table without handles has more rows in one world */
    TW_DIFF_TICK = 6,
    TW_DIFF_SEED = 7,
    TW_DIFF_HZ = 8,
    TW_DIFF_HIDDEN = 9 /* only the hashes: a module, free slots, a log's readers or rows that it no longer holds */
} tw_difference_kind;

/* Each pair is for the first world and then the second. What does not apply is zero, or -1 for an index. */
typedef struct tw_difference {
    size_t size; /* set by the caller */
    tw_difference_kind kind;
    tw_table table;
    tw_entity entity;
    int64_t rows[2]; /* where the cell or entity is; for TW_DIFF_ROWS, the counts */
    int32_t column;  /* an index for tw_column_at */
    int32_t element; /* of an array or a list */
    tw_type type;
    uint64_t values[2]; /* each starts with the bytes of one element of `type` */
    /* All of it in words, in one line: table creatures, entity creatures:7:0 (row 7), column pos.x: 1.5 against 2 */
    char text[1024];
    int64_t lengths[2]; /* of a list; where it ends before `element`, its entry in `values` is zero */
    tw_table tables[2]; /* for TW_DIFF_ENTITY: where it lives, or zero */
} tw_difference;

/* Finds the first difference of two worlds, and returns TW_ERR_DIFFERENT if there is one. It looks at the schema; then
 * at each table in turn, for the kinds in the order above, by the rows of `a` and then by column; then at the rest.
 * Entities are matched by handle. Values are compared as the hash does: every NaN is the same, and -0 is not 0.
 *
 * Any other status is a failure, with its message in `out->text`: TW_ERR_STATE if a world's tick has failed. The hash
 * of a tw_file_world is not that of the world that was saved, so for one of those, ask tw_diff_files whether hidden
 * state differs. */
TW_API tw_status tw_diff(tw_world *a, tw_world *b, tw_difference *out);

/* Compares the hashes of the ticks that both files have; a save has one. Returns TW_ERR_DIFFERENT with the first tick
 * that differs, TW_OK with the last that they share, or TW_ERR_NOT_FOUND if they share none. These leave no message;
 * any other status is that of tw_file_hash, at that tick. */
TW_API tw_status tw_diff_files(tw_file *a, tw_file *b, int64_t *tick);

TW_END_C
#endif
