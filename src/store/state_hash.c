/* The hash of the tables: their values, never their capacity, their pages or the cells of absent rows. */
#include "store/store.h"

#define BYTES_PER_NS 16 /* that a thread hashes */

static uint64_t hash_rows(const Column *column, const void *values, int64_t rows) {
    return column->table->world->kernels.hash_values(column->info.type, values, rows * column->info.length);
}

/* Gives the same as if the pages that are full had been sealed. */
static uint64_t hash_log_column(const Column *column) {
    const Table *log = column->table;
    uint64_t hash = column->sealed;
    for (int64_t row = log->sealed_pages << PAGE_SHIFT; row < log->count; row += PAGE_ROWS)
        hash = hash_join(hash, hash_rows(column, cell_of(column, row), MIN(log->count - row, PAGE_ROWS)));
    return hash;
}

/* Gives what Kernels.hash_values would, and hashes only the blocks that have changed. */
static uint64_t hash_tick_ends(Table *log) {
    uint64_t hash = 0, *block = log->tick_end_hashes.items;
    for (int64_t first = 0; first < log->tick_ends.count; first += TICK_ENDS_A_BLOCK, block++) {
        size_t count = (size_t)MIN(log->tick_ends.count - first, TICK_ENDS_A_BLOCK);
        if (!*block) *block = tw_hash_bytes(log->tick_ends.items + first, count * sizeof(int64_t));
        hash = hash_join(hash, *block);
    }
    return hash;
}

static uint64_t hash_optional_field(const Column *column, char *packed) {
    const Table *table = column->table;
    const Kernels *kernels = &table->world->kernels;
    uint64_t hash = 0;
    for (int64_t row = 0; row < table->count; row += PAGE_ROWS) {
        const uint64_t *mask = bits_of(column->presence) + row / 64;
        int64_t words = words_for(MIN(table->count - row, PAGE_ROWS)), rows = kernels->count_bits(mask, words);
        if (!rows) continue;
        kernels->pack(packed, cell_of(column, row), mask, words, column->width);
        hash = hash_join(hash, hash_rows(column, packed, rows));
    }
    return hash;
}

static void hash_column(void *context, int32_t index) {
    Column *column = ((Column **)context)[index];
    const Table *table = column->table;
    if (column->storage == DENSE) column->hash = hash_rows(column, column->data, table->count);
    else if (column->storage == BITS)
        column->hash = table->world->kernels.hash_values(TW_U64, column->data, words_for(table->count));
    else column->hash = hash_log_column(column);
}

/* All but the optional fields, which need the workspace. */
static bool hash_columns(tw_world *w, const TableList *tables) {
    int64_t count = 0, bytes = 0;
    EACH (Table *, table, tables) count += stored_columns(*table);
    if (!VEC_RESERVE(&w->memory, &w->workspace, count * (int64_t)sizeof(Column *))) return false;
    Column **columns = (Column **)(void *)w->workspace.items;
    count = 0;
    EACH (Table *, each, tables) {
        Table *table = *each;
        for (Column *column = table->columns.items; column < table->columns.items + stored_columns(table); column++) {
            if (!column->presence) columns[count++] = column;
            if (column->storage == DENSE) bytes += table->count * (int64_t)column->width;
        }
    }
    tw_tasks_run(&w->tasks, tasks_split(&w->tasks, bytes / BYTES_PER_NS), hash_column, (void *)columns, (int32_t)count);
    return true;
}

bool tw_hash_tables(tw_world *w, const TableList *tables, uint64_t *out) {
    uint64_t hash = *out;
    if (!hash_columns(w, tables)) return false;
    EACH (Table *, each, tables) {
        Table *table = *each;
        if (!VEC_EXTEND(&w->memory, &table->tick_end_hashes,
                        (table->tick_ends.count + TICK_ENDS_A_BLOCK - 1) / TICK_ENDS_A_BLOCK))
            return false;
        const uint64_t parts[] = {(uint64_t)table->count,
                                  (uint64_t)table->first,
                                  (uint64_t)table->last_tick_rows,
                                  (uint64_t)table->row_of_slot.count,
                                  w->kernels.hash_values(TW_ENTITY, table->free.items, table->free.count),
                                  hash_tick_ends(table),
                                  table->handles ? table->handles->hash : 0};
        for (int i = 0; i < COUNT_OF(parts); i++) hash = hash_join(hash, parts[i]);
        EACH (const Column, column, &table->columns) {
            if (column->presence &&
                !VEC_RESERVE(&w->memory, &w->workspace, PAGE_ROWS * (int64_t)column->width + PACK_SLACK))
                return false;
            hash = hash_join(hash, column->presence ? hash_optional_field(column, w->workspace.items) : column->hash);
        }
    }
    *out = hash;
    return true;
}
