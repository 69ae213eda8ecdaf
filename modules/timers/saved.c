/* Timers as bytes: for each, in the order in which they will be due, its tick and its handle as little-endian u64. */
#include "calendar.h"

#define TIMER_BYTES 16

static void write_timer(uint64_t tick, tw_entity entity, tw_sink_fn *write, void *sink) {
    unsigned char bytes[TIMER_BYTES];
    for (int i = 0; i < 8; i++) {
        bytes[i] = (unsigned char)(tick >> 8 * i);
        bytes[8 + i] = (unsigned char)(entity.bits >> 8 * i);
    }
    write(sink, bytes, sizeof bytes);
}

static uint64_t word_at(const void *bytes, size_t at) {
    uint64_t word = 0;
    for (size_t i = 0; i < 8; i++) word |= (uint64_t)((const unsigned char *)bytes)[at + i] << 8 * i;
    return word;
}

void tw_calendar_save(const void *state, tw_sink_fn *write, void *sink) {
    const Calendar *c = state;
    uint32_t count = 0;
    for (uint32_t list = 1; list < c->ticks.room; list++)
        if (!tw_is_null(c->ticks.entities[list])) c->ticks.sorted[count++] = c->ticks.entities[list];
    tw_guests_sort(&c->ticks, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = c->firsts[tw_guest_number(&c->ticks, c->ticks.sorted[i])], timer = first;
        do write_timer((uint64_t)c->timers[timer].tick, c->entities.entities[timer], write, sink);
        while ((timer = c->timers[timer].next) != first);
    }
}

bool tw_calendar_load(void *state, const void *bytes, size_t size) {
    Calendar *c = state, loaded = {.world = c->world, .earliest = INT64_MAX};
    bool sound = size % TIMER_BYTES == 0;
    for (size_t at = 0; sound && at < size; at += TIMER_BYTES) {
        uint64_t tick = word_at(bytes, at);
        tw_entity entity = {word_at(bytes, at + 8)};
        sound = tick <= INT64_MAX && !tw_is_null(entity) && tw_calendar_when(&loaded, entity) == TW_NO_TIMER &&
                tw_calendar_set(&loaded, entity, (int64_t)tick);
    }
    loaded.version = c->version;
    loaded.collecting = c->collecting;
    tw_calendar_free(sound ? c : &loaded);
    if (sound) *c = loaded;
    return sound;
}

/* A timer goes with its entity, if the entity's table is not loaded. */
bool tw_calendar_migrate(const void *state, const void *bytes, size_t size, tw_migration *m) {
    (void)state;
    if (size % TIMER_BYTES) return false;
    for (size_t at = 0; at < size; at += TIMER_BYTES) {
        tw_entity entity = tw_migrate_handle(m, (tw_entity){word_at(bytes, at + 8)});
        if (!tw_is_null(entity)) write_timer(word_at(bytes, at), entity, tw_migration_write, m);
    }
    return true;
}
