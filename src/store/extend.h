/* A table that gains components. It is laid out again, and each old column's struct is copied to its new place, so the
 * rows stay where they are. New columns follow the old ones, whose numbers hold; the store's own arrays move up.
 *
 * The old structs are left as they were, so until a row changes the extension can still be undone. */
#ifndef TW_STORE_EXTEND_H
#define TW_STORE_EXTEND_H

#include "store/store.h"

typedef struct Extension {
    Table *table; /* NULL if there was nothing to add */
    Table before;
} Extension;

/* If this succeeds and sets `table`, call one of the next two. None of them knows of systems or modules. */
tw_status tw_begin_extension(Table *table, const char *components, const char *optional, Extension *out);
void tw_keep_extension(Extension *extension);
void tw_undo_extension(Extension *extension);

/* Points at the column's present struct, if it is of this table, which had `old_count` columns. */
TW_INLINE void repoint(Column **column, const Table *table, int64_t old_count) {
    if (!*column || (*column)->table != table) return;
    int64_t index = (*column)->index;
    *column = &table->arrays.items[index < old_count ? index : index + table->columns.count - old_count];
}

#endif
