#include "timer_workloads.h"

#include "ecosystem_workloads.h"

#define BUSY 100           /* timers that are due in every tick, beside those that wait */
#define FAR_OFF 2000000000 /* a tick that no run reaches */
#define KEPT_TICKS 8

typedef struct Sleepers {
    int64_t period, woken;
} Sleepers;

static void wake(tw_batch *b) {
    Sleepers *sleepers = b->context;
    tw_timers *alarms = tw_write_timers(b, "alarms");
    for (tw_entity e; !tw_is_null(e = tw_timers_due(alarms)); sleepers->woken++)
        tw_timers_set(alarms, e, b->tick + sleepers->period);
}

/* The first `busy` entities wake once in each period, in turns. The next `waiting` never do. */
static void run(Job *job, int64_t busy, int64_t period, int64_t waiting, bool keeps) {
    Sleepers sleepers = {period, 0};
    int64_t count = job->count + BUSY;
    tw_entity *entities = allocate(count, sizeof *entities);
    tw_world *w = TW_WORLD(.threads = 1);
    tw_table table = TW_TABLE(w, .name = "sleepers", .capacity = count);
    tw_timers *alarms = TW_TIMERS(w, .name = "alarms", .table = "sleepers");
    TW_SYSTEM(w, .name = "wake", .run = wake, .context = &sleepers, .kind = TW_TABLE_SYSTEM, .writes = "alarms");
    check(w, tw_spawn_many(w, table, count, TW_NO_LAYOUT, NULL, entities));
    const int32_t *order = shuffled(count);
    for (int64_t i = 0; i < busy + waiting; i++)
        check(w, tw_timers_set(alarms, entities[order[i]], i < busy ? i % period : FAR_OFF + i % 1000));
    if (keeps) check(w, tw_keep_ticks(w, KEPT_TICKS));
    while (next_round(job)) check(w, tw_step(w, 1));
    answer_with(job, &sleepers.woken, sizeof sleepers.woken);
}

void run_timers_alone(Job *job) { run(job, BUSY, 1, 0, false); }
void run_timers_waiting(Job *job) { run(job, BUSY, 1, job->count, false); }
void run_timers_kept_alone(Job *job) { run(job, BUSY, 1, 0, true); }
void run_timers_kept_waiting(Job *job) { run(job, BUSY, 1, job->count, true); }
/* A hundredth of them in each tick. */
void run_timers_due(Job *job) { run(job, job->count, 100, 0, false); }
