#include "base/bytes.h"

#include <string.h>

char *tw_put_room(Writer *writer, size_t size) {
    Bytes *bytes = &writer->bytes;
    writer->failed =
        writer->failed || size > SIZE_MAX / 8 || !VEC_RESERVE(writer->memory, bytes, bytes->count + (int64_t)size + 1);
    if (writer->failed) return NULL;
    bytes->count += (int64_t)size;
    return bytes->items + bytes->count - size;
}

void tw_put_bytes(Writer *writer, const void *bytes, size_t size) {
    char *room = size ? tw_put_room(writer, size) : NULL;
    if (room) memcpy(room, bytes, size);
}

void tw_put_text(Writer *writer, const char *text) { tw_put_bytes(writer, text, strlen(text) + 1); }

const char *tw_get_bytes(Reader *reader, int64_t count, size_t width) {
    reader->failed |= count < 0 || (width && (uint64_t)count > (uint64_t)(reader->end - reader->at) / width);
    if (reader->failed) return NULL;
    reader->at += (size_t)count * width;
    return reader->at - (size_t)count * width;
}

uint64_t tw_get_bits(Reader *reader) {
    uint64_t bits = 0;
    const char *bytes = tw_get_bytes(reader, 1, sizeof bits);
    if (bytes) memcpy(&bits, bytes, sizeof bits);
    return bits;
}

int64_t tw_get_number(Reader *reader, int64_t least, int64_t most) {
    int64_t number = (int64_t)tw_get_bits(reader);
    reader->failed |= number < least || number > most;
    return reader->failed ? least : number;
}

const char *tw_get_text(Reader *reader) {
    const char *zero = reader->failed ? NULL : memchr(reader->at, 0, (size_t)(reader->end - reader->at));
    const char *text = tw_get_bytes(reader, zero ? zero + 1 - reader->at : -1, 1);
    return text ? text : "";
}
