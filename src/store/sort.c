/* Sorting a table's rows: a stable radix sort of (key, row) pairs over only the bits in which keys differ, and then one
 * gather for each column. Each step is split into the same ranges of rows, one a task. */
#include "store/references.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)
#define KEY_BLOCK 256
#define NS_PER_ROW 1

typedef struct Range {
    uint32_t counts[DIGITS]; /* of each digit; then where the next pair with that digit goes */
    uint64_t any, all;       /* the keys or-ed and and-ed */
} Range;

typedef struct Sort {
    Table *table;
    const uint64_t *keys; /* in place of the table's `sort_by` */
    int32_t range_count;
    Range *ranges;
    uint64_t *pairs, *spare; /* half a key above a row */
    int shift;               /* of the current digit in a pair */
    uint64_t digit_mask;
    tw_row *order; /* the old row of each new one */
    char *values;
    Column *column;
} Sort;

static int64_t start_of(const Sort *sort, int32_t range) { return sort->table->count * range / sort->range_count; }

static void run(Sort *sort, tw_task_fn *step) {
    tw_tasks_run(&sort->table->world->tasks, sort->range_count > 1, step, sort, sort->range_count);
}

static void read_keys(const Sort *sort, int64_t first, int64_t count, uint64_t *keys) {
    const Column *column = sort->table->schema.sort_by;
    if (sort->keys) memcpy(keys, sort->keys + first, (size_t)count * sizeof *keys);
    else if (column->storage == DENSE) tw_order_keys(column->info.type, cell_of(column, first), count, keys);
    else
        for (int64_t i = 0; i < count; i++) keys[i] = !bit_get(bits_of(column), first + i);
}

static void pair_low_halves(void *context, int32_t range) {
    Sort *sort = context;
    uint64_t keys[KEY_BLOCK], any = 0, all = UINT64_MAX;
    for (int64_t first = start_of(sort, range), end = start_of(sort, range + 1); first < end; first += KEY_BLOCK) {
        int64_t count = MIN(end - first, KEY_BLOCK);
        uint64_t *pairs = sort->pairs + first;
        read_keys(sort, first, count, keys);
        for (int64_t i = 0; i < count; i++) {
            any |= keys[i];
            all &= keys[i];
            pairs[i] = keys[i] << 32 | (uint64_t)(first + i);
        }
    }
    sort->ranges[range].any = any;
    sort->ranges[range].all = all;
}

static void pair_high_halves(void *context, int32_t range) {
    Sort *sort = context;
    for (int64_t i = start_of(sort, range), end = start_of(sort, range + 1); i < end; i++) {
        uint64_t row = (uint32_t)sort->pairs[i], key;
        read_keys(sort, (int64_t)row, 1, &key);
        sort->pairs[i] = (key >> 32 << 32) | row;
    }
}

static void count_digits(void *context, int32_t range) {
    const Sort sort = *(Sort *)context;
    uint32_t *counts = memset(sort.ranges[range].counts, 0, (sort.digit_mask + 1) * sizeof *counts);
    for (int64_t i = start_of(&sort, range), end = start_of(&sort, range + 1); i < end; i++)
        counts[sort.pairs[i] >> sort.shift & sort.digit_mask]++;
}

static void scatter_pairs(void *context, int32_t range) {
    const Sort sort = *(Sort *)context;
    uint32_t *next = sort.ranges[range].counts;
    for (int64_t i = start_of(&sort, range), end = start_of(&sort, range + 1); i < end; i++)
        sort.spare[next[sort.pairs[i] >> sort.shift & sort.digit_mask]++] = sort.pairs[i];
}

static void sort_pairs(Sort *sort, uint32_t differing) {
    while (differing) {
        /* A digit starts at a bit in which keys differ, so the gaps in a key made of fields cost no pass. */
        int low = lowest_bit(differing), width = highest_bit(differing >> low & low_bits(DIGIT_BITS)) + 1;
        sort->shift = 32 + low;
        sort->digit_mask = low_bits(width);
        differing &= (uint32_t) ~(sort->digit_mask << low);
        run(sort, count_digits);
        uint32_t at = 0;
        for (uint64_t digit = 0; digit <= sort->digit_mask; digit++)
            for (int32_t range = 0; range < sort->range_count; range++) {
                uint32_t count = sort->ranges[range].counts[digit];
                sort->ranges[range].counts[digit] = at;
                at += count;
            }
        run(sort, scatter_pairs);
        uint64_t *sorted = sort->spare;
        sort->spare = sort->pairs;
        sort->pairs = sorted;
    }
}

static void take_order(void *context, int32_t range) {
    const Sort sort = *(Sort *)context;
    for (int64_t i = start_of(&sort, range), end = start_of(&sort, range + 1); i < end; i++)
        sort.order[i] = (tw_row)(uint32_t)sort.pairs[i];
}

static void gather_column(void *context, int32_t range) {
    const Sort *sort = context;
    const Column *column = sort->column;
    int64_t first = start_of(sort, range);
    tw_gather_values(sort->values + (size_t)first * column->width, column->data, sort->order + first,
                     start_of(sort, range + 1) - first, column->width);
}

static void store_column(void *context, int32_t range) {
    const Sort *sort = context;
    const Column *column = sort->column;
    int64_t first = start_of(sort, range), end = start_of(sort, range + 1);
    memcpy(cell_of(column, first), sort->values + (size_t)first * column->width, (size_t)(end - first) * column->width);
    if (column == sort->table->handles)
        tw_record_rows(sort->table, handles_of(sort->table) + first, end - first, NULL, first);
}

static void reorder_dense(Sort *sort, Column *column) {
    sort->column = column;
    run(sort, gather_column);
    run(sort, store_column);
}

static void reorder_optional(const Sort *sort, Column *presence) {
    int64_t count = sort->table->count;
    uint64_t *bits = bits_of(presence), *moved = (uint64_t *)(void *)sort->values;
    EACH_FIELD (field, presence) {
        for (int64_t row = 0; row < count; row++)
            if (bit_get(bits, sort->order[row]))
                copy_value(sort->values + (size_t)row * field->width, cell_of(field, sort->order[row]), field->width);
        for (int64_t row = 0; row < count; row++)
            if (bit_get(bits, sort->order[row]))
                copy_value(cell_of(field, row), sort->values + (size_t)row * field->width, field->width);
    }
    for (int64_t first = 0; first < count; first += 64) {
        uint64_t word = 0;
        for (int64_t i = 0, rows = MIN(count - first, 64); i < rows; i++)
            word |= (uint64_t)bit_get(bits, sort->order[first + i]) << i;
        moved[first / 64] = word;
    }
    memcpy(bits, moved, (size_t)words_for(count) * sizeof *bits);
}

static bool reserve_optional(const Sort *sort, Column *presence) {
    for (int64_t row = 0; presence->component->info.field_count && row < sort->table->count; row++)
        if (bit_get(bits_of(presence), sort->order[row]) && !presence_reserve(presence, row)) return false;
    return true;
}

static void find_order(Sort *sort) {
    uint64_t any = 0, all = UINT64_MAX;
    run(sort, pair_low_halves);
    for (int32_t range = 0; range < sort->range_count; range++) {
        any |= sort->ranges[range].any;
        all &= sort->ranges[range].all;
    }
    sort_pairs(sort, (uint32_t)(any ^ all));
    if ((any ^ all) >> 32) run(sort, pair_high_halves);
    sort_pairs(sort, (uint32_t)((any ^ all) >> 32));
    run(sort, take_order);
}

size_t tw_ordering_bytes(int64_t rows) { return sizeof(Range) + 2 * (size_t)rows * sizeof(uint64_t); }

void tw_order_rows(Table *table, const uint64_t *keys, void *work, tw_row *order) {
    Sort sort = {.table = table, .keys = keys, .range_count = 1, .ranges = work};
    sort.order = order;
    sort.pairs = (uint64_t *)(void *)(sort.ranges + 1);
    sort.spare = sort.pairs + table->count;
    find_order(&sort);
}

tw_status tw_sort_table(Table *table) {
    tw_world *w = table->world;
    if (table->count < 2) return TW_OK;
    Sort sort = {.table = table,
                 .range_count = tasks_split(&w->tasks, table->count * NS_PER_ROW) ? w->tasks.threads : 1};
    /* The pairs are done with before the values are needed, so they share memory. */
    int64_t rows = round_up(table->count, 64), widest = 2 * sizeof *sort.pairs;
    int64_t ranges = round_up(sort.range_count * (int64_t)sizeof(Range), TW_ALIGNMENT);
    EACH (const Column, column, &table->columns) widest = MAX(widest, (int64_t)column->width);
    if (!VEC_RESERVE(&w->memory, &w->workspace, ranges + rows * (widest + (int64_t)sizeof(tw_row))))
        return tw_out_of_memory(w, "sorting", table->info.name);
    sort.ranges = (Range *)(void *)w->workspace.items;
    sort.order = (tw_row *)(void *)(w->workspace.items + ranges);
    sort.values = (char *)(sort.order + rows);
    sort.pairs = (uint64_t *)(void *)sort.values;
    sort.spare = sort.pairs + rows;
    find_order(&sort);
    EACH (Column, column, &table->columns)
        if (column->storage == BITS && !reserve_optional(&sort, column))
            return tw_out_of_memory(w, "sorting", table->info.name);
    EACH (Column, column, &table->arrays)
        if (column->storage != ARRAY) will_change(column, 0, table->count);
    EACH (Column, column, &table->arrays) {
        if (column->storage == DENSE) reorder_dense(&sort, column);
        if (column->storage == BITS) reorder_optional(&sort, column);
    }
    table->version++;
    tw_mark_rows(table, 0, table->count);
    return TW_OK;
}
