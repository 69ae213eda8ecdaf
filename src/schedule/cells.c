/* Single cells as a callback sees them. While a column is lent as a copy, the copy holds its values. A write to one
 * cell goes to both, so that it makes no difference whether an array was lent in place. */
#include "schedule/call.h"
#include "store/references.h"

int64_t tw_index_in_view(Runner *runner, View *view, tw_row row) {
    const tw_row *rows = tw_list_rows(runner, view);
    if (!rows) return row >= view->first && row < view->first + view->count ? row - view->first : -1;
    int64_t low = 0;
    for (int64_t high = view->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (rows[middle] < row) low = middle + 1;
        else high = middle;
    }
    return low < view->count && rows[low] == row ? low : -1;
}

/* The cell's place in a copy, or NULL if none has it. */
static char *lent_cell(Runner *runner, const Column *column, tw_row row, Loan **out) {
    EACH (Loan, loan, &runner->loans) {
        int64_t index = loan->column == column && !loan->drafted ? tw_index_in_view(runner, &loan->view, row) : -1;
        if (index < 0) continue;
        *out = loan;
        return loan->values + (size_t)index * column->width;
    }
    return NULL;
}

static void write_to_copy(Runner *runner, const Column *column, tw_row row, const void *value, size_t width) {
    Loan *loan;
    char *cell = lent_cell(runner, column, row, &loan);
    if (!cell) return;
    copy_value(cell, value, width);
    if (loan->guarded) tw_expect_guarded(loan, cell);
}

void tw_keep_last_values(Runner *runner, Column *presence, tw_row row) {
    EACH_FIELD (field, presence) {
        Loan *loan;
        const char *lent = lent_cell(runner, field, row, &loan);
        if (!lent || !loan->written) continue;
        will_change(field, row, 1);
        copy_value(cell_of(field, row), lent, field->width);
    }
}

static bool change_presence(Call *call, Column *presence, tw_row row, bool present) {
    if (bit_get(bits_of(presence), row) == present) return true;
    if (present && !presence_reserve(presence, row)) {
        tw_raise_no_memory(&call->batch);
        return false;
    }
    if (!present && presence->copied_as_it_goes) tw_keep_last_values(call->runner, presence, row);
    (present ? tw_presence_attach : tw_presence_detach)(presence, row);
    if (presence->indexed) tw_mark_column(presence, row, row + 1);
    mark_changed(presence, row);
    return true;
}

bool tw_call_has(Call *call, Column *presence, tw_row row) {
    Loan *loan;
    const char *lent = lent_cell(call->runner, presence, row, &loan);
    /* What was written to the copy takes effect now, so that the row's fields have cells. */
    if (lent && loan->written) change_presence(call, presence, row, *lent != 0);
    return bit_get(bits_of(presence), row);
}

bool tw_call_set_presence(Call *call, Column *presence, tw_row row, bool present) {
    if (tw_call_has(call, presence, row) == present) return true;
    if (!change_presence(call, presence, row, present)) return false;
    write_to_copy(call->runner, presence, row, &present, sizeof present);
    /* A whole column shows the default where the component is absent. */
    if (present || !is_row_system(call))
        EACH_FIELD (field, presence) write_to_copy(call->runner, field, row, field->info.default_value, field->width);
    return true;
}

const char *tw_call_cell(Call *call, const Column *column, tw_row row) {
    const char *lent = lent_cell(call->runner, column, row, &(Loan *){NULL});
    return lent ? lent : cell_of(column, row);
}

void tw_call_set_cell(Call *call, Column *column, tw_row row, const void *value) {
    char *cell = cell_of(column, row);
    if (column->observed && memcmp(cell, value, column->width) != 0) mark_changed(column, row);
    if (column->indexed) tw_mark_column(column, row, row + 1);
    will_change(column, row, 1);
    copy_value(cell, value, column->width);
    write_to_copy(call->runner, column, row, value, column->width);
}
