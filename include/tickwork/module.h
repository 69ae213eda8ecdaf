/* Modules: state that lives outside the tables, such as a solver or an index. Systems declare one like a column, in
 * `reads` or `writes`; only a table system can write it. */
#ifndef TICKWORK_MODULE_H
#define TICKWORK_MODULE_H

#include "batch.h"
#include "world.h"

TW_BEGIN_C

/* Takes the next bytes of a module's saved state. */
typedef void tw_sink_fn(void *sink, const void *bytes, size_t size);
/* For a `save` that meets something which it cannot write: the hash, snapshot or save fails with TW_ERR_UNSUPPORTED and
 * this message. The callback should return. */
TW_API void tw_refuse_save(void *sink, const char *format, ...) TW_PRINTF(2, 3);
/* tw_has, for a `save` that leaves out what belongs to components which have been detached. */
TW_API bool tw_saving_has(void *sink, tw_entity entity, tw_layout layout);

/* How a file's tables and columns become the world's, during one call of a module's `migrate`. */
typedef struct tw_migration tw_migration;

typedef struct tw_moved {
    tw_entity entity;
    tw_table from, to;
} tw_moved;

/* When a module that follows fields is called. At each but the first, it has just been told of all new values. */
typedef enum tw_follow_stage {
    TW_FOLLOW_ANEW = 0,          /* it must forget all: a restore, a load or a replay has replaced the rows */
    TW_FOLLOW_BETWEEN_TICKS = 1, /* for tw_catch_up */
    TW_FOLLOW_BEFORE_STEP = 2,   /* a failure here refuses the tw_step, and is not sticky */
    TW_FOLLOW_BEFORE_COMMIT = 3,
    TW_FOLLOW_AFTER_COMMIT = 4,
    TW_FOLLOW_IN_REGION = 5 /* see `in_region` */
} tw_follow_stage;

typedef struct tw_module_desc {
    size_t size;
    const char *name;
    const char *kind; /* required: a word for what `state` is. tw_read_module checks it against the caller's. */
    void *state;
    void (*free)(void *state); /* called with the world's end, or at once if the definition fails */

    /* A module with state of its own. `save` writes the same bytes on every platform, and `load` replaces the state
     * with them or returns false. `hash` joins the world's hash; by default that is the hash of what `save` writes. A
     * `hash` that gives 0 leaves the module out. */
    void (*save)(const void *state, tw_sink_fn *write, void *sink);
    bool (*load)(void *state, const void *bytes, size_t size);
    uint64_t (*hash)(const void *state);

    /* Called before deaths in the recycle tables of `watches` are applied, the host's too, once for each entity. The
     * batch has `state` as its context and no rows of its own. It may read anything but derived modules, and destroy
     * more, in any table. A system that declares the module waits for earlier ones that spawn or destroy there. */
    const char *watches;
    void (*on_deaths)(tw_batch *b, int64_t count, const tw_entity *dying);

    /* A module derived from `columns` of `table` is not state, and has no writer. `refresh` gets those whole columns,
     * before the first reader after they or the rows changed. A system cannot both read it and write those columns. */
    const char *table;
    const char *columns;
    tw_system_fn *refresh;
    /* Gives it a writer after all. That table system owns the module's columns, but reaches them only by names such as
     * "households(home.house)", so that the module's calls can change a column and the index together. */
    bool edits_columns;
    /* As `edits_columns`, but the writer owns only the columns that it also has in `writes`, by their own names.
     * `refresh` is called again before the next reader. */
    bool shares_columns;

    /* A load replaces every entity, and the file's tables may have other names and another order. A module whose state
     * refers to entities has `migrate`, which gets what `save` wrote and writes what `load` should get, or returns
     * false if the bytes are not sound. It changes nothing else. If the file lacks the module, the bytes are the
     * module's own, and all their handles become null. Any other module sets `no_handles`.
     *
     * With neither, a load is refused if the tables have moved; or if the file lacks the module, and it watches a table
     * or saves the 8 bytes of a handle. */
    bool no_handles;
    bool (*migrate)(const void *state, const void *bytes, size_t size, tw_migration *m);

    /* Called once entities have moved, between any tables. No entity can enter or leave a table that is watched by a
     * module without it. A module with it also hears of the deaths in every table that an entity has ever moved to, so
     * its `on_deaths` must ignore entities that it does not know. */
    void (*on_moves)(tw_batch *b, int64_t count, const tw_moved *moves);
    /* Called for each clone in any table, once it has its handle: at once for the host's, and for a system's before the
     * commit that gives it a row. This batch and that of `on_moves` are as for `on_deaths`, but cannot destroy. */
    void (*on_clone)(tw_batch *b, tw_entity original, tw_entity clone);
    /* Called after the last commit of each tick, while scratch tables still hold that tick's rows: a way for row
     * systems to ask for changes. The batch is as for `on_moves`. */
    tw_system_fn *on_tick_end;

    /* A number that differs whenever the state may have changed, other than by `load` or `undo`. While it stays the
     * same, the module is not hashed again, saved again for a kept tick, or loaded by a rollback. */
    uint64_t (*version)(const void *state);
    /* For a large state of which little changes: kept ticks then use these two in place of `save` and `load`.
     * `save_undo` writes what takes the state back to how it was at its previous call, or nothing if it is the same,
     * and begins to collect that afresh. Until its first call, and after one whose `write` is NULL, the module collects
     * nothing. `undo` gets those bytes, the latest first, once the tables have gone back; they may be unaligned. If it
     * returns false, the world fails. Neither `load` nor `undo` has to collect anything. The bytes never reach a file.
     */
    void (*save_undo)(void *state, tw_sink_fn *write, void *sink);
    bool (*undo)(void *state, const void *bytes, size_t size);
    /* For a state that may hold what cannot be saved. It is called just before each `hash`, and before the `save_undo`
     * of a tick that is being kept, and refuses either with tw_refuse_save. A rollback does not ask it. */
    void (*check)(void *state, void *sink);

    /* For a derived module with calls that add and remove rows of its `table`, and that shows those changes before the
     * commit. A table system may write it: that system runs alone, and may spawn and destroy there. `refresh` is called
     * before every use, and finds out for itself what has changed. */
    bool edits_rows;
    /* For an index of some fields that is kept up to date, and not built again. In the tables of `watches` that have
     * the layout, `on_values` gets structs of it for the entities that are new there or may have other values, and
     * returns false if memory runs out. `on_stage` leaves the message of a failure with tw_call_error, and changes the
     * world only through tw_store_followed. */
    tw_layout follows;
    bool (*on_values)(void *state, tw_table table, int64_t count, const tw_entity *entities, const void *values);
    tw_status (*on_stage)(void *state, tw_follow_stage stage);

    /* For a module that keeps a log of the world. Both may use the host's calls to read, to query and to emit to logs,
     * and no others; they leave the message of a failure with tw_call_error. `before_step` begins each tw_step of a
     * world that has not stopped. What it emits is the host's input, and its failure refuses the step and is not
     * sticky. `after_tick` is the last part of each tick, once tw_tick has risen, so a replay calls it again. */
    tw_status (*before_step)(void *state);
    tw_status (*after_tick)(void *state);

    /* For a module whose state numbers a list of members (see members.h): the name that its saved bytes have for that
     * number, or NULL. With it, a saved integer field can become a member field. */
    const char *(*saved_member)(const void *bytes, size_t size, const char *list, int64_t number);

    /* For a module that takes definitions of its own: a transaction has ended, and `open` others are still open. If it
     * was `withdrawn`, drop what was defined in it. It must not call the world, but for its allocator. */
    void (*after_transaction)(void *state, int32_t open, bool withdrawn);

    /* For an index in a split world: defines the module again, with a state of its own, in the world of one region,
     * from any thread. The whole columns there end with copies of the neighbours' rows; see regions.h. Without it, all
     * regions read the one state, and the module can neither watch a split table nor be derived from one.
     *
     * One that follows fields is told no values at a region's commits. Before it is used, and once entities have
     * crossed borders, it gets TW_FOLLOW_ANEW, then every row in order with the copies, and then TW_FOLLOW_IN_REGION.
     * The rows of the dying have null handles. A system may write it. Once one has, or has changed those fields, no
     * other can use it until the commit. */
    tw_status (*in_region)(const void *state, tw_world *region);
} tw_module_desc;

/* Defines a module. The tables that it names must exist. Failures are set-up errors. */
TW_API tw_status tw_define_module(tw_world *w, const tw_module_desc *desc);
#define TW_MODULE(w, ...) tw_define_module(w, TW_DESC(tw_module_desc, __VA_ARGS__))

/* The module's state between ticks, refreshed if it is derived. NULL, with an error, for a wrong name or kind. */
TW_API void *tw_find_module(tw_world *w, const char *name, const char *kind);

/* Clones distinct entities together, into `clones`: all or none. Where an entity field or list of a clone refers to one
 * of the originals, it gets that one's clone. TW_ERR_FULL if a table has no room without evicting. Between ticks. */
TW_API tw_status tw_clone_group(tw_world *w, int64_t count, const tw_entity *originals, tw_entity *clones);

/* ---- For a module that follows fields ---- */

/* Tells such modules of what the host has changed, if anything. Steps and queries do so too, and in them it does
 * nothing; but in a system of a split world, whose rows are in its regions, it fails the tick. */
TW_API tw_status tw_catch_up(tw_world *w);
/* Only in `on_stage`, before or after a commit: writes structs of `follows`, and skips the entities that have no row.
 */
TW_API tw_status tw_store_followed(tw_world *w, tw_layout layout, int64_t count, const tw_entity *entities,
                                   const void *values);
/* Lends the entities of a watched table that have been killed since the last commit, in order, and returns how many.
 * For a system that declares the module. */
TW_API int64_t tw_pending_deaths(const tw_world *w, tw_table table, const tw_entity **entities);
/* Such deaths in all tables, so that a module's calls need ask only after one. It is not state. */
typedef struct tw_death_count {
    uint64_t count; /* ever */
    tw_entity last;
} tw_death_count;
/* The world owns it, and keeps it up to date. */
TW_API const tw_death_count *tw_count_deaths(const tw_world *w);

/* ---- Inside `migrate` ---- */

/* The world's handle for one that was saved; null if its table is not loaded. */
TW_API tw_entity tw_migrate_handle(const tw_migration *m, tw_entity saved);
/* The name of the column that takes the values of a saved one, such as "pos.x", or NULL if they are dropped. `saved` is
 * tw_table_of a saved handle, or zero for a resource. The world owns the text. */
TW_API const char *tw_migrate_column(const tw_migration *m, tw_table saved, const char *name);
/* Whether one of the world's tables or resources gets its rows from the file. */
TW_API bool tw_migration_fills(const tw_migration *m, tw_table table);
/* Whether the state is loaded for a replay, which needs it just as it was saved. */
TW_API bool tw_migration_is_replay(const tw_migration *m);
/* Takes the next bytes for `load`. It is a tw_sink_fn, whose sink is the migration; that sink is not one for
 * tw_refuse_save or tw_saving_has. */
TW_API void tw_migration_write(void *m, const void *bytes, size_t size);
/* Says why a part of the state has no place in this world. The load fails with TW_ERR_MISMATCH and this cause, unless
 * `allow_loss` names the module. Go on without that part. */
TW_API void tw_migration_lose(tw_migration *m, const char *format, ...) TW_PRINTF(2, 3);

/* ---- Inside systems ---- */

/* The module's state. If it was not declared, or is of another kind, the tick fails and these return NULL. */
TW_API const void *tw_read_module(tw_batch *b, const char *name, const char *kind);
TW_API void *tw_write_module(tw_batch *b, const char *name, const char *kind);

/* tw_clone_group in a table system whose `clones` lists their tables. TW_ERR_FULL does not fail the tick. */
TW_API tw_status tw_batch_clone_group(tw_batch *b, int64_t count, const tw_entity *originals, tw_entity *clones);

/* For a module that keeps something worked out from a table. Neither answer is state, so no result may depend on it. */
/* A number that differs once the rows have changed or moved, or the host or a restore has written to them; what systems
 * write does not count. The system declares anything of the table: if not, the tick fails and this is 0. */
TW_API uint64_t tw_table_version(tw_batch *b, const char *table);
/* How many systems write, add to or claim a column that this system declared with `access`, itself included. */
TW_API int32_t tw_writers_of(tw_batch *b, const char *name, tw_access access);

/* Begins a module's own tw_define_...: tw_copy_desc, but NULL is refused. `what` names the descriptor in a message.
 * Failures are set-up errors, and an earlier one is given again. */
TW_API tw_status tw_copy_definition(tw_world *w, const char *what, const void *desc, void *out, size_t size);

/* Calls task(context, i) for each i in [0, count), over the world's threads if they are free, and returns when all
 * have. For table systems and `refresh`. Tasks must not use the batch, and the result must not depend on their order.
 */
TW_API void tw_parallel(tw_batch *b, tw_task_fn *task, void *context, int32_t count);
/* How many threads tw_parallel would use now. A result must not depend on it. */
TW_API int32_t tw_parallel_width(const tw_batch *b);

TW_END_C
#endif
