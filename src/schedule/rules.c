/* What the compiled rules of a binding see of the store: records, the dead, the newborn, and columns as they were. */
#include "schedule/call.h"

#include <tickwork/binding.h>

static bool is_rule(tw_batch *b) {
    if (LIKELY(call_of(b)->job->system->is_rule)) return true;
    tw_raise(b, TW_ERR_ACCESS, " uses a call that is only for what tw_define_rule made");
    return false;
}

const tw_world *tw_rule_world(tw_batch *b) { return call_of(b)->runner->world; }

bool tw_rule_view(tw_batch *b, tw_table id, tw_table_view *out) {
    const Table *table = is_rule(b) ? table_by_id(call_of(b)->runner->world, id.id) : NULL;
    if (!table || !table->handles) *out = (tw_table_view){0};
    else
        *out = (tw_table_view){.records = records_of(table),
                               .slots = slots_of(table),
                               .dead = table->pending.deaths.items,
                               .deaths = table->pending.death_count + table->pending.cancelled,
                               .entities = handles_of(table),
                               .rows = table->count + table->ghosts};
    return table != NULL;
}

tw_entity tw_rule_born(tw_batch *b, tw_table_view *views, int32_t count) {
    const Call *rows = (Call *)b;
    const Table *table = rows->target;
    if (!is_rule(b) || !rows->draft || rows->draft != &table->pending.newborn || !rows->view.count) return TW_NULL;
    for (int32_t id = 0; UNLIKELY(rows->has_children) && id < count; id++)
        tw_rule_view(b, (tw_table){(uint32_t)id}, &views[id]);
    tw_table_view *view = &views[table->info.table.id];
    view->records = records_of(table);
    view->slots = slots_of(table);
    view->deaths = table->pending.death_count + table->pending.cancelled;
    return table->pending.newborn_handles.items[rows->view.first];
}

void *tw_rule_newborn_cell(tw_batch *b, tw_entity entity, int32_t index, bool to_write) {
    const Call *call = call_of(b);
    Table *table = is_rule(b) ? table_by_id(call->runner->world, tw_table_of(entity).id) : NULL;
    if (!table || !table->handles || index < 0 || index >= table->columns.count) return NULL;
    const int64_t place = newborn_index_of(table, entity);
    if (place < 0 || (to_write && is_row_system(call))) return NULL;
    Column *column = &table->columns.items[index];
    Draft *draft = &table->pending.newborn;
    const bool filled = draft->columns.count && place < draft->columns.items[index].filled;
    if (!filled && !to_write) return (void *)column->info.default_value;
    char *cell = filled ? draft->columns.items[index].bytes.items + (size_t)place * column->width
                        : tw_draft_cells(draft, column, place, 1);
    if (!cell) tw_raise_no_memory(b);
    else if (UNLIKELY(column->info.members) && to_write && !column->elements)
        tw_check_enum_later(call_of(b), column, draft, place, 1);
    return cell;
}

bool tw_copy_looked_up(tw_world *w, const Wave *wave) {
    EACH (Use *const, each, &wave->copied) {
        Use *use = *each;
        const int64_t rows = whole_of(use->table).count;
        if (!VEC_RESERVE(&w->memory, &use->as_it_was, MAX(rows, 1) * (int64_t)use->column->width)) return false;
        tw_column_read(use->column, 0, rows, use->as_it_was.items, use->column->width);
    }
    return true;
}
