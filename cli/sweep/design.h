/* --design: a CSV with a column for each setting, and a row for each combination. */
#ifndef TICKWORK_CLI_SWEEP_DESIGN_H
#define TICKWORK_CLI_SWEEP_DESIGN_H

#include "axis.h"

/* Gives an axis for each column, all of one length. The caller frees them and the array, whatever the outcome. */
outcome tw_cli_read_design(const char *path, axis **out, size_t *count);

#endif
