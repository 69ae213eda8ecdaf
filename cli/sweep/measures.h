/* The figures that a run adds to its row: row counts, the logs and enums that the model plots, and the resources. */
#ifndef TICKWORK_CLI_SWEEP_MEASURES_H
#define TICKWORK_CLI_SWEEP_MEASURES_H

#include "record.h"
#include "simulation.h"

typedef struct measure {
    tw_table table;
    int32_t column;
    bool of_log;
    int64_t rows;    /* that the table had when `value` was read from the newest; 0 if it never was */
    tw_symbol value; /* as wide as any type */
} measure;

typedef struct measures {
    tw_world *world;
    measure *all;
    size_t count;
    char *fault; /* why the model cannot be measured, or NULL */
} measures;

/* Before the first tick. The caller frees `all` and `fault`. */
measures tw_cli_choose_measures(const simulation *sim);
/* After each tick, since a log may shed its newest row in the next. */
void tw_cli_follow_logs(measures *m);
/* After the last. */
void tw_cli_note_measures(record *r, measures *m);

#endif
