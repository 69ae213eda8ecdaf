/* Three faults that corrupt memory in most engines, and how each is refused. Exits with 0 if all three were. */
#include <tickwork/tickwork.h>

#include <stdio.h>

/* The bug: it keeps the pointer that it was lent, and writes through it in the next tick. */
static void heal(tw_batch *b) {
    float **kept = b->context;
    if (*kept) **kept = 100;
    *kept = tw_write_f32(b, "health.points");
}

static int refused(const tw_world *w, const char *fault, tw_status got, tw_status wanted) {
    printf("%s: %s\n", fault, got == TW_OK ? "NOT CAUGHT" : tw_error(w));
    return got == wanted;
}

int main(void) {
    /* Handles are checked in every mode; only the third fault needs checked mode. */
    tw_world *w = TW_WORLD(.checked = true);
    float *kept = NULL;
    tw_layout health = tw_component(w, "health", "points:f32=50");
    tw_table creatures = TW_TABLE(w, .name = "creatures", .components = "health");
    TW_SYSTEM(w, .name = "heal", .writes = "health.points", .run = heal, .context = &kept);

    tw_entity wolf = TW_NULL, lamb = TW_NULL;
    float points = 0;
    tw_spawn(w, creatures, TW_NO_LAYOUT, NULL, &wolf);
    tw_destroy(w, wolf);
    int caught = refused(w, "a handle to something destroyed", tw_get(w, wolf, health, &points), TW_ERR_STALE);

    tw_spawn(w, creatures, TW_NO_LAYOUT, NULL, &lamb);
    printf("the wolf had slot %u, and the lamb has slot %u\n", (unsigned)tw_slot_of(wolf), (unsigned)tw_slot_of(lamb));
    caught += refused(w, "a handle to a reused slot", tw_set(w, wolf, health, &points), TW_ERR_STALE);

    caught += refused(w, "a write through a kept pointer", tw_step(w, 2), TW_ERR_ACCESS);

    tw_world_free(w);
    return caught == 3 ? 0 : 1;
}
