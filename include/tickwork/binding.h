/* What only a binding to another language needs. tickwork.h does not include this. */
#ifndef TICKWORK_BINDING_H
#define TICKWORK_BINDING_H

#include "batch.h"
#include "snapshot.h"

TW_BEGIN_C

/* tw_random_key for many, in any callback. */
TW_API void tw_random_keys_of(tw_batch *b, int64_t count, const tw_entity *entities, uint64_t *out);

/* ---- In a query, or a system that runs alone ---- */

/* Whether the system declared this name for this access. What may read anything may read and look up any name. */
TW_API bool tw_batch_may(tw_batch *b, tw_name name, tw_access access);
/* Whether the entity will be there after the next commit, as things stand: it is not killed, and may be newly spawned.
 * A system that declares a module which watches the entity's table may ask too; in any other this fails the tick. */
TW_API bool tw_batch_alive(tw_batch *b, tw_entity entity);
/* The message of what has failed the tick, or NULL. The world owns it. */
TW_API const char *tw_batch_failure(tw_batch *b);
/* The status that goes with that message. */
TW_API tw_status tw_batch_status(tw_batch *b);
/* Whether `values` is the world's own block for that column (an index for tw_column_at), and not a copy or a part. */
TW_API bool tw_batch_in_place(tw_batch *b, tw_table table, int32_t column, const void *values);
/* For a pointer to such a block that a script will not let go of: moves the column to a copy. The caller then owns the
 * block, and frees it with tw_world_resize. Returns its size, or 0 if memory runs out and nothing has moved. */
TW_API size_t tw_batch_give_up(tw_batch *b, tw_table table, int32_t column);
/* Puts `where`, such as a script's file and line, in front of that message. */
TW_API void tw_batch_locate_failure(tw_batch *b, const char *where);

/* ---- Weak references, for objects that outlast ticks ----
 *
 * Between ticks, or in a query, a module's `on_deaths` or a system that runs alone; tw_weak_free may be called there
 * too. */

/* A reference to any handle that has been issued: its entity may be dead, or waiting for the commit. Zero if memory
 * runs out. */
TW_API tw_weak tw_weak_to_handle(tw_world *w, tw_entity entity);
/* The handle, whether or not its entity lives; null once the reference has died for good. */
TW_API tw_entity tw_weak_handle(const tw_world *w, tw_weak weak);

TW_END_C
#endif
