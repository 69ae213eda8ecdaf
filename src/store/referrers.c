/* The index from a target to the rows that refer to it. */
#include "store/references.h"

#include <tickwork/random.h>
#include <tickwork/references.h>

#define BLOCK TW_STAMP_ROWS
#define FEWEST_HEADS 16
#define FEW_ROWS 48 /* an insertion sort is faster up to here */

static Memory *memory_of(const Referrers *index) { return &index->column->table->world->memory; }

/* Rows that the index has not seen need no mark: an update looks at all of them. */
static void mark(Referrers *index, int64_t first, int64_t end) {
    end = MIN(end, index->rows);
    for (int64_t block = first / BLOCK, run; first < end && block < words_for(end); block += run) {
        run = MIN(words_for(end) - block, 64 - block % 64);
        _Atomic uint64_t *word = (_Atomic uint64_t *)&index->marked.items[block / 64];
        uint64_t bits = low_bits(run) << block % 64;
        if (~atomic_load_explicit(word, memory_order_relaxed) & bits)
            atomic_fetch_or_explicit(word, bits, memory_order_relaxed);
    }
}

void tw_mark_column(Column *column, int64_t first, int64_t end) {
    if (column->referrers) mark(column->referrers, first, end);
    if (column->storage != BITS) return;
    EACH_FIELD (field, column)
        if (field->referrers) mark(field->referrers, first, end);
}

void tw_mark_rows(Table *table, int64_t first, int64_t end) {
    EACH (Referrers, index, &table->followers.indexes) mark(index, first, end);
}

void tw_mark_restored(Table *table) {
    tw_mark_rows(table, 0, INT64_MAX);
    EACH (Referrers, index, &table->followers.indexes) index->restored = index->column->info.on_death != TW_LEAVE_STALE;
}

/* ---- The heads of the lists ---- */

static uint64_t first_place_of(const Heads *heads, tw_entity target) {
    return tw_mix(target.bits) & (uint64_t)(heads->count - 1);
}

/* The target's place, or the empty one where it belongs. */
static Head *place_of(const Heads *heads, tw_entity target) {
    uint64_t at = first_place_of(heads, target);
    while (!tw_is_null(heads->items[at].target) && !tw_same(heads->items[at].target, target))
        at = (at + 1) & (uint64_t)(heads->count - 1);
    return &heads->items[at];
}

static bool make_room_for_head(Referrers *index) {
    if (2 * index->targets < index->heads.count) return true;
    Heads grown = {0};
    if (!VEC_EXTEND(memory_of(index), &grown, MAX(2 * index->heads.count, FEWEST_HEADS))) return false;
    EACH (const Head, head, &index->heads)
        if (!tw_is_null(head->target)) *place_of(&grown, head->target) = *head;
    VEC_FREE(memory_of(index), &index->heads);
    index->heads = grown;
    return true;
}

/* Later heads move back into the gap, unless that would put them before their first place. */
static void remove_head(Heads *heads, const Head *head) {
    uint64_t mask = (uint64_t)heads->count - 1, gap = (uint64_t)(head - heads->items);
    for (uint64_t at = (gap + 1) & mask; !tw_is_null(heads->items[at].target); at = (at + 1) & mask) {
        if (((at - first_place_of(heads, heads->items[at].target)) & mask) < ((at - gap) & mask)) continue;
        heads->items[gap] = heads->items[at];
        gap = at;
    }
    heads->items[gap].target = TW_NULL;
}

static uint64_t table_bit(tw_entity target) { return (uint64_t)1 << tw_table_of(target).id % 64; }

const Head *tw_referrers_head(const Referrers *index, tw_entity target) {
    if (!(index->target_tables & table_bit(target))) return NULL;
    const Head *head = place_of(&index->heads, target);
    return tw_is_null(head->target) ? NULL : head;
}

/* ---- Bringing it up to date ---- */

static void unlink_row(Referrers *index, tw_row row) {
    Neighbours *all = index->neighbours.items, own = all[row];
    Head *head = place_of(&index->heads, index->seen.items[row]);
    if (own.next != TW_NO_ROW) all[own.next].previous = own.previous;
    if (own.previous != TW_NO_ROW) all[own.previous].next = own.next;
    else head->first = own.next;
    if (--head->count) return;
    remove_head(&index->heads, head);
    index->targets--;
}

static void link_row(Referrers *index, tw_row row, tw_entity target) {
    Head *head = place_of(&index->heads, target);
    if (tw_is_null(head->target)) {
        *head = (Head){target, TW_NO_ROW, 0};
        index->targets++;
        index->target_tables |= table_bit(target);
    }
    if (head->count++) index->neighbours.items[head->first].previous = row;
    index->neighbours.items[row] = (Neighbours){TW_NO_ROW, head->first};
    head->first = row;
}

bool tw_add_suspect(Referrers *index, tw_row row) {
    if (bit_get(index->is_suspect.items, row)) return true;
    if (!VEC_PUSH(memory_of(index), &index->suspects, row)) return false;
    bit_set(index->is_suspect.items, row);
    return true;
}

/* NULL if that newborn has the default. */
static const char *drafted_cell(const Column *column, int64_t newborn) {
    const Draft *draft = &column->table->pending.newborn;
    const DraftColumn *cells = draft->columns.count ? &draft->columns.items[column->index] : NULL;
    return cells && newborn < cells->filled ? cells->bytes.items + (size_t)newborn * column->width : NULL;
}

static tw_entity target_in(const Column *column, int64_t row) {
    int64_t newborn = row - column->table->count;
    const char *cell = NULL;
    if (newborn < 0) {
        if (is_present(column, row)) cell = cell_of(column, row);
    } else if (newborn < column->table->pending.newborn_handles.count) {
        const char *present = column->presence ? drafted_cell(column->presence, newborn) : "\1";
        if (present && *present) cell = drafted_cell(column, newborn);
    }
    tw_entity target = TW_NULL;
    if (cell) memcpy(&target, cell, sizeof target);
    return target;
}

static bool update_row(Referrers *index, tw_row row, tw_entity target) {
    const Column *column = index->column;
    tw_entity old = index->seen.items[row];
    if (tw_same(old, target) && !index->restored) return true;
    if (!tw_is_null(target)) {
        bool dangles = column->info.on_death != TW_LEAVE_STALE && is_gone(column->table->world, target);
        if ((dangles && !tw_add_suspect(index, row)) || !make_room_for_head(index)) return false;
    }
    if (tw_same(old, target)) return true;
    if (!tw_is_null(old)) unlink_row(index, row);
    if (!tw_is_null(target)) link_row(index, row, target);
    index->seen.items[row] = target;
    return true;
}

static bool update_block(Referrers *index, int64_t first) {
    const Column *column = index->column;
    const tw_entity *seen = index->seen.items + first;
    int64_t count = MIN(index->rows - first, BLOCK);
    tw_entity targets[BLOCK];
    if (column->storage == DENSE && first + BLOCK <= column->table->count && count == BLOCK) {
        if (!index->restored && memcmp(seen, cell_of(column, first), sizeof targets) == 0) return true;
        memcpy(targets, cell_of(column, first), sizeof targets);
    } else {
        for (int64_t i = 0; i < count; i++) targets[i] = target_in(column, first + i);
    }
    for (int64_t i = 0; i < count && index->heads.count; i++) {
        if (tw_same(seen[i], targets[i])) continue;
        PREFETCH(&index->heads.items[first_place_of(&index->heads, seen[i])]);
        PREFETCH(&index->heads.items[first_place_of(&index->heads, targets[i])]);
    }
    for (int64_t i = 0; i < count; i++)
        if (!update_row(index, (tw_row)(first + i), targets[i])) return false;
    return true;
}

static bool cover(Referrers *index, int64_t rows) {
    Memory *memory = memory_of(index);
    return rows <= INT32_MAX && VEC_EXTEND(memory, &index->seen, rows) &&
           VEC_EXTEND(memory, &index->neighbours, rows) && VEC_EXTEND(memory, &index->is_suspect, words_for(rows)) &&
           VEC_EXTEND(memory, &index->stamps, words_for(rows)) &&
           VEC_EXTEND(memory, &index->marked, words_for(words_for(rows)));
}

bool tw_referrers_update(Referrers *index) {
    const Table *table = index->column->table;
    int64_t rows = table->count + table->pending.newborn_handles.count, before = index->rows;
    if (rows > before) {
        if (!cover(index, rows)) return false;
        index->rows = rows;
    }
    mark(index, MIN(rows, before), MAX(rows, before));
    for (int64_t k = 0, words = words_for(words_for(index->rows)); k < words; k++) {
        if (LIKELY(!index->marked.items[k])) continue;
        EACH_BIT (bit, index->marked.items[k]) {
            index->stamps.items[k * 64 + (int64_t)bit] = ++index->latest;
            if (!update_block(index, (k * 64 + (int64_t)bit) * BLOCK)) return false;
        }
        index->marked.items[k] = 0;
    }
    index->rows = rows;
    index->restored = false;
    return true;
}

/* ---- Reading it ---- */

bool tw_referrers_collect(const Referrers *index, tw_entity target, RowList *rows) {
    const Head *head = tw_referrers_head(index, target);
    if (!head) return true;
    if (!VEC_RESERVE(memory_of(index), rows, rows->count + head->count)) return false;
    /* Backwards, which leaves rows that were linked in order needing no sort. */
    tw_row *to = rows->items + (rows->count += head->count);
    for (tw_row row = head->first; row != TW_NO_ROW; row = index->neighbours.items[row].next) *--to = row;
    return true;
}

/* One byte at a time. The even number of passes ends where it began. */
static void radix_sort(tw_row *rows, tw_row *spare, int64_t count) {
    for (int shift = 0; shift < 32; shift += 8) {
        tw_row *from = shift & 8 ? spare : rows, *to = shift & 8 ? rows : spare;
        int64_t starts[257] = {0};
        for (int64_t i = 0; i < count; i++) starts[(from[i] >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
        for (int64_t i = 0; i < count; i++) to[starts[from[i] >> shift & 255]++] = from[i];
    }
}

bool tw_sort_rows(Memory *memory, RowList *rows) {
    if (rows->count > FEW_ROWS) {
        if (!VEC_RESERVE(memory, rows, 2 * rows->count)) return false;
        int64_t sorted = 1;
        while (sorted < rows->count && rows->items[sorted - 1] <= rows->items[sorted]) sorted++;
        if (sorted < rows->count) radix_sort(rows->items, rows->items + rows->count, rows->count);
        return true;
    }
    for (int64_t i = 1; i < rows->count; i++) {
        tw_row row = rows->items[i];
        int64_t at = i;
        for (; at > 0 && rows->items[at - 1] > row; at--) rows->items[at] = rows->items[at - 1];
        rows->items[at] = row;
    }
    return true;
}

int64_t tw_referrers_bytes(const Referrers *index) {
    return (index->seen.capacity + index->marked.capacity + index->stamps.capacity + index->is_suspect.capacity) *
               (int64_t)sizeof(uint64_t) +
           index->neighbours.capacity * (int64_t)sizeof(Neighbours) + index->heads.capacity * (int64_t)sizeof(Head) +
           index->suspects.capacity * (int64_t)sizeof(tw_row);
}

void tw_referrers_free(Referrers *index) {
    Memory *memory = memory_of(index);
    VEC_FREE(memory, &index->seen);
    VEC_FREE(memory, &index->neighbours);
    VEC_FREE(memory, &index->heads);
    VEC_FREE(memory, &index->marked);
    VEC_FREE(memory, &index->stamps);
    VEC_FREE(memory, &index->suspects);
    VEC_FREE(memory, &index->is_suspect);
}
