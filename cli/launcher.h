/* What mpirun, mpiexec or srun has done to this process. */
#ifndef TICKWORK_CLI_LAUNCHER_H
#define TICKWORK_CLI_LAUNCHER_H

#include "fail.h"

typedef struct launch {
    long ranks;   /* that were started together with this one; 1 without a launcher */
    bool or_more; /* only MPI knows how many */
} launch;

launch tw_cli_read_launch(void);
/* Lets this process and its workers use more processors, if Open MPI has of its own accord left it fewer than `jobs`.
 */
void tw_cli_unbind(int jobs);
/* The lowest that this process may run on. Ranks of a machine that have the same are taken to share theirs. */
int tw_cli_first_processor(void);

/* A new string: the path of tickwork-mpi, and then `ending`. Unless it is `given`, that is beside the command, or left
 * to the system's search where the system does not say where the command is. */
char *tw_cli_mpi_path(const char *given, const char *ending);
/* Refuses to be one of several ranks without that file. */
outcome tw_cli_lack_mpi(launch launched, const char *path);
/* Refuses an MPI that is not the launcher's, and so sees other ranks. */
outcome tw_cli_check_launch(launch launched, int32_t seen, const char *path);

#endif
