/* What every contestant shares: the command line, the clock and the answer.
 *
 * A contestant is a program that runs one workload and prints one line of JSON. The harness decides how many rounds
 * that takes and what the time is divided by, so contestants cannot differ in either. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "rules.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Job {
    int64_t count; /* entities */
    int32_t threads;
    int64_t rounds;
    int64_t round;   /* the one that is running, from 0 */
    int32_t percent; /* of the entities, that a filter matches */
} Job;

/* `name` is a workload of harness.c, and then ":idiom" if the contestant has several ways to do it. */
typedef struct Entry {
    const char *name;
    void (*run)(Job *job);
} Entry;

/* The whole of a contestant's main. `entries` ends with a null name. */
int run_contestant(int argc, char **argv, const Entry *entries);

/* Only the body of `while (next_round(job))` is measured. */
bool next_round(Job *job);
/* Leaves out the rest of this round, in a workload whose rounds are whole runs of a model. */
void stop_clock(Job *job);

/* Adds the values of one entity to the answer. The order of the calls does not matter. */
void answer_with(Job *job, const void *values, size_t bytes);
/* Prints a further member beside "figure". */
void report(Job *job, const char *name, double value);
/* Ends the process with this message. */
__attribute__((noreturn, cold)) void fail(const char *message);
RULE void require(bool holds, const char *message) {
    if (!holds) fail(message);
}

/* Zeroed and resident memory, which lasts until the process ends. */
void *allocate(int64_t count, size_t size);
/* The numbers below `count` in a seeded random order. */
const int32_t *shuffled(int64_t count);
int64_t now_ns(void);

#ifdef __cplusplus
}
#endif
#endif
