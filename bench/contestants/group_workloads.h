/* The workloads of the Tickwork contestant that reduce over groups, and change them. */
#ifndef BENCH_GROUP_WORKLOADS_H
#define BENCH_GROUP_WORKLOADS_H

#include "harness.h"

void run_group_sums(Job *job);
void run_group_changes(Job *job);

#endif
