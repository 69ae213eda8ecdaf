/* A model as a shared library: a herd that breeds less as its range fills, and dies of old age. It settles at
 * room * (1 - 1 / (births * lifespan)) animals. From the top of the repository:
 *
 *     cc -O3 -ffp-contract=off -shared -fPIC -Iinclude examples/plugin/herd.c -o examples/plugin/herd.so
 *     build/tickwork run examples/plugin/herd.lua
 *
 * It links to nothing: the command that loads it has the engine. */
#include <tickwork/tickwork.h>

typedef struct herd {
    float births;   /* for each animal, a second, on an empty range */
    float lifespan; /* seconds */
    float room;     /* the number of animals at which births stop */
} herd;

static void grow_older(tw_batch *b) {
    float *restrict age = tw_write_f32(b, "age.seconds");
    for (int64_t i = 0; i < b->count; i++) age[i] += b->dt;
}

static void breed(tw_batch *b) {
    const herd *h = b->context;
    const uint64_t *key = tw_random_keys(b);
    float chance = h->births * b->dt * (1 - (float)tw_batch_rows(b, "animals") / h->room);
    int64_t young = 0;
    for (int64_t i = 0; i < b->count; i++) young += tw_random_f32(b->random, key[i], 0) < chance;
    tw_batch_spawn_many(b, "animals", young);
}

static void die(tw_batch *b) {
    const herd *h = b->context;
    const tw_entity *animals = tw_entities(b);
    const float *age = tw_read_f32(b, "age.seconds");
    for (int64_t i = 0; i < b->count; i++)
        if (age[i] >= h->lifespan) tw_batch_destroy(b, animals[i]);
}

static void set_up(tw_world *w, tw_settings *s) {
    herd *h = tw_world_alloc(w, sizeof *h);
    if (!h) return;
    int64_t count = tw_need_integer(s, "herd.count", 0, TW_MAX_ROWS);
    h->births = (float)tw_need_number(s, "herd.births", 0, 1e6);
    h->lifespan = (float)tw_number_or(s, "herd.lifespan", 10, 0, 1e6);
    h->room = (float)tw_need_integer(s, "room", 1, TW_MAX_ROWS);
    if (tw_settings_done(s) != TW_OK) return;

    tw_component(w, "age", "seconds:f32");
    tw_table animals = TW_TABLE(w, .name = "animals", .components = "age");
    TW_SYSTEM(w, .name = "grow_older", .writes = "age", .run = grow_older);
    TW_SYSTEM(w, .name = "breed", .tables = "animals", .spawns = "animals", .run = breed, .context = h);
    TW_SYSTEM(w, .name = "die", .reads = "age", .destroys = "animals", .run = die, .context = h);

    tw_spawn_many(w, animals, count, TW_NO_LAYOUT, NULL, NULL);
}

TW_EXPORT_MODEL(.name = "herd", .set_up = set_up)
