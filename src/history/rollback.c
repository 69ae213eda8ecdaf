/* The ring of the last ticks. A kept tick holds the tables' counts and the modules' states. The arrays come back by
 * undoing what has changed since, tick by tick; the rows of logs stay where they are, and are pinned there. */
#include "history/history.h"

static tw_snapshot **kept_at(const History *history, int64_t tick) {
    return &history->ring.items[tick % history->ring.count];
}

static void pin_logs(tw_world *w) {
    const History *history = w->history;
    const tw_snapshot *oldest = history->oldest <= history->newest ? *kept_at(history, history->oldest) : NULL;
    for (int64_t i = 0; i < w->tables.count; i++)
        w->tables.items[i]->log.pinned =
            oldest && i < oldest->tables.count ? oldest->tables.items[i]->log.first : INT64_MAX;
}

tw_status tw_ring_keep(tw_world *w, bool by_host) {
    History *history = w->history;
    if (!history->ring.count) return TW_OK;
    bool linked = !w->undo || tw_end_undo(w, &(*kept_at(history, history->newest))->undo);
    tw_snapshot **snapshot = kept_at(history, w->tick);
    if (!*snapshot) *snapshot = tw_snapshot_new(w);
    tw_status status = *snapshot ? tw_snapshot_fill(*snapshot, false) : tw_out_of_memory(w, "keeping a tick", NULL);
    if (status == TW_OK && !(linked && (!w->recording || tw_record_mark(w, &(*snapshot)->mark, by_host)) &&
                             tw_begin_undo(w, &history->undo)))
        status = tw_out_of_memory(w, "keeping a tick", NULL);
    if (*snapshot) (*snapshot)->undo.blocks.count = 0;
    if (history->oldest > history->newest) history->oldest = w->tick;
    history->newest = w->tick;
    /* The kept ticks have no gap, so one that is lost takes those before it along. */
    history->oldest = status == TW_OK ? MAX(history->oldest, w->tick + 1 - history->ring.count) : w->tick + 1;
    pin_logs(w);
    return status;
}

static void forget(tw_world *w) {
    w->undo = NULL;
    w->history->oldest = 0;
    w->history->newest = -1;
    pin_logs(w);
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
    EACH (Table *, table, &w->tables) tw_untrack(*table);
    if (ticks) VEC_EXTEND(&w->memory, &history->ring, ticks + 1);
    return tw_ring_keep(w, true);
}

int64_t tw_oldest_tick(const tw_world *w) {
    return w && w->history && w->history->oldest <= w->history->newest ? w->history->oldest : -1;
}

/* What leads from the tick after this one, or from the present, back to it. */
static const Undo *undo_to(const History *history, int64_t tick) {
    return tick == history->newest ? &history->undo : &(*kept_at(history, tick))->undo;
}

static tw_status go_back(tw_world *w, int64_t tick) {
    History *history = w->history;
    tw_snapshot *kept = *kept_at(history, tick);
    TRY(tw_check_definitions(kept));
    for (int64_t at = history->newest; at >= tick; at--)
        if (undo_to(history, at)->lost || !tw_make_room_to_undo(undo_to(history, at)))
            return tw_out_of_memory(w, "rolling back", NULL);
    TRY(tw_begin_restore(kept, NULL));
    w->undo = NULL;
    for (int64_t at = history->newest; at >= tick; at--) tw_apply_undo(undo_to(history, at));
    for (int64_t i = 0; i < w->tables.count; i++) tw_table_copy_counts(w->tables.items[i], kept->tables.items[i]);
    tw_end_restore(kept);
    tw_begin_undo(w, &history->undo); /* every table is tracked, so this needs no memory */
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
    TRY(go_back(w, tick));
    history->newest = tick;
    return w->recording ? tw_record_rewind(w, &(*kept_at(history, tick))->mark) : TW_OK;
}
