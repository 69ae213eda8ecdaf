/* tickwork-mpi.so: tickwork/mpi.h, compiled with this machine's MPI. */
#include "module.h"

#include <tickwork/mpi.h>

static int32_t start(void) {
    int level = 0, first = 0;
    MPI_Comm machine;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &first);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, first, MPI_INFO_NULL, &machine);
    MPI_Bcast(&first, 1, MPI_INT, 0, machine);
    MPI_Comm_free(&machine);
    return first;
}

static const char *open_ranks(int32_t threads, tw_ranks *out) { return tw_mpi_open(MPI_COMM_WORLD, threads, out); }

static void finish(void) { MPI_Finalize(); }

static void abort_job(int status) { MPI_Abort(MPI_COMM_WORLD, status); }

const mpi_module tw_mpi_module = {TW_VERSION, start, open_ranks, tw_mpi_close, finish, abort_job};
