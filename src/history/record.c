/* Recording. The host's changes gather in a journal, which goes into one frame with the tick that follows them. */
#include "history/format.h"

#define KEYFRAME_EVERY 600

typedef struct Recorder {
    Output output;
    Writer journal;
    int64_t keyframe_every;
    int64_t first_tick, last_tick, last_keyframe;
    int64_t symbols;       /* that the file has */
    VEC(int64_t) log_rows; /* by table: the same */
    Words module_hashes;   /* by module: as a replay would have them now */
    bool deaths_told;      /* so the modules have changed in a way that a replay repeats */
} Recorder;

static void end_recording(tw_world *w) {
    Recorder *recorder = w->history->recorder;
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
    return tw_error_prefix(&w->last, "the recording ends at tick %lld: ", (long long)last);
}

/* The host reaches a module's state by itself, so only a hash shows that it did. */
static void look_at_modules(tw_world *w, bool journals) {
    Recorder *recorder = w->history->recorder;
    EACH (Module *, module, &w->schedule->modules) {
        uint64_t hash = 0, *known = &recorder->module_hashes.items[(*module)->index];
        if (!has_state(*module)) continue;
        if (!tw_hash_module(w, *module, &hash)) recorder->journal.failed = true;
        if (journals && hash != *known) tw_journal_module(&recorder->journal, w, *module);
        *known = hash;
    }
}

static tw_status start_file(tw_world *w, const tw_file_system *files, const char *path) {
    Recorder *recorder = w->history->recorder;
    if (!VEC_EXTEND(&w->memory, &recorder->log_rows, w->tables.count) ||
        !VEC_EXTEND(&w->memory, &recorder->module_hashes, w->schedule->modules.count))
        return tw_out_of_memory(w, "starting a recording", NULL);
    recorder->journal.bytes.count = 0;
    look_at_modules(w, false);
    if (recorder->journal.failed) return tw_not_saved(w, "starting a recording", NULL);
    if (files) TRY(tw_frames_start(&recorder->output, w, files, path, RECORDING, TW_NUMERICS_VERSION));
    TRY(tw_write_opening(&recorder->output, w, NULL));
    TRY(tw_disk_publish(&recorder->output.disk));
    recorder->first_tick = recorder->last_tick = recorder->last_keyframe = w->tick;
    recorder->symbols = w->symbol_texts.count;
    for (int64_t i = 0; i < w->tables.count; i++) recorder->log_rows.items[i] = w->tables.items[i]->count;
    return TW_OK;
}

tw_status tw_record(tw_world *w, const tw_record_desc *given) {
    tw_record_desc desc;
    TRY(tw_history_enter_whole(w));
    TRY(tw_read_desc(w, "recording", given, &desc, sizeof desc));
    if (w->recording) return FAIL(w, TW_ERR_STATE, "the world is already recording; call tw_stop_recording first");
    if (desc.keyframe_every < 0) return FAIL(w, TW_ERR_INVALID, "keyframe_every cannot be negative");
    Recorder *recorder = w->history->recorder = memory_alloc(&w->memory, sizeof *recorder);
    if (!recorder) return tw_out_of_memory(w, "starting a recording", NULL);
    *recorder = (Recorder){.journal.memory = &w->memory,
                           .keyframe_every = desc.keyframe_every ? desc.keyframe_every : KEYFRAME_EVERY};
    tw_status status = start_file(w, &w->history->files, desc.path);
    w->recording = true;
    if (status != TW_OK) end_recording(w);
    return status;
}

void tw_record_change(tw_world *w, const Change *change) {
    Recorder *recorder = w->history->recorder;
    if (w->failed) return; /* only a rollback leads on, and it undoes this */
    if (change->kind == DEATHS_COMING) {
        recorder->deaths_told = w->tell_deaths != NULL;
        if (recorder->deaths_told) look_at_modules(w, true);
        return;
    }
    tw_journal_change(&recorder->journal, change);
    if (recorder->deaths_told) look_at_modules(w, false);
    recorder->deaths_told = false;
}

void tw_record_before_tick(tw_world *w) {
    if (w->recording) look_at_modules(w, true);
}

static tw_status write_tick(tw_world *w, FrameKind kind, uint64_t hash) {
    Recorder *recorder = w->history->recorder;
    Output *out = &recorder->output;
    const Bytes *input = &recorder->journal.bytes;
    if (recorder->journal.failed) return tw_not_saved(w, "recording the host's changes", NULL);
    TRY(tw_write_symbols(out, w, recorder->symbols));
    recorder->symbols = w->symbol_texts.count;
    Writer *description = tw_begin_frame(out, kind, w->tick, hash);
    put_number(description, input->count);
    tw_put_array(out, input->items, input->count, 1);
    for (int64_t i = 0; i < w->tables.count; i++) {
        const Table *log = w->tables.items[i];
        int64_t first = recorder->log_rows.items[i], end = w->failed ? first : log->count;
        if (log->info.policy != TW_APPEND) {
            put_number(description, log->count);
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

static tw_status record_tick(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    uint64_t hash;
    TRY(tw_hash_state(w, &hash));
    TRY(write_tick(w, TICK, hash));
    recorder->deaths_told = false;
    look_at_modules(w, false);
    if (w->tick % recorder->keyframe_every) return TW_OK;
    recorder->last_keyframe = w->tick;
    TRY(tw_write_state(&recorder->output, w, hash));
    return tw_disk_sync(&recorder->output.disk);
}

tw_status tw_record_tick(tw_world *w) { return end_on_failure(w, record_tick(w)); }

static tw_status finish(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    uint64_t hash = 0;
    if (!w->failed) {
        look_at_modules(w, true);
        TRY(tw_hash_state(w, &hash));
    }
    /* A last keyframe lets the end be read without the model. */
    if (!w->failed && !recorder->journal.failed && !recorder->journal.bytes.count && recorder->last_keyframe != w->tick)
        TRY(tw_write_state(&recorder->output, w, hash));
    TRY(write_tick(w, END, hash));
    return tw_disk_finish(&recorder->output.disk);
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
    if (by_host) look_at_modules(w, true);
    Writer writer = {.memory = &w->memory, .bytes = *mark};
    writer.bytes.count = 0;
    put_number(&writer, recorder->output.end);
    put_number(&writer, recorder->symbols);
    put_number(&writer, recorder->last_keyframe);
    EACH (const int64_t, rows, &recorder->log_rows) put_number(&writer, *rows);
    tw_put_bytes(&writer, recorder->journal.bytes.items, (size_t)recorder->journal.bytes.count);
    *mark = writer.bytes;
    return !writer.failed;
}

static tw_status rewind_file(tw_world *w, const Bytes *mark) {
    Recorder *recorder = w->history->recorder;
    if (w->tick <= recorder->first_tick) {
        TRY(tw_disk_truncate(&recorder->output.disk, recorder->output.end = sizeof(FileHeader)));
        return start_file(w, NULL, NULL);
    }
    Reader reader = reader_of(mark);
    recorder->output.end = (int64_t)tw_get_bits(&reader);
    recorder->symbols = (int64_t)tw_get_bits(&reader);
    recorder->last_keyframe = (int64_t)tw_get_bits(&reader);
    EACH (int64_t, rows, &recorder->log_rows) *rows = (int64_t)tw_get_bits(&reader);
    recorder->journal.bytes.count = 0;
    tw_put_bytes(&recorder->journal, reader.at, (size_t)(reader.end - reader.at));
    look_at_modules(w, false);
    TRY(tw_disk_truncate(&recorder->output.disk, recorder->output.end));
    recorder->last_tick = w->tick;
    return TW_OK;
}

tw_status tw_record_rewind(tw_world *w, const Bytes *mark) {
    w->history->recorder->deaths_told = false;
    return end_on_failure(w, rewind_file(w, mark));
}
