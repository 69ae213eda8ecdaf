/* The ranks that a launcher has started to run one world. Without a launcher this process is rank 0 of 1, and all of
 * these are free. Every rank makes the same calls in the same order, until it fails; it may then go straight to
 * leaving. Only rank 0 is heard, and it reports the failures of the others. */
#ifndef TICKWORK_CLI_JOB_H
#define TICKWORK_CLI_JOB_H

#include "options.h"

/* Starts MPI if there are several ranks. The caller leaves in the end, whatever the outcome. */
outcome tw_cli_join_job(const host *from);
/* Gives this rank its share of the machine, where the options leave that open, and readies the world's ranks. */
outcome tw_cli_settle_job(options *given);
/* Waits for the others, and gives the exit status of all. */
outcome tw_cli_leave_job(outcome own);

int32_t tw_cli_rank(void);
bool tw_cli_has_other_ranks(void);
/* For a world's descriptor; NULL in a process that is alone. */
const tw_ranks *tw_cli_job_ranks(void);

/* The outcome of the first rank that has failed, or DONE. */
outcome tw_cli_agree(outcome own);
/* The same after a call on `w` that all ranks make together. If it has failed on only some, the job is aborted. */
outcome tw_cli_agree_on_call(const tw_world *w, outcome own);
/* Refuses ranks that differ in this digest of `what`. */
outcome tw_cli_check_alike(uint64_t digest, const char *what);
/* tw_cli_interrupted, of any rank. */
bool tw_cli_job_interrupted(void);
/* Each replaces the values with their sums, or their greatest, over the ranks. */
void tw_cli_sum_over_ranks(int64_t *values, size_t count);
void tw_cli_max_over_ranks(int64_t *values, size_t count);

#endif
