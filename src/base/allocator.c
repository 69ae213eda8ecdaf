/* The default allocator. On Linux a large block is mapped on huge pages, which spares random access its TLB misses and
 * fresh memory most of its faults, and it grows by remapping, so that no tick stalls on copying a column.
 * A world of many middling blocks, as a split one is, packs those into slabs on huge pages too. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "base/memory.h"

#include "base/bits.h"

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

#define SLAB_BYTES (4 * HUGE_PAGE)
#define PACKED_FROM 8192
#define GRAIN (17 * TW_ALIGNMENT) /* an odd number of cache lines, so that blocks start in different sets */
#define GRAINS ((int64_t)(SLAB_BYTES / GRAIN) - 1)

/* It fills its slab's first grain. */
typedef struct Slab {
    struct Slab *next;
    int64_t used, too_many; /* grains; and a number of them for which it is known to have no place */
    uint64_t taken[(GRAINS + 63) / 64];
} Slab;
_Static_assert(sizeof(Slab) <= GRAIN, "a slab's header fits its first grain");

static int64_t grains_for(size_t size) { return (int64_t)((size + GRAIN - 1) / GRAIN); }

/* The first place that fits, or NULL. */
static void *take_from(Slab *slab, int64_t grains) {
    for (int64_t at = 0, first = 0; grains < slab->too_many && at < GRAINS; at++) {
        if (slab->taken[at / 64] == UINT64_MAX) at |= 63;
        if (bit_get(slab->taken, at)) first = at + 1;
        if (at + 1 - first < grains) continue;
        bits_fill(slab->taken, first, at + 1, true);
        slab->used += grains;
        return (char *)slab + (first + 1) * GRAIN;
    }
    slab->too_many = MIN(slab->too_many, grains);
    return NULL;
}

static void *take_packed(Memory *memory, size_t size) {
    void *block = NULL;
    for (Slab *slab = memory->slabs; slab && !block; slab = slab->next) block = take_from(slab, grains_for(size));
    Slab *slab = block ? NULL : (Slab *)(void *)map_aligned(SLAB_BYTES);
    if (!slab) return block;
    slab->next = memory->slabs;
    slab->too_many = INT64_MAX;
    return take_from(memory->slabs = slab, grains_for(size));
}

/* False if it is in no slab. */
static bool give_back_packed(Memory *memory, const char *block, size_t size) {
    Slab **link = &memory->slabs, *slab;
    while ((slab = *link) && (uintptr_t)block - (uintptr_t)slab >= SLAB_BYTES) link = &slab->next;
    if (!slab) return false;
    const int64_t first = (block - (const char *)slab) / GRAIN - 1;
    bits_fill(slab->taken, first, first + grains_for(size), false);
    slab->too_many = INT64_MAX;
    if ((slab->used -= grains_for(size))) return true;
    *link = slab->next;
    munmap(slab, SLAB_BYTES);
    return true;
}

static void *take(Memory *memory, size_t size) {
    if (size < MAPPED_FROM)
        return memory->packs && size >= PACKED_FROM && memory->bytes > (int64_t)SLAB_BYTES ? take_packed(memory, size)
                                                                                           : heap_alloc(size);
    char *start = map_aligned(mapped_length(size));
    return start ? start + (uint64_t)memory->allocations * OFFSET_STEP % OFFSET_RANGE : NULL;
}

static void give_back(Memory *memory, void *block, size_t size) {
    if (size >= MAPPED_FROM) munmap((char *)block - offset_of(block), mapped_length(size));
    else if (size < PACKED_FROM || !give_back_packed(memory, block, size)) heap_free(block);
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
static void *take(Memory *memory, size_t size) {
    (void)memory;
    return heap_alloc(size);
}

static void give_back(Memory *memory, void *block, size_t size) {
    (void)memory;
    (void)size;
    heap_free(block);
}

static void *remap(void *block, size_t old_size, size_t new_size) { return old_size == new_size ? block : NULL; }
#endif

void *tw_system_resize(Memory *memory, void *block, size_t old_size, size_t new_size) {
    void *result = NULL;
    if (new_size) {
        if (block && (result = remap(block, old_size, new_size))) return result;
        if (!(result = take(memory, new_size))) return NULL;
        if (block) memcpy(result, block, MIN(old_size, new_size));
    }
    if (block) give_back(memory, block, old_size);
    return result;
}
