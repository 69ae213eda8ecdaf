/* What only a binding to another language needs. tickwork.h does not include this. */
#ifndef TICKWORK_BINDING_H
#define TICKWORK_BINDING_H

#include "batch.h"
#include "snapshot.h"
#include "system.h"

TW_BEGIN_C

/* tw_random_key for many, in any callback. */
TW_API void tw_random_keys_of(tw_batch *b, int64_t count, const tw_entity *entities, uint64_t *out);
/* If this call has failed the tick, puts `where`, such as a script's file and line, in front of the message. */
TW_API void tw_batch_locate_failure(tw_batch *b, const char *where);

/* The descriptor that a system has now, or with `planned` the one to which a withdrawal would bring it back; NULL for
 * none. No other context of that name is in use. The world owns it, until the next change or plan. */
TW_API const tw_system_desc *tw_system_definition(const tw_world *w, const char *name, bool planned);
/* Withdraws the system's definition, replacement or removal, if no plan has accepted that yet. Between ticks. */
TW_API void tw_withdraw_system(tw_world *w, const char *name);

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

/* ---- Rules: systems that a binding compiles from a function of one entity ---- */

/* tw_define_system, except that a rule of that name which exists gets this descriptor and keeps its place. A rule waits
 * for all earlier births and deaths, so it may ask tw_batch_alive of any entity, and its refs reach the lists of the
 * newborn. As a row system it differs further:
 *
 * - A field of an optional component does not imply `with`.
 * - It may look up a column that it writes, other than a list. It must then use tw_lookup_T, which gives a copy from
 *   before the rule began. */
TW_API tw_system tw_define_rule(tw_world *w, const tw_system_desc *desc);

/* The callback's world, for the calls that a system may make with it, such as tw_format_value. It may be a region's. */
TW_API const tw_world *tw_rule_world(tw_batch *b);

/* tw_random_keys, without a pass over the rows where it can: a row's key is its element, exclusive-or `mask`. */
TW_API const uint64_t *tw_rule_keys(tw_batch *b, uint64_t *mask);

/* A recycle table, until the rule next spawns or destroys there. In a split world it has no records, so ask
 * tw_current_table; and a region's rows end with the copies of its neighbours'. */
typedef struct tw_table_view {
    const uint64_t *records; /* by slot: like the living handle, with its present table and with its row for the slot */
    int64_t slots;
    const uint64_t *dead; /* a bit for each row that has been destroyed since the last commit */
    int64_t deaths;       /* since then, with those of the newborn */
    const tw_entity *entities;
    int64_t rows;
} tw_table_view;

/* Any other table's is all zero. False if there is no such table. */
TW_API bool tw_rule_view(tw_batch *b, tw_table table, tw_table_view *out);
/* In an ordered rule: the first entity of a batch of new rows, or null if it has none. It brings up to date
 * those of the `count` views, which are by table id, that the spawn has changed. */
TW_API tw_entity tw_rule_born(tw_batch *rows, tw_table_view *views, int32_t count);
/* The cell, in that column of its table, of an entity that waits for its row; a presence is a bool. It lasts until the
 * next spawn or write there. NULL for any other entity, or to write in a row system. Write an optional field only where
 * the component is present. */
TW_API void *tw_rule_newborn_cell(tw_batch *b, tw_entity entity, int32_t column, bool to_write);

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
