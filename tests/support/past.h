/* What the tests of snapshots and files share: villages on a disk in memory, and a host that meddles with them. */
#ifndef TESTS_PAST_H
#define TESTS_PAST_H

#include "disk.h"
#include "fixture.h"
#include "village.h"

/* A disk, and the worlds that use it. They are freed after the test, which fails on a leak or a file left open. */
typedef struct stage {
    void (*run)(struct stage *s);
    test_disk disk;
    test_allocator allocator;
    tw_world *worlds[32];
} stage;

void stage_run(void **state);
int stage_tear_down(void **state);
/* An entry for a list of cmocka tests, from a `void test(stage *s)`. */
#define STAGE_TEST(test)                                                                                               \
    {                                                                                                                  \
#test, stage_run, NULL, stage_tear_down, &(stage) { .run = (test) }                                            \
    }

tw_world *new_world(stage *s);
tw_world *new_village(stage *s, int64_t people);
tw_world *new_town(stage *s, int64_t people);
void free_world(stage *s, tw_world *w);
/* The caller closes it. */
tw_file *open_file(tw_world *w, const char *path);

enum { HOST_CALL_KINDS = 21 };
/* Changes a village by one kind of call, with arguments that `dice` picks. A full table is no failure. */
tw_status host_call(tw_world *w, int kind, uint64_t dice);
enum { TOWN_CALL_KINDS = 10 };
/* The same for what a town has besides. */
tw_status town_call(tw_world *w, int kind, uint64_t dice);
/* A few such calls, or none, that depend on `seed` and the tick alone. */
void meddle(tw_world *w, uint64_t seed);
/* Meddles and steps until that tick. Unless `hashes` is NULL, it gets the hash after each step, by tick. */
void play_until(tw_world *w, int64_t tick, uint64_t seed, uint64_t *hashes);

#endif
