/* The last values of a world's measures, for the summary of a run. */
#ifndef TICKWORK_CLI_LAST_MEASURES_H
#define TICKWORK_CLI_LAST_MEASURES_H

#include <tickwork/base.h>

/* As a sheet after an empty line; nothing if there are none. */
void tw_cli_print_last_measures(tw_world *w);
/* As a JSON list of rows, in which a value that is not finite is null. */
void tw_cli_print_last_measures_json(tw_world *w);

#endif
