/* The files that runs read. Each run reads them afresh, so each notes their digests, and a sweep takes only results
 * that agree with the files as it first saw them. */
#ifndef TICKWORK_CLI_SWEEP_INPUTS_H
#define TICKWORK_CLI_SWEEP_INPUTS_H

#include "options.h"
#include "record.h"
#include "simulation.h"

/* Refuses a file that can be read only once. */
outcome tw_cli_check_inputs(const options *given);
/* Refuses a result that would replace one. */
outcome tw_cli_spare_inputs(const options *given, const char *flag, const char *result);
/* Adds a fact for each file that the simulation has read and the record lacks. */
void tw_cli_note_inputs(record *r, const options *given, const simulation *sim);
/* The path of a file that is not as the run found it, which the caller frees; or NULL. `seen` remembers the files. */
char *tw_cli_changed_input(record *seen, const options *given, record run);
/* Whether the run asked for a file that could not be read. */
bool tw_cli_lacked_input(record run);
/* A new string: the message, less the folders of the inputs, which differ between machines and ways to type them. */
char *tw_cli_without_folders(const options *given, const char *message);

#endif
