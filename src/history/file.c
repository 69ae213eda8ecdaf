/* Opening a file: its header, the headers of its frames, its schema and its symbols. */
#include "history/format.h"

static tw_status read_header(tw_file *file, int64_t length) {
    tw_world *w = file->disk.world;
    FileHeader header = {0};
    TRY(tw_disk_read(&file->disk, 0, &header, MIN(length, (int64_t)sizeof header)));
    if (!length || memcmp(header.magic, MAGIC, (size_t)MIN(length, (int64_t)sizeof header.magic)) != 0)
        return FAIL(w, TW_ERR_DAMAGED, "%.600s is %snot a Tickwork save or recording", file->disk.path,
                    length ? "" : "empty, so ");
    if (length < (int64_t)sizeof header) return tw_damaged(file, "it is cut short");
    if (header.checksum != tw_hash_bytes(&header, offsetof(FileHeader, checksum)))
        return tw_damaged(file, "its header fails its checksum");
    if (header.format > TW_FORMAT_VERSION)
        return FAIL(w, TW_ERR_UNSUPPORTED,
                    "%.600s has format %u, and Tickwork " TW_VERSION " reads up to %d; use a later release",
                    file->disk.path, (unsigned)header.format, TW_FORMAT_VERSION);
    if (!header.format || (header.kind != SAVE && header.kind != RECORDING))
        return tw_damaged(file, "its header makes no sense");
    file->info = (tw_file_info){
        .recording = header.kind == RECORDING, .format = (int32_t)header.format, .numerics = (int32_t)header.numerics};
    return TW_OK;
}

static tw_status read_symbols(tw_file *file, const Bytes *description) {
    for (Reader reader = reader_of(description); reader.at < reader.end;) {
        tw_status status = tw_intern_text(file->bare, tw_get_text(&reader));
        if (status == TW_ERR_MEMORY) return tw_out_of_memory(file->disk.world, "opening", file->disk.path);
        if (status != TW_OK || reader.failed) return tw_damaged(file, "its symbols make no sense");
    }
    return TW_OK;
}

static bool is_in_order(const tw_file *file, const FrameHeader *header) {
    const tw_file_info *info = &file->info;
    bool running = info->recording && file->keyframes.count;
    if (!file->bare) return header->kind == SCHEMA;
    switch (header->kind) {
    case SYMBOLS: return true;
    case STATE:
        return !file->keyframes.count ||
               (header->tick == info->last_tick && tw_file_keyframe(file, header->tick) != header->tick);
    case TICK: return running && header->tick == info->last_tick + 1;
    case END: return running && header->tick == info->last_tick;
    default: return false;
    }
}

static tw_status take_frame(tw_file *file, const Frame *frame) {
    tw_world *w = file->disk.world;
    Bytes *description = &file->state.description;
    int64_t kind = frame->header.kind;
    if (!is_in_order(file, &frame->header)) return tw_damaged(file, "its frames are out of order");
    if (kind == SCHEMA || kind == SYMBOLS) {
        if (kind == SCHEMA) file->schema = *frame;
        TRY(tw_read_description(file, frame, description));
        return (kind == SCHEMA ? tw_read_schema : read_symbols)(file, description);
    }
    if (!file->keyframes.count) file->info.first_tick = frame->header.tick;
    file->info.last_tick = frame->header.tick;
    file->info.finished = kind == END || !file->info.recording;
    file->info.failed = kind == END && !frame->header.state_hash;
    if (kind == END) file->end = *frame;
    Frames *list = kind == STATE ? &file->keyframes : &file->ticks;
    return kind == END || VEC_PUSH(&w->memory, list, *frame) ? TW_OK : tw_out_of_memory(w, "opening", file->disk.path);
}

/* Notes that the bytes up to `end` are lost. Damage before the first keyframe leaves nothing to read. */
static tw_status lose_bytes(tw_file *file, int64_t end, const char *what) {
    if (!file->info.recording || !file->keyframes.count) return tw_damaged(file, what);
    if (!file->info.damaged) file->damage.tick = file->damage.last_tick = file->info.last_tick + 1;
    file->info.damaged = true;
    file->damage.end = end;
    return TW_OK;
}

/* Gives each tick up to `last` a frame that cannot be read. */
static tw_status lose_ticks(tw_file *file, int64_t last) {
    tw_world *w = file->disk.world;
    if (file->damage.tick == file->info.last_tick + 1) file->damage.last_tick = last;
    while (file->info.last_tick < last)
        if (!VEC_PUSH(&w->memory, &file->ticks, (Frame){.header = {.kind = TICK, .tick = ++file->info.last_tick}}))
            return tw_out_of_memory(w, "opening", file->disk.path);
    return TW_OK;
}

/* `lost` is the bytes that were skipped since the last frame that had a tick. They bound the ticks that went with them.
 */
static tw_status take_after_loss(tw_file *file, const Frame *frame, int64_t *lost) {
    const FrameHeader *header = &frame->header;
    if (header->kind != SYMBOLS) {
        int64_t last = header->tick - (header->kind == TICK);
        if (*lost && last - file->info.last_tick <= *lost / (int64_t)sizeof *header) TRY(lose_ticks(file, last));
        *lost = 0;
    }
    tw_status status = take_frame(file, frame);
    if (status != TW_ERR_DAMAGED || header->kind != SYMBOLS || !file->keyframes.count) return status;
    return lose_bytes(file, end_of_frame(frame), "its symbols cannot be read");
}

static tw_status read_index(tw_file *file, int64_t length) {
    Frame frame = {.at = sizeof(FileHeader)};
    const FrameHeader *header = &frame.header;
    int64_t lost = 0;
    TRY(read_header(file, length));
    for (int64_t room; !file->info.finished && (room = length - frame.at - (int64_t)sizeof *header) >= 0;) {
        TRY(tw_disk_read(&file->disk, frame.at, &frame.header, sizeof *header));
        if (header->checksum != checksum_of(header)) {
            bool killed;
            int64_t next;
            TRY(tw_judge_bad_header(file, &frame, length, &killed, &next));
            if (killed) break;
            TRY(lose_bytes(file, next ? next : length, "the header of a frame fails its checksum"));
            lost += file->damage.end - frame.at;
            frame.at = file->damage.end;
            continue;
        }
        if (header->block_bytes < 0 || header->description_bytes < 0 || header->tick < 0 || header->tick > MAX_TICK)
            return tw_damaged(file, "the header of a frame makes no sense");
        if (header->block_bytes > room || header->description_bytes > room - header->block_bytes) break;
        TRY(take_after_loss(file, &frame, &lost));
        frame.at = end_of_frame(&frame);
    }
    if (!file->keyframes.count) return tw_damaged(file, "it is cut short");
    /* Nothing says how far it went. One lost tick makes whatever reads to the end fail. */
    if (lost) return lose_ticks(file, file->info.last_tick + 1);
    return file->info.finished && frame.at != length ? tw_damaged(file, "there are bytes after its end") : TW_OK;
}

tw_status tw_file_open(tw_world *w, const char *path, tw_file **out) {
    if (out) *out = NULL;
    TRY(tw_history_enter(w));
    if (!out) return FAIL(w, TW_ERR_INVALID, "tw_file_open needs somewhere to put the file");
    tw_file *file = memory_alloc(&w->memory, sizeof *file);
    if (!file) return tw_out_of_memory(w, "opening", path);
    memset(file, 0, sizeof *file);
    int64_t length = 0;
    tw_status status = tw_disk_open(&file->disk, w, path, &length);
    if (status == TW_OK) status = read_index(file, length);
    if (status == TW_OK) *out = file;
    else tw_file_close(file);
    return status;
}

void tw_file_close(tw_file *file) {
    if (!file) return;
    Memory *memory = &file->disk.world->memory;
    tw_disk_abandon(&file->disk);
    tw_codec_free(&file->codec, memory);
    tw_world_free(file->bare);
    VEC_FREE(memory, &file->keyframes);
    VEC_FREE(memory, &file->ticks);
    VEC_FREE(memory, &file->compressed);
    VEC_FREE(memory, &file->lengths);
    tw_contents_free(&file->state, memory);
    tw_contents_free(&file->tick, memory);
    memory_free(memory, file, sizeof *file);
}

const tw_file_info *tw_file_about(const tw_file *file) { return file ? &file->info : NULL; }
tw_world *tw_file_world(tw_file *file) { return file ? file->bare : NULL; }
tw_status tw_file_enter(tw_file *file) { return file ? tw_world_enter(file->disk.world) : TW_ERR_INVALID; }

tw_status tw_relay(tw_world *w, const tw_file *file, tw_status status) {
    if (status != TW_OK && w != file->disk.world) w->last = file->disk.world->last;
    return status;
}

tw_status tw_agree_on(tw_world *w, const tw_file *file, tw_status status) {
    if (status != TW_OK || !is_spread(w)) return tw_agree(w, status);
    uint64_t digest = hash_join(file->schema.header.checksum, file->end.header.checksum);
    EACH (const Frame, frame, &file->keyframes) digest = hash_join(digest, frame->header.checksum);
    EACH (const Frame, frame, &file->ticks) digest = hash_join(digest, frame->header.checksum);
    return tw_agree_on_file(w, status, file->disk.path, digest);
}

tw_status tw_file_need_tick(tw_file *file, int64_t *tick) {
    const tw_file_info *info = &file->info;
    if (*tick == TW_LAST_TICK) *tick = info->last_tick;
    if (*tick >= info->first_tick && *tick <= info->last_tick) return TW_OK;
    if (info->first_tick == info->last_tick)
        return FAIL(file->disk.world, TW_ERR_NOT_FOUND, "%.600s has only tick %lld, not tick %lld", file->disk.path,
                    (long long)info->first_tick, (long long)*tick);
    return FAIL(file->disk.world, TW_ERR_NOT_FOUND, "%.600s has ticks %lld to %lld, not tick %lld", file->disk.path,
                (long long)info->first_tick, (long long)info->last_tick, (long long)*tick);
}

const Frame *tw_keyframe_before(const tw_file *file, int64_t tick) {
    int64_t low = 0, high = file->keyframes.count;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(file->keyframes.items[middle].header.tick <= tick ? &low : &high) = middle;
    }
    return &file->keyframes.items[low];
}

int64_t tw_file_keyframe(const tw_file *file, int64_t tick) {
    if (!file || (tick != TW_LAST_TICK && tick < file->info.first_tick)) return -1;
    return tw_keyframe_before(file, tick == TW_LAST_TICK ? file->info.last_tick : tick)->header.tick;
}

tw_status tw_file_hash(tw_file *file, int64_t tick, uint64_t *hash) {
    TRY(tw_file_enter(file));
    TRY(tw_host_array(file->disk.world, hash, true, 1));
    TRY(tw_file_need_tick(file, &tick));
    int64_t index = tick - file->info.first_tick - 1;
    const Frame *frame = index < 0 ? file->keyframes.items : &file->ticks.items[index];
    if (!frame->at) return tw_frames_are_lost(file, tick);
    *hash = frame->header.state_hash;
    return TW_OK;
}
