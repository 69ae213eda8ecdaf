/* Starting and freeing a world's history, and its notes. */
#include "history/history.h"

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
    VEC_FREE(&w->memory, &history->weaks);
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
    w->hooks = (HistoryHooks){tw_record_change, tw_record_before_tick, after_tick, free_history};
    return TW_OK;
}

tw_status tw_history_enter_whole(tw_world *w) {
    TRY(tw_history_enter(w));
    if (w->failed && !w->misconfigured)
        return FAIL(w, TW_ERR_STATE, "the world holds half of a failed tick; restore an earlier state first");
    TRY(tw_build(w));
    EACH (Module *, module, &w->schedule->modules)
        if ((*module)->desc.hash && !(*module)->desc.save)
            return FAIL(w, TW_ERR_UNSUPPORTED, "module \"%s\" has state that cannot be kept; give it save and load",
                        (*module)->desc.name);
    return TW_OK;
}

tw_status tw_history_enter_to_replace(tw_world *w) {
    TRY(tw_history_enter(w));
    return w->failed && !w->misconfigured ? TW_OK : tw_build(w);
}

static Note *note_of(const tw_world *w, const char *key) {
    if (!w || !w->history || !key) return NULL;
    EACH (Note, note, &w->history->notes)
        if (strcmp(note->key, key) == 0) return note;
    return NULL;
}

tw_status tw_set_note(tw_world *w, const char *key, const char *value) {
    TRY(tw_history_enter(w));
    if (!key) return FAIL(w, TW_ERR_INVALID, "a note needs a key");
    Note *old = note_of(w, key),
         note = {old ? old->key : WORLD_PRINT(w, "%s", key), WORLD_PRINT(w, "%s", value ? value : "")};
    if (!note.key || !note.value || (value && !old && !WORLD_PUSH(w, &w->history->notes, note)))
        return tw_out_of_memory(w, "noting", key);
    if (old && value) *old = note;
    if (old && !value)
        memmove(old, old + 1, (size_t)(w->history->notes.items + --w->history->notes.count - old) * sizeof *old);
    return TW_OK;
}

const char *tw_note(const tw_world *w, const char *key) {
    const Note *note = note_of(w, key);
    return note ? note->value : NULL;
}

const char *tw_note_key_at(const tw_world *w, int32_t index) {
    return w && w->history && index >= 0 && index < w->history->notes.count ? w->history->notes.items[index].key : NULL;
}
