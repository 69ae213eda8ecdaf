/* A world with a table of boxes, and the system that every model of pipes has. */
#ifndef TESTS_PLANT_H
#define TESTS_PLANT_H

#include "expect.h"

#define UNIT TW_PIPE_UNIT
#define FULL (100 * UNIT)

typedef struct plant {
    tw_world *w;
    tw_table table;
    tw_pipes *pipes;
    tw_symbol water, oil;
} plant;

static inline void run_pipes(tw_batch *b) {
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    tw_pipes_update(pipes);
    tw_pipes_read_levels(pipes, b, tw_write_i32(b, "level.amount"));
}

static inline plant plant_in(tw_world *w) {
    tw_component(w, "level", "amount:i32");
    plant p = {.w = w, .table = TW_TABLE(w, .name = "boxes", .components = "level")};
    p.pipes = TW_PIPES(w, .name = "pipes", .table = "boxes");
    p.water = tw_intern(w, "water");
    p.oil = tw_intern(w, "oil");
    TW_SYSTEM(w, .name = "flow", .run = run_pipes, .kind = TW_TABLE_SYSTEM, .tables = "boxes", .writes = "pipes level");
    return p;
}

static inline plant new_plant(void) { return plant_in(tw_world_new(NULL)); }

static inline tw_entity new_entity(const plant *p) {
    tw_entity entity;
    expect_ok(p->w, tw_spawn(p->w, p->table, TW_NO_LAYOUT, NULL, &entity));
    return entity;
}

static inline tw_entity add_box(const plant *p, const tw_pipe_box_desc *desc) {
    tw_entity entity = new_entity(p);
    expect_ok(p->w, tw_pipes_add(p->pipes, entity, desc));
    return entity;
}
#define BOX(p, ...) add_box(p, TW_DESC(tw_pipe_box_desc, __VA_ARGS__))

static inline void join(const plant *p, tw_entity a, tw_entity b) {
    expect_ok(p->w, tw_pipes_link(p->pipes, a, b, NULL));
}

/* Plain pipes, `width` to a row. */
static inline void add_grid(const plant *p, tw_entity *boxes, int width, int rows) {
    for (int i = 0; i < width * rows; i++) {
        boxes[i] = add_box(p, NULL);
        if (i % width) join(p, boxes[i - 1], boxes[i]);
        if (i >= width) join(p, boxes[i - width], boxes[i]);
    }
}

static inline int32_t amount_in(const plant *p, tw_entity box) { return tw_pipes_box(p->pipes, box).amount; }
static inline void fill(const plant *p, tw_entity box) {
    expect_ok(p->w, tw_pipes_put(p->pipes, box, INT32_MAX, p->water, NULL));
}
static inline int32_t empty(const plant *p, tw_entity box) {
    int32_t moved;
    expect_ok(p->w, tw_pipes_take(p->pipes, box, INT32_MAX, &moved));
    return moved;
}
static inline void step(const plant *p, int ticks) { expect_ok(p->w, tw_step(p->w, ticks)); }

/* A number below `bound`, from a seed that moves on. */
static inline int32_t roll(uint64_t *seed, int32_t bound) {
    return (int32_t)tw_random_below((*seed)++, 0, 0, (uint32_t)bound);
}

#endif
