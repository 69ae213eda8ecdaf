/* Checking every checksum of a file, without expanding its blocks. */
#include "history/format.h"

static bool ignore_values(void *context, int64_t first, int64_t count,
                          char *values) { /* NOLINT(readability-non-const-parameter) */
    (void)context, (void)first, (void)count, (void)values;
    return true;
}

static tw_status check_frame(tw_file *file, const Frame *frame, int64_t *end) {
    const Contents *contents = frame->header.kind == STATE ? &file->state : &file->tick;
    TRY(tw_read_contents(file, frame));
    EACH (const Block, block, &contents->blocks) {
        if (!VEC_RESERVE(&file->disk.world->memory, &file->compressed, block->size))
            return tw_out_of_memory(file->disk.world, "checking", file->disk.path);
        TRY(tw_disk_read(&file->disk, block->at, file->compressed.items, block->size));
        if (tw_hash_bytes(file->compressed.items, (size_t)block->size) != block->checksum)
            return tw_damaged_at(file, frame->header.tick, "a block of values fails its checksum");
    }
    /* Reading them finds symbols whose texts were in the frames that are lost. */
    EACH (const Array, array, &contents->arrays)
        if (file->info.damaged && array->type == TW_SYMBOL)
            TRY(tw_read_array(file, contents, *array, 0, array->count, NULL, ignore_values, NULL));
    *end = end_of_frame(frame);
    return TW_OK;
}

/* In the file's order, so that the first damage is the one reported. */
tw_status tw_check_frames(tw_file *file, const Frame *keyframe, int64_t *end) {
    const Frame *next = keyframe, *last = file->keyframes.items + file->keyframes.count - 1;
    for (int64_t tick = keyframe->header.tick; tick <= file->info.last_tick; tick++) {
        if (next <= last && next->header.tick == tick) TRY(check_frame(file, next++, end));
        if (tick < file->info.last_tick) TRY(check_frame(file, &file->ticks.items[tick - file->info.first_tick], end));
    }
    if (file->end.at) TRY(check_frame(file, &file->end, end));
    return keyframe->at < file->damage.end ? tw_frames_are_lost(file, file->damage.tick) : TW_OK;
}

tw_status tw_file_verify(tw_file *file) {
    int64_t end;
    TRY(tw_file_enter(file));
    return tw_check_frames(file, file->keyframes.items, &end);
}
