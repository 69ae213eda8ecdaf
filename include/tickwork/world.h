/* A world: its options, its errors, its clock and its hash. */
#ifndef TICKWORK_WORLD_H
#define TICKWORK_WORLD_H

#include "base.h"
#include "isa.h"

TW_BEGIN_C

#define TW_ALIGNMENT 64

/* The host's allocator. It allocates when `block` is NULL, frees when `new_size` is 0, and otherwise resizes and keeps
 * the contents. Blocks are aligned to TW_ALIGNMENT. To refuse, it returns NULL and leaves the block as it was. Any
 * thread may call it, but a world never calls it from two at once. */
typedef void *tw_resize_fn(void *context, void *block, size_t old_size, size_t new_size);

typedef void tw_task_fn(void *context, int32_t index);
/* The host's task runner. It calls task(task_context, i) once for each i in [0, count), in any order and on any
 * threads, and returns when all have returned. Tasks never wait for each other, and never call the runner. */
typedef void tw_run_tasks_fn(void *context, tw_task_fn *task, void *task_context, int32_t count);

typedef struct tw_world_desc {
    size_t size;
    uint64_t seed;
    double hz;       /* ticks a second: dt = 1 / hz. Default 60. */
    int32_t threads; /* default 1. With `run_tasks`, how many threads to split work for. */
    tw_isa isa;
    bool checked;      /* run serially and unfused on guarded copies, and fail the tick on a stray write */
    bool always_split; /* hand out tasks even when they are too small to gain from it: to test a model's threading */
    tw_resize_fn *resize;
    void *resize_context;
    tw_run_tasks_fn *run_tasks; /* in place of the world's own threads */
    void *run_tasks_context;
    /* The most bytes that the world may hold; a call that needs more fails with TW_ERR_MEMORY. The default is 90% of
     * the least of the machine's memory, the cgroup's and the limit on the process's address space. */
    int64_t memory_limit;
    const struct tw_ranks *ranks; /* the processes that share this world; see regions.h. It is copied. */
} tw_world_desc;

/* Makes a world, which the caller frees with tw_world_free; `desc` may be NULL. Returns NULL if memory runs out. Any
 * other fault, such as an instruction set that the processor lacks, is a set-up error of the world that it returns. */
TW_API tw_world *tw_world_new(const tw_world_desc *desc);
#define TW_WORLD(...) tw_world_new(TW_DESC(tw_world_desc, __VA_ARGS__))
/* Frees the world, its modules and its tw_world_alloc blocks. NULL is fine. */
TW_API void tw_world_free(tw_world *w);

/* The sticky status: the first set-up error, or what failed a tick. While it is not TW_OK, definitions, tw_build and
 * tw_step do nothing and give it again, so a model checks once. A NULL world reports TW_ERR_MEMORY in every call. */
TW_API tw_status tw_world_status(const tw_world *w);
/* The message of the sticky error if there is one, else of the last call that failed, else "". A call that is refused
 * because a tick has failed says so, and quotes that failure. The world owns it, and the next failure overwrites it. */
TW_API const char *tw_error(const tw_world *w);
/* The status that goes with that message. */
TW_API tw_status tw_error_status(const tw_world *w);
/* Forgets a set-up error, or the last failed call; neither left anything behind, so the world can go on without that
 * definition. A failed tick stays failed, and so does a world whose own descriptor was refused. */
TW_API void tw_clear_error(tw_world *w);
/* Raises a set-up error for a model or module, unless one is already there. Returns the sticky status. */
TW_API tw_status tw_setup_error(tw_world *w, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
/* Reports the failure of a call that is built on this API. It is not sticky. Returns `status`. */
TW_API tw_status tw_call_error(tw_world *w, tw_status status, const char *format, ...) TW_PRINTF(3, 4);

/* Orders the systems, checks ownership and makes the plan. tw_step does this when a definition has changed; call it to
 * hear of a fault earlier. Its failures are set-up errors. Unless memory ran out, it withdraws the definitions,
 * replacements and removals of systems that are at fault, and names them in the message. */
TW_API tw_status tw_build(tw_world *w);

#define TW_MAX_TRANSACTIONS 8 /* that are open at once */

/* Bracket definitions that stand or fall together, such as a module's own components, tables and systems. If there is
 * a set-up error at the end, all that was added since the beginning is withdrawn, and its ids, handles and pointers
 * must not be used again. In between, only add definitions and fill the new tables: what needs the plan or the hash is
 * refused, and so is a change to a system that exists. The end returns the sticky status. */
TW_API void tw_begin_transaction(tw_world *w);
TW_API tw_status tw_end_transaction(tw_world *w);

/* Runs `ticks` ticks. A failed tick leaves half of its work in the world. Its values can still be looked at, but
 * whatever would change, hash, save or export it fails with TW_ERR_STATE, until a restore, a rollback or a load. */
TW_API tw_status tw_step(tw_world *w, int64_t ticks);
/* Whether tw_stop has ended the run. tw_step then runs no more ticks, and returns TW_OK. This is state: it is hashed,
 * saved and recorded, and going back to before that tick undoes it. Between ticks; never an error. */
TW_API bool tw_stopped(const tw_world *w);
/* Lets a world that has stopped run on; any other is left as it is. TW_ERR_STATE if a tick has failed. */
TW_API tw_status tw_resume(tw_world *w);
/* For an export that is built on this API: TW_ERR_STATE if the world holds half of a failed tick, or is in a tick.
 * `doing` completes the message's "cannot ...". */
TW_API tw_status tw_check_whole(tw_world *w, const char *doing);
/* The number of ticks done, which is also the number of the next. */
TW_API int64_t tw_tick(const tw_world *w);
/* A hash of the whole state: values, row order, handles, free slots, logs, cursors, modules, seed and tick. It is the
 * same on every platform, thread count and instruction set. Returns 0, with a message, if memory runs out, or a tick is
 * running or has failed. */
TW_API uint64_t tw_hash(tw_world *w);

/* Records `text` for the life of the world, so that tw_symbol_text can give it back. Returns the zero symbol, with a
 * message, on failure. */
TW_API tw_symbol tw_intern(tw_world *w, const char *text);
/* Records `text` for as long as a column, a module, a snapshot or a kept tick holds its symbol: for texts that come and
 * go, such as names. Store the symbol with the next call that changes the world, and do not keep it. Scripts, CSV files
 * and saves make their symbols this way. */
TW_API tw_symbol tw_intern_while_used(tw_world *w, const char *text);
/* The text, which the world owns for as long as it records it; otherwise NULL. Systems may call this too. */
TW_API const char *tw_symbol_text(const tw_world *w, tw_symbol symbol);

/* Zeroed memory that lives as long as the world: for a model's settings. NULL, with a set-up error, on failure. */
TW_API void *tw_world_alloc(tw_world *w, size_t bytes);
/* The world's allocator, for modules; see tw_resize_fn. Any thread may call it, during a tick too. */
TW_API void *tw_world_resize(tw_world *w, void *block, size_t old_size, size_t new_size);

/* The processors that this process may run on, within its cgroup's quota. It reads files, so call it once. */
TW_API int32_t tw_processor_count(void);
/* The `memory_limit` of a world that is given none, in bytes. It reads several files. */
TW_API int64_t tw_default_memory_limit(void);

TW_END_C
#endif
