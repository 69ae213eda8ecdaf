/* Telling damage from a kill, finding the frames that follow it, and saying what can still be read.
 *
 * A kill can leave only the last frame unfinished: cut short, or with its blocks behind a header that has yet to be
 * filled in. Any other header that fails its checksum is damage. */
#include "history/format.h"

#define SEARCH_BYTES ((int64_t)1 << 18)
#define ZSTD_FRAME_START "\x28\xB5\x2F\xFD"

tw_status tw_damaged(const tw_file *file, const char *what) {
    return FAIL(file->disk.world, TW_ERR_DAMAGED, "%.600s is damaged: %s", file->disk.path, what);
}

tw_status tw_damaged_at(tw_file *file, int64_t tick, const char *what) {
    if (!file->info.recording || !file->keyframes.count || file->damage.advising) return tw_damaged(file, what);
    file->damage.advising = true;
    const Frame *next = tw_find_sound_keyframe(file, tw_keyframe_before(file, tick) + 1);
    file->damage.advising = false;
    Error before = {0}, after = {0};
    if (tick > file->info.first_tick)
        tw_error_set(&before, TW_OK, "; to read what comes before, ask for tick %lld or an earlier one",
                     (long long)tick - 1);
    if (next)
        tw_error_set(&after, TW_OK, "; to keep what follows, cut the recording from tick %lld",
                     (long long)next->header.tick);
    return FAIL(file->disk.world, TW_ERR_DAMAGED, "%.600s is damaged: at tick %lld, %s%s%s", file->disk.path,
                (long long)tick, what, before.message, after.message);
}

tw_status tw_frames_are_lost(tw_file *file, int64_t tick) {
    if (tick > file->damage.tick && tick <= file->damage.last_tick) tick = file->damage.tick;
    return tw_damaged_at(file, tick, "frames have been overwritten");
}

static bool is_header(const char *bytes) {
    FrameHeader header;
    memcpy(&header.kind, bytes, sizeof header.kind);
    if (header.kind < SCHEMA || header.kind > END) return false;
    memcpy(&header, bytes, sizeof header);
    return header.checksum == checksum_of(&header);
}

/* Leaves `found` zero if there is none. */
static tw_status find_header(tw_file *file, int64_t from, int64_t length, int64_t *found) {
    const int64_t header_bytes = sizeof(FrameHeader);
    Bytes *window = &file->compressed;
    for (*found = 0; length - from >= header_bytes;) {
        int64_t size = MIN(length - from, MIN(SEARCH_BYTES, MAX(2 * window->count, 2 * header_bytes)));
        if (!VEC_RESERVE(&file->disk.world->memory, window, size))
            return tw_out_of_memory(file->disk.world, "opening", file->disk.path);
        TRY(tw_disk_read(&file->disk, from, window->items, window->count = size));
        for (const char *at = window->items; at + header_bytes <= window->items + size; at++, from++) {
            if (!is_header(at)) continue;
            *found = from;
            return TW_OK;
        }
    }
    return TW_OK;
}

static tw_status could_be_unfinished(tw_file *file, const Frame *frame, int64_t length, bool *could) {
    char start[sizeof ZSTD_FRAME_START - 1];
    int64_t blocks = frame->at + (int64_t)sizeof frame->header, size = MIN(length - blocks, (int64_t)sizeof start);
    TRY(tw_disk_read(&file->disk, blocks, start, size));
    *could = !(frame->header.checksum >> 56) && memcmp(start, ZSTD_FRAME_START, (size_t)size) == 0;
    return TW_OK;
}

tw_status tw_judge_bad_header(tw_file *file, const Frame *frame, int64_t length, bool *killed, int64_t *next) {
    file->compressed.count = 0; /* the window starts small, so that many small gaps cost no more than a large one */
    TRY(find_header(file, frame->at + 1, length, next));
    TRY(could_be_unfinished(file, frame, length, killed));
    *killed = *killed && !*next;
    return TW_OK;
}
