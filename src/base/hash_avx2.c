/* On x86-64 the build compiles this file with -mavx2. */
#include "base/hash_values.h"

uint64_t tw_hash_values_avx2(tw_type type, const void *values, int64_t count) {
    return hash_values(type, values, count);
}
