/* Entity fields that have an index, and the rules that they declare for a target's death.
 *
 * An index is derived from one column. It keeps the value that it last saw in each row, and a list of rows for each
 * target. Whatever may have changed a row only marks its block of 64, and the next reader compares the marked blocks.
 * The newborn count as rows past the table's last, so a commit finds them in the same way.
 *
 * The order within a list depends on when the index was read, which is not state. So rows are sorted before their order
 * can reach a user, a module or an observer. */
#ifndef TW_STORE_REFERENCES_H
#define TW_STORE_REFERENCES_H

#include "store/store.h"

typedef struct Neighbours {
    tw_row previous, next;
} Neighbours;

typedef struct Head {
    tw_entity target; /* null in an empty place */
    tw_row first;
    int32_t count;
} Head;
typedef VEC(Head) Heads;

typedef struct Referrers {
    Column *column;
    int64_t rows; /* that it has seen; `seen` is null from there on */
    EntityList seen;
    VEC(Neighbours) neighbours;
    Heads heads; /* open addressing over a power of two, at most half full */
    int64_t targets;
    uint64_t target_tables; /* bit id % 64 of each table that it has referred to */
    Words marked;           /* a bit for each block */
    Words stamps;           /* for each block: what `latest` became in the last update that found it marked */
    uint64_t latest;
    bool restored; /* so a target may be dead though no row has changed */

    /* With a rule: every row whose target is dead or dying, and perhaps others, which the next commit drops. */
    RowList suspects;
    Words is_suspect;
} Referrers;

/* ---- referrers.c. False means that memory ran out, and leaves the index usable. ---- */

/* Rows [first, end) of an `indexed` column may change. Any thread may call this one. */
void tw_mark_column(Column *column, int64_t first, int64_t end);
void tw_mark_rows(Table *table, int64_t first, int64_t end);
void tw_mark_restored(Table *table);

bool tw_referrers_update(Referrers *index);
/* NULL if no row holds the target. */
const Head *tw_referrers_head(const Referrers *index, tw_entity target);
/* Appends the rows that hold the target, in no defined order. */
bool tw_referrers_collect(const Referrers *index, tw_entity target, RowList *rows);
bool tw_add_suspect(Referrers *index, tw_row row);
bool tw_sort_rows(Memory *memory, RowList *rows);
int64_t tw_referrers_bytes(const Referrers *index);
void tw_referrers_free(Referrers *index);

/* Whether the handle, which is not null, has neither a row nor a place among the newborn. */
TW_INLINE bool is_gone(const tw_world *w, tw_entity entity) {
    tw_row row;
    Table *home = table_by_id(w, tw_table_of(entity).id);
    return !home || (!locate(w, entity, &row) && newborn_index_of(home, entity) < 0);
}

/* ---- death_rules.c, in the order that a commit calls them ---- */

/* Gives a table that is being defined its indexes; and puts the rules of all the world's tables in force. */
bool tw_make_indexes(Table *table);
void tw_enforce_rules(tw_world *w);

/* Follows the deaths so far, and the handles that were already dead when they were written. */
tw_status tw_begin_following(tw_world *w);
/* Kills what the deaths since the last call take with them. Only tables that a module hears of keep their `dying`. */
tw_status tw_follow_deaths(tw_world *w);
tw_status tw_prepare_clearing(tw_world *w);
void tw_clear_references(tw_world *w);

#endif
