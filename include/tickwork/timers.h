/* Timers: wake an entity at a later tick, at a cost that follows the timers set and due, and not those that wait.
 *
 * An entity has at most one timer in a module, and setting it again replaces it. The timer follows its entity to other
 * tables and ends with its death; a clone starts with none. A table system that `writes` the module takes the entities
 * that are due. A timer waits until it is taken, so a system that runs every N ticks gets them all, late.
 *
 * The same calls serve the host and that system. Any other system, a row system too, lists the name in `emits`, and
 * uses the tw_batch_ calls at the end. A call that is refused changes nothing: the host gets a message for tw_error,
 * and in a system it fails the tick. Every call takes NULL for the timers, and does nothing. */
#ifndef TICKWORK_TIMERS_H
#define TICKWORK_TIMERS_H

#include "batch.h"

TW_BEGIN_C

#define TW_TIMERS_KIND "timers" /* the `kind` of the module */
#define TW_NO_TIMER (-1)

typedef struct tw_timers tw_timers;

typedef struct tw_timers_desc {
    size_t size;
    const char *name;  /* of the module, and of a scratch table for what systems emit */
    const char *table; /* the recycle table whose entities may have a timer: they live there, or were born there */
} tw_timers_desc;

/* Defines the module, and returns it for the host's use between ticks; the world owns it. Failures are set-up errors,
 * and return NULL. */
TW_API tw_timers *tw_define_timers(tw_world *w, const tw_timers_desc *desc);
#define TW_TIMERS(w, ...) tw_define_timers(w, TW_DESC(tw_timers_desc, __VA_ARGS__))
/* The same pointer by name, between ticks; NULL, with a message for tw_error, if there is none. */
TW_API tw_timers *tw_find_timers(tw_world *w, const char *name);
/* The module inside a callback, until it returns. If it was not declared, the tick fails and these return NULL. */
TW_API const tw_timers *tw_read_timers(tw_batch *b, const char *name);
TW_API tw_timers *tw_write_timers(tw_batch *b, const char *name);

/* `tick` is one that has not begun: above `b->tick`, or for the host at least tw_tick. An entity that is null or gone
 * is refused to the host, and ignored in a system. The `_many` form checks all before it sets any. */
TW_API tw_status tw_timers_set(tw_timers *t, tw_entity entity, int64_t tick);
TW_API tw_status tw_timers_set_many(tw_timers *t, int64_t count, const tw_entity *entities, const int64_t *ticks);
/* An entity with no timer is ignored. */
TW_API tw_status tw_timers_cancel(tw_timers *t, tw_entity entity);
TW_API tw_status tw_timers_cancel_many(tw_timers *t, int64_t count, const tw_entity *entities);

/* In a system, takes out the next timer whose tick has come, and returns its entity; null when there are no more. They
 * come by tick, and then in the order in which they were set. One of the table that has been destroyed in this tick is
 * skipped. */
TW_API tw_entity tw_timers_due(tw_timers *t);
/* Takes out up to `room` of them, and returns how many. */
TW_API int64_t tw_timers_due_many(tw_timers *t, int64_t room, tw_entity *out);

/* These change nothing, so any number of threads may call them. */
/* The tick of the entity's timer, or TW_NO_TIMER. */
TW_API int64_t tw_timers_when(const tw_timers *t, tw_entity entity);
TW_API void tw_timers_when_many(const tw_timers *t, int64_t count, const tw_entity *entities, int64_t *out);
/* How many timers are set. */
TW_API int64_t tw_timers_count(const tw_timers *t);

/* In any system that has the name in `emits`. They take effect when the tick ends, in the order of systems and rows,
 * and so after all that the module's writer has done in that tick. */
TW_API void tw_batch_set_timer_many(tw_batch *b, const char *name, int64_t count, const tw_entity *entities,
                                    const int64_t *ticks);
TW_API void tw_batch_cancel_timer_many(tw_batch *b, const char *name, int64_t count, const tw_entity *entities);
TW_INLINE void tw_batch_set_timer(tw_batch *b, const char *name, tw_entity entity, int64_t tick) {
    tw_batch_set_timer_many(b, name, 1, &entity, &tick);
}
TW_INLINE void tw_batch_cancel_timer(tw_batch *b, const char *name, tw_entity entity) {
    tw_batch_cancel_timer_many(b, name, 1, &entity);
}

TW_END_C
#endif
