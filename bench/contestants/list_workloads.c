#include "list_workloads.h"

#include "ecosystem_workloads.h"

static tw_world *new_walkers(int64_t count, tw_entity *walkers) {
    tw_world *w = TW_WORLD(.threads = 1);
    tw_component(w, "path", "steps:i32[]");
    tw_table table = TW_TABLE(w, .name = "walkers", .components = "path", .capacity = count);
    check(w, tw_spawn_many(w, table, count, TW_NO_LAYOUT, NULL, walkers));
    return w;
}

/* Each pass goes over all of the lists, so that they grow side by side. */
static void push_then_pop(tw_world *w, int64_t count, const tw_entity *walkers, int32_t pushes, int32_t pops,
                          uint32_t *popped) {
    tw_ref path = tw_ref_to(w, "path.steps");
    for (int32_t step = 0; step < pushes; step++)
        for (int64_t i = 0; i < count; i++) check(w, tw_ref_push(path, walkers[i], &(int32_t){element_at(i, step)}));
    for (int32_t step = 0; step < pops; step++)
        for (int64_t i = 0; i < count; i++) {
            int32_t last;
            check(w, tw_ref_pop(path, walkers[i], &last));
            *popped = folded(*popped, (uint32_t)last);
        }
}

void run_list_push_pop(Job *job) {
    tw_entity *walkers = allocate(job->count, sizeof *walkers), *handles = allocate(job->count, sizeof *handles);
    tw_world *w = new_walkers(job->count, walkers);
    const int32_t *order = shuffled(job->count);
    for (int64_t i = 0; i < job->count; i++) handles[i] = walkers[order[i]];
    uint32_t popped = 0;
    while (next_round(job)) push_then_pop(w, job->count, handles, LIST_PUSHES, LIST_PUSHES, &popped);
    answer_with(job, &popped, sizeof popped);
}

void run_list_memory(Job *job) {
    tw_entity *walkers = allocate(job->count, sizeof *walkers);
    uint32_t popped = 0;
    while (next_round(job))
        push_then_pop(new_walkers(job->count, walkers), job->count, walkers, LIST_PEAK, LIST_PEAK - LIST_LEFT, &popped);
    answer_with(job, &popped, sizeof popped);
}
