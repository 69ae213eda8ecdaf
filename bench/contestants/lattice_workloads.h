/* The workloads of the Tickwork contestant on a lattice. */
#ifndef BENCH_LATTICE_WORKLOADS_H
#define BENCH_LATTICE_WORKLOADS_H

#include "harness.h"

void run_lattice_step(Job *job);
void run_lattice_pick(Job *job);
void run_lattice_empty(Job *job);

/* Whole runs of the models in models/lua, set-up included. A count of 1,000 or 8,000 gives the large size. */
void run_lua_wolf_sheep(Job *job);
void run_lua_schelling(Job *job);

#endif
