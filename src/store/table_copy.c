/* Copying and swapping all that a table holds, in two steps of which only the first can fail. */
#include "store/references.h"

#define SWAP(T, a, b)                                                                                                  \
    do {                                                                                                               \
        T swapped;                                                                                                     \
        memcpy(&swapped, &(a), sizeof(a));                                                                             \
        memcpy(&(a), &(b), sizeof(a));                                                                                 \
        memcpy(&(b), &swapped, sizeof(a));                                                                             \
    } while (0)

Table *tw_twin_new(const Table *table, Arena *arena) {
    Memory *memory = &table->world->memory;
    Table *twin = tw_arena_new(memory, arena, sizeof *twin);
    Column *columns = tw_arena_new(memory, arena, (size_t)stored_columns(table) * sizeof *columns);
    if (!twin || !columns) return NULL;
    twin->world = table->world;
    twin->info = table->info;
    twin->first_handle = table->first_handle;
    twin->columns.items = columns;
    twin->columns.count = table->columns.count;
    twin->handles = table->handles ? columns + table->columns.count : NULL;
    for (int64_t i = 0; i < stored_columns(table); i++) {
        const Column *of = &table->columns.items[i];
        columns[i] = (Column){.width = of->width,
                              .storage = of->storage,
                              .index = of->index,
                              .table = twin,
                              .presence = of->presence ? columns + of->presence->index : NULL,
                              .component = of->component,
                              .field = of->field,
                              .info = of->info};
    }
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

bool tw_table_make_room_for(Table *to, const Table *from, bool log_rows) {
    Memory *memory = &to->world->memory;
    if (to->info.policy == TW_APPEND) {
        EACH (Column, column, &to->columns)
            if (log_rows && !stock_pages(column, pages_up_to(from->count) - (from->first >> PAGE_SHIFT))) return false;
        return VEC_RESERVE(memory, &to->tick_ends, from->tick_ends.count);
    }
    if (tw_table_reserve(to, MAX(from->count, 1) - to->count) != TW_OK ||
        !VEC_RESERVE(memory, &to->row_of_slot, from->row_of_slot.count) ||
        !VEC_RESERVE(memory, &to->free, from->free.count))
        return false;
    EACH (Column, column, &to->columns)
        for (int64_t row = 0; column->presence && row < from->count; row += PAGE_ROWS)
            if (!*page_of(column, row) && uses_page(&from->columns.items[column->index], row) &&
                !tw_column_add_page(column, row))
                return false;
    return true;
}

void tw_log_restart(Table *log, int64_t first_page) {
    EACH (Column, column, &log->columns) {
        EACH (char *, page, &column->pages)
            if (*page) spare_page(column, *page);
        column->pages.count = 0;
        column->sealed = 0;
    }
    log->first_page = log->sealed_pages = first_page;
    log->count = log->first = log->room = first_page << PAGE_SHIFT;
}

static void copy_bytes(void *to, const void *from, int64_t count, size_t width) {
    if (count > 0) memcpy(to, from, (size_t)count * width);
}

#define COPY_VEC(to, from) (copy_bytes((to)->items, (from)->items, (to)->count = (from)->count, sizeof *(to)->items))

static void copy_column(Column *to, const Column *from) {
    int64_t count = from->table->count, words = words_for(count);
    if (to->storage == DENSE) {
        copy_bytes(to->data, from->data, count, to->width);
    } else if (to->storage == BITS) {
        copy_bytes(to->data, from->data, words, sizeof(uint64_t));
        for (int64_t k = words; k < words_for(to->table->count); k++) bits_of(to)[k] = 0;
    } else {
        for (int64_t row = from->table->first & -PAGE_ROWS; row < count; row += PAGE_ROWS)
            if (!from->presence || uses_page(from, row))
                copy_bytes(cell_of(to, row), cell_of(from, row), MIN(count - row, PAGE_ROWS), to->width);
    }
}

/* All but the arrays. */
static void copy_marks(Table *to, const Table *from) {
    EACH (Column, column, &to->columns) column->sealed = from->columns.items[column->index].sealed;
    to->count = from->count;
    to->first = from->first;
    to->sealed_pages = from->sealed_pages;
    to->ticks_ended = from->ticks_ended;
    to->last_tick_rows = from->last_tick_rows;
    to->info = from->info;
    to->version++;
    to->tick_end_hashes.count = 0;
    tw_drop_eviction_queue(to);
    tw_mark_restored(to);
}

void tw_table_copy(Table *to, const Table *from, bool log_rows) {
    bool is_log = to->info.policy == TW_APPEND;
    if (is_log && log_rows) {
        tw_log_restart(to, from->first >> PAGE_SHIFT);
        to->count = from->count;
        tw_table_reserve(to, 0);
    }
    for (int64_t i = 0; i < stored_columns(to) && (log_rows || !is_log); i++)
        copy_column(&to->columns.items[i], &from->columns.items[i]);
    if (to->handles) {
        bits_fill(to->at_home.items, from->count, to->count, false);
        copy_bytes(to->at_home.items, from->at_home.items, words_for(from->count), sizeof(uint64_t));
    }
    COPY_VEC(&to->row_of_slot, &from->row_of_slot);
    COPY_VEC(&to->free, &from->free);
    COPY_VEC(&to->tick_ends, &from->tick_ends);
    copy_marks(to, from);
}

bool tw_table_make_room_to_swap(Table *to, Table *from) {
    if (to->info.policy != TW_APPEND && tw_table_reserve(from, MAX(to->info.capacity, 1) - from->count) != TW_OK)
        return false;
    EACH (Column, column, &to->columns)
        if (column->observed && !VEC_EXTEND(&to->world->memory, &column->changed, words_for(from->room))) return false;
    return true;
}

void tw_table_swap(Table *to, Table *from) {
    for (int64_t i = 0; i < stored_columns(to); i++) {
        Column *a = &to->columns.items[i], *b = &from->columns.items[i];
        SWAP(char *, a->data, b->data);
        SWAP(size_t, a->allocated, b->allocated);
        SWAP(Bytes, a->pages, b->pages);
    }
    SWAP(int64_t, to->room, from->room);
    SWAP(int64_t, to->first_page, from->first_page);
    SWAP(Bytes, to->row_of_slot, from->row_of_slot);
    SWAP(Bytes, to->free, from->free);
    SWAP(Bytes, to->doomed, from->doomed);
    SWAP(Bytes, to->at_home, from->at_home);
    SWAP(Bytes, to->tick_ends, from->tick_ends);
    copy_marks(to, from);
}

void tw_drop_pending(Table *table) {
    tw_clear_doomed(table);
    tw_draft_clear(&table->newborn);
    table->newborn_handles.count = table->unmapped = table->cancelled = table->dying.count = table->added.count = 0;
    EACH (Column, column, &table->columns)
        EACH (uint64_t, word, &column->changed) *word = 0;
}
