/* The ways to run a world that must all give the same bits. */
#ifndef TESTS_CONFIGURATIONS_H
#define TESTS_CONFIGURATIONS_H

#include <tickwork/tickwork.h>

/* A tw_run_tasks_fn that runs the last task first, on the calling thread. A context, if any, is an int64_t that counts
 * the tasks. */
void run_tasks_in_reverse(void *context, tw_task_fn *task, void *task_context, int32_t count);

#define CONFIGURATIONS_SEED 2024

/* Defines a model in the new world `w`, runs it and asserts what it likes. */
typedef void test_scenario_fn(tw_world *w, const void *context);

/* Runs the scenario on 1, 2, 3 and 8 threads, on each instruction set that the processor has, in checked mode and under
 * the reverse runner. Fails unless all leave the same hash, and returns it. */
uint64_t expect_one_hash(test_scenario_fn *scenario, const void *context);

#endif
