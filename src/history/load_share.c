/* Loading a keyframe on one of several ranks, which keeps only its own part of the split tables. It looks at every
 * handle and position, a window of rows at a time, and at the other columns where some of those rows are its own. */
#include "history/match.h"

_Static_assert(DEALT_ROWS % GROUP_ROWS == 0, "a window starts with a group of lists");

static const TableMatch *match_of(const Load *load, const Table *table) {
    return &load->match->tables[table->info.table.id - 1];
}

tw_status tw_load_log_share(const Load *load, const StoredTable *stored, Table *log) {
    const tw_world *w = log->world;
    const Source *sources = match_of(load, log)->sources;
    log->room = round_up(log->count, PAGE_ROWS);
    EACH (Column, column, &log->columns) {
        if (!tw_column_reserve(column, log->room)) return no_memory_to_load(load);
        TRY(tw_load_column(load, stored, column, sources[column->index], (Window){log->count, log->count, log->count}));
    }
    for (int64_t first = stored->base, end; first < stored->count; first = end) {
        end = MIN(round_up(first + 1, DEALT_ROWS), stored->count);
        if (holder_of(w, first) != w->ranks.rank) continue;
        if (!tw_add_log_pages(log, first, end)) return no_memory_to_load(load);
        EACH (Column, column, &log->columns)
            TRY(tw_load_column(load, stored, column, sources[column->index], (Window){first, end, first}));
    }
    EACH (Column, column, &log->columns)
        if (w->ranks.rank) column->sealed = 0;
    return TW_OK;
}

static tw_status no_sense(const Load *load) { return tw_damaged(load->file, "the handles of a table make no sense"); }

static tw_status load_columns(const Load *load, const StoredTable *stored, Table *twin, Window window, bool positions) {
    EACH (Column, column, &twin->columns)
        if (tw_is_position(column) == positions)
            TRY(tw_load_column(load, stored, column, match_of(load, twin)->sources[column->index], window));
    return TW_OK;
}

static tw_status load_rows(const Load *load, const StoredTable *stored, Table *twin, Window window, RowList *own) {
    Table *share = tw_share_of(load->shares, twin);
    if (tw_table_reserve(twin, window.end - window.first) != TW_OK) return no_memory_to_load(load);
    twin->count = window.end - window.first;
    TRY(tw_load_handles(load, stored, twin, window.first));
    if (!tw_claim_own_slots(load->shares, share, handles_of(twin), twin->count, true)) return no_sense(load);
    TRY(load_columns(load, stored, twin, window, true));
    if (!tw_list_own_rows(twin, window.first, own)) return no_memory_to_load(load);
    if (own->count) TRY(load_columns(load, stored, twin, window, false));
    return tw_keep_rows(share, twin, own) ? TW_OK : no_memory_to_load(load);
}

static tw_status load_window(const Load *load, const StoredTable *stored, const Table *table, int64_t first) {
    Memory *memory = &table->world->memory;
    const Window window = {first, MIN(first + DEALT_ROWS, stored->count), 0};
    Arena arena = {0};
    RowList own = {0};
    Table *twin = tw_twin_new(table, &arena);
    const tw_status status = twin ? load_rows(load, stored, twin, window, &own) : no_memory_to_load(load);
    if (twin) tw_table_free(twin);
    VEC_FREE(memory, &own);
    tw_arena_free(memory, &arena);
    return status;
}

/* Each window is read to the end of the share's list, and its own then move down. */
static tw_status load_free_slots(const Load *load, const StoredTable *stored, Table *share) {
    Column *free = share->identity.free;
    for (int64_t first = 0; first < stored->free.count; first += DEALT_ROWS) {
        const int64_t count = MIN(stored->free.count - first, DEALT_ROWS);
        if (!reserve_cells(free, free->count + count)) return no_memory_to_load(load);
        tw_entity *handles = free_handles_of(share) + free->count;
        TRY(tw_copy_array(load->file, &load->file->state, stored->free, first, first + count, load->tasks, handles));
        tw_renumber(load->match, (char *)handles, count);
        if (!tw_claim_own_slots(load->shares, share, handles, count, false)) return no_sense(load);
    }
    return TW_OK;
}

/* NULL unless the file has entities for the table. */
static const StoredTable *entities_for(const Load *load, const Table *table) {
    const Table *old = table->handles ? match_of(load, table)->table : NULL;
    return old ? &load->file->state.tables.items[old->info.table.id - 1] : NULL;
}

/* An entity's record may be in any table's slots, so all slots come before any rows. */
tw_status tw_load_shares(const Load *load) {
    const TableList *tables = &load->match->world->tables;
    EACH (Table *const, table, tables) {
        const StoredTable *stored = entities_for(load, *table);
        if (!stored) continue;
        Table *share = tw_share_of(load->shares, *table);
        if (!share || !tw_start_slots(share, stored->slots)) return no_memory_to_load(load);
        share->rows_apart = stored->count;
        share->identity.has_guests = stored->has_guests;
    }
    EACH (Table *const, table, tables) {
        const StoredTable *stored = entities_for(load, *table);
        if (!stored) continue;
        Table *share = tw_share_of(load->shares, *table);
        for (int64_t first = 0; first < stored->count; first += DEALT_ROWS)
            TRY(load_window(load, stored, *table, first));
        TRY(load_free_slots(load, stored, share));
        load->snapshot->tables.items[(*table)->info.table.id - 1]->identity.has_guests = share->identity.has_guests;
    }
    return TW_OK;
}
