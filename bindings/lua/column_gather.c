/* Moving values between rows: gathering, picking and ordering. These are worked out at once. */
#include "column.h"

#include <math.h>

Term tw_lua_true_rows(lua_State *L, Term mask) {
    const bool *truths = tw_lua_stored(L, mask);
    tw_lua_call *call = mask.column->call;
    int64_t count = rows_of(mask), found = 0;
    void *buffer;
    Term rows = tw_lua_new_stored(L, call, TW_I32, count, &buffer);
    if (call && count > 0) found = tw_select(call->batch, count, truths, buffer);
    for (int64_t i = 0; !call && i < count; i++)
        if (truths[i]) ((tw_row *)buffer)[found++] = (tw_row)i;
    rows.column->expression.count = found;
    return rows;
}

typedef struct Gather {
    const tw_batch *batch;
    const Expression *rows;
    const char *source;
    uint64_t source_count, base;
    size_t width;
    Value missing;
    char *out;
    int64_t bad[MAX_CHUNKS]; /* for each chunk, the first place that names no row, or -1 */
} Gather;

/* Returns how many it did, which is fewer than `count` at a bad row. Inlining fixes `width`. */
TW_INLINE int64_t gather_tile(const Gather *gather, const int64_t *rows, int64_t count, char *out, size_t width) {
    const char *source = gather->source;
    uint64_t source_count = gather->source_count, base = gather->base;
    for (int64_t i = 0; i < count; i++) {
        uint64_t row = (uint64_t)rows[i] - base;
        if (row + 1 > source_count) return i;
        memcpy(out + i * width, row < source_count ? source + row * width : (const char *)&gather->missing, width);
    }
    return count;
}

static void gather_chunk(void *context, int32_t chunk, int64_t first, int64_t end) {
    Gather *gather = context;
    Reader reader;
    tw_lua_open_reader(&reader, gather->batch, gather->rows);
    gather->bad[chunk] = -1;
    for (; first < end; first += TILE_ROWS) {
        int64_t count = tile_rows(first, end);
        const int64_t *rows = tw_lua_read_tile(&reader, first, count);
        char *out = gather->out + first * gather->width;
        int64_t done = gather->width == 8   ? gather_tile(gather, rows, count, out, 8)
                       : gather->width == 4 ? gather_tile(gather, rows, count, out, 4)
                       : gather->width == 2 ? gather_tile(gather, rows, count, out, 2)
                                            : gather_tile(gather, rows, count, out, 1);
        if (done == count) continue;
        gather->bad[chunk] = first + done;
        return;
    }
}

Term tw_lua_gather(lua_State *L, Term source, Term rows, int64_t base, Value missing) {
    tw_lua_call *call = tw_lua_shared_call(L, source.column->call, rows.column->call);
    rows = tw_lua_narrow(L, rows, TW_I64, "a row number");
    tw_lua_stored(L, source);
    void *out;
    Term result = tw_lua_new_stored(L, call, source.type, rows_of(rows), &out);
    result.column->names_from = names_of(source);
    result.column->bits = source.column->bits;
    Gather gather = {.batch = batch_of(call),
                     .rows = &rows.column->expression,
                     .source = source.column->expression.values,
                     .source_count = (uint64_t)rows_of(source),
                     .base = (uint64_t)base,
                     .width = tw_type_size(source.type),
                     .missing = missing,
                     .out = out};
    int32_t chunks = tw_lua_for_chunks(batch_of(call), rows_of(rows), gather_chunk, &gather);
    for (const int64_t *bad = gather.bad; bad < gather.bad + chunks; bad++)
        if (*bad >= 0)
            tw_lua_error(L, ":at was given the row %lld, at place %lld, for a column of %lld rows%s",
                         (long long)tw_lua_value_at(gather.batch, gather.rows, *bad).i64, (long long)*bad + 1,
                         (long long)rows_of(source), tw_lua_in_region(call) ? "; " NEIGHBOURS_ROWS : "");
    return result;
}

/* An enum has no value that stands for none. */
static void refuse_row_zero(lua_State *L, Term source, Term rows) {
    Term none = tw_lua_apply(L, OP_EQUAL, TW_BOOL, tw_lua_convert(L, rows, TW_I64), integer_term(0), NO_TERM);
    int64_t place = tw_lua_first_true(batch_of(none.column->call), &none.column->expression);
    if (place >= 0)
        tw_lua_error(L, ":at was given the row 0, at place %lld, for the enum %s; give it a name as the default",
                     (long long)place + 1, names_of(source)->path.text);
}

int tw_lua_column_at(lua_State *L) {
    lua_settop(L, 3);
    Term source = tw_lua_check_self(L);
    tw_lua_call *call = source.column->call;
    Term rows = lua_istable(L, 2) ? tw_lua_fit(L, 2, call, TW_I64, -1, "a row number")
                                  : tw_lua_check_numbers(L, 2, "the rows of :at", -1);
    Value missing = {.i64 = 0};
    if (names_of(source) && lua_isnil(L, 3)) refuse_row_zero(L, source, rows);
    else if (names_of(source)) tw_lua_check_element(L, 3, NULL, names_of(source), &missing);
    else if (!lua_isnil(L, 3)) tw_lua_check_value(L, 3, world_of(call), source.type, "the default of :at", &missing);
    Term result = tw_lua_gather(L, source, rows, 1, missing);
    if (missing.i64) result.column->bits = 0;
    return tw_lua_push_term(L, result);
}

int tw_lua_column_pick(lua_State *L) {
    Term source = tw_lua_check_self(L);
    Term mask = tw_lua_check_column_of(L, 2, "the mask of :pick", rows_of(source), TW_BOOL);
    return tw_lua_push_term(L, tw_lua_gather(L, source, tw_lua_true_rows(L, mask), 0, (Value){0}));
}

/* Bits that rise with the value. Both zeros are one, and NaN is last. */
static uint64_t sort_key(Value value, tw_type type) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (type == TW_I64) return (uint64_t)value.i64 ^ sign;
    if (isnan(value.f64)) return UINT64_MAX;
    return value.f64 < 0 ? ~(uint64_t)value.i64 : (uint64_t)value.i64 | sign;
}

/* Reorders the rows stably by one byte of their keys. Returns false, having written nothing, if all share it. */
static bool sort_by_byte(int64_t count, int shift, const uint64_t *keys, const tw_row *rows, uint64_t *keys_out,
                         tw_row *rows_out) {
    int64_t next[257] = {0};
    for (int64_t i = 0; i < count; i++) next[(keys[i] >> shift & 255) + 1]++;
    for (int digit = 0; digit < 256; digit++) {
        if (next[digit + 1] == count) return false;
        next[digit + 1] += next[digit];
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t place = next[keys[i] >> shift & 255]++;
        keys_out[place] = keys[i];
        rows_out[place] = rows[i];
    }
    return true;
}

int tw_lua_column_order(lua_State *L) {
    Term numbers = tw_lua_check_numbers(L, 1, COLUMN_SELF, -1);
    numbers = tw_lua_convert(L, numbers, is_integer_type(numbers.type) ? TW_I64 : TW_F64);
    tw_lua_call *call = numbers.column->call;
    int64_t count = rows_of(numbers);
    void *keys[2], *rows[2];
    Term results[2];
    for (int side = 0; side < 2; side++) {
        tw_lua_new_stored(L, call, TW_U64, count, &keys[side]);
        results[side] = tw_lua_new_stored(L, call, TW_I32, count, &rows[side]);
    }
    tw_lua_store(batch_of(call), &numbers.column->expression, keys[1], NULL);
    for (int64_t i = 0; i < count; i++) {
        Value value;
        memcpy(&value, (const uint64_t *)keys[1] + i, sizeof value);
        ((uint64_t *)keys[0])[i] = sort_key(value, numbers.type);
        ((tw_row *)rows[0])[i] = (tw_row)i + 1;
    }
    int side = 0;
    for (int shift = 0; shift < 64; shift += 8)
        side ^= sort_by_byte(count, shift, keys[side], rows[side], keys[!side], rows[!side]);
    return tw_lua_push_term(L, results[side]);
}
