/* tickwork view: the inspector over a snapshot or a recording. */
#include "interrupt.h"
#include "recording.h"
#include "serve.h"

#include <stdlib.h>

/* The model's world, at the file's first tick. */
static outcome load_with_model(recording *r) {
    outcome result = tw_cli_rebuild_model(r);
    if (result != DONE) return result;
    tw_world *w = r->sim.world;
    int64_t first = r->about->first_tick;
    return tw_cli_file_outcome(
        r, w, r->about->recording ? tw_replay(w, r->file, first, first) : TW_LOAD_STATE(w, .file = r->file));
}

/* A model that was named has to fit. Otherwise what the file holds is still worth showing. */
static outcome choose_world(recording *r, tw_world **out) {
    char *fault = NULL;
    char **outer = tw_cli_keep_messages(&fault);
    outcome result = load_with_model(r);
    tw_cli_keep_messages(outer);
    *out = result == DONE ? r->sim.world : tw_file_world(r->file);
    if (result != DONE && r->model) tw_cli_fail(result, "%s", fault);
    else if (result != DONE)
        result =
            tw_cli_fail(DONE, "note: showing %s: %s", r->about->recording ? "keyframes only" : "no systems", fault);
    free(fault);
    return result;
}

outcome tw_cli_view(const options *given) {
    if (tw_cli_need_inspector("view") != DONE) return BAD_INPUT;
    recording r;
    tw_world *w = NULL;
    tw_inspector *in = NULL;
    outcome result = tw_cli_open_recording(given->file, given, &r);
    if (result == DONE) result = choose_world(&r, &w);
    if (result == DONE) {
        tw_cli_catch_interrupts();
        result = tw_cli_serve(w, r.file, r.path, given, &in);
    }
    tw_cli_watch_script(&r.sim);
    tw_cli_stay_up(in);
    tw_cli_watch_script(NULL);
    tw_cli_stop_serving(in);
    tw_cli_close_recording(&r);
    return result;
}
