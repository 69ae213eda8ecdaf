/* The host's calls that add, remove and reorder rows. The calls for one entity have a short path for a table that has
 * room and that nothing observes, and leave all else to the path for many. */
#include "store/host.h"

/* Columns are filled this many rows at a time, so that the host's structs are read from memory only once. */
#define BLOCK_ROWS 1024

tw_status tw_host_table(tw_world *w, tw_table id, Table **out) {
    TRY(tw_world_enter(w));
    if ((*out = table_by_id(w, id.id))) return TW_OK;
    return FAIL(w, TW_ERR_NOT_FOUND, "this world has no table %u", id.id);
}

tw_status tw_host_entity(tw_world *w, tw_entity entity, Table **table, tw_row *row) {
    TRY(tw_world_enter(w));
    if (tw_is_null(entity)) return FAIL(w, TW_ERR_NULL, "the handle is null");
    if (!(*table = table_by_id(w, tw_table_of(entity).id)) || !(*table)->handles)
        return FAIL(w, TW_ERR_STALE, "the handle %016llx is not from this world", (unsigned long long)entity.bits);
    if ((*row = row_of(*table, entity)) != TW_NO_ROW) return TW_OK;
    return FAIL(w, TW_ERR_STALE, "the handle is stale: the entity of slot %u, generation %u in table \"%s\" is gone",
                tw_slot_of(entity), tw_generation_of(entity), (*table)->info.name);
}

tw_status tw_host_layout(tw_world *w, tw_layout layout) {
    if (layout.id >= (uint64_t)w->layouts.count)
        return FAIL(w, TW_ERR_NOT_FOUND, "this world has no layout %u", layout.id);
    if (layout.id) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "the layout is TW_NO_LAYOUT, which has no fields; check the call that gave it");
}

tw_status tw_host_array(tw_world *w, const void *array, bool needed, int64_t count) {
    if (count < 0) return FAIL(w, TW_ERR_INVALID, "the count %lld is negative", (long long)count);
    return !array && needed && count ? FAIL(w, TW_ERR_INVALID, "the pointer to the values is NULL") : TW_OK;
}

/* What a call that adds rows was given. */
typedef struct NewRows {
    const Binding *binding; /* NULL for `columns` */
    const void *const *columns;
    const Template *from;
    const char *values;
    size_t stride;
    int64_t count;
} NewRows;

static tw_status describe(Table *table, tw_layout layout, NewRows *rows) {
    if (rows->values) TRY(tw_host_layout(table->world, layout));
    TRY(tw_bind_layout(table->world, layout, table, &rows->binding));
    rows->stride = table->world->layouts.items[layout.id].stride;
    return tw_host_array(table->world, rows->values, rows->binding->parts.count, rows->count);
}

static bool reserve_pages(Column *presence, int64_t first, int64_t count) {
    for (int64_t row = first; row < first + count; row = round_up(row + 1, PAGE_ROWS))
        if (!presence_reserve(presence, row)) return false;
    return true;
}

static tw_status reserve(Table *table, const NewRows *rows, int64_t first) {
    TRY(tw_table_reserve(table, first + rows->count - table->count));
    if (!table->handles) return TW_OK;
    TRY(tw_table_reserve_slots(table, rows->count));
    if (!rows->binding)
        return tw_reserve_present(table, first, rows->count, rows->columns)
                   ? tw_observers_reserve(table, TW_SPAWNED, rows->count)
                   : TW_ERR_MEMORY;
    EACH (const Part, part, &rows->binding->presences)
        if (!reserve_pages(part->column, first, rows->count)) return TW_ERR_MEMORY;
    if (rows->from)
        EACH (const Preset, preset, &rows->from->presets)
            if (preset->column->storage == BITS && !reserve_pages(preset->column, first, rows->count))
                return TW_ERR_MEMORY;
    return tw_observers_reserve(table, TW_SPAWNED, rows->count);
}

static void fill_block(const NewRows *rows, int64_t first, int64_t count, size_t offset) {
    EACH (const Part, part, &rows->binding->others)
        tw_column_fill(part->column, first, count, part->column->info.default_value);
    if (rows->from)
        EACH (const Preset, preset, &rows->from->presets)
            tw_column_write(preset->column, first, count, preset->value, 0);
    EACH (const Part, part, &rows->binding->presences) tw_column_write(part->column, first, count, "\1", 0);
    EACH (const Part, part, &rows->binding->parts)
        tw_column_write(part->column, first, count, rows->values + offset + part->offset, rows->stride);
}

static void fill_columns(Table *table, const NewRows *rows, int64_t first) {
    EACH (Column, column, &table->columns) {
        const void *values = rows->columns[column->index];
        if (values) tw_column_write(column, first, rows->count, values, column->width);
        else if (!column->info.optional) tw_column_fill(column, first, rows->count, column->info.default_value);
    }
}

static void name_rows(Table *table, int64_t first, int64_t count) {
    tw_entity *handles = (tw_entity *)(void *)table->handles->data;
    uint32_t *row_of_slot = table->row_of_slot.items;
    int64_t row = first, end = first + count;
    for (; row < end && table->free.count; row++) {
        handles[row] = issue_handle(table);
        row_of_slot[tw_slot_of(handles[row])] = (uint32_t)row;
    }
    if (row == end) return;
    /* Fresh slots are consecutive, and so are their handles. */
    tw_entity next = issue_handle(table);
    for (int64_t i = 0; i < end - row; i++) handles[row + i].bits = next.bits + (uint64_t)i;
    for (int64_t i = 0; i < end - row; i++) row_of_slot[tw_slot_of(next) + i] = (uint32_t)(row + i);
    table->row_of_slot.count += end - row - 1;
    if (next.bits == table->first_handle + (uint64_t)row) bits_fill(table->at_home.items, row, end, true);
}

static tw_status evict(Table *table, int64_t count) {
    if (!tw_doom_lowest(table, count)) {
        tw_clear_doomed(table);
        tw_drop_eviction_queue(table);
        return tw_no_room(&table->world->last, table, TW_ERR_MEMORY);
    }
    TRY(tw_host_commit(table->world));
    table->info.evicted += count;
    return TW_OK;
}

static tw_status append(Table *table, const NewRows *rows, tw_entity *out) {
    tw_world *w = table->world;
    TRY(tw_check_whole(w, "add rows"));
    int64_t over = table->info.when_full == TW_GROW ? 0 : MAX(rows->count - (table->info.capacity - table->count), 0);
    if (over && (!table->evict_by || rows->count > table->info.capacity)) {
        table->info.refused += MIN(rows->count, TW_MAX_ROWS);
        return FAIL(w, TW_ERR_FULL, "table \"%s\" holds %lld rows of its capacity of %lld, and refuses %lld more",
                    table->info.name, (long long)table->count, (long long)table->info.capacity, (long long)rows->count);
    }
    tw_status status = rows->count > TW_MAX_ROWS ? TW_ERR_LIMIT : reserve(table, rows, table->count - over);
    if (status == TW_OK && over) {
        TRY(evict(table, over));
        status = reserve(table, rows, table->count); /* a module may have destroyed more */
    }
    if (status != TW_OK) return tw_no_room(&w->last, table, status);
    int64_t first = table->count;
    if (!rows->binding) fill_columns(table, rows, first);
    for (int64_t done = 0; done < rows->count; done += BLOCK_ROWS) {
        int64_t count = MIN(rows->count - done, BLOCK_ROWS);
        if (rows->binding) fill_block(rows, first + done, count, (size_t)done * rows->stride);
        if (table->handles) name_rows(table, first + done, count);
    }
    /* Last, because `out` may lie over the values. */
    if (out && table->handles) memcpy(out, handles_of(table) + first, (size_t)rows->count * sizeof *out);
    set_row_count(table, first + rows->count);
    if (table->handles) table->info.spawned += rows->count;
    tw_observe_rows(table, TW_SPAWNED, NULL, first, rows->count);
    if (table->eviction.queue.count) tw_queue_for_eviction(table, NULL, first, rows->count);
    tell_change(w, (Change){.kind = ROWS_ADDED, .table = table, .first = first, .count = rows->count});
    return TW_OK;
}

tw_status tw_spawn_many(tw_world *w, tw_table id, int64_t count, tw_layout layout, const void *values, tw_entity *out) {
    Table *table;
    NewRows rows = {.values = values, .count = count};
    TRY(tw_host_table(w, id, &table));
    if (!table->handles)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s and holds no entities; add its rows with tw_emit",
                    table->info.name, tw_policy_name(table->info.policy));
    TRY(describe(table, layout, &rows));
    return append(table, &rows, out);
}

tw_status tw_spawn(tw_world *w, tw_table id, tw_layout layout, const void *values, tw_entity *out) {
    const Binding *binding = LIKELY(w && !w->busy) ? binding_of(w, layout, id.id) : NULL;
    Table *table = binding ? binding->table : NULL;
    if (UNLIKELY(!binding || !binding->spawns_densely || !values != !binding->parts.count ||
                 table->count >= table->room || is_followed(table) ||
                 (table->info.when_full != TW_GROW && table->count >= table->info.capacity) ||
                 table->row_of_slot.count >= MIN(table->row_of_slot.capacity, TW_MAX_ROWS))) {
        tw_entity made = TW_NULL;
        tw_status status = tw_spawn_many(w, id, 1, layout, values, &made);
        if (out) *out = made;
        return status;
    }
    size_t row = (size_t)table->count;
    tw_entity entity = issue_handle(table);
    table->row_of_slot.items[tw_slot_of(entity)] = (uint32_t)row;
    memcpy(table->handles->data + row * sizeof entity, &entity, sizeof entity);
    if (entity.bits == table->first_handle + row) bit_set(table->at_home.items, (int64_t)row);
    set_row_count(table, (int64_t)row + 1);
    table->info.spawned++;

    EACH (const Part, part, &binding->parts)
        copy_value(part->column->data + row * part->width, (const char *)values + part->offset, part->width);
    EACH (const Part, part, &binding->others)
        copy_value(part->column->data + row * part->width, part->column->info.default_value, part->width);
    if (out) *out = entity;
    return TW_OK;
}

tw_status tw_spawn_from(tw_world *w, tw_template from, int64_t count, tw_layout layout, const void *values,
                        tw_entity *out) {
    TRY(tw_world_enter(w));
    if (from.id - 1 >= (uint64_t)w->templates.count)
        return FAIL(w, TW_ERR_NOT_FOUND, "this world has no template %u", from.id);
    NewRows rows = {.from = w->templates.items[from.id - 1], .values = values, .count = count};
    TRY(describe(rows.from->table, layout, &rows));
    return append(rows.from->table, &rows, out);
}

static tw_status check_emit(tw_world *w, const Table *table) {
    const char *name = table->info.name;
    if (table->handles || table->info.policy == TW_RESOURCE)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s; use %s", name, tw_policy_name(table->info.policy),
                    table->handles ? "tw_spawn" : "tw_set_resource");
    if (table->info.observes.id) return FAIL(w, TW_ERR_INVALID, "\"%s\" is an observer, which the engine fills", name);
    if (table->info.policy == TW_CONSTANT && w->tick > 0)
        return FAIL(w, TW_ERR_STATE, "table \"%s\" is constant; fill it before the first tick", name);
    return TW_OK;
}

tw_status tw_emit_many(tw_world *w, tw_table id, int64_t count, tw_layout layout, const void *values) {
    Table *table;
    NewRows rows = {.values = values, .count = count};
    TRY(tw_host_table(w, id, &table));
    TRY(check_emit(w, table));
    TRY(describe(table, layout, &rows));
    return append(table, &rows, NULL);
}

tw_status tw_add_rows(tw_world *w, tw_table id, int64_t count, const void *const *columns, tw_entity *out) {
    Table *table;
    TRY(tw_host_table(w, id, &table));
    if (!table->handles) TRY(check_emit(w, table));
    TRY(tw_host_array(w, NULL, false, count));
    NewRows rows = {.columns = columns, .count = count};
    if (!columns) TRY(describe(table, TW_NO_LAYOUT, &rows));
    return append(table, &rows, out);
}

/* Dooms the entities at the start of the list that are of one table. `done` gets how many, before any failure. */
static tw_status doom_run(tw_world *w, const tw_entity *entities, int64_t most, int64_t *done) {
    Table *table;
    tw_row rows[BLOCK_ROWS];
    int64_t count = 1;
    *done = 0;
    TRY(tw_host_entity(w, entities[0], &table, rows));
    while (count < most && tw_table_of(entities[count]).id == table->info.table.id) count++;
    tw_find_rows(table, entities, count, rows);
    for (; *done < count; ++*done) {
        if (UNLIKELY(rows[*done] == TW_NO_ROW)) return tw_host_entity(w, entities[*done], &table, rows);
        if (doom_row(table, rows[*done]) == DOOM_NO_MEMORY) return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    }
    return TW_OK;
}

tw_status tw_destroy_many(tw_world *w, int64_t count, const tw_entity *entities) {
    TRY(tw_check_whole(w, "destroy"));
    TRY(tw_host_array(w, entities, true, count));
    for (int64_t first = 0, done = 0; first < count; first += done) {
        tw_status status = doom_run(w, entities + first, MIN(count - first, BLOCK_ROWS), &done);

        if (status == TW_OK) continue;
        EACH (Table *, each, &w->tables) tw_clear_doomed(*each);
        return count > 1 ? tw_error_prefix(&w->last, "entity %lld of the list: ", (long long)first + done) : status;
    }
    TRY(tw_host_commit(w));
    tell_change(w, (Change){.kind = ENTITIES_DESTROYED, .count = count, .entities = entities});
    return TW_OK;
}

static bool can_replace(Table *table, int64_t row, int64_t last) {
    EACH (Column, column, &table->columns)
        if (column->storage == BITS && bit_get(bits_of(column), last) && !presence_reserve(column, row)) return false;
    return true;
}

static void replace_optional(Column *presence, int64_t row, int64_t last) {
    bool present = bit_get(bits_of(presence), last);
    bit_put(bits_of(presence), row, present);
    bit_clear(bits_of(presence), last);
    if (present && row != last)
        EACH_FIELD (field, presence) copy_value(cell_of(field, row), cell_of(field, last), field->width);
}

tw_status tw_destroy(tw_world *w, tw_entity entity) {
    Table *table = LIKELY(w && !w->busy) ? table_by_id(w, tw_table_of(entity).id) : NULL;
    int64_t row = table ? row_of(table, entity) : TW_NO_ROW;
    if (UNLIKELY(row == TW_NO_ROW || table->watched || is_followed(table) ||
                 table->free.count == table->free.capacity ||
                 (table->has_optional && !can_replace(table, row, table->count - 1))))
        return tw_destroy_many(w, 1, &entity);
    int64_t last = --table->count;
    tw_entity moved = handles_of(table)[last];
    table->version++;
    table->info.destroyed++;
    bit_clear(table->at_home.items, last);
    bit_clear(table->at_home.items, row);
    release_handle(table, entity);
    table->row_of_slot.items[tw_slot_of(moved)] = (uint32_t)row;
    memcpy(cell_of(table->handles, row), &moved, sizeof moved);
    EACH (Column, column, &table->columns) {
        if (LIKELY(column->storage == DENSE && row != last))
            copy_value(cell_of(column, row), cell_of(column, last), column->width);
        else if (column->storage == BITS) replace_optional(column, row, last);
    }
    return TW_OK;
}

bool tw_alive(const tw_world *w, tw_entity entity) {
    const Table *table = w && !w->busy ? table_by_id(w, tw_table_of(entity).id) : NULL;
    return table && row_of(table, entity) != TW_NO_ROW;
}

tw_status tw_sort(tw_world *w, tw_table id) {
    Table *table;
    TRY(tw_host_table(w, id, &table));
    TRY(tw_check_whole(w, "sort"));
    if (!table->sort_by) return FAIL(w, TW_ERR_INVALID, "table \"%s\" has no sort_by", table->info.name);
    tw_status status = tw_sort_table(table);
    if (status == TW_OK) tell_change(w, (Change){.kind = TABLE_SORTED, .table = table});
    if (!table->info.sort_every) VEC_FREE(&w->memory, &w->workspace);
    return status;
}

int64_t tw_rows(const tw_world *w, tw_table id) {
    const Table *table = w ? table_by_id(w, id.id) : NULL;
    return table ? table->count : 0;
}
