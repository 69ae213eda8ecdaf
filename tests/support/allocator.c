/* See allocator.h. A header just below each block holds its size and the pointer that malloc gave. */
#include "allocator.h"

#include "expect.h"

#include <stdlib.h>

typedef struct header {
    void *start;
    size_t size;
} header;

/* More than any test needs. Sanitizers abort on a huge malloc, where the world must see a refusal. */
#define LARGEST_BLOCK ((size_t)1 << 30)

static header *header_of(void *block) { return (header *)block - 1; }

static bool refuses(test_allocator *allocator) {
    if (allocator->paused) return false;
    allocator->requests++;
    if (allocator->refuse_at == 0 || allocator->requests < allocator->refuse_at) return false;
    if (allocator->requests > allocator->refuse_at && !allocator->keep_refusing) return false;
    allocator->refusals++;
    return true;
}

static void *take(test_allocator *allocator, size_t size) {
    char *start = size <= LARGEST_BLOCK ? malloc(size + sizeof(header) + TW_ALIGNMENT) : NULL;
    if (!start) return NULL;
    char *block = start + sizeof(header);
    block += (TW_ALIGNMENT - (uintptr_t)block % TW_ALIGNMENT) % TW_ALIGNMENT;
    *header_of(block) = (header){start, size};
    allocator->bytes += (int64_t)size;
    allocator->blocks++;
    return memset(block, 0xA5, size);
}

void *test_resize(void *context, void *block, size_t old_size, size_t new_size) {
    test_allocator *allocator = context;
    size_t size = block ? header_of(block)->size : 0;
    if (size != old_size) allocator->wrong_sizes++;
    if (new_size > allocator->largest) allocator->largest = new_size;
    if (new_size > size && refuses(allocator)) return NULL;
    void *moved = new_size ? take(allocator, new_size) : NULL;
    if (!block || (new_size && !moved)) return moved;
    if (moved) memcpy(moved, block, size < new_size ? size : new_size);
    allocator->bytes -= (int64_t)size;
    allocator->blocks--;
    free(header_of(block)->start);
    return moved;
}

void expect_all_freed(const test_allocator *allocator) {
    assert_int_equal(allocator->blocks, 0);
    assert_int_equal(allocator->bytes, 0);
    assert_int_equal(allocator->wrong_sizes, 0);
}
