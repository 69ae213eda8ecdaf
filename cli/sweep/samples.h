/* A run's series: the rows of the model's measures, or if it has none, what its `plot` names at each tick. */
#ifndef TICKWORK_CLI_SWEEP_SAMPLES_H
#define TICKWORK_CLI_SWEEP_SAMPLES_H

#include "record.h"
#include "simulation.h"

typedef struct samples {
    tw_world *world;
    bool keeps_series;
    struct lines {
        char *text; /* CSV: tick, measure, group and value */
        size_t size, room;
    } lines;
    tw_table log; /* of measures; its id is 0 if there is none */
    int64_t rows_read;
    struct newest *newest; /* of each measure */
    struct plotted *plotted;
    size_t newest_count, plotted_count;
} samples;

/* Before the first tick; it takes what the world has by then. */
void tw_cli_start_samples(samples *out, const simulation *sim, bool keeps_series);
/* After each tick. False once the series is past MAX_SERIES_BYTES. */
bool tw_cli_take_samples(samples *s);
/* After the last: adds each measure's last values, and the series if that was kept. */
void tw_cli_note_samples(record *r, samples *s);
void tw_cli_free_samples(samples *s);

#endif
