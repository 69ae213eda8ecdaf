/* What the command takes from tickwork-mpi.so, which it loads so that it need not link MPI. */
#ifndef TICKWORK_CLI_MPI_MODULE_H
#define TICKWORK_CLI_MPI_MODULE_H

#include <tickwork/regions.h>

typedef struct mpi_module {
    const char *version; /* its TW_VERSION; the rest is read only if that is the command's */
    /* Starts MPI, and gives the number of the first rank on this machine. */
    int32_t (*start)(void);
    /* tw_mpi_open, for all ranks; and tw_mpi_close. */
    const char *(*open)(int32_t threads, tw_ranks *out);
    void (*close)(tw_ranks *ranks);
    void (*finish)(void);
    void (*abort)(int status);
} mpi_module;

#define MPI_MODULE_SYMBOL "tw_mpi_module"

#endif
