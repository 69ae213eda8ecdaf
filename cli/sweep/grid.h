/* The runs of a sweep. They are numbered as the CSV has them: the first --vary changes slowest, and the seed fastest.
 */
#ifndef TICKWORK_CLI_SWEEP_GRID_H
#define TICKWORK_CLI_SWEEP_GRID_H

#include "options.h"

typedef struct choice {
    char *assignment; /* KEY=VALUE, as --set takes it */
    char *cell;       /* the value in the CSV */
    uint64_t meaning; /* the same for 1 and 1.0 */
} choice;

typedef struct axis {
    char *key;
    choice *choices;
    int64_t count;
    int64_t stride; /* runs from one choice to the next */
} axis;

typedef struct grid {
    const options *given;
    axis *axes;
    size_t axis_count;
    int64_t seeds, runs;
    int64_t first_seed; /* negative until the scenario has said */
    uint64_t digest;    /* of its family, seeds and values, and of the version: equal grids number their runs alike */
} grid;

/* The caller frees the grid, whatever the outcome. */
outcome tw_cli_make_grid(const options *given, grid *out);
void tw_cli_free_grid(grid *g);

/* A digest of all that shapes a row, but for the seeds and the values that are varied. */
uint64_t tw_cli_family(const grid *g, int numerics);
/* What a run is known by in every grid of the family. It is never 0. */
uint64_t tw_cli_run_key(const grid *g, uint64_t family, int64_t run);
/* New strings, for people: the settings and the seed of a run; and the flags that make the grid. */
char *tw_cli_describe_run(const grid *g, int64_t run);
char *tw_cli_describe_grid(const grid *g);

TW_INLINE const choice *choice_of(const axis *a, int64_t run) { return &a->choices[run / a->stride % a->count]; }
TW_INLINE int64_t seed_of(const grid *g, int64_t run) { return g->first_seed + run % g->seeds; }

#endif
