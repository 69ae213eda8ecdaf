#include "history/codec.h"

#include "base/bits.h"
#include "base/value.h"

#include <zstd.h>

#define LEVEL 1
#define QUICK_LEVEL (-5)

/* zstd's stable API takes no allocator, so its contexts come from the C library's. */
bool tw_codec_reserve(Codec *codec, Memory *memory, int32_t lanes, bool compresses) {
    codec->compresses = compresses;
    while (codec->count < lanes) {
        char *block = memory_alloc(memory, 2 * BLOCK_BYTES);
        if (!block) return false;
        void *zstd = compresses ? (void *)ZSTD_createCCtx() : ZSTD_createDCtx();
        if (!zstd) {
            memory_free(memory, block, 2 * BLOCK_BYTES);
            return false;
        }
        codec->lanes[codec->count++] = (Lane){block, block + BLOCK_BYTES, zstd};
    }
    return true;
}

void tw_codec_free(Codec *codec, Memory *memory) {
    while (codec->count) {
        const Lane *lane = &codec->lanes[--codec->count];
        if (codec->compresses) ZSTD_freeCCtx(lane->zstd);
        else ZSTD_freeDCtx(lane->zstd);
        memory_free(memory, lane->values, 2 * BLOCK_BYTES);
    }
}

typedef struct Share {
    Codec *codec;
    BlockFn *step;
    void *context;
    int32_t count;
    atomic_int next;
} Share;

static void run_lane(void *context, int32_t lane) {
    Share *share = context;
    for (int32_t i; (i = atomic_fetch_add(&share->next, 1)) < share->count;)
        share->step(share->context, &share->codec->lanes[lane], i);
}

void tw_codec_run(Codec *codec, Tasks *tasks, int32_t lanes, BlockFn *step, void *context, int32_t count) {
    tw_tasks_run(tasks, lanes > 1, run_lane, &(Share){codec, step, context, count, 0}, lanes);
}

TW_INLINE void split(char *restrict planes, const char *restrict values, int64_t count, int64_t element) {
    TW_FOR_ROWS (i, count)
        for (int64_t byte = 0; byte < element; byte++) planes[byte * count + i] = values[i * element + byte];
}

TW_INLINE void join(char *restrict values, const char *restrict planes, int64_t count, int64_t element) {
    TW_FOR_ROWS (i, count)
        for (int64_t byte = 0; byte < element; byte++) values[i * element + byte] = planes[byte * count + i];
}

size_t tw_compressed_bound(size_t size) { return ZSTD_COMPRESSBOUND(size); }

size_t tw_compress(Lane *lane, const char *values, size_t size, size_t element, bool quickly, char *out) {
    WITH_WIDTH(element, split(lane->planes, values, (int64_t)(size / W), (int64_t)W));
    size_t made = ZSTD_compressCCtx(lane->zstd, out, tw_compressed_bound(size), lane->planes, size,
                                    quickly ? QUICK_LEVEL : LEVEL);
    return ZSTD_isError(made) ? 0 : made;
}

bool tw_expand(Lane *lane, const char *bytes, size_t compressed, size_t size, size_t element, char *out) {
    if (ZSTD_decompressDCtx(lane->zstd, lane->planes, size, bytes, compressed) != size) return false;
    WITH_WIDTH(element, join(out, lane->planes, (int64_t)(size / W), (int64_t)W));
    return true;
}

/* Of the piece that starts at that byte of a block; 0 if the patch leaves it. */
static size_t piece_size(const Pieces *pieces, size_t at, size_t size) {
    return bit_get(pieces->words, (int64_t)(at / PIECE_BYTES)) ? MIN(size - at, PIECE_BYTES) : 0;
}

size_t tw_patch_size(const Pieces *pieces, size_t size) {
    size_t total = sizeof *pieces;
    for (size_t at = 0; at < size; at += PIECE_BYTES) total += piece_size(pieces, at, size);
    return total;
}

size_t tw_compress_patch(Lane *lane, const char *values, size_t size, size_t element, const Pieces *pieces, char *out) {
    size_t total = sizeof *pieces;
    memcpy(lane->planes, pieces, total);
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        size_t piece = piece_size(pieces, at, size);
        WITH_WIDTH(element, split(lane->planes + total, values + at, (int64_t)(piece / W), (int64_t)W));
        total += piece;
    }
    size_t made = ZSTD_compressCCtx(lane->zstd, out, tw_compressed_bound(size), lane->planes, total, LEVEL);
    return ZSTD_isError(made) ? 0 : made;
}

bool tw_apply_patch(Lane *lane, const char *bytes, size_t compressed, size_t size, size_t element, char *values) {
    Pieces pieces;
    size_t total = ZSTD_decompressDCtx(lane->zstd, lane->planes, size, bytes, compressed), used = sizeof pieces;
    if (ZSTD_isError(total) || total < used) return false;
    memcpy(&pieces, lane->planes, used);
    if (tw_patch_size(&pieces, size) != total) return false;
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        size_t piece = piece_size(&pieces, at, size);
        WITH_WIDTH(element, join(values + at, lane->planes + used, (int64_t)(piece / W), (int64_t)W));
        used += piece;
    }
    return true;
}
