/* New rows that start as copies: of the host's structs, or of an entity. */
#include "schedule/call.h"
#include "store/list.h"

static bool fill_field(Call *rows, const LayoutField *entry, const char *values, size_t stride) {
    const Member *member = tw_member_of(rows->target, entry->component);
    if (!member) {
        tw_raise(&rows->batch, TW_ERR_ACCESS, " spawns with \"%s\", which table \"%s\" does not list",
                 entry->component->info.name, rows->target->info.name);
        return false;
    }
    if (entry->field < 0 && !member->optional) return true;
    Column *column = column_of(rows->target, member, entry->field);
    char *cells = tw_new_rows_cells(rows, column);
    if (cells && !column->field) memset(cells, true, (size_t)rows->view.count);
    else if (cells && !column->elements && rows->view.count)
        tw_copy_strided(cells, column->width, values + entry->offset, stride, rows->view.count, column->width);
    return cells != NULL;
}

tw_batch *tw_batch_spawn_values(tw_batch *b, const char *name, int64_t count, tw_layout id, const void *values) {
    const tw_world *w = call_of(b)->runner->world;
    if (w->whole) w = w->whole; /* whose components a region shares */
    const Layout *layout = id.id < (uint64_t)w->layouts.count ? w->layouts.items[id.id] : NULL;
    if (!layout || (!id.id && values)) {
        tw_raise(b, TW_ERR_ACCESS,
                 " spawns from values whose layout is not one of this world's; check the call that gave it");
        return tw_refuse_rows(call_of(b), count);
    }
    if (!check_list(b, count, values || !layout->stride)) return tw_refuse_rows(call_of(b), count);
    Call *rows = (Call *)tw_batch_spawn_many(b, name, count);
    EACH (const LayoutField, entry, &layout->fields)
        if (!rows->draft || !fill_field(rows, entry, values, layout->stride)) break;
    return &rows->batch;
}

static bool writes_to(const System *system, const Table *table) {
    EACH (Use *const, use, &system->plan.uses)
        if ((*use)->table == table && (*use)->info.access == TW_WRITES) return true;
    return false;
}

static const Use *use_for_clone(Call *call, tw_entity entity, tw_row *row) {
    const System *system = call->job->system;
    const Table *table = locate(call->runner->world, entity, row);
    const Use *use = table ? declared_use(system, TW_CLONES, table, -1) : NULL;
    if (tw_is_null(entity)) tw_raise(&call->batch, TW_ERR_NULL, " clones the null handle");
    else if (!table)
        tw_raise(&call->batch, TW_ERR_STALE, " clones an entity that is gone or not yet committed%s",
                 tw_explain_death(call->runner->world, entity).text);
    else if (!use) tw_raise_undeclared(&call->batch, tw_name_of(table->info.name), TW_CLONES);
    else if (*row >= table->count) tw_raise_across_border(&call->batch, "clones", table);
    else if (is_row_system(call) && !is_in_batch(call, table, *row) && writes_to(system, table))
        tw_raise(&call->batch, TW_ERR_ACCESS,
                 " clones an entity of \"%s\" that another of its batches may be writing; make it a table system, or a "
                 "rule with an order",
                 table->info.name);
    else return use;
    return NULL;
}

static NOINLINE bool copy_cell(Call *call, Call *rows, Column *column, tw_row row) {
    if (column == column->table->schema.random_key) return true; /* or the two would draw the same numbers */
    Column *presence = column->field ? column->presence : column;
    if (presence && !tw_call_has(call, presence, row)) return true;
    char *cell = tw_new_rows_cells(rows, column);
    if (!cell) return false;
    if (!column->field) *cell = true;
    else if (!column->elements) copy_value(cell, tw_call_cell(call, column, row), column->width);
    if (!column->elements) return true;
    const List *list = list_at(column, row);
    Splice all = {.count = list->count, .elements = elements_of(column, list)};
    if (tw_splice_list(column, (List *)(void *)cell, TW_NO_ROW, all, NULL)) return true;
    tw_raise_no_memory(&rows->batch);
    return false;
}

/* The usual case: a draft that is filled up to the new row, and has room. */
TW_INLINE bool append_cell(DraftColumn *cells, int64_t index, const Column *column, tw_row row) {
    const size_t width = column->width, at = (size_t)index * width;
    if (UNLIKELY(cells->filled != index || at + width > (size_t)cells->bytes.capacity)) return false;
    cells->filled++;
    copy_value(cells->bytes.items + at, column->data + (size_t)row * width, width);
    return true;
}

static void copy_row(Call *call, Call *rows, tw_row row) {
    const Table *table = rows->target;
    const Schema *schema = &table->schema;
    const int64_t index = rows->view.first;
    const bool is_plain = !(schema->has_optional | schema->has_lists | schema->has_enums) && !schema->random_key &&
                          !call->runner->loans.count;
    Column *column = table->columns.items, *end = column + table->columns.count;
    if (is_plain && rows->draft->columns.count)
        for (DraftColumn *cells = rows->draft->columns.items; column < end && append_cell(cells++, index, column, row);)
            column++;
    while (column < end && copy_cell(call, rows, column, row)) column++;
}

tw_batch *tw_batch_clone(tw_batch *b, tw_entity entity) {
    Call *call = call_of(b);
    tw_row row;
    const Use *use = use_for_clone(call, entity, &row);
    Call *rows = use ? tw_open_rows(call, use, NULL, 1) : NULL;
    Channel *channel = rows ? channel_of(call, use) : NULL;
    if (!channel) return tw_refuse_rows(call, 1);
    if (!rows->view.count) return &rows->batch;
    Clone clone = {entity, is_row_system(call) ? TW_NULL : use->table->pending.newborn_handles.items[rows->view.first]};
    if (!VEC_PUSH(&call->runner->world->memory, &channel->clones, clone)) tw_raise_no_memory(&rows->batch);
    copy_row(call, rows, row);
    return &rows->batch;
}
