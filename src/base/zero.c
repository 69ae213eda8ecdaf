/* See zero.h. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "base/zero.h"

#include <string.h>

#if defined(__linux__)
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* A host's allocator may hand out a mapped file, whose pages would come back as they were. */
void tw_memory_zero(const Memory *memory, void *block, size_t size) {
    char *bytes = block;
    size_t lead = MIN((0 - (uintptr_t)block) & (HUGE_PAGE - 1), size), pages = (size - lead) & ~(HUGE_PAGE - 1);
    if (memory->resize || (pages && madvise(bytes + lead, pages, MADV_DONTNEED) != 0)) pages = 0;
    memset(bytes, 0, lead);
    memset(bytes + lead + pages, 0, size - lead - pages);
}
#else
void tw_memory_zero(const Memory *memory, void *block, size_t size) {
    (void)memory;
    memset(block, 0, size);
}
#endif
