/* Turns: the entities of a table system act one after another, and each sees what the earlier ones did.
 *
 *     tw_turns turns = tw_batch_turns(b, "shuffled");
 *     for (tw_row i; (i = tw_next_turn(&turns)) != TW_NO_ROW;) ... */
#ifndef TICKWORK_TURNS_H
#define TICKWORK_TURNS_H

#include "batch.h"

TW_BEGIN_C

/* It lasts until the callback returns. Only the engine writes its members. */
typedef struct tw_turns {
    int64_t next, count;
    const tw_row *rows;
    const uint64_t *dead; /* a bit for each row */
} tw_turns;

/* A turn for each row of a table system, which runs on a recycle table. `order` is one of
 *
 *     "shuffled"       at random, from the system's stream: a new order in each tick
 *     "row"            that of the rows
 *     "life.energy"    rising by a field of one number or enum that it reads, as it is now; ties go by row
 *     "-life.energy"   falling by it; ties go by row too
 *
 * Anything else fails the tick, and gives no turns. */
TW_API tw_turns tw_batch_turns(tw_batch *b, const char *order);

/* The next row whose entity is alive, or TW_NO_ROW after the last. One that has been destroyed takes no turn, and a
 * newborn has no row until the commit. */
TW_INLINE tw_row tw_next_turn(tw_turns *turns) {
    while (turns->next < turns->count) {
        const uint32_t row = (uint32_t)turns->rows[turns->next++];
        if (!(turns->dead[row / 64] >> row % 64 & 1)) return (tw_row)row;
    }
    return TW_NO_ROW;
}

TW_END_C
#endif
