/* Room for rows, and what the turn of a tick does to logs and scratch tables. */
#include "store/store.h"

/* Whether the memory limit allows every column that much room. It is asked first, so that a refusal fills nothing. */
static bool admits_room(Table *table, int64_t room) {
    int64_t row_bits = table->handles ? 8 * (int64_t)(sizeof(tw_entity) + sizeof(uint32_t)) + 2 : 0;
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
                           !VEC_EXTEND(&table->world->memory, &table->doomed, words_for(room)) ||
                           !VEC_EXTEND(&table->world->memory, &table->at_home, words_for(room))))
        return TW_ERR_MEMORY;
    table->room = room;
    return TW_OK;
}

tw_status tw_table_reserve_slots(Table *table, int64_t extra) {
    int64_t total = table->row_of_slot.count + MAX(extra - table->free.count, 0);
    if (total > TW_MAX_ROWS) return TW_ERR_LIMIT;
    return VEC_RESERVE(&table->world->memory, &table->row_of_slot, total) ? TW_OK : TW_ERR_MEMORY;
}

tw_status tw_no_room(Error *error, const Table *table, tw_status status) {
    if (status == TW_ERR_LIMIT)
        return tw_error_set(error, status, "table \"%s\" would pass the limit of %d rows or slots", table->info.name,
                            TW_MAX_ROWS);
    return tw_error_set(error, status, "out of memory for the rows of table \"%s\"", table->info.name);
}

void tw_find_rows(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows) {
    const uint32_t *row_of_slot = table->row_of_slot.items;
    const uint64_t slots = (uint64_t)table->row_of_slot.count, live = (uint64_t)table->count;
    const tw_entity *handles = slots ? handles_of(table) : NULL;
    if (count == 1) {
        *rows = row_of(table, *entities);
        return;
    }
    for (; count > 0 && is_at_home(table, *entities); count--) *rows++ = (tw_row)tw_slot_of(*entities++);
    for (int64_t i = -2 * AHEAD; i < count; i++) {
        int64_t far = i + 2 * AHEAD, near = i + AHEAD;
        if (far < count && tw_slot_of(entities[far]) < slots) PREFETCH(&row_of_slot[tw_slot_of(entities[far])]);
        if (near >= 0 && near < count) {
            uint32_t row = tw_slot_of(entities[near]) < slots ? row_of_slot[tw_slot_of(entities[near])] : NOWHERE;
            rows[near] = row < live ? (tw_row)row : TW_NO_ROW;
            if (row < live) PREFETCH(&handles[row]);
        }
        if (i >= 0 && rows[i] != TW_NO_ROW && !tw_same(handles[rows[i]], entities[i])) rows[i] = TW_NO_ROW;
    }
}

void tw_map_slots(Table *table, const tw_entity *entities, int64_t count, const tw_row *rows, uint32_t first) {
    uint32_t *row_of_slot = table->row_of_slot.items;
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count) PREFETCH(&row_of_slot[tw_slot_of(entities[i + AHEAD])]);
        row_of_slot[tw_slot_of(entities[i])] = rows ? (uint32_t)rows[i] : first + (uint32_t)i;
    }
}

void tw_scratch_start_tick(Table *table) {
    int64_t dropped = table->last_tick_rows, kept = table->count - dropped;
    if (!dropped) return;
    EACH (Column, column, &table->columns)
        memmove(column->data, cell_of(column, dropped), (size_t)kept * column->width);
    table->last_tick_rows = 0;
    set_row_count(table, kept);
}

static void seal_pages(Table *log) {
    for (; log->sealed_pages < log->count >> PAGE_SHIFT; log->sealed_pages++)
        EACH (Column, column, &log->columns) {
            const char *page = *page_of(column, log->sealed_pages << PAGE_SHIFT);
            uint64_t hash = log->world->kernels.hash_values(column->info.type, page, PAGE_ROWS * column->info.length);
            column->sealed = hash_join(column->sealed, hash);
        }
}

static void drop_pages(Table *log) {
    int64_t dropped = (MIN(log->first, log->pinned) >> PAGE_SHIFT) - log->first_page;
    if (dropped <= 0) return;
    EACH (Column, column, &log->columns) {
        char **pages = column->pages.items;
        for (int64_t i = 0; i < dropped; i++) spare_page(column, pages[i]);
        column->pages.count -= dropped;
        memmove(pages, pages + dropped, (size_t)column->pages.count * sizeof *pages);
    }
    log->first_page += dropped;
}

bool tw_log_end_tick(Table *log, int64_t unread) {
    seal_pages(log);
    if (!log->info.keep) return true;
    int64_t at = log->ticks_ended % log->info.keep;
    if (!VEC_EXTEND(&log->world->memory, &log->tick_ends, at + 1)) return false;
    int64_t first = MAX(log->first, MIN(log->tick_ends.items[at], unread));
    log->version += first != log->first;
    log->first = first;
    log->tick_ends.items[at] = log->count;
    if (at / TICK_ENDS_A_BLOCK < log->tick_end_hashes.count) log->tick_end_hashes.items[at / TICK_ENDS_A_BLOCK] = 0;
    log->ticks_ended++;
    drop_pages(log);
    return true;
}
