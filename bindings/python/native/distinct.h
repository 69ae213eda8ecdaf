/* Finding the different items of an array without sorting it. */
#ifndef TICKWORK_PYTHON_DISTINCT_H
#define TICKWORK_PYTHON_DISTINCT_H

#include <stddef.h>
#include <stdint.h>

/* Numbers the different items of `width` bytes in the order that they first come, and returns how many there are, or -1
 * if memory runs out. `firsts` has room for `count`, and gets the index of the first of each. Unless it is NULL,
 * `numbers` gets each item's number. */
int64_t tw_py_distinct(int64_t count, size_t width, const void *items, int64_t *firsts, int64_t *numbers);

#endif
