/* Finding rows by a condition that is given at run time, for a UI or a console.
 *
 *     tw_find(w, TW_WHERE("hungry and faction.id == 2 and wood in bag.items"), 64, entities, &count);
 *
 * A condition is data: it runs no code and changes nothing. docs/modules/find.md has its language. These calls are for
 * use between ticks. One that fails leaves a message, which starts with the place of the fault; none is sticky. */
#ifndef TICKWORK_FIND_H
#define TICKWORK_FIND_H

#include "file.h"

/* Limits of a condition. Going past one is TW_ERR_LIMIT. */
#define TW_MAX_CONDITION_BYTES 4096
#define TW_MAX_CONDITION_WORDS 512 /* names, numbers, texts and signs */
#define TW_MAX_CONDITION_DEPTH 32  /* of parentheses, "not" and minus signs, one within another */

TW_BEGIN_C

typedef struct tw_condition_desc {
    size_t size;
    const char *where;
    /* Any table, log or resource, which must list the components that `where` asks of it. For tw_find it is a table of
     * entities, or NULL for each of those that lists any of these components. */
    const char *table;
    /* To ask a file that was opened with this world, and not the world: the rows that tw_file_rows gives for `tick`,
     * which may be TW_LAST_TICK. To follow a reference or read a resource, that tick is loaded into tw_file_world, so
     * it must then be a keyframe. */
    tw_file *file;
    int64_t tick;
    tw_world *state; /* with a file: a world with its tables, to look at in place of loading that tick */
} tw_condition_desc;
/* The text, and then any other members. */
#define TW_WHERE(...) TW_DESC(tw_condition_desc, .where = __VA_ARGS__)

/* Counts the entities that meet the condition, and writes the first `room` of them to `out`, by table and then by row.
 * With no room, `out` may be NULL. It fails as tw_condition_new and tw_condition_test do, and `count` is then 0. */
TW_API tw_status tw_find(tw_world *w, const tw_condition_desc *desc, int64_t room, tw_entity *out, int64_t *count);

/* A condition on one table that has been read and checked, to be tested many times. */
typedef struct tw_condition tw_condition;

/* The caller frees it before the world, and before its file is closed. TW_ERR_NOT_FOUND is for an unknown name, and
 * TW_ERR_INVALID for any other mistake. */
TW_API tw_status tw_condition_new(tw_world *w, const tw_condition_desc *desc, tw_condition **out);
/* Writes whether each of the rows [first, first + count) meets it now. TW_ERR_INVALID for rows that the table does not
 * hold, or if integer arithmetic overflows. */
TW_API tw_status tw_condition_test(tw_condition *condition, int64_t first, int64_t count, bool *out);
/* NULL is fine. */
TW_API void tw_condition_free(tw_condition *condition);

TW_END_C
#endif
