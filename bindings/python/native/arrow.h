/* Data for consumers of the Arrow PyCapsule interface. It refers to no world, so it outlives any. */
#ifndef TW_PY_ARROW_H
#define TW_PY_ARROW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One Arrow array and its type. It is built by one thread, and is constant once a capsule has it. */
typedef struct tw_py_arrow tw_py_arrow;

/* `format` is Arrow's code for the type. With a `parent`, the array is its next child, and belongs to it. Otherwise the
 * caller releases it. NULL if memory runs out. */
tw_py_arrow *tw_py_arrow_new(tw_py_arrow *parent, const char *format, const char *name, int64_t length, int64_t nulls);
/* Appends a copy of one of at most three buffers; `bytes` is NULL for one that is absent. False if memory runs out. */
bool tw_py_arrow_add_buffer(tw_py_arrow *array, const void *bytes, size_t size);
/* Makes an array of integers, whose one child holds the values, into indices of those. */
void tw_py_arrow_as_dictionary(tw_py_arrow *array);
/* Any thread. */
void tw_py_arrow_release(tw_py_arrow *array);

typedef enum tw_py_capsule_kind { TW_PY_SCHEMA, TW_PY_ARRAY, TW_PY_STREAM } tw_py_capsule_kind;

/* A new PyCapsule that shares an array without a parent, or NULL with an exception. The caller holds the GIL. */
void *tw_py_arrow_capsule(tw_py_arrow *array, tw_py_capsule_kind kind);
/* A new list of the names of the fields in a PyCapsule of a schema, or NULL with an exception. It needs the GIL. */
void *tw_py_arrow_fields(void *capsule);

#endif
