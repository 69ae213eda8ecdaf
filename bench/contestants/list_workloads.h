/* The workloads of the Tickwork contestant that push onto list fields and pop from them. */
#ifndef BENCH_LIST_WORKLOADS_H
#define BENCH_LIST_WORKLOADS_H

#include "harness.h"

void run_list_push_pop(Job *job);
void run_list_memory(Job *job);

#endif
