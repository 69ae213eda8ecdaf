/* From NumPy's strings to an enum's codes, in one pass. */
#ifndef TICKWORK_PYTHON_ENUMS_H
#define TICKWORK_PYTHON_ENUMS_H

#include <stddef.h>
#include <stdint.h>

/* Each string and each name is `width` characters, padded with zeros. Writes each string's place among the names, of
 * which there are at most TW_MAX_ENUM. Returns `count`, or the index of the first string that is no name. */
int64_t tw_py_match_names(size_t width, int64_t count, const uint32_t *strings, int32_t name_count,
                          const uint32_t *names, uint8_t *codes);

#endif
