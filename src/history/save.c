/* Writing a world's whole state: a save, or a keyframe of a recording. contents.c reads what this writes. */
#include "history/format.h"

tw_status tw_hash_state(tw_world *w, uint64_t *hash) {
    return tw_hash_world(w, hash) ? TW_OK : tw_not_saved(w, "hashing the world", NULL);
}

static void put_table(Output *out, const Table *table) {
    Writer *description = &out->description;
    const int64_t *totals[TOTALS] = TOTALS_OF(table->info);
    /* A log starts with a whole page, because it is hashed by pages. */
    int64_t base = table->first & -PAGE_ROWS;
    put_number(description, table->count);
    for (int i = 0; i < TOTALS; i++) put_number(description, *totals[i]);
    if (table->info.policy == TW_SCRATCH) put_number(description, table->last_tick_rows);
    if (table->handles) {
        put_number(description, table->row_of_slot.count);
        put_number(description, table->free.count);
        tw_put_column(out, table->handles, 0, table->count);
        tw_put_array(out, table->free.items, table->free.count, sizeof(tw_entity));
    }
    if (table->info.policy == TW_APPEND) {
        put_number(description, table->first);
        put_number(description, table->sealed_pages);
        put_number(description, table->ticks_ended);
        tw_put_array(out, table->tick_ends.items, table->tick_ends.count, sizeof(int64_t));
        EACH (const Column, column, &table->columns) put_bits(description, column->sealed);
    }
    EACH (const Column, column, &table->columns) tw_put_column(out, column, base, table->count - base);
}

tw_status tw_write_state(Output *out, tw_world *w, uint64_t hash) {
    Writer *description = tw_begin_frame(out, STATE, w->tick, hash);
    EACH (Table *, table, &w->tables) put_table(out, *table);
    TRY(tw_save_modules(w));
    EACH (Module *, module, &w->schedule->modules) {
        const Bytes *saved = &w->history->saved.items[(*module)->index];
        if (has_state(*module)) put_number(description, saved->count);
        tw_put_array(out, saved->items, saved->count, 1);
    }
    int64_t cursors = 0;
    EACH (System *, system, &w->schedule->systems) cursors += (*system)->cursors.count;
    put_number(description, cursors);
    EACH (System *, system, &w->schedule->systems)
        EACH (Cursor *, cursor, &(*system)->cursors) {
            tw_put_text(description, (*system)->desc.name);
            put_number(description, (*cursor)->log->info.table.id);
            put_number(description, MAX((*cursor)->next, (*cursor)->log->first));
        }
    return tw_end_frame(out);
}

tw_status tw_write_symbols(Output *out, const tw_world *w, int64_t first) {
    if (first == w->symbol_texts.count) return TW_OK;
    Writer *description = tw_begin_frame(out, SYMBOLS, 0, 0);
    for (int64_t i = first; i < w->symbol_texts.count; i++) tw_put_text(description, w->symbol_texts.items[i]);
    return tw_end_frame(out);
}

tw_status tw_write_start(Output *out, tw_world *w, const tw_file_system *files, const char *path, FileKind kind) {
    uint64_t hash;
    TRY(tw_output_start(out, w, files, path, kind, TW_NUMERICS_VERSION));
    tw_put_schema(tw_begin_frame(out, SCHEMA, 0, 0), w);
    TRY(tw_end_frame(out));
    TRY(tw_write_symbols(out, w, 0));
    TRY(tw_hash_state(w, &hash));
    return tw_write_state(out, w, hash);
}

tw_status tw_save(tw_world *w, const char *path) {
    Output out;
    TRY(tw_history_enter_whole(w));
    tw_status status = tw_write_start(&out, w, &w->history->files, path, SAVE);
    if (status == TW_OK) status = tw_output_finish(&out);
    tw_output_free(&out);
    return status;
}
