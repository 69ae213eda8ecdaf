/* Ranks that are threads of this process, and pass their messages through memory. */
#ifndef TESTS_RANKS_H
#define TESTS_RANKS_H

#include <tickwork/tickwork.h>

#define MOST_TEST_RANKS 16

/* It runs on a thread of its own, so it must not use cmocka's assertions. */
typedef void rank_fn(const tw_ranks *ranks, void *context);

/* Calls `run` for each of `count` ranks at once, and returns how many messages were never received. */
int run_on_ranks(int32_t count, rank_fn *run, void *context);

#endif
