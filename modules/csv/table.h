/* A table's definition, gathered from reflection once. */
#ifndef TW_CSV_TABLE_H
#define TW_CSV_TABLE_H

#include "job.h"

#include <tickwork/reflect.h>

typedef struct Column {
    tw_column_info info;
    int32_t index;
    int32_t cells;                 /* that it takes in a row: one for each element of an array, and otherwise one */
    size_t width;                  /* bytes a row; 0 for a list */
    const struct Column *presence; /* for a field of an optional component */
    bool only_field;               /* of its component */
} Column;

typedef struct Table {
    tw_table_info info;
    bool handles;
    struct {
        Column *items;
        int32_t count;
    } columns;
} Table;

/* `holder` is the job's world, or that of a file. */
tw_status tw_csv_find_table(Job *job, tw_world *holder, const char *name, tw_table *out);
tw_status tw_csv_describe_table(Job *job, tw_world *holder, const char *name, Table *out);

/* The closest known name to one that was typed. Start it with only `typed` set; `hint` stays empty if none is close. */
typedef struct Suggestion {
    const char *typed;
    int32_t distance;
    char hint[2 * TW_MAX_NAME + 48];
} Suggestion;
void tw_csv_suggest(Suggestion *suggestion, const char *known);

TW_INLINE bool is_float(tw_type type) { return type == TW_F32 || type == TW_F64; }
TW_INLINE bool holds_text(const Column *column) { return column->info.type == TW_SYMBOL || column->info.name_count; }
TW_INLINE bool holds_numbers(const Column *column) { return column->info.type <= TW_F64 && !holds_text(column); }

#endif
