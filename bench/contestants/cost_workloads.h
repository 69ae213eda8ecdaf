/* The workloads of the Tickwork contestant whose cost for each operation must not grow with their number. */
#ifndef BENCH_COST_WORKLOADS_H
#define BENCH_COST_WORKLOADS_H

#include "harness.h"

void run_recorded_destroys_pipes(Job *job);
void run_recorded_destroys_lua(Job *job);
void run_nearest_diagonal(Job *job);
void run_nearest_ring(Job *job);
void run_forget_ticks(Job *job);
void run_evicting_spawns(Job *job);
void run_log_hashes(Job *job);
/* One more column for a table that has 2, or 64. */
void run_extend_narrow(Job *job);
void run_extend_wide(Job *job);
/* These report "held", the bytes that the world holds at the end; the last also "saved", those of its save. */
void run_repeated_layouts(Job *job);
void run_repeated_notes(Job *job);
void run_passing_symbols(Job *job);

#endif
