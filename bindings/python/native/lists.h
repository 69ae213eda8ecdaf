/* The lists of many entities, through a ref to one list field. `size` is the bytes of an element. */
#ifndef TICKWORK_PYTHON_LISTS_H
#define TICKWORK_PYTHON_LISTS_H

#include <tickwork/ref.h>

/* tw_ref_length for each. */
void tw_py_list_lengths(tw_ref ref, int64_t count, const tw_entity *entities, int64_t *lengths);
/* Copies each list to its place among `elements`. An entity whose offsets leave no room is skipped. */
tw_status tw_py_read_lists(tw_ref ref, int64_t count, const tw_entity *entities, const int64_t *offsets, void *elements,
                           size_t size);
/* tw_ref_assign for each, up to the first failure. */
tw_status tw_py_assign_lists(tw_ref ref, int64_t count, const tw_entity *entities, const tw_lists *lists, size_t size);

#endif
