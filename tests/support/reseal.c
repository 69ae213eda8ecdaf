/* See reseal.h. */
#include "reseal.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FILE_HEADER = 32, FRAME_HEADER = 56, BLOCK_BYTES_AT = 24, DESCRIPTION_BYTES_AT = 32, DESCRIPTION_SUM_AT = 40 };

static uint64_t word_at(const unsigned char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static void put_word(unsigned char *at, uint64_t word) { memcpy(at, &word, sizeof word); }

static bool ends_a_block(const unsigned char *at, const unsigned char *end) {
    return at == end || (end - at >= 4 && memcmp(at, "\x28\xB5\x2F\xFD", 4) == 0);
}

/* Only the schema says where a description lists blocks. Without it, an entry is a size that reaches the start of
 * another zstd frame, followed by a number too large to be anything but a checksum. */
static void reseal_blocks(const unsigned char *block, unsigned char *description, uint64_t size) {
    for (uint64_t at = 0; at + 16 <= size; at += 8) {
        uint64_t bytes = word_at(description + at);
        if (!bytes || bytes > (uint64_t)(description - block) || !(word_at(description + at + 8) >> 32) ||
            !ends_a_block(block + bytes, description))
            continue;
        put_word(description + at + 8, XXH3_64bits(block, bytes));
        block += bytes;
    }
}

void reseal(unsigned char *bytes, size_t size) {
    if (size < FILE_HEADER) return;
    put_word(bytes + FILE_HEADER - 8, XXH3_64bits(bytes, FILE_HEADER - 8));
    for (size_t at = FILE_HEADER; size - at >= FRAME_HEADER;) {
        unsigned char *header = bytes + at, *blocks = header + FRAME_HEADER;
        uint64_t block_bytes = word_at(header + BLOCK_BYTES_AT), described = word_at(header + DESCRIPTION_BYTES_AT);
        uint64_t room = size - at - FRAME_HEADER;
        bool whole = block_bytes <= room && described <= room - block_bytes;
        if (whole) {
            reseal_blocks(blocks, blocks + block_bytes, described);
            put_word(header + DESCRIPTION_SUM_AT, XXH3_64bits(blocks + block_bytes, described));
        }
        put_word(blocks - 8, XXH3_64bits(header, FRAME_HEADER - 8) | (uint64_t)1 << 63);
        if (!whole) return;
        at += FRAME_HEADER + block_bytes + described;
    }
}
