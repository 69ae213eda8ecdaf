/* What mpirun, mpiexec or srun has done to this process. */
#ifndef TICKWORK_CLI_SWEEP_LAUNCHER_H
#define TICKWORK_CLI_SWEEP_LAUNCHER_H

#include <stdbool.h>

typedef struct launch {
    long ranks;   /* that were started together with this one; 1 without a launcher */
    bool or_more; /* only MPI knows how many */
} launch;

launch tw_cli_read_launch(void);
/* Lets this process and its workers use more processors, if Open MPI has of its own accord left it fewer than `jobs`.
 */
void tw_cli_unbind(int jobs);

#endif
