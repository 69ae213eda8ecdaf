/* Reflection over the schema. */
#include "store/references.h"

#define HAS(w, list, index) ((w) && (index) >= 0 && (index) < (w)->list.count)

const tw_world_info *tw_world_about(tw_world *w) {
    if (tw_world_enter(w) != TW_OK) return NULL;
    w->info.bytes = w->memory.bytes;
    w->info.allocations = w->memory.allocations;
    return &w->info;
}

const tw_table_info *tw_table_about(tw_world *w, tw_table id) {
    Table *table = w ? table_by_id(w, id.id) : NULL;
    if (!table) return NULL;
    tw_table_info *info = &table->info;
    /* A callback, on any thread, may read the definition; the counts are only brought up to date between ticks. */
    if (w->busy) return info;
    info->rows = table->count;
    info->first_row = table->first;
    info->slots = table->row_of_slot.count;
    info->bytes =
        table->row_of_slot.capacity * 4 + (table->free.capacity + table->doomed.capacity + table->at_home.capacity) * 8;
    if (table->handles) info->bytes += tw_column_bytes(table->handles);
    EACH (const Column, column, &table->columns) info->bytes += tw_column_bytes(column);
    EACH (const Referrers, index, &table->indexes) info->bytes += tw_referrers_bytes(index);
    return info;
}

const tw_table_info *tw_table_at(tw_world *w, int32_t index) {
    return index < 0 ? NULL : tw_table_about(w, (tw_table){(uint32_t)index + 1});
}

const tw_column_info *tw_column_at(tw_world *w, tw_table id, int32_t index) {
    const Table *table = w ? table_by_id(w, id.id) : NULL;
    return HAS(table, columns, index) ? &table->columns.items[index].info : NULL;
}

const tw_component_info *tw_component_at(tw_world *w, int32_t index) {
    return HAS(w, components, index) ? &w->components.items[index]->info : NULL;
}

const tw_field_info *tw_field_at(tw_world *w, int32_t component, int32_t index) {
    const tw_component_info *info = tw_component_at(w, component);
    return info && index >= 0 && index < info->field_count ? &w->components.items[component]->fields[index] : NULL;
}

const tw_template_info *tw_template_at(tw_world *w, int32_t index) {
    return HAS(w, templates, index) ? &w->templates.items[index]->info : NULL;
}

bool tw_table_lists(const tw_world *w, tw_table id, const char *component) {
    const Table *table = w && component ? table_by_id(w, id.id) : NULL;
    return table && tw_member_of(table, tw_component_named(w, component));
}

bool tw_issued(const tw_world *w, tw_entity entity) {
    const Table *table = w && !w->busy ? table_by_id(w, tw_table_of(entity).id) : NULL;
    if (!table || tw_slot_of(entity) >= (uint64_t)table->row_of_slot.count) return false;
    uint32_t first_generation = tw_generation_of((tw_entity){table->first_handle});
    if (tw_generation_of(entity) < first_generation) return false;
    uint32_t row = table->row_of_slot.items[tw_slot_of(entity)];
    tw_entity tenant = row < (uint64_t)table->count ? handles_of(table)[row] : TW_NULL;
    if (!tw_is_null(tenant) && tw_slot_of(tenant) == tw_slot_of(entity)) return entity.bits <= tenant.bits;
    EACH (const tw_entity, next, &table->free)
        if (tw_slot_of(*next) == tw_slot_of(entity)) return entity.bits < next->bits;
    /* The slot is retired: after one life, or after all of them. */
    return !table->info.never_reuse || tw_generation_of(entity) == first_generation;
}
