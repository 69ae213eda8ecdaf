/* Reading some rows of one column of a file. A recording's log is the rows of its first keyframe, then each tick's. */
#include "history/format.h"

/* The frames that add to logs are the ticks, and then the end. */
static const Frame *addition_at(const tw_file *file, int64_t index) {
    return index < file->ticks.count ? &file->ticks.items[index] : &file->end;
}

typedef struct Rows {
    const Table *table;
    int64_t index;     /* of the table */
    int64_t additions; /* the frames that add to the keyframe, which is in file->state */
    int64_t first, end;
} Rows;

static tw_status find_rows(tw_file *file, int64_t tick, tw_table id, Rows *rows) {
    TRY(tw_file_enter(file));
    tw_world *w = file->disk.world;
    bool to_the_end = tick == TW_LAST_TICK && file->end.at;
    *rows = (Rows){.table = table_by_id(file->bare, id.id), .index = (int64_t)id.id - 1};
    if (!rows->table) return FAIL(w, TW_ERR_NOT_FOUND, "%.600s has no table %u", file->disk.path, id.id);
    TRY(tw_file_need_tick(file, &tick));
    bool is_log = rows->table->info.policy == TW_APPEND;
    const Frame *keyframe = is_log ? file->keyframes.items : tw_keyframe_before(file, tick);
    if (!is_log && keyframe->header.tick != tick)
        return FAIL(w, TW_ERR_NOT_FOUND, "tick %lld of %.600s is not a keyframe; read tick %lld, or replay from there",
                    (long long)tick, file->disk.path, (long long)keyframe->header.tick);
    TRY(tw_read_contents(file, keyframe));
    rows->first = file->state.tables.items[rows->index].first;
    rows->end = file->state.tables.items[rows->index].count;
    rows->additions = is_log ? tick - file->info.first_tick + to_the_end : 0;
    if (!rows->additions) return TW_OK;
    TRY(tw_read_contents(file, addition_at(file, rows->additions - 1)));
    if (file->tick.tables.items[rows->index].count < rows->end) return tw_damaged(file, "a log gets shorter");
    rows->end = file->tick.tables.items[rows->index].count;
    return TW_OK;
}

tw_status tw_file_rows(tw_file *file, int64_t tick, tw_table table, int64_t *first, int64_t *end) {
    Rows rows;
    TRY(find_rows(file, tick, table, &rows));
    if (first) *first = rows.first;
    if (end) *end = rows.end;
    return TW_OK;
}

tw_status tw_file_row_counts(tw_file *file, int64_t tick, int64_t *rows) {
    TRY(tw_file_enter(file));
    TRY(tw_file_need_tick(file, &tick));
    TRY(tw_host_array(file->disk.world, rows, true, file->bare->tables.count));
    int64_t done = tick - file->info.first_tick;
    TRY(tw_read_contents(file, done ? addition_at(file, done - 1) : file->keyframes.items));
    const Contents *contents = done ? &file->tick : &file->state;
    EACH (const StoredTable, stored, &contents->tables) *rows++ = stored->count;
    return TW_OK;
}

/* The first of the additions that reaches past the row. */
static tw_status find_addition(tw_file *file, const Rows *rows, int64_t row, int64_t *index) {
    int64_t high = rows->additions - 1;
    for (*index = 0; *index < high;) {
        int64_t middle = (*index + high) / 2;
        TRY(tw_read_contents(file, addition_at(file, middle)));
        if (file->tick.tables.items[rows->index].count > row) high = middle;
        else *index = middle + 1;
    }
    return TW_OK;
}

typedef struct Wanted {
    int32_t column;
    int64_t first, end;
    char *out;
} Wanted;

/* Copies what the frame has of the wanted rows, which are then the rest. */
static tw_status copy_rows(tw_file *file, const Contents *contents, int64_t table, Wanted *wanted) {
    const StoredTable *stored = &contents->tables.items[table];
    Array array = wanted->column < 0 ? stored->handles : contents->arrays.items[stored->columns + wanted->column];
    int64_t end = MIN(wanted->end, stored->count);
    if (wanted->first < stored->first) return tw_damaged(file, "a log has a gap");
    if (wanted->first >= end) return TW_OK;
    TRY(tw_copy_array(file, contents, array, wanted->first - stored->base, end - stored->base, &file->disk.world->tasks,
                      wanted->out));
    wanted->out += (size_t)(end - wanted->first) * array.width;
    wanted->first = end;
    return TW_OK;
}

tw_status tw_file_read(tw_file *file, int64_t tick, tw_table table, int32_t column, int64_t first, int64_t count,
                       void *out) {
    Rows rows;
    TRY(find_rows(file, tick, table, &rows));
    tw_world *w = file->disk.world;
    const char *name = rows.table->info.name;
    if (column < (rows.table->handles ? TW_HANDLES_COLUMN : 0) || column >= rows.table->columns.count)
        return FAIL(w, TW_ERR_NOT_FOUND, "table \"%s\" has no column %d", name, (int)column);
    TRY(tw_host_array(w, out, true, count));
    if (first < rows.first || first > rows.end - count)
        return FAIL(w, TW_ERR_INVALID, "%.600s has the rows [%lld, %lld) of \"%s\", so not %lld rows from %lld",
                    file->disk.path, (long long)rows.first, (long long)rows.end, name, (long long)count,
                    (long long)first);
    Wanted wanted = {column, first, first + count, out};
    int64_t index = 0;
    TRY(copy_rows(file, &file->state, rows.index, &wanted));
    if (wanted.first < wanted.end) TRY(find_addition(file, &rows, wanted.first, &index));
    for (; wanted.first < wanted.end; index++) {
        TRY(tw_read_contents(file, addition_at(file, index)));
        TRY(copy_rows(file, &file->tick, rows.index, &wanted));
    }
    return TW_OK;
}
