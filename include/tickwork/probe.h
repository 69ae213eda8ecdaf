/* Looking at a world part of the way through a tick, for tools that ask which system did something. */
#ifndef TICKWORK_PROBE_H
#define TICKWORK_PROBE_H

#include "system.h"
#include "world.h"

TW_BEGIN_C

/* Every change to a table is made in one of these. */
typedef enum tw_stage_kind {
    TW_STAGE_INPUT = 0,  /* the host's calls since the last step; the first stage of each tw_step */
    TW_STAGE_RESET = 1,  /* scratch tables are emptied, and @reset fields return to their defaults */
    TW_STAGE_SYSTEM = 2, /* one system, with its adds, claims and emitted rows */
    TW_STAGE_COMMIT = 3, /* births, deaths and moves, with all that follows from them */
    TW_STAGE_MODULE = 4, /* a module's own work, such as storing positions or measuring */
    TW_STAGE_END = 5     /* tables have been sorted, and the tick has risen; the last stage of each tick */
} tw_stage_kind;

typedef struct tw_stage {
    tw_stage_kind kind;
    const char *name; /* of the system, the commit point or the module, or NULL; it lasts as long as the world */
    tw_system system; /* zero for the others */
} tw_stage;

/* Calls `probe` after each stage, on the thread that called tw_step, until it is set to NULL. Meanwhile systems run one
 * at a time and unfused, with the same results. A world has one probe.
 *
 * The probe may read the world as between ticks, and may call this. It must not change, step, hash, save or free the
 * world. Rows that wait for a commit are not in their tables yet, and the dying still are. */
typedef void tw_probe_fn(void *context, tw_world *w, const tw_stage *stage);
TW_API void tw_set_probe(tw_world *w, tw_probe_fn *probe, void *context);

/* "input", "reset", "system", "commit", "module" or "end"; NULL for any other value. */
TW_API const char *tw_stage_name(tw_stage_kind kind);

/* Only a probe, or a failed tick, meets the two that wait for a commit. */
typedef enum tw_fate { TW_UNBORN = 0, TW_NEWBORN = 1, TW_LIVING = 2, TW_DYING = 3, TW_DEAD = 4 } tw_fate;
/* For a probe, or between ticks. Never an error: what is no handle of this world is unborn. */
TW_API tw_fate tw_fate_of(tw_world *w, tw_entity entity);

/* For a probe, or between ticks: a hash of the table's rows from `first` on, and of the births, deaths and moves that
 * wait for it. It is for comparing two worlds in one process. On failure it is 0, with a message that is not sticky. */
TW_API uint64_t tw_hash_rows(tw_world *w, tw_table table, int64_t first);

TW_END_C
#endif
