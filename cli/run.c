/* tickwork run. Everything that can be refused is refused before the first tick. However the ticks end, the plot and
 * the trace of those that ran are written. */
#include "output.h"
#include "plot.h"
#include "progress.h"
#include "summary.h"
#include "text.h"
#include "trace.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

typedef struct run {
    simulation sim;
    output plot_file, trace_file;
    history *history; /* NULL without --plot */
    trace trace;
    run_result result;
} run;

/* When the first request to stop came, in seconds; 0 if none has. */
static atomic_llong interrupted_at;

/* A later request ends the process, for a tick that never returns. Tools such as timeout send two at once. */
static void on_interrupt(int number) {
    long long now = (long long)time(NULL), first = 0;
    if (atomic_compare_exchange_strong(&interrupted_at, &first, now) || now - first < 2) return;
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_interrupts(void) {
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

typedef struct lap {
    int64_t ticks, ns;
} lap;

/* A run that is interrupted cannot know its middle in time, so it falls back on the last power of two before that. */
typedef struct stopwatch {
    lap now, middle, last_power;
} stopwatch;

static void count_tick(stopwatch *watch, int64_t ns, int64_t planned) {
    int64_t ticks = ++watch->now.ticks;
    watch->now.ns += ns;
    if (ticks == planned / 2) watch->middle = watch->now;
    if (ticks & (ticks - 1)) return;
    if (ticks < planned / 2) watch->middle = watch->last_power;
    watch->last_power = watch->now;
}

static run_result read_stopwatch(const stopwatch *watch) {
    int64_t ticks = watch->now.ticks - watch->middle.ticks, ns = watch->now.ns - watch->middle.ns;
    lap span = ticks ? (lap){ticks, ns} : watch->now;
    return (run_result){.ticks = watch->now.ticks,
                        .seconds = (double)watch->now.ns * 1e-9,
                        .ms_per_tick = span.ticks ? (double)span.ns * 1e-6 / (double)span.ticks : 0};
}

static outcome step_all(run *r) {
    tw_world *w = r->sim.world;
    progress bar = tw_cli_progress_start(r->sim.ticks);
    stopwatch watch = {0};
    if (r->history) tw_cli_sample(r->history, w);
    while (watch.now.ticks < r->sim.ticks && !atomic_load(&interrupted_at)) {
        int64_t tick = tw_tick(w), start = tw_now_ns();
        if (tw_step(w, 1) != TW_OK) break;
        int64_t end = tw_now_ns();
        count_tick(&watch, end - start, r->sim.ticks);
        if (r->history) tw_cli_sample(r->history, w);
        if (r->trace.file) tw_cli_trace_tick(&r->trace, tick, start, end);
        tw_cli_progress_update(&bar, watch.now.ticks, end);
    }
    tw_cli_progress_end(&bar, watch.now.ticks);
    r->result = read_stopwatch(&watch);
    r->result.interrupted = watch.now.ticks < r->sim.ticks;
    if (tw_world_status(w) == TW_OK && (r->result.hash = tw_hash(w))) return DONE;
    return tw_cli_fail(FAILED, "%s: %s", r->sim.path, tw_error(w));
}

static outcome open_outputs(run *r, const options *given) {
    if (tw_cli_open_output(&r->plot_file, "--plot", given->plot) != DONE) return BAD_INPUT;
    if (tw_cli_open_output(&r->trace_file, "--trace", given->trace) != DONE) return BAD_INPUT;
    if (tw_cli_replaces(&r->plot_file, given->trace))
        return tw_cli_fail(BAD_INPUT, "--plot and --trace both name %s; give each its own file", given->plot);
    if (tw_cli_replaces(&r->plot_file, given->file) || tw_cli_replaces(&r->trace_file, given->file))
        return tw_cli_fail(BAD_INPUT, "an output would replace the scenario %s; name another file", given->file);
    return given->plot ? tw_cli_start_history(&r->sim, &r->history) : DONE;
}

static outcome finish_output(output *file, const options *given) {
    if (!file->file) return DONE;
    if (tw_cli_finish_output(file) != DONE) return FAILED;
    if (given->json) return DONE;
    fputs("Wrote ", stderr);
    tw_cli_write_text(stderr, file->path, AS_PLAIN);
    fputc('\n', stderr);
    return DONE;
}

static outcome perform(run *r, const options *given) {
    tw_set_profiling(r->sim.world, given->profile);
    if (given->trace) tw_cli_trace_start(&r->trace, r->trace_file.file, &r->sim);
    outcome result = step_all(r);
    if (given->trace) tw_cli_trace_end(&r->trace, r->sim.world);
    if (given->plot) tw_cli_write_plot(r->plot_file.file, r->history, &r->sim);

    /* The files come first, since a closed pipe on standard output ends the process. */
    outcome plotted = finish_output(&r->plot_file, given), traced = finish_output(&r->trace_file, given);
    if (result != DONE) return result;
    tw_cli_print_summary(&r->sim, &r->result, given);
    if (r->result.interrupted)
        return tw_cli_fail(FAILED, "interrupted after %s of %s ticks", tw_cli_count(r->result.ticks).text,
                           tw_cli_count(r->sim.ticks).text);
    return plotted != DONE ? plotted : traced;
}

outcome tw_cli_run(const options *given) {
    run r = {0};
    outcome result = tw_cli_set_up(given, &r.sim);
    if (result == DONE) {
        catch_interrupts();
        result = open_outputs(&r, given);
    }
    if (result == DONE) result = perform(&r, given);
    tw_cli_close_output(&r.plot_file);
    tw_cli_close_output(&r.trace_file);
    free(r.history);
    tw_world_free(r.sim.world);
    return result;
}
