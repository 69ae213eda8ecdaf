/* The CSV of a sweep. */
#ifndef TICKWORK_CLI_SWEEP_RESULTS_H
#define TICKWORK_CLI_SWEEP_RESULTS_H

#include "journal.h"

#include <stdio.h>

/* A row for each run that has finished. The bytes depend on nothing but the grid and the records. */
outcome tw_cli_write_results(FILE *out, const journal *j);

#endif
