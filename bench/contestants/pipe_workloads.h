/* The workloads of the Tickwork contestant that run pipe networks. An entity is one pipe. */
#ifndef BENCH_PIPE_WORKLOADS_H
#define BENCH_PIPE_WORKLOADS_H

#include "harness.h"

void run_pipes_line(Job *job);
void run_pipes_grid(Job *job);
void run_pipes_lines(Job *job);
void run_pipes_rest(Job *job);
void run_pipes_edit_line(Job *job);
void run_pipes_edit_grid(Job *job);
void run_pipes_reversal_line(Job *job);
void run_pipes_reversal_grid(Job *job);
void run_pipes_levels_read(Job *job);
void run_pipes_levels_copy(Job *job);

#endif
