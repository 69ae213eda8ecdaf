/* Loading a keyframe. It is read into a snapshot, which takes the world's place only once all of it is sound. Messages
 * go to the file's world until then. */
#include "history/match.h"

#include "store/symbols.h"

static bool note_dropped_guests(void *context, int64_t first, int64_t count,
                                char *values) { /* NOLINT(readability-non-const-parameter) */
    Match *match = context;
    (void)first;
    for (int64_t i = 0; i < count; i++) {
        tw_entity entity;
        memcpy(&entity, values + i * 8, sizeof entity);
        if (!tw_is_null(renumbered(match, entity)) &&
            !tw_map_add(&match->world->memory, &match->dropped_guests, tw_mix(entity.bits), match))
            return false;
    }
    return true;
}

static tw_status find_dropped_guests(const Load *load) {
    const Contents *contents = &load->file->state;
    EACH (Table *const, old, &load->file->bare->tables) {
        const StoredTable *stored = &contents->tables.items[(*old)->info.table.id - 1];
        if (stored->has_guests && !load->match->ids[(*old)->info.table.id])
            TRY(tw_read_array(load->file, contents, stored->handles, 0, stored->count, NULL, note_dropped_guests,
                              load->match));
    }
    return TW_OK;
}

/* An entity's record is with the table of its birth, so it cannot live on without that. */
static tw_status check_births(const Load *load, const Table *twin) {
    for (int64_t row = 0; load->match->renumbers && row < twin->count; row++) {
        const Table *home = table_by_id(load->file->bare, tw_table_of(handles_of(twin)[row]).id);
        if (!home || !home->handles || load->match->ids[home->info.table.id]) continue;
        return FAIL(load->file->disk.world, TW_ERR_MISMATCH,
                    "%.500s has entities in \"%s\" that were born in the table \"%s\", which the world lacks; their "
                    "handles need it, so declare a rename, or keep it as a recycle table, even one with no components",
                    load->file->disk.path, twin->info.name, home->info.name);
    }
    return TW_OK;
}

tw_status tw_load_handles(const Load *load, const StoredTable *stored, Table *twin, int64_t first) {
    TRY(tw_copy_array(load->file, &load->file->state, stored->handles, first, first + twin->count, load->tasks,
                      twin->handles->data));
    TRY(check_births(load, twin));
    tw_renumber(load->match, twin->handles->data, twin->count);
    return TW_OK;
}

static tw_status load_identity(const Load *load, const StoredTable *stored, Table *twin) {
    const Contents *contents = &load->file->state;
    Column *records = twin->identity.records, *free = twin->identity.free;
    if (!reserve_cells(free, stored->free.count + 1) || !reserve_cells(records, stored->slots + 1))
        return no_memory_to_load(load);
    free->count = stored->free.count;
    records->count = stored->slots;
    twin->identity.has_guests = stored->has_guests;
    TRY(tw_load_handles(load, stored, twin, 0));
    TRY(tw_copy_array(load->file, contents, stored->free, 0, free->count, load->tasks, free->data));
    tw_renumber(load->match, free->data, free->count);
    return TW_OK;
}

/* A log with another `keep` gets the ends of the latest ticks that fit it. */
static tw_status load_window(const Load *load, const StoredTable *stored, const Table *old, Table *twin) {
    int64_t count = stored->tick_ends.count, kept = MIN(count, twin->info.keep);
    twin->log.first = stored->first;
    twin->log.sealed_pages = stored->sealed_pages;
    twin->log.ticks_ended = old->info.keep == twin->info.keep ? stored->ticks_ended : kept;
    if (!kept) return TW_OK;
    if (!reserve_cells(twin->log.tick_ends, kept + count)) return no_memory_to_load(load);
    int64_t *ends = (int64_t *)(void *)twin->log.tick_ends->data, *read = ends + kept;
    TRY(tw_copy_array(load->file, &load->file->state, stored->tick_ends, 0, count, NULL, read));
    for (int64_t back = 1; back <= kept; back++) {
        int64_t end = ends[(twin->log.ticks_ended - back) % kept] = read[(stored->ticks_ended - back) % count];
        if (end < 0 || end > stored->count) return tw_damaged(load->file, "the window of a log makes no sense");
    }
    twin->log.tick_ends->count = kept;
    return TW_OK;
}

/* A resource or constant table that the file lacks keeps its values. The entities that it knew are all gone. */
static tw_status keep_table(const Load *load, const Table *table, Table *twin) {
    if (!tw_table_make_room_for(twin, table)) return no_memory_to_load(load);
    tw_table_copy(twin, table);
    EACH (Column, column, &twin->columns) {
        if (column->info.type != TW_ENTITY) continue;
        if (column->elements) tw_column_fill(column->elements, 0, column->elements->count, &(tw_entity){0});
        else tw_column_fill(column, 0, twin->count, column->info.default_value);
    }
    return TW_OK;
}

static tw_status load_table(const Load *load, const Table *table, Table *twin) {
    const TableMatch *match = &load->match->tables[table->info.table.id - 1];
    int64_t *totals[TOTALS] = TOTALS_OF(twin->info);
    if (!match->table && (table->info.policy == TW_CONSTANT || table->info.policy == TW_RESOURCE))
        return keep_table(load, table, twin);
    const StoredTable *stored =
        match->table ? &load->file->state.tables.items[match->table->info.table.id - 1] : &(StoredTable){0};
    for (int i = 0; i < TOTALS; i++) *totals[i] = stored->totals[i];
    if (!match->table || (load->shares && table->handles)) return TW_OK;
    if (table->info.when_full != TW_GROW && stored->count > table->info.capacity)
        return FAIL(load->file->disk.world, TW_ERR_MISMATCH,
                    "%.600s has %lld rows for table \"%s\", whose capacity is %lld; raise it", load->file->disk.path,
                    (long long)stored->count, table->info.name, (long long)table->info.capacity);
    bool is_log = table->info.policy == TW_APPEND;
    if (is_log) tw_log_restart(twin, stored->base >> PAGE_SHIFT);
    twin->count = stored->count;
    twin->log.last_tick_rows = stored->last_tick_rows;
    if (is_log) TRY(load_window(load, stored, match->table, twin));
    if (is_log && is_spread_table(table)) return tw_load_log_share(load, stored, twin);
    if (tw_table_reserve(twin, !is_log && !twin->count) != TW_OK) return no_memory_to_load(load);
    if (table->handles) TRY(load_identity(load, stored, twin));
    const Window all = {stored->base, stored->count, stored->base};
    EACH (Column, column, &twin->columns) TRY(tw_load_column(load, stored, column, match->sources[column->index], all));
    return TW_OK;
}

static tw_status fill(const Load *load, const Frame *keyframe) {
    tw_snapshot *snapshot = load->snapshot;
    tw_world *w = snapshot->world;
    const Contents *contents = &load->file->state;
    TRY(tw_read_contents(load->file, keyframe));
    if (!tw_snapshot_fit(snapshot)) return no_memory_to_load(load);
    for (int64_t i = 0; i < snapshot->modules.count; i++) {
        const Module *old = load->match->modules[i];
        if (old)
            TRY(tw_read_bytes(load->file, contents, contents->arrays.items[contents->modules + old->index], &w->memory,
                              &snapshot->modules.items[i]));
    }
    TRY(find_dropped_guests(load));
    for (int64_t i = 0; i < w->tables.count; i++) TRY(load_table(load, w->tables.items[i], snapshot->tables.items[i]));
    if (load->shares) TRY(tw_load_shares(load));
    if (!tw_rebuild_records(&snapshot->tables)) return tw_damaged(load->file, "the handles of a table make no sense");
    snapshot->tick = keyframe->header.tick;
    snapshot->seed = contents->seed;
    snapshot->stopped = contents->stopped;
    return TW_OK;
}

/* The values of `lua` fields go with their columns, and a world that has no such field has no module for them either.
 * They are a loss of their own only if one of those columns stays, as a bool. */
static tw_status drop_lua_values(const Match *match, tw_file *file) {
    const Contents *contents = &file->state;
    Memory *memory = &match->world->memory;
    Bytes state = {0};
    Array array = contents->arrays.items[contents->modules + match->lua_values->index];
    tw_status status = tw_relay(match->world, file, tw_read_bytes(file, contents, array, memory, &state));
    if (status == TW_OK && tw_names_a_kept_column(match, &state))
        status = tw_lose(match, "the module", match->lua_values->desc.name,
                         "with the values of a field that is not a lua field in the world; change that, or");
    VEC_FREE(memory, &state);
    return status;
}

/* All that leaves the world as it was. `loads` gets which modules load their states. */
static tw_status prepare(const Load *load, const Frame *keyframe, bool **loads) {
    tw_snapshot *snapshot = load->snapshot;
    tw_file *file = load->file;
    Match *match = load->match;
    tw_world *w = match->world;
    if (!snapshot) return tw_out_of_memory(w, "loading", file->disk.path);
    TRY(tw_match_schema(match));
    *loads = tw_arena_new(&w->memory, &match->arena, (size_t)w->schedule->modules.count * sizeof **loads);
    if (!*loads) return tw_out_of_memory(w, "loading", file->disk.path);
    uint64_t mode = float_mode_enter();
    tw_status status = fill(load, keyframe);
    float_mode_leave(mode);
    TRY(tw_relay(w, file, status));
    if (match->lua_values) TRY(drop_lua_values(match, file));
    TRY(tw_match_readers(match, snapshot));
    TRY(tw_migrate_modules(match, snapshot->modules.items, *loads));
    EACH (const char *, text, &file->bare->symbol_texts)
        if (!file->is_world || symbol_with(*text)->marked) TRY(tw_intern_text(w, *text));
    return TW_OK;
}

/* If some ranks have the new state and others the old, all have failed. */
static tw_status swap_in(const Load *load, const bool *loads) {
    tw_world *w = load->match->world;
    const tw_status own = tw_snapshot_swap_in(load->snapshot, loads);
    if (!load->shares) return own;
    if (own == TW_OK) tw_adopt_shares(w, load->shares);
    const Error cause = w->last;
    const bool are_alike = tw_agree_on_file(w, TW_OK, "", own == TW_OK) == TW_OK;
    w->last = cause;
    const tw_status status = tw_agree(w, own);
    if (!are_alike) tw_fail_world(w);
    return status;
}

tw_status tw_load_keyframe(tw_world *w, tw_file *file, const Frame *keyframe, const tw_load_state_desc *desc) {
    Match match = {.world = w, .file = file, .is_replay = !desc};
    if (desc) match.renames = desc->renames;
    if (desc) match.allow_loss = desc->allow_loss;
    tw_snapshot *snapshot = tw_snapshot_new(w);
    Shares shares = {0};
    const Load load = {file, &match, snapshot, w == file->bare ? &file->disk.world->tasks : &w->tasks,
                       is_spread(w) ? &shares : NULL};
    bool *loads = NULL;
    tw_status status = tw_agree(w, prepare(&load, keyframe, &loads));
    if (status == TW_OK) status = swap_in(&load, loads);
    tw_free_shares(&w->memory, &shares);
    if (status == TW_OK && desc) tw_renumber(&match, (char *)desc->handles, desc->handle_count);
    tw_snapshot_free(w, snapshot);
    tw_arena_free(&w->memory, &match.arena);
    tw_map_free(&w->memory, &match.dropped_guests);
    return status;
}

/* A replay that fails midway has replaced the state, so that is put back; on several ranks, the world fails. */
static tw_status replay_or_restore(tw_world *w, tw_file *file, int64_t tick) {
    tw_snapshot *before = NULL;
    if (!is_spread(w)) TRY(tw_snapshot_take(w, &before));
    int64_t rewinds = w->info.rewinds;
    tw_status status = tw_replay(w, file, tick, tick);
    Error cause = w->last;
    const bool is_midway = status != TW_OK && w->info.rewinds != rewinds;
    if (is_midway && before) tw_restore(w, before);
    else if (is_midway) tw_fail_world(w);
    tw_snapshot_free(w, before);
    w->last = cause;
    return status;
}

static tw_status load_tick(tw_world *w, tw_file *file, const tw_load_state_desc *desc) {
    int64_t tick = desc->tick == TW_TICK_ZERO ? 0 : desc->tick ? desc->tick : file->info.first_tick;
    TRY(tw_relay(w, file, tw_file_need_tick(file, &tick)));
    const Frame *keyframe = tw_keyframe_before(file, tick);
    if (keyframe->header.tick == tick) return tw_load_keyframe(w, file, keyframe, desc);
    tw_status status = w == file->bare ? FAIL(w, TW_ERR_MISMATCH, "a file's own world has no systems")
                                       : replay_or_restore(w, file, tick);
    if (status == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last,
                           "tick %lld is no keyframe, so it takes a replay with the recording's model, where tick %lld "
                           "does not: ",
                           (long long)tick, (long long)keyframe->header.tick);
}

tw_status tw_load_state(tw_world *w, const tw_load_state_desc *given) {
    tw_load_state_desc desc;
    TRY(tw_history_enter_to_load(w));
    TRY(tw_refuse_if_recording(w));
    TRY(tw_read_desc(w, "load", given, &desc, sizeof desc));
    if (desc.path && desc.file) return FAIL(w, TW_ERR_INVALID, "give a path or an open file, not both");
    if (desc.world && (desc.path || desc.file)) return FAIL(w, TW_ERR_INVALID, "give a file or a world, not both");
    TRY(tw_host_array(w, desc.handles, true, desc.handle_count));
    if (desc.world) return tw_load_world(w, &desc);
    tw_file *file = desc.file;
    tw_status status = file ? TW_OK : tw_file_open(w, desc.path, &file);
    status = tw_agree_on(w, file, status);
    if (status == TW_OK) status = load_tick(w, file, &desc);
    if (!desc.file) tw_file_close(file);
    return status;
}

tw_status tw_load(tw_world *w, const char *path) { return TW_LOAD_STATE(w, .path = path); }
