/* The ring of the last ticks. A kept tick holds the tables' counts. The arrays come back by undoing what has changed
 * since, tick by tick; the rows of logs stay where they are, and are pinned there.
 *
 * For a module with `undo`, a kept tick holds the way back from the next. For any other it holds the saved state, or
 * says that the next tick's is the same. */
#include "history/history.h"
#include "schedule/module.h"

#define SAME_AS_NEXT (-1) /* as the count of a module's bytes */

static tw_snapshot **kept_at(const History *history, int64_t tick) {
    return &history->ring.items[tick % history->ring.count];
}

/* A log that is younger than the oldest tick keeps all of its rows. */
static void pin_logs(tw_world *w) {
    const History *history = w->history;
    const tw_snapshot *oldest = history->oldest <= history->newest ? *kept_at(history, history->oldest) : NULL;
    for (int64_t i = 0; i < w->tables.count; i++)
        w->tables.items[i]->log.pinned = !oldest                    ? INT64_MAX
                                         : i < oldest->tables.count ? oldest->tables.items[i]->log.first
                                                                    : 0;
}

static void forget(tw_world *w) {
    w->undo = NULL;
    w->history->oldest = 0;
    w->history->newest = -1;
    w->schedule->last_changed = NULL;
    w->last_replaced = NULL;
    EACH (Module *, module, &w->schedule->modules) {
        if ((*module)->desc.undo) tw_begin_module_undo(w, *module, NULL);
        changes_of(*module)->kept = NULL;
    }
    pin_logs(w);
}

static void hand_over(Memory *memory, Bytes *to, Bytes *from) {
    VEC_FREE(memory, to);
    *to = *from;
    *from = (Bytes){.count = SAME_AS_NEXT};
}

static bool keep_module(tw_world *w, const Module *module, Bytes *bytes) {
    ModuleChanges *changes = changes_of(module);
    if (module->desc.undo) {
        if (!tw_check_module(w, module) || (changes->kept && !tw_collect_module_undo(w, module))) return false;
        tw_begin_module_undo(w, module, bytes);
        return true;
    }
    uint64_t stamp = tw_module_stamp(w, module);
    if (changes->kept && stamp == changes->kept_stamp) hand_over(&w->memory, bytes, changes->kept);
    else if (!tw_save_module(w, module, bytes)) return false;
    changes->kept = bytes;
    changes->kept_stamp = stamp;
    return true;
}

static tw_status keep_present(tw_world *w, bool by_host) {
    History *history = w->history;
    tw_snapshot **snapshot = kept_at(history, w->tick);
    TRY(need_rows(w));
    if ((w->undo && !tw_end_undo(w, &(*kept_at(history, history->newest))->undo)) ||
        (!*snapshot && !(*snapshot = tw_snapshot_new(w))))
        return tw_out_of_memory(w, "keeping a tick", NULL);
    (*snapshot)->undo.blocks.count = 0;
    TRY(tw_snapshot_fill(*snapshot, false));
    EACH (Module *, module, &w->schedule->modules)
        if (!keep_module(w, *module, &(*snapshot)->modules.items[(*module)->index]))
            return tw_not_saved(w, "keeping a tick of", (*module)->desc.name);
    if ((w->recording && !tw_record_mark(w, &(*snapshot)->mark, by_host)) || !tw_begin_undo(w, &history->undo))
        return tw_out_of_memory(w, "keeping a tick", NULL);
    return TW_OK;
}

tw_status tw_ring_keep(tw_world *w, bool by_host) {
    History *history = w->history;
    if (!history->ring.count) return TW_OK;
    tw_status status = keep_present(w, by_host);
    if (status != TW_OK) {
        forget(w); /* the kept ticks have no gap, so one that is lost takes those before it along */
        return status;
    }
    if (history->oldest > history->newest) history->oldest = w->tick;
    history->oldest = MAX(history->oldest, w->tick + 1 - history->ring.count);
    history->newest = w->tick;
    pin_logs(w);
    return TW_OK;
}

void tw_ring_restart(tw_world *w) {
    forget(w);
    if (w->history->ring.count && tw_build(w) == TW_OK) tw_ring_keep(w, true);
}

tw_status tw_keep_ticks(tw_world *w, int64_t ticks) {
    TRY(tw_history_enter_whole(w));
    History *history = w->history;
    if (ticks < 0 || ticks > TW_MAX_KEPT_TICKS)
        return FAIL(w, ticks < 0 ? TW_ERR_INVALID : TW_ERR_LIMIT, "cannot keep %lld ticks; give 0 to %d",
                    (long long)ticks, TW_MAX_KEPT_TICKS);
    if (!VEC_RESERVE(&w->memory, &history->ring, ticks + 1)) return tw_out_of_memory(w, "keeping ticks", NULL);
    forget(w);
    EACH (tw_snapshot *, snapshot, &history->ring) tw_snapshot_free(w, *snapshot);
    history->ring.count = 0;
    tw_free_undo(&w->memory, &history->undo);
    if (!needs_tracking(w))
        EACH (Table *, table, &w->tables) tw_untrack(*table);
    w->info.kept_ticks = ticks;
    if (ticks) VEC_EXTEND(&w->memory, &history->ring, ticks + 1);
    return tw_ring_keep(w, true);
}

int64_t tw_oldest_tick(const tw_world *w) {
    if (!w || !w->history || w->history->oldest > w->history->newest) return -1;
    int64_t oldest = w->history->oldest, changed_at;
    while ((*kept_at(w->history, oldest))->extensions != w->extensions ||
           (*kept_at(w->history, oldest))->shortenings != w->shortenings)
        if (++oldest > w->history->newest) return -1;
    if (w->last_replaced) oldest = MAX(oldest, w->replaced_at);
    return tw_last_change(w, &changed_at) ? MAX(oldest, changed_at) : oldest;
}

/* What leads from the tick after this one, or from the present, back to it. */
static const Undo *undo_to(const History *history, int64_t tick) {
    return tick == history->newest ? &history->undo : &(*kept_at(history, tick))->undo;
}

/* Of a module without `undo`. */
static Bytes *state_at(const History *history, const Module *module, int64_t tick) {
    while ((*kept_at(history, tick))->modules.items[module->index].count == SAME_AS_NEXT) tick++;
    return &(*kept_at(history, tick))->modules.items[module->index];
}

/* Loads the modules that have no `undo`, and have changed since. */
static tw_status begin_going_back(tw_world *w, int64_t tick) {
    tw_snapshot target = **kept_at(w->history, tick);
    if (!VEC_RESERVE(&w->memory, &w->workspace, target.modules.count * (int64_t)sizeof(Bytes)))
        return tw_out_of_memory(w, "rolling back", NULL);
    target.modules.items = (Bytes *)(void *)w->workspace.items;
    for (int64_t i = 0; i < target.modules.count; i++) {
        const Module *module = w->schedule->modules.items[i];
        const ModuleChanges *changes = changes_of(module);
        const Bytes *state = module->desc.undo ? NULL : state_at(w->history, module, tick);
        bool stays = !state || (state == changes->kept && changes->kept_stamp == tw_module_stamp(w, module));
        target.modules.items[i] = stays ? (Bytes){.count = -1} : *state;
    }
    return tw_begin_restore(&target, NULL);
}

/* Makes `tick` the module's newest. */
static tw_status finish_module(tw_world *w, const Module *module, int64_t tick) {
    const History *history = w->history;
    Bytes *bytes = &(*kept_at(history, tick))->modules.items[module->index];
    if (module->desc.undo) {
        tw_begin_module_undo(w, module, NULL);
        for (int64_t at = history->newest; at >= tick; at--)
            TRY(tw_apply_module_undo(w, module, &(*kept_at(history, at))->modules.items[module->index]));
        tw_begin_module_undo(w, module, bytes);
        return TW_OK;
    }
    if (bytes->count == SAME_AS_NEXT) hand_over(&w->memory, bytes, state_at(history, module, tick));
    changes_of(module)->kept = bytes;
    changes_of(module)->kept_stamp = tw_module_stamp(w, module);
    return TW_OK;
}

static tw_status go_back(tw_world *w, int64_t tick) {
    History *history = w->history;
    tw_snapshot *kept = *kept_at(history, tick);
    TRY(tw_check_definitions(kept));
    for (int64_t at = history->newest; at >= tick; at--)
        if (undo_to(history, at)->lost || !tw_make_room_to_undo(undo_to(history, at)))
            return tw_out_of_memory(w, "rolling back", NULL);
    EACH (Module *, module, &w->schedule->modules)
        if ((*module)->desc.undo && !tw_collect_module_undo(w, *module))
            return tw_not_saved(w, "rolling back", (*module)->desc.name);
    TRY(begin_going_back(w, tick));
    w->undo = NULL;
    for (int64_t at = history->newest; at >= tick; at--) tw_apply_undo(undo_to(history, at));
    for (int64_t i = 0; i < w->tables.count; i++) tw_table_copy_counts(w->tables.items[i], kept->tables.items[i]);
    tw_end_restore(kept);
    tw_begin_undo(w, &history->undo); /* every table is tracked, so this needs no memory */
    EACH (Module *, module, &w->schedule->modules) {
        if (finish_module(w, *module, tick) == TW_OK) continue;
        tw_fail_world(w);
        forget(w);
        return TW_ERR_FAILED;
    }
    return TW_OK;
}

tw_status tw_rollback(tw_world *w, int64_t tick) {
    TRY(tw_history_enter_to_replace(w));
    History *history = w->history;
    if (history->oldest > history->newest)
        return FAIL(w, TW_ERR_NOT_FOUND, "no tick is kept; ask the world to keep ticks first");
    if (tick < history->oldest || tick > history->newest)
        return FAIL(w, TW_ERR_NOT_FOUND, "cannot go back to tick %lld; ticks %lld to %lld are kept", (long long)tick,
                    (long long)history->oldest, (long long)history->newest);
    int64_t changed_at;
    const System *changed = tw_last_change(w, &changed_at);
    if (changed && tick < changed_at)
        return FAIL(w, TW_ERR_STATE,
                    "cannot go back to tick %lld: \"%s\" was defined, replaced, removed, disabled or enabled at tick "
                    "%lld, so the ticks before that would not run as they did; go back first, or restore a snapshot",
                    (long long)tick, changed->name, (long long)changed_at);
    if (w->last_replaced && tick < w->replaced_at)
        return FAIL(w, TW_ERR_STATE,
                    "cannot go back to tick %lld: the template \"%s\" was replaced at tick %lld, so the ticks before "
                    "that would not run as they did; go back first, or restore a snapshot",
                    (long long)tick, w->last_replaced->info.name, (long long)w->replaced_at);
    TRY(go_back(w, tick));
    history->newest = tick;
    return w->recording ? tw_record_rewind(w, &(*kept_at(history, tick))->mark) : TW_OK;
}
