/* A model with every kind of state: each type and table policy, optional components, observers, logs with and without
 * a window, readers at three rates, a resource, a module and a grid.
 *
 * The files in tests/history/fixtures were made from it, and from a town, and must replay for ever, so it must not
 * change. */
#ifndef TESTS_VILLAGE_H
#define TESTS_VILLAGE_H

#include <tickwork/tickwork.h>

/* The state of the module "ledger". */
typedef struct ledger {
    uint64_t deaths; /* a digest of every death, in order */
    uint64_t gift;   /* only the host changes it; each tick reads it */
} ledger;

/* The components "sample" and "deed". */
typedef struct sample {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16[3];
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    bool flag;
    tw_entity about;
    tw_symbol word;
} sample;

typedef struct deed {
    tw_entity who;
    int32_t amount;
} deed;

/* Loads the model with `people` people. Returns the first failure, and asserts nothing. A tick fails half-way if the
 * host has set the resource "trap". */
tw_status village_set_up(tw_world *w, int64_t people);
/* Adds what format 2 brought: lists, enums, and tables that entities move between, with a module that follows them.
 * The village is then a town. Only the host changes those. */
tw_status village_grow(tw_world *w);
ledger *village_ledger(tw_world *w);

#endif
