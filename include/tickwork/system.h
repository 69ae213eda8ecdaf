/* Systems, commit points, phases and queries.
 *
 * An entry of an access list is one of
 *
 *     pos.x         a field                    hungry, has(shield)   the presence of an optional component
 *     pos           all fields of a component  clock, clock.t        a resource, or one of its fields
 *     food:pos.x    any of those, in one table grid                  a module
 *
 * Without "table:", an entry of `reads` or `writes` means the table that the system is running on, and an entry of
 * `looks_up`, `adds` or `claims` means every table that has it. */
#ifndef TICKWORK_SYSTEM_H
#define TICKWORK_SYSTEM_H

#include "batch.h"

TW_BEGIN_C

typedef enum tw_system_kind {
    /* Called with dense batches, in parallel, and not at all for no rows. It treats each row by itself. */
    TW_ROW_SYSTEM = 0,
    /* Called once for each of its tables with whole columns, even if empty; once if it has no table. It may read and
     * write other tables' columns by "table:" names, and write resources and modules. */
    TW_TABLE_SYSTEM = 1,
    /* Called like a table system. It declares no access, may read anything, and writes nothing. */
    TW_INSPECTOR = 2,
    /* What tw_commit_point adds. */
    TW_COMMIT_POINT = 3
} tw_system_kind;

typedef struct tw_system_desc {
    size_t size;
    const char *name;
    tw_system_fn *run;
    void *context;
    tw_system_kind kind;

    /* Default: every recycle table that lists the components of `reads`, `writes` and `with`. A system that runs on a
     * log sees each of its rows once. */
    const char *tables;
    /* Row systems only. Reading or writing a field of an optional component implies `with`. */
    const char *with;
    const char *without;

    const char *reads;
    const char *writes;   /* makes this system the column's owner */
    const char *looks_up; /* in any row. A row system cannot look up what it writes. */
    const char *adds;     /* a field to sum; "min(field)", "max(field)", "wrap(field)"; or a presence to change */
    const char *claims;   /* claim components */
    const char *emits;    /* logs and scratch tables */
    const char *spawns;   /* recycle tables, which includes their templates and the children of those */
    const char *destroys; /* recycle tables */
    const char *moves;    /* recycle tables that entities may leave or enter */
    const char *clones;   /* recycle tables, of which it then reads every column */

    /* Systems run in the order of definition, except that these move this one just far enough. */
    const char *after;      /* systems, commit points and phases that run before this one */
    const char *before;     /* systems, commit points and phases that run after this one */
    const char *takes_over; /* an earlier owner of each column that it writes; implies `after` */
    int64_t every;          /* run on every Nth tick, with N * dt. Default 1. */
    int64_t phase;          /* ... those where tick % every == phase */
    /* A table system that runs with nothing beside it, on the thread that called tw_step: for a script's state. */
    bool alone;
    const char *in_phase; /* it runs with that phase's systems, and not where it was defined */
    /* If a system has this name, this takes its place. It keeps that one's id, its turn in the order of definition, its
     * place in the logs that both read, and whether it is disabled. Keep the old `context` until the next plan. */
    bool replace;
    /* In a split world, it runs for each region although none of its tables is split: for a spawner. See regions.h. */
    bool in_regions;
} tw_system_desc;

/* Defines a system. Its lists are checked by tw_build, so they may name what is defined later. Failures are set-up
 * errors. Systems are not state: no restore or load changes them, and no rollback goes back past a change to them. */
TW_API tw_system tw_define_system(tw_world *w, const tw_system_desc *desc);
#define TW_SYSTEM(w, ...) tw_define_system(w, TW_DESC(tw_system_desc, __VA_ARGS__))

/* Places a commit between the systems defined so far and the next. Every tick also ends with one. */
TW_API tw_system tw_commit_point(tw_world *w, const char *name);

/* These three are for between ticks, and not while recording. Failures are set-up errors. */
/* Removes a system or a commit point. tw_build withdraws this if another system still names it. */
TW_API tw_status tw_remove_system(tw_world *w, const char *name);
/* The system stops running, and keeps its place, the columns that it owns, and the rows of logs that it has yet to
 * read. */
TW_API tw_status tw_disable_system(tw_world *w, const char *name);
TW_API tw_status tw_enable_system(tw_world *w, const char *name);

typedef struct tw_phase_desc {
    size_t size;
    const char *name;
    /* One of these may name a phase that exists, to put this one next to it. */
    const char *after;
    const char *before;
} tw_phase_desc;

/* Names the place between the systems defined so far and the next, for any system to join with `in_phase`. All systems
 * of a phase run before any of the next. Failures are set-up errors. */
TW_API tw_status tw_define_phase(tw_world *w, const tw_phase_desc *desc);
#define TW_PHASE(w, ...) tw_define_phase(w, TW_DESC(tw_phase_desc, __VA_ARGS__))

typedef struct tw_query_desc {
    size_t size;
    tw_system_fn *run;
    void *context;
    const char *tables; /* default: every recycle table that lists the components of `with` */
    const char *with;
    const char *without;
} tw_query_desc;

/* Between ticks, calls `run` with batches of the matching rows, in order, on this thread. It may read and look up
 * anything, and change nothing. With no `tables`, `with` or `without`, it is called once, with no rows of its own. A
 * failure, tw_fail included, ends the query and is not sticky. */
TW_API tw_status tw_query(tw_world *w, const tw_query_desc *desc);
#define TW_QUERY(w, ...) tw_query(w, TW_DESC(tw_query_desc, __VA_ARGS__))

TW_END_C
#endif
