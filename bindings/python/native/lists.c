#include "lists.h"

void tw_py_list_lengths(tw_ref ref, int64_t count, const tw_entity *entities, int64_t *lengths) {
    for (int64_t i = 0; i < count; i++) lengths[i] = tw_ref_length(ref, entities[i]);
}

tw_status tw_py_read_lists(tw_ref ref, int64_t count, const tw_entity *entities, const int64_t *offsets, void *elements,
                           size_t size) {
    tw_status status = TW_OK;
    for (int64_t i = 0; i < count && status == TW_OK; i++) {
        int64_t length = offsets[i + 1] - offsets[i];
        if (length)
            status = tw_ref_read_list(ref, entities[i], 0, length, (char *)elements + (size_t)offsets[i] * size, size);
    }
    return status;
}

tw_status tw_py_assign_lists(tw_ref ref, int64_t count, const tw_entity *entities, const tw_lists *lists, size_t size) {
    tw_status status = TW_OK;
    for (int64_t i = 0; i < count && status == TW_OK; i++) {
        const char *first = (const char *)lists->elements + (size_t)lists->offsets[i] * size;
        status = tw_ref_splice(ref, entities[i], 0, TW_LIST_END, NULL, lists->offsets[i + 1] - lists->offsets[i], first,
                               size);
    }
    return status;
}
