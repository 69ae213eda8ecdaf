/* The ring of the last ticks. Its snapshots leave the rows of logs where they are, and pin them there. */
#include "history/history.h"

static tw_snapshot **kept_at(const History *history, int64_t tick) {
    return &history->ring.items[tick % history->ring.count];
}

static void pin_logs(tw_world *w) {
    const History *history = w->history;
    const tw_snapshot *oldest = history->oldest <= history->newest ? *kept_at(history, history->oldest) : NULL;
    for (int64_t i = 0; i < w->tables.count; i++)
        w->tables.items[i]->pinned = oldest && i < oldest->tables.count ? oldest->tables.items[i]->first : INT64_MAX;
}

tw_status tw_ring_keep(tw_world *w, bool by_host) {
    History *history = w->history;
    if (!history->ring.count) return TW_OK;
    tw_snapshot **snapshot = kept_at(history, w->tick);
    if (!*snapshot) *snapshot = tw_snapshot_new(w);
    tw_status status = *snapshot ? tw_snapshot_fill(*snapshot, false) : tw_out_of_memory(w, "keeping a tick", NULL);
    if (status == TW_OK && w->recording && !tw_record_mark(w, &(*snapshot)->mark, by_host))
        status = tw_out_of_memory(w, "keeping a tick", NULL);
    if (history->oldest > history->newest) history->oldest = w->tick;
    history->newest = w->tick;
    /* The kept ticks have no gap, so one that is lost takes those before it along. */
    history->oldest = status == TW_OK ? MAX(history->oldest, w->tick + 1 - history->ring.count) : w->tick + 1;
    pin_logs(w);
    return status;
}

static void forget(tw_world *w) {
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
    if (ticks) VEC_EXTEND(&w->memory, &history->ring, ticks + 1);
    return tw_ring_keep(w, true);
}

int64_t tw_oldest_tick(const tw_world *w) {
    return w && w->history && w->history->oldest <= w->history->newest ? w->history->oldest : -1;
}

tw_status tw_rollback(tw_world *w, int64_t tick) {
    TRY(tw_history_enter_to_replace(w));
    History *history = w->history;
    if (history->oldest > history->newest)
        return FAIL(w, TW_ERR_NOT_FOUND, "no tick is kept; ask the world to keep ticks first");
    if (tick < history->oldest || tick > history->newest)
        return FAIL(w, TW_ERR_NOT_FOUND, "cannot go back to tick %lld; ticks %lld to %lld are kept", (long long)tick,
                    (long long)history->oldest, (long long)history->newest);
    TRY(tw_snapshot_apply(*kept_at(history, tick)));
    history->newest = tick;
    return w->recording ? tw_record_rewind(w, &(*kept_at(history, tick))->mark) : TW_OK;
}
