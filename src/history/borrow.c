/* A keyframe of a recording borrows the blocks that an earlier one wrote, and adds a patch of the pieces that a
 * column's epochs show to have changed. A block is written whole again once its patches are as large as it is, so
 * reading costs at most twice as much. Where the epochs do not help, a hash of the values finds the blocks that are
 * still the same. */
#include "history/format.h"

/* Smaller blocks are written again: that costs little, and keeps the keyframes of a small world independent. */
#define LEAST_BORROWED_BYTES 16384

WrittenBlock *tw_written_block(Output *out, uint64_t place) {
    Memory *memory = out->description.memory;
    WrittenBlock *written = map_get(&out->places, place);
    if (written) return written;
    written = tw_arena_new(memory, &out->arena, sizeof *written);
    if (!written || !tw_map_add(memory, &out->places, place, written)) {
        out->description.failed = true;
        return NULL;
    }
    written->next = out->written_blocks;
    return out->written_blocks = written;
}

tw_status tw_frames_truncate(Output *out, int64_t end) {
    out->end = end;
    for (WrittenBlock *written = out->written_blocks; written; written = written->next)
        if (written->block.at >= end ||
            (written->patches.count && written->patches.items[written->patches.count - 1].at >= end))
            written->block.at = 0;
    return tw_disk_truncate(&out->disk, end);
}

static bool has_same_rows(const QueuedBlock *block) {
    const WrittenBlock *earlier = block->earlier;
    return earlier && earlier->block.at && earlier->first == block->first && earlier->count == block->count;
}

static bool has_changed(const QueuedBlock *block, int64_t first, int64_t end) {
    const Column *column = block->column;
    uint64_t epoch = block->earlier->epoch;
    return tw_changed_since(column, block->first + first, block->first + end, epoch) ||
           (column->presence && tw_changed_since(column->presence, block->first + first, block->first + end, epoch));
}

/* Decides from the epochs whether the block is borrowed as it is, or patched. */
static void plan_by_epochs(Output *out, QueuedBlock *block) {
    WrittenBlock *earlier = block->earlier;
    int64_t width = (int64_t)block->width, size = block->count * width;
    block->borrowed = !has_changed(block, 0, block->count);
    if (block->borrowed || earlier->patches.count == MAX_PATCHES) return;
    block->pieces = (Pieces){0};
    for (int64_t at = 0; at < size; at += PIECE_BYTES)
        if (has_changed(block, at / width, (MIN(at + PIECE_BYTES, size) + width - 1) / width))
            bit_set(block->pieces.words, at / PIECE_BYTES);
    int64_t patch_size = (int64_t)tw_patch_size(&block->pieces, (size_t)size);
    if (patch_size > size / 2 || earlier->patched_bytes + patch_size > size) return;
    out->description.failed |= !ARENA_PUSH(out->description.memory, &out->arena, &earlier->patches, (Block){0});
    earlier->patched_bytes += patch_size;
    block->patched = true;
}

/* Its place in the description is reserved before it is compressed. A block that its hash finds to be the same has no
 * patches, so that does not change the size. */
static size_t entry_size(const Output *out, const QueuedBlock *block) {
    int64_t patches = block->earlier && (block->borrowed || block->patched) ? block->earlier->patches.count : 0;
    return (size_t)(can_borrow(out) ? 4 + 3 * patches : 2) * sizeof(uint64_t);
}

void tw_plan_block(Output *out, QueuedBlock *block, uint64_t place) {
    bool worth_it = place && can_borrow(out) && block->count * (int64_t)block->width >= LEAST_BORROWED_BYTES;
    block->earlier = worth_it ? tw_written_block(out, place) : NULL;
    block->borrowed = block->patched = false;
    if (block->column && has_same_rows(block)) plan_by_epochs(out, block);
    block->entry = out->description.bytes.count;
    tw_put_room(&out->description, entry_size(out, block));
}

bool tw_borrow_by_hash(QueuedBlock *block, const char *values) {
    if (!block->earlier) return false;
    uint64_t hash = block->patched ? 0 : tw_hash_bytes(values, (size_t)block->count * block->width);
    block->borrowed = hash && hash == block->earlier->values_hash && has_same_rows(block);
    block->earlier->values_hash = hash;
    return block->borrowed;
}

void tw_describe_block(Output *out, const QueuedBlock *block) {
    WrittenBlock *written = block->earlier ? block->earlier : &(WrittenBlock){0};
    if (block->earlier && block->patched) {
        written->patches.items[written->patches.count - 1] = block->made;
    } else if (!block->borrowed) {
        written->block = block->made;
        written->patches.count = written->patched_bytes = 0;
    }
    written->first = block->first;
    written->count = block->count;
    written->epoch = out->disk.world->epoch;

    uint64_t entry[4 + 3 * MAX_PATCHES], *next = entry;
    for (int64_t i = -1; i < written->patches.count; i++) {
        const Block *part = i < 0 ? &written->block : &written->patches.items[i];
        *next++ = (uint64_t)part->size;
        *next++ = part->checksum;
        *next++ = part->at < out->end ? (uint64_t)part->at : 0;
        if (i < 0) *next++ = (uint64_t)written->patches.count;
    }
    memcpy(out->description.bytes.items + block->entry, entry, entry_size(out, block));
}
