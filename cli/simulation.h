/* From a command line to a world that is ready to step. */
#ifndef TICKWORK_CLI_SIMULATION_H
#define TICKWORK_CLI_SIMULATION_H

#include "models.h"
#include "options.h"

#include <tickwork/tickwork.h>

typedef struct simulation {
    const char *path;
    const tw_model *model;
    tw_lua_model *lua; /* NULL unless the model is in Lua */
    char *model_file;  /* NULL for a built-in model */
    uint64_t seed;
    int64_t ticks;
    double hz;
    tw_world *world;
} simulation;

/* Reads the scenario and sets its model up. The caller frees the simulation, whatever the outcome. */
outcome tw_cli_set_up(const options *given, simulation *out);
/* The same, with `*seed` in place of the scenario's unless that is NULL. */
outcome tw_cli_set_up_seeded(const options *given, const uint64_t *seed, simulation *out);
/* Gives the simulation a model to own. The fault stays the caller's. */
void tw_cli_take_model(simulation *sim, found_model found);
/* Gives the simulation an empty world of its seed and rate. */
void tw_cli_make_world(const options *given, simulation *sim);
void tw_cli_free_simulation(simulation *sim);

#endif
