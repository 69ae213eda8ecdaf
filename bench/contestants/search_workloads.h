/* The workloads of the Tickwork contestant that search a grid: each point finds its nearest other, however far. */
#ifndef BENCH_SEARCH_WORKLOADS_H
#define BENCH_SEARCH_WORKLOADS_H

#include "harness.h"

void run_search_all(Job *job);
/* Only among the points of one layer, which has that share of them. */
void run_search_tenth(Job *job);
void run_search_hundredth(Job *job);

#endif
