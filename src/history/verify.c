/* Checking every checksum of a file, without expanding its blocks. */
#include "history/format.h"

static bool ignore_values(void *context, int64_t first, int64_t count,
                          char *values) { /* NOLINT(readability-non-const-parameter) */
    (void)context, (void)first, (void)count, (void)values;
    return true;
}

tw_status tw_read_block(tw_file *file, const StoredBlock *block, int64_t tick) {
    if (!VEC_RESERVE(&file->disk.world->memory, &file->compressed, block->size))
        return tw_out_of_memory(file->disk.world, "checking", file->disk.path);
    TRY(tw_disk_read(&file->disk, block->at, file->compressed.items, block->size));
    if (tw_hash_bytes(file->compressed.items, (size_t)block->size) == block->checksum) return TW_OK;
    return tw_damaged_at(file, tick, "a block of values fails its checksum");
}

/* `bad` is the place of the last block that failed, which the following keyframes are likely to borrow too. */
static bool borrows_damage(tw_file *file, const Contents *contents, int64_t *bad) {
    EACH (const StoredBlock, block, &contents->blocks)
        if (block->at == *bad) return true;
    EACH (const StoredBlock, block, &contents->blocks) {
        if (block->at > contents->at || tw_read_block(file, block, contents->tick) == TW_OK) continue;
        *bad = block->at;
        return true;
    }
    return false;
}

const Frame *tw_find_sound_keyframe(tw_file *file, const Frame *next) {
    const Frame *end = file->keyframes.items + file->keyframes.count;
    Contents contents = {0};
    int64_t bad = 0;
    while (next < end && (next->at < file->damage.end || tw_parse_contents(file, next, &contents) != TW_OK ||
                          borrows_damage(file, &contents, &bad)))
        next++;
    tw_contents_free(&contents, &file->disk.world->memory);
    return next < end ? next : NULL;
}

/* Reading them finds symbols whose texts were in the frames that are lost. */
static tw_status check_symbols(tw_file *file, const Contents *contents, Array array) {
    if (!file->info.damaged || array.type != TW_SYMBOL) return TW_OK;
    return tw_read_array(file, contents, array, 0, array.count, NULL, ignore_values, NULL);
}

/* A borrowed block is checked with the frame that holds it, unless that is before the first to be checked. */
static tw_status check_frame(tw_file *file, const Frame *frame, bool is_first, int64_t *end) {
    const Contents *contents = frame->header.kind == STATE ? &file->state : &file->tick;
    TRY(tw_read_contents(file, frame));
    EACH (const StoredBlock, block, &contents->blocks)
        if (is_first || block->at > frame->at) TRY(tw_read_block(file, block, frame->header.tick));
    EACH (const Array, array, &contents->arrays) TRY(check_symbols(file, contents, *array));
    EACH (const ListGroup, group, &contents->groups) TRY(check_symbols(file, contents, group->elements));
    *end = end_of_frame(frame);
    return TW_OK;
}

/* In the file's order, so that the first damage is the one reported. */
tw_status tw_check_frames(tw_file *file, const Frame *keyframe, int64_t *end) {
    const Frame *next = keyframe, *last = file->keyframes.items + file->keyframes.count - 1;
    for (int64_t tick = keyframe->header.tick; tick <= file->info.last_tick; tick++) {
        if (next <= last && next->header.tick == tick)
            TRY(check_frame(file, next++, tick == keyframe->header.tick, end));
        if (tick < file->info.last_tick)
            TRY(check_frame(file, &file->ticks.items[tick - file->info.first_tick], false, end));
    }
    if (file->end.at) TRY(check_frame(file, &file->end, false, end));
    return keyframe->at < file->damage.end ? tw_frames_are_lost(file, file->damage.tick) : TW_OK;
}

tw_status tw_file_verify(tw_file *file) {
    int64_t end;
    TRY(tw_file_enter(file));
    return tw_check_frames(file, file->keyframes.items, &end);
}
