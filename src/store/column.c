/* A column's memory, and copying ranges of rows in and out of each kind of storage. */
#include "store/list.h"
#include "store/store.h"

static size_t page_bytes(const Column *column) { return (size_t)PAGE_ROWS * column->width; }

bool tw_column_reserve(Column *column, int64_t room) {
    tw_world *w = column->table->world;
    Memory *memory = &w->memory;
    if (!w->busy) close_refs(w);
    if (column->observed && !VEC_EXTEND(memory, &column->unreported, words_for(room))) return false;
    if (column->changes.tracked && !tw_reserve_epochs(column, room)) return false;
    if (column->storage == PAGED)
        return VEC_EXTEND(memory, &column->pages, pages_up_to(room) - column->table->log.first_page);
    if ((uint64_t)room > SIZE_MAX / column->width) return false;
    /* Bits come in whole blocks, so that an Undo has the zeros past the last row too. */
    size_t size = bytes_for(column, column->storage == BITS ? round_up(room, PAGE_ROWS) : room);
    if (size <= column->allocated) return true;
    char *data = tw_memory_resize(memory, column->data, column->allocated, size);
    if (!data) return false;
    if (column->storage == BITS) memset(data + column->allocated, 0, size - column->allocated);
    column->data = data;
    column->allocated = size;
    return true;
}

bool tw_column_add_page(Column *column, int64_t row) {
    char *page = column->spare_pages;
    if (page) memcpy(&column->spare_pages, page, sizeof(void *));
    else page = memory_alloc(&column->table->world->memory, page_bytes(column));
    *page_of(column, row) = page;
    return page != NULL;
}

void tw_presence_attach(Column *presence, int64_t row) {
    if (bit_get(bits_of(presence), row)) return;
    will_change(presence, row, 1);
    bit_set(bits_of(presence), row);
    EACH_FIELD (field, presence) {
        will_change(field, row, 1);
        copy_value(cell_of(field, row), field->info.default_value, field->width);
    }
}

void tw_presence_detach(Column *presence, int64_t row) {
    will_change(presence, row, 1);
    bit_clear(bits_of(presence), row);
}

static void copy_cell(Column *column, int64_t to, int64_t from) {
    will_change(column, to, 1);
    copy_value(cell_of(column, to), cell_of(column, from), column->width);
}

void tw_column_move_cell(Column *column, int64_t to, int64_t from) {
    if (column->storage == DENSE && to != from) copy_cell(column, to, from);
    if (column->storage != BITS) return;
    bool present = to != from && bit_get(bits_of(column), from);
    tw_presence_detach(column, from);
    will_change(column, to, 1);
    bit_put(bits_of(column), to, present);
    if (present)
        EACH_FIELD (field, column) copy_cell(field, to, from);
}

/* The rows from `row` that lie next to each other in memory, up to `end`. */
static int64_t run_from(const Column *column, int64_t row, int64_t end) {
    return (column->storage != PAGED ? end : MIN(end, round_up(row + 1, PAGE_ROWS))) - row;
}

void tw_column_read(const Column *column, int64_t first, int64_t count, void *out, size_t stride) {
    char *to = out;
    int64_t row = first, end = first + count;
    if (column->storage == BITS) {
        if (stride == 1 && first % 64 == 0) {
            column->table->world->kernels.bits_to_bools(out, bits_of(column) + first / 64, count / 64);
            row += count / 64 * 64;
        }
        for (; row < end; row++) to[(size_t)(row - first) * stride] = (char)bit_get(bits_of(column), row);
    } else if (column->presence) {
        for (; row < end; row++, to += stride)
            copy_value(to, is_present(column, row) ? cell_of(column, row) : column->info.default_value, column->width);
    } else {
        for (int64_t run; row < end; row += run, to += (size_t)run * stride) {
            run = run_from(column, row, end);
            tw_copy_strided(to, stride, cell_of(column, row), column->width, run, column->width);
        }
    }
}

static bool write_presence(Column *presence, int64_t first, int64_t count, const char *from, size_t stride) {
    int64_t row = first;
    if (stride == 1 && first % 64 == 0 && !presence->component->info.field_count) {
        presence->table->world->kernels.bools_to_bits(bits_of(presence) + first / 64, (const bool *)from, count / 64);
        row += count / 64 * 64;
    }
    for (; row < first + count; row++) {
        if (!from[(size_t)(row - first) * stride]) bit_clear(bits_of(presence), row);
        else if (presence_reserve(presence, row)) tw_presence_attach(presence, row);
        else return false;
    }
    return true;
}

bool tw_column_write(Column *column, int64_t first, int64_t count, const void *values, size_t stride) {
    const char *from = values;
    int64_t end = first + count;
    will_change(column, first, count);
    if (column->storage == BITS) return write_presence(column, first, count, from, stride);
    if (column->presence) {
        for (int64_t row = first; row < end; row++, from += stride)
            if (is_present(column, row)) copy_value(cell_of(column, row), from, column->width);
    } else {
        for (int64_t row = first, run; row < end; row += run, from += (size_t)run * stride) {
            run = run_from(column, row, end);
            tw_copy_strided(cell_of(column, row), column->width, from, stride, run, column->width);
        }
    }
    return true;
}

void tw_column_fill(Column *column, int64_t first, int64_t count, const void *value) {
    will_change(column, first, count);
    for (int64_t row = first, run; row < first + count; row += run) {
        run = run_from(column, row, first + count);
        if (column->storage != PAGED || *page_of(column, row))
            tw_fill_values(cell_of(column, row), value, run, column->width);
    }
}

void tw_presence_bound(Column *presence) {
    if (presence->bounds_of == column_version(presence)) return;
    const uint64_t *words = bits_of(presence);
    int64_t first = 0, end = words_for(presence->table->count);
    while (end > 0 && !words[end - 1]) end--;
    while (first < end && !words[first]) first++;
    presence->first_word = first;
    presence->end_word = end;
    presence->bounds_of = column_version(presence);
}

int64_t tw_column_bytes(const Column *column) {
    size_t bytes = column->allocated + (size_t)(column->pages.capacity + column->unreported.capacity +
                                                column->changes.epochs.capacity + column->changes.hashes.capacity) *
                                           8;
    EACH (char *, page, &column->pages) bytes += *page ? page_bytes(column) : 0;
    for (char *page = column->spare_pages; page; memcpy(&page, page, sizeof(void *))) bytes += page_bytes(column);
    return (int64_t)bytes;
}

void tw_column_free(Column *column) {
    Memory *memory = &column->table->world->memory;
    EACH (char *, page, &column->pages) memory_free(memory, *page, page_bytes(column));
    for (char *page; (page = column->spare_pages);) {
        memcpy(&column->spare_pages, page, sizeof(void *));
        memory_free(memory, page, page_bytes(column));
    }
    memory_free(memory, column->data, column->allocated);
    VEC_FREE(memory, &column->pages);
    VEC_FREE(memory, &column->unreported);
    VEC_FREE(memory, &column->changes.epochs);
    VEC_FREE(memory, &column->changes.hashes);
    if (column->list_work) tw_drop_spills(column);
}
