/* The hash of the tables: their values, never their capacity, their pages, the cells of absent rows or where a list
 * lies.
 *
 * A column is hashed in stretches, whose hashes are joined in order. A tracked column keeps those, and hashes again
 * only the stretches that have changed. */
#include "store/list.h"
#include "store/store.h"

#define BYTES_PER_NS 16      /* that a thread hashes */
#define WORTH_TRACKING 32768 /* bytes in a table */

static uint64_t hash_cells(const Column *column, const void *values, int64_t cells) {
    return hash_values(&column->table->world->kernels, column->info.type, values, cells * column->info.length);
}

/* Gives the same as if the pages that are full had been sealed. */
static uint64_t hash_log_column(const Column *column) {
    const Table *log = column->table;
    uint64_t hash = column->sealed;
    for (int64_t row = log->log.sealed_pages << PAGE_SHIFT; row < log->count; row += PAGE_ROWS)
        hash = hash_join(hash, hash_cells(column, cell_of(column, row), MIN(log->count - row, PAGE_ROWS)));
    return hash;
}

/* These three give 0 for a stretch that has nothing to join. */
static uint64_t hash_optional(const Column *column, int64_t first, int64_t end, char *packed) {
    const Kernels *kernels = &column->table->world->kernels;
    const uint64_t *mask = bits_of(column->presence) + first / 64;
    int64_t words = words_for(end - first), rows = kernels->count_bits(mask, words);
    if (!rows) return 0;
    kernels->pack(packed, cell_of(column, first), mask, words, column->width);
    return hash_cells(column, packed, rows);
}

static uint64_t hash_lists(const Column *column, int64_t first, int64_t end) {
    uint64_t hash = 0;
    for (int64_t row = first; row < end; row++) {
        const List *list = is_present(column, row) ? list_at(column, row) : NULL;
        if (list && list->count)
            hash =
                hash_join(hash + (uint64_t)row, hash_cells(column->elements, elements_of(column, list), list->count));
    }
    return hash;
}

static uint64_t hash_bytes(const Column *column, int64_t first, int64_t end) {
    tw_type type = column->storage == BITS ? TW_U64 : column->info.type;
    return column->table->world->kernels.hash_block(type, column->data + first, (size_t)(end - first));
}

/* Those go by pages of rows, and the others by bytes. */
static bool goes_by_rows(const Column *column) { return column->presence || column->elements; }
static int64_t stretch_of(const Column *column) { return goes_by_rows(column) ? PAGE_ROWS : HASHED_BYTES; }
static int64_t extent_of(const Column *column) {
    return goes_by_rows(column) ? column->table->count : (int64_t)bytes_for(column, cells_in(column));
}

static bool has_changed(const Column *column, int64_t first, int64_t end) {
    uint64_t epoch = column->changes.hashed_until;
    int64_t width = (int64_t)column->width;
    if (column->storage == BITS) return tw_changed_since(column, first * 8, end * 8, epoch);
    if (!goes_by_rows(column) && !(width & (width - 1)))
        return tw_changed_since(column, first >> lowest_bit(width), (end + width - 1) >> lowest_bit(width), epoch);
    if (!goes_by_rows(column)) return tw_changed_since(column, first / width, (end + width - 1) / width, epoch);
    return tw_changed_since(column, first, end, epoch) ||
           (column->presence && tw_changed_since(column->presence, first, end, epoch));
}

static uint64_t hash_stretches(Column *column, char *packed) {
    Changes *changes = &column->changes;
    int64_t stretch = stretch_of(column), extent = extent_of(column),
            known = changes->tracked ? changes->hashes.count : 0;
    if (extent == changes->hashed_extent && !has_changed(column, 0, extent)) return column->hash;
    uint64_t hash = 0;
    for (int64_t first = 0, i = 0; first < extent; first += stretch, i++) {
        int64_t end = MIN(first + stretch, extent);
        uint64_t part = i < known && end - first == stretch && !has_changed(column, first, end)
                            ? changes->hashes.items[i]
                        : column->elements ? hash_lists(column, first, end)
                        : column->presence ? hash_optional(column, first, end, packed)
                                           : hash_bytes(column, first, end);
        if (changes->tracked) changes->hashes.items[i] = part;
        if (part) hash = hash_join(hash, part);
    }
    changes->hashes.count = changes->tracked ? extent / stretch : 0;
    changes->hashed_extent = extent;
    changes->hashed_until = column->table->world->epoch;
    return hash;
}

static bool needs_workspace(const Column *column) { return column->presence && !column->elements; }

static void hash_column(void *context, int32_t index) {
    Column *column = ((Column **)context)[index];
    column->hash =
        column->storage == PAGED && !column->presence ? hash_log_column(column) : hash_stretches(column, NULL);
}

/* The records follow from the handles, and the elements of lists are hashed through their cells. */
static bool is_hashed(const Column *column) {
    const Table *table = column->table;
    return column->storage != ARRAY || column == table->identity.free || column == table->log.tick_ends;
}

/* Returns about how many bytes there will be to hash, or -1. */
static int64_t prepare_table(Table *table, bool is_twin) {
    int64_t bytes = 0, changed = 0;
    EACH (const Column, column, &table->arrays) {
        int64_t own = column->storage != PAGED && is_hashed(column) ? (int64_t)bytes_for(column, cells_in(column)) : 0;
        bytes += own;
        changed += !column->changes.tracked || column->changes.latest > column->changes.hashed_until ? own : 0;
    }
    if (!is_twin && bytes >= WORTH_TRACKING && !tw_track(table)) return -1;
    EACH (Column, column, &table->arrays)
        if (column->changes.tracked && is_hashed(column) &&
            !VEC_RESERVE(&table->world->memory, &column->changes.hashes, extent_of(column) / stretch_of(column) + 1))
            return -1;
    return changed;
}

static bool is_left_to_regions(const Table *table) { return table->info.split && table->world->regions; }

static bool hash_columns(tw_world *w, const TableList *tables) {
    int64_t count = 0, bytes = 0, room = 0;
    EACH (Table *, table, tables) {
        if (is_left_to_regions(*table)) continue;
        int64_t own = prepare_table(*table, tables != &w->tables);
        if (own < 0) return false;
        bytes += own;
        count += (*table)->arrays.count;
        EACH (const Column, column, &(*table)->columns)
            if (needs_workspace(column)) room = MAX(room, PAGE_ROWS * (int64_t)column->width + PACK_SLACK);
    }
    if (!VEC_RESERVE(&w->memory, &w->workspace, MAX(room, count * (int64_t)sizeof(Column *)))) return false;
    Column **columns = (Column **)(void *)w->workspace.items;
    count = 0;
    EACH (Table *, table, tables)
        EACH (Column, column, &(*table)->arrays)
            if (is_hashed(column) && !needs_workspace(column) && !is_left_to_regions(*table)) columns[count++] = column;
    tw_tasks_run(&w->tasks, tasks_split(&w->tasks, bytes / BYTES_PER_NS), hash_column, (void *)columns, (int32_t)count);
    EACH (Table *, table, tables)
        EACH (Column, column, &(*table)->columns)
            if (needs_workspace(column) && !is_left_to_regions(*table))
                column->hash = hash_stretches(column, w->workspace.items);
    end_epoch(w);
    return true;
}

static uint64_t hash_of(const Column *column) { return column ? column->hash : 0; }

bool tw_hash_tables(tw_world *w, const TableList *tables, uint64_t *out) {
    uint64_t hash = *out;
    if (!hash_columns(w, tables)) return false;
    EACH (Table *, each, tables) {
        const Table *table = *each;
        if (is_left_to_regions(table)) continue;
        const uint64_t parts[] = {(uint64_t)table->count,
                                  (uint64_t)table->log.first,
                                  (uint64_t)table->log.last_tick_rows,
                                  table->handles ? (uint64_t)slots_of(table) : 0,
                                  hash_of(table->identity.free),
                                  hash_of(table->log.tick_ends),
                                  hash_of(table->handles)};
        for (int i = 0; i < COUNT_OF(parts); i++) hash = hash_join(hash, parts[i]);
        /* Required columns first, so that a table which has gained some is hashed as one defined with them. */
        for (int optional = 0; optional <= table->schema.has_optional; optional++)
            EACH (const Column, column, &table->columns)
                if (column->info.optional == optional) hash = hash_join(hash, column->hash);
    }
    *out = hash;
    return true;
}
