/* Setting a simulation up, with the command's way of failing. */
#ifndef TICKWORK_CLI_SIMULATION_H
#define TICKWORK_CLI_SIMULATION_H

#include "fail.h"

#include <scenario.h>

/* The note that holds the seed of the set-up, in a world that has another by now. A model may keep what it drew then
 * outside the state, so it is always set up with that one. */
#define SET_UP_SEED_NOTE "set_up_seed"

/* Reports the simulation's error, unless the status is TW_OK. */
outcome tw_cli_scenario_outcome(const simulation *sim, tw_status status);
/* tw_scenario_set_up, which reports its failure. */
outcome tw_cli_set_up(const request *given, simulation *out);
/* Refuses a world that this job's ranks cannot share. */
outcome tw_cli_check_split(const simulation *sim);
/* The seed with which the model of a snapshot or a recording was set up. */
uint64_t tw_cli_set_up_seed(tw_file *file);
/* The values of --rename or --allow-loss as one list, which the caller frees; NULL if there are none. */
char *tw_cli_joined(word_list list);

#endif
