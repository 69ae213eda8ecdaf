/* The state of timers: for each tick that has any, a list of entities in the order in which they were set.
 *
 * Two hash tables find an entity's timer and a tick's list, so a change takes constant time. Each change also mends the
 * hash and notes its own reverse, so neither a hash nor a kept tick looks at the timers that wait. */
#ifndef TW_TIMERS_CALENDAR_H
#define TW_TIMERS_CALENDAR_H

#include "../guests/guests.h"

#include <tickwork/timers.h>

/* A list is a ring, so the `previous` of its first timer is its last. */
typedef struct Timer {
    int64_t tick;
    uint32_t previous, next;
} Timer;

/* The reverse of a change: the entity gets this timer, behind `after` or else first; or with TW_NO_TIMER, none. */
typedef struct Undo {
    tw_entity entity, after;
    int64_t tick;
} Undo;

typedef struct Calendar {
    tw_world *world;
    Guests entities; /* numbers the timers */
    Guests ticks;    /* numbers the lists, by tick + 1 in place of a handle */
    Timer *timers;
    uint32_t *firsts; /* by list */
    size_t timer_room, first_room;
    uint64_t hash; /* the sum of a term for each timer, which covers its place in its list */
    /* The rest is not state. */
    int64_t earliest; /* no timer is before this tick */
    uint64_t version;
    bool collecting; /* for kept ticks */
    Undo *undo;
    size_t undo_count, undo_room;
} Calendar;

int64_t tw_calendar_when(const Calendar *c, tw_entity entity);
/* Replaces the entity's timer; TW_NO_TIMER only removes it. False, with nothing changed, if memory runs out. */
bool tw_calendar_set(Calendar *c, tw_entity entity, int64_t tick);
/* After this, that many timers can be removed without fail. */
bool tw_calendar_reserve_undo(Calendar *c, size_t count);
/* The entity of the first timer whose tick is at most `now`, or null. */
tw_entity tw_calendar_first(Calendar *c, int64_t now);
void tw_calendar_free(Calendar *c);
TW_INLINE tw_entity key_of_tick(int64_t tick) { return (tw_entity){(uint64_t)tick + 1}; }

/* The module's callbacks, whose state starts with a Calendar. The last three are in saved.c. */
void tw_calendar_save_undo(void *state, tw_sink_fn *write, void *sink);
bool tw_calendar_undo(void *state, const void *bytes, size_t size);
void tw_calendar_save(const void *state, tw_sink_fn *write, void *sink);
bool tw_calendar_load(void *state, const void *bytes, size_t size);
bool tw_calendar_migrate(const void *state, const void *bytes, size_t size, tw_migration *m);

#endif
