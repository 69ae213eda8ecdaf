#include "colony_workloads.h"

#include "ecosystem_workloads.h"

#include <math.h>
#include <scenario.h>

enum { KEPT_TICKS = 8, TILES_EACH = 16, WARM_UP_TICKS = 600 };

/* scenarios/colony.lua at the job's size, once it has buildings and corpses. */
static tw_world *new_colony(const Job *job) {
    const tw_setting settings[] = {{.key = "colonists.count", .number = (double)job->count},
                                   {.key = "map.side", .number = ceil(sqrt(TILES_EACH * (double)job->count))}};
    const request wanted = {.file = SCENARIOS "/colony.lua",
                            .settings = settings,
                            .settings_count = 2,
                            .ticks = -1,
                            .seed = -1,
                            .threads = job->threads};
    simulation *sim = allocate(1, sizeof *sim);
    if (tw_scenario_set_up(&wanted, sim) != TW_OK) fail(sim->error);
    check(sim->world, tw_keep_ticks(sim->world, KEPT_TICKS));
    check(sim->world, tw_step(sim->world, WARM_UP_TICKS));
    return sim->world;
}

static void play(Job *job, int64_t ticks_back) {
    tw_world *w = new_colony(job);
    int64_t slowest = 0;
    while (next_round(job)) {
        const int64_t start = now_ns();
        if (ticks_back) check(w, tw_rollback(w, tw_tick(w) - ticks_back));
        check(w, tw_step(w, ticks_back + 1));
        require(tw_hash(w) != 0, "the colony has no hash");
        const int64_t took = now_ns() - start;
        if (took > slowest) slowest = took;
    }
    report(job, "slowest_frame", (double)slowest);
    report(job, "buildings", (double)tw_rows(w, tw_find_table(w, "buildings")));
    answer_with_hash(job, w);
}

void run_colony(Job *job) { play(job, 0); }
void run_colony_rollback(Job *job) { play(job, KEPT_TICKS); }
