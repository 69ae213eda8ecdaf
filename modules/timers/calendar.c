/* See calendar.h. */
#include "calendar.h"

#include <tickwork/host.h>
#include <tickwork/random.h>

/* The array, with room for at least `wanted` items; NULL, with the old one as it was, if memory runs out. */
static void *grown(tw_world *w, void *items, size_t *room, size_t wanted, size_t size) {
    if (wanted <= *room) return items;
    if (wanted < 2 * *room) wanted = 2 * *room;
    items = wanted <= SIZE_MAX / size ? tw_world_resize(w, items, *room * size, wanted * size) : NULL;
    if (items) *room = wanted;
    return items;
}

bool tw_calendar_reserve_undo(Calendar *c, size_t count) {
    if (!c->collecting || !count) return true;
    Undo *undo = grown(c->world, c->undo, &c->undo_room, c->undo_count + count, sizeof *undo);
    if (undo) c->undo = undo;
    return undo != NULL;
}

static bool reserve_timer(Calendar *c) {
    if (!tw_guests_reserve(c->world, &c->entities) || !tw_guests_reserve(c->world, &c->ticks)) return false;
    Timer *timers = grown(c->world, c->timers, &c->timer_room, c->entities.room, sizeof *timers);
    if (timers) c->timers = timers;
    uint32_t *firsts = grown(c->world, c->firsts, &c->first_room, c->ticks.room, sizeof *firsts);
    if (firsts) c->firsts = firsts;
    return timers && firsts;
}

/* The entity before a timer in its list; null for the first. */
static tw_entity before(const Calendar *c, uint32_t list, uint32_t timer) {
    return timer == c->firsts[list] ? TW_NULL : c->entities.entities[c->timers[timer].previous];
}

static uint64_t term(const Calendar *c, uint32_t timer, tw_entity after) {
    return tw_mix(tw_mix(tw_mix(c->entities.entities[timer].bits) + (uint64_t)c->timers[timer].tick) + after.bits);
}

/* Returns the change that would put it back. */
static Undo take_out(Calendar *c, uint32_t number) {
    Timer timer = c->timers[number];
    uint32_t list = tw_guest_number(&c->ticks, key_of_tick(timer.tick));
    Undo undo = {c->entities.entities[number], before(c, list, number), timer.tick};
    c->hash -= term(c, number, undo.after);
    if (timer.next != c->firsts[list]) c->hash += term(c, timer.next, undo.after) - term(c, timer.next, undo.entity);
    c->timers[timer.previous].next = timer.next;
    c->timers[timer.next].previous = timer.previous;
    if (timer.next == number) tw_guests_remove(&c->ticks, list);
    else if (c->firsts[list] == number) c->firsts[list] = timer.next;
    tw_guests_remove(&c->entities, number);
    return undo;
}

/* Adds a timer to its list, which is 0 if there is none yet: behind the timer `after`, or if that is 0, first. */
static void put_in(Calendar *c, tw_entity entity, int64_t tick, uint32_t list, uint32_t after) {
    uint32_t number = tw_guests_add(&c->entities, entity);
    tw_entity prior = c->entities.entities[after];
    if (list) {
        uint32_t next = after ? c->timers[after].next : c->firsts[list], previous = c->timers[next].previous;
        c->timers[number] = (Timer){tick, previous, next};
        c->timers[previous].next = c->timers[next].previous = number;
        if (!after || next != c->firsts[list]) c->hash += term(c, next, entity) - term(c, next, prior);
    } else {
        list = tw_guests_add(&c->ticks, key_of_tick(tick));
        c->timers[number] = (Timer){tick, number, number};
    }
    if (!after) c->firsts[list] = number;
    c->hash += term(c, number, prior);
    if (tick < c->earliest) c->earliest = tick;
}

int64_t tw_calendar_when(const Calendar *c, tw_entity entity) {
    uint32_t number = tw_guest_number(&c->entities, entity);
    return number ? c->timers[number].tick : TW_NO_TIMER;
}

bool tw_calendar_set(Calendar *c, tw_entity entity, int64_t tick) {
    uint32_t old = tw_guest_number(&c->entities, entity);
    if (!old && tick == TW_NO_TIMER) return true;
    if (!tw_calendar_reserve_undo(c, 1) || (tick != TW_NO_TIMER && !reserve_timer(c))) return false;
    Undo undo = old ? take_out(c, old) : (Undo){.entity = entity, .tick = TW_NO_TIMER};
    if (c->collecting) c->undo[c->undo_count++] = undo;
    c->version++;
    if (tick == TW_NO_TIMER) return true;
    uint32_t list = tw_guest_number(&c->ticks, key_of_tick(tick));
    put_in(c, entity, tick, list, list ? c->timers[c->firsts[list]].previous : 0);
    return true;
}

static int64_t least_tick(const Calendar *c) {
    int64_t least = INT64_MAX;
    for (uint32_t list = 1; list < c->ticks.room; list++)
        if (!tw_is_null(c->ticks.entities[list]) && c->timers[c->firsts[list]].tick < least)
            least = c->timers[c->firsts[list]].tick;
    return least;
}

/* It tries tick after tick, unless looking at every list is less work. */
tw_entity tw_calendar_first(Calendar *c, int64_t now) {
    while (c->earliest <= now) {
        uint32_t list = tw_guest_number(&c->ticks, key_of_tick(c->earliest));
        if (list) return c->entities.entities[c->firsts[list]];
        c->earliest = now - c->earliest > c->ticks.room ? least_tick(c) : c->earliest + 1;
    }
    return TW_NULL;
}

void tw_calendar_save_undo(void *state, tw_sink_fn *write, void *sink) {
    Calendar *c = state;
    if (write && c->undo_count) write(sink, c->undo, c->undo_count * sizeof *c->undo);
    c->undo_count = 0;
    c->collecting = write != NULL;
}

bool tw_calendar_undo(void *state, const void *bytes, size_t size) {
    Calendar *c = state;
    for (Undo undo; size >= sizeof undo; size -= sizeof undo) {
        memcpy(&undo, (const char *)bytes + size - sizeof undo, sizeof undo);
        uint32_t number = tw_guest_number(&c->entities, undo.entity);
        if (number) take_out(c, number);
        if (undo.tick == TW_NO_TIMER) continue;
        if (!reserve_timer(c)) return false;
        put_in(c, undo.entity, undo.tick, tw_guest_number(&c->ticks, key_of_tick(undo.tick)),
               tw_guest_number(&c->entities, undo.after));
    }
    return true;
}

void tw_calendar_free(Calendar *c) {
    tw_guests_free(c->world, &c->entities);
    tw_guests_free(c->world, &c->ticks);
    if (c->timers) tw_world_resize(c->world, c->timers, c->timer_room * sizeof *c->timers, 0);
    if (c->firsts) tw_world_resize(c->world, c->firsts, c->first_room * sizeof *c->firsts, 0);
    if (c->undo) tw_world_resize(c->world, c->undo, c->undo_room * sizeof *c->undo, 0);
}
