/* The workloads of the Tickwork contestant in which timers wait and fall due. */
#ifndef BENCH_TIMER_WORKLOADS_H
#define BENCH_TIMER_WORKLOADS_H

#include "harness.h"

void run_timers_alone(Job *job);
void run_timers_waiting(Job *job);
void run_timers_kept_alone(Job *job);
void run_timers_kept_waiting(Job *job);
void run_timers_due(Job *job);

#endif
