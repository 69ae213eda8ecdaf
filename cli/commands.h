/* The whole command as one call, for its own `main` and for the Python package. */
#ifndef TICKWORK_CLI_COMMANDS_H
#define TICKWORK_CLI_COMMANDS_H

#include "sweep/host.h"

#include <python_model.h>

/* What the process that runs the command adds to it. */
typedef struct host {
    tw_open_python_fn *open_python; /* NULL if it has no Python */
    void *python_context;
    const char *mpi_relay;            /* tickwork-mpi, beside which is its module. Default: beside the program. */
    const tw_sweep_host *sweeps;      /* NULL if it has no Python */
    const tw_parquet_reader *parquet; /* NULL if it has no Python */
} host;

/* Returns the exit status. It takes over the process's signals, so call it once, and then exit. */
int tw_cli_main(int argc, char **argv, const host *from);

#endif
