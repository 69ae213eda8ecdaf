/* Checking what a callback leaves in enum and member columns. A value that stands for no name fails the tick, and is
 * replaced by the default, so that whatever reads the failed world can still look up every name. */
#include "schedule/call.h"
#include "store/members.h"

static uint8_t highest_of(const uint8_t *values, int64_t count) {
    uint8_t highest = 0;
    for (int64_t i = 0; i < count; i++) highest = MAX(highest, values[i]);
    return highest;
}

bool tw_call_check_enum(Call *call, const Column *column, const void *values, int64_t count) {
    int64_t elements = count * column->info.length;
    Error error;
    tw_status status = column->info.members
                           ? tw_check_enum(&error, column, values, elements, sizeof(tw_symbol))
                           : tw_check_enum(&error, column, &(uint8_t){highest_of(values, elements)}, 1, 1);
    return status == TW_OK || tw_raise_error(&call->batch, &error) == TW_OK;
}

void tw_mend_enum(Call *call, const Column *column, void *values, int64_t count) {
    if (tw_call_check_enum(call, column, values, count)) return;
    if (column->info.members) {
        for (tw_symbol *value = values, *end = value + count * column->info.length; value != end; value++)
            if (!is_member(column->info.members, value->id)) memcpy(value, column->info.default_value, sizeof *value);
        return;
    }
    for (uint8_t *value = values, *end = value + (size_t)count * column->width; value != end; value++)
        if (*value >= column->info.name_count) *value = *(const uint8_t *)column->info.default_value;
}

bool tw_check_enum_later(Call *call, const Column *column, Draft *draft, int64_t first, int64_t count) {
    Runner *runner = call->runner;
    runner->dirty = true;
    EACH (EnumRows, rows, &runner->enums) {
        if (rows->column != column || rows->draft != draft) continue;
        rows->first = MIN(rows->first, first);
        rows->end = MAX(rows->end, first + count);
        return true;
    }
    if (VEC_PUSH(&runner->world->memory, &runner->enums, (EnumRows){column, draft, first, first + count})) return true;
    tw_raise_no_memory(&call->batch);
    return false;
}

void tw_check_enums_now(Runner *runner) {
    EACH (const EnumRows, rows, &runner->enums) {
        const Column *column = rows->column;
        if (rows->first == rows->end) continue;
        char *values = rows->draft
                           ? rows->draft->columns.items[column->index].bytes.items + (size_t)rows->first * column->width
                           : cell_of(column, rows->first);
        tw_mend_enum(&runner->call, column, values, rows->end - rows->first);
    }
    runner->enums.count = 0;
}
