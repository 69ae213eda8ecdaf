/* A tree that keeps changing. */
#ifndef TESTS_THICKET_H
#define TESTS_THICKET_H

#include "grove.h"

#define SORT_EVERY 5
#define CHANGES 12

static inline void stir(tw_batch *b) {
    const tw_entity *e = tw_entities(b);
    float *angle = tw_write_f32(b, "local2d.angle"), *x = tw_write_f32(b, "local2d.x");
    uint64_t random = b->random;
    for (int i = 0; i < CHANGES && b->count; i++) {
        uint32_t row = draw_below(&random, (uint32_t)b->count), other = draw_below(&random, (uint32_t)b->count);
        angle[row] += 0.25f;
        x[other] += 1;
        tw_batch_set_parent(b, SCENE, e[row], e[other]);
        if (i % 4) continue;
        tw_batch *born = tw_batch_spawn(b, "nodes");
        if (born->count) tw_batch_set_parent(b, SCENE, *tw_entities(born), e[row]);
        if (tw_is_null(tw_batch_get_family(b, SCENE, e[row]).first_child)) tw_batch_destroy(b, e[row]);
    }
}

static inline tw_table define_thicket(tw_world *w) {
    tw_table nodes = define_grove(w, TW_TREE_CASCADE, SORT_EVERY);
    TW_SYSTEM(w, .name = "stir", .kind = TW_TABLE_SYSTEM, .run = stir, .writes = "scene local2d", .spawns = "nodes",
              .destroys = "nodes");
    define_walks(w, SORT_EVERY);
    TW_TRANSFORMS(w, .name = "place", .tree = SCENE, .table = "nodes");
    return nodes;
}

static inline tw_status sow(tw_world *w, uint32_t count) {
    tw_entity *e = calloc(2 * (size_t)count, sizeof *e), *parents = e + count;
    tw_status status = tw_spawn_many(w, define_thicket(w), count, TW_NO_LAYOUT, NULL, e);
    uint64_t random = 7;
    for (uint32_t i = 1; i < count; i++) parents[i] = e[draw_below(&random, i / 8 + 1)];
    if (status == TW_OK) status = tw_set_parent_many(w, SCENE, count, e, parents);
    free(e);
    return status;
}

/* Its lowest level is wide enough to be split. */
static inline void run_wide(tw_world *w, const void *context) {
    (void)context;
    expect_ok(w, sow(w, 30000));
    expect_ok(w, tw_step(w, 7));
}
#define WIDE_THICKET_HASH 0xF495E2F76FED6CD7u

#endif
