/* Columns: one interface to every kind of storage. False means that memory ran out. */
#ifndef TW_STORE_COLUMN_H
#define TW_STORE_COLUMN_H

#include "store/data.h"

TW_INLINE uint64_t *bits_of(const Column *column) { return (uint64_t *)(void *)column->data; }
TW_INLINE int64_t pages_up_to(int64_t row) { return (row + PAGE_ROWS - 1) >> PAGE_SHIFT; }
TW_INLINE char **page_of(const Column *column, int64_t row) {
    return &column->pages.items[(row >> PAGE_SHIFT) - column->table->log.first_page];
}
/* Not of BITS; and of a PAGED column, only where it has a page. */
TW_INLINE char *cell_of(const Column *column, int64_t row) {
    if (LIKELY(column->storage != PAGED)) return column->data + (size_t)row * column->width;
    return *page_of(column, row) + (size_t)(row & (PAGE_ROWS - 1)) * column->width;
}
TW_INLINE int64_t cells_in(const Column *column) {
    return column->storage == ARRAY ? column->count : column->table->count;
}
TW_INLINE int64_t room_in(const Column *column) {
    return column->storage == ARRAY ? (int64_t)(column->allocated / column->width) : column->table->room;
}
TW_INLINE size_t bytes_for(const Column *column, int64_t cells) {
    return column->storage == BITS ? (size_t)words_for(cells) * 8 : (size_t)cells * column->width;
}
TW_INLINE bool is_present(const Column *column, int64_t row) {
    return !column->presence || bit_get(bits_of(column->presence), row);
}
TW_INLINE uint64_t column_version(const Column *column) { return column->version + column->table->version; }
/* For the column's observers. */
TW_INLINE void mark_changed(Column *column, int64_t row) {
    if (UNLIKELY(column->observed)) bit_set(column->unreported.items, row);
}
/* Visits the columns of the fields of an optional component, given its presence. */
#define EACH_FIELD(name, of) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                          \
    for (Column *name = (of) + 1, *end_##name = name + (of)->component->info.field_count; name != end_##name; name++)

bool tw_column_reserve(Column *column, int64_t room);
/* The same for an ARRAY, with slack. */
TW_INLINE bool reserve_cells(Column *array, int64_t cells) {
    return LIKELY((uint64_t)cells * array->width <= array->allocated) ||
           tw_column_reserve(array, MAX(cells, room_in(array) + room_in(array) / 2 + 16));
}
/* changes.c: room to say when each block of that many cells changed. */
bool tw_reserve_epochs(Column *column, int64_t cells);

bool tw_column_add_page(Column *column, int64_t row);
/* Keeps a page for later. */
TW_INLINE void spare_page(Column *column, char *page) {
    memcpy(page, &column->spare_pages, sizeof(void *));
    column->spare_pages = page;
}
/* Makes sure that `row` could have the optional component. */
TW_INLINE bool presence_reserve(Column *presence, int64_t row) {
    EACH_FIELD (field, presence)
        if (UNLIKELY(!*page_of(field, row)) && !tw_column_add_page(field, row)) return false;
    return true;
}

/* Any storage to an array of `stride` bytes a row. Absent rows read as the default. */
void tw_column_read(const Column *column, int64_t first, int64_t count, void *out, size_t stride);

/* These call will_change themselves. */
/* Attaches it with its defaults, unless it is there. The row is reserved. */
void tw_presence_attach(Column *presence, int64_t row);
void tw_presence_detach(Column *presence, int64_t row);
/* Absent rows are not written. A presence that is written true starts from its defaults; only that can fail. */
bool tw_column_write(Column *column, int64_t first, int64_t count, const void *values, size_t stride);
void tw_column_fill(Column *column, int64_t first, int64_t count, const void *value);
/* Gives row `to` what row `from` has, and takes an optional component from the latter. The row is reserved. A presence
 * takes its fields along, so this does nothing for those. */
void tw_column_move_cell(Column *column, int64_t to, int64_t from);

/* Brings first_word and end_word up to date. */
void tw_presence_bound(Column *presence);
int64_t tw_column_bytes(const Column *column);
void tw_column_free(Column *column);

#endif
