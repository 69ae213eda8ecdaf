/* Starting and freeing a world's history. */
#include "history/history.h"

#include "store/symbols.h"

static tw_status after_tick(tw_world *w) {
    tw_status recorded = w->recording ? tw_record_tick(w) : TW_OK, kept = tw_ring_keep(w, false);
    return kept != TW_OK ? kept : recorded;
}

static void free_history(tw_world *w) {
    History *history = w->history;
    tw_stop_recording(w);
    while (history->snapshots) tw_snapshot_free(w, history->snapshots);
    VEC_FREE(&w->memory, &history->lineage);
    EACH (Bytes, bytes, &history->saved) VEC_FREE(&w->memory, bytes);
    VEC_FREE(&w->memory, &history->saved);
    VEC_FREE(&w->memory, &history->ring);
    tw_free_undo(&w->memory, &history->undo);
    w->undo = NULL;
    VEC_FREE(&w->memory, &history->weaks);
    tw_free_notes(w);
}

tw_status tw_history_enter(tw_world *w) {
    TRY(tw_world_enter(w));
    return tw_history_start(w);
}

tw_status tw_history_start(tw_world *w) {
    if (w->history) return TW_OK;
    if (!(w->history = WORLD_NEW(w, History, 1))) return tw_out_of_memory(w, "starting the world's history", NULL);
    w->history->newest = -1;
    w->history->files = tw_system_files();
    w->hooks = (HistoryHooks){tw_record_change,  tw_record_before_tick, after_tick,
                              tw_record_stopped, free_history,          tw_mark_past_symbols};
    return TW_OK;
}

static tw_status enter_whole(tw_world *w) {
    TRY(tw_history_enter(w));
    TRY(tw_check_whole(w, "keep its state"));
    TRY(tw_build(w));
    if (!is_spread(w)) TRY(need_rows(w));
    EACH (Module *, module, &w->schedule->modules)
        if ((*module)->desc.hash && !(*module)->desc.save)
            return FAIL(w, TW_ERR_UNSUPPORTED, "module \"%s\" has state that cannot be kept; give it save and load",
                        (*module)->desc.name);
    return TW_OK;
}

static tw_status enter_to_replace(tw_world *w) {
    TRY(tw_history_enter(w));
    if (!is_spread(w)) TRY(need_rows(w));
    return w->failed && !w->misconfigured ? TW_OK : tw_build(w);
}

static tw_status refuse_if_spread(tw_world *w) {
    if (!is_spread(w)) return TW_OK;
    return FAIL(w, TW_ERR_UNSUPPORTED,
                "the world is spread over %d ranks, so it has no snapshots, kept ticks or reloads; save and load it",
                w->ranks.count);
}

tw_status tw_history_enter_whole(tw_world *w) {
    TRY(enter_whole(w));
    return refuse_if_spread(w);
}

tw_status tw_history_enter_to_replace(tw_world *w) {
    TRY(enter_to_replace(w));
    return refuse_if_spread(w);
}

tw_status tw_history_enter_to_write(tw_world *w) { return tw_agree(w, enter_whole(w)); }
tw_status tw_history_enter_to_load(tw_world *w) { return tw_agree(w, enter_to_replace(w)); }
