/* See changes.h. */
#include "store/store.h"

#define BLOCK_BYTES_SHIFT 10 /* small enough that a hundred scattered writes copy little */

static bool is_log_field(const Column *column) { return column->storage == PAGED && !column->presence; }
static size_t block_bytes(const Column *column) { return bytes_for(column, (int64_t)1 << column->changes.shift); }

static char *block_at(const Column *column, int64_t first) {
    if (column->storage != PAGED) return column->data + bytes_for(column, first);
    return *page_of(column, first) ? cell_of(column, first) : NULL;
}

bool tw_reserve_epochs(Column *column, int64_t cells) {
    return VEC_EXTEND(&column->table->world->memory, &column->changes.epochs, (cells >> column->changes.shift) + 1);
}

static bool make_room_to_track(Column *column) {
    int width_shift = highest_bit(column->width);
    column->changes.shift = column->storage == BITS ? PAGE_SHIFT : MAX(BLOCK_BYTES_SHIFT - width_shift, 0);
    return is_log_field(column) || tw_reserve_epochs(column, room_in(column));
}

static void begin_tracking(Column *column) {
    column->changes.latest = column->table->world->epoch;
    EACH (uint64_t, epoch, &column->changes.epochs) *epoch = column->changes.latest;
    column->changes.hashes.count = 0;
    column->changes.hashed_extent = -1;
    column->changes.tracked = !is_log_field(column);
}

bool tw_track_new_column(Column *column) {
    if (!column->table->followers.tracked) return true;
    if (!make_room_to_track(column)) return false;
    begin_tracking(column);
    return true;
}

bool tw_track(Table *table) {
    table->followers.since_hash = 0;
    if (table->followers.tracked) return true;
    EACH (Column, column, &table->arrays)
        if (!make_room_to_track(column)) return false;
    EACH (Column, column, &table->arrays) begin_tracking(column);
    table->followers.tracked = true;
    tw_update_followers(table);
    return true;
}

void tw_untrack(Table *table) {
    if (!table->followers.tracked) return;
    EACH (Column, column, &table->arrays) column->changes.tracked = false;
    table->followers.tracked = false;
    tw_update_followers(table);
}

/* The blocks [first, end), which lie in one page if the column has pages. */
static void keep_old(Undo *undo, Column *column, int64_t first, int64_t end) {
    Memory *memory = &column->table->world->memory;
    int64_t cell = first << column->changes.shift, size = (end - first) * (int64_t)block_bytes(column);
    if (column->storage != PAGED) size = MIN(size, (int64_t)column->allocated - (int64_t)bytes_for(column, cell));
    const char *old = size > 0 ? block_at(column, cell) : NULL;
    if (!old || undo->lost) return;
    undo->lost = !VEC_RESERVE(memory, &undo->bytes, undo->bytes.count + size) ||
                 !VEC_PUSH(memory, &undo->blocks, (OldBlocks){column, cell, undo->bytes.count, size});
    if (undo->lost) return;
    memcpy(undo->bytes.items + undo->bytes.count, old, (size_t)size);
    undo->bytes.count += size;
}

static _Atomic uint64_t *epoch_of(const Column *column, int64_t block) {
    return (_Atomic uint64_t *)&column->changes.epochs.items[block];
}

/* A block gets the epoch only once its old bytes are safe, since another thread may write as soon as it sees that. */
static NOINLINE void note_blocks(Column *column, int64_t block, int64_t end) {
    tw_world *w = column->table->world;
    const uint64_t *epochs = column->changes.epochs.items, since = w->undo ? w->undo->first_epoch : 0;
    int64_t page_blocks = column->storage == PAGED ? PAGE_ROWS >> column->changes.shift : (int64_t)1 << 62;
    lock_take(&w->change_lock);
    for (int64_t run; block < end; block = run) {
        int64_t most = MIN(end, round_up(block + 1, page_blocks));
        bool is_old = epochs[block] < since;
        for (run = block + 1; run < most && (epochs[run] < since) == is_old;) run++;
        if (is_old) keep_old(w->undo, column, block, run);
        for (int64_t k = block; k < run; k++)
            atomic_store_explicit(epoch_of(column, k), w->epoch, memory_order_release);
    }
    column->changes.latest = w->epoch;
    lock_release(&w->change_lock);
}

void tw_note_change(Column *column, int64_t first, int64_t end) {
    int64_t block = first >> column->changes.shift, last = (end - 1) >> column->changes.shift;
    uint64_t now = column->table->world->epoch;
    while (block <= last && atomic_load_explicit(epoch_of(column, block), memory_order_acquire) == now) block++;
    if (block <= last) note_blocks(column, block, last + 1);
}

void tw_note_changed_rows(Column *column, const tw_row *rows, int64_t count) {
    for (int64_t i = 0, last = -1; i < count; last = rows[i++] >> column->changes.shift)
        if (rows[i] >> column->changes.shift != last) tw_note_change(column, rows[i], (int64_t)rows[i] + 1);
}

bool tw_changed_since(const Column *column, int64_t first, int64_t end, uint64_t epoch) {
    const Changes *changes = &column->changes;
    if (!changes->tracked) return true;
    if (changes->latest <= epoch) return false;
    for (int64_t block = first >> changes->shift; block << changes->shift < end; block++)
        if (changes->epochs.items[block] > epoch) return true;
    return false;
}

bool tw_begin_undo(tw_world *w, Undo *undo) {
    w->undo = NULL;
    EACH (Table *, table, &w->tables)
        if (!tw_track(*table)) return false;
    undo->blocks.count = undo->bytes.count = 0;
    undo->lost = false;
    undo->first_epoch = end_epoch(w) + 1;
    w->undo = undo;
    return true;
}

static bool differs(const Undo *undo, const OldBlocks *old, int64_t offset, int64_t size) {
    const Column *column = old->column;
    if (column->storage != PAGED && bytes_for(column, old->first) + (size_t)(offset + size) > column->allocated)
        return true;
    return memcmp(block_at(column, old->first) + offset, undo->bytes.items + old->at + offset, (size_t)size) != 0;
}

/* Lists in `kept` the blocks that differ, still with their places in the bytes of `undo`. Returns their size, or -1. */
static int64_t list_differences(Memory *memory, const Undo *undo, Undo *kept) {
    int64_t total = 0;
    kept->blocks.count = 0;
    EACH (const OldBlocks, old, &undo->blocks) {
        int64_t step = (int64_t)block_bytes(old->column), cell = old->first;
        bool joins = false;
        for (int64_t offset = 0; offset < old->size; offset += step, cell += (int64_t)1 << old->column->changes.shift) {
            int64_t size = MIN(step, old->size - offset);
            bool joined = joins;
            if (!(joins = differs(undo, old, offset, size))) continue;
            total += size;
            if (joined) kept->blocks.items[kept->blocks.count - 1].size += size;
            else if (!VEC_PUSH(memory, &kept->blocks, (OldBlocks){old->column, cell, old->at + offset, size}))
                return -1;
        }
    }
    return total;
}

bool tw_end_undo(tw_world *w, Undo *kept) {
    Undo *undo = w->undo;
    w->undo = NULL;
    int64_t size = undo->lost ? -1 : list_differences(&w->memory, undo, kept);
    if (size < 0) return false;
    if (size > undo->bytes.capacity / 4) {
        Bytes spare = kept->bytes;
        kept->bytes = undo->bytes;
        undo->bytes = spare;
        return true;
    }
    if (kept->bytes.capacity > 4 * size + 4096) VEC_FREE(&w->memory, &kept->bytes);
    if (!VEC_RESERVE(&w->memory, &kept->bytes, size)) return false;
    kept->bytes.count = 0;
    EACH (OldBlocks, old, &kept->blocks) {
        memcpy(kept->bytes.items + kept->bytes.count, undo->bytes.items + old->at, (size_t)old->size);
        old->at = kept->bytes.count;
        kept->bytes.count += old->size;
    }
    return true;
}

static int64_t cells_of(const OldBlocks *old) {
    return old->column->storage == BITS ? old->size * 8 : old->size / (int64_t)old->column->width;
}

/* Only the elements of lists ever give memory back. */
bool tw_make_room_to_undo(const Undo *undo) {
    EACH (const OldBlocks, old, &undo->blocks)
        if (old->column->storage == ARRAY && !reserve_cells(old->column, old->first + cells_of(old))) return false;
    return true;
}

void tw_apply_undo(const Undo *undo) {
    EACH (const OldBlocks, old, &undo->blocks) {
        will_change(old->column, old->first, cells_of(old));
        memcpy(block_at(old->column, old->first), undo->bytes.items + old->at, (size_t)old->size);
    }
}

void tw_free_undo(Memory *memory, Undo *undo) {
    VEC_FREE(memory, &undo->blocks);
    VEC_FREE(memory, &undo->bytes);
}
