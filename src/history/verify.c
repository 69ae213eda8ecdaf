/* Checking every checksum of a file, without expanding its blocks. */
#include "history/format.h"

static tw_status check_frame(tw_file *file, const Frame *frame) {
    const Contents *contents = frame->header.kind == STATE ? &file->state : &file->tick;
    TRY(tw_read_contents(file, frame));
    EACH (const Block, block, &contents->blocks) {
        if (!VEC_RESERVE(&file->disk.world->memory, &file->compressed, block->size))
            return tw_out_of_memory(file->disk.world, "checking", file->disk.path);
        TRY(tw_disk_read(&file->disk, block->at, file->compressed.items, block->size));
        if (tw_hash_bytes(file->compressed.items, (size_t)block->size) != block->checksum)
            return FAIL(file->disk.world, TW_ERR_DAMAGED, "%.600s is damaged: a block of tick %lld fails its checksum",
                        file->disk.path, (long long)frame->header.tick);
    }
    return TW_OK;
}

tw_status tw_check_frames(tw_file *file, int64_t from, int64_t *end) {
    const Frames lists[] = {file->keyframes, file->ticks, {.items = &file->end, .count = 1}};
    *end = 0;
    for (int i = 0; i < COUNT_OF(lists); i++)
        EACH (const Frame, frame, &lists[i]) {
            if (frame->at < from) continue;
            TRY(check_frame(file, frame));
            *end = MAX(*end, end_of_frame(frame));
        }
    return TW_OK;
}

tw_status tw_file_verify(tw_file *file) {
    int64_t end;
    TRY(tw_file_enter(file));
    return tw_check_frames(file, file->keyframes.items->at, &end);
}
