/* What the folds share. */
#ifndef TW_FOLD_H
#define TW_FOLD_H

#include "schedule/schedule.h"

TW_INLINE bool newborn_has(const Table *table, const Column *presence, int64_t index) {
    const DraftColumn *cells =
        table->pending.newborn.columns.count ? &table->pending.newborn.columns.items[presence->index] : NULL;
    return cells && index < cells->filled && cells->bytes.items[index];
}

/* Notes that a part reached the row, so that the commit can count it as dropped if the row dies. There is room. */
TW_INLINE void note_part(Table *table, tw_row row) {
    table->pending.added_rows.items[table->pending.added_rows.count++] = row;
}

/* Applies a channel's parts to a field, and may leave remainders in the schedule. False if memory runs out. */
bool tw_fold_numbers(const Use *use, const Channel *channel);
/* Applies the remainders, after the last of a system's channels for the column. Fails if a total does not fit. */
tw_status tw_finish_sums(tw_world *w, Column *column);

/* What one region's parts for a resource come to. */
typedef struct Partial {
    uint64_t cell;
    Remainder remainder;
    bool has_cell, has_remainder;
} Partial;

/* In a region: takes all of a system's parts for a resource out of its channels. False if memory runs out. */
bool tw_reduce_parts(tw_world *w, const System *system, const Use *use, Partial *out);
/* In the whole world: applies them as tw_fold_numbers does. */
bool tw_fold_partial(const Use *use, const Partial *partial);

#endif
