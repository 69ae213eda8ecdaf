/* The workload of the Tickwork contestant in which a Lua model is edited as it runs. */
#ifndef BENCH_RELOAD_WORKLOADS_H
#define BENCH_RELOAD_WORKLOADS_H

#include "harness.h"

void run_reload_lua(Job *job);

#endif
