/* Snapshots in memory: a twin of each table, and the little else that is state. */
#include "history/history.h"
#include "schedule/module.h"

tw_snapshot *tw_snapshot_new(tw_world *w) {
    tw_snapshot *snapshot = memory_alloc(&w->memory, sizeof *snapshot);
    if (!snapshot) return NULL;
    *snapshot = (tw_snapshot){.world = w, .next = w->history->snapshots, .link = &w->history->snapshots};
    if (snapshot->next) snapshot->next->link = &snapshot->next;
    return w->history->snapshots = snapshot;
}

void tw_snapshot_free(tw_world *w, tw_snapshot *snapshot) {
    if (!snapshot || snapshot->world != w || tw_world_enter(w) != TW_OK) return;
    *snapshot->link = snapshot->next;
    if (snapshot->next) snapshot->next->link = snapshot->link;
    EACH (Table *, twin, &snapshot->tables) tw_table_free(*twin);
    EACH (Bytes, bytes, &snapshot->modules) VEC_FREE(&w->memory, bytes);
    VEC_FREE(&w->memory, &snapshot->lineage);
    VEC_FREE(&w->memory, &snapshot->mark);
    tw_free_undo(&w->memory, &snapshot->undo);
    tw_arena_free(&w->memory, &snapshot->arena);
    memory_free(&w->memory, snapshot, sizeof *snapshot);
}

#define SNAPSHOT_PUSH(snapshot, vec, ...) ARENA_PUSH(&(snapshot)->world->memory, &(snapshot)->arena, vec, __VA_ARGS__)

/* Whether its table has gained components since the twin was made. */
static bool is_outgrown(const Table *twin) {
    return twin->schema.members.count != table_by_id(twin->world, twin->info.table.id)->schema.members.count;
}

bool tw_snapshot_fit(tw_snapshot *snapshot) {
    const tw_world *w = snapshot->world;
    EACH (Table *, old, &snapshot->tables) {
        if (!is_outgrown(*old)) continue;
        Table *twin = tw_twin_new(table_by_id(w, (*old)->info.table.id), &snapshot->arena);
        if (!twin) return false;
        tw_table_free(*old);
        *old = twin;
    }
    while (snapshot->tables.count < w->tables.count) {
        Table *twin = tw_twin_new(w->tables.items[snapshot->tables.count], &snapshot->arena);
        if (!twin || !SNAPSHOT_PUSH(snapshot, &snapshot->tables, twin)) return false;
    }
    while (snapshot->modules.count < w->schedule->modules.count)
        if (!SNAPSHOT_PUSH(snapshot, &snapshot->modules, (Bytes){0})) return false;
    snapshot->cursors.count = 0;
    return true;
}

bool tw_snapshot_add_cursor(tw_snapshot *snapshot, Cursor *cursor, int64_t next) {
    return SNAPSHOT_PUSH(snapshot, &snapshot->cursors, (SavedCursor){cursor, next});
}

static void copy_lineage(Lineage *to, const Lineage *from) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the callers have reserved the room */
    if ((to->count = from->count)) memcpy(to->items, from->items, (size_t)from->count * sizeof *to->items);
}

/* The ring's snapshots do not count: those of an abandoned future cannot be restored. */
static bool can_restore_between(const History *history, int64_t after, int64_t before) {
    for (const tw_snapshot *snapshot = history->snapshots; snapshot; snapshot = snapshot->next) {
        if (!snapshot->whole || !snapshot->has_rows) continue;
        int64_t number = snapshot->lineage.items[snapshot->lineage.count - 1].last;
        if (number > after && number < before) return true;
    }
    return false;
}

/* Each restore leaves a gap in the lineage. Nothing asks about its numbers once their snapshots are gone. */
static void close_gaps(History *history) {
    Span *spans = history->lineage.items, *last = spans;
    for (const Span *span = spans + 1; span < spans + history->lineage.count; span++) {
        if (can_restore_between(history, last->last, span->first)) *++last = *span;
        else last->last = span->last;
    }
    history->lineage.count = last + 1 - spans;
}

/* Gives the snapshot the next number. */
static bool descend(History *history, tw_snapshot *snapshot) {
    Memory *memory = &snapshot->world->memory;
    Lineage *lineage = &history->lineage;
    if (!VEC_RESERVE(memory, lineage, lineage->count + 1) ||
        !VEC_RESERVE(memory, &snapshot->lineage, lineage->count + 1))
        return false;
    int64_t number = ++history->taken;
    if (lineage->count && lineage->items[lineage->count - 1].last == number - 1) {
        lineage->items[lineage->count - 1].last++;
    } else {
        lineage->items[lineage->count++] = (Span){number, number};
        /* At powers of two, so that gaps which must stay are seldom looked at again. */
        if (lineage->count >= 4 && !(lineage->count & (lineage->count - 1))) close_gaps(history);
    }
    copy_lineage(&snapshot->lineage, lineage);
    return true;
}

static bool hash_modules(tw_snapshot *snapshot) {
    tw_world *w = snapshot->world;
    snapshot->module_hashes.count = 0;
    EACH (Module *, module, &w->schedule->modules) {
        uint64_t hash = 0;
        if ((*module)->desc.hash && !tw_hash_module(w, *module, &hash)) return false;
        if (!SNAPSHOT_PUSH(snapshot, &snapshot->module_hashes, hash)) return false;
    }
    return true;
}

static bool fill(tw_snapshot *snapshot, bool has_rows) {
    tw_world *w = snapshot->world;
    if (!tw_snapshot_fit(snapshot) || (has_rows && !hash_modules(snapshot))) return false;
    for (int64_t i = 0; i < w->tables.count; i++) {
        Table *twin = snapshot->tables.items[i];
        if (has_rows && !tw_table_make_room_for(twin, w->tables.items[i])) return false;
        (has_rows ? tw_table_copy : tw_table_copy_counts)(twin, w->tables.items[i]);
    }
    for (int64_t i = 0; i < snapshot->modules.count; i++) {
        snapshot->modules.items[i].count = 0;
        if (has_rows && !tw_save_module(w, w->schedule->modules.items[i], &snapshot->modules.items[i])) return false;
    }
    EACH (Cursor *, cursor, &w->schedule->plan.cursors)
        if (!tw_snapshot_add_cursor(snapshot, *cursor, (*cursor)->next)) return false;
    snapshot->tick = w->tick;
    snapshot->extensions = w->extensions;
    snapshot->shortenings = w->shortenings;
    snapshot->seed = w->info.seed;
    snapshot->stopped = w->stopped;
    snapshot->has_rows = has_rows;
    return descend(w->history, snapshot);
}

tw_status tw_snapshot_fill(tw_snapshot *snapshot, bool has_rows) {
    snapshot->whole = false;
    TRY(need_rows(snapshot->world));
    if (has_rows && snapshot->world->regions) TRY(tw_hash_state(snapshot->world, &snapshot->split_hash));
    snapshot->whole = fill(snapshot, has_rows);
    return snapshot->whole ? TW_OK : tw_not_saved(snapshot->world, "taking a snapshot", NULL);
}

tw_status tw_snapshot_take(tw_world *w, tw_snapshot **snapshot) {
    TRY(tw_history_enter_whole(w));
    if (!snapshot || (*snapshot && (*snapshot)->world != w))
        return FAIL(w, TW_ERR_INVALID, "tw_snapshot_take needs the address of NULL, or of a snapshot of this world");
    if (*snapshot) return tw_snapshot_fill(*snapshot, true);
    tw_snapshot *made = tw_snapshot_new(w);
    tw_status status = made ? tw_snapshot_fill(made, true) : tw_out_of_memory(w, "taking a snapshot", NULL);
    if (status == TW_OK) *snapshot = made;
    else tw_snapshot_free(w, made);
    return status;
}

static tw_status make_room_to_save(tw_world *w) {
    if (VEC_EXTEND(&w->memory, &w->history->saved, w->schedule->modules.count)) return TW_OK;
    return tw_out_of_memory(w, "saving modules", NULL);
}

/* If that fails, its bytes have the count -1. */
static tw_status save_module(tw_world *w, const Module *module) {
    Bytes *bytes = &w->history->saved.items[module->index];
    bytes->count = 0;
    if (tw_save_module(w, module, bytes)) return TW_OK;
    bytes->count = -1;
    return tw_not_saved(w, "saving", module->desc.name);
}

tw_status tw_save_modules(tw_world *w) {
    TRY(make_room_to_save(w));
    EACH (Module *, module, &w->schedule->modules) TRY(save_module(w, *module));
    return TW_OK;
}

static bool loads_from(tw_world *w, const Module *module, const Bytes *state) {
    return state->count >= 0 && tw_load_module(w, module, state->items, state->count) == TW_OK;
}

/* A state that cannot be saved does not bar the way back to one that was. */
static tw_status keep_present(tw_world *w, const Module *module) {
    ModuleChanges *changes = changes_of(module);
    bool is_kept = !module->desc.undo && changes->kept && changes->kept_stamp == tw_module_stamp(w, module);
    changes->before = is_kept ? changes->kept : &w->history->saved.items[module->index];
    return !is_kept && save_module(w, module) == TW_ERR_MEMORY ? TW_ERR_MEMORY : TW_OK;
}

static void give_back(tw_world *w, const Module *module) {
    const Bytes *before = changes_of(module)->before;
    if (!before || loads_from(w, module, before)) return;
    close_refs(w);
    w->failed = true;
    tw_error_set(&w->sticky, TW_ERR_FAILED, "a restore failed, and could not be undone: %s", w->last.message);
}

/* All of them or none: if one refuses, it and those before it get back what they had. Those whose bytes have the count
 * -1 are left alone. */
static tw_status load_modules(const tw_snapshot *snapshot, const bool *loads) {
    tw_world *w = snapshot->world;
    Module **modules = w->schedule->modules.items;
    TRY(make_room_to_save(w));
    for (int64_t i = 0; i < snapshot->modules.count; i++) {
        changes_of(modules[i])->before = NULL;
        if (modules[i]->desc.load && (!loads || loads[i]) && snapshot->modules.items[i].count >= 0)
            TRY(keep_present(w, modules[i]));
    }
    for (int64_t i = 0; i < snapshot->modules.count; i++) {
        if (!changes_of(modules[i])->before || loads_from(w, modules[i], &snapshot->modules.items[i])) continue;
        for (; i >= 0; i--) give_back(w, modules[i]);
        return TW_ERR_FAILED;
    }
    return TW_OK;
}

tw_status tw_begin_restore(const tw_snapshot *snapshot, const bool *loads) {
    tw_world *w = snapshot->world;
    if (!VEC_RESERVE(&w->memory, &w->history->lineage, snapshot->lineage.count))
        return tw_out_of_memory(w, "restoring", NULL);
    TRY(load_modules(snapshot, loads));
    if (!w->failed) return TW_OK;
    EACH (Table *, table, &w->tables) tw_drop_pending(*table);
    w->failed = false;
    w->replan = true; /* which empties the channels */
    tw_clear_error(w);
    return TW_OK;
}

void tw_end_restore(const tw_snapshot *snapshot) {
    tw_world *w = snapshot->world;
    EACH (System *, system, &w->schedule->systems)
        EACH (Cursor *, cursor, &(*system)->cursors) (*cursor)->next = (*cursor)->log->log.first;
    EACH (const SavedCursor, saved, &snapshot->cursors) saved->cursor->next = saved->next;
    tw_update_watches(w);
    w->tick = snapshot->tick;
    w->info.seed = snapshot->seed;
    w->stopped = snapshot->stopped;
    w->info.rewound_to = tw_sift_weaks(w, snapshot) ? snapshot->tick : -1;
    w->info.rewinds++;
    if (w->info.rewound_to < 0) forget_deaths(w);
    else tw_forget_undone_deaths(w);
    copy_lineage(&w->history->lineage, &snapshot->lineage);
}

tw_status tw_check_definitions(const tw_snapshot *snapshot) {
    tw_world *w = snapshot->world;
    EACH (Table *const, twin, &snapshot->tables)
        if (is_outgrown(*twin))
            return FAIL(w, TW_ERR_STATE,
                        "table \"%s\" has been extended since tick %lld was kept; go through a file instead",
                        (*twin)->info.name, (long long)snapshot->tick);
    if (snapshot->shortenings != w->shortenings)
        return FAIL(w, TW_ERR_STATE,
                    "%s has lost a member since tick %lld was kept, and a row may have held it then; go through a "
                    "file instead",
                    w->last_shortened, (long long)snapshot->tick);
    if (snapshot->tables.count == w->tables.count && snapshot->modules.count == w->schedule->modules.count)
        return TW_OK;
    return FAIL(w, TW_ERR_STATE,
                "a table or module has been defined since tick %lld was kept; go through a file instead",
                (long long)snapshot->tick);
}

tw_status tw_snapshot_swap_in(tw_snapshot *snapshot, const bool *loads) {
    tw_world *w = snapshot->world;
    for (int64_t i = 0; i < w->tables.count; i++)
        if (!tw_table_make_room_to_swap(w->tables.items[i], snapshot->tables.items[i]))
            return tw_no_room(&w->last, w->tables.items[i], TW_ERR_MEMORY);
    TRY(tw_begin_restore(snapshot, loads));
    for (int64_t i = 0; i < w->tables.count; i++) tw_table_swap(w->tables.items[i], snapshot->tables.items[i]);
    tw_end_restore(snapshot);
    tw_ring_restart(w);
    return TW_OK;
}

tw_status tw_check_snapshot(tw_world *w, const tw_snapshot *snapshot) {
    if (snapshot && snapshot->world == w && snapshot->whole) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "the snapshot is NULL, is of another world, or holds nothing");
}

tw_status tw_restore(tw_world *w, const tw_snapshot *snapshot) {
    TRY(tw_history_enter_to_replace(w));
    TRY(tw_refuse_if_recording(w));
    TRY(tw_check_snapshot(w, snapshot));
    TRY(tw_check_definitions(snapshot));
    for (int64_t i = 0; i < w->tables.count; i++)
        if (!tw_table_make_room_for(w->tables.items[i], snapshot->tables.items[i]))
            return tw_no_room(&w->last, w->tables.items[i], TW_ERR_MEMORY);
    TRY(tw_begin_restore(snapshot, NULL));
    for (int64_t i = 0; i < w->tables.count; i++) tw_table_copy(w->tables.items[i], snapshot->tables.items[i]);
    tw_end_restore(snapshot);
    tw_ring_restart(w);
    return TW_OK;
}

tw_status tw_reseed(tw_world *w, uint64_t seed) {
    TRY(tw_history_enter(w));
    if (w->failed) return tw_history_enter_whole(w);
    w->info.seed = seed;
    if (w->recording) tw_record_seed(w);
    return TW_OK;
}
