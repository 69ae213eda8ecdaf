/* The host's calls that take whole columns or tables, for code that knows a schema only by reflection. */
#include "store/host.h"
#include "store/list.h"

static void write_row(Column *column, int64_t row, const char *value) {
    if (column->storage == BITS) store_presence(column, row, *value != 0);
    else store_cell(column, row, value);
}

tw_status tw_check_absent_rows(const Column *column, int64_t first, int64_t count, const char *values, size_t stride) {
    for (int64_t i = 0; column->presence && i < count; i++) {
        if (is_present(column, first + i)) continue;
        const int64_t *offsets = column->elements ? ((const tw_lists *)(const void *)values)->offsets + i : NULL;
        if (offsets ? offsets[0] != offsets[1]
                    : memcmp(values + (size_t)i * stride, column->info.default_value, column->width) != 0)
            return FAIL(column->table->world, TW_ERR_ABSENT,
                        "row %lld of table \"%s\" has no \"%s\", so a value for %s would be lost; attach it, or leave "
                        "the default in rows without it",
                        (long long)first + i, column->table->info.name, column->info.component, column->info.name);
    }
    return TW_OK;
}

tw_status tw_write_rows(tw_world *w, tw_table id, int64_t first, int64_t count, const void *const *columns) {
    Table *table;
    TRY(tw_host_writable_range(w, id, first, count, &table));
    TRY(tw_host_array(w, (const void *)columns, table->columns.count, count));
    if (!count || !columns) return TW_OK;
    TRY(tw_check_columns(table, count, columns));
    EACH (const Column, column, &table->columns)
        if (column->presence && columns[column->index] && !columns[column->presence->index])
            TRY(tw_check_absent_rows(column, first, count, columns[column->index], column->width));
    if (!tw_reserve_columns(table, first, count, columns)) return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    TRY(tw_begin_change(table, count));
    EACH (Column, column, &table->columns) {
        const char *values = columns[column->index];
        if (!values) continue;
        if (column->elements) tw_write_lists(column, first, count, columns[column->index], true);
        else if (!column->observed) tw_column_write(column, first, count, values, column->width);
        else
            for (int64_t i = 0; i < count; i++) write_row(column, first + i, values + (size_t)i * column->width);
    }
    return tw_end_change((Change){ROWS_WRITTEN, table, first, count, .columns = columns});
}

tw_status tw_check_columns(const Table *table, int64_t count, const void *const *columns) {
    Error *error = &table->world->last;
    EACH (const Column, column, &table->columns) {
        const void *values = columns[column->index];
        if (values)
            TRY(column->elements ? tw_check_lists(error, column, values, count)
                                 : tw_check_enum(error, column, values, count * column->info.length,
                                                 tw_type_size(column->info.type)));
    }
    return TW_OK;
}

bool tw_reserve_columns(Table *table, int64_t first, int64_t count, const void *const *columns) {
    EACH (Column, column, &table->columns) {
        if (column->elements && columns[column->index] && !tw_reserve_lists(column, columns[column->index], count))
            return false;
        const char *present =
            column->storage == BITS && column->component->info.field_count ? columns[column->index] : NULL;
        for (int64_t i = 0; present && i < count; i++)
            if (present[i] && !presence_reserve(column, first + i)) return false;
    }
    return true;
}

tw_status tw_next_entities(tw_world *w, tw_table id, int64_t count, tw_entity *out) {
    Table *table = dealt_table(w, id);
    if (!table) TRY(tw_host_table(w, id, &table));
    TRY(tw_host_array(w, out, true, count));
    if (!table->handles)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s and holds no entities", table->info.name,
                    tw_policy_name(table->info.policy));
    if (count - table->identity.free->count > TW_MAX_ROWS - (w->dealing ? rows_in(table) : slots_of(table)))
        return tw_no_room(&w->last, table, TW_ERR_LIMIT);
    if (!w->dealing) tw_peek_handles(table, count, out);
    for (int64_t i = 0; w->dealing && i < count; i++) out[i] = dealt_handle(table, rows_in(table) + i);
    return TW_OK;
}

static tw_status clear_log(Table *log) {
    if (log->world->recording || log->log.pinned != INT64_MAX)
        return FAIL(log->world, TW_ERR_STATE, "the log \"%s\" cannot be cleared while the world records or keeps ticks",
                    log->info.name);
    tw_log_restart(log, 0);
    log->version++;
    return TW_OK;
}

static tw_status destroy_all(Table *table) {
    tw_world *w = table->world;
    for (tw_row row = 0; row < table->count; row++) {
        if (kill_row(table, row, (Killer){BY_HOST, NULL}) != KILL_NO_MEMORY) continue;
        tw_call_off_deaths(table);
        return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    }
    return tw_host_commit(w);
}

tw_status tw_clear(tw_world *w, tw_table id) {
    Table *table = dealt_table(w, id);
    if (table && table->info.split && !rows_in(table)) return TW_OK;
    TRY(tw_host_table(w, id, &table));
    TRY(tw_check_whole(w, "clear a table"));
    tw_policy policy = table->info.policy;
    if (policy == TW_RESOURCE)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a resource, which always has its row", table->info.name);
    if ((policy == TW_APPEND || policy == TW_CONSTANT) && w->tick > 0)
        return FAIL(w, TW_ERR_STATE, "\"%s\" is a %s, which can be cleared only before the first tick",
                    table->info.name, tw_policy_name(policy));
    if (policy == TW_APPEND) return clear_log(table);
    if (policy == TW_RECYCLE) {
        TRY(destroy_all(table));
    } else {
        table->log.last_tick_rows = 0;
        set_row_count(table, 0);
    }
    tell_change(w, (Change){.kind = TABLE_CLEARED, .table = table});
    return TW_OK;
}
