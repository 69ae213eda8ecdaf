/* Copying and swapping all that a table holds, in two steps of which only the first can fail. */
#include "store/list.h"
#include "store/references.h"

#define SWAP(T, a, b)                                                                                                  \
    do {                                                                                                               \
        T swapped;                                                                                                     \
        memcpy(&swapped, &(a), sizeof(a));                                                                             \
        memcpy(&(a), &(b), sizeof(a));                                                                                 \
        memcpy(&(b), &swapped, sizeof(a));                                                                             \
    } while (0)

static Column *twin_of(const Table *twin, const Column *column) {
    return column ? &twin->arrays.items[column->index] : NULL;
}

Table *tw_twin_new(const Table *table, Arena *arena) {
    Memory *memory = &table->world->memory;
    Table *twin = tw_arena_new(memory, arena, sizeof *twin);
    Column *columns = tw_arena_new(memory, arena, (size_t)table->arrays.count * sizeof *columns);
    if (!twin || !columns) return NULL;
    twin->world = table->world;
    twin->info = table->info;
    twin->schema.members = table->schema.members; /* an extension leaves these as they are, and makes others */
    twin->schema.has_optional = table->schema.has_optional;
    memcpy(twin->schema.shape, table->schema.shape, sizeof twin->schema.shape);
    twin->columns.items = twin->arrays.items = columns;
    twin->columns.count = table->columns.count;
    twin->arrays.count = table->arrays.count;
    twin->handles = twin_of(twin, table->handles);
    twin->identity = (Identity){.first_handle = table->identity.first_handle,
                                .records = twin_of(twin, table->identity.records),
                                .free = twin_of(twin, table->identity.free)};
    twin->log.tick_ends = twin_of(twin, table->log.tick_ends);
    EACH (const Column, of, &table->arrays)
        columns[of->index] = (Column){.width = of->width,
                                      .storage = of->storage,
                                      .index = of->index,
                                      .table = twin,
                                      .presence = twin_of(twin, of->presence),
                                      .elements = twin_of(twin, of->elements),
                                      .component = of->component,
                                      .field = of->field,
                                      .info = of->info};
    return twin;
}

static bool uses_page(const Column *field, int64_t row) {
    const uint64_t *words = bits_of(field->presence) + row / 64;
    uint64_t any = 0;
    for (int64_t k = 0; k < words_for(MIN(field->table->count - row, PAGE_ROWS)); k++) any |= words[k];
    return any != 0;
}

static bool stock_pages(Column *column, int64_t pages) {
    Memory *memory = &column->table->world->memory;
    if (!VEC_RESERVE(memory, &column->pages, pages)) return false;
    EACH (char *, page, &column->pages) pages -= *page != NULL;
    for (char *page = column->spare_pages; page && pages > 0; memcpy(&page, page, sizeof(void *))) pages--;
    for (; pages > 0; pages--) {
        char *page = memory_alloc(memory, (size_t)PAGE_ROWS * column->width);
        if (!page) return false;
        spare_page(column, page);
    }
    return true;
}

static bool make_room_in(Column *to, const Column *from) {
    const Table *table = from->table;
    if (to->storage == ARRAY) return reserve_cells(to, from->count);
    if (table->info.policy == TW_APPEND)
        return stock_pages(to, pages_up_to(table->count) - (table->log.first >> PAGE_SHIFT));
    for (int64_t row = 0; to->presence && row < table->count; row += PAGE_ROWS)
        if (!*page_of(to, row) && uses_page(from, row) && !tw_column_add_page(to, row)) return false;
    return true;
}

bool tw_table_make_room_for(Table *to, const Table *from) {
    if (to->info.policy != TW_APPEND && tw_table_reserve(to, MAX(from->count, 1) - to->count) != TW_OK) return false;
    EACH (Column, column, &to->arrays)
        if (!make_room_in(column, twin_of(from, column))) return false;
    return true;
}

void tw_log_restart(Table *log, int64_t first_page) {
    EACH (Column, column, &log->columns) {
        EACH (char *, page, &column->pages)
            if (*page) spare_page(column, *page);
        column->pages.count = 0;
        column->sealed = 0;
    }
    log->log.first_page = log->log.sealed_pages = first_page;
    log->count = log->log.first = log->room = first_page << PAGE_SHIFT;
}

static void copy_column(Column *to, const Column *from) {
    int64_t count = cells_in(from);
    if (to->storage != PAGED && count) memcpy(to->data, from->data, bytes_for(to, count));
    if (to->storage == BITS)
        for (int64_t k = words_for(count); k < words_for(to->table->count); k++) bits_of(to)[k] = 0;
    if (to->storage != PAGED) return;
    for (int64_t row = from->table->log.first & -PAGE_ROWS; row < count; row += PAGE_ROWS)
        if (!from->presence || uses_page(from, row))
            memcpy(cell_of(to, row), cell_of(from, row), bytes_for(to, MIN(count - row, PAGE_ROWS)));
}

void tw_table_copy_counts(Table *to, const Table *from) {
    EACH (Column, column, &to->arrays) {
        column->count = twin_of(from, column)->count;
        column->sealed = twin_of(from, column)->sealed;
    }
    to->count = from->count;
    to->identity.has_guests = from->identity.has_guests;
    to->log.first = from->log.first;
    to->log.sealed_pages = from->log.sealed_pages;
    to->log.ticks_ended = from->log.ticks_ended;
    to->log.last_tick_rows = from->log.last_tick_rows;
    to->info = from->info;
    to->version++;
    tw_drop_eviction_queue(to);
    tw_mark_restored(to);
    close_refs(to->world);
}

void tw_table_copy(Table *to, const Table *from) {
    tw_untrack(to);
    if (to->info.policy == TW_APPEND) {
        tw_log_restart(to, from->log.first >> PAGE_SHIFT);
        to->count = from->count;
        tw_table_reserve(to, 0);
    }
    EACH (Column, column, &to->arrays) copy_column(column, twin_of(from, column));
    tw_table_copy_counts(to, from);
}

bool tw_table_make_room_to_swap(Table *to, Table *from) {
    if (to->info.policy != TW_APPEND && tw_table_reserve(from, MAX(to->info.capacity, 1) - from->count) != TW_OK)
        return false;
    EACH (Column, column, &to->columns)
        if (column->observed && !VEC_EXTEND(&to->world->memory, &column->unreported, words_for(from->room)))
            return false;
    return true;
}

void tw_table_swap(Table *to, Table *from) {
    tw_untrack(to);
    EACH (Column, a, &to->arrays) {
        Column *b = twin_of(from, a);
        SWAP(char *, a->data, b->data);
        SWAP(size_t, a->allocated, b->allocated);
        SWAP(Bytes, a->pages, b->pages);
    }
    SWAP(int64_t, to->room, from->room);
    SWAP(int64_t, to->log.first_page, from->log.first_page);
    SWAP(Bytes, to->pending.deaths, from->pending.deaths);
    tw_table_copy_counts(to, from);
}
