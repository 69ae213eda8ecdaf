/* The workloads of the Tickwork contestant on a large map, of which a hundred tiles change in each tick. In those with
 * `lua` in their names, each tile holds a Lua table. */
#ifndef BENCH_STILL_WORKLOADS_H
#define BENCH_STILL_WORKLOADS_H

#include "harness.h"

/* These report "state" and "held": the bytes in use before any tick is kept, and at the end. */
void run_still_kept_ticks(Job *job);
void run_still_lua_kept_ticks(Job *job);
void run_still_snapshots(Job *job);
void run_still_lua_snapshots(Job *job);
/* These report "first", the time of the first hash or keyframe, which goes through the whole state. */
void run_still_hashes(Job *job);
void run_still_lua_hashes(Job *job);
void run_still_keyframes(Job *job);

#endif
