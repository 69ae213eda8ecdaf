/* On x86-64 the build compiles this file with -mavx2. */
#include "base/hash_block.h"

uint64_t tw_hash_block_avx2(tw_type type, const void *values, size_t size) { return hash_block(type, values, size); }
