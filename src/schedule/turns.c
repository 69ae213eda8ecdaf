/* The order in which the rows of a table system take their turns. */
#include "schedule/call.h"

#include <tickwork/turns.h>

/* Sets the shuffle's numbers apart from those that rows draw from the same stream. */
#define SHUFFLE_STREAM 5

/* Fisher and Yates's method, inside out. The order that it gives is part of the numerics. */
static void shuffle(uint64_t stream, int64_t count, tw_row *rows) {
    uint64_t state = tw_mix(stream + SHUFFLE_STREAM);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = tw_mix(state += 0x9E3779B97F4A7C15u), bound = (uint64_t)i + 1;
        const uint64_t other = ((bits >> 32) * bound + ((bits & UINT32_MAX) * bound >> 32)) >> 32;
        rows[i] = (tw_row)i;
        rows[i] = rows[other];
        rows[other] = (tw_row)i;
    }
}

static bool sort_by_field(Call *call, const char *order, tw_row *rows) {
    tw_batch *b = &call->batch;
    const bool falling = order[0] == '-';
    const tw_name name = tw_name_of(order + falling);
    const Table *table = NULL;
    Column *column = NULL;
    if (strchr(order, '.') && !tw_need_column_named(call, name, TW_READS, 0, &table, &column)) return false;
    if (table != call->job->table || !column || !is_number(column->info.type) || column->elements ||
        column->info.length != 1) {
        tw_raise(b, TW_ERR_INVALID,
                 " takes turns in the order \"%.200s\"; give \"shuffled\", \"row\", or a field of its own rows that is "
                 "one number, with a minus in front for the highest first",
                 order);
        return false;
    }
    const int64_t count = call->view.count;
    const void *values = tw_lend(call, column, true, false);
    uint64_t *keys = values ? tw_scratch(b, (size_t)count * sizeof *keys) : NULL;
    void *work = keys ? tw_scratch(b, tw_ordering_bytes(count)) : NULL;
    if (!work) return false;
    tw_order_keys(column->info.type, values, count, keys);
    for (int64_t i = 0; falling && i < count; i++) keys[i] = ~keys[i];
    tw_order_rows(call->job->table, keys, work, rows);
    return true;
}

tw_turns tw_batch_turns(tw_batch *b, const char *order) {
    Call *call = call_of(b);
    const Table *table = call->job->table;
    if (is_row_system(call) || !table || !table->handles) {
        tw_raise(b, TW_ERR_ACCESS, " asks for turns, which only a table system on a recycle table can take");
        return (tw_turns){0};
    }
    if (table->info.split) {
        tw_raise(b, TW_ERR_UNSUPPORTED, " asks for turns, which regions cannot take in one order; use adds and claims");
        return (tw_turns){0};
    }
    const int64_t count = call->view.count;
    tw_row *rows = count ? tw_scratch(b, (size_t)count * sizeof *rows) : NULL;
    if (!rows) return (tw_turns){0};
    if (!order) order = "";
    if (strcmp(order, "shuffled") == 0) shuffle(b->random, count, rows);
    else if (strcmp(order, "row") == 0)
        for (int64_t i = 0; i < count; i++) rows[i] = (tw_row)i;
    else if (!sort_by_field(call, order, rows)) return (tw_turns){0};
    return (tw_turns){.count = count, .rows = rows, .dead = table->pending.deaths.items};
}
