/* Writing frames. A frame counts once its header is whole and the file reaches its end. A small one is a single write;
 * a large one is written in pieces behind a header of zeros, which is filled in last. A pipe cannot be gone back
 * in, so there every frame is a single write. */
#include "history/format.h"

#define WRITE_AT ((int64_t)1 << 20) /* unwritten bytes */
#define BYTES_PER_NS 1              /* that a thread compresses */

tw_status tw_frames_start(Output *out, tw_world *w, const tw_file_system *files, const char *path, FileKind kind,
                          const tw_file_info *like) {
    *out = (Output){.description.memory = &w->memory, .unwritten.memory = &w->memory, .end = sizeof(FileHeader)};
    bool stays_open = kind == RECORDING && !like; /* a copy is whole before it has its name */
    TRY(tw_disk_create(&out->disk, w, files, path, stays_open));
    FileHeader header = {.format = like ? (uint32_t)like->format : TW_FORMAT_VERSION,
                         .kind = kind,
                         .numerics = like ? (uint32_t)like->numerics : TW_NUMERICS_VERSION};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.checksum = tw_hash_bytes(&header, offsetof(FileHeader, checksum));
    return tw_disk_write(&out->disk, 0, &header, sizeof header);
}

void tw_frames_free(Output *out) {
    Memory *memory = out->description.memory;
    if (!memory) return;
    tw_disk_abandon(&out->disk);
    tw_codec_free(&out->codec, memory);
    VEC_FREE(memory, &out->description.bytes);
    VEC_FREE(memory, &out->unwritten.bytes);
}

Writer *tw_begin_frame(Output *out, FrameKind kind, int64_t tick, uint64_t state_hash) {
    out->frame = (FrameHeader){.kind = kind, .tick = tick, .state_hash = state_hash};
    out->description.bytes.count = out->unwritten.bytes.count = out->written = 0;
    tw_put_bytes(&out->unwritten, &(FrameHeader){0}, sizeof(FrameHeader));
    return &out->description;
}

static bool is_sound(Output *out) {
    if (out->status == TW_OK && (out->description.failed || out->unwritten.failed))
        out->status = tw_out_of_memory(out->disk.world, "writing", out->disk.path);
    return out->status == TW_OK;
}

static void write_out(Output *out) {
    Bytes *bytes = &out->unwritten.bytes;
    if (is_sound(out)) out->status = tw_disk_write(&out->disk, out->end + out->written, bytes->items, bytes->count);
    out->written += bytes->count;
    bytes->count = 0;
}

static void compress_block(void *context, Lane *lane, int32_t index) {
    Output *out = context;
    QueuedBlock *block = &out->queue[index];
    const char *values = block->values ? block->values + (size_t)block->first * block->width : lane->values;
    if (!block->values) tw_column_read(block->column, block->first, block->count, lane->values, block->width);
    char *to = out->unwritten.bytes.items + block->at;
    block->size =
        tw_compress(lane, values, (size_t)block->count * block->width, block->element, out->frame.kind == TICK, to);
    block->checksum = tw_hash_bytes(to, block->size);
}

static void compress_queue(Output *out) {
    tw_world *w = out->disk.world;
    Bytes *bytes = &out->unwritten.bytes;
    int32_t count = out->queued;
    int64_t end = bytes->count, total = 0;
    out->queued = 0;
    for (QueuedBlock *block = out->queue; block < out->queue + count; block++) {
        block->at = bytes->count;
        total += block->count * (int64_t)block->width;
        tw_put_room(&out->unwritten, tw_compressed_bound((size_t)block->count * block->width));
    }
    int32_t lanes = tasks_split(&w->tasks, total / BYTES_PER_NS) ? MIN(w->tasks.threads, MAX_LANES) : 1;
    if (count && !tw_codec_reserve(&out->codec, &w->memory, lanes, true)) out->unwritten.failed = true;
    if (!count || !is_sound(out)) return;
    tw_codec_run(&out->codec, &w->tasks, lanes, compress_block, out, count);
    for (const QueuedBlock *block = out->queue; block < out->queue + count; block++) {
        const uint64_t entry[] = {block->size, block->checksum};
        memcpy(out->description.bytes.items + block->entry, entry, sizeof entry);
        memmove(bytes->items + end, bytes->items + block->at, block->size);
        end += (int64_t)block->size;
        out->frame.block_bytes += (int64_t)block->size;
        out->unwritten.failed |= !block->size;
    }
    bytes->count = end;
    if (end >= WRITE_AT && !out->disk.file.in_place) write_out(out);
}

static void put_blocks(Output *out, QueuedBlock block) {
    for (int64_t end = block.first + block.count; block.first < end && is_sound(out); block.first += block.count) {
        block.count = MIN(end - block.first, rows_per_block(block.width));
        block.entry = out->description.bytes.count;
        tw_put_room(&out->description, 2 * sizeof(uint64_t));
        out->queue[out->queued++] = block;
        if (out->queued == QUEUED_BLOCKS) compress_queue(out);
    }
}

void tw_put_array(Output *out, const void *values, int64_t count, size_t width) {
    put_blocks(out, (QueuedBlock){.values = values, .count = count, .width = width, .element = width});
}

void tw_put_column(Output *out, const Column *column, int64_t first, int64_t count) {
    put_blocks(out, (QueuedBlock){.column = column,
                                  .values = column->storage == DENSE ? column->data : NULL,
                                  .first = first,
                                  .count = count,
                                  .width = column->width,
                                  .element = tw_type_size(column->info.type)});
}

tw_status tw_end_frame(Output *out) {
    const Bytes *description = &out->description.bytes;
    FrameHeader *header = &out->frame;
    compress_queue(out);
    tw_put_bytes(&out->unwritten, description->items, (size_t)description->count);
    if (!is_sound(out)) return out->status;
    header->description_bytes = description->count;
    header->description_checksum = tw_hash_bytes(description->items, (size_t)description->count);
    header->checksum = checksum_of(header);
    bool in_pieces = out->written > 0;
    if (!in_pieces) memcpy(out->unwritten.bytes.items, header, sizeof *header);
    write_out(out);
    if (in_pieces && is_sound(out)) out->status = tw_disk_write(&out->disk, out->end, header, sizeof *header);
    if (is_sound(out)) out->end += out->written;
    return out->status;
}
