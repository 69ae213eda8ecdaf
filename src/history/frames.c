/* Writing frames. A frame counts once its header is whole and the file reaches its end. A small one is a single write;
 * a large one is written in pieces behind a header of zeros, which is filled in last. A pipe cannot be gone back
 * in, so there every frame is a single write. */
#include "history/format.h"

#include "store/list.h"

#define WRITE_AT ((int64_t)1 << 20) /* unwritten bytes */
#define BYTES_PER_NS 1              /* that a thread compresses */
#define FETCHED_AT_ONCE (4 * BLOCK_BYTES)

tw_status tw_frames_start(Output *out, tw_world *w, const tw_file_system *files, const char *path, FileKind kind,
                          const tw_file_info *like) {
    *out = (Output){.description.memory = &w->memory, .unwritten.memory = &w->memory, .end = sizeof(FileHeader)};
    out->recording = kind == RECORDING;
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
    VEC_FREE(memory, &out->gathered);
    VEC_FREE(memory, &out->fetched);
    tw_map_free(memory, &out->places);
    tw_arena_free(memory, &out->arena);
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
    size_t size = (size_t)block->count * block->width;
    if (block->borrowed) return;
    const char *values = block->values ? block->values + (size_t)block->first * block->width : lane->values;
    if (block->is_fetched) values = out->fetched.items + block->fetched_at;
    else if (!block->values) tw_column_read(block->column, block->first, block->count, lane->values, block->width);
    if (tw_borrow_by_hash(block, values)) return;
    char *to = out->unwritten.bytes.items + block->at;
    block->made.size =
        (int64_t)(block->patched ? tw_compress_patch(lane, values, size, block->element, &block->pieces, to)
                                 : tw_compress(lane, values, size, block->element, out->frame.kind == TICK, to));
    block->made.checksum = tw_hash_bytes(to, (size_t)block->made.size);
}

/* Counts that many bytes as the frame's next block, and returns its place in the file. */
static int64_t place_block(Output *out, int64_t size) {
    out->frame.block_bytes += size;
    return out->end + (int64_t)sizeof(FrameHeader) + out->frame.block_bytes - size;
}

static void write_if_due(Output *out) {
    if (out->unwritten.bytes.count >= WRITE_AT && !out->disk.file.in_place) write_out(out);
}

static void compress_queue(Output *out) {
    tw_world *w = out->disk.world;
    Bytes *bytes = &out->unwritten.bytes;
    int32_t count = out->queued;
    int64_t end = bytes->count, total = 0;
    out->queued = 0;
    out->fetched.count = 0;
    for (QueuedBlock *block = out->queue; block < out->queue + count; block++) {
        if (block->borrowed) continue;
        block->at = bytes->count;
        total += block->count * (int64_t)block->width;
        tw_put_room(&out->unwritten, tw_compressed_bound((size_t)block->count * block->width));
    }
    int32_t lanes = tasks_split(&w->tasks, total / BYTES_PER_NS) ? MIN(w->tasks.threads, MAX_LANES) : 1;
    if (count && !tw_codec_reserve(&out->codec, &w->memory, lanes, true)) out->unwritten.failed = true;
    if (!count || !is_sound(out)) return;
    tw_codec_run(&out->codec, &w->tasks, lanes, compress_block, out, count);
    for (QueuedBlock *block = out->queue; block < out->queue + count; block++) {
        if (!block->borrowed) {
            memmove(bytes->items + end, bytes->items + block->at, (size_t)block->made.size);
            end += block->made.size;
            block->made.at = place_block(out, block->made.size);
            out->unwritten.failed |= !block->made.size;
        }
        tw_describe_block(out, block);
    }
    bytes->count = end;
    write_if_due(out);
}

int64_t tw_put_compressed(Output *out, const char *bytes, int64_t size) {
    tw_put_bytes(&out->unwritten, bytes, (size_t)size);
    write_if_due(out);
    return place_block(out, size);
}

/* What names an array from one keyframe to the next. */
static uint64_t key_of(const void *owner, int64_t part) {
    return owner ? hash_join(tw_mix((uintptr_t)owner), (uint64_t)part) : 0;
}

static bool fetch_block(Output *out, const Column *column, QueuedBlock *block) {
    const int64_t size = round_up(block->count * (int64_t)block->width, TW_ALIGNMENT);
    if (out->fetched.count + size > FETCHED_AT_ONCE) compress_queue(out);
    out->description.failed |= !VEC_RESERVE(out->description.memory, &out->fetched, out->fetched.count + size);
    if (!is_sound(out)) return false;
    block->fetched_at = out->fetched.count;
    out->fetched.count += size;
    out->status = tw_fetch_cells(column, block->first, block->count, out->fetched.items + block->fetched_at);
    return out->status == TW_OK;
}

static void put_blocks(Output *out, uint64_t key, QueuedBlock block) {
    const Column *spread = block.is_fetched ? block.column : NULL;
    uint64_t index = 0;
    if (spread) block.column = NULL; /* its epochs say nothing of the rows */
    for (int64_t end = block.first + block.count; block.first < end && is_sound(out); block.first += block.count) {
        block.count = MIN(end - block.first, rows_per_block(block.width));
        if (spread && !fetch_block(out, spread, &block)) return;
        tw_plan_block(out, &block, key ? hash_join(key, index++) : 0);
        out->queue[out->queued++] = block;
        if (out->queued == QUEUED_BLOCKS) compress_queue(out);
    }
}

static void put_values(Output *out, uint64_t key, const void *values, int64_t count, size_t width) {
    put_blocks(out, key, (QueuedBlock){.values = values, .count = count, .width = width, .element = width});
}

void tw_put_array(Output *out, const void *owner, const void *values, int64_t count, size_t width) {
    put_values(out, key_of(owner, 0), values, count, width);
}

static int32_t length_at(const Column *column, int64_t row) {
    return is_present(column, row) ? list_at(column, row)->count : 0;
}

static bool reserve_gathered(Output *out, int64_t size) {
    out->description.failed |= !VEC_RESERVE(out->description.memory, &out->gathered, size);
    return is_sound(out);
}

static void put_list_group(Output *out, const Column *column, int64_t first, int64_t count) {
    int64_t width = (int64_t)column->elements->width, total = 0, lengths_size = count * (int64_t)sizeof(int32_t);
    const bool is_fetched = is_spread_table(column->table);
    if (!reserve_gathered(out, lengths_size)) return;
    int32_t *lengths = (int32_t *)(void *)out->gathered.items;
    if (is_fetched && (out->status = tw_fetch_cells(column, first, count, lengths)) != TW_OK) return;
    for (int64_t i = 0; i < count; total += lengths[i++])
        if (!is_fetched) lengths[i] = length_at(column, first + i);
    if (!reserve_gathered(out, lengths_size + total * width)) return;
    lengths = (int32_t *)(void *)out->gathered.items;
    char *elements = out->gathered.items + lengths_size, *to = elements;
    if (is_fetched) out->status = tw_fetch_elements(column, first, count, elements, total * width);
    for (int64_t i = 0; i < count && !is_fetched; to += lengths[i++] * width)
        if (lengths[i]) memcpy(to, elements_of(column, list_at(column, first + i)), (size_t)(lengths[i] * width));
    put_number(&out->description, total);
    put_values(out, key_of(column, first), lengths, count, sizeof *lengths);
    put_values(out, key_of(column->elements, first), elements, total, (size_t)width);
    compress_queue(out); /* the next group is gathered in the same place */
}

void tw_put_column(Output *out, const Column *column, int64_t first, int64_t count) {
    if (column->elements) {
        for (int64_t done = 0; done < count; done += GROUP_ROWS)
            put_list_group(out, column, first + done, MIN(count - done, GROUP_ROWS));
        return;
    }
    const bool is_fetched = is_spread_table(column->table) && column != column->table->log.tick_ends;
    put_blocks(out, key_of(column, 0),
               (QueuedBlock){.column = column,
                             .values = column->storage == DENSE && !is_fetched ? column->data : NULL,
                             .is_fetched = is_fetched,
                             .first = first,
                             .count = count,
                             .width = column->width,
                             .element = tw_type_size(column->info.type)});
}

tw_status tw_end_frame(Output *out) {
    const Bytes *description = &out->description.bytes;
    FrameHeader *header = &out->frame;
    compress_queue(out);
    if (can_borrow(out)) end_epoch(out->disk.world);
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
