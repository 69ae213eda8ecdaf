/* The layouts of these three are fixed by Arrow's C data interface. The Python package uses them too. */
#ifndef TW_CSV_ARROW_STRUCTS_H
#define TW_CSV_ARROW_STRUCTS_H

#include <stdint.h>

typedef struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *source;
} ArrowSchema;

typedef struct ArrowArray {
    int64_t length, nulls, offset, buffer_count, child_count;
    void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *source;
} ArrowArray;

typedef struct ArrowStream {
    int (*get_schema)(struct ArrowStream *, ArrowSchema *);
    int (*get_next)(struct ArrowStream *, ArrowArray *);
    const char *(*get_last_error)(struct ArrowStream *);
    void (*release)(struct ArrowStream *);
    void *source;
} ArrowStream;

#endif
