/* The new world of a reload, which has all that the host gave the old one and that is neither a definition nor state.
 */
#include "history/history.h"

#include <tickwork/model.h>

static bool inherit(tw_world *next, const tw_world *old) {
    if (tw_history_enter(next) != TW_OK) return false;
    next->history->reloading = true;
    next->history->files = old->history->files;
    next->schedule->trace = old->schedule->trace;
    next->schedule->trace_context = old->schedule->trace_context;
    /* The notes for the map describe definitions, and the new model makes its own. */
    EACH (const Note, note, &old->history->notes)
        if (strncmp(note->key, "map.", 4) != 0 && !tw_add_note(next, note->key, note->value)) return false;
    return true;
}

static tw_status check_reloadable(tw_world *w) {
    TRY(tw_check_whole(w, "reload"));
    TRY(tw_history_enter_whole(w));
    if (!w->recording) return TW_OK;
    return FAIL(w, TW_ERR_STATE,
                "cannot reload: the world is recording, and a replay has one model; stop recording first");
}

tw_world *tw_begin_reload(tw_world *old, double hz) {
    if (check_reloadable(old) != TW_OK) return NULL;
    const tw_world_info *about = &old->info;
    /* A host's runner serves both, but a pool ends with its world. */
    tw_run_tasks_fn *run_tasks = old->tasks.pool ? NULL : old->tasks.run;
    tw_world *next = TW_WORLD(.seed = about->first_seed, .hz = hz == 0 ? about->hz : hz, .threads = about->threads,
                              .isa = about->isa, .checked = about->checked, .always_split = old->tasks.always_split,
                              .resize = old->memory.resize, .resize_context = old->memory.context,
                              .run_tasks = run_tasks, .run_tasks_context = old->tasks.context,
                              .memory_limit = about->memory_limit, .ranks = old->ranks.send ? &old->ranks : NULL);
    tw_status status = tw_world_status(next);
    if (status == TW_OK && inherit(next, old)) return next;
    if (status == TW_OK) tw_out_of_memory(old, "reloading", NULL);
    else (void)FAIL(old, status, "%s", tw_error(next));
    tw_world_free(next);
    return NULL;
}

bool tw_reloading(const tw_world *w) { return w && w->history && w->history->reloading; }
