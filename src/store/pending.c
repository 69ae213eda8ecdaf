/* Births and deaths that wait for the next commit, and a full table's answer to them. */
#include "store/list.h"
#include "store/store.h"

int64_t tw_admit(Table *table, int64_t count) {
    const Pending *pending = &table->pending;
    if (table->info.when_full == TW_GROW) return count;
    int64_t staying = table->info.when_full == TW_REFUSE ? table->count - pending->death_count : 0;
    int64_t admitted = MIN(count, table->info.capacity - staying - (pending->newborn.count - pending->cancelled));
    table->info.refused += count - admitted;
    return admitted;
}

tw_status tw_name_newborn(Table *table) {
    Pending *pending = &table->pending;
    EntityList *handles = &pending->newborn_handles;
    int64_t count = pending->newborn.count - handles->count, fresh = slots_of(table);
    if (!count) return TW_OK;
    TRY(tw_reserve_slots(table, count));
    if (!VEC_RESERVE(&table->world->memory, handles, handles->count + count)) return TW_ERR_MEMORY;
    tw_issue_handles(table, count, handles->items + handles->count);
    will_change(table->identity.records, fresh, slots_of(table) - fresh);
    for (uint64_t *records = records_of(table); fresh < slots_of(table); fresh++) records[fresh] = NOWHERE;
    handles->count += count;
    pending->unrecorded += count;
    if (pending->cancelled) tw_record_newborn(table);
    return TW_OK;
}

Kill tw_kill(Table *table, tw_entity entity, Killer killer) {
    tw_row row = row_of(table, entity);
    if (LIKELY(row != TW_NO_ROW)) return kill_row(table, row, killer);
    if (newborn_index_of(table, entity) < 0) return ALREADY_GONE;
    if (table->followers.lists_deaths && !list_death(table, entity)) return KILL_NO_MEMORY;
    set_record(table, entity, 0, NOWHERE);
    if (++table->pending.cancelled <= DEATHS_NOTED_AT_ONCE) note_death(table->world, entity, killer);
    return KILLED;
}

/* Notes the first of the deaths that a page's words add, from the row `first`. */
static void note_words(Table *table, const uint64_t *killed, int64_t words, int64_t first, Killer killer) {
    tw_world *w = table->world;
    tw_row rows[PAGE_ROWS];
    const int64_t listed = w->kernels.list_bits(rows, killed, words, (tw_row)first);
    const int64_t count = MIN(listed, DEATHS_NOTED_AT_ONCE - table->pending.death_count), end = w->recent_deaths.end;
    const tw_entity *handles = handles_of(table);
    const uint64_t tick_and_cause = death_of(w, TW_NULL, killer).tick_and_cause;
    Death *ring = w->recent_deaths.ring;
    for (int64_t i = 0; i < count; i++)
        ring[(end + i) & (RECENT_DEATHS - 1)] = (Death){handles[rows[i]], killer.name, tick_and_cause};
    w->recent_deaths.end += count;
}

void tw_kill_words(Table *table, const bool *mask, int64_t words, Killer killer) {
    const Kernels *kernels = &table->world->kernels;
    Pending *pending = &table->pending;
    for (int64_t first = 0; first < words; first += PAGE_WORDS) {
        uint64_t killed[PAGE_WORDS], *deaths = pending->deaths.items + first;
        int64_t count = MIN(words - first, PAGE_WORDS);
        kernels->bools_to_bits(killed, mask + first * 64, count);
        for (int64_t k = 0; k < count; k++) {
            killed[k] &= ~deaths[k];
            deaths[k] |= killed[k];
        }
        int64_t kills = kernels->count_bits(killed, count);
        if (!kills) continue;
        if (pending->death_count < DEATHS_NOTED_AT_ONCE) note_words(table, killed, count, first * 64, killer);
        pending->death_count += kills;
        pending->first_death = MIN(pending->first_death, first * 64);
        pending->end_of_deaths = MAX(pending->end_of_deaths, (first + count) * 64);
    }
}

void tw_call_off_deaths(Table *table) {
    if (table->pending.death_count) tw_forget_undone_deaths(table->world);
    tw_clear_deaths(table);
}

void tw_clear_deaths(Table *table) {
    Pending *pending = &table->pending;
    if (!pending->death_count) return;
    int64_t first = pending->first_death / 64;
    memset(pending->deaths.items + first, 0, (size_t)(words_for(pending->end_of_deaths) - first) * sizeof(uint64_t));
    pending->death_count = pending->end_of_deaths = pending->dying.count = 0;
    pending->first_death = INT64_MAX;
}

void tw_drop_pending(Table *table) {
    Pending *pending = &table->pending;
    tw_call_off_deaths(table);
    tw_draft_clear(&pending->newborn);
    pending->newborn_handles.count = pending->unrecorded = pending->cancelled = pending->arrivals = 0;
    pending->dying.count = pending->added_rows.count = table->world->moves.count = 0;
    EACH (Column, column, &table->columns) {
        EACH (uint64_t, word, &column->unreported) *word = 0;
        if (column->list_work) tw_drop_spills(column);
    }
}

void tw_free_pending(Memory *memory, Pending *pending) {
    tw_draft_free(memory, &pending->newborn);
    VEC_FREE(memory, &pending->deaths);
    VEC_FREE(memory, &pending->dying);
    VEC_FREE(memory, &pending->newborn_handles);
    VEC_FREE(memory, &pending->added_rows);
    VEC_FREE(memory, &pending->freed_rows);
    VEC_FREE(memory, &pending->spawn_rows);
    VEC_FREE(memory, &pending->rows_to_move);
    VEC_FREE(memory, &pending->destinations);
}
