/* Runners, and the beginning and end of a call. */
#include "schedule/call.h"

Runner *tw_runner_take(tw_world *w) {
    Schedule *schedule = w->schedule;
    lock_take(&schedule->runner_lock);
    Runner *runner = schedule->idle_runners;
    if (runner) schedule->idle_runners = runner->next;
    lock_release(&schedule->runner_lock);
    if (runner || !(runner = memory_alloc(&w->memory, sizeof *runner))) return runner;
    memset(runner, 0, sizeof *runner);
    runner->world = w;
    runner->call.runner = runner;
    return runner;
}

void tw_runner_give_back(Runner *runner) {
    Schedule *schedule = runner->world->schedule;
    lock_take(&schedule->runner_lock);
    runner->next = schedule->idle_runners;
    schedule->idle_runners = runner;
    lock_release(&schedule->runner_lock);
}

void tw_runners_free(tw_world *w) {
    Schedule *schedule = w->schedule;
    if (schedule->own_runner) tw_runner_give_back(schedule->own_runner);
    for (Runner *runner; (runner = schedule->idle_runners);) {
        schedule->idle_runners = runner->next;
        tw_arena_free(&w->memory, &runner->scratch);
        tw_arena_free(&w->memory, &runner->lasting);
        VEC_FREE(&w->memory, &runner->loans);
        VEC_FREE(&w->memory, &runner->lookups);
        VEC_FREE(&w->memory, &runner->new_rows);
        VEC_FREE(&w->memory, &runner->holders);
        VEC_FREE(&w->memory, &runner->enums);
        tw_forget_refs(runner);
        memory_free(&w->memory, runner, sizeof *runner);
    }
}

void tw_runner_set_rate(Runner *runner, int64_t every) {
    const tw_world *w = runner->world;
    tw_batch *b = &runner->call.batch;
    b->tick = w->tick;
    b->time = (double)w->tick / w->info.hz;
    b->dt64 = (double)every / w->info.hz;
    b->dt = (float)b->dt64;
    b->isa = w->info.isa;
}

void tw_call(Runner *runner, const Step *step, View view) {
    tw_world *w = runner->world;
    Call *call = &runner->call;
    const Job *job = step->job;
    if (UNLIKELY(has_failure(w->schedule)) && tw_is_overtaken(w, job, view.first)) return;
    int64_t start = UNLIKELY(w->info.profiling) ? tw_now_ns() : 0;
    aim_call(call, step);
    if (!is_range(&view)) call->slots = tw_no_slots;
    call->view = view;
    call->batch.first = view.first;
    call->batch.count = view.count;
    call->batch.table = job->table ? job->table->info.table : (tw_table){0};
    step->system->desc.run(&call->batch);
    if (runner->dirty) tw_end_call(runner);
    if (UNLIKELY(start)) tw_profile_add(step->system, view.count, view.count * job->row_bytes, tw_now_ns() - start);
}

void tw_call_alone(tw_world *w, System *system, Table *table) {
    Job job = {.system = system, .table = table, .table_hash = name_hash_of(table)};
    Runner *runner = tw_runner_take(w);
    if (!runner) {
        tw_raise_in(w, &job, 0, TW_ERR_MEMORY, ": out of memory");
        return;
    }
    system->random = random_stream(w->info.seed, w->tick, system->name_hash);
    tw_runner_set_rate(runner, 1);
    tw_call(runner, &(Step){.system = system, .job = &job}, table ? whole_of(table) : (View){0});
    tw_runner_give_back(runner);
}

void tw_end_call(Runner *runner) {
    if (runner->refs.lent) tw_take_back_refs(runner);
    tw_return_loans(runner, &runner->loans);
    if (UNLIKELY(runner->enums.count)) tw_check_enums_now(runner);
    runner->new_rows.count = 0;
    runner->call.keys = NULL;
    arena_reset(&runner->scratch);
    if (UNLIKELY(runner->decoys)) tw_decoys_free(runner);
    runner->dirty = false;
}

void tw_end_part(Runner *runner) {
    tw_return_loans(runner, &runner->lookups);
    arena_reset(&runner->lasting);
}

void *tw_scratch(tw_batch *b, size_t bytes) {
    Runner *runner = call_of(b)->runner;
    runner->dirty = true;
    void *block = tw_arena_take(&runner->world->memory, &runner->scratch, bytes, TW_ALIGNMENT);
    if (UNLIKELY(!block)) tw_raise(b, TW_ERR_MEMORY, ": out of memory for %zu bytes of scratch", bytes);
    return block;
}

int64_t tw_select(const tw_batch *b, int64_t count, const bool *mask, tw_row *indices) {
    const Kernels *kernels = &((const Call *)b)->runner->world->kernels;
    uint64_t bits[PAGE_WORDS];
    int64_t found = 0, at = 0;
    for (int64_t words; (words = MIN((count - at) / 64, PAGE_WORDS)) > 0; at += words * 64) {
        kernels->bools_to_bits(bits, mask + at, words);
        found += kernels->list_bits(indices + found, bits, words, (tw_row)at);
    }
    for (; at < count; at++) {
        indices[found] = (tw_row)at;
        found += ((const unsigned char *)mask)[at] != 0; /* as the kernels read it */
    }
    return found;
}

int32_t tw_parallel_width(const tw_batch *b) {
    const Tasks *tasks = &((const Call *)b)->runner->world->tasks;
    return tasks->running ? 1 : tasks->threads;
}

void tw_parallel(tw_batch *b, tw_task_fn *task, void *context, int32_t count) {
    if (task) tw_tasks_run(&call_of(b)->runner->world->tasks, tw_parallel_width(b) > 1, task, context, count);
    else tw_raise(b, TW_ERR_INVALID, " gave tw_parallel no task");
}
