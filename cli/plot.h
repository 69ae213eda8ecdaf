/* Drawing a run. */
#ifndef TICKWORK_CLI_PLOT_H
#define TICKWORK_CLI_PLOT_H

#include "series.h"

#include <stdio.h>

/* Writes a line chart of the history as an SVG document that needs no other file. */
void tw_cli_write_plot(FILE *out, const history *h, const simulation *sim);

#endif
