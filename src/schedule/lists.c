/* The lists of many rows at a time: a system's own, a whole column's, or those of new rows. */
#include "schedule/call.h"
#include "store/list.h"

/* Where each list of a request is. */
typedef struct Holders {
    Call *call; /* the system's own */
    Column *column;
    View view;
    List *drafted; /* those of new rows */
    bool whole;
} Holders;

static bool find_drafted(Call *rows, tw_name name, bool to_write, Holders *out) {
    if (!(out->column = tw_need_new_column(rows, name))) return false;
    out->view = (View){.count = rows->view.count};
    if (!out->column->elements) return true;
    if (to_write) return (out->drafted = (List *)(void *)tw_new_rows_cells(rows, out->column)) != NULL;
    /* Reading attaches nothing, and a row that the draft has not filled is empty. */
    const DraftColumn *cells = rows->draft->columns.count ? &rows->draft->columns.items[out->column->index] : NULL;
    if (cells && cells->filled > rows->view.first) out->drafted = (List *)(void *)cells->bytes.items + rows->view.first;
    else out->view.first = -1;
    return true;
}

static bool find_holders(tw_batch *b, const char *text, tw_access access, Holders *out) {
    Call *call = call_of(b);
    tw_name name = tw_name_of(text);
    const Table *table;
    *out = (Holders){.call = call};
    if (!((Call *)b)->job) {
        if (!find_drafted((Call *)b, name, access == TW_WRITES, out)) return false;
    } else {
        if (!tw_need_column_named(call, name, access, 0, &table, &out->column)) return false;
        out->whole = access == TW_LOOKS_UP || table != call->job->table;
        if (out->whole && table && call->job->system->reads_anything && !tw_need_whole_table(b, table)) return false;
        tw_list_rows(call->runner, &call->view);
        out->view = out->whole && table ? own_rows_of(table) : call->view;
    }
    if (out->column && out->column->elements) return true;
    tw_raise(b, TW_ERR_ACCESS, " uses %s as a list, but it is not one", text);
    return false;
}

static tw_row row_at(const Holders *holders, int64_t i) {
    if (holders->drafted || holders->view.first < 0) return TW_NO_ROW;
    return holders->view.list ? holders->view.list[i] : (tw_row)(holders->view.first + i);
}

/* NULL if the row has none. */
static List *list_of(const Holders *holders, int64_t i) {
    tw_row row = row_at(holders, i);
    if (row == TW_NO_ROW) return holders->drafted ? &holders->drafted[i] : NULL;
    Column *presence = holders->column->presence;
    return !presence || tw_call_has(holders->call, presence, row) ? list_at(holders->column, row) : NULL;
}

/* NULL if memory runs out. */
static tw_lists *copy_lists(const Holders *holders, Arena *arena) {
    Memory *memory = &holders->call->runner->world->memory;
    size_t width = holders->column->elements->width;
    int64_t count = holders->view.count;
    tw_lists *lists = tw_arena_new(memory, arena, sizeof *lists);
    int64_t *offsets = tw_arena_take(memory, arena, (size_t)(count + 1) * sizeof *offsets, TW_ALIGNMENT);
    if (!lists || !offsets) return NULL;
    offsets[0] = 0;
    for (int64_t i = 0; i < count; i++) {
        const List *list = list_of(holders, i);
        offsets[i + 1] = offsets[i] + (list ? list->count : 0);
    }
    char *elements = tw_arena_take(memory, arena, (size_t)offsets[count] * width, TW_ALIGNMENT);
    if (!elements) return NULL;
    for (int64_t i = 0; i < count; i++)
        if (offsets[i + 1] > offsets[i])
            memcpy(elements + (size_t)offsets[i] * width, elements_of(holders->column, list_of(holders, i)),
                   (size_t)(offsets[i + 1] - offsets[i]) * width);
    *lists = (tw_lists){offsets, elements};
    return lists;
}

/* Nothing writes what a row system looks up, so one copy serves all the batches of a part. */
static const tw_lists *lend_lists(const Holders *holders) {
    Runner *runner = holders->call->runner;
    runner->dirty = true;
    if (!holders->whole || !is_row_system(holders->call)) return copy_lists(holders, &runner->scratch);
    EACH (const Loan, loan, &runner->lookups)
        if (loan->column == holders->column) return (const tw_lists *)(void *)loan->values;
    tw_lists *lists = copy_lists(holders, &runner->lasting);
    Loan loan = {.column = holders->column, .values = (char *)lists, .whole = true};
    return lists && VEC_PUSH(&runner->world->memory, &runner->lookups, loan) ? lists : NULL;
}

tw_lists tw_batch_lists(tw_batch *b, const char *name, tw_access access) {
    Holders holders;
    if (find_holders(b, name, ((Call *)b)->job ? access : TW_READS, &holders)) {
        const tw_lists *lists = lend_lists(&holders);
        if (lists) return *lists;
        tw_raise_no_memory(b);
    }
    const void *zeros = tw_decoy(b, false);
    return (tw_lists){zeros, zeros};
}

void tw_batch_set_lists(tw_batch *b, const char *name, const tw_lists *lists) {
    Holders holders;
    Error error;
    if (!find_holders(b, name, TW_WRITES, &holders) || !check_list(b, holders.view.count, lists)) return;
    Column *column = holders.column;
    if (tw_check_lists(&error, column, lists, holders.view.count) != TW_OK) {
        tw_raise_error(b, &error);
        return;
    }
    for (int64_t i = 0; i < holders.view.count; i++) {
        List *list = list_of(&holders, i);
        Splice all = {.removed = list ? list->count : 0, .count = lists->offsets[i + 1] - lists->offsets[i]};
        size_t width = column->elements->width;
        if (all.count) all.elements = (const char *)lists->elements + (size_t)lists->offsets[i] * width;
        if (!list && all.count) {
            tw_raise(b, TW_ERR_ACCESS,
                     " wrote %s in row %d of \"%s\", which has no \"%s\" to keep it; attach that first", name,
                     row_at(&holders, i), column->table->info.name, column->info.component);
            return;
        }
        /* A list that stays the same costs a kept tick nothing. */
        if (all.count == all.removed &&
            (!all.count || memcmp(elements_of(column, list), all.elements, (size_t)all.count * width) == 0))
            continue;
        if (tw_splice_list(column, list, row_at(&holders, i), all, NULL)) continue;
        tw_raise_no_memory(b);
        return;
    }
}
