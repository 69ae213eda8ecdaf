/* Only the world can tell when an entity died: a log may name it long before that, and after. So a live run is watched
 * from the first request on, and a recording is searched, first among its keyframes and then tick by tick. */
#include "server.h"

/* A failed tick does not count, but what it destroyed is gone. */
static int64_t present(const tw_world *w) { return tw_tick(w) + (tw_world_status(w) != TW_OK); }

void tw_in_watch_deaths(Deaths *d, const tw_world *w) {
    for (Watched *one = d->items; one < d->items + MOST_WATCHED; one++) {
        if (tw_is_null(one->entity) || one->death.by >= 0) continue;
        if (tw_alive(w, one->entity)) one->death.after = tw_tick(w);
        else if (one->death.after >= 0) one->death.by = present(w);
    }
}

void tw_in_rewind_deaths(Deaths *d, int64_t tick) {
    for (Watched *one = d->items; one < d->items + MOST_WATCHED; one++) {
        if (one->death.after > tick) one->death.after = -1;
        if (one->death.by >= tick) one->death.by = -1;
    }
}

static Watched *watch(Deaths *d, tw_entity entity) {
    Watched *one = d->items;
    for (Watched *other = one; other < d->items + MOST_WATCHED && !tw_same(one->entity, entity); other++)
        if (tw_same(other->entity, entity) || other->used < one->used) one = other;
    if (!tw_same(one->entity, entity)) *one = (Watched){.entity = entity, .death = {-1, -1}};
    one->used = ++d->uses;
    return one;
}

/* Narrows the bounds by what the borrowed world shows. Returns whether the entity is dead there. */
static bool look(Request *r, Watched *one) {
    tw_world *w = r->world;
    Death *death = &one->death;
    bool alive = tw_alive(w, one->entity), dead = tw_fate_of(w, one->entity) == TW_DEAD;
    int64_t now = present(w) + (*r->in->hold.after != '\0');
    /* Live, a handle that is yet to be given out has no bounds: tw_in_watch_deaths would take it for dead. */
    if (!dead && (alive || r->in->file) && tw_tick(w) > death->after) death->after = tw_tick(w);
    if (dead && (death->by < 0 || now < death->by)) death->by = now;
    return dead;
}

/* False if the recording cannot be brought to that tick, which is no reason to refuse the request. */
static bool look_at(Request *r, Watched *one, int64_t tick) {
    if (tw_in_borrow(r, tick)) {
        look(r, one);
        return true;
    }
    if (r->refusal == HTTP_CONFLICT) r->refusal = 0;
    return false;
}

/* One near the middle of those between the bounds, or -1. */
static int64_t keyframe_within(const tw_file *file, Death death) {
    int64_t after = death.after < 0 ? tw_file_about(file)->first_tick - 1 : death.after;
    if (death.by - after < 2) return -1;
    int64_t keyframe = tw_file_keyframe(file, after + (death.by - after) / 2);
    if (keyframe <= after) keyframe = tw_file_keyframe(file, death.by - 1);
    return keyframe > after ? keyframe : -1;
}

/* A replay only goes forwards, so between two keyframes halving would cost more than looking at every tick. */
static void search(Request *r, Watched *one) {
    const Death *death = &one->death;
    for (int64_t keyframe; (keyframe = keyframe_within(r->in->file, *death)) >= 0;)
        if (!look_at(r, one, keyframe)) return;
    while (tw_in_has_model(r->in) && death->after >= 0 && death->after + 1 < death->by)
        if (!look_at(r, one, death->after + 1)) return;
}

Death tw_in_death(Request *r, tw_entity entity) {
    Watched *one = watch(&r->in->deaths, entity);
    if (!look(r, one)) return (Death){-1, -1};
    if (r->in->file && !r->refusal) search(r, one);
    return one->death;
}
