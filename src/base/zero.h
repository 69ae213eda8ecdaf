/* Zeroing a large block without filling memory. */
#ifndef TW_ZERO_H
#define TW_ZERO_H

#include "base/memory.h"

/* Zeroes the start of a block of that Memory. On Linux with the default allocator, the whole pages of a large one go
 * back to the system, and so take no memory until they are written. */
void tw_memory_zero(const Memory *memory, void *block, size_t size);

#endif
