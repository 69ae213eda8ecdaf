/* Each change of the files is tried once, so a broken edit shows its error once. */
#include "reload.h"

#include "interrupt.h"
#include "serve.h"
#include "settings_diff.h"
#include "text.h"

#include <stdlib.h>

enum { NAP_NS = 5000000, LONGEST_BACKLOG_NS = 250000000, FRAME_NS = 16000000, MANY_ROWS = 10000 };

void tw_cli_watch_set_up(reloader *r, request *wanted) {
    tw_cli_begin_round(&r->files);
    wanted->watch = tw_cli_watch_file;
    wanted->watch_context = &r->files;
}

outcome tw_cli_start_reloading(reloader *r) {
    if (tw_keep_ticks(r->sim->world, 1) != TW_OK) return tw_cli_fail(BAD_INPUT, "--watch: %s", tw_error(r->sim->world));
    if (!r->files.count)
        return tw_cli_fail(BAD_INPUT, "--watch has no file to watch, as %s is built in; name a scenario", r->sim->path);
    tw_cli_fail(DONE, "watching %zu file%s%s", r->files.count, r->files.count == 1 ? "" : "s",
                r->given->ticks < 0 ? " until Ctrl-C" : "");
    return DONE;
}

static void discard(simulation *sim) {
    tw_python_model *python = sim->python;
    tw_scenario_free(sim);
    if (python) python->close(python);
}

static int64_t count_rows(tw_world *w) {
    int64_t rows = 0;
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) rows += table->rows;
    return rows;
}

/* What one change of the files has led to. */
typedef struct attempt {
    simulation sim;
    history *plot;
    int64_t wasted_rows, set_up_ns;
    char *complaint;
} attempt;

static outcome take_state(const reloader *r, simulation *next) {
    char *renames = tw_cli_joined(r->given->renames), *losses = tw_cli_joined(r->given->losses);
    tw_status status =
        tw_scenario_finish_reload(next, r->sim->world, (tw_load_model_desc){.renames = renames, .allow_loss = losses});
    free(renames);
    free(losses);
    if (status != TW_ERR_MISMATCH) return tw_cli_scenario_outcome(next, status);
    return tw_cli_fail(BAD_INPUT, "%s (the flags are --rename OLD=NEW and --allow-loss NAME)", next->error);
}

static outcome prepare(reloader *r, attempt *a) {
    request wanted = tw_cli_request_of(r->given);
    wanted.replaces = r->sim->world;
    wanted.loads = wanted.ignores = (word_list){0};
    tw_cli_watch_set_up(r, &wanted);
    int64_t start = tw_now_ns();
    outcome result = tw_cli_set_up(&wanted, &a->sim);
    if (result != DONE) return result;
    a->set_up_ns = tw_now_ns() - start;
    a->wasted_rows = count_rows(a->sim.world);
    if (*r->plot && tw_cli_start_history(&a->sim, &a->plot) != DONE) return BAD_INPUT;
    tw_cli_watch_script(&a->sim);
    result = take_state(r, &a->sim);
    tw_cli_watch_script(NULL);
    return result;
}

static void remark(reloader *r, const attempt *a) {
    char *changes = tw_cli_settings_diff(r->sim->world, a->sim.world);
    if (changes)
        tw_cli_fail(DONE, "note: settings have changed; those that only shape the start have no effect now: %s",
                    changes);
    free(changes);
    if (r->has_advised || a->set_up_ns < FRAME_NS || a->wasted_rows < MANY_ROWS) return;
    r->has_advised = true;
    tw_cli_fail(DONE, "note: set_up took %s, and made %s rows that a reload throws away; skip them when %s is true",
                tw_cli_duration((double)a->set_up_ns * 1e-9).text, tw_cli_count(a->wasted_rows).text,
                a->sim.lua      ? "w:reloading()"
                : a->sim.python ? "w.reloading"
                                : "tw_reloading(w)");
}

/* Leaves the attempt with what is no longer needed. */
static void adopt(reloader *r, attempt *a) {
    simulation old = *r->sim;
    *r->sim = a->sim;
    a->sim = old;
    if (a->plot) {
        history *old_plot = *r->plot;
        tw_cli_continue_history(a->plot, old_plot);
        *r->plot = a->plot;
        a->plot = old_plot;
    }
    tw_cli_serve_instead(r->inspector, r->sim->world);
    if (r->sim->python) r->sim->python->watch_variables(r->sim->python);
    r->awaits_repair = false;
}

static void reload(reloader *r) {
    attempt *a = tw_cli_must(calloc(1, sizeof *a));
    int64_t start = tw_now_ns();
    const char *file = r->files.changed;
    tw_cli_watch_script(NULL);
    char **kept = tw_cli_keep_messages(&a->complaint);
    outcome result = prepare(r, a);
    tw_cli_keep_messages(kept);
    /* What was read may be a mixture of two edits, so it is neither used nor blamed. */
    bool is_current = !tw_cli_has_changed(&r->files);
    if (is_current && result == DONE) {
        remark(r, a);
        adopt(r, a); /* first, since whoever reads the message may ask the inspector at once */
        tw_cli_fail(DONE, "reloaded %s at tick %s in %s", file, tw_cli_count(tw_tick(r->sim->world)).text,
                    tw_cli_duration((double)(tw_now_ns() - start) * 1e-9).text);
        tw_cli_drop_unwanted(&r->files);
    } else if (is_current) {
        tw_cli_fail(DONE, "not reloaded, so the old code %s: %s", r->awaits_repair ? "still waits" : "runs on",
                    a->complaint);
    }
    discard(&a->sim);
    free(a->plot);
    free(a->complaint);
    free(a);
    tw_cli_watch_script(r->sim);
}

/* Ticks are due at even intervals, and a run that has fallen a little behind catches up. */
static bool wait_for_tick(reloader *r) {
    int64_t now = tw_now_ns(), left = r->due_ns - now;
    tw_cli_sleep(left < NAP_NS ? left : NAP_NS);
    if (left > NAP_NS) return false;
    r->due_ns = (left < -LONGEST_BACKLOG_NS ? now : r->due_ns) + (int64_t)(1e9 / r->sim->hz);
    return true;
}

bool tw_cli_reload_until_due(reloader *r) {
    bool due = false;
    if (r->awaits_repair) {
        tw_cli_serve_idly(r->inspector);
        tw_cli_sleep(NAP_NS);
    } else due = r->inspector ? tw_cli_tick_is_due(r->inspector) : wait_for_tick(r);
    /* A Lua system may require a file long after set-up. */
    const char *required;
    for (int32_t i = 0; !r->sim->python && (required = tw_scenario_required(r->sim, i)); i++)
        tw_cli_watch_file(&r->files, required);
    if (tw_cli_has_settled(&r->files)) reload(r);
    return due;
}

bool tw_cli_await_repair(reloader *r, int64_t tick) {
    tw_world *w = r->sim->world;
    if (tw_cli_interrupted() || tw_oldest_tick(w) < 0) return false;
    tw_cli_fail(DONE, "tick %s is undone, and the run waits for an edit: %s", tw_cli_count(tick).text, tw_error(w));
    return r->awaits_repair = tw_rollback(w, tick) == TW_OK;
}
