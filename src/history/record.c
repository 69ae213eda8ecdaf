/* Recording. The host's changes gather in a journal, which goes into one frame with the tick that follows them.
 * On several ranks only rank 0 has the file, and the others forget their journals. */
#include "history/record.h"

#define KEYFRAME_EVERY 600

static void end_recording(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    tw_drop_listed_deaths(w);
    tw_frames_free(&recorder->output);
    VEC_FREE(&w->memory, &recorder->journal.bytes);
    VEC_FREE(&w->memory, &recorder->log_rows);
    VEC_FREE(&w->memory, &recorder->module_hashes);
    memory_free(&w->memory, recorder, sizeof *recorder);
    w->history->recorder = NULL;
    w->recording = false;
}

static tw_status end_on_failure(tw_world *w, tw_status status) {
    if (status == TW_OK) return TW_OK;
    int64_t last = w->history->recorder->last_tick;
    end_recording(w);
    return tw_agree(w, tw_error_prefix(&w->last, "the recording ends at tick %lld: ", (long long)last));
}

static Progress progress_of(const Recorder *recorder) {
    return (Progress){recorder->output.end, recorder->symbols, recorder->last_keyframe};
}

/* Takes the world as the point that the file has reached, with no input since. */
static tw_status start_from_here(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    if (!VEC_EXTEND(&w->memory, &recorder->log_rows, w->tables.count) ||
        !VEC_EXTEND(&w->memory, &recorder->module_hashes, w->schedule->modules.count))
        return tw_out_of_memory(w, "starting a recording", NULL);
    for (int64_t i = 0; i < w->tables.count; i++) recorder->log_rows.items[i] = w->tables.items[i]->count;
    recorder->journal.bytes.count = 0;
    tw_settle_modules(w, false);
    return recorder->journal.failed ? tw_not_saved(w, "starting a recording", NULL) : TW_OK;
}

static tw_status write_opening(tw_world *w, uint64_t hash) {
    Recorder *recorder = w->history->recorder;
    Output *out = &recorder->output;
    TRY(tw_write_schema(out, w, NULL));
    TRY(tw_write_symbols(out, w, 0)); /* all of them, since a later tick may store any */
    TRY(tw_write_state(out, w, hash));
    recorder->first_tick = recorder->last_tick = recorder->last_keyframe = w->tick;
    recorder->first_hash = hash;
    recorder->symbols = w->symbols_interned;
    recorder->opening = progress_of(recorder);
    return tw_disk_publish(&out->disk);
}

typedef struct Opening {
    const char *path;
    uint64_t hash;
} Opening;

static tw_status create_file(tw_world *w, const void *context) {
    const Opening *opening = context;
    TRY(tw_frames_start(&w->history->recorder->output, w, &w->history->files, opening->path, RECORDING, NULL));
    return write_opening(w, opening->hash);
}

static tw_status start_file(tw_world *w, const char *path) {
    Opening opening = {path, 0};
    TRY(tw_agree(w, w->history->recorder ? start_from_here(w) : tw_out_of_memory(w, "starting a recording", NULL)));
    TRY(tw_hash_state(w, &opening.hash));
    TRY(tw_write_together(w, true, create_file, &opening));
    tw_end_set_up(w);
    return TW_OK;
}

tw_status tw_record(tw_world *w, const tw_record_desc *given) {
    tw_record_desc desc;
    TRY(tw_history_enter_to_write(w));
    TRY(tw_read_desc(w, "recording", given, &desc, sizeof desc));
    if (w->recording) return FAIL(w, TW_ERR_STATE, "the world is already recording; stop that recording first");
    if (desc.keyframe_every < 0) return FAIL(w, TW_ERR_INVALID, "keyframe_every cannot be negative");
    Recorder *recorder = w->history->recorder = memory_alloc(&w->memory, sizeof *recorder);
    if (recorder)
        *recorder = (Recorder){.journal.memory = &w->memory,
                               .keyframe_every = desc.keyframe_every ? desc.keyframe_every : KEYFRAME_EVERY};
    tw_status status = start_file(w, desc.path);
    if (!recorder) return status;
    close_refs(w);
    w->recording = true;
    if (status != TW_OK) end_recording(w);
    return status;
}

void tw_record_change(tw_world *w, const Change *change) {
    Recorder *recorder = w->history->recorder;
    if (w->failed) return; /* only a rollback leads on, and it undoes this */
    if (w->ending_tick) return;
    if (change->kind == DEATHS_COMING) {
        tw_before_hosts_deaths(w);
        return;
    }
    tw_journal_change(&recorder->journal, change, recorder->deaths_told);
    tw_after_hosts_change(w);
}

void tw_record_seed(tw_world *w) { tw_journal_seed(&w->history->recorder->journal, w->info.seed); }

void tw_record_stopped(tw_world *w) { put_number(&w->history->recorder->journal, w->stopped ? STOPPED : RESUMED); }

void tw_record_before_tick(tw_world *w) {
    if (w->recording) tw_settle_modules(w, true);
}

static tw_status write_tick(tw_world *w, FrameKind kind, uint64_t hash) {
    Recorder *recorder = w->history->recorder;
    Output *out = &recorder->output;
    const Bytes *input = &recorder->journal.bytes;
    if (recorder->journal.failed) return tw_not_saved(w, "recording the host's changes", NULL);
    TRY(tw_write_symbols(out, w, recorder->symbols));
    recorder->symbols = w->symbols_interned;
    Writer *description = tw_begin_frame(out, kind, w->tick, hash);
    put_number(description, input->count);
    tw_put_array(out, NULL, input->items, input->count, 1);
    for (int64_t i = 0; i < w->tables.count; i++) {
        const Table *log = w->tables.items[i];
        int64_t first = recorder->log_rows.items[i], end = w->failed ? first : log->count;
        if (log->info.policy != TW_APPEND) {
            put_number(description, rows_in(log));
            continue;
        }
        put_number(description, first);
        put_number(description, recorder->log_rows.items[i] = end);
        EACH (const Column, column, &log->columns) tw_put_column(out, column, first, end - first);
    }
    TRY(tw_end_frame(out));
    recorder->journal.bytes.count = 0;
    recorder->last_tick = w->tick;
    return TW_OK;
}

static bool is_keyframe_due(const tw_world *w) { return w->tick % w->history->recorder->keyframe_every == 0; }

static tw_status write_frames(tw_world *w, const void *hash) {
    Recorder *recorder = w->history->recorder;
    TRY(write_tick(w, TICK, *(const uint64_t *)hash));
    tw_settle_modules(w, false);
    if (!is_keyframe_due(w)) return TW_OK;
    recorder->last_keyframe = w->tick;
    TRY(tw_write_state(&recorder->output, w, *(const uint64_t *)hash));
    return tw_disk_sync(&recorder->output.disk);
}

static tw_status record_tick(tw_world *w) {
    uint64_t hash;
    TRY(tw_hash_state(w, &hash));
    TRY(tw_write_together(w, is_keyframe_due(w), write_frames, &hash));
    w->history->recorder->journal.bytes.count = 0;
    return TW_OK;
}

tw_status tw_record_tick(tw_world *w) { return end_on_failure(w, record_tick(w)); }

static tw_status write_end(tw_world *w, const void *context) {
    Recorder *recorder = w->history->recorder;
    const uint64_t hash = *(const uint64_t *)context;
    /* A last keyframe lets the end be read without the model. */
    if (!w->failed && !recorder->journal.failed && !recorder->journal.bytes.count && recorder->last_keyframe != w->tick)
        TRY(tw_write_state(&recorder->output, w, hash));
    TRY(write_tick(w, END, hash));
    return tw_disk_finish(&recorder->output.disk);
}

static tw_status finish(tw_world *w) {
    uint64_t hash = 0;
    if (w->failed) tw_drop_listed_deaths(w);
    else {
        tw_settle_modules(w, true);
        TRY(tw_hash_state(w, &hash));
    }
    return tw_write_together(w, !w->failed, write_end, &hash);
}

tw_status tw_stop_recording(tw_world *w) {
    TRY(tw_world_enter(w));
    if (!w->recording) return TW_OK;
    TRY(end_on_failure(w, finish(w)));
    end_recording(w);
    return TW_OK;
}

/* ---- Rollback ---- */

bool tw_record_mark(tw_world *w, Bytes *mark, bool by_host) {
    Recorder *recorder = w->history->recorder;
    if (by_host) tw_settle_modules(w, true);
    Writer writer = {.memory = &w->memory, .bytes = *mark};
    writer.bytes.count = 0;
    Progress progress = progress_of(recorder);
    tw_put_bytes(&writer, &progress, sizeof progress);
    EACH (const int64_t, rows, &recorder->log_rows) put_number(&writer, *rows);
    tw_put_bytes(&writer, recorder->journal.bytes.items, (size_t)recorder->journal.bytes.count);
    *mark = writer.bytes;
    return !writer.failed;
}

static tw_status cut_back_to(tw_world *w, Progress progress) {
    Recorder *recorder = w->history->recorder;
    recorder->symbols = progress.symbols;
    recorder->last_keyframe = progress.last_keyframe;
    TRY(tw_frames_truncate(&recorder->output, progress.end));
    recorder->last_tick = w->tick;
    return TW_OK;
}

/* The world is at or before the first keyframe, perhaps in another state. The open file is written again, and not
 * replaced, since its path may lead elsewhere by now. */
static tw_status start_again(tw_world *w) {
    const Recorder *recorder = w->history->recorder;
    uint64_t hash;
    TRY(start_from_here(w));
    TRY(tw_hash_state(w, &hash));
    if (w->tick == recorder->first_tick && hash == recorder->first_hash) return cut_back_to(w, recorder->opening);
    TRY(cut_back_to(w, (Progress){.end = sizeof(FileHeader)}));
    return write_opening(w, hash);
}

static tw_status rewind_to(tw_world *w, const Bytes *mark) {
    Recorder *recorder = w->history->recorder;
    Reader reader = reader_of(mark);
    Progress progress;
    memcpy(&progress, tw_get_bytes(&reader, 1, sizeof progress), sizeof progress);
    EACH (int64_t, rows, &recorder->log_rows) *rows = (int64_t)tw_get_bits(&reader);
    recorder->journal.bytes.count = 0;
    tw_put_bytes(&recorder->journal, reader.at, (size_t)(reader.end - reader.at));
    tw_settle_modules(w, false);
    return cut_back_to(w, progress);
}

tw_status tw_record_rewind(tw_world *w, const Bytes *mark) {
    return end_on_failure(w, w->tick <= w->history->recorder->first_tick ? start_again(w) : rewind_to(w, mark));
}
