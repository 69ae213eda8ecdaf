/* What the parts of the measures share.
 *
 * A measure has no state: all that it has found is in the log. It reads the world through the host's calls, a block of
 * rows at a time and on one thread, so its result depends on nothing but the rows and their order. In a split
 * world that is done for each region, and regions.c merges the results. */
#ifndef TW_MEASURES_MEASURE_H
#define TW_MEASURES_MEASURE_H

#include <tickwork/find.h>
#include <tickwork/host.h>
#include <tickwork/measures.h>
#include <tickwork/module.h>
#include <tickwork/reflect.h>
#include <tickwork/regions.h>

#define BLOCK_ROWS 2048
#define LANES 4 /* a sum has this many parts, which take rows in turn, so that an add need not wait for the last */
#define NO_COLUMN (-1)
#define TOP_BIT ((uint64_t)1 << 63)

typedef enum Kind { COUNT, SUM, MEAN, QUANTILE, FUNCTION } Kind;

typedef struct Field {
    int32_t column;   /* NO_COLUMN for a tag that every row has */
    int32_t presence; /* the column that says which rows have the field; NO_COLUMN if all do */
    tw_type type;     /* 0 if the measure has no such field */
    int32_t name_count;
    const char *const *names;
} Field;

typedef struct Measure {
    struct Measure *next;
    tw_symbol name;
    Kind kind;
    int64_t every;
    double q;
    tw_system_fn *run;
    void *context;
    tw_table table;
    Field value, by;
    int32_t depth;         /* of the open transactions, how many hold its definition; INT32_MAX until its own ends */
    tw_condition *where;   /* or NULL */
    const char *condition; /* its text, from which each region makes its own */
    bool taken;            /* at the tick that is being measured */
} Measure;

/* A block from the world's allocator, which only grows. */
typedef struct Buffer {
    void *items;
    size_t size;
} Buffer;

typedef struct Group {
    uint64_t key; /* a symbol, or an integer in a form that sorts as unsigned */
    int64_t count;
    double sums[LANES];
    int64_t next; /* of a quantile: where its next value goes */
    double value;
    int64_t own;      /* of a quantile: how many of its values this rank has */
    const char *text; /* of a symbol, while the groups are sorted */
} Group;

/* Group 0 takes the rows that are left out. */
typedef uint16_t GroupIndex;

/* The work of taking one measure. */
typedef struct Tally {
    tw_world *world;
    Buffer groups;
    int64_t group_count; /* with group 0 */
    Buffer buckets;      /* of GroupIndex, with linear probing, and at most half full */
    size_t bucket_count;
    Buffer ranked;         /* a quantile's values, group after group */
    Buffer letter, totals; /* for regions.c */
    union {
#define MEMBER(suffix, T, type) T suffix[BLOCK_ROWS];
        TW_NUMBER_TYPES(MEMBER)
#undef MEMBER
    } cells;
    GroupIndex group_of[BLOCK_ROWS];
    uint8_t chosen[BLOCK_ROWS];
} Tally;

TW_INLINE bool has_fixed_groups(const Field *by) { return by->name_count || by->type == TW_BOOL; }
TW_INLINE bool has_found_groups(const Field *by) { return by->type && !has_fixed_groups(by); }
TW_INLINE bool only_counts(const Measure *m) { return m->kind == COUNT && !m->by.type && !m->where; }
/* The number type that has the same cells. */
TW_INLINE tw_type number_type(tw_type type) { return type == TW_BOOL ? TW_U8 : type > TW_BOOL ? TW_U64 : type; }
TW_INLINE double sum_of(const Group *group) {
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += group->sums[lane];
    return sum;
}
TW_INLINE uint64_t *values_of(const Tally *t, const Group *group) {
    return (uint64_t *)t->ranked.items + group->next - group->own;
}
TW_INLINE bool is_signed(tw_type type) { return type >= TW_I8 && type <= TW_I64; }

/* ---- names.c ---- */

/* Fills in the table, the fields and the condition, which the caller frees. A failure is a set-up error. */
tw_status tw_measure_resolve(tw_world *w, const tw_measure_desc *desc, Measure *m);

/* ---- tally.c. A failure leaves no message. ---- */

bool tw_measure_reserve(tw_world *w, Buffer *buffer, size_t size);
/* Starts with group 0 and `count` more, all empty. */
tw_status tw_tally_start(Tally *t, int64_t count);
/* The group of that key, which is added if it is new. TW_ERR_MEMORY or TW_ERR_LIMIT. */
tw_status tw_tally_find(Tally *t, uint64_t key, GroupIndex *out);
/* Puts the groups in the order of their results. Their keys can no longer be found. */
void tw_tally_sort(Tally *t, tw_type by);
void tw_tally_free(Tally *t);

/* ---- scan.c ---- */

/* The rows of a measure's table in one world, which may be a region's. */
typedef struct Rows {
    const Measure *measure;
    tw_world *world;
    tw_condition *where;
    int64_t first, count;
} Rows;

Rows tw_measure_rows(const Measure *m, tw_world *w, tw_condition *where);
/* These fail as tw_tally_find or tw_condition_test does. The first starts the tally with the groups that it always has.
 */
tw_status tw_measure_start(Tally *t, const Measure *m);
/* Gives each group its count and its sums. */
tw_status tw_measure_count(Tally *t, Rows rows);
/* For a quantile: makes room for each group's `own` values, and then adds those of some rows. */
tw_status tw_measure_make_room(Tally *t);
tw_status tw_measure_collect(Tally *t, Rows rows);
/* Gives each group its value, unless it is a quantile, and puts the groups in order. */
void tw_measure_finish(Tally *t, const Measure *m);
/* All of that for a table that is not split. */
tw_status tw_measure_scan(Tally *t, const Measure *m);

/* ---- regions.c ---- */

/* The same in a split world, on every rank at once. Each gets the same failure, which leaves a message unless it is
 * TW_ERR_MEMORY or TW_ERR_LIMIT. */
tw_status tw_measure_regions(Tally *t, const Measure *m);
/* Gives every rank the first failure of any. */
tw_status tw_measure_agree(Tally *t, tw_status status);

/* ---- quantile.c ---- */

/* A number that sorts as the value does, with NaN last. */
uint64_t tw_measure_rank(double value);
/* Of `count` such numbers, which it overwrites. */
double tw_measure_quantile(uint64_t *ranks, int64_t count, double q);
/* Keeps those that have this byte at `shift`, and returns how many. Lowers `least_above` to any with a higher one. */
int64_t tw_measure_narrow(uint64_t *ranks, int64_t count, int shift, uint64_t byte, uint64_t *least_above);
/* The value that lies this part of the way from one such number to the next. */
double tw_measure_between(uint64_t rank, uint64_t following, double part);

#endif
