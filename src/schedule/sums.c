/* Folding parts into number fields.
 *
 * A part goes straight into its cell. What the cell's type cannot take is rare, and is set aside as the row's remainder
 * until the system's last part is in:
 *
 * - An integer cell wraps, and its remainder counts the carries up less those down. The exact total fits if that count
 *   is zero, whatever the order of the parts.
 * - A float part that is tiny beside its cell would lose most of its digits, or all, so such parts are summed wide and
 *   added as one. So is every part of a resource.
 *
 * Parts come in serial order, and where one channel ends makes no difference, so threads change no bit. */
#include "schedule/fold.h"

#include <math.h>

/* A part is tiny if it is below this share of the total, so that the total has room for under half of its digits. */
#define TINY_f32 0x1p-12f
#define TINY_f64 0x1p-26

/* NULL if memory runs out. */
static NOINLINE Remainder *remainder_of(const Table *table, tw_row row) {
    Memory *memory = &table->world->memory;
    Schedule *schedule = table->world->schedule;
    int64_t place = row >= 0 ? row : table->count + ~row;
    if (place >= schedule->remainder_of_row.count && !VEC_EXTEND(memory, &schedule->remainder_of_row, place + 1))
        return NULL;
    uint32_t *at = &schedule->remainder_of_row.items[place];
    if (*at >= schedule->remainders.count || schedule->remainders.items[*at].row != row) {
        *at = (uint32_t)schedule->remainders.count;
        /* Adding to -0 changes nothing, not even the sign of a zero. */
        if (!VEC_PUSH(memory, &schedule->remainders, (Remainder){.sum = -0.0, .row = row})) return NULL;
    }
    return &schedule->remainders.items[*at];
}

/* Knuth's two-sum: `error` gathers exactly what each addition rounds away. */
TW_INLINE void add_wide(Remainder *to, double part) {
    double sum = to->sum + part, taken = sum - to->sum;
    to->error += (to->sum - (sum - taken)) + (part - taken);
    to->sum = sum;
    to->special |= !isfinite(part);
}

static bool set_aside(const Table *table, tw_row row, double amount) {
    Remainder *remainder = remainder_of(table, row);
    if (remainder) add_wide(remainder, amount);
    return remainder != NULL;
}

/* The cell that a part goes to, or NULL if it is dropped. */
TW_INLINE char *target_of(Column *column, const RowList *rows, int64_t i, bool *no_memory) {
    tw_row row = rows->items[i], later = rows->items[MIN(i + AHEAD, rows->count - 1)];
    if (later >= 0 && column->storage == DENSE) PREFETCH(cell_of(column, later));
    Table *table = column->table;
    bool present = row >= 0 ? is_present(column, row)
                            : row != GONE && (!column->presence || newborn_has(table, column->presence, ~row));
    if (UNLIKELY(!present)) {
        table->info.dropped_adds++;
        return NULL;
    }
    if (table->handles) note_part(table, row);
    if (LIKELY(row >= 0)) return cell_of(column, row);
    char *cell = tw_draft_cells(&table->pending.newborn, column, ~row, 1);
    *no_memory |= !cell;
    return cell;
}

/* Defines a fold. The statement sets `total`, the cell's new value, from `old` and `part`. */
#define DEFINE_FOLD(name, T, ...)                                                                                      \
    static bool name(Column *column, const Channel *channel) {                                                         \
        const RowList rows = channel->rows;                                                                            \
        const char *values = channel->values.items;                                                                    \
        bool no_memory = false;                                                                                        \
        for (int64_t i = 0; i < rows.count; i++) {                                                                     \
            char *cell = target_of(column, &rows, i, &no_memory);                                                      \
            if (!cell) continue;                                                                                       \
            T old, part, total;                                                                                        \
            memcpy(&old, cell, sizeof old);                                                                            \
            memcpy(&part, values + (size_t)i * sizeof part, sizeof part);                                              \
            __VA_ARGS__;                                                                                               \
            memcpy(cell, &total, sizeof total);                                                                        \
        }                                                                                                              \
        return !no_memory;                                                                                             \
    }
#define SET_ASIDE(amount) (no_memory |= !set_aside(column->table, rows.items[i], amount))

#define DEFINE_EXTREMES(suffix, T, type)                                                                               \
    DEFINE_FOLD(min_##suffix, T, total = part < old ? part : old)                                                      \
    DEFINE_FOLD(max_##suffix, T, total = part > old ? part : old)
TW_NUMBER_TYPES(DEFINE_EXTREMES)

/* A negative part of an unsigned sum is stored wrapped, so the carry is what it should cause. */
#define DEFINE_INTEGER_SUMS(bits)                                                                                      \
    DEFINE_FOLD(wrap_##bits, uint##bits##_t, total = (uint##bits##_t)(old + part))                                     \
    DEFINE_FOLD(sum_i##bits, int##bits##_t, {                                                                          \
        total = (int##bits##_t)((uint##bits##_t)old + (uint##bits##_t)part);                                           \
        if (UNLIKELY(((old ^ total) & (part ^ total)) < 0)) SET_ASIDE(part < 0 ? -1 : 1);                              \
    })                                                                                                                 \
    DEFINE_FOLD(sum_u##bits, uint##bits##_t, {                                                                         \
        total = (uint##bits##_t)(old + part);                                                                          \
        int carry = (total < old) - (i < channel->negative.count && channel->negative.items[i]);                       \
        if (UNLIKELY(carry)) SET_ASIDE(carry);                                                                         \
    })
DEFINE_INTEGER_SUMS(8)
DEFINE_INTEGER_SUMS(16)
DEFINE_INTEGER_SUMS(32)
DEFINE_INTEGER_SUMS(64)

/* A tiny part that loses nothing, such as zero, need not wait. One that overflows the cell counts as tiny. */
#define DEFINE_FLOAT_SUM(suffix, T, magnitude)                                                                         \
    DEFINE_FOLD(sum_##suffix, T, {                                                                                     \
        total = old + part;                                                                                            \
        if (UNLIKELY((magnitude(total) * TINY_##suffix > magnitude(part)) & (total - old != part))) {                  \
            SET_ASIDE(part);                                                                                           \
            continue;                                                                                                  \
        }                                                                                                              \
    })
DEFINE_FLOAT_SUM(f32, float, fabsf)
DEFINE_FLOAT_SUM(f64, double, fabs)

static bool is_float(const Column *column) { return column->info.type == TW_F32 || column->info.type == TW_F64; }

TW_INLINE double float_at(const char *at, size_t width) {
    float narrow;
    double wide;
    if (width == sizeof narrow) memcpy(&narrow, at, sizeof narrow);
    else memcpy(&wide, at, sizeof wide);
    return width == sizeof narrow ? narrow : wide;
}

static bool sum_float_resource(const Column *column, const Channel *channel) {
    Remainder *remainder = remainder_of(column->table, 0);
    if (!remainder) return false;
    Remainder local = *remainder; /* so that it stays in registers */
    for (int64_t at = 0; at < channel->values.count; at += (int64_t)column->width)
        add_wide(&local, float_at(channel->values.items + at, column->width));
    *remainder = local;
    return true;
}

static bool fold_wrapping(Column *column, const Channel *channel) {
    switch (column->width) {
    case 1: return wrap_8(column, channel);
    case 2: return wrap_16(column, channel);
    case 4: return wrap_32(column, channel);
    default: return wrap_64(column, channel);
    }
}

bool tw_fold_numbers(const Use *use, const Channel *channel) {
    Column *column = use->column;
    tw_fold fold = use->info.fold;
    if (!channel->rows.count) return true;
    if (fold == TW_WRAP) return fold_wrapping(column, channel);
    if (fold == TW_SUM && !use->table->handles && is_float(column)) return sum_float_resource(column, channel);
#define FOLD_CASE(suffix, T, type)                                                                                     \
    case type: return (fold == TW_SUM ? sum_##suffix : fold == TW_MIN ? min_##suffix : max_##suffix)(column, channel);
    switch (column->info.type) {
        TW_NUMBER_TYPES(FOLD_CASE)
    default: return true;
    }
}

/* What changes no result of the fold. For a min or a max of integers, any of the parts will do. */
static void start_cell(const Use *use, const Channel *channel, uint64_t *cell) {
    const tw_fold fold = use->info.fold;
    const double wide = fold == TW_MIN ? INFINITY : -INFINITY;
    const float narrow = (float)wide;
    const void *start = use->column->info.type == TW_F64   ? (const void *)&wide
                        : use->column->info.type == TW_F32 ? (const void *)&narrow
                                                           : channel->values.items;
    if (fold == TW_MIN || fold == TW_MAX) memcpy(cell, start, use->column->width);
}

bool tw_reduce_parts(tw_world *w, const System *system, const Use *use, Partial *out) {
    Column *column = use->column;
    char *shared = column->data;
    bool done = true;
    memset(out, 0, sizeof *out);
    column->data = (char *)&out->cell;
    w->schedule->remainders.count = 0;
    EACH (const Job, job, &system->plan.jobs) {
        Channel *channel = job->outputs[0] ? &job->outputs[0][use->channel] : NULL;
        if (!channel || !channel->rows.count) continue;
        if (!out->has_cell) start_cell(use, channel, &out->cell);
        out->has_cell = true;
        done &= tw_fold_numbers(use, channel);
        channel->rows.count = channel->values.count = channel->negative.count = 0;
    }
    column->data = shared;
    out->has_cell &= use->info.fold != TW_SUM || !is_float(column);
    out->has_remainder = w->schedule->remainders.count > 0;
    if (out->has_remainder) out->remainder = w->schedule->remainders.items[0];
    return done;
}

bool tw_fold_partial(const Use *use, const Partial *partial) {
    uint64_t cell = partial->cell;
    const Channel one = {.rows = {&(tw_row){0}, 1, 1}, .values = {(char *)&cell, (int64_t)use->column->width, 8}};
    if (partial->has_cell && !tw_fold_numbers(use, &one)) return false;
    if (!partial->has_remainder) return true;
    Remainder *remainder = remainder_of(use->table, 0);
    if (!remainder) return false;
    const bool special = remainder->special || partial->remainder.special;
    add_wide(remainder, partial->remainder.sum);
    remainder->error += partial->remainder.error;
    remainder->special = special;
    return true;
}

static COLD tw_status refuse_total(tw_world *w, const Column *column, const Remainder *remainder) {
    const Table *table = column->table;
    const char *name = column->info.name;
    tw_row row = remainder->row;
    tw_error_set(&w->last, TW_ERR_FAILED, "its adds take %s %s the range of %s", name,
                 remainder->sum > 0 ? "above" : "below", tw_type_name(column->info.type));
    if (table->handles) {
        tw_entity entity = row >= 0 ? handles_of(table)[row] : table->pending.newborn_handles.items[~row];
        tw_error_set(&w->last, TW_ERR_FAILED, "%s, for the entity of slot %u, generation %u in table \"%s\"",
                     w->last.message, tw_slot_of(entity), tw_generation_of(entity), table->info.name);
    }
    if (is_float(column)) return FAIL(w, TW_ERR_FAILED, "%s; add less, or use a wider type", w->last.message);
    return FAIL(w, TW_ERR_FAILED, "%s; use a type that holds the total, or declare wrap(%s) if it should wrap",
                w->last.message, name);
}

/* False if the total is of finite numbers, but too large for the cell. */
static bool round_into(char *cell, size_t width, Remainder *remainder) {
    add_wide(remainder, float_at(cell, width));
    double wide =
        isfinite(remainder->sum) && remainder->error != 0 ? remainder->sum + remainder->error : remainder->sum;
    float narrow = (float)wide;
    if (width == sizeof narrow) memcpy(cell, &narrow, sizeof narrow);
    else memcpy(cell, &wide, sizeof wide);
    return remainder->special || isfinite(float_at(cell, width));
}

tw_status tw_finish_sums(tw_world *w, Column *column) {
    Table *table = column->table;
    EACH (Remainder, remainder, &w->schedule->remainders) {
        tw_row row = remainder->row;
        char *cell = row >= 0 ? cell_of(column, row) : tw_draft_cells(&table->pending.newborn, column, ~row, 1);
        if (!cell) return tw_no_room(&w->last, table, TW_ERR_MEMORY);
        if (is_float(column) ? !round_into(cell, column->width, remainder) : remainder->sum != 0)
            return refuse_total(w, column, remainder);
    }
    return TW_OK;
}
