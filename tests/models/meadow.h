/* The ecosystem with the meadow's densities, at any size. */
#ifndef TESTS_MEADOW_H
#define TESTS_MEADOW_H

#include "expect.h"

#include <ecosystem/ecosystem.h>

typedef struct meadow {
    double creatures, rate, value, burn; /* `rate` is for each creature at the start */
    int across, down;                    /* regions, if any */
} meadow;

#define MEADOW_OF(count) SPLIT_MEADOW(count, 1, 1)
#define SPLIT_MEADOW(count, across, down) ((meadow){count, 2, 5, 10, across, down})

static inline void give_meadow(tw_status (*load)(tw_world *, const tw_load_model_desc *), tw_world *w, meadow m) {
    double side = 632.5 * sqrt(m.creatures / 100000);
    const tw_setting settings[] = {{.key = "world.width", .number = side},
                                   {.key = "world.height", .number = side},
                                   {.key = "regions.x", .number = m.across ? m.across : 1},
                                   {.key = "regions.y", .number = m.down ? m.down : 1},
                                   {.key = "creature.count", .number = m.creatures},
                                   {.key = "creature.speed", .number = 8},
                                   {.key = "creature.turn", .number = 0.3},
                                   {.key = "creature.burn", .number = m.burn},
                                   {.key = "creature.reach", .number = 0.5},
                                   {.key = "creature.split_at", .number = 10},
                                   {.key = "creature.hungry_below", .number = 2},
                                   {.key = "food.count", .number = m.creatures},
                                   {.key = "food.value", .number = m.value},
                                   {.key = "spawners.1.x", .number = 0},
                                   {.key = "spawners.1.y", .number = 0},
                                   {.key = "spawners.1.width", .number = side},
                                   {.key = "spawners.1.height", .number = side},
                                   {.key = "spawners.1.rate", .number = m.rate * m.creatures}};
    expect_ok(w, load(w, TW_DESC(tw_load_model_desc, .model = tw_ecosystem_model(), .settings = settings,
                                 .count = LENGTH(settings))));
}

static inline void load_meadow(tw_world *w, meadow m) { give_meadow(tw_load_model, w, m); }

typedef struct meadow_run {
    int creatures, ticks, across, down;
} meadow_run;

static inline void define_meadow(tw_world *w, const void *context) {
    const meadow_run *run = context;
    load_meadow(w, SPLIT_MEADOW(run->creatures, run->across, run->down));
}

static inline void run_meadow(tw_world *w, const void *context) {
    define_meadow(w, context);
    expect_ok(w, tw_step(w, ((const meadow_run *)context)->ticks));
}

/* The same for every compiler and platform. Changing one means raising TW_NUMERICS_VERSION. */
static const meadow_run long_meadow = {3000, 70, 1, 1}, large_meadow = {140000, 3, 1, 1};
static const meadow_run split_meadow = {2000, 40, 3, 4};
#define LONG_MEADOW_HASH 0x6980DC933C9D3456u
#define LARGE_MEADOW_HASH 0x92EBDD1E2D6C3009u
#define SPLIT_MEADOW_HASH 0x6106D4C2D41CB1D5u

enum { HZ = 30 };

static inline void expect_near(double got, double wanted, double share) {
    if (!(fabs(got - wanted) <= share * wanted)) fail_msg("%g is not within %g%% of %g", got, 100 * share, wanted);
}

static inline int64_t rows_of(const tw_world *w, const char *table) { return tw_rows(w, tw_find_table(w, table)); }

#endif
