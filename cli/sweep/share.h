/* Sharing the runs out. Rank 0 gives the next one to whichever job is free, its own included. */
#ifndef TICKWORK_CLI_SWEEP_SHARE_H
#define TICKWORK_CLI_SWEEP_SHARE_H

#include "journal.h"
#include "ranks.h"
#include "workers.h"

/* Readies this rank for its jobs. The pool is empty. */
workers tw_cli_pool_for(const options *given, const ranks *r);
/* On rank 0, or outside mpirun: has every run done that the journal lacks. */
outcome tw_cli_lead(journal *j, ranks *r, workers *pool);
/* On any other rank: does runs until told to stop. It leaves refusals, and the exit status, to rank 0. */
outcome tw_cli_follow(const options *given, ranks *r);

#endif
