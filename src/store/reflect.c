/* Reflection over the schema. */
#include "store/references.h"

#define HAS(w, list, index) ((w) && (index) >= 0 && (index) < (w)->list.count)

const tw_world_info *tw_world_about(tw_world *w) {
    if (tw_world_enter(w) != TW_OK) return NULL;
    w->info.bytes = w->memory.bytes;
    w->info.allocations = w->memory.allocations;
    w->info.recording = w->recording;
    return &w->info;
}

const tw_table_info *tw_table_about(tw_world *w, tw_table id) {
    Table *table = w ? table_by_id(w, id.id) : NULL;
    if (!table) return NULL;
    tw_table_info *info = &table->info;
    /* A callback, on any thread, may read the definition; the counts are only brought up to date between ticks. */
    if (w->busy) return info;
    info->rows = rows_in(table);
    info->first_row = table->log.first;
    if (!table->followers.apart) info->slots = table->handles ? slots_of(table) : 0;
    info->bytes = table->pending.deaths.capacity * (int64_t)sizeof(uint64_t);
    EACH (const Column, column, &table->arrays) info->bytes += tw_column_bytes(column);
    EACH (const Referrers, index, &table->followers.indexes) info->bytes += tw_referrers_bytes(index);
    if (info->split && w->regions) info->bytes += w->region_hooks->bytes(table);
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

int64_t tw_extension_count(const tw_world *w) { return w ? w->extensions : 0; }
