/* tickwork replay: runs a recording again, a tick at a time, while the engine checks each hash. */
#include "job.h"
#include "output.h"
#include "progress.h"
#include "recording.h"
#include "stopwatch.h"

static outcome check(const recording *r, const options *given) {
    if (!r->about->recording)
        return tw_cli_fail(BAD_INPUT, "%s is a snapshot, and has no ticks to replay; go on from it with run --from",
                           r->path);
    bool is_input = tw_cli_same_file(given->save, r->path) || tw_cli_same_file(given->save, r->model);
    for (size_t i = 0; i < given->mods.count; i++) is_input |= tw_cli_same_file(given->save, given->mods.words[i]);
    if (is_input) return tw_cli_fail(BAD_INPUT, "--save would replace the input %s; name another file", given->save);
    return given->tick == TW_LAST_TICK ? DONE : tw_cli_check_tick(r, "--to", given->tick);
}

static outcome step_all(recording *r, int64_t to, run_result *out) {
    tw_world *w = r->sim.world;
    bool whole = to == TW_LAST_TICK;
    int64_t first = whole ? r->about->first_tick : tw_file_keyframe(r->file, to);
    int64_t ticks = (whole ? r->about->last_tick : to) - first;
    tw_status status = tw_replay(w, r->file, first, first);
    progress bar = tw_cli_progress_start(ticks);
    stopwatch watch = {0};
    while (status == TW_OK && watch.now.ticks < ticks) {
        int64_t start = tw_now_ns();
        tw_cli_start_traffic(&watch, w);
        status = tw_replay_on(w, r->file, tw_tick(w) + 1);
        tw_cli_stop_traffic(&watch, w);
        int64_t end = tw_now_ns();
        tw_cli_count_tick(&watch, end - start, ticks);
        tw_cli_progress_update(&bar, watch.now.ticks, end);
    }
    tw_cli_progress_end(&bar, watch.now.ticks);
    if (status == TW_OK && whole) status = tw_replay_on(w, r->file, TW_LAST_TICK);
    *out = tw_cli_read_stopwatch(&watch);
    out->replayed = true;
    if (status == TW_OK && !(out->hash = tw_hash(w))) status = tw_error_status(w);
    return tw_cli_agree_on_call(w, tw_cli_file_outcome(r, w, status));
}

static outcome perform(recording *r, const output *save, const options *given) {
    run_result done;
    outcome result = step_all(r, given->tick, &done);
    if (result != DONE) return result;
    result = tw_cli_save(&r->sim, save, given->json);
    tw_cli_print_summary(&r->sim, &done, given);
    return result;
}

outcome tw_cli_replay(const options *given) {
    recording r;
    output save = {0};
    outcome result = tw_cli_open_recording(given->file, given, &r);
    if (result == DONE && given->tick == TW_LAST_TICK && tw_cli_rank() == 0) result = tw_cli_verify(&r);
    if (result == DONE) result = check(&r, given);
    if (result == DONE) result = tw_cli_check_output(&save, "--save", given->save);
    result = tw_cli_agree(result);
    if (result == DONE) result = tw_cli_agree(tw_cli_rebuild_model(&r));
    if (result == DONE) result = tw_cli_check_split(&r.sim);
    if (result == DONE) result = perform(&r, &save, given);
    tw_cli_close_output(&save);
    tw_cli_close_recording(&r);
    return result;
}
