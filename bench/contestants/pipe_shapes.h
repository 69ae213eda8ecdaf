/* The networks that both contestants of the pipes rows build. Every pipe holds 200, is 100 high and starts half
 * full: at a height equal to the capacity, fluidflow never settles and is slower. Each round fills the first pipe and
 * empties the last. */
#ifndef BENCH_PIPE_SHAPES_H
#define BENCH_PIPE_SHAPES_H

#include "harness.h"

/* Rounds before the clock starts, for the flow to become steady. */
RULE int64_t pipe_warm_up(int64_t count) { return 30 + at_most(3000, 4000000 / count); }

/* Pipe i is linked to the one before it in its row, and to the one above. A line is one row. */
RULE int64_t grid_width(int64_t count) {
    int64_t width = 1;
    while (width * width < count) width++;
    return width;
}

/* A level line of this length would hardly flow, so it runs downhill, in steps of 1. */
RULE int32_t line_base(int64_t i, int64_t count) { return (int32_t)(count - i); }

#endif
