/* List fields. Their cells are Lists, which move with their rows like any other value. The elements lie in one array
 * for each column, and a list that outgrows its place there gets a new one at the end. The places that are left behind
 * are reclaimed by packing the array, once they are most of it. Where a list lies is not state.
 *
 * While systems run, the array must not move, since threads read it. A list that grows then spills into memory of its
 * own, until tw_tidy_lists. */
#ifndef TW_STORE_LIST_H
#define TW_STORE_LIST_H

#include "store/changes.h"

typedef struct List {
    union {
        int64_t first; /* among the column's elements */
        char *spilled;
    };
    int32_t count;
    int32_t room; /* negative if it has spilled */
} List;

typedef struct ListWork {
    Lock lock;
    Arena spills;
    RowList spilled_rows;
    int64_t spilled; /* the room of all that have */
    int64_t credit;  /* roughly, the elements that may have become unused since those in use were last counted */
} ListWork;

/* Of a row that has the component. */
TW_INLINE List *list_at(const Column *column, int64_t row) { return (List *)(void *)cell_of(column, row); }
TW_INLINE char *elements_of(const Column *column, const List *list) {
    if (UNLIKELY(list->room < 0)) return list->spilled;
    return list->room ? column->elements->data + (size_t)list->first * column->elements->width : NULL;
}

/* Checks a splice, as tw_ref_splice takes it, against a list, and replaces its TW_LIST_END. `size` is the caller's for
 * an element, or 0 if it passes none. */
tw_status tw_check_splice(Error *error, const Column *column, const List *list, Splice *splice, size_t size);
/* As tw_ref_read_list. */
tw_status tw_read_elements(Error *error, const Column *column, const List *list, int64_t first, int64_t count,
                           void *out, size_t size);
/* Applies a checked splice to the list of `row`, or for TW_NO_ROW to a cell of a draft, and copies what it removes to
 * `out` unless that is NULL. While the world is busy, threads may do so for different rows. False if memory runs out.
 */
bool tw_splice_list(Column *column, List *list, int64_t row, Splice splice, void *out);

/* Refuses offsets that fall, a list that is too long, and a value that is no member of an enum. */
tw_status tw_check_lists(Error *error, const Column *column, const tw_lists *lists, int64_t count);
/* Between ticks: once the first has returned true, the second cannot fail. It skips rows that lack the component.
 * `reported` is whether the column's observers hear of it, which they do not of new rows. */
bool tw_reserve_lists(Column *column, const tw_lists *lists, int64_t count);
void tw_write_lists(Column *column, int64_t first, int64_t count, const tw_lists *lists, bool reported);
/* As tw_copy_lists, for the rows of a list, or if that is NULL those from `first`. */
void tw_read_lists(const Column *column, const tw_row *rows, int64_t first, int64_t count, int64_t *offsets,
                   void *elements);

/* Counting the elements in use visits every row, so it waits until about that much work may have been left for it. */
TW_INLINE int64_t cost_of_packing(const Column *column) { return column->table->count + column->elements->count / 4; }
TW_INLINE bool is_due_for_packing(const Column *column) { return column->list_work->credit > cost_of_packing(column); }
/* Says that these rows are about to go. */
void tw_abandon_lists(Table *table, const tw_row *rows, int64_t count);
/* Frees the spilled lists, when a restore has overwritten their cells or is about to. */
void tw_drop_spills(Column *column);
/* Brings the spilled lists of the table's rows and newborn back, and packs the elements if that is due. No callback is
 * running, and no draft but the table's own has a list. False if memory runs out. */
bool tw_tidy_lists(Table *table);

#endif
