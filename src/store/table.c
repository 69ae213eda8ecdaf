/* Room for rows, and what the turn of a tick does to logs and scratch tables. */
#include "store/store.h"

/* Whether the memory limit allows every column that much room. It is asked first, so that a refusal fills nothing. */
static bool admits_room(Table *table, int64_t room) {
    int64_t row_bits = table->handles ? 8 * (int64_t)(sizeof(tw_entity) + sizeof(uint64_t)) + 1 : 0;
    EACH (Column, column, &table->columns)
        row_bits += column->storage == BITS ? 1 : column->presence ? 0 : 8 * (int64_t)column->width;
    return tw_memory_admits(&table->world->memory, (room - table->room) / 8 * row_bits);
}

static tw_status reserve_log(Table *log, int64_t end) {
    if (end <= log->room) return TW_OK;
    if (end - log->room > PAGE_ROWS && !admits_room(log, end)) return TW_ERR_MEMORY;
    EACH (Column, column, &log->columns) {
        if (!tw_column_reserve(column, end)) return TW_ERR_MEMORY;
        for (int64_t row = log->room; row < end; row += PAGE_ROWS)
            if (!*page_of(column, row) && !tw_column_add_page(column, row)) return TW_ERR_MEMORY;
    }
    log->room = round_up(end, PAGE_ROWS);
    return TW_OK;
}

tw_status tw_table_reserve(Table *table, int64_t extra_rows) {
    if (extra_rows > TW_MAX_ROWS) return TW_ERR_LIMIT;
    int64_t needed = table->count + extra_rows;
    if (table->info.policy == TW_APPEND) return reserve_log(table, needed);
    if (needed > TW_MAX_ROWS) return TW_ERR_LIMIT;
    if (needed <= table->room) return TW_OK;
    int64_t room = MAX(needed, table->room + table->room / 2);
    room = round_up(MIN(room, table->info.when_full == TW_GROW ? TW_MAX_ROWS : needed), 64);
    /* Near the limit, the slack is halved until it fits. */
    for (int64_t least = round_up(needed, 64); !admits_room(table, room); room = least + (room - least) / 128 * 64)
        if (room == least) return TW_ERR_MEMORY;
    EACH (Column, column, &table->columns)
        if (!tw_column_reserve(column, room)) return TW_ERR_MEMORY;
    if (table->handles && (!tw_column_reserve(table->handles, room) ||
                           !VEC_EXTEND(&table->world->memory, &table->pending.deaths, words_for(room))))
        return TW_ERR_MEMORY;
    table->room = room;
    return TW_OK;
}

void tw_update_followers(Table *table) {
    Followers *followers = &table->followers;
    followers->any = followers->apart || followers->tracked || followers->notes_values || followers->observers.count ||
                     followers->indexes.count || followers->eviction.queue.count;
    if (followers->any) close_refs(table->world);
}

void tw_note_values(Table *table, const tw_row *rows, int64_t first, int64_t count) {
    Followers *followers = &table->followers;
    table->world->has_noted = true;
    followers->all_noted |= followers->noted.count + count >= table->count;
    for (int64_t i = 0; i < count && !followers->all_noted; i++)
        followers->all_noted =
            !VEC_PUSH(&table->world->memory, &followers->noted, handles_of(table)[rows ? rows[i] : first + i]);
}

tw_status tw_no_room(Error *error, const Table *table, tw_status status) {
    if (status == TW_ERR_LIMIT)
        return tw_error_set(error, status, "table \"%s\" would pass the limit of %d rows or slots", table->info.name,
                            TW_MAX_ROWS);
    return tw_error_set(error, status, "out of memory for the rows of table \"%s\"", table->info.name);
}

void tw_scratch_start_tick(Table *table) {
    int64_t dropped = table->log.last_tick_rows, kept = table->count - dropped;
    if (!dropped) return;
    EACH (Column, column, &table->columns) {
        will_change(column, 0, kept);
        memmove(column->data, cell_of(column, dropped), (size_t)kept * column->width);
    }
    table->log.last_tick_rows = 0;
    set_row_count(table, kept);
}

static void seal_pages(Table *log) {
    if (UNLIKELY(log->info.split)) log->log.sealed_pages = log->count >> PAGE_SHIFT; /* the regions hash its rows */
    for (; log->log.sealed_pages < log->count >> PAGE_SHIFT; log->log.sealed_pages++)
        EACH (Column, column, &log->columns) {
            const char *page = *page_of(column, log->log.sealed_pages << PAGE_SHIFT);
            uint64_t hash = hash_values(&log->world->kernels, column->info.type, page, PAGE_ROWS * column->info.length);
            column->sealed = hash_join(column->sealed, hash);
        }
}

void tw_log_drop_pages(Table *log) {
    int64_t dropped = (MIN(log->log.first, log->log.pinned) >> PAGE_SHIFT) - log->log.first_page;
    if (dropped <= 0) return;
    EACH (Column, column, &log->columns) {
        char **pages = column->pages.items;
        for (int64_t i = 0; i < dropped; i++)
            if (pages[i]) spare_page(column, pages[i]); /* a rank has pages only for its own rows */
        column->pages.count -= dropped;
        memmove(pages, pages + dropped, (size_t)column->pages.count * sizeof *pages);
    }
    log->log.first_page += dropped;
}

bool tw_log_end_tick(Table *log, int64_t unread) {
    seal_pages(log);
    if (!log->info.keep) return true;
    Column *ends = log->log.tick_ends;
    int64_t at = log->log.ticks_ended % log->info.keep, first = log->log.first, leaving = 0;
    if (!reserve_cells(ends, at + 1)) return false;
    if (at < ends->count) tw_column_read(ends, at, 1, &leaving, sizeof leaving);
    log->log.first = MAX(first, MIN(leaving, unread));
    log->version += first != log->log.first;
    tw_column_fill(ends, at, 1, &log->count);
    ends->count = MAX(ends->count, at + 1);
    log->log.ticks_ended++;
    tw_log_drop_pages(log);
    return true;
}
