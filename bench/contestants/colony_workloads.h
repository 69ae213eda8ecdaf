/* The workloads of the Tickwork contestant that run the built-in colony, with ticks kept for rollback. */
#ifndef BENCH_COLONY_WORKLOADS_H
#define BENCH_COLONY_WORKLOADS_H

#include "harness.h"

/* A frame is a tick and its hash. */
void run_colony(Job *job);
/* Every frame first goes back 8 ticks and runs them again, as if the other player's input always came that late. */
void run_colony_rollback(Job *job);

#endif
