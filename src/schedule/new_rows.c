/* The batches of new rows that spawning and emitting return. They are views of the end of a draft. */
#include "schedule/call.h"

Channel *tw_channels_of(tw_world *w, const Job *job, int32_t part) {
    const size_t size = (size_t)job->system->plan.channels.count * sizeof(Channel);
    if (!job->outputs[part] && (job->outputs[part] = memory_alloc(&w->memory, size)))
        memset(job->outputs[part], 0, size);
    return job->outputs[part];
}

Channel *tw_open_channels(Call *call) {
    Channel *channels = tw_channels_of(call->runner->world, call->job, call->part);
    if (!channels) tw_raise_no_memory(&call->batch);
    return channels;
}

/* The table's batch of new rows, closed if this call has had one before. */
static Call *batch_for(Call *call, Table *table) {
    Runner *runner = call->runner;
    EACH (Call *, each, &runner->new_rows) {
        if ((*each)->target != table) continue;
        if (LIKELY(!runner->world->info.checked)) return *each;
        int64_t kept = 0;
        EACH (Loan, loan, &runner->loans) {
            if (loan->drafted == *each) tw_return_loan(runner, loan);
            else runner->loans.items[kept++] = *loan;
        }
        runner->loans.count = kept;
        return *each;
    }
    Call *rows = tw_scratch(&call->batch, sizeof *rows);
    if (rows && VEC_PUSH(&runner->world->memory, &runner->new_rows, rows)) {
        *rows = (Call){.batch = call->batch, .slots = tw_no_slots, .runner = runner, .target = table};
        rows->batch.table = table->info.table;
        rows->batch.random = hash_join(call->batch.random, name_hash_of(table));
        return rows;
    }
    tw_raise_no_memory(&call->batch);
    return NULL;
}

/* The usual birth of a table system: one more row, in a free slot of a table that grows. Nothing moves in memory, so
 * refs stay open. NULL, with nothing done, in any other case. */
TW_INLINE Call *reopen_for_one(Call *call, Table *table) {
    const Runner *runner = call->runner;
    Pending *pending = &table->pending;
    EntityList *handles = &pending->newborn_handles;
    Column *free = table->identity.free;
    if (!free->count || handles->count >= MIN(handles->capacity, TW_MAX_ROWS) || table->info.when_full != TW_GROW ||
        runner->world->info.checked)
        return NULL;
    for (int64_t i = 0; i < runner->new_rows.count; i++) {
        Call *rows = runner->new_rows.items[i];
        if (rows->target != table || rows->draft != &pending->newborn) continue;
        if (UNLIKELY(pending->unrecorded)) tw_record_newborn(table);
        const int64_t index = handles->count++;
        const tw_entity entity = handles->items[index] = free_handles_of(table)[--free->count];
        pending->newborn.count++;
        rows->keys = NULL;
        rows->view.first = index;
        rows->view.count = rows->batch.count = rows->asked = 1;
        set_record(table, entity, 0, (uint32_t)index);
        return rows;
    }
    return NULL;
}

/* For `count` newborn from `first` on. A failure gives the table that had no room. */
static tw_status add_children(const Template *from, int64_t first, int64_t count, Table **failed) {
    EACH (const Child, child, &from->children) {
        Table *table = *failed = child->from->table;
        Draft *draft = &table->pending.newborn;
        if (count * child->count > TW_MAX_ROWS - draft->count) return TW_ERR_LIMIT;
        const int64_t start = draft->count, admitted = tw_admit(table, count * child->count);
        draft->count += admitted;
        TRY(tw_name_newborn(table));
        char *links = tw_draft_apply(draft, child->from, start)
                          ? tw_draft_cells(draft, &table->columns.items[child->link], start, admitted)
                          : NULL;
        if (!links) return TW_ERR_MEMORY;
        for (int64_t i = 0; i < admitted; i++)
            ((tw_entity *)(void *)links)[i] = from->table->pending.newborn_handles.items[first + i / child->count];
        TRY(add_children(child->from, start, admitted, failed));
    }
    return TW_OK;
}

static NOINLINE Call *open_rows(Call *call, const Use *use, const Template *from, int64_t count) {
    Table *table = use->table;
    bool at_once = use->info.access != TW_EMITS && !is_row_system(call);
    if (from && from->children.count && !at_once) {
        tw_raise(&call->batch, TW_ERR_ACCESS,
                 " spawns \"%s\", whose children need its handle; make it a table system, or a rule with an order",
                 from->info.name);
        return NULL;
    }
    if (at_once) tw_close_batch_refs(call->runner);
    Channel *channel = at_once ? NULL : channel_of(call, use);
    Call *rows = at_once || channel ? batch_for(call, table) : NULL;
    if (!rows) return NULL;
    Draft *draft = at_once ? &table->pending.newborn : &channel->draft;
    tw_status status = TW_ERR_LIMIT;
    if (count <= TW_MAX_ROWS - draft->count) {
        rows->draft = draft;
        rows->asked = count;
        rows->keys = NULL;
        rows->view = (View){.first = draft->count, .count = at_once ? tw_admit(table, count) : count};
        rows->batch.first = 0;
        rows->batch.count = rows->view.count;
        draft->count += rows->view.count;
        status = at_once ? tw_name_newborn(table) : TW_OK;
    }
    if (status == TW_OK && from && !tw_draft_apply(draft, from, rows->view.first)) status = TW_ERR_MEMORY;
    if (status == TW_OK && from && from->children.count) {
        rows->has_children = true;
        status = add_children(from, rows->view.first, rows->view.count, &table);
    }
    if (status == TW_OK) return rows;
    Error error;
    tw_no_room(&error, table, status);
    tw_raise_error(&rows->batch, &error);
    rows->draft = NULL;
    return NULL;
}

Call *tw_open_rows(Call *call, const Use *use, const Template *from, int64_t count) {
    Call *rows = count == 1 && !from && use->info.access != TW_EMITS ? reopen_for_one(call, use->table) : NULL;
    return rows ? rows : open_rows(call, use, from, count);
}

tw_batch *tw_batch_new_rows(tw_batch *b, tw_name name, tw_access access, int64_t count) {
    Call *call = call_of(b), *rows = NULL;
    const Grant *grant = need_grant(b, name, access == TW_SPAWNS ? TW_SPAWNS : TW_EMITS);
    if (grant && check_list(b, count, true)) rows = tw_open_rows(call, grant->uses.items[0], grant->from, count);
    return LIKELY(rows) ? &rows->batch : tw_refuse_rows(call, count);
}

tw_batch *tw_refuse_rows(Call *call, int64_t count) {
    Call *rows = &call->runner->refused;
    *rows = (Call){.batch = call->batch, .slots = tw_no_slots, .runner = call->runner, .asked = count};
    return &rows->batch;
}

void tw_write_new_rows(const Loan *loan) {
    const Column *column = loan->column;
    char *cells = loan->drafted->draft ? loan->drafted->draft->columns.items[column->index].bytes.items : NULL;
    if (cells)
        memcpy(cells + (size_t)loan->view.first * column->width, loan->values,
               (size_t)loan->view.count * column->width);
}

static void *lend_guarded(Call *rows, Column *column, char *cells) {
    Runner *runner = rows->runner;
    EACH (const Loan, loan, &runner->loans)
        if (loan->drafted == rows && loan->column == column) return loan->values;
    Loan loan = {.column = column, .values = cells, .view = rows->view, .written = true, .drafted = rows};
    if (!VEC_RESERVE(&runner->world->memory, &runner->loans, runner->loans.count + 1) ||
        !tw_guard(&runner->call, &loan))
        return NULL;
    return (runner->loans.items[runner->loans.count++] = loan).values;
}

/* Writing a field attaches its component, in a copy of the presence too. */
static void attach_in_loans(Call *rows, const Column *presence) {
    EACH (const Loan, loan, &rows->runner->loans)
        if (loan->drafted == rows && loan->column == presence) memset(loan->values, 1, (size_t)rows->view.count);
}

static COLD void raise_no_column(Call *rows, tw_name name) {
    Suggestion suggestion = {.typed = name.text ? name.text : "(null)"};
    EACH (const Column, column, &rows->target->columns) tw_suggest(&suggestion, column->info.name);
    tw_raise(&rows->batch, TW_ERR_ACCESS, " fills %.200s in new rows of \"%s\", which has no such column%s",
             suggestion.typed, rows->target->info.name, suggestion.hint);
}

Column *tw_need_new_column(Call *rows, tw_name name) {
    if (!rows->draft) return NULL;
    Column *column = map_get(&rows->target->schema.by_name, name.hash);
    if (UNLIKELY(!column)) raise_no_column(rows, name);
    return column;
}

char *tw_new_rows_cells(Call *rows, Column *column) {
    char *cells = tw_draft_cells(rows->draft, column, rows->view.first, rows->view.count);
    if (UNLIKELY(!cells)) tw_raise_no_memory(&rows->batch);
    if (UNLIKELY(column->presence && rows->runner->world->info.checked)) attach_in_loans(rows, column->presence);
    if (LIKELY(!takes_names(column)) || column->elements || !cells) return cells;
    return tw_check_enum_later(rows, column, rows->draft, rows->view.first, rows->view.count) ? cells : NULL;
}

void *tw_new_rows_column(Call *rows, tw_name name, tw_type type) {
    tw_world *w = rows->runner->world;
    Column *column = tw_need_new_column(rows, name);
    if (UNLIKELY(!column || !tw_check_type(&rows->batch, name, column->info.type, type) ||
                 !tw_refuse_list(&rows->batch, column)))
        return NULL;
    char *cells = tw_new_rows_cells(rows, column);
    if (UNLIKELY(cells && rows->asked > rows->view.count)) {
        /* A system that overlooks a refusal writes the refused rows to spare room. */
        Bytes *bytes = &rows->draft->columns.items[column->index].bytes;
        bool roomy = VEC_RESERVE(&w->memory, bytes, (rows->view.first + rows->asked) * (int64_t)column->width);
        cells = roomy ? bytes->items + (size_t)rows->view.first * column->width : NULL;
    }
    /* A rule also reaches these cells through tw_rule_newborn_cell, which a guarded copy would leave behind. */
    if (UNLIKELY(cells && w->info.checked) && !rows->runner->call.job->system->is_rule)
        cells = lend_guarded(rows, column, cells);
    if (UNLIKELY(!cells)) tw_raise_no_memory(&rows->batch);
    return cells;
}

const tw_entity *tw_new_rows_entities(Call *rows) {
    if (!rows->draft) return NULL;
    if (rows->draft != &rows->target->pending.newborn) {
        tw_raise(&rows->batch, TW_ERR_ACCESS,
                 " asked for the handles of new rows of \"%s\"; only the spawns of a table system have them yet",
                 rows->target->info.name);
        return NULL;
    }
    /* A copy, which a later spawn does not move. The refused are null. */
    tw_entity *handles = tw_scratch(&rows->batch, (size_t)rows->asked * sizeof *handles);
    if (!handles) return NULL;
    if (rows->view.count)
        memcpy(handles, rows->target->pending.newborn_handles.items + rows->view.first,
               (size_t)rows->view.count * sizeof *handles);
    for (int64_t i = rows->view.count; i < rows->asked; i++) handles[i] = TW_NULL;
    return handles;
}
