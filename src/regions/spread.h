/* What the history needs of a world that is spread over ranks. Any other world passes straight through the functions
 * that agree and write together. */
#ifndef TW_SPREAD_H
#define TW_SPREAD_H

#include "store/store.h"

/* No rank has all of its rows. */
TW_INLINE bool is_spread_table(const Table *table) { return table->info.split && is_spread(table->world); }

/* ---- agree.c. Every rank calls these at once. ---- */

/* Gives every rank the status and message of the first that has failed. */
tw_status tw_agree(tw_world *w, tw_status status);
/* The same, and it refuses a `file` whose `digest` differs between ranks. */
tw_status tw_agree_on_file(tw_world *w, tw_status status, const char *file, uint64_t digest);

/* ---- gather.c ---- */

/* Every rank calls this at once. Rank 0 runs the function, while the others answer its fetches; all get its result.
 * With `has_state`, the regions have the rows, and rank 0 first learns the tables' outlines, the module's state, the
 * logs' hashes and which symbols are in use. Without, it can only fetch from logs. */
typedef tw_status WriteFn(tw_world *w, const void *context);
tw_status tw_write_together(tw_world *w, bool has_state, WriteFn *write, const void *context);

/* The counts that a table has, or would have once it was joined. */
typedef struct Outline {
    int64_t rows, last_tick_rows, slots, free, retired;
    bool has_guests;
} Outline;
Outline tw_outline_of(const Table *table);
/* Cells of a spread table's column, handles or free slots; of a list column, the lengths as int32_t. */
tw_status tw_fetch_cells(const Column *column, int64_t first, int64_t count, void *out);
/* The `size` bytes that those lists hold. */
tw_status tw_fetch_elements(const Column *column, int64_t first, int64_t count, void *out, int64_t size);

/* ---- shares.c: a rank's own rows, from a set-up or a load until the next tick ---- */

/* The rows of a log that no region has emitted since then are dealt round the ranks, this many at a time. */
#define DEALT_ROWS ((int64_t)1 << 16)
TW_INLINE int32_t holder_of(const tw_world *w, int64_t row) { return (int32_t)(row / DEALT_ROWS % w->ranks.count); }
/* Gives a log the pages of those rows. False if memory runs out. */
bool tw_add_log_pages(Table *log, int64_t first, int64_t end);

/* A share is a twin with the rows and free slots of this rank's regions. Its `rows_apart` and `info.slots` count those
 * of all. Its records are only for this rank's slots; without any, each slot has its first entity. */
typedef struct Shares {
    Arena arena;
    TableList twins; /* by index, or NULL */
} Shares;

/* Makes it if need be. NULL if memory runs out. */
Table *tw_share_of(Shares *shares, const Table *table);
void tw_free_shares(Memory *memory, Shares *shares);
bool tw_is_position(const Column *column);
/* The next three give false if memory runs out. The first needs only the positions of `from`, and the number that
 * its first row has in the whole table. */
bool tw_list_own_rows(const Table *from, int64_t number, RowList *out);
bool tw_keep_rows(Table *share, const Table *from, const RowList *rows);
bool tw_start_slots(Table *share, int64_t slots);
/* As tw_rebuild_records, for some handles of the share's table. If they are not `living`, its free list has room. */
bool tw_claim_own_slots(Shares *shares, Table *share, const tw_entity *handles, int64_t count, bool living);
/* The world has just been loaded, with no rows in its recycle tables. It takes the shares. */
void tw_adopt_shares(tw_world *w, Shares *shares);
/* The regions have the rows, and from now on the host cannot change them. */
void tw_end_set_up(tw_world *w);

#endif
