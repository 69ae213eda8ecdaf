/* The workloads of the Tickwork contestant that run the built-in ecosystem. */
#ifndef BENCH_ECOSYSTEM_WORKLOADS_H
#define BENCH_ECOSYSTEM_WORKLOADS_H

#include "harness.h"

#include <tickwork/tickwork.h>

TW_INLINE void check(const tw_world *w, tw_status status) {
    if (status != TW_OK) fail(tw_error(w));
}

/* The ecosystem at tick 0, with the job's number of creatures. */
tw_world *new_meadow(const Job *job);
void answer_with_hash(Job *job, tw_world *w);

void run_ecosystem(Job *job);
/* Split as scenarios/million.lua is. `ranks` may be NULL. */
void run_ecosystem_split(Job *job);
void run_ecosystem_on_ranks(Job *job, const tw_ranks *ranks);
/* The same creatures and food, in the middle of a world of 10,000 times the area. */
void run_ecosystem_patch(Job *job);

#endif
