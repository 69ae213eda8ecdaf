/* The host's calls that copy ranges of rows, and resources, in and out. */
#include "store/host.h"
#include "store/list.h"
#include "store/references.h"

#define BLOCK_ROWS 1024

static void store_row(const Binding *binding, int64_t row, const char *values) {
    EACH (const Part, part, &binding->parts) store_cell(part->column, row, values + part->offset);
}

tw_status tw_begin_change(Table *table, int64_t count) {
    TRY(tw_check_whole(table->world, "write values"));
    tw_status status = tw_observers_reserve(table, TW_CHANGED, count);
    table->version++;
    return status == TW_OK ? TW_OK : tw_no_room(&table->world->last, table, status);
}

tw_status tw_end_change(Change change) {
    tell_change(change.table->world, change);
    if (change.table->followers.eviction.queue.count)
        tw_queue_for_eviction(change.table, NULL, change.first, change.count);
    if (change.table->followers.notes_values) tw_note_values(change.table, NULL, change.first, change.count);
    tw_mark_rows(change.table, change.first, change.first + change.count);
    if (change.columns && change.table->schema.has_lists) tw_tidy_lists(change.table);
    charge_tracking(change.table, 1);
    return tw_observe_changes(change.table, change.first, change.first + change.count);
}

static tw_status find_range(tw_world *w, tw_table id, int64_t first, int64_t count, Table **out) {
    TRY(tw_host_table(w, id, out));
    const Table *table = *out;
    if (count >= 0 && first >= table->log.first && first <= table->count - count) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "table \"%s\" holds the rows [%lld, %lld), so not %lld rows from %lld",
                table->info.name, (long long)table->log.first, (long long)table->count, (long long)count,
                (long long)first);
}

tw_status tw_copy_out(tw_world *w, tw_table id, int64_t first, int64_t count, tw_layout layout_id, void *out) {
    Table *table;
    Layout *layout;
    Binding *binding;
    TRY(find_range(w, id, first, count, &table));
    TRY(tw_host_layout(w, layout_id, &layout));
    TRY(tw_bind_layout(layout, table, &binding));
    TRY(tw_host_array(w, out, binding->parts.count, count));
    size_t stride = layout->stride;
    for (int64_t done = 0; done < count; done += BLOCK_ROWS)
        EACH (const Part, part, &binding->parts)
            tw_column_read(part->column, first + done, MIN(count - done, BLOCK_ROWS),
                           (char *)out + (size_t)done * stride + part->offset, stride);
    return TW_OK;
}

tw_status tw_host_writable_range(tw_world *w, tw_table id, int64_t first, int64_t count, Table **out) {
    TRY(find_range(w, id, first, count, out));
    const tw_table_info *info = &(*out)->info;
    if (info->policy == TW_APPEND)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a log, whose rows never change; emit a new row", info->name);
    if (info->policy == TW_CONSTANT && w->tick > 0)
        return FAIL(w, TW_ERR_STATE, "table \"%s\" is constant; fill it before the first tick", info->name);
    return TW_OK;
}

tw_status tw_copy_in(tw_world *w, tw_table id, int64_t first, int64_t count, tw_layout layout_id, const void *values) {
    Table *table;
    Layout *layout;
    Binding *binding;
    TRY(tw_host_writable_range(w, id, first, count, &table));
    TRY(tw_host_layout(w, layout_id, &layout));
    TRY(tw_bind_layout(layout, table, &binding));
    TRY(tw_host_array(w, values, binding->parts.count, count));
    TRY(tw_check_enums(binding, values, count));
    EACH (const Part, part, &binding->parts)
        if (count)
            TRY(tw_check_absent_rows(part->column, first, count, (const char *)values + part->offset, layout->stride));
    TRY(tw_begin_change(table, count));
    size_t stride = layout->stride;
    Change change = {ROWS_WRITTEN, table, first, count, .binding = binding};
    if (table->followers.observers.count && binding->parts.count) {
        for (int64_t i = 0; i < count; i++) store_row(binding, first + i, (const char *)values + (size_t)i * stride);
        return tw_end_change(change);
    }
    for (int64_t done = 0; done < count; done += BLOCK_ROWS)
        EACH (const Part, part, &binding->parts)
            tw_column_write(part->column, first + done, MIN(count - done, BLOCK_ROWS),
                            (const char *)values + (size_t)done * stride + part->offset, stride);
    return tw_end_change(change);
}

static tw_status copy_column(const Column *column, int64_t first, int64_t count, void *out) {
    TRY(tw_host_array(column->table->world, out, true, count));
    if (count) tw_column_read(column, first, count, out, column->width);
    return TW_OK;
}

tw_status tw_copy_entities(tw_world *w, tw_table id, int64_t first, int64_t count, tw_entity *out) {
    Table *table = dealt_table(w, id);
    if (UNLIKELY(table) && table->handles && out && first >= 0 && count >= 0 && first <= rows_in(table) - count) {
        for (int64_t i = 0; i < count; i++) out[i] = dealt_handle(table, first + i);
        return TW_OK;
    }
    TRY(find_range(w, id, first, count, &table));
    if (table->handles) return copy_column(table->handles, first, count, out);
    return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s and holds no entities", table->info.name,
                tw_policy_name(table->info.policy));
}

static tw_status find_column(tw_world *w, tw_table id, int32_t index, int64_t first, int64_t count, bool list,
                             const Column **out) {
    Table *table;
    TRY(find_range(w, id, first, count, &table));
    if (index < 0 || index >= table->columns.count)
        return FAIL(w, TW_ERR_NOT_FOUND, "table \"%s\" has no column %d", table->info.name, index);
    *out = &table->columns.items[index];
    if ((*out)->info.list == list) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "%s is %s list; read it as %s", (*out)->info.name, list ? "no" : "a",
                list ? "a column" : "lists");
}

tw_status tw_copy_column(tw_world *w, tw_table id, int32_t index, int64_t first, int64_t count, void *out) {
    const Column *column;
    TRY(find_column(w, id, index, first, count, false, &column));
    return copy_column(column, first, count, out);
}

const void *tw_peek_column(const tw_world *w, tw_table id, int32_t index, int64_t first, int64_t count) {
    const Table *table = w && !w->busy ? table_by_id(w, id.id) : NULL;
    if (!table || index < 0 || index >= table->columns.count || need_rows_of(table->world, table) != TW_OK) return NULL;
    const Column *column = &table->columns.items[index];
    if (column->storage != DENSE || column->info.list) return NULL;
    return first >= 0 && count > 0 && first <= table->count - count ? cell_of(column, first) : NULL;
}

tw_status tw_copy_lists(tw_world *w, tw_table id, int32_t index, int64_t first, int64_t count, int64_t *offsets,
                        void *elements) {
    const Column *column;
    TRY(find_column(w, id, index, first, count, true, &column));
    TRY(tw_host_array(w, offsets, true, 1));
    tw_read_lists(column, NULL, first, count, offsets, elements);
    return TW_OK;
}

static tw_status find_resource(tw_world *w, tw_layout layout, tw_table *out) {
    TRY(tw_world_enter(w));
    Layout *found;
    TRY(tw_host_layout(w, layout, &found));
    const Component *component = found->fields.items->component;
    if (!component->resource) return FAIL(w, TW_ERR_INVALID, "\"%s\" is not a resource", component->info.name);
    *out = component->resource->info.table;
    return TW_OK;
}

tw_status tw_get_resource(tw_world *w, tw_layout layout, void *out) {
    tw_table table;
    TRY(find_resource(w, layout, &table));
    return tw_copy_out(w, table, 0, 1, layout, out);
}

tw_status tw_set_resource(tw_world *w, tw_layout layout, const void *values) {
    tw_table table;
    TRY(find_resource(w, layout, &table));
    return tw_copy_in(w, table, 0, 1, layout, values);
}
