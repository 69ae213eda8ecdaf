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
TW_INLINE View whole_of(const Table *table) {
    return (View){.first = table->log.first, .count = table->count - table->log.first};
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
} Call;

/* What one thread needs to call systems. */
typedef struct Runner {
    Call call;
    tw_world *world;
    bool dirty;    /* the call left something for tw_end_call */
    Arena scratch; /* for one call */
    Arena lasting; /* for a row system's whole columns, until its part ends */
    Loans loans, lookups;
    VEC(Call *) new_rows;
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
bool tw_check_type(tw_batch *b, tw_name name, tw_type is, tw_type asked);
Table *tw_need_known_table(tw_batch *b, tw_name name);

/* For a callback that may read anything. */
bool tw_parse_free_name(tw_batch *b, tw_name name, tw_type type, Entry *out);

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
/* Raises a failure if the callback wrote where it should not have. */
void tw_inspect_guarded(tw_world *w, const Loan *loan);
/* Poisons the copy, and keeps it for a while. */
void tw_quarantine(tw_world *w, const Loan *loan);
/* Raises a failure for a write to any copy that was taken back. */
void tw_inspect_quarantine(tw_world *w);
void tw_quarantine_free(tw_world *w);

/* ---- chain.c ---- */

/* Works out the chain's rows for this tick, and returns the most parts that they can be cut into. */
int64_t tw_chain_prepare(Chain *chain);
void tw_chain_run(Runner *runner, const Chain *chain, int32_t part, int32_t parts);

#endif
