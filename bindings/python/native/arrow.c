/* A consumer may move any child out of an exported struct and release it later, on any thread. So each struct holds a
 * count on its own array, and only the capsules themselves touch Python. */
#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include "arrow.h"

#include "../../../modules/csv/arrow_structs.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BUFFERS 3
#define BUFFER_ALIGNMENT 64
#define NULLABLE 2 /* among a schema's flags */

#if defined(_WIN32)
#include <malloc.h>
#define allocate_buffer(size) _aligned_malloc(size, BUFFER_ALIGNMENT)
#define free_buffer _aligned_free
#else
#define allocate_buffer(size) aligned_alloc(BUFFER_ALIGNMENT, size)
#define free_buffer free
#endif

struct tw_py_arrow {
    atomic_long holders;
    int64_t length, nulls, buffer_count, child_count;
    void *buffers[MAX_BUFFERS];
    tw_py_arrow **children;
    bool dictionary;  /* its one child is exported as its dictionary */
    const char *name; /* follows the format */
    char format[];
};

tw_py_arrow *tw_py_arrow_new(tw_py_arrow *parent, const char *format, const char *name, int64_t length, int64_t nulls) {
    if (parent) {
        tw_py_arrow **children = realloc(parent->children, (size_t)(parent->child_count + 1) * sizeof(tw_py_arrow *));
        if (!children) return NULL;
        parent->children = children;
    }
    size_t format_size = strlen(format) + 1, name_size = strlen(name) + 1;
    tw_py_arrow *array = calloc(1, sizeof *array + format_size + name_size);
    if (!array) return NULL;
    atomic_init(&array->holders, 1);
    array->length = length;
    array->nulls = nulls;
    memcpy(array->format, format, format_size);
    array->name = memcpy(array->format + format_size, name, name_size);
    if (parent) parent->children[parent->child_count++] = array;
    return array;
}

bool tw_py_arrow_add_buffer(tw_py_arrow *array, const void *bytes, size_t size) {
    void *copy = NULL;
    if (bytes) {
        if (!(copy = allocate_buffer((size / BUFFER_ALIGNMENT + 1) * BUFFER_ALIGNMENT))) return false;
        memcpy(copy, bytes, size);
    }
    array->buffers[array->buffer_count++] = copy;
    return true;
}

void tw_py_arrow_as_dictionary(tw_py_arrow *array) { array->dictionary = true; }

static tw_py_arrow *hold(tw_py_arrow *array) {
    atomic_fetch_add(&array->holders, 1);
    return array;
}

void tw_py_arrow_release(tw_py_arrow *array) {
    if (atomic_fetch_sub(&array->holders, 1) > 1) return;
    for (int64_t i = 0; i < array->child_count; i++) tw_py_arrow_release(array->children[i]);
    for (int64_t i = 0; i < array->buffer_count; i++) free_buffer(array->buffers[i]);
    free(array->children);
    free(array);
}

/* One zeroed block: a pointer for each child, and then the children. */
static void *new_children(const tw_py_arrow *array, size_t size) {
    return calloc((size_t)array->child_count + 1, sizeof(void *) + size);
}

static void release_schema(ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->child_count; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    if (schema->dictionary && schema->dictionary->release) schema->dictionary->release(schema->dictionary);
    free(schema->children);
    tw_py_arrow_release(schema->source);
    schema->release = NULL;
}

static int export_schema(tw_py_arrow *array, ArrowSchema *out) {
    ArrowSchema **children = new_children(array, sizeof *out);
    if (!children) return ENOMEM;
    *out = (ArrowSchema){.format = array->format,
                         .name = array->name,
                         .flags = NULLABLE,
                         .children = children,
                         .release = release_schema,
                         .source = hold(array)};
    for (int64_t i = 0; i < array->child_count; i++, out->child_count++) {
        children[i] = (ArrowSchema *)(children + array->child_count) + i;
        if (export_schema(array->children[i], children[i]) == 0) continue;
        release_schema(out);
        return ENOMEM;
    }
    if (array->dictionary) out->dictionary = children[--out->child_count];
    return 0;
}

static void release_array(ArrowArray *array) {
    for (int64_t i = 0; i < array->child_count; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    if (array->dictionary && array->dictionary->release) array->dictionary->release(array->dictionary);
    free(array->children);
    tw_py_arrow_release(array->source);
    array->release = NULL;
}

static int export_array(tw_py_arrow *array, ArrowArray *out) {
    ArrowArray **children = new_children(array, sizeof *out);
    if (!children) return ENOMEM;
    *out = (ArrowArray){.length = array->length,
                        .nulls = array->nulls,
                        .buffer_count = array->buffer_count,
                        .buffers = array->buffers,
                        .children = children,
                        .release = release_array,
                        .source = hold(array)};
    for (int64_t i = 0; i < array->child_count; i++, out->child_count++) {
        children[i] = (ArrowArray *)(children + array->child_count) + i;
        if (export_array(array->children[i], children[i]) == 0) continue;
        release_array(out);
        return ENOMEM;
    }
    if (array->dictionary) out->dictionary = children[--out->child_count];
    return 0;
}

/* ---- A stream of one array ---- */

typedef struct Reading {
    tw_py_arrow *array;
    bool done;
} Reading;

static int stream_schema(ArrowStream *stream, ArrowSchema *out) {
    return export_schema(((Reading *)stream->source)->array, out);
}

static int stream_next(ArrowStream *stream, ArrowArray *out) {
    Reading *reading = stream->source;
    *out = (ArrowArray){0};
    int error = reading->done ? 0 : export_array(reading->array, out);
    reading->done = !error;
    return error;
}

static const char *stream_error(ArrowStream *stream) {
    (void)stream;
    return "out of memory";
}

static void release_stream(ArrowStream *stream) {
    tw_py_arrow_release(((Reading *)stream->source)->array);
    free(stream->source);
    stream->release = NULL;
}

static int export_stream(tw_py_arrow *array, ArrowStream *out) {
    Reading *reading = malloc(sizeof *reading);
    if (!reading) return ENOMEM;
    *reading = (Reading){hold(array), false};
    *out = (ArrowStream){stream_schema, stream_next, stream_error, release_stream, reading};
    return 0;
}

/* ---- Capsules ---- */

typedef struct Parcel {
    union {
        ArrowSchema schema;
        ArrowArray array;
        ArrowStream stream;
    };
    tw_py_capsule_kind kind;
} Parcel;

/* A consumer that took the struct has cleared its `release`. */
static void free_parcel(Parcel *parcel) {
    if (parcel->kind == TW_PY_SCHEMA && parcel->schema.release) parcel->schema.release(&parcel->schema);
    if (parcel->kind == TW_PY_ARRAY && parcel->array.release) parcel->array.release(&parcel->array);
    if (parcel->kind == TW_PY_STREAM && parcel->stream.release) parcel->stream.release(&parcel->stream);
    free(parcel);
}

static void free_capsule(PyObject *capsule) { free_parcel(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))); }

void *tw_py_arrow_capsule(tw_py_arrow *array, tw_py_capsule_kind kind) {
    static const char *const names[] = {"arrow_schema", "arrow_array", "arrow_array_stream"};
    Parcel *parcel = calloc(1, sizeof *parcel);
    if (!parcel) return PyErr_NoMemory();
    parcel->kind = kind;
    int error = kind == TW_PY_SCHEMA  ? export_schema(array, &parcel->schema)
                : kind == TW_PY_ARRAY ? export_array(array, &parcel->array)
                                      : export_stream(array, &parcel->stream);
    PyObject *capsule = error ? PyErr_NoMemory() : PyCapsule_New(parcel, names[kind], free_capsule);
    if (!capsule) free_parcel(parcel);
    return capsule; /* NOLINT(clang-analyzer-unix.Malloc): the capsule owns the parcel */
}

void *tw_py_arrow_fields(void *capsule) {
    const ArrowSchema *schema =
        PyCapsule_IsValid(capsule, "arrow_schema") ? PyCapsule_GetPointer(capsule, "arrow_schema") : NULL;
    if (!schema || !schema->release)
        return PyErr_Format(PyExc_TypeError, "a requested schema is a PyCapsule from __arrow_c_schema__");
    PyObject *names = PyList_New((Py_ssize_t)schema->child_count);
    for (Py_ssize_t i = 0; names && i < schema->child_count; i++) {
        PyObject *name = PyUnicode_FromString(schema->children[i]->name ? schema->children[i]->name : "");
        if (name && PyList_SetItem(names, i, name) == 0) continue;
        Py_DecRef(names);
        return NULL;
    }
    return names;
}
