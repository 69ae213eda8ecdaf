/* The runs of a sweep. They are numbered as the CSV has them: the design's row changes slowest, then the first --vary,
 * and the seed fastest. */
#ifndef TICKWORK_CLI_SWEEP_GRID_H
#define TICKWORK_CLI_SWEEP_GRID_H

#include "axis.h"
#include "options.h"

typedef struct grid {
    const options *given;
    axis *axes;
    size_t axis_count;
    int64_t seeds, runs;
    int64_t first_seed; /* negative until the scenario has said */
} grid;

/* The caller frees the grid, whatever the outcome. */
outcome tw_cli_make_grid(const options *given, grid *out);
void tw_cli_free_grid(grid *g);

/* A new record, with a FACT_SET for each axis. */
record tw_cli_settings_of(const grid *g, int64_t run);
/* What the ranks of one sweep must agree on. */
uint64_t tw_cli_digest_flags(const options *given);
/* A digest of all that shapes a row, but for the seeds and the values that are varied. */
uint64_t tw_cli_family(const grid *g, int numerics);
/* What a run is known by in every grid of the family. It is never 0. */
uint64_t tw_cli_run_key(const grid *g, uint64_t family, int64_t run);
/* New strings, for people: the settings and the seed of a run; and the flags that make the grid. */
char *tw_cli_describe_run(const grid *g, int64_t run);
char *tw_cli_describe_grid(const grid *g);

/* For sorting and searching runs or rows by their keys. */
typedef struct keyed {
    uint64_t key;
    int64_t index;
} keyed;
int tw_cli_by_key(const void *a, const void *b);

TW_INLINE const choice *choice_of(const axis *a, int64_t run) { return &a->choices[run / a->stride % a->count]; }
TW_INLINE int64_t seed_of(const grid *g, int64_t run) { return g->first_seed + run % g->seeds; }

#endif
