/* The workloads of the Tickwork contestant that keep the ecosystem's past: in memory, and in files under TMPDIR. */
#ifndef BENCH_HISTORY_WORKLOADS_H
#define BENCH_HISTORY_WORKLOADS_H

#include "harness.h"

typedef struct Path {
    char text[4096];
} Path;

/* A new, empty file, which the caller removes. */
Path scratch_file(void);
double file_bytes(const Path *path);

void run_snapshot_take(Job *job);
void run_snapshot_restore(Job *job);
/* memcpy of as many bytes as the state has. */
void run_snapshot_memcpy(Job *job);
void run_rollback(Job *job);
void run_recorded(Job *job);
void run_save(Job *job);
void run_load(Job *job);
/* For the NumPy contestant: writes each column of the world that run_save saves to the current folder, as raw values in
 * a file named table-column.type. */
void run_columns(Job *job);

#endif
