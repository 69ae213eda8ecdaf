/* Data that many entities share is a row that they refer to. Here squads follow routes, which live in a pool of two
 * rows. A route's row and slot are reused as soon as it is given up, and still no squad can read the wrong route. */
#include <tickwork/tickwork.h>

#include <stdio.h>

enum { SQUADS = 1000 };

/* A miss, from a null handle or a stale one, gives a speed of zero. */
static void march(tw_batch *b) {
    float speed[TW_MAX_BATCH], *walked = tw_write_f32(b, "march.walked");
    tw_gather_f32(b, "route.speed", b->count, tw_read_entity(b, "march.route"), speed);
    for (int64_t i = 0; i < b->count; i++) walked[i] += speed[i];
}

/* The index knows how many hold each route, so nobody keeps a count. */
static void release_unused(tw_batch *b) {
    const tw_entity *routes = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++)
        if (tw_batch_referrers(b, "march.route", routes[i], 0, NULL) == 0) tw_batch_destroy(b, routes[i]);
}

typedef struct March {
    tw_entity route;
    float walked;
} March;

int main(void) {
    tw_world *w = TW_WORLD(.seed = 1);
    tw_layout route = tw_component(w, "route", "speed:f32");
    tw_layout marching = tw_component(w, "march", "route:entity@index walked:f32");
    tw_table routes = TW_TABLE(w, .name = "routes", .components = "route", .capacity = 2, .when_full = TW_REFUSE);
    tw_table squads = TW_TABLE(w, .name = "squads", .components = "march");
    TW_SYSTEM(w, .name = "march", .run = march, .writes = "march.walked", .reads = "march.route", .looks_up = "route");
    TW_SYSTEM(w, .name = "release_unused", .run = release_unused, .tables = "routes", .looks_up = "march.route",
              .destroys = "routes");

    tw_entity road, river, unused, squad, scout;
    tw_spawn(w, routes, route, &(float){2}, &road);
    tw_spawn(w, routes, route, &(float){5}, &unused);
    for (int i = 0; i < SQUADS; i++) tw_spawn(w, squads, marching, &(March){road, 0}, &squad);
    tw_step(w, 1);

    /* The road is closed, and a river takes its slot. The squads still hold the road's handle. */
    tw_destroy(w, road);
    tw_spawn(w, routes, route, &(float){100}, &river);
    tw_spawn(w, squads, marching, &(March){river, 0}, &scout);
    if (tw_step(w, 1) != TW_OK) (void)fprintf(stderr, "%s\n", tw_error(w));

    March old = {0}, fresh = {0};
    int64_t stranded = 0;
    tw_get(w, squad, marching, &old);
    tw_get(w, scout, marching, &fresh);
    tw_referrers(w, "march.route", road, 0, NULL, &stranded);
    printf("%lld squads stopped at %g when the road closed; the scout on the river is at %g\n", (long long)stranded,
           (double)old.walked, (double)fresh.walked);
    bool right = tw_slot_of(river) == tw_slot_of(road) && stranded == SQUADS && old.walked == 2 &&
                 fresh.walked == 100 && !tw_alive(w, unused);
    tw_world_free(w);
    return right ? 0 : 1;
}
