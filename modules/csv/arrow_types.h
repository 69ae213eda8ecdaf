/* Arrow's types, and how one value of each is found in its buffers. An `index` here includes the array's offset. */
#ifndef TW_CSV_ARROW_TYPES_H
#define TW_CSV_ARROW_TYPES_H

#include "arrow_structs.h"
#include "spelling.h"

typedef enum ArrowKind {
    ARROW_OTHER, /* cannot be read */
    ARROW_NULL,
    ARROW_BITS,
    ARROW_NUMBER,
    ARROW_HALF,
    ARROW_DECIMAL,
    ARROW_TEXT,
    ARROW_TEXT_VIEW,
    ARROW_LIST, /* and those below are lists too */
    ARROW_LIST_VIEW,
    ARROW_FIXED_LIST,
} ArrowKind;

typedef struct ArrowType {
    ArrowKind kind;
    tw_type number; /* of an ARROW_NUMBER */
    int64_t width;  /* the bytes of an offset or a decimal, or the elements of a fixed list */
    int scale;      /* a decimal's digits after the point */
} ArrowType;

/* Of a dictionary, it is the type of the indices. */
ArrowType tw_csv_arrow_type(const ArrowSchema *schema);
/* For a message: "dates", or "structs". */
const char *tw_csv_arrow_words(const ArrowSchema *schema);

enum { LONGEST_DECIMAL = 96 };
void tw_csv_spell_decimal(ArrowType type, const ArrowArray *array, int64_t index, char out[LONGEST_DECIMAL]);
float tw_csv_half_at(const ArrowArray *array, int64_t index);

TW_INLINE bool bit_at(const void *bits, int64_t index) {
    return ((const uint8_t *)bits)[index >> 3] >> (index & 7) & 1;
}

/* The bits that say which values are not null, or NULL if none is. */
TW_INLINE const void *validity_of(const ArrowArray *array) {
    return array->nulls && array->buffer_count ? array->buffers[0] : NULL;
}

/* Arrow does not promise that a buffer is aligned. */
TW_INLINE int64_t offset_at(const void *buffer, int64_t width, int64_t index) {
    int32_t narrow;
    int64_t wide;
    if (width == sizeof wide) return *(int64_t *)memcpy(&wide, (const char *)buffer + index * width, sizeof wide);
    return *(int32_t *)memcpy(&narrow, (const char *)buffer + index * width, sizeof narrow);
}

/* It has no NUL at its end. */
typedef struct Text {
    const char *bytes;
    size_t length;
} Text;

TW_INLINE Text text_at(ArrowType type, const ArrowArray *array, int64_t index) {
    if (type.kind == ARROW_TEXT) {
        int64_t start = offset_at(array->buffers[1], type.width, index);
        int64_t length = offset_at(array->buffers[1], type.width, index + 1) - start;
        return (Text){length ? (const char *)array->buffers[2] + start : "", (size_t)length};
    }
    /* Four words: the length, and then up to 12 bytes, or else a prefix, a buffer and an offset. */
    const char *view = (const char *)array->buffers[1] + 16 * index;
    int64_t length = offset_at(view, 4, 0);
    if (length <= 12) return (Text){view + 4, (size_t)length};
    return (Text){(const char *)array->buffers[2 + offset_at(view, 4, 2)] + offset_at(view, 4, 3), (size_t)length};
}

/* Values of an array, which are counted from its offset. */
typedef struct Span {
    int64_t first, count;
} Span;

/* The elements of one list, in the array's child. */
TW_INLINE Span list_at(ArrowType type, const ArrowArray *array, int64_t index) {
    if (type.kind == ARROW_FIXED_LIST) return (Span){index * type.width, type.width};
    int64_t first = offset_at(array->buffers[1], type.width, index);
    if (type.kind == ARROW_LIST_VIEW) return (Span){first, offset_at(array->buffers[2], type.width, index)};
    return (Span){first, offset_at(array->buffers[1], type.width, index + 1) - first};
}

#endif
