/* Putting a sweep's results in their files. A sweep replaces only an empty file, or an unchanged one that was made from
 * its journal and so can be made again. */
#ifndef TICKWORK_CLI_SWEEP_PUBLISH_H
#define TICKWORK_CLI_SWEEP_PUBLISH_H

#include "journal.h"
#include "output.h"

enum { RUNS, SERIES, RESULT_COUNT };

/* The caller closes the outputs, whatever the outcome. */
outcome tw_cli_check_results(const options *given, output files[RESULT_COUNT]);
/* Refuses if a file is in the way. */
outcome tw_cli_check_room(const journal *j, const output files[RESULT_COUNT]);
/* `ran` says that this command has done runs, so that a file in the way is now a failure, not a refusal. */
outcome tw_cli_publish(journal *j, output files[RESULT_COUNT], bool ran);

#endif
