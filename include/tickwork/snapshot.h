/* Going back in memory: snapshots, rollback, and references that survive both.
 *
 * A restore replaces the whole state: rows, handles, logs and their readers, resources, modules, the seed and the tick.
 * It also revives a world whose tick failed. If it fails, the world is as it was. A module that has `hash` but no
 * `save` cannot be kept, in memory or in a file: that is TW_ERR_UNSUPPORTED. */
#ifndef TICKWORK_SNAPSHOT_H
#define TICKWORK_SNAPSHOT_H

#include "base.h"

TW_BEGIN_C

/* A copy of a world's state, for that world alone. It is freed with the world, if not before. */
typedef struct tw_snapshot tw_snapshot;

/* Copies the state into *snapshot, reusing its memory; or into a new one if that is NULL. If this fails, an old
 * snapshot is left holding nothing. TW_ERR_STATE if a tick has failed. */
TW_API tw_status tw_snapshot_take(tw_world *w, tw_snapshot **snapshot);
/* TW_ERR_STATE if a table or module has been defined since it was taken, or if the world is recording. */
TW_API tw_status tw_restore(tw_world *w, const tw_snapshot *snapshot);
/* NULL is fine. */
TW_API void tw_snapshot_free(tw_world *w, tw_snapshot *snapshot);

/* Gives the world another seed from this tick on, so that runs from one snapshot or save can differ. Between ticks. The
 * seed is state: a restore, a load or a rollback brings back the one that it kept, and a recording has this call as
 * input. TW_ERR_STATE if a tick has failed. */
TW_API tw_status tw_reseed(tw_world *w, uint64_t seed);

/* ---- Rollback ---- */

#define TW_MAX_KEPT_TICKS 100000

/* From now on, keeps what is needed to go back up to `ticks` ticks; 0 stops that. What was kept before is forgotten, as
 * it is by tw_restore and tw_load. Logs are not copied: they hold their old rows for that much longer. */
TW_API tw_status tw_keep_ticks(tw_world *w, int64_t ticks);
/* Goes back to the moment when tw_tick became `tick`, before the host's calls that followed; or for the tick of
 * tw_keep_ticks, to that call. Give the corrected input and step again. A recording forgets the abandoned ticks too.
 * TW_ERR_NOT_FOUND unless the tick is from tw_oldest_tick to tw_tick. It is TW_ERR_STATE if a system has been
 * defined, replaced, removed, disabled or enabled at a later tick. If a module's `undo` refuses, the world fails and
 * the kept ticks are forgotten. */
TW_API tw_status tw_rollback(tw_world *w, int64_t tick);
/* -1 if no tick is kept. */
TW_API int64_t tw_oldest_tick(const tw_world *w);

/* ---- Weak references ----
 *
 * Handles are part of the state, so after going back, the handle of an entity from the abandoned future is given to
 * another. Handles stored in the world go back with it. Code outside holds a weak reference instead, which dies for
 * good when the world goes back to before its entity was born. It also dies whenever that cannot be ruled out: in
 * tw_load, and in restoring a snapshot from an abandoned future that forked before the reference was made. */
typedef struct tw_weak {
    uint64_t bits;
} tw_weak;

/* Zero, with a message, if the entity is not alive or memory runs out. */
TW_API tw_weak tw_weak_new(tw_world *w, tw_entity entity);
/* The handle while the entity lives, and otherwise null. Going back to before a death brings the entity back. Never an
 * error, even for a reference that is zero or was freed. */
TW_API tw_entity tw_weak_get(const tw_world *w, tw_weak weak);
TW_API void tw_weak_free(tw_world *w, tw_weak weak);

TW_END_C
#endif
