/* What lies behind a tw_batch. */
#ifndef TW_CALL_H
#define TW_CALL_H

#include "schedule/schedule.h"

/* Some rows of a table: a range, the set bits of one page, or a list. */
typedef struct View {
    int64_t first, count; /* `first` is the lowest of them */
    const uint64_t *mask; /* from the start of that row's page */
    int64_t words;
    const tw_row *list;
} View;

TW_INLINE bool is_range(const View *view) { return !view->mask && !view->list; }
TW_INLINE View own_rows_of(const Table *table) {
    return (View){.first = table->log.first, .count = table->count - table->log.first};
}
/* In a region, with the ghosts. */
TW_INLINE View whole_of(const Table *table) {
    return (View){.first = table->log.first, .count = table->count + table->ghosts - table->log.first};
}

/* A copy that stands in for a column's rows while a callback has them. */
typedef struct Loan {
    Column *column;
    char *values;
    View view;
    bool whole, written;
    bool solid;                 /* every row of the view has a cell */
    const struct Call *drafted; /* if it stands for new rows: their batch */
    struct Guarded *guarded;
} Loan;

typedef VEC(Loan) Loans;

typedef struct Call {
    tw_batch batch;
    Slots slots;
    Column **direct;
    Job *job;
    struct Runner *runner;
    int32_t part;
    View view;            /* the batch's rows, whatever the callback does to `batch` */
    const uint64_t *keys; /* what tw_random_keys gave for those rows, or NULL */

    /* A batch of new rows has these, and no job. */
    Table *target;
    Draft *draft; /* NULL if the rows could not be had */
    int64_t asked;
    bool has_children; /* one of the spawns that it has stood for had */
} Call;

/* Rows of an enum column, or of its draft, that a callback may have written in place. */
typedef struct EnumRows {
    const Column *column;
    Draft *draft;
    int64_t first, end;
} EnumRows;

/* A runner's refs; see ref.h. */
typedef struct Refs {
    Map by_key;
    Arena arena;
    int64_t definitions; /* says for which plan and tables they were made */
    struct BatchRef *lent;
} Refs;

/* What one thread needs to call systems. */
typedef struct Runner {
    Call call;
    tw_world *world;
    bool dirty;    /* the call left something for tw_end_call */
    Arena scratch; /* for one call */
    Arena lasting; /* for a row system's whole columns, until its part ends */
    Loans loans, lookups;
    VEC(Call *) new_rows;
    VEC(EnumRows) enums;
    Refs refs;
    RowList holders; /* for tw_batch_referrers */
    Call refused;    /* the batch of new rows that a failed call returns */
    struct Decoy *decoys;
    struct Runner *next;
    uint64_t mask[PAGE_WORDS];
    tw_row list[PAGE_ROWS];
} Runner;

/* The system's own call, given its batch or a batch of its new rows. */
TW_INLINE Call *call_of(tw_batch *b) { return &((Call *)b)->runner->call; }
TW_INLINE bool is_row_system(const Call *call) { return call->job->system->desc.kind == TW_ROW_SYSTEM; }

TW_INLINE void aim_call(Call *call, const Step *step) {
    call->batch.random = step->system->random ^ step->job->table_hash;
    call->batch.context = step->system->desc.context;
    call->slots = step->system->plan.slots;
    call->direct = step->direct;
    call->job = step->job;
}

/* Whether the handle is of no entity that lives or waits for a commit. It changes nothing, so any thread may ask. */
TW_INLINE bool has_ended(const tw_world *w, tw_entity entity) {
    const uint64_t *record = record_of(w, entity);
    if (!record || !*record) return true;
    uint64_t issued = *record & GENERATION_BITS, own = entity.bits & GENERATION_BITS;
    if (own == issued) return (uint32_t)*record == NOWHERE;
    /* The record of a newborn may still be that of the slot's last life. */
    return own != issued + ONE_GENERATION || (uint32_t)*record != NOWHERE;
}

/* ---- runner.c ---- */

extern const Slots tw_no_slots;

/* From any thread. NULL if memory runs out. */
Runner *tw_runner_take(tw_world *w);
void tw_runner_give_back(Runner *runner);
void tw_runners_free(tw_world *w);
/* Sets the clock that the runner's next batches show. */
void tw_runner_set_rate(Runner *runner, int64_t every);
/* Runs one callback on some rows, with nothing assumed. */
void tw_call(Runner *runner, const Step *step, View view);
/* Runs a callback that is no part of the plan, on all of a table or on none. */
void tw_call_alone(tw_world *w, System *system, Table *table);
/* Takes back what the call borrowed; and at the end of a part, what its calls shared. */
void tw_end_call(Runner *runner);
void tw_end_part(Runner *runner);

/* ---- failure.c ---- */

/* Fails the tick, and empties the batch. The message is put after the system's name. */
COLD void tw_raise(tw_batch *b, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
COLD void tw_raise_no_memory(tw_batch *b);
/* Raises an error that the store worded, and returns its status. */
COLD tw_status tw_raise_error(tw_batch *b, const Error *error);
/* The same outside a call. */
COLD void tw_raise_in(tw_world *w, const Job *job, int64_t row, tw_status status, const char *message);
/* Whether a failure that comes before this call in serial order has been raised. */
bool tw_is_overtaken(tw_world *w, const Job *job, int64_t row);
/* Zeroed memory that a callback can use in place of any column, after a failure. */
COLD void *tw_decoy(tw_batch *b, bool written);
void tw_decoys_free(Runner *runner);

COLD void tw_raise_bad_list(tw_batch *b, int64_t count);
/* Whether a count and the arrays that go with it can be used. Raises a failure if not. */
TW_INLINE bool check_list(tw_batch *b, int64_t count, bool has_arrays) {
    if (LIKELY((uint64_t)count <= TW_MAX_ROWS && (has_arrays || !count))) return true;
    tw_raise_bad_list(b, count);
    return false;
}

/* ---- names.c. Each raises a failure when it returns NULL or false. ---- */

COLD void tw_raise_undeclared(tw_batch *b, tw_name name, tw_access access);
TW_INLINE const Grant *need_grant(tw_batch *b, tw_name name, tw_access access) {
    const Grant *grant = map_get(&call_of(b)->job->system->plan.by_key, grant_key(name.hash, access));
    if (UNLIKELY(!grant)) tw_raise_undeclared(b, name, access);
    return grant;
}
/* The one use that the name stands for in this call. */
const Use *tw_need_use(tw_batch *b, const Grant *grant);
/* An `asked` of 0 takes any column. */
bool tw_check_type(tw_batch *b, tw_name name, tw_type is, tw_type asked);
Table *tw_need_known_table(tw_batch *b, tw_name name);

/* For a callback that may read anything. */
bool tw_parse_free_name(tw_batch *b, tw_name name, tw_type type, Entry *out);

/* ---- columns.c ---- */

/* The table and column that a name stands for in this call; the column is NULL as in a Use. Raises if false. */
bool tw_need_column_named(Call *call, tw_name name, tw_access access, tw_type type, const Table **table,
                          Column **column);
/* tw_sees_whole, which raises if false. */
bool tw_need_whole_table(tw_batch *b, const Table *table);
/* Raises the refusal of what a system does to a ghost, such as "clones". */
COLD void tw_raise_across_border(tw_batch *b, const char *verb, const Table *table);
/* False, with a failure raised, if the column is a list. */
bool tw_refuse_list(tw_batch *b, const Column *column);

/* ---- cells.c: single rows, as the call's copies have them. Those that can fail raise it, and return false. ---- */

/* The row's place among those of the view, or -1. */
int64_t tw_index_in_view(Runner *runner, View *view, tw_row row);
TW_INLINE bool is_in_batch(Call *call, const Table *table, tw_row row) {
    return table == call->job->table && tw_index_in_view(call->runner, &call->view, row) >= 0;
}
bool tw_call_has(Call *call, Column *presence, tw_row row);
bool tw_call_set_presence(Call *call, Column *presence, tw_row row, bool present);
/* For a row that is about to lose the component: stores what was written to copies of its fields, for an observer. */
void tw_keep_last_values(Runner *runner, Column *presence, tw_row row);
/* These take a row that has the component. */
const char *tw_call_cell(Call *call, const Column *column, tw_row row);
void tw_call_set_cell(Call *call, Column *column, tw_row row, const void *value);

/* ---- enums.c. Each raises its failures. ---- */

/* Whether all the values of `count` cells stand for names. The second also replaces those that do not. */
bool tw_call_check_enum(Call *call, const Column *column, const void *values, int64_t count);
void tw_mend_enum(Call *call, const Column *column, void *values, int64_t count);
/* Has those rows checked when the call ends. False if memory runs out. */
bool tw_check_enum_later(Call *call, const Column *column, Draft *draft, int64_t first, int64_t count);
void tw_check_enums_now(Runner *runner);

/* ---- ref_names.c ---- */

/* Makes the call's refs take the long way next time; and at the end of the call, makes them useless. */
void tw_close_batch_refs(Runner *runner);
void tw_take_back_refs(Runner *runner);
void tw_forget_refs(Runner *runner);

/* ---- output.c ---- */

/* Buffers an attachment or a detachment. Returns the component's struct, which holds its defaults, to fill in; or NULL
 * with a failure raised. */
char *tw_buffer_presence(Call *call, const Use *use, tw_entity entity, bool present);

/* ---- loan.c ---- */

/* The column's values in the call's rows, or in all. A failure is raised, and gives NULL. */
void *tw_lend(Call *call, Column *column, bool whole, bool written);
/* The loan that holds the current values of all of a column, if there is one. */
const Loan *tw_whole_loan(const Runner *runner, const Column *column);
void tw_return_loan(Runner *runner, Loan *loan);
void tw_return_loans(Runner *runner, Loans *loans);
/* Gives a view that has a mask its list too. */
const tw_row *tw_list_rows(Runner *runner, View *view);

/* ---- new_rows.c ---- */

/* A batch of `count` new rows for a spawn, a clone or an emit. NULL, with a failure raised, if there can be none. */
Call *tw_open_rows(Call *call, const Use *use, const Template *from, int64_t count);
/* The empty batch that stands in for those. */
tw_batch *tw_refuse_rows(Call *call, int64_t count);
/* Both give NULL if the tick has failed. The second attaches the column's component, and gives the draft's own cells.
 */
Column *tw_need_new_column(Call *rows, tw_name name);
char *tw_new_rows_cells(Call *rows, Column *column);
void *tw_new_rows_column(Call *rows, tw_name name, tw_type type);
/* Copies a guarded loan back to its draft. */
void tw_write_new_rows(const Loan *loan);
const tw_entity *tw_new_rows_entities(Call *rows);
/* NULL, with a failure raised, if memory runs out. */
Channel *tw_open_channels(Call *call);
TW_INLINE Channel *channel_of(Call *call, const Use *use) {
    Channel *channels = call->job->outputs[call->part];
    if (UNLIKELY(!channels) && !(channels = tw_open_channels(call))) return NULL;
    return &channels[use->channel];
}

/* ---- checked.c ---- */

/* Moves the loan's values into a guarded copy. False if memory runs out. */
bool tw_guard(Call *call, Loan *loan);
/* Says that the engine itself has written that cell of the copy. */
void tw_expect_guarded(const Loan *loan, const char *cell);
/* Raises a failure if the callback wrote where it should not have. */
void tw_inspect_guarded(tw_world *w, const Loan *loan);
/* Poisons the copy, and keeps it for a while. */
void tw_quarantine(tw_world *w, const Loan *loan);
/* Raises a failure for a write to any copy that was taken back. */
void tw_inspect_quarantine(tw_world *w);
void tw_quarantine_free(tw_world *w);

/* ---- filter.c ---- */

/* Before a filtered chain runs, once its rows are known. */
void tw_update_matches(Chain *chain);
void tw_run_filtered(Runner *runner, const Chain *chain, int64_t first, int64_t end);

/* ---- chain.c ---- */

/* Works out the chain's rows for this tick, and returns the most parts that they can be cut into. */
int64_t tw_chain_prepare(Chain *chain);
void tw_chain_run(Runner *runner, const Chain *chain, int32_t part, int32_t parts);

#endif
