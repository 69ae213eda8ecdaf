/* Writing and reading the little-endian numbers and the texts of a file. A failure sticks, so a caller checks once. */
#ifndef TW_BYTES_H
#define TW_BYTES_H

#include "base/memory.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Files and hashes hold values as a little-endian processor does."
#endif

typedef struct Writer {
    Memory *memory;
    Bytes bytes;
    bool failed; /* memory ran out */
} Writer;

/* The next `size` bytes, uninitialised; NULL after a failure. */
char *tw_put_room(Writer *writer, size_t size);
void tw_put_bytes(Writer *writer, const void *bytes, size_t size);
TW_INLINE void put_number(Writer *writer, int64_t number) { tw_put_bytes(writer, &number, sizeof number); }
TW_INLINE void put_bits(Writer *writer, uint64_t bits) { tw_put_bytes(writer, &bits, sizeof bits); }
/* With its ending zero. */
void tw_put_text(Writer *writer, const char *text);

typedef struct Reader {
    const char *at, *end;
    bool failed; /* the bytes ran out, or a value was out of its range */
} Reader;

TW_INLINE Reader reader_of(const Bytes *bytes) { return (Reader){bytes->items, bytes->items + bytes->count, false}; }
/* NULL after a failure. */
const char *tw_get_bytes(Reader *reader, int64_t count, size_t width);
/* After a failure these give 0, `least` and "". */
uint64_t tw_get_bits(Reader *reader);
int64_t tw_get_number(Reader *reader, int64_t least, int64_t most);
const char *tw_get_text(Reader *reader);
/* The length of a list whose items take a byte or more each. */
TW_INLINE int64_t get_count(Reader *reader, int64_t most) {
    return tw_get_number(reader, 0, MIN(most, reader->end - reader->at));
}

#endif
