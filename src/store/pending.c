/* Births and deaths that wait for the next commit, and a full table's answer to them. */
#include "store/store.h"

int64_t tw_admit(Table *table, int64_t count) {
    if (table->info.when_full == TW_GROW) return count;
    int64_t staying = table->info.when_full == TW_REFUSE ? table->count - table->doomed_count : 0;
    int64_t admitted = MIN(count, table->info.capacity - staying - (table->newborn.count - table->cancelled));
    table->info.refused += count - admitted;
    return admitted;
}

tw_status tw_name_newborn(Table *table) {
    EntityList *handles = &table->newborn_handles;
    int64_t total = table->newborn.count;
    TRY(tw_table_reserve_slots(table, total - handles->count));
    if (!VEC_RESERVE(&table->world->memory, handles, total)) return TW_ERR_MEMORY;
    int64_t first = handles->count, reused = MIN(total - first, table->free.count), top = table->free.count - 1;
    for (int64_t i = 0; i < reused; i++) handles->items[first + i] = table->free.items[top - i];
    table->free.count -= reused;
    for (int64_t i = first + reused; i < total; i++) {
        handles->items[i] = issue_handle(table);
        table->row_of_slot.items[tw_slot_of(handles->items[i])] = NOWHERE;
    }
    handles->count = total;
    table->unmapped += total - first;
    if (table->cancelled) tw_map_newborn(table);
    return TW_OK;
}

void tw_map_newborn(Table *table) {
    if (!table->unmapped) return;
    int64_t first = table->newborn_handles.count - table->unmapped;
    tw_map_slots(table, table->newborn_handles.items + first, table->unmapped, NULL, NEWBORN | (uint32_t)first);
    table->unmapped = 0;
}

Doom tw_doom(Table *table, tw_entity entity) {
    tw_row row = row_of(table, entity);
    if (LIKELY(row != TW_NO_ROW)) return doom_row(table, row);
    if (newborn_index_of(table, entity) < 0) return ALREADY_GONE;
    if (table->watched && !VEC_PUSH(&table->world->memory, &table->dying, entity)) return DOOM_NO_MEMORY;
    table->row_of_slot.items[tw_slot_of(entity)] = NOWHERE;
    table->cancelled++;
    return KILLED;
}

void tw_doom_words(Table *table, const bool *mask, int64_t words) {
    const Kernels *kernels = &table->world->kernels;
    for (int64_t first = 0; first < words; first += PAGE_WORDS) {
        uint64_t killed[PAGE_WORDS], *doomed = table->doomed.items + first;
        int64_t count = MIN(words - first, PAGE_WORDS);
        kernels->bools_to_bits(killed, mask + first * 64, count);
        for (int64_t k = 0; k < count; k++) {
            killed[k] &= ~doomed[k];
            doomed[k] |= killed[k];
        }
        int64_t kills = kernels->count_bits(killed, count);
        if (!kills) continue;
        table->doomed_count += kills;
        table->doomed_first = MIN(table->doomed_first, first * 64);
        table->doomed_end = MAX(table->doomed_end, (first + count) * 64);
    }
}

void tw_clear_doomed(Table *table) {
    if (!table->doomed_count) return;
    int64_t first = table->doomed_first / 64;
    memset(table->doomed.items + first, 0, (size_t)(words_for(table->doomed_end) - first) * sizeof(uint64_t));
    table->doomed_count = table->doomed_end = table->dying.count = 0;
    table->doomed_first = INT64_MAX;
}
