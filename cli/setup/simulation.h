/* From a request to a world that is ready to step. */
#ifndef TICKWORK_CLI_SIMULATION_H
#define TICKWORK_CLI_SIMULATION_H

#include "models.h"
#include "request.h"

#include <tickwork/tickwork.h>

/* The note that holds the seed of the set-up, in a world that has another by now. A model may keep what it drew then
 * outside the state, so it is always set up with that one. */
#define SET_UP_SEED_NOTE "set_up_seed"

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
outcome tw_cli_set_up(const request *given, simulation *out);
/* The same, but a failure is not printed: `*fault` is its message, which the caller frees, or NULL. Any number of
 * threads may do this at once. */
outcome tw_cli_set_up_quietly(const request *given, simulation *out, char **fault);
/* Gives the simulation a model to own. The fault stays the caller's. */
void tw_cli_take_model(simulation *sim, found_model found);
/* Gives the simulation an empty world of its seed and rate. */
void tw_cli_make_world(const request *given, simulation *sim);
/* The seed with which the model of a snapshot or a recording was set up. */
uint64_t tw_cli_set_up_seed(tw_file *file);
void tw_cli_free_simulation(simulation *sim);

#endif
