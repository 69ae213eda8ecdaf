#include "loans.h"

#include <tickwork/binding.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

tw_status tw_py_lend(tw_batch *b, tw_py_loan *loan) {
    loan->values = tw_batch_column(b, loan->name, loan->access, loan->type);
    bool in_place = tw_batch_in_place(b, loan->table, loan->index, loan->values);
    loan->in_place = in_place ? (uintptr_t)loan->values : 0;
    return tw_batch_status(b);
}

uint64_t tw_py_checksum(uintptr_t address, size_t size) {
    return XXH3_64bits((const void *)address, size); /* NOLINT(performance-no-int-to-ptr): as NumPy gives it */
}
