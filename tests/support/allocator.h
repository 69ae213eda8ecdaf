/* A host allocator that counts, refuses on request, and checks the world's side of the tw_resize_fn contract.
 * New memory is filled with junk and a resized block always moves, so that relying on either shows. */
#ifndef TESTS_ALLOCATOR_H
#define TESTS_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct test_allocator {
    int64_t bytes, blocks; /* held now */
    int64_t requests;      /* calls that asked for more, other than while paused */
    int64_t refuse_at;     /* the request to refuse, counted from 1; 0 for none */
    bool keep_refusing;    /* ... and every one after it */
    bool paused;           /* neither count nor refuse: for the test's own look at the world */
    int64_t refusals;
    size_t largest;      /* the largest block that was asked for */
    int64_t wrong_sizes; /* calls whose old_size was not the block's */
} test_allocator;

/* A tw_resize_fn whose context is a test_allocator. */
void *test_resize(void *context, void *block, size_t old_size, size_t new_size);
void expect_all_freed(const test_allocator *allocator);

#endif
