/* The default allocator. On Linux a large block is mapped on huge pages, which spares random access its TLB misses and
 * fresh memory most of its faults, and it grows by remapping, so that no tick stalls on copying a column. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#if defined(_WIN32)
#include <malloc.h>
#endif

/* Sanitizers see into the heap, but not into a remapped range. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

static void *heap_alloc(size_t size) {
#if defined(_WIN32)
    return _aligned_malloc(size, TW_ALIGNMENT);
#else
    void *block = NULL;
    return posix_memalign(&block, TW_ALIGNMENT, size) == 0 ? block : NULL;
#endif
}

static void heap_free(void *block) {
#if defined(_WIN32)
    _aligned_free(block);
#else
    free(block);
#endif
}

#if defined(__linux__) && !defined(SANITIZED)
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define MAPPED_FROM ((size_t)1 << 20)
/* Columns that all began on a huge page would fight for the same cache sets, so each starts some lines further in. */
#define OFFSET_RANGE ((size_t)64 << 10)
#define OFFSET_STEP (4096 + 9 * TW_ALIGNMENT)

static size_t offset_of(const void *block) { return (uintptr_t)block & (HUGE_PAGE - 1); }
static size_t mapped_length(size_t size) { return (size + OFFSET_RANGE + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1); }

static char *map_aligned(size_t length) {
    char *start = mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL; /* NOLINT(performance-no-int-to-ptr) */
    size_t lead = (HUGE_PAGE - offset_of(start)) & (HUGE_PAGE - 1);
    if (lead) munmap(start, lead);
    munmap(start + lead + length, HUGE_PAGE - lead);
    madvise(start + lead, length, MADV_HUGEPAGE);
    return start + lead;
}

static void *take(size_t size, uint64_t serial) {
    if (size < MAPPED_FROM) return heap_alloc(size);
    char *start = map_aligned(mapped_length(size));
    return start ? start + serial * OFFSET_STEP % OFFSET_RANGE : NULL;
}

static void give_back(void *block, size_t size) {
    if (size < MAPPED_FROM) heap_free(block);
    else munmap((char *)block - offset_of(block), mapped_length(size));
}

/* NULL if the block has to be copied instead. */
static void *remap(void *block, size_t old_size, size_t new_size) {
    if (old_size < MAPPED_FROM || new_size < MAPPED_FROM) return NULL;
    size_t offset = offset_of(block), old_length = mapped_length(old_size), length = mapped_length(new_size);
    if (length == old_length) return block;
    char *start = map_aligned(length);
    if (!start) return NULL;
    if (mremap((char *)block - offset, old_length, length, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start)
        return start + offset;
    munmap(start, length);
    return NULL;
}
#else
static void *take(size_t size, uint64_t serial) {
    (void)serial;
    return heap_alloc(size);
}

static void give_back(void *block, size_t size) {
    (void)size;
    heap_free(block);
}

static void *remap(void *block, size_t old_size, size_t new_size) { return old_size == new_size ? block : NULL; }
#endif

void *tw_system_resize(void *block, size_t old_size, size_t new_size, uint64_t serial) {
    void *result = NULL;
    if (new_size) {
        if (block && (result = remap(block, old_size, new_size))) return result;
        if (!(result = take(new_size, serial))) return NULL;
        if (block) memcpy(result, block, MIN(old_size, new_size));
    }
    if (block) give_back(block, old_size);
    return result;
}
