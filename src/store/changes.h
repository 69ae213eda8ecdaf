/* Which blocks of a column have changed since when, so that a hash, a kept tick and a keyframe cost what changed.
 *
 * Time goes by epochs: whoever wants to hear of later changes ends the present one. Whatever writes to a column says so
 * first, with will_change. That does nothing unless the table is tracked. If it is, the blocks get the present epoch,
 * and while ticks are kept, a block's first change in a tick puts its old bytes in the Undo. So going back needs no
 * second copy of the world. The rows of a log never change, and are not tracked. */
#ifndef TW_STORE_CHANGES_H
#define TW_STORE_CHANGES_H

#include "store/column.h"

/* Some whole blocks of a column, as they were. */
typedef struct OldBlocks {
    Column *column;
    int64_t first; /* cell */
    int64_t at, size;
} OldBlocks;

/* What takes the arrays of all tables back to an earlier moment. */
typedef struct Undo {
    VEC(OldBlocks) blocks;
    Bytes bytes;
    uint64_t first_epoch;
    bool lost; /* memory ran out, so it is not whole */
} Undo;

/* False if memory runs out. */
bool tw_track(Table *table);
/* Makes a column that its table has just gained as tracked as the others. */
bool tw_track_new_column(Column *column);
void tw_untrack(Table *table);
/* Whether something needs every table to stay tracked. */
TW_INLINE bool needs_tracking(const tw_world *w) { return w->undo || w->recording; }
/* A table that is tracked only for the hash pays for it with each row that is born, killed or written singly. Once that
 * has cost about what hashing it afresh would, the tracking ends. */
TW_INLINE void charge_tracking(Table *table, int64_t rows) {
    if (UNLIKELY(table->followers.tracked) && (table->followers.since_hash += rows) > 256 + table->count / 16 &&
        !needs_tracking(table->world))
        tw_untrack(table);
}

void tw_note_change(Column *column, int64_t first, int64_t end);
void tw_note_changed_rows(Column *column, const tw_row *rows, int64_t count);
/* Call one of these before writing to those cells. Any thread may. */
TW_INLINE void will_change(Column *column, int64_t first, int64_t count) {
    if (UNLIKELY(column->changes.tracked) && count > 0) tw_note_change(column, first, first + count);
}
TW_INLINE void will_change_rows(Column *column, const tw_row *rows, int64_t count) {
    if (UNLIKELY(column->changes.tracked)) tw_note_changed_rows(column, rows, count);
}

/* Returns the epoch that it ends. */
TW_INLINE uint64_t end_epoch(tw_world *w) { return w->epoch++; }
/* Whether any of those cells may have been written after that epoch. Always true if the column is not tracked. */
bool tw_changed_since(const Column *column, int64_t first, int64_t end, uint64_t epoch);

/* Tracks every table, and from now on collects old blocks in `undo`. False if memory runs out. */
bool tw_begin_undo(tw_world *w, Undo *undo);
/* Moves the world's Undo to `kept`, less the blocks that are unchanged after all. False if it is not whole. */
bool tw_end_undo(tw_world *w, Undo *kept);
/* Once the first has returned true, the second cannot fail. Apply later ones first, and then restore the counts. */
bool tw_make_room_to_undo(const Undo *undo);
void tw_apply_undo(const Undo *undo);
void tw_free_undo(Memory *memory, Undo *undo);

#endif
