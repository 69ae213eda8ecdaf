/* The two tables of a sweep, as CSV. */
#ifndef TICKWORK_CLI_SWEEP_RESULTS_H
#define TICKWORK_CLI_SWEEP_RESULTS_H

#include "journal.h"

#include <stdio.h>

/* Both write each run that has finished, and add a cell_type to `types` for each column. The bytes depend on nothing
 * but the grid and the records. */
outcome tw_cli_write_runs(FILE *out, const journal *j, record *types);
outcome tw_cli_write_series(FILE *out, const journal *j, record *types);

#endif
