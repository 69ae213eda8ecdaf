/* Writing a world's whole state: a save, or a keyframe of a recording. contents.c reads what this writes. */
#include "history/format.h"

#include "store/symbols.h"

static void put_table(Output *out, const Table *table) {
    Writer *description = &out->description;
    const int64_t *totals[TOTALS] = TOTALS_OF(table->info);
    const Outline outline = tw_outline_of(table);
    totals[RETIRED_TOTAL] = &outline.retired;
    /* A log starts with a whole page, because it is hashed by pages. */
    int64_t base = table->log.first & -PAGE_ROWS;
    put_number(description, outline.rows);
    for (int i = 0; i < TOTALS; i++) put_number(description, *totals[i]);
    if (table->info.policy == TW_SCRATCH) put_number(description, outline.last_tick_rows);
    if (table->handles) {
        put_number(description, outline.slots);
        put_number(description, outline.free);
        put_number(description, outline.has_guests);
        tw_put_column(out, table->handles, 0, outline.rows);
        tw_put_column(out, table->identity.free, 0, outline.free);
    }
    if (table->info.policy == TW_APPEND) {
        put_number(description, table->log.first);
        put_number(description, table->log.sealed_pages);
        put_number(description, table->log.ticks_ended);
        tw_put_column(out, table->log.tick_ends, 0, table->log.tick_ends->count);
        EACH (const Column, column, &table->columns) put_bits(description, column->sealed);
    }
    EACH (const Column, column, &table->columns) tw_put_column(out, column, base, outline.rows - base);
}

/* Where a reader stands, now or in `past`: at least at the log's oldest row, or -1 if there was no such log. */
static int64_t next_row(const Cursor *cursor, const tw_snapshot *past) {
    if (!past) return MAX(cursor->next, cursor->log->log.first);
    int64_t log = (int64_t)cursor->log->info.table.id - 1;
    if (log >= past->tables.count) return -1;
    EACH (const SavedCursor, saved, &past->cursors)
        if (saved->cursor == cursor) return MAX(saved->next, past->tables.items[log]->log.first);
    return past->tables.items[log]->log.first;
}

static void put_cursors(Writer *description, const tw_world *w, const tw_snapshot *past) {
    int64_t cursors = 0;
    EACH (System *const, system, &w->schedule->systems)
        EACH (Cursor *, cursor, &(*system)->cursors) cursors += next_row(*cursor, past) >= 0;
    put_number(description, cursors);
    EACH (System *const, system, &w->schedule->systems)
        EACH (Cursor *, cursor, &(*system)->cursors) {
            int64_t next = next_row(*cursor, past);
            if (next < 0) continue;
            tw_put_text(description, (*system)->desc.name);
            put_number(description, (*cursor)->log->info.table.id);
            put_number(description, next);
        }
}

/* Without `past`, the modules have been saved. */
static tw_status write_state(Output *out, tw_world *w, const tw_snapshot *past, uint64_t hash) {
    Writer *description = tw_begin_frame(out, STATE, past ? past->tick : w->tick, hash);
    const TableList *tables = past ? &past->tables : &w->tables;
    put_bits(description, past ? past->seed : w->info.seed);
    EACH (Table *, table, tables) put_table(out, *table);
    for (int64_t i = 0; i < (past ? past->modules.count : w->schedule->modules.count); i++) {
        const Bytes *saved = past ? &past->modules.items[i] : &w->history->saved.items[i];
        if (has_state(w->schedule->modules.items[i])) put_number(description, saved->count);
        tw_put_array(out, w->schedule->modules.items[i], saved->items, saved->count, 1);
    }
    put_cursors(description, w, past);
    if (past ? past->stopped : w->stopped) put_number(description, 1);
    return tw_end_frame(out);
}

tw_status tw_write_state(Output *out, tw_world *w, uint64_t hash) {
    if (!is_spread(w)) TRY(need_rows(w));
    TRY(tw_save_modules(w));
    return write_state(out, w, NULL, hash);
}

tw_status tw_write_schema(Output *out, const tw_world *w, const tw_snapshot *past) {
    tw_put_schema(tw_begin_frame(out, SCHEMA, 0, 0), w, past, TW_FORMAT_VERSION);
    return tw_end_frame(out);
}

tw_status tw_write_symbols(Output *out, const tw_world *w, int64_t since) {
    int64_t first = w->symbol_texts.count;
    while (first > 0 && symbol_with(w->symbol_texts.items[first - 1])->serial >= since) first--;
    if (first == w->symbol_texts.count) return TW_OK;
    Writer *description = tw_begin_frame(out, SYMBOLS, 0, 0);
    for (int64_t i = first; i < w->symbol_texts.count; i++) tw_put_text(description, w->symbol_texts.items[i]);
    return tw_end_frame(out);
}

/* Only those that the state holds. Without `past`, the modules have been saved. */
static tw_status write_used_symbols(Output *out, tw_world *w, const tw_snapshot *past) {
    if (!w->symbol_texts.count) return TW_OK;
    tw_mark_symbols(w, past ? &past->tables : &w->tables);
    for (int64_t i = 0; i < (past ? past->modules.count : w->schedule->modules.count); i++) {
        const Bytes *saved = past ? &past->modules.items[i] : &w->history->saved.items[i];
        tw_mark_symbols_in(w, saved->items, saved->count);
    }
    Writer *description = tw_begin_frame(out, SYMBOLS, 0, 0);
    EACH (const char *, text, &w->symbol_texts)
        if (symbol_with(*text)->marked) tw_put_text(description, *text);
    tw_unmark_symbols(w);
    return description->bytes.count || description->failed ? tw_end_frame(out) : TW_OK;
}

/* What tw_hash gave when the snapshot was taken. */
static tw_status hash_snapshot(tw_world *w, const tw_snapshot *past, uint64_t *hash) {
    if ((*hash = past->split_hash)) return TW_OK;
    *hash = hash_clock(past->seed, past->tick, past->stopped);
    if (!tw_hash_tables(w, &past->tables, hash)) return tw_out_of_memory(w, "hashing a snapshot", NULL);
    EACH (System *, system, &w->schedule->systems)
        EACH (Cursor *, cursor, &(*system)->cursors) {
            int64_t next = next_row(*cursor, past);
            if (next > 0 && next > past->tables.items[(*cursor)->log->info.table.id - 1]->log.first)
                *hash = hash_join(hash_join(*hash, (*system)->name_hash), (uint64_t)next);
        }
    for (int64_t i = 0; i < past->modules.count; i++) {
        const Module *module = w->schedule->modules.items[i];
        const Bytes *saved = &past->modules.items[i];
        if (module->desc.hash && past->module_hashes.items[i]) *hash = hash_join(*hash, past->module_hashes.items[i]);
        else if (!module->desc.hash && has_state(module))
            *hash = hash_join(*hash, tw_hash_bytes(saved->items, (size_t)saved->count));
    }
    return TW_OK;
}

typedef struct Saving {
    const tw_snapshot *past;
    const char *path;
    uint64_t hash;
} Saving;

static tw_status write_save(Output *out, tw_world *w, const Saving *saving) {
    const tw_snapshot *past = saving->past;
    TRY(tw_frames_start(out, w, &w->history->files, saving->path, SAVE, NULL));
    if (!past) TRY(tw_save_modules(w));
    TRY(tw_write_schema(out, w, past));
    TRY(write_used_symbols(out, w, past));
    TRY(write_state(out, w, past, saving->hash));
    return tw_disk_finish(&out->disk);
}

static tw_status write_file(tw_world *w, const void *saving) {
    Output out;
    tw_status status = write_save(&out, w, saving);
    tw_frames_free(&out);
    return status;
}

static tw_status save(tw_world *w, const tw_snapshot *past, const char *path) {
    Saving saving = {past, path, 0};
    TRY(past ? hash_snapshot(w, past, &saving.hash) : tw_hash_state(w, &saving.hash));
    return tw_write_together(w, true, write_file, &saving);
}

tw_status tw_save(tw_world *w, const char *path) {
    TRY(tw_history_enter_to_write(w));
    return save(w, NULL, path);
}

tw_status tw_save_snapshot(tw_world *w, const tw_snapshot *snapshot, const char *path) {
    TRY(tw_history_enter(w));
    TRY(tw_check_snapshot(w, snapshot));
    return save(w, snapshot, path);
}
