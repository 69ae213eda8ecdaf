/* The workloads of the Tickwork contestant on a directed network. The count is of edges, four to a node. */
#ifndef BENCH_NETWORK_WORKLOADS_H
#define BENCH_NETWORK_WORKLOADS_H

#include "harness.h"

void run_network_sum(Job *job);
void run_network_edit(Job *job);
void run_network_build(Job *job);

#endif
