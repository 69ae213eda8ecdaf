/* Running a recording again, and checking each tick's hash. */
#include "history/format.h"

#define CANNOT_REPLAY(w, file, format, ...)                                                                            \
    FAIL(w, TW_ERR_MISMATCH, "%.500s cannot be replayed: " format "; its keyframes and logs can still be read",        \
         (file)->disk.path, __VA_ARGS__)

/* The journal goes by the numbers of tables and columns, so these must be the very same. */
static tw_status check_tables(tw_world *w, const tw_file *file) {
    Writer ours = {.memory = &w->memory}, theirs = ours;
    const Table *odd = NULL;
    for (uint32_t id = 1; !odd && id <= MAX(w->tables.count, file->bare->tables.count); id++) {
        const Table *own = table_by_id(w, id), *recorded = table_by_id(file->bare, id);
        ours.bytes.count = theirs.bytes.count = 0;
        if (own) tw_put_table_schema(&ours, own, TW_FORMAT_VERSION);
        if (recorded) tw_put_table_schema(&theirs, recorded, TW_FORMAT_VERSION);
        if (ours.failed || theirs.failed) break;
        if (!ours.bytes.items || !theirs.bytes.items || ours.bytes.count != theirs.bytes.count ||
            memcmp(ours.bytes.items, theirs.bytes.items, (size_t)ours.bytes.count) != 0)
            odd = recorded ? recorded : own;
    }
    VEC_FREE(&w->memory, &ours.bytes);
    VEC_FREE(&w->memory, &theirs.bytes);
    if (ours.failed || theirs.failed) return tw_out_of_memory(w, "replaying", file->disk.path);
    return odd ? CANNOT_REPLAY(w, file, "it and this model differ in table \"%s\"", odd->info.name) : TW_OK;
}

static tw_status check_replayable(tw_world *w, tw_file *file) {
    if (!file) return FAIL(w, TW_ERR_INVALID, "the file to replay is NULL");
    TRY(tw_relay(w, file, tw_file_enter(file)));
    const char *recorded = tw_note(file->bare, "model"), *own = tw_note(w, "model");
    if (!file->info.recording)
        return FAIL(w, TW_ERR_INVALID, "%.600s is a save; only a recording can be replayed", file->disk.path);
    if (file->info.numerics != TW_NUMERICS_VERSION)
        return CANNOT_REPLAY(w, file, "it was made with numerics version %d, and this is version %d",
                             (int)file->info.numerics, TW_NUMERICS_VERSION);
    if (recorded && own && strcmp(recorded, own) != 0)
        return CANNOT_REPLAY(w, file, "it is of the model \"%.100s\", not \"%.100s\"", recorded, own);
    const char *recorded_mods = tw_note(file->bare, "mods"), *own_mods = tw_note(w, "mods");
    if (recorded && own && strcmp(recorded_mods ? recorded_mods : "", own_mods ? own_mods : "") != 0)
        return CANNOT_REPLAY(w, file, "its mods are \"%.200s\", not \"%.200s\"", recorded_mods ? recorded_mods : "",
                             own_mods ? own_mods : "");
    if (file->info.hz != w->info.hz)
        return CANNOT_REPLAY(w, file, "it ran at %g Hz, and this world runs at %g", file->info.hz, w->info.hz);
    return check_tables(w, file);
}

static tw_status check_hash(tw_world *w, const tw_file *file, const Frame *frame) {
    uint64_t hash, recorded = frame->header.state_hash;
    TRY(tw_hash_state(w, &hash));
    if (hash == recorded) return TW_OK;
    return FAIL(w, TW_ERR_DIFFERENT,
                "the replay differs from %.600s at tick %lld: its hash is %016llx, and the recorded one %016llx",
                file->disk.path, (long long)w->tick, (unsigned long long)hash, (unsigned long long)recorded);
}

static tw_status apply_input(tw_world *w, tw_file *file, const Frame *frame, Bytes *journal) {
    TRY(tw_relay(w, file, tw_read_contents(file, frame)));
    TRY(tw_relay(w, file, tw_read_bytes(file, &file->tick, file->tick.input, &w->memory, journal)));
    return tw_apply_journal(w, file, journal);
}

static tw_status run_ticks(tw_world *w, tw_file *file, int64_t to, Bytes *journal) {
    bool to_the_end = to == TW_LAST_TICK && file->end.at;
    int64_t now = w->tick;
    TRY(tw_relay(w, file, tw_file_need_tick(file, &now)));
    TRY(tw_relay(w, file, tw_file_need_tick(file, &to)));
    if (to < now)
        return FAIL(w, TW_ERR_INVALID, "the world is at tick %lld, past tick %lld; replay from a keyframe to go back",
                    (long long)now, (long long)to);
    while (w->tick < to) {
        const Frame *frame = &file->ticks.items[w->tick - file->info.first_tick];
        TRY(tw_agree(w, apply_input(w, file, frame, journal)));
        if (w->stopped)
            return FAIL(w, TW_ERR_DIFFERENT, "the replay has stopped at tick %lld, but %.600s goes on",
                        (long long)w->tick, file->disk.path);
        TRY(tw_step(w, 1));
        TRY(check_hash(w, file, frame));
    }
    if (!to_the_end) return TW_OK;
    TRY(tw_agree(w, apply_input(w, file, &file->end, journal)));
    /* A recording that ended in a failed tick has no last hash. */
    return file->end.header.state_hash ? check_hash(w, file, &file->end) : TW_OK;
}

static tw_status replay(tw_world *w, tw_file *file, int64_t to) {
    Bytes journal = {0};
    tw_status status = run_ticks(w, file, to, &journal);
    VEC_FREE(&w->memory, &journal);
    return status;
}

tw_status tw_replay_on(tw_world *w, tw_file *file, int64_t to) {
    TRY(tw_history_enter_to_write(w));
    TRY(tw_agree_on(w, file, check_replayable(w, file)));
    return replay(w, file, to);
}

tw_status tw_replay(tw_world *w, tw_file *file, int64_t start, int64_t to) {
    int64_t last = to;
    TRY(tw_history_enter_to_load(w));
    TRY(tw_refuse_if_recording(w));
    TRY(tw_agree_on(w, file, check_replayable(w, file)));
    if (!start) start = file->info.first_tick;
    TRY(tw_relay(w, file, tw_file_need_tick(file, &last)));
    TRY(tw_relay(w, file, tw_file_need_tick(file, &start)));
    const Frame *keyframe = tw_keyframe_before(file, MIN(start, last));
    TRY(tw_load_keyframe(w, file, keyframe, NULL));
    TRY(check_hash(w, file, keyframe));
    TRY(tw_history_enter_to_write(w));
    return replay(w, file, to);
}
