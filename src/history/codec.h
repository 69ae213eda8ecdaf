/* Compressing blocks of values: their first bytes, then their second bytes and so on, as one zstd frame. */
#ifndef TW_CODEC_H
#define TW_CODEC_H

#include "base/tasks.h"

#define BLOCK_BYTES ((int64_t)1 << 18)
#define MAX_LANES 8

TW_INLINE int64_t rows_per_block(size_t width) { return BLOCK_BYTES / (int64_t)width; }

/* What one thread needs. */
typedef struct Lane {
    char *values; /* BLOCK_BYTES, at the start of the lane's memory */
    char *planes;
    void *zstd;
} Lane;

/* Zero is empty. One either compresses or expands. */
typedef struct Codec {
    Lane lanes[MAX_LANES];
    int32_t count;
    bool compresses;
} Codec;

/* False if memory runs out. */
bool tw_codec_reserve(Codec *codec, Memory *memory, int32_t lanes, bool compresses);
void tw_codec_free(Codec *codec, Memory *memory);

/* Calls step(context, lane, i) for each i below `count`, on up to `lanes` threads. */
typedef void BlockFn(void *context, Lane *lane, int32_t index);
void tw_codec_run(Codec *codec, Tasks *tasks, int32_t lanes, BlockFn *step, void *context, int32_t count);

size_t tw_compressed_bound(size_t size);
/* `out` has room for the bound. `element` is 1, 2, 4 or 8. Returns the size, or 0 if zstd fails. */
size_t tw_compress(Lane *lane, const char *values, size_t size, size_t element, bool quickly, char *out);
/* False unless the bytes make exactly `size`. */
bool tw_expand(Lane *lane, const char *bytes, size_t compressed, size_t size, size_t element, char *out);

/* A patch replaces some pieces of a block. Expanded, it is a bit for each piece, and then those whose bits are set. */
#define PIECE_BYTES 1024
typedef struct Pieces {
    uint64_t words[BLOCK_BYTES / PIECE_BYTES / 64];
} Pieces;

/* The expanded size of a patch to a block of `size` bytes. */
size_t tw_patch_size(const Pieces *pieces, size_t size);
/* As tw_compress, for a patch that is no larger than its block. */
size_t tw_compress_patch(Lane *lane, const char *values, size_t size, size_t element, const Pieces *pieces, char *out);
/* False unless the bytes are a patch to a block of that size. */
bool tw_apply_patch(Lane *lane, const char *bytes, size_t compressed, size_t size, size_t element, char *values);

#endif
