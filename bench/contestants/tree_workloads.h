/* The workloads of the Tickwork contestant that walk a tree. */
#ifndef BENCH_TREE_WORKLOADS_H
#define BENCH_TREE_WORKLOADS_H

#include "harness.h"

void run_tree(Job *job);
void run_reparent(Job *job);
/* The library's 3D transforms, while the root moves or while one leaf does. */
void run_transforms_root(Job *job);
void run_transforms_leaf(Job *job);

#endif
