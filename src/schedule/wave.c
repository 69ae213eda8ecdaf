/* Running a wave: on this thread, or cut into tasks if it took long enough when it was last measured. */
#include "schedule/call.h"

/* A wave that is too small to split reads the clock only this seldom. It is prime, so as not to beat with a model. */
#define RUNS_PER_MEASURE 31

static void perform(tw_world *w, Task *task) {
    Runner *runner = w->tasks.running ? tw_runner_take(w) : w->schedule->own_runner;
    task->span = (tw_span){task->chain->name, w->tick, tw_thread_id(), tw_now_ns(), 0};
    if (runner) {
        tw_runner_set_rate(runner, task->chain->steps.items->system->desc.every);
        tw_chain_run(runner, task->chain, task->part, task->parts);
        if (w->tasks.running) tw_runner_give_back(runner);
    } else {
        tw_raise_in(w, task->chain->steps.items->job, 0, TW_ERR_MEMORY, ": out of memory");
    }
    task->span.end_ns = tw_now_ns();
}

/* Any system may read any table's records, to find an entity that has moved. So one that changes them runs before the
 * others of its wave start. */
static bool runs_first(const Task *task) { return task->chain->steps.items->system->plan.changes_records; }

static void run_task(void *context, int32_t index) {
    tw_world *w = context;
    Task *task = &w->schedule->tasks.items[index];
    if (!runs_first(task)) perform(w, task);
}

static void set_parts(const Chain *chain, int32_t parts) {
    EACH (const Step, step, &chain->steps) step->job->parts = parts;
}

/* Gives each chain a number of parts in proportion to its time. Returns false if memory runs out. */
static bool list_tasks(tw_world *w, Wave *wave, bool *split) {
    Schedule *schedule = w->schedule;
    int64_t total = 0;
    EACH (Chain, chain, &wave->chains) {
        if (chain->nanoseconds < 0) chain->nanoseconds = chain->table ? chain->table->count * chain->steps.count : 0;
        total += chain->nanoseconds;
    }
    *split = tasks_split(&w->tasks, total);
    schedule->tasks.count = 0;
    EACH (Chain, chain, &wave->chains) {
        int64_t most = schedule->plan.max_parts, units = tw_chain_prepare(chain), parts = 1;
        if (*split)
            parts = w->tasks.always_split ? most : MAX((most * chain->nanoseconds + total / 2) / MAX(total, 1), 1);
        parts = MIN(parts, units);
        set_parts(chain, (int32_t)MAX(parts, 1));
        chain->nanoseconds = 0;
        for (int32_t part = 0; part < parts; part++)
            if (!VEC_PUSH(&w->memory, &schedule->tasks, (Task){.chain = chain, .part = part, .parts = (int32_t)parts}))
                return false;
    }
    return true;
}

static NOINLINE void run_measured(tw_world *w, Wave *wave) {
    Schedule *schedule = w->schedule;
    bool split;
    if (!list_tasks(w, wave, &split)) {
        tw_raise_in(w, wave->chains.items->steps.items->job, 0, TW_ERR_MEMORY, ": out of memory");
        return;
    }
    EACH (Task, task, &schedule->tasks)
        if (runs_first(task)) perform(w, task);
    tw_tasks_run(&w->tasks, split, run_task, w, (int32_t)schedule->tasks.count);
    int64_t total = 0;
    EACH (const Task, task, &schedule->tasks) {
        task->chain->nanoseconds += task->span.end_ns - task->span.start_ns;
        total += task->span.end_ns - task->span.start_ns;
        if (schedule->trace) schedule->trace(schedule->trace_context, &task->span);
    }
    wave->unmeasured = split || tasks_split(&w->tasks, total) ? 0 : RUNS_PER_MEASURE;
}

void tw_run_wave(tw_world *w, Wave *wave) {
    EACH (System *, system, &wave->systems)
        (*system)->random = random_stream(w->info.seed, w->tick, (*system)->name_hash);
    if (UNLIKELY(w->schedule->trace) || (w->tasks.threads > 1 && wave->unmeasured-- <= 0)) {
        run_measured(w, wave);
        return;
    }
    Runner *runner = w->schedule->own_runner;
    tw_runner_set_rate(runner, wave->systems.items[0]->desc.every);
    EACH (Chain, chain, &wave->chains)
        if (tw_chain_prepare(chain)) tw_chain_run(runner, chain, 0, 1);
}
