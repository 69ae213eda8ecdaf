/* The checks that the host's calls share. Each leaves its message in the world. */
#ifndef TW_STORE_HOST_H
#define TW_STORE_HOST_H

#include "store/store.h"

tw_status tw_host_table(tw_world *w, tw_table id, Table **out);
tw_status tw_host_entity(tw_world *w, tw_entity entity, Table **table, tw_row *row);
/* Refuses TW_NO_LAYOUT, which is also what a failed definition or search for a name returns. */
tw_status tw_host_layout(tw_world *w, tw_layout id, Layout **out);
/* Says in the last error which of several entities it is about. Returns its status. */
tw_status tw_name_entity(tw_world *w, int64_t count, int64_t index);
/* Refuses that many more rows, and counts them, if the table can neither hold them nor evict others for them. */
tw_status tw_host_room(Table *table, int64_t count);
/* Refuses a negative count, and a NULL array that is needed. */
tw_status tw_host_array(tw_world *w, const void *array, bool needed, int64_t count);

/* The table, if the host may call now and the world is `dealing`; otherwise NULL. */
TW_INLINE Table *dealt_table(const tw_world *w, tw_table id) {
    return UNLIKELY(w && w->dealing) && !w->busy ? table_by_id(w, id.id) : NULL;
}
/* That of a row of the whole table, in a world that is `dealing`. */
TW_INLINE tw_entity dealt_handle(const Table *table, int64_t row) {
    return (tw_entity){table->identity.first_handle + (uint64_t)row};
}

/* Refuses rows that the table does not hold, or that cannot be written now. */
tw_status tw_host_writable_range(tw_world *w, tw_table id, int64_t first, int64_t count, Table **out);

/* Refuses a value other than the default for a row that lacks the column's component, since it would be lost. */
tw_status tw_check_absent_rows(const Column *column, int64_t first, int64_t count, const char *values, size_t stride);

/* Bracket a write to `count` rows, for the table's observers and a recording. */
tw_status tw_begin_change(Table *table, int64_t count);
tw_status tw_end_change(Change change);
/* The writes in between, which mark what an observer has to hear of. A row that gains a component is reserved. */
TW_INLINE void store_presence(Column *presence, int64_t row, bool present) {
    if (bit_get(bits_of(presence), row) != present) mark_changed(presence, row);
    if (present) tw_presence_attach(presence, row);
    else tw_presence_detach(presence, row);
}
TW_INLINE void store_cell(Column *column, int64_t row, const char *value) {
    if (!is_present(column, row)) return;
    char *cell = cell_of(column, row);
    if (column->observed && memcmp(cell, value, column->width) != 0) mark_changed(column, row);
    will_change(column, row, 1);
    copy_value(cell, value, column->width);
}
/* Taking one row out of a table that nothing follows, as a commit would: the last row takes its place. The first is
 * false if memory runs out. The record of the row's own entity is left to the caller. */
TW_INLINE bool can_remove_row(Table *table, int64_t row) {
    if (UNLIKELY(table->schema.has_optional))
        EACH (Column, column, &table->columns)
            if (column->storage == BITS && bit_get(bits_of(column), table->count - 1) && !presence_reserve(column, row))
                return false;
    return true;
}
TW_INLINE void remove_row(Table *table, int64_t row) {
    int64_t last = table->count - 1;
    tw_entity moved = handles_of(table)[last];
    /* Stores take their cache misses one at a time. */
    prefetch_record(table->world, moved);
    for (const Column *column = table->columns.items; column <= table->handles; column++)
        if (column->storage == DENSE) PREFETCH(column->data + (size_t)row * column->width);
    set_record(home_of(table, moved), moved, table->info.table.id, (uint32_t)row);
    for (Column *column = table->columns.items; column <= table->handles; column++)
        tw_column_move_cell(column, row, last);
    set_row_count(table, last);
}
/* Applies the deaths that the host asked for. */
TW_INLINE tw_status tw_host_commit(tw_world *w) {
    tell_change(w, (Change){.kind = DEATHS_COMING});
    return tw_commit(w);
}
/* For `columns` as in tw_add_rows. The first checks their values. The second makes room for their optional components
 * and lists, and gives false if memory runs out. */
tw_status tw_check_columns(const Table *table, int64_t count, const void *const *columns);
bool tw_reserve_columns(Table *table, int64_t first, int64_t count, const void *const *columns);

#endif
