/* Lending a column to a callback: in place where its rows are one array, and otherwise as a copy that is written back.
 */
#include "schedule/call.h"
#include "store/references.h"

#include <tickwork/binding.h>

const tw_row *tw_list_rows(Runner *runner, View *view) {
    if (view->mask && !view->list) {
        runner->world->kernels.list_bits(runner->list, view->mask, view->words, (tw_row)(view->first & -PAGE_ROWS));
        view->list = runner->list;
    }
    return view->list;
}

/* What an observer copies from a row that loses a component must not depend on the way in which its fields were lent.
 */
static bool is_solid(const Call *call, const Column *column, bool whole) {
    if (UNLIKELY(column->presence && column->presence->copied_as_it_goes)) return false;
    return column->storage != BITS &&
           (!column->presence || (!whole && tw_lists_column(&call->job->with, column->presence)));
}

static bool is_one_array(const Column *column, const View *view) {
    if (!is_range(view)) return false;
    return column->storage == DENSE ||
           (view->count && view->first >> PAGE_SHIFT == (view->first + view->count - 1) >> PAGE_SHIFT);
}

/* A batch's list is short and its rows rise, so the processor overlaps the misses unaided. Four at a time, it has room
 * for more of them. */
#define EACH_LISTED(view, ...)                                                                                         \
    do {                                                                                                               \
        const tw_row *rows = (view)->list;                                                                             \
        const int64_t count = (view)->count;                                                                           \
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) __VA_ARGS__;                                       \
    } while (0)

static void gather_listed(char *to, const char *from, const View *view, size_t width) {
    WITH_WIDTH(width, EACH_LISTED(view, memcpy(to + (size_t)i * W, from + (size_t)rows[i] * W, W)));
}

static void scatter_listed(char *to, const char *from, const View *view, size_t width) {
    WITH_WIDTH(width, EACH_LISTED(view, memcpy(to + (size_t)rows[i] * W, from + (size_t)i * W, W)));
}

static void read_rows(Runner *runner, Loan *loan) {
    const Column *column = loan->column;
    View *view = &loan->view;
    if (is_range(view)) {
        tw_column_read(column, view->first, view->count, loan->values, column->width);
    } else if (view->mask && loan->solid) {
        runner->world->kernels.pack(loan->values, cell_of(column, view->first & -PAGE_ROWS), view->mask, view->words,
                                    column->width);
    } else if (column->storage == DENSE) {
        gather_listed(loan->values, column->data, view, column->width);
    } else {
        const tw_row *rows = tw_list_rows(runner, view);
        for (int64_t i = 0; i < view->count; i++) {
            char *to = loan->values + (size_t)i * column->width;
            if (loan->solid) copy_value(to, cell_of(column, rows[i]), column->width);
            else tw_column_read(column, rows[i], 1, to, column->width);
        }
    }
}

static void mark_differences(Runner *runner, Loan *loan) {
    Column *column = loan->column;
    const tw_row *rows = tw_list_rows(runner, &loan->view);
    for (int64_t i = 0; i < loan->view.count; i++) {
        int64_t row = rows ? rows[i] : loan->view.first + i;
        const char *value = loan->values + (size_t)i * column->width;
        if (column->storage == BITS
                ? bit_get(bits_of(column), row) != (*value != 0)
                : is_present(column, row) && memcmp(cell_of(column, row), value, column->width) != 0)
            mark_changed(column, row);
        if (column->copied_as_it_goes && !*value && bit_get(bits_of(column), row))
            tw_keep_last_values(runner, column, (tw_row)row);
    }
}

static bool write_rows(Runner *runner, Loan *loan) {
    Column *column = loan->column;
    View *view = &loan->view;
    if (takes_names(column)) tw_mend_enum(&runner->call, column, loan->values, view->count);
    if (column->observed) mark_differences(runner, loan);
    if (is_range(view)) return tw_column_write(column, view->first, view->count, loan->values, column->width);
    if (UNLIKELY(column->changes.tracked)) will_change_rows(column, tw_list_rows(runner, view), view->count);
    if (view->mask && loan->solid) {
        runner->world->kernels.unpack(cell_of(column, view->first & -PAGE_ROWS), loan->values, view->mask, view->words,
                                      column->width);
    } else if (column->storage == DENSE) {
        scatter_listed(column->data, loan->values, view, column->width);
    } else {
        const tw_row *rows = tw_list_rows(runner, view);
        for (int64_t i = 0; i < view->count; i++)
            if (!tw_column_write(column, rows[i], 1, loan->values + (size_t)i * column->width, column->width))
                return false;
    }
    return true;
}

static Loan *find_loan(const Loans *loans, const Column *column, bool whole) {
    EACH (Loan, loan, loans)
        if (loan->column == column && loan->whole == whole && !loan->drafted) return loan;
    return NULL;
}

const Loan *tw_whole_loan(const Runner *runner, const Column *column) {
    return find_loan(&runner->loans, column, true);
}

/* A row past the view's last. */
static int64_t end_of(const View *view) {
    if (view->mask) return round_up(view->first + 1, PAGE_ROWS);
    return view->list && view->count ? view->list[view->count - 1] + 1 : view->first + view->count;
}

static void *lend_in_place(Call *call, const Loan *loan) {
    Column *column = loan->column;
    const View *view = &loan->view;
    if (loan->written) will_change(column, view->first, view->count);
    if (loan->written && takes_names(column) && !tw_check_enum_later(call, column, NULL, view->first, view->count))
        return NULL;
    return cell_of(column, view->first);
}

void *tw_lend(Call *call, Column *column, bool whole, bool written) {
    Runner *runner = call->runner;
    tw_world *w = runner->world;
    bool by_rows = is_row_system(call);
    whole |= !by_rows && !call->job->cursor;
    Loan loan = {
        .column = column, .view = whole ? whole_of(column->table) : call->view, .whole = whole, .written = written};
    loan.solid = is_solid(call, column, whole);
    if (UNLIKELY(column->indexed) && written) tw_mark_column(column, loan.view.first, end_of(&loan.view));
    if (!w->info.checked && loan.solid && !column->observed && is_one_array(column, &loan.view))
        return lend_in_place(call, &loan);
    if (UNLIKELY(runner->refs.lent) && !by_rows) tw_close_batch_refs(runner);

    /* Nothing writes what a row system looks up, so one copy serves all the batches of a part. */
    bool lasting = whole && by_rows;
    Loans *loans = lasting ? &runner->lookups : &runner->loans;
    Loan *earlier = find_loan(loans, column, whole);
    if (earlier) {
        earlier->written |= written;
        return earlier->values;
    }
    runner->dirty = true;
    loan.values = tw_arena_take(&w->memory, lasting ? &runner->lasting : &runner->scratch,
                                (size_t)loan.view.count * column->width + PACK_SLACK, TW_ALIGNMENT);
    if (loan.values && VEC_RESERVE(&w->memory, loans, loans->count + 1)) {
        read_rows(runner, &loan);
        if (!w->info.checked || tw_guard(call, &loan)) return (loans->items[loans->count++] = loan).values;
    }
    tw_raise_no_memory(&call->batch);
    return NULL;
}

void tw_return_loan(Runner *runner, Loan *loan) {
    if (loan->guarded) tw_inspect_guarded(runner->world, loan);
    if (loan->drafted) tw_write_new_rows(loan);
    else if (loan->written && !write_rows(runner, loan)) tw_raise_no_memory(&runner->call.batch);
    if (loan->guarded) tw_quarantine(runner->world, loan);
    loan->column = NULL;
}

/* The first row of a whole optional field that lacks the component, is not gaining it, and does not hold the default.
 * TW_NO_ROW if there is none. */
static int64_t stray_row(const Loan *loan, const Loan *presence) {
    const Column *column = loan->column;
    const uint64_t *bits = bits_of(column->presence);
    const void *unwritten = column->info.default_value;
    WITH_WIDTH(
        column->width, for (int64_t row = 0; row < loan->view.count; row++) {
            if (UNLIKELY((int)!bit_get(bits, row) & (int)(memcmp(loan->values + (size_t)row * W, unwritten, W) != 0)) &&
                !(presence && presence->values[row]))
                return row;
        });
    return TW_NO_ROW;
}

static void refuse_lost_writes(Runner *runner, const Loans *loans, const Loan *loan) {
    const Column *column = loan->column;
    int64_t row = stray_row(loan, find_loan(loans, column->presence, true));
    if (row == TW_NO_ROW) return;
    const char *component = column->info.component;
    tw_raise(&runner->call.batch, TW_ERR_ACCESS,
             " wrote %s in row %lld of \"%s\", which has no \"%s\" to keep it; write only where has(%s) is true, or "
             "write has(%s) too",
             column->info.name, (long long)row, column->table->info.name, component, component, component);
}

void tw_return_loans(Runner *runner, Loans *loans) {
    /* A rule tests each row before it writes, and may leave values in one that it has then detached. */
    EACH (const Loan, loan, loans)
        if (loan->whole && loan->written && loan->column->presence && !runner->call.job->system->is_rule)
            refuse_lost_writes(runner, loans, loan);
    /* Presence goes first, so that a row which gains a component keeps what was written to its fields. */
    EACH (Loan, loan, loans)
        if (loan->column && loan->column->storage == BITS) tw_return_loan(runner, loan);
    EACH (Loan, loan, loans)
        if (loan->column) tw_return_loan(runner, loan);
    loans->count = 0;
}

static Column *whole_block(tw_batch *b, tw_table id, int32_t index) {
    Table *table = table_by_id(call_of(b)->runner->world, id.id);
    Column *column = table && index >= 0 && index < table->columns.count ? &table->columns.items[index] : NULL;
    return column && column->storage == DENSE && column->data ? column : NULL;
}

bool tw_batch_in_place(tw_batch *b, tw_table table, int32_t index, const void *values) {
    const Column *column = whole_block(b, table, index);
    return column && column->data == values;
}

size_t tw_batch_give_up(tw_batch *b, tw_table table, int32_t index) {
    const System *system = call_of(b)->job->system;
    Column *own = system->desc.alone || system->may_refresh ? whole_block(b, table, index) : NULL, *column = own;
    const tw_world *whole = call_of(b)->runner->world->whole;
    /* A region has only borrowed it, and the others borrow it again before they next run. */
    if (own && whole && !own->table->info.split) column = &table_by_id(whole, table.id)->columns.items[index];
    char *copy = column ? memory_alloc(&column->table->world->memory, column->allocated) : NULL;
    if (!copy) return 0;
    own->data = column->data = memcpy(copy, column->data, column->allocated);
    tw_close_batch_refs(call_of(b)->runner);
    own->table->version = ++column->table->version; /* so that no index goes on using the old block */
    return column->allocated;
}
