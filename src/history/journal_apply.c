/* Repeating the host's changes that a journal holds. A reader that fails means damage. */
#include "history/format.h"

#include "schedule/module.h"
#include "store/list.h"
#include "store/references.h"

static const char *get_padded(Reader *reader, int64_t count, size_t width) {
    const char *values = tw_get_bytes(reader, count, width);
    if (values) tw_get_bytes(reader, -(count * (int64_t)width) & 7, 1);
    return values;
}

/* The world forgets symbols that it does not hold, so those that input brings are interned again. */
static tw_status intern_symbols(tw_world *w, const tw_file *file, const char *bytes, int64_t size, int64_t stride) {
    for (int64_t at = 0; file->bare->symbols.count && at + (int64_t)sizeof(tw_symbol) <= size; at += stride) {
        tw_symbol symbol;
        memcpy(&symbol, bytes + at, sizeof symbol);
        const char *text = tw_symbol_text(file->bare, symbol);
        if (text && symbol.id) TRY(tw_intern_text(w, text));
    }
    return TW_OK;
}

/* `count` cells of the column, or elements if it is a list. */
static tw_status get_values(tw_world *w, const tw_file *file, Reader *reader, const Column *column, int64_t count,
                            const void **out) {
    size_t width = (column->elements ? column->elements : column)->width;
    if (!(*out = get_padded(reader, count, width))) return TW_OK;
    int64_t size = count * (int64_t)width;
    reader->failed |= !tw_are_values(column->info.type, column->info.name_count, *out, size);
    return column->info.type == TW_SYMBOL ? intern_symbols(w, file, *out, size, sizeof(tw_symbol)) : TW_OK;
}

static tw_status get_lists(tw_world *w, const tw_file *file, Reader *reader, const Column *column, int64_t count,
                           tw_lists *out) {
    int64_t total = tw_get_number(reader, 0, 0);
    out->offsets = (const void *)(reader->at - sizeof total);
    for (int64_t i = 0; i < count && !reader->failed; i++) total = tw_get_number(reader, total, total + TW_MAX_LIST);
    return get_values(w, file, reader, column, total, &out->elements);
}

/* `lists` has room for each of the table's columns, if any is a list. */
static tw_status apply_columns(tw_world *w, const tw_file *file, Reader *reader, const Table *table, bool added,
                               tw_lists *lists) {
    const void *columns[TW_MAX_COLUMNS];
    int64_t first = added ? 0 : tw_get_number(reader, 0, TW_MAX_ROWS), count = tw_get_number(reader, 0, TW_MAX_ROWS),
            given = 0;
    memset((void *)columns, 0, (size_t)table->columns.count * sizeof *columns);
    for (int64_t i; (i = tw_get_number(reader, -1, table->columns.count - 1)) >= 0; given++) {
        const Column *column = &table->columns.items[i];
        bool is_list = lists && column->elements;
        if (is_list) columns[i] = &lists[i];
        TRY(is_list ? get_lists(w, file, reader, column, count, &lists[i])
                    : get_values(w, file, reader, column, count, &columns[i]));
    }
    if ((reader->failed |= added && given != table->columns.count)) return TW_OK;
    return added ? tw_add_rows(w, table->info.table, count, columns, NULL)
                 : tw_write_rows(w, table->info.table, first, count, columns);
}

static tw_status apply_rows(tw_world *w, const tw_file *file, Reader *reader, const Table *table, bool added) {
    size_t size = table->schema.has_lists ? (size_t)table->columns.count * sizeof(tw_lists) : 0;
    tw_lists *lists = memory_alloc(&w->memory, size);
    if (size && !lists) return tw_out_of_memory(w, "replaying", file->disk.path);
    tw_status status = apply_columns(w, file, reader, table, added, lists);
    memory_free(&w->memory, lists, size);
    return status;
}

static tw_status apply_splice(tw_world *w, const tw_file *file, Reader *reader, Table *table) {
    int64_t index = tw_get_number(reader, 0, table->columns.count - 1), row = tw_get_number(reader, 0, TW_MAX_ROWS);
    Splice splice = {.at = tw_get_number(reader, 0, TW_MAX_LIST)};
    splice.removed = tw_get_number(reader, 0, TW_MAX_LIST);
    splice.count = tw_get_number(reader, 0, TW_MAX_LIST);
    if ((reader->failed = reader->failed || !table->columns.items[index].elements)) return TW_OK;
    Column *column = &table->columns.items[index];
    TRY(get_values(w, file, reader, column, splice.count, &splice.elements));
    if (reader->failed) return TW_OK;
    if (row >= table->count || !is_present(column, row))
        return FAIL(w, TW_ERR_ABSENT, "row %lld of \"%s\" has no %s", (long long)row, table->info.name,
                    column->info.name);
    TRY(tw_check_splice(&w->last, column, list_at(column, row), &splice, column->elements->width));
    TRY(tw_begin_change(table, 1));
    if (!tw_splice_list(column, list_at(column, row), row, splice, NULL))
        return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    return tw_end_change(
        (Change){LIST_SPLICED, table, row, 1, .binding = &(Binding){.list = column}, .splice = &splice});
}

/* Modules that do not hear of it get their states later in the journal; record_modules.c says why. */
static tw_status apply_moves(tw_world *w, Reader *reader, const Table *table) {
    bool modules_hear = tw_get_number(reader, 0, 1);
    int64_t count = get_count(reader, INT64_MAX);
    const void *entities = tw_get_bytes(reader, count, sizeof(tw_entity));
    if (!entities) return TW_OK;
    tw_status (*tell_moves)(tw_world *) = w->tell_moves;
    if (!modules_hear) w->tell_moves = NULL;
    tw_status status = tw_move_many(w, count, entities, table->info.table);
    w->tell_moves = tell_moves;
    if (!modules_hear) tw_update_watches(w);
    w->follow_anew |= !modules_hear;
    return status;
}

static tw_status apply_module(tw_world *w, const tw_file *file, Reader *reader) {
    uint64_t name = tw_get_bits(reader);
    int64_t size = get_count(reader, INT64_MAX);
    const char *bytes = get_padded(reader, size, 1);
    if (bytes) TRY(intern_symbols(w, file, bytes, size, 1));
    EACH (Module *, module, &w->schedule->modules)
        if (bytes && has_state(*module) && tw_symbol_of((*module)->desc.name).id == name)
            return tw_load_module(w, *module, bytes, size);
    reader->failed = true;
    return TW_OK;
}

static tw_status apply_change(tw_world *w, const tw_file *file, Reader *reader, int64_t kind) {
    if (kind == ENTITIES_DESTROYED) {
        int64_t count = get_count(reader, INT64_MAX);
        const void *entities = tw_get_bytes(reader, count, sizeof(tw_entity));
        return entities ? tw_destroy_many(w, count, entities) : TW_OK;
    }
    Table *table = table_by_id(w, (uint32_t)tw_get_number(reader, 1, w->tables.count));
    if (reader->failed) return TW_OK;
    TRY(need_rows_of(w, table));
    switch (kind) {
    case ROWS_ADDED:
    case ROWS_WRITTEN: return apply_rows(w, file, reader, table, kind == ROWS_ADDED);
    case TABLE_SORTED: return tw_sort(w, table->info.table);
    case TABLE_CLEARED: return tw_clear(w, table->info.table);
    case ENTITIES_MOVED: return apply_moves(w, reader, table);
    case LIST_SPLICED: return apply_splice(w, file, reader, table);
    default: reader->failed = true; return TW_OK;
    }
}

typedef struct ListedDeaths {
    const tw_entity *items;
    int64_t count;
} ListedDeaths;

/* Stands in for the modules, whose states come later in the journal; record_modules.c says why. */
static tw_status kill_listed(tw_world *w) {
    EACH (const tw_entity, entity, w->history->listed_deaths) {
        Table *table;
        tw_row row;
        TRY(tw_host_entity(w, *entity, &table, &row));
        if (kill_row(table, row, (Killer){BY_HOST, NULL}) == KILL_NO_MEMORY)
            return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    }
    if (w->rules.count) TRY(tw_follow_deaths(w));
    EACH (Table *, table, &w->tables) (*table)->pending.dying.count = (*table)->pending.dying_queued = 0;
    w->follow_anew = true; /* those that follow fields have no state in the journal */
    return TW_OK;
}

static tw_status apply_listed_deaths(tw_world *w, const tw_file *file, Reader *reader) {
    ListedDeaths listed = {.count = get_count(reader, INT64_MAX)};
    listed.items = (const void *)tw_get_bytes(reader, listed.count, sizeof(tw_entity));
    int64_t kind = tw_get_number(reader, ROWS_ADDED, ENTITIES_MOVED);
    if (reader->failed) return TW_OK;
    tw_status (*tell_deaths)(tw_world *) = w->tell_deaths;
    w->history->listed_deaths = &listed;
    w->tell_deaths = kill_listed;
    tw_status status = apply_change(w, file, reader, kind);
    w->tell_deaths = tell_deaths;
    w->history->listed_deaths = NULL;
    return status;
}

static tw_status apply_entry(tw_world *w, const tw_file *file, Reader *reader) {
    int64_t kind = tw_get_number(reader, ROWS_ADDED, LIST_SPLICED);
    if (kind == MODULE_CHANGED) return apply_module(w, file, reader);
    if (kind == DEATHS_LISTED) return apply_listed_deaths(w, file, reader);
    if (kind == STOPPED || kind == RESUMED) {
        w->stopped = kind == STOPPED;
        return TW_OK;
    }
    if (kind != RESEEDED) return apply_change(w, file, reader, kind);
    uint64_t seed = tw_get_bits(reader);
    return reader->failed ? TW_OK : tw_reseed(w, seed);
}

tw_status tw_apply_journal(tw_world *w, tw_file *file, const Bytes *journal) {
    if (journal->count && !is_spread(w)) TRY(need_rows(w));
    for (Reader reader = reader_of(journal); reader.at < reader.end;) {
        w->applying_journal = true;
        tw_status status = apply_entry(w, file, &reader);
        w->applying_journal = false;
        if (reader.failed) return tw_relay(w, file, tw_damaged(file, "the input of a tick makes no sense"));
        if (status == TW_OK) continue;
        if (status == TW_ERR_MEMORY || (status == TW_ERR_UNSUPPORTED && is_spread(w))) return status;
        w->last.status = TW_ERR_DIFFERENT;
        return tw_error_prefix(&w->last,
                               "the input that %.500s has for tick %lld does not fit this world: ", file->disk.path,
                               (long long)w->tick);
    }
    return TW_OK;
}
