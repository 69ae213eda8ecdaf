/* Measures: numbers that a world notes about itself as it runs.
 *
 *     TW_MEASURE(w, .name = "people", .count = "people", .by = "ill.stage", .every = 7);
 *     TW_MEASURE(w, .name = "hunger", .mean = "sheep:life.energy", .where = "life.age >= 2 and not asleep");
 *
 * A measure is taken whenever the number of ticks done is a multiple of `every`: after that tick's last commit, or for
 * the starting state by the first tw_step, even one of no ticks. All are taken in a tick that stops the world.
 *
 * The results are rows of one ordinary log, TW_MEASURES, which the first measure makes and which keeps every row. So
 * they are state, and are hashed, saved, rolled back and exported with the rest. */
#ifndef TICKWORK_MEASURES_H
#define TICKWORK_MEASURES_H

#include "batch.h"

TW_BEGIN_C

#define TW_MEASURES "measures"      /* the name of the log, and the name and kind of the module that fills it */
#define TW_MAX_MEASURE_GROUPS 65535 /* of one measure in one tick; more fail the tick */

/* A row of the log: the component "measure". A tick's rows go by measure, in the order of definition. */
typedef struct tw_measure_row {
    int64_t tick; /* ticks done */
    tw_symbol name;
    tw_symbol group; /* empty for a measure without groups */
    double value;
} tw_measure_row;

typedef struct tw_measure_desc {
    size_t size;
    const char *name;

    /* One of these five. A field is a number or a bool, as "table:pos.x", or as "pos.x" if only one table or a resource
     * has it. Values are added as f64, in a fixed order. The mean or quantile of no rows is NaN. */
    const char *count; /* a table, whose rows are counted; of a log, those in its window */
    const char *sum;
    const char *mean;
    const char *quantile;
    /* Called like a query with no rows of its own, so it may read anything. It gives its result to tw_report, and may
     * call tw_stop. It takes no `where` or `by`. */
    tw_system_fn *run;
    void *context;
    double q; /* of a quantile: from 0, the least, to 1, the greatest. Between two values it is linear. */

    /* Only the rows that meet this condition; see find.h. A row that lacks the component of the field that is measured,
     * or of `by`, is left out too. */
    const char *where;
    /* A row for each value of an enum, bool, integer or symbol field, or for "false" and "true" of a tag. An enum or a
     * bool has all of its groups each time. The others have those that occur, in the order of number or text. */
    const char *by;
    int64_t every; /* default 1 */
} tw_measure_desc;

/* Defines a measure of tables that exist. Failures are set-up errors. */
TW_API tw_status tw_define_measure(tw_world *w, const tw_measure_desc *desc);
#define TW_MEASURE(w, ...) tw_define_measure(w, TW_DESC(tw_measure_desc, __VA_ARGS__))

/* In a measure's `run`: gives its value, with NULL for the group; or once for each group, that group's. Anywhere else,
 * or for a group that it has already given, this fails the tick. */
TW_API void tw_report(tw_batch *b, const char *group, double value);

/* The log, or zero if the world has none; and its rows. They work on a file's own world too. Never an error. */
TW_API tw_table tw_measures_log(tw_world *w);
TW_API int64_t tw_measures_count(tw_world *w);
/* Copies the rows [first, first + count) of the log. Fails as tw_copy_out does, or with TW_ERR_NOT_FOUND. */
TW_API tw_status tw_measures_read(tw_world *w, int64_t first, int64_t count, tw_measure_row *out);

TW_END_C
#endif
