/* Counts, sums, means and quantiles of a table. Each block of rows goes through a few plain loops, which vectorise or
 * stay in the nearest cache: choose the rows, give each its group, and add it to that group. */
#include "measure.h"

#include <math.h>

#define FEW_GROUPS 16 /* up to this many, a vector pass for each counts faster than one pass for all */

/* The measure's columns were checked when it was defined, so this cannot fail. */
static void read_cells(Tally *t, Rows block, const Field *field) {
    if (field->column == NO_COLUMN) memset(t->cells.u8, true, (size_t)block.count);
    else tw_copy_column(block.world, block.measure->table, field->column, block.first, block.count, &t->cells);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define LOOPS(suffix, T, type)                                                                                         \
    static void add_##suffix(Tally *t, int64_t count) {                                                                \
        Group *groups = t->groups.items;                                                                               \
        int64_t i = 0;                                                                                                 \
        for (; i + LANES <= count; i += LANES)                                                                         \
            for (int lane = 0; lane < LANES; lane++)                                                                   \
                groups[t->group_of[i + lane]].sums[lane] += (double)t->cells.suffix[i + lane];                         \
        for (; i < count; i++) groups[t->group_of[i]].sums[i % LANES] += (double)t->cells.suffix[i];                   \
    }                                                                                                                  \
    static void rank_##suffix(Tally *t, int64_t count) {                                                               \
        Group *groups = t->groups.items;                                                                               \
        uint64_t *ranked = t->ranked.items;                                                                            \
        for (int64_t i = 0; i < count; i++)                                                                            \
            if (t->group_of[i]) ranked[groups[t->group_of[i]].next++] = tw_measure_rank((double)t->cells.suffix[i]);   \
    }
TW_NUMBER_TYPES(LOOPS)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Gives the measure's values to their groups. */
static void take_values(Tally *t, Rows block) {
    read_cells(t, block, &block.measure->value);
    switch (number_type(block.measure->value.type)) {
#define CASE(suffix, T, type)                                                                                          \
    case type: (block.measure->kind == QUANTILE ? rank_##suffix : add_##suffix)(t, block.count); break;
        TW_NUMBER_TYPES(CASE)
    default: break;
    }
}

static uint64_t key_at(const Tally *t, tw_type type, int64_t i) {
    switch (type) {
    case TW_I8: return (uint64_t)(int64_t)t->cells.i8[i] ^ TOP_BIT;
    case TW_I16: return (uint64_t)(int64_t)t->cells.i16[i] ^ TOP_BIT;
    case TW_I32: return (uint64_t)(int64_t)t->cells.i32[i] ^ TOP_BIT;
    case TW_I64: return (uint64_t)t->cells.i64[i] ^ TOP_BIT;
    case TW_U8: return t->cells.u8[i];
    case TW_U16: return t->cells.u16[i];
    case TW_U32: return t->cells.u32[i];
    default: return t->cells.u64[i];
    }
}

static tw_status find_groups(Tally *t, Rows block) {
    /* Keys are mostly small numbers, so the groups of recent ones are remembered by their low byte. */
    GroupIndex recent[256] = {0};
    const tw_type type = block.measure->by.type;
    for (int64_t i = 0; i < block.count; i++) {
        t->group_of[i] = 0;
        if (!t->chosen[i]) continue;
        uint64_t key = key_at(t, type, i);
        GroupIndex *group = &recent[key & 255];
        if (TW_UNLIKELY(!*group || ((const Group *)t->groups.items)[*group].key != key)) {
            tw_status status = tw_tally_find(t, key, group);
            if (status != TW_OK) return status;
        }
        t->group_of[i] = *group;
    }
    return TW_OK;
}

static bool is_optional(const Field *field) { return field->type && field->presence != NO_COLUMN; }

static void drop_rows_without(Tally *t, Rows block, const Field *field) {
    if (!is_optional(field)) return;
    read_cells(t, block, &(Field){.column = field->presence});
    for (int64_t i = 0; i < block.count; i++) t->chosen[i] &= t->cells.u8[i];
}

/* Leaves the block's keys in the cells. Without `by`, all are 0. */
static tw_status choose_rows(Tally *t, Rows block) {
    const Measure *m = block.measure;
    tw_status status = TW_OK;
    if (block.where) status = tw_condition_test(block.where, block.first, block.count, (bool *)t->chosen);
    else memset(t->chosen, true, (size_t)block.count);
    drop_rows_without(t, block, &m->value);
    drop_rows_without(t, block, &m->by);
    if (m->by.type) read_cells(t, block, &m->by);
    else memset(t->cells.u8, 0, (size_t)block.count);
    return status;
}

/* For keys that are the groups' own numbers. The last group takes any above it, as true does of a bool. */
static void number_groups(Tally *t, int64_t count) {
    const uint8_t last = (uint8_t)(t->group_count - 2);
    for (int64_t i = 0; i < count; i++)
        t->group_of[i] = (GroupIndex)(((t->cells.u8[i] < last ? t->cells.u8[i] : last) + 1) * t->chosen[i]);
}

/* For a few such keys. The counters are bytes, so that a vector holds many. */
static void count_by_passes(Tally *t, int64_t count) {
    enum { WIDTH = 32 };
    _Static_assert(BLOCK_ROWS / WIDTH <= UINT8_MAX, "a counter would overflow");
    Group *groups = t->groups.items;
    const int64_t padded = (count + WIDTH - 1) / WIDTH * WIDTH;
    memset(t->chosen + count, false, (size_t)(padded - count));
    memset(t->cells.u8 + count, 0, (size_t)(padded - count));
    for (int64_t group = t->group_count - 1, above = 0; group > 0; group--) {
        const uint8_t key = (uint8_t)(group - 1);
        uint8_t counters[WIDTH] = {0};
        for (int64_t i = 0; i < padded; i += WIDTH)
            for (int k = 0; k < WIDTH; k++) counters[k] += (t->cells.u8[i + k] >= key) & t->chosen[i + k];
        uint16_t at_least = 0;
        for (int k = 0; k < WIDTH; k++) at_least += counters[k];
        groups[group].count += at_least - above;
        above = at_least;
    }
}

static tw_status scan_block(Tally *t, Rows block, bool counts, bool takes_values) {
    const Field *by = &block.measure->by;
    const bool is_numbered = !by->type || has_fixed_groups(by),
               is_few = is_numbered && t->group_count <= FEW_GROUPS + 1;
    tw_status status = choose_rows(t, block);
    if (status != TW_OK) return status;
    if (counts && is_few) count_by_passes(t, block.count);
    if (is_few && !takes_values) return TW_OK;
    if (is_numbered) number_groups(t, block.count);
    else if ((status = find_groups(t, block)) != TW_OK) return status;
    Group *groups = t->groups.items;
    if (counts && !is_few)
        for (int64_t i = 0; i < block.count; i++) groups[t->group_of[i]].count++;
    if (takes_values) take_values(t, block);
    return TW_OK;
}

/* The first pass counts and adds. A quantile has a second, once it knows where each group's values go. */
static tw_status scan(Tally *t, Rows rows, bool is_second) {
    const Kind kind = rows.measure->kind;
    tw_status status = TW_OK;
    for (int64_t done = 0; done < rows.count && status == TW_OK; done += BLOCK_ROWS) {
        Rows block = {rows.measure, rows.world, rows.where, rows.first + done,
                      rows.count - done < BLOCK_ROWS ? rows.count - done : BLOCK_ROWS};
        status = scan_block(t, block, !is_second && kind != SUM, is_second || kind == SUM || kind == MEAN);
    }
    return status;
}

Rows tw_measure_rows(const Measure *m, tw_world *w, tw_condition *where) {
    const tw_table_info *table = tw_table_about(w, m->table);
    return (Rows){m, w, where, table->first_row, table->rows - table->first_row};
}

tw_status tw_measure_start(Tally *t, const Measure *m) {
    return tw_tally_start(t, !m->by.type ? 1 : m->by.type == TW_BOOL ? 2 : m->by.name_count);
}

tw_status tw_measure_count(Tally *t, Rows rows) {
    if (!only_counts(rows.measure)) return scan(t, rows, false);
    ((Group *)t->groups.items)[1].count = rows.count;
    return TW_OK;
}

tw_status tw_measure_make_room(Tally *t) {
    Group *groups = t->groups.items;
    int64_t total = 0;
    for (int64_t i = 1; i < t->group_count; total += groups[i++].own) groups[i].next = total;
    const bool fits = (uint64_t)total < SIZE_MAX / sizeof(uint64_t) &&
                      tw_measure_reserve(t->world, &t->ranked, (size_t)(total + 1) * sizeof(uint64_t));
    return fits ? TW_OK : TW_ERR_MEMORY;
}

tw_status tw_measure_collect(Tally *t, Rows rows) { return scan(t, rows, true); }

void tw_measure_finish(Tally *t, const Measure *m) {
    Group *groups = t->groups.items;
    for (Group *group = groups + 1; group < groups + t->group_count && m->kind != QUANTILE; group++)
        group->value = m->kind == COUNT ? (double)group->count
                       : m->kind == SUM ? sum_of(group)
                       : group->count   ? sum_of(group) / (double)group->count
                                        : (double)NAN;
    if (has_found_groups(&m->by)) tw_tally_sort(t, m->by.type);
}

static tw_status find_quantiles(Tally *t, Rows rows) {
    Group *groups = t->groups.items;
    for (int64_t i = 1; i < t->group_count; i++) groups[i].own = groups[i].count;
    tw_status status = tw_measure_make_room(t);
    if (status == TW_OK) status = tw_measure_collect(t, rows);
    groups = t->groups.items;
    for (int64_t i = 1; i < t->group_count && status == TW_OK; i++)
        groups[i].value = tw_measure_quantile(values_of(t, &groups[i]), groups[i].count, rows.measure->q);
    return status;
}

tw_status tw_measure_scan(Tally *t, const Measure *m) {
    const Rows rows = tw_measure_rows(m, t->world, m->where);
    tw_status status = tw_measure_start(t, m);
    if (status == TW_OK) status = tw_measure_count(t, rows);
    if (status == TW_OK && m->kind == QUANTILE) status = find_quantiles(t, rows);
    if (status == TW_OK) tw_measure_finish(t, m);
    return status;
}
