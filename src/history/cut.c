/* Cutting the start off a recording. Ticks say nothing of where they are, so they are copied as bytes. Keyframes are
 * written again: the first to borrow a block that is cut off gets a copy of it, which the later ones borrow. */
#include "history/format.h"

#define COPY_BYTES ((int64_t)1 << 20)

static tw_status copy_bytes(tw_file *file, Output *out, int64_t at, int64_t end) {
    tw_world *w = file->disk.world;
    if (!VEC_RESERVE(&w->memory, &file->compressed, MIN(end - at, COPY_BYTES)))
        return tw_out_of_memory(w, "cutting", file->disk.path);
    for (int64_t size; at < end; at += size, out->end += size) {
        size = MIN(end - at, COPY_BYTES);
        TRY(tw_disk_read(&file->disk, at, file->compressed.items, size));
        TRY(tw_disk_write(&out->disk, out->end, file->compressed.items, size));
    }
    return TW_OK;
}

/* The schema starts with the seed, which is that of the first keyframe. */
static tw_status copy_schema(tw_file *file, const Frame *keyframe, Output *out) {
    TRY(tw_read_contents(file, keyframe));
    TRY(tw_read_description(file, &file->schema, &file->compressed));
    memcpy(file->compressed.items, &file->state.seed, sizeof file->state.seed);
    tw_put_bytes(tw_begin_frame(out, SCHEMA, 0, 0), file->compressed.items, (size_t)file->compressed.count);
    return tw_end_frame(out);
}

static tw_status copy_keyframe(tw_file *file, const Frame *keyframe, Output *out) {
    tw_world *w = file->disk.world;
    const Contents *contents = &file->state;
    TRY(tw_read_contents(file, keyframe));
    Writer *description = tw_begin_frame(out, STATE, keyframe->header.tick, keyframe->header.state_hash);
    tw_put_bytes(description, contents->description.items, (size_t)contents->description.count);
    if (description->failed) return tw_end_frame(out);
    EACH (const StoredBlock, block, &contents->blocks) {
        WrittenBlock *copy = tw_written_block(out, tw_mix((uint64_t)block->at));
        if (!copy) return tw_out_of_memory(w, "cutting", file->disk.path);
        int64_t borrowed = copy->block.at < out->end ? copy->block.at : 0;
        if (!borrowed) {
            TRY(tw_read_block(file, block, contents->tick));
            copy->block.at = tw_put_compressed(out, file->compressed.items, block->size);
        }
        if (file->info.format > 1)
            memcpy(description->bytes.items + block->entry_end - sizeof borrowed, &borrowed, sizeof borrowed);
    }
    return tw_end_frame(out);
}

static tw_status cut(tw_file *file, const Frame *keyframe, const char *path, Output *out) {
    int64_t end;
    TRY(tw_check_frames(file, keyframe, &end)); /* damage must not take the place of a sound file */
    TRY(tw_frames_start(out, file->disk.world, &file->disk.files, path, RECORDING, &file->info));
    TRY(copy_schema(file, keyframe, out));
    TRY(tw_write_symbols(out, file->bare, 0));
    for (const Frame *last = file->keyframes.items + file->keyframes.count - 1; keyframe <= last; keyframe++) {
        TRY(copy_keyframe(file, keyframe, out));
        TRY(copy_bytes(file, out, end_of_frame(keyframe), keyframe < last ? keyframe[1].at : end));
    }
    return tw_disk_finish(&out->disk);
}

tw_status tw_file_cut(tw_file *file, int64_t tick, const char *path) {
    TRY(tw_file_enter(file));
    if (!file->info.recording)
        return FAIL(file->disk.world, TW_ERR_INVALID, "%.600s is a save; only a recording can be cut", file->disk.path);
    TRY(tw_file_need_tick(file, &tick));
    Output out = {0};
    tw_status status = cut(file, tw_keyframe_before(file, tick), path, &out);
    tw_frames_free(&out);
    return status;
}
