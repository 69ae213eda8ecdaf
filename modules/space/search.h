/* A search for a batch of probes, once it has been checked. */
#ifndef TW_SPACE_SEARCH_H
#define TW_SPACE_SEARCH_H

#include "grid.h"
#include "walk.h"

typedef struct tw_search {
    const tw_grid_state *grid;
    tw_batch *batch;
    tw_isa isa;
    int64_t count;
    const void *places[3]; /* of the grid's type */
    tw_probe shape;        /* what the probes have in common */
    const tw_row *skip;    /* a row for each probe, or NULL */
    const uint32_t *masks; /* likewise */

    const tw_index *index; /* the cells; NULL if the k-d tree answers, and then so are these: */
    tw_coordinates probes; /* wrapped */
    float radius;
} tw_search;

typedef enum tw_search_job { TW_FIND_NEAREST, TW_FIND_LISTS, TW_FIND_COUNTS, TW_FIND_SUMS } tw_search_job;

/* What is wanted, and then the arrays for that. Distances and offsets have the grid's type. */
typedef struct tw_results {
    tw_search_job job;
    const void *values; /* to sum */
    bool narrow_values;

    int64_t count;
    int64_t *start; /* start[i + 1] is probe i's count; for lists, it then becomes the end of its entries */
    tw_row *row;
    void *distance2, *offset[3];
    double *sums;
} tw_results;

/* ---- chunks.c ---- */

/* Returns false if memory ran out, which has failed the tick. */
bool tw_run_search(const tw_search *search, tw_results *results);

/* ---- search.c: the probes [first, end), or probe i, in the cells. From any thread. ---- */

/* The arrays are those of all the probes. Returns false if memory ran out. */
bool tw_cells_nearest(const tw_search *s, int64_t first, int64_t end, tw_row *row, float *distance2);
/* Appends what the probe finds, in no defined order. */
void tw_cells_find(const tw_search *s, int64_t i, tw_hits *hits);
/* The rows of one probe's hits, in rising order. */
void tw_cells_rows(const tw_search *s, int32_t *points, int32_t count, tw_row *rows);
/* Writes the probes' entries, given their hits. */
void tw_cells_list(const tw_search *s, int64_t first, int64_t end, int32_t *points, const tw_results *out);

#endif
