/* The branching rule of python_branching.py, as a row system in C. */
#ifndef BENCH_BRANCHING_WORKLOADS_H
#define BENCH_BRANCHING_WORKLOADS_H

#include "harness.h"

void run_branching(Job *job);

#endif
