/* Systems and modules, and the plan that runs them.
 *
 * A system runs as one job on each of its tables. The plan cuts the order of systems into waves, in which nothing
 * depends on anything else except row by row. A wave's jobs form chains; the jobs of a chain share each tile of one
 * table. Chains, and parts of chains, are the tasks that threads take. What a job does to other rows waits in channels,
 * which are folded in serial order when the wave ends. */
#ifndef TW_SCHEDULE_H
#define TW_SCHEDULE_H

#include "store/store.h"

#include <tickwork/module.h>
#include <tickwork/probe.h>

typedef struct System System;
typedef struct Module Module;
typedef struct Job Job;
typedef VEC(Column *) ColumnList;
typedef VEC(System *) SystemList;

/* One thing that a system declared. */
typedef struct Use {
    tw_access_info info;
    Table *table;
    Column *column; /* NULL for the table's rows, or for the presence of a component that every row has */
    Module *module;
    const Job *job;  /* if it is of that job's own rows */
    int32_t channel; /* if it is buffered */
    bool copied;     /* a rule looks up what it writes, and gets `as_it_was` */
    Bytes as_it_was;
} Use;

/* What one name stands for in a system's calls. */
typedef struct Grant {
    const char *name;
    tw_access access;
    tw_type type;
    bool per_job;    /* uses[i] is for job i; otherwise they are in table order */
    int32_t direct;  /* for a column: its index in a step's `direct` */
    VEC(Use *) uses; /* at most one for each table */
    const Template *from;
} Grant;

/* The access under which a table's name is granted, whatever the system does with it. */
#define KNOWS_TABLE TW_FILTERS

TW_INLINE uint64_t grant_key(uint64_t name_hash, tw_access access) { return name_hash + access * 0x9E3779B97F4A7C15u; }
TW_INLINE uint64_t use_key(tw_access access, tw_table table, int32_t column) {
    return tw_mix((uint64_t)access << 56 | (uint64_t)table.id << 32 | (uint32_t)column);
}

/* The short way from a name to a column: a table with no collisions, which a call looks into once. */
typedef struct Slot {
    uint64_t key;
    int32_t direct;
    int32_t row_mask; /* all ones if the pointer follows the batch's rows, else zero */
} Slot;

typedef struct Slots {
    const Slot *items;
    uint32_t shift, mask;
} Slots;

TW_INLINE uint64_t slot_key(uint64_t name_hash, tw_access access, tw_type type) {
    return grant_key(name_hash, access) + type;
}

/* What one part of a job buffered for one use. A row is its number, ~index for a newborn, or GONE. */
typedef struct Channel {
    RowList rows;
    EntityList entities; /* those after `rows`, which are looked up many at a time */
    Bytes values;
    Bytes negative; /* for an unsigned sum, 1 for each part that stands for a negative one. It may end early. */
    Draft draft;
    VEC(Clone) clones;
    VEC(Move) moves;
} Channel;
#define GONE INT32_MIN

typedef struct Claim {
    tw_entity claimant;
    float key;
    tw_row row;
} Claim;

/* The other field of a claim component, given its entity field. */
TW_INLINE Column *claim_key_of(Column *claimant) {
    return claimant->field == claimant->component->fields ? claimant + 1 : claimant - 1;
}

typedef struct Cursor {
    Table *log;
    int64_t next;
    uint32_t reader; /* the id of its system; 0 once that has given it up */
} Cursor;

struct Job {
    System *system;
    Table *table; /* or NULL */
    int32_t index;
    int32_t parts;            /* of its last run */
    uint64_t table_hash;      /* name_hash_of(table) */
    ColumnList with, without; /* presences */
    Cursor *cursor;
    Channel **outputs;    /* for each part, NULL or the system's channels */
    const System *leader; /* the first of its chain */
    int64_t row_bytes;
};

/* What stands for a table in random streams and keys, since its id depends on what else is defined. */
TW_INLINE uint64_t name_hash_of(const Table *table) { return table ? tw_symbol_of(table->info.name).id : 0; }

TW_INLINE bool is_filtered(const Job *job) { return job->with.count || job->without.count; }

typedef struct Phase {
    const char *name;
    uint32_t follows_id; /* it stands after the systems up to this id, and before the others */
    int32_t serial;      /* in the order of definition */
} Phase;
#define NO_PHASE (-1)

/* What a system is defined as. All zero if it is not defined. */
typedef struct Definition {
    tw_system_desc desc;
    uint32_t id; /* these rise in the order of definition */
    bool is_rule, disabled;
    char *texts; /* one block with the descriptor's strings, which a system's two definitions may share */
    size_t text_bytes;
} Definition;

/* What tw_build works out for a system. */
typedef struct Resolved {
    Slots slots;
    VEC(Job) jobs;
    VEC(Use *) uses;
    VEC(Use *) channels;
    VEC(Grant *) grants;
    Map by_key; /* grants and uses */
    int32_t direct_count;
    ColumnList versioned;  /* what it writes and something else keeps a cache of */
    TableList observed;    /* tables whose observed columns it changes */
    TableList with_lists;  /* tables in whose lists it may leave spills */
    const Use *first_move; /* whose channel takes all of its moves */
    bool clones;
    bool in_regions;          /* the world is split, and it runs for each region */
    bool changes_records;     /* it is a table system whose births and deaths take effect at once */
    SystemList after;         /* those that it says it runs after */
    SystemList preceded;      /* those that say they run before it */
    SystemList earlier_phase; /* those of the last phase before its own that has any */
    int32_t phase;
    int32_t position;
    int32_t visited; /* while the order is made: one more than the last position that it was tried for */
} Resolved;

/* Modules and queries make one too, for their callbacks. */
struct System {
    tw_system_desc desc;
    uint64_t random; /* this tick's stream, which each job makes its own */
    Resolved plan;
    const char *noun; /* for messages */
    bool reads_anything, destroys_anything;
    bool is_rule;     /* see tw_define_rule */
    bool may_refresh; /* it runs alone, so a derived module can be brought up to date when it asks */
    uint64_t name_hash;
    VEC(Cursor *) cursors; /* state, which outlives a plan */
    tw_system_info info;
    atomic_llong rows, nanoseconds, bytes;
    tw_profile_info profile;

    /* The rest is for system.c, which fills in `desc`, `noun` and the flags from one of the definitions. */
    const char *name;
    Definition wanted, planned;
    int64_t changed;                  /* when the two came to differ, by the schedule's count of changes; or 0 */
    VEC(Cursor *) all_cursors;        /* with those that it has given up, at which snapshots may point */
    bool in_model, disabled_in_model; /* at tw_mark_model_systems; any difference is the host's doing */
};

TW_INLINE Killer killer_of(const System *system) {
    return (Killer){system->destroys_anything ? BY_MODULE : BY_SYSTEM, system->desc.name};
}

/* NULL unless the system declared that access to that column, or with -1 to the table's rows. */
TW_INLINE const Use *declared_use(const System *system, tw_access access, const Table *table, int32_t column) {
    return map_get(&system->plan.by_key, use_key(access, table->info.table, column));
}

struct Module {
    tw_module_desc desc;
    System caller;
    TableList watches;
    Table *table;
    ColumnList sources;
    ColumnList followed;
    uint64_t derived_at; /* the sum of the versions of either of those lists */
    int32_t index;
    tw_module_info info;
};

typedef struct Step {
    System *system;
    Job *job;
    Column **direct; /* NULL where a column has to be lent by copy */
} Step;

typedef enum ChainKind {
    TILED,    /* row systems that take turns on each tile */
    FILTERED, /* one row system, whose rows are packed */
    WHOLE     /* the jobs of one table system or inspector */
} ChainKind;

/* The rows that match a filter, kept from tick to tick for as long as no presence that it reads changes. */
typedef struct Matches {
    uint64_t version; /* of those presences when the chain last ran, plus one */
    bool kept;
    RowList rows;   /* those of the sparse pages */
    RowList starts; /* for each page from the chain's first, and one more: where its rows start */
    RowList counts; /* of each page's matches, listed or not */
} Matches;

typedef struct Chain {
    ChainKind kind;
    Table *table;
    VEC(Step) steps;
    ColumnList fetched; /* the dense columns that its steps use in their own rows */
    bool buffers;       /* one of its systems has channels */
    bool shares_table;  /* several row systems run on it, in this chain or not */
    bool adds_pages;    /* so its parts must not share a page */
    const char *name;
    int64_t first, end, tile_rows, batch_rows; /* of this tick */
    int64_t nanoseconds;                       /* when it was last measured */
    Matches matches;
} Chain;

typedef struct Wave {
    SystemList systems; /* of one rate */
    SystemList finishers;
    VEC(Chain) chains;
    VEC(Module *) derived;
    ColumnList indexed; /* those that it looks up, whose referrers it may ask for */
    TableList searched; /* those in which it may look for a newborn */
    VEC(Use *) copied;
    bool commits;
    int32_t unmeasured; /* runs until its time is taken again */
} Wave;

typedef struct Plan {
    Arena arena;
    SystemList order;
    VEC(Wave) waves;
    ColumnList resets;
    TableList scratch, logs, sorted;
    VEC(Cursor *) cursors;
    int32_t max_parts;
    bool buffers; /* some system has channels */
} Plan;

typedef struct Failure {
    atomic_bool raised;
    int64_t job, row; /* its place in serial order */
    Error error;
} Failure;

typedef struct Task {
    Chain *chain;
    int32_t part, parts;
    tw_span span;
} Task;

/* Copies that checked mode has taken back, oldest first. */
typedef struct Quarantine {
    struct Guarded *oldest, *newest;
    size_t bytes;
} Quarantine;

/* What a cell's own type could not take of a sum: see sums.c. */
typedef struct Remainder {
    double sum, error;
    tw_row row;
    bool special; /* a part was infinite or NaN */
} Remainder;

/* What there was when a transaction began. */
typedef struct Transaction {
    StoreMark store;
    int64_t modules, phases;
    uint32_t last_id;
} Transaction;

typedef struct Schedule {
    Plan plan;
    int64_t plans_made;
    bool look_failed; /* tw_ensure_plan has, and nothing has been withdrawn for that */
    bool has_guests;  /* some entity may have left the table of its birth; up to date while a plan that buffers runs */
    bool has_step_hooks;    /* some module has `before_step` or `after_tick` */
    bool symbols_unordered; /* threads have interned some in this tick */
    Failure failure;
    Error refusal; /* of a module to be saved, until it is reported */
    tw_trace_fn *trace;
    void *trace_context;
    tw_probe_fn *probe;
    void *probe_context;
    SystemList systems; /* those that are defined, by id */
    SystemList known;   /* one for each name that a system has ever had */
    Map known_by_name;
    uint32_t last_id;
    int64_t changes;
    System *suspect;            /* of a plan that has failed: the system involved that changed last, or NULL */
    const System *last_changed; /* since ticks began to be kept, or NULL; */
    int64_t changed_at;         /* and the tick of that */
    VEC(Phase) phases;          /* in order */
    Transaction transactions[TW_MAX_TRANSACTIONS];
    int64_t open_transactions;
    VEC(Module *) modules;
    System tick_start, last_commit;
    VEC(Task) tasks;
    Lock runner_lock;
    struct Runner *idle_runners, *own_runner;
    Quarantine quarantine;
    EntityList dying;
    VEC(Remainder) remainders;      /* of the column that is being folded */
    VEC(uint32_t) remainder_of_row; /* an entry counts only if that remainder names the row too */
    Arena query_arena;
    const System *query_in_step; /* while it runs: a measure's, say, which leaves split rows in their regions */
} Schedule;

#define PLAN_NEW(w, T, count) ((T *)tw_arena_new(&(w)->memory, &(w)->schedule->plan.arena, sizeof(T) * (size_t)(count)))
#define PLAN_PRINT(w, ...) tw_arena_print(&(w)->memory, &(w)->schedule->plan.arena, __VA_ARGS__)
#define PLAN_PUSH(w, vec, ...) ARENA_PUSH(&(w)->memory, &(w)->schedule->plan.arena, vec, __VA_ARGS__)
#define WORLD_PUSH(w, vec, ...) ARENA_PUSH(&(w)->memory, &(w)->arena, vec, __VA_ARGS__)
/* Leaves a function that is making the plan, if memory ran out. */
#define NEED(w, made)                                                                                                  \
    do {                                                                                                               \
        if (!(made)) return FAIL(w, TW_ERR_MEMORY, "out of memory while making the plan");                             \
    } while (0)

/* ---- Changing the definitions ---- */

/* The first finds any name that a system has had, and the second only one that is defined. */
System *tw_known_system(const tw_world *w, const char *name);
System *tw_system_named(const tw_world *w, const char *name);
/* Its index, or NO_PHASE. */
int32_t tw_phase_named(const tw_world *w, const char *name);
/* Gives every system one of its two definitions, and lists those that then have one. */
void tw_list_systems(tw_world *w, bool as_planned);
void tw_accept_changes(tw_world *w);
void tw_withdraw_change(tw_world *w, System *system);
/* The system whose change bars a rollback to before `tick`, or NULL. */
const System *tw_last_change(const tw_world *w, int64_t *tick);
/* For a transaction that has failed. The last two keep the first `count`. */
void tw_withdraw_systems_since(tw_world *w, const Transaction *begun);
void tw_withdraw_phases(tw_world *w, int64_t count);
void tw_withdraw_modules(tw_world *w, int64_t count);
tw_status tw_refuse_in_transaction(tw_world *w);
void tw_free_systems(tw_world *w);

/* ---- Making the plan ---- */

/* Call this for each system that has a part in a plan's failure. */
TW_INLINE void suspect(tw_world *w, const System *system) {
    System **known = &w->schedule->suspect;
    if (system->changed > (*known ? (*known)->changed : 0)) *known = (System *)system;
}

/* Fills the plan's order. */
tw_status tw_order_systems(tw_world *w);

/* One entry of an access list, looked up. */
typedef struct Entry {
    Table *table; /* if it was named, or is a resource's */
    bool qualified;
    Path path;
    Module *module;
    tw_fold fold;
} Entry;
tw_status tw_parse_entry(tw_world *w, Word word, tw_access access, Entry *out);
/* Gives the system its jobs, in the plan's memory or for a query in `arena`. */
tw_status tw_match_tables(tw_world *w, System *system, Arena *arena);
tw_status tw_grant_access(tw_world *w, System *system);
tw_status tw_check_ownership(tw_world *w);
/* Needs the plan's resets. */
tw_status tw_check_readers(tw_world *w);
tw_status tw_form_waves(tw_world *w);
/* Gives the system its slots, and then each of its steps the columns behind them. */
tw_status tw_make_slots(tw_world *w, System *system);
tw_status tw_bind_step(tw_world *w, Step *step);
/* tw_build for one who only looks: it withdraws nothing, and a plan that is still good is no failure in any world. */
tw_status tw_ensure_plan(tw_world *w);
/* Whether the systems, as they are defined now, can be planned. It accepts and withdraws nothing. */
tw_status tw_probe_plan(tw_world *w);
void tw_plan_free(tw_world *w);
/* Makes the cursor if the system has none. NULL if memory runs out. */
Cursor *tw_cursor_of(tw_world *w, System *system, Table *log);

Module *tw_module_named(const tw_world *w, const char *name);
bool tw_module_watches(const Module *module, const Table *table);
/* NULL if the grant does not reach the table. */
Use *tw_use_in(const Grant *grant, uint32_t table);
/* The use that a job means by the name; NULL if it could mean several. */
Use *tw_use_for(const Grant *grant, const Job *job);
bool tw_lists_column(const ColumnList *list, const Column *column);

/* ---- Running it ---- */

/* The parts of a tick, for regions. A wave is run, and then each of its finishers is folded, and then it is tidied. */
void tw_start_tick(tw_world *w);
tw_status tw_run_systems(tw_world *w, Wave *wave); /* all three */
tw_status tw_begin_wave(tw_world *w, Wave *wave);
tw_status tw_finish_system(tw_world *w, System *system);
tw_status tw_tidy_wave(tw_world *w, const Wave *wave);
tw_status tw_commit_wave(tw_world *w, const Wave *wave);
tw_status tw_end_tick(tw_world *w);
TW_INLINE bool is_due(const tw_world *w, const Wave *wave) {
    const tw_system_desc *first = &wave->systems.items[0]->desc;
    return LIKELY(first->every <= 1) || w->tick % first->every == first->phase;
}
/* Whether the system gets whole columns of a table that it does not run on. In a region only an index leads into them.
 */
bool tw_sees_whole(const System *system, const Table *table);

/* Before a wave, copies the columns that its rules both write and look up. False if memory runs out. */
bool tw_copy_looked_up(tw_world *w, const Wave *wave);
void tw_run_wave(tw_world *w, Wave *wave);
/* Runs the jobs of one of its systems. */
void tw_run_alone(tw_world *w, const Wave *wave, System *system);
/* Tells the probe, if there is one and this is a step, that a stage has ended. */
COLD void tw_call_probe(tw_world *w, tw_stage stage);
TW_INLINE void end_stage(tw_world *w, tw_stage_kind kind, const char *name) {
    if (UNLIKELY(w->schedule->probe)) tw_call_probe(w, (tw_stage){.kind = kind, .name = name});
}
/* Counts a part that was for an entity of the table, and could not be applied. From any thread. */
void tw_count_dropped(Table *table);
/* The channels of one part of a job, which are made on first use. NULL if memory runs out. */
Channel *tw_channels_of(tw_world *w, const Job *job, int32_t part);
/* Turns the channel's entities into rows, for which it has room. */
void tw_settle_channel(Channel *channel, Table *table);
/* Applies what the system buffered. A failure is left in the world's last error. */
tw_status tw_fold_system(tw_world *w, System *system);
/* Appends the module's state, if it has any; and hashes it. Both return false if memory runs out. */
bool tw_save_module(tw_world *w, const Module *module, Bytes *out);
bool tw_hash_module(tw_world *w, const Module *module, uint64_t *hash);
tw_status tw_load_module(tw_world *w, const Module *module, const char *bytes, int64_t size);
/* Where the hash of a state starts. A world that has not stopped adds nothing for that. */
TW_INLINE uint64_t hash_clock(uint64_t seed, int64_t tick, bool stopped) {
    uint64_t hash = hash_join(seed, (uint64_t)tick);
    return stopped ? hash_join(hash, 1) : hash;
}
/* tw_hash, with a status. */
tw_status tw_hash_state(tw_world *w, uint64_t *hash);
/* The same for all but the split tables. False if memory runs out, or a module refuses. */
bool tw_hash_shared(tw_world *w, uint64_t *out);
/* Reports why one of those gave false. */
tw_status tw_not_saved(tw_world *w, const char *doing, const char *name);
/* Puts the symbols from that index on in an order that does not depend on which thread made which first. */
void tw_order_symbols(tw_world *w, int64_t first);
/* Brings a derived module up to date. A failure is raised in the schedule. */
void tw_refresh_module(tw_world *w, Module *module);

TW_INLINE bool has_failure(const Schedule *schedule) {
    return atomic_load_explicit(&schedule->failure.raised, memory_order_acquire);
}
/* Moves a failure that a callback raised to the world's last error, and returns its status. */
tw_status tw_take_failure(tw_world *w);

/* Brackets work on the stepping thread for the profile and the trace. */
TW_INLINE int64_t span_begin(const tw_world *w) {
    return UNLIKELY(w->info.profiling || w->schedule->trace) ? tw_now_ns() : 0;
}
void tw_span_end(tw_world *w, System *system, int64_t start);
void tw_trace_span(tw_world *w, const char *name, int64_t start, int64_t end);
void tw_profile_add(System *system, int64_t rows, int64_t bytes, int64_t nanoseconds);

#endif
