/* run --from. */
#ifndef TICKWORK_CLI_RESUME_H
#define TICKWORK_CLI_RESUME_H

#include "options.h"
#include "simulation.h"

/* tw_cli_set_up, and then the last state of the file that --from names. */
outcome tw_cli_resume(const options *given, request wanted, simulation *out);

#endif
