/* The workloads of the Tickwork contestant that read design data from Lua tables: by the cache, and by Lua's API. */
#ifndef BENCH_CONFIG_WORKLOADS_H
#define BENCH_CONFIG_WORKLOADS_H

#include "harness.h"

void run_config_cached(Job *job);
void run_config_getfield(Job *job);
void run_prototype_cached(Job *job);
void run_prototype_getfield(Job *job);

#endif
