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

static tw_status check_wanted(tw_file *file, const Rows *rows, int32_t column, bool list, int64_t first,
                              int64_t count) {
    tw_world *w = file->disk.world;
    const Table *table = rows->table;
    if (column < (table->handles ? TW_HANDLES_COLUMN : 0) || column >= table->columns.count)
        return FAIL(w, TW_ERR_NOT_FOUND, "table \"%s\" has no column %d", table->info.name, (int)column);
    const tw_column_info *info = column < 0 ? &table->handles->info : &table->columns.items[column].info;
    if (info->list != list)
        return FAIL(w, TW_ERR_INVALID, "%s is %s list; read it as %s", info->name, list ? "no" : "a",
                    list ? "a column" : "lists");
    TRY(tw_host_array(w, NULL, false, count));
    if (first >= rows->first && first <= rows->end - count) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "%.600s has the rows [%lld, %lld) of \"%s\", so not %lld rows from %lld",
                file->disk.path, (long long)rows->first, (long long)rows->end, table->info.name, (long long)count,
                (long long)first);
}

tw_status tw_file_read_lists(tw_file *file, int64_t tick, tw_table table, int32_t column, int64_t first, int64_t count,
                             int64_t *offsets, void *elements) {
    Rows rows;
    TRY(find_rows(file, tick, table, &rows));
    TRY(check_wanted(file, &rows, column, true, first, count));
    TRY(tw_host_array(file->disk.world, offsets, true, 1));
    const Contents *contents = &file->state;
    Array array = contents->arrays.items[contents->tables.items[rows.index].columns + column];
    offsets[0] = 0;
    for (int64_t done = 0; done < count;) {
        const ListGroup *group = &contents->groups.items[array.first_group + (first + done) / GROUP_ROWS];
        int64_t row = 0, skipped = 0, start = offsets[done];
        TRY(tw_read_lengths(file, group));
        for (; row < (first + done) % GROUP_ROWS; row++) skipped += file->lengths.items[row];
        for (; row < file->lengths.count && done < count; row++, done++)
            offsets[done + 1] = offsets[done] + file->lengths.items[row];
        if (elements)
            TRY(tw_copy_array(file, contents, group->elements, skipped, skipped + offsets[done] - start,
                              &file->disk.world->tasks, (char *)elements + (size_t)start * array.width));
    }
    return TW_OK;
}

tw_status tw_file_read(tw_file *file, int64_t tick, tw_table table, int32_t column, int64_t first, int64_t count,
                       void *out) {
    Rows rows;
    TRY(find_rows(file, tick, table, &rows));
    TRY(check_wanted(file, &rows, column, false, first, count));
    TRY(tw_host_array(file->disk.world, out, true, count));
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
