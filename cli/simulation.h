/* From a command line to a world that is ready to step. */
#ifndef TICKWORK_CLI_SIMULATION_H
#define TICKWORK_CLI_SIMULATION_H

#include "options.h"

#include <tickwork/tickwork.h>

typedef struct simulation {
    const char *path;
    const tw_model *model;
    int64_t seed, ticks;
    double hz;
    tw_world *world;
} simulation;

/* Reads the scenario and sets its model up. The caller frees `out->world`, whatever the outcome. */
outcome tw_cli_set_up(const options *given, simulation *out);

#endif
