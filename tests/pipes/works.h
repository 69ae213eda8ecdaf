/* A works that rebuilds itself, large enough to be split over threads. */
#ifndef TESTS_WORKS_H
#define TESTS_WORKS_H

#include "plant.h"

enum { LINES = 12, LENGTH_OF_LINE = 400 };

static inline void rebuild(tw_batch *b) {
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    const tw_entity *boxes = tw_entities(b);
    uint64_t seed = b->random;
    tw_entity victim = boxes[roll(&seed, (int32_t)b->count)];
    const tw_entity *born = tw_entities(tw_batch_spawn_many(b, "boxes", 2));
    for (int i = 0; i < 2; i++)
        require(b, TW_PIPES_ADD(pipes, born[i], .fluid = tw_symbol_of("water"), .amount = FULL) == TW_OK);
    require(b, TW_PIPES_LINK(pipes, born[0], born[1], .rate = UNIT) == TW_OK);
    for (int i = 0; i < tw_pipes_box(pipes, victim).links; i++) {
        tw_pipe_link link = tw_pipes_link_at(pipes, victim, i);
        require(b,
                tw_pipes_link(pipes, born[0], tw_same(link.target, victim) ? link.source : link.target, NULL) == TW_OK);
    }
    tw_batch_destroy(b, victim);
    tw_batch_destroy(b, born[1]); /* before it ever had a row */
}

static inline void check_levels(tw_batch *b) {
    const tw_pipes *pipes = tw_read_pipes(b, "pipes");
    int32_t levels[TW_MAX_BATCH];
    tw_pipes_read_levels(pipes, b, levels);
    const tw_entity *boxes = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++) require(b, levels[i] == tw_pipes_box(pipes, boxes[i]).amount);
}

static inline plant define_works(tw_world *w) {
    plant p = plant_in(w);
    TW_SYSTEM(w, .name = "rebuild", .run = rebuild, .kind = TW_TABLE_SYSTEM, .tables = "boxes", .writes = "pipes",
              .takes_over = "flow", .spawns = "boxes", .destroys = "boxes", .every = 3);
    TW_SYSTEM(w, .name = "check", .run = check_levels, .tables = "boxes", .reads = "pipes");
    return p;
}

static inline plant build_works(tw_world *w) {
    plant p = define_works(w);
    tw_entity boxes[LENGTH_OF_LINE];
    for (int line = 0; line < LINES; line++) {
        int width = line % 2 ? 20 : LENGTH_OF_LINE;
        add_grid(&p, boxes, width, LENGTH_OF_LINE / width);
        for (int i = 0; line % 4 && i < LENGTH_OF_LINE; i += 7 + line) fill(&p, boxes[i]);
    }
    return p;
}

static inline void run_works(tw_world *w, const void *context) {
    (void)context;
    plant p = build_works(w);
    int64_t before = tw_pipes_held(p.pipes, p.water);
    step(&p, 30);
    tw_pipes_info info = *tw_pipes_about(p.pipes);
    assert_int_equal(info.boxes, LINES * LENGTH_OF_LINE);
    assert_int_equal(tw_pipes_held(p.pipes, p.water) + info.spilled, before + (int64_t)20 * FULL);
}
#define WORKS_HASH 0x263680A1D59007B4u

#endif
