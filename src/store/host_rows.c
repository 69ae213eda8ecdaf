/* The host's calls that add, remove and reorder rows. The calls for one entity have a short path for a table that has
 * room and that nothing follows, and leave all else to the path for many. */
#include "store/host.h"
#include "store/list.h"
#include "store/template.h"

/* Columns are filled this many rows at a time, so that the host's structs are read from memory only once. */
#define BLOCK_ROWS 1024

/* Its rows may be in the regions. */
static tw_status find_table(tw_world *w, tw_table id, Table **out) {
    TRY(tw_world_enter(w));
    return (*out = table_by_id(w, id.id)) ? TW_OK : FAIL(w, TW_ERR_NOT_FOUND, "this world has no table %u", id.id);
}

tw_status tw_host_table(tw_world *w, tw_table id, Table **out) {
    TRY(find_table(w, id, out));
    return need_rows_of(w, *out);
}

tw_status tw_host_entity(tw_world *w, tw_entity entity, Table **table, tw_row *row) {
    TRY(tw_world_enter(w));
    if (tw_is_null(entity)) return FAIL(w, TW_ERR_NULL, "the handle is null");
    TRY(need_rows(w));
    if (LIKELY(*table = locate(w, entity, row))) return TW_OK;
    const Table *home = table_by_id(w, tw_table_of(entity).id);
    if (!home || !home->handles)
        return FAIL(w, TW_ERR_STALE, "the handle %016llx is not from this world", (unsigned long long)entity.bits);
    return FAIL(w, TW_ERR_STALE, "the handle is stale: the entity of slot %u, generation %u in table \"%s\" is gone%s",
                tw_slot_of(entity), tw_generation_of(entity), home->info.name, tw_explain_death(w, entity).text);
}

tw_status tw_name_entity(tw_world *w, int64_t count, int64_t index) {
    return count > 1 ? tw_error_prefix(&w->last, "entity %lld of the list: ", (long long)index) : w->last.status;
}

tw_status tw_host_layout(tw_world *w, tw_layout id, Layout **out) {
    if (id.id >= (uint64_t)w->layouts.count) return FAIL(w, TW_ERR_NOT_FOUND, "this world has no layout %u", id.id);
    *out = w->layouts.items[id.id];
    if (id.id) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "the layout is TW_NO_LAYOUT, which has no fields; check the call that gave it");
}

tw_status tw_host_array(tw_world *w, const void *array, bool needed, int64_t count) {
    if (count < 0) return FAIL(w, TW_ERR_INVALID, "the count %lld is negative", (long long)count);
    return !array && needed && count ? FAIL(w, TW_ERR_INVALID, "the pointer to the values is NULL") : TW_OK;
}

/* What a call that adds rows was given. */
typedef struct NewRows {
    Binding *binding; /* NULL for `columns` */
    const void *const *columns;
    const Template *from;
    const char *values;
    size_t stride;
    int64_t count;
} NewRows;

static tw_status describe(Table *table, tw_layout id, NewRows *rows) {
    Layout *layout = table->world->layouts.items[0];
    if (rows->values || id.id) TRY(tw_host_layout(table->world, id, &layout));
    TRY(tw_bind_layout(layout, table, &rows->binding));
    rows->stride = layout->stride;
    TRY(tw_host_array(table->world, rows->values, rows->binding->parts.count, rows->count));
    return tw_check_enums(rows->binding, rows->values, rows->count);
}

static bool reserve_pages(Column *presence, int64_t first, int64_t count) {
    for (int64_t row = first; row < first + count; row = round_up(row + 1, PAGE_ROWS))
        if (!presence_reserve(presence, row)) return false;
    return true;
}

static tw_status reserve(Table *table, const NewRows *rows, int64_t first) {
    TRY(tw_table_reserve(table, first + rows->count - table->count));
    if (table->handles) TRY(tw_reserve_slots(table, rows->count));
    TRY(tw_observers_reserve(table, TW_SPAWNED, rows->count));
    if (!rows->binding) return tw_reserve_columns(table, first, rows->count, rows->columns) ? TW_OK : TW_ERR_MEMORY;
    EACH (const Part, part, &rows->binding->presences)
        if (!reserve_pages(part->column, first, rows->count)) return TW_ERR_MEMORY;
    if (!rows->from) return TW_OK;
    EACH (const Preset, preset, &rows->from->presets) {
        Column *elements = preset->column->elements;
        if (preset->column->storage == BITS && !reserve_pages(preset->column, first, rows->count)) return TW_ERR_MEMORY;
        if (elements && !reserve_cells(elements, elements->count + rows->count * preset->count)) return TW_ERR_MEMORY;
    }
    return TW_OK;
}

static void write_preset(const Preset *preset, int64_t first, int64_t count) {
    const int64_t offsets[] = {0, preset->count};
    if (!preset->column->elements) tw_column_write(preset->column, first, count, preset->value, 0);
    for (int64_t row = first; preset->column->elements && row < first + count; row++)
        tw_write_lists(preset->column, row, 1, &(tw_lists){offsets, preset->value}, false);
}

static void fill_block(const NewRows *rows, int64_t first, int64_t count, size_t offset) {
    EACH (const Part, part, &rows->binding->others)
        tw_column_fill(part->column, first, count, part->column->info.default_value);
    if (rows->from)
        EACH (const Preset, preset, &rows->from->presets) write_preset(preset, first, count);
    EACH (const Part, part, &rows->binding->presences) tw_column_write(part->column, first, count, "\1", 0);
    EACH (const Part, part, &rows->binding->parts)
        tw_column_write(part->column, first, count, rows->values + offset + part->offset, rows->stride);
}

static void fill_columns(Table *table, const NewRows *rows, int64_t first) {
    EACH (Column, column, &table->columns) {
        const void *values = rows->columns[column->index];
        if (values && !column->elements) tw_column_write(column, first, rows->count, values, column->width);
        else if (!column->info.optional) tw_column_fill(column, first, rows->count, column->info.default_value);
        if (values && column->elements) tw_write_lists(column, first, rows->count, values, false);
    }
}

static void name_rows(Table *table, int64_t first, int64_t count) {
    tw_entity *handles = (tw_entity *)(void *)cell_of(table->handles, first);
    will_change(table->handles, first, count);
    if (UNLIKELY(table->world->dealing)) {
        for (int64_t i = 0; i < count; i++) handles[i] = dealt_handle(table, table->rows_apart + first + i);
        return;
    }
    tw_issue_handles(table, count, handles);
    tw_record_rows(table, handles, count, NULL, first);
}

static tw_status evict(Table *table, int64_t count) {
    tw_status status = tw_evict(table, count);
    if (status == TW_OK) status = tw_host_commit(table->world);
    else tw_call_off_deaths(table);
    return status;
}

tw_status tw_host_room(Table *table, int64_t count) {
    const tw_table_info *info = &table->info;
    if (info->when_full == TW_GROW || count <= info->capacity - (table->schema.evict_by ? 0 : table->count))
        return TW_OK;
    table->info.refused += MIN(count, TW_MAX_ROWS);
    return FAIL(table->world, TW_ERR_FULL,
                "table \"%s\" holds %lld rows of its capacity of %lld, and refuses %lld more", info->name,
                (long long)table->count, (long long)info->capacity, (long long)count);
}

static bool has_places(const Table *table, const NewRows *rows) {
    const Column *x = column_named(table, table->world->region.position[0]);
    if (!rows->binding) return x && rows->columns[x->index];
    EACH (const Part, part, &rows->binding->parts)
        if (part->column == x) return true;
    return false;
}

static tw_status append(Table *table, const NewRows *rows, tw_entity *out) {
    tw_world *w = table->world;
    const bool is_split = UNLIKELY(table->info.split) && w->regions;
    TRY(tw_check_whole(w, "add rows"));
    if (is_split) TRY(w->region_hooks->begin_adding(table, rows->count, has_places(table, rows)));
    TRY(tw_host_room(table, rows->count));
    int64_t over = table->schema.evict_by ? MAX(table->count + rows->count - table->info.capacity, 0) : 0;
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
    tw_rows_have_come(table, TW_SPAWNED, NULL, first, rows->count);
    tell_change(w, (Change){.kind = ROWS_ADDED, .table = table, .first = first, .count = rows->count});
    return is_split && w->dealing ? w->region_hooks->deal_added(table, rows->count) : TW_OK;
}

tw_status tw_spawn_many(tw_world *w, tw_table id, int64_t count, tw_layout layout, const void *values, tw_entity *out) {
    Table *table;
    NewRows rows = {.values = values, .count = count};
    TRY(find_table(w, id, &table));
    if (!table->handles)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s and holds no entities; emit its rows instead", table->info.name,
                    tw_policy_name(table->info.policy));
    TRY(describe(table, layout, &rows));
    return append(table, &rows, out);
}

tw_status tw_spawn(tw_world *w, tw_table id, tw_layout layout, const void *values, tw_entity *out) {
    Table *table = LIKELY(w && !w->busy && layout.id < (uint64_t)w->layouts.count) ? table_by_id(w, id.id) : NULL;
    const Binding *binding = table ? binding_of(w->layouts.items[layout.id], table) : NULL;
    if (UNLIKELY(!binding || !binding->dense || binding->has_enums || !values != !binding->parts.count ||
                 table->count >= table->room || is_followed(table) ||
                 (table->info.when_full != TW_GROW && table->count >= table->info.capacity) ||
                 (size_t)slots_of(table) >= MIN(table->identity.records->allocated / sizeof(uint64_t), TW_MAX_ROWS))) {
        tw_entity made = TW_NULL;
        tw_status status = tw_spawn_many(w, id, 1, layout, values, &made);
        if (out) *out = made;
        return status;
    }
    size_t row = (size_t)table->count;
    Identity *identity = &table->identity;
    tw_entity entity = identity->free->count
                           ? free_handles_of(table)[--identity->free->count]
                           : (tw_entity){identity->first_handle + (uint64_t)identity->records->count++};
    records_of(table)[tw_slot_of(entity)] = entity.bits >> 32 << 32 | row;
    memcpy(table->handles->data + row * sizeof entity, &entity, sizeof entity);
    set_row_count(table, (int64_t)row + 1);
    table->info.spawned++;

    EACH (const Part, part, &binding->parts)
        copy_value(part->column->data + row * part->width, (const char *)values + part->offset, part->width);
    EACH (const Part, part, &binding->others)
        copy_value(part->column->data + row * part->width, part->column->info.default_value, part->width);
    if (out) *out = entity;
    return TW_OK;
}

/* Adds the handles of the rows, and after them those of their children, to `born`. */
static tw_status spawn_family(const NewRows *rows, EntityList *born) {
    Table *table = rows->from->table;
    Memory *memory = &table->world->memory;
    const int64_t first = born->count;
    if (!VEC_RESERVE(memory, born, first + rows->count + 1))
        return tw_no_room(&table->world->last, table, TW_ERR_MEMORY);
    TRY(append(table, rows, born->items + first));
    born->count += rows->count;
    EACH (const Child, child, &rows->from->children) {
        NewRows children = {.from = child->from, .count = rows->count * child->count};
        EntityList parents = {0};
        if (!VEC_RESERVE(memory, &parents, children.count + 1))
            return tw_no_room(&table->world->last, child->from->table, TW_ERR_MEMORY);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the room has been reserved */
        for (int64_t i = 0; i < children.count; i++) parents.items[i] = born->items[first + i / child->count];
        children.values = (const char *)parents.items;
        tw_status status = describe(child->from->table, child->link_layout, &children);
        if (status == TW_OK) status = spawn_family(&children, born);
        VEC_FREE(memory, &parents);
        TRY(status);
    }
    return TW_OK;
}

static tw_status spawn_with_children(tw_world *w, const NewRows *rows, tw_entity *out) {
    TRY(tw_check_whole(w, "add rows"));
    EACH (Table *, table, &w->tables) {
        int64_t count = MIN(rows->count, (int64_t)TW_MAX_ROWS + 1) * tw_template_rows(rows->from, *table);
        if (count > TW_MAX_ROWS) return tw_no_room(&w->last, *table, TW_ERR_LIMIT);
        if (count) TRY(tw_host_room(*table, count));
    }
    EntityList born = {0};
    tw_status status = spawn_family(rows, &born);
    const Error cause = w->last;
    if (status == TW_OK && out) memcpy(out, born.items, (size_t)rows->count * sizeof *out);
    for (int64_t i = born.count - 1; status != TW_OK && i >= 0; i--) tw_destroy(w, born.items[i]);
    w->last = cause;
    VEC_FREE(&w->memory, &born);
    return status;
}

tw_status tw_spawn_from(tw_world *w, tw_template from, int64_t count, tw_layout layout, const void *values,
                        tw_entity *out) {
    TRY(tw_world_enter(w));
    if (from.id - 1 >= (uint64_t)w->templates.count)
        return FAIL(w, TW_ERR_NOT_FOUND, "this world has no template %u", from.id);
    NewRows rows = {.from = w->templates.items[from.id - 1], .values = values, .count = count};
    TRY(describe(rows.from->table, layout, &rows));
    return rows.from->children.count ? spawn_with_children(w, &rows, out) : append(rows.from->table, &rows, out);
}

static tw_status check_emit(tw_world *w, const Table *table) {
    const char *name = table->info.name;
    if (table->handles || table->info.policy == TW_RESOURCE)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s; %s instead", name, tw_policy_name(table->info.policy),
                    table->handles ? "spawn into it" : "set its fields");
    if (table->info.observes.id) return FAIL(w, TW_ERR_INVALID, "\"%s\" is an observer, which the engine fills", name);
    if (table->info.policy == TW_CONSTANT && w->tick > 0)
        return FAIL(w, TW_ERR_STATE, "table \"%s\" is constant; fill it before the first tick", name);
    return TW_OK;
}

tw_status tw_emit_many(tw_world *w, tw_table id, int64_t count, tw_layout layout, const void *values) {
    Table *table;
    NewRows rows = {.values = values, .count = count};
    TRY(find_table(w, id, &table));
    TRY(check_emit(w, table));
    TRY(describe(table, layout, &rows));
    return append(table, &rows, NULL);
}

tw_status tw_add_rows(tw_world *w, tw_table id, int64_t count, const void *const *columns, tw_entity *out) {
    Table *table;
    TRY(find_table(w, id, &table));
    if (!table->handles) TRY(check_emit(w, table));
    TRY(tw_host_array(w, NULL, false, count));
    NewRows rows = {.columns = columns, .count = count};
    TRY(columns ? tw_check_columns(table, count, columns) : describe(table, TW_NO_LAYOUT, &rows));
    return append(table, &rows, out);
}

/* Kills the entities at the start of the list that live in one table. `done` gets how many, before any failure. */
static tw_status kill_run(tw_world *w, const tw_entity *entities, int64_t most, int64_t *done) {
    Table *table;
    tw_row rows[BLOCK_ROWS];
    int64_t count = 1;
    *done = 0;
    TRY(tw_host_entity(w, entities[0], &table, rows));
    while (count < most && tw_table_of(entities[count]).id == tw_table_of(entities[0]).id) count++;
    tw_find_rows(table, entities, count, rows);
    for (; *done < count; ++*done) {
        Table *own = table;
        if (UNLIKELY(rows[*done] == TW_NO_ROW)) TRY(tw_host_entity(w, entities[*done], &own, &rows[*done]));
        if (kill_row(own, rows[*done], (Killer){BY_HOST, NULL}) == KILL_NO_MEMORY)
            return tw_no_room(&w->last, own, TW_ERR_MEMORY);
    }
    return TW_OK;
}

tw_status tw_destroy_many(tw_world *w, int64_t count, const tw_entity *entities) {
    TRY(tw_check_whole(w, "destroy"));
    TRY(tw_host_array(w, entities, true, count));
    for (int64_t first = 0, done = 0; first < count; first += done) {
        if (kill_run(w, entities + first, MIN(count - first, BLOCK_ROWS), &done) == TW_OK) continue;
        EACH (Table *, each, &w->tables) tw_call_off_deaths(*each);
        return tw_name_entity(w, count, first + done);
    }
    TRY(tw_host_commit(w));
    tell_change(w, (Change){.kind = ENTITIES_DESTROYED, .count = count, .entities = entities});
    return TW_OK;
}

/* What a commit would do, without its visit to every table. */
tw_status tw_destroy(tw_world *w, tw_entity entity) {
    tw_row row;
    Table *table = LIKELY(w && !w->busy) ? locate(w, entity, &row) : NULL;
    if (UNLIKELY(!table || table->followers.lists_deaths || is_followed(table) || table->schema.has_lists ||
                 !reserve_release(table, entity) || !can_remove_row(table, row)))
        return tw_destroy_many(w, 1, &entity);
    tw_rows_will_go(table, TW_DIED, &row, 1);
    remove_row(table, row);
    release_handle(table, entity);
    note_death(w, entity, (Killer){BY_HOST, NULL});
    return TW_OK;
}

tw_status tw_sort(tw_world *w, tw_table id) {
    Table *table;
    TRY(tw_host_table(w, id, &table));
    TRY(tw_check_whole(w, "sort"));
    if (!table->schema.sort_by) return FAIL(w, TW_ERR_INVALID, "table \"%s\" has no sort_by", table->info.name);
    tw_status status = tw_sort_table(table);
    if (status == TW_OK) tell_change(w, (Change){.kind = TABLE_SORTED, .table = table});
    if (!table->info.sort_every) VEC_FREE(&w->memory, &w->workspace);
    return status;
}

int64_t tw_rows(const tw_world *w, tw_table id) {
    const Table *table = w ? table_by_id(w, id.id) : NULL;
    return table ? rows_in(table) : 0;
}
