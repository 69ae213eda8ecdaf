/* The host's calls that copy values in and out, and attach and detach components. */
#include "store/host.h"
#include "store/references.h"

#define BLOCK_ROWS 1024
#define LOOKUP_BLOCK 1024

/* The layout as bound to the entity's table, if it already is and the host may call. */
TW_INLINE const Binding *quick_binding(const tw_world *w, tw_entity entity, tw_layout layout) {
    return LIKELY(w && !w->busy) ? binding_of(w, layout, tw_table_of(entity).id) : NULL;
}

TW_INLINE tw_row quick_row(const tw_world *w, tw_entity entity, tw_layout layout, const Binding **binding) {
    return LIKELY(*binding = quick_binding(w, entity, layout)) ? row_of((*binding)->table, entity) : TW_NO_ROW;
}

static tw_status find(tw_world *w, tw_entity entity, tw_layout layout, const Binding **binding, tw_row *row) {
    Table *table;
    TRY(tw_host_entity(w, entity, &table, row));
    TRY(tw_host_layout(w, layout));
    return tw_bind_layout(w, layout, table, binding);
}

static tw_status find_complete(tw_world *w, tw_entity entity, tw_layout layout, const void *values,
                               const Binding **binding, tw_row *row) {
    TRY(find(w, entity, layout, binding, row));
    EACH (const Part, part, &(*binding)->presences)
        if (!bit_get(bits_of(part->column), *row))
            return FAIL(w, TW_ERR_ABSENT, "the entity of slot %u in table \"%s\" has no \"%s\"; attach it first",
                        tw_slot_of(entity), (*binding)->table->info.name, part->column->info.component);
    return tw_host_array(w, values, (*binding)->parts.count, 1);
}

static NOINLINE tw_status get_checked(tw_world *w, tw_entity entity, tw_layout layout, void *out) {
    const Binding *binding;
    tw_row row;
    TRY(find_complete(w, entity, layout, out, &binding, &row));
    EACH (const Part, part, &binding->parts)
        copy_value((char *)out + part->offset, cell_of(part->column, row), part->width);
    return TW_OK;
}

static NOINLINE tw_status get_any_width(tw_world *w, tw_entity entity, tw_layout layout, void *out) {
    const Binding *binding;
    tw_row row = quick_row(w, entity, layout, &binding);
    if (UNLIKELY(row == TW_NO_ROW || !binding->dense || !out)) return get_checked(w, entity, layout, out);
    EACH (const Part, part, &binding->parts)
        copy_value((char *)out + part->offset, part->column->data + (size_t)row * part->width, part->width);
    return TW_OK;
}

/* The fewer instructions a call has, the more calls' cache misses the processor overlaps. */
tw_status tw_get(tw_world *w, tw_entity entity, tw_layout layout, void *out) {
    const Binding *binding = quick_binding(w, entity, layout);
    if (UNLIKELY(!binding || !binding->words || !out)) return get_any_width(w, entity, layout, out);
    int64_t row = row_of(binding->table, entity);
    if (UNLIKELY(row < 0)) return get_checked(w, entity, layout, out);
    const Part *part = binding->parts.items, *end = part + binding->parts.count;
    for (; part != end; part++) memcpy((char *)out + part->offset, part->column->data + row * 4, 4);
    return TW_OK;
}

/* Reads a block whose entities all live in the binding's table, and otherwise returns false. The loads of one stage do
 * not depend on each other, so their cache misses overlap. */
static bool get_block(const Binding *binding, const tw_entity *entities, int64_t count, char *out, size_t stride) {
    const Table *table = binding->table;
    tw_row rows[LOOKUP_BLOCK];
    tw_find_rows(table, entities, count, rows);
    tw_row any = 0;
    for (int64_t i = 0; i < count; i++) any |= rows[i];
    if (any < 0) return false;
    EACH (const Part, part, &binding->parts) {
        const char *data = part->column->data;
        char *to = out + part->offset;
        WITH_WIDTH(
            part->width, for (int64_t i = 0; i < count; i++) {
                if (i + AHEAD < count) PREFETCH(data + (size_t)rows[i + AHEAD] * W);
                memcpy(to + (size_t)i * stride, data + (size_t)rows[i] * W, W);
            });
    }
    return true;
}

tw_status tw_get_many(tw_world *w, int64_t count, const tw_entity *entities, tw_layout layout, void *out, bool *found) {
    TRY(tw_world_enter(w));
    TRY(tw_host_layout(w, layout));
    size_t stride = w->layouts.items[layout.id].stride;
    TRY(tw_host_array(w, entities, true, count));
    TRY(tw_host_array(w, out, stride, count));
    char nothing, *structs = out ? out : &nothing;
    for (int64_t first = 0; first < count; first += LOOKUP_BLOCK) {
        int64_t end = MIN(first + LOOKUP_BLOCK, count);
        const Binding *binding = quick_binding(w, entities[first], layout);
        if (binding && binding->dense &&
            get_block(binding, entities + first, end - first, structs + (size_t)first * stride, stride)) {
            if (found) memset(found + first, 1, (size_t)(end - first));
            continue;
        }
        for (int64_t i = first; i < end; i++) {
            bool wanted = !found || (found[i] = tw_has(w, entities[i], layout));
            if (wanted && tw_get(w, entities[i], layout, structs + (size_t)i * stride) != TW_OK)
                return tw_error_prefix(&w->last, "entity %lld of the list: ", (long long)i);
        }
    }
    return TW_OK;
}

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
    if (change.table->eviction.queue.count) tw_queue_for_eviction(change.table, NULL, change.first, change.count);
    tw_mark_rows(change.table, change.first, change.first + change.count);
    return tw_observe_changes(change.table, change.first, change.first + change.count);
}

static NOINLINE tw_status set_checked(tw_world *w, tw_entity entity, tw_layout layout, const void *values) {
    const Binding *binding;
    tw_row row;
    TRY(find_complete(w, entity, layout, values, &binding, &row));
    TRY(tw_begin_change(binding->table, 1));
    store_row(binding, row, values);
    return tw_end_change((Change){ROWS_WRITTEN, binding->table, row, 1, .binding = binding});
}

tw_status tw_set(tw_world *w, tw_entity entity, tw_layout layout, const void *values) {
    const Binding *binding;
    tw_row row = quick_row(w, entity, layout, &binding);
    if (UNLIKELY(row == TW_NO_ROW || !binding->dense || !values || is_followed(binding->table)))
        return set_checked(w, entity, layout, values);
    binding->table->version++;
    EACH (const Part, part, &binding->parts)
        copy_value(part->column->data + (size_t)row * part->width, (const char *)values + part->offset, part->width);
    return TW_OK;
}

static NOINLINE tw_status attach_checked(tw_world *w, tw_entity entity, tw_layout layout, const void *values) {
    const Binding *binding;
    tw_row row;
    TRY(find(w, entity, layout, &binding, &row));
    TRY(tw_begin_change(binding->table, 1));
    EACH (const Part, part, &binding->presences)
        if (!presence_reserve(part->column, row)) return tw_no_room(&w->last, binding->table, TW_ERR_MEMORY);
    EACH (const Part, part, &binding->presences) store_presence(part->column, row, true);
    if (values) store_row(binding, row, values);
    return tw_end_change((Change){ROWS_WRITTEN, binding->table, row, 1, .binding = binding});
}

/* Whether attaching or detaching the layout is a matter of one bit. */
TW_INLINE bool is_one_optional(const Binding *binding) {
    return binding->presences.count == 1 && !binding->required && !binding->missing && !is_followed(binding->table);
}

static NOINLINE tw_status attach_any_width(tw_world *w, tw_entity entity, tw_layout layout, const void *values) {
    const Binding *binding;
    tw_row row = quick_row(w, entity, layout, &binding);
    if (UNLIKELY(row == TW_NO_ROW || !is_one_optional(binding) || !binding->covers ||
                 (!values && binding->parts.count)))
        return attach_checked(w, entity, layout, values);
    EACH (const Part, part, &binding->parts) {
        char *page = part->column->pages.items[row >> PAGE_SHIFT];
        if (UNLIKELY(!page)) return attach_checked(w, entity, layout, values);
        copy_value(page + (size_t)(row & (PAGE_ROWS - 1)) * part->width, (const char *)values + part->offset,
                   part->width);
    }
    Column *presence = binding->presences.items->column;
    bit_set(bits_of(presence), row);
    binding->table->version++;
    return TW_OK;
}

tw_status tw_attach(tw_world *w, tw_entity entity, tw_layout layout, const void *values) {
    const Binding *binding = quick_binding(w, entity, layout);
    if (UNLIKELY(!binding || !binding->one_word)) return attach_any_width(w, entity, layout, values);
    Table *table = binding->table;
    int64_t row = row_of(table, entity);
    if (UNLIKELY(row < 0 || is_followed(table))) return attach_checked(w, entity, layout, values);
    Column *presence = binding->presences.items->column;
    uint64_t *bits = bits_of(presence);
    if (binding->parts.count) {
        char *page = presence[1].pages.items[row >> PAGE_SHIFT];
        if (UNLIKELY(!page || !values)) return attach_checked(w, entity, layout, values);
        char *cell = page + (row & (PAGE_ROWS - 1)) * 4;
        PREFETCH(cell); /* stores take their cache misses one at a time */
        memcpy(cell, (const char *)values + binding->parts.items->offset, 4);
    }

    bit_set(bits, row);
    table->version++;
    return TW_OK;
}

static NOINLINE tw_status detach_checked(tw_world *w, tw_entity entity, tw_layout layout) {
    const Binding *binding;
    tw_row row;
    TRY(find(w, entity, layout, &binding, &row));
    if (binding->required)
        return FAIL(w, TW_ERR_INVALID, "table \"%s\" requires \"%s\"; list it as optional to detach it",
                    binding->table->info.name, binding->required->info.name);
    TRY(tw_begin_change(binding->table, 1));
    EACH (const Part, part, &binding->presences) store_presence(part->column, row, false);
    return tw_end_change((Change){ROWS_WRITTEN, binding->table, row, 1, .binding = binding});
}

tw_status tw_detach(tw_world *w, tw_entity entity, tw_layout layout) {
    const Binding *binding;
    tw_row row = quick_row(w, entity, layout, &binding);
    if (UNLIKELY(row == TW_NO_ROW || !is_one_optional(binding))) return detach_checked(w, entity, layout);
    bit_clear(bits_of(binding->presences.items->column), row);
    binding->table->version++;
    return TW_OK;
}

bool tw_has(tw_world *w, tw_entity entity, tw_layout layout) {
    if (!tw_alive(w, entity) || !layout.id || layout.id >= (uint64_t)w->layouts.count) return false;
    const Table *table = table_by_id(w, tw_table_of(entity).id);
    EACH (const LayoutField, entry, &w->layouts.items[layout.id].fields) {
        const Member *member = tw_member_of(table, entry->component);
        if (!member ||
            (member->optional && !bit_get(bits_of(column_of(table, member, PRESENCE)), row_of(table, entity))))
            return false;
    }
    return true;
}

static tw_status find_range(tw_world *w, tw_table id, int64_t first, int64_t count, Table **out) {
    TRY(tw_host_table(w, id, out));
    const Table *table = *out;
    if (count >= 0 && first >= table->first && first <= table->count - count) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "table \"%s\" holds the rows [%lld, %lld), so not %lld rows from %lld",
                table->info.name, (long long)table->first, (long long)table->count, (long long)count, (long long)first);
}

tw_status tw_copy_out(tw_world *w, tw_table id, int64_t first, int64_t count, tw_layout layout, void *out) {
    Table *table;
    const Binding *binding;
    TRY(find_range(w, id, first, count, &table));
    TRY(tw_host_layout(w, layout));
    TRY(tw_bind_layout(w, layout, table, &binding));
    TRY(tw_host_array(w, out, binding->parts.count, count));
    size_t stride = w->layouts.items[layout.id].stride;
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

tw_status tw_copy_in(tw_world *w, tw_table id, int64_t first, int64_t count, tw_layout layout, const void *values) {
    Table *table;
    const Binding *binding;
    TRY(tw_host_writable_range(w, id, first, count, &table));
    TRY(tw_host_layout(w, layout));
    TRY(tw_bind_layout(w, layout, table, &binding));
    TRY(tw_host_array(w, values, binding->parts.count, count));
    TRY(tw_begin_change(table, count));
    size_t stride = w->layouts.items[layout.id].stride;
    Change change = {ROWS_WRITTEN, table, first, count, .binding = binding};
    if (table->observers.count && binding->parts.count) {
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
    Table *table;
    TRY(find_range(w, id, first, count, &table));
    if (table->handles) return copy_column(table->handles, first, count, out);
    return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s and holds no entities", table->info.name,
                tw_policy_name(table->info.policy));
}

tw_status tw_copy_column(tw_world *w, tw_table id, int32_t column, int64_t first, int64_t count, void *out) {
    Table *table;
    TRY(find_range(w, id, first, count, &table));
    if (column >= 0 && column < table->columns.count)
        return copy_column(&table->columns.items[column], first, count, out);
    return FAIL(w, TW_ERR_NOT_FOUND, "table \"%s\" has no column %d", table->info.name, column);
}

static tw_status find_resource(tw_world *w, tw_layout layout, tw_table *out) {
    TRY(tw_world_enter(w));
    TRY(tw_host_layout(w, layout));
    const Component *component = w->layouts.items[layout.id].fields.items->component;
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
