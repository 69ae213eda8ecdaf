/* tickwork run. Everything that can be refused is refused before the first tick. However the ticks end, the plot, the
 * trace and the recording of those that ran are written; and the snapshot, unless a tick failed. Every rank
 * goes through all of this, and only rank 0 has the files. */
#include "interrupt.h"
#include "job.h"
#include "output.h"
#include "plot.h"
#include "progress.h"
#include "reload.h"
#include "resume.h"
#include "serve.h"
#include "stopwatch.h"
#include "text.h"
#include "trace.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { PLOT, TRACE, SAVE, RECORD, OUTPUT_COUNT };

typedef struct run {
    simulation sim;
    output outputs[OUTPUT_COUNT];
    history *history;        /* NULL without --plot */
    tw_inspector *inspector; /* NULL without --serve */
    reloader reloader;       /* unused without --watch */
    trace trace;
    run_result result;
} run;

static outcome outcome_of_ticks(run *r, const options *given, tw_status status) {
    tw_world *w = r->sim.world;
    if (status == TW_OK && (r->result.hash = tw_hash(w))) return DONE;
    if (r->sim.lua && status != TW_ERR_IO && strstr(tw_error(w), r->sim.path))
        return tw_cli_fail(FAILED, "%s", tw_error(w));
    return tw_cli_fail(FAILED, "%s: %s", status == TW_ERR_IO && given->record ? "--record" : r->sim.path, tw_error(w));
}

static outcome step_all(run *r, const options *given) {
    tw_world *w = r->sim.world;
    bool is_endless = given->watch && given->ticks < 0;
    int64_t planned = is_endless ? INT64_MAX : r->sim.ticks;
    progress bar = tw_cli_progress_start(planned);
    stopwatch watch = {0};
    if (tw_stopped(w)) tw_cli_fail(DONE, "note: the model had stopped at this tick, so no more are run");
    tw_cli_watch_script(&r->sim);
    bool saved = true;
    tw_status status = tw_step(w, 0); /* which measures the starting state */
    if (r->history) tw_cli_sample(r->history, w);
    while (status == TW_OK && saved && watch.now.ticks < planned && !tw_stopped(w) && !tw_cli_job_interrupted()) {
        bool due = given->watch ? tw_cli_reload_until_due(&r->reloader) : tw_cli_tick_is_due(r->inspector);
        w = r->sim.world;
        if (!due) continue;
        int64_t tick = tw_tick(w), start = tw_now_ns();
        tw_cli_start_traffic(&watch, w);
        status = tw_step(w, 1);
        tw_cli_stop_traffic(&watch, w);
        if (status != TW_OK && given->watch && tw_cli_await_repair(&r->reloader, tick)) {
            status = TW_OK;
            continue;
        }
        if (tw_world_status(w) != TW_OK || tw_tick(w) == tick) break;
        int64_t end = tw_now_ns();
        tw_cli_count_tick(&watch, end - start, planned);
        if (r->history) tw_cli_sample(r->history, w);
        if (r->trace.file) tw_cli_trace_tick(&r->trace, tick, start, end);
        if (!given->watch) tw_cli_progress_update(&bar, watch.now.ticks, end);
        if (status == TW_OK && given->save_every && tw_tick(w) % given->save_every == 0 && watch.now.ticks < planned)
            saved = tw_save(w, r->outputs[SAVE].target) == TW_OK;
    }
    tw_cli_watch_script(NULL);
    if (!given->watch) tw_cli_progress_end(&bar, watch.now.ticks);
    r->result = tw_cli_read_stopwatch(&watch);
    r->result.interrupted = !is_endless && watch.now.ticks < planned && !tw_stopped(w);
    if (saved) return tw_cli_agree_on_call(w, outcome_of_ticks(r, given, status));
    tw_cli_close_output(&r->outputs[SAVE]);
    return tw_cli_agree_on_call(
        w, tw_cli_fail(FAILED, "--save, at tick %s: %s", tw_cli_count(tw_tick(w)).text, tw_error(w)));
}

static outcome spare(const output *out, const char *what, const char *input) {
    if (!tw_cli_same_file(out->target, input)) return DONE;
    return tw_cli_fail(BAD_INPUT, "%s would replace the %s %s; name another file", out->flag, what, input);
}

static outcome spare_inputs(const run *r, const output *out, const options *given) {
    outcome result = spare(out, "model", r->sim.model_file);
    const char *required;
    for (int32_t i = 0; result == DONE && (required = tw_scenario_required(&r->sim, i)); i++)
        result = spare(out, "model's file", required);
    if (result == DONE) result = spare(out, "scenario", given->file);
    if (result == DONE && out != &r->outputs[SAVE]) result = spare(out, "input", given->from);
    for (size_t i = 0; i < given->loads.count && result == DONE; i++) {
        const char *equals = strchr(given->loads.words[i], '=');
        if (equals) result = spare(out, "input", equals + 1);
    }
    return result;
}

static outcome check_plot_name(const char *path) {
    static const char others[][6] = {".png", ".jpg", ".jpeg", ".gif", ".pdf"};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < sizeof others / sizeof *others; i++)
        if (strcasecmp(ending, others[i]) == 0)
            return tw_cli_fail(BAD_INPUT, "--plot draws SVG, which %s would not be opened as; end its name with .svg",
                               path);
    return DONE;
}

static outcome open_outputs(run *r, const options *given) {
    output *all = r->outputs;
    if (check_plot_name(given->plot) != DONE) return BAD_INPUT;
    if (tw_cli_open_output(&all[PLOT], "--plot", given->plot) != DONE ||
        tw_cli_open_output(&all[TRACE], "--trace", given->trace) != DONE ||
        (given->save_every ? tw_cli_check_regular_output : tw_cli_check_output)(&all[SAVE], "--save", given->save) !=
            DONE ||
        tw_cli_check_output(&all[RECORD], "--record", given->record) != DONE)
        return BAD_INPUT;
    for (const output *out = all; out < all + OUTPUT_COUNT; out++) {
        for (const output *later = out + 1; later < all + OUTPUT_COUNT; later++)
            if (tw_cli_same_file(out->target, later->target))
                return tw_cli_fail(BAD_INPUT, "%s and %s both name %s; give each its own file", out->flag, later->flag,
                                   out->path);
        if (spare_inputs(r, out, given) != DONE) return BAD_INPUT;
    }
    return given->plot ? tw_cli_start_history(&r->sim, &r->history) : DONE;
}

/* Each file is tried, whatever became of the others. */
static outcome finish_outputs(run *r, const options *given) {
    tw_world *w = r->sim.world;
    bool whole = tw_cli_finish_recording(w, &r->outputs[RECORD], given->json) == DONE;
    if (tw_world_status(w) == TW_OK) whole &= tw_cli_save(&r->sim, &r->outputs[SAVE], given->json) == DONE;
    whole &= tw_cli_finish_output(&r->outputs[PLOT], given->json) == DONE;
    whole &= tw_cli_finish_output(&r->outputs[TRACE], given->json) == DONE;
    return tw_cli_agree(whole ? DONE : FAILED);
}

/* Python's variables cannot be saved as Lua's are. One that changes may be state, or only gather what is printed. */
static void mention_variable(tw_python_model *model) {
    const char *variable = model->changed_variable(model);
    if (variable)
        tw_cli_fail(DONE,
                    "warning: %s changed during the run, and no file holds it; if the model depends on it, --from and "
                    "replay go wrong, so keep it in a resource or a component",
                    variable);
}

static outcome perform(run *r, const options *given) {
    tw_world *w = r->sim.world;
    if (given->record &&
        TW_RECORD(w, .path = r->outputs[RECORD].target, .keyframe_every = given->keyframe_every) != TW_OK)
        return tw_cli_fail(FAILED, "--record: %s", tw_error(w));
    tw_set_profiling(w, given->profile);
    if (r->outputs[TRACE].file) tw_cli_trace_start(&r->trace, r->outputs[TRACE].file, &r->sim);
    tw_python_model *watched = given->from || given->save || given->record ? r->sim.python : NULL;
    if (watched) watched->watch_variables(watched);
    outcome result = step_all(r, given);
    if (watched && r->sim.python && result == DONE) mention_variable(r->sim.python);
    if (r->trace.file) tw_cli_trace_end(&r->trace, r->sim.world);
    if (r->outputs[PLOT].file) tw_cli_write_plot(r->outputs[PLOT].file, r->history, &r->sim);

    /* The files come first, since a closed pipe on standard output ends the process. */
    outcome written = finish_outputs(r, given);
    if (result != DONE) return result;
    tw_cli_print_summary(&r->sim, &r->result, given);
    if (r->result.interrupted)
        return tw_cli_fail(FAILED, "interrupted after %s of %s ticks", tw_cli_count(r->result.ticks).text,
                           tw_cli_count(r->sim.ticks).text);
    return written;
}

outcome tw_cli_run(const options *given) {
    run r = {0};
    request wanted = tw_cli_request_of(given);
    if (given->port >= 0 && tw_cli_need_inspector("--serve") != DONE) return BAD_INPUT;
    r.reloader = (reloader){.given = given, .sim = &r.sim, .plot = &r.history};
    if (given->watch) tw_cli_watch_set_up(&r.reloader, &wanted);
    outcome result = given->from ? tw_cli_resume(given, wanted, &r.sim) : tw_cli_set_up(&wanted, &r.sim);
    if (result == DONE) {
        tw_cli_catch_interrupts();
        result = tw_cli_agree(open_outputs(&r, given));
    }
    if (result == DONE && given->port >= 0) result = tw_cli_serve(r.sim.world, NULL, given->file, given, &r.inspector);
    r.reloader.inspector = r.inspector;
    if (result == DONE && given->watch) result = tw_cli_start_reloading(&r.reloader);
    if (result == DONE) result = perform(&r, given);
    for (int i = 0; i < OUTPUT_COUNT; i++) tw_cli_close_output(&r.outputs[i]);
    tw_cli_stay_up(r.inspector);
    tw_cli_stop_serving(r.inspector);
    free(r.history);
    tw_cli_free_watch(&r.reloader.files);
    tw_scenario_free(&r.sim);
    return result;
}
